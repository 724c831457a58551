//! Lets the queries that the first pass has not answered share their own passes, so that many cost one read.
//!
//! Each query runs on a thread of its own, and asks for a pass when its plan comes to a table. Once all of them are
//! waiting, one pass reads every column that they asked for, and hands each batch to each of them.

use std::sync::Arc;
use std::sync::mpsc::{Sender, SyncSender, channel, sync_channel};
use std::thread;

use arrow_array::ArrayRef;

use crate::contract::checklist::SlotId;
use crate::data::Batch;
use crate::data::scan::Holding;
use crate::data::threads::worker_thread;
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::measure::ValidatedTable;
use crate::engine::local::revisit::Revisit;

/// The queries that run at once. Each holds what it must remember until it ends.
pub const MOST_QUERIES: usize = 16;
const LABEL: &str = "running queries";
/// The batches that may wait for a query.
pub const WAITING_BATCHES: usize = 4;

/// The typed values of a batch.
pub struct ColumnBatch {
    pub rows: usize,
    /// For each of the table's columns, its values if they were asked for.
    pub columns: Vec<Option<ArrayRef>>,
}

impl ColumnBatch {
    /// Keeps the columns at the positions in `wanted`.
    pub fn of(batch: &Batch, wanted: &[usize]) -> Self {
        let mut columns = vec![None; batch.columns.len()];
        wanted.iter().for_each(|&position| columns[position].clone_from(&batch.columns[position]));
        ColumnBatch { rows: batch.rows(), columns }
    }
}

/// One query's way to the tables under test.
pub struct Scans<'a> {
    pub tables: &'a [ValidatedTable<'a>],
    /// `None` says that the query has ended.
    requests: Sender<Option<Request>>,
}

struct Request {
    table: usize,
    columns: Vec<usize>,
    replies: SyncSender<Reply>,
}

enum Reply {
    /// No other query wants the table now, so this one may put its work on the reading threads.
    ReadAlone,
    Batch(Arc<ColumnBatch>),
    End,
}

impl Drop for Scans<'_> {
    fn drop(&mut self) {
        let _ = self.requests.send(None);
    }
}

impl Scans<'_> {
    /// Reads these columns of a table. `consume` gets the results of `work` in row order.
    pub fn read<T: Send>(
        &self,
        table: usize,
        columns: &[usize],
        work: &(dyn Fn(&ColumnBatch) -> T + Sync),
        consume: &mut dyn FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let (replies, received) = sync_channel(WAITING_BATCHES);
        let _ = self.requests.send(Some(Request { table, columns: columns.to_vec(), replies }));
        loop {
            // A pass must say that it has ended: one that just stops is no end of data.
            match received.recv().map_err(|_| Error::internal("internal error: a pass over the data stopped early"))? {
                Reply::ReadAlone => return pass(&self.tables[table], columns, |batch| work(&batch), consume),
                Reply::Batch(batch) => consume(work(&batch))?,
                Reply::End => return Ok(()),
            }
        }
    }
}

fn pass<T: Send>(
    table: &ValidatedTable,
    columns: &[usize],
    work: impl Fn(ColumnBatch) -> T + Sync,
    consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let slots: Vec<SlotId> = columns.iter().copied().map(SlotId::new).collect();
    let plan = Revisit {
        rules: &[],
        slots: &slots,
        only: None,
        everything: false,
        holding: Holding::Columns(columns),
        label: LABEL,
    };
    table.revisit(&plan, |revisited| Ok(work(ColumnBatch::of(revisited.view.batch, columns))), consume)
}

/// Runs each of `queries`, and gives their results in order. Of several errors, it gives that of the first query.
pub fn run_together<Q: Sync, R: Send>(
    tables: &[ValidatedTable],
    queries: &[Q],
    run: impl Fn(&Q, &Scans) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    thread::scope(|scope| {
        let (requests, received) = channel();
        let start = |query| {
            let (scans, run) = (Scans { tables, requests: requests.clone() }, &run);
            let started = worker_thread().spawn_scoped(scope, move || run(query, &scans));
            started.map_err(|_| Error::engine("cannot start a thread").help("raise the limit on memory or processes"))
        };
        let threads = queries.iter().map(start).collect::<Result<Vec<_>>>()?;
        let (mut running, mut waiting) = (threads.len(), Vec::new());
        loop {
            for _ in 0..running {
                waiting.extend(received.recv().ok().flatten());
            }
            let Some(table) = waiting.iter().map(|request: &Request| request.table).min() else { break };
            let served: Vec<Request> = waiting.extract_if(.., |request| request.table == table).collect();
            serve(&tables[table], &served)?;
            running = served.len();
        }
        let join = |thread: thread::ScopedJoinHandle<Result<R>>| {
            thread.join().map_err(|_| Error::internal("internal error: a query stopped early"))?
        };
        threads.into_iter().map(join).collect()
    })
}

fn serve(table: &ValidatedTable, requests: &[Request]) -> Result<()> {
    // A query that has failed no longer listens, and the others go on.
    let tell_all = |reply: &dyn Fn() -> Reply| requests.iter().for_each(|request| _ = request.replies.send(reply()));
    if requests.len() == 1 {
        tell_all(&|| Reply::ReadAlone);
        return Ok(());
    }
    let mut columns: Vec<usize> = requests.iter().flat_map(|request| request.columns.iter().copied()).collect();
    columns.sort_unstable();
    columns.dedup();
    pass(table, &columns, Arc::new, |batch| {
        tell_all(&|| Reply::Batch(batch.clone()));
        Ok(())
    })?;
    tell_all(&|| Reply::End);
    Ok(())
}
