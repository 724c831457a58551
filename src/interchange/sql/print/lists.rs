//! Functions of lists. A list stays as it is stored, and each element is read as it is taken out.

use super::Printer;
use super::term::{Term, listed, unless_null};
use super::text::position;
use crate::contract::Type;
use crate::contract::sql::{Function, MAX_DIGITS, SqlType};
use crate::interchange::sql::Compiled;
use crate::interchange::sql::dialect::{Fold, Operation};

impl Printer<'_> {
    pub(super) fn list_call(&self, function: Function, operands: &[Term], ty: &SqlType) -> Compiled<Term> {
        if let (Function::MakeList, SqlType::List(item)) = (function, ty) {
            return Ok(Term::new(self.make_list(operands, item)?, ty.clone()));
        }
        let Some((list @ Term { ty: SqlType::List(item), .. }, others)) = operands.split_first() else {
            return Err(self.unexpected(function));
        };
        let name = self.new_name("element");
        let element = self.of_nested(name.clone(), item)?;
        let fold = |fold: Fold, value: &Term| {
            let ty = self.type_name(&value.ty, MAX_DIGITS).ok_or_else(|| self.unexpected(function))?;
            self.spell(Operation::OverList { fold, list: &list.sql, item: &name, value: &value.sql, ty: &ty })
        };
        let one_if = |condition: String| Term::integer(format!("CASE WHEN {condition} THEN 1 END"), 1);
        let sql = match (function, others) {
            (Function::ListLength, []) => {
                let length = self.dialect.item_count(&list.sql, Type::List);
                return Ok(Term::integer(unless_null(&[list], length), 10));
            }
            (Function::ListContains, [wanted]) => {
                let sides = self.alike(&[element, wanted.clone()]);
                let found = fold(Fold::Max, &one_if(format!("{} = {}", sides[0].sql, sides[1].sql)))?;
                unless_null(&[list, wanted], format!("({found} IS NOT NULL)"))
            }
            (Function::ListGet, [nth]) => {
                let position = unless_null(&[nth], format!("nullif({}, 0)", position(nth)));
                return self.of_nested(self.spell(Operation::ListGet { list: &list.sql, position: &position })?, item);
            }
            (Function::ListMin | Function::ListMax, []) if !matches!(**item, SqlType::Boolean | SqlType::Binary) => {
                fold(if function == Function::ListMin { Fold::Min } else { Fold::Max }, &element)?
            }
            (Function::ListSum, []) => fold(Fold::Sum, &element)?,
            (Function::ListMean, []) => {
                let count = fold(Fold::Sum, &one_if(format!("{} IS NOT NULL", element.sql)))?;
                format!("({} / {})", fold(Fold::Sum, &element)?, self.dialect.cast_to_double(&count))
            }
            (Function::ListReverse, []) => unless_null(&[list], self.spell(Operation::ListReverse(&list.sql))?),
            (Function::ListDistinct, []) => unless_null(&[list], self.spell(Operation::ListDistinct(&list.sql))?),
            (Function::ListJoin, [separator]) => unless_null(
                &[list, separator],
                format!("coalesce({}, '')", fold(Fold::Join(&separator.sql), &element)?),
            ),
            _ => return Err(self.unexpected(function)),
        };
        Ok(Term::new(sql, ty.clone()))
    }

    pub(super) fn make_list(&self, elements: &[Term], item: &SqlType) -> Compiled {
        self.check_element_type(item)?;
        self.spell(Operation::MakeList(&listed(elements)))
    }

    /// A time in a [`Term`] is not as it would be stored, so it would be misread when it is taken out again.
    pub(super) fn check_element_type(&self, item: &SqlType) -> Compiled<()> {
        match item {
            SqlType::Time | SqlType::Timestamp(_) | SqlType::Interval | SqlType::Months => {
                Err(self.cannot("a new list of times"))
            }
            _ => Ok(()),
        }
    }
}
