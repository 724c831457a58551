//! Keeps the values of a contract's variables out of what a run reports.

use super::Outcome;
use crate::contract::ContractDocument;
#[cfg(feature = "data")]
use crate::contract::checklist::Checklist;

/// Renames the rules before they run, since their names also go into quarantine and failure files.
#[cfg(feature = "data")]
pub fn conceal_in_rule_names(list: &mut Checklist, document: &ContractDocument) {
    for rule in &mut list.rules {
        let span = document.source_map.span(&list.table.name, &rule.declared.path, rule.declared.key);
        rule.name = document.variables.conceal(&rule.name, Some(span));
    }
}

impl Outcome {
    /// Writes `${NAME}` for each value. The cells of failing rows are data, and stay as they are.
    pub fn conceal_variables(&mut self, document: &ContractDocument) {
        let conceal = |text: &mut String, about| *text = document.variables.conceal(text, about);
        for check in &mut self.checks {
            let about = Some(check.location.span);
            let own = [&mut check.check, &mut check.table].into_iter();
            own.chain(&mut check.reason)
                .chain(&mut check.expected)
                .chain(&mut check.description)
                .for_each(|text| conceal(text, about));
            check.column.iter_mut().for_each(|text| conceal(text, None));
            for case in &mut check.cases {
                conceal(&mut case.check, about);
                let of_the_header = if case.index.is_none() { case.failure_case.as_mut() } else { None };
                case.column.iter_mut().chain(&mut case.file).chain(of_the_header).for_each(|text| conceal(text, None));
            }
        }
        let files = self.files.iter_mut().map(|summary| &mut summary.file);
        files.chain(&mut self.warnings).chain(&mut self.reason).for_each(|text| conceal(text, None));
    }
}
