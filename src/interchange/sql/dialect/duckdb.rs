//! DuckDB.

use regex_syntax::hir::Look;

use super::{DUCKDB, Features, RepeatLimit, SqlDialect, StoredNames, TypeNames, integer};
use crate::contract::{Column, Step, Type};
use crate::diagnostics::text::is_unprintable;
use crate::interchange::sql::Compiled;

pub struct Duckdb;

const FEATURES: Features = Features {
    title: "DuckDB",
    name_quote: '"',
    names_ignore_case: true,
    text_holds_nul: true,
    unbounded_decimals: false,
    nests_as_jsonb: false,
    compares_maps: true,
    enforces_constraints: true,
    table_options: "",
    not_materialized: "NOT MATERIALIZED ",
    unnest: "unnest",
    repeat_limit: RepeatLimit::NestedCounts(1000),
};

const TYPES: TypeNames = TypeNames {
    text: "VARCHAR",
    boolean: "BOOLEAN",
    integers: &[
        (integer(true, 8), "TINYINT"),
        (integer(false, 8), "UTINYINT"),
        (integer(true, 16), "SMALLINT"),
        (integer(false, 16), "USMALLINT"),
        (integer(true, 32), "INTEGER"),
        (integer(false, 32), "UINTEGER"),
        (integer(true, 64), "BIGINT"),
        (integer(false, 64), "UBIGINT"),
    ],
    widest_integer: "HUGEINT",
    float32: "FLOAT",
    float64: "DOUBLE",
    decimal: "DECIMAL",
    any_decimal: "DECIMAL(38,18)",
    any_number: "DOUBLE",
    date: "DATE",
    time: "TIME",
    instant: "TIMESTAMPTZ",
    clock: "TIMESTAMP",
    duration: "INTERVAL",
    binary: "BLOB",
};

const STORED_NAMES: StoredNames = StoredNames {
    float32: "float",
    float64: "double",
    instant: "timestamp with time zone",
    text: r"varchar.*|enum\(.*|uuid|json",
    list: r".*\]",
    structure: r"struct\(.*\)",
    map: r"map\(.*\)",
};

impl SqlDialect for Duckdb {
    fn features(&self) -> &'static Features {
        &FEATURES
    }

    fn types(&self) -> &'static TypeNames {
        &TYPES
    }

    fn stored_names(&self) -> &'static StoredNames {
        &STORED_NAMES
    }

    fn check_name(&self, _: &str) -> Compiled<()> {
        Ok(())
    }

    fn name_as_read(&self, name: &str) -> String {
        name.to_ascii_lowercase()
    }

    fn text(&self, text: &str) -> String {
        let escape = |c: char| match c {
            '\'' => "''".into(),
            _ if is_unprintable(c) => format!("' || chr({}) || '", u32::from(c)),
            _ => c.to_string(),
        };
        let escaped: String = text.chars().map(escape).collect();
        if text.contains(is_unprintable) { format!("('{escaped}')") } else { format!("'{escaped}'") }
    }

    fn binary(&self, hex: &str) -> String {
        format!("unhex('{hex}')")
    }

    fn duration(&self, microseconds: i64) -> String {
        format!("to_microseconds({microseconds})")
    }

    fn nested_type(&self, column: &Column) -> String {
        let [keys, items] = [&column.keys, &column.items].map(|inner| DUCKDB.inner_type(inner.as_deref()));
        match column.domain.ty {
            Type::List => format!("{items}[]"),
            Type::Map => format!("MAP({keys}, {items})"),
            _ if column.fields.is_empty() => "JSON".into(),
            _ => format!("STRUCT({})", DUCKDB.field_types(column, " ")),
        }
    }

    fn type_of(&self, value: &str) -> String {
        format!("lower(typeof({value}))")
    }

    /// The name of a list of text starts as that of text does.
    fn is_stored_as_text(&self, value: &str, name_looks_so: &str) -> String {
        format!("{name_looks_so} AND typeof({value}) NOT LIKE '%]'")
    }

    fn column_names(&self, relation: &str) -> String {
        format!(
            "SELECT unnest(names) AS name, generate_subscripts(names, 1) AS place\n  \
             FROM (SELECT list_value(*COLUMNS(*)) AS names FROM (SELECT alias(COLUMNS(*)) FROM {relation}))"
        )
    }

    fn text_as_name(&self, text: &str) -> String {
        text.into()
    }

    fn exact_text(&self, value: &str) -> String {
        format!("(CAST({value} AS VARCHAR) COLLATE \"binary\")")
    }

    fn regex_search(&self, text: &str, regex: &str) -> String {
        format!("regexp_matches({text}, {regex})")
    }

    fn regex_escape(&self, c: char) -> String {
        format!("\\x{{{:X}}}", u32::from(c))
    }

    fn regex_boundary(&self, look: Look) -> Option<String> {
        let boundary = match look {
            Look::Start => "^",
            Look::End => "$",
            Look::StartLF => "(?m:^)",
            Look::EndLF => "(?m:$)",
            Look::WordAscii => "\\b",
            Look::WordAsciiNegate => "\\B",
            _ => return None,
        };
        Some(boundary.into())
    }

    fn is_nan(&self, number: &str) -> String {
        format!("isnan(CAST({number} AS DOUBLE))")
    }

    fn thirteen_digits(&self, float: &str) -> String {
        format!("printf('%.12e', {float})")
    }

    fn utc_of_instant(&self, instant: &str) -> String {
        format!("timezone('UTC', CAST({instant} AS TIMESTAMPTZ))")
    }

    fn utc_of_named_clock(&self, clock: &str, zone: &str) -> String {
        format!("timezone('UTC', timezone('{zone}', {clock}))")
    }

    fn field(&self, holder: &str, name: &str) -> String {
        format!("struct_extract({holder}, {})", self.text(name))
    }

    fn members(&self, container: &str, ty: Type, step: Step) -> String {
        match (ty, step) {
            (_, Step::Keys) => format!("map_keys({container})"),
            (Type::Map, _) => format!("map_values({container})"),
            _ => container.into(),
        }
    }

    fn first_element(&self, list: &str) -> String {
        format!("list_extract({list}, 1)")
    }

    fn sum_over_list(&self, list: &str, item: &str, term: &str) -> String {
        format!("list_sum([{term} FOR {item} IN {list}])")
    }

    fn item_count(&self, container: &str, ty: Type) -> String {
        if ty == Type::Map { format!("cardinality({container})") } else { format!("len({container})") }
    }

    fn has_repeated_items(&self, list: &str) -> String {
        format!("list_unique({list}) <> list_count({list})")
    }

    fn sharing(&self, value: &str, condition: &dyn Fn(&str) -> String) -> String {
        condition(value)
    }
}
