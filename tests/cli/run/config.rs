//! What `[[datasets]]` may say, and which of them a run takes.

use super::{ORDERS, USERS, shop};
use crate::support::{Run, Sandbox};

#[test]
fn names_choose_datasets_and_the_others_still_serve_as_references() {
    let shop = shop();
    shop.write("users.csv", "id\n7\nx\n");
    shop.run("orders --format json").exits(0).has_verdicts(&["orders quarantined"]);
    assert_eq!(shop.published(), ["orders-bad.csv", "orders.csv"]);
    shop.run("users orders --format json").exits(1).has_verdicts(&["orders quarantined", "users failed"]);
    shop.run("user").exits(2).says("did you mean `users`?");
}

#[test]
fn paths_start_beside_the_file() {
    let shop = shop();
    Run::of(shop.command(&["run"]).current_dir(shop.path("out"))).exits(0);
    assert_eq!(shop.read("out/users.csv"), "id\n7\n8\n");
    let config = shop.path("cvc.toml");
    Sandbox::new().cvc(&["run", "--config", config.to_str().unwrap()]).exits(0).says("2 passed");
}

#[test]
fn a_variable_is_needed_only_by_the_datasets_that_are_read() {
    let shop = shop();
    shop.write("cvc.toml", ORDERS.replace("'orders.csv'", "'${CVC_TEST_DAY}/*.csv'") + USERS);
    shop.write("monday/orders.csv", "id,user\n1,7\n");
    let on = |day: &str| Run::of(shop.command(&["run"]).env("CVC_TEST_DAY", day));
    on("").exits(2).says("CVC_TEST_DAY is unset or empty").says("cvc.toml:3:");
    shop.run("").exits(2).says("CVC_TEST_DAY is unset or empty");
    assert!(shop.published().is_empty());
    shop.run("users").exits(0);
    shop.cvc(&["lint", "users.yaml"]).exits(0);
    on("monday").exits(0);
    assert_eq!(shop.read("out/orders.csv"), "id,user\n1,7\n");
}

#[test]
fn where_chooses_a_datasets_rows_and_references_still_see_them_all() {
    let shop = shop();
    shop.write("cvc.toml", [ORDERS, USERS, "where = 'id = ${CVC_TEST_ID:-7}'\n"].concat());
    shop.run("--format json").exits(0).has_verdicts(&["orders passed", "users passed"]);
    assert_eq!(shop.read("out/users.csv"), "id\n7\n");
}

#[test]
fn a_mistake_is_exit_2_at_its_line() {
    for (keys, message) in [
        ("data = 'users.csv'\nvalid_put = 'v.csv'", "unknown field `valid_put`"),
        ("", "missing field `data`"),
        ("data = []", "this list is empty"),
        ("data = [1]", "expected a string, found integer"),
        ("data = '-'", "does not read standard input"),
        ("data = '${DAY'", "is not closed"),
        ("data = 'users.csv'\nwhere = 'id ='", "not valid SQL"),
        ("data = 'users.csv'\ntable = ''", "this value is empty"),
    ] {
        let shop = shop();
        shop.write("cvc.toml", format!("[[datasets]]\ncontract = 'users.yaml'\n{keys}\n"));
        shop.run("").exits(2).says(message).says("cvc.toml:");
    }
}

#[test]
fn a_run_without_datasets_is_no_pass() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "").run("").exits(2).says("found no cvc.toml");
    sandbox.write("cvc.toml", "base = 'main'\n").run("").exits(2).says("[[datasets]]");
}

#[test]
fn flags_apply_to_every_dataset() {
    let shop = shop();
    shop.write("orders.csv", "id,user\n1,NA\n");
    shop.run("--format json").exits(1);
    shop.run("--format json --null-value NA").exits(0).has_verdicts(&["orders passed", "users passed"]);
}
