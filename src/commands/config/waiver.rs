//! A waiver: the sign-off for one rule in one version of one contract.

use chrono::NaiveDate;

use crate::contract::{Contract, Version};
use crate::diagnostics::finding::{Finding, Level, Location};
use crate::diagnostics::rules::Rule;
use crate::diff::version::precedence;

pub struct Waiver {
    pub contract: String,
    pub rule: Rule,
    /// The finding's subject, as reports name it. `None` covers every subject.
    pub path: Option<String>,
    /// The version that makes the break, or the one that is deleted.
    pub version: Version,
    pub reason: String,
    /// The last day on which it holds.
    pub expires: Option<NaiveDate>,
    pub location: Location,
}

impl Waiver {
    pub fn names(&self, contract: &Contract) -> bool {
        let qualified = contract.namespace.as_ref().map(|namespace| format!("{namespace}.{}", contract.name));
        [Some(&contract.name), qualified.as_ref(), contract.id.as_ref()].contains(&Some(&self.contract))
    }

    pub fn covers(&self, contract: &Contract, finding: &Finding) -> bool {
        finding.rule == self.rule
            && self.names(contract)
            && contract.version.as_ref().is_some_and(|version| precedence(version, &self.version).is_eq())
            && (self.path.is_none() || self.path == finding.subject)
    }

    /// Its last day, if that is before `today`.
    pub fn expired_on(&self, today: NaiveDate) -> Option<NaiveDate> {
        self.expires.filter(|last_day| *last_day < today)
    }

    /// The warning for a waiver that excused nothing.
    pub fn unused(&self, today: NaiveDate) -> Finding {
        let path = self.path.as_ref().map(|path| format!(" at `{path}`")).unwrap_or_default();
        let waiver = format!("the waiver of `{}`{path} for {} {}", self.rule, self.contract, self.version);
        let (message, help) = match self.expired_on(today) {
            Some(day) => (format!("{waiver} expired on {day}"), "remove it, or give it a later `expires`"),
            None => (
                format!("{waiver} is unused"),
                "remove it if its change is merged; if not, compare its keys with the finding",
            ),
        };
        let warning = Finding::new(Level::Warning, Rule::UnusedWaiver, message);
        warning.about(&self.contract).help(help).at(self.location.clone())
    }
}
