//! Spark, version 4.

use regex_syntax::hir::Look;

use super::{
    Exact, Features, Fold, Operation, RepeatLimit, SPARK, SqlDialect, StoredNames, TypeNames, integer, math_name,
};
use crate::contract::sql;
use crate::contract::{Column, Step, Type};
use crate::diagnostics::text::is_unprintable;
use crate::interchange::sql::literal::in_seconds;
use crate::interchange::sql::{Compiled, pattern};

pub struct Spark;

/// However large the result of decimal arithmetic may be, Spark keeps this many of its places.
const PLACES_ALWAYS_KEPT: u8 = 6;

const FEATURES: Features = Features {
    title: "Spark",
    name_quote: '`',
    names_ignore_case: true,
    text_holds_nul: true,
    unbounded_decimals: false,
    nests_as_jsonb: false,
    compares_maps: false,
    distinct_in_windows: false,
    any_full_join: true,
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

    fn hex(&self, bytes: &str) -> String {
        format!("hex({bytes})")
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

    fn micros_of_interval(&self, interval: &str) -> String {
        format!("CAST(CAST(CAST({interval} AS INTERVAL SECOND) AS DECIMAL(20,6)) * 1000000 AS BIGINT)")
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

    fn json_text(&self, nested: &str) -> String {
        format!("to_json({nested}, map('ignoreNullFields', 'false'))")
    }

    fn spell(&self, operation: Operation) -> Result<String, &'static str> {
        use Operation::*;
        Ok(match operation {
            Product(left, right) => product(left, right),
            Quotient { dividend, divisor, places } => {
                quotient(dividend, divisor, places).ok_or("a quotient with so many decimal places")?
            }
            WholeQuotient { dividend, divisor } if dividend.digits <= 18 => format!("({} div {divisor})", dividend.sql),
            // `div` gives a BIGINT, which a larger quotient would wrap around.
            WholeQuotient { dividend: Exact { sql, .. }, divisor } => {
                format!("CAST(CAST({sql} - {sql} % {divisor} AS DECIMAL(38,0)) / {divisor} AS DECIMAL(38,0))")
            }
            BitXor(left, right) => format!("({left} ^ {right})"),
            BitCount(number) => format!("bit_count({number})"),
            FloatQuotient(dividend, divisor) => SPARK.divide_around_zero(dividend, divisor, "0.0"),
            FloatRemainder(dividend, divisor) => format!("({dividend} % {divisor})"),
            Power(base, exponent) => format!("power({base}, {exponent})"),
            Math(math, number) => format!("{}({number})", math_name(math)),
            Round(number) => format!("round({number}, 0)"),
            // Its own `floor` and `ceil` give a BIGINT, which holds neither NaN nor a large float.
            Truncate(number) => with_value(number, |n| {
                format!("signum({n}) * (abs(rint({n})) - CAST(abs(rint({n})) > abs({n}) AS INT))")
            }),
            Floor(number) => with_value(number, |n| format!("rint({n}) - CAST(rint({n}) > {n} AS INT)")),
            Ceil(number) => with_value(number, |n| {
                format!("CASE WHEN rint({n}) < {n} THEN signum({n}) * abs(rint({n}) + 1) ELSE rint({n}) END")
            }),
            FloatText(_) => return Err("a cast from a float to text"),
            // Java would make two letters of these, or look at their neighbours.
            Lower(text) => format!("lower(translate({text}, 'İΣ', 'iσ'))"),
            Upper(text) => format!("upper(replace({text}, 'ß', 'ẞ'))"),
            Reverse(text) => format!("reverse({text})"),
            BytesOfText(text) => format!("octet_length({text})"),
            Normalize { .. } => return Err("`normalize`"),
            Split { text, separator } => {
                format!("split({text}, regexp_replace({separator}, '([^0-9A-Za-z])', '\\\\\\\\$1'), -1)")
            }
            MicrosOfClock(clock) => self.micros_of_interval(&format!("({clock} - TIMESTAMP_NTZ '1970-01-01')")),
            MicrosOfTime(time) => self.micros_of_interval(&format!("({time} - TIME '00:00:00')")),
            AddMicros { clock, micros } => format!("timestampadd(MICROSECOND, CAST({micros} AS BIGINT), {clock})"),
            AddMonths { clock, months } => format!("timestampadd(MONTH, CAST({months} AS BIGINT), {clock})"),
            DaysBetween { start, end } => format!("datediff({end}, {start})"),
            IsoYear(clock) => format!("EXTRACT(YEAROFWEEK FROM {clock})"),
            IsoDayOfWeek(clock) => format!("EXTRACT(DOW_ISO FROM {clock})"),
            ClockIn { clock, zone } => format!("convert_timezone('UTC', '{zone}', {clock})"),
            // Spark takes the first of a repeated hour. The offset of the next day gives the second, if it gives this clock back.
            InstantOf { clock, zone } => with_value(clock, |clock| {
                let next_day = format!("({clock} + INTERVAL '1' DAY)");
                let later = format!("({clock} - (convert_timezone('UTC', '{zone}', {next_day}) - {next_day}))");
                format!(
                    "CASE WHEN convert_timezone('UTC', '{zone}', {later}) = {clock} THEN {later} ELSE {} END",
                    self.utc_of_named_clock(clock, zone)
                )
            }),
            MakeList(elements) => format!("array({elements})"),
            ListGet { list, position } => format!("try_element_at({list}, {position})"),
            OverList { fold, list, item, value, ty } => {
                let values = format!("transform({list}, {item} -> {value})");
                match fold {
                    Fold::Min => format!("array_min({values})"),
                    Fold::Max => format!("array_max({values})"),
                    Fold::Sum => {
                        // One digit less leaves room to carry, so that no decimal place is dropped.
                        let ty = ty.replace("(38,", "(37,");
                        let add = format!(
                            "CAST(coalesce(cvc_sum + CAST(cvc_each AS {ty}), cvc_sum, CAST(cvc_each AS {ty})) AS {ty})"
                        );
                        format!("aggregate({values}, CAST(NULL AS {ty}), (cvc_sum, cvc_each) -> {add})")
                    }
                    Fold::Join(separator) => format!("array_join({values}, {separator})"),
                }
            }
            ListReverse(list) => format!("reverse({list})"),
            ListDistinct(list) => format!("array_distinct({list})"),
            // Its own `corr` stops where a column is constant.
            Correlation { x, y, over } => {
                let spread =
                    |of: &str, other: &str| format!("stddev_pop(CASE WHEN {other} IS NOT NULL THEN {of} END){over}");
                SPARK.divide_around_zero(
                    &format!("covar_pop({x}, {y}){over}"),
                    &format!("({} * {})", spread(x, y), spread(y, x)),
                    "0.0",
                )
            }
            Quantile { over, .. } if over.contains("ORDER BY") => return Err("a quantile in an ordered window"),
            Quantile { value, ty: sql::SqlType::Float, share, interpolates, over } => {
                let kind = if interpolates { "cont" } else { "disc" };
                format!("percentile_{kind}({}) WITHIN GROUP (ORDER BY {value}){over}", SPARK.float(share))
            }
            // Its own gives a float, whatever the values are.
            Quantile { value, ty: _, share, interpolates: _, over } => {
                let position = format!("greatest(ceil(count({value}){over} * {}), 1)", SPARK.float(share));
                format!("try_element_at(array_sort(collect_list({value}){over}), CAST({position} AS INT))")
            }
            Mode { value, over } => format!("mode({value}, true){over}"),
            StringAgg { value, separator, order, filter } => {
                format!("listagg({value}, {separator}) WITHIN GROUP (ORDER BY {order}){filter}")
            }
            First { .. } | ListAgg { .. } => return Err("`first`, `last` or `array_agg` in a stated order"),
        })
    }

    /// Spark plans and runs every copy of an expression, unless a lambda gives it a name.
    fn sharing(&self, value: &str, condition: &dyn Fn(&str) -> String) -> String {
        format!("exists(array({value}), cvc_shared -> {})", condition("cvc_shared"))
    }
}

/// An expression that reads `value` many times. A lambda keeps Spark from planning every copy.
fn with_value(value: &str, body: impl Fn(&str) -> String) -> String {
    format!("get(transform(array({value}), cvc_value -> {}), 0)", body("cvc_value"))
}

/// Where a product could have more than 38 digits, Spark drops its last places. So the factors share out the digits
/// that are left before the point, and one that has more than its share is an error.
fn product(left: Exact, right: Exact) -> String {
    let room = sql::MAX_DIGITS - 1 - left.scale - right.scale;
    let share = |own: Exact, other: Exact| {
        let keeps_places = left.scale + right.scale <= PLACES_ALWAYS_KEPT;
        if keeps_places { own.digits } else { own.digits.min(room.saturating_sub(other.digits).max(room / 2)) }
    };
    format!(
        "({} * {})",
        SPARK.cast_to_decimal(left, share(left, right)),
        SPARK.cast_to_decimal(right, share(right, left))
    )
}

/// A quotient has the places that its greatest possible size leaves, so the dividend's type is kept small.
fn quotient(dividend: Exact, divisor: Exact, places: u8) -> Option<String> {
    const PLACES_TO_ROUND_BY: u8 = 6;
    let room = sql::MAX_DIGITS.checked_sub(places + PLACES_TO_ROUND_BY + divisor.scale)?;
    let (dividend, divisor) =
        (SPARK.cast_to_decimal(dividend, dividend.digits.min(room)), SPARK.cast_to_decimal(divisor, sql::MAX_DIGITS));
    Some(format!("round({dividend} / {divisor}, {places})"))
}
