//! The repository's own contracts and data.

use super::*;
use crate::support::repository;

fn run(contract: &str, data: &str) -> Run {
    let (contract, data) = (repository(&format!("contracts/{contract}")), repository(&format!("fixtures/{data}")));
    Sandbox::new().cvc(&["validate", &contract, &data, "--format", "json"])
}

#[test]
fn each_example_passes_on_its_data() {
    let pairs = [
        ("orders-1.0.0.yaml", "orders.csv"),
        ("orders-1.1.0.yaml", "orders.csv"),
        ("orders-2.0.0.yaml", "orders-2.0.0.csv"),
        ("events-v1.yaml", "events-v3.jsonl"),
        ("events-v3.yaml", "events-v2.jsonl"),
        ("payments.yaml", "payments.csv"),
        ("payments.yaml", "payments.parquet"),
    ];
    for (contract, data) in pairs {
        run(contract, data).exits(0).ends("passed");
    }
}

#[test]
fn old_orders_fail_the_renamed_contract() {
    run("orders-2.0.0.yaml", "orders.csv").exits(1).finds(&["null column_in_dataframe null unit_price_usd"]);
}
