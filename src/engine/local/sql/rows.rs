//! A batch of rows whose columns go by their ids in the typed tree.

use polars::prelude::{IdxCa, IdxSize, PolarsResult, Series};

use super::Stop;
use super::cells::series_of;
use crate::contract::sql::evaluate::Fault;
use crate::contract::sql::{ColumnId, Datum, PlanColumn};

#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub count: usize,
    pub columns: Vec<(ColumnId, Series)>,
}

impl Rows {
    /// `count` rows of nulls.
    pub fn nulls(columns: &[PlanColumn], count: usize) -> PolarsResult<Self> {
        let nulls = |column: &PlanColumn| Ok((column.id, series_of(&column.ty, vec![Datum::Null; count])?));
        Ok(Rows { count, columns: columns.iter().map(nulls).collect::<PolarsResult<_>>()? })
    }

    pub fn column(&self, wanted: ColumnId) -> Result<&Series, Stop> {
        let found = self.columns.iter().find(|(id, _)| *id == wanted);
        found.map(|(_, series)| series).ok_or_else(|| Fault::WrongOperand.into())
    }

    /// The rows at these positions, in that order.
    pub fn take(&self, positions: &[usize]) -> PolarsResult<Self> {
        let indices = IdxCa::from_vec("".into(), positions.iter().map(|&row| row as IdxSize).collect());
        let columns = self.columns.iter().map(|(id, series)| Ok((*id, series.take(&indices)?)));
        Ok(Rows { count: positions.len(), columns: columns.collect::<PolarsResult<_>>()? })
    }

    /// `other` has the same columns, in the same order.
    pub fn append(&mut self, other: &Rows) -> PolarsResult<()> {
        self.count += other.count;
        self.columns.iter_mut().zip(&other.columns).try_for_each(|((_, own), (_, more))| own.append(more).map(|_| ()))
    }

    /// Puts each column in one piece, which makes taking rows from it quick.
    pub fn in_one_piece(mut self) -> Self {
        self.columns.iter_mut().for_each(|(_, series)| *series = series.rechunk());
        self
    }

    pub fn with(mut self, id: ColumnId, series: Series) -> Self {
        self.columns.push((id, series));
        self
    }

    /// The columns of both, which have as many rows.
    pub fn beside(mut self, other: Rows) -> Self {
        self.columns.extend(other.columns);
        self
    }
}
