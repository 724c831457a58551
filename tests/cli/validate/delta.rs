//! Delta tables whose logs are written here. `.ci/sources` reads the tables of real writers.

use arrow_array::{Int32Array, Int64Array};
use serde_json::{Value, json};

use super::{array, batch, parquet, parquet_in_groups, with_contract};
use crate::support::Sandbox;

const N: &str = "name: n, type: int64, minimum: 0, unique: true";

fn field(name: &str, ty: &str) -> Value {
    json!({"name": name, "type": ty, "nullable": true, "metadata": {}})
}

fn protocol(features: &[&str]) -> Value {
    json!({"protocol": {
        "minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features, "writerFeatures": features}})
}

fn metadata(fields: &[Value], partitions: &[&str], configuration: Value) -> Value {
    let schema = json!({"type": "struct", "fields": fields}).to_string();
    json!({"metaData": {"id": "t", "format": {"provider": "parquet", "options": {}}, "schemaString": schema,
        "partitionColumns": partitions, "configuration": configuration}})
}

fn plain_metadata() -> Value {
    metadata(&[field("n", "long")], &[], json!({}))
}

fn remove(path: &str) -> Value {
    json!({"remove": {"path": path, "dataChange": true}})
}

fn numbers(values: &[i64]) -> Vec<u8> {
    parquet_in_groups(&batch(vec![("n", array(Int64Array::from(values.to_vec())))]), 2)
}

impl Sandbox {
    fn commit_to_delta(&self, version: u64, actions: &[Value]) {
        let lines: String = actions.iter().map(|action| format!("{action}\n")).collect();
        self.write(&format!("t/_delta_log/{version:020}.json"), lines);
    }

    /// Writes a data file, and returns the action that adds it.
    fn add_to_delta(&self, path: &str, content: Vec<u8>) -> Value {
        self.write(&format!("t/{path}"), &content);
        json!({"add": {
            "path": path, "partitionValues": {}, "size": content.len(), "modificationTime": 0, "dataChange": true}})
    }

    /// Writes `deleted.bin`: a version, a length, a 64-bit Roaring bitmap of one container, and a checksum.
    fn deletion_vector(&self, rows: &[u16]) -> Value {
        let mut bitmap = [1_681_511_377u32, 1, 0, 0, 12346, 1].map(u32::to_le_bytes).concat();
        bitmap.extend([0, rows.len() as u16 - 1, 16, 0].iter().chain(rows).flat_map(|word| word.to_le_bytes()));
        let mut checksum = flate2::Crc::new();
        checksum.update(&bitmap);
        let length = bitmap.len() as u32;
        self.write("t/deleted.bin", [&[1][..], &length.to_be_bytes(), &bitmap, &checksum.sum().to_be_bytes()].concat());
        let url = url::Url::from_file_path(self.path("t/deleted.bin")).unwrap().to_string();
        json!({"storageType": "p", "pathOrInlineDv": url, "offset": 1, "sizeInBytes": length, "cardinality": rows.len()})
    }
}

/// Version 0 has the rows 1, -2, 3, 1, -5. In version 1 a deletion vector takes the second and the fourth.
fn with_deleted_rows() -> Sandbox {
    let sandbox = with_contract("", &[N]);
    let mut add = sandbox.add_to_delta("a.parquet", numbers(&[1, -2, 3, 1, -5]));
    sandbox.commit_to_delta(0, &[protocol(&["deletionVectors"]), plain_metadata(), add.clone()]);
    add["add"]["deletionVector"] = sandbox.deletion_vector(&[1, 3]);
    sandbox.commit_to_delta(1, &[remove("a.parquet"), add]);
    sandbox
}

#[test]
fn only_the_files_of_the_chosen_version_are_read() {
    let sandbox = with_contract("", &[N]);
    sandbox.commit_to_delta(0, &[protocol(&[]), plain_metadata(), sandbox.add_to_delta("a.parquet", numbers(&[-1]))]);
    sandbox.commit_to_delta(1, &[remove("a.parquet"), sandbox.add_to_delta("b.parquet", numbers(&[1, 2]))]);
    sandbox.write("t/uncommitted.parquet", numbers(&[-3]));
    sandbox.validate(&["t"]).exits(0).reads(2).says("Delta table, version 1");
    let url = url::Url::from_file_path(sandbox.path("t")).unwrap();
    sandbox.validate(&["t", "./t/", url.as_str()]).exits(0).reads(2);
    sandbox.validate(&["t", "--at-version", "0"]).exits(1).reads(1);
    sandbox.validate(&["t", "--at-version", "5"]).exits(2).says("no version 5").says("its latest is 1");
    sandbox.write("d.csv", "n\n1\n").validate(&["d.csv", "--at-version", "0"]).exits(2).says("no Delta or Iceberg");
    for part in ["t/a.parquet", "t/*.parquet"] {
        sandbox.validate(&[part]).exits(2).says("name the table's top folder");
    }
}

#[test]
fn a_tables_own_path_may_hold_what_looks_like_an_escape() {
    let sandbox = with_contract("", &[N]);
    sandbox.commit_to_delta(0, &[protocol(&[]), plain_metadata(), sandbox.add_to_delta("a.parquet", numbers(&[1]))]);
    std::fs::rename(sandbox.path("t"), sandbox.path("feature%2Fx #é")).unwrap();
    sandbox.validate(&["feature%2Fx #é"]).exits(0).reads(1);
}

#[test]
fn a_deleted_row_reaches_no_rule_count_or_output() {
    let sandbox = with_deleted_rows();
    assert_eq!(sandbox.validate(&["t", "--at-version", "0"]).exits(1).reads(5).json()["failure_count"], 4);
    sandbox.validate(&["t"]).exits(1).reads(3).finds(&["n greater_than_or_equal_to(0) 2 -5"]);
    sandbox.write("c.yaml", crate::support::contract("1.0.0", "on_violation: quarantine", &[N]));
    sandbox.validate(&["t", "--valid-out", "good.csv", "--quarantine-out", "bad.csv"]).exits(0);
    assert_eq!(sandbox.read("good.csv"), "n\n1\n3\n");
    assert_eq!(sandbox.read("bad.csv").lines().count(), 2);
}

#[test]
fn a_damaged_or_missing_deletion_vector_is_refused() {
    let sandbox = with_deleted_rows();
    let mut bytes = std::fs::read(sandbox.path("t/deleted.bin")).unwrap();
    let last_row = bytes.len() - 6;
    bytes[last_row] = 4;
    sandbox.write("t/deleted.bin", bytes).validate(&["t"]).exits(2).says("Delta table");
    std::fs::remove_file(sandbox.path("t/deleted.bin")).unwrap();
    sandbox.validate(&["t"]).exits(2).says("deleted.bin");
}

#[test]
fn columns_are_mapped_widened_and_filled_from_partitions() {
    let sandbox = with_contract("", &[N, "name: email, type: string, classification: pii, pattern: '@'"]);
    let mapped = |name: &str, ty: &str, id: u32| {
        let mut field = field(name, ty);
        field["metadata"] = json!({"delta.columnMapping.id": id, "delta.columnMapping.physicalName": format!("c{id}")});
        field
    };
    let configuration = json!({"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "2"});
    let schema = metadata(&[mapped("n", "long", 1), mapped("email", "string", 2)], &["email"], configuration);
    let stored = parquet(vec![("n", array(Int32Array::from(vec![1]))), ("c1", array(Int32Array::from(vec![-1])))]);
    let mut add = sandbox.add_to_delta("c2=hush/a.parquet", stored);
    add["add"]["partitionValues"] = json!({"c2": "hush"});
    sandbox.commit_to_delta(0, &[protocol(&["columnMapping", "typeWidening"]), schema, add]);
    let failures = sandbox.validate(&["t"]).exits(1).never_says("hush").failures();
    assert_eq!((failures.len(), failures[0].as_str()), (2, "n greater_than_or_equal_to(0) 0 -1"));
}

#[test]
fn a_table_that_cannot_be_honoured_is_refused() {
    let sandbox = with_contract("", &[N]);
    let add = sandbox.add_to_delta("a.parquet", numbers(&[1]));
    sandbox.commit_to_delta(0, &[protocol(&["timeMachine"]), plain_metadata(), add.clone()]);
    sandbox.validate(&["t"]).exits(2).says("timeMachine");

    let mut elsewhere = add.clone();
    elsewhere["add"]["path"] = json!("other://host/a.parquet");
    sandbox.commit_to_delta(0, &[protocol(&[]), plain_metadata(), elsewhere]);
    sandbox.validate(&["t"]).exits(2).says("another store");

    sandbox.commit_to_delta(0, &[protocol(&[]), plain_metadata(), add]);
    sandbox.validate(&["t"]).exits(0);
    sandbox.commit_to_delta(2, &[remove("a.parquet")]);
    sandbox.validate(&["t"]).exits(2).says("_delta_log is whole");
    sandbox.write(&format!("t/_delta_log/{:020}.json", 1), "{\"add\": {\"pa");
    sandbox.validate(&["t"]).exits(2).says("_delta_log is whole");
}
