//! Whether a column is stored as its declared type.
//!
//! Where an engine lacks the type (PostgreSQL has no `uint8`), the narrowest one that holds it will do,
//! provided that every value fits.

use super::Dialect;
use super::plan::Compiler;
use super::reach::{element, json_text};
use crate::contract::checklist::SlotId;
use crate::contract::{Digits, Type};

const fn integer(signed: bool, bits: u8) -> Type {
    Type::Integer { signed, bits }
}

/// What DuckDB, PostgreSQL and Spark call each integer type, narrowest first. Empty where they lack it.
const INTEGERS: [(Type, [&str; 3]); 8] = [
    (integer(true, 8), ["tinyint", "", "tinyint"]),
    (integer(false, 8), ["utinyint", "", ""]),
    (integer(true, 16), ["smallint", "smallint", "smallint"]),
    (integer(false, 16), ["usmallint", "", ""]),
    (integer(true, 32), ["integer", "integer", "int"]),
    (integer(false, 32), ["uinteger", "", ""]),
    (integer(true, 64), ["bigint", "bigint", "bigint"]),
    (integer(false, 64), ["ubigint", "", ""]),
];

const UINT64_DIGITS: Type = Type::Decimal(Some(Digits { precision: 20, scale: 0 }));

impl Dialect {
    fn integers(self) -> impl Iterator<Item = (Type, &'static str)> {
        INTEGERS.into_iter().map(move |(ty, names)| (ty, names[self as usize])).filter(|(_, name)| !name.is_empty())
    }

    pub fn integer_name(self, ty: Type) -> Option<&'static str> {
        self.integers().find(|(known, _)| *known == ty).map(|(_, name)| name)
    }

    /// The type that this engine keeps `declared` in.
    pub fn stand_in(self, declared: Type) -> Type {
        match declared {
            Type::Integer { .. } => {
                self.integers().map(|(ty, _)| ty).find(|ty| ty.holds(declared)).unwrap_or(UINT64_DIGITS)
            }
            _ => declared,
        }
    }

    /// The names of the types that meet `declared`, as a regular expression.
    fn type_names(self, declared: Type) -> String {
        match declared {
            Type::Any => ".*".into(),
            Type::String => self
                .pick(
                    r"varchar.*|enum\(.*|uuid|json",
                    "text|character varying|character|citext|name|uuid|jsonb?",
                    r"string.*|(var)?char\(.*",
                )
                .into(),
            Type::Boolean => "boolean".into(),
            Type::Integer { .. } => {
                let widest = self.stand_in(declared);
                let held = self.integers().filter(|(ty, _)| widest == UINT64_DIGITS || widest.holds(*ty));
                let decimal = (widest == UINT64_DIGITS).then(|| self.pick("", "numeric", r"decimal\(20,0\)"));
                held.map(|(_, name)| name).chain(decimal).collect::<Vec<_>>().join("|")
            }
            Type::Float { bits: 32 } => self.pick("float", "real", "float").into(),
            Type::Float { .. } => self.pick("float|double", "real|double precision", "float|double").into(),
            Type::Decimal(_) if self == Dialect::Postgres => "numeric".into(),
            Type::Decimal(None) => r"decimal\([0-9,]*\)".into(),
            Type::Decimal(Some(Digits { precision, scale })) => {
                let any_of = |numbers: std::ops::RangeInclusive<u8>| {
                    numbers.map(|number| number.to_string()).collect::<Vec<_>>().join("|")
                };
                let with_scale = |stored: u8| format!("({}),{stored}", any_of(stored..=precision - scale + stored));
                format!(r"decimal\(({})\)", (0..=scale).map(with_scale).collect::<Vec<_>>().join("|"))
            }
            Type::Number => {
                let others = [Type::FLOAT64, Type::Decimal(None)].map(|ty| self.type_names(ty)).join("|");
                format!("u?(tiny|small|big|huge)?int(eger)?|{others}")
            }
            Type::Date => "date".into(),
            Type::Time => r"time|time_ns|time\([0-9]\)|time without time zone".into(),
            Type::Timestamp => "timestamp[a-z_ ]*".into(),
            Type::Duration => "interval( (day|hour|minute|second).*)?".into(),
            Type::Binary => self.pick("blob", "bytea", "binary").into(),
            Type::List => self.pick(r".*\]", ".*", "array<.*").into(),
            Type::Struct => self.pick(r"struct\(.*\)", ".*", "struct<.*").into(),
            Type::Map => self.pick(r"map\(.*\)", ".*", "map<.*").into(),
        }
    }
}

impl Compiler<'_> {
    /// A condition on one row of the table, even a row of nulls. `None` for JSON, which has no stored type.
    pub fn is_mistyped(&self, slot: SlotId) -> Option<String> {
        let (dialect, reach, ty) = (self.dialect, self.reach(slot), self.type_at(slot));
        if self.is_json(slot) {
            return None;
        }
        let sample = self.sample(slot);
        let mut meets =
            dialect.matches(&dialect.type_of(&sample), &format!("^(?:{})$", dialect.type_names(ty))).ok()?;
        match (dialect, ty) {
            (Dialect::Postgres, Type::String) => {
                let stored = reach.stored;
                meets +=
                    &format!(" OR pg_typeof({stored}) IN (SELECT oid FROM pg_catalog.pg_type WHERE typtype = 'e')");
            }
            (Dialect::Duckdb, Type::String) => meets += &format!(" AND typeof({sample}) NOT LIKE '%]'"),
            _ => {}
        }
        Some(format!("NOT ({meets})"))
    }

    /// An expression that has the slot's type: its value in the first element of each list on the way.
    fn sample(&self, slot: SlotId) -> String {
        let reach = self.reach(slot);
        reach.lists.iter().enumerate().rev().fold(reach.stored, |inner, (depth, list)| {
            // An element's name always comes first in what is written in terms of it.
            let first = self.dialect.pick(format!("list_extract({list}, 1)"), String::new(), format!("get({list}, 0)"));
            inner.replacen(&element(depth), &first, 1)
        })
    }

    /// The condition under which a value lies outside the declared type, where the stored type allows that.
    pub fn misfits(&self, slot: SlotId) -> Option<String> {
        let ty = self.type_at(slot);
        if !self.is_json(slot) {
            let is_exact =
                self.dialect.stand_in(ty) == ty && (self.dialect != Dialect::Postgres || self.stored_as_declared);
            let is_native = self.dialect.integer_name(ty).is_some();
            return if is_exact || is_native { None } else { self.beyond_type(&self.reach(slot).stored, ty) };
        }
        let json = self.reach(slot).stored;
        let kind = match ty {
            Type::Any => return None,
            Type::List => "array",
            Type::Struct | Type::Map => "object",
            Type::Boolean => "boolean",
            _ if ty.is_numeric() => "number",
            _ => "string",
        };
        let is_key = matches!(self.list.slots[slot].parent, Some((_, crate::contract::Step::Keys)));
        let otherwise = match ty {
            Type::Float { .. } | Type::Number => {
                format!("{} NOT IN ('NaN', 'Infinity', '-Infinity')", json_text(&json))
            }
            _ => "true".into(),
        };
        let beyond = self.beyond_type(&self.value(slot), ty).unwrap_or("false".into());
        Some(if is_key {
            beyond
        } else {
            format!("CASE WHEN jsonb_typeof({json}) = '{kind}' THEN {beyond} ELSE {otherwise} END")
        })
    }

    fn beyond_type(&self, value: &str, ty: Type) -> Option<String> {
        let has_fractions = self.dialect == Dialect::Postgres && !self.stored_as_declared;
        match (ty, ty.integer_range()) {
            (_, Some((least, greatest))) => {
                let fraction = if has_fractions {
                    format!(" OR {value} <> trunc(CAST({value} AS numeric))")
                } else {
                    String::new()
                };
                Some(format!("{value} NOT BETWEEN {least} AND {greatest}{fraction}"))
            }
            (Type::Decimal(Some(Digits { precision, scale })), _) => Some(format!(
                "{value} <> round(CAST({value} AS numeric), {scale}) OR abs({value}) >= 1e{}",
                precision - scale
            )),
            _ => None,
        }
    }
}
