//! A contract as a page for its consumers.

use serde_json::Value;

use super::markdown as page;
use super::markdown::code;
use crate::contract::{CheckKind, Column, Contract, Literal, Metric, QualityCheck, Table, duration};
use crate::interchange::export::Export;
use crate::interchange::{native, odcs};

pub fn export(contract: &Contract, tables: &[&Table]) -> Export {
    let version = contract.version.as_ref().map(|version| format!(" {}", text(&version.text)));
    let mut out = format!("# {}{}\n", text(&contract.name), version.unwrap_or_default());
    out.extend(contract.description.as_deref().map(paragraph));
    let mut facts = vec![
        ("namespace".into(), contract.namespace.clone().into()),
        ("owner".into(), native::write::owner(&contract.owner)),
    ];
    facts.extend(native::write::promises(contract).0);
    out += &bullets(facts);
    for table in tables {
        let level = if contract.tables.len() > 1 || table.name != contract.name { "###" } else { "##" };
        if level == "###" {
            out += &format!("\n## {}\n", text(&table.name));
        }
        out.extend(table.description.as_deref().map(paragraph));
        out += &bullets(table_facts(table));
        let columns = table.walk().into_iter().map(|(path, column)| column_row(&path, column, table));
        section(&mut out, level, "Columns", &["Column", "Type", "Required", "Rules", "Description"], columns.collect());
        let checks = table.checks.iter().map(check_row).collect();
        section(&mut out, level, "Quality checks", &["Check", "Rule", "Severity"], checks);
        section(&mut out, level, "Service levels", &["Promise", "Value"], service_levels(table));
    }
    let has_metadata = !contract.metadata.is_empty()
        || tables.iter().any(|table| {
            !table.metadata.is_empty() || table.walk().iter().any(|(_, column)| !column.metadata.is_empty())
        });
    let losses = [(has_metadata, "free-form metadata"), (!contract.servers.is_empty(), "servers")];
    Export {
        text: out,
        left_out: losses.into_iter().filter(|(is_lost, _)| *is_lost).map(|(_, what)| what.into()).collect(),
    }
}

/// Prose as one line of Markdown. It goes in chunks because a report clips long text, and this page must not.
fn text(prose: &str) -> String {
    let words: Vec<&str> = prose.split_whitespace().collect();
    words.chunks(40).map(|chunk| page::text(&chunk.join(" "))).collect::<Vec<_>>().join(" ")
}

fn long_code(value: &str) -> String {
    let chars: Vec<char> = value.trim().replace(['\n', '\r'], " ").chars().collect();
    chars.chunks(150).map(|chunk| code(&String::from_iter(chunk))).collect::<Vec<_>>().join("<wbr>")
}

/// Prose as a paragraph. A zero-width space keeps a first `-`, `>` or `1.` from starting a list or a quote.
fn paragraph(prose: &str) -> String {
    let guard = if prose.starts_with(char::is_alphabetic) { "" } else { "&#8203;" };
    format!("\n{guard}{}\n", text(prose))
}

/// A native value in words: `a, b` for a list, and `key: value` for a map.
fn spell(value: &Value, scalar: fn(&str) -> String) -> String {
    match (value, crate::interchange::yaml::write::bare_text(value)) {
        (_, Some(bare)) => scalar(bare),
        (Value::String(string), _) => scalar(if string.is_empty() { "''" } else { string }),
        (Value::Array(items), _) => items.iter().map(|item| spell(item, scalar)).collect::<Vec<_>>().join(", "),
        (Value::Object(entries), _) => {
            let pairs = entries
                .iter()
                .map(|(key, value)| format!("{}: {}", text(&key.replace('_', " ")), spell(value, scalar)));
            pairs.collect::<Vec<_>>().join("; ")
        }
        (other, _) => scalar(&other.to_string()),
    }
}

fn label(key: &str) -> String {
    key[..1].to_uppercase() + &key[1..].replace('_', " ")
}

fn bullets(facts: Vec<(String, Value)>) -> String {
    let stated =
        facts.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (label(key), spell(value, text)));
    let lines: String =
        stated.filter(|(_, words)| !words.is_empty()).map(|(key, words)| format!("- **{key}:** {words}\n")).collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}

fn table_facts(table: &Table) -> Vec<(String, Value)> {
    let keys = table.unique.iter().map(|key| format!("({})", key.join(", ")));
    let references = table.foreign_keys.iter().map(|key| format!("({}) to {}", key.columns.join(", "), key.target));
    let facts = [
        ("physical_name", table.physical_name.clone().into()),
        ("grain", table.grain.clone().into()),
        ("primary_key", table.primary_key.clone().into()),
        ("also_unique", keys.collect()),
        ("references", references.collect()),
        ("late_arrival", table.late_arrival.clone().into()),
        ("timezone", table.timezone.as_ref().map(|timezone| timezone.text.clone()).into()),
        ("undeclared_columns", table.strict.then_some("refused").into()),
        ("column_order", table.ordered.then_some("as below").into()),
        ("text_files", native::write::csv(&table.csv)),
        ("deprecated", table.deprecated.as_ref().map(native::write::deprecation).into()),
    ];
    facts.into_iter().map(|(key, value): (&str, Value)| (key.into(), value)).collect()
}

fn section(out: &mut String, level: &str, title: &str, header: &[&str], rows: Vec<Vec<String>>) {
    if !rows.is_empty() {
        *out += &format!("\n{level} {title}\n{}", page::table(header, rows.into_iter(), usize::MAX));
    }
}

fn column_row(path: &str, column: &Column, table: &Table) -> Vec<String> {
    let mut keys = native::write::column(column);
    keys.0.retain(|key, _| !["id", "type", "nullable", "description"].contains(&key.as_str()));
    if column.classification.is_some_and(|class| class.is_sensitive()) {
        keys.take("examples");
    }
    keys.flag("primary_key", table.primary_key.iter().any(|name| name == path))
        .put("physical_name", column.physical_name.clone());
    let meaning = [
        "unit",
        "timezone",
        "classification",
        "examples",
        "added_in",
        "deprecated",
        "renamed_from",
        "migrate",
        "physical_name",
    ];
    let (notes, rules): (Vec<_>, Vec<_>) = keys.0.iter().partition(|(key, _)| meaning.contains(&key.as_str()));
    let line = |(key, value): (&String, &Value)| match value {
        Value::Bool(true) if key != "default" => label(key),
        _ => format!("{}: {}", label(key), spell(value, long_code)),
    };
    let about = column.description.as_deref().map(text).into_iter().chain(notes.into_iter().map(line));
    vec![
        long_code(path),
        column.domain.ty.to_string(),
        if column.nullable { "no" } else { "yes" }.into(),
        rules.into_iter().map(line).collect::<Vec<_>>().join("<br>"),
        about.collect::<Vec<_>>().join("<br>"),
    ]
}

fn check_row(check: &QualityCheck) -> Vec<String> {
    let all = |conditions: &[crate::contract::Condition]| {
        conditions.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ")
    };
    let tolerance = check.tolerance.as_ref().map(|tolerance| format!(", beyond {tolerance}"));
    let severity = check.severity.name().to_owned() + &tolerance.unwrap_or_default();
    let (rule, severity) = match &check.kind {
        CheckKind::Row(expression) => {
            (format!("{} for each row", long_code(&crate::contract::filter::in_words(expression))), severity)
        }
        CheckKind::Query { query, conditions } => {
            (format!("{} is {}", long_code(&query.text), all(conditions)), severity)
        }
        CheckKind::NamedMetric { metric, conditions } => {
            let bounds = crate::contract::Condition::all_in_words(conditions, metric.definition.function.unit());
            (format!("{} is {bounds}", long_code(&metric.definition.to_string())), severity)
        }
        CheckKind::Metric { metric, percent, conditions } => {
            let unit = if *percent { " percent" } else { "" };
            let label = long_code(&odcs::metric::label(metric));
            (format!("{label} is {}{unit}{}", all(conditions), arguments(metric)), severity)
        }
        CheckKind::Prose(prose) => {
            (if *prose == check.name { String::new() } else { text(prose) }, "documented".into())
        }
        CheckKind::Foreign { reason } => (text(reason), "not checked".into()),
    };
    let description = check.description.as_deref().map(|prose| format!("<br>{}", text(prose)));
    vec![text(&check.name), rule + &description.unwrap_or_default(), severity]
}

/// What a metric takes for missing or for valid, on lines of their own.
fn arguments(metric: &Metric) -> String {
    let listed = |members: &[Literal]| spell(&crate::interchange::yaml::write::literals(members), long_code);
    let lines = match metric {
        Metric::Missing { values, .. } if !values.is_empty() => vec![format!("Missing values: {}", listed(values))],
        Metric::Invalid { valid, pattern, .. } => {
            let valid = valid.as_deref().map(|valid| format!("Valid values: {}", listed(valid)));
            valid
                .into_iter()
                .chain(pattern.as_ref().map(|pattern| format!("Pattern: {}", long_code(&pattern.text))))
                .collect()
        }
        _ => Vec::new(),
    };
    lines.iter().map(|line| format!("<br>{line}")).collect()
}

fn service_levels(table: &Table) -> Vec<Vec<String>> {
    let sla = &table.sla;
    let drift = table.drift.as_ref().map(|policy| spell(&crate::interchange::native::write::drift(policy), code));
    let by = sla.freshness_column.as_deref().map(|column| format!(", by {}", code(column)));
    let checked = [
        (
            "freshness",
            sla.freshness.map(|age| format!("at most {} old{}", duration::display(age), by.unwrap_or_default())),
        ),
        ("drift", drift),
        ("fewest rows", sla.min_rows.map(crate::diagnostics::text::grouped)),
        ("most rows", sla.max_rows.map(crate::diagnostics::text::grouped)),
    ];
    let checked = checked.into_iter().filter_map(|(promise, value)| Some(vec![promise.into(), value?]));
    checked.chain(sla.prose.iter().map(|(promise, words)| vec![text(promise), text(words)])).collect()
}
