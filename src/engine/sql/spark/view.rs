//! The source, bound to the contract: a view whose columns have the declared names.

use std::collections::HashMap;

use spark_connect::{DataFrame, DataType};

use super::cluster::Cluster;
use super::{Job, source};
use crate::contract::checklist::{Checklist, RuleKind, SlotId};
use crate::contract::{Table, Type, Value};
use crate::data::binding::{Binding, HeaderColumn, Origin, Stored};
use crate::diagnostics::error::{Error, Result};
use crate::interchange::sql::plan::DATA;
use crate::interchange::sql::{Compiled, Relation, SPARK};

/// The source, with its columns named by position, since their own names may repeat.
const RAW: &str = "cvc_raw";

pub struct View {
    pub name: String,
    pub format: &'static str,
    pub binding: Binding,
    /// The name of each slot's stored type.
    pub stored: HashMap<SlotId, String>,
    /// For each partition column, the folder values that are not of its type, with their rows.
    pub bad_cells: HashMap<SlotId, Vec<(String, u64)>>,
    /// The view of each other dataset, by name.
    others: Vec<(String, String)>,
}

impl View {
    pub fn create(cluster: &Cluster, job: &Job, list: &Checklist) -> Result<Self> {
        let source = source::open(cluster, job.source, job.input_format)?;
        let header_column = |field: &spark_connect::StructField| {
            let is_partition = source.partitions.contains(&field.name);
            HeaderColumn {
                name: field.name.clone(),
                stored: (!is_partition).then(|| field.data_type.clone()),
                partition: is_partition.then_some(None),
            }
        };
        let header: Vec<HeaderColumn<DataType>> = source.fields.iter().map(header_column).collect();
        let binding = Binding::new(&header, list, false);
        let (name, format) = (source.name, source.format);
        let mut view =
            View { name, format, binding, stored: HashMap::new(), bad_cells: HashMap::new(), others: Vec::new() };
        let positions: Vec<String> = (0..header.len()).map(|place| format!("c{place}")).collect();
        view.register(cluster, RAW.into(), source.frame.to_df(positions.iter().map(String::as_str).collect()))?;
        for (name, other) in job.references.iter().filter(|(name, _)| is_needed(name, list)) {
            let relation = format!("cvc_other_{}", view.others.len());
            view.register(cluster, relation.clone(), source::open(cluster, other, None)?.frame)?;
            view.others.push((name.clone(), relation));
        }
        let mut columns = vec!["1 AS cvc_one".to_owned()];
        for (root, column) in list.roots().zip(&list.table.columns) {
            let place = view.binding.positions[root];
            let value = match (&view.binding.origins[root], place) {
                (Origin::Text, Some(place)) => view.typed_partition(cluster, list, root, &positions[place])?,
                (Origin::Stored, Some(place)) if matches!(header[place].stored, Some(DataType::Null)) => {
                    Ok("NULL".into())
                }
                (Origin::Stored, Some(place)) => {
                    header[place].stored.iter().for_each(|stored| view.note_types(list, root, stored));
                    columns.push(format!("{} AS {}", positions[place], SPARK.name(column.data_name())));
                    continue;
                }
                (Origin::Default, _) => {
                    column.default.as_ref().map_or(Ok("NULL".into()), |default| SPARK.literal(&default.value))
                }
                _ => continue,
            };
            match value {
                Ok(value) => {
                    columns.push(format!("{} AS {}", as_declared(&value, list, root), SPARK.name(column.data_name())))
                }
                Err(reason) => {
                    return Err(Error::engine(format!("{}: Spark cannot fill `{}`: {reason}", view.name, column.name))
                        .help("check it without `--engine spark`"));
                }
            }
        }
        if SPARK.tells_columns_apart(list.table).is_err() {
            cluster.set("spark.sql.caseSensitive", "true")?;
        }
        let query = format!("SELECT {} FROM {RAW}", columns.join(", "));
        let created = cluster.ask(move |session| session.sql(&query)?.create_or_replace_temp_view(DATA))?;
        created.map_err(|cause| view.unreadable(&cause))?;
        Ok(view)
    }

    fn unreadable(&self, cause: &str) -> Error {
        Error::engine(format!("{}: Spark cannot read it: {cause}", self.name))
    }

    fn register(&self, cluster: &Cluster, name: String, frame: DataFrame) -> Result<()> {
        cluster.ask(move |_| frame.create_or_replace_temp_view(&name))?.map_err(|cause| self.unreadable(&cause))
    }

    fn note_types(&mut self, list: &Checklist, slot: SlotId, stored: &DataType) {
        self.stored.insert(slot, Stored::type_name(stored));
        for &child in &list.slots[slot].children {
            let inner =
                list.slots[child].parent.and_then(|(_, step)| stored.child(step, list.slots[child].column.data_name()));
            inner.into_iter().for_each(|inner| self.note_types(list, child, inner));
        }
    }

    /// Each folder's text is read here, as cvc reads a cell, because Spark's own casts lose digits and offsets.
    fn typed_partition(&mut self, cluster: &Cluster, list: &Checklist, root: SlotId, raw: &str) -> Result<Compiled> {
        let (column, zone) = (list.slots[root].column, list.slots[root].zone);
        let (ty, bad_cells) = (column.domain.ty, self.bad_cells.entry(root).or_default());
        if matches!(ty, Type::String | Type::Any) {
            return Ok(Ok(raw.into()));
        }
        let folders =
            format!("SELECT {raw}, CAST(count(*) AS STRING) FROM {RAW} WHERE {raw} IS NOT NULL GROUP BY 1 ORDER BY 1");
        let mut branches = Vec::new();
        for row in cluster.rows(folders)? {
            let [Some(text), Some(rows)] = row.as_slice() else { continue };
            match column
                .date_format
                .as_ref()
                .map_or_else(|| Value::parse(text, ty, zone), |format| format.read(text, ty, zone))
            {
                Some(value) => {
                    branches.push(SPARK.literal(&value).map(|value| format!("WHEN {} THEN {value}", SPARK.text(text))))
                }
                None => bad_cells.push((text.clone(), rows.parse().unwrap_or(1))),
            }
        }
        let branches = branches.into_iter().collect::<Compiled<Vec<_>>>();
        Ok(branches.map(|branches| {
            if branches.is_empty() { "NULL".into() } else { format!("CASE {raw} {} END", branches.join(" ")) }
        }))
    }

    pub fn relation(&self, dataset: &str, tables: &[Table]) -> Compiled<Relation> {
        let other = self.others.iter().find(|(name, _)| is_called(dataset, name));
        let (_, view) = other.ok_or_else(|| format!("it needs --ref {dataset}=SOURCE"))?;
        Ok(Relation {
            name: view.clone(),
            schema: tables.iter().find(|table| table.is_called(dataset)).map(crate::contract::sql::Schema::of),
        })
    }

    /// Why a slot has no values to judge, if so.
    pub fn gap(&self, list: &Checklist, slot: SlotId) -> Option<String> {
        // The view fills in only the table's own columns.
        let is_unfilled = self.binding.origins[slot] == Origin::Default && list.slots[slot].parent.is_some();
        (is_unfilled || !self.binding.has_values(slot)).then(|| self.binding.gap(list, &self.name, slot))
    }
}

/// The session's clock is in UTC, so a timestamp constant becomes the instant that it names.
fn as_declared(value: &str, list: &Checklist, root: SlotId) -> String {
    format!("CAST({value} AS {})", SPARK.column_type(list.slots[root].column))
}

/// A namespace may be left out of `--ref`.
fn is_called(dataset: &str, name: &str) -> bool {
    dataset.eq_ignore_ascii_case(name) || dataset.rsplit_once('.').is_some_and(|(_, last)| last == name)
}

fn is_needed(name: &str, list: &Checklist) -> bool {
    list.rules.iter().any(|rule| match &rule.kind {
        RuleKind::References(_, target) => is_called(&target.dataset, name),
        RuleKind::Query(query, _) => query.tables.iter().any(|table| is_called(table, name)),
        _ => false,
    })
}
