//! Every operation of a contract's SQL. `signatures.rs` has their names, and `evaluate/` defines what each gives.

/// An operation on one row. It gives null if any argument is null, unless its comment says otherwise.
/// Positions count characters or elements, from 1. A `unit` is a constant, the [`TimeUnit::name`] of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Function {
    /// Two operands of the result's type; or a date and an integer of days; or a timestamp and an interval or months;
    /// or a time of day and an interval, which goes round the clock. A month that is too short ends at its last day.
    Add,
    /// As `Add`. Two dates differ by an integer of days, and two timestamps or times by an interval.
    Subtract,
    /// Two floats; or two exact numbers with their own places, rounded to the result's; or an interval and a float or an
    /// integer; or months and an integer.
    Multiply,
    /// Two floats, for which a zero gives an infinity or NaN. Or two exact numbers, at least one a decimal, whose quotient
    /// is rounded to 12 places or more: it stays a decimal if the divisor is a constant other than zero, and otherwise
    /// becomes a float, as above. Or an interval by a float; or two intervals, giving a float.
    Divide,
    /// Two integers. It drops the fraction, and a zero gives null.
    IntegerDivide,
    /// Two numbers of the result's type. It has the dividend's sign. A zero gives null, or NaN for floats.
    Remainder,
    /// A number, an interval or months.
    Negate,
    /// A number or an interval.
    Abs,
    /// A number, giving an integer.
    Sign,
    /// A number, and a constant integer of places that may be negative. A half goes away from zero.
    Round,
    /// As `Round`, towards zero.
    Truncate,
    /// A float gives a float, and an exact number an integer.
    Floor,
    Ceil,
    /// A function of floats.
    Math(Math),
    /// Integers, in two's complement.
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    /// The ones among an integer's 64 bits.
    BitCount,
    IsNan,
    IsFinite,
    /// Operands of one type. Nulls are left out.
    Greatest,
    Least,
    /// Two operands of one type. It gives the first, or null if they are equal.
    NullIf,
    /// `||` on two texts.
    Append,
    /// Texts. Nulls are left out.
    Concat,
    /// A separator, and texts among which nulls are left out.
    ConcatWith,
    /// Of text in characters, or of binary data in bytes.
    Length,
    /// The bytes of text or of binary data.
    OctetLength,
    Lower,
    Upper,
    /// Text, and the characters to remove.
    Trim,
    LeftTrim,
    RightTrim,
    /// Text and a count. A negative count leaves that many out at the other end.
    Left,
    Right,
    /// Text, a start that counts from the end if it is negative, and perhaps a length.
    Substring,
    /// Text, a length, and the text to fill with. Longer text is cut to the length.
    LeftPad,
    RightPad,
    Replace,
    Reverse,
    /// Text, a separator and a position, which counts from the end if it is negative. A part that is not there is empty.
    SplitPart,
    /// Text and a separator, giving a list.
    Split,
    /// Text, and the text to find in it. It gives 0 if that is not there.
    Position,
    StartsWith,
    EndsWith,
    /// Text, a pattern, and perhaps a constant escape character. Without one, a backslash is an ordinary character.
    Like,
    /// Text, and a constant that is valid as a contract's `pattern`, which is searched for.
    Matches,
    /// Text, such a pattern, and the constant number of a group, of which 0 is the whole match. No match gives empty text.
    Extract,
    /// Text, such a pattern, a constant replacement in which `${1}` is a group, and whether to replace every match.
    ReplaceMatch,
    /// Text, and one of the constants `NFC`, `NFD`, `NFKC` and `NFKD`.
    Normalize,
    /// A unit, and a timestamp, a time of day or an interval. It gives an integer, or a float of seconds for `epoch`.
    DatePart,
    /// A unit and a timestamp, giving a timestamp. A week starts on Monday.
    DateTrunc,
    /// A unit and two timestamps, giving the unit's boundaries from the first to the second.
    DateDiff,
    /// Three integers. A date that does not exist is an error.
    MakeDate,
    /// A timestamp and a constant pattern, giving text.
    FormatTime,
    /// Text and a constant pattern, giving a timestamp.
    ParseTime,
    /// An instant and a constant timezone, giving what a clock there reads.
    ClockIn,
    /// A clock reading and a constant timezone, giving the instant.
    InstantOf,
    /// The elements, which may be null.
    MakeList,
    ListLength,
    /// A list and a value of its elements' type.
    ListContains,
    /// A list and a position, which counts from the end if it is negative. An element that is not there is null.
    ListGet,
    /// These four leave out null elements, and give null for a list that has no others.
    ListMin,
    ListMax,
    ListSum,
    /// A list of floats.
    ListMean,
    ListReverse,
    /// The first of each set of equal elements.
    ListDistinct,
    /// A list of text and a separator. Null elements are left out.
    ListJoin,
}

/// A value outside a function's domain, such as the root of a negative number, gives NaN or an infinity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Math {
    Sqrt,
    Cbrt,
    Exp,
    Ln,
    Log10,
    Log2,
    Log1p,
    /// The base, and then the number.
    Log,
    Power,
    Sin,
    Cos,
    Tan,
    Cot,
    Asin,
    Acos,
    Atan,
    Atan2,
    Degrees,
    Radians,
}

/// An operation over rows. Rows in which an argument is null are left out, unless its comment says otherwise, and no rows
/// give null.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aggregate {
    /// It gives 0 for no rows. Without arguments it counts every row. Several arguments are a `DISTINCT` tuple, which counts
    /// even if it holds nulls.
    Count,
    /// Of numbers or intervals, giving their type.
    Sum,
    /// Of numbers, giving a float; or of intervals.
    Average,
    Min,
    Max,
    BoolAnd,
    BoolOr,
    /// These seven are of floats.
    StddevSample,
    StddevPopulation,
    VarianceSample,
    VariancePopulation,
    Correlation,
    CovarianceSample,
    CovariancePopulation,
    /// Floats, intervals or timestamps, and a constant float from 0 to 1. It interpolates.
    QuantileContinuous,
    /// Values of any type, and the same constant. It gives the first value with that share of them at or below it.
    QuantileDiscrete,
    /// The commonest value. Of several, the least.
    Mode,
    /// These two keep nulls.
    First,
    Last,
    /// The first value that is not null.
    AnyValue,
    /// Text, and a constant separator.
    StringAgg,
    /// A list of the values, nulls included.
    ListAgg,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    /// A constant number of buckets, above zero.
    Ntile,
    /// A value, a constant offset, and a default of the value's type.
    Lag,
    Lead,
    FirstValue,
    LastValue,
    /// A value, and a constant position above zero.
    NthValue,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TimeUnit {
    Millennium,
    Century,
    Decade,
    Year,
    IsoYear,
    Quarter,
    Month,
    /// The ISO week.
    Week,
    Day,
    /// From 0 for Sunday.
    DayOfWeek,
    /// From 1 for Monday.
    IsoDayOfWeek,
    DayOfYear,
    Hour,
    Minute,
    /// Whole seconds.
    Second,
    /// As a part, these three count from the start of the minute.
    Millisecond,
    Microsecond,
    Nanosecond,
    Epoch,
}

/// Each unit with its spellings, the canonical one first.
pub const TIME_UNITS: &[(TimeUnit, &[&str])] = &[
    (TimeUnit::Millennium, &["millennium", "millennia", "millenniums"]),
    (TimeUnit::Century, &["century", "centuries"]),
    (TimeUnit::Decade, &["decade", "decades"]),
    (TimeUnit::Year, &["year", "years", "y", "yr", "yrs"]),
    (TimeUnit::IsoYear, &["isoyear"]),
    (TimeUnit::Quarter, &["quarter", "quarters", "q"]),
    (TimeUnit::Month, &["month", "months", "mon", "mons", "mo"]),
    (TimeUnit::Week, &["week", "weeks", "w", "isoweek", "weekofyear"]),
    (TimeUnit::Day, &["day", "days", "d", "dayofmonth"]),
    (TimeUnit::DayOfWeek, &["dow", "dayofweek", "weekday"]),
    (TimeUnit::IsoDayOfWeek, &["isodow"]),
    (TimeUnit::DayOfYear, &["doy", "dayofyear"]),
    (TimeUnit::Hour, &["hour", "hours", "h", "hr", "hrs"]),
    (TimeUnit::Minute, &["minute", "minutes", "m", "min", "mins"]),
    (TimeUnit::Second, &["second", "seconds", "s", "sec", "secs"]),
    (TimeUnit::Millisecond, &["millisecond", "milliseconds", "ms", "msec"]),
    (TimeUnit::Microsecond, &["microsecond", "microseconds", "us", "usec"]),
    (TimeUnit::Nanosecond, &["nanosecond", "nanoseconds", "ns"]),
    (TimeUnit::Epoch, &["epoch"]),
];

impl TimeUnit {
    pub fn named(name: &str) -> Option<Self> {
        let is_named = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        TIME_UNITS.iter().find(|(_, names)| is_named(names)).map(|(unit, _)| *unit)
    }

    pub fn name(self) -> &'static str {
        TIME_UNITS[self as usize].1[0]
    }
}

impl Aggregate {
    /// Whether its result needs all of its values at once, and not a summary of them.
    pub fn keeps_every_value(self) -> bool {
        use Aggregate::*;
        matches!(self, QuantileContinuous | QuantileDiscrete | Mode | StringAgg | ListAgg)
    }
}
