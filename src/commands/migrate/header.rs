//! The columns of the output, from the plan and from what the files have.

use super::plan::{Plan, Source};
use super::refusal::{Refusal, refuse};
use super::rewrite::Target;
use super::unfilled;
use crate::contract::ContractDocument;
use crate::contract::checklist::{Checklist, SlotId};
use crate::data::binding::Origin;
use crate::data::tables::inputs::DataInput;
use crate::data::{BoundFile, ReadOptions};
use crate::diagnostics::error::{Error, Result};
use crate::diff::Rule;
use crate::engine::local::output::Columns;

/// Refuses a file that is not of the old version, whose values would be read as absent.
pub fn survey(inputs: &[DataInput], list: &Checklist, read: &ReadOptions, wanted: &[bool]) -> Result<Columns> {
    let mut found = Columns::default();
    for input in inputs {
        let file = BoundFile::open(input, list, read)?;
        let binding = &file.binding;
        let is_misstored =
            |&slot: &SlotId| wanted[list.slots[slot].root] && matches!(binding.origins[slot], Origin::WrongType(_));
        let fault = match (binding.missing.first(), binding.repeated.first(), list.slot_ids().find(is_misstored)) {
            (Some(name), ..) => format!("it has no column `{name}`"),
            (_, Some(name), _) => format!("it has two columns named `{name}`"),
            (.., Some(slot)) => {
                format!("`{}` is stored as another type, which --coerce would cast", list.slots[slot].path)
            }
            _ => {
                found.add(&file);
                continue;
            }
        };
        let error = Error::data(format!("{}: this is not data of the old version: {fault}", input.input.name));
        return Err(error.help("the order is `cvc migrate OLD NEW DATA`; `cvc validate OLD DATA` says more"));
    }
    Ok(found)
}

/// The new version's columns in its order, and then those that neither version declares.
pub fn targets(plan: &Plan, found: &Columns, contract: &ContractDocument) -> Result<Vec<Target>> {
    let undeclared = found.all.iter().enumerate().filter(|(_, column)| column.root.is_none());
    let mut undeclared: hashbrown::HashMap<&str, usize> =
        undeclared.map(|(place, column)| (column.name.as_str(), place)).collect();
    let present: hashbrown::HashSet<usize> =
        found.all.iter().filter_map(|column| column.root).map(SlotId::index).collect();
    let mut dropped: Vec<_> = plan.unread().filter(|(position, _)| present.contains(position)).map(|it| it.1).collect();
    let (mut targets, mut refusals) = (Vec::new(), Vec::new());
    for (root, (column, source)) in plan.new.columns.iter().zip(&plan.sources).enumerate() {
        let (name, in_data) = (&column.name, undeclared.remove(column.data_name()));
        let has_values = match source {
            Source::Column(place) => present.contains(place),
            Source::Expression(..) | Source::Merged(..) => true,
            Source::New => false,
        };
        let stays_empty = matches!(source, Source::New) && in_data.is_none() && column.default.is_none();
        if stays_empty && let Some(refusal) = unfilled::of_a_dropped_type(column, name, &mut dropped) {
            refusals.push(refusal);
            continue;
        }
        let mut refuse = |message: String, help: String| {
            refusals.push(Refusal::new(Rule::MandatoryColumnAdded, name, message, help))
        };
        match in_data {
            Some(_) if has_values => refuse(
                format!("the data already has a column `{name}`, which the old version does not declare"),
                "declare it in the old version, so that migrating it is a decision and not an accident".into(),
            ),
            _ if has_values || in_data.is_some() || column.default.is_some() || column.nullable => {
                targets.push(Target::Declared(root, in_data));
            }
            _ if column.may_be_absent() => {}
            _ => refuse(
                format!("`{name}` is mandatory, and the data has nothing to fill it with"),
                format!("add `default: VALUE` or `migrate: EXPRESSION` to `{name}`"),
            ),
        }
    }
    if !refusals.is_empty() {
        return Err(refuse(contract, plan.new, refusals));
    }
    let mut carried: Vec<usize> = undeclared.into_values().collect();
    carried.sort_unstable();
    targets.extend(carried.into_iter().map(Target::Carried));
    Ok(targets)
}
