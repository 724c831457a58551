//! DuckDB.

use regex_syntax::hir::Look;

use super::{
    DUCKDB, Exact, Features, Fold, Operation, RepeatLimit, SqlDialect, StoredNames, TypeNames, integer, math_name,
};
use crate::contract::sql;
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
    distinct_in_windows: true,
    any_full_join: true,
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

    fn hex(&self, bytes: &str) -> String {
        format!("hex({bytes})")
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

    fn micros_of_interval(&self, interval: &str) -> String {
        format!("epoch_us({interval})")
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

    fn json_text(&self, nested: &str) -> String {
        format!("to_json({nested})")
    }

    fn spell(&self, operation: Operation) -> Result<String, &'static str> {
        use Operation::*;
        Ok(match operation {
            Product(left, right) => {
                // A product is no wider than its wider factor.
                let width = left.digits + left.scale + right.digits + right.scale;
                let [left, right] = [left, right].map(|factor| DUCKDB.cast_to_decimal(factor, width - factor.scale));
                format!("({left} * {right})")
            }
            Quotient { dividend, divisor, places } => quotient(dividend, divisor, places),
            WholeQuotient { dividend, divisor } => {
                format!("(CAST({} AS {}) // {divisor})", dividend.sql, DUCKDB.exact_type(dividend.digits, 0))
            }
            BitXor(left, right) => format!("xor({left}, {right})"),
            BitCount(number) => format!("bit_count({number})"),
            FloatQuotient(dividend, divisor) => format!("({dividend} / {divisor})"),
            FloatRemainder(dividend, divisor) => format!("({dividend} % {divisor})"),
            Power(base, exponent) => format!("power({base}, {exponent})"),
            Math(sql::Math::Log1p, _) => return Err("`log1p`"),
            Math(math, number) => format!("{}({number})", math_name(math)),
            Round(number) => format!("round({number})"),
            Truncate(number) => format!("trunc({number})"),
            Floor(number) => format!("floor({number})"),
            Ceil(number) => format!("ceil({number})"),
            FloatText(number) => format!("replace(CAST({number} AS VARCHAR), '-nan', 'nan')"),
            Lower(text) => format!("lower({text})"),
            Upper(text) => format!("upper({text})"),
            // Its own `reverse` keeps an accent with its letter.
            Reverse(text) => format!("array_to_string(list_reverse(string_split({text}, '')), '')"),
            BytesOfText(text) => format!("strlen({text})"),
            Normalize { text, form: "NFC" } => format!("nfc_normalize({text})"),
            Normalize { .. } => return Err("a normal form other than NFC"),
            Split { text, separator } => format!("string_split({text}, {separator})"),
            MicrosOfClock(time) | MicrosOfTime(time) => format!("epoch_us({time})"),
            AddMicros { clock, micros } => format!("({clock} + to_microseconds(CAST({micros} AS BIGINT)))"),
            AddMonths { clock, months } => format!("({clock} + to_months(CAST({months} AS INTEGER)))"),
            DaysBetween { start, end } => format!("({end} - {start})"),
            IsoYear(clock) => format!("EXTRACT(ISOYEAR FROM {clock})"),
            IsoDayOfWeek(clock) => format!("EXTRACT(ISODOW FROM {clock})"),
            ClockIn { clock, zone } => format!("timezone('{zone}', timezone('UTC', {clock}))"),
            InstantOf { clock, zone } => self.utc_of_named_clock(clock, zone),
            MakeList(elements) => format!("[{elements}]"),
            ListGet { list, position } => format!("list_extract({list}, {position})"),
            OverList { fold, list, item, value, ty } => {
                let values = format!("[CAST({value} AS {ty}) FOR {item} IN {list}]");
                match fold {
                    Fold::Min => format!("list_min({values})"),
                    Fold::Max => format!("list_max({values})"),
                    Fold::Sum => format!("list_sum({values})"),
                    Fold::Join(separator) => format!("array_to_string({values}, {separator})"),
                }
            }
            ListReverse(list) => format!("list_reverse({list})"),
            // Its own `list_distinct` drops nulls and loses the order.
            ListDistinct(list) => {
                format!("list_filter({list}, lambda cvc_each, cvc_at: list_position({list}, cvc_each) = cvc_at)")
            }
            Correlation { x, y, over } => format!("corr({x}, {y}){over}"),
            Quantile { value, ty: _, share, interpolates, over } => {
                format!(
                    "quantile_{}({value}, {}){over}",
                    if interpolates { "cont" } else { "disc" },
                    DUCKDB.float(share)
                )
            }
            Mode { value, over: "" } => format!("mode({value} ORDER BY {value})"),
            Mode { value, over } => format!("mode({value}){over}"),
            First { value, order, filter } => format!("first({value} ORDER BY {order}){filter}"),
            StringAgg { value, separator, order, filter } => {
                format!("string_agg({value}, {separator} ORDER BY {order}){filter}")
            }
            ListAgg { value, order, filter } => format!("list({value} ORDER BY {order}){filter}"),
        })
    }

    fn sharing(&self, value: &str, condition: &dyn Fn(&str) -> String) -> String {
        condition(value)
    }
}

/// DuckDB divides decimals as floats, so this divides their digits as integers, with one place to round by.
fn quotient(dividend: Exact, divisor: Exact, places: u8) -> String {
    let digits = |number: Exact| match number.scale {
        0 => format!("CAST({} AS HUGEINT)", number.sql),
        _ => format!(
            "CAST(replace(CAST({} AS VARCHAR), '.', '') AS HUGEINT)",
            DUCKDB.cast_to_decimal(number, number.digits)
        ),
    };
    let shift = i64::from(places + 1 + divisor.scale) - i64::from(dividend.scale);
    let [up, down] = [shift, -shift].map(|zeros| format!("1{}", "0".repeat(zeros.max(0) as usize)));
    let whole = format!("({} * {up}) // ({} * {down})", digits(dividend), digits(divisor));
    format!("round(CAST({whole} AS DECIMAL(38,0)) * 0.{}1, {places})", "0".repeat(places.into()))
}
