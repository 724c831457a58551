//! SARIF 2.1.0, for editors and for code scanning. GitHub asks for more than the standard does: a description of
//! every rule, a location on every result, and limits on lengths and counts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Report, checkout_path, decisive_findings, title};
use crate::diagnostics::finding::{Finding, Level, Location};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::{printable, shortened};

/// GitHub refuses a whole log that is past either limit.
const LONGEST_ID: usize = 255;
const MOST_RESULTS: usize = 25_000;

pub fn render(report: &dyn Report) -> String {
    let mut findings = decisive_findings(report);
    let first_file = findings.iter().find_map(|finding| Some(finding.location.as_ref()?.source.name.clone()));
    findings.retain(|finding| finding.level != Level::Pass);
    if findings.len() > MOST_RESULTS {
        findings.sort_by_key(|finding| Reverse(finding.level));
        findings.truncate(MOST_RESULTS);
    }
    let rules: BTreeMap<String, Rule> = findings.iter().map(|finding| (rule_id(finding), finding.rule)).collect();
    let ids: Vec<String> = rules.keys().cloned().collect();
    let results: Vec<Value> = findings.iter().map(|finding| result(finding, &ids, first_file.as_deref())).collect();
    let rules: Vec<Value> = rules.iter().map(|(id, rule)| descriptor(id, *rule)).collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "cvc", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    });
    format!("{log:#}\n")
}

fn rule_id(finding: &Finding) -> String {
    shortened(&printable(finding.id()), LONGEST_ID)
}

fn descriptor(id: &str, rule: Rule) -> Value {
    let description: Vec<&str> = [Some(rule.meaning()), rule.why()].into_iter().flatten().collect();
    let more = format!("`cvc explain {rule}` says more.");
    let help: Vec<&str> = rule.how().into_iter().chain([more.as_str()]).collect();
    json!({
        "id": id,
        "shortDescription": {"text": plain(rule.meaning())},
        "fullDescription": {"text": plain(&description.join(" "))},
        "help": {"text": plain(&help.join(" "))},
    })
}

/// Breaks up `[text](target)`, which viewers make a link of even in a plain message.
fn plain(text: &str) -> String {
    printable(text).replace("](", "] (")
}

/// `ids` is sorted. A finding with no place of its own goes on `first_file`, or else on the checkout as a whole.
fn result(finding: &Finding, ids: &[String], first_file: Option<&str>) -> Value {
    let level = match finding.level {
        Level::Error => "error",
        Level::Warning | Level::Skipped => "warning",
        Level::Note | Level::Pass => "note",
    };
    let help = finding.help.as_ref().map(|help| format!("\n{}", plain(help))).unwrap_or_default();
    let (file, region) = match &finding.location {
        Some(at) => (checkout_path(&at.source.name), region(at)),
        None => {
            let top = json!({"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1});
            (first_file.map_or_else(|| ".".into(), checkout_path), top)
        }
    };
    let id = rule_id(finding);
    json!({
        "ruleId": id,
        "ruleIndex": ids.partition_point(|other| *other < id),
        "level": level,
        "message": {"text": format!("{}: {}{help}", plain(&title(finding)), plain(&finding.message))},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&file)}, "region": region}}],
    })
}

/// The span as far as the end of its first line.
fn region(Location { source, span }: &Location) -> Value {
    let marked = source.text.get(span.start..span.end).and_then(|text| text.lines().next()).unwrap_or_default();
    let end = span.column + marked.chars().count();
    json!({"startLine": span.line, "startColumn": span.column, "endLine": span.line, "endColumn": end})
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &path.bytes().map(encode).collect::<String>()
}
