//! SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Report, checkout_path, decisive_findings, title};
use crate::diagnostics::finding::{Finding, Level, Location};
use crate::diagnostics::text::printable;

pub fn render(report: &dyn Report) -> String {
    let mut findings = decisive_findings(report);
    findings.retain(|finding| finding.level != Level::Pass);
    let ids: Vec<&str> = Vec::from_iter(findings.iter().map(|finding| finding.id()).collect::<BTreeSet<_>>());
    let rules: Vec<Value> = ids.iter().map(|id| json!({"id": printable(id)})).collect();
    let results: Vec<Value> =
        findings.iter().map(|finding| result(finding, ids.partition_point(|id| *id < finding.id()))).collect();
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

fn result(finding: &Finding, rule_index: usize) -> Value {
    let level = match finding.level {
        Level::Error => "error",
        Level::Warning | Level::Skipped => "warning",
        Level::Note | Level::Pass => "note",
    };
    let help = finding.help.as_ref().map(|help| format!("\n{}", printable(help))).unwrap_or_default();
    // Even in a plain message, viewers make a link of `[text](target)`.
    let text = format!("{}: {}{help}", printable(&title(finding)), printable(&finding.message)).replace("](", "] (");
    json!({
        "ruleId": printable(finding.id()),
        "ruleIndex": rule_index,
        "level": level,
        "message": {"text": text},
        "locations": Vec::from_iter(finding.location.iter().map(location)),
    })
}

fn location(at: &Location) -> Value {
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri(&checkout_path(&at.source.name))},
        "region": {"startLine": at.span.line, "startColumn": at.span.column},
    }})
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
