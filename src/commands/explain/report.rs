//! Rules as text, JSON and the reference page.

use serde_json::{Value, json};

use super::Entry;
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::text::counted;
use crate::diff::Effect;
use crate::report::Report;
use crate::report::changes::{headline, section, yes_no};
use crate::report::layout::{hanging, pad};
use crate::report::style::{STRONG, paint};

const PAGE_HEAD: &str = "\
# Rules

Every rule that `cvc diff`, `history`, `compat`, `check` and `lint` can name. `cvc explain RULE` prints one of them,
and `cvc explain --format markdown` writes this page.
";

pub struct Explanation {
    pub(super) entries: Vec<Entry>,
    pub(super) is_index: bool,
}

fn effect_text(effect: Effect) -> String {
    format!(
        "{}; backward compatible: {}, forward compatible: {}",
        effect.bump,
        yes_no(effect.backward),
        yes_no(effect.forward)
    )
}

impl Entry {
    fn in_full(&self) -> String {
        let title = self.effect.map_or_else(|| self.group.to_owned(), effect_text);
        let why = self.effect.map_or("Why it matters".into(), |effect| format!("Why it is {}", effect.bump));
        let how = if self.effect.is_some() { "How to ship it" } else { "What to do" };
        let parts = [("What it means", Some(self.meaning)), (&why, self.why), (how, self.how)];
        let part =
            |(title, text): (&str, Option<&str>)| Some(section([headline(STRONG, title), hanging("  ", 2, text?)]));
        headline(STRONG, &format!("{}: {title}", self.id)) + &parts.into_iter().filter_map(part).collect::<String>()
    }
}

impl Explanation {
    fn groups(&self) -> impl Iterator<Item = Vec<&Entry>> {
        let firsts = self
            .entries
            .iter()
            .enumerate()
            .filter(|(place, entry)| self.entries[..*place].iter().all(|earlier| earlier.group != entry.group));
        firsts.map(|(_, first)| self.entries.iter().filter(|entry| entry.group == first.group).collect())
    }
}

fn group_markdown(group: Vec<&Entry>) -> String {
    let first = group[0];
    let cell = |text: &str| text.replace('|', "\\|");
    let (mut page, shares_advice) = (format!("\n## {}\n\n", first.group), first.command == "diff");
    if shares_advice {
        page += &first.effect.map(|effect| format!("**{}.** ", effect_text(effect))).unwrap_or_default();
        page += &format!("{}\n\n{}\n\n", first.why.unwrap_or_default(), first.how.unwrap_or_default());
        page += "| Rule | Meaning |\n|---|---|\n";
    } else {
        page += &format!(
            "| Rule | Meaning | {} |\n|---|---|---|\n",
            if first.why.is_some() { "Why" } else { "What to do" }
        );
    }
    for entry in group {
        let advice = entry.why.or(entry.how).filter(|_| !shares_advice).map(|advice| format!(" {} |", cell(advice)));
        page += &format!("| `{}` | {} |{}\n", entry.id, cell(entry.meaning), advice.unwrap_or_default());
    }
    page
}

impl Report for Explanation {
    fn holds(&self) -> bool {
        true
    }

    fn summary(&self) -> String {
        counted(self.entries.len() as u64, "rule")
    }

    fn text(&self) -> String {
        if !self.is_index {
            return self.entries.iter().map(Entry::in_full).collect::<Vec<_>>().join("\n");
        }
        let room = self.entries.iter().map(|entry| entry.id.len()).max().unwrap_or(0) + 2;
        let group = |group: Vec<&Entry>| {
            let effect = group[0].effect.map(|effect| format!(" ({})", effect_text(effect))).unwrap_or_default();
            let rows =
                group.iter().map(|entry| hanging(&format!("  {}", pad(entry.id, room)), room + 2, entry.meaning));
            section([format!("{}{effect}\n", paint(STRONG, group[0].group))].into_iter().chain(rows))
        };
        format!("{}. `cvc explain RULE` says more about one.\n", self.summary())
            + &self.groups().map(group).collect::<String>()
    }

    fn brief(&self) -> String {
        self.summary() + "\n"
    }

    fn json(&self) -> Value {
        let rule = |entry: &Entry| {
            json!({
                "rule": entry.id, "command": entry.command, "group": entry.group,
                "bump": entry.effect.map(|effect| effect.bump),
                "backward": entry.effect.map(|effect| effect.backward),
                "forward": entry.effect.map(|effect| effect.forward),
                "meaning": entry.meaning, "why": entry.why, "how": entry.how,
            })
        };
        json!({"rules": self.entries.iter().map(rule).collect::<Vec<_>>()})
    }

    fn findings(&self) -> Vec<Finding> {
        self.entries.iter().map(|entry| Finding::new(Level::Note, entry.id, entry.meaning)).collect()
    }

    fn markdown(&self) -> Option<String> {
        let groups: String = self.groups().map(group_markdown).collect();
        Some(if self.is_index { format!("{PAGE_HEAD}{groups}") } else { groups.trim_start().into() })
    }
}
