//! The model in cvc's own format. The ODCS export starts from these keys too.
//!
//! Each struct is taken apart without `..`, so that a new field cannot be left out of an export unnoticed.

mod check;

use serde_json::{Value, json};

pub use self::check::named_metric;
use self::check::quality_check;
use crate::contract::domain::Domain;
use crate::contract::{
    Column, Compatibility, Contract, CsvOptions, Deprecation, DriftPolicy, ForeignKey, Literal, Metadata, OnViolation,
    Owner, Severity, Sla, Table, Type, duration,
};
use crate::interchange::export::Export;
use crate::interchange::yaml::write::{Keys, literal, literals};
use crate::interchange::{odcs, yaml};

pub fn export(contract: &Contract, logical: &Table) -> Export {
    let mut left_out = Vec::new();
    Export { text: yaml::write::document(&keys(contract, logical, &mut left_out).done()), left_out }
}

/// The document's top-level keys. What the format cannot express is added to `left_out`.
pub fn keys(contract: &Contract, logical: &Table, left_out: &mut Vec<String>) -> Keys {
    let table = &crate::interchange::physical::table(contract, logical);
    let Contract {
        name: contract_name,
        namespace,
        id,
        version,
        owner: contract_owner,
        description: contract_description,
        tables: _,
        servers,
        metadata: contract_metadata,
        // `promises` writes these.
        on_violation: _,
        quarantine_limit: _,
        compatibility: _,
        policy: _,
        deprecation_notice: _,
        deprecated: _,
        requires: _,
    } = contract;
    let Table {
        name,
        physical_name: _,
        description,
        columns,
        strict,
        ordered,
        grain,
        primary_key,
        unique,
        foreign_keys,
        late_arrival,
        timezone,
        checks,
        sla: table_sla,
        drift: drift_policy,
        csv: csv_options,
        deprecated,
        metadata,
    } = table;
    let mut top = Keys::default();
    top.put("contract_version", version.as_ref().map(ToString::to_string))
        .put("dataset", name.as_str())
        .put("namespace", namespace.clone())
        .put("owner", owner(contract_owner))
        .put("description", description.clone().or(contract_description.clone()))
        .put("schema", columns.iter().map(|column| nested_column(column, Some(&column.name))).collect::<Value>())
        .flag("strict", *strict)
        .flag("ordered", *ordered);
    let mut semantics = Keys::default();
    semantics
        .put("grain", grain.clone())
        .put("primary_key", primary_key.clone())
        .put("late_arrival", late_arrival.clone())
        .put("timezone", timezone.as_ref().map(|timezone| timezone.text.clone()));
    let checks: Value = checks.iter().flat_map(|check| quality_check(check, table, left_out)).collect();
    top.put("semantics", semantics.done())
        .put("unique", unique.clone())
        .put("references", foreign_keys.iter().map(reference).collect::<Value>())
        .put("quality_checks", checks)
        .put("drift", drift_policy.as_ref().map(drift))
        .put("sla", sla(table_sla, left_out))
        .put("csv", csv(csv_options));
    top.0.extend(promises(contract).0);
    top.put("deprecated", deprecated.as_ref().map(deprecation));
    add_metadata(&mut top, &contract_metadata.clone().into_iter().chain(metadata.clone()).collect());

    let has_two_names =
        logical.physical_name.is_some() || logical.walk().iter().any(|(_, column)| column.physical_name.is_some());
    let losses = [
        (has_two_names, "logical names: the export uses the physical ones"),
        (*contract_name != logical.name, "the contract's name: the dataset is named after the table"),
        (id.is_some(), "the contract's id"),
        (contract_description.is_some() && description.is_some(), "the contract's description: the table's is used"),
        (!servers.is_empty(), "servers"),
    ];
    left_out.extend(losses.into_iter().filter(|(applies, _)| *applies).map(|(_, loss)| loss.into()));
    top
}

/// Native keys go back to their sections, and ODCS's go under `x-odcs`.
fn add_metadata(keys: &mut Keys, metadata: &Metadata) {
    let mut whole = keys.done();
    for (key, value) in metadata {
        let is_native_status = key == "status" && (value == "draft" || value == "proposed");
        let (section, key) = odcs::native_key(key).unwrap_or((if is_native_status { "" } else { "x-odcs" }, key));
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

pub fn owner(Owner { team, person, email }: &Owner) -> Value {
    Keys::default().put("team", team.clone()).put("person", person.clone()).put("email", email.clone()).done()
}

/// What the contract as a whole promises.
pub fn promises(contract: &Contract) -> Keys {
    let (mut keys, mut compatibility, mut versioning) = <(Keys, Keys, Keys)>::default();
    let Compatibility { backward, forward, transitive } = contract.compatibility;
    compatibility.flag("backward", backward).flag("forward", forward).flag("transitive", transitive);
    versioning
        .put("policy", contract.policy.map(|policy| policy.name()))
        .put("deprecation_notice", contract.deprecation_notice.map(duration::display));
    keys.put("on_violation", (contract.on_violation != OnViolation::Reject).then(|| contract.on_violation.name()))
        .put("quarantine_limit", contract.quarantine_limit.as_ref().map(ToString::to_string))
        .put("compatibility", compatibility.done())
        .put("versioning", versioning.done())
        .put("deprecated", contract.deprecated.as_ref().map(deprecation))
        .put("requires", contract.requires.as_ref().map(ToString::to_string));
    keys
}

fn reference(ForeignKey { columns, target }: &ForeignKey) -> Value {
    let ends: Vec<String> = target.columns.iter().map(|column| format!("{}.{column}", target.dataset)).collect();
    json!({"from": columns, "to": ends})
}

pub fn drift(DriftPolicy { severity, ignore, row_count }: &DriftPolicy) -> Value {
    Keys::default()
        .put("severity", severity.name())
        .put("ignore", ignore.clone())
        .put("row_count", row_count.as_ref().map(|percent| format!("{}%", percent.to_plain_string())))
        .done()
}

pub fn deprecation(Deprecation { since, replacement, removal_version, guidance }: &Deprecation) -> Value {
    let mut keys = Keys::default();
    keys.put("since", since.map(|date| date.to_string()))
        .put("replacement", replacement.clone())
        .put("removal_version", removal_version.as_ref().map(ToString::to_string))
        .put("guidance", guidance.clone());
    if keys.0.is_empty() { true.into() } else { keys.done() }
}

pub fn csv(options: &CsvOptions) -> Value {
    let CsvOptions {
        delimiter,
        quote,
        escape,
        comment,
        header,
        decimal,
        encoding,
        skip_rows,
        skip_footer,
        null_values,
    } = options;
    let character = |byte: Option<u8>| byte.map(|byte| char::from(byte).to_string());
    Keys::default()
        .put("delimiter", delimiter.clone())
        .put("quote", quote.map(|quote| quote.to_string()))
        .put("escape", character(*escape))
        .put("comment", comment.clone())
        .put("header", *header)
        .put("decimal", character(*decimal))
        .put("encoding", encoding.clone())
        .put("skip_rows", *skip_rows)
        .put("skip_footer", *skip_footer)
        .put("null_values", null_values.clone())
        .done()
}

fn sla(Sla { freshness, freshness_column, min_rows, max_rows, prose }: &Sla, left_out: &mut Vec<String>) -> Value {
    let mut keys = Keys::default();
    // Words beside an age are its guidance.
    let guidance = prose.get("freshness").map(|words| format!("; {words}")).unwrap_or_default();
    keys.put("freshness", freshness.map(|age| duration::display(age) + &guidance))
        .put("freshness_column", freshness_column.clone())
        .put("row_count", Keys::default().put("min", *min_rows).put("max", *max_rows).done());
    for (key, words) in prose {
        if ["availability", "freshness", "completeness"].contains(&key.as_str()) {
            keys.0.entry(key).or_insert(words.as_str().into());
        } else {
            left_out.push(format!("the SLA `{key}` as a documented rule; its text is under `x-odcs`"));
        }
    }
    keys.done()
}

/// A column's keys, without its name, its metadata or the columns inside it.
pub fn column(column: &Column) -> Keys {
    let Column {
        id,
        domain,
        nullable,
        optional,
        default,
        unique,
        references,
        date_format,
        severity,
        tolerance,
        timezone,
        unit,
        classification,
        description,
        examples,
        added_in,
        deprecated,
        renamed_from,
        migrate,
        timestamp_kind,
        // Each format writes these in its own way.
        name: _,
        physical_name: _,
        items: _,
        keys: _,
        fields: _,
        metadata: _,
    } = column;
    let Domain {
        ty,
        minimum,
        exclusive_minimum,
        maximum,
        exclusive_maximum,
        multiple_of,
        allowed,
        forbidden,
        pattern,
        min_length,
        max_length,
        format,
        min_items,
        max_items,
        unique_items,
    } = domain;
    let mut keys = Keys::default();
    let value = |value: &Option<Literal>| value.as_ref().map(literal);
    keys.put("id", id.clone())
        .put("type", timestamp_kind.map_or_else(|| ty.to_string(), |kind| kind.type_name().into()))
        .put("nullable", (!nullable).then_some(false))
        .put("optional", *optional)
        .flag("unique", *unique)
        .put("minimum", value(minimum))
        .put("exclusive_minimum", value(exclusive_minimum))
        .put("maximum", value(maximum))
        .put("exclusive_maximum", value(exclusive_maximum))
        .put("multiple_of", value(multiple_of));
    // `put` would leave out an empty list, which means something under these two keys.
    keys.0.extend(value(default).map(|default| ("default".into(), default)));
    keys.0.extend(allowed.as_deref().map(|members| ("allowed_values".into(), literals(members))));
    let format = format.map(|format| format.name()).or(date_format.as_ref().map(|format| format.text.as_str()));
    keys.put("forbidden_values", literals(forbidden))
        .put("pattern", pattern.as_ref().map(|pattern| pattern.text.clone()))
        .put("min_length", *min_length)
        .put("max_length", *max_length)
        .put("format", format)
        .put("min_items", *min_items)
        .put("max_items", *max_items)
        .flag("unique_items", *unique_items)
        .put("references", references.as_ref().map(ToString::to_string))
        .put("severity", warning(*severity))
        .put("tolerance", tolerance.as_ref().map(ToString::to_string))
        .put("timezone", timezone.as_ref().map(|timezone| timezone.text.clone()))
        .put("unit", unit.clone())
        .put("classification", classification.map(|class| class.name()))
        .put("description", description.clone())
        .put("examples", examples.clone())
        .put("added_in", added_in.clone())
        .put("deprecated", deprecated.as_ref().map(deprecation))
        .put("renamed_from", renamed_from.clone())
        .put("migrate", migrate.clone());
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
