//! The report of `cvc compat`.

use serde_json::{Value, json};

use super::needs::{Need, Verdict};
use crate::contract::ContractDocument;
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::counted;
use crate::report::{Report, changes};

pub struct CompatReport<'a> {
    pub producer: &'a ContractDocument,
    pub verdicts: Vec<Verdict>,
    pub fail_on_warning: bool,
}

impl Verdict {
    fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.unmet.iter().map(|need| &need.finding).chain(&self.warnings)
    }
}

impl CompatReport<'_> {
    fn has_warnings(&self) -> bool {
        self.verdicts.iter().any(|verdict| !verdict.warnings.is_empty())
    }

    fn verdict(&self) -> (&'static str, anstyle::Style) {
        changes::verdict(self.holds(), self.has_warnings())
    }
}

impl Report for CompatReport<'_> {
    fn holds(&self) -> bool {
        self.verdicts.iter().all(|verdict| verdict.unmet.is_empty()) && !(self.fail_on_warning && self.has_warnings())
    }

    fn summary(&self) -> String {
        let contract = &self.producer.contract;
        format!(
            "{}  {}{} meets the needs of {} of {}",
            self.verdict().0.to_uppercase(),
            contract.name,
            contract.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default(),
            self.verdicts.iter().filter(|verdict| verdict.unmet.is_empty()).count(),
            counted(self.verdicts.len() as u64, "consumer")
        )
    }

    fn text(&self) -> String {
        let one = |verdict: &Verdict| {
            let owner = verdict.owner.as_ref().map(|owner| format!(" ({owner})")).unwrap_or_default();
            let answer = if verdict.unmet.is_empty() { "compatible" } else { "not compatible" };
            let style = changes::verdict(verdict.unmet.is_empty(), !verdict.warnings.is_empty()).1;
            let head = changes::headline(style, &format!("{}{owner}: {answer}", verdict.file));
            changes::section([head].into_iter().chain(verdict.findings().map(changes::finding)))
        };
        changes::headline(self.verdict().1, &self.summary()) + &self.verdicts.iter().map(one).collect::<String>()
    }

    fn json(&self) -> Value {
        let need = |need: &Need| {
            let mut json = json!(need.finding);
            json["witness"] = json!(need.witness);
            json
        };
        let consumer = |verdict: &Verdict| {
            json!({
                "file": verdict.file, "owner": verdict.owner, "compatible": verdict.unmet.is_empty(),
                "violations": verdict.unmet.iter().map(need).collect::<Vec<_>>(), "warnings": verdict.warnings,
            })
        };
        let contract = &self.producer.contract;
        json!({
            "status": self.verdict().0, "producer": self.producer.source.name, "dataset": contract.name,
            "contract_version": contract.version.as_ref().map(|version| &version.text),
            "consumers": self.verdicts.iter().map(consumer).collect::<Vec<_>>(),
        })
    }

    fn findings(&self) -> Vec<Finding> {
        let met = self.verdicts.iter().filter(|verdict| verdict.unmet.is_empty());
        let passes =
            met.map(|verdict| Finding::new(Level::Pass, Rule::CompatPassed, "its needs are met").about(&verdict.file));
        self.verdicts.iter().flat_map(Verdict::findings).cloned().chain(passes).collect()
    }
}
