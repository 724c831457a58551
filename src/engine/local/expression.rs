//! A contract's SQL expressions, run by Polars on a batch.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::types::Float32Type as ArrowFloat32;
use arrow_array::{Array, ArrayRef, Float64Array};
use arrow_schema::{ArrowError, DataType as Stored};
use polars::prelude::*;
use polars::sql::SQLContext;
use sqlparser::ast::Ident;

use super::frame::{self, Compiled};
use super::rewrite::{Arithmetic, Rewriter};
use crate::contract::checklist::SlotId;
use crate::contract::sql::{self, RowExpression};
use crate::contract::{Table, Type, sql_times};
use crate::data::typing::stored;
use crate::data::values;
use crate::interchange::sql::DECIMAL_PLACES;

pub struct Expression {
    /// Its columns go by their position, since Polars takes `*` and `^a$` for selectors.
    select: Result<String, String>,
    /// The columns that it reads, in the order that [`Self::evaluate`] wants them.
    pub reads: Vec<SlotId>,
    types: Vec<Type>,
    arithmetic: Arithmetic,
    plans: Mutex<HashMap<Vec<DataType>, Arc<Compiled>>>,
}

impl Expression {
    /// A name that is not a column of `table` is left for Polars to refuse.
    /// `now`, in nanoseconds since 1970, is what `now()` and `current_date` mean.
    pub fn new(expression: &RowExpression, table: &Table, now: Option<i128>) -> Self {
        let columns = &table.columns;
        let mut expression = expression.clone();
        expression.ast = sql_times::in_utc(&expression.ast, table);
        let mut reads = Vec::new();
        let mut renamed = expression.with_names(|name| {
            let Some(column) = sql::resolve(&name.value, columns).map(SlotId::new) else { return };
            let position = reads.iter().position(|read| *read == column).unwrap_or_else(|| {
                reads.push(column);
                reads.len() - 1
            });
            *name = Ident::new(format!("c{position}"));
        });
        let types: Vec<Type> = reads.iter().map(|&column| columns[column].domain.ty).collect();
        let type_of = |name: &str| types.get(name.strip_prefix('c')?.parse::<usize>().ok()?).copied();
        let rewritten = Rewriter::new(&type_of, now).rewrite(&mut renamed);
        Expression {
            arithmetic: rewritten.clone().unwrap_or_default(),
            select: rewritten.map(|_| format!("SELECT ({renamed}) AS result FROM batch")),
            reads,
            types,
            plans: Mutex::default(),
        }
    }

    /// One value for each of `rows` rows. The error is Polars' own first line.
    pub fn evaluate(&self, arrays: &[&ArrayRef], rows: usize) -> Result<Series, String> {
        let evaluate = || {
            let frame = self.frame(arrays, rows)?;
            self.plan(&frame)?.evaluate(&frame)
        };
        crate::diagnostics::panics::catch(evaluate).and_then(|result| result.map_err(|error| first_line(&error)))
    }

    fn frame(&self, arrays: &[&ArrayRef], rows: usize) -> PolarsResult<DataFrame> {
        let has_nanos = arrays
            .iter()
            .any(|array| matches!(array.data_type(), Stored::Timestamp(arrow_schema::TimeUnit::Nanosecond, _)));
        let columns = arrays.iter().zip(&self.types).enumerate().map(|(position, (array, &ty))| {
            let array = for_sql(array, ty).map_err(|cause| PolarsError::ComputeError(cause.to_string().into()))?;
            let series = frame::series(&format!("c{position}"), &array)?;
            let roomy = match series.dtype() {
                // Polars compares timestamps in the coarser of their units.
                DataType::Datetime(..) => {
                    DataType::Datetime(if has_nanos { TimeUnit::Nanoseconds } else { TimeUnit::Microseconds }, None)
                }
                dtype => with_room(dtype, self.arithmetic),
            };
            Ok(if roomy == *series.dtype() { series } else { series.strict_cast(&roomy).unwrap_or(series) }.into())
        });
        DataFrame::new(rows, columns.collect::<PolarsResult<_>>()?)
    }

    fn plan(&self, frame: &DataFrame) -> PolarsResult<Arc<Compiled>> {
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = plans.get(&frame.dtypes()) {
            return Ok(plan.clone());
        }
        let select = self.select.as_ref().map_err(|cause| PolarsError::ComputeError(cause.clone().into()))?;
        let mut context = SQLContext::new();
        context.register("batch", frame.clear().lazy());
        let plan = Arc::new(Compiled::new(context.execute(select)?)?);
        plans.insert(frame.dtypes(), plan.clone());
        Ok(plan)
    }
}

/// The type in which a column takes part in `arithmetic`. Polars lets integers wrap around, and rounds a
/// product to the places of its factors.
pub(super) fn with_room(dtype: &DataType, arithmetic: Arithmetic) -> DataType {
    match dtype {
        _ if dtype.is_integer() && arithmetic.any => DataType::Int128,
        DataType::Decimal(_, scale) if arithmetic.scales => {
            DataType::Decimal(38, (DECIMAL_PLACES as usize).max(*scale))
        }
        DataType::Decimal(_, scale) if arithmetic.any => DataType::Decimal(38, *scale),
        DataType::Datetime(TimeUnit::Milliseconds, _) => DataType::Datetime(TimeUnit::Microseconds, None),
        _ => dtype.clone(),
    }
}

/// Without the syntax tree that Polars may print, or its list of columns, which is only of those that it was given.
pub fn first_line(error: &PolarsError) -> String {
    let text = error.to_string();
    let line = text.lines().next().and_then(|line| line.split("; valid columns").next()).unwrap_or_default();
    match line.strip_prefix("expression ").filter(|_| line.ends_with("supported")) {
        Some(tree) => {
            format!("{} is not supported here", tree.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default())
        }
        None => line.to_owned(),
    }
}

/// A column as SQL sees it, the same from every format: a timestamp is its clock in UTC, a float32 is
/// the number that it is spelt as, and a small integer has room to be added up.
pub fn for_sql(array: &ArrayRef, declared: Type) -> Result<ArrayRef, ArrowError> {
    match (array.data_type(), declared) {
        (Stored::Dictionary(..), _) => stored::cast(array, &Stored::Utf8View),
        (Stored::Timestamp(unit, _), _) => stored::relabel(array, Stored::Timestamp(*unit, None)),
        (Stored::Float32, _) => Ok(Arc::new(array.as_primitive::<ArrowFloat32>().unary(values::widen) as Float64Array)),
        (Stored::Utf8View, Type::Number | Type::Decimal(_)) => stored::cast(array, &Stored::Float64),
        (Stored::Utf8View, Type::Timestamp) => {
            stored::cast(array, &Stored::Timestamp(arrow_schema::TimeUnit::Microsecond, None))
        }
        (integer, _) if integer.is_integer() && *integer != Stored::UInt64 => stored::cast(array, &Stored::Int64),
        _ => Ok(array.clone()),
    }
}
