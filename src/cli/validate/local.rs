//! The arguments of `cvc validate` into a run of the local engine.

use super::sources::Assignment;
use super::{Args, Pending};
use crate::cli::output;
use crate::contract::{ContractDocument, CsvOptions};
use crate::data::tables::inputs::Inputs;
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::output::Outputs;
use crate::engine::local::{self, Options, Subject};

pub fn validate(args: &Args, document: &ContractDocument, assignment: &Assignment) -> Result<Pending> {
    if args.remote.is_some() {
        return Err(
            Error::usage("--remote is for `--engine spark`").help("add `--engine spark`, or leave --remote out")
        );
    }
    let mut options = Options {
        read: args.reading.options()?,
        references: args.reading.gather_references(&args.references)?,
        declared_tables: args.declared_tables.clone(),
        outputs: Outputs {
            valid: args.valid_out.clone(),
            quarantine: args.quarantine_out.clone(),
            failures: args.failures_out.clone(),
        },
        fail_fast: args.fail_fast,
        memory_limit: args.memory_limit,
        shows_progress: !output::is_quiet(),
        ..Options::new(args.terms())
    };
    if let Some(threads) = args.threads {
        options.threads = threads.into();
    }
    if let Some(server) = assignment.server {
        let detail = |key: &str| server.details.get(key)?.as_str();
        let csv = &mut options.read.csv;
        csv.delimiter = csv.delimiter.or_else(|| CsvOptions::parse_delimiter(detail("delimiter")?).ok());
        csv.encoding = csv.encoding.take().or_else(|| CsvOptions::parse_encoding(detail("encoding")?).ok());
    }
    let subjects = match subjects(args, assignment) {
        Ok(subjects) => subjects,
        // Data that never arrived is a failed run in the lineage too.
        Err(error) => {
            let named = assignment.tables.iter().flat_map(|(_, sources)| sources).map(AsRef::as_ref);
            let referenced = options.references.iter().flat_map(|(_, inputs)| inputs.paths());
            return args.checked(document, assignment, named.chain(referenced), || Err(error));
        }
    };
    let read =
        subjects.iter().map(|subject| &subject.inputs).chain(options.references.iter().map(|(_, inputs)| inputs));
    args.checked(document, assignment, read.flat_map(Inputs::paths), || local::run(document, &subjects, &options))
}

fn subjects<'a>(args: &Args, assignment: &Assignment<'a>) -> Result<Vec<Subject<'a>>> {
    let (terms, mut subjects) = (args.terms(), Vec::new());
    for (table, sources) in &assignment.tables {
        let filter = terms.filter_for(table)?;
        let mut inputs = args.reading.gather(sources)?;
        if !args.show_sensitive {
            inputs.redact_partitions(table);
        }
        if let Some(condition) = filter.as_ref().and_then(|filter| filter.tree().ok()) {
            inputs.skip_partitions(table, condition, terms.now);
        }
        let groups = if args.each { inputs.one_by_one() } else { vec![inputs] };
        subjects.extend(groups.into_iter().map(|inputs| Subject { table, inputs }));
    }
    subjects[0].inputs.warnings.extend(assignment.warnings.iter().cloned());
    Ok(subjects)
}
