//! A `where` beside an `expr`. The two load as one `CASE`, so that nothing after the loader needs to know of it.

use super::diagnostics::Invalid;
use super::sql::RowExpression;

/// The expression that is `expression` where `filter` is true, and elsewhere null, which passes.
pub fn apply(filter: &RowExpression, expression: &RowExpression) -> Result<RowExpression, Invalid> {
    RowExpression::parse(&format!("CASE WHEN {} THEN {} END", bracketed(&filter.text), bracketed(&expression.text)))
}

/// The texts of the filter and the expression that [`apply`] joined, if it did.
pub fn split(joined: &RowExpression) -> Option<(&str, &str)> {
    const MIDDLE: &str = ") THEN (";
    let inside = joined.text.strip_prefix("CASE WHEN (")?.strip_suffix(") END")?;
    let mut halves =
        inside.match_indices(MIDDLE).map(|(at, _)| (inside[..at].trim(), inside[at + MIDDLE.len()..].trim()));
    halves.find(|(filter, expression)| RowExpression::parse(filter).is_ok() && RowExpression::parse(expression).is_ok())
}

/// An expression for people to read: `paid_at IS NOT NULL where status = 'paid'`.
pub fn in_words(expression: &RowExpression) -> String {
    match split(expression) {
        Some((filter, expression)) => format!("{expression} where {filter}"),
        None => expression.text.trim().into(),
    }
}

/// SQL in brackets. A comment at its end would swallow a bracket on the same line.
pub fn bracketed(text: &str) -> String {
    format!("({}{})", text.trim(), if text.contains("--") { "\n" } else { "" })
}
