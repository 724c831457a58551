//! The pieces that the reports on changes share.

use anstyle::Style;

use super::layout::{hanging, pad, wrap};
use super::style::{BAD, DOUBT, FAINT, GOOD, WIDTH, paint};
use crate::diagnostics::finding::{Finding, Level};
use crate::diff::Bump;

/// Where the text beside a label starts.
pub const INDENT: usize = 11;

/// The word for a verdict, and its colour.
pub fn verdict(holds: bool, has_warnings: bool) -> (&'static str, Style) {
    match (holds, has_warnings) {
        (false, _) => ("failed", BAD),
        (true, true) => ("warned", DOUBT),
        (true, false) => ("passed", GOOD),
    }
}

pub fn headline(style: Style, summary: &str) -> String {
    wrap(summary, WIDTH).iter().map(|line| paint(style, line) + "\n").collect()
}

pub fn labelled(style: Style, label: &str, text: &str) -> String {
    hanging(&format!("  {}", paint(style, pad(label, INDENT - 2))), INDENT, text)
}

/// A line that belongs to the labelled one above it.
pub fn beneath(style: Style, text: &str) -> String {
    wrap(text, WIDTH - INDENT).iter().map(|line| format!("{:INDENT$}{}\n", "", paint(style, line))).collect()
}

pub fn bump_style(bump: Bump) -> Style {
    match bump {
        Bump::Major => BAD,
        Bump::Minor => DOUBT,
        Bump::Patch | Bump::None => GOOD,
    }
}

pub fn finding(finding: &Finding) -> String {
    let (style, label) = match finding.level {
        Level::Error => (BAD, "error"),
        Level::Warning | Level::Skipped => (DOUBT, "warning"),
        Level::Note | Level::Pass => (GOOD, "excused"),
    };
    let place = finding.location.as_ref().map(|at| format!(", {}:{}", at.source.name, at.span.line));
    labelled(style, label, &finding.message)
        + &finding.help.as_ref().map(|help| beneath(Style::new(), help)).unwrap_or_default()
        + &beneath(FAINT, &format!("{}{}", finding.id(), place.unwrap_or_default()))
}

/// Joins lines into a paragraph with an empty line above it. No lines give no text at all.
pub fn section(lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines.into_iter().collect();
    if body.is_empty() { body } else { format!("\n{body}") }
}

pub fn yes_no(flag: bool) -> &'static str {
    if flag { "yes" } else { "no" }
}
