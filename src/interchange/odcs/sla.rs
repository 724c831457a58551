//! `slaProperties`: latency and freshness are checked, and the rest are documented.

use super::element::{list, remainder, text};
use super::object::Object;
use super::shape::{self, SLA};
use crate::contract::temporal::DAY;
use crate::contract::{Table, Type, duration, sql};
use crate::interchange::yaml::Node;

/// The key, in a table's metadata, of the descriptive keys of its latency.
pub const LATENCY: &str = "slaProperties.latency";

/// What a native `sla` can say in words.
const NATIVE_PROSE: [&str; 3] = ["availability", "freshness", "completeness"];

/// The age that a latency allows. A year is 365 days; a month has no such length.
fn max_age(entry: &Node) -> Option<i128> {
    let value = text(entry, "value")?.to_lowercase();
    let years = |count: &str| duration::scaled(count, 365 * DAY);
    let iso_years = value.strip_prefix('p').and_then(|period| period.split_once('y'));
    let age = match (text(entry, "unit").map(str::to_lowercase).as_deref(), iso_years) {
        (Some("y" | "yr" | "yrs" | "year" | "years"), _) => years(&value),
        (None, Some((count, ""))) => years(count),
        (None, Some((count, rest))) => Some(years(count)? + duration::parse(&format!("p{rest}"))?),
        (unit, _) => duration::parse(&format!("{value}{}", unit.unwrap_or_default())),
    };
    age.filter(|age| *age > 0)
}

/// Whether the entry gives a length of time, even one that cvc cannot measure, rather than words.
fn gives_a_length(entry: &Node) -> bool {
    let is_iso = |value: &str| value.strip_prefix('P').is_some_and(|rest| rest.starts_with(char::is_numeric));
    max_age(entry).is_some()
        || entry.get("value").and_then(shape::number).is_some()
        || text(entry, "value").is_some_and(is_iso)
}

fn in_words(entry: &Node) -> String {
    let value = text(entry, "value").unwrap_or_default();
    match text(entry, "unit") {
        Some("%" | "percent") => format!("{}%", value.trim_end_matches('%')),
        Some(unit) => format!("{value} {unit}"),
        None => value.into(),
    }
}

/// The column of `table` that `element` names, or `Some(None)` for the table as a whole.
fn column_in<'e>(element: &'e str, table: &Node, is_only: bool) -> Option<Option<&'e str>> {
    let mut names = ["name", "physicalName", "id"].into_iter().filter_map(|key| text(table, key));
    let is_own_column = || list(table, "properties").iter().any(|property| text(property, "name") == Some(element));
    let qualified = names.find_map(|name| match element.strip_prefix(name)? {
        "" => Some(None),
        rest => rest.strip_prefix('.').map(Some),
    });
    qualified.or_else(|| (is_own_column() || is_only && !element.contains('.')).then_some(Some(element)))
}

fn temporal_column(table: &Table, name: &str) -> Result<String, String> {
    let column = sql::resolve(name, &table.columns).map(|position| &table.columns[position]);
    match column.ok_or_else(|| format!("`{name}` is not a column of `{}`", table.name))? {
        column if matches!(column.domain.ty, Type::Date | Type::Timestamp) => Ok(column.name.clone()),
        column => Err(format!("`{name}` has type {}, so it has no age", column.domain.ty)),
    }
}

impl Object<'_> {
    /// Reads the entries that concern this table, and marks those that the model does not hold in full.
    pub fn service_levels(&mut self) {
        let root = self.document.root;
        let (entries, tables) = (list(root, "slaProperties"), list(root, "schema"));
        let Some(own) = tables.iter().find(|table| text(table, "name") == Some(&self.table.name)) else { return };
        for (entry, keep) in entries.iter().zip(&self.document.keep_sla) {
            let Some(property) = text(entry, "property") else { continue };
            let element = text(entry, "element").or(text(root, "slaDefaultElement"));
            let elements: Vec<&str> = element.iter().flat_map(|all| all.split(',')).map(str::trim).collect();
            let place = |element, table| column_in(element, table, tables.len() == 1);
            let mut targets: Vec<Result<Option<&str>, String>> = Vec::new();
            for &element in &elements {
                match place(element, own) {
                    Some(column) => targets.push(Ok(column)),
                    None if tables.iter().any(|table| place(element, table).is_some()) => {}
                    None => targets.push(Err(format!("`{element}` is no table or column of this contract"))),
                }
            }
            targets.extend(elements.is_empty().then_some(Ok(None)));
            let is_age = ["latency", "ly", "freshness"].contains(&property.to_lowercase().as_str());
            let operative = ["value", "unit", "element"].into_iter().filter_map(|key| entry.get(key));
            let unresolved: Vec<String> = operative.filter_map(|value| self.document.unresolved(value)).collect();
            if is_age && !unresolved.is_empty() {
                keep.set(true);
                let reason = format!("{property} of {}: {}", in_words(entry), unresolved.join("; "));
                self.add_foreign(property.into(), entry.at("value").span, reason);
            } else if is_age && gives_a_length(entry) {
                for target in targets {
                    if let Err(reason) = self.freshness(entry, target) {
                        keep.set(true);
                        // With the promise in it, so that a diff sees when that changes.
                        let reason = format!("{property} of {}: {reason}", in_words(entry));
                        self.add_unchecked(
                            property.into(),
                            entry.get("element").unwrap_or(entry.at("value")).span,
                            reason,
                        );
                    }
                }
            } else if !targets.is_empty() {
                let is_alone = entries.iter().filter(|other| text(other, "property") == Some(property)).count() == 1;
                let is_bare = remainder(entry, &SLA, "property value unit", &[]).is_empty() && element.is_none();
                keep.set(keep.get() || !(NATIVE_PROSE.contains(&property) && is_alone && is_bare));
                self.prose(property, entry);
            }
        }
    }

    fn freshness(&mut self, entry: &Node, target: Result<Option<&str>, String>) -> Result<(), String> {
        let column = target?.map(|name| temporal_column(&self.table, name)).transpose()?;
        let age = max_age(entry).ok_or("it is no fixed length of time; give a `unit` such as h or d")?;
        let sla = &mut self.table.sla;
        if sla.freshness.is_some() && (sla.freshness != Some(age) || sla.freshness_column != column) {
            return Err("a table has one freshness, and this is a second".into());
        }
        sla.freshness = Some(age);
        sla.freshness_column = column.or(sla.freshness_column.take());
        let described = remainder(entry, &SLA, "property value unit element", &[]);
        if !described.is_empty() {
            self.table.metadata.insert(LATENCY.into(), described.into_iter().collect());
        }
        let source_map = [("freshness", "value"), ("freshness_column", "element")];
        self.diagnostics.source_map.record(
            &self.table.name,
            "",
            source_map.map(|(key, odcs)| (key.into(), entry.at(odcs).span)),
        );
        Ok(())
    }

    fn prose(&mut self, property: &str, entry: &Node) {
        let words = in_words(entry);
        let prose = &mut self.table.sla.prose;
        prose.entry(property.into()).and_modify(|earlier| *earlier += &format!("; {words}")).or_insert(words);
        let span = entry.at("property").span;
        self.diagnostics.source_map.record(&self.table.name, "", [("sla".into(), span), (property.into(), span)]);
    }
}
