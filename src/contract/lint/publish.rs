//! What a contract needs before others depend on it.

use crate::contract::anchors;
use crate::contract::checklist::{Checklist, RuleKind};
use crate::contract::{Column, ContractDocument, Step, Table, Type};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::words;

const AMOUNTS: &str = "amount amt price cost fee fees revenue salary wage balance total subtotal tax discount spend \
    budget profit payment charge refund income value weight mass distance length height width volume temperature \
    speed size duration latency elapsed delay timeout ttl age interval time uptime downtime runtime \
    cents minor usd eur gbp ms millis milliseconds sec secs seconds minutes hours days";

/// A last word that makes a number something other than a quantity: `payment_id`, `total_count`.
const NOT_AMOUNTS: &str = "id key code count number num no type status flag index rank version year month day";

const STATUSES: &str = "status state stage phase type kind category tier level priority";

fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

pub fn is_status(name: &str) -> bool {
    match words(name).as_slice() {
        [.., before, last] if last == "code" => before == "status",
        words => words.last().is_some_and(|last| among(last, STATUSES)),
    }
}

pub fn check(document: &ContractDocument) -> Vec<Finding> {
    let mut review = Review { document, table: "", findings: Vec::new() };
    let contract = &document.contract;
    if contract.owner.person.is_none() {
        let fix = review.fix("add `owner: {team: …, person: …}`", "add a `team` member with `role: owner`");
        let key = if contract.owner == Default::default() { "dataset" } else { "owner" };
        review.add(Rule::MissingOwner, ("", key), "the contract names no person as its owner".into(), fix);
    }
    if contract.tables.is_empty() {
        review.add(Rule::NoRunnableCheck, ("", "dataset"), "the contract has no tables".into(), "add a `schema`");
    }
    for table in &contract.tables {
        review.table = &table.name;
        review.table(table);
        for column in &table.columns {
            let outer = Outer { classified: false, zoned: table.timezone.is_some(), unit: false, name: "" };
            review.column(Step::Field, &column.name, column, outer);
        }
    }
    review.findings
}

/// What a nested column takes from those around it.
#[derive(Clone, Copy)]
struct Outer<'a> {
    classified: bool,
    zoned: bool,
    unit: bool,
    name: &'a str,
}

struct Review<'a> {
    document: &'a ContractDocument,
    table: &'a str,
    findings: Vec<Finding>,
}

impl Review<'_> {
    /// The advice in the contract's own dialect.
    fn fix(&self, native: &'static str, odcs: &'static str) -> &'static str {
        let kind = self.document.source_map.span("", "", crate::contract::ODCS_KIND);
        if kind == self.document.source_map.span("", "", "") { native } else { odcs }
    }

    fn add(&mut self, rule: Rule, (path, key): (&str, &str), message: String, fix: &str) {
        let reason = rule.why().unwrap_or_default();
        let subject = if path.is_empty() { self.table } else { path };
        let finding = Finding::new(Level::Error, rule, message).help(format!("{fix}. {reason}"));
        let finding = if subject.is_empty() { finding } else { finding.about(subject) };
        self.findings.push(finding.at(self.document.locate(self.table, path, key)));
    }

    fn table(&mut self, table: &Table) {
        let runs = |kind: &RuleKind| {
            use RuleKind::*;
            matches!(
                kind,
                Value(..)
                    | References(..)
                    | Row(..)
                    | Query(..)
                    | NamedMetric(..)
                    | Metric { .. }
                    | RowCount { .. }
                    | Freshness { .. }
            )
        };
        let faults = [
            (
                Rule::MissingGrain,
                table.grain.is_none(),
                "does not say what one row stands for",
                self.fix("add `semantics: {grain: one row per …}`", "add `dataGranularityDescription`"),
            ),
            (
                Rule::MissingPrimaryKey,
                table.primary_key.is_empty(),
                "has no primary key",
                self.fix("add `semantics: {primary_key: [id]}`", "mark its key with `primaryKey: true`"),
            ),
            (
                Rule::MissingLateArrival,
                table.late_arrival.is_none(),
                "does not say what happens to rows that arrive late",
                self.fix(
                    "add `semantics: {late_arrival: …}`",
                    "add the custom property `cvc` with `{late_arrival: …}`",
                ),
            ),
            (
                Rule::AllNullable,
                !table.columns.is_empty() && table.columns.iter().all(|column| column.nullable),
                "has only nullable columns",
                self.fix(
                    "write `nullable: false` where a value is certain",
                    "write `required: true` where a value is certain",
                ),
            ),
            (
                Rule::NoRunnableCheck,
                !Checklist::new(table).rules.iter().any(|rule| runs(&rule.kind)),
                "has no check on its values that cvc can run",
                self.fix(
                    "add a bound, or one of `quality_checks` with an `expr`",
                    "add a library or SQL rule under `quality`",
                ),
            ),
        ];
        for (id, _, fault, fix) in faults.into_iter().filter(|fault| fault.1) {
            self.add(id, ("", "dataset"), format!("`{}` {fault}", table.name), fix);
        }
    }

    fn column(&mut self, step: Step, path: &str, column: &Column, outer: Outer) {
        let (ty, is_named) = (column.domain.ty, step == Step::Field);
        let own = Outer {
            classified: outer.classified || column.classification.is_some(),
            zoned: outer.zoned || column.timezone.is_some(),
            unit: outer.unit || column.unit.is_some(),
            name: if is_named { &column.name } else { outer.name },
        };
        let words = words(own.name);
        let last = words.last().map_or("", String::as_str);
        let is_amount = words.iter().any(|word| among(word, AMOUNTS)) && !among(last, NOT_AMOUNTS);
        let is_open = column.domain.allowed.is_none() && column.references.is_none();
        let takes_statuses =
            ty == Type::String || ty.integer_range().is_some() && words.iter().any(|word| word == "status");
        let fields_are_classified = !column.fields.is_empty() || column.items.is_some();
        let faults = [
            (
                Rule::MissingDescription,
                is_named && column.description.is_none(),
                "has no description",
                "add `description`",
            ),
            (
                Rule::MissingClassification,
                !own.classified && !fields_are_classified && step != Step::Keys,
                "has no classification",
                "add `classification`: public, internal, confidential or pii",
            ),
            (
                Rule::MissingUnit,
                ty.is_numeric() && is_amount && !own.unit,
                "looks like an amount or a duration, and has no unit",
                self.fix("add `unit`, such as cents or seconds", "add the custom property `unit`"),
            ),
            (
                Rule::MissingTimezone,
                ty.is_temporal() && !own.zoned,
                "has no timezone",
                self.fix(
                    "add `timezone` here or under `semantics`",
                    "add `defaultTimezone`, or the custom property `timezone`",
                ),
            ),
            (
                Rule::MissingAllowedValues,
                takes_statuses && is_status(own.name) && is_open,
                "looks like a status, and does not list its values",
                self.fix("add `allowed_values`", "add `enum`"),
            ),
        ];
        for (id, _, fault, fix) in faults.into_iter().filter(|fault| fault.1) {
            self.add(id, (path, ""), format!("`{path}` {fault}"), fix);
        }
        if column.domain.pattern.as_ref().is_some_and(|pattern| anchors(pattern.regex.as_str()) != (true, true)) {
            let message = format!("the pattern of `{path}` is not anchored at both ends");
            self.add(Rule::UnanchoredPattern, (path, "pattern"), message, "write it as ^(…)$");
        }
        for (step, child) in column.children() {
            self.column(step, &step.path(path, &child.name), child, own);
        }
    }
}
