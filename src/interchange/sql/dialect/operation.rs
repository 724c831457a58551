//! The parts of a contract's SQL that engines spell differently, or lack. `print/` builds everything else from these
//! and from standard SQL.

use crate::contract::sql::{Math, SqlType};

/// An integer or a decimal.
#[derive(Clone, Copy)]
pub struct Exact<'a> {
    pub sql: &'a str,
    /// No value has more digits before the point.
    pub digits: u8,
    pub scale: u8,
}

/// Each text is SQL, unless its comment says otherwise. A timestamp is a clock in UTC.
pub enum Operation<'a> {
    /// With all the places of both factors.
    Product(Exact<'a>, Exact<'a>),
    /// Rounded to `places`, with a half going away from zero. The divisor is not zero.
    Quotient {
        dividend: Exact<'a>,
        divisor: Exact<'a>,
        places: u8,
    },
    /// Of two integers, without the fraction. The divisor is not zero.
    WholeQuotient {
        dividend: Exact<'a>,
        divisor: &'a str,
    },
    BitXor(&'a str, &'a str),
    BitCount(&'a str),

    /// As IEEE 754 has it, so that a zero gives an infinity or NaN.
    FloatQuotient(&'a str, &'a str),
    /// The divisor is not zero.
    FloatRemainder(&'a str, &'a str),
    Power(&'a str, &'a str),
    /// A function of one float, which lies in its domain.
    Math(Math, &'a str),
    /// These four take a float and give a float. `Round` takes a half away from zero.
    Round(&'a str),
    Truncate(&'a str),
    Floor(&'a str),
    Ceil(&'a str),
    /// The shortest text that reads back as the float, as in `1.0` and `1e+20`.
    FloatText(&'a str),

    /// These two change each character alone.
    Lower(&'a str),
    Upper(&'a str),
    /// By code point.
    Reverse(&'a str),
    BytesOfText(&'a str),
    /// `form` is a bare word, such as `NFC`.
    Normalize {
        text: &'a str,
        form: &'a str,
    },
    /// The separator is not empty.
    Split {
        text: &'a str,
        separator: &'a str,
    },

    /// Microseconds since 1970.
    MicrosOfClock(&'a str),
    /// Of a stored time of day, since midnight.
    MicrosOfTime(&'a str),
    AddMicros {
        clock: &'a str,
        micros: &'a str,
    },
    AddMonths {
        clock: &'a str,
        months: &'a str,
    },
    DaysBetween {
        start: &'a str,
        end: &'a str,
    },
    IsoYear(&'a str),
    IsoDayOfWeek(&'a str),
    /// What the clock shows in the zone of this IANA name, which is not SQL.
    ClockIn {
        clock: &'a str,
        zone: &'a str,
    },
    /// The reverse of `ClockIn`. Of a repeated hour it takes the second.
    InstantOf {
        clock: &'a str,
        zone: &'a str,
    },

    /// The elements, with commas between them.
    MakeList(&'a str),
    /// Counted from 1, or from the end if negative. It is null past either end, and the position is not zero.
    ListGet {
        list: &'a str,
        position: &'a str,
    },
    /// An aggregate of `value`, which has the type `ty` and calls each element `item`.
    OverList {
        fold: Fold<'a>,
        list: &'a str,
        item: &'a str,
        value: &'a str,
        ty: &'a str,
    },
    ListReverse(&'a str),
    /// The first of each set of equal elements.
    ListDistinct(&'a str),

    /// The rest are aggregates. `over` is their window clause, or empty.
    Correlation {
        x: &'a str,
        y: &'a str,
        over: &'a str,
    },
    Quantile {
        value: &'a str,
        ty: &'a SqlType,
        share: f64,
        interpolates: bool,
        over: &'a str,
    },
    /// Of several values that are as common, the least.
    Mode {
        value: &'a str,
        over: &'a str,
    },
    /// These three have a list of sort keys in `order`, and a `FILTER` clause or nothing in `filter`.
    First {
        value: &'a str,
        order: &'a str,
        filter: &'a str,
    },
    StringAgg {
        value: &'a str,
        separator: &'a str,
        order: &'a str,
        filter: &'a str,
    },
    ListAgg {
        value: &'a str,
        order: &'a str,
        filter: &'a str,
    },
}

/// Each leaves nulls out, and gives null if nothing else is there.
#[derive(Clone, Copy)]
pub enum Fold<'a> {
    Min,
    Max,
    Sum,
    /// With this separator.
    Join(&'a str),
}
