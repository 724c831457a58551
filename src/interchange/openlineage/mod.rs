//! A table as an OpenLineage dataset event.

pub mod facets;

use serde_json::json;

use self::facets::{PRODUCER, SPEC, dataset};
use super::export::Export;
use crate::contract::{Contract, Table};

/// An event must have a time, and an export must not change from run to run.
const NO_TIME: &str = "1970-01-01T00:00:00Z";

pub fn export(contract: &Contract, table: &Table, now: Option<i128>) -> Export {
    let event = json!({
        "eventTime": now.map_or(NO_TIME.into(), |now| crate::contract::Value::Timestamp(now).to_string()),
        "producer": PRODUCER,
        "schemaURL": format!("{SPEC}#/$defs/DatasetEvent"),
        "dataset": dataset(contract, table),
    });
    let left_out = vec!["rules, keys and SLAs: `cvc validate --openlineage` reports their results".into()];
    Export { text: format!("{event:#}\n"), left_out }
}
