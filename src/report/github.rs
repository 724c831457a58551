//! GitHub Actions workflow commands, which become annotations on the contract's lines.

use std::cmp::Reverse;

use super::{Report, checkout_path, decisive_findings, title};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::text::printable;

pub fn render(report: &dyn Report) -> String {
    let mut findings = decisive_findings(report);
    findings.sort_by_key(|finding| Reverse(finding.level));
    let annotations: String = findings.iter().filter_map(annotation).collect();
    format!("{annotations}{}\n", defuse(&printable(&report.summary())))
}

/// Escapes the workflow commands in text that goes to a job's log. The runner obeys `::command` at the start of a line,
/// and `##[command]` anywhere.
pub fn defuse(text: &str) -> String {
    let line =
        |line: &str| if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1) } else { line.into() };
    text.split_inclusive('\n').map(line).collect::<String>().replace("##[", "## [")
}

/// Like [`defuse`], for JSON. Any parser reads the escape back as the same text.
pub fn defuse_json(json: &str) -> String {
    json.replace("##[", "#\\u0023[")
}

/// Like [`defuse_json`], for XML and HTML.
pub fn defuse_markup(markup: &str) -> String {
    markup.replace("##[", "#&#35;[")
}

fn annotation(finding: &Finding) -> Option<String> {
    let command = match finding.level {
        Level::Error => "error",
        Level::Warning | Level::Skipped => "warning",
        Level::Note => "notice",
        Level::Pass => return None,
    };
    let place = finding.location.as_ref().map(|at| {
        format!(
            "file={},line={},col={},",
            escape_property(&checkout_path(&at.source.name)),
            at.span.line,
            at.span.column
        )
    });
    let help = finding.help.as_ref().map(|help| format!("%0A{}", escape_message(help)));
    let (title, message) = (escape_property(&title(finding)), escape_message(&finding.message));
    Some(format!("::{command} {}title={title}::{message}{}\n", place.unwrap_or_default(), help.unwrap_or_default()))
}

/// Escapes the message of a workflow command.
fn escape_message(text: &str) -> String {
    printable(text).replace('%', "%25").replace("##[", "## [")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}
