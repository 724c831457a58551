//! How SQL reaches a column's values at any depth, and reads them as cvc does.

use super::Dialect;
use super::plan::Compiler;
use crate::contract::checklist::SlotId;
use crate::contract::temporal::SECOND;
use crate::contract::{Step, Type, Value, Zone};

/// The way to a slot's values.
#[derive(Debug, Clone)]
pub struct Reach {
    /// The lists on the way, outermost first. Each is written in terms of the [`element`] of the one before.
    pub lists: Vec<String>,
    /// The value as it is stored. In PostgreSQL, whatever is nested is jsonb.
    pub stored: String,
    /// The struct that it is a field of. Where that is null, there is no value to check.
    pub holder: Option<String>,
}

/// What the members of the list at this depth are called.
pub fn element(depth: usize) -> String {
    format!("cvc_item_{}", depth + 1)
}

impl Dialect {
    /// The elements of a list, or the keys or values of a map, as a list.
    fn members(self, container: &str, ty: Type, step: Step) -> String {
        let (function, path) = match (ty, step) {
            (_, Step::Keys) => ("map_keys", "$.keyvalue().key"),
            (Type::Map, _) => ("map_values", "$.*"),
            _ => return container.into(),
        };
        match self {
            Dialect::Postgres => format!("jsonb_path_query_array({container}, '{path}')"),
            Dialect::Duckdb | Dialect::Spark => format!("{function}({container})"),
        }
    }

    pub fn field(self, holder: &str, name: &str) -> String {
        match self {
            Dialect::Duckdb => format!("struct_extract({holder}, {})", self.text(name)),
            Dialect::Postgres => format!("nullif({holder} -> {}, 'null')", self.text(name)),
            Dialect::Spark => format!("{holder}.{}", self.name(name)),
        }
    }

    /// The sum of `term` over the elements of nested lists, within one row.
    pub fn sum_over(self, lists: &[String], term: String) -> String {
        lists.iter().enumerate().rev().fold(term, |term, (depth, list)| {
            let item = element(depth);
            let sum = match self {
                Dialect::Duckdb => format!("list_sum([{term} FOR {item} IN {list}])"),
                Dialect::Postgres => {
                    format!("(SELECT sum({term}) FROM jsonb_array_elements({list}) AS {item}s({item}))")
                }
                Dialect::Spark => format!("aggregate({list}, 0L, ({item}_sum, {item}) -> {item}_sum + {term})"),
            };
            format!("coalesce({sum}, 0)")
        })
    }

    /// A relation with a row for each element of the innermost list.
    pub fn unnested(self, relation: &str, lists: &[String]) -> String {
        let unnest = self.pick("unnest", "jsonb_array_elements", "explode");
        lists.iter().enumerate().fold(relation.to_owned(), |outer, (depth, list)| {
            format!("(SELECT {unnest}({list}) AS {item} FROM {outer}) AS {item}s", item = element(depth))
        })
    }

    /// A float32 counts as its shortest decimal, so that a stored 0.1 meets `maximum: 0.1`.
    pub fn widened(self, float: &str) -> String {
        let by_text = self.cast_to_double(&self.cast_to_text(float));
        format!("CASE WHEN {} THEN {by_text} ELSE {} END", self.is_float32(float), self.cast_to_double(float))
    }

    /// The clock in UTC at a timestamp that is stored with a zone.
    pub fn utc_of_instant(self, instant: &str) -> String {
        match self {
            Dialect::Duckdb | Dialect::Postgres => format!("timezone('UTC', CAST({instant} AS TIMESTAMPTZ))"),
            Dialect::Spark => format!(
                "timestampadd(MICROSECOND, unix_micros(CAST({instant} AS TIMESTAMP_LTZ)), TIMESTAMP_NTZ '1970-01-01')"
            ),
        }
    }

    /// The clock in UTC when the clock in `zone` shows a date or a timestamp.
    pub fn utc_of_clock(self, clock: &str, zone: Zone) -> String {
        let clock = format!("CAST({clock} AS {})", self.clock_type());
        match (zone, self) {
            (Zone::UTC, _) => clock,
            (Zone::Fixed(east), _) => {
                let offset = self.literal(&Value::Duration(i128::from(east) * SECOND)).unwrap_or_default();
                format!("({clock} - {offset})")
            }
            (Zone::Named(zone), Dialect::Spark) => format!("convert_timezone('{}', 'UTC', {clock})", zone.name()),
            (Zone::Named(zone), _) => format!("timezone('UTC', timezone('{}', {clock}))", zone.name()),
        }
    }

    /// The clock in UTC at a timestamp that may be stored with a zone or without.
    pub fn utc(self, stored: &str, zone: Zone) -> String {
        let zoned = self.pick("timestamp with time zone", "timestamp with time zone", "timestamp");
        let (instant, clock) = (self.utc_of_instant(stored), self.utc_of_clock(stored, zone));
        format!("CASE WHEN {} = '{zoned}' THEN {instant} ELSE {clock} END", self.type_of(stored))
    }
}

impl Compiler<'_> {
    pub fn reach(&self, slot: SlotId) -> Reach {
        let (dialect, column) = (self.dialect, self.list.slots[slot].column);
        let Some((outer, step)) = self.list.slots[slot].parent else {
            let name = dialect.name(column.data_name());
            // Arrays, composite types and JSON all read alike as jsonb.
            let stored = if self.is_json(slot) { format!("nullif(to_jsonb({name}), 'null')") } else { name };
            return Reach { lists: Vec::new(), stored, holder: None };
        };
        let Reach { mut lists, stored: around, .. } = self.reach(outer);
        if step == Step::Field {
            return Reach { lists, stored: dialect.field(&around, column.data_name()), holder: Some(around) };
        }
        let item = element(lists.len());
        lists.push(dialect.members(&around, self.type_at(outer), step));
        Reach { lists, stored: dialect.pick(item.clone(), format!("nullif({item}, 'null')"), item), holder: None }
    }

    pub fn type_at(&self, slot: SlotId) -> Type {
        self.list.slots[slot].column.domain.ty
    }

    pub fn is_json(&self, slot: SlotId) -> bool {
        let slot = &self.list.slots[slot];
        self.dialect == Dialect::Postgres && (slot.parent.is_some() || slot.column.domain.ty.is_nested())
    }

    /// The value in a form that compares as it does in cvc.
    pub fn value(&self, slot: SlotId) -> String {
        let (dialect, stored, zone) = (self.dialect, self.reach(slot).stored, self.list.slots[slot].zone);
        match self.type_at(slot) {
            ty if self.is_json(slot) => from_json(&stored, ty, zone),
            Type::String if self.stored_as_declared => stored,
            Type::Float { bits: 64 } if self.stored_as_declared => stored,
            Type::Timestamp if self.stored_as_declared => dialect.utc_of_instant(&stored),
            Type::String | Type::Any => dialect.exact_text(&stored),
            Type::Float { .. } => dialect.widened(&stored),
            Type::Timestamp => dialect.utc(&stored, zone),
            _ => stored,
        }
    }

    /// The value in a form that is equal for duplicates, and for nothing else.
    pub fn identity(&self, slot: SlotId) -> String {
        match self.type_at(slot) {
            Type::String => self.value(slot),
            ty if self.is_json(slot) && ty != Type::Any => self.value(slot),
            _ => self.reach(slot).stored,
        }
    }

    /// `None` for a type that has no NaN.
    pub fn is_nan(&self, slot: SlotId) -> Option<String> {
        let dialect = self.dialect;
        let stored = if self.is_json(slot) { self.value(slot) } else { self.reach(slot).stored };
        match (self.type_at(slot), dialect) {
            (Type::Float { .. } | Type::Number | Type::Decimal(_), Dialect::Postgres) => {
                Some(format!("{stored} = CAST('NaN' AS numeric)"))
            }
            (Type::Float { .. } | Type::Number, _) => Some(format!("isnan({})", dialect.cast_to_double(&stored))),
            (Type::Any, _) => Some(format!(
                "({} AND lower({}) IN ('nan', '-nan'))",
                dialect.is_float(&stored),
                dialect.cast_to_text(&stored)
            )),
            _ => None,
        }
    }
}

pub fn json_text(json: &str) -> String {
    format!("({json} #>> '{{}}')")
}

fn from_json(json: &str, ty: Type, zone: Zone) -> String {
    let (dialect, text) = (Dialect::Postgres, json_text(json));
    let target = match ty {
        Type::List | Type::Struct | Type::Map => return json.into(),
        Type::String | Type::Any => return dialect.exact_text(&text),
        Type::Timestamp => {
            let (instant, clock) = (dialect.utc_of_instant(&text), dialect.utc_of_clock(&text, zone));
            return format!("CASE WHEN {text} ~ ':.*[-+Zz]' THEN {instant} ELSE {clock} END");
        }
        Type::Integer { .. } | Type::Decimal(_) | Type::Number => "numeric",
        Type::Float { .. } => "double precision",
        Type::Boolean => "boolean",
        Type::Date => "date",
        Type::Time => "time",
        Type::Duration => "interval",
        Type::Binary => "bytea",
    };
    format!("CAST({text} AS {target})")
}
