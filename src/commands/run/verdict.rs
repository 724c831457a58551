//! What `cvc run` found, and the words for it that every format shares.

use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Level, Location};
use crate::diagnostics::text::{counted, grouped};
use crate::engine::outcome::{CheckStatus, Outcome, Status};
use crate::report::layout::some_of;

pub struct RunReport {
    /// In the order of cvc.toml, and never empty.
    pub datasets: Vec<DatasetVerdict>,
    /// What is about two datasets together.
    pub warnings: Vec<String>,
    pub holds: bool,
}

pub struct DatasetVerdict {
    pub name: String,
    /// Where cvc.toml has it.
    pub location: Location,
    /// An error means that it could not be checked.
    pub outcome: Result<Outcome>,
    /// The files that were ready, and were not written because of a failure.
    pub withheld: Vec<String>,
}

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    Warned,
    Quarantined,
    Failed,
    Error,
}

impl Verdict {
    const WORST_FIRST: [Verdict; 5] = [Self::Error, Self::Failed, Self::Quarantined, Self::Warned, Self::Passed];

    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Warned => "warned",
            Self::Quarantined => "quarantined",
            Self::Failed => "failed",
            Self::Error => "error",
        }
    }

    pub fn label(self) -> String {
        self.word().to_uppercase()
    }

    pub fn level(self) -> Level {
        match self {
            Self::Passed => Level::Pass,
            Self::Warned | Self::Quarantined => Level::Warning,
            Self::Failed | Self::Error => Level::Error,
        }
    }
}

impl DatasetVerdict {
    pub fn verdict(&self) -> Verdict {
        let Ok(outcome) = &self.outcome else { return Verdict::Error };
        match outcome.status {
            Status::Passed if outcome.holds => Verdict::Passed,
            Status::Warned if outcome.holds => Verdict::Warned,
            Status::Quarantined if outcome.holds => Verdict::Quarantined,
            _ => Verdict::Failed,
        }
    }

    /// `1,200 rows, 2 checks failed, 1 check not run`.
    pub fn gist(&self) -> String {
        let Ok(outcome) = &self.outcome else { return "could not be checked".into() };
        let mut parts = vec![counted(outcome.rows, "row")];
        for (status, what) in
            [(CheckStatus::Failed, "failed"), (CheckStatus::Warned, "warned"), (CheckStatus::NotChecked, "not run")]
        {
            let count = outcome.checks.iter().filter(|check| check.status == status).count() as u64;
            if count > 0 {
                parts.push(format!("{} {what}", counted(count, "check")));
            }
        }
        parts.join(", ")
    }

    /// The file that its valid rows were published to.
    pub fn published(&self) -> Option<&str> {
        let mut outputs = self.outcome.iter().flat_map(|outcome| &outcome.outputs);
        outputs.find(|written| written.kind == "valid").map(|written| written.file.as_str())
    }
}

impl RunReport {
    pub fn verdict(&self) -> Verdict {
        let own = match (self.holds, self.warnings.is_empty()) {
            (false, _) => Verdict::Failed,
            (true, false) => Verdict::Warned,
            (true, true) => Verdict::Passed,
        };
        self.datasets.iter().map(DatasetVerdict::verdict).fold(own, Verdict::max)
    }

    /// The names of the datasets that could not be checked.
    pub fn unchecked(&self) -> Vec<&str> {
        let unchecked = self.datasets.iter().filter(|dataset| dataset.outcome.is_err());
        unchecked.map(|dataset| dataset.name.as_str()).collect()
    }

    /// The datasets that there is more to say about than their gist, the worst first.
    pub fn with_details(&self) -> Vec<&DatasetVerdict> {
        let mut shown: Vec<_> = self.datasets.iter().filter(|dataset| dataset.verdict() != Verdict::Passed).collect();
        shown.sort_by_key(|dataset| std::cmp::Reverse(dataset.verdict()));
        shown
    }

    /// `3 datasets: 1 failed, 2 passed`.
    pub fn headline(&self) -> String {
        let part = |verdict: Verdict| {
            let count = self.datasets.iter().filter(|dataset| dataset.verdict() == verdict).count() as u64;
            let word = if verdict == Verdict::Error { "not checked" } else { verdict.word() };
            (count > 0).then(|| format!("{} {word}", grouped(count)))
        };
        let parts: Vec<String> = Verdict::WORST_FIRST.into_iter().filter_map(part).collect();
        format!("{}: {}", counted(self.datasets.len() as u64, "dataset"), parts.join(", "))
    }

    /// Sentences on what the verdicts alone do not show: why the run fails, and what it left unwritten.
    pub fn consequences(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if !self.holds && self.datasets.iter().all(|dataset| dataset.verdict() < Verdict::Failed) {
            sentences.push("The run fails because of `--fail-on warning`.".into());
        }
        let withheld: Vec<&String> = self.datasets.iter().flat_map(|dataset| &dataset.withheld).collect();
        if !withheld.is_empty() {
            sentences.push(format!("Not written, since the run fails: {}.", some_of(&withheld, 300)));
        }
        sentences
    }
}
