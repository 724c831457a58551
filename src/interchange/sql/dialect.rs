//! How each engine spells names, text and a few basic operations.

use std::collections::HashMap;
use std::fmt::{self, Write};

use super::Compiled;
use crate::contract::Table;
use crate::diagnostics::text::is_unprintable;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Duckdb,
    Postgres,
    Spark,
}

/// PostgreSQL cuts a longer name short without an error.
const POSTGRES_NAME_BYTES: usize = 63;

impl fmt::Display for Dialect {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.pick("DuckDB", "PostgreSQL", "Spark"))
    }
}

impl Dialect {
    pub fn pick<T>(self, duckdb: T, postgres: T, spark: T) -> T {
        match self {
            Dialect::Duckdb => duckdb,
            Dialect::Postgres => postgres,
            Dialect::Spark => spark,
        }
    }

    pub fn name(self, name: &str) -> String {
        let quote = self.pick("\"", "\"", "`");
        format!("{quote}{}{quote}", name.replace(quote, &quote.repeat(2)))
    }

    /// The name in quotes, unless quotes would not keep it a name.
    pub fn safe_name(self, name: &str) -> Compiled {
        if name.is_empty() || name.contains('\0') {
            Err(format!("{name:?} is not a name in SQL"))
        } else if self == Dialect::Spark && name.contains("${") {
            Err(format!("Spark would expand the variable in the name `{name}`"))
        } else {
            Ok(self.name(name))
        }
    }

    pub fn tells_columns_apart(self, table: &Table) -> Compiled<()> {
        let mut groups = table.walk().into_iter().map(|(_, column)| &column.fields).chain([&table.columns]);
        groups.try_for_each(|columns| self.tells_apart(columns.iter().map(|column| column.data_name())))
    }

    fn tells_apart<'a>(self, names: impl Iterator<Item = &'a str>) -> Compiled<()> {
        let mut seen = HashMap::new();
        for name in names {
            self.safe_name(name)?;
            let as_read = match self {
                Dialect::Duckdb => name.to_ascii_lowercase(),
                Dialect::Postgres => name[..name.floor_char_boundary(POSTGRES_NAME_BYTES)].to_owned(),
                Dialect::Spark => name.to_lowercase(),
            };
            if let Some(other) = seen.insert(as_read, name) {
                return Err(format!("to {self}, `{other}` and `{name}` are one name"));
            }
        }
        Ok(())
    }

    /// `schema.table`, each part quoted. A part that has a dot in it comes in quotes or backticks.
    pub fn relation(self, dotted: &str) -> Compiled {
        let parts: Compiled<Vec<_>> = split_dotted(dotted).iter().map(|part| self.safe_name(part)).collect();
        Ok(parts?.join("."))
    }

    pub fn text(self, text: &str) -> String {
        let awkward = |c: char| is_unprintable(c) || (c == '\\' && self != Dialect::Duckdb);
        let mut out = String::new();
        let mut characters = text.chars().peekable();
        while let Some(c) = characters.next() {
            let code = u32::from(c);
            let _ = match (self, c) {
                (Dialect::Spark, '\'') => out.write_str("\\'"),
                (Dialect::Spark, '$') if characters.peek() == Some(&'{') => out.write_str("\\u0024"),
                (_, '\'') => out.write_str("''"),
                (Dialect::Postgres | Dialect::Spark, '\\') => out.write_str("\\\\"),
                (Dialect::Postgres, '\0') => out.write_str("\\\\0"),
                (Dialect::Duckdb, _) if awkward(c) => write!(out, "' || chr({code}) || '"),
                _ if awkward(c) => write!(out, "\\u{code:04X}"),
                _ => out.write_char(c),
            };
        }
        match self {
            Dialect::Duckdb if text.contains(awkward) => format!("('{out}')"),
            // An E string means the same under either setting of standard_conforming_strings.
            Dialect::Postgres if text.contains(awkward) => format!("E'{out}'"),
            _ => format!("'{out}'"),
        }
    }

    pub fn text_type(self) -> &'static str {
        self.pick("VARCHAR", "text", "STRING")
    }

    pub fn double_type(self) -> &'static str {
        self.pick("DOUBLE", "double precision", "DOUBLE")
    }

    pub fn cast_to_text(self, value: &str) -> String {
        format!("CAST({value} AS {})", self.text_type())
    }

    pub fn cast_to_double(self, value: &str) -> String {
        format!("CAST({value} AS {})", self.double_type())
    }

    /// Text that compares byte by byte, whatever the collation of its column.
    pub fn exact_text(self, value: &str) -> String {
        format!("({} COLLATE {})", self.cast_to_text(value), self.pick("\"binary\"", "\"C\"", "UTF8_BINARY"))
    }

    /// The name of a value's type, in lower case.
    pub fn type_of(self, value: &str) -> String {
        match self {
            Dialect::Duckdb => format!("lower(typeof({value}))"),
            // `coalesce` turns a domain into the type beneath it.
            Dialect::Postgres => format!("CAST(pg_typeof(coalesce({value}, NULL)) AS text)"),
            Dialect::Spark => format!("typeof({value})"),
        }
    }

    pub fn is_float32(self, value: &str) -> String {
        format!("{} = '{}'", self.type_of(value), self.pick("float", "real", "float"))
    }

    pub fn is_float(self, value: &str) -> String {
        let floats = self.pick("'float', 'double'", "'real', 'double precision'", "'float', 'double'");
        format!("{} IN ({floats})", self.type_of(value))
    }

    pub fn count_where(self, condition: &str) -> String {
        format!("count(CASE WHEN {condition} THEN 1 END)")
    }
}

fn split_dotted(dotted: &str) -> Vec<String> {
    let (mut parts, mut rest) = (Vec::new(), dotted);
    loop {
        let (part, after) = quoted_part(rest).unwrap_or_else(|| {
            let (part, after) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
            (part.to_owned(), after)
        });
        parts.push(part);
        match after.strip_prefix('.') {
            Some(next) => rest = next,
            None => return parts,
        }
    }
}

/// The name in the quotes that `text` starts with, if a dot or nothing follows them, and what does follow.
fn quoted_part(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '`'))?;
    let (mut name, mut rest) = (String::new(), &text[1..]);
    loop {
        let (piece, after) = rest.split_once(quote)?;
        name.push_str(piece);
        match after.strip_prefix(quote) {
            Some(more) => rest = more,
            None => return (after.is_empty() || after.starts_with('.')).then_some((name, after)),
        }
        name.push(quote);
    }
}
