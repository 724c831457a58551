//! The columns of the rows that a run publishes: all that any of its files has, and those that defaults fill.

use std::collections::HashMap;

use arrow_schema::DataType;

use crate::contract::Type;
use crate::contract::checklist::SlotId;
use crate::data::BoundFile;
use crate::data::binding::{HeaderPosition, Origin};
use crate::data::write::layout::widen;

#[derive(Clone, Default)]
pub struct Columns {
    pub all: Vec<OutputColumn>,
    index_by_name: HashMap<String, usize>,
}

#[derive(Clone, PartialEq)]
pub struct OutputColumn {
    pub name: String,
    /// The contract's column, unless this one is undeclared.
    pub root: Option<SlotId>,
    /// A type that holds what the files have: text, or their stored type. `None` if none has it.
    pub original: Option<DataType>,
    /// Every file stores it whole, in a type that the contract accepts.
    pub stored_throughout: bool,
}

impl Columns {
    pub fn add(&mut self, file: &BoundFile) {
        for (name, root, position) in sources(file) {
            let index = *self.index_by_name.entry(name.clone()).or_insert(self.all.len());
            if index == self.all.len() {
                self.all.push(OutputColumn { name, root, original: None, stored_throughout: true });
            }
            let column = &mut self.all[index];
            widen(
                &mut column.original,
                position.map(|position| file.file.header[position].stored.clone().unwrap_or(DataType::Utf8)),
            );
            // Stored types that only text can unite, such as timestamps with and without a zone, are written as typed.
            let is_united = |root: SlotId| {
                column.original != Some(DataType::Utf8)
                    || matches!(file.list.slots[root].column.domain.ty, Type::String | Type::Any)
            };
            column.stored_throughout &= root.is_none_or(|root| is_stored_whole(file, root) && is_united(root));
        }
    }

    /// For each column, its position in this file's header. `None` if the file has a column that is not among these.
    pub fn positions_in(&self, file: &BoundFile) -> Option<Vec<Option<HeaderPosition>>> {
        let mut positions = vec![None; self.all.len()];
        for (name, _, position) in sources(file) {
            positions[*self.index_by_name.get(&name)?] = position;
        }
        Some(positions)
    }
}

fn is_stored_whole(file: &BoundFile, slot: SlotId) -> bool {
    !matches!(file.binding.origins[slot], Origin::Text | Origin::Default)
        && file.list.slots[slot].children.iter().all(|&child| is_stored_whole(file, child))
}

/// Each column's name in the output, the declared column that it is, and its position in the header.
fn sources(file: &BoundFile) -> Vec<(String, Option<SlotId>, Option<HeaderPosition>)> {
    let (columns, positions) = (&file.list.table.columns, &file.binding.positions);
    let roots: HashMap<HeaderPosition, SlotId> =
        file.list.roots().zip(positions).filter_map(|(root, position)| Some(((*position)?, root))).collect();
    let (mut sources, mut copies) = (Vec::new(), HashMap::new());
    for (position, column) in HeaderPosition::all(&file.file.header).zip(&file.file.header) {
        let root = roots.get(&position).copied();
        let name = root.map_or(column.name.as_str(), |root| columns[root].data_name());
        let copy = *copies.entry(name).and_modify(|copies| *copies += 1).or_insert(1);
        sources.push((if copy == 1 { name.to_owned() } else { format!("{name} ({copy})") }, root, Some(position)));
    }
    for root in file.list.roots().filter(|&root| file.binding.origins[root] == Origin::Default) {
        let later = sources.iter().position(|source| file.list.table.ordered && source.1 > Some(root));
        sources.insert(later.unwrap_or(sources.len()), (columns[root].data_name().to_owned(), Some(root), None));
    }
    sources
}
