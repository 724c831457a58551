//! The arguments of `cvc validate` into a run on Spark.

use super::sources::Assignment;
use super::{Args, Pending};
use crate::contract::ContractDocument;
use crate::contract::checklist::Checklist;
use crate::diagnostics::error::{Error, Result};
use crate::engine::outcome::Outcome;
use crate::engine::sql::spark;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "spark")]
pub struct SparkArgs {
    /// Give up when Spark has not answered for this long. A query may take longer, while the server is alive
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(3..))]
    spark_timeout: u32,
}

pub fn validate(args: &Args, document: &ContractDocument, assignment: &Assignment) -> Result<Pending> {
    let reading = &args.reading;
    let local_only = [
        ("--valid-out, --quarantine-out and --failures-out are", !args.data_outputs().is_empty()),
        ("--where is", args.filter.is_some()),
        ("--coerce is", reading.coerce),
        ("--sheet is", reading.sheet.is_some()),
        ("--fail-fast is", args.fail_fast),
        (
            "the CSV flags are",
            reading.delimiter.or(reading.decimal).is_some()
                || reading.encoding.is_some()
                || reading.skip_rows.is_some()
                || !reading.null_values.is_empty(),
        ),
    ];
    if let Some((flags, _)) = local_only.iter().find(|(_, given)| *given) {
        return Err(Error::usage(format!("{flags} only for the local engine"))
            .help("leave that out, or leave out `--engine spark`"));
    }
    if !args.each && assignment.tables.iter().any(|(_, sources)| sources.len() > 1) {
        return Err(Error::usage("Spark checks one table or path for each table of the contract")
            .help("give a folder or a glob, or add --each"));
    }
    let sources: Vec<_> = assignment
        .tables
        .iter()
        .flat_map(|(table, sources)| sources.iter().map(|source| (*table, source.to_string_lossy().into_owned())))
        .collect();
    let terms = args.terms();
    args.checked(document, assignment, std::iter::empty(), || {
        let mut outcome = Outcome::new(document, &terms);
        outcome.warnings.extend(assignment.warnings.iter().cloned());
        for (table, source) in &sources {
            let others = sources.iter().filter(|(other, _)| other.name != table.name).flat_map(|(other, source)| {
                other.physical_name.iter().chain([&other.name]).map(move |name| (name.clone(), source.clone()))
            });
            let references: Vec<_> = args.references.iter().cloned().chain(others).collect();
            let remote = args.remote.as_deref().unwrap_or_default();
            let job = spark::Job {
                remote,
                source,
                input_format: reading.input_format.as_deref(),
                references: &references,
                tables: &document.contract.tables,
                timeout: std::time::Duration::from_secs(args.spark.spark_timeout.into()),
            };
            let list = Checklist::new(table);
            outcome.add(document, &list, spark::validate(&job, &list, &terms)?, &terms)?;
        }
        outcome.conclude(document.contract.on_violation, false, &terms);
        Ok(outcome.into())
    })
}
