//! The starter contract as text. What is likely to last becomes a rule, and what was merely seen a comment.

use std::fmt::Write;

use super::guess::Guess;
use super::profile::Profile;
use super::{Measures, keys, personal};
use crate::contract::lint::publish::is_status;
use crate::contract::{Classification, Column, Table, Type};
use crate::diagnostics::text::{counted, grouped};
use crate::interchange::yaml::write::quoted;
use crate::interchange::{native, yaml};

const PERSONAL: &str = "classification: pii  # likely personal data, so none of its values are shown";

pub fn write(table: &Table, guesses: &[Guess], measures: &Measures, files: usize) -> String {
    let mut out = format!(
        "# A starter contract, inferred from {} in {}.\n\
         # Its rules held for that data: keep those that you mean to promise. Comments say what else was seen.\n\
         # `cvc lint --publish` lists what consumers will still need to know.\n\
         contract_version: 0.1.0\n\
         dataset: {}\n\
         # owner: {{team: ..., person: ..., email: ...}}\n\
         # description: ...\n\
         schema:\n",
        counted(measures.rows, "row"),
        counted(files as u64, "file"),
        quoted(&table.name),
    );
    let key = measures.keys.primary(measures.rows);
    for (at, (column, guess)) in table.columns.iter().zip(guesses).enumerate() {
        let mut lines = heading(column, Some(&column.name));
        let is_key = key.is_some_and(|key| key.contains(&at));
        let doubt = guess.doubt(&table.csv);
        lines.extend(doubt.iter().map(|why| format!("# Looks like {why}.")));
        lines.extend((guess.files < files).then(|| format!("optional: true  # in {} of {files} files", guess.files)));
        lines.extend(rules(column, &measures.profiles[at], measures.rows, doubt.is_none()));
        if !is_key && measures.rows > 1 && measures.keys.is_unique(at) && keys::is_identifier(&column.name) {
            lines.push("# unique: true  # no value repeats here".into());
        }
        lines.extend(inside(column));
        as_item(lines).iter().for_each(|line| _ = writeln!(out, "  {line}"));
    }
    let names = |key: &[usize]| key.iter().map(|&at| quoted(&table.columns[at].name)).collect::<Vec<_>>().join(", ");
    out += &match (key, &measures.keys.unproven) {
        (Some(key), _) => format!(
            "semantics:\n  primary_key: [{}]  # likely: never null and never repeated\n  # grain: one row per ...\n",
            names(key)
        ),
        (None, Some(key)) => format!(
            "# semantics:\n#   primary_key: [{}]  # unique in the first rows; too many to be sure\n",
            names(key)
        ),
        (None, None) => "# semantics:\n#   primary_key: [...]\n#   grain: one row per ...\n".into(),
    };
    if measures.rows == 0 {
        out += "sla:\n  row_count: {min: 0}  # the data has no rows\n";
    }
    let csv = native::write::csv(&table.csv);
    if !csv.as_object().is_some_and(serde_json::Map::is_empty) {
        out += &yaml::write::document(&serde_json::json!({"csv": csv}));
    }
    out
}

fn as_item(lines: Vec<String>) -> Vec<String> {
    lines.into_iter().enumerate().map(|(at, line)| format!("{} {line}", if at == 0 { '-' } else { ' ' })).collect()
}

fn heading(column: &Column, name: Option<&str>) -> Vec<String> {
    let mut lines = Vec::from_iter(name.map(|name| format!("name: {}", quoted(name))));
    lines.push(format!("type: {}", column.domain.ty));
    lines.extend(column.date_format.as_ref().map(|format| format!("format: {}", quoted(&format.text))));
    lines
}

fn nested(column: &Column, name: Option<&str>) -> Vec<String> {
    let classification = column.classification.map(|_| PERSONAL.to_owned());
    heading(column, name).into_iter().chain(classification).chain(inside(column)).collect()
}

fn inside(column: &Column) -> Vec<String> {
    let field = |column: &Column, name: &str| as_item(nested(column, Some(name)));
    let (key, lines): (_, Vec<String>) = match (&column.keys, &column.items) {
        (Some(keys), Some(values)) => ("fields:", [field(keys, "key"), field(values, "value")].concat()),
        (_, Some(items)) => ("items:", nested(items, None)),
        _ => ("fields:", column.fields.iter().flat_map(|own| field(own, &own.name)).collect()),
    };
    let key = (!lines.is_empty()).then(|| key.to_owned());
    key.into_iter().chain(lines.into_iter().map(|line| format!("  {line}"))).collect()
}

fn rules(column: &Column, profile: &Profile, rows: u64, may_list: bool) -> Vec<String> {
    let mut lines = vec![match profile.values {
        0 => "nullable: true  # no value was seen".into(),
        values if values == rows => "nullable: false".into(),
        values => {
            format!("nullable: true  # null in {} of {}", grouped(rows.saturating_sub(values)), counted(rows, "row"))
        }
    }];
    if column.classification == Some(Classification::Pii) || profile.looks_personal() && !column.holds_sensitive() {
        lines.push(PERSONAL.into());
        return lines;
    }
    if profile.all_uuids && profile.values > 1 {
        lines.push("format: uuid".into());
    } else if let Some(members) = enumeration(column, profile).filter(|_| may_list) {
        lines.push(format!(
            "allowed_values: [{}]  # every value seen; add any that this data lacks",
            members.join(", ")
        ));
    } else if let Some((least, most)) = profile.lengths {
        lines.push(format!("# Seen: {least} to {most} characters."));
    }
    if let Some((least, most)) = &profile.range {
        lines.push(format!("# Seen: {least} to {most}."));
    }
    if column.domain.ty == Type::Any && profile.values > 0 {
        lines.push("# Its values are of several types, or of one that a contract cannot name.".into());
    }
    lines
}

/// A few values that each recur are likely all that there are. A value seen once suggests others not yet seen.
fn enumeration(column: &Column, profile: &Profile) -> Option<Vec<String>> {
    let members = profile.members.as_ref().filter(|members| members.len() > 1)?;
    let (distinct, rarest) = (members.len() as u64, members.values().copied().min()?);
    let is_settled = match is_status(&column.name) {
        true => profile.values >= (3 * distinct).max(8),
        false => profile.values >= (5 * distinct).max(20) && rarest > 1 && !keys::is_identifier(&column.name),
    };
    let is_private =
        |text: &String| personal::looks_personal(text) || personal::could_be_a_name(text) && !is_status(&column.name);
    (is_settled && !members.keys().any(is_private)).then(|| members.keys().map(|member| quoted(member)).collect())
}
