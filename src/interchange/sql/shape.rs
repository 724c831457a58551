//! The table's column names, found without reading a row.

use super::Dialect;
use super::plan::{Compiler, DATA, NameRule};

/// One row of nulls that has the table's columns.
pub const SHAPE: &str = "cvc_shape";
/// The `name` and `place` of each of them.
pub const NAMES: &str = "cvc_names";

pub fn relations(dialect: Dialect) -> [(String, String); 2] {
    let shape = format!(
        "  SELECT cvc_none.* FROM (SELECT 1 AS cvc_one) AS cvc_one\n  \
         LEFT JOIN (SELECT * FROM {DATA} LIMIT 0) AS cvc_none ON true"
    );
    [(SHAPE.into(), shape), (NAMES.into(), format!("  {}", dialect.column_names(SHAPE)))]
}

impl Compiler<'_> {
    /// The failures of a rule, as an aggregate and the rest of its query.
    pub fn name_failures(&self, rule: NameRule) -> (String, String) {
        let (dialect, columns) = (self.dialect, &self.list.table.columns);
        // An engine may find a column in any letter case, which only `strict` forbids.
        let ignores_case = dialect.features().names_ignore_case && !self.list.table.strict;
        let fold = |name: String| if ignores_case { format!("lower({name})") } else { dialect.text_as_name(&name) };
        let listed = |names: Vec<String>| if names.is_empty() { "''".into() } else { names.join(", ") };
        let declared = columns.iter().map(|column| fold(dialect.text(column.data_name())));
        let (name, from) = (fold("name".into()), format!("FROM {NAMES}"));
        match rule {
            NameRule::Unique => ("count(*) - count(DISTINCT name)".into(), from),
            NameRule::NoUndeclared => {
                ("count(*)".into(), format!("{from} WHERE {name} NOT IN ({})", listed(declared.collect())))
            }
            NameRule::Present => {
                let needed = declared.zip(columns).filter(|(_, column)| !column.may_be_absent());
                let needed: Vec<String> = needed.map(|(name, _)| name).collect();
                (
                    format!("{} - count(DISTINCT name)", needed.len()),
                    format!("{from} WHERE {name} IN ({})", listed(needed)),
                )
            }
            NameRule::Ordered => {
                let ranks: String =
                    declared.enumerate().map(|(rank, name)| format!(" WHEN {name} THEN {rank}")).collect();
                let ranked = format!("SELECT place, CASE {name} WHEN '' THEN NULL{ranks} END AS declared {from}");
                let places = "row_number() OVER (ORDER BY place) <> row_number() OVER (ORDER BY declared)";
                let moved =
                    format!("SELECT {places} AS moved FROM ({ranked}) AS cvc_ranked WHERE declared IS NOT NULL");
                ("count(*)".into(), format!("FROM ({moved}) AS cvc_moved WHERE moved"))
            }
        }
    }
}
