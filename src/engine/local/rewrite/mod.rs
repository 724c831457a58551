//! Rewrites the SQL to which Polars gives a meaning of its own, so that it means what it does in a database.

mod aggregate;
pub mod clauses;
mod compare;
mod joins;
mod kind;
mod subqueries;
mod time;

use std::collections::HashMap;
use std::ops::ControlFlow;

use sqlparser::ast::{
    self, BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, SelectItem, UnaryOperator, Visit,
    VisitMut, visit_expressions, visit_expressions_mut,
};

use self::kind::Kind;
use crate::contract::Type;
use crate::contract::sql::parse_expression;
use crate::interchange::sql::DECIMAL_PLACES as PLACES;

/// Some rewrites repeat an operand, so nesting them could grow the text without bound.
const MAX_BYTES: usize = 1 << 20;

/// Adding this gives an integer 128 bits, and leaves any other number as it is.
const WIDE_ZERO: &str = "CAST(0 AS HUGEINT)";

/// Polars gives these as unsigned or small integers, which wrap around.
const NARROW_FUNCTIONS: &[&str] = &[
    "array_length",
    "bit_count",
    "bit_length",
    "bitcount",
    "char_length",
    "character_length",
    "count",
    "dense_rank",
    "length",
    "octet_length",
    "rank",
    "row_number",
];
const NARROW_DATE_PARTS: &[&str] =
    &["year", "quarter", "month", "week", "day", "doy", "dow", "isodow", "hour", "minute"];

pub struct Rewriter<'a> {
    /// The declared type of the column that goes by a name.
    type_of: &'a dyn Fn(&str) -> Option<Type>,
    /// Nanoseconds since 1970. Without it, `now()` is left for Polars to refuse.
    now: Option<i128>,
    aliases: HashMap<String, Kind>,
}

/// The arithmetic in a piece of SQL, for which its columns need room.
#[derive(Clone, Copy, Default)]
pub struct Arithmetic {
    pub any: bool,
    /// It multiplies or divides, which needs more decimal places.
    pub scales: bool,
}

impl Arithmetic {
    fn of(sql: &impl Visit) -> Self {
        use BinaryOperator::*;
        let mut found = Arithmetic::default();
        let _ = visit_expressions(sql, |part| {
            match part {
                Expr::BinaryOp { op: Multiply | Divide, .. } => found = Arithmetic { any: true, scales: true },
                Expr::BinaryOp { op: Plus | Minus, .. } => found.any = true,
                Expr::UnaryOp { op: UnaryOperator::Minus, expr } => found.any |= digits_of(expr).is_none(),
                Expr::Function(call) => match name_of(call).as_str() {
                    "abs" | "total" => found.any = true,
                    // Polars panics on a running sum of decimals that have fewer digits than it.
                    "sum" => found.any |= call.over.is_some(),
                    _ => {}
                },
                _ => {}
            }
            ControlFlow::<()>::Continue(())
        });
        found
    }
}

impl<'a> Rewriter<'a> {
    pub fn new(type_of: &'a dyn Fn(&str) -> Option<Type>, now: Option<i128>) -> Self {
        Rewriter { type_of, now, aliases: HashMap::new() }
    }

    /// As [`Self::rewrite`], and an answer that is a difference of dates becomes its number of days.
    pub fn rewrite_query(&mut self, query: &mut ast::Query) -> Result<Arithmetic, String> {
        let arithmetic = self.rewrite(query)?;
        if let ast::SetExpr::Select(select) = &mut *query.body
            && let [SelectItem::UnnamedExpr(answer) | SelectItem::ExprWithAlias { expr: answer, .. }] =
                &mut *select.projection
            && let Some(days) = self.in_days(answer).filter(|_| self.kind(answer) == Kind::Days)
        {
            *answer = days;
        }
        Ok(arithmetic)
    }

    pub fn rewrite(&mut self, sql: &mut (impl Visit + VisitMut)) -> Result<Arithmetic, String> {
        let _ = Visit::visit(&*sql, self);
        let flow = visit_expressions_mut(sql, |part| {
            self.improve(part).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        flow.break_value().map_or_else(|| Ok(Arithmetic::of(sql)), Err)
    }

    /// The operands of `expr` are already rewritten.
    fn improve(&self, expr: &mut Expr) -> Result<(), String> {
        let shape = std::mem::discriminant(expr);
        self.align(expr)?;
        let aggregate = if let Expr::Function(call) = expr { self.aggregate(call)? } else { None };
        match aggregate.or_else(|| self.in_time(expr)).or_else(|| self.replacement(expr)) {
            Some(better) => *expr = better,
            None if shape != std::mem::discriminant(expr) => {}
            None => return Ok(()),
        }
        if expr.to_string().len() > MAX_BYTES {
            return Err("it nests too many remainders, roundings, divisions or lists".into());
        }
        Ok(())
    }

    fn replacement(&self, expr: &Expr) -> Option<Expr> {
        let signed = || fill("CAST(a AS BIGINT)", &[expr]);
        let date_part = |part: &str| NARROW_DATE_PARTS.contains(&part.to_lowercase().as_str()).then(signed).flatten();
        match expr {
            Expr::Extract { field, .. } => date_part(&field.to_string()),
            Expr::TypedString(ast::TypedString { data_type: ast::DataType::Timestamp(None, _), value, .. }) => {
                compare::written_time(&value.value.clone().into_string()?, Kind::Other)
            }
            // Polars gives null for null.
            Expr::IsTrue(test) => fill("coalesce(a, false)", &[test]),
            Expr::IsNotTrue(test) => fill("NOT coalesce(a, false)", &[test]),
            Expr::IsFalse(test) => fill("NOT coalesce(a, true)", &[test]),
            Expr::IsNotFalse(test) => fill("coalesce(a, true)", &[test]),
            // Polars drops the fraction of a float, and would round that of a decimal.
            Expr::Cast { expr: number, data_type, .. }
                if self.kind(number) == Kind::Decimal
                    && self.kind(expr) == Kind::Integer
                    && *data_type != ast::DataType::HugeInt =>
            {
                let mut cast = expr.clone();
                if let Expr::Cast { expr: whole, .. } = &mut cast {
                    **whole = fill("CASE WHEN a < 0 THEN ceil(a) ELSE floor(a) END", &[number])?;
                }
                Some(cast)
            }
            Expr::Position { expr: part, r#in: text } => position(text, part),
            Expr::BinaryOp { left, op, right } => self.operation(left, op, right),
            Expr::Value(_) => {
                let (whole, exponent) =
                    digits_of(expr)?.split_once(['e', 'E']).filter(|(whole, _)| !whole.contains('.'))?;
                Some(Expr::value(ast::Value::Number(format!("{whole}.0e{exponent}"), false)))
            }
            Expr::Function(call) => match (name_of(call).as_str(), arguments(call).as_slice()) {
                (name, _) if NARROW_FUNCTIONS.contains(&name) => signed(),
                ("date_part", [part, _]) => date_part(text_of(part)?),
                ("now" | "current_timestamp", []) => compare::timestamp(self.now?, false),
                ("current_date", []) => fill("CAST(a AS DATE)", &[&compare::timestamp(self.now?, false)?]),
                ("mod", [left, right]) => self.operation(left, &BinaryOperator::Modulo, right),
                ("strpos", [text, part]) => position(text, part),
                ("date", [value]) => fill("CAST(a AS DATE)", &[value]),
                ("round", [number]) => self.rounded(number, 0),
                ("round", [number, places]) => self.rounded(number, digits_of(places)?.parse().ok()?),
                _ => None,
            },
            _ => None,
        }
    }

    fn operation(&self, left: &Expr, operator: &BinaryOperator, right: &Expr) -> Option<Expr> {
        use BinaryOperator::*;
        if !matches!(operator, Plus | Minus | Multiply | Divide | Modulo) {
            return None;
        }
        let kinds = (self.kind(left), self.kind(right));
        if kinds.0.min(kinds.1).is_number() && kinds.0.max(kinds.1) == Kind::Days {
            let number =
                |operand: &Expr, kind| if kind == Kind::Days { self.in_days(operand) } else { Some(operand.clone()) };
            let (left, right) = (number(left, kinds.0)?, number(right, kinds.1)?);
            return self
                .operation(&left, operator, &right)
                .or_else(|| fill(&format!("a {operator} b"), &[&left, &right]));
        }
        let is_column =
            |operand: &Expr| matches!(bare(operand), Expr::Identifier(name) if (self.type_of)(&name.value).is_some());
        let divisor = digits_of(right).and_then(|digits| digits.parse::<f64>().ok());
        let is_decimal = kinds.0.max(kinds.1) == Kind::Decimal;
        let exact = |operand: &Expr| as_decimal(operand).filter(|_| is_decimal).unwrap_or_else(|| operand.clone());
        let template = match (operator, kinds) {
            // Polars gives a remainder the sign of the divisor.
            (Modulo, _) => "CASE WHEN a < 0 THEN 0 - abs(a) % nullif(abs(b), 0) ELSE a % nullif(abs(b), 0) END".into(),
            (Divide, _) if is_decimal && divisor == Some(0.0) => "CAST(a AS DOUBLE) / 0.0".into(),
            (Divide, _) if is_decimal && divisor.is_some() => format!("CAST(a AS DECIMAL(38,{PLACES})) / b"),
            // It stops at a decimal divisor of zero, where a float gives an infinity.
            (Divide, _) if is_decimal => format!(
                "CAST(CASE WHEN b = 0 THEN CAST(a AS DOUBLE) / 0.0 \
                 ELSE CAST(CAST(a AS DECIMAL(38,{PLACES})) / nullif(b, 0) AS DOUBLE) END AS DOUBLE)"
            ),
            (Plus | Minus | Multiply, _) if is_decimal && as_decimal(left).or(as_decimal(right)).is_some() => {
                format!("a {operator} b")
            }
            (Plus | Minus, (Kind::Date, Kind::Integer)) => {
                format!("CAST(CAST(CAST(a AS INTEGER) {operator} b AS INTEGER) AS DATE)")
            }
            // Three factors can outgrow 128 bits, where a decimal stops and an integer wraps around.
            // An alias may hide a column of another kind, which the cast would round.
            (Multiply, (Kind::Integer, Kind::Integer))
                if self.aliases.keys().all(|alias| (self.type_of)(alias).is_none())
                    && (Arithmetic::of(left).scales || Arithmetic::of(right).scales) =>
            {
                "CAST(CAST(a AS DECIMAL(38,0)) * CAST(b AS DECIMAL(38,0)) AS HUGEINT)".into()
            }
            (Multiply, (Kind::Integer, Kind::Integer)) if !is_column(left) && !is_column(right) => {
                format!("(a + {WIDE_ZERO}) * b")
            }
            _ => return None,
        };
        fill(&template, &[&exact(left), &exact(right)])
    }

    /// Polars rounds a half to even, and SQL rounds it away from zero.
    fn rounded(&self, number: &Expr, places: u32) -> Option<Expr> {
        let unit = 10u64.pow(Some(places).filter(|places| *places <= PLACES)?);
        let half = match self.kind(number) {
            Kind::Integer => return None,
            Kind::Decimal => format!("CAST('0.5' AS DECIMAL(38,{PLACES}))"),
            _ => "0.5".into(),
        };
        let template = format!(
            "CASE WHEN a < 0 THEN ceil(a * {unit} - {half}) / {unit} ELSE floor(a * {unit} + {half}) / {unit} END"
        );
        let rounded = fill(&template, &[number])?;
        if self.kind(number) == Kind::Decimal {
            fill(&format!("CAST(a AS DECIMAL(38,{PLACES}))"), &[&rounded])
        } else {
            Some(rounded)
        }
    }
}

fn bare(expr: &Expr) -> &Expr {
    if let Expr::Nested(inner) = expr { bare(inner) } else { expr }
}

fn digits_of(expr: &Expr) -> Option<&str> {
    match bare(expr) {
        Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) => Some(digits),
        _ => None,
    }
}

fn signed_digits(expr: &Expr) -> Option<(&str, &str)> {
    match bare(expr) {
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } => Some(("-", digits_of(expr)?)),
        other => Some(("", digits_of(other)?)),
    }
}

fn text_of(expr: &Expr) -> Option<&str> {
    match bare(expr) {
        Expr::Value(ast::ValueWithSpan { value: ast::Value::SingleQuotedString(text), .. }) => Some(text),
        _ => None,
    }
}

fn is_null(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Value(ast::ValueWithSpan { value: ast::Value::Null, .. }))
}

fn name_of(call: &ast::Function) -> String {
    call.name.to_string().to_lowercase()
}

/// A constant with a point in it, which Polars would take for a float.
fn as_decimal(expr: &Expr) -> Option<Expr> {
    let (sign, digits) = signed_digits(expr)?;
    let (whole, fraction) = digits.split_once('.').filter(|_| !digits.contains(['e', 'E']))?;
    let fits = fraction.len() <= PLACES as usize && whole.len() <= 20;
    fill(&format!("CAST('{sign}0{whole}.{fraction}0' AS DECIMAL(38,{PLACES}))"), &[]).filter(|_| fits)
}

/// Polars gives 0 for null, and counts bytes.
fn position(text: &Expr, part: &Expr) -> Option<Expr> {
    let place = "CASE WHEN strpos(a, b) > 1 THEN length(split_part(a, b, 1)) + 1 ELSE strpos(a, b) END";
    fill(&format!("CASE WHEN a IS NOT NULL AND b IS NOT NULL THEN CAST({place} AS BIGINT) END"), &[text, part])
}

fn arguments(call: &ast::Function) -> Vec<&Expr> {
    let FunctionArguments::List(list) = &call.args else { return Vec::new() };
    let unnamed = list.args.iter().filter_map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    });
    unnamed.collect()
}

/// `template`, in brackets, with the operands in place of `a`, `b` and `c`.
fn fill(template: &str, operands: &[&Expr]) -> Option<Expr> {
    let mut filled = Box::new(parse_expression(template).ok()?);
    let _ = visit_expressions_mut(&mut filled, |part| {
        if let Expr::Identifier(name) = part
            && let Some((_, operand)) = ["a", "b", "c"].iter().zip(operands).find(|(letter, _)| **letter == name.value)
        {
            *part = match bare(operand) {
                constant @ (Expr::Value(_) | Expr::Interval(_)) => constant.clone(),
                other => Expr::Nested(Box::new(other.clone())),
            };
        }
        ControlFlow::<()>::Continue(())
    });
    Some(Expr::Nested(filled))
}
