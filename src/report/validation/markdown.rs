//! The verdict on data, as a pull-request comment.

use super::digest::{CheckSummary, Digest, LONGEST_SENTENCE, named_key, place, value};
use crate::diagnostics::text::grouped;
use crate::engine::outcome::{FailureCase, Status};
use crate::report::markdown::{COMMENT_BYTES, code, heading, icon, table, text};

const CASES_IN_A_CELL: usize = 3;
const BYTES_IN_A_LIST: usize = 3_000;

pub fn render(digest: &Digest) -> String {
    let outcome = digest.outcome;
    let reason = digest.exit_reason().map(|reason| format!(" {}", text(&reason))).unwrap_or_default();
    let opening = format!(
        "{}\nChecked {} against {}. {}.{reason}\n",
        heading(outcome, outcome.status != Status::Passed),
        if outcome.files.len() == 1 { code(&digest.data()) } else { digest.data() },
        code(&outcome.contract),
        digest.tally(),
    );
    let notes: String = digest.notes(super::FEW_LINES).into_iter().map(|(title, lines)| list(title, &lines)).collect();
    let rows = digest.with_failures().into_iter().map(|summary| {
        let explanation: String = summary.explanation().iter().map(|line| format!("<br>{}", text(line))).collect();
        vec![
            icon(digest.level(summary)).into(),
            summary.subject.as_deref().map(code).unwrap_or_default(),
            code(&summary.check.check) + &explanation,
            text(&summary.extent()),
            examples(summary),
        ]
    });
    let budget = COMMENT_BYTES.saturating_sub(opening.len() + notes.len());
    opening + &table(&["", "Column", "Check", "Failures", "Examples"], rows, budget) + &notes
}

fn examples(summary: &CheckSummary) -> String {
    let example = |case: &&FailureCase| {
        let place = place(case).map(|place| format!(" at {}", code(&place))).unwrap_or_default();
        let index = case.index.filter(|_| case.line.is_none()).map(|index| format!(", index {index}"));
        let key = named_key(case).map(|key| format!(" ({})", code(&key))).unwrap_or_default();
        let room = if case.file.is_none() { LONGEST_SENTENCE } else { 80 };
        format!("{}{place}{}{key}", code(&value(case, room)), index.unwrap_or_default())
    };
    summary.cases.iter().take(CASES_IN_A_CELL).map(example).collect::<Vec<_>>().join("<br>")
}

fn list(title: &str, lines: &[String]) -> String {
    let mut out = format!("\n**{title}**\n\n");
    for (position, line) in lines.iter().enumerate() {
        if out.len() > BYTES_IN_A_LIST {
            return out + &format!("- … and {} more\n", grouped((lines.len() - position) as u64));
        }
        // As an entity, a first character such as `-` or `1` cannot open a block of its own.
        let mut line = text(line);
        if let Some(first) = line.chars().next().filter(|c| c.is_ascii_digit() || "-+= ".contains(*c)) {
            line.replace_range(..1, &format!("&#{};", u32::from(first)));
        }
        out += &format!("- {line}\n");
    }
    out
}
