//! `--failures-out`: every failure case, in the report's order.
//!
//! Failures are found batch by batch and reported rule by rule, so they wait in a temporary file.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};

use crate::data::storage::blob::Window;
use crate::data::write::spell::TextStyle;
use crate::data::write::writer::TableWriter;
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::measure::ValidatedTable;
use crate::engine::outcome::{Case, FailureCase};

/// A case's value, index and line.
type Spooled = (Option<String>, Option<u64>, Option<u64>);

pub fn write_failures(path: &Path, tables: &[ValidatedTable]) -> Result<TableWriter> {
    let failed = |cause: &dyn std::fmt::Display| Error::cannot_write(path.display(), cause);
    let (encoder, mut writer) =
        TableWriter::create(path, record_batch(&[]).schema(), TextStyle::of_report(), tables[0].options.threads)?;
    for table in tables {
        let spool: Arc<File> = Arc::new(tempfile::tempfile().map_err(|cause| failed(&cause))?);
        let (mut segments, mut length) = (vec![Vec::<(usize, Range<u64>)>::new(); table.list.rules.len()], 0);
        table.each_failure(|rule, file, cases| {
            let cases: Vec<Spooled> = cases.into_iter().map(|case| (case.value, case.index, case.line)).collect();
            let bytes = serde_json::to_vec(&cases).map_err(|cause| failed(&cause))?;
            segments[rule].push((file, length..length + bytes.len() as u64));
            length += bytes.len() as u64;
            (&*spool).write_all(&bytes).map_err(|cause| failed(&cause))
        })?;
        for ((rule, tally), segments) in table.list.rules.iter().zip(&table.ledger.evidence.tallies).zip(segments) {
            let mut write = |cases: Vec<Case>| {
                let cases: Vec<_> =
                    cases.into_iter().map(|case| FailureCase::new(rule, case, &table.options.run)).collect();
                writer.write(encoder.encode(&record_batch(&cases))?)
            };
            if let Some(tally) = tally.as_ref().filter(|tally| tally.failures > 0 && !rule.kind.is_per_row()) {
                write(tally.cases.clone())?;
            }
            for (file, range) in segments {
                let bytes = Window::new(spool.clone(), range).read_all().map_err(|cause| failed(&cause))?;
                let cases: Vec<Spooled> = serde_json::from_slice(&bytes).map_err(|cause| failed(&cause))?;
                write(
                    cases
                        .into_iter()
                        .map(|(value, index, line)| Case {
                            value,
                            index,
                            line,
                            file: Some(table.inputs[file].input.name.clone()),
                            ..Case::default()
                        })
                        .collect(),
                )?;
            }
        }
    }
    Ok(writer)
}

fn record_batch(cases: &[FailureCase]) -> RecordBatch {
    let text =
        |get: fn(&FailureCase) -> Option<&str>| Arc::new(cases.iter().map(get).collect::<StringArray>()) as ArrayRef;
    let number = |get: fn(&FailureCase) -> Option<u64>| {
        Arc::new(cases.iter().map(|case| get(case).map(|number| number as i64)).collect::<Int64Array>()) as ArrayRef
    };
    let columns = [
        ("failure_case", text(|case| case.failure_case.as_deref())),
        ("schema_context", text(|case| Some(case.schema_context))),
        ("column", text(|case| case.column.as_deref())),
        ("check", text(|case| Some(&case.check))),
        ("check_number", number(|case| case.check_number.map(|number| number as u64))),
        ("index", number(|case| case.index)),
        ("file", text(|case| case.file.as_deref())),
        ("line", number(|case| case.line)),
    ];
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, array)| (name, array, true)))
        .expect("every column has one cell for each case")
}
