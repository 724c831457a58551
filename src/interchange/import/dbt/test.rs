//! A dbt test: its arguments and settings, and the ways in which it can become a rule.

use std::cell::RefCell;

use super::model::TEMPLATE;
use super::{flag, given, jinja, test_kinds, text};
use crate::contract::sql::{RowExpression, resolve};
use crate::contract::{Column, Literal, Severity, Table, Tolerance, Type};
use crate::interchange::import::builder::{
    self, LeaveOut, Restriction, Strictness, add_condition, prose, require, sql_name,
};
use crate::interchange::import::sql::{self, SourceDialect};
use crate::interchange::yaml::{Node, NodeKind};

/// The keys beside a test's arguments that change nothing about which rows fail.
const NEUTRAL_KEYS: &str = "arguments config name test_name description model column_name severity error_if warn_if \
    where enabled tags meta limit store_failures store_failures_as alias schema database quote_columns";

/// The keys in which braces are no template, or one whose result is not needed.
const NOT_RENDERED: [&str; 4] = ["model", "to", "description", "column_name"];

pub struct Test<'a> {
    /// Without its package: `accepted_range`. Empty for a test that is a SQL file.
    pub kind: &'a str,
    package: Option<&'a str>,
    name: Option<&'a str>,
    column: Option<&'a str>,
    /// The maps that may hold an argument or a setting, in the order in which they count.
    places: Vec<&'a Node>,
    /// The maps among those that hold arguments.
    arguments: Vec<&'a Node>,
    /// The arguments that have been looked at. Any other might change what the test means.
    read: RefCell<Vec<String>>,
}

impl<'a> Test<'a> {
    /// As a properties file has it: `unique`, `{unique: {…}}` or `{test_name: unique, …}`.
    pub fn written(node: &'a Node, column: Option<&'a str>) -> Self {
        let (full_name, body) = match (text(node, "test_name").or(node.text()), node.entries().first()) {
            (None, Some(first)) => (first.key.as_str(), &first.value),
            (name, _) => (name.unwrap_or_default(), node),
        };
        let (package, kind) = full_name.rsplit_once('.').map_or((None, full_name), |(it, kind)| (Some(it), kind));
        let arguments: Vec<&Node> = body.get("arguments").into_iter().chain([body]).collect();
        let places: Vec<&Node> = body.get("config").into_iter().chain(arguments.clone()).collect();
        let column = arguments.iter().find_map(|place| text(place, "column_name")).or(column);
        Test { kind, package, name: text(body, "name"), column, places, arguments, read: RefCell::default() }
    }

    /// As a node of the manifest has it.
    pub fn compiled(node: &'a Node) -> Self {
        let metadata = node.get("test_metadata");
        let arguments: Vec<&Node> = metadata.and_then(|metadata| metadata.get("kwargs")).into_iter().collect();
        let kind = metadata.and_then(|metadata| text(metadata, "name")).unwrap_or_default();
        Test {
            kind,
            package: metadata.and_then(|metadata| text(metadata, "namespace")),
            // dbt makes up a name from the kind and every argument.
            name: text(node, "name").filter(|name| kind.is_empty() || !name.contains(&format!("{kind}_"))),
            column: arguments.iter().find_map(|place| text(place, "column_name")).or(text(node, "column_name")),
            places: node.get("config").into_iter().chain(arguments.clone()).collect(),
            arguments,
            read: RefCell::default(),
        }
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.read.borrow_mut().push(key.into());
        self.places.iter().find_map(|place| given(place, key))
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.get(key)?.text()
    }

    pub fn needed(&self, key: &str) -> Result<&'a str, String> {
        self.text(key).ok_or(format!("it has no `{key}`"))
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        flag(self.get(key))
    }

    pub fn texts(&self, key: &str) -> Result<Vec<String>, String> {
        let list =
            self.get(key).filter(|list| matches!(list.kind, NodeKind::List(_))).ok_or(format!("`{key}` is no list"))?;
        Ok(list.items().iter().filter_map(Node::text).map(Into::into).collect())
    }

    /// What a failing row meets, in a test by which `cvc export` states a condition without any dbt package.
    pub fn exported_condition(&self) -> Option<&'a str> {
        let expression = self.column.filter(|_| self.kind == "not_null" && self.flag("enabled") != Some(false))?;
        expression.strip_prefix("CASE WHEN ")?.strip_suffix(" THEN NULL ELSE 1 END")
    }

    /// dbt fails a test when its count of failures meets `error_if`, and otherwise at most warns.
    fn strictness(&self) -> Result<Strictness, String> {
        let severity = Severity::parse(self.text("severity").unwrap_or("error")).map_err(|_| TEMPLATE)?;
        let threshold = self.text("error_if").unwrap_or("!=0").replace(' ', "");
        let count = |operator: &str| threshold.strip_prefix(operator)?.parse::<u64>().ok();
        let allowed = count(">").or_else(|| count(">=")?.checked_sub(1)).or(count("!=").filter(|count| *count == 0));
        let allowed = allowed.ok_or(format!("`error_if: {threshold}` is no upper limit"))?;
        if self.text("fail_calc").is_some_and(|formula| formula != "count(*)") {
            return Err("it has its own `fail_calc`".into());
        }
        Ok(Strictness { severity, tolerance: (allowed > 0).then_some(Tolerance::Rows(allowed)) })
    }

    fn add_to(&self, table: &mut Table, dialect: SourceDialect) -> Result<(), String> {
        fn has_template(node: &Node) -> bool {
            node.text().is_some_and(|text| jinja::literal(text).is_none()) || node.items().iter().any(has_template)
        }
        if self.kind.is_empty() {
            return Err("it is a SQL file, and no template is run".into());
        }
        if !matches!(self.package, None | Some("dbt" | "dbt_utils" | "dbt_expectations")) {
            return Err(test_kinds::UNKNOWN.into());
        }
        let arguments = || self.arguments.iter().flat_map(|place| place.entries());
        if arguments().any(|it| !NOT_RENDERED.contains(&it.key.as_str()) && has_template(&it.value)) {
            return Err(TEMPLATE.into());
        }
        let filters = ["where", "row_condition"].into_iter().filter_map(|key| self.text(key));
        let filters = filters.map(|filter| translate(table, filter, dialect)).collect::<Result<Vec<_>, _>>()?;
        let filter = filters.into_iter().reduce(|first, second| format!("({first}) AND ({second})"));
        let earlier_checks = table.checks.len();
        test_kinds::add(&mut Translation { test: self, strictness: self.strictness()?, filter, table, dialect })?;
        for check in &mut table.checks[earlier_checks..] {
            check.description = prose(self.text("description").and_then(jinja::literal).as_deref());
        }
        if let Some(threshold) =
            self.text("warn_if").filter(|it| !["!=0", ">0"].contains(&it.replace(' ', "").as_str()))
        {
            table.leave_out(format!("`warn_if: {threshold}` of a test `{}`", self.kind), "any failure warns");
        }
        let is_read = |key: &str| {
            NEUTRAL_KEYS.split_whitespace().any(|neutral| neutral == key)
                || self.read.borrow().iter().any(|it| it == key)
        };
        match arguments().find(|entry| !is_read(&entry.key)) {
            Some(unknown) => Err(format!("cvc does not know its argument `{}`", unknown.key)),
            None => Ok(()),
        }
    }
}

pub fn add_all(table: &mut Table, mut tests: Vec<&Test>, dialect: SourceDialect) {
    tests.retain(|test| test.flag("enabled") != Some(false));
    // The strict ones choose their columns' severity, and a column's type and nulls change how a rule is stated.
    let comes_early =
        |test: &Test| test.kind == "not_null" && test.exported_condition().is_none() || test.kind.ends_with("_of_type");
    tests.sort_by_key(|test| (!test.strictness().is_ok_and(|it| it.forgives_nothing()), !comes_early(test)));
    for test in tests {
        let mut changed = table.clone();
        let Err(why) = test.add_to(&mut changed, dialect) else {
            *table = changed;
            continue;
        };
        let package = test.package.map(|package| format!("{package}.")).unwrap_or_default();
        let what = format!("the test `{}`", test.name.map_or(format!("{package}{}", test.kind), Into::into));
        match test.column.and_then(|name| resolve(&jinja::unquoted(name), &table.columns)) {
            Some(position) => table.columns[position].leave_out(what, why),
            None => table.leave_out(what, why),
        }
    }
}

/// The column that `written` names, or `None` if it is an expression. A test may name one that is not described.
pub fn column_named<'t>(table: &'t mut Table, written: &str) -> Option<&'t mut Column> {
    let name = jinja::unquoted(written);
    let is_name = name != written.trim() || !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_name && resolve(&name, &table.columns).is_none() {
        table.columns.push(builder::column(&name, Type::Any));
    }
    if let Some(position) = resolve(&name, &table.columns) {
        return Some(&mut table.columns[position]);
    }
    let mut steps = name.split('.');
    let top = resolve(steps.next()?, &table.columns)?;
    steps.try_fold(&mut table.columns[top], |outer, step| outer.fields.iter_mut().find(|field| field.name == step))
}

/// The warehouse's SQL as a contract's. The columns that it reads are added to the table.
pub fn translate(table: &mut Table, written: &str, dialect: SourceDialect) -> Result<String, String> {
    let text = jinja::literal(written).ok_or(TEMPLATE)?;
    let tokens = dialect.tokenize(&text).map_err(|cause| cause.message)?;
    let sql =
        sql::translate(tokens.cursor(), dialect, table, &str::to_owned).map_err(|why| format!("{why}: {text}"))?;
    for name in RowExpression::parse(&sql).map_err(|invalid| format!("{}: {text}", invalid.message))?.names() {
        // Some warehouses write a unit or the clock as a bare word.
        let is_word = ["day", "hour", "minute", "second", "week", "month", "year", "sysdate"]
            .contains(&name.to_lowercase().as_str());
        if !is_word {
            column_named(table, &sql_name(&name));
        }
    }
    Ok(sql)
}

/// A test on its way into a table.
pub struct Translation<'r, 'a> {
    pub test: &'r Test<'a>,
    pub table: &'r mut Table,
    pub strictness: Strictness,
    /// The rows that it is about, if not all.
    pub filter: Option<String>,
    pub dialect: SourceDialect,
}

impl<'a> Translation<'_, 'a> {
    pub fn sql(&mut self, written: &str) -> Result<String, String> {
        match column_named(self.table, written) {
            Some(column) if !written.contains('.') || column.name == jinja::unquoted(written) => {
                Ok(sql_name(&column.name))
            }
            _ => translate(self.table, written, self.dialect),
        }
    }

    /// What the test is about, as the properties file has it. It is usually a column's name.
    pub fn written_subject(&self) -> Option<&'a str> {
        self.test.column
    }

    /// The same as SQL.
    pub fn subject(&mut self) -> Result<String, String> {
        let written = self.test.column.ok_or("it names no column")?;
        let sql = self.sql(written)?;
        Ok(if column_named(self.table, written).is_some() { sql } else { format!("({sql})") })
    }

    pub fn column(&mut self) -> Option<&mut Column> {
        column_named(self.table, self.test.column?)
    }

    /// The name of the test's column, if that is one of the table's own and every row counts.
    pub fn whole_column(&mut self) -> Option<String> {
        self.column()?;
        let position = resolve(&jinja::unquoted(self.test.column?), &self.table.columns)?;
        self.filter.is_none().then(|| self.table.columns[position].name.clone())
    }

    /// The test's own name without its model's, or else one from its column and its kind.
    pub fn name(&self) -> String {
        if let Some(name) = self.test.name {
            return name.strip_prefix(&format!("{}_", self.table.name)).unwrap_or(name).into();
        }
        let kind = ["expect_column_values_to_", "expect_column_", "expect_table_", "expect_"]
            .iter()
            .find_map(|prefix| self.test.kind.strip_prefix(prefix))
            .unwrap_or(self.test.kind);
        let column = self.test.column.map(jinja::unquoted).filter(|name| resolve(name, &self.table.columns).is_some());
        column.map_or(kind.into(), |column| format!("{column}_{kind}"))
    }

    /// `FROM table`, with the filter and any `more` conditions.
    pub fn rows(&self, more: Option<String>) -> String {
        let conditions: Vec<String> = self.filter.iter().map(|filter| format!("({filter})")).chain(more).collect();
        let chosen = if conditions.is_empty() { String::new() } else { format!(" WHERE {}", conditions.join(" AND ")) };
        format!("FROM {}{chosen}", sql_name(&self.table.name))
    }

    /// Adds a condition that each of its rows must not make false.
    pub fn condition(&mut self, condition: &str) {
        // This is the form in which a contract's `where` loads.
        let filtered = self.filter.as_ref().map(|chosen| format!("CASE WHEN ({chosen}) THEN ({condition}) END"));
        add_condition(self.table, &self.name(), filtered.as_deref().unwrap_or(condition), &self.strictness);
    }

    /// Adds a rule on the test's column.
    pub fn restrict(&mut self, restriction: Restriction) -> Result<(), String> {
        if let Some(name) = self.whole_column() {
            require(self.table, &name, restriction, &self.strictness);
        } else {
            let ty = self.column().map_or(Type::Any, |column| column.domain.ty);
            let condition = restriction.sql(&self.subject()?, ty);
            self.condition(&condition);
        }
        Ok(())
    }

    /// A column without a `data_type` takes the type that its test needs, where that is plain.
    pub fn assume(&mut self, ty: Type) {
        if let Some(column) = self.column().filter(|column| column.domain.ty == Type::Any) {
            let mut typed = Column { domain: builder::column("", ty).domain, ..column.clone() };
            let texts = |members: &[Literal]| members.iter().map(|it| it.text.clone()).collect();
            let allowed = column.domain.allowed.as_deref().map(|members| Restriction::Allowed(texts(members)));
            let mut earlier = allowed.into_iter().chain([Restriction::Forbidden(texts(&column.domain.forbidden))]);
            if earlier.all(|restriction| restriction.apply(&mut typed).is_ok()) {
                *column = typed;
            }
        }
    }
}
