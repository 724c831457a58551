//! `cvc check` across contracts: consumers and references.

use super::repository::{ID, NOTE, PRICE, Repository, cut, whole};
use crate::support::contract;

const FINANCE: &str = "finance/t.yaml (finance, books@example.com)";

fn consumer(requires: &str, columns: &[&str]) -> String {
    contract("1.0.0", &format!("owner: {{team: finance, email: books@example.com}}\nrequires: '{requires}'"), columns)
}

#[test]
fn a_broken_consumer_is_named_with_its_owner() {
    for (requires, needs, why) in [(">=1", PRICE, "no column `price`"), ("^1", ID, "requires ^1")] {
        let repository =
            Repository::with(&[("t.yaml", &whole("1.0.0")), ("finance/t.yaml", &consumer(requires, &[needs]))]);
        repository.write("t.yaml", cut("2.0.0"));
        repository
            .check("t.yaml --format json")
            .exits(0)
            .says("consumer-broken")
            .says("finance/t.yaml (finance)")
            .says(why);
        repository.check("--fail-on warning").exits(1);
        repository.write("finance/t.yaml", consumer("^2", &[ID]).replace("1.0.0", "2.0.0"));
        repository.check("t.yaml --fail-on warning").exits(0);
    }
}

#[test]
fn consumers_are_matched_by_namespace_and_name() {
    let shop = |text: String| text + "namespace: shop\n";
    let repository = Repository::with(&[
        ("t.yaml", &shop(whole("1.0.0"))),
        ("c/here.yaml", &shop(consumer(">=1", &[PRICE]))),
        ("c/elsewhere.yaml", &(consumer(">=1", &[PRICE]) + "namespace: depot\n")),
        ("c/other.yaml", &consumer(">=1", &[PRICE]).replace("dataset: t", "dataset: u")),
    ]);
    repository.write("t.yaml", shop(cut("2.0.0")));
    repository.check("").exits(0).says("c/here.yaml").never_says("elsewhere").never_says("other.yaml");
    repository.run_in("", "diff HEAD:t.yaml t.yaml --consumers c").exits(0).says("This breaks 1 of 1 consumer");
}

#[test]
fn a_consumer_is_safe_while_a_version_in_its_range_stays() {
    let first = contract("1.0.0", "deprecated: {since: 2026-01-01}", &[ID, PRICE]);
    let repository = Repository::with(&[("t-1.0.0.yaml", &first), ("finance/t.yaml", &consumer("^1", &[PRICE]))]);
    repository.write("t-2.0.0.yaml", cut("2.0.0"));
    repository.check("--fail-on warning").exits(0);
    repository.commit().git("rm -q t-1.0.0.yaml");
    repository.check("--format json").exits(0).says(FINANCE).says("no version that it requires is left");
}

#[test]
fn a_new_need_is_held_against_the_producer() {
    let repository = Repository::with(&[("t.yaml", &whole("1.0.0"))]);
    repository.write("finance/t.yaml", consumer("^1", &[PRICE]));
    repository.check("--fail-on warning").exits(0);
    repository.write("finance/t.yaml", consumer("^1", &[NOTE]));
    repository.check("--fail-on warning").exits(1).says("column-missing");
}

#[test]
fn a_reference_that_loses_its_target_is_named() {
    let in_namespace = |namespace: &str, text: String| text + &format!("namespace: {namespace}\n");
    for target in ["t.price", "shop.t.price"] {
        let lines = contract("1.0.0", "owner: ledger", &[&format!("{PRICE}, references: {target}")]);
        let repository = Repository::with(&[
            ("shop/t.yaml", &in_namespace("shop", whole("1.0.0"))),
            ("depot/t.yaml", &in_namespace("depot", whole("1.0.0"))),
            ("lines.yaml", &in_namespace("shop", lines.replace("dataset: t", "dataset: lines"))),
        ]);
        repository.write("depot/t.yaml", in_namespace("depot", cut("2.0.0")));
        repository.check("--fail-on warning").exits(0);
        repository.commit().write("shop/t.yaml", in_namespace("shop", cut("2.0.0")));
        repository.check("").exits(0).says("reference-broken").says("lines.yaml (ledger)");
        repository.git("rm -qf shop/t.yaml").check("").exits(1).says("reference-broken");
    }
}

#[test]
fn markdown_says_that_a_numbered_major_breaks_whom_and_who_owns_it() {
    let owned = |text: String| text + "owner: checkout\n";
    let repository = Repository::with(&[("t.yaml", &owned(whole("1.0.0"))), ("c/t.yaml", &consumer(">=1", &[PRICE]))]);
    repository.write("t.yaml", owned(cut("2.0.0")));
    for command in ["check", "diff HEAD:t.yaml t.yaml --consumers c"] {
        let run = repository.run_in("", &format!("{command} --format markdown")).exits(0).never_says("✅");
        run.says("**Breaking change:** `t` 1.0.0 → 2.0.0 breaks consumers. It breaks c/t.yaml (finance")
            .says("Owner: checkout");
    }
    repository.git("rm -q c/t.yaml").check("t.yaml --format markdown").exits(0).says("Breaking").never_says("✅");
    repository.write("t.yaml", owned(contract("1.1.0", "", &[ID, PRICE, NOTE])));
    repository.check("--format markdown").exits(0).never_says("Breaking");
}
