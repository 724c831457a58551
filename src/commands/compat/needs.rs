//! One consumer against one producer.
//!
//! The needs are met if all data that meets the producer's contract meets the consumer's, which is the differ's
//! question of backward compatibility. What is left to do here is to set aside what a consumer does not ask.

use std::collections::HashMap;

use crate::contract::{Column, ContractDocument, OnViolation, Owner};
use crate::diagnostics::finding::{Finding, Level};
use crate::diff::{self, Change, Rule, version};

pub struct Verdict {
    pub file: String,
    pub owner: Option<String>,
    pub unmet: Vec<Need>,
    pub warnings: Vec<Finding>,
}

pub struct Need {
    /// The path and key that state it.
    pub about: (String, String),
    pub finding: Finding,
    /// A value that the producer may send and the consumer refuses.
    pub witness: Option<String>,
}

/// The `csv:` settings that a reader does not work out from the file.
const UNDETECTED: [&str; 6] =
    ["csv.null_values", "csv.header", "csv.quote", "csv.escape", "csv.comment", "csv.skip_footer"];

/// The consumer's columns, by table and path.
type Columns<'a> = HashMap<(&'a str, String), &'a Column>;

pub fn judge(producer: &ContractDocument, consumer: &ContractDocument) -> Verdict {
    let Owner { team, person, email } = &consumer.contract.owner;
    let owner = team.clone().or(person.clone()).or(email.clone());
    let mut verdict = Verdict { file: consumer.source.name.clone(), owner, unmet: Vec::new(), warnings: Vec::new() };
    let tables = consumer.contract.tables.iter();
    let columns: Columns = tables
        .flat_map(|table| table.walk().into_iter().map(|(path, column)| ((table.name.as_str(), path), column)))
        .collect();
    verdict.unmet.extend(requirement(producer, consumer));
    for change in diff::differences(producer, consumer) {
        let column = columns.get(&(change.target.table.as_str(), change.target.path.clone())).copied();
        let Some((rule, message)) = weigh(&change, column) else { continue };
        if rule == Rule::NeedUncertain {
            verdict.warnings.push(change.finding(Level::Warning, rule, message));
            continue;
        }
        let witness = change.witness.as_ref().filter(|witness| witness.passes_old && !witness.text.is_empty());
        let proof = witness.map(|witness| format!("; it may send `{} = {}`", witness.column, witness.shown));
        let mut finding = change.finding(Level::Error, rule, message + &proof.unwrap_or_default());
        finding.help = successor(producer, &change).filter(|_| rule == Rule::ColumnMissing);
        let about = (change.path().to_owned(), change.key.clone());
        verdict.unmet.push(Need { about, finding, witness: witness.map(|witness| witness.text.clone()) });
    }
    verdict.warnings.extend(other_dataset(producer, consumer));
    verdict.warnings.extend(deprecations(producer, consumer, &columns));
    if producer.contract.on_violation == OnViolation::Warn {
        let message = "the producer has `on_violation: warn`, so it delivers data that breaks its own contract";
        let warning = Finding::new(Level::Warning, Rule::NeedUncertain, message);
        verdict.warnings.push(warning.at(producer.locate("", "", "on_violation")));
    }
    verdict
}

/// What a difference means to the consumer, whose side is the change's `new`.
fn weigh(change: &Change, column: Option<&Column>) -> Option<(Rule, String)> {
    let (path, key) = (change.path(), change.key.as_str());
    let subject = if change.target.label.is_empty() { String::new() } else { format!("`{path}`: ") };
    let (promised, needed) = (change.old.as_deref().map(diff::quoted), change.new.as_deref().map(diff::quoted));
    let contrast = || {
        let stated = |value: &Option<String>| value.as_ref().map_or("none".into(), |value| format!("{key} {value}"));
        let needed = needed.as_ref().map_or(format!("no {key}"), |_| stated(&needed));
        format!("{subject}the consumer needs {needed}, and the producer has {}", stated(&promised))
    };
    let unshared = || {
        let promised = promised.as_deref().unwrap_or_default();
        format!("{subject}the producer has {key} {promised} and the consumer has none, so it may misread text files")
    };
    let unmet = |why: &str| Some((Rule::NeedUnmet, format!("{subject}{why}")));
    match change.rule {
        Rule::ColumnAdded if column.is_some_and(|column| column.optional == Some(true) || column.default.is_some()) => {
            Some((
                Rule::NeedUncertain,
                format!("the producer has no column `{path}`, which the consumer can do without"),
            ))
        }
        Rule::ColumnAdded | Rule::MandatoryColumnAdded => {
            Some((Rule::ColumnMissing, format!("the producer has no column `{path}`")))
        }
        Rule::TableAdded => Some((Rule::ColumnMissing, format!("the producer has no table `{path}`"))),
        Rule::ColumnRemoved if !change.backward => unmet("the producer sends this column, and the consumer is strict"),
        Rule::NullableRemoved => unmet("the consumer takes no nulls, and the producer allows them"),
        Rule::OptionalRemoved => unmet("the consumer needs this column, and the producer may leave it out"),
        Rule::DefaultChanged if promised.is_some() && column.is_some_and(|column| !column.may_be_absent()) => {
            unmet("the consumer needs this column, and the producer, which has a default for it, may leave it out")
        }
        Rule::ColumnsReordered => unmet(&format!("the consumer needs another order of columns: {}", change.detail)),
        Rule::UniqueAdded if key == "unique" && change.columns.is_empty() => {
            unmet("the consumer needs unique values, and the producer allows repeats")
        }
        Rule::CheckAdded | Rule::CheckTightened | Rule::CheckChanged => {
            unmet(&format!("nothing that the producer promises implies {}", needed.unwrap_or_default()))
        }
        Rule::WarningCheckChanged => needed.as_ref().map(|needed| {
            (Rule::NeedUncertain, format!("{subject}the producer may send data that the consumer warns of: {needed}"))
        }),
        Rule::Undecided => Some((Rule::NeedUnmet, contrast() + "; whether that is enough is undecided")),
        Rule::IdentityChanged | Rule::TableRenamed | Rule::OnViolationChanged => None,
        // It says what the consumer does with failing rows, and a producer that meets its needs sends none.
        _ if key == "quarantine_limit" => None,
        // Without these the consumer misreads a text file, though not a typed one.
        Rule::CsvChanged if needed.is_none() && UNDETECTED.contains(&key) => Some((Rule::NeedUncertain, unshared())),
        Rule::FormatChanged if needed.is_none() && column.is_some_and(|column| column.domain.ty.is_temporal()) => {
            Some((Rule::NeedUncertain, unshared()))
        }
        // A consumer that says nothing about these takes what it gets.
        Rule::UnitChanged
        | Rule::TimezoneChanged
        | Rule::GrainChanged
        | Rule::LateArrivalChanged
        | Rule::DefaultChanged
        | Rule::FreshnessColumnChanged
        | Rule::ClassificationLowered
        | Rule::FormatChanged
        | Rule::CsvChanged
            if needed.is_none() =>
        {
            None
        }
        Rule::DefaultChanged if promised.is_none() => None,
        Rule::CsvChanged | Rule::FreshnessColumnChanged if promised.is_none() => {
            Some((Rule::NeedUncertain, contrast()))
        }
        Rule::MeaningStated if key == "unit" => Some((Rule::NeedUnmet, contrast())),
        Rule::MeaningStated if key != "namespace" => Some((Rule::NeedUncertain, contrast())),
        // Two teams word these differently even when they agree.
        Rule::GrainChanged | Rule::LateArrivalChanged | Rule::DefaultChanged | Rule::ClassificationLowered => {
            Some((Rule::NeedUncertain, contrast()))
        }
        Rule::ProseChanged if key.starts_with("sla.") && needed.is_some() => Some((Rule::NeedUncertain, contrast())),
        _ => (!change.backward).then(|| (Rule::NeedUnmet, contrast())),
    }
}

/// A consumer's contract bears the name of the dataset, or of the table, that it reads.
fn other_dataset(producer: &ContractDocument, consumer: &ContractDocument) -> Option<Finding> {
    let (theirs, own) = (&producer.contract, &consumer.contract);
    let names_it = own.name == theirs.name
        || own.id.as_ref().unwrap_or(&own.name) == theirs.id.as_ref().unwrap_or(&theirs.name)
        || own.tables.iter().any(|own| theirs.tables.iter().any(|table| table.is_called(&own.name)));
    let (key, needed, stated) = match (&own.namespace, &theirs.namespace) {
        _ if !names_it => ("dataset", &own.name, &theirs.name),
        (Some(needed), Some(stated)) if needed != stated => ("namespace", needed, stated),
        _ => return None,
    };
    let message = format!("the consumer names the {key} `{needed}`, and the producer's is `{stated}`");
    let warning = Finding::new(Level::Warning, Rule::NeedUncertain, message);
    Some(warning.help("check that this is the producer that it reads").about(key).at(consumer.locate("", "", key)))
}

/// Where a missing column may have gone.
fn successor(producer: &ContractDocument, change: &Change) -> Option<String> {
    let columns = || producer.contract.tables.iter().flat_map(|table| &table.columns);
    match columns().find(|column| column.renamed_from.contains(&change.target.path)) {
        Some(column) => Some(format!("it was renamed to `{}`", column.name)),
        None => crate::diagnostics::text::nearest(&change.target.path, columns().map(|column| column.name.as_str()))
            .map(|near| format!("the producer has `{near}`")),
    }
}

fn requirement(producer: &ContractDocument, consumer: &ContractDocument) -> Option<Need> {
    let range = consumer.contract.requires.as_ref()?;
    let message = match &producer.contract.version {
        Some(version) if range.matches(&version::as_semver(version)) => return None,
        Some(version) => format!("the consumer requires {range}, and the producer is at {version}"),
        None => format!("the consumer requires {range}, and the producer has no version"),
    };
    let finding = Finding::new(Level::Error, Rule::RequiresUnmet, message).about("requires");
    Some(Need { about: Default::default(), finding: finding.at(consumer.locate("", "", "requires")), witness: None })
}

fn deprecations(producer: &ContractDocument, consumer: &ContractDocument, columns: &Columns) -> Vec<Finding> {
    let (theirs, own) = (&producer.contract.tables, &consumer.contract.tables);
    let readers = diff::pair_tables(theirs, own, false).into_iter().zip(own);
    let readers: HashMap<&str, &str> =
        readers.filter_map(|(position, own)| Some((theirs[position?].name.as_str(), own.name.as_str()))).collect();
    let warn = |(part, deprecation): (diff::Part, &crate::contract::Deprecation)| {
        let (table, kind, name) = match (readers.get(part.table.as_str()), part.path.is_empty()) {
            _ if part.table.is_empty() => ("", "contract", &producer.contract.name),
            (Some(table), true) => (*table, "table", &part.table),
            (Some(table), false) if columns.contains_key(&(*table, part.path.clone())) => {
                (*table, "column", &part.path)
            }
            _ => return None,
        };
        let warning =
            Finding::new(Level::Warning, Rule::UsesDeprecated, deprecation.notice(&format!("the {kind} `{name}`")));
        Some(warning.about(name).at(consumer.locate(table, &part.path, "dataset")))
    };
    diff::deprecations(&producer.contract).into_iter().filter_map(warn).collect()
}
