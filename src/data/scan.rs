//! One streaming pass over files, on all cores, with the results arriving in row order.
//!
//! Each worker takes the next piece, decodes it and works on its batches. The calling thread consumes
//! the results piece by piece, so that nothing depends on the number of threads, and the workers
//! run only as far ahead as their results leave room for.

use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;

use super::filter::RowFilter;
use super::progress::Progress;
use super::tables::inputs::DataInput;
use super::threads::worker_thread;
use super::typing::date_order::DateOrders;
use super::{Batch, BoundFile, Piece, Pieces, RawBatch, ReadOptions};
use crate::contract::checklist::Checklist;
use crate::diagnostics::error::{Error, Result};

/// What the results of a pass hold, which decides how many of them may wait for their turn.
#[derive(Clone, Copy)]
pub enum Holding<'a> {
    Little,
    /// The typed columns at these positions.
    Columns(&'a [usize]),
    Rows,
}

impl Holding<'_> {
    fn pieces_ahead(self, threads: usize) -> usize {
        if matches!(self, Holding::Little) { 4 * threads } else { threads }
    }

    /// How many results may wait for each piece, if its batches are like this one.
    fn batches_ahead(self, batch: &Batch) -> usize {
        const FEWEST: usize = 2;
        const MOST: usize = 1024;
        const MOST_BYTES: usize = 16 << 20;
        match self {
            Holding::Little => MOST,
            Holding::Columns(positions) => {
                let arrays = positions.iter().filter_map(|&position| batch.columns[position].as_ref());
                let bytes: usize = arrays.map(|array| array.get_buffer_memory_size()).sum();
                (MOST_BYTES / bytes.max(1)).clamp(FEWEST, MOST)
            }
            Holding::Rows => FEWEST,
        }
    }
}

/// The same batch has the same id in every pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BatchId {
    pub file: usize,
    pub piece: usize,
    pub batch: usize,
}

pub struct Scan<'a> {
    pub inputs: &'a [DataInput],
    pub list: &'a Checklist<'a>,
    pub read: &'a ReadOptions,
    pub threads: usize,
    /// Which of the table's own columns to type.
    pub roots: Vec<bool>,
    /// The condition of `--where`. Its batches hold only the rows that it chooses, which may be none.
    pub filter: Option<&'a dyn RowFilter>,
    /// Decode the undeclared columns too.
    pub everything: bool,
    /// What the results that are still to come hold.
    pub holding: &'a (dyn Fn() -> Holding<'a> + Sync),
    /// Whether to read a file (with no piece) or a piece.
    pub visits: &'a (dyn Fn(usize, Option<usize>) -> bool + Sync),
    /// What a progress bar calls this pass, if there is to be one.
    pub label: Option<&'static str>,
}

pub enum Event<'a, T> {
    /// Comes before the file's batches.
    File(Arc<BoundFile<'a>>),
    Batch(BatchId, T),
}

enum Ticket<'a, T> {
    File(Arc<BoundFile<'a>>),
    Piece {
        /// They end with `None`.
        results: Receiver<Result<Option<(BatchId, T)>>>,
        /// Tells the worker of each result that is taken.
        taken: Sender<()>,
        /// The bytes of input that it stands for.
        bytes: u64,
    },
    Failed(Error),
}

struct Producer<'a, T> {
    next_file: usize,
    date_orders: DateOrders,
    current: Option<(Arc<BoundFile<'a>>, std::iter::Enumerate<Pieces>)>,
    /// Gone once there is no more work, or nobody to consume it.
    tickets: Option<SyncSender<Ticket<'a, T>>>,
}

struct Job<'a, T> {
    file: Arc<BoundFile<'a>>,
    first: BatchId,
    piece: Piece,
    results: Sender<Result<Option<(BatchId, T)>>>,
    taken: Receiver<()>,
}

impl<'a> Scan<'a> {
    /// Every declared column of every row.
    pub fn new(inputs: &'a [DataInput], list: &'a Checklist<'a>, read: &'a ReadOptions, threads: usize) -> Self {
        Scan {
            inputs,
            list,
            read,
            threads,
            roots: vec![true; list.table.columns.len()],
            filter: None,
            everything: false,
            holding: &|| Holding::Rows,
            visits: &|_, _| true,
            label: None,
        }
    }

    pub fn run<T: Send>(
        &self,
        work: impl Fn(&BoundFile<'a>, BatchId, Batch) -> Result<T> + Sync,
        consume: impl FnMut(Event<'a, T>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (sender, tickets) = sync_channel((self.holding)().pieces_ahead(self.threads));
        let producer = Mutex::new(Producer {
            next_file: 0,
            date_orders: DateOrders::default(),
            current: None,
            tickets: Some(sender),
        });
        let result = thread::scope(|scope| {
            let worker = || {
                while let Some(job) = producer.lock().ok().and_then(|mut producer| self.next_job(&mut producer)) {
                    self.perform(job, &work);
                }
            };
            let started = (0..self.threads).filter(|_| worker_thread().spawn_scoped(scope, worker).is_ok()).count();
            if started == 0 {
                return Err(Error::data("cannot start a thread").help("raise the limit on memory or processes"));
            }
            self.consume(tickets, consume)
        });
        // This comes first, since a reader takes a file that changes under it for a damaged one.
        self.refuse_changed_files().and(result)
    }

    /// Rows that were appended to a file after its turn would otherwise pass unchecked.
    fn refuse_changed_files(&self) -> Result<()> {
        self.inputs.iter().map(|part| &part.input).try_for_each(|input| {
            input.blob.verify_unchanged().map_err(|cause| {
                Error::storage(format!("{}: cannot read: {cause}", input.name)).help("run again once it is complete")
            })
        })
    }

    fn input_bytes(&self) -> u64 {
        self.inputs.iter().map(|input| input.input.blob.size()).sum()
    }

    fn consume<T>(
        &self,
        tickets: Receiver<Ticket<'a, T>>,
        mut consume: impl FnMut(Event<'a, T>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut progress = Progress::new(self.label, self.input_bytes());
        for ticket in tickets {
            let (results, taken, bytes) = match ticket {
                Ticket::Failed(error) => return Err(error),
                Ticket::File(file) => match consume(Event::File(file))? {
                    ControlFlow::Break(()) => return Ok(()),
                    ControlFlow::Continue(()) => continue,
                },
                Ticket::Piece { results, taken, bytes } => (results, taken, bytes),
            };
            // A piece must say that it has ended: a worker that just vanishes is no end of data.
            while let Some((id, result)) =
                results.recv().map_err(|_| Error::data("internal error: a worker stopped early"))??
            {
                let _ = taken.send(());
                if consume(Event::Batch(id, result))?.is_break() {
                    return Ok(());
                }
            }
            progress.advance(bytes);
        }
        Ok(())
    }

    fn next_job<T>(&self, producer: &mut Producer<'a, T>) -> Option<Job<'a, T>> {
        let tickets = producer.tickets.take()?;
        let produced = crate::diagnostics::panics::catch(|| self.produce(producer, &tickets))
            .unwrap_or_else(|cause| Err(self.fault(producer.next_file.saturating_sub(1), &cause)));
        let job = produced.unwrap_or_else(|error| tickets.send(Ticket::Failed(error)).ok().and(None))?;
        producer.tickets = Some(tickets);
        Some(job)
    }

    fn produce<T>(
        &self,
        producer: &mut Producer<'a, T>,
        tickets: &SyncSender<Ticket<'a, T>>,
    ) -> Result<Option<Job<'a, T>>> {
        loop {
            if let Some((file, pieces)) = &mut producer.current
                && let Some((number, piece)) = pieces.next()
            {
                let (piece, first) = (piece?, BatchId { file: producer.next_file - 1, piece: number, batch: 0 });
                if !(self.visits)(first.file, Some(number)) {
                    continue;
                }
                let ((to_consumer, results), (taken, from_consumer)) = (channel(), channel());
                let bytes = piece.share.unwrap_or(0.0) * self.inputs[first.file].input.blob.size() as f64;
                let job = Job { file: file.clone(), first, piece, results: to_consumer, taken: from_consumer };
                return Ok(tickets.send(Ticket::Piece { results, taken, bytes: bytes as u64 }).ok().map(|()| job));
            }
            let Some(index) = (producer.next_file..self.inputs.len()).find(|&index| (self.visits)(index, None)) else {
                return Ok(None);
            };
            producer.next_file = index + 1;
            let file = Arc::new(BoundFile::open(&self.inputs[index], self.list, self.read)?);
            producer.date_orders.add(&file)?;
            if tickets.send(Ticket::File(file.clone())).is_err() {
                return Ok(None);
            }
            producer.current = Some((file.clone(), file.pieces(&self.roots_to_decode(), self.everything)?.enumerate()));
        }
    }

    fn roots_to_decode(&self) -> Vec<bool> {
        let is_filtered_on = |root: usize| self.filter.is_some_and(|filter| filter.reads()[root]);
        self.roots.iter().enumerate().map(|(root, is_typed)| *is_typed || is_filtered_on(root)).collect()
    }

    fn typed(&self, file: &BoundFile, raw: RawBatch) -> Result<Batch> {
        match self.filter {
            Some(filter) => file.typed_where(filter, raw, &self.roots),
            None => file.typed(raw, &self.roots),
        }
    }

    fn perform<T>(
        &self,
        Job { file, first, piece, results, taken }: Job<'a, T>,
        work: &impl Fn(&BoundFile<'a>, BatchId, Batch) -> Result<T>,
    ) {
        let (mut waiting, mut most_waiting) = (0, 0);
        for (batch, raw) in piece.batches.enumerate() {
            let id = BatchId { batch, ..first };
            let result = crate::diagnostics::panics::catch(|| {
                let batch = self.typed(&file, raw?)?;
                most_waiting = (self.holding)().batches_ahead(&batch);
                work(&file, id, batch)
            })
            .unwrap_or_else(|cause| Err(self.fault(id.file, &cause)));
            let failed = result.is_err();
            if results.send(result.map(|result| Some((id, result)))).is_err() || failed {
                return;
            }
            waiting += 1;
            while waiting > most_waiting {
                let Ok(()) = taken.recv() else { return };
                waiting -= 1;
            }
        }
        let _ = results.send(Ok(None));
    }

    fn fault(&self, file: usize, cause: &str) -> Error {
        Error::internal(format!("{}: internal error while checking this file: {cause}", self.inputs[file].input.name))
            .help("the file may be damaged; if it is not, this is a bug in cvc")
    }
}
