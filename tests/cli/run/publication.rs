//! All the valid rows of a run are published, or none.

use super::{ID, ORDERS, USERS, named, shop};
use crate::support::Run;

#[test]
fn one_failure_keeps_back_the_valid_rows_of_all() {
    let shop = shop();
    shop.write("orders.csv", "id,user\n1,7\n2,9\n").write("users.csv", "id\n7\nx\n");
    shop.write("out/orders.csv", "yesterday");
    shop.run("").exits(1).says("Not written, since the run fails: out/orders.csv.");
    assert_eq!(shop.published(), ["orders-bad.csv", "orders.csv"]);
    assert_eq!(shop.read("out/orders.csv"), "yesterday");

    shop.write("users.csv", "id\n7\n").run("").exits(0).says("published out/orders.csv");
    assert_eq!(shop.read("out/orders.csv"), "id,user\n1,7\n");
    assert_eq!(shop.read("out/users.csv"), "id\n7\n");
}

#[test]
fn a_dataset_that_cannot_be_checked_is_exit_2_and_the_others_get_their_verdicts() {
    let shop = shop();
    std::fs::remove_file(shop.path("orders.csv")).unwrap();
    let run = shop.run("--format json").exits(2).has_verdicts(&["orders error", "users passed"]);
    assert_eq!(run.json()["datasets"][0]["error"]["message"], "orders.csv: no such file");
    assert_eq!(run.json()["datasets"][1]["withheld"][0], "out/users.csv");
    shop.write("orders.yaml", named("orders", "", &["name: id, type: intt"]));
    shop.run("").exits(2).says("unknown type `intt`").says("1 not checked, 1 passed");
    assert!(shop.published().is_empty());
}

#[test]
fn no_output_replaces_what_another_dataset_reads_or_writes() {
    let shop = shop();
    for (output, message) in [
        ("out/users.csv", "is given for two outputs"),
        ("users.csv", "would replace an input"),
        ("cvc.toml", "would replace an input"),
    ] {
        shop.write("cvc.toml", ORDERS.replace("out/orders.csv", output) + USERS).run("").exits(2).says(message);
    }
    let independent = ORDERS.replace("out/orders.csv", "in/a.csv") + &USERS.replace("['users.csv']", "'in'");
    shop.write("orders.yaml", named("orders", "", &[ID])).write("in/a.csv", "id\n7\n");
    shop.write("cvc.toml", independent).run("").exits(2).says("in/a.csv: this output would replace an input");
    assert_eq!(shop.read("in/a.csv"), "id\n7\n");
    assert!(shop.published().is_empty());
}

#[test]
fn only_a_dataset_that_holds_joins_its_baseline() {
    let shop = shop();
    let profiled = |name: &str| format!("baseline = 'past/{name}'\nprofile_out = 'past/{name}/${{DAY}}.json'\n");
    shop.write("cvc.toml", [ORDERS, &profiled("orders"), USERS, &profiled("users")].concat());
    let on = |day: &str, flags: &[&str]| Run::of(shop.command(&[&["run"], flags].concat()).env("DAY", day));
    let has = |profile: &str| shop.path(&format!("past/{profile}.json")).exists();
    on("1", &[]).exits(0);
    on("1", &[]).exits(0);
    assert!(has("orders/1") && has("users/1"));

    shop.write("users.csv", "id\n7\n8\nx\n");
    on("2", &[]).exits(1);
    assert!(has("orders/2") && !has("users/2"));

    shop.write("users.yaml", named("users", "on_violation: warn", &[ID]));
    on("3", &["--fail-on", "warning"]).exits(1);
    assert!(!has("users/3"));
}
