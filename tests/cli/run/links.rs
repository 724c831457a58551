//! References and queries between the datasets of a run.

use super::{ID, ORDERS, USER, USERS, named, shop};
use crate::support::Sandbox;

fn entry(contract: &str, data: &str, more: &str) -> String {
    format!("[[datasets]]\ncontract = '{contract}'\ndata = {data}\n{more}\n")
}

#[test]
fn a_referenced_dataset_is_read_as_its_own_contract_says() {
    let shop = shop();
    shop.write("users.yaml", named("users", "csv: {skip_rows: 2, delimiter: '#'}", &[ID, "name: note, type: string"]));
    shop.write("users.csv", "id#note\n8#an earlier table\nid#note\n7#a\n");
    shop.run("--format json").exits(0).has_verdicts(&["orders quarantined", "users passed"]);
    assert_eq!(shop.read("out/orders.csv"), "id,user\n1,7\n");
}

#[test]
fn a_query_reads_another_dataset_with_its_declared_types() {
    let shop = shop();
    let check = "quality_checks: [{name: few, maximum: 1, query: \"SELECT count(*) FROM orders o \
        JOIN users u ON o.buyer = u.id WHERE u.zip = '007'\"}]";
    shop.write("orders.yaml", named("orders", check, &[ID, "name: buyer, type: int64"]));
    shop.write("users.yaml", named("users", "", &[ID, "name: zip, type: string"]));
    shop.write("orders.csv", "id,buyer\n1,7\n2,8\n").write("users.csv", "id,zip\n7,007\n8,7\n");
    shop.run("--format json").exits(0).has_verdicts(&["orders passed", "users passed"]);
    shop.write("users.csv", "id,zip\n7,007\n8,007\n");
    shop.run("--format json").exits(1).has_verdicts(&["orders failed", "users passed"]);
}

#[test]
fn a_dataset_outside_the_run_needs_ref() {
    let shop = shop();
    shop.write("cvc.toml", ORDERS).write("few.csv", "id\n7\n");
    shop.run("").exits(0).says("1 check not run").says("--ref users=FILE");
    shop.run("--ref users=users.csv --format json").has_verdicts(&["orders passed"]);
    shop.run("--ref user=users.csv").exits(2).says("did you mean `users`?");
    shop.write("cvc.toml", [ORDERS, USERS].concat());
    shop.run("--ref users=few.csv --format json").has_verdicts(&["orders quarantined", "users passed"]);
}

#[test]
fn a_reference_to_a_dataset_with_a_broken_contract_is_no_pass() {
    let shop = shop();
    shop.write("users.yaml", "dataset: users\nschema: [");
    shop.run("orders").exits(2).says("its rules read `users`, whose contract cannot be loaded");
    assert!(shop.published().is_empty());
}

#[test]
fn of_two_datasets_with_one_name_the_namespace_or_the_name_decides() {
    let shop = shop();
    shop.write("few.csv", "id\n7\n");
    shop.write("cvc.toml", [ORDERS, USERS, &entry("users.yaml", "'few.csv'", "")].concat());
    shop.run("--format json").exits(2).says("`users` could be the dataset on line 7 or the one on line 11");
    shop.write("cvc.toml", [ORDERS, USERS, &entry("users.yaml", "'few.csv'", "name = 'trial'")].concat());
    shop.run("--format json").has_verdicts(&["orders passed", "users passed", "trial passed"]);

    shop.write("crm.yaml", named("users", "namespace: crm", &[ID]));
    shop.write("cvc.toml", [ORDERS, USERS, &entry("crm.yaml", "'few.csv'", "")].concat());
    shop.run("orders --format json").has_verdicts(&["orders passed"]);
    shop.write("orders.yaml", named("orders", "", &[ID, &USER.replace("users", "crm.users")]));
    shop.run("orders --format json").has_verdicts(&["orders failed"]);
}

#[test]
fn the_tables_of_one_contract_may_be_one_dataset_or_several() {
    let sandbox = Sandbox::new();
    let contract = "apiVersion: v3.1.0\nkind: DataContract\nid: shop\nversion: 1.0.0\nstatus: active\nschema:\n\
        - {name: users, properties: [{name: id, logicalType: integer}]}\n\
        - {name: orders, properties: [{name: user, logicalType: integer, relationships: [{to: users.id}]}]}\n";
    sandbox.write("shop/c.yaml", contract).write("shop/u.csv", "id\n7\n").write("shop/o.csv", "user\n7\n9\n");
    let run = || sandbox.run("--config shop/cvc.toml --format json").exits(1);
    sandbox.write("shop/cvc.toml", entry("c.yaml", "['users=u.csv', 'orders=o.csv']", ""));
    run().has_verdicts(&["shop failed"]);
    let apart = entry("c.yaml", "'u.csv'", "table = 'users'") + &entry("c.yaml", "'o.csv'", "table = 'orders'");
    sandbox.write("shop/cvc.toml", apart);
    run().has_verdicts(&["users passed", "orders failed"]);
}

#[test]
fn a_reference_into_quarantined_rows_warns() {
    let shop = shop();
    shop.write("users.yaml", named("users", "on_violation: quarantine", &["name: id, type: int64, maximum: 7"]));
    shop.write("cvc.toml", [ORDERS, USERS, "quarantine_out = 'out/users-bad.csv'\n"].concat());
    shop.run("--fail-on warning").exits(1).says("`orders` was judged against all the rows of `users`");
    assert_eq!(shop.published(), ["orders-bad.csv", "users-bad.csv"]);
    shop.run("").exits(0).says("some of which were quarantined");
}
