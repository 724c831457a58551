//! A database's table, streamed to this machine.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};

use super::column::conform;
use super::{Column, ColumnType, Database, Product, postgres, sqlite};
use crate::data::tables::arrow_stream::ArrowStream;
use crate::data::tables::inputs::DataInput;
use crate::data::tables::source::TableSource;
use crate::diagnostics::error::{Error, Result};

pub struct DatabaseTable<'a> {
    pub database: &'a Database,
    /// As the user wrote it, such as `sales.orders`.
    pub table: &'a str,
}

impl TableSource for DatabaseTable<'_> {
    fn into_parts(self) -> Result<Vec<DataInput>> {
        let DatabaseTable { database, table } = self;
        let (session, name, relation) = (&database.session, database.name_of(table), database.relation(table)?);
        let mut columns = database.columns(table)?;
        let (query, mut sample_rows) = match database.address.product {
            Product::Postgres => {
                postgres::fit_to_arrow(session, &relation, &mut columns)?;
                let values: Vec<&str> = columns.iter().map(|column| column.sql.as_str()).collect();
                (format!("SELECT {} FROM {relation}", values.join(", ")), 0)
            }
            Product::Sqlite => (sqlite::query_after_samples(session, &relation, &mut columns)?, 1),
            Product::Duckdb | Product::Other => (format!("SELECT * FROM {relation}"), 0),
        };
        let unreadable = |cause: String| {
            Error::storage(format!("{name}: cannot read its rows: {cause}"))
                .help("check a view that casts or leaves out the column at fault")
        };
        let (given, rows) = session.query(&query)?.map_err(unreadable)?;
        if database.address.product == Product::Other {
            // Some drivers know a column's type only once they have rows.
            columns = given.fields().iter().map(|field| Column::as_given(field)).collect();
        }
        let schema = Arc::new(Schema::new(columns.iter().map(field).collect::<Vec<_>>()));
        let batches = std::iter::from_fn(|| rows.next_batch().transpose()).map(|batch| {
            let batch = conformed(&batch?, &schema).map_err(|cause| unreadable(cause.to_string()))?;
            let skipped = batch.num_rows().min(sample_rows);
            sample_rows -= skipped;
            Ok(batch.slice(skipped, batch.num_rows() - skipped))
        });
        let mut parts = ArrowStream { name: name.clone(), schema: schema.clone(), batches }.into_parts()?;
        // No output may replace the database's file.
        parts.iter_mut().for_each(|part| part.path.clone_from(&database.address.file));
        Ok(parts)
    }
}

fn field(column: &Column) -> Field {
    let ty = match &column.ty {
        ColumnType::Arrow(ty) => ty.clone(),
        ColumnType::AnyDecimal => DataType::Utf8,
    };
    column.casts_to.mark(Field::new(&column.name, ty, true))
}

fn conformed(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch, ArrowError> {
    let arrays = batch.columns().iter().zip(schema.fields()).map(|(array, field)| conform(array, field.data_type()));
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(schema.clone(), arrays.collect::<Result<_, _>>()?, &options)
}
