//! A table as the script has defined it so far. Its constraints stay SQL until the end, as they may yet be dropped.

use sqlparser::tokenizer::Token;

use super::alter::forget_defined_types;
use crate::contract::sql::resolve;
use crate::contract::{Column, Contract, Metadata, Reference, Table};
use crate::interchange::import::builder::{
    LeaveOut, Strictness, UniqueValues, add_condition, add_key, add_reference, sql_name,
};
use crate::interchange::import::native_keys;
use crate::interchange::import::sql::{self, Cursor, SourceDialect};
use crate::interchange::yaml::{Entry, Node};

/// The schemas that a table is in when nobody has chosen one.
const DEFAULT_SCHEMAS: [&str; 4] = ["public", "main", "dbo", "default"];

#[derive(Default)]
pub struct Definition<'a> {
    pub schema: Option<String>,
    pub name: String,
    pub description: Option<String>,
    pub columns: Vec<Column>,
    pub constraints: Vec<Constraint<'a>>,
    /// What `cvc export` carried along in a comment.
    pub native_keys: Vec<Entry>,
    /// Each column that was renamed, as its old name and its present one.
    renamed: Vec<(String, String)>,
    notes: Metadata,
}

#[derive(Clone)]
pub struct Constraint<'a> {
    pub name: Option<String>,
    pub requirement: Requirement<'a>,
}

#[derive(Clone)]
pub enum Requirement<'a> {
    PrimaryKey(Vec<KeyPart<'a>>),
    Unique {
        parts: Vec<KeyPart<'a>>,
        /// The `WHERE` of a partial index.
        filter: Option<Cursor<'a>>,
        nulls_are_equal: bool,
    },
    References {
        columns: Vec<KeyPart<'a>>,
        table: Vec<String>,
        /// Empty for the other table's primary key.
        targets: Vec<String>,
    },
    Check {
        condition: Cursor<'a>,
        /// The column in whose definition it stands.
        column: Option<String>,
        /// It calls that column `VALUE`.
        is_of_domain: bool,
    },
}

#[derive(Clone)]
pub enum KeyPart<'a> {
    Column(String),
    Expression(Cursor<'a>),
}

impl LeaveOut for Definition<'_> {
    fn metadata(&mut self) -> &mut Metadata {
        &mut self.notes
    }
}

fn same(name: &str, other: &str) -> bool {
    name.eq_ignore_ascii_case(other)
}

/// The table that a dotted name means: the one in that schema, or else the only one that could be.
pub fn position(tables: &[Definition], name: &[String]) -> Option<usize> {
    let wanted = Definition::new(name)?;
    let could_be = |table: &Definition| same(&table.name, &wanted.name) && (table.schema.is_none() || name.len() == 1);
    tables.iter().position(|table| table.has_name_of(&wanted)).or_else(|| tables.iter().position(could_be))
}

fn column_names(parts: &[KeyPart]) -> Option<Vec<String>> {
    parts.iter().map(|part| if let KeyPart::Column(name) = part { Some(name.clone()) } else { None }).collect()
}

impl<'a> Constraint<'a> {
    /// A domain's check, as one on `column`.
    pub fn of_domain_for(&self, column: &str) -> Self {
        let mut copy = self.clone();
        if let Requirement::Check { column: own, is_of_domain, .. } = &mut copy.requirement {
            (*own, *is_of_domain) = (Some(column.into()), true);
        }
        copy
    }

    /// What a failing row meets, in the `CHECK (NOT (…))` that `cvc export` writes.
    fn exported_condition(&self) -> Option<String> {
        let Requirement::Check { mut condition, .. } = self.requirement else { return None };
        let fails = condition.eat("NOT").then(|| condition.parentheses())??;
        condition.is_empty().then(|| fails.to_string())
    }

    fn key(&mut self) -> &mut [KeyPart<'a>] {
        match &mut self.requirement {
            Requirement::PrimaryKey(parts) | Requirement::Unique { parts, .. } => parts,
            Requirement::References { columns, .. } => columns,
            Requirement::Check { .. } => &mut [],
        }
    }

    /// Its own name, or else the one that PostgreSQL would give it.
    fn name_in(&self, table: &str) -> String {
        let joined = |parts: &[KeyPart]| column_names(parts).unwrap_or_else(|| vec!["expr".into()]).join("_");
        self.name.clone().unwrap_or_else(|| match &self.requirement {
            Requirement::PrimaryKey(_) => format!("{table}_pkey"),
            Requirement::Unique { parts, .. } => format!("{table}_{}_key", joined(parts)),
            Requirement::References { columns, .. } => format!("{table}_{}_fkey", joined(columns)),
            Requirement::Check { column: Some(column), .. } => format!("{table}_{column}_check"),
            Requirement::Check { .. } => format!("{table}_check"),
        })
    }
}

impl Definition<'_> {
    pub fn new(dotted_name: &[String]) -> Option<Self> {
        let (name, outer) = dotted_name.split_last().filter(|(name, _)| !name.trim().is_empty())?;
        let schema = outer.last().filter(|schema| !DEFAULT_SCHEMAS.iter().any(|default| same(default, schema)));
        Some(Self { schema: schema.cloned(), name: name.clone(), ..Self::default() })
    }

    pub fn has_name_of(&self, other: &Definition) -> bool {
        let schema = |table: &Definition| table.schema.as_deref().map(str::to_lowercase);
        same(&self.name, &other.name) && schema(self) == schema(other)
    }

    pub fn column_position(&self, name: &str) -> Option<usize> {
        resolve(name, &self.columns)
    }

    pub fn column(&mut self, name: &str) -> Option<&mut Column> {
        self.column_position(name).map(|position| &mut self.columns[position])
    }

    /// False if it has none of that name.
    pub fn drop_constraint(&mut self, name: &str) -> bool {
        let position = self.constraints.iter().position(|constraint| same(&constraint.name_in(&self.name), name));
        position.map(|position| self.constraints.remove(position)).is_some()
    }

    /// The constraints on the column go with it.
    pub fn drop_column(&mut self, position: usize) {
        let name = self.columns.remove(position).name;
        self.constraints.retain_mut(|constraint| match &constraint.requirement {
            Requirement::Check { column: Some(own), is_of_domain: true, .. } => !same(own, &name),
            Requirement::Check { condition, .. } => {
                !condition.tokens().any(|token| matches!(token, Token::Word(word) if same(&word.value, &name)))
            }
            _ => !constraint.key().iter().any(|part| matches!(part, KeyPart::Column(own) if same(own, &name))),
        });
    }

    pub fn rename_column(&mut self, position: usize, new: &str) {
        let old = std::mem::replace(&mut self.columns[position].name, new.into());
        let in_keys = self.constraints.iter_mut().flat_map(Constraint::key).filter_map(|part| match part {
            KeyPart::Column(name) => Some(name),
            KeyPart::Expression(_) => None,
        });
        let names = in_keys.chain(self.renamed.iter_mut().map(|(_, present)| present));
        names.filter(|name| same(name, &old)).for_each(|name| *name = new.into());
        self.renamed.push((old, new.into()));
    }

    /// Its name, after its schema if another table has the same one.
    fn dataset(&self, all: &[Definition]) -> String {
        match &self.schema {
            Some(schema) if all.iter().filter(|table| same(&table.name, &self.name)).count() > 1 => {
                format!("{schema}_{}", self.name)
            }
            _ => self.name.clone(),
        }
    }

    pub fn contract(&self, all: &[Definition], dialect: SourceDialect) -> Contract {
        let mut contract = native_keys::contract(&self.dataset(all), &self.native_keys);
        let mut table = contract.tables.pop().unwrap_or_default();
        table.metadata.extend(self.notes.clone());
        let by_column = self.native_keys.iter().find(|entry| entry.key == "columns").map(|entry| &entry.value);
        for mut column in self.columns.iter().cloned() {
            forget_defined_types(&mut column);
            let keys = by_column.and_then(|columns| columns.get(&column.name)).map_or(&[][..], Node::entries);
            table.columns.push(native_keys::column(column, keys));
        }
        let mut constraints: Vec<&Constraint> = self.constraints.iter().collect();
        if let Some(dialect) = native_keys::exported_for(&self.native_keys) {
            let conditions = self.constraints.iter().filter_map(Constraint::exported_condition).collect();
            let stated = native_keys::reconcile(&mut table, dialect, &conditions);
            constraints
                .retain(|constraint| constraint.exported_condition().is_none_or(|fails| !stated.contains(&fails)));
        }
        // The primary key first, since it makes a unique key on its columns redundant.
        constraints.sort_by_key(|constraint| !matches!(constraint.requirement, Requirement::PrimaryKey(_)));
        for constraint in constraints {
            let name = constraint.name_in(&self.name);
            if let Err(why) = self.add(&mut table, &name, &constraint.requirement, all, dialect) {
                table.leave_out(format!("the constraint `{name}`"), why);
            }
        }
        contract.description = self.description.clone().or(contract.description);
        contract.namespace = contract.namespace.or(self.schema.clone());
        Contract { tables: vec![table], ..contract }
    }

    /// An expression in a contract's SQL, over the columns as they are called now.
    fn translate(
        &self,
        sql: Cursor,
        value: Option<&str>,
        table: &Table,
        dialect: SourceDialect,
    ) -> Result<String, String> {
        let present = |name: &str| {
            let name = value.filter(|_| same(name, "VALUE")).unwrap_or(name);
            let renamed = self.renamed.iter().find(|(old, _)| same(old, name) && self.column_position(name).is_none());
            renamed.map_or(name, |(_, present)| present).to_owned()
        };
        sql::translate(sql, dialect, table, &present).map_err(|why| format!("{why}: {sql}"))
    }

    fn add(
        &self,
        table: &mut Table,
        name: &str,
        requirement: &Requirement,
        all: &[Definition],
        dialect: SourceDialect,
    ) -> Result<(), String> {
        let strict = Strictness::default();
        let plain = |parts: &[KeyPart]| column_names(parts).ok_or("its key is more than a list of columns");
        match requirement {
            Requirement::PrimaryKey(parts) => add_key(table, &plain(parts)?, true, &strict),
            Requirement::Unique { parts, filter: None, nulls_are_equal: false } if plain(parts).is_ok() => {
                add_key(table, &plain(parts)?, false, &strict);
            }
            Requirement::Unique { parts, filter, nulls_are_equal } => {
                let value = |part: &KeyPart| match part {
                    KeyPart::Column(name) => Ok(sql_name(name)),
                    KeyPart::Expression(sql) => self.translate(*sql, None, table, dialect),
                };
                let values = parts.iter().map(value).collect::<Result<_, _>>()?;
                let filter = filter.map(|sql| self.translate(sql, None, table, dialect)).transpose()?;
                UniqueValues { values, filter, nulls_are_equal: *nulls_are_equal }.add_to(table, name, &strict);
            }
            Requirement::References { columns, table: other, targets } => {
                add_reference(table, &plain(columns)?, reference(other, targets, all)?, &strict);
            }
            Requirement::Check { condition, column, is_of_domain } => {
                let value = column.as_deref().filter(|_| *is_of_domain);
                add_condition(table, name, &self.translate(*condition, value, table, dialect)?, &strict);
            }
        }
        Ok(())
    }
}

/// The target of a foreign key, spelt as its own table spells it.
fn reference(table: &[String], targets: &[String], all: &[Definition]) -> Result<Reference, String> {
    let written = table.last().cloned().unwrap_or_default();
    let known = position(all, table).map(|position| &all[position]);
    let primary_key = known.into_iter().flat_map(|known| &known.constraints).find_map(|constraint| {
        if let Requirement::PrimaryKey(parts) = &constraint.requirement { column_names(parts) } else { None }
    });
    let columns = if targets.is_empty() { primary_key } else { Some(targets.to_vec()) };
    let columns =
        columns.ok_or(format!("it references the primary key of `{written}`, which this file does not give"))?;
    let declared = |name: String| {
        known.and_then(|known| Some(known.columns[known.column_position(&name)?].name.clone())).unwrap_or(name)
    };
    Ok(Reference {
        dataset: known.map_or(written, |known| known.dataset(all)),
        columns: columns.into_iter().map(declared).collect(),
    })
}
