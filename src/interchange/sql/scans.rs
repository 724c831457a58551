//! Packs measures into few passes: one over the rows, and one that groups them by every key at once.

use super::Dialect;
use super::plan::{Count, CountKind, DATA, key_name};

/// PostgreSQL allows 1,664 columns in one SELECT.
pub const MAX_MEASURES: usize = 1500;

/// Each measure added is a column of one of the one-row relations that [`Scans::finish`] defines.
pub struct Scans {
    dialect: Dialect,
    /// Aggregates over the rows, by name.
    aggregates: Vec<(String, String)>,
    joins: Vec<String>,
    groupings: Vec<Grouping>,
    /// One-row relations that need a pass of their own.
    others: Vec<(String, String)>,
    measures: usize,
}

/// The keys of the rows, or of the elements of one list.
struct Grouping {
    lists: Vec<String>,
    columns: Vec<String>,
    keys: Vec<Key>,
}

struct Key {
    measure: String,
    /// Positions in [`Grouping::columns`], sorted.
    columns: Vec<usize>,
    /// What a group of copies adds to the measure.
    weight: &'static str,
    with_nulls: bool,
}

impl Scans {
    pub fn new(dialect: Dialect) -> Self {
        let aggregates = vec![(Self::ROWS.to_owned(), "count(*)".to_owned())];
        Scans { dialect, aggregates, joins: Vec::new(), groupings: Vec::new(), others: Vec::new(), measures: 0 }
    }

    /// The measure that is always there: the number of rows.
    pub const ROWS: &str = "row_total";

    fn new_measure(&mut self) -> String {
        self.measures += 1;
        measure_name(self.measures)
    }

    pub fn aggregate(&mut self, aggregate: String) -> String {
        let measure = self.new_measure();
        self.aggregates.push((measure.clone(), aggregate));
        measure
    }

    /// `SELECT value rest`, which must give one row.
    pub fn select(&mut self, value: &str, rest: &str) -> String {
        let measure = self.new_measure();
        self.others.push((format!("cvc_{measure}"), format!("  SELECT {value} AS {measure}\n  {rest}")));
        measure
    }

    pub fn count(&mut self, count: &Count) -> String {
        let (dialect, lists) = (self.dialect, count.lists.as_slice());
        match &count.kind {
            CountKind::Where(condition) if lists.is_empty() => self.aggregate(count_where(condition)),
            CountKind::Where(condition) => {
                let in_row = dialect.sum_over(lists, format!("CASE WHEN {condition} THEN 1 ELSE 0 END"));
                self.aggregate(format!("coalesce(sum({in_row}), 0)"))
            }
            CountKind::Copies(key) => self.key(lists, key, "copies", false),
            CountKind::Surplus(key) => self.key(lists, key, "copies - 1", false),
            CountKind::SurplusWithNulls(key) => self.key(lists, key, "copies - 1", true),
            CountKind::Orphans { key, target } if lists.is_empty() => {
                let (join, orphaned) = lookup(key, target, self.joins.len());
                self.joins.push(join);
                self.aggregate(count_where(&orphaned))
            }
            CountKind::Orphans { key, target } => {
                let (join, orphaned) = lookup(key, target, 0);
                self.select("count(*)", &format!("FROM {} {join} WHERE {orphaned}", dialect.unnested(DATA, lists)))
            }
        }
    }

    fn key(&mut self, lists: &[String], key: &[String], weight: &'static str, with_nulls: bool) -> String {
        let measure = self.new_measure();
        let grouping = match self.groupings.iter().position(|grouping| grouping.lists == lists) {
            Some(known) => &mut self.groupings[known],
            None => self.groupings.push_mut(Grouping { lists: lists.to_vec(), columns: Vec::new(), keys: Vec::new() }),
        };
        let mut place = |part: &String| {
            grouping.columns.iter().position(|known| known == part).unwrap_or_else(|| {
                grouping.columns.push(part.clone());
                grouping.columns.len() - 1
            })
        };
        let mut columns: Vec<usize> = key.iter().map(&mut place).collect();
        columns.sort_unstable();
        columns.dedup();
        grouping.keys.push(Key { measure: measure.clone(), columns, weight, with_nulls });
        measure
    }

    /// The name and query of each relation. Their cross join is one row that holds every measure.
    pub fn finish(self) -> Vec<(String, String)> {
        let numbered = |name: &str, n: usize| if n == 0 { name.to_owned() } else { format!("{name}_{}", n + 1) };
        let joins: String = self.joins.iter().map(|join| format!("\n  {join}")).collect();
        let rows = self.aggregates.chunks(MAX_MEASURES).enumerate().map(|(n, aggregates)| {
            let measures = aggregates.iter().map(|(measure, aggregate)| format!("{aggregate} AS {measure}"));
            (numbered("cvc_rows", n), format!("{}\n  FROM {DATA}{joins}", select_list(measures)))
        });
        let keys = self.groupings.iter().enumerate();
        let keys = keys.map(|(n, grouping)| (numbered("cvc_keys", n), grouping.query(self.dialect)));
        rows.chain(keys).chain(self.others.iter().cloned()).collect()
    }
}

fn measure_name(number: usize) -> String {
    format!("m{number}")
}

pub fn count_where(condition: &str) -> String {
    format!("count(CASE WHEN {condition} THEN 1 END)")
}

pub fn select_list(items: impl Iterator<Item = String>) -> String {
    format!("  SELECT\n    {}", items.collect::<Vec<_>>().join(",\n    "))
}

/// A join that finds each key in `target`, and the condition under which it found none.
pub fn lookup(key: &[String], target: &str, number: usize) -> (String, String) {
    let alias = format!("cvc_target_{}", number + 1);
    let equal = key.iter().enumerate().map(|(position, part)| format!("{part} = {alias}.{}", key_name(position)));
    let join = format!("LEFT JOIN ({target}) AS {alias} ON {}", equal.collect::<Vec<_>>().join(" AND "));
    (join, format!("{} AND {alias}.{} IS NULL", none_null(key), key_name(0)))
}

pub fn none_null(values: &[String]) -> String {
    values.iter().map(|value| format!("{value} IS NOT NULL")).collect::<Vec<_>>().join(" AND ")
}

impl Grouping {
    fn query(&self, dialect: Dialect) -> String {
        let names = |columns: &[usize]| columns.iter().map(|&column| key_name(column)).collect::<Vec<_>>();
        let every: Vec<usize> = (0..self.columns.len()).collect();
        let mut sets: Vec<String> = self.keys.iter().map(|key| names(&key.columns).join(", ")).collect();
        sets.sort();
        sets.dedup();
        let (flags, grouped) = match sets.as_slice() {
            [only] => (String::new(), only.clone()),
            _ => (
                names(&every).iter().map(|name| format!(", grouping({name}) AS {name}_unused")).collect(),
                format!("GROUPING SETS (({}))", sets.join("), (")),
            ),
        };
        let measures = self.keys.iter().map(|key| {
            let mut conditions = Vec::new();
            if !key.with_nulls {
                conditions.push(none_null(&names(&key.columns)));
            }
            // A column that a set leaves out is null in its groups, so only the flags tell the sets apart.
            if sets.len() > 1 {
                let is_unused = |column: usize| u8::from(!key.columns.contains(&column));
                conditions
                    .extend(every.iter().map(|&column| format!("{}_unused = {}", key_name(column), is_unused(column))));
            }
            match conditions.join(" AND ").as_str() {
                "" => format!("coalesce(sum({}), 0) AS {}", key.weight, key.measure),
                counted => format!("coalesce(sum(CASE WHEN {counted} THEN {} END), 0) AS {}", key.weight, key.measure),
            }
        });
        let parts = self.columns.iter().enumerate().map(|(column, part)| format!("{part} AS {}", key_name(column)));
        format!(
            "{}\n  FROM (\n    SELECT {}{flags}, count(*) AS copies\n    FROM (SELECT {} FROM {}) AS cvc_parts\n    \
             GROUP BY {grouped}\n    HAVING count(*) > 1\n  ) AS cvc_repeated",
            select_list(measures),
            names(&every).join(", "),
            parts.collect::<Vec<_>>().join(", "),
            dialect.unnested(DATA, &self.lists),
        )
    }
}
