//! Spark, version 4.

use regex_syntax::hir::Look;

use super::{Features, RepeatLimit, SPARK, SqlDialect, StoredNames, TypeNames, integer};
use crate::contract::{Column, Step, Type};
use crate::diagnostics::text::is_unprintable;
use crate::interchange::sql::literal::in_seconds;
use crate::interchange::sql::{Compiled, pattern};

pub struct Spark;

const FEATURES: Features = Features {
    title: "Spark",
    name_quote: '`',
    names_ignore_case: true,
    text_holds_nul: true,
    unbounded_decimals: false,
    nests_as_jsonb: false,
    compares_maps: false,
    enforces_constraints: false,
    // Without a format, Spark may make a Hive table.
    table_options: " USING parquet",
    not_materialized: "",
    unnest: "explode",
    repeat_limit: RepeatLimit::None,
};

const TYPES: TypeNames = TypeNames {
    text: "STRING",
    boolean: "BOOLEAN",
    integers: &[
        (integer(true, 8), "TINYINT"),
        (integer(true, 16), "SMALLINT"),
        (integer(true, 32), "INT"),
        (integer(true, 64), "BIGINT"),
    ],
    widest_integer: "DECIMAL(38,0)",
    float32: "FLOAT",
    float64: "DOUBLE",
    decimal: "DECIMAL",
    any_decimal: "DECIMAL(38,18)",
    any_number: "DOUBLE",
    date: "DATE",
    time: "TIME",
    instant: "TIMESTAMP_LTZ",
    clock: "TIMESTAMP_NTZ",
    duration: "INTERVAL DAY TO SECOND",
    binary: "BINARY",
};

const STORED_NAMES: StoredNames = StoredNames {
    float32: "float",
    float64: "double",
    instant: "timestamp",
    text: r"string.*|(var)?char\(.*",
    list: "array<.*",
    structure: "struct<.*",
    map: "map<.*",
};

impl SqlDialect for Spark {
    fn features(&self) -> &'static Features {
        &FEATURES
    }

    fn types(&self) -> &'static TypeNames {
        &TYPES
    }

    fn stored_names(&self) -> &'static StoredNames {
        &STORED_NAMES
    }

    fn check_name(&self, name: &str) -> Compiled<()> {
        if name.contains("${") { Err(format!("Spark would expand the variable in the name `{name}`")) } else { Ok(()) }
    }

    fn name_as_read(&self, name: &str) -> String {
        name.to_lowercase()
    }

    fn text(&self, text: &str) -> String {
        let escape = |c: char| match c {
            '\'' | '\\' => format!("\\{c}"),
            _ if is_unprintable(c) && u32::from(c) > 0xFFFF => format!("\\U{:08X}", u32::from(c)),
            _ if is_unprintable(c) => format!("\\u{:04X}", u32::from(c)),
            _ => c.to_string(),
        };
        // Spark expands `${…}` even inside quotes.
        format!("'{}'", text.chars().map(escape).collect::<String>().replace("${", "\\u0024{"))
    }

    fn binary(&self, hex: &str) -> String {
        format!("X'{hex}'")
    }

    fn duration(&self, microseconds: i64) -> String {
        format!("INTERVAL '{}' SECOND", in_seconds(microseconds))
    }

    fn nested_type(&self, column: &Column) -> String {
        let [keys, items] = [&column.keys, &column.items].map(|inner| SPARK.inner_type(inner.as_deref()));
        match column.domain.ty {
            Type::List => format!("ARRAY<{items}>"),
            Type::Map => format!("MAP<{keys}, {items}>"),
            _ if column.fields.is_empty() => "VARIANT".into(),
            _ => format!("STRUCT<{}>", SPARK.field_types(column, ": ")),
        }
    }

    fn type_of(&self, value: &str) -> String {
        format!("typeof({value})")
    }

    fn is_stored_as_text(&self, _: &str, name_looks_so: &str) -> String {
        name_looks_so.into()
    }

    fn column_names(&self, relation: &str) -> String {
        format!(
            "SELECT posexplode(json_object_keys(to_json(struct(*), map('ignoreNullFields', 'false')))) \
             AS (place, name)\n  FROM {relation}"
        )
    }

    fn text_as_name(&self, text: &str) -> String {
        text.into()
    }

    fn exact_text(&self, value: &str) -> String {
        format!("(CAST({value} AS STRING) COLLATE UTF8_BINARY)")
    }

    fn regex_search(&self, text: &str, regex: &str) -> String {
        format!("regexp_like({text}, {regex})")
    }

    fn regex_escape(&self, c: char) -> String {
        format!("\\x{{{:X}}}", u32::from(c))
    }

    /// Java's `$` also matches before a last line break.
    fn regex_boundary(&self, look: Look) -> Option<String> {
        if look == Look::End { Some("\\z".into()) } else { pattern::by_lookaround(look) }
    }

    fn is_nan(&self, number: &str) -> String {
        format!("isnan(CAST({number} AS DOUBLE))")
    }

    /// `printf` would write a null as a word.
    fn thirteen_digits(&self, float: &str) -> String {
        format!("CASE WHEN {float} IS NOT NULL THEN printf('%.12e', {float}) END")
    }

    fn utc_of_instant(&self, instant: &str) -> String {
        format!("timestampadd(MICROSECOND, unix_micros(CAST({instant} AS TIMESTAMP_LTZ)), TIMESTAMP_NTZ '1970-01-01')")
    }

    fn utc_of_named_clock(&self, clock: &str, zone: &str) -> String {
        format!("convert_timezone('{zone}', 'UTC', {clock})")
    }

    fn field(&self, holder: &str, name: &str) -> String {
        format!("{holder}.{}", SPARK.name(name))
    }

    fn members(&self, container: &str, ty: Type, step: Step) -> String {
        match (ty, step) {
            (_, Step::Keys) => format!("map_keys({container})"),
            (Type::Map, _) => format!("map_values({container})"),
            _ => container.into(),
        }
    }

    fn first_element(&self, list: &str) -> String {
        format!("get({list}, 0)")
    }

    fn sum_over_list(&self, list: &str, item: &str, term: &str) -> String {
        format!("aggregate({list}, 0L, ({item}_sum, {item}) -> {item}_sum + {term})")
    }

    fn item_count(&self, container: &str, _: Type) -> String {
        format!("cardinality({container})")
    }

    fn has_repeated_items(&self, list: &str) -> String {
        format!("size(array_distinct(array_compact({list}))) <> size(array_compact({list}))")
    }

    /// Spark plans and runs every copy of an expression, unless a lambda gives it a name.
    fn sharing(&self, value: &str, condition: &dyn Fn(&str) -> String) -> String {
        format!("exists(array({value}), cvc_shared -> {})", condition("cvc_shared"))
    }
}
