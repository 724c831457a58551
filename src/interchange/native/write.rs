//! The model in cvc's own format. The ODCS export starts from these keys too.

use serde_json::{Value, json};

use crate::contract::{
    CheckKind, Column, Condition, Contract, CsvOptions, Deprecation, Literal, Metadata, Metric, OnViolation, Owner,
    QualityCheck, Severity, Table, Type, duration,
};
use crate::interchange::export::Export;
use crate::interchange::yaml::write::{Keys, literal, literals};
use crate::interchange::{odcs, yaml};

pub fn export(contract: &Contract, logical: &Table) -> Export {
    let table = &crate::interchange::physical::table(contract, logical);
    let mut left_out = Vec::new();
    let mut top = Keys::default();
    top.put("contract_version", contract.version.as_ref().map(ToString::to_string))
        .put("dataset", table.name.as_str())
        .put("namespace", contract.namespace.clone())
        .put("owner", owner(&contract.owner))
        .put("description", table.description.clone().or(contract.description.clone()))
        .put("schema", table.columns.iter().map(|column| nested_column(column, Some(&column.name))).collect::<Value>())
        .flag("strict", table.strict)
        .flag("ordered", table.ordered);
    let mut semantics = Keys::default();
    semantics
        .put("grain", table.grain.clone())
        .put("primary_key", table.primary_key.clone())
        .put("late_arrival", table.late_arrival.clone())
        .put("timezone", table.timezone.as_ref().map(|timezone| timezone.text.clone()));
    let checks: Value = table.checks.iter().flat_map(|check| quality_check(check, table, &mut left_out)).collect();
    top.put("semantics", semantics.done())
        .put("unique", table.unique.clone())
        .put("quality_checks", checks)
        .put("sla", sla(table, &mut left_out))
        .put("csv", csv(&table.csv));
    top.0.extend(promises(contract).0);
    top.put("deprecated", table.deprecated.as_ref().map(deprecation));
    add_metadata(&mut top, &contract.metadata.clone().into_iter().chain(table.metadata.clone()).collect());

    left_out.extend(
        table
            .foreign_keys
            .iter()
            .map(|key| format!("the reference from ({}) to {}", key.columns.join(", "), key.target)),
    );
    let has_two_names =
        logical.physical_name.is_some() || logical.walk().iter().any(|(_, column)| column.physical_name.is_some());
    let losses = [
        (has_two_names, "logical names: the export uses the physical ones"),
        (contract.name != logical.name, "the contract's name: the dataset is named after the table"),
        (contract.id.is_some(), "the contract's id"),
        (
            contract.description.is_some() && table.description.is_some(),
            "the contract's description: the table's is used",
        ),
        (!contract.servers.is_empty(), "servers"),
    ];
    left_out.extend(losses.into_iter().filter(|loss| loss.0).map(|loss| loss.1.into()));
    Export { text: yaml::write::document(&top.done()), left_out }
}

/// Native keys go back to their sections, and ODCS's go under `x-odcs`.
fn add_metadata(keys: &mut Keys, metadata: &Metadata) {
    let mut whole = keys.done();
    for (key, value) in metadata {
        let (section, key) = odcs::native_key(key).unwrap_or(("x-odcs", key));
        let mut place = &mut whole;
        for step in section.split('.').filter(|step| !step.is_empty()) {
            place = &mut place[step];
            if !place.is_object() {
                *place = json!({});
            }
        }
        place[key] = value.clone();
    }
    keys.0 = whole.as_object().cloned().unwrap_or_default();
}

pub fn owner(owner: &Owner) -> Value {
    Keys::default()
        .put("team", owner.team.clone())
        .put("person", owner.person.clone())
        .put("email", owner.email.clone())
        .done()
}

/// What the contract as a whole promises.
pub fn promises(contract: &Contract) -> Keys {
    let (mut keys, mut compatibility, mut versioning) = <(Keys, Keys, Keys)>::default();
    let promised = contract.compatibility;
    compatibility
        .flag("backward", promised.backward)
        .flag("forward", promised.forward)
        .flag("transitive", promised.transitive);
    versioning
        .put("policy", contract.policy.map(|policy| policy.name()))
        .put("deprecation_notice", contract.deprecation_notice.map(duration::display));
    keys.put("on_violation", (contract.on_violation != OnViolation::Reject).then(|| contract.on_violation.name()))
        .put("compatibility", compatibility.done())
        .put("versioning", versioning.done())
        .put("deprecated", contract.deprecated.as_ref().map(deprecation))
        .put("requires", contract.requires.as_ref().map(ToString::to_string));
    keys
}

pub fn deprecation(deprecation: &Deprecation) -> Value {
    let mut keys = Keys::default();
    keys.put("since", deprecation.since.map(|date| date.to_string()))
        .put("replacement", deprecation.replacement.clone())
        .put("removal_version", deprecation.removal_version.as_ref().map(ToString::to_string))
        .put("guidance", deprecation.guidance.clone());
    if keys.0.is_empty() { true.into() } else { keys.done() }
}

pub fn csv(csv: &CsvOptions) -> Value {
    let character = |byte: Option<u8>| byte.map(|byte| char::from(byte).to_string());
    Keys::default()
        .put("delimiter", character(csv.delimiter))
        .put("decimal", character(csv.decimal))
        .put("encoding", csv.encoding.clone())
        .put("skip_rows", csv.skip_rows)
        .put("null_values", csv.null_values.clone())
        .done()
}

fn sla(table: &Table, left_out: &mut Vec<String>) -> Value {
    let (sla, mut keys) = (&table.sla, Keys::default());
    keys.put("freshness", sla.freshness.map(duration::display))
        .put("freshness_column", sla.freshness_column.clone())
        .put("row_count", Keys::default().put("min", sla.min_rows).put("max", sla.max_rows).done());
    for (key, words) in &sla.prose {
        if ["availability", "freshness", "completeness"].contains(&key.as_str()) && !keys.0.contains_key(key) {
            keys.put(key, words.as_str());
        } else {
            left_out.push(format!("the SLA `{key}` as a documented rule; its text is under `x-odcs`"));
        }
    }
    keys.done()
}

/// A column's keys, without its name, its metadata or the columns inside it.
pub fn column(column: &Column) -> Keys {
    let (domain, mut keys) = (&column.domain, Keys::default());
    let value = |value: &Option<Literal>| value.as_ref().map(literal);
    keys.put("id", column.id.clone())
        .put("type", domain.ty.to_string())
        .put("nullable", (!column.nullable).then_some(false))
        .put("optional", column.optional)
        .flag("unique", column.unique)
        .put("minimum", value(&domain.minimum))
        .put("exclusive_minimum", value(&domain.exclusive_minimum))
        .put("maximum", value(&domain.maximum))
        .put("exclusive_maximum", value(&domain.exclusive_maximum))
        .put("multiple_of", value(&domain.multiple_of));
    // An empty list is a value of both.
    keys.0.extend(value(&column.default).map(|default| ("default".into(), default)));
    keys.0.extend(domain.allowed.as_deref().map(|members| ("allowed_values".into(), literals(members))));
    let format =
        domain.format.map(|format| format.name()).or(column.date_format.as_ref().map(|format| format.text.as_str()));
    keys.put("forbidden_values", literals(&domain.forbidden))
        .put("pattern", domain.pattern.as_ref().map(|pattern| pattern.text.clone()))
        .put("min_length", domain.min_length)
        .put("max_length", domain.max_length)
        .put("format", format)
        .put("min_items", domain.min_items)
        .put("max_items", domain.max_items)
        .flag("unique_items", domain.unique_items)
        .put("references", column.references.as_ref().map(ToString::to_string))
        .put("severity", warning(column.severity))
        .put("tolerance", column.tolerance.as_ref().map(ToString::to_string))
        .put("timezone", column.timezone.as_ref().map(|timezone| timezone.text.clone()))
        .put("unit", column.unit.clone())
        .put("classification", column.classification.map(|class| class.name()))
        .put("description", column.description.clone())
        .put("examples", column.examples.clone())
        .put("added_in", column.added_in.clone())
        .put("deprecated", column.deprecated.as_ref().map(deprecation))
        .put("renamed_from", column.renamed_from.clone())
        .put("migrate", column.migrate.clone());
    keys
}

/// The severity, where it is not the default.
pub fn warning(severity: Severity) -> Option<&'static str> {
    (severity == Severity::Warning).then(|| severity.name())
}

fn nested_column(own: &Column, name: Option<&str>) -> Value {
    let mut keys = Keys::default();
    keys.put("name", name).0.extend(column(own).0);
    if own.domain.ty == Type::Map && own.keys.is_some() {
        let parts = [("key", &own.keys), ("value", &own.items)].into_iter();
        keys.put(
            "fields",
            parts.filter_map(|(name, part)| Some(nested_column(part.as_ref()?, Some(name)))).collect::<Value>(),
        );
    } else {
        keys.put("items", own.items.as_ref().map(|items| nested_column(items, None)))
            .put("fields", own.fields.iter().map(|field| nested_column(field, Some(&field.name))).collect::<Value>());
    }
    add_metadata(&mut keys, &own.metadata);
    keys.done()
}

fn quality_check(check: &QualityCheck, table: &Table, left_out: &mut Vec<String>) -> Option<Value> {
    let mut keys = Keys::default();
    keys.put("name", check.name.as_str());
    let measured = match &check.kind {
        CheckKind::Prose(text)
            if *text == check.name && check.severity == Severity::Error && check.metadata.is_empty() =>
        {
            return Some(text.as_str().into());
        }
        CheckKind::Prose(text) => Ok(keys.put("description", text.as_str())),
        CheckKind::Row(expression) => Ok(keys.put("expr", expression.text.trim())),
        CheckKind::Query { query, conditions } => Ok(bounded(&mut keys, query.text.trim(), conditions)),
        CheckKind::Metric { metric, percent, conditions } => match metric_query(metric, *percent, table) {
            Some(query) => Ok(bounded(&mut keys, &query, conditions)),
            None => Err("the native format has no such metric"),
        },
        CheckKind::Foreign { reason } => Err(reason.as_str()),
    };
    let keys = measured.map_err(|reason| left_out.push(format!("the check `{}`: {reason}", check.name))).ok()?;
    keys.put("severity", warning(check.severity))
        .put("tolerance", check.tolerance.as_ref().map(ToString::to_string))
        .put("description", check.description.clone());
    add_metadata(keys, &check.metadata);
    Some(keys.done())
}

/// Conditions that four bounds cannot state move into the query, which then gives 1 where they hold.
fn bounded<'k>(keys: &'k mut Keys, query: &str, conditions: &[Condition]) -> &'k mut Keys {
    let (mut bounds, mut tests, mut fits) = (Keys::default(), Vec::new(), true);
    for condition in conditions {
        let (names, operator, bound): (&[&str], _, _) = match condition {
            Condition::AtLeast(bound) => (&["minimum"], ">=".into(), bound),
            Condition::Above(bound) => (&["exclusive_minimum"], ">".into(), bound),
            Condition::AtMost(bound) => (&["maximum"], "<=".into(), bound),
            Condition::Below(bound) => (&["exclusive_maximum"], "<".into(), bound),
            Condition::Equal(bound) => (&["minimum", "maximum"], "=".into(), bound),
            Condition::NotEqual(bound) => (&[], "<>".into(), bound),
            Condition::Outside(low, high) => (&[], format!("NOT BETWEEN {} AND", low.to_plain_string()), high),
        };
        fits &= !names.is_empty()
            && names.iter().all(|name| bounds.0.insert((*name).into(), yaml::write::exact(bound)).is_none());
        tests.push(format!("measure {operator} {}", bound.to_plain_string()));
    }
    if fits {
        keys.put("query", query).0.extend(bounds.0);
        return keys;
    }
    let inner = query.trim_end_matches(';');
    let whole =
        format!("SELECT CASE WHEN {} THEN 1 ELSE 0 END FROM ({inner}) AS measured(measure)", tests.join(" AND "));
    keys.put("query", whole).put("minimum", 1)
}

/// `None` for a nested column, or for values that have no plain SQL spelling.
fn metric_query(metric: &Metric, percent: bool, table: &Table) -> Option<String> {
    let quote = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let string = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let columns: Vec<String> =
        metric.columns().iter().map(|name| table.column(name).map(|_| quote(name))).collect::<Option<_>>()?;
    let among = |members: &[Literal]| {
        let spelt = members.iter().map(|member| match &member.value {
            crate::contract::Value::Text(text) => Some(string(text)),
            crate::contract::Value::Boolean(flag) => Some(flag.to_string()),
            number @ (crate::contract::Value::Exact(_) | crate::contract::Value::Float(_)) => {
                Some(number.as_exact()?.to_plain_string())
            }
            _ => None,
        });
        let spelt: Vec<String> = spelt.collect::<Option<_>>()?;
        Some(if spelt.is_empty() { "FALSE".into() } else { format!("{} IN ({})", columns[0], spelt.join(", ")) })
    };
    let count = |test: String| format!("COUNT(CASE WHEN {test} THEN 1 END)");
    let is_null = |name: &str| match table.column(name).map(|column| column.domain.ty) {
        Some(Type::Float { .. } | Type::Number) => format!("{0} IS NULL OR {0} = CAST('NaN' AS DOUBLE)", columns[0]),
        _ => format!("{} IS NULL", columns[0]),
    };
    let measure = match metric {
        Metric::Rows => "COUNT(*)".into(),
        Metric::Nulls { column } => count(is_null(column)),
        Metric::Missing { column, values, nulls: true } => count(format!("{} OR {}", is_null(column), among(values)?)),
        Metric::Missing { values, .. } => count(among(values)?),
        Metric::Invalid { valid, pattern, .. } => {
            let listed = valid.as_deref().map(among).map_or(Some(None), |test| test.map(Some))?;
            let matches =
                pattern.as_ref().map(|pattern| format!("{} ~ {}", columns[0], string(pattern.regex.as_str())));
            let tests: Vec<String> = listed.into_iter().chain(matches).collect();
            count(format!("{} IS NOT NULL AND NOT ({})", columns[0], tests.join(" AND ")))
        }
        Metric::Duplicates { .. } if columns.len() == 1 => {
            format!("(COUNT({0}) - COUNT(DISTINCT {0}))", columns[0])
        }
        Metric::Duplicates { .. } | Metric::RepeatedRows { .. } => return None,
    };
    let measure = if percent {
        format!("CASE WHEN COUNT(*) = 0 THEN 0.0 ELSE 100.0 * {measure} / COUNT(*) END")
    } else {
        measure
    };
    Some(format!("SELECT {measure} FROM {}", quote(&table.name)))
}
