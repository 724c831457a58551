//! `cvc explain`: every rule that a report can name. The reference page is this in Markdown.

mod report;

pub use report::Explanation;

use super::check;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::rules;
use crate::diagnostics::text::{nearest, squash};
use crate::diff::{Effect, Rule};

#[derive(Debug, Clone, Copy)]
struct Entry {
    id: &'static str,
    /// `diff` also stands for the commands that are built on it.
    command: &'static str,
    group: &'static str,
    /// For a rule that names a change.
    effect: Option<Effect>,
    meaning: &'static str,
    why: Option<&'static str>,
    how: Option<&'static str>,
}

fn entries() -> Vec<Entry> {
    let diff = Rule::all().map(|rule| {
        let advice = rule.kind().advice();
        let (why, how) = (Some(advice.why), Some(advice.how));
        Entry {
            id: rule.id(),
            command: "diff",
            group: advice.title,
            effect: rule.kind().effect(),
            meaning: rule.meaning(),
            why,
            how,
        }
    });
    let check = check::RULES.iter().map(|&(id, meaning, how)| Entry {
        id,
        command: "check",
        group: "The repository",
        effect: None,
        meaning,
        why: None,
        how: Some(how),
    });
    let lint = rules::RULES.iter().map(|rule| Entry {
        id: rule.id,
        command: "lint",
        group: if rule.publish { "Lint with --publish" } else { "Lint" },
        effect: None,
        meaning: rule.meaning,
        why: Some(rule.reason),
        how: None,
    });
    diff.chain(check).chain(lint).collect()
}

/// One rule, or with no id, all of them.
pub fn explain(id: Option<&str>) -> Result<Explanation> {
    let all = entries();
    let Some(id) = id else { return Ok(Explanation { entries: all, is_index: true }) };
    let entries: Vec<Entry> = all.iter().copied().filter(|entry| squash(entry.id) == squash(id)).collect();
    if entries.is_empty() {
        let near = nearest(id, all.iter().map(|entry| entry.id)).map(|near| format!("did you mean `{near}`? "));
        return Err(Error::usage(format!("unknown rule `{id}`"))
            .help(near.unwrap_or_default() + "`cvc explain` lists them all"));
    }
    Ok(Explanation { entries, is_index: false })
}
