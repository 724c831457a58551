//! Each form of expression that SQL has.

use sqlparser::ast::{
    self, AccessExpr, BinaryOperator, CastKind, CeilFloorKind, Subscript, TrimWhereField, UnaryOperator,
};

use super::arguments::{amount, spelt, text_argument};
use super::coerce::{self, convert};
use super::operators::{arithmetic, compare};
use super::{
    Binder, Bound, boolean, call, calls, constant_text, is_null, literals, negated_if, node, not, null, or, scope, text,
};
use crate::contract::sql::{Branch, Comparison, Datum, Expr, ExprKind, Function, Problem, SqlType};

impl Binder<'_> {
    pub(super) fn expression(&mut self, syntax: &ast::Expr) -> Bound<Expr> {
        use ast::Expr as S;
        match syntax {
            S::Identifier(name) => self.name(std::slice::from_ref(name)),
            S::CompoundIdentifier(parts) => self.name(parts),
            S::CompoundFieldAccess { root, access_chain } => self.access(root, access_chain),
            S::Nested(inner) => self.expression(inner),
            S::Value(value) => self.literal(value),
            S::TypedString(typed) => self.typed_text(typed),
            S::Interval(interval) => self.interval(interval),
            S::BinaryOp { left, op, right } => self.binary(left, op, right),
            S::Function(function) => self.function(function),
            S::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            S::Subquery(query) => self.scalar_subquery(query),
            S::Exists { subquery, negated } => Ok(negated_if(*negated, self.exists(subquery)?)),
            S::InSubquery { expr, subquery, negated } => Ok(negated_if(*negated, self.in_subquery(expr, subquery)?)),
            S::InList { expr, list, negated } => Ok(negated_if(*negated, self.in_list(expr, list)?)),
            _ => self.predicate(syntax),
        }
    }

    pub(super) fn expressions<'s>(&mut self, syntax: impl IntoIterator<Item = &'s ast::Expr>) -> Bound<Vec<Expr>> {
        syntax.into_iter().map(|part| self.expression(part)).collect()
    }

    pub(super) fn condition(&mut self, syntax: &ast::Expr) -> Bound<Expr> {
        coerce::condition(self.expression(syntax)?)
    }

    fn predicate(&mut self, syntax: &ast::Expr) -> Bound<Expr> {
        use ast::Expr as S;
        let mut is = |test: &ast::Expr, flag: bool| compare(Comparison::Same, self.condition(test)?, boolean(flag));
        match syntax {
            S::IsTrue(test) => is(test, true),
            S::IsFalse(test) => is(test, false),
            S::IsNotTrue(test) => is(test, true).map(not),
            S::IsNotFalse(test) => is(test, false).map(not),
            S::IsNull(value) | S::IsUnknown(value) => self.expression(value).map(is_null),
            S::IsNotNull(value) | S::IsNotUnknown(value) => self.expression(value).map(is_null).map(not),
            S::IsNotDistinctFrom(left, right) => self.comparison(Comparison::Same, left, right),
            S::IsDistinctFrom(left, right) => self.comparison(Comparison::Same, left, right).map(not),
            S::Between { expr, negated, low, high } => {
                let mut parts = coerce::align(self.expressions([&**expr, low, high])?)?;
                let (high, low, value) = (parts.remove(2).into(), parts.remove(1).into(), parts.remove(0).into());
                Ok(negated_if(*negated, node(ExprKind::Between { value, low, high }, SqlType::Boolean)))
            }
            S::Like { negated, any: false, expr, pattern, escape_char }
            | S::ILike { negated, any: false, expr, pattern, escape_char } => {
                let like = self.like(expr, pattern, escape_char.as_deref(), matches!(syntax, S::ILike { .. }))?;
                Ok(negated_if(*negated, like))
            }
            S::RLike { negated, expr, pattern, .. } => {
                Ok(negated_if(*negated, self.spelt_as("regexp_like", [&**expr, pattern])?))
            }
            // Engines disagree on whether `%` and `_` are wildcards here.
            S::SimilarTo { negated, expr, pattern, escape_char: None } if !pattern.to_string().contains(['%', '_']) => {
                Ok(negated_if(*negated, self.spelt_as("regexp_full_match", [&**expr, pattern])?))
            }
            S::AnyOp { left, compare_op: BinaryOperator::Eq, right, .. } => self.equals_any(left, right),
            S::AllOp { left, compare_op: BinaryOperator::NotEq, right } => self.equals_any(left, right).map(not),
            _ => self.special_form(syntax),
        }
    }

    /// The operations that have a syntax of their own.
    fn special_form(&mut self, syntax: &ast::Expr) -> Bound<Expr> {
        use ast::Expr as S;
        match syntax {
            S::UnaryOp { op: UnaryOperator::Not, expr } => self.condition(expr).map(not),
            S::UnaryOp { op: UnaryOperator::BitwiseNot, expr } => self.spelt_as("bit_not", [&**expr]),
            S::UnaryOp { op: op @ (UnaryOperator::Plus | UnaryOperator::Minus), expr } => {
                let value = amount(self.expression(expr)?, "a sign")?;
                let ty = value.ty.clone();
                Ok(if *op == UnaryOperator::Plus { value } else { call(Function::Negate, vec![value], ty) })
            }
            S::Cast { kind, expr, data_type, format: None } => {
                let value = self.expression(expr)?;
                self.cast(value, data_type, matches!(kind, CastKind::TryCast | CastKind::SafeCast))
            }
            S::AtTimeZone { timestamp, time_zone } => self.spelt_as("timezone", [&**time_zone, timestamp]),
            S::Extract { field, expr, .. } => {
                calls::named("date_part", vec![text(field.to_string().trim_matches('\'')), self.expression(expr)?])
            }
            S::Ceil { expr, field: CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime) } => {
                self.spelt_as("ceil", [&**expr])
            }
            S::Floor { expr, field: CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime) } => {
                self.spelt_as("floor", [&**expr])
            }
            S::Position { expr, r#in } => self.spelt_as("strpos", [&**r#in, expr]),
            S::Substring { expr, substring_from, substring_for, .. } => {
                let mut arguments = self
                    .expressions([expr].into_iter().chain(substring_from).chain(substring_for).map(|part| &**part))?;
                if substring_from.is_none() && substring_for.is_some() {
                    arguments.insert(1, super::integer(1));
                }
                calls::named("substr", arguments)
            }
            S::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    Some(TrimWhereField::Both) | None => "trim",
                };
                self.spelt_as(
                    name,
                    [&**expr].into_iter().chain(trim_what.as_deref()).chain(trim_characters.iter().flatten()),
                )
            }
            S::Array(array) => {
                let (items, ty) = coerce::unify(self.expressions(&array.elem)?)?;
                Ok(call(Function::MakeList, items, SqlType::List(ty.into())))
            }
            _ => Err(self.unsupported(syntax)),
        }
    }

    /// Binds a form that means the same as the function `name`.
    fn spelt_as<'s>(&mut self, name: &str, arguments: impl IntoIterator<Item = &'s ast::Expr>) -> Bound<Expr> {
        calls::named(name, self.expressions(arguments)?)
    }

    fn binary(&mut self, left: &ast::Expr, operator: &BinaryOperator, right: &ast::Expr) -> Bound<Expr> {
        use BinaryOperator as B;
        let function = match operator {
            B::And => {
                return Ok(node(
                    ExprKind::And(self.condition(left)?.into(), self.condition(right)?.into()),
                    SqlType::Boolean,
                ));
            }
            B::Or => return Ok(or(self.condition(left)?, self.condition(right)?)),
            B::Plus => Function::Add,
            B::Minus => Function::Subtract,
            B::Multiply => Function::Multiply,
            B::Divide => Function::Divide,
            B::Modulo => Function::Remainder,
            B::DuckIntegerDivide | B::MyIntegerDivide => Function::IntegerDivide,
            _ => return self.other_binary(left, operator, right),
        };
        let left = self.expression(left)?;
        if let (Function::Add | Function::Subtract, Some((months, nanos))) = (function, months_and_days(right)) {
            let moved = arithmetic(function, left, Expr::literal(Datum::Whole(months), SqlType::Months))?;
            return arithmetic(function, moved, Expr::literal(Datum::Whole(nanos), SqlType::Interval));
        }
        arithmetic(function, left, self.expression(right)?)
    }

    fn other_binary(&mut self, left: &ast::Expr, operator: &BinaryOperator, right: &ast::Expr) -> Bound<Expr> {
        use BinaryOperator as B;
        match operator {
            B::Eq => self.comparison(Comparison::Equal, left, right),
            B::NotEq if matches!(left, ast::Expr::Tuple(_)) => self.comparison(Comparison::Equal, left, right).map(not),
            B::NotEq => self.comparison(Comparison::NotEqual, left, right),
            B::Lt => self.comparison(Comparison::Less, left, right),
            B::LtEq => self.comparison(Comparison::AtMost, left, right),
            B::Gt => self.comparison(Comparison::Greater, left, right),
            B::GtEq => self.comparison(Comparison::AtLeast, left, right),
            B::Spaceship => self.comparison(Comparison::Same, left, right),
            B::Xor => compare(Comparison::NotEqual, self.condition(left)?, self.condition(right)?),
            B::StringConcat => {
                let parts = self.expressions([left, right])?.into_iter().map(spelt).collect::<Bound<_>>()?;
                Ok(call(Function::Append, parts, SqlType::Text))
            }
            B::BitwiseAnd => self.spelt_as("bit_and", [left, right]),
            B::BitwiseOr => self.spelt_as("bit_or", [left, right]),
            B::PGStartsWith => self.spelt_as("starts_with", [left, right]),
            B::PGRegexMatch | B::PGRegexNotMatch | B::PGRegexIMatch | B::PGRegexNotIMatch => {
                let mut arguments = self.expressions([left, right])?;
                if matches!(operator, B::PGRegexIMatch | B::PGRegexNotIMatch) {
                    arguments.push(text("i"));
                }
                let negated = matches!(operator, B::PGRegexNotMatch | B::PGRegexNotIMatch);
                Ok(negated_if(negated, calls::named("regexp_like", arguments)?))
            }
            B::PGLikeMatch | B::PGILikeMatch => self.like(left, right, None, *operator == B::PGILikeMatch),
            B::PGNotLikeMatch | B::PGNotILikeMatch => {
                self.like(left, right, None, *operator == B::PGNotILikeMatch).map(not)
            }
            B::Arrow | B::LongArrow => {
                let (value, name) = (self.expression(left)?, self.expression(right)?);
                let found = match (&value.ty, constant_text(&name)) {
                    (SqlType::Struct(_), Some(field)) => scope::field(value, field, name.span)?,
                    _ => return Err(Problem::unsupported(name.span, format!("`{operator}` on anything but a struct"))),
                };
                if *operator == B::LongArrow { spelt(found) } else { Ok(found) }
            }
            other => Err(Problem::unsupported(self.expression(left)?.span, format!("the operator `{other}`"))),
        }
    }

    fn comparison(&mut self, comparison: Comparison, left: &ast::Expr, right: &ast::Expr) -> Bound<Expr> {
        match (left, right, comparison) {
            (ast::Expr::Tuple(own), ast::Expr::Tuple(other), Comparison::Equal | Comparison::Same)
                if own.len() == other.len() =>
            {
                let pairs = own.iter().zip(other).map(|(own, other)| self.comparison(comparison, own, other));
                Ok(Expr::all(pairs.collect::<Bound<Vec<_>>>()?).unwrap_or_else(|| boolean(true)))
            }
            _ => compare(comparison, self.expression(left)?, self.expression(right)?),
        }
    }

    fn in_list(&mut self, value: &ast::Expr, list: &[ast::Expr]) -> Bound<Expr> {
        if let ast::Expr::Tuple(_) = value {
            let tests = list.iter().map(|member| self.comparison(Comparison::Equal, value, member));
            return Ok(tests.collect::<Bound<Vec<_>>>()?.into_iter().reduce(or).unwrap_or_else(|| boolean(false)));
        }
        let mut members = coerce::align(self.expressions([value].into_iter().chain(list))?)?;
        Ok(node(ExprKind::In { value: members.remove(0).into(), members }, SqlType::Boolean))
    }

    fn equals_any(&mut self, value: &ast::Expr, among: &ast::Expr) -> Bound<Expr> {
        match among {
            ast::Expr::Subquery(query) => self.in_subquery(value, query),
            ast::Expr::Array(array) => self.in_list(value, &array.elem),
            list => self.spelt_as("array_contains", [list, value]),
        }
    }

    fn like(
        &mut self,
        value: &ast::Expr,
        pattern: &ast::Expr,
        escape: Option<&ast::Expr>,
        any_case: bool,
    ) -> Bound<Expr> {
        let mut arguments = Vec::new();
        for part in [value, pattern].into_iter().chain(escape) {
            let part = text_argument(self.expression(part)?, "LIKE")?;
            arguments.push(if any_case { call(Function::Lower, vec![part], SqlType::Text) } else { part });
        }
        if let Some(escape) = arguments.get(2)
            && constant_text(escape).is_none_or(|escape| escape.chars().count() != 1)
        {
            return Err(Problem::mistake(escape.span, "ESCAPE takes one character", "write one such as ESCAPE '!'"));
        }
        Ok(call(Function::Like, arguments, SqlType::Boolean))
    }

    fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        whens: &[ast::CaseWhen],
        otherwise: Option<&ast::Expr>,
    ) -> Bound<Expr> {
        let mut tests = self.expressions(operand.into_iter().chain(whens.iter().map(|when| &when.condition)))?;
        let mut subject = None;
        if operand.is_some() {
            tests = coerce::align(tests)?;
            subject = Some(tests.remove(0));
        } else {
            tests = tests.into_iter().map(coerce::condition).collect::<Bound<_>>()?;
        }
        let results = self.expressions(whens.iter().map(|when| &when.result).chain(otherwise))?;
        choice(subject, tests, results)
    }

    /// `address.city`, `address['city']` and `lines[1]`.
    fn access(&mut self, root: &ast::Expr, chain: &[AccessExpr]) -> Bound<Expr> {
        let dotted = chain.iter().map_while(|step| match step {
            AccessExpr::Dot(ast::Expr::Identifier(name)) => Some(name.clone()),
            _ => None,
        });
        let (mut value, rest) = match root {
            ast::Expr::Identifier(first) => {
                let parts: Vec<_> = [first.clone()].into_iter().chain(dotted).collect();
                (self.name(&parts)?, &chain[parts.len() - 1..])
            }
            other => (self.expression(other)?, chain),
        };
        for step in rest {
            value = match step {
                AccessExpr::Dot(ast::Expr::Identifier(name)) => scope::field(value, &name.value, self.span(name.span))?,
                AccessExpr::Subscript(Subscript::Index { index }) => {
                    let index = self.expression(index)?;
                    match constant_text(&index) {
                        Some(name) => scope::field(value, name, index.span)?,
                        None => calls::named("array_get", vec![value, index])?,
                    }
                }
                other => return Err(self.unsupported(other)),
            };
        }
        Ok(value)
    }
}

/// A `CASE`. `results` has one value for each test, and perhaps one more for when none holds.
pub fn choice(operand: Option<Expr>, tests: Vec<Expr>, results: Vec<Expr>) -> Bound<Expr> {
    let (results, ty) = coerce::unify(results)?;
    let mut results = results.into_iter();
    let branches = tests.into_iter().zip(results.by_ref()).map(|(when, then)| Branch { when, then }).collect();
    let otherwise = convert(results.next().unwrap_or_else(|| null(SqlType::Null)), &ty)?.into();
    Ok(node(ExprKind::Case { operand: operand.map(Box::new), branches, otherwise }, ty))
}

/// The parts of an interval that has both, such as `INTERVAL '1 month 2 days'`.
fn months_and_days(syntax: &ast::Expr) -> Option<(i128, i128)> {
    let ast::Expr::Interval(ast::Interval { value, leading_field: None, .. }) = syntax else { return None };
    let ast::Expr::Value(written) = &**value else { return None };
    literals::interval_parts(&written.value.clone().into_string()?)
        .filter(|(months, nanos)| *months != 0 && *nanos != 0)
}
