//! `cvc validate`.

mod flags;
#[cfg(feature = "data")]
mod local;
#[cfg(any(feature = "data", feature = "spark"))]
mod pushdown;
mod sources;

use std::path::{Path, PathBuf};

pub use flags::{DatasetArgs, SharedArgs};

use self::flags::EngineName;
use self::sources::Assignment;
use super::clock;
use super::output::{self, Format};
use crate::commands::run::Pending;
use crate::contract::ContractDocument;
use crate::diagnostics::error::Result;
use crate::diagnostics::rules::Rule;
use crate::engine::Engine;
use crate::engine::outcome::RunOptions;
use crate::interchange::load;
use crate::report::{diagnostic, lineage};

const EXAMPLES: &str = "\
Examples:
  cvc validate orders.yaml orders.parquet
  cvc validate orders.yaml exports/ --ref customers=customers.csv --format json
  cvc validate orders.yaml orders.csv --valid-out good.parquet --quarantine-out bad.csv
  cvc validate orders.yaml orders.csv --baseline profiles --profile-out profiles/2026-03-01.json
  cvc validate orders.yaml s3://lake/orders --where \"day = '2026-03-01'\"
  cvc validate orders.yaml sales.orders --remote postgresql://reader@db/shop
  gunzip -c orders.csv.gz | cvc validate orders.yaml -
  cvc validate shop.odcs.yaml orders=orders.csv customers=customers.csv";

/// Check data against a contract
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    pub dataset: DatasetArgs,
    #[command(flatten)]
    pub shared: SharedArgs,
}

impl Args {
    fn run_options(&self) -> RunOptions {
        let is_brief = self.shared.output.format == Format::Text;
        RunOptions {
            now: self.shared.now.unwrap_or_else(clock::now),
            delivered_at: self.shared.delivered_at,
            max_cases: self.shared.max_cases.unwrap_or(if is_brief { 5 } else { 100 }),
            show_sensitive: self.shared.show_sensitive,
            schema_only: self.dataset.schema_only,
            fail_on_warning: self.shared.fail_on.as_deref() == Some("warning"),
            filter: self.dataset.filter.clone(),
            fail_on_unchecked: self.shared.fail_on.as_deref() == Some("unchecked"),
        }
    }

    /// Every argument that names data, whether it is under test or referred to.
    fn sources<'a>(&'a self, assignment: &'a Assignment) -> impl Iterator<Item = &'a Path> {
        let under_test = assignment.tables.iter().flat_map(|(_, sources)| sources).map(PathBuf::as_path);
        under_test.chain(self.shared.references.iter().map(|(_, source)| Path::new(source)))
    }

    fn data_outputs(&self) -> Vec<&Path> {
        [&self.dataset.valid_out, &self.dataset.quarantine_out, &self.dataset.failures_out, &self.dataset.profile_out]
            .into_iter()
            .filter_map(Option::as_deref)
            .collect()
    }

    /// The engine that the arguments choose, with the data that they name.
    #[cfg_attr(not(any(feature = "data", feature = "spark")), allow(unused_variables))]
    fn engine<'a>(
        &'a self,
        document: &'a ContractDocument,
        assignment: &Assignment<'a>,
    ) -> Result<Box<dyn Engine + 'a>> {
        match self.dataset.engine.or(self.shared.reading.database.is_spark().then_some(EngineName::Spark)) {
            #[cfg(feature = "spark")]
            Some(EngineName::Spark) => pushdown::on_spark(self, document, assignment),
            #[cfg(not(feature = "spark"))]
            Some(EngineName::Spark) => {
                Err(crate::diagnostics::error::Error::needs_feature("`--engine spark`", "spark"))
            }
            #[cfg(feature = "data")]
            Some(EngineName::Database) => pushdown::in_database(self, document, assignment),
            #[cfg(feature = "data")]
            None if pushdown::database_dialect(self, assignment).is_ok() => {
                pushdown::in_database(self, document, assignment)
            }
            #[cfg(feature = "data")]
            Some(EngineName::Local) | None => Ok(Box::new(local::engine(self, assignment)?)),
            #[cfg(not(feature = "data"))]
            _ => Err(crate::diagnostics::error::Error::needs_feature("`cvc validate`", "data")),
        }
    }

    /// Runs the engine as a lineage job, once it is sure that no output replaces an input or another output.
    /// Data that never arrived is a failed run in the lineage too.
    fn checked(
        &self,
        document: &ContractDocument,
        assignment: &Assignment,
        engine: Result<Box<dyn Engine + '_>>,
    ) -> Result<Pending> {
        let mut inputs = engine.as_ref().map_or_else(|_| self.sources(assignment).collect(), |engine| engine.files());
        inputs.push(&self.dataset.contract);
        inputs.extend(self.dataset.baseline.iter().map(PathBuf::as_path));
        let outputs: Vec<&Path> = self.data_outputs().into_iter().chain(self.shared.output.file.as_deref()).collect();
        crate::data::write::atomic::refuse_overwrite(&outputs, inputs.iter().copied())?;
        self.shared.output.protect(inputs.iter().copied())?;
        let tables: Vec<_> = assignment.tables.iter().map(|(table, _)| *table).collect();
        let run = self
            .shared
            .lineage
            .settings()
            .start(lineage::Job::validate(&document.contract, &tables), inputs.iter().copied().chain(outputs))?;
        let inputs = inputs.into_iter().map(PathBuf::from).collect();
        Pending::new(engine.and_then(|engine| engine.validate(document)), inputs, run)
    }
}

pub fn run(args: Args) -> Result<bool> {
    let document = load::load_for_validation(&args.dataset.contract)?;
    show_warnings(&document);
    let outcome = check(&args, &document)?.publish()?;
    args.shared.output.emit(&outcome)
}

pub fn show_warnings(document: &ContractDocument) {
    // Only a diff needs a version, and the report itself names the types that go unchecked.
    for warning in document
        .warnings
        .iter()
        .filter(|warning| !matches!(warning.rule, Rule::MissingVersion | Rule::UncheckedType) && !output::is_quiet())
    {
        output::tell(&diagnostic::render(warning));
    }
}

/// Checks one contract's data on the chosen engine. `validate` does this once, and `run` for each dataset.
pub fn check(args: &Args, document: &ContractDocument) -> Result<Pending> {
    document.refuse_sql_mistakes()?;
    let checked = Assignment::new(args, document)
        .and_then(|assignment| args.checked(document, &assignment, args.engine(document, &assignment)));
    let mut pending = checked.map_err(|error| document.variables.conceal_in_error(error))?;
    pending.staged.outcome.conceal_variables(document);
    Ok(pending)
}
