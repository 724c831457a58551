//! Whether one quality check implies another. A proof is sound, but not every truth has one.

use std::cell::Cell;
use std::ops::ControlFlow;

use bigdecimal::{BigDecimal, RoundingMode};
use sqlparser::ast::{BinaryOperator as Operator, Expr, Ident, Value, visit_expressions_mut};

use crate::contract::domain::ValueRule;
use crate::contract::sql::{self, RowExpression};
use crate::contract::value::parse_exact;
use crate::contract::{Column, Condition, Severity, Table, Type};

/// The steps that one proof may take.
const FUEL: u32 = 100_000;

/// What a row check says of each row. A check passes where it is true or null, which `AND` and `OR` preserve.
#[derive(Debug, Clone, PartialEq)]
pub enum Claim {
    All(Vec<Claim>),
    Any(Vec<Claim>),
    /// An expression against a number, and whether the expression is a whole number.
    Bound(String, Condition, bool),
    Other(String),
}

impl Claim {
    /// `rename` gives each column the name under which the two versions are compared.
    pub fn of(expression: &RowExpression, table: &Table, rename: impl Fn(&str) -> String) -> Claim {
        let mut whole = Vec::new();
        let mut ast = expression.with_names(|name| {
            let column = sql::resolve(&name.value, &table.columns).map(|place| &table.columns[place]);
            *name = Ident::with_quote('"', rename(column.map_or(&name.value, |column| &column.name)));
            if column.is_some_and(|column| matches!(column.domain.ty, Type::Integer { .. })) {
                whole.push(name.to_string());
            }
        });
        let _ = visit_expressions_mut(&mut ast, |part| {
            match part {
                Expr::Function(call) => call.name = vec![Ident::new(call.name.to_string().to_lowercase())].into(),
                Expr::Nested(inner) if is_operand(inner) => *part = (**inner).clone(),
                _ => {}
            }
            ControlFlow::<()>::Continue(())
        });
        read(&ast, &whole)
    }

    /// What the bounds of the table's numeric columns say of every row.
    pub fn of_bounds(table: &Table, rename: impl Fn(&str) -> String) -> Vec<Claim> {
        let firm =
            table.columns.iter().filter(|column| column.severity == Severity::Error && column.tolerance.is_none());
        let rules = firm.flat_map(|column| column.domain.rules().into_iter().map(move |rule| (column, rule)));
        let claim = |(column, rule): (&Column, ValueRule)| {
            let condition = match rule {
                ValueRule::Minimum(bound) => Condition::AtLeast(bound.value.as_exact()?),
                ValueRule::ExclusiveMinimum(bound) => Condition::Above(bound.value.as_exact()?),
                ValueRule::Maximum(bound) => Condition::AtMost(bound.value.as_exact()?),
                ValueRule::ExclusiveMaximum(bound) => Condition::Below(bound.value.as_exact()?),
                _ => return None,
            };
            let (subject, ty) = (Ident::with_quote('"', rename(&column.name)).to_string(), column.domain.ty);
            ty.is_numeric().then_some(Claim::Bound(subject, condition, matches!(ty, Type::Integer { .. })))
        };
        rules.filter_map(claim).collect()
    }

    pub fn implies(&self, other: &Claim) -> bool {
        self.proves(other, &Cell::new(FUEL))
    }

    fn proves(&self, other: &Claim, fuel: &Cell<u32>) -> bool {
        let Some(left) = fuel.get().checked_sub(1) else { return false };
        fuel.set(left);
        let by_a_choice =
            || matches!(other, Claim::Any(choices) if choices.iter().any(|choice| self.proves(choice, fuel)));
        match (self, other) {
            _ if self == other => true,
            (_, Claim::All(parts)) => parts.iter().all(|part| self.proves(part, fuel)),
            (Claim::Any(choices), _) => choices.iter().all(|choice| choice.proves(other, fuel)),
            (Claim::All(parts), _) => parts.iter().any(|part| part.proves(other, fuel)) || by_a_choice(),
            (Claim::Bound(subject, own, whole), Claim::Bound(same, theirs, _)) => {
                subject == same
                    && conditions_imply(std::slice::from_ref(own), std::slice::from_ref(theirs), *whole, None)
            }
            _ => by_a_choice(),
        }
    }
}

fn is_operand(expression: &Expr) -> bool {
    matches!(expression, Expr::Identifier(_) | Expr::Value(_) | Expr::Function(_) | Expr::Nested(_))
}

fn bare(expression: &Expr) -> &Expr {
    if let Expr::Nested(inner) = expression { bare(inner) } else { expression }
}

fn read(expression: &Expr, whole: &[String]) -> Claim {
    match bare(expression) {
        Expr::BinaryOp { left, op: Operator::And, right } => Claim::All(vec![read(left, whole), read(right, whole)]),
        Expr::BinaryOp { left, op: Operator::Or, right } => Claim::Any(vec![read(left, whole), read(right, whole)]),
        Expr::BinaryOp { left, op, right } => comparison(left, op, right, whole),
        Expr::Between { expr, negated: false, low, high } => Claim::All(vec![
            comparison(expr, &Operator::GtEq, low, whole),
            comparison(expr, &Operator::LtEq, high, whole),
        ]),
        Expr::InList { expr, list, negated } if list.iter().all(is_constant) => {
            let operator = if *negated { Operator::NotEq } else { Operator::Eq };
            let each = list.iter().map(|member| comparison(expr, &operator, member, whole)).collect();
            if *negated { Claim::All(each) } else { Claim::Any(each) }
        }
        other => Claim::Other(other.to_string()),
    }
}

fn is_constant(expression: &Expr) -> bool {
    number(expression).is_some() || matches!(expression, Expr::Value(value) if value.value != Value::Null)
}

fn number(expression: &Expr) -> Option<BigDecimal> {
    parse_exact(&bare(expression).to_string())
}

fn comparison(left: &Expr, operator: &Operator, right: &Expr, whole: &[String]) -> Claim {
    let (condition, mirrored): (fn(BigDecimal) -> Condition, _) = match operator {
        Operator::Gt => (Condition::Above, Operator::Lt),
        Operator::GtEq => (Condition::AtLeast, Operator::LtEq),
        Operator::Lt => (Condition::Below, Operator::Gt),
        Operator::LtEq => (Condition::AtMost, Operator::GtEq),
        Operator::Eq => (Condition::Equal, Operator::Eq),
        Operator::NotEq => (Condition::NotEqual, Operator::NotEq),
        _ => return Claim::Other(format!("{left} {operator} {right}")),
    };
    let (subject, object) = (bare(left).to_string(), bare(right).to_string());
    let plain = |operator: &str| Claim::Other(format!("({subject}) {operator} ({object})"));
    match (number(left), number(right), operator) {
        (_, Some(bound), _) => Claim::Bound(subject.clone(), condition(bound), whole.contains(&subject)),
        (Some(_), ..) => comparison(right, &mirrored, left, whole),
        _ if subject > object => comparison(right, &mirrored, left, whole),
        (.., Operator::GtEq) => Claim::Any(vec![plain(">"), plain("=")]),
        (.., Operator::LtEq) => Claim::Any(vec![plain("<"), plain("=")]),
        _ => plain(&operator.to_string()),
    }
}

/// Whether every number from `least` up that meets all of `these` meets all of `those`.
/// Nothing changes between two neighbouring bounds, so a point on and beside each decides it.
pub fn conditions_imply(these: &[Condition], those: &[Condition], whole: bool, least: Option<BigDecimal>) -> bool {
    let bounds = these.iter().chain(those).flat_map(|condition| match condition {
        Condition::Outside(low, high) => [low, high],
        Condition::AtLeast(at)
        | Condition::Above(at)
        | Condition::AtMost(at)
        | Condition::Below(at)
        | Condition::Equal(at)
        | Condition::NotEqual(at) => [at, at],
    });
    let bounds: Vec<&BigDecimal> = bounds.chain(&least).collect();
    let decimals =
        if whole { 0 } else { bounds.iter().map(|bound| bound.fractional_digit_count()).max().unwrap_or(0) + 1 };
    let step = BigDecimal::new(1.into(), decimals);
    let points = bounds.iter().map(|bound| bound.with_scale_round(decimals, RoundingMode::Floor));
    let meets =
        |conditions: &[Condition], point: &BigDecimal| conditions.iter().all(|condition| condition.holds(point));
    points
        .flat_map(|point| [&point - &step, &point + &step, point])
        .filter(|point| least.as_ref().is_none_or(|least| point >= least))
        .all(|point| !meets(these, &point) || meets(those, &point))
}
