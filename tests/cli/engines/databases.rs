//! What `--remote` does before it has a driver. `.ci/engines` goes on from there.

use crate::support::{Run, Sandbox, contract};

fn validate(arguments: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", contract("1.0.0", "", &["name: n, type: int64"]));
    sandbox.write("shop.db", "");
    sandbox.write("t.csv", "n\n1\n");
    sandbox.cvc(&[&["validate", "c.yaml"], arguments].concat()).exits(2)
}

#[test]
fn a_missing_driver_is_named_with_the_way_to_install_it() {
    let run = validate(&["t", "--remote", "unheard_of://me:hush@127.0.0.1/shop?token=hush"]);
    run.says("unheard_of://127.0.0.1/shop").says("dbc install unheard_of").never_says("hush");
}

#[test]
fn a_driver_that_is_no_library_is_refused() {
    validate(&["t", "--remote", "sqlite:shop.db", "--driver", "./c.yaml"]).says("cannot load this ADBC driver");
    validate(&["t", "--remote", "sqlite:shop.db", "--driver", "./absent.so"]).says("no such file");
}

#[test]
fn an_absent_database_file_is_not_created() {
    for remote in ["duckdb:absent.db", "sqlite:absent.db"] {
        validate(&["t", "--remote", remote]).says(&format!("{remote}: no such file"));
    }
}

#[test]
fn a_mistaken_address_is_not_repeated() {
    for remote in
        ["postgresql://me:a@hush@127.0.0.1/db", "postgresql://me:a/hush@127.0.0.1", "postgresql://me:hush/db", "hush"]
    {
        validate(&["t", "--remote", remote]).says("--remote").never_says("hush");
    }
    validate(&["postgresql://me:hush@127.0.0.1/db"]).says("--remote").never_says("hush");
}

#[test]
fn an_engine_that_cannot_do_the_run_says_why() {
    validate(&["t", "--remote", "sqlite:shop.db", "--engine", "database"]).says("only for the local engine");
    validate(&["t", "--remote", "duckdb:shop.db", "--engine", "database", "--coerce"]).says("--coerce");
    validate(&["t", "--remote", "sc://127.0.0.1", "--engine", "local"]).says("Spark");
}

#[test]
fn a_database_that_no_argument_reads_is_refused() {
    validate(&["t.csv", "--remote", "duckdb:shop.db"]).says("--remote is not used");
}

#[test]
fn a_database_given_as_a_file_is_pointed_to_remote() {
    let sandbox = Sandbox::new();
    sandbox.write("a.db", "SQLite format 3\0\x10\0");
    sandbox.write("b.db", "checksumDUCK@\0\0\0\0\0\0\0");
    sandbox.cvc(&["infer", "a.db"]).exits(2).says("--remote sqlite:a.db");
    sandbox.cvc(&["infer", "b.db"]).exits(2).says("--remote duckdb:b.db");
}
