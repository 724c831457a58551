//! Reads the keys of the datasets that `references` rules point at.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::keys::{KeyStore, Side};
use super::view::View;
use super::{Options, Subject};
use crate::contract::checklist::{Checklist, SlotId};
use crate::contract::domain::Domain;
use crate::contract::{Column, Reference, Table};
use crate::data::ReadOptions;
use crate::data::scan::{Event, Holding, Scan};
use crate::data::tables::inputs::DataInput;
use crate::diagnostics::error::{Error, Result};

/// Where a reference's dataset is: given with `--ref`, or itself under test.
pub struct Target<'a> {
    inputs: Vec<DataInput>,
    /// Its description, if a contract gives one. That says how its columns are named and spelt.
    table: Option<&'a Table>,
    read: ReadOptions,
}

impl<'a> Target<'a> {
    /// `subjects` starts with the one that has the reference.
    pub fn find(
        reference: &Reference,
        mut subjects: impl Iterator<Item = &'a Subject<'a>>,
        tables: &'a [Table],
        options: &'a Options,
    ) -> Option<Self> {
        let table = tables.iter().find(|table| table.is_called(&reference.dataset));
        if let Some((name, inputs)) = options.references.iter().find(|(name, _)| reference.is_to(name)) {
            let declared = options.declared_table(name);
            let read = declared.map(|table| options.read_for(table));
            let read = read.or_else(|| table.map(|table| ReadOptions::default().for_table(table))).unwrap_or_default();
            return Some(Target { inputs: inputs.files.clone(), table: declared.or(table), read });
        }
        // Under `--each` the target is several subjects. A table that refers to itself is still taken file by file.
        let own = subjects.next()?;
        let is_target = |subject: &&Subject| subject.table.is_called(&reference.dataset);
        let targets: Vec<&Subject> = if is_target(&own) { vec![own] } else { subjects.filter(is_target).collect() };
        let inputs = targets.iter().flat_map(|subject| subject.inputs.all_files().cloned()).collect();
        Some(Target { inputs, table, read: options.read_for(targets.first()?.table) })
    }

    /// Reads the target's keys as the referring columns' types, so that equal values are equal keys.
    /// Returns a warning for each file with malformed rows, whose keys are unknown.
    pub fn load(
        &self,
        rule: usize,
        reference: &Reference,
        referring: &[&Column],
        store: &KeyStore,
        options: &Options,
    ) -> Result<Vec<String>> {
        let column = |(name, referring): (&String, &&Column)| {
            let own = self.table.and_then(|table| table.column(name));
            Column {
                name: name.clone(),
                physical_name: own.and_then(|own| own.physical_name.clone()),
                domain: Domain { ty: referring.domain.ty, ..Domain::default() },
                date_format: own.and_then(|own| own.date_format.clone()),
                timezone: own.unwrap_or(referring).timezone.clone(),
                classification: referring.classification,
                ..Column::default()
            }
        };
        let columns = reference.columns.iter().zip(referring).map(column).collect();
        let table =
            Table { columns, timezone: self.table.and_then(|table| table.timezone.clone()), ..Table::default() };
        let list = Checklist::new(&table);
        let slots: Vec<SlotId> = list.roots().collect();
        let read = ReadOptions { coerce: true, whole_header: false, ..self.read.clone() };
        let scan = Scan {
            holding: &|| Holding::Little,
            label: options.label("reading keys"),
            ..Scan::new(&self.inputs, &list, &read, options.threads)
        };
        let mut malformed = BTreeMap::new();
        scan.run(
            |file, id, batch| {
                store.add(rule, Side::Target, id, &View::new(file, &batch), &slots)?;
                Ok(batch.malformed().first().map(|first| batch.line(first.row)))
            },
            |event| match event {
                Event::File(file) if !file.binding.missing.is_empty() => {
                    let message = format!(
                        "{}: it has no column `{}`, which `references: {reference}` needs",
                        file.file.name, file.binding.missing[0]
                    );
                    Err(Error::data(message).help("check the reference and the file given for it"))
                }
                Event::Batch(id, Some(line)) => {
                    malformed.entry(id.file).or_insert(line);
                    Ok(ControlFlow::Continue(()))
                }
                _ => Ok(ControlFlow::Continue(())),
            },
        )?;
        let warning = |(file, line): (usize, Option<u64>)| {
            let (file, line) = (&self.inputs[file].input.name, line.map(|line| format!(":{line}")).unwrap_or_default());
            format!("{file}{line}: a row is malformed, and the keys of such rows do not count for {reference}")
        };
        Ok(malformed.into_iter().map(warning).collect())
    }
}
