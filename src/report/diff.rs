//! The report of `cvc diff`.

use anstyle::Style;
use serde_json::{Value, json};

use super::changes::{self, beneath, labelled, section, yes_no};
use super::layout::{hanging, some_of};
use super::style::{BAD, DOUBT, FAINT, GOOD};
use super::{Report, markdown};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::text::{counted, grouped};
use crate::diff::Bump;
use crate::diff::Rule;
use crate::diff::reach::{Consumer, ConsumerStatus, Hit};
use crate::diff::{Change, DiffReport};

impl DiffReport {
    fn verdict(&self) -> (&'static str, Style) {
        changes::verdict(self.holds(), !self.warnings.is_empty())
    }

    /// "`quantity = 0` passes 1.0.0 and fails 2.0.0".
    pub fn proof(&self, change: &Change) -> Option<String> {
        let witness = change.witness.as_ref()?;
        let (old, new) = match self.old_version == self.new_version {
            true => ("the old contract", "the new contract"),
            false => (self.old_version.as_str(), self.new_version.as_str()),
        };
        let (passes, fails) = if witness.passes_old { (old, new) } else { (new, old) };
        Some(format!("`{} = {}` passes {passes} and fails {fails}", witness.column, witness.shown))
    }

    fn hit(&self, place: usize) -> Option<&Hit> {
        self.impact.as_ref()?.by_change.get(place)?.as_ref()
    }

    /// What stands beneath a change: its witness, and its impact on real rows.
    fn evidence(&self, place: usize) -> impl Iterator<Item = String> {
        let rows = self.hit(place).filter(|hit| hit.rows > 0 || !self.changes[place].backward).map(impact_text);
        self.proof(&self.changes[place]).into_iter().chain(rows)
    }

    pub fn directions(&self) -> String {
        format!("backward compatible: {}, forward compatible: {}", yes_no(self.backward()), yes_no(self.forward()))
    }

    pub fn changes_text(&self) -> String {
        let one = |(place, change): (usize, &Change)| {
            let harm = match (change.backward, change.forward) {
                (false, false) => ": breaks producers, stored data and consumers",
                (false, true) => ": breaks producers and stored data",
                (true, false) if change.bump == Bump::Major => ": breaks consumers",
                (true, false) => ": consumers may see something new",
                (true, true) => "",
            };
            labelled(changes::bump_style(change.bump), &change.bump.to_string(), &change.message())
                + &self.evidence(place).map(|line| beneath(Style::new(), &line)).collect::<String>()
                + &beneath(FAINT, &format!("{}{harm}", change.rule.id()))
        };
        self.changes.iter().enumerate().map(one).collect()
    }

    /// In Markdown, that the new version breaks, whom, and who owns it. `None` unless a change is MAJOR.
    pub fn breaking_notice(&self) -> Option<String> {
        let major = || self.changes.iter().filter(|change| change.bump == Bump::Major);
        major().next()?;
        let whom = match (major().all(|change| change.backward), major().all(|change| change.forward)) {
            (false, false) => "producers, stored data and consumers",
            (false, true) => "producers and stored data",
            (true, false) => "consumers",
            (true, true) => "those who rely on its promises",
        };
        let (dataset, old, new) = (&self.dataset, &self.old_version, &self.new_version);
        let mut sentences = vec![format!("`{dataset}` {old} → {new} breaks {whom}.")];
        let broken = self.consumers.iter().flatten().filter(|consumer| consumer.status == ConsumerStatus::Broken);
        let broken: Vec<String> = broken.map(Consumer::name).collect();
        if !broken.is_empty() {
            sentences.push(format!("It breaks {}.", some_of(&broken, 400)));
        }
        sentences.push(self.owner.as_ref().map_or("It names no owner.".into(), |owner| format!("Owner: {owner}")));
        Some(sentences.iter().map(|sentence| markdown::text(sentence)).collect::<Vec<_>>().join(" "))
    }

    fn impact_lines(&self) -> Vec<String> {
        let Some(impact) = &self.impact else { return Vec::new() };
        let total = format!(
            "Of {}, {} pass today, and {} of those would fail.",
            counted(impact.rows, "row"),
            grouped(impact.passing_rows),
            grouped(impact.newly_failing_rows)
        );
        let others = impact.unattributed.iter().map(|hit| format!("{}: {}", hit.checks.join(", "), impact_text(hit)));
        let unchecked = impact.not_checked.iter().map(|check| format!("Not checked: {check}"));
        [total].into_iter().chain(others).chain(unchecked).collect()
    }

    fn consumers_summary(&self) -> Option<String> {
        let consumers = self.consumers.as_ref()?;
        let count = |status| consumers.iter().filter(|consumer| consumer.status == status).count() as u64;
        let reading = consumers.len() as u64 - count(ConsumerStatus::Unrelated);
        Some(format!("This breaks {} of {}.", count(ConsumerStatus::Broken), counted(reading, "consumer")))
    }

    fn consumers_text(&self) -> impl Iterator<Item = String> {
        let one = |consumer: &Consumer| {
            let (style, label, remark) = match consumer.status {
                ConsumerStatus::Broken => (BAD, "broken", ""),
                ConsumerStatus::AlreadyBroken => (DOUBT, "unmet", ": the old version does not meet its needs either"),
                ConsumerStatus::Unaffected => (GOOD, "fine", ""),
                ConsumerStatus::Unrelated => (FAINT, "skipped", ": it reads another dataset"),
            };
            labelled(style, label, &format!("{}{remark}", consumer.name()))
                + &consumer.reasons.iter().map(|reason| beneath(Style::new(), &reason.message)).collect::<String>()
        };
        let summary = self.consumers_summary().map(|summary| summary + "\n");
        summary.into_iter().chain(self.consumers.iter().flatten().map(one))
    }
}

fn impact_text(hit: &Hit) -> String {
    let examples = (!hit.examples.is_empty()).then(|| format!(", such as {}", hit.examples.join(", ")));
    let verb = if hit.rows == 1 { "passes" } else { "pass" };
    format!("{} that {verb} today would fail{}", counted(hit.rows, "row"), examples.unwrap_or_default())
}

impl Consumer {
    /// Its file and its owner.
    pub fn name(&self) -> String {
        self.owner.as_ref().map_or_else(|| self.file.clone(), |owner| format!("{} ({owner})", self.file))
    }
}

/// A Markdown paragraph of breaking notices, within a share of a comment.
pub fn breaking_changes(notices: &[String]) -> String {
    let mut out = String::new();
    for (shown, notice) in notices.iter().enumerate() {
        if out.len() > markdown::COMMENT_BYTES / 10 {
            out += &format!("- … and {} more\n", grouped((notices.len() - shown) as u64));
            break;
        }
        out += &format!("- **Breaking change:** {notice}\n");
    }
    section([out])
}

impl Report for DiffReport {
    fn holds(&self) -> bool {
        self.violations.is_empty() && (!self.fail_on_warning || self.warnings.is_empty())
    }

    fn summary(&self) -> String {
        let changes = match self.bump {
            Bump::None => "no change (NONE)".into(),
            bump => format!("{bump}, {}", counted(self.changes.len() as u64, "change")),
        };
        let is_about_version = |finding: &Finding| matches!(finding.rule, Rule::VersionTooLow | Rule::VersionFell);
        let needs_version = self.violations.iter().any(is_about_version);
        let promises = self.violations.len() as u64 - u64::from(needs_version);
        let version = needs_version.then(|| format!("; needs version {}", self.suggested_version));
        let broken = (promises > 0).then(|| format!("; {}", counted(promises, "violation")));
        format!(
            "{}  {} {} → {}: {changes}{}{}",
            self.verdict().0.to_uppercase(),
            self.dataset,
            self.old_version,
            self.new_version,
            version.unwrap_or_default(),
            broken.unwrap_or_default()
        )
    }

    fn text(&self) -> String {
        // The consumers have their own section.
        let warnings = self.warnings.iter().filter(|warning| warning.rule != Rule::ConsumerBroken);
        let findings = self.violations.iter().chain(warnings).chain(&self.excused);
        changes::headline(self.verdict().1, &self.summary())
            + &self.directions()
            + "\n"
            + &section([self.changes_text()])
            + &section(self.impact_lines().iter().map(|line| hanging("", 0, line)))
            + &section(self.consumers_text())
            + &section(findings.map(changes::finding))
    }

    fn json(&self) -> Value {
        let change = |(place, change): (usize, &Change)| {
            let witness = change.witness.as_ref();
            let mut json = json!({
                "rule": change.rule.id(), "table": Some(&change.target.table).filter(|table| !table.is_empty()),
                "path": change.path(), "bump": change.bump, "backward": change.backward, "forward": change.forward,
                "old": change.old, "new": change.new, "message": change.message(),
                "witness": witness.map(|witness| &witness.text),
                "witness_column": witness.map(|witness| &witness.column),
                "witness_passes": witness.map(|witness| if witness.passes_old { "old" } else { "new" }),
                "line": change.location.span.line,
            });
            if self.impact.is_some() {
                json["impact"] = json!(self.hit(place));
            }
            json
        };
        let mut json = json!({
            "status": self.verdict().0, "dataset": self.dataset,
            "bump": self.bump, "backward": self.backward(), "forward": self.forward(),
            "old_file": self.old_file, "new_file": self.new_file,
            "old_version": self.old_version, "new_version": self.new_version,
            "suggested_version": self.suggested_version, "version_ok": self.version_ok,
            "changes": self.changes.iter().enumerate().map(change).collect::<Vec<_>>(),
            "violations": self.violations, "warnings": self.warnings,
        });
        if !self.excused.is_empty() {
            json["excused"] = json!(self.excused);
        }
        if let Some(impact) = &self.impact {
            json["impact"] = json!(impact);
        }
        if let Some(consumers) = &self.consumers {
            json["consumers"] = json!(consumers);
        }
        json
    }

    fn findings(&self) -> Vec<Finding> {
        let change = |(place, change): (usize, &Change)| {
            let evidence: String = self.evidence(place).map(|line| format!("; {line}")).collect();
            change.finding(Level::Note, change.rule, format!("{}: {}{evidence}", change.bump, change.message()))
        };
        let version = self.version_ok.then(|| {
            let message = format!("version {} allows the changes since {}", self.new_version, self.old_version);
            Finding::new(Level::Pass, Rule::VersionPassed, message).about(&self.dataset).at(self.location.clone())
        });
        let judged = self.violations.iter().chain(&self.warnings).chain(&self.excused).cloned();
        judged.chain(self.changes.iter().enumerate().map(change)).chain(version).collect()
    }

    fn markdown(&self) -> Option<String> {
        let row = |(place, change): (usize, &Change)| {
            let lines = [change.message()].into_iter().chain(self.evidence(place));
            vec![
                change.bump.to_string(),
                lines.map(|line| markdown::text(&line)).collect::<Vec<_>>().join("<br>"),
                yes_no(change.backward).into(),
                yes_no(change.forward).into(),
                markdown::code(change.rule.id()),
            ]
        };
        let (header, budget) = (["Bump", "Change", "Backward", "Forward", "Rule"], markdown::COMMENT_BYTES * 2 / 5);
        let notes = [self.directions()]
            .into_iter()
            .chain(self.consumers_summary())
            .chain(self.impact_lines().into_iter().take(15));
        let notices = Vec::from_iter(self.breaking_notice());
        Some(
            markdown::heading(self, !self.warnings.is_empty() || !notices.is_empty())
                + &breaking_changes(&notices)
                + &section(notes.map(|note| format!("- {}\n", markdown::text(&note))))
                + &markdown::findings_table(
                    [self.violations.as_slice(), &self.warnings, &self.excused].concat(),
                    budget,
                )
                + &markdown::table(&header, self.changes.iter().enumerate().map(row), budget),
        )
    }
}
