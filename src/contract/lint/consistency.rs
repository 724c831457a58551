//! Contradictions in a loaded contract, whatever its dialect. All of them are reported in one run.

use std::collections::HashSet;

use crate::contract::diagnostics::{Diagnostics, Invalid, check_path};
use crate::contract::domain::{self, ValueRule};
use crate::contract::{CheckKind, Column, Condition, Contract, QualityCheck, Step, Table, Timezone, Type, sql};
use crate::diagnostics::rules::Rule;

pub fn check(contract: &Contract, diagnostics: &mut Diagnostics) {
    if contract.version.is_none()
        && diagnostics.source_map.span("", "", "contract_version") == diagnostics.source_map.span("", "", "")
    {
        let span = diagnostics.source_map.span("", "", "dataset");
        diagnostics.warning(
            Rule::MissingVersion,
            span,
            "the contract has no version",
            "add `contract_version: 1.0.0`; diff and check need one",
        );
    }
    for table in &contract.tables {
        let mut checker = Checker { table, diagnostics };
        checker.columns("", &table.columns);
        checker.keys();
        checker.quality_checks();
        checker.queried_tables(&contract.tables);
        checker.sla();
        checker.clocks();
    }
}

struct Checker<'a> {
    table: &'a Table,
    diagnostics: &'a mut Diagnostics,
}

impl Checker<'_> {
    fn error(&mut self, rule: Rule, (path, key): (&str, &str), message: String, help: &str) {
        let span = self.diagnostics.source_map.span(&self.table.name, path, key);
        self.diagnostics.error(rule, span, message, help);
    }

    fn columns(&mut self, parent: &str, columns: &[Column]) {
        let mut taken = HashSet::new();
        for column in columns {
            let path = Step::Field.path(parent, &column.name);
            if !taken.insert(("name", column.data_name())) {
                self.error(
                    Rule::DuplicateColumn,
                    (&path, ""),
                    format!("the column `{path}` is declared twice"),
                    "remove or rename one of them",
                );
            }
            if let Some(id) = column.id.as_deref().filter(|id| !taken.insert(("id", id))) {
                self.error(
                    Rule::DuplicateColumn,
                    (&path, "id"),
                    format!("two columns have the id `{id}`"),
                    "give each column its own id",
                );
            }
            self.column(&path, column);
        }
    }

    fn column(&mut self, path: &str, column: &Column) {
        self.values(path, column);
        self.default(path, column);
        self.columns(path, &column.fields);
        for (step, child) in column.children().filter(|(step, _)| *step != Step::Field) {
            self.column(&step.path(path, ""), child);
        }
    }

    fn values(&mut self, path: &str, column: &Column) {
        let rules = column.domain.rules();
        if domain::is_provably_empty(&column.domain) {
            let names: Vec<String> = rules.iter().map(ValueRule::describe).collect();
            let message = format!("no {} meets the rules of `{path}`: {}", column.domain.ty, names.join(", "));
            return self.error(
                Rule::EmptyDomain,
                (path, rules.first().map_or("", ValueRule::key)),
                message,
                "loosen one of these rules",
            );
        }
        let others: Vec<_> = rules.iter().filter(|rule| !matches!(rule, ValueRule::Allowed(_))).collect();
        let mut members = column.domain.allowed.iter().flatten();
        if let Some((member, rule)) =
            members.find_map(|member| Some((member, others.iter().find(|rule| !rule.admits(&member.value))?)))
        {
            let span = self.diagnostics.source_map.span(&self.table.name, path, "allowed_values");
            let message = format!(
                "the allowed value `{}` of `{path}` can never pass: it breaks {}",
                member.text,
                rule.describe()
            );
            self.diagnostics.warning(Rule::UnreachableValue, span, message, "remove the value, or loosen the rule");
        }
    }

    fn default(&mut self, path: &str, column: &Column) {
        let Some(default) = &column.default else { return };
        let broken =
            column.domain.rules().into_iter().find(|rule| !rule.admits(&default.value)).map(|rule| rule.describe());
        if let Some(rule) =
            broken.or_else(|| (!column.nullable && default.value.is_nan()).then(|| "nullable: false".into()))
        {
            let message = format!("the default `{}` of `{path}` breaks its own rule, {rule}", default.text);
            self.error(Rule::InvalidDefault, (path, "default"), message, "choose a default that the column admits");
        }
    }

    fn unknown_column(&mut self, place: (&str, &str), name: &str, user: &str) {
        let names: Vec<&str> = self.table.columns.iter().map(|column| column.name.as_str()).collect();
        let help = Invalid::not_among("column", name, &names).help;
        self.error(Rule::UnknownColumn, place, format!("{user} names `{name}`, which is not a column"), &help);
    }

    fn keys(&mut self) {
        let table = self.table;
        let keys = table
            .unique
            .iter()
            .map(|key| ("unique", key))
            .chain(table.foreign_keys.iter().map(|key| ("references", &key.columns)));
        for (kind, key) in [("primary_key", &table.primary_key)].into_iter().chain(keys) {
            for (position, name) in key.iter().enumerate() {
                if table.column(name).is_none() {
                    self.unknown_column(("", kind), name, kind);
                } else if key[..position].contains(name) {
                    self.error(
                        Rule::DuplicateColumn,
                        ("", kind),
                        format!("{kind} names `{name}` twice"),
                        "name each column once",
                    );
                }
            }
        }
    }

    fn quality_checks(&mut self) {
        let mut names = HashSet::new();
        for QualityCheck { name, kind, .. } in &self.table.checks {
            let path = check_path(name);
            if !names.insert(name) && !matches!(kind, CheckKind::Prose(_)) {
                self.error(
                    Rule::DuplicateCheck,
                    (&path, "name"),
                    format!("two checks are named `{name}`"),
                    "give each check its own name",
                );
            }
            match kind {
                CheckKind::Row(expression) => {
                    for unknown in
                        expression.names().iter().filter(|name| sql::resolve(name, &self.table.columns).is_none())
                    {
                        self.unknown_column((&path, "expr"), unknown, &format!("the check `{name}`"));
                    }
                }
                CheckKind::Query { conditions, .. }
                | CheckKind::Metric { conditions, .. }
                | CheckKind::NamedMetric { conditions, .. }
                    if !satisfiable(conditions) =>
                {
                    self.error(
                        Rule::EmptyDomain,
                        (&path, "minimum"),
                        format!("no number meets the minimum and maximum of `{name}`"),
                        "loosen one of them",
                    );
                }
                _ => {}
            }
        }
    }

    /// A misspelt table would show only when data is checked, as a rule that was not.
    fn queried_tables(&mut self, tables: &[Table]) {
        for QualityCheck { name, kind, .. } in &self.table.checks {
            let CheckKind::Query { query, .. } = kind else { continue };
            if query.tables.is_empty()
                || query.tables.iter().any(|read| tables.iter().any(|table| table.is_called(read)))
            {
                continue;
            }
            let span = self.diagnostics.source_map.span(&self.table.name, &check_path(name), "expr");
            let message = format!("`{name}` reads none of the contract's tables");
            self.diagnostics.warning(Rule::UnsupportedRule, span, message, format!("write `FROM {}`", self.table.name));
        }
    }

    /// A timezone in words that name no zone leaves timestamps in UTC, which its author may not expect.
    fn clocks(&mut self) {
        let is_vague = |timezone: &&Timezone| timezone.zone.is_none();
        for (path, column) in self.table.walk().into_iter().filter(|(_, column)| column.domain.ty == Type::Timestamp) {
            let Some(timezone) = column.timezone.as_ref().or(self.table.timezone.as_ref()).filter(is_vague) else {
                continue;
            };
            let span = self.diagnostics.source_map.span(
                &self.table.name,
                if column.timezone.is_some() { &path } else { "" },
                "timezone",
            );
            let message = format!(
                "`{}` does not name one timezone, so a timestamp without an offset is read as UTC",
                timezone.text
            );
            self.diagnostics.warning(Rule::NearlyAValue, span, message, "name one, such as America/Los_Angeles");
        }
    }

    fn sla(&mut self) {
        let sla = &self.table.sla;
        if let (Some(min), Some(max)) = (sla.min_rows, sla.max_rows)
            && min > max
        {
            self.error(
                Rule::EmptyDomain,
                ("", "row_count"),
                format!("row_count has min {min} above max {max}"),
                "loosen one of them",
            );
        }
        let Some(name) = &sla.freshness_column else { return };
        match self.table.column(name).map(|column| column.domain.ty) {
            None => self.unknown_column(("", "freshness_column"), name, "freshness_column"),
            Some(Type::Date | Type::Timestamp) => {}
            Some(ty) => self.error(
                Rule::WrongTypeRule,
                ("", "freshness_column"),
                format!("freshness_column `{name}` has type {ty}"),
                "name a timestamp or date column",
            ),
        }
    }
}

fn satisfiable(conditions: &[Condition]) -> bool {
    conditions.iter().all(|lower| {
        conditions.iter().all(|upper| match (lower, upper) {
            (Condition::AtLeast(low), Condition::AtMost(high)) => low <= high,
            (Condition::AtLeast(low) | Condition::Above(low), Condition::AtMost(high) | Condition::Below(high)) => {
                low < high
            }
            _ => true,
        })
    })
}
