//! A connection through an ADBC driver, none of whose calls can outlast the server.
//!
//! A driver waits for a hung server for ever. So each call runs on a thread of its own, and is abandoned once the
//! server has given no sign of life for too long.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use adbc_core::options::{OptionConnection, OptionDatabase};
use adbc_core::{Connection, Database, Driver, Optionable, Statement};
use adbc_driver_manager::{ManagedConnection, ManagedDatabase, ManagedDriver};
use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, SchemaRef};

use super::Address;
use crate::data::values;
use crate::diagnostics::error::{Error, Result};

/// What the database answered: a value, or its reason for refusing.
pub type Answer<T> = std::result::Result<T, String>;

#[derive(Clone)]
pub enum WaitLimit {
    /// The database runs inside this process.
    Endless,
    /// Each answer, and each batch of rows, must come within this time.
    WhileHeard(Duration),
    /// A query may take longer, for as long as the server says that it is working on it.
    WhileWorking(Duration, Arc<dyn Fn() -> bool + Send + Sync>),
}

pub struct Session {
    database: ManagedDatabase,
    connection: ManagedConnection,
    watch: Watch,
}

/// Waits for a server, and words what it says.
#[derive(Clone)]
struct Watch {
    address: Address,
    wait_limit: WaitLimit,
}

/// The rows of a query, as they arrive.
pub struct Batches {
    /// `None` marks the end, so that a thread that vanishes is not taken for it.
    receiver: Receiver<Answer<Option<RecordBatch>>>,
    watch: Watch,
}

impl Session {
    pub fn open(mut driver: ManagedDriver, address: &Address, wait_limit: WaitLimit) -> Result<Self> {
        let watch = Watch { address: address.clone(), wait_limit };
        let options = address.options().into_iter().map(|(key, value)| (OptionDatabase::from(key), value.into()));
        let opened = watch.call(move || {
            let database = driver.new_database_with_opts(options)?;
            Ok((database.new_connection()?, database))
        })?;
        let (connection, database) = opened.map_err(|cause| {
            let help = match address.file {
                Some(_) => {
                    "check that no other program is writing to it, and that the driver is no older than the file"
                }
                None => "check the address and the password, and that the server is running",
            };
            Error::storage(format!("{}: cannot connect: {cause}", address.name)).help(help)
        })?;
        Ok(Session { database, connection, watch })
    }

    /// Lets a query run for as long as `probe`, sent over a connection of its own, gives a row.
    pub fn wait_while(&mut self, timeout: Duration, probe: String) {
        let database = self.database.clone();
        let is_working = move || -> adbc_core::error::Result<bool> {
            let mut statement = database.new_connection()?.new_statement()?;
            statement.set_sql_query(&probe)?;
            let batches = statement.execute()?.collect::<Result<Vec<_>, _>>()?;
            Ok(batches.iter().any(|batch| batch.num_rows() > 0))
        };
        self.watch.wait_limit = WaitLimit::WhileWorking(timeout, Arc::new(move || is_working().unwrap_or(false)));
    }

    /// ADBC's own options, which a driver is free to lack. cvc sends nothing but `SELECT` either way.
    pub fn ask_for_read_only_transaction(&self) -> Result<()> {
        for (option, value) in [(OptionConnection::ReadOnly, "true"), (OptionConnection::AutoCommit, "false")] {
            let mut connection = self.connection.clone();
            _ = self.watch.call(move || connection.set_option(option, value.into()))?;
        }
        Ok(())
    }

    /// For one of cvc's own statements that gives no rows.
    pub fn execute(&self, sql: &str) -> Result<()> {
        let (mut connection, sql) = (self.connection.clone(), sql.to_owned());
        let answer = self.watch.call(move || {
            let mut statement = connection.new_statement()?;
            statement.set_sql_query(sql)?;
            statement.execute_update()
        })?;
        answer.map(drop).map_err(|cause| self.watch.failed(&cause))
    }

    pub fn query(&self, sql: &str) -> Result<Answer<(SchemaRef, Batches)>> {
        let (mut connection, sql) = (self.connection.clone(), sql.to_owned());
        let ((schema_sender, schema), (sender, receiver)) = (mpsc::sync_channel(1), mpsc::sync_channel(1));
        self.watch.spawn(move || {
            let started = connection.new_statement().and_then(|mut statement| {
                statement.set_sql_query(sql)?;
                Ok((statement.execute()?, statement))
            });
            match started {
                Ok((reader, statement)) => {
                    _ = schema_sender.send(Ok(reader.schema()));
                    let end = forward(reader, &sender);
                    // The connection is free for the next query only once this one is released.
                    drop(statement);
                    _ = sender.send(end);
                }
                Err(cause) => _ = schema_sender.send(Err(cause.message)),
            }
        })?;
        Ok(self.watch.receive(&schema)?.map(|schema| (schema, Batches { receiver, watch: self.watch.clone() })))
    }

    /// Every row of a query, with each cell as text.
    pub fn texts(&self, sql: &str) -> Result<Answer<Vec<Vec<Option<String>>>>> {
        let (batches, mut rows) = match self.query(sql)? {
            Ok((_, batches)) => (batches, Vec::new()),
            Err(cause) => return Ok(Err(cause)),
        };
        loop {
            match batches.watch.receive(&batches.receiver)? {
                Ok(Some(batch)) => {
                    let row = |at| batch.columns().iter().map(|column| values::text(column, at)).collect();
                    rows.extend((0..batch.num_rows()).map(row));
                }
                Ok(None) => return Ok(Ok(rows)),
                Err(cause) => return Ok(Err(cause)),
            }
        }
    }

    /// As [`Self::texts`], for one of cvc's own queries, whose refusal ends the run.
    pub fn look_up(&self, sql: &str) -> Result<Vec<Vec<Option<String>>>> {
        self.texts(sql)?.map_err(|cause| self.watch.failed(&cause))
    }
}

/// Sends each batch on, and gives the message that is to end the stream.
fn forward(
    reader: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
    sender: &SyncSender<Answer<Option<RecordBatch>>>,
) -> Answer<Option<RecordBatch>> {
    for batch in reader {
        let batch = batch.map_err(|cause| cause.to_string())?;
        if sender.send(Ok(Some(batch))).is_err() {
            break;
        }
    }
    Ok(None)
}

impl Batches {
    /// The next batch, or `None` at the end.
    pub fn next_batch(&self) -> Result<Option<RecordBatch>> {
        self.watch.receive(&self.receiver)?.map_err(|cause| self.watch.failed(&cause))
    }

    pub fn finish(self) -> Result<()> {
        while self.next_batch()?.is_some() {}
        Ok(())
    }
}

impl Watch {
    fn spawn(&self, work: impl FnOnce() + Send + 'static) -> Result<()> {
        // DuckDB plans a query on the calling thread, and recurses as deep as the query is.
        let started = thread::Builder::new().stack_size(64 << 20).spawn(work);
        started.map(drop).map_err(|cause| self.failed(&format!("cannot start a thread: {cause}")))
    }

    fn call<T: Send + 'static>(
        &self,
        request: impl FnOnce() -> adbc_core::error::Result<T> + Send + 'static,
    ) -> Result<Answer<T>> {
        let (sender, receiver) = mpsc::sync_channel(1);
        self.spawn(move || _ = sender.send(request().map_err(|cause| cause.message)))?;
        self.receive(&receiver)
    }

    fn receive<T>(&self, receiver: &Receiver<Answer<T>>) -> Result<Answer<T>> {
        let (timeout, is_working) = match &self.wait_limit {
            WaitLimit::Endless => (Duration::MAX, None),
            WaitLimit::WhileHeard(timeout) => (*timeout, None),
            WaitLimit::WhileWorking(timeout, is_working) => (*timeout, Some(is_working)),
        };
        let ((heartbeat, heartbeats), mut last_heard) = (mpsc::channel(), Instant::now());
        loop {
            match receiver.recv_timeout(timeout / 4) {
                Ok(answer) => return Ok(answer.map_err(|cause| self.reason(&cause))),
                Err(RecvTimeoutError::Disconnected) => return Err(self.failed("its driver stopped")),
                Err(RecvTimeoutError::Timeout) => last_heard = heartbeats.try_iter().fold(last_heard, Instant::max),
            }
            if last_heard.elapsed() >= timeout {
                let silence = format!("{}: the server has not answered for {} s", self.address.name, timeout.as_secs());
                return Err(Error::storage(silence).help("check that it is running; --read-timeout waits longer"));
            }
            if let Some(is_working) = is_working {
                let (is_working, heartbeat) = (is_working.clone(), heartbeat.clone());
                self.spawn(move || _ = is_working().then(|| heartbeat.send(Instant::now())))?;
            }
        }
    }

    /// The first line of a driver's message, without the labels that its layers put in front. The query follows it.
    fn reason(&self, message: &str) -> String {
        let message = self.address.without_secrets(message);
        let line = message.lines().next().unwrap_or_default();
        let labels = ["ERROR:  ", "Failed to connect: ", "Failed to prepare query: ", "Producer error: "];
        labels.iter().find_map(|label| line.split_once(label)).map_or(line, |(_, reason)| reason).trim().into()
    }

    fn failed(&self, cause: &str) -> Error {
        Error::storage(format!("{}: the database failed: {cause}", self.address.name))
            .help("check that the server is still running, and that the table can be read")
    }
}
