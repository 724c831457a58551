//! A table as the YAML that `pandera.DataFrameSchema.from_yaml` loads.

use serde_json::{Value, json};

use super::export::{Export, left_out_rule};
use super::yaml::write::Keys;
use super::{native, yaml};
use crate::contract::checklist::{Checklist, RuleKind, Slot, TableRule};
use crate::contract::domain::{Domain, ValueRule};
use crate::contract::{self, Contract, Literal, Severity, Table, Type, Zone, anchors};

/// YAML gives Pandera a fraction as a float, to which the decimal 0.10 is not equal. The column must be floats too.
fn becomes_float(domain: &Domain) -> bool {
    let bounds = [&domain.minimum, &domain.exclusive_minimum, &domain.maximum, &domain.exclusive_maximum];
    let mut literals = bounds.into_iter().flatten().chain(domain.allowed.iter().flatten()).chain(&domain.forbidden);
    match domain.ty {
        Type::Decimal(Some(_)) => literals.any(|literal| literal.value.as_exact().is_some_and(|at| !at.is_integer())),
        ty => matches!(ty, Type::Number | Type::Decimal(None)),
    }
}

/// pandas's nullable types, so that a missing value does not turn integers into floats.
fn dtype(slot: &Slot) -> Option<String> {
    Some(match slot.column.domain.ty {
        ty @ Type::Integer { .. } => ty.pandera_name(),
        Type::Float { bits } => format!("float{bits}"),
        Type::Decimal(Some(digits)) if !becomes_float(&slot.column.domain) => {
            format!("Decimal({}, {})", digits.precision, digits.scale)
        }
        Type::Number | Type::Decimal(_) => "float64".into(),
        Type::String => "string".into(),
        Type::Boolean => "boolean".into(),
        Type::Date => "date".into(),
        Type::Duration => "timedelta64[ns]".into(),
        Type::Timestamp => match slot.zone {
            Zone::UTC => "datetime64[ns, UTC]".into(),
            Zone::Named(zone) => format!("datetime64[ns, {}]", zone.name()),
            Zone::Fixed(east) => format!("datetime64[ns, UTC{}]", chrono::FixedOffset::east_opt(east)?),
        },
        Type::Any | Type::Time | Type::Binary | Type::List | Type::Struct | Type::Map => return None,
    })
}

fn argument(literal: &Literal) -> Option<Value> {
    match &literal.value {
        date @ contract::Value::Date(_) => Some(yaml::write::bare(date.to_string())),
        instant @ contract::Value::Timestamp(_) => Some(instant.to_string().into()),
        contract::Value::Duration(nanos) => Some(yaml::write::bare(nanos.to_string())),
        contract::Value::Time(_) | contract::Value::Binary(_) | contract::Value::Nested(_) => None,
        _ => Some(yaml::write::literal(literal)),
    }
}

/// Python's `re` spells two things otherwise, and has no Unicode classes.
fn for_python(pattern: &str) -> Option<String> {
    let (mut out, mut characters) = (String::new(), pattern.chars());
    while let Some(c) = characters.next() {
        out.push(c);
        match c {
            '\\' => match characters.next()? {
                'p' | 'P' => return None,
                'z' => out.push('Z'),
                escaped => out.push(escaped),
            },
            '(' if characters.as_str().starts_with("?<") => {
                characters.next();
                out.push_str("?P");
            }
            _ => {}
        }
    }
    Some(out)
}

fn value_check(rule: ValueRule, severity: Severity) -> Option<Value> {
    // Pandera converts a bound to the column's type, but not the members of a list.
    let is_plain =
        |member: &&Literal| !matches!(member.value, contract::Value::Timestamp(_) | contract::Value::Duration(_));
    let members =
        |all: &[Literal]| all.iter().map(|member| argument(Some(member).filter(is_plain)?)).collect::<Option<Value>>();
    let (name, mut check) = match rule {
        ValueRule::Minimum(bound) => ("greater_than_or_equal_to", json!({"min_value": argument(bound)?})),
        ValueRule::ExclusiveMinimum(bound) => ("greater_than", json!({"min_value": argument(bound)?})),
        ValueRule::Maximum(bound) => ("less_than_or_equal_to", json!({"max_value": argument(bound)?})),
        ValueRule::ExclusiveMaximum(bound) => ("less_than", json!({"max_value": argument(bound)?})),
        ValueRule::Allowed(listed) => ("isin", json!({"allowed_values": members(listed)?})),
        ValueRule::Forbidden(listed) => ("notin", json!({"forbidden_values": members(listed)?})),
        // `str_matches` anchors at the start, where a contract's pattern searches.
        ValueRule::Pattern(pattern) if anchors(pattern.regex.as_str()).0 => {
            ("str_matches", json!({"pattern": for_python(&pattern.text)?}))
        }
        ValueRule::Pattern(pattern) => ("str_contains", json!({"pattern": for_python(&pattern.text)?})),
        ValueRule::Format(format) => ("str_matches", json!({"pattern": format.regex().as_str()})),
        ValueRule::Length(min, max) => ("str_length", json!({"min_value": min, "max_value": max})),
        ValueRule::MultipleOf(_) | ValueRule::ItemCount(..) | ValueRule::UniqueItems => return None,
    };
    check["options"] =
        Keys::default().put("check_name", name).flag("raise_warning", severity == Severity::Warning).done();
    Some(check)
}

struct Schema<'a> {
    list: &'a Checklist<'a>,
    columns: Vec<Value>,
    key: Option<Vec<&'a str>>,
}

impl Schema<'_> {
    /// `None` if Pandera cannot state the rule.
    fn add(&mut self, rule: &TableRule) -> Option<()> {
        let is_error = rule.severity == Severity::Error;
        // Pandera takes two nulls for duplicates, so its uniqueness would refuse rows that the contract admits.
        let has_nulls = rule.kind.reads().iter().any(|&slot| self.list.slots[slot].column.nullable);
        match &rule.kind {
            RuleKind::Unique(_) | RuleKind::UniqueKey(_) if has_nulls => return None,
            RuleKind::NamesUnique | RuleKind::NoUndeclared | RuleKind::Ordered | RuleKind::Present => {}
            RuleKind::WellFormed | RuleKind::CellType(_) => {}
            RuleKind::StoredType(slot) => {
                let dtype = dtype(&self.list.slots[*slot])?;
                self.columns.get_mut(slot.index())?["dtype"] = dtype.into();
            }
            RuleKind::NotNull(slot) if is_error => self.columns.get_mut(slot.index())?["nullable"] = false.into(),
            RuleKind::Unique(slot) if is_error => self.columns.get_mut(slot.index())?["unique"] = true.into(),
            RuleKind::UniqueKey(slots) if self.key.is_none() => {
                self.key = Some(slots.iter().map(|&slot| self.list.slots[slot].path.as_str()).collect());
            }
            RuleKind::Value(slot, value) if self.list.slots[*slot].column.domain.ty != Type::Binary => {
                self.columns.get_mut(slot.index())?["checks"].as_array_mut()?.push(value_check(*value, rule.severity)?);
            }
            _ => return None,
        }
        Some(())
    }
}

/// Names the keys that say what the data means and how it may change, for which Pandera has no place.
fn unstated_meaning(contract: &Contract, table: &Table) -> Vec<String> {
    const OF_TABLE: &str = "namespace owner compatibility versioning deprecated requires status metadata";
    const OF_COLUMN: &str =
        "id unit timezone classification examples added_in deprecated renamed_from migrate metadata";
    let keys_of =
        |written: &Value| Vec::from_iter(written.as_object().into_iter().flat_map(|keys| keys.keys().cloned()));
    let among = |written: &Value, listed: &str| {
        let mut keys = keys_of(written);
        keys.retain(|key| key.starts_with("x-") || listed.split(' ').any(|known| known == key));
        keys
    };
    let written = native::write::keys(contract, table, &mut Vec::new()).done();
    let of_table = [among(&written, OF_TABLE), keys_of(&written["semantics"])].concat();
    let mut lines = Vec::from_iter((!of_table.is_empty()).then(|| format!("the contract's {}", of_table.join(", "))));
    for (position, column) in table.columns.iter().enumerate() {
        let keys = among(&written["schema"][position], OF_COLUMN);
        lines.extend((!keys.is_empty()).then(|| format!("`{}`: its {}", column.name, keys.join(", "))));
    }
    lines
}

pub fn export(contract: &Contract, table: &Table) -> Export {
    let table = &super::physical::table(contract, table);
    let list = Checklist::new(table);
    let blank = table.columns.iter().map(|column| {
        json!({
            "description": column.description, "dtype": null, "nullable": true, "checks": [], "unique": false,
            "coerce": true, "required": !column.may_be_absent(), "regex": false,
        })
    });
    let mut schema = Schema { list: &list, columns: blank.collect(), key: None };
    let mut left_out: Vec<String> =
        list.rules.iter().filter(|rule| schema.add(rule).is_none()).map(left_out_rule).collect();
    for (slot, keys) in list.slots.iter().zip(&mut schema.columns) {
        let column = slot.column;
        keys["coerce"] = (!keys["dtype"].is_null()).into();
        keys.as_object_mut()
            .into_iter()
            .for_each(|keys| keys.retain(|_, value| !value.is_null() && *value != json!([])));
        let losses = [
            (column.tolerance.is_some(), "its tolerance: every failure counts"),
            (column.default.is_some(), "its default: Pandera's would also replace nulls"),
            (column.date_format.is_some(), "its format: parse the dates before Pandera sees them"),
            (becomes_float(&column.domain), "its exact digits: it becomes float64"),
        ];
        left_out.extend(losses.into_iter().filter(|loss| loss.0).map(|loss| format!("`{}`: {}", slot.path, loss.1)));
    }
    left_out.extend(super::export::reading_options(contract, table));
    left_out.extend(unstated_meaning(contract, table));
    let names = table.columns.iter().map(|column| column.name.clone());
    let mut top = Keys::default();
    top.put("schema_type", "dataframe")
        .put("name", table.name.as_str())
        .put("description", table.description.clone().or(contract.description.clone()))
        .put("columns", Value::Object(names.zip(schema.columns).collect()))
        .put("strict", table.strict)
        .put("ordered", table.ordered)
        .put("unique", schema.key)
        .put("report_duplicates", "all")
        .put("unique_column_names", true);
    Export { text: yaml::write::document(&top.done()), left_out }
}
