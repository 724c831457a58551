//! What differs from one SQL engine to the next. Each engine is one file that implements [`SqlDialect`].
//!
//! No method has a default, so the compiler lists what a new engine must say. What follows from those answers in the
//! same way for all is written once, on `dyn SqlDialect`.

mod duckdb;
mod names;
mod operation;
mod postgres;
mod spark;

use std::fmt;

use regex_syntax::hir::Look;

pub use self::operation::{Exact, Fold, Operation};
use super::Compiled;
use crate::contract::sql::Math;
use crate::contract::{Column, Step, Type};

pub type Dialect = &'static dyn SqlDialect;

pub const DUCKDB: Dialect = &duckdb::Duckdb;
pub const POSTGRES: Dialect = &postgres::Postgres;
pub const SPARK: Dialect = &spark::Spark;

/// What an engine is like, where one word says it.
pub struct Features {
    /// Its name in messages.
    pub title: &'static str,
    pub name_quote: char,
    /// Whether it finds a column whatever the letter case of its name.
    pub names_ignore_case: bool,
    pub text_holds_nul: bool,
    /// Its decimals have any number of digits and may be NaN. Otherwise they have 38 digits.
    pub unbounded_decimals: bool,
    /// Whatever is nested is read as PostgreSQL's `jsonb`, whose values have no stored type.
    pub nests_as_jsonb: bool,
    pub compares_maps: bool,
    pub distinct_in_windows: bool,
    /// Whether a full join may have any condition, and not only equal keys.
    pub any_full_join: bool,
    /// Whether the table that [`Features::table_options`] makes can have keys and `CHECK`s.
    pub enforces_constraints: bool,
    /// What follows the columns of a `CREATE TABLE`.
    pub table_options: &'static str,
    /// What keeps a `WITH` query from being copied whole before it is read.
    pub not_materialized: &'static str,
    /// The function that makes a row of each element of a list.
    pub unnest: &'static str,
    pub repeat_limit: RepeatLimit,
}

/// How often a regular expression may repeat something.
#[derive(Clone, Copy)]
pub enum RepeatLimit {
    None,
    /// The greatest count in one pair of braces.
    EachCount(u32),
    /// The greatest product of nested counts.
    NestedCounts(u32),
}

/// Types, as `CAST` and `CREATE TABLE` name them.
pub struct TypeNames {
    pub text: &'static str,
    pub boolean: &'static str,
    /// The integer types that the engine has, narrowest first.
    pub integers: &'static [(Type, &'static str)],
    /// The type that holds every integer of 38 digits.
    pub widest_integer: &'static str,
    pub float32: &'static str,
    pub float64: &'static str,
    /// Without its digits.
    pub decimal: &'static str,
    /// For a `decimal` whose digits the contract leaves open.
    pub any_decimal: &'static str,
    pub any_number: &'static str,
    pub date: &'static str,
    pub time: &'static str,
    /// A timestamp with a zone.
    pub instant: &'static str,
    /// A timestamp without one.
    pub clock: &'static str,
    pub duration: &'static str,
    pub binary: &'static str,
}

/// Types, as [`SqlDialect::type_of`] names them. All but the first three are regular expressions.
pub struct StoredNames {
    pub float32: &'static str,
    pub float64: &'static str,
    pub instant: &'static str,
    pub text: &'static str,
    pub list: &'static str,
    pub structure: &'static str,
    pub map: &'static str,
}

/// Each argument that is text is SQL, safe to use as an operand, unless its comment says otherwise.
pub trait SqlDialect: Sync {
    fn features(&self) -> &'static Features;
    fn types(&self) -> &'static TypeNames;
    fn stored_names(&self) -> &'static StoredNames;

    // Names and constants.

    /// Refuses a name that quotes would not keep a name.
    fn check_name(&self, name: &str) -> Compiled<()>;
    /// Two names are one to the engine if this is the same for both.
    fn name_as_read(&self, name: &str) -> String;
    /// Any text as a constant.
    fn text(&self, text: &str) -> String;
    /// A constant of the bytes that these hexadecimal digits spell.
    fn binary(&self, hex: &str) -> String;
    fn duration(&self, microseconds: i64) -> String;

    // Stored types.

    /// The type in which `CREATE TABLE` keeps a list, a struct or a map.
    fn nested_type(&self, column: &Column) -> String;
    /// The name of a value's type, in lower case.
    fn type_of(&self, value: &str) -> String;
    /// Whether a value is stored as text, given the condition that the name of its type looks so.
    fn is_stored_as_text(&self, value: &str, name_looks_so: &str) -> String;
    /// A query for the `name` and `place` of each column of a relation that has one row.
    fn column_names(&self, relation: &str) -> String;
    /// A name that is given as text, as the engine would keep it.
    fn text_as_name(&self, text: &str) -> String;

    // Text.

    /// The value as text that compares byte by byte, whatever the collation of its column.
    fn exact_text(&self, value: &str) -> String;
    /// Whether a regular expression in the engine's own syntax is found in `text`.
    fn regex_search(&self, text: &str, regex: &str) -> String;
    /// The escape for a character in a regular expression.
    fn regex_escape(&self, c: char) -> String;
    fn regex_boundary(&self, look: Look) -> Option<String>;
    /// The hexadecimal digits of binary data.
    fn hex(&self, bytes: &str) -> String;

    // Numbers and times.

    fn is_nan(&self, number: &str) -> String;
    /// A float as text, with 13 significant digits.
    fn thirteen_digits(&self, float: &str) -> String;
    /// The clock in UTC at a timestamp that is stored with a zone.
    fn utc_of_instant(&self, instant: &str) -> String;
    /// The clock in UTC when the clock in the zone of this IANA name shows `clock`.
    fn utc_of_named_clock(&self, clock: &str, zone: &str) -> String;
    /// The length of a stored interval, in which a month has 30 days.
    fn micros_of_interval(&self, interval: &str) -> String;

    // Nested values.

    /// A struct's field. `name` is not SQL.
    fn field(&self, holder: &str, name: &str) -> String;
    /// The elements of a list, or the keys or values of a map, as a list.
    fn members(&self, container: &str, ty: Type, step: Step) -> String;
    /// An expression that has the type of a list's elements.
    fn first_element(&self, list: &str) -> String;
    /// The sum of `term` over a list, each of whose elements it calls `item`.
    fn sum_over_list(&self, list: &str, item: &str, term: &str) -> String;
    fn item_count(&self, container: &str, ty: Type) -> String;
    /// Whether two elements that are not null are equal.
    fn has_repeated_items(&self, list: &str) -> String;
    /// Something whose text is the nested value as JSON.
    fn json_text(&self, nested: &str) -> String;

    // A contract's own SQL.

    /// The error is a name for what the engine lacks, such as "the remainder of a float".
    fn spell(&self, operation: Operation) -> Result<String, &'static str>;
    /// A condition that reads `value` many times, written so that the engine works it out once.
    fn sharing(&self, value: &str, condition: &dyn Fn(&str) -> String) -> String;
}

impl fmt::Display for dyn SqlDialect {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.features().title)
    }
}

impl dyn SqlDialect {
    pub fn cast_to_text(&self, value: &str) -> String {
        format!("CAST({value} AS {})", self.types().text)
    }

    pub fn cast_to_double(&self, value: &str) -> String {
        format!("CAST({value} AS {})", self.types().float64)
    }

    pub fn cast_to_clock(&self, value: &str) -> String {
        format!("CAST({value} AS {})", self.types().clock)
    }

    /// A division of floats for an engine that stops at a zero divisor, and whose text for that zero is `zero`.
    fn divide_around_zero(&self, dividend: &str, divisor: &str, zero: &str) -> String {
        let [above, below] = [f64::INFINITY, f64::NEG_INFINITY].map(|infinity| self.float(infinity));
        let factor = format!(
            "CASE {} WHEN '{zero}' THEN {above} WHEN '-{zero}' THEN {below} ELSE 1 END",
            self.cast_to_text(divisor)
        );
        format!("({dividend} * {factor} / CASE WHEN {divisor} = 0 THEN 1 ELSE {divisor} END)")
    }

    fn cast_to_decimal(&self, number: Exact, digits: u8) -> String {
        format!("CAST({} AS {})", number.sql, self.decimal_type(digits, number.scale))
    }

    pub fn is_float32(&self, value: &str) -> String {
        format!("{} = '{}'", self.type_of(value), self.stored_names().float32)
    }

    pub fn is_float(&self, value: &str) -> String {
        let StoredNames { float32, float64, .. } = self.stored_names();
        format!("{} IN ('{float32}', '{float64}')", self.type_of(value))
    }
}

const fn integer(signed: bool, bits: u8) -> Type {
    Type::Integer { signed, bits }
}

/// The name that every engine which has the function gives it.
fn math_name(math: Math) -> &'static str {
    match math {
        Math::Sqrt => "sqrt",
        Math::Cbrt => "cbrt",
        Math::Exp => "exp",
        Math::Ln => "ln",
        Math::Log10 => "log10",
        Math::Log2 => "log2",
        Math::Log1p => "log1p",
        Math::Log => "log",
        Math::Power => "power",
        Math::Sin => "sin",
        Math::Cos => "cos",
        Math::Tan => "tan",
        Math::Cot => "cot",
        Math::Asin => "asin",
        Math::Acos => "acos",
        Math::Atan => "atan",
        Math::Atan2 => "atan2",
        Math::Degrees => "degrees",
        Math::Radians => "radians",
    }
}
