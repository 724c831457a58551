//! The type of a source's column, in the same terms for every connection.

use crate::contract::{Column, Step, Type};
use crate::data::binding::Stored;
use crate::interchange::sql::Dialect;

#[derive(Clone)]
pub struct StoredType {
    /// `None` for a type that no contract can declare.
    pub ty: Option<Type>,
    name: String,
    /// It is the type of a column that has nothing but nulls.
    pub is_null: bool,
    /// The dialect whose wider integers pass for those that it lacks. Whether their values fit is measured.
    stand_ins: Option<Dialect>,
    children: Vec<(Step, String, StoredType)>,
}

impl StoredType {
    pub fn plain(ty: Type) -> Self {
        StoredType { ty: Some(ty), name: ty.pandera_name(), is_null: false, stand_ins: None, children: Vec::new() }
    }

    /// From a type of Arrow's or of Spark's.
    pub fn of<T: Stored>(stored: &T, contract_type: fn(&T) -> Option<Type>, stand_ins: Option<Dialect>) -> Self {
        let Some(ty) = contract_type(stored) else {
            let is_null = stored.meets(Type::Boolean);
            return StoredType { ty: None, name: stored.type_name(), is_null, stand_ins, children: Vec::new() };
        };
        let fields = stored.field_names().into_iter().map(|name| (Step::Field, name));
        let child = |(step, name): (Step, &str)| {
            Some((step, name.to_owned(), Self::of(stored.child(step, name)?, contract_type, stand_ins)))
        };
        let children = fields.chain([(Step::Keys, ""), (Step::Items, "")]).filter_map(child).collect();
        StoredType { stand_ins, children, ..Self::plain(ty) }
    }

    /// Fills in what a column's declaration leaves open, since SQL computes with a value as it is stored.
    pub fn narrow(&self, column: &mut Column) {
        let Some(ty) = self.ty.filter(|ty| column.domain.ty.holds(*ty)) else { return };
        if matches!(column.domain.ty, Type::Any | Type::Number | Type::Decimal(None)) {
            column.domain.ty = ty;
        }
        let has_fields = !column.fields.is_empty();
        for (step, name, child) in &self.children {
            let inner = match step {
                Step::Items => Some(&mut **column.items.get_or_insert_default()),
                Step::Keys => column.keys.as_deref_mut(),
                Step::Field if has_fields => column.fields.iter_mut().find(|field| field.data_name() == name),
                Step::Field => Some(column.fields.push_mut(Column { name: name.clone(), ..Column::default() })),
            };
            inner.into_iter().for_each(|inner| child.narrow(inner));
        }
    }
}

impl Stored for StoredType {
    fn meets(&self, declared: Type) -> bool {
        let stands_in = |stored| self.stand_ins.is_some_and(|dialect| dialect.stands_in(stored, declared));
        declared == Type::Any
            || self.is_null
            || self.ty.is_some_and(|stored| declared.holds(stored) || stands_in(stored))
    }

    fn type_name(&self) -> String {
        self.name.clone()
    }

    fn child(&self, step: Step, name: &str) -> Option<&Self> {
        let found = self.children.iter().find(|child| child.0 == step && (step != Step::Field || child.1 == name));
        if self.is_null { Some(self) } else { found.map(|(_, _, child)| child) }
    }

    fn field_names(&self) -> Vec<&str> {
        self.children.iter().filter(|child| child.0 == Step::Field).map(|child| child.1.as_str()).collect()
    }
}
