//! Protocol Buffers.

use super::support::{import, run};
use crate::support::Sandbox;

const SALE: &str = r#"syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";
import "far/money.proto";
message Node { Node next = 1; }
// One sale.
message Sale {
  enum Size { S = 0; M = 1; }
  // The key
  fixed64 id = 1 [(far.rule).gt = 0];
  repeated Size sizes = 2;
  map<int32, string> notes = 3;
  google.protobuf.Timestamp at = 4 [deprecated = true];
  Node node = 5;
  far.Money price = 6;
  oneof pay { string card = 7; bytes iban = 8; }
}"#;

#[test]
fn a_message_becomes_a_table() {
    let imported = import("s.proto", SALE, &[]);
    imported
        .has("dataset", "Sale")
        .has("namespace", "shop")
        .has("description", "One sale.")
        .has_column("id", "type: uint64, description: The key")
        .has_column("sizes", "type: list, items: {type: string, nullable: false, allowed_values: [S, M]}")
        .has_column(
            "notes",
            "type: map, fields: [{name: key, type: int32}, {name: value, type: string, nullable: false}]",
        )
        .has_column("at", "type: timestamp, deprecated: true")
        .has_column("node", "type: struct, fields: [{name: next, type: struct}]")
        .leaves_out("recursive")
        .leaves_out("far.Money")
        .leaves_out("(far.rule).gt");
    assert_eq!(imported.contract["quality_checks"][0]["name"], "at_most_one_pay");
    import("s.proto", SALE, &["--table", "Node"]).has_column("next", "type: struct");
}

#[test]
fn an_import_is_found_from_a_folder_above() {
    let sandbox = Sandbox::new();
    sandbox.write("api/shop/s.proto", SALE);
    sandbox.write("api/far/money.proto", "syntax = \"proto3\"; package far; message Money { sint64 cents = 1; }");
    sandbox.cvc(&["import", "api/shop/s.proto"]).exits(0).says("name: cents").never_says("far.Money");
}

#[test]
fn proto2_has_required_fields_and_defaults() {
    import("s.proto", "message T { required int32 a = 1; optional string b = 2 [default = \"x\"]; }", &[])
        .has_column("a", "type: int32, nullable: false")
        .has_column("b", "type: string, default: x");
    run("s.proto", "message T {\n int32 = 1; }", &[]).exits(2).says("s.proto:2");
}
