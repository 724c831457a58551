//! Intervals and parts of times, in the spellings that databases take and Polars does not.

use sqlparser::ast::{self, BinaryOperator, DateTimeField, Expr};

use super::{Kind, Rewriter, arguments, bare, digits_of, fill, name_of, text_of};
use crate::contract::sql::parse_expression;

impl Rewriter<'_> {
    pub(super) fn in_time(&self, expr: &Expr) -> Option<Expr> {
        match expr {
            Expr::Interval(ast::Interval { value, leading_field: Some(unit), last_field: None, .. }) => {
                let count: u32 = text_of(value).or(digits_of(value))?.trim().parse().ok()?;
                let text = format!("{count} {}", unit.to_string().to_lowercase());
                // Without brackets, as Polars takes months only straight after `+` or `-`.
                parse_expression(&format!("INTERVAL '{text}'")).ok()
            }
            // Polars would keep the date, and drop the hours.
            Expr::BinaryOp { left, op: op @ (BinaryOperator::Plus | BinaryOperator::Minus), right } => {
                match (self.kind(left), self.kind(right)) {
                    (Kind::Date, Kind::Span) if !is_whole_days(right) => {
                        fill(&format!("CAST(a AS TIMESTAMP) {op} b"), &[left, right])
                    }
                    (Kind::Span, Kind::Date) => fill(&format!("a {op} CAST(b AS TIMESTAMP)"), &[left, right]),
                    _ => None,
                }
            }
            Expr::Extract { field: DateTimeField::Epoch, expr: span, .. } => {
                let seconds = fill("CAST(a / INTERVAL '1 second' AS DOUBLE)", &[span]);
                seconds.filter(|_| matches!(self.kind(span), Kind::Span | Kind::Days))
            }
            Expr::Function(call) => match (name_of(call).as_str(), arguments(call).as_slice()) {
                (part @ ("year" | "quarter" | "month" | "day" | "hour" | "minute"), [time]) => {
                    fill(&format!("CAST(date_part('{part}', a) AS BIGINT)"), &[time])
                }
                ("date_trunc", [unit, time]) => {
                    let start = match text_of(unit)?.to_lowercase().as_str() {
                        "year" => "%Y-01-01T00:00:00",
                        "month" => "%Y-%m-01T00:00:00",
                        "day" => "%Y-%m-%dT00:00:00",
                        "hour" => "%Y-%m-%dT%H:00:00",
                        "minute" => "%Y-%m-%dT%H:%M:00",
                        "second" => "%Y-%m-%dT%H:%M:%S",
                        _ => return None,
                    };
                    let text = format!("strftime(CAST(a AS TIMESTAMP), '{start}')");
                    fill(&format!("CAST(strptime({text}, '%Y-%m-%dT%H:%M:%S') AS TIMESTAMP)"), &[time])
                }
                _ => None,
            },
            _ => None,
        }
    }
}

fn is_whole_days(span: &Expr) -> bool {
    let Expr::Interval(interval) = bare(span) else { return false };
    let mut units = text_of(&interval.value).unwrap_or("?").split(|c: char| c.is_ascii_digit() || c == ' ');
    units.all(|unit| {
        ["", "day", "week", "month", "quarter", "year"].contains(&unit.to_lowercase().trim_end_matches('s'))
            && unit != "s"
    })
}
