//! Functions of dates and times, worked out on microseconds and months so that no session's timezone can move them.

use super::Printer;
use super::term::{BIGINT_DIGITS, Term};
use crate::contract::Zone;
use crate::contract::sql::{Function, SqlType, TimeUnit};
use crate::interchange::sql::Compiled;
use crate::interchange::sql::dialect::Operation;

/// These are microseconds.
const SECOND: i64 = 1_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
/// From Monday, 0001-01-01. Counted from there, no time is negative, so dropping a fraction rounds down.
const BEFORE_1970: i64 = 719_162 * DAY;

/// How long a unit is.
enum Length {
    Micros(i64),
    Months(i64),
    IsoYear,
    Nanosecond,
}

fn length_of(unit: TimeUnit) -> Length {
    match unit {
        TimeUnit::Millennium => Length::Months(12_000),
        TimeUnit::Century => Length::Months(1200),
        TimeUnit::Decade => Length::Months(120),
        TimeUnit::Year => Length::Months(12),
        TimeUnit::IsoYear => Length::IsoYear,
        TimeUnit::Quarter => Length::Months(3),
        TimeUnit::Month => Length::Months(1),
        TimeUnit::Week => Length::Micros(7 * DAY),
        TimeUnit::Day | TimeUnit::DayOfWeek | TimeUnit::IsoDayOfWeek | TimeUnit::DayOfYear => Length::Micros(DAY),
        TimeUnit::Hour => Length::Micros(HOUR),
        TimeUnit::Minute => Length::Micros(MINUTE),
        TimeUnit::Second | TimeUnit::Epoch => Length::Micros(SECOND),
        TimeUnit::Millisecond => Length::Micros(1000),
        TimeUnit::Microsecond => Length::Micros(1),
        TimeUnit::Nanosecond => Length::Nanosecond,
    }
}

fn bigint(number: &str) -> String {
    format!("CAST({number} AS BIGINT)")
}

fn extract(field: &str, clock: &str) -> String {
    bigint(&format!("EXTRACT({field} FROM {clock})"))
}

impl Printer<'_> {
    pub(super) fn time_arithmetic(&self, function: Function, operands: &[Term], ty: &SqlType) -> Compiled<Term> {
        use SqlType::{Date, Float, Integer, Interval, Months, Time, Timestamp};
        let sign = if function == Function::Subtract { '-' } else { '+' };
        let sql = match (function, operands) {
            (Function::Negate, [length]) => format!("(- {})", length.sql),
            (Function::Abs, [length]) => format!("abs({})", length.sql),
            (_, [first, second]) => {
                let (left, right) = (&first.sql, &second.sql);
                let amount = if sign == '-' { format!("(- {})", bigint(right)) } else { right.clone() };
                match (function, &first.ty, &second.ty) {
                    (Function::Multiply, _, Integer) => format!("({} * {})", bigint(left), bigint(right)),
                    (Function::Divide, Interval, Interval) => {
                        let [left, right] = [left, right].map(|length| self.dialect.cast_to_double(length));
                        self.spell(Operation::FloatQuotient(&left, &right))?
                    }
                    (Function::Multiply | Function::Divide, Interval, Float) => {
                        let length = Term::float(self.dialect.cast_to_double(left));
                        self.whole_micros(&self.float_call(function, &[length, second.clone()])?.sql)?
                    }
                    (Function::Multiply | Function::Divide, ..) => return Err(self.unexpected(function)),
                    (_, Date, Date) => self.spell(Operation::DaysBetween { start: right, end: left })?,
                    (_, Date, Integer) => format!("({left} {sign} CAST({right} AS INTEGER))"),
                    (_, Timestamp(_), Timestamp(_)) => format!("({} - {})", self.micros(left)?, self.micros(right)?),
                    (_, Timestamp(_), Interval) => self.spell(Operation::AddMicros { clock: left, micros: &amount })?,
                    (_, Timestamp(_), Months) => self.spell(Operation::AddMonths { clock: left, months: &amount })?,
                    (_, Time, Interval) => format!("((({left} {sign} {right}) % {DAY} + {DAY}) % {DAY})"),
                    (_, Time, Time) | (_, Interval, Interval) | (_, Months, Months) => {
                        format!("({left} {sign} {right})")
                    }
                    _ => return Err(self.unexpected(function)),
                }
            }
            _ => return Err(self.unexpected(function)),
        };
        Ok(Term::new(sql, ty.clone()).with_digits(9))
    }

    pub(super) fn time_call(&self, function: Function, operands: &[Term], ty: &SqlType) -> Compiled<Term> {
        let unit =
            |term: &Term| term.constant_text().and_then(TimeUnit::named).ok_or_else(|| self.unexpected(function));
        let mut digits = BIGINT_DIGITS;
        let sql = match (function, operands) {
            (Function::DatePart, [name, time]) => {
                digits = if unit(name)? == TimeUnit::Nanosecond { 11 } else { 8 };
                self.part(unit(name)?, time)?
            }
            (Function::DateTrunc, [name, time]) => self.truncated(unit(name)?, &time.sql)?,
            (Function::DateDiff, [name, start, end]) => self.boundaries(unit(name)?, &start.sql, &end.sql)?,
            (Function::MakeDate, [_, _, _]) => {
                let parts: Vec<String> = operands.iter().map(|part| format!("CAST({} AS INTEGER)", part.sql)).collect();
                format!("make_date({})", parts.join(", "))
            }
            (Function::FormatTime, [time, pattern]) => {
                self.formatted(time, pattern.constant_text().ok_or_else(|| self.unexpected(function))?)?
            }
            (Function::ParseTime, _) => return Err(self.cannot("`strptime`")),
            (Function::ClockIn | Function::InstantOf, [Term { sql: clock, .. }, zone]) => {
                let to_zone = function == Function::ClockIn;
                match zone.constant_text().and_then(Zone::parse).ok_or_else(|| self.unexpected(function))? {
                    Zone::Fixed(east) => {
                        let micros = i64::from(if to_zone { east } else { -east }) * SECOND;
                        self.spell(Operation::AddMicros { clock, micros: &bigint(&micros.to_string()) })?
                    }
                    Zone::Named(zone) if to_zone => self.spell(Operation::ClockIn { clock, zone: zone.name() })?,
                    Zone::Named(zone) => self.spell(Operation::InstantOf { clock, zone: zone.name() })?,
                }
            }
            _ => return Err(self.unexpected(function)),
        };
        Ok(Term::new(sql, ty.clone()).with_digits(digits))
    }

    /// Microseconds since 1970.
    pub(super) fn micros(&self, clock: &str) -> Compiled {
        self.spell(Operation::MicrosOfClock(clock))
    }

    /// The reverse of [`Self::micros`].
    pub(super) fn clock_at(&self, micros: &str) -> Compiled {
        self.spell(Operation::AddMicros { clock: &self.midnight("1970-01-01"), micros })
    }

    /// The nearest whole number to a float of microseconds.
    pub(super) fn whole_micros(&self, float: &str) -> Compiled {
        Ok(bigint(&self.spell(Operation::Round(float))?))
    }

    pub(super) fn micros_in_day(&self, clock: &str) -> Compiled {
        Ok(format!("(({} + {BEFORE_1970}) % {DAY})", self.micros(clock)?))
    }

    pub(super) fn interval_of_months(&self, months: &Term) -> Term {
        Term::new(format!("({} * {})", months.sql, 30 * DAY), SqlType::Interval)
    }

    fn midnight(&self, date: &str) -> String {
        format!("{} '{date} 00:00:00'", self.dialect.types().clock)
    }

    /// Without the fraction.
    fn divided(&self, number: String, divisor: i64) -> Compiled {
        if divisor == 1 {
            return Ok(number);
        }
        Ok(self.whole_quotient(&Term::integer(number, BIGINT_DIGITS), &divisor.to_string())?.sql)
    }

    fn part(&self, unit: TimeUnit, time: &Term) -> Compiled {
        let (sql, is_timestamp) = (&time.sql, matches!(time.ty, SqlType::Timestamp(_)));
        let in_day = if is_timestamp { self.micros_in_day(sql)? } else { sql.clone() };
        let within = |whole: i64, part: i64| self.divided(format!("({in_day} % {whole})"), part);
        let ordinal = |years: i64| self.divided(format!("({} + {})", extract("YEAR", sql), years - 1), years);
        match unit {
            TimeUnit::Epoch => {
                let micros = if is_timestamp { self.micros(sql)? } else { sql.clone() };
                Ok(format!("({} / {})", self.dialect.cast_to_double(&micros), self.double(1e6)))
            }
            TimeUnit::Hour => within(DAY, HOUR),
            TimeUnit::Minute => within(HOUR, MINUTE),
            TimeUnit::Second => within(MINUTE, SECOND),
            TimeUnit::Millisecond => within(MINUTE, 1000),
            TimeUnit::Microsecond => within(MINUTE, 1),
            TimeUnit::Nanosecond => Ok(format!("({} * 1000)", within(MINUTE, 1)?)),
            TimeUnit::Day if time.ty == SqlType::Interval => self.divided(sql.clone(), DAY),
            _ if !is_timestamp => Err(self.cannot(format!("the {} of {}", unit.name(), time.ty))),
            TimeUnit::Millennium => ordinal(1000),
            TimeUnit::Century => ordinal(100),
            TimeUnit::Decade => self.divided(extract("YEAR", sql), 10),
            TimeUnit::Year => Ok(extract("YEAR", sql)),
            TimeUnit::Quarter => Ok(extract("QUARTER", sql)),
            TimeUnit::Month => Ok(extract("MONTH", sql)),
            TimeUnit::Week => Ok(extract("WEEK", sql)),
            TimeUnit::Day => Ok(extract("DAY", sql)),
            TimeUnit::DayOfYear => Ok(extract("DOY", sql)),
            TimeUnit::IsoYear => Ok(bigint(&self.spell(Operation::IsoYear(sql))?)),
            TimeUnit::IsoDayOfWeek => Ok(bigint(&self.spell(Operation::IsoDayOfWeek(sql))?)),
            TimeUnit::DayOfWeek => Ok(format!("({} % 7)", self.part(TimeUnit::IsoDayOfWeek, time)?)),
        }
    }

    /// How many whole units lie between a fixed moment long ago and the clock.
    fn units_before(&self, length: &Length, clock: &str) -> Compiled {
        match *length {
            Length::Micros(micros) => self.divided(format!("({} + {BEFORE_1970})", self.micros(clock)?), micros),
            Length::Months(months @ 12..) => self.divided(extract("YEAR", clock), months / 12),
            Length::Months(months) => {
                self.divided(format!("({} * 12 + {} - 1)", extract("YEAR", clock), extract("MONTH", clock)), months)
            }
            Length::IsoYear => Ok(bigint(&self.spell(Operation::IsoYear(clock))?)),
            Length::Nanosecond => Err(self.cannot("a count of nanoseconds")),
        }
    }

    fn truncated(&self, unit: TimeUnit, clock: &str) -> Compiled {
        let length = length_of(unit);
        let after_2000 = |date: &str, months: i64| {
            let months = format!("({} * {months} - 24000)", self.units_before(&length, clock)?);
            self.spell(Operation::AddMonths { clock: &self.midnight(date), months: &months })
        };
        match length {
            Length::Nanosecond => Ok(clock.into()),
            Length::Micros(micros) => {
                self.clock_at(&format!("({} * {micros} - {BEFORE_1970})", self.units_before(&length, clock)?))
            }
            Length::Months(months) => after_2000("2000-01-01", months),
            // The first week of an ISO year is the one that has January 4.
            Length::IsoYear => self.truncated(TimeUnit::Week, &after_2000("2000-01-04", 12)?),
        }
    }

    fn boundaries(&self, unit: TimeUnit, start: &str, end: &str) -> Compiled {
        // Weeks are counted as seven days each, and not by their Mondays.
        if unit == TimeUnit::Week {
            return self.divided(self.boundaries(TimeUnit::Day, start, end)?, 7);
        }
        let length = length_of(unit);
        Ok(format!("({} - {})", self.units_before(&length, end)?, self.units_before(&length, start)?))
    }

    /// Only the numeric fields of a pattern, since names depend on the engine's language.
    fn formatted(&self, time: &Term, pattern: &str) -> Compiled {
        let padded = |number: String, width: u8| format!("lpad({}, {width}, '0')", self.dialect.cast_to_text(&number));
        let field = |unit: TimeUnit, width: u8| Ok::<_, String>(padded(self.part(unit, time)?, width));
        // The time comes first, so that a pattern without fields also gives null for a null.
        let (mut pieces, mut rest) = (vec![format!("left({}, 0)", self.dialect.cast_to_text(&time.sql))], pattern);
        while let Some((text, after)) = rest.split_once('%') {
            let letter = after.chars().next().unwrap_or('%');
            pieces.push(self.dialect.text(text));
            pieces.push(match letter {
                'Y' => field(TimeUnit::Year, 4)?,
                'y' => padded(format!("({} % 100)", self.part(TimeUnit::Year, time)?), 2),
                'm' => field(TimeUnit::Month, 2)?,
                'd' => field(TimeUnit::Day, 2)?,
                'j' => field(TimeUnit::DayOfYear, 3)?,
                'H' => field(TimeUnit::Hour, 2)?,
                'M' => field(TimeUnit::Minute, 2)?,
                'S' => field(TimeUnit::Second, 2)?,
                'f' => padded(format!("({} % {SECOND})", self.micros_in_day(&time.sql)?), 6),
                'F' => self.formatted(time, "%Y-%m-%d")?,
                'T' => self.formatted(time, "%H:%M:%S")?,
                '%' => "'%'".into(),
                _ => return Err(self.cannot(format!("`%{letter}` in a time's pattern"))),
            });
            rest = after.get(1..).unwrap_or_default();
        }
        pieces.push(self.dialect.text(rest));
        pieces.retain(|piece| piece != "''");
        Ok(format!("({})", pieces.join(" || ")))
    }
}
