//! Matches a file's header to the contract's columns, by name, and notes every way they differ.

use std::collections::{HashMap, HashSet};
use std::ops::{Index, IndexMut};

use crate::contract::checklist::{Checklist, Slot, SlotId};
use crate::contract::{Column, Step, Type, UndeclaredColumns};
use crate::diagnostics::text::{REDACTED, counted};

/// A type as an engine's own schema has it.
pub trait Stored {
    fn meets(&self, declared: Type) -> bool;
    fn type_name(&self) -> String;
    /// The type that is reached from a nested one by a step.
    fn child(&self, step: Step, name: &str) -> Option<&Self>;
    /// The names of a struct's fields. Any other type has none.
    fn field_names(&self) -> Vec<&str>;
}

#[derive(Debug, Clone)]
pub struct HeaderColumn<T> {
    pub name: String,
    /// The type that a typed file stores it as.
    pub stored: Option<T>,
    /// For a Hive partition, the value in every row.
    pub partition: Option<Option<String>>,
    pub casts_to: CastsTo,
}

/// The declared types to which a database's column is cast cell by cell, because that database has no closer type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CastsTo {
    Nothing,
    UnsignedOrByte,
    ExactNumbers,
    Nested,
    Anything,
}

impl CastsTo {
    fn includes(self, declared: Type) -> bool {
        match self {
            CastsTo::Nothing => false,
            CastsTo::UnsignedOrByte => {
                matches!(declared, Type::Integer { signed: false, .. } | Type::Integer { bits: 8, .. })
            }
            CastsTo::ExactNumbers => matches!(declared, Type::Integer { .. } | Type::Decimal(_) | Type::Number),
            CastsTo::Nested => declared.is_nested(),
            CastsTo::Anything => true,
        }
    }
}

/// While a table's rows wait in a temporary Arrow file, the metadata of each field holds this.
#[cfg(feature = "data")]
impl CastsTo {
    const KEY: &str = "cvc.casts_to";

    pub fn mark(self, field: arrow_schema::Field) -> arrow_schema::Field {
        field.with_metadata(HashMap::from([(Self::KEY.to_owned(), format!("{self:?}"))]))
    }

    pub fn marked_on(field: &arrow_schema::Field) -> Self {
        let all = [Self::UnsignedOrByte, Self::ExactNumbers, Self::Nested, Self::Anything];
        let mark = field.metadata().get(Self::KEY);
        mark.and_then(|mark| all.into_iter().find(|it| format!("{it:?}") == *mark)).unwrap_or(Self::Nothing)
    }
}

impl<T> HeaderColumn<T> {
    pub fn new(name: String, stored: Option<T>) -> Self {
        Self { name, stored, partition: None, casts_to: CastsTo::Nothing }
    }
}

/// A column's position in one file's header, from 0. The next file may have the column elsewhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HeaderPosition(usize);

impl HeaderPosition {
    /// Each position of a header.
    pub fn all<T>(header: &[HeaderColumn<T>]) -> impl Iterator<Item = Self> + use<T> {
        (0..header.len()).map(HeaderPosition)
    }

    pub fn index(self) -> usize {
        self.0
    }
}

impl<T> Index<HeaderPosition> for [T] {
    type Output = T;

    fn index(&self, position: HeaderPosition) -> &T {
        &self[position.0]
    }
}

impl<T> Index<HeaderPosition> for Vec<T> {
    type Output = T;

    fn index(&self, position: HeaderPosition) -> &T {
        &self[position.0]
    }
}

impl<T> IndexMut<HeaderPosition> for Vec<T> {
    fn index_mut(&mut self, position: HeaderPosition) -> &mut T {
        &mut self[position.0]
    }
}

/// Where a slot's values come from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// Text, typed cell by cell.
    Text,
    /// An array whose stored type meets the declared one.
    Stored,
    Default,
    /// Stored as this other type, so that its values cannot be judged.
    WrongType(String),
    Absent,
    /// The column around it has no values to judge.
    Unreachable,
}

#[derive(Debug, Default)]
pub struct Binding {
    /// For each of the table's own columns, its position in the header.
    pub positions: Vec<Option<HeaderPosition>>,
    /// Where each slot's values come from.
    pub origins: Vec<Origin>,
    pub repeated: Vec<String>,
    pub undeclared: Vec<String>,
    pub misplaced: Vec<String>,
    pub missing: Vec<String>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

impl Binding {
    pub fn new<T: Stored>(header: &[HeaderColumn<T>], list: &Checklist, coerce: bool) -> Self {
        let columns = &list.table.columns;
        let mut binding = Binding { origins: vec![Origin::Unreachable; list.slots.len()], ..Binding::default() };
        let mut by_name: HashMap<&str, HeaderPosition> = HashMap::new();
        let mut repeated = HashSet::new();
        for (position, column) in HeaderPosition::all(header).zip(header) {
            if *by_name.entry(&column.name).or_insert(position) != position
                && !column.name.is_empty()
                && repeated.insert(&column.name)
            {
                binding.repeated.push(column.name.clone());
            }
        }
        binding.positions = columns.iter().map(|column| by_name.get(column.data_name()).copied()).collect();
        if !list.table.strict {
            binding.match_loosely(header, columns);
        }
        let taken: HashSet<&str> =
            binding.positions.iter().flatten().map(|&position| header[position].name.as_str()).collect();
        binding.undeclared =
            header.iter().map(|column| &column.name).filter(|name| !taken.contains(name.as_str())).cloned().collect();
        binding.find_misplaced(header, columns);
        let undeclared = UndeclaredColumns::new(&binding.undeclared);
        for root in list.roots() {
            let is_cast = |position: HeaderPosition| header[position].casts_to.includes(columns[root].domain.ty);
            let has_whole_decimals = |position: HeaderPosition| {
                header[position].stored.as_ref().is_some_and(|stored| is_whole_decimal(columns[root].domain.ty, stored))
            };
            let coerce = coerce
                || binding.positions[root].is_some_and(is_cast)
                || binding.positions[root].is_some_and(has_whole_decimals);
            match binding.positions[root].map(|position| header[position].stored.as_ref()) {
                None => binding.absent(list, root, taken.is_empty(), &undeclared),
                Some(Some(stored)) if !coerce || meets_throughout(stored, &list.slots, root) => {
                    binding.stored(list, root, stored)
                }
                Some(_) => binding.fill(&list.slots, root, Origin::Text),
            }
        }
        binding
    }

    /// A text file with none of the declared names may have no header, and then its "names" are a row's values.
    pub fn suspect_missing_header(&mut self, list: &Checklist, is_delimited: bool) {
        if self.positions.is_empty() || self.positions.iter().any(Option::is_some) {
            return;
        }
        let advice = if is_delimited {
            "; if that is data, add a header, or set `csv.header: false` or pass --no-header"
        } else {
            ""
        };
        self.warnings.push(format!("its first row has none of the declared names{advice}"));
        if list.table.columns.iter().any(Column::holds_sensitive) {
            self.undeclared.iter_mut().chain(&mut self.repeated).for_each(|name| *name = REDACTED.into());
            self.notes.clear();
        }
    }

    /// Without a header, a row that is wider than the contract may have gained a column anywhere.
    pub fn doubt_positions(&mut self) {
        if !self.undeclared.is_empty() {
            self.warnings.push(format!(
                "it has no header and {} more than the contract, whose columns were taken to come first",
                counted(self.undeclared.len() as u64, "column")
            ));
        }
    }

    /// Whether the file itself has none of the declared columns, whatever its folders add.
    pub fn has_no_declared_name<T>(&self, header: &[HeaderColumn<T>]) -> bool {
        self.positions.iter().flatten().all(|&position| header[position].partition.is_some())
    }

    pub fn has_values(&self, slot: SlotId) -> bool {
        matches!(self.origins[slot], Origin::Text | Origin::Stored | Origin::Default)
    }

    /// Why a slot has no values.
    pub fn gap(&self, list: &Checklist, file: &str, slot: SlotId) -> String {
        let Slot { path, parent, .. } = &list.slots[slot];
        match (&self.origins[slot], parent) {
            (Origin::WrongType(stored), _) => format!("`{path}` is stored as {stored} in {file}"),
            (Origin::Unreachable, Some((parent, _))) => self.gap(list, file, *parent),
            _ => format!("`{path}` is absent from {file}"),
        }
    }

    /// Headers that differ only in case or outer spaces. Two such for one column are a repeated name.
    fn match_loosely<T>(&mut self, header: &[HeaderColumn<T>], columns: &[Column]) {
        let loose = |name: &str| name.trim().to_lowercase();
        let taken: HashSet<HeaderPosition> = self.positions.iter().flatten().copied().collect();
        let mut free: HashMap<String, Vec<HeaderPosition>> = HashMap::new();
        HeaderPosition::all(header)
            .filter(|position| !taken.contains(position))
            .for_each(|position| free.entry(loose(&header[position].name)).or_default().push(position));
        for (column, position) in columns.iter().zip(&mut self.positions).filter(|(_, position)| position.is_none()) {
            let Some(found) = free.remove(&loose(column.data_name())) else { continue };
            *position = Some(found[0]);
            self.warnings.push(format!("the header `{}` is read as `{}`", header[found[0]].name, column.data_name()));
            if found.iter().any(|&other| header[other].name != header[found[0]].name) {
                self.repeated.push(column.data_name().into());
            }
        }
    }

    fn find_misplaced<T>(&mut self, header: &[HeaderColumn<T>], columns: &[Column]) {
        let in_file = |(column, position): (&'_ Column, &Option<HeaderPosition>)| {
            position
                .filter(|&position| header[position].partition.is_none())
                .map(|position| (position, column.name.clone()))
        };
        let declared: Vec<(HeaderPosition, String)> = columns.iter().zip(&self.positions).filter_map(in_file).collect();
        let mut found = declared.clone();
        found.sort();
        self.misplaced = found
            .into_iter()
            .zip(declared)
            .filter(|(found, declared)| found != declared)
            .map(|(found, _)| found.1)
            .collect();
    }

    fn fill(&mut self, slots: &[Slot], slot: SlotId, origin: Origin) {
        slots[slot].children.iter().for_each(|&child| self.fill(slots, child, origin.clone()));
        self.origins[slot] = origin;
    }

    fn absent(&mut self, list: &Checklist, slot: SlotId, none_found: bool, undeclared: &UndeclaredColumns) {
        let Slot { column, path, .. } = &list.slots[slot];
        let lookalike = undeclared.like(column).filter(|_| column.optional != Some(true));
        let is_in_classified = list.slots[slot].parent.is_some_and(|(parent, _)| list.slots[parent].classified);
        let lookalike = lookalike.map(|other| if is_in_classified { REDACTED } else { other });
        self.origins[slot] = Origin::Absent;
        if !column.may_be_absent() || none_found || lookalike.is_some() {
            self.missing.push(path.clone());
            self.notes
                .extend(lookalike.map(|other| format!("`{other}`, which looks like `{path}` under another name")));
        } else if let Some(default) = &column.default {
            let shown = if list.slots[slot].is_sensitive() { String::new() } else { format!(" {}", default.text) };
            self.notes.push(format!("no `{path}`, so its default{shown} fills it"));
            self.fill(&list.slots, slot, Origin::Default);
        } else {
            self.warnings.push(format!("the optional column `{path}` is absent, so its rules were not checked"));
        }
    }

    fn stored(&mut self, list: &Checklist, slot: SlotId, stored: &impl Stored) {
        let Slot { column, path, children, .. } = &list.slots[slot];
        if !stored.meets(column.domain.ty) {
            self.origins[slot] = Origin::WrongType(stored.type_name());
            return;
        }
        self.origins[slot] = Origin::Stored;
        let mut others = Vec::new();
        if !column.fields.is_empty() {
            let declared: HashSet<&str> = column.fields.iter().map(Column::data_name).collect();
            others =
                stored.field_names().into_iter().filter(|name| !declared.contains(name)).map(String::from).collect();
            self.undeclared.extend(others.iter().map(|name| Step::Field.path(path, name)));
        }
        let others = UndeclaredColumns::new(&others);
        for &child in children {
            match child_type(stored, &list.slots[child]) {
                Some(inner) => self.stored(list, child, inner),
                None => self.absent(list, child, false, &others),
            }
        }
    }
}

/// Whether integers stand for a decimal with no places, as in an export of `NUMBER(38,0)`. Each must then fit it.
fn is_whole_decimal(declared: Type, stored: &impl Stored) -> bool {
    matches!(declared, Type::Decimal(Some(digits)) if digits.scale == 0)
        && [true, false].into_iter().any(|signed| stored.meets(Type::Integer { signed, bits: 64 }))
}

fn child_type<'a, T: Stored>(stored: &'a T, child: &Slot) -> Option<&'a T> {
    stored.child(child.parent?.1, child.column.data_name())
}

fn meets_throughout(stored: &impl Stored, slots: &[Slot], slot: SlotId) -> bool {
    let inner_meets =
        |&child: &SlotId| child_type(stored, &slots[child]).is_none_or(|inner| meets_throughout(inner, slots, child));
    stored.meets(slots[slot].column.domain.ty) && slots[slot].children.iter().all(inner_meets)
}
