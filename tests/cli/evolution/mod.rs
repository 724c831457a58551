//! diff, history, compat, migrate and explain.

#[cfg(feature = "data")]
mod agreement;
mod compat;
mod explain;
mod expressions;
mod gate;
mod history;
#[cfg(feature = "data")]
mod impact;
mod metrics;
#[cfg(feature = "data")]
mod migrate;
mod odcs;
mod proofs;
mod rules;
mod service_levels;
mod structure;

use serde_json::Value;

use crate::support::{Run, Sandbox, contract};

/// A contract in one line: its top-level keys, then ` | ` before each column. ` ; ` is a line break.
/// Every contract has a column `id`, and a column with no name is `x`.
fn short(version: &str, text: &str) -> String {
    if text.starts_with("kind:") {
        return format!(
            "apiVersion: v3.1.0\nid: t\nstatus: active\nversion: {version}\n{}\n",
            text.replace(" ; ", "\n")
        );
    }
    let mut parts = text.split("| ").map(str::trim);
    let top = parts.next().unwrap().replace(" ; ", "\n");
    let named = |column: &str| if column.starts_with("name:") { column.into() } else { format!("name: x, {column}") };
    let columns: Vec<String> =
        ["name: id, type: integer, nullable: false"].into_iter().chain(parts).map(named).collect();
    contract(version, &top, &columns.iter().map(String::as_str).collect::<Vec<_>>())
}

/// `old.yaml` at 1.0.0 and `new.yaml` at 2.0.0.
fn pair(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", short("1.0.0", old)).write("new.yaml", short("2.0.0", new));
    sandbox
}

fn diff_in(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.cvc(&[&["diff", "old.yaml", "new.yaml", "--format", "json"], args].concat())
}

fn diff(old: &str, new: &str) -> Value {
    diff_in(&pair(old, new), &[]).json()
}

/// One key of each object in a list.
fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

/// `MAJOR no yes`.
fn verdict(report: &Value) -> String {
    let word = |key: &str| if report[key] == true { "yes" } else { "no" };
    format!("{} {} {}", report["bump"].as_str().unwrap(), word("backward"), word("forward"))
}
