//! Aggregate `query` checks, through Polars SQL.
//!
//! The columns that the queries name are written, typed, to a temporary Parquet file, which the
//! streaming engine scans. So a query sees the values that the other rules saw, from any format.

use std::ops::ControlFlow;
use std::sync::Arc;

use arrow_array::{Array, RecordBatch, RecordBatchOptions, new_empty_array, new_null_array};
use arrow_schema::{ArrowError, Field as ArrowField, Schema as ArrowSchema};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use polars::prelude::*;
use polars::sql::SQLContext;
use sqlparser::ast::{self, Ident, ObjectName, visit_expressions_mut, visit_relations_mut};
use tempfile::NamedTempFile;

use super::expression::{first_line, for_sql, with_room};
use super::measure::ValidatedTable;
use super::output::convert;
use super::revisit::Revisit;
use super::rewrite::{Arithmetic, Rewriter, clauses};
use crate::contract::checklist::{RuleKind, SlotId};
use crate::contract::sql::{self, Query};
use crate::contract::value::parse_exact;
use crate::contract::{Condition, ContractDocument, sql_times};
use crate::diagnostics::error::{Error, Result};
use crate::engine::outcome::Tally;

/// Fills in the tallies of every table's queries.
pub fn run(document: &ContractDocument, tables: &mut [ValidatedTable]) -> Result<()> {
    let mut runnable = Vec::new();
    for owner in 0..tables.len() {
        for (index, rule) in tables[owner].list.rules.iter().enumerate() {
            let RuleKind::Query(query, conditions) = rule.kind else { continue };
            match tables_read(query, tables, owner) {
                Ok(read) => runnable.push((owner, index, query, conditions, read)),
                Err(reason) => _ = tables[owner].ledger.tally(index).unchecked.get_or_insert(reason),
            }
        }
    }
    let mut spools = Vec::new();
    for (position, table) in tables.iter().enumerate() {
        let queries: Vec<&Query> = runnable.iter().filter(|run| run.4.contains(&position)).map(|run| run.2).collect();
        spools.push((!queries.is_empty()).then(|| Spool::write(table, &queries)).transpose()?);
    }
    for (owner, index, query, conditions, read) in runnable {
        let (list, rule) = (tables[owner].list, &tables[owner].list.rules[index]);
        let answer = crate::diagnostics::panics::catch(|| execute(query, &read, tables, &spools))
            .unwrap_or_else(|cause| Err(PolarsError::ComputeError(cause.into())));
        *tables[owner].ledger.tally(index) = match answer {
            Ok(frame) => judge(&frame, conditions),
            Err(cause) if is_beyond_polars(&cause) => {
                Tally::unchecked(format!("Polars cannot run this SQL: {}", first_line(&cause)))
            }
            Err(cause) => {
                let (at, cause) = (document.locate(&list.table.name, &rule.declared.path, "expr"), first_line(&cause));
                let cause = if rule.sensitive { cause.split([':', '[']).next().unwrap_or_default() } else { &cause };
                let message =
                    format!("{}:{}: the query of `{}` cannot run: {cause}", at.source.name, at.span.line, rule.name);
                return Err(Error::engine(message)
                    .help("a query sees the declared columns, and is written in the SQL that Polars knows"));
            }
        };
    }
    Ok(())
}

/// The query may well be right, and Polars lacks what it needs.
fn is_beyond_polars(error: &PolarsError) -> bool {
    match error {
        PolarsError::SQLInterface(cause) => cause.contains("support") || cause.contains("unexpected subquery"),
        PolarsError::SQLSyntax(cause) => cause.contains("subquery comparisons") || cause.contains("(yet) support"),
        _ => false,
    }
}

/// The table under test behind each of the query's names, or why the query cannot be answered.
fn tables_read(query: &Query, tables: &[ValidatedTable], owner: usize) -> Result<Vec<usize>, String> {
    if tables[owner].partial {
        return Err("not every row was read".into());
    }
    query.refuse_namesakes()?;
    let find = |name: &String| {
        let position = [owner]
            .into_iter()
            .chain(0..tables.len())
            .find(|&position| tables[position].list.table.is_called(name))
            .ok_or_else(|| format!("it reads `{name}`, which is not a table under test"))?;
        let table = &tables[position];
        let gap = columns_named(table, &[query]).into_iter().find_map(|root| table.ledger.gaps.get(&root).cloned());
        gap.or(table.partial.then(|| "not every row was read".into())).map_or(Ok(position), Err)
    };
    query.tables.iter().map(find).collect()
}

fn columns_named(table: &ValidatedTable, queries: &[&Query]) -> Vec<SlotId> {
    let columns = &table.list.table.columns;
    let is_named = |root: &SlotId| {
        queries.iter().any(|query| {
            query.selects_all() || query.mentions(&columns[*root].name) || query.mentions(columns[*root].data_name())
        })
    };
    table.list.roots().filter(is_named).collect()
}

struct Spool(NamedTempFile);

impl Spool {
    fn write(table: &ValidatedTable, queries: &[&Query]) -> Result<Spool> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::cannot_write(format!("a temporary file in {}", std::env::temp_dir().display()), cause)
        };
        let (roots, columns) = (columns_named(table, queries), &table.list.table.columns);
        let layout = |root: SlotId| {
            table.ledger.layouts[root]
                .clone()
                .unwrap_or_else(|| crate::data::write::layout::layout_of(columns[root].domain.ty))
        };
        let field = |&root: &SlotId| {
            Ok(ArrowField::new(
                &columns[root].name,
                for_sql(&new_empty_array(&layout(root)), columns[root].domain.ty)?.data_type().clone(),
                true,
            ))
        };
        let mut fields =
            roots.iter().map(field).collect::<Result<Vec<_>, ArrowError>>().map_err(|cause| failed(&cause))?;
        // `count(*)` needs rows, and Parquet has none without a column.
        fields.extend(roots.is_empty().then(|| ArrowField::new("row", arrow_schema::DataType::Boolean, true)));
        let schema = Arc::new(ArrowSchema::new(fields));
        let file = tempfile::Builder::new()
            .prefix("cvc-query-")
            .suffix(".parquet")
            .tempfile()
            .map_err(|cause| failed(&cause))?;
        crate::data::write::unfinished::register(file.path());
        let properties = WriterProperties::builder()
            .set_statistics_enabled(EnabledStatistics::None)
            .set_dictionary_enabled(false)
            .set_max_row_group_row_count(Some(1 << 17));
        let mut writer = ArrowWriter::try_new(file.as_file(), schema.clone(), Some(properties.build()))
            .map_err(|cause| failed(&cause))?;
        table.revisit(
            &Revisit { rules: &[], slots: &roots, only: None, everything: false, label: "running queries" },
            |revisited| {
                let batch = revisited.view.batch;
                let column = |(position, field): (usize, &Arc<ArrowField>)| match roots
                    .get(position)
                    .and_then(|&root| Some((batch.columns[root].as_ref()?, root)))
                {
                    Some((array, root)) => convert(&for_sql(array, columns[root].domain.ty)?, field.data_type()),
                    None => Ok(new_null_array(field.data_type(), batch.rows())),
                };
                let arrays = schema.fields().iter().enumerate().map(column).collect::<Result<_, _>>();
                arrays
                    .and_then(|arrays| {
                        RecordBatch::try_new_with_options(schema.clone(), arrays, &RecordBatchOptions::new())
                    })
                    .map_err(|cause| failed(&cause))
            },
            |batch| writer.write(&batch).map_err(|cause| failed(&cause)),
        )?;
        writer.close().map_err(|cause| failed(&cause))?;
        Ok(Spool(file))
    }

    fn scan(&self, arithmetic: Arithmetic) -> PolarsResult<LazyFrame> {
        let mut rows = LazyFrame::scan_parquet(
            self.0.path().to_string_lossy().as_ref().into(),
            ScanArgsParquet { glob: false, use_statistics: false, ..Default::default() },
        )?;
        let schema = rows.collect_schema()?;
        let casts = schema.iter().filter_map(|(name, dtype)| {
            let roomy = with_room(dtype, arithmetic);
            // `col` would take a name such as `*` for a selector.
            (roomy != *dtype).then(|| Expr::Column(name.clone()).strict_cast(roomy))
        });
        Ok(rows.with_columns(casts.collect::<Vec<_>>()))
    }
}

fn execute(
    query: &Query,
    read: &[usize],
    tables: &[ValidatedTable],
    spools: &[Option<Spool>],
) -> PolarsResult<DataFrame> {
    let in_utc = |ast, &position: &usize| sql_times::in_utc(&ast, tables[position].list.table);
    let mut ast = read.iter().fold((*query.ast).clone(), in_utc);
    clauses::rewrite(&mut ast)
        .map_err(|what| PolarsError::SQLInterface(format!("it does not support {what}").into()))?;
    let _ = visit_relations_mut(&mut ast, |name: &mut ObjectName| {
        name.0.drain(..name.0.len().saturating_sub(1));
        ControlFlow::<()>::Continue(())
    });
    // SQL ignores the case of a name, and Polars does not.
    let declared = |name: &Ident| {
        let column = read
            .iter()
            .map(|&position| &tables[position].list.table.columns)
            .find_map(|columns| Some(&columns[sql::resolve_in_query(&name.value, columns)?]))?;
        (column.name != name.value).then(|| Ident::with_quote('"', &column.name))
    };
    let _ = visit_expressions_mut(&mut ast, |part| {
        let name = match part {
            ast::Expr::Identifier(name) => Some(name),
            ast::Expr::CompoundIdentifier(names) => names.last_mut(),
            _ => None,
        };
        name.into_iter().for_each(|name| *name = declared(name).unwrap_or_else(|| name.clone()));
        ControlFlow::<()>::Continue(())
    });
    // Polars names `min(a)` and `max(a)` alike, and would refuse the query rather than let it fail.
    if let ast::SetExpr::Select(select) = &mut *ast.body {
        for (position, item) in select.projection.iter_mut().enumerate().skip(1) {
            if let ast::SelectItem::UnnamedExpr(expr) = item {
                *item =
                    ast::SelectItem::ExprWithAlias { expr: expr.clone(), alias: Ident::new(format!("cvc_{position}")) };
            }
        }
    }
    let type_of =
        |name: &str| read.iter().find_map(|&position| Some(tables[position].list.table.column(name)?.domain.ty));
    let now = tables.first().map(|table| table.options.terms.now);
    let arithmetic = Rewriter::new(&type_of, now)
        .rewrite_query(&mut ast)
        .map_err(|cause| PolarsError::ComputeError(cause.into()))?;
    let mut context = SQLContext::new();
    for (name, spool) in
        query.tables.iter().zip(read).filter_map(|(name, &position)| Some((name, spools[position].as_ref()?)))
    {
        context.register(name, spool.scan(arithmetic)?);
    }
    // With it, an aggregate whose value goes unused keeps the rows that it was of. The spool has no spare columns.
    let answer = context.execute(&ast.to_string())?.with_projection_pushdown(false);
    Ok(answer.limit(2).collect_with_engine(Engine::Streaming)?.unwrap_single())
}

fn judge(answer: &DataFrame, conditions: &[Condition]) -> Tally {
    let value = match answer.shape() {
        (1, 1) => answer.columns()[0].get(0).unwrap_or(AnyValue::Null),
        (0, _) => return Tally::measured("no row, where one number was expected", false),
        (1, columns) => return Tally::measured(format!("{columns} columns, where one number was expected"), false),
        _ => return Tally::measured("several rows, where one number was expected", false),
    };
    let number = match value {
        AnyValue::Null => return Tally::measured("null", false),
        AnyValue::Decimal(digits, _, scale) => Some(bigdecimal::BigDecimal::new(digits.into(), scale as i64)),
        // The last digits of a float sum depend on the order of adding, and so on the number of threads.
        _ if value.dtype().is_float() => value.extract::<f64>().and_then(|float| {
            parse_exact(&if float.fract() == 0.0 { format!("{float:e}") } else { format!("{float:.12e}") })
        }),
        _ if value.dtype().is_integer() => value.extract::<i128>().map(Into::into),
        _ => return Tally::measured(format!("a {}, where a number was expected", value.dtype()), false),
    };
    number.map_or_else(|| Tally::measured(value.to_string(), false), |number| Tally::number(&number, conditions))
}
