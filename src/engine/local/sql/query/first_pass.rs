//! Runs queries on the batches of the pass that checks their table, which saves reading the data again.
//!
//! A type that the contract leaves open is certain only once every file is read. So a query is bound to the types of the
//! first batch, and its answer counts only if those prove right. Any error just drops the answer: the later pass then
//! meets it again, or the query turns out not to be run at all.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use arrow_schema::DataType;

use super::shared_scan::{ColumnBatch, MOST_QUERIES, WAITING_BATCHES};
use super::source::Source;
use super::{Answer, Asked, bind};
use crate::contract::Table;
use crate::contract::checklist::{Checklist, SlotId};
use crate::contract::sql::{Plan, Schema};
use crate::data::threads::worker_thread;
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::Options;
use crate::engine::local::ledger::Ledger;

/// With more workers than this, a lone query does better in a pass of its own, where they share its expressions.
const FEW_WORKERS: usize = 4;

/// What the first pass has answered, by rule, with the table that each query took it for.
#[derive(Default)]
pub struct EarlyAnswers(HashMap<usize, (Schema, Answer)>);

impl EarlyAnswers {
    /// The answer for a rule, if `schema` is what its query was bound to.
    pub(super) fn get(&self, rule: usize, schema: &Schema) -> Option<&Answer> {
        self.0.get(&rule).filter(|(guessed, _)| guessed == schema).map(|(_, answer)| answer)
    }
}

#[derive(Clone)]
enum Message {
    /// Comes first, with what typed files store. Text stores no types.
    Layouts(Option<Vec<Option<DataType>>>),
    Batch(Arc<ColumnBatch>),
    End,
    /// A file lacks a column, so a query that reads it is not to be run. The others get a later pass.
    GiveUp,
}

/// The queries that wait for the batches of the first pass.
pub struct Listeners {
    /// The positions of the columns that they may read.
    columns: Vec<usize>,
    senders: Vec<SyncSender<Message>>,
}

impl Listeners {
    /// The columns that they want of each batch, or `None` if nobody listens.
    pub fn columns(&self) -> Option<&[usize]> {
        (!self.senders.is_empty()).then_some(&self.columns)
    }

    /// Hands on a batch that the ledger has just taken in.
    pub fn hear(&self, batch: ColumnBatch, ledger: &Ledger) {
        if self.columns.iter().any(|&position| ledger.gaps.contains_key(&SlotId::new(position))) {
            return self.tell(Message::GiveUp);
        }
        if ledger.batches.len() == 1 {
            self.tell(Message::Layouts(ledger.has_only_typed_files.then(|| ledger.layouts.clone())));
        }
        self.tell(Message::Batch(Arc::new(batch)));
    }

    fn tell(&self, message: Message) {
        // A query that has given up no longer listens, and the others go on.
        self.senders.iter().for_each(|sender| _ = sender.send(message.clone()));
    }
}

/// One query's end of the first pass.
pub struct Feed(Receiver<Message>);

impl Feed {
    pub fn each_batch(&self, mut visit: impl FnMut(&ColumnBatch) -> Result<()>) -> Result<()> {
        loop {
            match self.0.recv() {
                Ok(Message::Batch(batch)) => visit(&batch)?,
                Ok(Message::End) => return Ok(()),
                // A pass must say that it has ended: one that just stops is no end of data.
                Ok(Message::Layouts(_) | Message::GiveUp) | Err(_) => {
                    return Err(Error::internal("the first pass stopped early"));
                }
            }
        }
    }
}

/// Runs `pass`, and beside it those queries of `list` that read its table and no other.
pub fn answer_during(
    list: &Checklist,
    options: &Options,
    pass: impl FnOnce(&Listeners) -> Result<()>,
) -> Result<EarlyAnswers> {
    let table = list.table;
    let all = Asked::all(list).into_iter();
    let is_of_own_table = |asked: &Asked| asked.query.tables.iter().all(|name| table.is_called(name));
    let mut chosen: Vec<_> = all.filter(|(_, asked)| is_of_own_table(asked)).take(MOST_QUERIES).collect();
    // A run that may stop at its first failure must not wait for queries.
    if options.fail_fast || (chosen.len() == 1 && options.threads > FEW_WORKERS) {
        chosen.clear();
    }
    let may_be_read = |&at: &usize| chosen.iter().any(|(_, asked)| asked.query.may_read(&table.columns[at]));
    let columns: Vec<usize> = (0..table.columns.len()).filter(may_be_read).collect();
    thread::scope(|scope| {
        let (mut listeners, mut threads) = (Listeners { columns: columns.clone(), senders: Vec::new() }, Vec::new());
        for (index, asked) in chosen {
            let ((sender, receiver), columns) = (sync_channel(WAITING_BATCHES), &columns);
            let run = move || Some((index, answer_early(table, columns, asked, Feed(receiver), options.run.now)?));
            threads.extend(worker_thread().spawn_scoped(scope, run));
            listeners.senders.push(sender);
        }
        pass(&listeners)?;
        listeners.tell(Message::End);
        drop(listeners);
        Ok(EarlyAnswers(threads.into_iter().filter_map(|thread| thread.join().ok()?).collect()))
    })
}

/// `columns` are those that the batches of `feed` have.
fn answer_early(table: &Table, columns: &[usize], asked: Asked, feed: Feed, now: i128) -> Option<(Schema, Answer)> {
    let Ok(Message::Layouts(layouts)) = feed.0.recv() else { return None };
    let sources = [Source::in_first_pass(table, &feed, columns, layouts.as_deref(), asked.query)?];
    let (bound, read) = bind(asked.query, &sources).ok()?;
    // The batches come only once.
    if bound.steps().into_iter().filter(|step| matches!(step, Plan::Scan { .. })).count() != 1 {
        return None;
    }
    Some((sources[0].schema.clone(), asked.answer(&bound, &read, now).ok()?))
}
