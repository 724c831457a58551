//! The one table of functions: their names, what they take and give, and what they are for.
//! The binder checks calls against it, and the SQL page of the reference is made from it.

use super::functions::{Aggregate as A, Function as F, Math as M, TimeUnit, WindowFunction as W};

pub struct Signature {
    /// The canonical name first, and then its synonyms, with spaces between them.
    pub names: &'static str,
    pub meaning: Meaning,
    pub parameters: &'static [Parameter],
    /// How many of the parameters a call must give.
    pub required: usize,
    /// Whether the last parameter may be given any number of times.
    pub repeats: bool,
    pub returns: Returns,
    pub summary: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Meaning {
    Row(F),
    OverRows(A),
    Window(W),
    /// Another way to write something, which the binder spells out.
    Shorthand(Shorthand),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shorthand {
    Coalesce,
    If,
    /// `log(x)` is `log10(x)`.
    Log,
    Pi,
    /// A trigonometric function of degrees, or an inverse one that gives them.
    OfDegrees(M),
    InDegrees(M),
    BitLength,
    Contains,
    FullMatch,
    IsInfinite,
    Now,
    Today,
    Date,
    Timestamp,
    Part(TimeUnit),
    Timezone,
    /// A part of a date in words, as this pattern writes it.
    Name(&'static str),
    LastDay,
    DateAdd,
    Unnest,
    CountIf,
    Total,
    Median,
    /// The first value in the order of a second one, ascending or descending.
    AtLeast,
    AtGreatest,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Parameter {
    /// Any type. All such arguments of a call are cast to one.
    Value,
    Condition,
    /// A number of any kind, which keeps it.
    Number,
    /// A number or a length of time.
    Amount,
    Float,
    Integer,
    Text,
    /// Text or binary data.
    Characters,
    /// Any value, as its text.
    Spelt,
    /// A timestamp, or a date as its first moment.
    Timestamp,
    /// That, a time of day or a length of time.
    Temporal,
    List,
    /// The rest must be constants.
    Count,
    Share,
    Word,
    Unit,
    Regex,
    TimePattern,
    Zone,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Returns {
    Condition,
    Integer,
    Float,
    Text,
    Date,
    Timestamp,
    /// The type of the first argument.
    First,
    /// The type of the elements of the first argument.
    Element,
    /// It depends on the arguments in a way of its own.
    Varies,
}

impl Signature {
    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    /// `name` is in lower case.
    pub fn named(name: &str) -> Option<&'static Signature> {
        SIGNATURES.iter().find(|signature| signature.names.split(' ').any(|known| known == name))
    }

    /// Whether it is an aggregate or a window function, which only a query can use.
    pub fn is_over_rows(&self) -> bool {
        matches!(
            self.meaning,
            OverRows(_) | Window(_) | Short(S::CountIf | S::Total | S::Median | S::AtLeast | S::AtGreatest)
        )
    }

    /// `substr(text, integer, [integer])`.
    pub fn usage(&self) -> String {
        let spelt = |(position, parameter): (usize, &Parameter)| {
            let word = match parameter {
                Value | Spelt => "value",
                Condition => "condition",
                Number | Amount | Float => "number",
                Integer => "integer",
                Text | Characters => "text",
                Timestamp | Temporal => "timestamp",
                List => "list",
                Count => "N",
                Share => "SHARE",
                Word => "'word'",
                Unit => "'unit'",
                Regex => "'regex'",
                TimePattern => "'pattern'",
                Zone => "'zone'",
            };
            if position < self.required { word.to_owned() } else { format!("[{word}]") }
        };
        let parameters: Vec<String> = self.parameters.iter().enumerate().map(spelt).collect();
        format!("{}({}{})", self.name(), parameters.join(", "), if self.repeats { ", …" } else { "" })
    }

    /// The last `count` parameters may be left out.
    const fn optional(self, count: usize) -> Self {
        Signature { required: self.required - count, ..self }
    }

    const fn repeating(self) -> Self {
        Signature { repeats: true, ..self }
    }
}

const fn entry(
    names: &'static str,
    meaning: Meaning,
    parameters: &'static [Parameter],
    returns: Returns,
    summary: &'static str,
) -> Signature {
    Signature { names, meaning, parameters, required: parameters.len(), repeats: false, returns, summary }
}

const fn math(names: &'static str, function: M, summary: &'static str) -> Signature {
    entry(names, Row(F::Math(function)), &[Float], R::Float, summary)
}

const fn part(names: &'static str, unit: TimeUnit) -> Signature {
    entry(names, Short(S::Part(unit)), &[Temporal], R::Integer, "That part, as `date_part` gives it.")
}

use Meaning::{OverRows, Row, Shorthand as Short, Window};
use Parameter::*;
use {Returns as R, Shorthand as S};

/// In the order of the reference page.
#[rustfmt::skip]
pub const SIGNATURES: &[Signature] = &[
    entry("coalesce ifnull nvl", Short(S::Coalesce), &[Value], R::First, "The first that is not null.").repeating(),
    entry("if iff iif", Short(S::If), &[Condition, Value, Value], R::Varies, "The first value where the condition is true, else the second."),
    entry("nullif", Row(F::NullIf), &[Value, Value], R::First, "The first, or null if they are equal."),
    entry("greatest", Row(F::Greatest), &[Value], R::First, "The greatest that is not null.").repeating(),
    entry("least", Row(F::Least), &[Value], R::First, "The least that is not null.").repeating(),

    entry("abs", Row(F::Abs), &[Amount], R::First, "The size, without its sign."),
    entry("sign", Row(F::Sign), &[Number], R::Integer, "-1, 0 or 1."),
    entry("round", Row(F::Round), &[Number, Count], R::Varies, "To so many places, or none. A half goes away from zero.").optional(1),
    entry("trunc truncate", Row(F::Truncate), &[Number, Count], R::Varies, "The same, towards zero.").optional(1),
    entry("floor", Row(F::Floor), &[Number], R::Varies, "The whole number at or below it."),
    entry("ceil ceiling", Row(F::Ceil), &[Number], R::Varies, "The whole number at or above it."),
    entry("mod", Row(F::Remainder), &[Number, Number], R::Varies, "As `%`."),
    entry("div", Row(F::IntegerDivide), &[Number, Number], R::Integer, "The quotient without its fraction."),
    entry("power pow", Row(F::Math(M::Power)), &[Float, Float], R::Float, "The first to the power of the second."),
    math("sqrt", M::Sqrt, "The square root."),
    math("cbrt", M::Cbrt, "The cube root."),
    math("exp", M::Exp, "e to that power."),
    math("ln", M::Ln, "The natural logarithm."),
    entry("log", Short(S::Log), &[Float, Float], R::Float, "The base comes first. Alone, a number's base is 10.").optional(1),
    math("log10", M::Log10, "The logarithm to base 10."),
    math("log2", M::Log2, "The logarithm to base 2."),
    math("log1p", M::Log1p, "`ln(1 + x)`."),
    entry("isnan is_nan", Row(F::IsNan), &[Float], R::Condition, "Whether it is NaN."),
    entry("isinf is_inf", Short(S::IsInfinite), &[Float], R::Condition, "Whether it is an infinity."),
    entry("isfinite", Row(F::IsFinite), &[Float], R::Condition, "Whether it is neither."),
    entry("pi", Short(S::Pi), &[], R::Float, "π."),
    math("sin", M::Sin, "Of radians."),
    math("cos", M::Cos, "Of radians."),
    math("tan", M::Tan, "Of radians."),
    math("cot", M::Cot, "Of radians."),
    math("asin", M::Asin, "In radians."),
    math("acos", M::Acos, "In radians."),
    math("atan", M::Atan, "In radians."),
    entry("atan2", Row(F::Math(M::Atan2)), &[Float, Float], R::Float, "The angle of y and x, in radians."),
    math("degrees", M::Degrees, "From radians."),
    math("radians", M::Radians, "From degrees."),
    entry("sind", Short(S::OfDegrees(M::Sin)), &[Float], R::Float, "Of degrees."),
    entry("cosd", Short(S::OfDegrees(M::Cos)), &[Float], R::Float, "Of degrees."),
    entry("tand", Short(S::OfDegrees(M::Tan)), &[Float], R::Float, "Of degrees."),
    entry("cotd", Short(S::OfDegrees(M::Cot)), &[Float], R::Float, "Of degrees."),
    entry("asind", Short(S::InDegrees(M::Asin)), &[Float], R::Float, "In degrees."),
    entry("acosd", Short(S::InDegrees(M::Acos)), &[Float], R::Float, "In degrees."),
    entry("atand", Short(S::InDegrees(M::Atan)), &[Float], R::Float, "In degrees."),
    entry("atan2d", Short(S::InDegrees(M::Atan2)), &[Float, Float], R::Float, "The angle of y and x, in degrees."),
    entry("bit_and bitand", Row(F::BitAnd), &[Integer, Integer], R::Integer, "As `&`."),
    entry("bit_or bitor", Row(F::BitOr), &[Integer, Integer], R::Integer, "As `|`."),
    entry("xor bit_xor bitxor", Row(F::BitXor), &[Integer, Integer], R::Integer, "The bits in which they differ."),
    entry("bit_not bitnot", Row(F::BitNot), &[Integer], R::Integer, "As `~`."),
    entry("bit_count bitcount", Row(F::BitCount), &[Integer], R::Integer, "The ones among its 64 bits."),

    entry("length len char_length character_length", Row(F::Length), &[Characters], R::Integer, "The characters of text, the bytes of binary data, or the elements of a list."),
    entry("octet_length strlen", Row(F::OctetLength), &[Characters], R::Integer, "The bytes, in UTF-8."),
    entry("bit_length", Short(S::BitLength), &[Characters], R::Integer, "Eight times that."),
    entry("lower lcase", Row(F::Lower), &[Text], R::Text, "In lower case."),
    entry("upper ucase", Row(F::Upper), &[Text], R::Text, "In upper case."),
    entry("trim btrim", Row(F::Trim), &[Text, Text], R::Text, "Without spaces, or these characters, at either end.").optional(1),
    entry("ltrim", Row(F::LeftTrim), &[Text, Text], R::Text, "The same, at the start.").optional(1),
    entry("rtrim", Row(F::RightTrim), &[Text, Text], R::Text, "The same, at the end.").optional(1),
    entry("left", Row(F::Left), &[Text, Integer], R::Text, "The first so many characters, or all but the last if it is negative."),
    entry("right", Row(F::Right), &[Text, Integer], R::Text, "The last so many characters, or all but the first if it is negative."),
    entry("substr substring", Row(F::Substring), &[Text, Integer, Integer], R::Text, "From a position, which counts from the end if it is negative, for a length.").optional(1),
    entry("lpad", Row(F::LeftPad), &[Text, Integer, Text], R::Text, "Filled at the start, or cut, to a length.").optional(1),
    entry("rpad", Row(F::RightPad), &[Text, Integer, Text], R::Text, "Filled at the end, or cut, to a length.").optional(1),
    entry("concat", Row(F::Concat), &[Spelt], R::Text, "Joined, without the nulls.").repeating(),
    entry("concat_ws", Row(F::ConcatWith), &[Text, Spelt], R::Text, "The same, with the first between them.").repeating(),
    entry("replace", Row(F::Replace), &[Text, Text, Text], R::Text, "With the third in place of each of the second."),
    entry("reverse", Row(F::Reverse), &[Text], R::Text, "The characters from last to first."),
    entry("split_part", Row(F::SplitPart), &[Text, Text, Integer], R::Text, "One of the parts between separators, or empty text."),
    entry("string_to_array string_split str_split", Row(F::Split), &[Text, Text], R::Varies, "All of those parts, as a list."),
    entry("strpos instr", Row(F::Position), &[Text, Text], R::Integer, "Where the second first stands in the first, or 0."),
    entry("contains", Short(S::Contains), &[Text, Text], R::Condition, "Whether the second is in the first."),
    entry("starts_with startswith", Row(F::StartsWith), &[Text, Text], R::Condition, "Whether the first starts with the second."),
    entry("ends_with endswith", Row(F::EndsWith), &[Text, Text], R::Condition, "Whether the first ends with the second."),
    entry("regexp_like regexp_matches regexp_contains", Row(F::Matches), &[Text, Regex, Word], R::Condition, "Whether the pattern is found. The flags are `i`, `m` and `s`.").optional(1),
    entry("regexp_full_match", Short(S::FullMatch), &[Text, Regex], R::Condition, "Whether the pattern matches all of it."),
    entry("regexp_extract", Row(F::Extract), &[Text, Regex, Count], R::Text, "The first match, or that group of it, or else empty text.").optional(1),
    entry("regexp_replace", Row(F::ReplaceMatch), &[Text, Regex, Word, Word], R::Text, "With the third in place of the first match, or of each if the fourth is `g`. `\\1` is a group.").optional(1),
    entry("normalize", Row(F::Normalize), &[Text, Word], R::Text, "In a Unicode normal form, by default `NFC`.").optional(1),

    entry("now current_timestamp", Short(S::Now), &[], R::Timestamp, "The instant of `--now`."),
    entry("current_date today", Short(S::Today), &[], R::Date, "Its date in UTC."),
    entry("date", Short(S::Date), &[Value, TimePattern], R::Date, "A cast to a date, or text read by a pattern.").optional(1),
    entry("timestamp datetime", Short(S::Timestamp), &[Value, TimePattern], R::Timestamp, "The same for a timestamp.").optional(1),
    entry("make_date", Row(F::MakeDate), &[Integer, Integer, Integer], R::Date, "From a year, a month and a day."),
    entry("date_part datepart", Row(F::DatePart), &[Unit, Temporal], R::Varies, "One part, as `EXTRACT` gives it."),
    part("year", TimeUnit::Year),
    part("isoyear", TimeUnit::IsoYear),
    part("quarter", TimeUnit::Quarter),
    part("month", TimeUnit::Month),
    part("week weekofyear", TimeUnit::Week),
    part("day dayofmonth", TimeUnit::Day),
    part("dayofweek", TimeUnit::DayOfWeek),
    part("isodow", TimeUnit::IsoDayOfWeek),
    part("dayofyear", TimeUnit::DayOfYear),
    part("hour", TimeUnit::Hour),
    part("minute", TimeUnit::Minute),
    part("second", TimeUnit::Second),
    entry("epoch", Short(S::Part(TimeUnit::Epoch)), &[Temporal], R::Float, "The seconds since 1970, or in a length of time."),
    entry("dayname", Short(S::Name("%A")), &[Timestamp], R::Text, "The day of the week, in English."),
    entry("monthname", Short(S::Name("%B")), &[Timestamp], R::Text, "The month, in English."),
    entry("last_day", Short(S::LastDay), &[Timestamp], R::Date, "The last day of its month."),
    entry("date_add", Short(S::DateAdd), &[Value, Amount], R::Varies, "A date or a timestamp, plus days or an interval."),
    entry("date_trunc datetrunc", Row(F::DateTrunc), &[Unit, Timestamp], R::Timestamp, "The start of its unit. A week starts on Monday."),
    entry("date_diff datediff", Row(F::DateDiff), &[Unit, Timestamp, Timestamp], R::Integer, "The unit's boundaries from the first to the second."),
    entry("timezone", Short(S::Timezone), &[Zone, Timestamp], R::Timestamp, "As `AT TIME ZONE`."),
    entry("strftime", Row(F::FormatTime), &[Timestamp, TimePattern], R::Text, "Written by a pattern such as `%Y-%m`."),
    entry("strptime", Row(F::ParseTime), &[Text, TimePattern], R::Timestamp, "Read by such a pattern."),

    entry("array_length cardinality", Row(F::ListLength), &[List], R::Integer, "The number of elements."),
    entry("array_contains list_contains", Row(F::ListContains), &[List, Value], R::Condition, "Whether an element equals the value."),
    entry("array_get list_extract", Row(F::ListGet), &[List, Integer], R::Element, "As `list[n]`, which counts from 1."),
    entry("list_min array_min array_lower", Row(F::ListMin), &[List], R::Element, "The least element."),
    entry("list_max array_max array_upper", Row(F::ListMax), &[List], R::Element, "The greatest element."),
    entry("list_sum array_sum", Row(F::ListSum), &[List], R::Element, "The sum of the elements."),
    entry("list_avg array_mean", Row(F::ListMean), &[List], R::Float, "Their mean."),
    entry("array_reverse list_reverse", Row(F::ListReverse), &[List], R::First, "The elements from last to first."),
    entry("array_unique", Row(F::ListDistinct), &[List], R::First, "The list without its repeats."),
    entry("array_to_string", Row(F::ListJoin), &[List, Text], R::Text, "The elements that are not null, joined by a separator."),
    entry("unnest", Short(S::Unnest), &[List], R::Element, "In a query, a row for each element."),

    entry("count", OverRows(A::Count), &[Value], R::Integer, "The values that are not null. `count(*)` counts rows.").optional(1),
    entry("count_if countif", Short(S::CountIf), &[Condition], R::Integer, "The rows in which it is true."),
    entry("sum", OverRows(A::Sum), &[Amount], R::First, "The sum, or null for no values."),
    entry("total", Short(S::Total), &[Amount], R::First, "The sum, or 0 for no values."),
    entry("avg mean", OverRows(A::Average), &[Amount], R::Varies, "The mean."),
    entry("min", OverRows(A::Min), &[Value], R::First, "The least."),
    entry("max", OverRows(A::Max), &[Value], R::First, "The greatest."),
    entry("bool_and every", OverRows(A::BoolAnd), &[Condition], R::Condition, "Whether all are true."),
    entry("bool_or", OverRows(A::BoolOr), &[Condition], R::Condition, "Whether any is true."),
    entry("median", Short(S::Median), &[Value], R::Varies, "`quantile_cont(x, 0.5)`."),
    entry("quantile_cont percentile_cont", OverRows(A::QuantileContinuous), &[Value, Share], R::Varies, "A quantile, between the two nearest values."),
    entry("quantile_disc percentile_disc quantile", OverRows(A::QuantileDiscrete), &[Value, Share], R::First, "The first value with that share at or below it."),
    entry("mode", OverRows(A::Mode), &[Value], R::First, "The commonest value. Of several, the least."),
    entry("stddev stddev_samp stdev stdev_samp", OverRows(A::StddevSample), &[Float], R::Float, "The standard deviation of a sample."),
    entry("stddev_pop", OverRows(A::StddevPopulation), &[Float], R::Float, "That of a population."),
    entry("variance var_samp var", OverRows(A::VarianceSample), &[Float], R::Float, "The variance of a sample."),
    entry("var_pop", OverRows(A::VariancePopulation), &[Float], R::Float, "That of a population."),
    entry("covar_samp covar", OverRows(A::CovarianceSample), &[Float, Float], R::Float, "The covariance of a sample."),
    entry("covar_pop", OverRows(A::CovariancePopulation), &[Float, Float], R::Float, "That of a population."),
    entry("corr", OverRows(A::Correlation), &[Float, Float], R::Float, "Pearson's correlation."),
    entry("first", OverRows(A::First), &[Value], R::First, "The value of the first row."),
    entry("last", OverRows(A::Last), &[Value], R::First, "The value of the last row."),
    entry("arg_min min_by argmin", Short(S::AtLeast), &[Value, Value], R::First, "The first, in the row where the second is least. Nulls are left out."),
    entry("arg_max max_by argmax", Short(S::AtGreatest), &[Value, Value], R::First, "The same, where the second is greatest."),
    entry("any_value", OverRows(A::AnyValue), &[Value], R::First, "The first value that is not null."),
    entry("string_agg listagg group_concat", OverRows(A::StringAgg), &[Spelt, Word], R::Text, "The values joined by commas, or by a separator.").optional(1),
    entry("array_agg list", OverRows(A::ListAgg), &[Value], R::Varies, "The values as a list."),

    entry("row_number", Window(W::RowNumber), &[], R::Integer, "The row's position, from 1."),
    entry("rank", Window(W::Rank), &[], R::Integer, "The position of the first row that sorts alike."),
    entry("dense_rank", Window(W::DenseRank), &[], R::Integer, "The same, without gaps."),
    entry("percent_rank", Window(W::PercentRank), &[], R::Float, "The rank, from 0 to 1."),
    entry("cume_dist", Window(W::CumeDist), &[], R::Float, "The share of rows that sort no later."),
    entry("ntile", Window(W::Ntile), &[Count], R::Integer, "Which of so many equal buckets it is in."),
    entry("lag", Window(W::Lag), &[Value, Count, Value], R::First, "The value so many rows before, or else the default.").optional(2),
    entry("lead", Window(W::Lead), &[Value, Count, Value], R::First, "The value so many rows after, or else the default.").optional(2),
    entry("first_value", Window(W::FirstValue), &[Value], R::First, "The value in the frame's first row."),
    entry("last_value", Window(W::LastValue), &[Value], R::First, "The value in the frame's last row."),
    entry("nth_value", Window(W::NthValue), &[Value, Count], R::First, "The value in that row of the frame."),
];

/// Functions of other warehouses whose names are a slip of the finger away from one of ours.
pub const FOREIGN_LOOKALIKES: &str = "acosh asinh atanh cosh coth sinh tanh expm1 nvl2 isnull rand mid make_time \
    months weeks days years hours minutes seconds regexp_match lengthb substrb instrb strrpos fsum favg bool_xor quantiles \
    stddevpop stddevsamp varpop varsamp covarpop covarsamp map days_diff array_join list_any list_mad array_avg \
    dateadd date_truncate epoch_ms epoch_us epoch_ns";
