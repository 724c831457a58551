//! A native contract into the model.
//!
//! Each raw struct is taken apart without `..`, so that a new key cannot be accepted and never read.

mod column;
mod leading_value;
mod metric;
mod promises;
mod quality;
mod reader;
mod table_rules;

pub use promises::compatibility_mode;
pub use quality::check_kind;

use self::column::Outer;
use self::reader::{Reader, prose};
use super::raw::{self, RawContract, RawCsv, RawOwner, RawSemantics, TextOr};
use crate::contract::diagnostics::{Diagnostics, Invalid, choose};
use crate::contract::{Contract, CsvOptions, Metadata, OnViolation, Owner, Table, Timezone, Version};
use crate::diagnostics::rules::Rule;
use crate::interchange::yaml::{self, Node};

pub fn read(root: &Node, diagnostics: &mut Diagnostics) -> Option<Contract> {
    let raw: RawContract = yaml::deserialize(root, diagnostics)?;
    let RawContract {
        contract_version,
        version,
        dataset,
        name: name_alias,
        namespace,
        status,
        owner: raw_owner,
        description,
        schema,
        fields,
        strict,
        ordered,
        semantics: raw_semantics,
        unique,
        references,
        quality_checks,
        sla,
        on_violation,
        quarantine_limit,
        drift,
        compatibility,
        versioning,
        deprecation_policy,
        deprecated,
        csv: raw_csv,
        requires,
        rest,
        // `free_keys` reads this from the tree.
        metadata: _,
    } = raw;
    let reader = &mut Reader { node: root, diagnostics };
    let mut metadata = reader.free_keys::<RawContract>(&rest);
    reader.record("", "");
    let name = prose(reader.either(("dataset", dataset), ("name", name_alias)).1).unwrap_or_default();
    if name.is_empty() {
        reader.error(Rule::MissingKey, "dataset", "the contract does not name its dataset", "add `dataset: orders`");
    }

    let mut table = Table {
        name: name.clone(),
        strict: reader.flag("strict", strict).unwrap_or(false),
        ordered: reader.flag("ordered", ordered).unwrap_or(false),
        unique: unique_keys(reader, unique.unwrap_or_default()),
        foreign_keys: table_rules::references(reader, references.unwrap_or_default()),
        sla: sla.map(|raw| quality::sla(&mut reader.inside("sla"), raw, &mut metadata)).unwrap_or_default(),
        csv: raw_csv.map(|raw| csv(&mut reader.inside("csv"), raw, &mut metadata)).unwrap_or_default(),
        ..Table::default()
    };
    if let Some(raw) = raw_semantics {
        semantics(&mut reader.inside("semantics"), raw, &mut table, &mut metadata);
    }
    let (columns_key, columns) = reader.either(("schema", schema), ("fields", fields));
    table.columns = column::columns(
        reader,
        columns_key,
        columns.unwrap_or_default(),
        Outer { table: &name, path: "", zone: table.zone() },
    );
    if table.columns.is_empty() {
        reader.error(
            Rule::MissingKey,
            columns_key,
            "the contract has no columns",
            "list them under `schema:`, as `- {name: id, type: integer}`",
        );
    }
    require_key_columns(reader, columns_key, &mut table);
    let checks = quality_checks.unwrap_or_default().into_iter().enumerate();
    table.checks = checks
        .filter_map(|(index, raw)| quality::check(&mut reader.item("quality_checks", index), raw, &table))
        .collect();
    table.drift = drift.map(|raw| table_rules::drift(&mut reader.inside("drift"), raw, &table, &mut metadata));

    let statuses = [("active", None), ("draft", Some("draft")), ("proposed", Some("proposed"))];
    if let Some(status) = reader.parse("status", status, |text| choose("status", text, &statuses)).flatten() {
        metadata.insert("status".into(), status.into());
    }
    let (version_key, version) = reader.either(("contract_version", contract_version), ("version", version));
    let range = |text: &str| {
        text.parse().map_err(|_| {
            Invalid::new(format!("`{text}` is not a range of versions"), "write one such as ^2.1 or '>=1.2, <3'")
        })
    };
    let mut contract = Contract {
        name,
        namespace: prose(namespace),
        version: reader.parse(version_key, version, Version::parse),
        owner: raw_owner.map(|raw| owner(&mut reader.inside("owner"), raw, &mut metadata)).unwrap_or_default(),
        description: prose(description),
        tables: vec![table],
        on_violation: reader.parse("on_violation", on_violation, OnViolation::parse).unwrap_or_default(),
        compatibility: promises::compatibility(reader, compatibility, &mut metadata),
        deprecated: promises::deprecation(reader, deprecated, &mut metadata),
        requires: reader.parse("requires", requires, range),
        metadata,
        ..Contract::default()
    };
    contract.quarantine_limit = table_rules::quarantine_limit(reader, quarantine_limit, contract.on_violation);
    promises::versioning(reader, versioning, deprecation_policy, &mut contract);
    Some(contract)
}

fn owner(reader: &mut Reader, raw: TextOr<RawOwner>, metadata: &mut Metadata) -> Owner {
    match raw {
        TextOr::Text(text) => Owner { team: prose(Some(raw::Scalar(text))), ..Owner::default() },
        TextOr::Full(raw) => {
            let RawOwner { team, person, email, rest } = raw;
            reader.section_keys::<RawOwner>("owner", &rest, metadata);
            Owner { team: prose(team), person: prose(person), email: prose(email) }
        }
    }
}

fn semantics(reader: &mut Reader, raw: RawSemantics, table: &mut Table, metadata: &mut Metadata) {
    let RawSemantics { grain, primary_key, late_arrival, timezone, rest } = raw;
    reader.section_keys::<RawSemantics>("semantics", &rest, metadata);
    reader.record("", "");
    table.grain = prose(grain);
    table.primary_key = primary_key.map(TextOr::into_list).unwrap_or_default();
    table.late_arrival = prose(late_arrival);
    table.timezone = reader.parse("timezone", timezone, Timezone::parse);
}

fn unique_keys(reader: &mut Reader, raw: Vec<TextOr<Vec<raw::Scalar>>>) -> Vec<Vec<String>> {
    // `unique: [a, b]` is one key of two columns, as it is in Pandera.
    let flat = !raw.is_empty() && raw.iter().all(|key| matches!(key, TextOr::Text(_)));
    let keys: Vec<Vec<String>> = raw.into_iter().map(TextOr::into_list).collect();
    if keys.iter().any(Vec::is_empty) {
        reader.error(Rule::InvalidValue, "unique", "a key under `unique` has no columns", "write `unique: [[a, b]]`");
    }
    if flat { vec![keys.concat()] } else { keys }
}

/// The columns of the primary key are neither nullable nor optional, and may not say that they are.
fn require_key_columns(reader: &mut Reader, columns_key: &str, table: &mut Table) {
    for (index, column) in
        table.columns.iter_mut().enumerate().filter(|(_, column)| table.primary_key.contains(&column.name))
    {
        let mut item = reader.item(columns_key, index);
        let says_nullable =
            ["nullable", "required"].into_iter().find(|key| column.nullable && item.node.get(key).is_some());
        if let Some(key) = says_nullable.or((column.optional == Some(true)).then_some("optional")) {
            let message = format!("`{}` is in the primary key, so it can be neither null nor absent", column.name);
            item.error(Rule::Contradiction, key, message, format!("remove `{key}`, or take the column out of the key"));
        }
        column.nullable = false;
        column.optional = column.default.is_some().then_some(false);
    }
}

fn csv(reader: &mut Reader, raw: RawCsv, metadata: &mut Metadata) -> CsvOptions {
    let RawCsv {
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
        rest,
    } = raw;
    reader.section_keys::<RawCsv>("csv", &rest, metadata);
    let null_values = match null_values {
        None => Vec::new(),
        Some(TextOr::Text(one)) => vec![one],
        // To YAML, a bare NULL is null. Here it is the text that was written.
        Some(TextOr::Full(many)) => {
            let written = |node: &Node| reader.diagnostics.source.text[node.span.start..node.span.end].to_owned();
            many.into_iter()
                .zip(reader.node.at("null_values").items())
                .map(|(text, node)| text.map_or_else(|| written(node), |text| text.0))
                .collect()
        }
    };
    let options = CsvOptions {
        delimiter: reader.parse("delimiter", delimiter, CsvOptions::parse_delimiter),
        quote: reader.parse("quote", quote, CsvOptions::parse_quote),
        escape: reader.parse("escape", escape, CsvOptions::parse_escape),
        comment: reader.parse("comment", comment, CsvOptions::parse_comment),
        header: reader.flag("header", header),
        decimal: reader.parse("decimal", decimal, CsvOptions::parse_decimal),
        encoding: reader.parse("encoding", encoding, CsvOptions::parse_encoding),
        skip_rows: reader.count("skip_rows", skip_rows),
        skip_footer: reader.count("skip_footer", skip_footer),
        null_values,
    };
    reader.diagnostics.accept(reader.node.at("delimiter").span, options.check_marks());
    options
}
