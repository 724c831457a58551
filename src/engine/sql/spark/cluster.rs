//! A session on a Spark Connect server, none of whose calls can outlast the server.
//!
//! The client retries a lost server for many minutes, and waits for a hung one for ever. So each call runs on a
//! thread of its own, and is abandoned once the server has stopped answering a heartbeat.

use std::net::{TcpStream, ToSocketAddrs};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use spark_connect::{SparkError, SparkSession};

use super::Settings;
use crate::diagnostics::error::{Error, Result};
use crate::engine::sql::connection::{Answer, Refusal, Row};

const DEFAULT_PORT: u16 = 15002;
const HEARTBEAT: Duration = Duration::from_secs(1);

/// Whatever the cluster's defaults are, nothing is skipped, guessed or taken on trust.
const SETTINGS: [(&str, &str); 9] = [
    ("spark.sql.ansi.enabled", "true"),
    ("spark.sql.session.timeZone", "UTC"),
    ("spark.sql.variable.substitute", "false"),
    ("spark.sql.parser.escapedStringLiterals", "false"),
    ("spark.sql.files.ignoreCorruptFiles", "false"),
    ("spark.sql.files.ignoreMissingFiles", "false"),
    ("spark.sql.parquet.filterPushdown", "false"),
    ("spark.sql.parquet.aggregatePushdown", "false"),
    ("spark.sql.sources.partitionColumnTypeInference.enabled", "false"),
];

pub struct Cluster {
    session: SparkSession,
    /// The address without its parameters, one of which may be a token.
    name: String,
    timeout: Duration,
    last_heard: Arc<Mutex<Option<Instant>>>,
    secrets: Vec<String>,
}

impl Cluster {
    pub fn connect(settings: &Settings) -> Result<Self> {
        let invalid = || {
            Error::engine("--remote is not the address of a Spark Connect server")
                .help("write sc://HOST:PORT, or sc://HOST:PORT/;use_ssl=true;token=TOKEN")
        };
        let rest = settings.remote.strip_prefix("sc://").ok_or_else(invalid)?;
        let (address, parameters) = rest.split_once('/').unwrap_or((rest, ""));
        if address.is_empty() || !address.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte))
        {
            return Err(invalid());
        }
        let session = SparkSession::builder().remote(settings.remote).get_or_create().map_err(|cause| {
            match cause.error_class.as_str() {
                "" => Error::engine(format!("sc://{address}: {}", cause.message)),
                _ => invalid(),
            }
        })?;
        let tokens = parameters.split(';').filter_map(|parameter| parameter.strip_prefix("token="));
        let sources = settings.sources.iter().copied();
        let secrets = tokens.chain(sources.flat_map(super::source::secrets_in)).map(str::to_owned);
        let cluster = Cluster {
            // One of its own, so that no setting leaks into a session that the address names.
            session: session.new_session(),
            name: format!("sc://{address}"),
            timeout: settings.timeout,
            last_heard: Arc::default(),
            secrets: secrets
                .chain(std::env::var("SPARK_CONNECT_AUTHENTICATE_TOKEN"))
                .filter(|secret| !secret.is_empty())
                .collect(),
        };
        cluster.probe_tcp(address)?;
        let (session, last_heard) = (cluster.session.clone(), Arc::downgrade(&cluster.last_heard));
        record_heartbeat(&cluster.last_heard);
        thread::spawn(move || listen(&session, &last_heard));
        SETTINGS.into_iter().try_for_each(|(key, value)| cluster.set(key, value))?;
        Ok(cluster)
    }

    /// Tells at once that nothing is listening, which the client would take for a reason to try again.
    fn probe_tcp(&self, address: &str) -> Result<()> {
        let has_port = address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        let address = if has_port { address.to_owned() } else { format!("{address}:{DEFAULT_PORT}") };
        let connected = address.to_socket_addrs().and_then(|candidates| {
            let no_address = Err(std::io::Error::other("the host has no address"));
            candidates
                .fold(no_address, |so_far, next| so_far.or_else(|_| TcpStream::connect_timeout(&next, self.timeout)))
        });
        connected.map(drop).map_err(|cause| {
            Error::engine(format!("{}: cannot reach Spark: {cause}", self.name))
                .help("check the address, and that a Spark Connect server is running there")
        })
    }

    fn is_alive(&self) -> bool {
        self.last_heard
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .is_some_and(|heard| heard.elapsed() < self.timeout)
    }

    pub fn session(&self) -> &SparkSession {
        &self.session
    }

    pub fn set(&self, key: &'static str, value: &'static str) -> Result<()> {
        let answer = self.ask(move |session| session.conf().set(key, value))?;
        answer.map_err(|cause| Error::engine(format!("{}: cannot set {key}: {}", self.name, cause.message)))
    }

    pub fn ask<T: Send + 'static>(
        &self,
        request: impl FnOnce(&SparkSession) -> spark_connect::Result<T> + Send + 'static,
    ) -> Result<Answer<T>> {
        Ok(self.wait(request)?.map_err(|cause| self.explain(&cause)))
    }

    /// The rows of a query whose columns are all text.
    pub fn rows(&self, query: String) -> Result<Answer<Vec<Row>>> {
        let answer = self.ask(move |session| session.sql(&query)?.collect())?;
        Ok(answer.map(|rows| {
            rows.iter().map(|row| row.values().iter().map(|cell| cell.as_str().map(str::to_owned)).collect()).collect()
        }))
    }

    fn wait<T: Send + 'static>(&self, request: impl FnOnce(&SparkSession) -> T + Send + 'static) -> Result<T> {
        let ((sender, receiver), session) = (mpsc::channel(), self.session.clone());
        thread::spawn(move || sender.send(request(&session)));
        loop {
            match receiver.recv_timeout(HEARTBEAT / 4) {
                Ok(answer) => return Ok(answer),
                Err(RecvTimeoutError::Timeout) if self.is_alive() => {}
                Err(RecvTimeoutError::Timeout) => {
                    return Err(Error::engine(format!(
                        "{}: Spark has not answered for {} s",
                        self.name,
                        self.timeout.as_secs()
                    ))
                    .help("check that the server is still running; --spark-timeout waits longer"));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::engine(format!("{}: the Spark client failed", self.name)));
                }
            }
        }
    }

    fn explain(&self, cause: &SparkError) -> Refusal {
        let message = if cause.message.is_empty() { cause.message() } else { cause.message.clone() };
        // The plan, or a stack trace, follows the first line.
        let line = message.lines().next().unwrap_or_default();
        let line = line.split(" SQLSTATE: ").next().unwrap_or(line);
        let is_class =
            |word: &&str| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_uppercase() || b"_.".contains(&byte));
        let class = line.split_once(']').and_then(|(head, _)| head.rsplit('[').next()).filter(is_class);
        let message = self.secrets.iter().fold(line.to_owned(), |text, secret| text.replace(secret, "***"));
        Refusal { message, class: class.map(str::to_owned) }
    }
}

impl Drop for Cluster {
    /// The server would otherwise keep the session for an hour.
    fn drop(&mut self) {
        if self.is_alive() {
            let ((sender, receiver), session) = (mpsc::channel(), self.session.clone());
            thread::spawn(move || sender.send(session.stop().is_ok()));
            let _ = receiver.recv_timeout(2 * HEARTBEAT);
        }
    }
}

fn record_heartbeat(last_heard: &Mutex<Option<Instant>>) {
    *last_heard.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
}

fn listen(session: &SparkSession, last_heard: &Weak<Mutex<Option<Instant>>>) {
    while let Some(last_heard) = last_heard.upgrade() {
        if session.version().is_ok() {
            record_heartbeat(&last_heard);
        }
        drop(last_heard);
        thread::sleep(HEARTBEAT);
    }
}
