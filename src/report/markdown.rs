//! Markdown that fits a pull-request comment, and in which text from outside stays text.

use std::cmp::Reverse;

use super::layout::clip;
use super::{Report, decisive_findings};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::text::grouped;

/// GitHub refuses a comment of more than 65,536 characters.
pub const COMMENT_BYTES: usize = 60_000;

pub fn render(report: &dyn Report) -> String {
    if let Some(own) = report.markdown() {
        return own;
    }
    let mut findings = decisive_findings(report);
    findings.retain(|finding| finding.level != Level::Pass);
    heading(report, findings.iter().any(|finding| finding.level > Level::Note))
        + &findings_table(findings, COMMENT_BYTES)
}

pub fn heading(report: &dyn Report, has_warnings: bool) -> String {
    let level = match (report.holds(), has_warnings) {
        (false, _) => Level::Error,
        (true, true) => Level::Warning,
        (true, false) => Level::Pass,
    };
    format!("### {} {}\n", icon(level), text(&report.summary()))
}

pub fn icon(level: Level) -> &'static str {
    match level {
        Level::Error => "❌",
        Level::Warning => "⚠️",
        Level::Skipped => "❔",
        Level::Note => "ℹ️",
        Level::Pass => "✅",
    }
}

/// A table of findings, the worst first.
pub fn findings_table(mut findings: Vec<Finding>, budget: usize) -> String {
    findings.sort_by_key(|finding| Reverse(finding.level));
    let rows = findings.iter().map(|finding| {
        let place = finding.location.as_ref().map(|at| code(&format!("{}:{}", at.source.name, at.span.line)));
        let help = finding.help.as_ref().map(|help| format!("<br>{}", text(help)));
        vec![
            icon(finding.level).into(),
            place.unwrap_or_default(),
            finding.subject.as_deref().map(code).unwrap_or_default(),
            code(finding.id()),
            text(&finding.message) + &help.unwrap_or_default(),
        ]
    });
    table(&["", "Where", "Subject", "Rule", "Finding"], rows, budget)
}

/// As many rows as fit in `budget` bytes, and a count of the rest. The cells are already Markdown.
pub fn table(header: &[&str], mut rows: impl ExactSizeIterator<Item = Vec<String>>, budget: usize) -> String {
    if rows.len() == 0 {
        return String::new();
    }
    let mut out = format!("\n| {} |\n|{}\n", header.join(" | "), "---|".repeat(header.len()));
    while let Some(row) = rows.next() {
        let line = format!("| {} |\n", row.join(" | "));
        if out.len() + line.len() > budget {
            return out + &format!("\n… and {} more, which `--format json` lists.\n", grouped(rows.len() as u64 + 1));
        }
        out += &line;
    }
    out
}

/// Escapes a message, for use anywhere but at the start of a line. What it has between backticks stays code.
pub fn text(message: &str) -> String {
    let message = clip(message, 600);
    let paired = message.matches('`').count().is_multiple_of(2) && !message.contains("``");
    if !paired {
        return prose(&message);
    }
    let parts = message.split('`').enumerate();
    parts.map(|(position, part)| if position % 2 == 1 { code(part) } else { prose(part) }).collect()
}

/// Formats a name or a value as code, so that it shows exactly as it is.
pub fn code(value: &str) -> String {
    let value = clip(value, 200);
    // Renderers disagree on what these mean inside a code span that is inside a table. `##[` must be escaped
    // for a job's log, and a code span takes no escapes.
    if value.contains(['`', '|', '<']) || value.contains("](") || value.contains("##[") || value.ends_with('\\') {
        format!("<code>{}</code>", escape(&value))
    } else if value.is_empty() {
        value
    } else {
        format!("`{value}`")
    }
}

/// Escapes plain text. A URL or an @name becomes code, since no escape keeps a code host from linking or notifying it.
fn prose(text: &str) -> String {
    let would_link = |word: &str| ["@", "://", "www.", "#"].iter().any(|mark| word.contains(mark));
    let words = text
        .split(' ')
        .map(|word| if would_link(word) { format!("<code>{}</code>", escape(word)) } else { escape(word) });
    words.collect::<Vec<_>>().join(" ")
}

fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let inside_word =
            || text[..at].ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric);
        match c {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '_' if inside_word() => out.push(c),
            // An empty comment splits what would be read as an address.
            '@' => out += "@<!---->",
            '/' if text[at..].starts_with("//") => out += "/<!---->",
            '.' if text[..at].ends_with("www") => out += "<!---->.",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => out += &format!("&#{};", u32::from(c)),
            _ => out.push(c),
        }
    }
    out
}
