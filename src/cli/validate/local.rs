//! The arguments of `cvc validate` into a run of the local engine.

use super::Args;
use super::sources::Assignment;
use crate::cli::database::table_named;
use crate::cli::output;
use crate::contract::CsvOptions;
use crate::data::Format;
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::output::Outputs;
use crate::engine::local::{LocalEngine, Options, Subject};

pub fn engine<'a>(args: &Args, assignment: &Assignment<'a>) -> Result<LocalEngine<'a>> {
    if args.shared.reading.database.remote.is_some()
        && args.sources(assignment).all(|source| table_named(source).is_none())
    {
        return Err(Error::usage("--remote is not used, since all of the data is files")
            .help("leave it out, or name a table; one whose name looks like a file's goes in double quotes"));
    }
    let mut options = Options {
        read: args.shared.reading.options()?,
        references: args.shared.reading.gather_references(&args.shared.references)?,
        declared_tables: args.dataset.declared_tables.clone(),
        outputs: Outputs {
            valid: args.dataset.valid_out.clone(),
            quarantine: args.dataset.quarantine_out.clone(),
            failures: args.dataset.failures_out.clone(),
            profile: args.dataset.profile_out.clone(),
        },
        baseline: args.dataset.baseline.clone(),
        fail_fast: args.dataset.fail_fast,
        memory_limit: args.shared.memory_limit,
        shows_progress: !output::is_quiet(),
        ..Options::new(args.run_options())
    };
    if let Some(threads) = args.shared.threads {
        options.threads = threads.into();
    }
    if let Some(server) = assignment.server {
        let detail = |key: &str| server.details.get(key)?.as_str();
        options.read.format = options.read.format.or_else(|| Format::named(server.format.as_deref()?));
        let csv = &mut options.read.csv;
        csv.delimiter = csv.delimiter.take().or_else(|| CsvOptions::parse_delimiter(detail("delimiter")?).ok());
        csv.encoding = csv.encoding.take().or_else(|| CsvOptions::parse_encoding(detail("encoding")?).ok());
    }
    Ok(LocalEngine { subjects: subjects(args, assignment)?, options })
}

fn subjects<'a>(args: &Args, assignment: &Assignment<'a>) -> Result<Vec<Subject<'a>>> {
    let (run_options, mut subjects) = (args.run_options(), Vec::new());
    for (table, sources) in &assignment.tables {
        let filter = run_options.filter_for(table)?;
        let mut inputs = args.shared.reading.gather_from(assignment.server, sources)?;
        if !args.shared.show_sensitive {
            inputs.redact_partitions(table);
        }
        if let Some(condition) = filter.as_ref().and_then(|filter| filter.tree().ok()) {
            inputs.skip_partitions(table, condition, run_options.now);
        }
        let groups = if args.dataset.each { inputs.one_by_one() } else { vec![inputs] };
        subjects.extend(groups.into_iter().map(|inputs| Subject { table, inputs }));
    }
    subjects[0].inputs.warnings.extend(assignment.warnings.iter().cloned());
    Ok(subjects)
}
