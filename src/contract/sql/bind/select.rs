//! One `SELECT`, in the order in which SQL applies its clauses.

use std::collections::HashSet;

use sqlparser::ast::{self, Distinct, GroupByExpr, SelectItem, SelectItemQualifiedWildcardKind, Spanned};

use super::aggregates::WHOLE_PARTITION;
use super::from::{self, as_key, ids};
use super::query::{Limit, Relation, top};
use super::scope::{self, Clause, Named, Scope};
use super::subquery::Pending;
use super::{Binder, Bound, boolean, coerce, integer, null, operators};
use crate::contract::sql::{
    Aggregate, ColumnId, Comparison, Computed, Expr, ExprKind, OverWindow, Plan, Problem, SortKey, SqlType, WindowCall,
    WindowFunction,
};

pub struct Selected {
    pub relation: Relation,
    /// The conditions of a subquery's `WHERE` that read the query around it. They are not applied yet, and the
    /// relation's plan has the columns that they need.
    pub correlated: Vec<Expr>,
    /// For a correlated aggregate without `GROUP BY`, which gives a row even where nothing matches.
    pub without_match: Option<WithoutMatch>,
}

pub struct WithoutMatch {
    /// A column that is true in every row of the relation.
    pub matched: Expr,
    /// The first column's value over no rows.
    pub value: Expr,
}

/// The clauses of a `SELECT`, bound over the columns of its `FROM`.
struct Clauses {
    outputs: Vec<Named>,
    conditions: Vec<Expr>,
    keys: Vec<Expr>,
    having: Option<Expr>,
    qualify: Option<Expr>,
    order: Vec<SortKey>,
    distinct: bool,
}

impl Binder<'_> {
    /// With `correlates`, the conditions that read an outer query are handed back where a join can apply them.
    pub(super) fn select(
        &mut self,
        syntax: &ast::Select,
        order: Option<&ast::OrderBy>,
        mut limit: Limit,
        correlates: bool,
    ) -> Bound<Selected> {
        let ast::Select {
            select_token: _,
            optimizer_hints: _,
            top_before_distinct: _,
            window_before_qualify: _,
            flavor: _,
            distinct: _,
            projection: _,
            selection: _,
            group_by: _,
            having: _,
            qualify: _,
            select_modifiers: None,
            exclude: None,
            into: None,
            prewhere: None,
            value_table_mode: None,
            top: first,
            from,
            named_window,
            lateral_views,
            connect_by,
            cluster_by,
            distribute_by,
            sort_by,
        } = syntax
        else {
            return Err(self.unsupported(syntax));
        };
        if lateral_views.len() + connect_by.len() + cluster_by.len() + distribute_by.len() + sort_by.len() > 0 {
            return Err(self.unsupported(syntax));
        }
        match first {
            Some(ast::Top { with_ties: false, percent: false, quantity: Some(ast::TopQuantity::Constant(count)) }) => {
                limit.count = Some(*count);
            }
            Some(_) => return Err(self.unsupported(syntax)),
            None => {}
        }
        let Relation { plan, columns } = self.from(from)?;
        self.inside(Scope { named_windows: named_window.clone(), ..Scope::of(columns) }, |binder| {
            let clauses = binder.clauses(syntax, order)?;
            binder.plan_select(plan, clauses, limit, correlates)
        })
    }

    fn clauses(&mut self, syntax: &ast::Select, order: Option<&ast::OrderBy>) -> Bound<Clauses> {
        let mut outputs = Vec::new();
        for item in &syntax.projection {
            outputs.extend(self.within(Clause::Output, |binder| binder.select_item(item))?);
        }
        let mut condition = |clause: Clause, syntax: &Option<ast::Expr>| {
            syntax.as_ref().map(|syntax| self.within(clause, |binder| binder.condition(syntax))).transpose()
        };
        let conditions = condition(Clause::Row, &syntax.selection)?.map(Expr::into_conjuncts).unwrap_or_default();
        let (having, mut qualify) =
            (condition(Clause::Group, &syntax.having)?, condition(Clause::Output, &syntax.qualify)?);
        let keys = self.group_keys(&syntax.group_by, &outputs)?;
        let order = self.order_by(order, &outputs)?;
        if let Some(Distinct::On(keys)) = &syntax.distinct {
            if qualify.is_some() {
                return Err(self.unsupported(syntax));
            }
            let partition = keys.iter().map(|key| self.output_or_expression(key, &outputs)).collect::<Bound<_>>()?;
            let function = OverWindow::Function(WindowFunction::RowNumber, Vec::new());
            let call =
                WindowCall { function, partition, order: order.clone(), frame: WHOLE_PARTITION, ty: SqlType::Integer };
            qualify = Some(operators::compare(Comparison::Equal, self.window_column(call), integer(1))?);
        }
        Ok(Clauses {
            outputs,
            conditions,
            keys,
            having,
            qualify,
            order,
            distinct: syntax.distinct == Some(Distinct::Distinct),
        })
    }

    fn select_item(&mut self, item: &SelectItem) -> Bound<Vec<Named>> {
        let (mut columns, options): (Vec<Named>, _) = match item {
            SelectItem::ExprWithAlias { expr, alias } => {
                let named = Named::new(&alias.value, self.expression(expr)?);
                self.scope.aliases.push(named.clone());
                return Ok(vec![named]);
            }
            SelectItem::UnnamedExpr(expr) => {
                let name = match expr {
                    ast::Expr::Identifier(name) => name.value.clone(),
                    ast::Expr::CompoundIdentifier(parts) => {
                        parts.last().map(|name| name.value.clone()).unwrap_or_default()
                    }
                    other => other.to_string(),
                };
                return Ok(vec![Named::new(&name, self.expression(expr)?)]);
            }
            SelectItem::Wildcard(options) => {
                (self.scope.columns.iter().filter(|named| !named.needs_table).cloned().collect(), options)
            }
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
                (self.all_columns_of(name)?, options)
            }
            _ => return Err(self.unsupported(item)),
        };
        if options.opt_ilike.is_some() || options.opt_rename.is_some() || options.opt_alias.is_some() {
            return Err(self.unsupported(item));
        }
        columns.iter_mut().for_each(|named| named.needs_table = false);
        let excluded = match &options.opt_exclude {
            Some(ast::ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ast::ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        let excepted = options
            .opt_except
            .iter()
            .flat_map(|except| [&except.first_element].into_iter().chain(&except.additional_elements));
        for name in excluded.iter().filter_map(|name| name.0.last()?.as_ident()).chain(excepted) {
            let position = self.position_of(&columns, None, name)?.ok_or_else(|| self.unsupported(item))?;
            columns.remove(position);
        }
        for replacement in options.opt_replace.iter().flat_map(|replace| &replace.items) {
            let position =
                self.position_of(&columns, None, &replacement.column_name)?.ok_or_else(|| self.unsupported(item))?;
            columns[position].value = self.expression(&replacement.expr)?;
        }
        Ok(columns)
    }

    /// `table.*`, or the fields of a struct.
    fn all_columns_of(&mut self, name: &ast::ObjectName) -> Bound<Vec<Named>> {
        let parts: Vec<ast::Ident> = name.0.iter().filter_map(|part| part.as_ident().cloned()).collect();
        let table = parts.last().ok_or_else(|| self.unsupported(name))?;
        let columns: Vec<Named> =
            self.scope.columns.iter().filter(|named| named.is_of(&table.value)).cloned().collect();
        if !columns.is_empty() {
            return Ok(columns);
        }
        let (value, span) = (self.name(&parts)?, self.span(name.span()));
        let SqlType::Struct(fields) = &value.ty else { return Err(self.unsupported(name)) };
        fields
            .iter()
            .map(|field| Ok(Named::new(&field.name, scope::field(self.copy(&value)?, &field.name, span)?)))
            .collect()
    }

    fn group_keys(&mut self, syntax: &GroupByExpr, outputs: &[Named]) -> Bound<Vec<Expr>> {
        match syntax {
            GroupByExpr::All(modifiers) if modifiers.is_empty() => {
                let is_aggregate = |column: &ColumnId| self.scope.aggregates.iter().any(|call| call.id == *column);
                let keys = outputs.iter().map(|named| named.value.clone());
                let keys =
                    keys.filter(|value| !value.columns().is_empty() && !value.columns().iter().any(is_aggregate));
                keys.map(coerce::comparable).collect()
            }
            GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => {
                let keys = keys.iter().flat_map(|key| {
                    if let ast::Expr::Tuple(parts) = key { &parts[..] } else { std::slice::from_ref(key) }
                });
                // Here a column of the table comes before an alias of the same name.
                let bind = |key: &ast::Expr| match key {
                    ast::Expr::Value(_) => self.output_or_expression(key, outputs),
                    _ => coerce::comparable(self.expression(key)?),
                };
                keys.map(bind).collect()
            }
            _ => Err(self.unsupported(syntax)),
        }
    }

    fn plan_select(&mut self, mut plan: Plan, mut clauses: Clauses, limit: Limit, correlates: bool) -> Bound<Selected> {
        let is_grouped = !clauses.keys.is_empty() || !self.scope.aggregates.is_empty() || clauses.having.is_some();
        let is_one_group = is_grouped && clauses.keys.is_empty();
        let mut own = ids(&plan);
        own.extend(self.scope.pending.iter().flat_map(Pending::gives));
        // What compares a row with other rows would see the wrong ones if a condition were applied after it.
        let spans_rows = self.scope.pending.iter().any(|pending| !matches!(pending, Pending::Subquery(_)));
        let correlates =
            correlates && !spans_rows && limit == Limit::default() && !(is_one_group && clauses.having.is_some());
        let mut correlated = Vec::new();
        for condition in std::mem::take(&mut clauses.conditions) {
            plan = self.attach(plan, &[&condition], false)?;
            if correlates && condition.columns().iter().any(|column| !own.contains(column)) {
                correlated.push(condition);
            } else {
                plan = from::filter(plan, condition)?;
            }
        }
        let mut without_match = None;
        if is_grouped {
            // A correlated aggregate is computed for every value of what it is correlated by.
            for condition in &mut correlated {
                let key = as_key(condition, &own)?;
                let key = key.ok_or_else(|| {
                    Problem::unsupported(condition.span, "an aggregate that is correlated by more than equalities")
                })?;
                clauses.keys.push(key.right.clone());
                let comparison = if key.nulls_match { Comparison::Same } else { Comparison::Equal };
                *condition =
                    Expr::new(ExprKind::Compare(comparison, key.left.into(), key.right.into()), SqlType::Boolean);
            }
            if is_one_group && !correlated.is_empty() {
                without_match = clauses.outputs.first().map(|first| self.over_no_rows(first.value.clone()));
            }
            plan = self.group(plan, &mut clauses, &mut correlated)?;
        }
        let Clauses { mut outputs, qualify, order, distinct, .. } = clauses;
        let late = outputs.iter().map(|named| &named.value).chain(&qualify).chain(order.iter().map(|key| &key.value));
        plan = self.attach(plan, &late.collect::<Vec<_>>(), true)?;
        if let Some(condition) = qualify {
            plan = Plan::Filter { input: plan.into(), condition };
        }
        outputs.extend(without_match.iter().map(|_| Named::new("", boolean(true))));
        let mut relation = self.output(Relation { plan, columns: outputs }, distinct, order, limit, &correlated)?;
        let matched = without_match.as_ref().and_then(|_| relation.columns.pop());
        let without_match =
            matched.zip(without_match).map(|(matched, value)| WithoutMatch { matched: matched.value, value });
        Ok(Selected { relation, correlated, without_match })
    }

    /// `DISTINCT`, the order and the limit, and the select list with the columns that `correlated` needs after it.
    fn output(
        &mut self,
        relation: Relation,
        distinct: bool,
        mut order: Vec<SortKey>,
        limit: Limit,
        correlated: &[Expr],
    ) -> Bound<Relation> {
        let needed: HashSet<ColumnId> = correlated.iter().flat_map(Expr::columns).collect();
        let kept = relation.plan.columns().into_iter().filter(|column| needed.contains(&column.id));
        let kept: Vec<_> =
            kept.map(|column| Computed { id: column.id, value: super::column(column.id, column.ty, false) }).collect();
        if !distinct {
            let mut relation =
                self.project(Relation { plan: top(relation.plan, order, limit), columns: relation.columns });
            if let Plan::Project { columns, .. } = &mut relation.plan {
                columns.extend(kept);
            }
            return Ok(relation);
        }
        let (mut columns, mut keys) = (relation.columns, Vec::new());
        for named in &mut columns {
            let (id, value) = self.column_for(&named.value);
            keys.push(Computed { id, value: coerce::comparable(std::mem::replace(&mut named.value, value))? });
        }
        for key in &mut order {
            replace_keys(&mut key.value, &keys);
        }
        keys.extend(kept);
        let plan = Plan::Aggregate { input: relation.plan.into(), keys, aggregates: Vec::new() };
        Ok(Relation { plan: top(plan, order, limit), columns })
    }

    /// Groups the rows, after which the later clauses read the keys and the aggregates.
    fn group(&mut self, plan: Plan, clauses: &mut Clauses, correlated: &mut [Expr]) -> Bound<Plan> {
        let aggregates = std::mem::take(&mut self.scope.aggregates);
        let early = clauses.keys.iter().chain(aggregates.iter().flat_map(|call| call.value.expressions()));
        let plan = self.attach(plan, &early.collect::<Vec<_>>(), false)?;
        let keys: Vec<_> = clauses.keys.drain(..).map(|value| Computed { id: self.new_column(), value }).collect();
        let ungrouped = ids(&plan);
        let late = clauses
            .outputs
            .iter_mut()
            .map(|named| &mut named.value)
            .chain(&mut clauses.having)
            .chain(&mut clauses.qualify);
        let late = late.chain(clauses.order.iter_mut().map(|key| &mut key.value)).chain(correlated);
        for expr in late.chain(self.scope.pending.iter_mut().flat_map(Pending::expressions_mut)) {
            replace_keys(expr, &keys);
            if let Some(stray) = expr
                .walk()
                .into_iter()
                .find(|part| matches!(part.kind, ExprKind::Column(id) if ungrouped.contains(&id)))
            {
                let name = self
                    .scope
                    .columns
                    .iter()
                    .find(|named| named.value.columns() == stray.columns())
                    .map_or("*", |named| &named.name);
                let message = format!("`{name}` is neither grouped nor inside an aggregate");
                return Err(Problem::mistake(
                    stray.span,
                    message,
                    "add it to GROUP BY, or use an aggregate such as max(…)",
                ));
            }
        }
        let mut plan = Plan::Aggregate { input: plan.into(), keys, aggregates };
        if let Some(condition) = clauses.having.take() {
            plan = Plan::Filter { input: self.attach(plan, &[&condition], false)?.into(), condition };
        }
        Ok(plan)
    }

    /// `value` with what each aggregate gives for no rows in its place.
    fn over_no_rows(&self, mut value: Expr) -> Expr {
        let mut pending = vec![&mut value];
        while let Some(part) = pending.pop() {
            match self.scope.aggregates.iter().find(|call| part.kind == ExprKind::Column(call.id)) {
                Some(call) if call.value.function == Aggregate::Count => *part = integer(0),
                Some(call) => *part = null(call.value.ty.clone()),
                None => pending.extend(part.operands_mut()),
            }
        }
        value
    }
}

/// Makes each part of `expr` that is one of the keys read that key's column.
fn replace_keys(expr: &mut Expr, keys: &[Computed<Expr>]) {
    match keys.iter().find(|key| key.value == *expr && expr.as_literal().is_none()) {
        Some(key) => expr.kind = ExprKind::Column(key.id),
        None => expr.operands_mut().into_iter().for_each(|operand| replace_keys(operand, keys)),
    }
}
