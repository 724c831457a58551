//! Rules as text, JSON and the reference page.

use serde_json::{Value, json};

use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::{Effect, Rule};
use crate::diagnostics::text::counted;
use crate::report::Report;
use crate::report::changes::{headline, section, yes_no};
use crate::report::layout::{hanging, pad};
use crate::report::style::{STRONG, paint};

const PAGE_HEAD: &str = "\
# Rules

Every rule that a report of cvc can name. `cvc explain RULE` prints one of them, and `cvc explain --format markdown`
writes this page.
";

pub struct Explanation {
    pub(super) rules: Vec<Rule>,
    pub(super) is_index: bool,
}

impl Explanation {
    fn groups(&self) -> impl Iterator<Item = &[Rule]> {
        self.rules.chunk_by(|one, next| one.group() == next.group())
    }
}

fn effect_text(Effect { bump, backward, forward }: Effect) -> String {
    format!("{bump}; backward compatible: {}, forward compatible: {}", yes_no(backward), yes_no(forward))
}

fn rule_text(rule: Rule) -> String {
    let (title, why, how) = match rule.group().effect() {
        Some(effect) => (effect_text(effect), format!("Why it is {}", effect.bump), "How to ship it"),
        None => (rule.group().advice().title.into(), "Why it matters".into(), "What to do"),
    };
    let parts = [("What it means", Some(rule.meaning())), (&why, rule.why()), (how, rule.how())];
    let part = |(title, text): (&str, Option<&str>)| Some(section([headline(STRONG, title), hanging("  ", 2, text?)]));
    headline(STRONG, &format!("{rule}: {title}")) + &parts.into_iter().filter_map(part).collect::<String>()
}

/// The advice that the group shares stands above its table, and a rule's own in a third column.
fn group_markdown(rules: &[Rule]) -> String {
    let group = rules[0].group();
    let shared = group.advice();
    let own_advice = |rule: &Rule| {
        if group.is_lint() { rule.why() } else { rule.how().filter(|how| Some(*how) != shared.how) }
    };
    let mut page = format!("\n## {}\n\n", shared.title);
    if let Some(effect) = group.effect() {
        page += &format!("**{}.** ", effect_text(effect));
    }
    for paragraph in shared.why.iter().chain(&shared.how) {
        page += &format!("{paragraph}\n\n");
    }
    let has_own_advice = rules.iter().any(|rule| own_advice(rule).is_some());
    page += match (has_own_advice, group.is_lint()) {
        (false, _) => "| Rule | Meaning |\n|---|---|\n",
        (true, true) => "| Rule | Meaning | Why |\n|---|---|---|\n",
        (true, false) => "| Rule | Meaning | What to do |\n|---|---|---|\n",
    };
    let cell = |text: &str| text.replace('|', "\\|");
    for rule in rules {
        page += &format!("| `{rule}` | {} |", cell(rule.meaning()));
        if has_own_advice {
            page += &format!(" {} |", cell(own_advice(rule).unwrap_or_default()));
        }
        page.push('\n');
    }
    page
}

impl Report for Explanation {
    fn holds(&self) -> bool {
        true
    }

    fn summary(&self) -> String {
        counted(self.rules.len() as u64, "rule")
    }

    fn text(&self) -> String {
        if !self.is_index {
            return self.rules.iter().copied().map(rule_text).collect();
        }
        let room = self.rules.iter().map(|rule| rule.id().len()).max().unwrap_or(0) + 2;
        let group_text = |rules: &[Rule]| {
            let group = rules[0].group();
            let effect = group.effect().map(|effect| format!(" ({})", effect_text(effect))).unwrap_or_default();
            let rows =
                rules.iter().map(|rule| hanging(&format!("  {}", pad(rule.id(), room)), room + 2, rule.meaning()));
            section([format!("{}{effect}\n", paint(STRONG, group.advice().title))].into_iter().chain(rows))
        };
        format!("{}. `cvc explain RULE` says more about one.\n", self.summary())
            + &self.groups().map(group_text).collect::<String>()
    }

    fn brief(&self) -> String {
        self.summary() + "\n"
    }

    fn json(&self) -> Value {
        let rule = |rule: &Rule| {
            let effect = rule.group().effect();
            json!({
                "rule": rule.id(), "command": rule.group().command(), "group": rule.group().advice().title,
                "bump": effect.map(|effect| effect.bump),
                "backward": effect.map(|effect| effect.backward),
                "forward": effect.map(|effect| effect.forward),
                "meaning": rule.meaning(), "why": rule.why(), "how": rule.how(),
            })
        };
        json!({"rules": self.rules.iter().map(rule).collect::<Vec<_>>()})
    }

    fn findings(&self) -> Vec<Finding> {
        self.rules.iter().map(|&rule| Finding::new(Level::Note, rule, rule.meaning())).collect()
    }

    fn markdown(&self) -> Option<String> {
        let groups: String = self.groups().map(group_markdown).collect();
        Some(if self.is_index { format!("{PAGE_HEAD}{groups}") } else { groups.trim_start().into() })
    }
}
