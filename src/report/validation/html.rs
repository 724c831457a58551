//! The verdict on data, as one page that runs no script and loads nothing.

use super::digest::{Digest, Rule, group, value};
use super::{headline, verdict};
use crate::diagnostics::text::{counted, grouped};
use crate::engine::outcome::{CheckStatus, FailureCase, Status};
use crate::report::junit::escape;
use crate::report::layout::clip;

const STYLE: &str = include_str!("page.css");
/// More rows than this make a page slow to open, and nobody reads them there.
const MOST_ROWS: usize = 2_000;

pub fn render(digest: &Digest) -> String {
    let outcome = digest.outcome;
    let mood = match outcome.status {
        _ if !outcome.holds => "bad",
        Status::Passed => "good",
        _ => "doubt",
    };
    let (verdict, headline) = (verdict(outcome), escape(&headline(outcome)));
    let (data, contract, tally) = (escape(&digest.data()), escape(&outcome.contract), digest.tally());
    let ruling = digest.ruling().map(|ruling| format!("<p>{}</p>", prose(ruling))).unwrap_or_default();
    let notes: String = digest.notes(50).into_iter().map(|(title, lines)| list(title, &lines)).collect();
    let (rules, rows, passed, files) = (broken(digest), failing_rows(digest), passed(digest), files(digest));
    let version = env!("CARGO_PKG_VERSION");
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{verdict} {headline}</title>
<style>
{STYLE}</style>
</head>
<body>
<header class="{mood}">
<h1><span class="verdict">{verdict}</span> {headline}</h1>
<p><code>{data}</code> against <code>{contract}</code></p>
<p>{tally}</p>{ruling}
</header>
{rules}{notes}{rows}{passed}{files}<footer>cvc {version}</footer>
</body>
</html>
"#
    )
}

fn table(header: &[&str], rows: impl Iterator<Item = String>) -> String {
    let header: String = header.iter().map(|name| format!("<th>{name}</th>")).collect();
    let rows: String = rows.map(|row| row + "\n").collect();
    format!(
        "<div class=\"scroll\"><table>\n<thead><tr>{header}</tr></thead>\n<tbody>\n{rows}</tbody>\n</table></div>\n"
    )
}

fn code(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("<code>{}</code>", escape(&clip(text, 300))) }
}

/// What a message has between backticks is code.
fn prose(message: &str) -> String {
    let message = clip(message, 1_000);
    if message.matches('`').count() % 2 == 1 {
        return escape(&message);
    }
    message.split('`').enumerate().map(|(at, part)| if at % 2 == 1 { code(part) } else { escape(part) }).collect()
}

fn mood(rule: &Rule) -> &'static str {
    if rule.check.status == CheckStatus::Failed { "bad" } else { "doubt" }
}

fn broken(digest: &Digest) -> String {
    let rules = digest.broken();
    if rules.is_empty() {
        return String::new();
    }
    let row = |rule: &&Rule| {
        let remark = rule.remark().map(|remark| format!("<small>{}</small>", prose(&remark))).unwrap_or_default();
        let bar = rule
            .share()
            .map(|share| format!("<div class=\"bar\"><div style=\"width:{:.2}%\"></div></div>", share * 100.0));
        // Cases that belong to no row have no place among the failing rows.
        let rowless = rule.cases.iter().all(|case| case.index.is_none()) && !rule.is_one_measure();
        let picture = if rowless { code(&rule.examples(10)) } else { spread(rule) };
        format!(
            "<tr class=\"{}\"><td>{}</td><td>{}{remark}</td><td class=\"share\">{}{}</td><td class=\"spread\">{picture}</td><td>{}</td></tr>",
            mood(rule),
            code(rule.subject.as_deref().unwrap_or_default()),
            code(&rule.check.check),
            bar.unwrap_or_default(),
            escape(&rule.extent()),
            rule.check.location.span.line,
        )
    };
    let header = ["Column", "Check", "Failing share", "Where, from the first row to the last", "Contract line"];
    format!("<section>\n<h2>Checks with failures</h2>\n{}</section>\n", table(&header, rules.iter().map(row)))
}

/// A histogram of the failures along the rows.
fn spread(rule: &Rule) -> String {
    let Some(&highest) = rule.spread.iter().max().filter(|&&highest| highest > 0) else { return String::new() };
    let bins = rule.spread.len();
    let bar = |(bin, &count): (usize, &u64)| {
        let height = (count as f64 / highest as f64 * 24.0).max(3.0);
        let (x, y, from, to) = (bin * 6, 24.0 - height, bin * 100 / bins, (bin + 1) * 100 / bins);
        let title = format!("{}, {from}% to {to}% of the way through", counted(count, "failure"));
        format!("<rect x=\"{x}\" y=\"{y:.1}\" width=\"5\" height=\"{height:.1}\"><title>{title}</title></rect>")
    };
    let bars: String = rule.spread.iter().enumerate().filter(|(_, count)| **count > 0).map(bar).collect();
    let label = "Where the failures fall among the rows";
    format!(
        "<svg viewBox=\"0 0 {} 24\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"{label}\">{bars}</svg>",
        bins * 6
    )
}

fn failing_rows(digest: &Digest) -> String {
    let rules = digest.broken();
    let cases = rules.iter().flat_map(|rule| rule.cases.iter().map(move |case| (*rule, *case)));
    let mut rows = group(cases.filter_map(|(rule, case)| Some(((&case.file, case.index?), (rule, case)))));
    if rows.is_empty() {
        return String::new();
    }
    rows.sort_by_key(|(place, _)| *place);
    rows.truncate(MOST_ROWS);
    let listed: u64 = rows.iter().map(|(_, cases)| cases.len() as u64).sum();
    let all: u64 = rules.iter().filter(|rule| rule.out_of.is_some()).map(|rule| rule.failures).sum();
    let partial = (listed < all).then(|| {
        let (listed, all) = (grouped(listed), counted(all, "failure"));
        format!("<p>{listed} of {all}. <code>--failures-out FILE</code> writes them all.</p>\n")
    });
    let lines = rows.iter().flat_map(|(_, cases)| {
        cases
            .iter()
            .enumerate()
            .map(|(position, (rule, case))| case_row(rule, case, (position == 0).then_some(cases.len())))
    });
    let table = table(&["file", "line", "index", "column", "check", "failure_case"], lines);
    format!("<section>\n<h2>Failing rows</h2>\n{}{table}</section>\n", partial.unwrap_or_default())
}

/// The first case of a row carries the row's place, which spans all its `cases`.
fn case_row(rule: &Rule, case: &FailureCase, cases: Option<usize>) -> String {
    let number = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
    let place = cases.map(|span| {
        let cells = [code(case.file.as_deref().unwrap_or_default()), number(case.line), number(case.index)];
        cells.map(|cell| format!("<td rowspan=\"{span}\">{cell}</td>")).concat()
    });
    format!(
        "<tr class=\"{}\">{}<td>{}</td><td>{}</td><td><mark>{}</mark></td></tr>",
        mood(rule),
        place.unwrap_or_default(),
        code(rule.subject.as_deref().unwrap_or_default()),
        code(&clip(&case.check, 60)),
        escape(&value(case, 300)),
    )
}

fn list(title: &str, lines: &[String]) -> String {
    let items: String = lines.iter().map(|line| format!("<li>{}</li>\n", prose(line))).collect();
    format!("<section>\n<h2>{title}</h2>\n<ul>\n{items}</ul>\n</section>\n")
}

fn passed(digest: &Digest) -> String {
    let count = digest.with(CheckStatus::Passed).count() as u64;
    let by_subject = group(digest.with(CheckStatus::Passed).map(|rule| (&rule.subject, code(&rule.check.check))));
    let row = |(subject, checks): (&Option<String>, Vec<String>)| {
        format!("<tr><td>{}</td><td>{}</td></tr>", code(subject.as_deref().unwrap_or_default()), checks.join(", "))
    };
    let table = table(&["Column", "Checks"], by_subject.into_iter().map(row));
    format!("<details>\n<summary>{} passed</summary>\n{table}</details>\n", counted(count, "check"))
}

fn files(digest: &Digest) -> String {
    let files = &digest.outcome.files;
    let rows = files.iter().map(|file| {
        format!(
            "<tr><td>{}</td><td>{}</td><td>{}</td></tr>",
            code(&file.file),
            escape(&file.format),
            grouped(file.rows)
        )
    });
    let table = table(&["File", "Format", "Rows"], rows);
    format!("<details>\n<summary>{} read</summary>\n{table}</details>\n", counted(files.len() as u64, "file"))
}
