//! Quality checks. Each is judged against all that the other version says, by its keys and its checks together.

mod entry;
mod measure;
mod proof;

use std::collections::HashMap;

pub use entry::columns_read;
pub use measure::{column_without_nulls, keeps_row_count};

use self::entry::{Entry, Names, Substance};
use self::proof::Grounds;
use super::change::{ChangeSet, ChangeTarget, describe};
use super::enforcement;
use super::table::Pair;
use super::wording::{brief, quoted};
use crate::contract::QualityCheck;
use crate::contract::diagnostics::check_path;
use crate::contract::sql::Schema;
use crate::diagnostics::rules::Rule;

pub fn compare(changes: &mut ChangeSet, pair: &Pair, tables: &[Pair]) {
    if pair.old.checks.is_empty() && pair.new.checks.is_empty() {
        return;
    }
    let (old, new) = entries(pair, tables);
    let paths = || pair.paths.iter().map(|(old, new)| (old.as_str(), new.as_str()));
    let versions = Versions {
        old: Grounds {
            rows: &pair.old_rows,
            entries: &old,
            settled_by_keys: measure::settled_by_keys(pair.old, &|path| pair.renamed(path)),
            own_paths: paths().map(|(old, new)| (new, old)).collect(),
        },
        new: Grounds {
            rows: &pair.new_rows,
            entries: &new,
            settled_by_keys: measure::settled_by_keys(pair.new, &str::to_owned),
            own_paths: paths().collect(),
        },
    };
    let target = |entry: &Entry| {
        pair.target.inside(&check_path(&entry.check.name), &format!("quality_checks.{}", brief(&entry.check.name)))
    };
    let sources = sources(&old, &new);
    let mut is_kept = vec![false; old.len()];
    for (entry, source) in new.iter().zip(sources) {
        match source {
            Some(position) => {
                is_kept[position] = true;
                versions.kept(changes, &target(entry), &old[position], entry);
            }
            None => versions.added(changes, &target(entry), entry),
        }
    }
    for (entry, _) in old.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
        versions.removed(changes, &target(entry), entry);
    }
}

/// The checks of the old version, and those of the new.
fn entries<'a>(pair: &Pair<'a>, tables: &[Pair]) -> (Vec<Entry<'a>>, Vec<Entry<'a>>) {
    let renames = tables.iter().flat_map(|table| table.paths.iter().chain([(&table.old.name, &table.new.name)]));
    let renames: HashMap<String, String> =
        renames.filter(|(old, new)| old != new).map(|(old, new)| (old.to_lowercase(), new.to_lowercase())).collect();
    let word = |word: &str| renames.get(&word.to_lowercase()).cloned().unwrap_or_else(|| word.to_lowercase());
    let old_names = Names { path: &|path| pair.renamed(path), word: &word };
    let new_names = Names { path: &str::to_owned, word: &str::to_lowercase };
    let mut old: Vec<Entry> = pair.old.checks.iter().map(|check| Entry::new(check, pair.old, &old_names)).collect();
    let new: Vec<Entry> = pair.new.checks.iter().map(|check| Entry::new(check, pair.new, &new_names)).collect();
    if renames.is_empty() {
        let catalog =
            |name: &str| tables.iter().map(|table| table.new).find(|table| table.is_called(name)).map(Schema::of);
        old.iter_mut().for_each(|entry| entry.adopt_spelling_of_same_plan(&new, &catalog));
    }
    (old, new)
}

/// For each new check, its position among the old ones: by name, or else by what it says.
fn sources(old: &[Entry], new: &[Entry]) -> Vec<Option<usize>> {
    let (mut sources, mut taken) = (vec![None; new.len()], vec![false; old.len()]);
    let keys: [fn(&Entry) -> String; 2] = [|entry| entry.check.name.clone(), |entry| entry.likeness()];
    for key in keys {
        let mut free: HashMap<String, Vec<usize>> = HashMap::new();
        for position in (0..old.len()).rev().filter(|&position| !taken[position]) {
            free.entry(key(&old[position])).or_default().push(position);
        }
        for (source, entry) in sources.iter_mut().zip(new).filter(|(source, _)| source.is_none()) {
            *source = free.get_mut(&key(entry)).and_then(Vec::pop).inspect(|&position| taken[position] = true);
        }
    }
    sources
}

struct Versions<'a> {
    old: Grounds<'a>,
    new: Grounds<'a>,
}

impl Versions<'_> {
    fn added(&self, changes: &mut ChangeSet, target: &ChangeTarget, entry: &Entry) {
        let new_column = self.old.undeclared(entry);
        let (rule, what) = match entry.substance {
            Substance::Prose(_) => (Rule::ProseChanged, "prose check"),
            _ => match (self.old.imply(entry, &self.new, None), new_column) {
                (true, None) => (Rule::EquivalentRewrite, "redundant check"),
                (true, Some(_)) => (Rule::NewColumnConstraint, "check on a new column"),
                _ if entry.only_warns() => (Rule::WarningCheckChanged, "warning check"),
                _ => (Rule::CheckAdded, "check"),
            },
        };
        let change = changes.add(rule, target, "expr", None, Some(entry.shown()));
        change.says(format!("{what} added{}", text_beside_name(entry)));
        if rule == Rule::CheckAdded {
            change.witness = self.old.witness(entry, &self.new, None, true);
        }
    }

    fn removed(&self, changes: &mut ChangeSet, target: &ChangeTarget, entry: &Entry) {
        let lost_not_null = self.old.null_let_through(entry, &self.new, None);
        let goes_with_its_column = || {
            let reads_nothing_else = entry.paths.iter().all(|path| !self.new.own_paths.contains_key(path.as_str()));
            self.new.undeclared(entry).is_some() && (reads_nothing_else || entry.row_check().is_none())
        };
        let is_implied = || match self.new.undeclared(entry) {
            // What it said about the columns that stay must still be said.
            Some(_) => self.new.imply_where_present(entry, &self.old, None),
            None => self.new.imply(entry, &self.old, None),
        };
        let (rule, what) = match entry.substance {
            Substance::Prose(_) => (Rule::ProseChanged, "prose check"),
            _ if goes_with_its_column() => (Rule::EquivalentRewrite, "check on a removed column"),
            _ if lost_not_null.is_some() && !entry.only_warns() => (Rule::NullableAdded, "check"),
            _ if is_implied() => (Rule::EquivalentRewrite, "redundant check"),
            _ if entry.only_warns() => (Rule::WarningCheckChanged, "warning check"),
            _ => (Rule::CheckRemoved, "check"),
        };
        let change = changes.add(rule, target, "expr", Some(entry.shown()), None);
        change.says(format!("{what} removed{}", text_beside_name(entry)));
        if let (Rule::NullableAdded, Some(path)) = (rule, lost_not_null) {
            change.adds(format!("`{path}` may now be null"));
        }
        if !change.forward {
            change.witness = self.new.witness(entry, &self.old, None, false);
        }
    }

    fn kept(&self, changes: &mut ChangeSet, target: &ChangeTarget, old: &Entry, new: &Entry) {
        let QualityCheck { name, kind: _, severity, tolerance, description, metadata } = old.check;
        // An unnamed check goes by its text.
        let is_named = |entry: &Entry| !entry.shown().ends_with(entry.check.name.trim());
        if is_named(old) || is_named(new) {
            changes.differing(
                Rule::AnnotationChanged,
                target,
                "name",
                &Some(name.clone()),
                &Some(new.check.name.clone()),
            );
        }
        let enforcements = ((*severity, tolerance), (new.check.severity, &new.check.tolerance));
        if let (Substance::Prose(before), Substance::Prose(after)) = (&old.substance, &new.substance) {
            changes.prose(Rule::ProseChanged, target, "description", Some(before), Some(after));
            if enforcements.0 != enforcements.1 {
                changes
                    .add(Rule::ProseChanged, target, "severity", None, None)
                    .says("the severity or tolerance of a prose check changed");
            }
        } else {
            if !old.is_same(new) {
                self.rewritten(changes, target, old, new);
            }
            if enforcements.0 != enforcements.1 {
                let guarantees = self.old.null_let_through(old, &self.new, None).is_some();
                enforcement::compare(changes, target, enforcements.0, enforcements.1, guarantees);
            }
        }
        changes.prose(
            Rule::DescriptionChanged,
            target,
            "description",
            description.as_deref(),
            new.check.description.as_deref(),
        );
        changes.metadata(target, metadata, &new.check.metadata);
    }

    /// One check, which says something else in each version.
    fn rewritten(&self, changes: &mut ChangeSet, target: &ChangeTarget, old: &Entry, new: &Entry) {
        let backward = self.old.imply(new, &self.new, Some(old));
        let forward_where_present = || self.new.imply_where_present(old, &self.old, Some(new));
        let forward = self.new.imply(old, &self.old, Some(new))
            && (self.new.undeclared(old).is_none() || forward_where_present());
        // A check does not run without its columns, so one that reads another column may run on other data.
        let runs_on_other_data = (!backward && self.old.imply_where_present(new, &self.new, Some(old)))
            || (!forward && forward_where_present());
        let refused = if backward { None } else { self.old.witness(new, &self.new, Some(old), true) };
        let let_through = if forward { None } else { self.new.witness(old, &self.old, Some(new), false) };
        let lost_not_null = if forward { None } else { self.old.null_let_through(old, &self.new, Some(new)) };
        let rule = match (&old.substance, &new.substance) {
            _ if backward && forward && self.old.undeclared(new).is_some() => Rule::NewColumnConstraint,
            _ if backward && forward => Rule::EquivalentRewrite,
            _ if old.only_warns() && new.only_warns() => Rule::WarningCheckChanged,
            _ if backward && lost_not_null.is_some() => Rule::NullableAdded,
            (Substance::Prose(_), _) => Rule::CheckAdded,
            (_, Substance::Prose(_)) => Rule::CheckRemoved,
            _ if backward => Rule::CheckLoosened,
            _ if forward => Rule::CheckTightened,
            (Substance::Measure(before), Substance::Measure(after)) if before.what == after.what => Rule::CheckChanged,
            _ if runs_on_other_data || (refused.is_some() && let_through.is_some()) => Rule::CheckChanged,
            _ => Rule::Undecided,
        };
        let (before, after) = (old.shown(), new.shown());
        let detail = describe("check", Some(&before), Some(&after));
        let change = changes.add(rule, target, "expr", Some(before), Some(after)).says(detail);
        if rule == Rule::WarningCheckChanged {
            change.adds("it only warns");
            return;
        }
        change.witness = refused.or(let_through);
        if let Some(path) = lost_not_null {
            change.adds(format!("`{path}` may now be null"));
        }
        if runs_on_other_data {
            change.adds("the two read different columns, and a check does not run where one of its columns is absent");
        }
        if rule == Rule::Undecided {
            change.adds("undecided, as neither is proven to imply the other, so it counts as MAJOR");
        }
    }
}

/// What a check says, to follow its name in a message, unless that is its name.
fn text_beside_name(entry: &Entry) -> String {
    let text = entry.shown();
    if text == entry.check.name { String::new() } else { format!(": {}", quoted(&text)) }
}
