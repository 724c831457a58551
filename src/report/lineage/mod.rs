//! OpenLineage: what a run read, wrote and found, for a catalogue such as Marquez.

mod job;
mod sink;

use std::path::Path;

#[cfg(feature = "data")]
pub use job::Derivation;
pub use job::Job;
use serde_json::{Value, json};

use self::sink::Sink;
use crate::diagnostics::error::{Error, Result};
use crate::engine::outcome::Outcome;
use crate::interchange::openlineage::facets::{PRODUCER, SPEC, facet};

/// Where events go, and which job they are about.
pub struct Settings {
    /// A file or a server's URL. Without one, no event is sent.
    pub target: Option<String>,
    pub namespace: String,
    /// The scheduler's run that this one is part of, as `NAMESPACE/JOB/RUN_ID`.
    pub parent: Option<String>,
    /// Shows a problem with lineage, which never fails the run.
    pub warn: fn(&str),
}

/// A run that has started. Dropping it unfinished reports that it failed.
pub struct Run(Option<StartedRun>);

struct StartedRun {
    sink: Sink,
    namespace: String,
    job: Job,
    run: Value,
    warn: fn(&str),
}

impl Settings {
    /// Emits START. The only error is an events file that is one of the `protected` ones.
    pub fn start<'a>(&self, job: Job, protected: impl IntoIterator<Item = &'a Path>) -> Result<Run> {
        let Some(target) = &self.target else { return Ok(Run(None)) };
        // Every OpenLineage client has this switch, so that an operator can silence them all at once.
        if std::env::var("OPENLINEAGE_DISABLED").is_ok_and(|value| value.trim().eq_ignore_ascii_case("true")) {
            return Ok(Run(None));
        }
        let sink = Sink::new(target, protected)?;
        let engine = json!({"name": "cvc", "version": env!("CARGO_PKG_VERSION")});
        let mut run = json!({"runId": sink::run_id()?, "facets": {}});
        run["facets"]["processing_engine"] = facet("1-1-1", "ProcessingEngineRunFacet", engine);
        if let Some(parent) = self.parent.as_deref().filter(|parent| !parent.is_empty()) {
            match parent_facet(parent) {
                Some(parent) => run["facets"]["parent"] = parent,
                None => (self.warn)(&format!("the parent `{parent}` is not NAMESPACE/JOB/RUN_ID, so it is left out")),
            }
        }
        let mut started = StartedRun { sink, namespace: self.namespace.clone(), job, run, warn: self.warn };
        started.emit("START");
        Ok(Run(Some(started)))
    }
}

fn parent_facet(text: &str) -> Option<Value> {
    let (rest, run) = text.rsplit_once('/')?;
    let (namespace, name) = rest.rsplit_once('/')?;
    let parent = json!({"run": {"runId": run}, "job": {"namespace": namespace, "name": name}});
    crate::contract::StringFormat::Uuid.matches(run).then(|| facet("1-2-0", "ParentRunFacet", parent))
}

impl StartedRun {
    fn emit(&mut self, kind: &str) {
        let sent = self.sink.send(&json!({
            "eventType": kind,
            "eventTime": chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, true),
            "producer": PRODUCER,
            "schemaURL": format!("{SPEC}#/$defs/RunEvent"),
            "run": self.run,
            "job": {"namespace": self.namespace, "name": self.job.name},
            "inputs": self.job.inputs,
            "outputs": self.job.outputs,
        }));
        if let Err(cause) = sent {
            (self.warn)(&format!("{cause}; the run goes on without it"));
        }
    }

    fn end(mut self, failure: Option<&str>) {
        if let Some(message) = failure {
            let error = json!({"message": message, "programmingLanguage": "Rust"});
            self.run["facets"]["errorMessage"] = facet("1-0-1", "ErrorMessageRunFacet", error);
        }
        self.emit(if failure.is_some() { "FAIL" } else { "COMPLETE" });
    }
}

impl Run {
    /// Emits COMPLETE if the exit code is 0, and FAIL if not, with what each check found.
    pub fn finish(mut self, outcome: &Outcome) {
        if let Some(started) = &mut self.0 {
            started.job.add_quality(outcome);
        }
        self.end(outcome.holds, Some(outcome.rows));
    }

    /// Like [`Self::finish`], for a run that has no checks to report. `rows` is how many it wrote.
    pub fn end(mut self, holds: bool, rows: Option<u64>) {
        let Some(mut started) = self.0.take() else { return };
        if !holds {
            return started.end(Some("the data breaks the contract"));
        }
        if let Some(rows) = rows {
            started.job.add_rows_written(rows);
        }
        started.end(None);
    }

    /// Emits FAIL for a run that could not check.
    pub fn fail(mut self, error: &Error) {
        if let Some(started) = self.0.take() {
            started.end(Some(&error.message));
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if let Some(started) = self.0.take() {
            started.end(Some("cvc could not check the data"));
        }
    }
}
