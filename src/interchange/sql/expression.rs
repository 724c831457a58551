//! A contract's SQL expressions, rewritten to mean the same in each dialect.
//!
//! Only what is known is translated. Anything else is refused, so that a contract can neither get a different
//! answer from an engine nor run a function of its choosing there.

use sqlparser::ast::{self, BinaryOperator, CastKind, Expr, Ident, UnaryOperator};

use super::plan::Compiler;
use super::{Compiled, DECIMAL_PLACES, Dialect};
use crate::contract::checklist::SlotId;
use crate::contract::sql::{Query, resolve};
use crate::contract::temporal::DAY;
use crate::contract::{Step, Type, Value, Zone};

/// Some operators repeat an operand, so nesting them could grow the text without bound.
const MAX_BYTES: usize = 1 << 20;

impl dyn super::SqlDialect {
    pub(super) fn pick<T>(&self, duckdb: T, postgres: T, spark: T) -> T {
        match self.features().title {
            "DuckDB" => duckdb,
            "PostgreSQL" => postgres,
            _ => spark,
        }
    }
}

pub struct Translator<'a> {
    pub compiler: &'a Compiler<'a>,
    pub dialect: Dialect,
    /// The query that the expression is part of. There, a name may also be another table's column, or an alias.
    pub within: Option<&'a Query>,
}

/// An expression that is safe to use as an operand.
pub struct Term {
    pub sql: String,
    /// [`Type::Any`] where it is not known.
    pub ty: Type,
    /// It is the difference of two dates, which SQL also compares with a number of days.
    counts_days: bool,
}

impl Term {
    pub fn new(sql: impl Into<String>, ty: Type) -> Self {
        Term { sql: sql.into(), ty, counts_days: false }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.ty, Type::Float { .. })
    }
}

fn truth(sql: String) -> Term {
    Term::new(format!("({sql})"), Type::Boolean)
}

fn not(negated: bool) -> &'static str {
    if negated { "NOT " } else { "" }
}

pub fn text_of(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Value(ast::ValueWithSpan { value: ast::Value::SingleQuotedString(text), .. }) => Some(text),
        _ => None,
    }
}

impl<'a> Translator<'a> {
    pub fn for_rows(compiler: &'a Compiler<'a>) -> Self {
        Translator { compiler, dialect: compiler.dialect, within: None }
    }

    pub fn refuse<T>(&self, what: impl std::fmt::Display) -> Compiled<T> {
        Err(format!("cvc cannot translate `{what}` for {}", self.dialect))
    }

    pub fn sql(&self, expr: &Expr) -> Compiled {
        Ok(self.term(expr)?.sql)
    }

    pub fn term(&self, expr: &Expr) -> Compiled<Term> {
        // A chain of operators nests to the left, and is walked in a loop to spare the stack.
        let (mut first, mut rest) = (expr, Vec::new());
        while let Expr::BinaryOp { left, op, right } = first {
            rest.push((op, &**right));
            first = left;
        }
        let mut term = match rest.last() {
            Some((_, right)) if text_of(first).is_some() => self.beside(first, &self.term(right)?)?,
            _ => self.operand(first)?,
        };
        for (operator, right) in rest.into_iter().rev() {
            term = self.binary(term, operator, right)?;
            if term.sql.len() > MAX_BYTES {
                return Err("its SQL would be too long".into());
            }
        }
        Ok(term)
    }

    fn operand(&self, expr: &Expr) -> Compiled<Term> {
        let postfix = |operand: &Expr, words: &str| Ok(truth(format!("{} {words}", self.sql(operand)?)));
        match expr {
            Expr::Identifier(name) => self.column(std::slice::from_ref(name)),
            Expr::CompoundIdentifier(names) => self.column(names),
            Expr::Value(constant) => self.constant(&constant.value),
            Expr::Nested(inner) => self.term(inner),
            Expr::IsNull(operand) | Expr::IsUnknown(operand) => postfix(operand, "IS NULL"),
            Expr::IsNotNull(operand) | Expr::IsNotUnknown(operand) => postfix(operand, "IS NOT NULL"),
            Expr::IsTrue(operand) => postfix(operand, "IS TRUE"),
            Expr::IsNotTrue(operand) => postfix(operand, "IS NOT TRUE"),
            Expr::IsFalse(operand) => postfix(operand, "IS FALSE"),
            Expr::IsNotFalse(operand) => postfix(operand, "IS NOT FALSE"),
            Expr::IsDistinctFrom(left, right) => self.compared(self.term(left)?, "IS DISTINCT FROM", right),
            Expr::IsNotDistinctFrom(left, right) => self.compared(self.term(left)?, "IS NOT DISTINCT FROM", right),
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => Ok(truth(format!("NOT {}", self.sql(expr)?))),
            Expr::UnaryOp { op: op @ (UnaryOperator::Minus | UnaryOperator::Plus), expr } => {
                self.term(expr).map(|operand| Term::new(format!("({op} {})", operand.sql), operand.ty))
            }
            Expr::Between { expr, negated, low, high } => {
                let value = self.term(expr)?;
                let (low, high) = (self.beside(low, &value)?.sql, self.beside(high, &value)?.sql);
                Ok(truth(format!("{} {}BETWEEN {low} AND {high}", value.sql, not(*negated))))
            }
            Expr::InList { expr, list, negated } => {
                let value = self.term(expr)?;
                let members = list.iter().map(|member| Ok(self.beside(member, &value)?.sql));
                let members = members.collect::<Compiled<Vec<_>>>()?.join(", ");
                Ok(truth(format!("{} {}IN ({members})", value.sql, not(*negated))))
            }
            Expr::Like { negated, any: false, expr: text, pattern, escape_char }
            | Expr::ILike { negated, any: false, expr: text, pattern, escape_char } => {
                let escape = escape_char.as_ref().and_then(|escape| escape.value.clone().into_string()?.chars().next());
                let Some(pattern) = text_of(pattern) else { return self.refuse(expr) };
                self.search(
                    self.term(text)?,
                    &like_as_regex(pattern, escape, matches!(expr, Expr::ILike { .. })),
                    *negated,
                )
            }
            Expr::RLike { negated, expr: text, pattern, .. } => match text_of(pattern) {
                Some(pattern) => self.search(self.term(text)?, pattern, *negated),
                None => self.refuse(expr),
            },
            Expr::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Expr::Cast { kind: CastKind::Cast | CastKind::DoubleColon, expr, data_type, format: None, .. } => {
                self.cast(expr, data_type)
            }
            Expr::Cast { kind: CastKind::TryCast, expr, data_type, format: None, .. } => self.try_cast(expr, data_type),
            Expr::TypedString(typed) => self.cast(&Expr::Value(typed.value.clone()), &typed.data_type),
            Expr::Interval(interval) => self.interval(interval),
            Expr::Subquery(query) => Ok(Term::new(format!("({})", self.query(query)?), Type::Any)),
            Expr::Exists { subquery, negated } => {
                Ok(truth(format!("{}EXISTS ({})", not(*negated), self.query(subquery)?)))
            }
            Expr::InSubquery { expr, subquery, negated } => {
                Ok(truth(format!("{} {}IN ({})", self.sql(expr)?, not(*negated), self.query(subquery)?)))
            }
            other => self.call(other),
        }
    }

    fn column(&self, names: &[Ident]) -> Compiled<Term> {
        if self.within.is_some() {
            return self.name_in_query(names);
        }
        let list = self.compiler.list;
        let unknown = || format!("`{}` is not among the columns", ast::ObjectName::from(names.to_vec()));
        let (first, fields) = names.split_first().ok_or_else(unknown)?;
        let mut slot = resolve(&first.value, &list.table.columns).map(SlotId::new).ok_or_else(unknown)?;
        for field in fields {
            let position = resolve(&field.value, &list.slots[slot].column.fields).ok_or_else(unknown)?;
            let mut inner = list.slots[slot]
                .children
                .iter()
                .filter(|&&child| list.slots[child].parent == Some((slot, Step::Field)));
            slot = *inner.nth(position).ok_or_else(unknown)?;
        }
        Ok(match self.compiler.type_at(slot) {
            Type::Any => Term::new(self.compiler.reach(slot).stored, Type::Any),
            ty => Term::new(self.compiler.value(slot), ty),
        })
    }

    fn constant(&self, constant: &ast::Value) -> Compiled<Term> {
        match constant {
            ast::Value::Null => Ok(Term::new("NULL", Type::Any)),
            ast::Value::Boolean(flag) => Ok(Term::new(flag.to_string(), Type::Boolean)),
            ast::Value::SingleQuotedString(text) => self.typed(text, Type::String),
            ast::Value::Number(digits, _) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                self.typed(digits, Type::Decimal(None)).map(|whole| Term::new(whole.sql, Type::INT64))
            }
            ast::Value::Number(digits, _) if digits.contains(['e', 'E']) => self
                .typed(digits, Type::FLOAT64)
                .map(|float| Term::new(self.dialect.cast_to_double(&float.sql), float.ty)),
            ast::Value::Number(digits, _) => {
                self.typed(digits, Type::Decimal(None)).or_else(|_| self.typed(digits, Type::FLOAT64))
            }
            other => self.refuse(other),
        }
    }

    pub fn typed(&self, text: &str, ty: Type) -> Compiled<Term> {
        let value = Value::parse(text, ty, Zone::UTC);
        let sql = self.dialect.literal(&value.ok_or(format!("`{text}` is not a value of type {ty}"))?)?;
        Ok(Term::new(if sql.starts_with('-') { format!("({sql})") } else { sql }, ty))
    }

    /// Text that is compared with a date or a time is one, and a fraction that is compared with a float is a float.
    pub fn beside(&self, expr: &Expr, other: &Term) -> Compiled<Term> {
        match (expr, text_of(expr)) {
            (_, Some(text)) if other.ty.is_temporal() || other.ty == Type::Duration => {
                self.typed(text, other.ty).or_else(|_| self.typed(text, Type::Timestamp))
            }
            (Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }), _) if other.is_float() => {
                self.typed(digits, Type::FLOAT64)
            }
            _ => self.term(expr).and_then(|term| match term.ty {
                Type::Integer { .. } if other.counts_days => {
                    let day = self.dialect.literal(&Value::Duration(DAY))?;
                    Ok(Term::new(format!("({day} * {})", term.sql), Type::Duration))
                }
                _ => Ok(term),
            }),
        }
    }

    fn compared(&self, left: Term, operator: &str, right: &Expr) -> Compiled<Term> {
        Ok(truth(format!("{} {operator} {}", left.sql, self.beside(right, &left)?.sql)))
    }

    fn binary(&self, left: Term, operator: &BinaryOperator, right: &Expr) -> Compiled<Term> {
        use BinaryOperator::*;
        match (operator, text_of(right)) {
            (Eq, _) => self.compared(left, "=", right),
            (NotEq | Lt | LtEq | Gt | GtEq | And | Or, _) => self.compared(left, &operator.to_string(), right),
            (Spaceship, _) => self.compared(left, "IS NOT DISTINCT FROM", right),
            (Xor, _) => self.compared(left, "<>", right),
            (StringConcat, _) => {
                let [left, right] = [left.sql, self.sql(right)?].map(|part| self.dialect.cast_to_text(&part));
                Ok(Term::new(format!("({left} || {right})"), Type::String))
            }
            (PGRegexMatch | PGRegexNotMatch, Some(regex)) => self.search(left, regex, *operator == PGRegexNotMatch),
            (PGRegexIMatch | PGRegexNotIMatch, Some(regex)) => {
                self.search(left, &format!("(?i){regex}"), *operator == PGRegexNotIMatch)
            }
            (Plus | Minus | Multiply, _) => self.arithmetic(left, operator, self.term(right)?),
            (Divide, _) => self.divided(left, self.term(right)?),
            (Modulo, _) => self.remainder(left, self.term(right)?),
            _ => self.refuse(operator),
        }
    }

    fn arithmetic(&self, left: Term, operator: &BinaryOperator, right: Term) -> Compiled<Term> {
        let dialect = self.dialect;
        let is_integer = |term: &Term| matches!(term.ty, Type::Integer { .. });
        let (left_sql, ty) = match (left.ty, right.ty) {
            // Two dates differ by a length of time, which two of the engines would give as a number of days.
            (Type::Date, Type::Date) => {
                let [left, right] =
                    [left.sql, right.sql].map(|date| format!("CAST({date} AS {})", dialect.types().clock));
                return Ok(Term {
                    counts_days: true,
                    ..Term::new(format!("({left} {operator} {right})"), Type::Duration)
                });
            }
            (Type::Timestamp | Type::Date, Type::Timestamp | Type::Date) => (left.sql, Type::Duration),
            (Type::Date, Type::Duration) => {
                (format!("CAST({} AS {})", left.sql, dialect.types().clock), Type::Timestamp)
            }
            // The engines compute in the width of the operands, and stop at an overflow.
            (Type::Integer { signed, bits }, _) if is_integer(&right) && (signed || bits < 64) => {
                (format!("CAST({} AS BIGINT)", left.sql), Type::INT64)
            }
            _ if left.is_float() || right.is_float() => (left.sql, Type::FLOAT64),
            _ if is_integer(&left) => (left.sql, right.ty),
            (ty, _) => (left.sql, ty),
        };
        Ok(Term::new(format!("({left_sql} {operator} {})", right.sql), ty))
    }

    /// True division, in which a zero divisor gives an infinity or NaN and does not stop the query.
    fn divided(&self, left: Term, right: Term) -> Compiled<Term> {
        let dialect = self.dialect;
        if left.ty == Type::Duration || right.ty == Type::Duration {
            return self.refuse("a division of lengths of time");
        }
        let (dividend, divisor) = (dialect.cast_to_double(&left.sql), dialect.cast_to_double(&right.sql));
        let sql = if right.sql.parse::<f64>().is_ok_and(|constant| constant != 0.0) {
            format!("({dividend} / {divisor})")
        } else {
            let infinity = dialect.float(f64::INFINITY);
            format!(
                "({dividend} * CASE WHEN {divisor} = 0 THEN {infinity} ELSE 1 END \
                 / CASE WHEN {divisor} = 0 THEN 1 ELSE {divisor} END)"
            )
        };
        let is_exact = |term: &Term| matches!(term.ty, Type::Integer { .. } | Type::Decimal(_));
        if !is_exact(&left)
            || !is_exact(&right)
            || left.ty.same_family(Type::INT64) && right.ty.same_family(Type::INT64)
        {
            return Ok(Term::new(sql, Type::FLOAT64));
        }
        // Rounded, so that 0.3 / 3 is 0.1, as it is for decimals.
        let quotient = dialect.pick(sql.clone(), format!("CAST({sql} AS numeric)"), sql);
        Ok(Term::new(format!("round({quotient}, {DECIMAL_PLACES})"), Type::Decimal(None)))
    }

    pub fn remainder(&self, left: Term, right: Term) -> Compiled<Term> {
        if self.dialect.pick(false, true, false) && (left.is_float() || right.is_float()) {
            return Err("PostgreSQL has no remainder of a float".into());
        }
        Ok(Term::new(format!("({} % nullif({}, 0))", left.sql, right.sql), left.ty))
    }

    pub fn search(&self, text: Term, regex: &str, negated: bool) -> Compiled<Term> {
        Ok(truth(format!("{}{}", not(negated), self.dialect.matches(&text.sql, regex)?)))
    }

    fn case(&self, operand: Option<&Expr>, branches: &[ast::CaseWhen], otherwise: Option<&Expr>) -> Compiled<Term> {
        let operand = operand.map(|operand| self.term(operand)).transpose()?.unwrap_or(Term::new("", Type::Any));
        let (mut sql, mut types) = (format!("CASE {}", operand.sql).trim_end().to_owned(), Vec::new());
        for branch in branches {
            let result = self.term(&branch.result)?;
            sql += &format!(" WHEN {} THEN {}", self.beside(&branch.condition, &operand)?.sql, result.sql);
            types.push(result.ty);
        }
        if let Some(result) = otherwise.map(|otherwise| self.term(otherwise)).transpose()? {
            sql += &format!(" ELSE {}", result.sql);
            types.push(result.ty);
        }
        Ok(Term::new(sql + " END", common_type(types)))
    }
}

/// The type of an expression that may give any of these.
pub fn common_type(types: impl IntoIterator<Item = Type>) -> Type {
    let rank = |ty: &Type| match ty {
        Type::Any => 0,
        Type::Integer { .. } | Type::Date => 1,
        Type::Float { .. } => 3,
        _ => 2,
    };
    types.into_iter().max_by_key(rank).unwrap_or_default()
}

/// The engines disagree about a backslash in LIKE, and about letter case in ILIKE.
fn like_as_regex(pattern: &str, escape: Option<char>, any_case: bool) -> String {
    let mut regex = String::from(if any_case { "(?si)^" } else { "(?s)^" });
    let mut characters = pattern.chars();
    while let Some(c) = characters.next() {
        match c {
            _ if Some(c) == escape => regex += &regex::escape(&characters.next().unwrap_or(c).to_string()),
            '%' => regex += ".*",
            '_' => regex += ".",
            _ => regex += &regex::escape(&c.to_string()),
        }
    }
    regex + "$"
}
