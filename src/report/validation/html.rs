//! The verdict on data, as one page that runs no script and loads nothing.
//!
//! maud escapes all that is spliced in. Text from outside also goes through [`code`], [`prose`] or
//! `printable`, which spell out the characters that would hide or reorder it.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::digest::{CheckSummary, Digest, group, named_key, value};
use super::{headline, verdict};
use crate::diagnostics::text::{counted, grouped, printable};
use crate::engine::outcome::{CheckStatus, FailureCase, Outcome, Status};
use crate::report::layout::clip;

const STYLE: &str = include_str!("page.css");
/// More rows than this make a page slow to open, and nobody reads them there.
const MOST_ROWS: usize = 2_000;
/// A page has room for this many notes that differ only in a name.
const MOST_ALIKE: usize = 50;

pub fn render(outcome: &Outcome) -> String {
    page(&format!("{} {}", verdict(outcome), headline(outcome)), body(outcome))
}

/// A whole document, with the style sheet.
pub fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (printable(title)) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                (body)
                footer { "cvc " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string() + "\n"
}

/// All that a page says about one dataset.
pub fn body(outcome: &Outcome) -> Markup {
    let digest = &Digest::new(outcome);
    let mood = match outcome.status {
        _ if !outcome.holds => "bad",
        Status::Passed => "good",
        _ => "doubt",
    };
    html! {
        header class=(mood) {
            h1 { span.verdict { (verdict(outcome)) } " " (printable(&headline(outcome))) }
            p { code { (printable(&digest.data())) } " against " code { (printable(&outcome.contract)) } }
            p { (digest.tally()) }
            @if let Some(reason) = digest.exit_reason() { p { (prose(&reason)) } }
        }
        (checks_with_failures(digest))
        (super::charts::section(digest))
        @for (title, lines) in digest.notes(MOST_ALIKE) {
            section {
                h2 { (title) }
                ul { @for line in &lines { li { (prose(line)) } } }
            }
        }
        (failing_rows(digest))
        (passed_checks(digest))
        (files(digest))
    }
}

pub fn table(header: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll {
            table {
                thead { tr { @for name in header { th { (name) } } } }
                tbody { (rows) }
            }
        }
    }
}

/// A name or a value.
pub fn code(text: &str) -> Markup {
    html! { @if !text.is_empty() { code { (clip(text, 300)) } } }
}

/// A message. What it has between backticks is code.
pub fn prose(message: &str) -> Markup {
    let message = clip(message, 1_000);
    if message.matches('`').count() % 2 == 1 {
        return html! { (message) };
    }
    html! {
        @for (position, part) in message.split('`').enumerate() {
            @if position % 2 == 1 { (code(part)) } @else { (part) }
        }
    }
}

pub(super) fn mood(summary: &CheckSummary) -> &'static str {
    match summary.check.status {
        CheckStatus::Failed => "bad",
        CheckStatus::Passed => "good",
        CheckStatus::Warned | CheckStatus::NotChecked | CheckStatus::Documented => "doubt",
    }
}

fn subject(summary: &CheckSummary) -> Markup {
    code(summary.subject.as_deref().unwrap_or_default())
}

fn checks_with_failures(digest: &Digest) -> Markup {
    let mut summaries = digest.with_failures();
    // Drift has a section of its own.
    summaries.retain(|summary| summary.chart.is_none());
    let header = ["Column", "Check", "Failing share", "Where, from the first row to the last", "Contract line"];
    html! {
        @if !summaries.is_empty() {
            section {
                h2 { "Checks with failures" }
                (table(&header, html! { @for summary in summaries { (check_row(summary)) } }))
            }
        }
    }
}

fn check_row(summary: &CheckSummary) -> Markup {
    // Cases that belong to no row have no place among the failing rows, so they are listed here.
    let has_no_rows = summary.cases.iter().all(|case| case.index.is_none()) && !summary.is_one_measure();
    html! {
        tr class=(mood(summary)) {
            td { (subject(summary)) }
            td {
                (code(&summary.check.check))
                @for line in summary.explanation() { small { (prose(&line)) } }
            }
            td.share {
                @if let Some(share) = summary.share() {
                    div.bar { div style=(format!("width:{:.2}%", share * 100.0)) {} }
                }
                (summary.extent())
            }
            td.spread { @if has_no_rows { (code(&summary.examples(10))) } @else { (histogram(summary.spread)) } }
            td { (summary.check.location.span.line) }
        }
    }
}

/// Where the failures fall along the rows.
fn histogram(failures: &[u64]) -> Markup {
    let highest = failures.iter().copied().max().unwrap_or(0);
    let bins = failures.len();
    html! {
        @if highest > 0 {
            svg viewBox={ "0 0 " (bins * 6) " 24" } preserveAspectRatio="none" role="img"
                aria-label="Where the failures fall among the rows" {
                @for (bin, &count) in failures.iter().enumerate().filter(|(_, count)| **count > 0) {
                    @let height = (count as f64 / highest as f64 * 24.0).max(3.0);
                    rect x=(bin * 6) y=(format!("{:.1}", 24.0 - height)) width="5" height=(format!("{height:.1}")) {
                        title {
                            (counted(count, "failure")) ", "
                            (bin * 100 / bins) "% to " ((bin + 1) * 100 / bins) "% of the way through"
                        }
                    }
                }
            }
        }
    }
}

fn failing_rows(digest: &Digest) -> Markup {
    let summaries = digest.with_failures();
    let cases = summaries.iter().flat_map(|summary| summary.cases.iter().map(move |case| (*summary, *case)));
    let mut rows = group(cases.filter_map(|(summary, case)| Some(((&case.file, case.index?), (summary, case)))));
    if rows.is_empty() {
        return html! {};
    }
    rows.sort_by_key(|(place, _)| *place);
    rows.truncate(MOST_ROWS);
    let listed: u64 = rows.iter().map(|(_, cases)| cases.len() as u64).sum();
    let all: u64 = summaries.iter().filter(|summary| summary.out_of.is_some()).map(|summary| summary.failures).sum();
    let has_keys = rows.iter().any(|(_, cases)| cases.iter().any(|(_, case)| !case.key.is_empty()));
    let mut header = vec!["file", "line", "index", "key", "column", "check", "failure_case"];
    header.retain(|name| has_keys || *name != "key");
    html! {
        section {
            h2 { "Failing rows" }
            @if listed < all {
                p {
                    (grouped(listed)) " of " (counted(all, "failure")) ". "
                    code { "--failures-out FILE" } " writes them all."
                }
            }
            (table(&header, html! { @for (_, cases) in &rows { (cases_of_row(cases, has_keys)) } }))
        }
    }
}

/// The first case carries the row's place, which spans them all.
fn cases_of_row(cases: &[(&CheckSummary, &FailureCase)], has_keys: bool) -> Markup {
    let key = cases.iter().find_map(|(_, case)| named_key(case)).unwrap_or_default();
    html! {
        @for (position, (summary, case)) in cases.iter().enumerate() {
            tr class=(mood(summary)) {
                @if position == 0 {
                    td rowspan=(cases.len()) { (code(case.file.as_deref().unwrap_or_default())) }
                    td rowspan=(cases.len()) { @if let Some(line) = case.line { (line) } }
                    td rowspan=(cases.len()) { @if let Some(index) = case.index { (index) } }
                    @if has_keys { td rowspan=(cases.len()) { (code(&key)) } }
                }
                td { (subject(summary)) }
                td { (code(&clip(&case.check, 60))) }
                td { mark { (value(case, 300)) } }
            }
        }
    }
}

fn passed_checks(digest: &Digest) -> Markup {
    let count = digest.with(CheckStatus::Passed).count() as u64;
    let by_subject = group(digest.with(CheckStatus::Passed).map(|summary| (&summary.subject, &summary.check.check)));
    let rows = html! {
        @for (subject, checks) in by_subject {
            tr {
                td { (code(subject.as_deref().unwrap_or_default())) }
                td { @for (position, check) in checks.iter().enumerate() { @if position > 0 { ", " } (code(check)) } }
            }
        }
    };
    html! {
        details {
            summary { (counted(count, "check")) " passed" }
            (table(&["Column", "Checks"], rows))
        }
    }
}

fn files(digest: &Digest) -> Markup {
    let files = &digest.outcome.files;
    let rows = html! {
        @for file in files {
            tr { td { (code(&file.file)) } td { (printable(&file.format)) } td { (grouped(file.rows)) } }
        }
    };
    html! {
        details {
            summary { (counted(files.len() as u64, "file")) " read" }
            (table(&["File", "Format", "Rows"], rows))
        }
    }
}
