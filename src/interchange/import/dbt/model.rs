//! One model or source table as a contract, whichever file it was described in.

use super::test::{self, Test};
use super::{constraints, flag, given, jinja, list, meta, setting, text};
use crate::contract::{Column, Contract, Deprecation, Owner, Table, Type, Version, duration};
use crate::diagnostics::error::Result;
use crate::interchange::import::builder::{self, LeaveOut, prose};
use crate::interchange::import::native_keys;
use crate::interchange::import::sql::{SourceDialect, TypeReader};
use crate::interchange::yaml::Node;

pub const TEMPLATE: &str = "it is a template, and none is run";

pub struct Model<'a> {
    pub name: String,
    /// The source that it is a table of.
    pub source: Option<&'a str>,
    pub version: Option<&'a str>,
    /// Its own keys, and then those that it inherits from its source or from the model that it is a version of.
    pub layers: Vec<&'a Node>,
    pub columns: Vec<&'a Node>,
    pub tests: Vec<Test<'a>>,
    /// The keys that have no counterpart.
    pub unread: Vec<String>,
    /// dbt has run the templates in its descriptions.
    pub is_rendered: bool,
}

/// A source's table is often named as a model is, or as a table of another source. It then takes its source's name too.
pub fn with_distinct_names(mut models: Vec<Model<'_>>) -> Vec<Model<'_>> {
    let names: Vec<String> = models.iter().map(|model| model.name.clone()).collect();
    for model in &mut models {
        if let Some(source) = model.source
            && names.iter().filter(|name| **name == model.name).count() > 1
        {
            model.name = format!("{source}_{}", model.name);
        }
    }
    models
}

impl<'a> Model<'a> {
    fn setting(&self, key: &str) -> Option<&'a Node> {
        self.layers.iter().find_map(|layer| setting(layer, key))
    }

    pub fn contract(&self, types: &mut TypeReader, dialect: SourceDialect) -> Result<Contract> {
        let keys = meta::native_keys(self.setting("meta"));
        let exported_for = native_keys::exported_for(&keys);
        types.dialect = exported_for.unwrap_or(dialect);
        let mut contract = native_keys::contract(&self.name, &keys);
        let mut table = contract.tables.pop().unwrap_or_default();
        for node in &self.columns {
            self.add_column(&mut table, node, types)?;
        }
        contract.description = self.description(self.setting("description"), &mut contract).or(contract.description);
        contract.namespace = contract.namespace.or(self.source.map(Into::into));
        if contract.owner == Owner::default() {
            // dbt's own documentation suggests `meta.owner`.
            contract.owner.team = prose(self.setting("meta").and_then(|meta| text(meta, "owner")));
        }
        self.apply_version(&mut contract);
        meta::keep_free_keys(&mut contract.metadata, self.setting("meta"), self.setting("tags"));
        if let Some(identifier) = text(self.layers[0], "identifier").filter(|identifier| *identifier != self.name) {
            contract.metadata.insert("x-identifier".into(), identifier.into());
        }

        let mut tests: Vec<&Test> = self.tests.iter().collect();
        if let Some(dialect) = exported_for {
            let condition = |test: &Test| test.exported_condition().map(|fails| dialect.respaced(fails));
            let stated =
                native_keys::reconcile(&mut table, dialect, &self.tests.iter().filter_map(condition).collect());
            tests.retain(|test| condition(test).is_none_or(|fails| !stated.contains(&fails)));
        }
        let own_constraints = self.layers.iter().find_map(|layer| given(layer, "constraints"));
        for constraint in own_constraints.map_or(&[][..], Node::items) {
            constraints::add(&mut table, constraint, None, types.dialect);
        }
        for column in &self.columns {
            for constraint in list(column, "constraints") {
                constraints::add(&mut table, constraint, Some(&self.column_name(column)), types.dialect);
            }
        }
        // An enforced contract wants exactly these columns, but an export says for itself which it wants.
        let is_enforced = flag(self.setting("contract").and_then(|contract| contract.get("enforced"))) == Some(true);
        if is_enforced && exported_for.is_none() {
            table.strict = true;
            for column in table.columns.iter_mut().filter(|column| column.may_be_absent()) {
                column.optional = column.optional.or(Some(false));
            }
        }
        test::add_all(&mut table, tests, types.dialect);
        self.apply_freshness(&mut table);
        // A column that is not nullable must be there anyway.
        for column in table.columns.iter_mut().filter(|column| !column.nullable && column.default.is_none()) {
            column.optional = column.optional.filter(|is_optional| *is_optional || exported_for.is_some());
        }
        if !self.unread.is_empty() {
            contract.leave_out(self.unread.join(", "), "a contract has no counterpart");
        }
        Ok(Contract { tables: vec![table], ..contract })
    }

    fn description(&self, written: Option<&Node>, part: &mut impl LeaveOut) -> Option<String> {
        let written = prose(written?.text())?;
        let description = if self.is_rendered { Some(written.clone()) } else { jinja::literal(&written) };
        if description.is_none() {
            part.leave_out(format!("the description `{written}`"), format!("{TEMPLATE}; manifest.json has its text"));
        }
        description
    }

    fn column_name(&self, node: &Node) -> String {
        let name = text(node, "name").unwrap_or_default();
        jinja::unquoted(&jinja::literal(name).unwrap_or_else(|| name.into()))
    }

    fn add_column(&self, table: &mut Table, node: &Node, types: &mut TypeReader) -> Result<()> {
        let name = self.column_name(node);
        let mut column = builder::column(&name, Type::Any);
        if let Some(written) = text(node, "data_type").filter(|ty| !ty.trim().is_empty()) {
            match jinja::literal(written).and_then(|ty| types.dialect.tokenize(&ty).ok()) {
                Some(tokens) => column = types.column(&name, &mut tokens.cursor())?,
                None => column.leave_out(format!("the type `{written}`"), TEMPLATE),
            }
        }
        let mut column = native_keys::column(column, &meta::native_keys(setting(node, "meta")));
        column.description = self.description(node.get("description"), &mut column).or(column.description);
        meta::keep_free_keys(&mut column.metadata, setting(node, "meta"), setting(node, "tags"));
        let is_quoted = flag(node.get("quote")) == Some(true);
        place(&mut table.columns, column, is_quoted);
        Ok(())
    }

    fn apply_version(&self, contract: &mut Contract) {
        if let Some(version) = self.version.filter(|_| contract.version.is_none()) {
            let full = if version.parse::<u64>().is_ok() { format!("{version}.0.0") } else { version.into() };
            match Version::parse(&full) {
                Ok(version) => contract.version = Some(version),
                Err(invalid) => contract.leave_out("the model's version", invalid.message),
            }
        }
        if let Some(date) = self.setting("deprecation_date").and_then(Node::text) {
            let guidance = Some(format!("Supported until {}", date.get(..10).unwrap_or(date)));
            contract.deprecated.get_or_insert(Deprecation { guidance, ..Deprecation::default() });
        }
    }

    fn apply_freshness(&self, table: &mut Table) {
        // `freshness: null` turns off what a table would inherit.
        let places = self.layers.iter().flat_map(|layer| layer.get("config").into_iter().chain([*layer]));
        let settings: Vec<&Node> =
            places.filter_map(|place| place.get("freshness")).take_while(|it| !it.entries().is_empty()).collect();
        let age = |key: &str| {
            let limit = settings.iter().find_map(|setting| setting.get(key))?;
            Some(format!("{} {}s", text(limit, "count")?, text(limit, "period")?))
        };
        if let Some(age) = age("warn_after") {
            table.leave_out(format!("the warning when the data is older than {age}"), "freshness has no severity");
        }
        let Some(age) = age("error_after") else { return };
        let field = self.setting("loaded_at_field").and_then(Node::text);
        if let Some(filter) = settings.iter().find_map(|setting| text(setting, "filter")) {
            table.leave_out(format!("the freshness filter `{filter}`"), "every row counts");
        }
        if let Err(why) = set_freshness(table, &age, field) {
            table.leave_out(format!("the freshness of {age}"), why);
        }
    }
}

pub fn set_freshness(table: &mut Table, age: &str, field: Option<&str>) -> Result<(), String> {
    let age = duration::parse(age).filter(|age| *age > 0).ok_or("it is not a fixed length of time")?;
    if let Some(field) = field {
        let column = test::column_named(table, field).ok_or(format!("`{field}` is more than a column"))?;
        if column.domain.ty == Type::Any && column.domain.rules().is_empty() {
            column.domain.ty = Type::Timestamp;
        }
        if !matches!(column.domain.ty, Type::Date | Type::Timestamp) {
            return Err(format!("`{field}` is neither a date nor a timestamp"));
        }
        table.sla.freshness_column = Some(column.name.clone());
    }
    table.sla.freshness = Some(age);
    Ok(())
}

/// Adds a column. dbt lists a struct's field as `address.city`, and takes the last of two entries with one name.
fn place(columns: &mut Vec<Column>, mut column: Column, is_quoted: bool) {
    if let Some((outer, inner)) = column.name.split_once('.').filter(|_| !is_quoted)
        && let Some(parent) = columns.iter_mut().find(|parent| parent.name == outer)
    {
        let parent = match parent.domain.ty {
            Type::List => &mut **parent.items.get_or_insert_with(|| builder::column("", Type::Struct).into()),
            _ => parent,
        };
        if matches!(parent.domain.ty, Type::Any | Type::Struct) {
            (parent.domain.ty, column.name) = (Type::Struct, inner.into());
            return place(&mut parent.fields, column, false);
        }
    }
    match columns.iter_mut().find(|earlier| earlier.name == column.name) {
        Some(earlier) if column.domain.ty == Type::Any => earlier.description = column.description,
        Some(earlier) => *earlier = column,
        None => columns.push(column),
    }
}
