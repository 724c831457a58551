//! A quality check in terms that both versions share.

use super::measure::{Measure, Scale, plain_count};
use crate::contract::sql::{self, Query};
use crate::contract::{CheckKind, Condition, QualityCheck, Severity, Table, filter};
use crate::diff::rows::{Claim, RowCheck};

/// Where the metadata of a check that cvc cannot run says what another tool would run.
const FOREIGN_KEYS: [&str; 2] = ["engine", "implementation"];

pub struct Entry<'a> {
    pub check: &'a QualityCheck,
    pub substance: Substance<'a>,
    /// The paths that it reads from its own table, under their own names.
    pub paths: Vec<String>,
}

/// What a check demands. Claims and texts have the new version's names.
pub enum Substance<'a> {
    Row { check: RowCheck<'a>, condition: Claim, spelling: String },
    Measure(Measure),
    Prose(&'a str),
    Foreign(String),
}

/// How one version's names become the new version's.
pub struct Names<'a> {
    /// For a path in the check's own table.
    pub path: &'a dyn Fn(&str) -> String,
    /// For any word of a query.
    pub word: &'a dyn Fn(&str) -> String,
}

impl<'a> Entry<'a> {
    pub fn new(check: &'a QualityCheck, table: &'a Table, names: &Names) -> Self {
        if let Some((metric, percent, conditions)) = plain_count(check, table) {
            let substance = Substance::Measure(Measure::of_metric(&metric, percent, conditions, names.path));
            return Entry { check, substance, paths: metric.columns().to_vec() };
        }
        let (substance, paths) = match &check.kind {
            CheckKind::Row(expression) => {
                let check = RowCheck::new(expression, table);
                let (condition, spelling) = (check.condition(names.path), check.spelling(names.path));
                let paths = check.paths.iter().cloned().collect();
                (Substance::Row { check, condition, spelling }, paths)
            }
            CheckKind::Query { query, conditions } => {
                let (what, conditions) = (query.spelling(names.word), conditions.clone());
                (Substance::Measure(Measure { what, scale: Scale::AnyNumber, conditions }), columns_read(query, table))
            }
            CheckKind::NamedMetric { metric, conditions } => {
                let measure = Measure::of_named_metric(&metric.definition, conditions, table, names.path);
                (Substance::Measure(measure), columns_read(&metric.query, table))
            }
            CheckKind::Metric { metric, percent, conditions } => (
                Substance::Measure(Measure::of_metric(metric, *percent, conditions, names.path)),
                metric.columns().to_vec(),
            ),
            CheckKind::Prose(text) => (Substance::Prose(text), Vec::new()),
            CheckKind::Foreign { reason } => (
                Substance::Foreign(format!("{reason} {:?}", FOREIGN_KEYS.map(|key| check.metadata.get(key)))),
                Vec::new(),
            ),
        };
        Entry { check, substance, paths }
    }

    /// A query may differ in aliases, brackets or the schema before a table, and still have the plan of one in `new`.
    pub fn adopt_spelling_of_same_plan(&mut self, new: &[Entry], catalog: &dyn Fn(&str) -> Option<sql::Schema>) {
        let (CheckKind::Query { query, .. }, Substance::Measure(own)) = (&self.check.kind, &mut self.substance) else {
            return;
        };
        let mut queries = new.iter().filter_map(|entry| match (&entry.check.kind, &entry.substance) {
            (CheckKind::Query { query, .. }, Substance::Measure(measure)) => Some((query, &measure.what)),
            _ => None,
        });
        if queries.clone().all(|(_, what)| *what != own.what)
            && let Ok(plan) = query.bind(catalog)
            && let Some((_, what)) = queries.find(|(other, _)| other.tree() == Ok(&plan))
        {
            own.what.clone_from(what);
        }
    }

    pub fn forgives_nothing(&self) -> bool {
        self.check.severity.forgives_nothing(self.check.tolerance.as_ref())
    }

    pub fn only_warns(&self) -> bool {
        self.check.severity == Severity::Warning
    }

    pub fn row_check(&self) -> Option<&RowCheck<'a>> {
        if let Substance::Row { check, .. } = &self.substance { Some(check) } else { None }
    }

    /// The same for checks that are probably one, under two names.
    pub fn likeness(&self) -> String {
        match &self.substance {
            Substance::Row { spelling: text, .. } | Substance::Foreign(text) => text.clone(),
            Substance::Measure(measure) => measure.what.clone(),
            Substance::Prose(text) => (*text).to_owned(),
        }
    }

    /// Whether the two demand the same, with no need for a proof.
    pub fn is_same(&self, other: &Entry) -> bool {
        match (&self.substance, &other.substance) {
            (Substance::Row { spelling, condition, .. }, Substance::Row { spelling: theirs, condition: same, .. }) => {
                spelling == theirs || condition == same
            }
            (Substance::Measure(own), Substance::Measure(theirs)) => own == theirs,
            (Substance::Prose(own), Substance::Prose(theirs)) => own == theirs,
            (Substance::Foreign(own), Substance::Foreign(theirs)) => own == theirs,
            _ => false,
        }
    }

    /// As a report shows it.
    pub fn shown(&self) -> String {
        let all = |conditions: &[Condition]| Condition::all_in_words(conditions, "");
        match &self.check.kind {
            CheckKind::Row(expression) => filter::in_words(expression),
            CheckKind::NamedMetric { metric, conditions } => {
                format!(
                    "{}: {}",
                    Condition::all_in_words(conditions, metric.definition.function.unit()),
                    metric.definition
                )
            }
            CheckKind::Query { query, conditions } => format!("{}: {}", all(conditions), query.text.trim()),
            CheckKind::Metric { metric, percent, conditions } => {
                format!("{}: {}", all(conditions), Measure::of_metric(metric, *percent, &[], &str::to_owned).what)
            }
            CheckKind::Prose(text) | CheckKind::Foreign { reason: text } => text.clone(),
        }
    }
}

/// The names of the columns that a query reads from `table`.
pub fn columns_read(query: &Query, table: &Table) -> Vec<String> {
    let positions: Vec<usize> = match query.tree() {
        Ok(plan) => {
            let own = plan.tables.iter().enumerate().filter(|(_, schema)| schema.name == table.name);
            own.flat_map(|(position, _)| plan.columns_read(position)).collect()
        }
        Err(_) => {
            (0..table.columns.len()).filter(|&position| query.mentions(table.columns[position].data_name())).collect()
        }
    };
    positions.into_iter().filter_map(|position| table.columns.get(position)).map(|column| column.name.clone()).collect()
}
