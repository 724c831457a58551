//! A database's type as a column.

use std::collections::HashMap;

use sqlparser::tokenizer::Token;

use super::SourceDialect::{self, *};
use super::tokens::Cursor;
use crate::contract::{Column, StringFormat, Type};
use crate::diagnostics::error::Result;
use crate::interchange::import::builder::{self, LeaveOut, Nesting, Restriction, prose, restrict};

/// Names that mean something else in some databases than in `NAMES`.
const DIALECT_NAMES: &[(&[SourceDialect], &str, &str)] = &[
    (&[Snowflake, BigQuery, Sqlite], "int64", "int|integer|tinyint|smallint|mediumint|byteint|int2"),
    (&[Oracle], "int64", "int|integer|smallint"),
    (&[Snowflake, Sqlite, MySql], "float64", "real"),
    (&[Snowflake], "float64", "float4"),
    (&[DuckDb, MySql, Spark, ClickHouse], "float32", "float"),
    (&[ClickHouse], "int8", "int8"),
    (&[SqlServer], "uint8", "tinyint"),
    (&[SqlServer], "binary", "timestamp"),
    (&[Oracle], "timestamp", "date"),
    (&[Oracle], "string", "long"),
    (&[Snowflake], "decimal(38,0)", "number|numeric|decimal"),
    (&[BigQuery], "decimal(38,9)", "numeric|decimal"),
    (&[DuckDb], "decimal(18,3)", "numeric|decimal"),
    (&[MySql, Spark], "decimal(10,0)", "numeric|decimal"),
    (&[SqlServer], "decimal(18,0)", "numeric|decimal"),
];

/// A contract's type, and the names for it that a contract does not read in the same way by itself.
const NAMES: &[(&str, &str)] = &[
    ("int8", "int1|byte|byteint"),
    ("int16", "smallserial|serial2|year"),
    ("int32", "int|integer|serial|serial4|mediumint"),
    ("int64", "int8|bigserial|serial8"),
    ("float32", "binary_float"),
    ("float64", "binary_double"),
    ("decimal", "bignumeric|bigdecimal|money|smallmoney"),
    ("decimal(38,0)", "hugeint|uhugeint|int128"),
    ("boolean", "bit|logical"),
    ("string", "bpchar|nvarchar2|char varying|national character|national character varying|national char"),
    ("string", "tinytext|mediumtext|longtext|ntext|clob|nclob|character large object|fixedstring|name"),
    ("string", "uuid|uniqueidentifier|citext|xml|inet|cidr|macaddr|tsvector|set"),
    ("binary", "tinyblob|mediumblob|longblob|raw|long raw|image|rowversion"),
    ("date", "date32"),
    ("time", "timetz|time with time zone"),
    ("timestamp", "datetime2|datetime64|smalldatetime|datetimeoffset|timestamp with local time zone"),
    ("timestamp", "timestamp_s|timestamp_ms|timestamp_ns"),
    ("any", "json|jsonb|variant|super|sql_variant"),
];

/// Text types that refuse, or compare, values in a way of their own.
const SPECIAL_TEXT: [&str; 7] = ["citext", "xml", "inet", "cidr", "macaddr", "tsvector", "set"];

/// The words that may follow the first one of a type's name.
const LATER_WORDS: [&str; 9] = [
    "PRECISION",
    "VARYING",
    "LARGE OBJECT",
    "WITH TIME ZONE",
    "WITH LOCAL TIME ZONE",
    "WITHOUT TIME ZONE",
    "RAW",
    "CHAR",
    "CHARACTER",
];

pub struct TypeReader<'a> {
    pub dialect: SourceDialect,
    /// What `CREATE TYPE` and `CREATE DOMAIN` have defined, by name in lower case.
    pub defined: HashMap<String, Column>,
    nesting: Nesting<'a>,
}

impl<'a> TypeReader<'a> {
    pub fn new(dialect: SourceDialect, file: &'a str) -> Self {
        Self { dialect, defined: HashMap::new(), nesting: Nesting::new(file) }
    }

    /// Reads the type at `cursor`, as a column called `name`.
    pub fn column(&mut self, name: &str, cursor: &mut Cursor) -> Result<Column> {
        let mut column = builder::column("", Type::Any);
        self.nesting.enter(None, &mut column)?;
        column.nullable = self.dialect != ClickHouse;
        self.fill(&mut column, cursor)?;
        let mut dimensions = 0;
        while cursor.is_at("ARRAY") || cursor.peek() == Some(&Token::LBracket) {
            let is_spelt_out = cursor.eat("ARRAY");
            let size = cursor.group(&Token::LBracket);
            if size.is_none() && !is_spelt_out {
                break;
            }
            column = Column { items: Some(column.into()), ..builder::column("", Type::List) };
            self.nesting.enter(None, &mut column)?;
            dimensions += 1;
            // PostgreSQL ignores the size.
            if let (DuckDb, Some(size)) = (self.dialect, size.and_then(|size| size.to_string().parse().ok())) {
                restrict(&mut column, Restriction::MinItems(size));
                restrict(&mut column, Restriction::MaxItems(size));
            }
        }
        (0..=dimensions).for_each(|_| self.nesting.leave());
        Ok(Column { name: name.into(), ..column })
    }

    fn fill(&mut self, column: &mut Column, cursor: &mut Cursor) -> Result<()> {
        let start = *cursor;
        let mut name = cursor.dotted_name().pop().unwrap_or_default().to_lowercase();
        let mut arguments = cursor.parentheses().or_else(|| cursor.angle_brackets());
        while cursor.is_at_any(&LATER_WORDS) && !cursor.is_at_any(&["CHARACTER SET", "CHAR SET"]) {
            let before = *cursor;
            cursor.eat_any(&LATER_WORDS);
            name = format!("{name} {}", cursor.since(before).to_string().to_lowercase());
            arguments = arguments.or_else(|| cursor.parentheses());
        }
        while name == "interval" && cursor.eat_any(&["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "TO"]) {
            cursor.parentheses();
        }
        let arguments = arguments.unwrap_or_default().split_at_commas();
        match (name.as_str(), arguments.as_slice()) {
            (_, []) if self.defined.contains_key(&name) => {
                *column = self.defined[&name].clone();
                self.nesting.count_copy(column)?;
            }
            ("nullable", &[mut inner]) => *column = Column { nullable: true, ..self.column("", &mut inner)? },
            ("lowcardinality", &[mut inner]) => *column = self.column("", &mut inner)?,
            ("array" | "list", &[mut items]) => {
                (column.domain.ty, column.items) = (Type::List, Some(self.member("", &mut items)?.into()));
            }
            ("map", &[mut keys, mut values]) => {
                column.domain.ty = Type::Map;
                column.keys = Some(self.member("", &mut keys)?.into());
                column.items = Some(self.member("", &mut values)?.into());
            }
            ("struct" | "row" | "tuple" | "object" | "record", fields) => *column = self.structure(fields)?,
            ("enum" | "enum8" | "enum16", members) => {
                column.domain.ty = Type::String;
                let members = members.iter().copied().filter_map(|mut member| member.text());
                restrict(column, Restriction::Allowed(members.collect()));
            }
            _ => {
                let numbers: Vec<String> = arguments.iter().filter_map(|part| Some(part.peek()?.to_string())).collect();
                if self.scalar(column, &name, &numbers).is_none() {
                    column.leave_out(format!("the type `{}`", cursor.since(start)), "any value passes in its place");
                }
                cursor.eat("SIGNED");
                apply_sign(column, cursor.eat("UNSIGNED"), &name);
            }
        }
        Ok(())
    }

    /// A struct of `name TYPE` or `name: TYPE` fields.
    pub fn structure(&mut self, fields: &[Cursor]) -> Result<Column> {
        let mut column = builder::column("", Type::Struct);
        for mut field in fields.iter().copied() {
            let name = field.name().unwrap_or_default();
            field.eat_token(&Token::Colon);
            column.fields.push(self.member(&name, &mut field)?);
        }
        Ok(column)
    }

    /// A type inside another, with the few clauses that it may have there.
    fn member(&mut self, name: &str, cursor: &mut Cursor) -> Result<Column> {
        let mut column = self.column(name, cursor)?;
        column.nullable &= !cursor.eat("NOT NULL");
        column.description = cursor.description().or(column.description);
        if !cursor.is_empty() {
            column.leave_out(format!("`{cursor}`"), "a contract has no counterpart");
        }
        Ok(column)
    }

    /// `None` if the type is not known.
    fn scalar(&self, column: &mut Column, name: &str, arguments: &[String]) -> Option<()> {
        let lists = |names: &str| names.split('|').any(|known| known == name);
        let own = DIALECT_NAMES.iter().find(|(dialects, _, names)| dialects.contains(&self.dialect) && lists(names));
        let known = own.map(|(_, ty, _)| *ty).or(NAMES.iter().find(|(_, names)| lists(names)).map(|(ty, _)| *ty));
        let ty = Type::parse(known.unwrap_or(name)).ok()?.0;
        let size: Option<u64> = arguments.first().and_then(|size| size.parse().ok());
        column.domain.ty = match (ty, size) {
            (Type::Decimal(_) | Type::Number, Some(_)) => {
                let written = format!("decimal({})", arguments.join(","));
                Type::parse(&written).map(|(ty, _)| ty).unwrap_or_else(|invalid| {
                    column.leave_out(format!("the digits of {written}"), invalid.help);
                    Type::Decimal(None)
                })
            }
            (Type::Float { .. }, Some(bits)) if name == "float" && arguments.len() == 1 => {
                Type::Float { bits: if bits <= 24 { 32 } else { 64 } }
            }
            (Type::Boolean, Some(2..)) => return None,
            _ => ty,
        };
        match (ty, size) {
            (Type::String, Some(length)) if matches!(self.dialect, DuckDb | Sqlite) => {
                column.leave_out(format!("the length {length}"), "this database does not enforce it");
            }
            (Type::String | Type::Binary, Some(length)) => restrict(column, Restriction::MaxLength(length)),
            _ if matches!(name, "uuid" | "uniqueidentifier") => {
                restrict(column, Restriction::Format(StringFormat::Uuid));
            }
            _ if SPECIAL_TEXT.contains(&name) => {
                column.leave_out(format!("the type `{name}`"), "it is read as a string")
            }
            _ => {}
        }
        column.nullable &= !name.contains("serial");
        Some(())
    }
}

/// MySQL's `UNSIGNED`, and the 24 bits of its `MEDIUMINT`.
fn apply_sign(column: &mut Column, is_unsigned: bool, name: &str) {
    match column.domain.ty {
        Type::Integer { bits, .. } if is_unsigned => column.domain.ty = Type::Integer { signed: false, bits },
        _ if is_unsigned => restrict(column, Restriction::Minimum("0".into())),
        _ if name == "mediumint" => restrict(column, Restriction::Minimum((-(1 << 23)).to_string())),
        _ => {}
    }
    if name == "mediumint" {
        restrict(column, Restriction::Maximum(((1 << (23 + u8::from(is_unsigned))) - 1).to_string()));
    }
}

impl Cursor<'_> {
    /// Reads `COMMENT 'text'`, or BigQuery's `OPTIONS (description = 'text')`. Other options are left to be read.
    pub fn description(&mut self) -> Option<String> {
        let mut ahead = *self;
        let mut setting = if ahead.eat("OPTIONS") {
            let options = ahead.parentheses()?.split_at_commas();
            let mut own = options.iter().copied().find(|option| option.is_at("DESCRIPTION"))?;
            own.skip();
            if options.len() == 1 {
                *self = ahead;
            }
            own
        } else if ahead.eat("COMMENT") {
            let own = ahead;
            ahead.eat_token(&Token::Eq);
            ahead.text()?;
            *self = ahead;
            own
        } else {
            return None;
        };
        setting.eat_token(&Token::Eq);
        prose(setting.text().as_deref())
    }
}
