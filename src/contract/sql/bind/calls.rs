//! Calls of functions, checked against the table of signatures.

use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, FunctionArguments};

use super::arguments::{argument, checked, spelt, wrong_type};
use super::coerce::{self, convert};
use super::operators::arithmetic;
use super::{Binder, Bound, boolean, call, constant_text, expression, integer, literals, node, operators, or, text};
use crate::contract::sql::signatures::{
    FOREIGN_LOOKALIKES, Meaning, Parameter, Returns, SIGNATURES, Shorthand, Signature,
};
use crate::contract::sql::{Comparison, Datum, Expr, ExprKind, Function, Math, Problem, SqlSpan, SqlType, TimeUnit};
use crate::contract::{Pattern, Type};

impl Binder<'_> {
    pub(super) fn function(&mut self, syntax: &ast::Function) -> Bound<Expr> {
        let name = syntax.name.to_string().to_lowercase();
        let span = self.span(ast::Spanned::span(&syntax.name));
        let signature = Signature::named(&name).ok_or_else(|| unknown_function(&name, span))?;
        if syntax.parameters != FunctionArguments::None || matches!(syntax.args, FunctionArguments::Subquery(_)) {
            return Err(self.unsupported(syntax));
        }
        let bound = if signature.is_over_rows() {
            self.over_rows(signature, syntax, span)
        } else {
            self.row_function(signature, syntax)
        };
        let mut value = bound.map_err(|problem| Problem {
            span: if problem.span.is_empty() { span } else { problem.span },
            ..problem
        })?;
        value.span = value.span.covering(span);
        Ok(value)
    }

    /// The arguments that stand between the brackets. `*` is none.
    pub(super) fn plain_arguments<'s>(&self, syntax: &'s ast::Function) -> Bound<Vec<&'s ast::Expr>> {
        let FunctionArguments::List(list) = &syntax.args else { return Ok(Vec::new()) };
        let plain = |argument: &'s FunctionArg| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => Some(Ok(value)),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if list.args.len() == 1 => None,
            _ => Some(Err(self.unsupported(syntax))),
        };
        list.args.iter().filter_map(plain).collect()
    }

    fn row_function(&mut self, signature: &Signature, syntax: &ast::Function) -> Bound<Expr> {
        let has_clauses = matches!(&syntax.args, FunctionArguments::List(list) if list.duplicate_treatment.is_some() || !list.clauses.is_empty());
        if has_clauses || syntax.over.is_some() || syntax.filter.is_some() || !syntax.within_group.is_empty() {
            return Err(self.unsupported(syntax));
        }
        let written = self.plain_arguments(syntax)?;
        let takes_unit = signature.parameters.first() == Some(&Parameter::Unit);
        let is_foreign_form = match (signature.name(), &written[..]) {
            ("date_diff", [_, _]) | ("bit_and" | "bit_or" | "xor", [_]) | ("week", [_, _]) | ("date", [_, _, _]) => {
                true
            }
            ("date_add", [_, _, _]) | ("last_day", [_, _]) => true,
            ("regexp_extract", [_, _, _, _, ..]) | ("regexp_replace", [_, _] | [_, _, _, _, _, ..]) => true,
            (_, [_, .., ast::Expr::Identifier(last)]) if takes_unit => {
                TimeUnit::named(&last.value).is_some() && self.look_up(std::slice::from_ref(last))?.is_none()
            }
            _ => false,
        };
        if is_foreign_form {
            return Err(self.unsupported(syntax));
        }
        let mut arguments = Vec::new();
        for (position, argument) in written.into_iter().enumerate() {
            arguments.push(match (argument, signature.name(), position) {
                // `datediff(day, a, b)` and `normalize(s, NFC)` have a bare word for a constant.
                (ast::Expr::Identifier(word), name, _)
                    if (takes_unit && position == 0) || (name, position) == ("normalize", 1) =>
                {
                    Expr { span: self.span(word.span), ..text(&word.value) }
                }
                (ast::Expr::Value(_), "array_length", 1) if argument.to_string() == "1" => continue,
                _ => self.expression(argument)?,
            });
        }
        match signature.meaning {
            Meaning::Shorthand(Shorthand::Unnest) => self.unnest_in_select(checked(signature, arguments)?.remove(0)),
            _ => row_call(signature, arguments),
        }
    }
}

/// A name that is one slip away from a known one is a mistake. Any other may be a function of another warehouse.
fn unknown_function(name: &str, span: SqlSpan) -> Problem {
    let slips = if name.len() >= 10 { 2 } else { 1 };
    let same_letters = |known: &str| known.len() == name.len() && name.chars().all(|letter| known.contains(letter));
    let is_near = |known: &&str| strsim::osa_distance(name, known) <= slips && (name.len() > 3 || same_letters(known));
    let near = SIGNATURES.iter().flat_map(|signature| signature.names.split(' ')).filter(is_near);
    match near.min_by_key(|known| strsim::osa_distance(name, known)) {
        Some(known) if !FOREIGN_LOOKALIKES.split(' ').any(|foreign| foreign == name) => {
            Problem::mistake(span, format!("there is no function `{name}`"), format!("did you mean `{known}`?"))
        }
        _ => Problem::unsupported(span, format!("the function `{name}`")),
    }
}

/// A call of the row function `name`, for the forms that SQL spells another way.
pub fn named(name: &str, arguments: Vec<Expr>) -> Bound<Expr> {
    row_call(Signature::named(name).ok_or_else(|| unknown_function(name, SqlSpan::default()))?, arguments)
}

/// The type of a call whose signature states one.
pub fn result_type(signature: &Signature, arguments: &[Expr]) -> SqlType {
    let first = arguments.first().map_or(SqlType::Null, |first| first.ty.clone());
    match (signature.returns, first) {
        (Returns::Condition, _) => SqlType::Boolean,
        (Returns::Integer, _) => SqlType::Integer,
        (Returns::Float, _) => SqlType::Float,
        (Returns::Text, _) => SqlType::Text,
        (Returns::Date, _) => SqlType::Date,
        (Returns::Timestamp, _) => SqlType::CLOCK,
        (Returns::Element, SqlType::List(item)) => *item,
        (Returns::First | Returns::Element | Returns::Varies, first) => first,
    }
}

fn row_call(signature: &Signature, mut arguments: Vec<Expr>) -> Bound<Expr> {
    let first = arguments.first().map(|first| first.ty.clone());
    match (signature.name(), first) {
        ("length", Some(SqlType::List(_))) => return named("array_length", arguments),
        ("contains", Some(SqlType::List(_))) => return named("array_contains", arguments),
        ("bit_and" | "bit_or" | "xor", Some(SqlType::Boolean)) if arguments.len() == 2 => {
            let (right, left) = (coerce::condition(arguments.remove(1))?, arguments.remove(0));
            return match signature.name() {
                "bit_and" => Ok(node(ExprKind::And(left.into(), right.into()), SqlType::Boolean)),
                "bit_or" => Ok(or(left, right)),
                _ => operators::compare(Comparison::NotEqual, left, right),
            };
        }
        ("strftime", Some(SqlType::Text)) if constant_text(&arguments[0]).is_some_and(|text| text.contains('%')) => {
            arguments.reverse()
        }
        _ => {}
    }
    let arguments = checked(signature, arguments)?;
    match signature.meaning {
        Meaning::Row(function) => finish(function, result_type(signature, &arguments), arguments),
        Meaning::Shorthand(shorthand) => spell_out(shorthand, arguments),
        Meaning::OverRows(_) | Meaning::Window(_) => Err(Problem::unsupported(SqlSpan::default(), signature.name())),
    }
}

/// Fills in the defaults of a call, and settles a type that its signature leaves open.
fn finish(function: Function, mut ty: SqlType, mut arguments: Vec<Expr>) -> Bound<Expr> {
    use Function::*;
    let span = arguments.last().map(|last| last.span).unwrap_or_default();
    match function {
        NullIf | Greatest | Least => {
            let own = ty.clone();
            (arguments, ty) = coerce::unify(arguments.into_iter().map(coerce::comparable).collect::<Bound<_>>()?)?;
            // `nullif` gives its first argument, so that keeps its own type.
            if function == NullIf && own.scale().is_some() && ty.scale().is_some() {
                return convert(call(function, arguments, ty), &own);
            }
        }
        Remainder | IntegerDivide => return arithmetic(function, arguments.remove(0), arguments.remove(0)),
        Round | Truncate => {
            arguments.resize_with(2, || integer(0));
            if let (SqlType::Decimal { scale }, Some(Datum::Whole(places))) = (&mut ty, arguments[1].as_literal()) {
                *scale = (*places).clamp(0, (*scale).into()) as u8;
            }
        }
        Floor | Ceil if ty != SqlType::Float => ty = SqlType::Integer,
        Trim | LeftTrim | RightTrim => arguments.resize_with(2, || text(" ")),
        LeftPad | RightPad => arguments.resize_with(3, || text(" ")),
        Split => ty = SqlType::List(SqlType::Text.into()),
        Matches if arguments.len() == 3 => {
            let flags = constant_text(&arguments.remove(2)).unwrap_or_default().replace('c', "");
            if !flags.chars().all(|flag| "ims".contains(flag)) {
                return Err(Problem::unsupported(span, format!("the flags `{flags}`")));
            }
            if !flags.is_empty() {
                arguments[1] = text(&format!("(?{flags}){}", constant_text(&arguments[1]).unwrap_or_default()));
                return named("regexp_like", arguments);
            }
        }
        Extract => {
            arguments.resize_with(3, || integer(0));
            let groups = constant_text(&arguments[1]).and_then(|text| Pattern::new(text).ok());
            let groups = groups.map_or(0, |pattern| pattern.regex.captures_len() as i128);
            if !arguments[2].as_literal().and_then(Datum::as_whole).is_some_and(|group| (0..groups).contains(&group)) {
                return Err(Problem::mistake(
                    span,
                    "the pattern has no such group",
                    "put the part that you want in brackets",
                ));
            }
        }
        ReplaceMatch => {
            let replaces_all = match arguments.get(3).and_then(constant_text) {
                None | Some("") => false,
                Some("g") => true,
                Some(flags) => return Err(Problem::unsupported(span, format!("the flags `{flags}`"))),
            };
            let new = replacement(constant_text(&arguments[2]).unwrap_or_default()).ok_or_else(|| {
                Problem::unsupported(arguments[2].span, "a replacement with `$` or `\\`, other than `\\1`")
            })?;
            arguments.splice(2.., [text(&new), boolean(replaces_all)]);
        }
        Normalize => {
            let form = arguments.get(1).and_then(constant_text).unwrap_or("NFC").to_uppercase();
            if !["NFC", "NFD", "NFKC", "NFKD"].contains(&form.as_str()) {
                return Err(Problem::mistake(
                    span,
                    format!("`{form}` is not a normal form"),
                    "write NFC, NFD, NFKC or NFKD",
                ));
            }
            arguments.splice(1.., [text(&form)]);
        }
        DatePart => {
            let unit = constant_text(&arguments[0]).and_then(TimeUnit::named).unwrap_or(TimeUnit::Epoch);
            let is_of_clock = unit as usize >= TimeUnit::Hour as usize;
            if !is_of_clock
                && (arguments[1].ty == SqlType::Time || (arguments[1].ty == SqlType::Interval && unit != TimeUnit::Day))
            {
                return Err(Problem::unsupported(span, format!("the {} of {}", unit.name(), arguments[1].ty)));
            }
            ty = if unit == TimeUnit::Epoch { SqlType::Float } else { SqlType::Integer };
        }
        DateTrunc if arguments[1].ty != SqlType::CLOCK => ty = SqlType::INSTANT,
        ListContains | ListSum | ListMean | ListJoin => return list_call(function, arguments),
        _ => {}
    }
    Ok(call(function, arguments, ty))
}

/// SQL's `\1` as the regex crate writes it. `None` for what warehouses read in different ways.
fn replacement(written: &str) -> Option<String> {
    let mut parts = written.split('\\');
    let first = parts.next().filter(|_| !written.contains('$'))?;
    parts.try_fold(first.to_owned(), |so_far, part| {
        let (group, rest) = part.split_at_checked(1).filter(|(group, _)| group.parse::<u8>().is_ok())?;
        Some(format!("{so_far}${{{group}}}{rest}"))
    })
}

/// The functions that need their list's elements to be of some type.
fn list_call(function: Function, mut arguments: Vec<Expr>) -> Bound<Expr> {
    let SqlType::List(item) = &arguments[0].ty else { return Err(wrong_type(&arguments[0], "it", "a list")) };
    let element =
        Expr { span: arguments[0].span, ..super::column(crate::contract::sql::ColumnId(0), (**item).clone(), false) };
    let (item, result) = match function {
        Function::ListContains => {
            let (mut pair, item) = coerce::unify(vec![coerce::comparable(element)?, arguments.remove(1)])?;
            arguments.push(pair.remove(1));
            (item, SqlType::Boolean)
        }
        Function::ListSum => {
            let item = argument(Parameter::Number, element, "`list_sum`")?.ty;
            (item.clone(), item)
        }
        Function::ListMean => (argument(Parameter::Float, element, "`list_avg`")?.ty, SqlType::Float),
        _ => (spelt(element)?.ty, SqlType::Text),
    };
    let list = convert(arguments.remove(0), &SqlType::List(item.into()))?;
    Ok(call(function, [list].into_iter().chain(arguments).collect(), result))
}

fn spell_out(shorthand: Shorthand, mut arguments: Vec<Expr>) -> Bound<Expr> {
    let math = |function: Math, arguments: Vec<Expr>| call(Function::Math(function), arguments, SqlType::Float);
    let now = || Expr::new(ExprKind::Now, SqlType::INSTANT);
    Ok(match shorthand {
        Shorthand::Coalesce => {
            let (arguments, ty) = coerce::unify(arguments)?;
            node(ExprKind::Coalesce(arguments), ty)
        }
        Shorthand::If => expression::choice(None, vec![arguments.remove(0)], arguments)?,
        Shorthand::Log => math(if arguments.len() == 1 { Math::Log10 } else { Math::Log }, arguments),
        Shorthand::Pi => Expr::literal(Datum::float(std::f64::consts::PI), SqlType::Float),
        Shorthand::OfDegrees(function) => math(function, vec![math(Math::Radians, arguments)]),
        Shorthand::InDegrees(function) => math(Math::Degrees, vec![math(function, arguments)]),
        Shorthand::BitLength => arithmetic(Function::Multiply, named("octet_length", arguments)?, integer(8))?,
        Shorthand::Contains => operators::compare(Comparison::Greater, named("strpos", arguments)?, integer(0))?,
        Shorthand::FullMatch => {
            arguments[1] = text(&format!("^(?:{})$", constant_text(&arguments[1]).unwrap_or_default()));
            named("regexp_like", arguments)?
        }
        Shorthand::IsInfinite => {
            let infinity = Expr::literal(Datum::float(f64::INFINITY), SqlType::Float);
            operators::compare(Comparison::Equal, named("abs", arguments)?, infinity)?
        }
        Shorthand::Now => now(),
        Shorthand::Today => coerce::cast(now(), SqlType::Date, None, false),
        Shorthand::Date | Shorthand::Timestamp => {
            let value = if arguments.len() == 2 { named("strptime", arguments)? } else { arguments.remove(0) };
            let (ty, written) = if shorthand == Shorthand::Date {
                (SqlType::Date, Type::Date)
            } else {
                (SqlType::CLOCK, Type::Timestamp)
            };
            literals::written_cast(value, ty, Some(written), false)?
        }
        Shorthand::Part(unit) => named("date_part", vec![text(unit.name()), arguments.remove(0)])?,
        Shorthand::Timezone => {
            arguments.reverse();
            if arguments[0].ty == SqlType::CLOCK {
                call(Function::InstantOf, arguments, SqlType::INSTANT)
            } else {
                call(Function::ClockIn, arguments, SqlType::CLOCK)
            }
        }
        Shorthand::Name(pattern) => named("strftime", vec![arguments.remove(0), text(pattern)])?,
        Shorthand::LastDay => {
            let first = named("date_trunc", vec![text("month"), arguments.remove(0)])?;
            let next = arithmetic(Function::Add, first, Expr::literal(Datum::Whole(1), SqlType::Months))?;
            arithmetic(Function::Subtract, coerce::cast(next, SqlType::Date, None, false), integer(1))?
        }
        Shorthand::DateAdd => arithmetic(Function::Add, arguments.remove(0), arguments.remove(0))?,
        Shorthand::Unnest
        | Shorthand::CountIf
        | Shorthand::Total
        | Shorthand::Median
        | Shorthand::AtLeast
        | Shorthand::AtGreatest => {
            return Err(Problem::unsupported(SqlSpan::default(), "this function here"));
        }
    })
}
