//! `cvc migrate`: data of one version rewritten for the next, and published only if it validates.

mod cast;
mod header;
mod plan;
mod refusal;
mod report;
mod rewrite;
mod unfilled;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema};
pub use plan::Plan;
pub use report::Migration;

use self::plan::Source;
use self::report::Losses;
use self::rewrite::{Rewriter, Target};
use crate::contract::checklist::{Checklist, SlotId};
use crate::contract::{Classification, ContractDocument, OnViolation, Table, Type};
use crate::data::ReadOptions;
use crate::data::scan::{Event, Scan};
use crate::data::storage::blob::{Input, LocalFile};
use crate::data::tables::inputs::{DataInput, Inputs};
use crate::data::write::atomic::AtomicFile;
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::output::{OutputFormat, TableWriter, TextStyle, as_declared, layout_of, widen};
use crate::engine::local::sql::Expression;
use crate::engine::local::{self, Options, Subject};
use crate::engine::outcome::Outcome;
use crate::report::lineage::Derivation;

pub fn run(
    plan: &Plan,
    contract: &ContractDocument,
    inputs: &Inputs,
    out: &Path,
    options: &Options,
) -> Result<Migration> {
    let format = OutputFormat::of(out)?;
    let (old, guarded) = (plan.old_with_timezones(), as_secret_as_its_sources(plan));
    let (old_list, list) = (Checklist::new(&old), Checklist::new(&guarded));
    let read = ReadOptions { whole_header: true, ..options.read_for(plan.old) };
    let found = header::survey(&inputs.files, &old_list, &read, &plan.inputs())?;
    let targets = header::targets(plan, &found, contract)?;
    let mut expressions = HashMap::new();
    for (root, source) in plan.sources.iter().enumerate() {
        if let Some(expression) = source.expression() {
            expressions.insert(root, Expression::value(expression, &old, options.run.now));
        }
    }
    let writes_json = matches!(format, OutputFormat::JsonLines | OutputFormat::JsonArray);
    let rewriter = Rewriter {
        contract,
        plan,
        list: &list,
        found: &found,
        targets: &targets,
        expressions,
        writes_json,
        null_values: if writes_json || format == OutputFormat::Parquet { &[] } else { &plan.new.csv.null_values },
    };
    let label = options.shows_progress.then_some("migrating");
    let scan = Scan {
        roots: plan.inputs(),
        everything: true,
        label,
        ..Scan::new(&inputs.files, &old_list, &read, options.threads)
    };

    let schema = schema(&rewriter, &scan, format == OutputFormat::Parquet)?;
    let (encoder, mut writer) = TableWriter::create(out, Arc::new(schema), TextStyle::of(plan.new), options.threads)?;
    let (mut losses, mut rows, mut first_index) = (Losses::default(), 0, 0);
    scan.run(
        |file, _, batch| {
            let (rewritten, lost) = rewriter.rewrite(file, &batch)?;
            let encoded = lost.is_empty().then(|| encoder.encode(&rewritten)).transpose()?;
            let lost: Vec<_> = lost.into_iter().map(|loss| (loss.row.and_then(|row| batch.line(row)), loss)).collect();
            Ok((batch.rows() as u64, encoded, lost))
        },
        |event| {
            match event {
                Event::File(_) => first_index = 0,
                Event::Batch(id, (count, encoded, lost)) => {
                    let file = &inputs.files[id.file].input.name;
                    lost.into_iter().for_each(|(line, loss)| losses.add(loss, (file, first_index, line), &options.run));
                    (rows, first_index) = (rows + count, first_index + count);
                    encoded.filter(|_| losses.is_empty()).map(|encoded| writer.write(encoded)).transpose()?;
                }
            }
            Ok(ControlFlow::Continue(()))
        },
    )?;

    let location = contract.locate(&plan.new.name, "", "schema");
    let mut migration =
        Migration { out: out.display().to_string(), location, rows, steps: steps(&rewriter), losses, validation: None };
    if migration.losses.is_empty() {
        let file = writer.finish()?;
        let outcome = check(&file, &migration.out, contract, &guarded, options)?;
        if outcome.rows != rows {
            return Err(Error::data(format!(
                "{}: {rows} rows were written, and {} read back; nothing was published",
                migration.out, outcome.rows
            ))
            .help("this format cannot hold these rows; write .parquet or .jsonl"));
        }
        if outcome.holds {
            file.commit()?;
        }
        migration.validation = Some(outcome);
    }
    Ok(migration)
}

/// What is made from classified values stays out of the report, whatever the new version calls it.
fn as_secret_as_its_sources(plan: &Plan) -> Table {
    let mut table = plan.new.clone();
    for (root, column) in table.columns.iter_mut().enumerate() {
        if plan.sources[root].reads().iter().any(|&place| plan.old.columns[place].holds_sensitive()) {
            column.classification = Some(Classification::Pii);
        }
    }
    table
}

/// Parquet needs its types before its rows, and some types only the values settle, which takes a pass of its own.
fn schema(rewriter: &Rewriter, scan: &Scan, is_typed: bool) -> Result<Schema> {
    let declared = |root: usize| rewriter.plan.new.columns[root].domain.ty;
    let is_open = |ty: Type| {
        ty.is_nested()
            || matches!(ty, Type::Any | Type::Number | Type::Decimal(None) | Type::Timestamp | Type::Duration)
    };
    let mut seen: Vec<Option<DataType>> = vec![None; rewriter.targets.len()];
    if is_typed
        && rewriter.targets.iter().any(|target| matches!(target, Target::Declared(root, _) if is_open(declared(*root))))
    {
        let layouts =
            |batch: RecordBatch| batch.columns().iter().map(|array| array.data_type().clone()).collect::<Vec<_>>();
        scan.run(
            |file, _, batch| Ok(layouts(rewriter.rewrite(file, &batch)?.0)),
            |event| {
                if let Event::Batch(_, layouts) = event {
                    seen.iter_mut().zip(layouts).for_each(|(known, layout)| widen(known, Some(layout)));
                }
                Ok(ControlFlow::Continue(()))
            },
        )?;
    }
    let field = |(&target, seen): (&Target, Option<DataType>)| {
        let layout = match (target, seen) {
            (Target::Declared(root, _), Some(seen)) if is_open(declared(root)) => {
                as_declared(&seen, &rewriter.list.slots, SlotId::new(root))
            }
            (Target::Declared(root, _), _) => layout_of(declared(root)),
            (Target::Carried(place), _) => rewriter.found.all[place].original.clone().unwrap_or(DataType::Utf8),
        };
        Field::new(rewriter.name(target), layout, true)
    };
    Ok(Schema::new(rewriter.targets.iter().zip(seen).map(field).collect::<Vec<_>>()))
}

/// Validates the very bytes that would be published. `on_violation` cannot let them through.
fn check(
    file: &AtomicFile,
    name: &str,
    contract: &ContractDocument,
    table: &Table,
    options: &Options,
) -> Result<Outcome> {
    let blob = LocalFile::new(file.temporary_path()).map_err(|cause| Error::cannot_read(name, &cause))?;
    let mut inputs = Inputs::default();
    inputs.files.push(DataInput::new(Input { name: name.into(), blob: Arc::new(blob) }, name));
    let mut strict = contract.clone();
    strict.contract.on_violation = OnViolation::Reject;
    local::run(&strict, &[Subject { table, inputs }], &Options { read: ReadOptions::default(), ..options.clone() })?
        .publish()
}

fn steps(rewriter: &Rewriter) -> Vec<plan::Step> {
    let target_of =
        |root: usize| rewriter.targets.iter().find(|target| matches!(target, Target::Declared(own, _) if *own == root));
    let mut steps = rewriter.plan.steps(|root| match (target_of(root), &rewriter.plan.new.columns[root].default) {
        (None, _) => "left absent, as it is optional".into(),
        (Some(Target::Declared(_, Some(_))), _) => "from the data's own column of that name".into(),
        (_, Some(default)) => format!("with its default, {}", default.text),
        _ => "as null".into(),
    });
    let carried = rewriter.targets.iter().filter(|target| matches!(target, Target::Carried(_)));
    let detail = "as it is, though neither version declares it";
    steps.extend(carried.map(|&target| plan::Step {
        action: "keep",
        column: rewriter.name(target).into(),
        detail: detail.into(),
    }));
    steps
}

/// For column lineage.
pub fn derivations(plan: &Plan) -> Vec<Derivation> {
    let derivation = |(root, column): (usize, &crate::contract::Column)| Derivation {
        column: column.name.clone(),
        sources: plan.sources[root].reads().iter().map(|&place| plan.old.columns[place].name.clone()).collect(),
        expression: match &plan.sources[root] {
            Source::Expression(expression, _) => Some(expression.text.clone()),
            merged @ Source::Merged(..) => Some(merged.as_sql(plan.old)),
            Source::Column(place) => {
                let before = &plan.old.columns[*place];
                (before.domain.ty != column.domain.ty).then(|| format!("CAST({} AS {})", before.name, column.domain.ty))
            }
            Source::New => None,
        },
    };
    plan.new.columns.iter().enumerate().map(derivation).collect()
}
