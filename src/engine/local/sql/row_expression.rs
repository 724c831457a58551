//! An `expr`, a `migrate` or a filter on the batches of one table.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;

use super::program::Program;
use super::rows::Rows;
use super::{Stop, from_arrow, stored_types, to_arrow};
use crate::contract::Table;
use crate::contract::sql::{self, ColumnId, Expr, ExprKind, Problem, RowExpression, Schema, SqlType};
use crate::data::{Batch, BoundFile};
use crate::engine::local::frame;
use crate::engine::local::view::mask_of;

pub struct Expression<'a> {
    source: &'a RowExpression,
    table: &'a Table,
    bind: fn(&RowExpression, &Schema) -> Result<Expr, Problem>,
    /// The position and the declared type of each column that it names.
    named: Vec<(usize, SqlType)>,
    now: i128,
    /// One for each set of types that files have given to the named columns.
    plans: Mutex<Vec<Plan>>,
    unchecked: OnceLock<String>,
}

struct Plan {
    types: Vec<SqlType>,
    /// `None` if the expression does not bind to them.
    program: Option<Arc<Program>>,
}

impl<'a> Expression<'a> {
    /// An expression that is true or false. `now`, in nanoseconds since 1970, is what `now()` means.
    pub fn condition(source: &'a RowExpression, table: &'a Table, now: i128) -> Self {
        let positions = source.names().into_iter().filter_map(|name| sql::resolve(&name, &table.columns));
        let named = positions.map(|position| (position, Schema::field(table, position).ty)).collect();
        let (plans, unchecked) = Default::default();
        Expression { source, table, bind: RowExpression::bind, named, now, plans, unchecked }
    }

    /// An expression of any type.
    pub fn value(source: &'a RowExpression, table: &'a Table, now: i128) -> Self {
        Expression { bind: RowExpression::bind_value, ..Expression::condition(source, table, now) }
    }

    /// Why it could not run on some batch, whose file does not have a field or a type that it needs.
    pub fn unchecked(&self) -> Option<&str> {
        self.unchecked.get().map(String::as_str)
    }

    /// The rows for which the condition is `wanted`, a null being neither. `None` if there are none, or if it cannot run
    /// on this batch, which [`Self::unchecked`] then explains. It looks only at the rows of `among`, if that is given.
    pub fn rows_where(
        &self,
        wanted: bool,
        file: &BoundFile,
        batch: &Batch,
        among: Option<&BooleanBuffer>,
    ) -> Result<Option<BooleanBuffer>, Stop> {
        let Some(program) = self.plan(file, batch)? else { return Ok(None) };
        let rows = read(&program, batch)?;
        let Some(among) = among else { return Ok(frame::positions(&program.evaluate(&rows)?, wanted)?) };
        let positions: Vec<usize> = among.set_indices().collect();
        let found = program
            .rows_where(&rows.take(&positions)?, wanted)
            .map_err(|stop| Stop { row: stop.row.map(|row| positions[row]), ..stop })?;
        Ok(mask_of(batch.rows(), found.into_iter().map(|row| positions[row])))
    }

    /// Its value for each row. A column that the batch lacks is null.
    pub fn values(&self, file: &BoundFile, batch: &Batch) -> Result<ArrayRef, Stop> {
        let program = self.plan(file, batch)?.ok_or_else(|| Stop::new(self.unchecked().unwrap_or_default()))?;
        // A column that is only copied keeps what SQL has no type for, such as a map.
        if let ExprKind::Column(id) = program.expr.kind
            && let Some(array) = &batch.columns[id.0]
        {
            return Ok(array.clone());
        }
        let cells = program.cells(&read(&program, batch)?)?;
        let values: Vec<_> = (0..batch.rows()).map(|row| cells.get(row)).collect();
        to_arrow::array(&program.expr.ty, &values).map_err(Stop::new)
    }

    fn plan(&self, file: &BoundFile, batch: &Batch) -> Result<Option<Arc<Program>>, Stop> {
        let stored = |(position, declared): &(usize, SqlType)| match &batch.columns[*position] {
            Some(array) if file.file.format.is_typed() => {
                stored_types::refined(declared, &self.table.columns[*position], array.data_type())
            }
            _ => declared.clone(),
        };
        let types: Vec<SqlType> = self.named.iter().map(stored).collect();
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = plans.iter().find(|plan| plan.types == types) {
            return Ok(known.program.clone());
        }
        let program = match self.tree(&types) {
            Ok(tree) => Some(Arc::new(Program::new(&tree, self.now)?)),
            Err(problem) => {
                self.unchecked.get_or_init(|| problem.message);
                None
            }
        };
        plans.push(Plan { types, program: program.clone() });
        Ok(program)
    }

    /// The tree for columns of these types. Where they do not suit it, their values are read as a text file's would be.
    fn tree(&self, types: &[SqlType]) -> Result<Expr, Problem> {
        let as_declared = || self.source.tree().cloned().or_else(|_| (self.bind)(self.source, &Schema::of(self.table)));
        if self.named.iter().map(|(_, declared)| declared).eq(types) {
            return as_declared();
        }
        let mut schema = Schema::of(self.table);
        for ((position, _), ty) in self.named.iter().zip(types) {
            schema.columns[*position].ty = ty.clone();
        }
        (self.bind)(self.source, &schema).or_else(|problem| as_declared().map_err(|_| problem))
    }
}

fn read(program: &Program, batch: &Batch) -> Result<Rows, Stop> {
    let column =
        |id: ColumnId, ty: &SqlType| Ok((id, from_arrow::column(batch.columns[id.0].as_ref(), ty, batch.rows())?));
    let columns = program.reads.iter().map(|read| column(read.id, &read.ty)).collect::<Result<_, Stop>>()?;
    Ok(Rows { count: batch.rows(), columns })
}
