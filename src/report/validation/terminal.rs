//! The verdict on data, for a terminal. It stays about two screens long however much fails.

use super::digest::{CheckSummary, Digest, LONGEST_SENTENCE, group, key, named_key, place, value};
use super::{FEW_CASES, FEW_LINES, headline, verdict};
use crate::diagnostics::text::{counted, grouped};
use crate::engine::outcome::{CheckStatus, FailureCase, Status};
use crate::report::layout::{clip, clip_start, hanging, pad, some_of, width, wrap};
use crate::report::style::{BAD, DOUBT, FAINT, GOOD, STRONG, WIDTH, paint};

/// The checks that are shown with their failure cases. The rest are summed by kind.
const CHECKS_IN_FULL: usize = 20;
const LINES_IN_A_LIST: usize = 10;
const LONGEST_PLACE: usize = 40;
const LONGEST_KEY: usize = 26;
const INDENT: &str = "    ";

pub fn render(digest: &Digest, most_cases: usize) -> String {
    let mut out = opening(digest);
    let failing = digest.with_failures();
    let (in_full, rest) =
        failing.split_at(if failing.len() > CHECKS_IN_FULL + 2 { CHECKS_IN_FULL } else { failing.len() });
    // Files checked one by one each bring their own cases, which together could be thousands.
    let listed = digest.outcome.checks.iter().map(|check| check.cases.len()).max().unwrap_or(0);
    let usual = if failing.len() > CHECKS_IN_FULL { 2 } else { FEW_CASES };
    let most_cases = most_cases.min(if listed > FEW_CASES { listed } else { usual });
    let mut table = CaseTable::fitting(in_full.iter().flat_map(|summary| shown(summary, most_cases)).copied());
    for summary in in_full {
        out += &format!("\n{}{}", check_heading(summary), table.rows(summary, shown(summary, most_cases)));
    }
    if !rest.is_empty() {
        out += &list(&format!("{} with failures", counted(rest.len() as u64, "more check")), &by_kind(rest));
    }
    for (title, lines) in digest.notes(FEW_LINES) {
        out += &list(title, &lines);
    }
    let unlisted = in_full
        .iter()
        .any(|summary| !summary.is_one_measure() && summary.failures > shown(summary, most_cases).len() as u64);
    if (unlisted || !rest.is_empty()) && digest.outcome.outputs.iter().all(|written| written.kind != "failures") {
        out += &format!("\n{}\n", paint(FAINT, "`--failures-out FILE` writes every failure case."));
    }
    out
}

fn shown<'a>(summary: &'a CheckSummary, most: usize) -> &'a [&'a FailureCase] {
    if summary.is_one_measure() { &[] } else { &summary.cases[..summary.cases.len().min(most)] }
}

fn opening(digest: &Digest) -> String {
    let outcome = digest.outcome;
    let style = match outcome.status {
        _ if !outcome.holds => BAD,
        Status::Passed => GOOD,
        _ => DOUBT,
    };
    let indent = verdict(outcome).len() + 2;
    let room = WIDTH - indent;
    let mut lines: Vec<String> =
        wrap(&clip(&headline(outcome), 300), room).iter().map(|line| paint(STRONG, line)).collect();
    let contract = clip_start(&outcome.contract, (room - 9).saturating_sub(width(&digest.data())).max(room / 2));
    lines.push(format!("{} against {contract}", clip_start(&digest.data(), room - 9 - width(&contract))));
    lines.extend(wrap(&digest.tally(), room));
    lines.extend(digest.exit_reason().iter().flat_map(|reason| wrap(&clip(reason, 400), room)));
    format!("{}  {}\n", paint(style, verdict(outcome)), lines.join(&format!("\n{:indent$}", "")))
}

/// The column, the check and the count, with the contract's line at the right margin.
fn check_heading(summary: &CheckSummary) -> String {
    let (mark, style) = if summary.check.status == CheckStatus::Failed { ("✗", BAD) } else { ("!", DOUBT) };
    let at = &summary.check.location;
    let (extent, line) = (summary.extent(), format!("contract line {}", at.span.line));
    let subject = summary.subject.as_ref().map(|subject| clip(subject, 40) + "  ").unwrap_or_default();
    let room = WIDTH - 2 - width(&subject);
    let check = clip(&summary.check.check, room.saturating_sub(extent.len() + 2));
    let gap = room.saturating_sub(width(&check) + 2 + extent.len());
    let margin = if gap >= line.len() + 2 { paint(FAINT, format!("{line:>gap$}")) } else { String::new() };
    let (mark, subject, extent) = (paint(style, mark), paint(STRONG, subject), paint(style, extent));
    let explanation = summary.explanation().into_iter().map(|line| hanging(INDENT, INDENT.len(), &clip(&line, 400)));
    format!("{mark} {subject}{check}  {extent}{margin}\n{}", explanation.collect::<String>())
}

/// The failure cases of all the checks line up, so they need only one header.
struct CaseTable {
    place_width: usize,
    index_width: usize,
    /// 0 if no case has a key.
    key_width: usize,
    header: Option<&'static str>,
}

impl CaseTable {
    fn fitting<'a>(cases: impl Iterator<Item = &'a FailureCase>) -> Self {
        let mut table =
            CaseTable { place_width: "file".len(), index_width: "index".len(), key_width: 0, header: Some("file") };
        for case in cases.filter(|case| case.index.is_some()) {
            let place = clip_start(&place(case).unwrap_or_default(), LONGEST_PLACE);
            table.place_width = table.place_width.max(width(&place));
            table.index_width = table.index_width.max(case.index.unwrap_or(0).to_string().len());
            if !case.key.is_empty() {
                table.key_width = table.key_width.max(width(&clip(&key(case), LONGEST_KEY))).max("key".len());
            }
            if case.line.is_some() {
                table.header = Some("file:line");
                table.place_width = table.place_width.max("file:line".len());
            }
        }
        table
    }

    fn row(&self, place: &str, index: &str, key: &str, value: &str) -> String {
        let key = if self.key_width == 0 { String::new() } else { pad(key, self.key_width + 2) };
        format!("{INDENT}{}  {index:>digits$}  {key}{value}", pad(place, self.place_width), digits = self.index_width)
    }

    fn rows(&mut self, summary: &CheckSummary, cases: &[&FailureCase]) -> String {
        let mut lines = Vec::new();
        for case in cases {
            let place = clip_start(&place(case).unwrap_or_default(), LONGEST_PLACE);
            if case.index.is_none() && case.file.is_none() {
                lines.push(hanging(INDENT, INDENT.len() + 2, &value(case, LONGEST_SENTENCE)).trim_end().into());
                continue;
            }
            let Some(index) = case.index else {
                let file =
                    named_key(case).map_or(format!("  in {place}"), |key| format!("  at {}", clip(&key, WIDTH / 2)));
                lines.push(format!(
                    "{INDENT}{}{}",
                    value(case, WIDTH - INDENT.len() - width(&file)),
                    paint(FAINT, file)
                ));
                continue;
            };
            if let Some(header) = self.header.take() {
                lines.push(paint(FAINT, self.row(header, "index", "key", "failure_case")));
            }
            let room = WIDTH - width(&self.row("", "", "", ""));
            lines.push(self.row(&place, &index.to_string(), &clip(&key(case), LONGEST_KEY), &value(case, room)));
        }
        if !cases.is_empty() && summary.failures > cases.len() as u64 {
            lines.push(paint(FAINT, format!("{INDENT}… and {} more", grouped(summary.failures - cases.len() as u64))));
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }
}

/// `not_nullable, 1,980 failures: c20, c21 and 1,978 more`.
fn by_kind(summaries: &[&CheckSummary]) -> Vec<String> {
    let kinds = group(summaries.iter().map(|summary| (summary.kind(), *summary)));
    let line = |(kind, summaries): (&str, Vec<&CheckSummary>)| {
        let failures = counted(summaries.iter().map(|summary| summary.failures).sum(), "failure");
        let subjects: Vec<&str> = summaries.iter().filter_map(|summary| summary.subject.as_deref()).collect();
        let subjects = if subjects.is_empty() { String::new() } else { format!(" in {}", some_of(&subjects, 40)) };
        format!("{kind}: {failures}{subjects}")
    };
    kinds.into_iter().map(line).collect()
}

fn list(title: &str, lines: &[String]) -> String {
    let shown = if lines.len() > LINES_IN_A_LIST + 1 { LINES_IN_A_LIST } else { lines.len() };
    let mut out = format!("\n{}\n", paint(STRONG, title));
    out.extend(lines[..shown].iter().map(|line| hanging("  · ", 4, &clip(line, 600))));
    if shown < lines.len() {
        let more = format!("  … and {} more, which `--format json` lists", grouped((lines.len() - shown) as u64));
        out += &format!("{}\n", paint(FAINT, more));
    }
    out
}
