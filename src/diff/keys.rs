//! Uniqueness and references, however they are declared.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::change::{ChangeSet, ChangeTarget, text};
use super::table::{Pair, follow};
use crate::contract::{ForeignKey, Reference, Table};
use crate::diagnostics::rules::Rule;

/// Columns by their new paths, in no order.
type Key = BTreeSet<String>;

fn listed<'a>(key: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let names: Vec<&str> = key.into_iter().map(String::as_str).collect();
    (!names.is_empty()).then(|| format!("({})", names.join(", ")))
}

/// The guarantees of one version.
struct Guarantees {
    primary: Key,
    /// Apart from the primary key.
    unique: BTreeSet<Key>,
    /// The columns whose rules forgive nothing.
    firm: HashSet<String>,
    references: BTreeMap<Vec<String>, Vec<Reference>>,
}

impl Guarantees {
    fn of(table: &Table, path: impl Fn(&str) -> String, follow: impl Fn(&Reference) -> Reference) -> Self {
        let columns = table.walk();
        let paths = |names: &[String]| names.iter().map(|name| path(name)).collect::<Vec<_>>();
        let marked = columns.iter().filter(|(_, column)| column.unique).map(|(name, _)| Key::from([path(name)]));
        let single = columns.iter().filter_map(|(name, column)| Some((vec![path(name)], column.references.as_ref()?)));
        let composite = table.foreign_keys.iter().map(|ForeignKey { columns, target }| (paths(columns), target));
        let mut references: BTreeMap<Vec<String>, Vec<_>> = BTreeMap::new();
        for (columns, to) in single.chain(composite) {
            // The same pairs in another order are the same reference.
            let Reference { dataset, columns: targets } = follow(to);
            let pairs: BTreeSet<(String, String)> = columns.into_iter().zip(targets).collect();
            let (columns, targets) = pairs.into_iter().unzip();
            references.entry(columns).or_default().push(Reference { dataset, columns: targets });
        }
        Guarantees {
            primary: paths(&table.primary_key).into_iter().collect(),
            unique: marked.chain(table.unique.iter().map(|key| paths(key).into_iter().collect())).collect(),
            firm: columns
                .iter()
                .filter(|(_, column)| column.severity.forgives_nothing(column.tolerance.as_ref()))
                .map(|(name, _)| path(name))
                .collect(),
            references,
        }
    }

    /// Rows that differ in some columns differ in any group that has them, and a key with a null repeats nothing.
    fn makes_unique(&self, key: &Key) -> bool {
        let proves =
            |part: &Key| !part.is_empty() && part.is_subset(key) && part.iter().all(|name| self.firm.contains(name));
        self.primary == *key
            || self.unique.contains(key)
            || (key.len() > 1 && self.unique.iter().chain([&self.primary]).any(proves))
    }
}

pub fn compare(changes: &mut ChangeSet, pair: &Pair, tables: &[Pair]) {
    let old = Guarantees::of(pair.old, |path| pair.renamed(path), |reference| follow(reference, tables));
    let new = Guarantees::of(pair.new, str::to_owned, Reference::clone);
    let kept: HashSet<&String> = pair.paths.values().collect();
    // What one column alone brings or takes with it is part of its arrival or removal.
    let target_of = |columns: &[&String]| -> Option<ChangeTarget> {
        match columns {
            [column] => kept.contains(column).then(|| pair.target.inside(column, column)),
            _ => Some(pair.target.clone()),
        }
    };
    // Old data has no value in such a column, and a key with a null in it neither repeats nor refers to anything.
    let is_new_and_empty = |path: &String| {
        !kept.contains(path) && pair.new_rows.chain(path).iter().all(|(_, column)| column.default.is_none())
    };
    primary_key(changes, pair, &old, &new);
    for (added, keys, other) in [(false, &old.unique, &new), (true, &new.unique, &old)] {
        for key in keys.difference(&other.unique) {
            let Some(target) = target_of(&key.iter().collect::<Vec<_>>()) else { continue };
            let shown = if key.len() == 1 { text(Some(true)) } else { listed(key) };
            let (before, after) = if added { (None, shown) } else { (shown, None) };
            if other.makes_unique(key) {
                changes
                    .add(Rule::EquivalentRewrite, &target, "unique", before, after)
                    .adds("another key says the same");
                continue;
            }
            let subject = listed(key).filter(|_| key.len() > 1).map(|key| key + " ").unwrap_or_default();
            let (rule, detail) = match added {
                true if key.iter().any(is_new_and_empty) => {
                    (Rule::NewColumnConstraint, "must be unique where it has values")
                }
                true => (Rule::UniqueAdded, "must now be unique"),
                false => (Rule::UniqueRemoved, "is no longer unique"),
            };
            let change = changes.add(rule, &target, "unique", before, after).says(subject + detail);
            if key.len() > 1 {
                change.columns.clone_from(key);
            }
        }
    }
    for columns in old.references.keys().chain(new.references.keys()).collect::<BTreeSet<_>>() {
        let Some(target) = target_of(&columns.iter().collect::<Vec<_>>()) else { continue };
        let targets = |side: &Guarantees| -> BTreeSet<String> {
            side.references.get(columns).into_iter().flatten().map(Reference::to_string).collect()
        };
        let (before, after) = (targets(&old), targets(&new));
        let rule = match (after.is_subset(&before), before.is_subset(&after)) {
            (true, true) => continue,
            (true, false) => Rule::ReferenceRemoved,
            (false, true) if columns.iter().any(is_new_and_empty) => Rule::NewColumnConstraint,
            (false, true) => Rule::ReferenceAdded,
            (false, false) => Rule::ReferenceChanged,
        };
        let shown = |targets: BTreeSet<String>| (!targets.is_empty()).then(|| Vec::from_iter(targets).join(" and "));
        let change = changes.add(rule, &target, "references", shown(before), shown(after));
        if let Some(list) = listed(columns).filter(|_| columns.len() > 1) {
            change.adds(format!("for {list}")).columns = columns.iter().cloned().collect();
        }
    }
}

fn primary_key(changes: &mut ChangeSet, pair: &Pair, old: &Guarantees, new: &Guarantees) {
    let rule = match (old.primary.is_empty(), new.primary.is_empty()) {
        _ if old.primary == new.primary => return,
        (true, _) if old.makes_unique(&new.primary) => Rule::MeaningStated,
        (true, _) => Rule::PrimaryKeyAdded,
        (_, true) => Rule::PrimaryKeyRemoved,
        _ => Rule::PrimaryKeyChanged,
    };
    // A consumer asks only that its key be unique.
    if changes.follows_renames || !old.makes_unique(&new.primary) {
        let (before, after) = (listed(&pair.old.primary_key), listed(&pair.new.primary_key));
        changes.add(rule, &pair.target, "semantics.primary_key", before, after).columns.clone_from(&new.primary);
    }
}
