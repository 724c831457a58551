//! PostgreSQL.

use regex_syntax::hir::Look;

use super::{Features, POSTGRES, RepeatLimit, SqlDialect, StoredNames, TypeNames, integer};
use crate::contract::{Column, Step, Type};
use crate::diagnostics::text::is_unprintable;
use crate::interchange::sql::literal::in_seconds;
use crate::interchange::sql::{Compiled, jsonb, pattern};

pub struct Postgres;

/// A longer name is cut short without an error.
const NAME_BYTES: usize = 63;

const FEATURES: Features = Features {
    title: "PostgreSQL",
    name_quote: '"',
    names_ignore_case: false,
    text_holds_nul: false,
    unbounded_decimals: true,
    nests_as_jsonb: true,
    compares_maps: true,
    enforces_constraints: true,
    table_options: "",
    not_materialized: "NOT MATERIALIZED ",
    unnest: "jsonb_array_elements",
    repeat_limit: RepeatLimit::EachCount(255),
};

const TYPES: TypeNames = TypeNames {
    text: "text",
    boolean: "boolean",
    integers: &[(integer(true, 16), "smallint"), (integer(true, 32), "integer"), (integer(true, 64), "bigint")],
    widest_integer: "numeric",
    float32: "real",
    float64: "double precision",
    decimal: "numeric",
    any_decimal: "numeric",
    any_number: "numeric",
    date: "date",
    time: "time",
    instant: "timestamptz",
    clock: "TIMESTAMP",
    duration: "interval",
    binary: "bytea",
};

const STORED_NAMES: StoredNames = StoredNames {
    float32: "real",
    float64: "double precision",
    instant: "timestamp with time zone",
    text: "text|character varying|character|citext|name|uuid|jsonb?|inet|cidr|macaddr8?|xml",
    list: ".*",
    structure: ".*",
    map: ".*",
};

impl SqlDialect for Postgres {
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
        name[..name.floor_char_boundary(NAME_BYTES)].into()
    }

    fn text(&self, text: &str) -> String {
        let escape = |c: char| match c {
            '\'' => "''".into(),
            '\\' => "\\\\".into(),
            '\0' => "\\\\0".into(),
            _ if is_unprintable(c) && u32::from(c) > 0xFFFF => format!("\\U{:08X}", u32::from(c)),
            _ if is_unprintable(c) => format!("\\u{:04X}", u32::from(c)),
            _ => c.to_string(),
        };
        let escaped: String = text.chars().map(escape).collect();
        // An E string means the same under either setting of standard_conforming_strings.
        if escaped.contains('\\') { format!("E'{escaped}'") } else { format!("'{escaped}'") }
    }

    fn binary(&self, hex: &str) -> String {
        format!("decode('{hex}', 'hex')")
    }

    fn duration(&self, microseconds: i64) -> String {
        format!("INTERVAL '{} seconds'", in_seconds(microseconds))
    }

    fn nested_type(&self, column: &Column) -> String {
        match (column.domain.ty, column.items.as_deref()) {
            (Type::List, Some(items)) if !items.domain.ty.is_nested() && items.domain.ty != Type::Any => {
                format!("{}[]", POSTGRES.column_type(items))
            }
            _ => "jsonb".into(),
        }
    }

    /// `coalesce` turns a domain into the type beneath it.
    fn type_of(&self, value: &str) -> String {
        format!("CAST(pg_typeof(coalesce({value}, NULL)) AS text)")
    }

    /// An enum has a name of its own.
    fn is_stored_as_text(&self, value: &str, name_looks_so: &str) -> String {
        format!("{name_looks_so} OR pg_typeof({value}) IN (SELECT oid FROM pg_catalog.pg_type WHERE typtype = 'e')")
    }

    fn column_names(&self, relation: &str) -> String {
        format!(
            "SELECT cvc_found.*\n  \
             FROM {relation}, json_object_keys(row_to_json({relation}.*)) WITH ORDINALITY AS cvc_found(name, place)"
        )
    }

    fn text_as_name(&self, text: &str) -> String {
        format!("CAST({text} AS name)")
    }

    fn exact_text(&self, value: &str) -> String {
        format!("(CAST({value} AS text) COLLATE \"C\")")
    }

    fn regex_search(&self, text: &str, regex: &str) -> String {
        format!("({text} ~ {regex})")
    }

    fn regex_escape(&self, c: char) -> String {
        let code = u32::from(c);
        if code > 0xFFFF { format!("\\U{code:08X}") } else { format!("\\u{code:04X}") }
    }

    fn regex_boundary(&self, look: Look) -> Option<String> {
        if look == Look::End { Some("$".into()) } else { pattern::by_lookaround(look) }
    }

    /// A decimal may be NaN too.
    fn is_nan(&self, number: &str) -> String {
        format!("{number} = CAST('NaN' AS numeric)")
    }

    fn thirteen_digits(&self, float: &str) -> String {
        format!("to_char({float}, '9.999999999999EEEE')")
    }

    fn utc_of_instant(&self, instant: &str) -> String {
        format!("timezone('UTC', CAST({instant} AS TIMESTAMPTZ))")
    }

    fn utc_of_named_clock(&self, clock: &str, zone: &str) -> String {
        format!("timezone('UTC', timezone('{zone}', {clock}))")
    }

    fn field(&self, holder: &str, name: &str) -> String {
        jsonb::or_null(&format!("{holder} -> {}", self.text(name)))
    }

    fn members(&self, container: &str, ty: Type, step: Step) -> String {
        let container = jsonb::if_of_type(container, ty);
        match (ty, step) {
            (_, Step::Keys) => format!("jsonb_path_query_array({container}, '$.keyvalue().key')"),
            (Type::Map, _) => format!("jsonb_path_query_array({container}, '$.*')"),
            _ => container,
        }
    }

    fn first_element(&self, list: &str) -> String {
        format!("({list} -> 0)")
    }

    fn sum_over_list(&self, list: &str, item: &str, term: &str) -> String {
        format!("(SELECT sum({term}) FROM jsonb_array_elements({list}) AS {item}s({item}))")
    }

    fn item_count(&self, container: &str, ty: Type) -> String {
        format!("jsonb_array_length({})", self.members(container, ty, Step::Items))
    }

    fn has_repeated_items(&self, list: &str) -> String {
        format!(
            "(SELECT count(item) <> count(DISTINCT item) \
             FROM jsonb_array_elements({}) AS items(item) WHERE item <> 'null')",
            jsonb::if_of_type(list, Type::List)
        )
    }

    fn sharing(&self, value: &str, condition: &dyn Fn(&str) -> String) -> String {
        condition(value)
    }
}
