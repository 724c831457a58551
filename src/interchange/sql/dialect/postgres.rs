//! PostgreSQL.

use regex_syntax::hir::Look;

use super::{Features, Fold, Operation, POSTGRES, RepeatLimit, SqlDialect, StoredNames, TypeNames, integer, math_name};
use crate::contract::sql;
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
    distinct_in_windows: false,
    any_full_join: false,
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

    fn hex(&self, bytes: &str) -> String {
        format!("encode({bytes}, 'hex')")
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

    fn micros_of_interval(&self, interval: &str) -> String {
        // Its own count of seconds gives a year 365.25 days, which is not how it compares intervals.
        format!("CAST((EXTRACT(EPOCH FROM {interval}) - EXTRACT(YEAR FROM {interval}) * 453600) * 1000000 AS BIGINT)")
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

    fn json_text(&self, nested: &str) -> String {
        nested.into()
    }

    fn spell(&self, operation: Operation) -> Result<String, &'static str> {
        use Operation::*;
        Ok(match operation {
            Product(left, right) => format!("(CAST({} AS numeric) * {})", left.sql, right.sql),
            // A quotient has no more places than its operands, so the dividend is given plenty.
            Quotient { dividend, divisor, places } => {
                format!("round(round(CAST({} AS numeric), 80) / {}, {places})", dividend.sql, divisor.sql)
            }
            WholeQuotient { dividend, divisor } => {
                format!("CAST(div({}, {divisor}) AS {})", dividend.sql, POSTGRES.exact_type(dividend.digits, 0))
            }
            BitXor(left, right) => format!("({left} # {right})"),
            BitCount(number) => format!("bit_count(CAST({number} AS bit(64)))"),
            FloatQuotient(dividend, divisor) => POSTGRES.divide_around_zero(dividend, divisor, "0"),
            FloatRemainder(..) => return Err("the remainder of a float"),
            Power(base, exponent) => power(base, exponent),
            Math(sql::Math::Log1p | sql::Math::Log2, _) => return Err("`log1p` or `log2`"),
            Math(math, number) => format!("{}({number})", math_name(math)),
            // Its own `round` takes a half to even. This adds the greatest float below a half.
            Round(number) => format!("trunc({number} + sign({number}) * {})", POSTGRES.float(0.5f64.next_down())),
            Truncate(number) => format!("trunc({number})"),
            Floor(number) => format!("floor({number})"),
            Ceil(number) => format!("ceil({number})"),
            FloatText(_) => return Err("a cast from a float to text"),
            // Under the collation "C", only ASCII letters would change.
            Lower(text) => self.exact_text(&format!("lower({text} COLLATE \"default\")")),
            Upper(text) => self.exact_text(&format!("upper(replace({text}, 'ß', 'ẞ') COLLATE \"default\")")),
            Reverse(text) => format!("reverse({text})"),
            BytesOfText(text) => format!("octet_length({text})"),
            Normalize { text, form } => format!("normalize({text}, {form})"),
            Split { text, separator } => format!(
                "CASE WHEN {text} = '' THEN CAST('[\"\"]' AS jsonb) ELSE to_jsonb(string_to_array({text}, {separator})) END"
            ),
            MicrosOfClock(time) | MicrosOfTime(time) => format!("CAST(EXTRACT(EPOCH FROM {time}) * 1000000 AS BIGINT)"),
            // Multiplying an interval goes through a float, which would lose microseconds.
            AddMicros { clock, micros } => {
                format!("({clock} + CAST(CAST({micros} AS text) || ' microseconds' AS interval))")
            }
            AddMonths { clock, months } => format!("({clock} + make_interval(months => CAST({months} AS INTEGER)))"),
            DaysBetween { start, end } => format!("({end} - {start})"),
            IsoYear(clock) => format!("EXTRACT(ISOYEAR FROM {clock})"),
            IsoDayOfWeek(clock) => format!("EXTRACT(ISODOW FROM {clock})"),
            ClockIn { clock, zone } => format!("timezone('{zone}', timezone('UTC', {clock}))"),
            InstantOf { clock, zone } => self.utc_of_named_clock(clock, zone),
            MakeList(elements) => format!("jsonb_build_array({elements})"),
            ListGet { list, position } => {
                format!("({} -> ({position} - CAST({position} > 0 AS INTEGER)))", jsonb::if_of_type(list, Type::List))
            }
            OverList { fold, list, item, value, ty: _ } => {
                let aggregate = match fold {
                    Fold::Min => format!("min({value})"),
                    Fold::Max => format!("max({value})"),
                    Fold::Sum => format!("sum({value})"),
                    Fold::Join(separator) => format!("string_agg({value}, {separator} ORDER BY cvc_at)"),
                };
                format!("(SELECT {aggregate} FROM {})", elements(list, item))
            }
            ListReverse(list) => format!(
                "(SELECT coalesce(jsonb_agg(cvc_each ORDER BY cvc_at DESC), '[]') FROM {})",
                elements(list, "cvc_each")
            ),
            ListDistinct(list) => format!(
                "(SELECT coalesce(jsonb_agg(cvc_each ORDER BY cvc_at), '[]') \
     FROM (SELECT cvc_each, min(cvc_at) AS cvc_at FROM {} GROUP BY cvc_each) AS cvc_firsts)",
                elements(list, "cvc_each")
            ),
            // Its own gives null where a column is constant.
            Correlation { x, y, over } => format!(
                "coalesce(corr({x}, {y}){over}, CASE WHEN regr_count({x}, {y}){over} > 0 THEN {} END)",
                POSTGRES.float(f64::NAN)
            ),
            Quantile { over, .. } | Mode { over, .. } if !over.is_empty() => {
                return Err("a quantile or a mode in a window");
            }
            Quantile { value, ty: _, share, interpolates, over: _ } => {
                let kind = if interpolates { "cont" } else { "disc" };
                format!("percentile_{kind}({}) WITHIN GROUP (ORDER BY {value})", POSTGRES.float(share))
            }
            Mode { value, over: _ } => format!("mode() WITHIN GROUP (ORDER BY {value})"),
            First { value, order, filter } => format!("(array_agg({value} ORDER BY {order}){filter})[1]"),
            StringAgg { value, separator, order, filter } => {
                format!("string_agg({value}, {separator} ORDER BY {order}){filter}")
            }
            ListAgg { value, order, filter } => format!("jsonb_agg({value} ORDER BY {order}){filter}"),
        })
    }

    fn sharing(&self, value: &str, condition: &dyn Fn(&str) -> String) -> String {
        condition(value)
    }
}

/// PostgreSQL stops wherever IEEE 754 gives NaN or an infinity, or a zero in place of a tiny number.
fn power(base: &str, exponent: &str) -> String {
    let [nan, infinity] = [f64::NAN, f64::INFINITY].map(|float| POSTGRES.float(float));
    let (logarithm, sign) =
        (format!("{exponent} * ln(nullif(abs({base}), 0))"), format!("power(sign({base}), {exponent})"));
    format!(
        "CASE WHEN {base} = 0 AND {exponent} < 0 THEN {infinity} \
         WHEN {base} < 0 AND {exponent} <> trunc({exponent}) THEN {nan} \
         WHEN {logarithm} BETWEEN {} AND {} THEN {sign} * {infinity} WHEN {logarithm} < -745 THEN {sign} * 0 \
         ELSE power({base}, {exponent}) END",
        POSTGRES.float(f64::MAX.ln()),
        POSTGRES.float(f64::MAX)
    )
}

/// A relation of a list's elements, which it calls `item`, and their positions, `cvc_at`.
fn elements(list: &str, item: &str) -> String {
    format!("jsonb_array_elements({}) WITH ORDINALITY AS {item}s({item}, cvc_at)", jsonb::if_of_type(list, Type::List))
}
