//! The bridge to Polars: arrays cross without a copy, and an expression is planned once and then run
//! on each batch by whichever worker holds it.

use std::sync::Arc;

use arrow_array::Array;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, to_ffi};
use arrow_buffer::{BooleanBuffer, Buffer};
use polars::prelude::*;
use polars_arrow::ffi;
use polars_expr::prelude::{ExecutionState, PhysicalExpr};
use polars_expr::{ExpressionConversionState, create_physical_expr};
use polars_plan::plans::IR;

fn bridge_error(cause: impl ToString) -> PolarsError {
    PolarsError::ComputeError(cause.to_string().into())
}

#[expect(unsafe_code, reason = "arrays cross between Arrow and Polars through the C data interface")]
pub fn series(name: &str, array: &dyn Array) -> PolarsResult<Series> {
    let (exported, schema) = to_ffi(&array.to_data()).map_err(bridge_error)?;
    // SAFETY: both crates lay these structs out as the Arrow C data interface does, and the exporter
    // has just filled them. Each struct's release callback moves with it.
    let imported = unsafe {
        let field = ffi::import_field_from_c(&std::mem::transmute::<FFI_ArrowSchema, ffi::ArrowSchema>(schema))?;
        ffi::import_array_from_c(std::mem::transmute::<FFI_ArrowArray, ffi::ArrowArray>(exported), field.dtype)?
    };
    Series::from_arrow(name.into(), imported)
}

pub fn first_line(error: &PolarsError) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

pub struct Compiled(Arc<dyn PhysicalExpr>);

impl Compiled {
    /// `select` is one expression selected from an empty frame with the batches' schema.
    pub fn new(select: LazyFrame) -> PolarsResult<Self> {
        let mut plan = select
            .without_optimizations()
            .with_type_coercion(true)
            .with_type_check(true)
            .with_simplify_expr(true)
            .to_alp_optimized()?;
        let mut node = plan.lp_top;
        while let IR::Sink { input, .. } = plan.lp_arena.get(node) {
            node = *input;
        }
        match plan.lp_arena.get(node) {
            IR::Select { input, expr, .. }
                if expr.len() == 1 && matches!(plan.lp_arena.get(*input), IR::DataFrameScan { .. }) =>
            {
                let schema = plan.lp_arena.get(*input).schema(&plan.lp_arena).into_owned();
                // The workers already fill every core.
                create_physical_expr(
                    &expr[0],
                    &mut plan.expr_arena,
                    &schema,
                    &mut ExpressionConversionState::new(false),
                )
                .map(Compiled)
            }
            _ => Err(bridge_error("it is not one value for each row")),
        }
    }

    pub fn evaluate(&self, frame: &DataFrame) -> PolarsResult<Series> {
        thread_local!(static STATE: ExecutionState = ExecutionState::new());
        let column = STATE.with(|state| self.0.evaluate(frame, state))?;
        match column.len() {
            length if length == frame.height() => Ok(column.take_materialized_series()),
            1 => Ok(column.new_from_index(0, frame.height()).take_materialized_series()),
            _ => Err(bridge_error("it is not one value for each row")),
        }
    }
}

/// Where a boolean series is `wanted`, a null being neither. `None` if that is nowhere.
pub fn positions(series: &Series, wanted: bool) -> PolarsResult<Option<BooleanBuffer>> {
    let flags = series.bool()?.rechunk();
    let flags = flags.downcast_as_array();
    if flags.values().set_bits() == if wanted { 0 } else { flags.values().len() } {
        return Ok(None);
    }
    let copy = |bits: &polars_arrow::bitmap::Bitmap| {
        let (bytes, offset, length) = bits.as_slice();
        BooleanBuffer::new(Buffer::from(bytes), offset, length)
    };
    let values = if wanted { copy(flags.values()) } else { !&copy(flags.values()) };
    Ok(super::view::both(Some(values), flags.validity().map(copy)))
}
