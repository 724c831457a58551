//! The arguments of `cvc validate` into the SQL engine, which checks data inside a database or on Spark.

use super::Args;
use super::sources::Assignment;
use crate::contract::ContractDocument;
use crate::diagnostics::error::{Error, Result};
use crate::engine::Engine;
use crate::engine::sql::{Connection, Dataset, SqlEngine, Subject};

#[cfg(feature = "spark")]
#[derive(Debug, Clone, clap::Args)]
#[group(id = "spark")]
pub struct SparkArgs {
    /// Give up when Spark has not answered for this long. A query may take longer, while the server is alive
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(3..))]
    spark_timeout: u32,
}

#[cfg(feature = "spark")]
pub fn on_spark<'a>(
    args: &'a Args,
    document: &'a ContractDocument,
    assignment: &Assignment<'a>,
) -> Result<Box<dyn Engine + 'a>> {
    use crate::engine::sql::spark::{Settings, SparkConnection};

    if let Some(need) = need_for_rows(args, assignment) {
        return Err(Error::usage(format!("{need} only for the local engine"))
            .help("leave that out, or check the files without Spark"));
    }
    let settings = Settings {
        remote: args.shared.reading.database.remote.as_deref().unwrap_or_default(),
        input_format: args.shared.reading.input_format.as_deref(),
        sources: args.sources(assignment).filter_map(|source| source.to_str()).collect(),
        timeout: std::time::Duration::from_secs(args.shared.spark.spark_timeout.into()),
    };
    Ok(engine(args, document, assignment, Box::new(SparkConnection::new(&settings)?)))
}

#[cfg(feature = "data")]
pub fn in_database<'a>(
    args: &'a Args,
    document: &'a ContractDocument,
    assignment: &Assignment<'a>,
) -> Result<Box<dyn Engine + 'a>> {
    let (remote, dialect) = database_dialect(args, assignment)?;
    let database = args.shared.reading.connect(remote)?;
    Ok(engine(args, document, assignment, Box::new(crate::engine::sql::adbc::DatabaseConnection { database, dialect })))
}

/// The address and the SQL of the database, if this run can take place inside it.
#[cfg(feature = "data")]
pub fn database_dialect<'a>(
    args: &'a Args,
    assignment: &Assignment,
) -> Result<(&'a str, crate::interchange::sql::Dialect)> {
    use crate::cli::database::table_named;

    let refuse =
        |need: &str| Error::usage(format!("{need} only for the local engine")).help("leave out `--engine database`");
    let remote = args.shared.reading.database.remote.as_deref().unwrap_or_default();
    let address = args.shared.reading.database.address(remote)?;
    let dialect = address.product.dialect().ok_or_else(|| refuse(&format!("{} is", address.name)))?;
    if args.sources(assignment).any(|source| table_named(source).is_none())
        || args.shared.reading.input_format.is_some()
    {
        return Err(refuse("files are"));
    }
    need_for_rows(args, assignment).map_or(Ok((remote, dialect)), |need| Err(refuse(need)))
}

/// What in the arguments needs the rows on this machine, as the start of a sentence.
fn need_for_rows(args: &Args, assignment: &Assignment) -> Option<&'static str> {
    let (reading, references) = (&args.shared.reading, &args.shared.references);
    let has_csv_flags = reading.csv() != Default::default();
    let is_repeated = |name: &String| references.iter().filter(|(other, _)| other == name).count() > 1;
    let has_several = (!args.dataset.each && assignment.tables.iter().any(|(_, sources)| sources.len() > 1))
        || references.iter().any(|(name, _)| is_repeated(name));
    let is_elsewhere = |name: &str| reading.database.remote_of(name) != reading.database.remote.as_deref();
    let needs = [
        ("--baseline and --profile-out are", !args.dataset.baseline.is_empty() || args.dataset.profile_out.is_some()),
        ("--valid-out, --quarantine-out and --failures-out are", !args.data_outputs().is_empty()),
        ("--coerce is", reading.coerce),
        ("--sheet is", reading.sheet.is_some()),
        ("--at-version is", reading.at_version.is_some()),
        ("--fail-fast is", args.dataset.fail_fast),
        ("the CSV flags are", has_csv_flags),
        ("without --each, several sources for one table are", has_several),
        ("a reference to a dataset in another place is", references.iter().any(|(name, _)| is_elsewhere(name))),
    ];
    needs.into_iter().find_map(|(need, is_there)| is_there.then_some(need))
}

fn engine<'a>(
    args: &'a Args,
    document: &'a ContractDocument,
    assignment: &Assignment<'a>,
    connection: Box<dyn Connection>,
) -> Box<dyn Engine + 'a> {
    let subjects = assignment.tables.iter().flat_map(|(table, sources)| {
        sources.iter().map(|source| Subject { table, source: source.to_string_lossy().into_owned() })
    });
    let dataset = |(name, source): &'a (String, String)| {
        let declared = args.dataset.declared_tables.iter().find(|(known, _)| known == name).map(|(_, table)| table);
        let table = document.contract.tables.iter().find(|table| table.is_called(name)).or(declared);
        Dataset { name, source, table }
    };
    Box::new(SqlEngine {
        connection,
        subjects: subjects.collect(),
        references: args.shared.references.iter().map(dataset).collect(),
        options: args.run_options(),
        warnings: assignment.warnings.clone(),
    })
}
