//! What binding found in the SQL of a contract's checks.

use crate::contract::diagnostics::{Diagnostics, check_path};
use crate::contract::sql::{ProblemKind, SqlSpan};
use crate::contract::{CheckKind, Contract};
use crate::diagnostics::finding::Span;
use crate::diagnostics::rules::Rule;

pub fn check(contract: &Contract, diagnostics: &mut Diagnostics) {
    for table in &contract.tables {
        for check in &table.checks {
            let (text, problem) = match &check.kind {
                CheckKind::Row(expression) => (&expression.text, expression.tree().err()),
                CheckKind::Query { query, .. } => (&query.text, query.tree().err()),
                CheckKind::NamedMetric { metric, .. } => match &metric.definition.filter {
                    Some(filter) if filter.tree().is_err() => (&filter.text, filter.tree().err()),
                    _ => (&metric.query.text, metric.query.tree().err()),
                },
                _ => continue,
            };
            let Some(problem) = problem else { continue };
            let values =
                ["expr", "where"].map(|key| diagnostics.source_map.span(&table.name, &check_path(&check.name), key));
            let span = values.iter().find_map(|value| narrowed(*value, &diagnostics.source.text, text, problem.span));
            let span = span.unwrap_or(values[0]);
            let name = &check.name;
            match problem.kind {
                // The consistency checks report that one.
                ProblemKind::UnknownColumn if names_undeclared_column(&check.kind, table) => {}
                ProblemKind::UnknownColumn | ProblemKind::Mistake => {
                    diagnostics.error(
                        Rule::SqlMistake,
                        span,
                        format!("in `{name}`, {}", problem.message),
                        &problem.help,
                    );
                }
                ProblemKind::Unsupported => {
                    let message = format!("`{name}` will not be checked: {}", problem.message);
                    diagnostics.warning(Rule::UnsupportedRule, span, message, &problem.help);
                }
                ProblemKind::NeedsData => {}
            }
        }
    }
}

fn names_undeclared_column(kind: &CheckKind, table: &crate::contract::Table) -> bool {
    let is_undeclared = |name: &String| crate::contract::sql::resolve(name, &table.columns).is_none();
    matches!(kind, CheckKind::Row(expression) if expression.names().iter().any(is_undeclared))
}

/// Where `part` of the SQL stands inside the YAML `value` that holds it. YAML may have folded or escaped the SQL, so the
/// part is found by its text, as the same occurrence that it is in the SQL.
fn narrowed(value: Span, file: &str, sql: &str, part: SqlSpan) -> Option<Span> {
    let offset = |characters: usize| sql.char_indices().nth(characters).map_or(sql.len(), |(offset, _)| offset);
    let wanted = sql.get(offset(part.start)..offset(part.end)).filter(|wanted| !wanted.is_empty())?;
    let earlier = sql[..offset(part.start)].matches(wanted).count();
    let start = value.start + file.get(value.start..value.end)?.match_indices(wanted).nth(earlier)?.0;
    let line_start = file[..start].rfind('\n').map_or(0, |newline| newline + 1);
    Some(Span {
        start,
        end: start + wanted.len(),
        line: value.line + file[value.start..start].matches('\n').count(),
        column: file[line_start..start].chars().count() + 1,
    })
}
