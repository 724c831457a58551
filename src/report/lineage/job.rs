//! The datasets that a command reads and writes, and what it learns about them.

use serde_json::{Map, Value, json};

use crate::contract::{Contract, Table};
use crate::engine::outcome::{CheckOutcome, CheckStatus, Outcome};
use crate::interchange::openlineage::facets::{dataset, facet};

pub struct Job {
    pub(super) name: String,
    pub(super) inputs: Vec<Value>,
    pub(super) outputs: Vec<Value>,
    /// The table behind each input.
    tables: Vec<Table>,
}

/// Where a migrated column comes from.
pub struct Derivation {
    pub column: String,
    /// The old version's columns. A default has none.
    pub sources: Vec<String>,
    /// The SQL or the cast that computes it, unless it is copied.
    pub expression: Option<String>,
}

impl Job {
    pub fn validate(contract: &Contract, tables: &[&Table]) -> Self {
        Job {
            name: format!("validate.{}", contract.name),
            inputs: tables.iter().map(|table| dataset(contract, table)).collect(),
            outputs: Vec::new(),
            tables: tables.iter().map(|&table| table.clone()).collect(),
        }
    }

    pub fn migrate(old: (&Contract, &Table), new: (&Contract, &Table), derivations: &[Derivation]) -> Self {
        let (input, mut output) = (dataset(old.0, old.1), dataset(new.0, new.1));
        let fields = derivations.iter().map(|Derivation { column, sources, expression }| {
            let transformation = match expression {
                Some(sql) => json!({"type": "DIRECT", "subtype": "TRANSFORMATION", "description": sql}),
                None => json!({"type": "DIRECT", "subtype": "IDENTITY"}),
            };
            let source = |name: &String| {
                json!({
                    "namespace": input["namespace"], "name": input["name"], "field": data_name(old.1, name),
                    "transformations": [transformation],
                })
            };
            (data_name(new.1, column).into(), json!({"inputFields": sources.iter().map(source).collect::<Value>()}))
        });
        let lineage = json!({"fields": fields.collect::<Map<_, _>>()});
        output["facets"]["columnLineage"] = facet("1-2-0", "ColumnLineageDatasetFacet", lineage);
        Job {
            name: format!("migrate.{}", new.0.name),
            inputs: vec![input],
            outputs: vec![output],
            tables: vec![new.1.clone()],
        }
    }

    /// Adds what each check found, but no failure case: a catalogue has more readers than the data has.
    pub(super) fn add_quality(&mut self, outcome: &Outcome) {
        let has_one_table = self.tables.len() == 1;
        for (input, table) in self.inputs.iter_mut().zip(&self.tables) {
            let checks = || outcome.checks.iter().filter(|check| has_one_table || check.table == table.name);
            let assertions: Value = checks().filter_map(|check| assertion(check, table)).collect();
            let nulls =
                checks().filter(|check| check.check == "not_nullable" && check.status != CheckStatus::NotChecked);
            let nulls = nulls.filter_map(|check| {
                Some((data_name(table, check.column.as_ref()?).into(), json!({"nullCount": check.failures})))
            });
            let mut metrics = json!({"columnMetrics": nulls.collect::<Map<_, _>>()});
            let rows = if has_one_table { Some(outcome.rows) } else { checks().find_map(|check| check.out_of) };
            if let Some(rows) = rows
                && !outcome.stopped_early
            {
                metrics["rowCount"] = rows.into();
            }
            if has_one_table {
                metrics["fileCount"] = outcome.files.len().into();
            }
            input["inputFacets"] = json!({
                "dataQualityAssertions": facet("1-1-0", "DataQualityAssertionsDatasetFacet", json!({"assertions": assertions})),
                "dataQualityMetrics": facet("1-0-3", "DataQualityMetricsInputDatasetFacet", metrics),
            });
        }
    }

    pub(super) fn add_rows_written(&mut self, rows: u64) {
        for output in &mut self.outputs {
            let statistics = facet("1-0-2", "OutputStatisticsOutputDatasetFacet", json!({"rowCount": rows}));
            output["outputFacets"] = json!({"outputStatistics": statistics});
        }
    }
}

fn data_name<'a>(table: &'a Table, name: &'a str) -> &'a str {
    table.column(name).map_or(name, |column| column.data_name())
}

/// OpenLineage has only success and failure, so what was not checked is a failure that warns, and prose is left out.
fn assertion(check: &CheckOutcome, table: &Table) -> Option<Value> {
    let severity = match check.status {
        CheckStatus::Documented => return None,
        CheckStatus::Passed => None,
        CheckStatus::Failed => Some("error"),
        CheckStatus::Warned | CheckStatus::NotChecked => Some("warn"),
    };
    let mut assertion = json!({"assertion": check.check, "success": check.status == CheckStatus::Passed});
    let details = [
        ("column", check.column.as_deref().map(|name| data_name(table, name))),
        ("severity", severity),
        ("description", check.reason.as_deref()),
        ("expected", check.expected.as_deref()),
        ("actual", check.measure.as_deref()),
    ];
    for (key, text) in details {
        if let Some(text) = text {
            assertion[key] = text.into();
        }
    }
    assertion["params"] = json!({"status": check.status, "failures": check.failures});
    Some(assertion)
}
