//! Whether a column is stored as its declared type.
//!
//! A type that stands in for one that the engine lacks will do, provided that every value fits.

use super::plan::Compiler;
use super::reach::element;
use super::types::UINT64_DIGITS;
use super::{SqlDialect, jsonb};
use crate::contract::checklist::SlotId;
use crate::contract::{Digits, Type};

impl dyn SqlDialect {
    /// A number, or null where it lies outside an integer or decimal type.
    pub fn if_within_type(&self, number: &str, ty: Type) -> String {
        match beyond_type(number, ty, self.features().unbounded_decimals) {
            Some(is_beyond) => format!("CASE WHEN NOT ({is_beyond}) THEN {number} END"),
            None => number.into(),
        }
    }

    /// The names of the types that meet `declared`, as a regular expression.
    fn type_names(&self, declared: Type) -> String {
        let (names, is_unbounded) = (self.stored_names(), self.features().unbounded_decimals);
        let or_integers = if is_whole_decimal(declared) { "|u?(tiny|small|big)?int(eger)?" } else { "" };
        match declared {
            Type::Any => ".*".into(),
            Type::String => names.text.into(),
            Type::Boolean => "boolean".into(),
            Type::Integer { .. } => {
                let widest = self.stand_in(declared);
                let held = self.types().integers.iter().filter(|(ty, _)| widest == UINT64_DIGITS || widest.holds(*ty));
                let mut held: Vec<String> = held.map(|(_, name)| name.to_lowercase()).collect();
                if widest == UINT64_DIGITS {
                    held.push(if is_unbounded { "numeric" } else { r"decimal\(20,0\)" }.into());
                }
                held.join("|")
            }
            Type::Float { bits: 32 } => names.float32.into(),
            Type::Float { .. } => format!("{}|{}", names.float32, names.float64),
            Type::Decimal(_) if is_unbounded => format!("numeric{or_integers}"),
            Type::Decimal(None) => r"decimal\([0-9,]*\)".into(),
            Type::Decimal(Some(Digits { precision, scale })) => {
                let any_of = |numbers: std::ops::RangeInclusive<u8>| {
                    numbers.map(|number| number.to_string()).collect::<Vec<_>>().join("|")
                };
                let with_scale = |stored: u8| format!("({}),{stored}", any_of(stored..=precision - scale + stored));
                format!(r"decimal\(({})\){or_integers}", (0..=scale).map(with_scale).collect::<Vec<_>>().join("|"))
            }
            Type::Number => {
                let others = [Type::FLOAT64, Type::Decimal(None)].map(|ty| self.type_names(ty)).join("|");
                format!("u?(tiny|small|big|huge)?int(eger)?|{others}")
            }
            Type::Date => "date".into(),
            Type::Time => r"time|time_ns|time\([0-9]\)|time without time zone".into(),
            Type::Timestamp => "timestamp[a-z_ ]*".into(),
            Type::Duration => "interval( (day|hour|minute|second).*)?".into(),
            Type::Binary => self.types().binary.to_lowercase(),
            Type::List => names.list.into(),
            Type::Struct => names.structure.into(),
            Type::Map => names.map.into(),
        }
    }
}

impl Compiler<'_> {
    /// A condition on one row of the table, even a row of nulls. `None` for JSON, which has no stored type.
    pub fn is_mistyped(&self, slot: SlotId) -> Option<String> {
        let (dialect, ty) = (self.dialect, self.type_at(slot));
        if self.is_json(slot) {
            return None;
        }
        let sample = self.sample(slot);
        let mut meets =
            dialect.matches(&dialect.type_of(&sample), &format!("^(?:{})$", dialect.type_names(ty))).ok()?;
        if ty == Type::String {
            meets = dialect.is_stored_as_text(&sample, &meets);
        }
        Some(format!("NOT ({meets})"))
    }

    /// An expression that has the slot's type: its value in the first element of each list on the way.
    fn sample(&self, slot: SlotId) -> String {
        let reach = self.reach(slot);
        reach.lists.iter().enumerate().rev().fold(reach.stored, |inner, (depth, list)| {
            // An element's name always comes first in what is written in terms of it.
            inner.replacen(&element(depth), &self.dialect.first_element(list), 1)
        })
    }

    /// The condition under which a value lies outside the declared type, where the stored type allows that.
    pub fn misfits(&self, slot: SlotId) -> Option<String> {
        let ty = self.type_at(slot);
        if !self.is_json(slot) {
            // The name of an unbounded decimal's type does not tell its digits.
            let knows_digits = !self.dialect.features().unbounded_decimals || self.stored_as_declared;
            let may_be_integers = is_whole_decimal(ty) && !self.stored_as_declared;
            let is_exact = self.dialect.stand_in(ty) == ty && knows_digits && !may_be_integers;
            let is_native = self.dialect.integer_name(ty).is_some();
            return if is_exact || is_native { None } else { self.beyond_type(&self.reach(slot).stored, ty) };
        }
        if ty == Type::Any {
            return None;
        }
        let json = self.reach(slot).stored;
        let otherwise = match ty {
            Type::Float { .. } | Type::Number => format!("{} NOT IN {}", jsonb::text(&json), jsonb::NOT_FINITE),
            _ => "true".into(),
        };
        let beyond = self.beyond_type(&self.value(slot), ty).unwrap_or("false".into());
        Some(if self.is_map_key(slot) {
            beyond
        } else {
            format!("CASE WHEN {} THEN {beyond} ELSE {otherwise} END", jsonb::is_of_type(&json, ty))
        })
    }

    fn beyond_type(&self, value: &str, ty: Type) -> Option<String> {
        beyond_type(value, ty, self.dialect.features().unbounded_decimals && !self.stored_as_declared)
    }

    /// What shows a value that is not of its type.
    pub fn stored_text(&self, slot: SlotId) -> String {
        let stored = self.reach(slot).stored;
        if self.is_json(slot) { jsonb::text(&stored) } else { stored }
    }
}

/// Integers meet such a type, provided that each fits it.
fn is_whole_decimal(ty: Type) -> bool {
    matches!(ty, Type::Decimal(Some(Digits { scale: 0, .. })))
}

/// The condition under which a number is not of a type. `is_unbounded` says that it may be any decimal, or NaN.
fn beyond_type(value: &str, ty: Type, is_unbounded: bool) -> Option<String> {
    match (ty, ty.integer_range()) {
        (_, Some((least, greatest))) => {
            let fraction =
                if is_unbounded { format!(" OR {value} <> trunc(CAST({value} AS numeric))") } else { String::new() };
            Some(format!("{value} NOT BETWEEN {least} AND {greatest}{fraction}"))
        }
        (Type::Decimal(Some(Digits { precision, scale: 0 })), _) if !is_unbounded => {
            Some(format!("{value} NOT BETWEEN -{0} AND {0}", "9".repeat(precision.into())))
        }
        (Type::Decimal(Some(Digits { precision, scale })), _) => Some(format!(
            "{value} <> round(CAST({value} AS numeric), {scale}) OR abs({value}) >= 1e{}",
            precision - scale
        )),
        (Type::Decimal(None), _) if is_unbounded => Some(format!("CAST({value} AS text) IN {}", jsonb::NOT_FINITE)),
        _ => None,
    }
}
