//! What data that passes one version does under a check of the other.

use std::collections::{BTreeSet, HashMap};

use super::entry::{Entry, Substance};
use super::measure::{Measure, column_without_nulls};
use crate::contract::domain::ValueRule;
use crate::diff::change::Witness;
use crate::diff::rows::{self, Claim, RowCheck, RowRules, Subject};
use crate::diff::witness::{self, Cell};

/// One version of a table, as grounds for the checks of the other.
pub struct Grounds<'a> {
    pub rows: &'a RowRules<'a>,
    pub entries: &'a [Entry<'a>],
    pub settled_by_keys: HashMap<String, Measure>,
    /// For each path of the other version that this one has too, its name here.
    pub own_paths: HashMap<&'a str, &'a str>,
}

impl Grounds<'_> {
    /// A path of the other version under its name here. One that this version lacks gets a name that no column has.
    fn own_path(&self, path: &str) -> String {
        self.own_paths.get(path).map_or_else(|| format!("{path} (undeclared)"), |own| (*own).to_owned())
    }

    /// The first column or field that a check of the other version reads and this version does not declare.
    pub fn undeclared<'e>(&self, entry: &'e Entry) -> Option<&'e String> {
        entry.paths.iter().find(|path| !self.own_paths.contains_key(path.as_str()))
    }

    /// Whether all data that passes this version passes `entry`, which is a check of `other`. `earlier` is the same
    /// check in this version: it counts even if it forgives some rows, as its tolerance is compared apart.
    pub fn imply(&self, entry: &Entry, other: &Grounds, earlier: Option<&Entry>) -> bool {
        self.prove(entry, other, earlier, false)
    }

    /// The same for data that has every column that either of the two checks reads.
    pub fn imply_where_present(&self, entry: &Entry, other: &Grounds, earlier: Option<&Entry>) -> bool {
        self.prove(entry, other, earlier, true)
    }

    fn prove(&self, entry: &Entry, other: &Grounds, earlier: Option<&Entry>, all_present: bool) -> bool {
        let mut own = self.entries.iter().filter(|own| own.forgives_nothing()).chain(earlier);
        match &entry.substance {
            Substance::Prose(_) => true,
            Substance::Foreign(_) => own.any(|own| own.is_same(entry)),
            Substance::Measure(needed) => {
                let implies = |own: &Entry| matches!(&own.substance, Substance::Measure(own) if own.implies(needed));
                (!all_present && self.lacks_a_column(entry, other))
                    || self.settled_by_keys.get(&needed.what).is_some_and(|known| known.implies(needed))
                    || own.any(implies)
                    || column_without_nulls(entry.check, other.rows.table).is_some_and(|path| self.has_no_nulls(&path))
            }
            Substance::Row { check, .. } => {
                let earlier = earlier.and_then(Entry::row_check);
                let mut paths: BTreeSet<String> = check.paths.iter().map(|path| self.own_path(path)).collect();
                paths.extend(earlier.iter().flat_map(|earlier| earlier.paths.clone()));
                let mut claims = vec![!check.passes(&|path| self.own_path(path))];
                claims.extend(check.paths.iter().map(|path| self.if_undeclared(path, other, all_present)));
                claims.extend(earlier.map(|earlier| earlier.passes(&str::to_owned)));
                if all_present {
                    claims.extend(earlier.iter().flat_map(|it| &it.columns).map(|column| !Claim::unread(&column.name)));
                }
                self.rows.rules_out(Claim::all(claims), &paths)
            }
        }
    }

    /// Whether this version allows neither null nor NaN at a `path` of the other.
    fn has_no_nulls(&self, path: &str) -> bool {
        let path = self.own_path(path);
        Cell::at(self.rows, &path)
            .is_some_and(|cell| cell.rules_out(Claim::any([Claim::null(&path), rows::is_nan(&path, cell.column)])))
    }

    /// Whether this version's data lacks a column without which `other` does not run its check.
    fn lacks_a_column(&self, entry: &Entry, other: &Grounds) -> bool {
        let roots = entry.paths.iter().filter_map(|path| other.rows.chain(path).into_iter().next());
        roots.into_iter().any(|(root, column)| column.default.is_none() && !self.own_paths.contains_key(root.as_str()))
    }

    /// What `other` finds at its `path` in this version's data, which has only the columns that it declares: the
    /// default, or else nothing. With `as_null`, an absent column counts as a column of nulls.
    fn if_undeclared(&self, path: &str, other: &Grounds, as_null: bool) -> Claim {
        let chain = other.rows.chain(path);
        let Some(depth) = chain.iter().position(|(path, _)| !self.own_paths.contains_key(path.as_str())) else {
            return Claim::constant(true);
        };
        let (outermost, own_path) = (chain[depth].1, self.own_path(path));
        match &outermost.default {
            None if depth == 0 && !as_null => Claim::unread(&self.own_path(&chain[0].0)),
            None => Claim::null(&own_path),
            Some(default) if chain.len() == 1 => {
                let is_default = ValueRule::Allowed(std::slice::from_ref(default));
                Claim::all([
                    !Claim::null(&own_path),
                    Claim::keeps(Subject::Column(own_path), outermost.domain.ty, is_default),
                ])
            }
            Some(_) => Claim::constant(true),
        }
    }

    /// A path at which `entry`, a check of this version, refuses null, while `other` and its `later` form of the check
    /// let one through.
    pub fn null_let_through(&self, entry: &Entry, other: &Grounds, later: Option<&Entry>) -> Option<String> {
        let is_lost = |path: &&String| {
            let Some(&theirs) = other.own_paths.get(path.as_str()) else { return false };
            // Where a key said the same, the column reports the loss.
            let by_key = self.rows.chain(path).last().is_some_and(|(_, column)| !column.nullable);
            if by_key || !self.refuses_null(entry, path) || later.is_some_and(|later| other.refuses_null(later, theirs))
            {
                return false;
            }
            let are_present = entry.paths.iter().map(|path| other.rows.has(&other.own_path(path)));
            let is_null = Claim::all(are_present.chain([Claim::null(theirs)]));
            !other.rows.rules_out(is_null, &BTreeSet::from([theirs.to_owned()]))
        };
        entry.paths.iter().find(is_lost).map(|path| other.own_path(path))
    }

    /// Whether a check of this version, by itself, fails each row that is null at `path`.
    fn refuses_null(&self, entry: &Entry, path: &str) -> bool {
        match entry.row_check() {
            Some(check) => self.rows.is_impossible(&Claim::all([Claim::null(path), check.condition(&str::to_owned)])),
            None => column_without_nulls(entry.check, self.rows.table).is_some_and(|column| column == path),
        }
    }

    /// A value that passes this version, `earlier` included, and fails `entry`, which is a check of `other` on one column.
    /// `is_old` says which version this is.
    pub fn witness(&self, entry: &Entry, other: &Grounds, earlier: Option<&Entry>, is_old: bool) -> Option<Witness> {
        let check = entry.row_check()?;
        let (their_path, earlier) = (check.only_path()?, earlier.and_then(Entry::row_check));
        let path = *self.own_paths.get(their_path)?;
        let own = Cell { also: earlier.filter(|it| it.only_path() == Some(path)), ..Cell::at(self.rows, path)? };
        let theirs = Cell { also: Some(check), ..Cell::at(other.rows, their_path)? };
        let passes_here = own.also.map(|earlier| earlier.condition(&str::to_owned));
        let fails_there = !check.condition(&|path| self.own_path(path));
        let claim = Claim::all([Claim::within(path, &own.column.domain), fails_there].into_iter().chain(passes_here));
        let avoid = witness::null_spellings(own, theirs);
        // A function's arguments are not searched, so the constants beside it are tried too.
        let constants = [check].into_iter().chain(own.also).flat_map(RowCheck::constants).flat_map(witness::neighbours);
        let values = self.rows.examples(claim, path, &avoid).chain(constants);
        let texts = witness::null_text(own, theirs).into_iter().chain(values.filter_map(|value| own.spell(&value)));
        let texts = texts.filter(|text| own.accepts(text) == Some(true) && theirs.fails_check(check, text));
        if is_old { witness::first(own, theirs, texts) } else { witness::first(theirs, own, texts) }
    }
}
