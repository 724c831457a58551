//! Columns, at any depth: those that come, go or are renamed, and the keys of those that stay.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use super::change::{ChangeSet, ChangeTarget, text};
use super::pairing::{Link, Pairing};
use super::retirement::{self, Part, Retired, in_force};
use super::rows::RowRules;
use super::witness::Cell;
use super::{enforcement, meaning, physical, presence, values, wording};
use crate::contract::{Classification, Column, Deprecation, Step, Table, Timezone, Type, UndeclaredColumns, Zone};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::{REDACTED, squash};

/// What is in force at one place in one version.
#[derive(Clone)]
pub struct Side<'a> {
    table: &'a Table,
    path: String,
    zone: Zone,
    timezone: Option<&'a Timezone>,
    /// The highest of the column's own and those around it.
    classification: Classification,
    retired: Vec<(Part, Deprecation)>,
}

impl<'a> Side<'a> {
    pub fn around(table: &'a Table, retired: Vec<(Part, Deprecation)>) -> Self {
        let timezone = table.timezone.as_ref();
        Side {
            table,
            path: String::new(),
            zone: table.zone(),
            timezone,
            classification: Classification::Public,
            retired,
        }
    }

    fn enter(&self, step: Step, column: &'a Column) -> Self {
        let path = step.path(&self.path, &column.name);
        let part = Part { table: self.table.name.clone(), path: path.clone() };
        Side {
            table: self.table,
            path,
            zone: column.zone(self.zone),
            timezone: column.timezone.as_ref().or(self.timezone),
            classification: self.classification.max(column.classification.unwrap_or(Classification::Public)),
            retired: in_force(part, &column.deprecated, &self.retired),
        }
    }
}

pub struct Comparison<'c, 'l> {
    changes: &'c mut ChangeSet<'l>,
    table: &'c ChangeTarget,
    /// The new path of each old column that stays.
    pub paths: HashMap<String, String>,
    /// The columns that are a key on their own, in either version.
    keys: HashSet<String>,
    old_rows: &'c RowRules<'c>,
    new_rows: &'c RowRules<'c>,
}

impl<'c, 'l> Comparison<'c, 'l> {
    pub fn new(
        changes: &'c mut ChangeSet<'l>,
        table: &'c ChangeTarget,
        old_rows: &'c RowRules,
        new_rows: &'c RowRules,
    ) -> Self {
        let keys = [old_rows.table, new_rows.table]
            .into_iter()
            .flat_map(|table| table.unique.iter().chain([&table.primary_key]));
        let keys = keys.filter(|key| key.len() == 1).flatten().cloned().collect();
        Comparison { changes, table, paths: HashMap::new(), keys, old_rows, new_rows }
    }

    fn target(&self, side: &Side) -> ChangeTarget {
        self.table.inside(&side.path, &side.path)
    }

    pub fn fields<'a>(&mut self, around_old: &Side<'a>, old: &'a [Column], around_new: &Side<'a>, new: &'a [Column]) {
        let pairing = Pairing::new(old, new, self.changes.follows_renames);
        let undeclared = UndeclaredColumns::new(&pairing.suspects(old));
        for (column, source) in new.iter().zip(&pairing.sources) {
            let side = around_new.enter(Step::Field, column);
            match *source {
                None => self.added(&side, column, around_old.table.strict, &undeclared),
                Some((place, link)) => {
                    self.kept((&around_old.enter(Step::Field, &old[place]), &old[place]), (&side, column), link)
                }
            }
        }
        for column in pairing.gone().map(|position| &old[position]) {
            self.removed(around_old, column, around_new, around_new.table.strict);
        }
    }

    /// `strict` says that the new version refuses data that still has the column.
    fn removed<'a>(&mut self, around_old: &Side<'a>, column: &'a Column, around_new: &Side, strict: bool) {
        let side = around_old.enter(Step::Field, column);
        let location = self.changes.new.locate(&self.table.table, &around_new.path, "schema");
        let change = self.changes.add(Rule::ColumnRemoved, &self.target(&side), "", text(Some(column.domain.ty)), None);
        change.says("column removed");
        if strict {
            change.adds("the table is strict, so data that still has it fails");
        }
        let retired = Retired::new(side.retired, column.walk(side.path));
        (change.backward, change.location, change.retired) = (!strict, location, Some(retired));
    }

    fn added(&mut self, side: &Side, column: &Column, old_is_strict: bool, removed: &UndeclaredColumns) {
        let is_unique = column.unique || self.keys.contains(&side.path);
        let (rule, how) = match &column.default {
            _ if !column.may_be_absent() => (Rule::MandatoryColumnAdded, "mandatory".into()),
            Some(_) if is_unique => (Rule::MandatoryColumnAdded, "unique, which its default cannot be".into()),
            Some(_) if column.references.is_some() => {
                (Rule::MandatoryColumnAdded, "with a reference, which its default may not meet".into())
            }
            Some(default) => (Rule::ColumnAdded, format!("default {}", wording::brief(&default.text))),
            None if column.nullable => (Rule::ColumnAdded, "nullable".into()),
            None => (Rule::ColumnAdded, "optional".into()),
        };
        let change = self.changes.add(rule, &self.target(side), "", None, text(Some(column.domain.ty)));
        change.says(format!("column added ({}, {how})", column.domain.ty)).forward = !old_is_strict;
        if old_is_strict {
            change.adds("the old table is strict, so it refuses the column");
        }
        if let Some(other) = removed.like(column).filter(|_| rule == Rule::ColumnAdded && column.optional != Some(true))
        {
            let concern = format!("it looks like the removed `{other}`, so validate fails data that has only that one");
            let help = format!("add `renamed_from: {other}` if it is a rename, or `optional: true` if it is not");
            self.changes.caution(Rule::LookalikeColumn, &concern, &help);
        }
    }

    fn kept<'a>(&mut self, (was, old): (&Side<'a>, &'a Column), (now, new): (&Side<'a>, &'a Column), link: Link) {
        self.paths.insert(was.path.clone(), now.path.clone());
        let Column {
            // Compared with the table's keys.
            unique: _,
            references: _,
            // Compared by `presence`, `values`, `labels` and `classification`.
            classification: _,
            nullable: _,
            optional: _,
            default: _,
            domain: _,
            date_format: _,
            name: _,
            physical_name: _,
            id: _,
            added_in: _,
            renamed_from: _,
            migrate: _,
            items,
            keys,
            fields,
            severity,
            tolerance,
            timezone,
            timestamp_kind,
            unit,
            description,
            examples,
            deprecated,
            metadata,
        } = old;
        let target = &self.target(now);
        let old_cell = Cell { rows: self.old_rows, path: &was.path, column: old, zone: was.zone, also: None };
        let new_cell = Cell { rows: self.new_rows, path: &now.path, column: new, zone: now.zone, also: None };
        labels(self.changes, target, (old, new), link, &was.retired);
        let comparable = values::compare(self.changes, target, old_cell, new_cell);
        presence::compare(self.changes, target, old_cell, new_cell);
        let guarantees = (!old.nullable && !new.nullable)
            || (old.references.is_some() && new.references.is_some())
            || (old.domain.unique_items && new.domain.unique_items)
            || ((old.unique || self.keys.contains(&was.path)) && (new.unique || self.keys.contains(&now.path)));
        enforcement::compare(self.changes, target, (*severity, tolerance), (new.severity, &new.tolerance), guarantees);
        meaning::stated(self.changes, Rule::UnitChanged, (target, "unit"), (unit, &new.unit), wording::same_unit);
        meaning::timestamp_kind(self.changes, target, *timestamp_kind, new.timestamp_kind);
        let shifts_rules = match (was.timezone, now.timezone) {
            (None, Some(first)) => meaning::first_timezone(self.changes, target, first, old_cell, new_cell),
            _ => false,
        };
        if *timezone != new.timezone && !shifts_rules {
            meaning::timezone(self.changes, target, "timezone", was.timezone, now.timezone);
        }
        retirement::compare(self.changes, target, deprecated, &new.deprecated);
        self.changes.prose(
            Rule::DescriptionChanged,
            target,
            "description",
            description.as_deref(),
            new.description.as_deref(),
        );
        if *examples != new.examples {
            // Examples are often copied from real rows.
            let hidden = was.classification.max(now.classification).is_sensitive()
                || old.holds_sensitive()
                || new.holds_sensitive();
            let shown = |examples: &Vec<serde_json::Value>| {
                (!examples.is_empty())
                    .then(|| if hidden { REDACTED.into() } else { serde_json::json!(examples).to_string() })
            };
            self.changes.add(Rule::ExamplesChanged, target, "examples", shown(examples), shown(&new.examples));
        }
        let first = self.changes.list.len();
        self.changes.metadata(target, metadata, &new.metadata);
        classification(self.changes, target, (was, old), (now, new), first);
        physical::compare(self.changes, target, (&was.table.name, &was.path), (old, new), first);
        // `any` still takes the old values, but it promises nothing about what is inside them.
        let is_now_untyped = new.domain.ty == Type::Any;
        if comparable || is_now_untyped {
            self.element(Step::Keys, (was, keys.as_deref()), (now, new.keys.as_deref()));
            self.element(Step::Items, (was, items.as_deref()), (now, new.items.as_deref()));
        }
        if is_now_untyped {
            fields.iter().for_each(|field| self.removed(was, field, now, false));
        } else if comparable && !(fields.is_empty() && new.fields.is_empty()) {
            self.fields(was, fields, now, &new.fields);
        }
    }

    /// The items of a list, or the keys or values of a map. Left undeclared, they may be anything.
    fn element(&mut self, step: Step, (was, old): (&Side, Option<&Column>), (now, new): (&Side, Option<&Column>)) {
        if old.is_some() || new.is_some() {
            let anything = Column { nullable: true, ..Column::default() };
            let (old, new) = (old.unwrap_or(&anything), new.unwrap_or(&anything));
            self.kept((&was.enter(step, old), old), (&now.enter(step, new), new), Link::Name);
        }
    }
}

/// The column's names, and its notes about its own history.
fn labels(
    changes: &mut ChangeSet,
    target: &ChangeTarget,
    (old, new): (&Column, &Column),
    link: Link,
    retired: &[(Part, Deprecation)],
) {
    let (was, now) = (old.data_name(), new.data_name());
    if was == now {
        changes.differing(Rule::AnnotationChanged, target, "name", &Some(old.name.clone()), &Some(new.name.clone()));
        let sources = |column: &Column| Some(column.renamed_from.join(", ")).filter(|names| !names.is_empty());
        changes.differing(Rule::AnnotationChanged, target, "renamed_from", &sources(old), &sources(new));
        changes.differing(Rule::AnnotationChanged, target, "migrate", &old.migrate, &new.migrate);
    } else {
        let rule = if link == Link::Guess { Rule::ColumnLikelyRenamed } else { Rule::ColumnRenamed };
        let change = changes.add(rule, target, "name", Some(was.into()), Some(now.into()));
        change.retired = Some(Retired::new(retired.to_vec(), Vec::new()));
        match link {
            Link::Guess => change.says(format!("likely renamed from `{was}`; add `renamed_from: {was}` to confirm it")),
            _ => change.says(format!("renamed from `{was}`")),
        };
        if let Some(expression) = new.migrate.as_ref().filter(|_| old.migrate != new.migrate) {
            change.adds(format!("migrates as {}", wording::brief(expression)));
        }
    }
    changes.differing(Rule::AnnotationChanged, target, "id", &old.id, &new.id);
    changes.differing(Rule::AnnotationChanged, target, "added_in", &old.added_in, &new.added_in);
}

/// The column's changes of metadata start at `first`, and may include an ODCS classification that cvc does not know.
/// A column is judged by the classification in force, so one that moves to a struct around it stays as it was.
fn classification(
    changes: &mut ChangeSet,
    target: &ChangeTarget,
    (was, old): (&Side, &Column),
    (now, new): (&Side, &Column),
    first: usize,
) {
    const KEY: &str = "classification";
    let name = |column: &Column| text(column.classification.map(Classification::name));
    let word = |column: &Column| text(column.metadata.get(KEY).and_then(|word| word.as_str())).or(name(column));
    let is_reworded = word(old).map(|word| squash(&word)) != word(new).map(|word| squash(&word));
    let are_confidential = [old, new].iter().all(|column| column.classification == Some(Classification::Confidential));
    let rule = match was.classification.cmp(&now.classification) {
        Ordering::Less => Rule::ClassificationRaised,
        Ordering::Greater => Rule::ClassificationLowered,
        // Every word that cvc does not know is read as this.
        Ordering::Equal if are_confidential && is_reworded => {
            changes.list.extract_if(first.., |change| change.key == KEY).for_each(drop);
            let change = changes.add(Rule::Undecided, target, KEY, word(old), word(new));
            change.adds("undecided, as cvc cannot tell which is higher, so it counts as MAJOR");
            (change.backward, change.forward) = (true, true);
            return;
        }
        Ordering::Equal => Rule::AnnotationChanged,
    };
    changes.differing(rule, target, KEY, &name(old), &name(new));
}
