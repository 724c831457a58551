//! Finding an Iceberg table's metadata. `.ci/sources` reads the manifests and rows that pyiceberg writes.

use super::with_contract;

const N: &str = "name: n, type: int64";

/// The metadata of a table that has one column and no snapshot.
fn metadata(ty: &str) -> String {
    let field = serde_json::json!({"id": 1, "name": "n", "required": false, "type": ty});
    let metadata = serde_json::json!({
        "format-version": 2, "table-uuid": "00000000-0000-0000-0000-000000000001", "location": "/moved/t",
        "last-sequence-number": 0, "last-updated-ms": 1, "last-column-id": 1, "last-partition-id": 999,
        "current-schema-id": 0, "schemas": [{"type": "struct", "schema-id": 0, "fields": [field]}],
        "default-spec-id": 0, "partition-specs": [{"spec-id": 0, "fields": []}],
        "default-sort-order-id": 0, "sort-orders": [{"order-id": 0, "fields": []}]});
    metadata.to_string()
}

#[cfg(feature = "iceberg")]
#[test]
fn the_current_metadata_is_named_or_hinted_and_never_guessed() {
    let sandbox = with_contract("", &[N]);
    sandbox.write("t/metadata/1-a.metadata.json", metadata("long"));
    sandbox.write("t/metadata/2-b.metadata.json", metadata("string"));
    sandbox.validate(&["t/metadata/2-b.metadata.json"]).exits(1).reads(0);
    sandbox.validate(&["t"]).exits(2).says("version-hint.text");
    sandbox.write("t/metadata/version-hint.text", "1-a\n").validate(&["t"]).exits(0).says("no snapshot");
    sandbox.write("t/metadata/1-a.metadata.json", "{}").validate(&["t"]).exits(2).says("1-a.metadata.json");
}

#[cfg(not(feature = "iceberg"))]
#[test]
fn a_build_without_iceberg_names_the_feature() {
    let sandbox = with_contract("", &[N]);
    sandbox.write("t/metadata/v1.metadata.json", metadata("long"));
    for argument in ["t", "t/metadata/v1.metadata.json"] {
        sandbox.validate(&[argument]).exits(2).says("--features iceberg");
    }
}
