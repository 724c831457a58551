//! ODCS, exports, lineage and help with writing contracts.

mod export;
#[cfg(feature = "data")]
mod infer;
#[cfg(feature = "data")]
mod lineage;
mod odcs;
#[cfg(feature = "data")]
mod odcs_data;
mod odcs_types;
mod odcs_variables;
mod publish;

use serde_json::Value;

use crate::support::{Sandbox, repository};

fn own(name: &str) -> String {
    repository(&format!("tests/cli/ecosystem/contracts/{name}"))
}

/// An ODCS document with one table `t`. Each property is the inside of a flow map, and the first is on line 8.
fn document(properties: &[&str], table: &str, top: &str) -> String {
    let properties: String = properties.iter().map(|property| format!("      - {{{property}}}\n")).collect();
    format!(
        "apiVersion: v3.2.0\nkind: DataContract\nid: t\nversion: 1.0.0\nschema:\n  - name: t\n    properties:\n{properties}    {table}\n{top}\n"
    )
}

fn diff(old: &str, new: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", old).write("new.yaml", new);
    sandbox.cvc(&["diff", "old.yaml", "new.yaml", "--format", "json"]).json()
}

#[track_caller]
fn assert_equivalent(old: &str, new: &str) {
    let report = diff(old, new);
    let is_rewrite = |change: &Value| change["rule"] == "equivalent-rewrite";
    assert!(report["changes"].as_array().unwrap().iter().all(is_rewrite), "{}\n{old}\n{new}", report["changes"]);
}
