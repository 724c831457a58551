//! A few of a rule's failing values, and the commonest of them, spelt as the local engine spells them.

use super::connection::Row;
use super::measure::Run;
use crate::contract::checklist::{RuleKind, SlotId, TableRule};
use crate::contract::{Type, Value, Zone};
use crate::diagnostics::error::Result;
use crate::diagnostics::text::{REDACTED, shortened};
use crate::engine::outcome::{Case, CountedValue, FailingValues, RowKey, Tally};
use crate::interchange::sql::plan::{Compiler, Count, CountKind, DATA, key_name};
use crate::interchange::sql::scans::{lookup, none_null};

/// What is shown of a rule's failures.
struct Shown<'a> {
    rule: &'a TableRule<'a>,
    /// The SQL of the values that make up one failure case. There are none if the case is known, or classified.
    values: Vec<String>,
    /// The one value is a cell that is not of its type.
    is_bad_cell: bool,
    /// `FROM` and `WHERE` for the failing rows.
    failing: String,
}

impl Run<'_> {
    /// The tally of a rule that has so many failures. `bad_cell` is what to show in place of the values that it reads.
    pub fn failures(&self, rule: &TableRule, count: &Count, failures: u64, bad_cell: Option<&str>) -> Result<Tally> {
        let wanted = failures.min(self.options.max_cases as u64).min(i32::MAX as u64);
        if wanted == 0 {
            return Ok(Tally { failures, ..Tally::default() });
        }
        let values = match bad_cell {
            // Classified values stay where they are.
            _ if self.is_only_null(rule) || self.hides(rule) => Vec::new(),
            Some(cell) => vec![cell.into()],
            None => rule.kind.reads().iter().map(|&slot| printable(self.compiler, slot)).collect(),
        };
        let shown =
            Shown { rule, values, is_bad_cell: bad_cell.is_some(), failing: failing_rows(self.compiler, count) };
        // An element of a list is counted apart from its row.
        let key = if count.lists.is_empty() { self.row_key(rule) } else { Vec::new() };
        let cases = self.cases(&shown, &key, wanted)?;
        let failing_values = self.commonest(&shown, (wanted == failures).then_some(&cases))?;
        Ok(Tally { failures, cases, failing_values, ..Tally::default() })
    }

    pub fn hides(&self, rule: &TableRule) -> bool {
        rule.sensitive && !self.options.show_sensitive
    }

    fn is_only_null(&self, rule: &TableRule) -> bool {
        matches!(rule.kind, RuleKind::NotNull(slot) if self.compiler.is_nan(slot).is_none())
    }

    /// The columns that tell a reader which row is meant, if they can be shown and the case does not show them already.
    fn row_key(&self, rule: &TableRule) -> Vec<SlotId> {
        let (list, key) = (self.compiler.list, self.compiler.list.row_key());
        let can_be_shown = |slot: &SlotId| {
            let is_hidden = list.slots[*slot].is_sensitive() && !self.options.show_sensitive;
            !is_hidden && !self.view.gaps.contains_key(slot) && self.compiler.reach(*slot).lists.is_empty()
        };
        let is_in_case = key.iter().all(|slot| rule.kind.reads().contains(slot));
        if !is_in_case && key.iter().all(can_be_shown) { key } else { Vec::new() }
    }

    /// A table has no first rows, so the examples are the least by their text. That makes every run alike.
    fn cases(&self, shown: &Shown, key: &[SlotId], wanted: u64) -> Result<Vec<Case>> {
        let compiler = self.compiler;
        let values: Vec<String> =
            shown.values.iter().cloned().chain(key.iter().map(|&slot| printable(compiler, slot))).collect();
        let rows = if values.is_empty() {
            vec![Row::new(); wanted as usize]
        } else {
            let Texts { items, order, .. } = Texts::of(compiler, &values);
            self.rows_for(shown.rule, &format!("SELECT {items} {} ORDER BY {order} LIMIT {wanted}", shown.failing))?
        };
        let case = |mut cells: Row| {
            let part = |(&slot, text): (&SlotId, Option<String>)| {
                Some((compiler.list.slots[slot].path.clone(), read(&text?, compiler.type_at(slot)).to_string().into()))
            };
            let key: Option<RowKey> = key.iter().zip(cells.split_off(shown.values.len())).map(part).collect();
            Case { value: self.spell(shown, cells), key: key.unwrap_or_default(), ..Case::default() }
        };
        Ok(rows.into_iter().map(case).collect())
    }

    /// For the rules whose failures are values, and not combinations of them.
    /// If every failure has been fetched as a case, no query is needed.
    fn commonest(&self, shown: &Shown, every_case: Option<&[Case]>) -> Result<FailingValues> {
        let is_counted = match &shown.rule.kind {
            RuleKind::NotNull(_) => false,
            RuleKind::Row(_, slots) => slots.len() == 1,
            _ => true,
        };
        if !is_counted || shown.values.is_empty() {
            return Ok(FailingValues::default());
        }
        let mut found = every_case.map_or_else(|| self.count_values(shown), |cases| Ok(count_cases(cases)))?;
        for counted in &mut found.commonest {
            counted.value = shortened(&counted.value, FailingValues::LONGEST_VALUE);
        }
        Ok(if found.commonest.iter().any(|value| value.count > 1) { found } else { FailingValues::default() })
    }

    fn count_values(&self, shown: &Shown) -> Result<FailingValues> {
        let (dialect, Texts { items, names, order }) = (self.compiler.dialect, Texts::of(self.compiler, &shown.values));
        let counted = format!(
            "SELECT {names}, count(*) AS cvc_count FROM (SELECT {items} {}) AS cvc_failing GROUP BY {names}",
            shown.failing
        );
        let query = format!(
            "SELECT {names}, {} AS cvc_copies, {} AS cvc_distinct FROM ({counted}) AS cvc_counted \
             ORDER BY cvc_count DESC, {order} LIMIT {}",
            dialect.cast_to_text("cvc_count"),
            dialect.cast_to_text("count(*) OVER ()"),
            FailingValues::MOST_VALUES
        );
        let mut found = FailingValues::default();
        for mut cells in self.rows_for(shown.rule, &query)? {
            let counts = cells.split_off(shown.values.len());
            found.distinct = Some(self.number(&counts[1..])? as usize);
            let value = self.spell(shown, cells).unwrap_or_default();
            found.commonest.push(CountedValue { value, count: self.number(&counts)? });
        }
        Ok(found)
    }

    fn rows_for(&self, rule: &TableRule, query: &str) -> Result<Vec<Row>> {
        self.ask(query)?.map_err(|refusal| self.stopped(Some(rule), refusal))
    }

    /// The `failure_case` of a row whose cells are [`Shown::values`].
    fn spell(&self, Shown { rule, is_bad_cell, .. }: &Shown, mut cells: Row) -> Option<String> {
        let (compiler, slots) = (self.compiler, rule.kind.reads());
        if self.is_only_null(rule) {
            return None;
        } else if self.hides(rule) {
            return Some(REDACTED.into());
        } else if *is_bad_cell {
            return cells.pop().flatten();
        }
        let mut values = slots.iter().zip(cells).map(|(&slot, text)| Some(read(&text?, compiler.type_at(slot))));
        if slots.len() == 1 && !matches!(rule.kind, RuleKind::Row(..)) {
            return values.next().flatten().map(|value| value.to_string());
        }
        let paths = slots.iter().map(|&slot| serde_json::Value::from(compiler.list.slots[slot].path.as_str()));
        let entries: Vec<String> = paths.zip(values).map(|(path, value)| format!("{path}:{}", json(value))).collect();
        Some(format!("{{{}}}", entries.join(",")))
    }
}

/// Equal values are next to each other, since the cases are sorted.
fn count_cases(cases: &[Case]) -> FailingValues {
    let counted =
        |same: &[Case]| CountedValue { value: same[0].value.clone().unwrap_or_default(), count: same.len() as u64 };
    let mut commonest: Vec<CountedValue> = cases.chunk_by(|one, other| one.value == other.value).map(counted).collect();
    let distinct = Some(commonest.len());
    commonest.sort_by_key(|value| std::cmp::Reverse(value.count));
    commonest.truncate(FailingValues::MOST_VALUES);
    FailingValues { commonest, distinct }
}

/// Values as named columns of text, in the three forms that a query needs.
struct Texts {
    items: String,
    names: String,
    order: String,
}

impl Texts {
    fn of(compiler: &Compiler, values: &[String]) -> Self {
        let each = |spell: &dyn Fn(&str, String) -> String| {
            let named =
                values.iter().enumerate().map(|(position, value)| spell(value, format!("cvc_shown_{position}")));
            named.collect::<Vec<_>>().join(", ")
        };
        Texts {
            items: each(&|value, name| format!("{} AS {name}", compiler.dialect.exact_text(value))),
            names: each(&|_, name| name),
            order: each(&|_, name| format!("{name} NULLS LAST")),
        }
    }
}

/// `FROM` and `WHERE` for what a count counts.
fn failing_rows(compiler: &Compiler, count: &Count) -> String {
    let from = compiler.dialect.unnested(DATA, &count.lists);
    match &count.kind {
        CountKind::Where(condition) => format!("FROM {from} WHERE {condition}"),
        CountKind::Orphans { key, target } => {
            let (join, is_orphan) = lookup(key, target, 0);
            format!("FROM {from} {join} WHERE {is_orphan}")
        }
        CountKind::Copies(key) | CountKind::Surplus(key) | CountKind::SurplusWithNulls(key) => {
            let parts = key.iter().enumerate().map(|(position, part)| format!("{part} AS {}", key_name(position)));
            let parts = format!("SELECT {} FROM {from} WHERE {}", parts.collect::<Vec<_>>().join(", "), none_null(key));
            let keys = (0..key.len()).map(key_name).collect::<Vec<_>>().join(", ");
            let repeated = format!("SELECT {keys} FROM ({parts}) AS cvc_parts GROUP BY {keys} HAVING count(*) > 1");
            let (join, is_single) = lookup(key, &repeated, 0);
            format!("FROM {from} {join} WHERE {} AND NOT ({is_single})", none_null(key))
        }
    }
}

/// A slot's value, in a form whose text [`read`] understands.
fn printable(compiler: &Compiler, slot: SlotId) -> String {
    let (dialect, value) = (compiler.dialect, compiler.value(slot));
    match compiler.type_at(slot) {
        Type::Duration => dialect.micros_of_interval(&value),
        Type::Binary => dialect.hex(&value),
        Type::List | Type::Struct | Type::Map => dialect.json_text(&value),
        _ => value,
    }
}

/// Reads an engine's text for a value. Binary data is hexadecimal, and a duration is in microseconds.
pub fn read(text: &str, ty: Type) -> Value {
    let byte = |pair: &[u8]| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok();
    match (ty, Value::parse(text, ty, Zone::UTC)) {
        (Type::Binary, _) => Value::Binary(text.as_bytes().chunks(2).filter_map(byte).collect()),
        (Type::Duration, _) if let Ok(micros) = text.parse::<i128>() => Value::Duration(micros * 1000),
        (Type::Decimal(Some(digits)), Some(Value::Exact(number))) => {
            Value::Exact(number.with_scale(digits.scale.into()))
        }
        (Type::Decimal(None) | Type::Number, Some(Value::Exact(number))) => Value::Exact(number.normalized()),
        (_, value) => value.unwrap_or_else(|| Value::Text(text.into())),
    }
}

/// JSON has no NaN or infinity, so those are strings.
fn json(value: Option<Value>) -> String {
    match value {
        None => "null".into(),
        Some(Value::Float(float)) if float.is_finite() => Value::Float(float).to_string(),
        Some(value @ (Value::Boolean(_) | Value::Exact(_) | Value::Nested(_))) => value.to_string(),
        Some(value) => serde_json::Value::from(value.to_string()).to_string(),
    }
}
