//! One change, and the set in which the comparison gathers them.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::Value;

use super::retirement::Retired;
use super::wording;
use crate::contract::{Column, ContractDocument, Metadata};
use crate::diagnostics::finding::{Finding, Level, Location};
use crate::diagnostics::rules::{Bump, Rule};

#[derive(Debug, Clone)]
pub struct Change {
    pub rule: Rule,
    pub target: ChangeTarget,
    /// The contract key that changed.
    pub key: String,
    pub bump: Bump,
    pub backward: bool,
    pub forward: bool,
    /// The key's two values as a report shows them. To compare values, read them from the contracts.
    pub old: Option<String>,
    pub new: Option<String>,
    /// The paths of a key or a reference that spans several columns.
    pub columns: BTreeSet<String>,
    /// What happened, without naming the target.
    pub detail: String,
    pub witness: Option<Witness>,
    /// In the new contract.
    pub location: Location,
    /// For what is gone under its old name.
    pub retired: Option<Retired>,
}

/// A value that one version accepts and the other refuses.
#[derive(Debug, Clone)]
pub struct Witness {
    /// The path of its column in the new version.
    pub column: String,
    /// As it would stand in a quoted CSV cell.
    pub text: String,
    /// As a sentence shows it.
    pub shown: String,
    pub passes_old: bool,
}

/// What a change is about.
#[derive(Debug, Clone, Default)]
pub struct ChangeTarget {
    /// Empty for the contract as a whole.
    pub table: String,
    /// As [`crate::contract::diagnostics::SourceMap`] names it. For what is gone, its old path.
    pub path: String,
    /// As reports name it. Empty for the contract and for its only table, where the key says it all.
    pub label: String,
}

impl ChangeTarget {
    pub fn inside(&self, path: &str, label: &str) -> ChangeTarget {
        let label = if self.label.is_empty() { label.into() } else { format!("{}.{label}", self.label) };
        ChangeTarget { table: self.table.clone(), path: path.into(), label }
    }
}

impl Change {
    /// The column, table or check, or else the key.
    pub fn path(&self) -> &str {
        if self.target.label.is_empty() { &self.key } else { &self.target.label }
    }

    pub fn message(&self) -> String {
        if self.target.label.is_empty() {
            self.detail.clone()
        } else {
            format!("`{}`: {}", self.target.label, self.detail)
        }
    }

    pub fn finding(&self, level: Level, rule: Rule, message: String) -> Finding {
        let finding = Finding::new(level, rule, message).at(self.location.clone());
        if self.path().is_empty() { finding } else { finding.about(self.path()) }
    }

    pub fn says(&mut self, detail: impl Into<String>) -> &mut Self {
        self.detail = detail.into();
        self
    }

    pub fn adds(&mut self, more: impl Display) -> &mut Self {
        self.detail = format!("{}; {more}", self.detail);
        self
    }
}

pub struct ChangeSet<'a> {
    pub old: &'a ContractDocument,
    pub new: &'a ContractDocument,
    /// Whether columns and tables may be matched across names.
    pub follows_renames: bool,
    pub list: Vec<Change>,
    pub warnings: Vec<Finding>,
}

pub fn text(value: Option<impl Display>) -> Option<String> {
    value.map(|value| value.to_string())
}

/// `minimum changed from 0 to 1`.
pub fn describe(key: &str, old: Option<&str>, new: Option<&str>) -> String {
    if let Some(edit) = old.zip(new).and_then(|(old, new)| wording::edit_of_long_text(old, new)) {
        return format!("{key} {edit}");
    }
    match (old.map(wording::quoted), new.map(wording::quoted)) {
        (Some(old), Some(new)) if old != new => format!("{key} changed from {old} to {new}"),
        (None, Some(new)) => format!("{key} set to {new}"),
        (Some(old), None) => format!("{key} removed (it was {old})"),
        _ => format!("{key} changed"),
    }
}

impl ChangeSet<'_> {
    /// The bump and the directions are those of the rule.
    pub fn add(
        &mut self,
        rule: Rule,
        target: &ChangeTarget,
        key: &str,
        old: Option<String>,
        new: Option<String>,
    ) -> &mut Change {
        let effect = rule.group().effect();
        // `sla.freshness` is placed as `freshness`, and `csv.delimiter` with its section.
        let placed = key.strip_prefix("sla.").or(key.strip_prefix("semantics.")).or(key.split('.').next());
        self.list.push_mut(Change {
            rule,
            target: target.clone(),
            key: key.into(),
            bump: effect.map_or(Bump::Major, |effect| effect.bump),
            backward: effect.is_some_and(|effect| effect.backward),
            forward: effect.is_some_and(|effect| effect.forward),
            detail: describe(key, old.as_deref(), new.as_deref()),
            old,
            new,
            columns: BTreeSet::new(),
            witness: None,
            location: self.new.locate(&target.table, &target.path, placed.unwrap_or(key)),
            retired: None,
        })
    }

    pub fn equivalent(&mut self, target: &ChangeTarget, key: &str, old: Option<String>, new: Option<String>) {
        self.add(Rule::EquivalentRewrite, target, key, old, new).adds("this says the same as before");
    }

    /// For a key whose every edit falls under one rule.
    pub fn differing(
        &mut self,
        rule: Rule,
        target: &ChangeTarget,
        key: &str,
        old: &Option<String>,
        new: &Option<String>,
    ) {
        if old != new {
            self.add(rule, target, key, old.clone(), new.clone());
        }
    }

    /// Warns about the change that was added last.
    pub fn caution(&mut self, rule: Rule, concern: &str, help: &str) {
        let warn = |change: &Change| {
            change.finding(Level::Warning, rule, format!("{}: {concern}", change.message())).help(help)
        };
        self.warnings.extend(self.list.last().map(warn));
    }

    /// Words for people, which may all the same give away a change of meaning.
    pub fn prose(&mut self, rule: Rule, target: &ChangeTarget, key: &str, old: Option<&str>, new: Option<&str>) {
        match (old, new) {
            _ if old == new => {}
            (Some(before), Some(after)) if before.split_whitespace().eq(after.split_whitespace()) => {
                self.add(Rule::EquivalentRewrite, target, key, text(old), text(new))
                    .says(format!("{key} laid out anew"));
            }
            (Some(before), Some(after)) => {
                self.add(rule, target, key, text(old), text(new));
                if let Some(shift) = wording::shift_of_meaning(before, after) {
                    let help = "if the data's meaning changed, say so with `unit` or `timezone`, or in a new column: that is a MAJOR change";
                    self.caution(Rule::MeaningReworded, &shift, help);
                }
            }
            _ => drop(self.add(rule, target, key, text(old), text(new))),
        }
    }

    pub fn metadata(&mut self, target: &ChangeTarget, old: &Metadata, new: &Metadata) {
        let shown = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            if old.get(key) != new.get(key) {
                let rule = match (key.as_str(), old.get(key)) {
                    (Column::HAS_OFFSET, None) => Rule::MeaningStated,
                    (Column::HAS_OFFSET, Some(_)) => Rule::TimezoneChanged,
                    _ if key.starts_with("relationships.") && leads_elsewhere(old.get(key), new.get(key)) => {
                        Rule::ReferenceChanged
                    }
                    _ => Rule::MetadataChanged,
                };
                let (place, before, after) = narrowest(key.clone(), old.get(key), new.get(key));
                let detail = describe(&place, before.map(shown).as_deref(), after.map(shown).as_deref());
                self.add(rule, target, key, old.get(key).map(shown), new.get(key).map(shown)).says(detail);
            }
        }
    }
}

/// An ODCS relationship into another file keeps that file's name in its `to`.
fn leads_elsewhere(old: Option<&Value>, new: Option<&Value>) -> bool {
    let [old, new] = [old, new].map(|relationship| relationship?.get("to"));
    old.zip(new).is_some_and(|(old, new)| old != new)
}

/// The smallest part of two values that holds all their differences, and the path to it.
fn narrowest<'a>(
    path: String,
    old: Option<&'a Value>,
    new: Option<&'a Value>,
) -> (String, Option<&'a Value>, Option<&'a Value>) {
    let mut parts: Vec<_> = match (old, new) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            let keys: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
            keys.into_iter().map(|key| (format!("{path}.{key}"), old.get(key), new.get(key))).collect()
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            (0..old.len().max(new.len())).map(|at| (format!("{path}[{at}]"), old.get(at), new.get(at))).collect()
        }
        _ => Vec::new(),
    };
    parts.retain(|(_, old, new)| old != new);
    match parts.pop() {
        Some((inner, old, new)) if parts.is_empty() => narrowest(inner, old, new),
        _ => (path, old, new),
    }
}
