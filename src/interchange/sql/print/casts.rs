//! Casts. Engines differ in how they round and in what text they take, so neither is left to them.

use super::Printer;
use super::numbers::power_of_ten;
use super::term::{BIGINT_DIGITS, Term, digits_in};
use crate::contract::sql::{MAX_DIGITS, SqlType};
use crate::contract::{Type, Zone};
use crate::interchange::sql::Compiled;
use crate::interchange::sql::dialect::Operation;

const BOOLEAN: &str = "(?i)true|false|t|f|yes|no|y|n|1|0";
const INTEGER: &str = "[+-]?0*[0-9]{1,38}";
const DECIMAL: &str = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?";
const NOT_FINITE: &str = "(?i)[+-]?(inf|infinity)|nan";
/// The days that exist. Each `0?` is a leading zero that only a bare date may leave out.
const DATE: &str = "([0-9]{4}-((0?[1-9]|1[0-2])-(0?[1-9]|1[0-9]|2[0-8])|(0?[13-9]|1[0-2])-(29|30)|(0?[13578]|1[02])-31)\
                    |([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-0?2-29)";
const TIME: &str = r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.,][0-9]+)?)?";
const OFFSET: &str = " *([Zz]|UTC|GMT|[+-]([01][0-9]|2[0-3])(:?[0-5][0-9])?)";
const WHITE_SPACE: &str = " \t\n\u{c}\r";

impl Printer<'_> {
    /// `written` is the type that the SQL names, whose range may be narrower than that of `to`.
    pub(super) fn cast(&self, value: &Term, to: &SqlType, written: Option<Type>, or_null: bool) -> Compiled<Term> {
        let dialect = self.dialect;
        let converted = match (&value.ty, to) {
            (from, _) if from.is_like(to) => Term { ty: to.clone(), ..value.clone() },
            (SqlType::Null, _) => return self.literal(&crate::contract::sql::Datum::Null, to),
            // Every engine can make text of anything, whatever it turns out to be stored as.
            (SqlType::Untyped, _) => {
                return self.cast(&Term::text(dialect.exact_text(&value.sql)), to, written, or_null);
            }
            (_, SqlType::Text) => self.text_of(value)?,
            (SqlType::Text, _) => self.read(value, to, or_null)?,
            // An element is made a float, or compared exactly, when it is taken out.
            (SqlType::List(from), SqlType::List(item)) if from.is_number() && item.is_number() && written.is_none() => {
                Term::new(&value.sql, to.clone())
            }
            (SqlType::Boolean, _) => {
                return self.cast(&Term::integer(format!("CAST({} AS INTEGER)", value.sql), 1), to, written, or_null);
            }
            (from, SqlType::Boolean) if from.is_number() => Term::condition(format!("{} <> 0", value.sql)),
            (SqlType::Float, SqlType::Integer | SqlType::Decimal { .. }) => {
                return self.exact_of_float(value, to, written, or_null);
            }
            (SqlType::Integer | SqlType::Decimal { .. }, SqlType::Float) => self.float_of(value),
            (SqlType::Decimal { .. }, SqlType::Integer) => {
                let whole = self.rounded(value, 0, false);
                Term::integer(self.widened(&whole, whole.digits, 0), whole.digits)
            }
            (SqlType::Integer | SqlType::Decimal { .. }, SqlType::Decimal { .. }) => {
                // A number that is too large for the type must not stop a `TRY_CAST` on its way there.
                let small = self.within(&self.rounded(value, to.scale().unwrap_or(0) as i8, true), written, or_null);
                return Ok(self.rescaled(&small, to));
            }
            (SqlType::Date, SqlType::Timestamp(_)) => Term::new(dialect.cast_to_clock(&value.sql), to.clone()),
            (SqlType::Timestamp(_), SqlType::Date) => Term::new(format!("CAST({} AS DATE)", value.sql), SqlType::Date),
            (SqlType::Timestamp(_), SqlType::Time) => Term::new(self.micros_in_day(&value.sql)?, SqlType::Time),
            (SqlType::Months, SqlType::Interval) => self.interval_of_months(value),
            (from, _) => return Err(self.cannot(format!("a cast from {from} to {to}"))),
        };
        Ok(self.within(&converted, written, or_null))
    }

    /// Holds a number to the range of the type that the SQL names.
    fn within(&self, number: &Term, written: Option<Type>, or_null: bool) -> Term {
        let (dialect, sql) = (self.dialect, &number.sql);
        if written == Some(Type::Float { bits: 32 }) {
            let narrow = dialect.cast_to_text(&format!("CAST({sql} AS {})", dialect.types().float32));
            return Term::float(dialect.cast_to_double(&narrow));
        }
        let Some((written, digits)) = written.and_then(|ty| Some((ty, digits_in(ty)?))) else { return number.clone() };
        let fits = match written.integer_range() {
            Some((least, _)) if least < 0 && number.digits < digits => return number.clone(),
            Some((least, greatest)) => format!("{sql} BETWEEN {least} AND {greatest}"),
            None if number.digits <= digits => return number.clone(),
            None => format!("abs({sql}) < {}", power_of_ten(digits.into())),
        };
        let otherwise = self.failure(number, or_null);
        number
            .with_sql(format!("CASE WHEN {fits} THEN {sql} ELSE CAST({otherwise} AS INTEGER) END"))
            .with_digits(digits)
    }

    /// Text that no further cast takes, so that the engine stops there. It is null for a null, and for a `TRY_CAST`.
    fn failure(&self, value: &Term, or_null: bool) -> String {
        if or_null { "NULL".into() } else { format!("'cannot cast ' || {}", self.dialect.cast_to_text(&value.sql)) }
    }

    fn exact_of_float(&self, float: &Term, to: &SqlType, written: Option<Type>, or_null: bool) -> Compiled<Term> {
        let (dialect, scale) = (self.dialect, to.scale().unwrap_or(0));
        let whole = Term::float(match to {
            SqlType::Integer => self.spell(Operation::Truncate(&float.sql))?,
            _ => {
                self.spell(Operation::Round(&format!("({} * {})", float.sql, self.double(10f64.powi(scale.into())))))?
            }
        });
        let digits = written.and_then(digits_in).map_or(MAX_DIGITS, |digits| digits + scale);
        let (least, beyond) = match written.and_then(Type::integer_range) {
            Some((least, greatest)) => (least as f64, (greatest + 1) as f64),
            None => ((-10f64.powi(digits.into())).next_up(), 10f64.powi(digits.into())),
        };
        let fits = format!("{} BETWEEN {} AND {}", whole.sql, self.double(least), self.double(beyond.next_down()));
        // PostgreSQL's own cast to a decimal keeps 15 digits.
        let number = if beyond <= i64::MAX as f64 {
            self.widened(&whole, BIGINT_DIGITS, 0)
        } else {
            format!("CAST({} AS {})", dialect.cast_to_text(&whole.sql), dialect.decimal_type(digits, 0))
        };
        let otherwise = self.failure(float, or_null);
        let units =
            Term::integer(format!("CASE WHEN {fits} THEN {number} ELSE CAST({otherwise} AS INTEGER) END"), digits);
        if scale == 0 {
            return Ok(Term { ty: to.clone(), ..units });
        }
        let unit = Term::new(power_of_ten(-i64::from(scale)), to.clone()).with_digits(1);
        Ok(self.product(&units, &unit)?.with_digits(digits - scale))
    }

    pub(super) fn text_of(&self, value: &Term) -> Compiled<Term> {
        let dialect = self.dialect;
        Ok(Term::text(match &value.ty {
            SqlType::Boolean | SqlType::Integer | SqlType::Date | SqlType::Timestamp(_) => {
                dialect.cast_to_text(&value.sql)
            }
            SqlType::Decimal { scale } => dialect.cast_to_text(&self.widened(value, value.digits, *scale)),
            SqlType::Float => self.spell(Operation::FloatText(&value.sql))?,
            SqlType::Time => format!("substr({}, 12)", dialect.cast_to_text(&self.clock_at(&value.sql)?)),
            other => return Err(self.cannot(format!("a cast from {other} to text"))),
        }))
    }

    fn read(&self, text: &Term, to: &SqlType, or_null: bool) -> Compiled<Term> {
        let dialect = self.dialect;
        let trimmed = format!("TRIM(BOTH {} FROM {})", dialect.text(WHITE_SPACE), text.sql);
        // The text if it is spelt so, and otherwise what makes the cast of it fail.
        let spelt = |pattern: &str, cleaned: &str| -> Compiled {
            let matches = dialect.matches(&trimmed, &format!("^(?:{pattern})$"))?;
            Ok(format!("CASE WHEN {matches} THEN {cleaned} ELSE {} END", self.failure(text, or_null)))
        };
        let timestamp = format!("{}([Tt ]{TIME}({OFFSET})?)?", DATE.replace("0?", "0"));
        let as_iso = format!("translate({trimmed}, 'Ttz,', '  Z.')");
        let cast = |text: String, ty: &str| format!("CAST({text} AS {ty})");
        let sql = match to {
            SqlType::Boolean => cast(spelt(BOOLEAN, &trimmed)?, dialect.types().boolean),
            SqlType::Integer => cast(spelt(INTEGER, &trimmed)?, dialect.types().widest_integer),
            SqlType::Decimal { scale } => cast(spelt(DECIMAL, &trimmed)?, &dialect.decimal_type(MAX_DIGITS, *scale)),
            SqlType::Float => dialect.cast_to_double(&spelt(&format!("{DECIMAL}|{NOT_FINITE}"), &trimmed)?),
            SqlType::Date => {
                cast(spelt(&format!("{DATE}|{timestamp}"), &format!("split_part({as_iso}, ' ', 1)"))?, "DATE")
            }
            SqlType::Time => {
                self.micros_in_day(&dialect.cast_to_clock(&spelt(TIME, &format!("'2000-01-01 ' || {as_iso}"))?))?
            }
            SqlType::Timestamp(zone) => {
                let iso = spelt(&timestamp, &format!("replace(replace({as_iso}, 'U C', 'Z'), 'GM ', 'Z')"))?;
                let (instant, clock) =
                    (dialect.utc_of_instant(&iso), dialect.utc_of_clock(&iso, zone.unwrap_or(Zone::UTC)));
                format!("CASE WHEN {} THEN {instant} ELSE {clock} END", dialect.matches(&trimmed, ":.*[-+ZzUG]")?)
            }
            other => return Err(self.cannot(format!("a cast from text to {other}"))),
        };
        Ok(Term::new(sql, to.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::DATE;

    #[test]
    fn the_pattern_of_a_date_takes_exactly_the_days_that_exist() {
        let pattern = regex::Regex::new(&format!("^{DATE}$")).unwrap();
        for year in [1900, 1996, 2000, 2023, 2024, 2100] {
            for (month, day) in (0..=13).flat_map(|month| (0..=32).map(move |day| (month, day))) {
                let exists = chrono::NaiveDate::from_ymd_opt(year, month, day).is_some();
                assert_eq!(pattern.is_match(&format!("{year}-{month:02}-{day:02}")), exists, "{year}-{month}-{day}");
            }
        }
    }
}
