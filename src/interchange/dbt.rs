//! A table as the properties file of a dbt model. It needs no dbt package.
//!
//! Rules become tests, because most warehouses accept a `check` constraint and do not enforce it.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::carried::{Carried, carried};
use super::export::{Export, left_out_rule};
use super::sql::plan::{Compiler, Count, CountKind, RulePlan};
use super::sql::{self, Dialect};
use super::yaml;
use super::yaml::write::Keys;
use crate::contract::checklist::{Checklist, RuleKind, TableRule};
use crate::contract::domain::ValueRule;
use crate::contract::{self, Column, Contract, Literal, Severity, Table, Tolerance, Type};

/// The tests and constraints of a column, or of the model.
#[derive(Default, Clone)]
struct Guards {
    constraints: Vec<Value>,
    tests: Vec<Value>,
}

struct Model<'a> {
    compiler: Compiler<'a>,
    columns: Vec<Guards>,
    whole: Guards,
    test_names: HashSet<String>,
    /// The rules that became tests of a condition.
    conditions: Vec<&'a TableRule<'a>>,
}

pub fn export(contract: &Contract, table: &Table, dialect: Dialect) -> Export {
    let table = &super::physical::table(contract, table);
    let list = Checklist::new(table);
    let relations = |name: &str| sql::other_relation(contract, name, dialect);
    let mut model = Model {
        compiler: Compiler { stored_as_declared: true, ..Compiler::new(dialect, &list, &relations) },
        columns: vec![Guards::default(); table.columns.len()],
        whole: Guards::default(),
        test_names: HashSet::new(),
        conditions: Vec::new(),
    };
    let mut left_out = Vec::new();
    for rule in &list.rules {
        match model.add(rule) {
            None => left_out.push(left_out_rule(rule)),
            Some(())
                if rule.tolerance.is_some()
                    && rows_tolerated(rule).is_none()
                    && !matches!(rule.kind, RuleKind::CellType(_)) =>
            {
                left_out.push(format!("the tolerance of {}: every failure counts", left_out_rule(rule)));
            }
            Some(()) => {}
        }
    }
    let optional = table.columns.iter().filter(|column| column.optional == Some(true) || column.default.is_some());
    left_out.extend(optional.map(|column| format!("`{}` may be absent: the model must select it", column.name)));
    let open = table.columns.iter().filter(|column| matches!(column.domain.ty, Type::Number | Type::Decimal(None)));
    left_out.extend(open.map(|column| {
        format!(
            "`{}` may be any {}: the model must cast it to {}",
            column.name,
            column.domain.ty,
            dialect.column_type(column)
        )
    }));
    left_out.extend(super::export::reading_options(contract, table));

    let Carried { contract: mut about, columns: about_columns } = carried(contract, table, dialect, &model.conditions);
    about.take("description");
    let mut config = Keys::default();
    config.put("materialized", "table").put("contract", json!({"enforced": true})).put("meta", meta(about));
    let columns = table.columns.iter().zip(model.columns).zip(about_columns);
    let columns = columns.map(|((own, guards), about)| column(own, guards, about, dialect));
    let mut keys = Keys::default();
    keys.put("name", table.name.as_str())
        .put("description", table.description.as_deref().or(contract.description.as_deref()).map(verbatim))
        .put("config", config.done())
        .put("constraints", model.whole.constraints)
        .put("data_tests", model.whole.tests)
        .put("columns", columns.collect::<Value>());
    Export { text: yaml::write::document(&json!({"version": 2, "models": [keys.done()]})), left_out }
}

/// dbt renders this file's strings as Jinja, and a contract's text must stay text.
fn verbatim(text: &str) -> String {
    static OPENERS: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"\{+[{%#]").expect("the pattern is valid"));
    OPENERS.replace_all(text, "{{ '$0' }}").into()
}

fn meta(mut about: Keys) -> Value {
    fn escape(value: &mut Value) {
        match value {
            Value::String(text) => *text = verbatim(text),
            Value::Array(items) => items.iter_mut().for_each(escape),
            Value::Object(entries) => entries.values_mut().for_each(escape),
            _ => {}
        }
    }
    let mut about = about.done();
    escape(&mut about);
    Keys::default().put("contract", about).done()
}

fn column(column: &Column, guards: Guards, mut about: Keys, dialect: Dialect) -> Value {
    about.take("description");
    let name = column.name.as_str();
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        && sqlparser::keywords::ALL_KEYWORDS.binary_search(&name.to_uppercase().as_str()).is_err();
    Keys::default()
        .put("name", verbatim(name))
        .flag("quote", !is_plain)
        .put("data_type", verbatim(&dialect.column_type(column)))
        .put("description", column.description.as_deref().map(verbatim))
        .put("config", Keys::default().put("meta", meta(about)).done())
        .put("constraints", guards.constraints)
        .put("data_tests", guards.tests)
        .done()
}

/// dbt's `unique` counts values, not rows, so it has no such tolerance.
fn rows_tolerated(rule: &TableRule) -> Option<u64> {
    match rule.tolerance? {
        Tolerance::Rows(rows) if !matches!(rule.kind, RuleKind::Unique(_)) => Some(*rows),
        _ => None,
    }
}

/// Values that `accepted_values` writes into SQL unharmed.
fn plain_members(members: &[Literal]) -> Option<Value> {
    let is_plain = |member: &Literal| match &member.value {
        contract::Value::Text(text) => !text.contains(['\'', '\\', '{', '(', '\n', '\r']),
        contract::Value::Exact(number) => number.is_integer(),
        _ => false,
    };
    let quote = matches!(members.first()?.value, contract::Value::Text(_));
    members.iter().all(is_plain).then(|| {
        Keys::default().put("values", yaml::write::literals(members)).put("quote", (!quote).then_some(false)).done()
    })
}

fn test(kind: &str, name: Option<String>, arguments: Value, rule: &TableRule) -> Value {
    let mut config = Keys::default();
    config
        .put("severity", (rule.severity == Severity::Warning).then_some("warn"))
        .put("error_if", rows_tolerated(rule).map(|rows| format!(">{rows}")));
    match Keys::default().put("name", name).put("arguments", arguments).put("config", config.done()).done() {
        details if details == json!({}) => kind.into(),
        details => json!({kind: details}),
    }
}

impl<'a> Model<'a> {
    /// `None` if dbt cannot state the rule.
    fn add(&mut self, rule: &'a TableRule<'a>) -> Option<()> {
        let (list, dialect) = (self.compiler.list, self.compiler.dialect);
        let forgives_nothing = rule.severity.forgives_nothing(rule.tolerance);
        let top_level = rule.kind.reads().first().copied().filter(|&slot| slot.index() < self.columns.len());
        let built_in = match &rule.kind {
            // An enforced contract checks the names and the types, and orders the columns.
            RuleKind::NamesUnique | RuleKind::NoUndeclared | RuleKind::Ordered | RuleKind::Present => return Some(()),
            RuleKind::WellFormed | RuleKind::CellType(_) | RuleKind::StoredType(_) => return Some(()),
            RuleKind::UniqueKey(slots) if dialect.features().enforces_constraints => {
                let columns = slots.iter().map(|&slot| list.slots[slot].column);
                let is_primary = columns.clone().map(|column| &column.name).eq(&list.table.primary_key);
                let names: Value = columns.map(|column| verbatim(&dialect.name(&column.name))).collect();
                self.whole
                    .constraints
                    .push(json!({"type": if is_primary { "primary_key" } else { "unique" }, "columns": names}));
                return Some(());
            }
            RuleKind::NotNull(_) => Some(("not_null", Value::Null)),
            RuleKind::Unique(_) => Some(("unique", Value::Null)),
            RuleKind::Value(_, ValueRule::Allowed(members)) if rule.tolerance.is_none() => {
                plain_members(members).map(|arguments| ("accepted_values", arguments))
            }
            RuleKind::References(slots, target)
                if slots.len() == 1 && !target.to_string().contains(['\'', '\\', '{']) =>
            {
                let field = dialect.name(target.columns.first()?);
                Some(("relationships", json!({"to": format!("ref('{}')", target.dataset), "field": field})))
            }
            _ => None,
        };
        if let (Some((kind, arguments)), Some(slot)) = (built_in, top_level) {
            let guards = &mut self.columns[slot];
            guards.tests.push(test(kind, None, arguments, rule));
            match kind {
                "not_null" if forgives_nothing => guards.constraints.push(json!({"type": "not_null"})),
                "unique" if forgives_nothing && list.table.primary_key == [list.slots[slot].path.as_str()] => {
                    guards.constraints.push(json!({"type": "primary_key"}));
                }
                _ => {}
            }
            // dbt's own test takes NaN for a value.
            let nan = self.compiler.is_nan(slot).filter(|_| kind == "not_null");
            nan.into_iter().for_each(|nan| self.refuse_rows(&nan, rule));
            return Some(());
        }
        match self.compiler.plan(rule).ok()? {
            RulePlan::Failures(Count { lists, kind: CountKind::Where(fails) }) if lists.is_empty() => {
                self.refuse_rows(&fails, rule);
                self.conditions.push(rule);
            }
            _ => return None,
        }
        Some(())
    }

    /// dbt has no built-in test of a condition, but `not_null` takes any expression for its column.
    fn refuse_rows(&mut self, fails: &str, rule: &TableRule) {
        let what = if rule.column.is_some() { rule.declared.key } else { &rule.name };
        let label = [&self.compiler.list.table.name, rule.column.as_deref().unwrap_or_default(), what].join(" ");
        let words = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let label = words.collect::<Vec<_>>().join("_");
        let mut names = (1..).map(|copy| if copy == 1 { label.clone() } else { format!("{label}_{copy}") });
        let name = names.find(|name| self.test_names.insert(name.clone()));
        let arguments = json!({"column_name": format!("CASE WHEN {fails} THEN NULL ELSE 1 END")});
        self.whole.tests.push(test("not_null", name, arguments, rule));
    }
}
