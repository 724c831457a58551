//! `FROM`: tables, subqueries and joins, and the conditions of `WHERE` that belong to a join.

use std::collections::HashSet;

use sqlparser::ast::{self, Ident, JoinConstraint, JoinOperator, Spanned, TableFactor};

use super::query::Relation;
use super::scope::{Named, Scope};
use super::{Binder, Bound, arguments, calls, coerce, column, not, operators};
use crate::contract::sql::signatures::Parameter;
use crate::contract::sql::{
    ColumnId, Comparison, Expr, ExprKind, Join, JoinKey, JoinKind, Plan, PlanColumn, Problem, SqlType, Taken,
};

impl Binder<'_> {
    pub(super) fn from(&mut self, tables: &[ast::TableWithJoins]) -> Bound<Relation> {
        let mut all: Option<Relation> = None;
        for table in tables {
            all = Some(match all {
                // A list is unnested beside the rows that hold it.
                Some(left) if matches!(table.relation, TableFactor::UNNEST { .. }) => {
                    let unnested = self.unnest(left, &table.relation)?;
                    table.joins.iter().try_fold(unnested, |left, join| self.join(left, join))?
                }
                Some(left) => {
                    let right = self.joined(table)?;
                    let plan = join(JoinKind::Inner, left.plan, right.plan, Vec::new())?;
                    Relation { plan: Plan::Join(plan.into()), columns: [left.columns, right.columns].concat() }
                }
                None => self.joined(table)?,
            });
        }
        Ok(all.unwrap_or(Relation { plan: Plan::OneRow, columns: Vec::new() }))
    }

    fn joined(&mut self, table: &ast::TableWithJoins) -> Bound<Relation> {
        let first = self.table(&table.relation)?;
        table.joins.iter().try_fold(first, |left, join| self.join(left, join))
    }

    fn table(&mut self, syntax: &TableFactor) -> Bound<Relation> {
        let (mut relation, alias) = match syntax {
            TableFactor::Table {
                name,
                alias,
                args: None,
                version: None,
                sample: None,
                json_path: None,
                partitions,
                ..
            } if partitions.is_empty() => (self.named_table(name)?, alias),
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => (self.query(subquery)?, alias),
            TableFactor::NestedJoin { table_with_joins, alias } => (self.joined(table_with_joins)?, alias),
            TableFactor::UNNEST { .. } => {
                return self.unnest(Relation { plan: Plan::OneRow, columns: Vec::new() }, syntax);
            }
            _ => return Err(self.unsupported(syntax)),
        };
        self.apply_alias(&mut relation.columns, alias.as_ref())?;
        Ok(relation)
    }

    pub(super) fn apply_alias(&self, columns: &mut [Named], alias: Option<&ast::TableAlias>) -> Bound<()> {
        let Some(alias) = alias else { return Ok(()) };
        if alias.columns.len() > columns.len() {
            let message = format!("`{}` names {} columns of {}", alias.name, alias.columns.len(), columns.len());
            return Err(Problem::mistake(self.span(alias.name.span), message, "name no more than there are"));
        }
        columns.iter_mut().for_each(|named| named.table.clone_from(&alias.name.value));
        for (named, renamed) in columns.iter_mut().zip(&alias.columns) {
            (named.name, named.data_name) = (renamed.name.value.clone(), renamed.name.value.clone());
        }
        Ok(())
    }

    fn named_table(&mut self, syntax: &ast::ObjectName) -> Bound<Relation> {
        let parts: Vec<&str> = syntax.0.iter().filter_map(|part| Some(part.as_ident()?.value.as_str())).collect();
        let (name, span) = (parts.last().copied().unwrap_or_default(), self.span(syntax.span()));
        let definition =
            self.defined.iter().rfind(|defined| parts.len() == 1 && defined.name.eq_ignore_ascii_case(name));
        if let Some(definition) = definition.cloned() {
            return Ok(self.read_definition(&definition));
        }
        let schema = self.catalog.and_then(|catalog| catalog(name)).ok_or_else(|| {
            let message = format!("it reads `{name}`, which is not a table under test; it needs --ref {name}=FILE");
            Problem::needs_data(span, message, "give its data with --ref")
        })?;
        // A table's schema is otherwise ignored, which would make one table of `staging.orders` and `orders`.
        let full_name = parts.join(".").to_lowercase();
        let is_namesake =
            |other: &&String| **other != full_name && other.rsplit('.').next() == full_name.rsplit('.').next();
        if let Some(other) = self.full_names.iter().find(is_namesake) {
            let message = format!("it reads both `{other}` and `{full_name}`, and the data is only one of them");
            return Err(Problem { message, ..Problem::unsupported(span, "") });
        }
        self.full_names.push(full_name);
        let (mut columns, mut taken) = (Vec::new(), Vec::new());
        for (source, field) in schema.columns.iter().enumerate() {
            let id = self.new_column();
            columns.push(Named::of_field(field, id, name));
            taken.push(Taken { column: PlanColumn { id, ty: field.ty.clone() }, source });
        }
        let table = self.tables.iter().position(|known| known.name == schema.name).unwrap_or_else(|| {
            self.tables.push(schema);
            self.tables.len() - 1
        });
        Ok(Relation { plan: Plan::Scan { table, columns: taken }, columns })
    }

    fn unnest(&mut self, mut left: Relation, syntax: &TableFactor) -> Bound<Relation> {
        let TableFactor::UNNEST { alias, array_exprs, with_offset: false, with_ordinality: false, .. } = syntax else {
            return Err(self.unsupported(syntax));
        };
        let [list] = &array_exprs[..] else { return Err(self.unsupported(syntax)) };
        let list = self.inside(Scope::of(left.columns.clone()), |binder| binder.expression(list))?;
        let (list, element, value) = self.elements_of(list)?;
        let mut named = [Named::new(alias.as_ref().map_or("unnest", |alias| &alias.name.value), value)];
        self.apply_alias(&mut named, alias.as_ref())?;
        left.columns.extend(named);
        Ok(Relation { plan: Plan::Unnest { input: left.plan.into(), list, element }, columns: left.columns })
    }

    /// The list, a new column for its elements, and an expression that reads that.
    pub(super) fn elements_of(&mut self, list: Expr) -> Bound<(Expr, PlanColumn, Expr)> {
        let list = arguments::argument(Parameter::List, list, "`unnest`")?;
        let ty = if let SqlType::List(item) = &list.ty { (**item).clone() } else { SqlType::Null };
        let id = self.new_column();
        let value = column(id, ty.clone(), list.sensitive);
        Ok((list, PlanColumn { id, ty }, value))
    }

    fn join(&mut self, mut left: Relation, syntax: &ast::Join) -> Bound<Relation> {
        use JoinOperator as J;
        let (kind, constraint) = match &syntax.join_operator {
            J::Join(on) | J::Inner(on) | J::CrossJoin(on) => (JoinKind::Inner, on),
            J::Left(on) | J::LeftOuter(on) => (JoinKind::Left, on),
            J::Right(on) | J::RightOuter(on) => (JoinKind::Right, on),
            J::FullOuter(on) => (JoinKind::Full, on),
            J::Semi(on) | J::LeftSemi(on) | J::RightSemi(on) | J::Anti(on) | J::LeftAnti(on) | J::RightAnti(on) => {
                (JoinKind::Exists { result: self.new_column() }, on)
            }
            _ => return Err(self.unsupported(syntax)),
        };
        if let TableFactor::UNNEST { .. } = syntax.relation {
            let is_plain = kind == JoinKind::Inner
                && (*constraint == JoinConstraint::None || syntax.to_string().to_lowercase().ends_with("on true"));
            return if is_plain { self.unnest(left, &syntax.relation) } else { Err(self.unsupported(syntax)) };
        }
        let mut right = self.table(&syntax.relation)?;
        if matches!(syntax.join_operator, J::RightSemi(_) | J::RightAnti(_)) {
            std::mem::swap(&mut left, &mut right);
        }
        let mut columns = [left.columns.as_slice(), &right.columns].concat();
        let conditions = match constraint {
            JoinConstraint::None => Vec::new(),
            JoinConstraint::On(condition) => {
                let (condition, subqueries) = self.inside(Scope::of(columns.clone()), |binder| {
                    Ok((binder.condition(condition)?, std::mem::take(&mut binder.scope.pending)))
                })?;
                // A subquery in the condition joins the side whose columns it reads.
                for subquery in subqueries {
                    let reads_right = ids(&right.plan).iter().any(|id| subquery.reads().contains(id));
                    let side = if reads_right { &mut right.plan } else { &mut left.plan };
                    *side = subquery.attached_to(std::mem::replace(side, Plan::OneRow));
                }
                condition.into_conjuncts()
            }
            JoinConstraint::Using(names) => {
                let names: Vec<Ident> = names.iter().filter_map(|name| name.0.last()?.as_ident().cloned()).collect();
                self.using(&names, &kind, &mut columns, left.columns.len())?
            }
            JoinConstraint::Natural => {
                let is_shared = |own: &&Named| {
                    !own.needs_table && right.columns.iter().any(|other| other.name.eq_ignore_ascii_case(&own.name))
                };
                let names: Vec<Ident> =
                    left.columns.iter().filter(is_shared).map(|own| Ident::new(&own.name)).collect();
                self.using(&names, &kind, &mut columns, left.columns.len())?
            }
        };
        let plan = Plan::Join(join(kind.clone(), left.plan, right.plan, conditions)?.into());
        let JoinKind::Exists { result } = kind else { return Ok(Relation { plan, columns }) };
        let found = column(result, SqlType::Boolean, false);
        let is_anti = matches!(syntax.join_operator, J::Anti(_) | J::LeftAnti(_) | J::RightAnti(_));
        Ok(Relation {
            plan: Plan::Filter { input: plan.into(), condition: if is_anti { not(found) } else { found } },
            columns: left.columns,
        })
    }

    /// The conditions of `USING`. Each of its columns is then one in `columns`, of which the first `split` are the left's.
    fn using(&mut self, names: &[Ident], kind: &JoinKind, columns: &mut Vec<Named>, split: usize) -> Bound<Vec<Expr>> {
        let (mut conditions, mut merged) = (Vec::new(), Vec::new());
        for name in names {
            let mut sides = Vec::new();
            for side in [0..split, split..columns.len()] {
                let missing = || {
                    Problem::mistake(
                        self.span(name.span),
                        format!("`{}` is not on both sides", name.value),
                        "join with ON",
                    )
                };
                let position = side.start + self.position_of(&columns[side], None, name)?.ok_or_else(missing)?;
                columns[position].needs_table = true;
                sides.push(self.copy(&columns[position].value)?);
            }
            conditions.push(operators::compare(Comparison::Equal, sides[0].clone(), sides[1].clone())?);
            let value = match kind {
                JoinKind::Full => calls::named("coalesce", sides)?,
                JoinKind::Right => sides.remove(1),
                _ => sides.remove(0),
            };
            merged.push(Named::new(&name.value, value));
        }
        columns.splice(..0, merged);
        Ok(conditions)
    }
}

pub fn ids(plan: &Plan) -> HashSet<ColumnId> {
    plan.columns().iter().map(|column| column.id).collect()
}

/// A join whose equalities between the two sides are keys, so that it need not try every pair of rows.
pub fn join(kind: JoinKind, left: Plan, right: Plan, conditions: Vec<Expr>) -> Bound<Join> {
    let mut join = Join { kind, left, right, keys: Vec::new(), condition: None };
    conditions.into_iter().try_for_each(|condition| add_condition(&mut join, condition))?;
    Ok(join)
}

fn add_condition(join: &mut Join, condition: Expr) -> Bound<()> {
    match as_key(&condition, &ids(&join.right))? {
        Some(key) => join.keys.push(key),
        None => join.condition = Expr::all(join.condition.take().into_iter().chain([condition])),
    }
    Ok(())
}

/// The condition as a key, if it equates something of the `right` columns alone with something that reads none of them.
pub fn as_key(condition: &Expr, right: &HashSet<ColumnId>) -> Bound<Option<JoinKey>> {
    let ExprKind::Compare(comparison @ (Comparison::Equal | Comparison::Same), one, other) = &condition.kind else {
        return Ok(None);
    };
    let is_only = |side: &Expr, of_right: bool| {
        let columns = side.columns();
        !columns.is_empty() && columns.iter().all(|column| right.contains(column) == of_right)
    };
    let pair =
        [(one, other), (other, one)].into_iter().find(|(left, right)| is_only(left, false) && is_only(right, true));
    let Some((left, right)) = pair else { return Ok(None) };
    let mut sides = coerce::unify(vec![(**left).clone(), (**right).clone()])?.0;
    Ok(Some(JoinKey { right: sides.remove(1), left: sides.remove(0), nulls_match: *comparison == Comparison::Same }))
}

/// Applies one condition of `WHERE`, inside the inner joins of `plan` if it can.
pub fn filter(plan: Plan, condition: Expr) -> Bound<Plan> {
    // A cast may count on the join to have taken out the rows that it would fail on.
    let has_cast = condition
        .walk()
        .iter()
        .any(|part| matches!(part.kind, ExprKind::Cast { written: Some(_), .. }) && part.may_fault());
    let reads_only = |side: &Plan| {
        let own = ids(side);
        !has_cast && condition.columns().iter().all(|column| own.contains(column))
    };
    Ok(match plan {
        Plan::Join(mut join)
            if join.kind != JoinKind::Right && join.kind != JoinKind::Full && reads_only(&join.left) =>
        {
            join.left = filter(join.left, condition)?;
            Plan::Join(join)
        }
        Plan::Join(mut join) if join.kind == JoinKind::Inner => {
            if reads_only(&join.right) {
                join.right = filter(join.right, condition)?;
            } else {
                add_condition(&mut join, condition)?;
            }
            Plan::Join(join)
        }
        Plan::Filter { input, condition: earlier } if matches!(*input, Plan::Scan { .. } | Plan::With { .. }) => {
            Plan::Filter {
                input,
                condition: Expr::new(ExprKind::And(earlier.into(), condition.into()), SqlType::Boolean),
            }
        }
        plan => Plan::Filter { input: plan.into(), condition },
    })
}
