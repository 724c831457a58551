//! What one version of a table says about each row, by its columns' keys and its `expr` checks together.
//!
//! ```text
//! keys, and each check's tree ─ translate.rs ─▶ claim.rs ─ solve.rs ─▶ a proof, or a value to try as a witness
//! ```

mod check;
mod claim;
mod solve;
mod translate;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use check::RowCheck;
pub use claim::{Claim, Subject};
pub use translate::literal;

use self::solve::{Solution, Solver};
use super::checks::column_without_nulls;
use crate::contract::domain::ValueRule;
use crate::contract::{CheckKind, Column, Table, Type, Value};

/// The checks that one proof may build on.
const MAX_PREMISES: usize = 40;

/// The values that are offered for one witness.
const MAX_EXAMPLES: usize = 12;

pub struct RowRules<'a> {
    pub table: &'a Table,
    /// The checks that forgive nothing.
    checks: Vec<RowCheck<'a>>,
    /// For each top-level column, the positions in `checks` of those that read it.
    readers: HashMap<&'a str, Vec<usize>>,
    /// The columns in which a metric allows no null.
    counted: HashSet<String>,
}

impl<'a> RowRules<'a> {
    pub fn of(table: &'a Table) -> Self {
        let mut rules = RowRules { table, checks: Vec::new(), readers: HashMap::new(), counted: HashSet::new() };
        for check in table.checks.iter().filter(|check| check.severity.forgives_nothing(check.tolerance.as_ref())) {
            rules.counted.extend(column_without_nulls(check, table));
            let CheckKind::Row(expression) = &check.kind else { continue };
            let check = RowCheck::new(expression, table);
            for column in &check.columns {
                rules.readers.entry(&column.name).or_default().push(rules.checks.len());
            }
            rules.checks.push(check);
        }
        rules
    }

    /// The columns from the table's own down to the one at `path`, each with its path. It is empty if there is no such
    /// column, or if it is inside a list or a map.
    pub fn chain(&self, path: &str) -> Vec<(String, &'a Column)> {
        let (mut chain, mut columns, mut rest) = (Vec::new(), &self.table.columns, path);
        loop {
            if let Some(column) = columns.iter().find(|column| column.name == rest) {
                chain.push((path.to_owned(), column));
                return chain;
            }
            let around = |column: &'a Column| Some((column, rest.strip_prefix(&column.name)?.strip_prefix('.')?));
            let Some((column, inner)) = columns.iter().find_map(around) else { return Vec::new() };
            chain.push((path[..path.len() - inner.len() - 1].to_owned(), column));
            (columns, rest) = (&column.fields, inner);
        }
    }

    /// The checks that forgive nothing and read `path`.
    pub fn checks_on(&self, path: &str) -> Vec<&RowCheck<'a>> {
        if self.checks.is_empty() {
            return Vec::new();
        }
        let positions = self.chain(path).first().and_then(|(root, _)| self.readers.get(root.as_str()));
        let readers = positions.into_iter().flatten().map(|&position| &self.checks[position]);
        readers.filter(|check| check.paths.contains(path)).collect()
    }

    /// Whether a metric allows no null, and so no NaN, at `path`.
    pub fn counts_no_nulls(&self, path: &str) -> bool {
        self.counted.contains(path)
    }

    /// The row has the column at `path`, though perhaps as a null: it is not absent, and no struct around it is null.
    pub fn has(&self, path: &str) -> Claim {
        let chain = self.chain(path);
        let is_read = chain.first().map(|(root, _)| !Claim::unread(root));
        Claim::all(is_read.into_iter().chain(chain.iter().rev().skip(1).map(|(outer, _)| !Claim::null(outer))))
    }

    /// Whether it is proven that no row which passes this version meets `claim`, which is about `paths`.
    pub fn rules_out(&self, claim: Claim, paths: &BTreeSet<String>) -> bool {
        self.is_impossible(&Claim::all([claim, self.premises(paths)]))
    }

    /// Whether it is proven that no row at all, with values of this version's types, meets `claim`.
    pub fn is_impossible(&self, claim: &Claim) -> bool {
        matches!(Solver::new(&|path| self.type_at(path)).solve(claim), Solution::Impossible)
    }

    /// Values at `path` that may pass this version and meet `claim`. Each has to be tried, as a claim does not hold all
    /// that a function does.
    pub fn examples(&self, claim: Claim, path: &str, avoid: &[String]) -> impl Iterator<Item = Value> {
        let (subject, mut given) = (Subject::Column(path.into()), Vec::new());
        let premises = self.premises(&BTreeSet::from([path.to_owned()]));
        let wanted = Claim::all([self.has(path), !Claim::null(path), claim, premises]);
        let next = move || {
            let is_new = Claim::keeps(subject.clone(), Type::Any, ValueRule::Forbidden(&given));
            let (claim, type_of) = (Claim::all([is_new, wanted.clone()]), |path: &str| self.type_at(path));
            let mut solver = Solver::new(&type_of);
            let Solution::Possible(assumed) = solver.solve(&claim) else { return None };
            let value = solver.value(&subject, &assumed, avoid)?;
            given.push(literal(value.clone()));
            Some(value)
        };
        std::iter::from_fn(next).take(MAX_EXAMPLES)
    }

    fn type_at(&self, path: &str) -> Option<Type> {
        self.chain(path).last().map(|(_, column)| column.domain.ty)
    }

    /// What holds of `paths` in each row that passes: their keys, the checks that read them, and the keys of what else
    /// those checks read.
    fn premises(&self, paths: &BTreeSet<String>) -> Claim {
        let roots = paths.iter().filter_map(|path| self.chain(path).into_iter().next());
        let positions: BTreeSet<usize> =
            roots.filter_map(|(root, _)| self.readers.get(root.as_str())).flatten().copied().collect();
        let mut checks: Vec<&RowCheck> = positions.into_iter().map(|position| &self.checks[position]).collect();
        checks.sort_by_key(|check| check.paths.difference(paths).count());
        checks.truncate(MAX_PREMISES);
        let others: BTreeSet<&String> = checks.iter().flat_map(|check| check.paths.difference(paths)).collect();
        let own_keys = paths.iter().map(|path| self.keys(path));
        let passed = checks.iter().map(|check| check.passes(&str::to_owned));
        Claim::all(own_keys.chain(passed).chain(others.into_iter().map(|path| self.keys(path))))
    }

    /// What the keys of the column at `path`, and of the structs around it, say of each row.
    fn keys(&self, path: &str) -> Claim {
        let chain = self.chain(path);
        let Some((root, outermost)) = chain.first() else { return Claim::constant(true) };
        let each = chain.iter().enumerate().map(|(depth, (path, column))| match depth {
            0 => own_keys(path, column, column.nullable),
            // A struct that lacks a field has a null there, and so does a struct that is null.
            _ => Claim::null(&chain[depth - 1].0)
                .choose(Claim::null(path), own_keys(path, column, column.nullable || column.may_be_absent())),
        });
        let is_counted = self.counts_no_nulls(root).then(|| Claim::all([!Claim::null(root), !is_nan(root, outermost)]));
        let each = Claim::all(each.chain(is_counted));
        match (outermost.severity.forgives_nothing(outermost.tolerance.as_ref()), outermost.may_be_absent()) {
            (true, false) => Claim::all([!Claim::unread(root), each]),
            (true, true) if outermost.default.is_some() => each,
            _ => Claim::any([Claim::unread(root), each]),
        }
    }
}

fn own_keys(path: &str, column: &Column, takes_null: bool) -> Claim {
    if !column.severity.forgives_nothing(column.tolerance.as_ref()) {
        return Claim::constant(true);
    }
    let takes_value = Claim::all([
        Claim::within(path, &column.domain),
        Claim::any([Claim::constant(column.nullable), !is_nan(path, column)]),
    ]);
    Claim::any([Claim::all([Claim::constant(takes_null), Claim::null(path)]), takes_value])
}

/// The column at `path` holds NaN, which `nullable: false` refuses as it does null.
pub fn is_nan(path: &str, column: &Column) -> Claim {
    let (ty, nan) = (column.domain.ty, [literal(Value::Float(f64::NAN))]);
    match ty {
        Type::Float { .. } | Type::Number => Claim::keeps(Subject::Column(path.into()), ty, ValueRule::Allowed(&nan)),
        _ => Claim::constant(false),
    }
}
