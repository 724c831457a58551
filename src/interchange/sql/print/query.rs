//! A whole query. Each step of its plan becomes one entry of a `WITH`, which the engine folds back into one plan.

use super::Printer;
use super::term::Term;
use crate::contract::checklist::SlotId;
use crate::contract::sql::{BoundQuery, ColumnId, Join, JoinKind, Plan, SetOperator, SqlType};
use crate::contract::{Step, Type};
use crate::interchange::sql::Compiled;
use crate::interchange::sql::plan::Compiler;

/// A contract's query, for one engine.
pub struct PrintedQuery {
    /// Its columns are named by [`Self::column_name`].
    pub sql: String,
    /// The type of each column of the contract's query.
    pub types: Vec<SqlType>,
}

impl PrintedQuery {
    pub fn column_name(position: usize) -> String {
        format!("cvc_column_{}", position + 1)
    }
}

struct Steps<'a> {
    printer: Printer<'a>,
    query: &'a BoundQuery,
    /// Each is `name AS (SELECT …)`.
    entries: Vec<String>,
    /// The entry that holds each of the query's definitions.
    definitions: Vec<String>,
}

impl Compiler<'_> {
    pub fn query(&self, query: &BoundQuery) -> Compiled<PrintedQuery> {
        let mut steps = Steps { printer: Printer::new(self), query, entries: Vec::new(), definitions: Vec::new() };
        for definition in &query.definitions {
            let entry = steps.step(definition)?;
            steps.definitions.push(entry);
        }
        let (last, columns) = (steps.step(&query.plan)?, query.plan.columns());
        let named = |(position, name): (usize, String)| format!("{name} AS {}", PrintedQuery::column_name(position));
        let items: Vec<String> = names_in(&query.plan).into_iter().enumerate().map(named).collect();
        let sql = format!("WITH {} {}", steps.entries.join(",\n    "), select(&items, &format!("FROM {last}")));
        Ok(PrintedQuery { sql, types: columns.into_iter().map(|column| column.ty).collect() })
    }
}

fn name_of(column: ColumnId) -> String {
    format!("c{}", column.0)
}

fn names_in(plan: &Plan) -> Vec<String> {
    plan.columns().iter().map(|column| name_of(column.id)).collect()
}

/// Rows without columns still need something to select.
fn select(items: &[String], rest: &str) -> String {
    let items = if items.is_empty() { "1 AS cvc_one".into() } else { items.join(", ") };
    format!("SELECT {items} {rest}").trim_end().into()
}

fn all(conditions: &[String]) -> String {
    if conditions.is_empty() { "true".into() } else { conditions.join(" AND ") }
}

fn equal(left: &str, right: &str, nulls_match: bool) -> String {
    format!("{left} {} {right}", if nulls_match { "IS NOT DISTINCT FROM" } else { "=" })
}

impl Steps<'_> {
    /// Adds an entry, and gives its name.
    fn add(&mut self, query: String) -> String {
        let name = self.printer.new_name("step");
        self.entries.push(format!("{name} AS ({query})"));
        name
    }

    /// The item of a `SELECT` that gives a column its value. Later steps read it by its name.
    fn define(&mut self, id: ColumnId, value: &Term) -> String {
        self.printer.columns.insert(id, value.with_sql(name_of(id)));
        format!("{} AS {}", value.sql, name_of(id))
    }

    fn known(&self, id: ColumnId) -> Compiled<Term> {
        self.printer.columns.get(&id).cloned().ok_or_else(|| self.printer.cannot("this query"))
    }

    /// Adds the entries of a plan, and gives the name of its last.
    fn step(&mut self, plan: &Plan) -> Compiled {
        let mut items = Vec::new();
        let rest = match plan {
            Plan::Scan { table, columns } => {
                let (compiler, schema) = (self.printer.compiler, &self.query.tables[*table]);
                for taken in columns {
                    let value = if compiler.list.table.is_called(&schema.name) {
                        self.printer.own_column(SlotId::new(taken.source))?
                    } else {
                        self.printer.column(&schema.columns[taken.source].data_name, &taken.column.ty, None)?
                    };
                    items.push(self.define(taken.column.id, &value));
                }
                format!("FROM {}", compiler.relation(&schema.name)?.name)
            }
            Plan::With { definition, columns } => {
                for taken in columns {
                    items.push(self.define(taken.column.id, &self.known(taken.source)?));
                }
                format!("FROM {}", self.definitions[*definition])
            }
            Plan::OneRow => String::new(),
            Plan::Filter { input, condition } => {
                items = names_in(input);
                format!("FROM {} WHERE {}", self.step(input)?, self.printer.term(condition)?.sql)
            }
            Plan::Project { input, columns } => {
                let input = self.step(input)?;
                let values = self.printer.terms(columns.iter().map(|column| &column.value))?;
                items.extend(columns.iter().zip(&values).map(|(column, value)| self.define(column.id, value)));
                format!("FROM {input}")
            }
            Plan::Join(join) => return self.join(join),
            Plan::Aggregate { input, keys, aggregates } => {
                // The keys get names first, since an engine may not see that two copies of an expression are one.
                let mut from = self.step(input)?;
                let values = self.printer.terms(keys.iter().map(|key| &key.value))?;
                let calls = aggregates.iter().map(|call| self.printer.aggregate(&call.value, ""));
                let calls = calls.collect::<Compiled<Vec<_>>>()?;
                let names: Vec<String> = keys.iter().map(|_| self.printer.new_name("key")).collect();
                if !keys.is_empty() {
                    let named = values.iter().zip(&names).map(|(value, name)| format!("{} AS {name}", value.sql));
                    let keyed = self.add(select(&[names_in(input), named.collect()].concat(), &format!("FROM {from}")));
                    from = format!("{keyed} GROUP BY {}", names.join(", "));
                }
                for ((key, value), name) in keys.iter().zip(&values).zip(&names) {
                    items.push(self.define(key.id, &value.with_sql(name)));
                }
                items.extend(aggregates.iter().zip(&calls).map(|(call, value)| self.define(call.id, value)));
                items.push("count(*) AS cvc_rows".into());
                format!("FROM {from}")
            }
            Plan::Window { input, call } => {
                let from = self.step(input)?;
                items = names_in(input);
                items.push(self.define(call.id, &self.printer.window(&call.value)?));
                format!("FROM {from}")
            }
            Plan::Unnest { input, list, element } => {
                let (from, dialect, name) = (self.step(input)?, self.printer.dialect, self.printer.new_name("element"));
                let list = dialect.members(&self.printer.term(list)?.sql, Type::List, Step::Items);
                items = names_in(input);
                let unnested =
                    [items.clone(), vec![format!("{}({list}) AS {name}", dialect.features().unnest)]].concat();
                items.push(self.define(element.id, &self.printer.of_nested(name, &element.ty)?));
                format!("FROM {}", self.add(select(&unnested, &format!("FROM {from}"))))
            }
            Plan::SetOperation { operator, all, left, right, columns } => {
                let (from_left, from_right) = (self.step(left)?, self.step(right)?);
                for ((column, left), right) in columns.iter().zip(left.columns()).zip(right.columns()) {
                    let (left, right) = (self.known(left.id)?, self.known(right.id)?);
                    let digits = left.digits.max(right.digits);
                    items.push(self.define(column.id, &Term::new(left.sql, column.ty.clone()).with_digits(digits)));
                }
                let word = match operator {
                    SetOperator::Union => "UNION",
                    SetOperator::Intersect => "INTERSECT",
                    SetOperator::Except => "EXCEPT",
                };
                let other = select(&names_in(right), &format!("FROM {from_right}"));
                format!("FROM {from_left} {word}{} {other}", if *all { " ALL" } else { "" })
            }
            Plan::Top { input, order, offset, count } => {
                items = names_in(input);
                let mut rest = format!("FROM {}", self.step(input)?);
                match self.printer.sort_keys(order, false)? {
                    keys if keys.is_empty() => {}
                    keys => rest += &format!(" ORDER BY {keys}"),
                }
                // Spark wants the two to add up to an INTEGER.
                let limited = |rows: u64| rows.min(i32::MAX as u64 / 2);
                rest.extend(count.map(|count| format!(" LIMIT {}", limited(count))));
                if *offset > 0 {
                    rest += &format!(" OFFSET {}", limited(*offset));
                }
                rest
            }
        };
        Ok(self.add(select(&items, &rest)))
    }

    fn join(&mut self, join: &Join) -> Compiled {
        let (left, mut right) = (self.step(&join.left)?, self.step(&join.right)?);
        let mut keys = Vec::new();
        for key in &join.keys {
            let sides = self.printer.alike(&self.printer.terms([&key.left, &key.right])?);
            keys.push(Key { left: sides[0].sql.clone(), right: sides[1].sql.clone(), nulls_match: key.nulls_match });
        }
        let mut on: Vec<String> = keys.iter().map(|key| equal(&key.left, &key.right, key.nulls_match)).collect();
        on.extend(self.printer.terms(&join.condition)?.into_iter().map(|condition| condition.sql));
        let (on, mut items, mut filter) = (all(&on), names_in(&join.left), String::new());
        let kind = match &join.kind {
            JoinKind::Inner => "JOIN",
            JoinKind::Left => "LEFT JOIN",
            JoinKind::Right => "RIGHT JOIN",
            JoinKind::Full
                if keys.iter().all(|key| key.nulls_match) && !self.printer.dialect.features().any_full_join =>
            {
                return Err(self.printer.cannot("a full join without equal keys"));
            }
            JoinKind::Full => "FULL JOIN",
            JoinKind::Single if has_one_row(&join.right) => "LEFT JOIN",
            JoinKind::Single if join.condition.is_some() => {
                return Err(self.printer.cannot("a scalar subquery that is correlated by more than equalities"));
            }
            JoinKind::Single => {
                let sides: Vec<&str> = keys.iter().map(|key| key.right.as_str()).collect();
                let partition =
                    if keys.is_empty() { String::new() } else { format!("PARTITION BY {}", sides.join(", ")) };
                let counted =
                    [names_in(&join.right), vec![format!("count(*) OVER ({partition}) AS cvc_matches")]].concat();
                right = self.add(select(&counted, &format!("FROM {right}")));
                // A second match is an error, and a cast of words to a number raises one in every engine.
                let words = format!("'a subquery gave rows: ' || {}", self.printer.dialect.cast_to_text("cvc_matches"));
                filter = format!(" WHERE CAST(CASE WHEN cvc_matches > 1 THEN {words} ELSE '0' END AS INTEGER) = 0");
                "LEFT JOIN"
            }
            JoinKind::Exists { result } if join.condition.is_some() => {
                items
                    .push(self.define(*result, &Term::condition(format!("EXISTS (SELECT 1 FROM {right} WHERE {on})"))));
                return Ok(self.add(select(&items, &format!("FROM {left}"))));
            }
            JoinKind::Exists { result } => {
                let (lookup, matches) = self.lookup(&right, &keys, "1");
                items.push(self.define(*result, &Term::condition(format!("coalesce({matches}.cvc_rows, 0) > 0"))));
                return Ok(self.add(select(&items, &format!("FROM {left} {lookup}"))));
            }
            JoinKind::In { result, value, member } => {
                let sides = self.printer.alike(&self.printer.terms([value, member])?);
                let (value, member) = (&sides[0].sql, &sides[1].sql);
                let (all_members, members) = self.lookup(&right, &keys, member);
                keys.push(Key { left: value.clone(), right: member.clone(), nulls_match: false });
                let (equal_members, equals) = self.lookup(&right, &keys, "1");
                let found = format!(
                    "CASE WHEN {equals}.cvc_rows > 0 THEN true WHEN coalesce({members}.cvc_rows, 0) = 0 THEN false \
                     WHEN {value} IS NOT NULL AND {members}.cvc_values = {members}.cvc_rows THEN false END"
                );
                items.push(self.define(*result, &Term::condition(found)));
                return Ok(self.add(select(&items, &format!("FROM {left} {all_members} {equal_members}"))));
            }
        };
        items.extend(names_in(&join.right));
        Ok(self.add(select(&items, &format!("FROM {left} {kind} {right} ON {on}{filter}"))))
    }

    /// A left join that counts each row's matches as `cvc_rows`, and those in which `value` is not null as
    /// `cvc_values`; and the name of what is joined. A subquery in its place could take time for every pair of rows.
    fn lookup(&mut self, right: &str, keys: &[Key], value: &str) -> (String, String) {
        let names: Vec<String> = keys.iter().map(|_| self.printer.new_name("key")).collect();
        let mut items: Vec<String> =
            keys.iter().zip(&names).map(|(key, name)| format!("{} AS {name}", key.right)).collect();
        items.push(format!("{value} AS cvc_value"));
        let keyed = self.add(select(&items, &format!("FROM {right}")));
        let groups = if names.is_empty() { String::new() } else { format!("GROUP BY {}", names.join(", ")) };
        let counts = ["count(*) AS cvc_rows".into(), "count(cvc_value) AS cvc_values".into()];
        let counted = self.add(select(&[&names[..], &counts].concat(), &format!("FROM {keyed} {groups}")));
        let on: Vec<String> =
            keys.iter().zip(&names).map(|(key, name)| equal(&key.left, name, key.nulls_match)).collect();
        (format!("LEFT JOIN {counted} ON {}", all(&on)), counted)
    }
}

/// The two sides of an equality in a join, as SQL.
struct Key {
    left: String,
    right: String,
    nulls_match: bool,
}

/// Whether a plan plainly gives no more than one row.
fn has_one_row(plan: &Plan) -> bool {
    match plan {
        Plan::OneRow | Plan::Top { count: Some(0 | 1), .. } => true,
        Plan::Aggregate { keys, .. } => keys.is_empty(),
        Plan::Filter { input, .. } | Plan::Project { input, .. } => has_one_row(input),
        _ => false,
    }
}
