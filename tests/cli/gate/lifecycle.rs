//! A contract's life: drafts, pre-releases, old major versions, moves and endings.

use super::repository::{ID, NOTE, PRICE, Repository, cut, whole};
use crate::support::contract;

fn draft(text: String) -> String {
    text + "status: draft\n"
}

#[test]
fn a_draft_is_reported_and_not_gated_by_the_old_sides_status() {
    let repository = Repository::with(&[("a.yaml", &draft(whole("1.0.0")))]);
    for next in [draft(cut("1.0.0")), cut("1.0.0")] {
        repository.write("a.yaml", next);
        for command in ["check", "diff HEAD:a.yaml a.yaml"] {
            let run = repository.run_in("", &format!("{command} --fail-on warning,major"));
            run.exits(0).says("column-removed").says("the old version is a draft");
        }
    }
    repository.write("a.yaml", draft(cut("1.0.0")).replace("integer", "intgr"));
    repository.check("").exits(1);
    repository.git("rm -qf a.yaml").check("--fail-on warning").exits(0);

    let repository = Repository::with(&[("a.yaml", &whole("1.0.0"))]);
    repository.write("a.yaml", draft(cut("1.0.0")));
    repository.check("").exits(1);
    repository.write("a.yaml", draft(whole("1.0.1")));
    repository.check("").exits(0).says("returned-to-draft");
}

#[test]
fn a_draft_that_is_released_answers_to_the_last_release() {
    let repository = Repository::with(&[("t.yaml", &whole("1.0.0")), ("next.yaml", &draft(whole("1.1.0")))]);
    repository.write("next.yaml", draft(cut("1.1.0")));
    repository.check("").exits(0);
    repository.commit().write("next.yaml", cut("1.1.0"));
    repository.check("").exits(1).says("against t.yaml");
}

#[test]
fn an_old_major_takes_a_fix_and_a_new_column() {
    let promise = "versioning: {deprecation_notice: 30d}\ncompatibility: backward";
    let first = contract("1.0.0", promise, &[ID, PRICE]);
    let repository = Repository::with(&[("t_v1.yaml", &first), ("t_v2.yaml", &contract("2.0.0", promise, &[ID]))]);
    repository.write("t_v1.yaml", first.replace("1.0.0", "1.0.1") + "description: Mended\n");
    repository.check("--fail-on warning").exits(0);
    repository.write("t_v1.yaml", contract("1.0.0", promise, &[ID, PRICE, NOTE]));
    repository.check("--fix --fail-on warning").exits(0).says("from 1.0.0 to 1.1.0");
    // Data of 1.1.0 could then have fractional ids, which 2.0.0 refuses despite the promise.
    repository.write("t_v1.yaml", contract("1.1.0", promise, &["name: id, type: number, nullable: false", PRICE]));
    repository.check("").exits(1).says("from here to the published `t_v2.yaml`");
    repository.write("t_v1.yaml", contract("3.0.0", promise, &[ID]));
    repository.check("").exits(1).says("replaces a published version");
}

#[test]
fn a_move_to_another_namespace_is_a_major_version() {
    let moved = |version: &str| whole(version) + "namespace: finance\n";
    let reader = contract("1.0.0", "namespace: sales\nrequires: '>=1'", &[ID]);
    let repository =
        Repository::with(&[("sales/t.yaml", &(whole("1.0.0") + "namespace: sales\n")), ("r.yaml", &reader)]);
    repository.git("mv sales finance").write("finance/t.yaml", moved("1.0.0"));
    repository.check("").exits(1).says("identity-changed").never_says("deleted");
    repository.write("finance/t.yaml", moved("2.0.0"));
    repository.check("").exits(0).says("this breaks r.yaml");
}

#[test]
fn a_consumer_may_leave_as_another_arrives() {
    let reader = |owner: &str, column: &str| contract("1.0.0", &format!("owner: {owner}\nrequires: ^1"), &[column]);
    let repository = Repository::with(&[("t.yaml", &whole("1.0.0")), ("risk/t.yaml", &reader("risk", PRICE))]);
    repository.git("rm -q risk/t.yaml").write("audit/t.yaml", reader("audit", ID));
    repository.check("--fail-on warning").exits(0).says("1 new, 1 deleted");
}

#[test]
fn fix_counts_a_pre_release_up() {
    let repository = Repository::with(&[("a.yaml", &whole("2.0.0-rc.1"))]);
    repository.write("a.yaml", cut("2.0.0-rc.1"));
    repository.check("").exits(1).says("set the version to 2.0.0-rc.2");
    repository.check("--fix").exits(0);
    assert_eq!(repository.read("a.yaml"), cut("2.0.0-rc.2"));
}

#[test]
fn fix_adds_a_missing_version() {
    let json = "{\n  \"dataset\": \"j\", \"schema\": [{\"name\": \"id\", \"type\": \"date\"}]}";
    let odcs = "apiVersion: v3.1.0\nkind: DataContract\nid: o\nstatus: active\nschema: [{name: o, properties: [{name: id}]}]\n";
    let unversioned = cut("0").split_once('\n').unwrap().1.to_owned();
    let commented = format!("# note\r\n---\r\n{}", unversioned.replace("dataset: t", "dataset: c"));
    let repository = Repository::with(&[("a.yaml", &whole("1.4.0"))]);
    repository
        .write("a.yaml", &unversioned)
        .write("j.cvc.json", json)
        .write("o.yaml", odcs)
        .write("c.yaml", &commented);
    repository.check("").exits(1).says("--fix");
    repository.check("--fix").exits(0);
    assert_eq!(repository.read("a.yaml"), cut("2.0.0"));
    assert_eq!(repository.read("j.cvc.json"), json.replacen('{', "{\n  \"contract_version\": \"1.0.0\",", 1));
    assert_eq!(repository.read("o.yaml"), format!("version: \"1.0.0\"\n{odcs}"));
    assert_eq!(repository.read("c.yaml"), commented.replace("---\r\n", "---\r\ncontract_version: \"1.0.0\"\r\n"));
}

#[test]
fn versions_are_ordered_as_diff_orders_them() {
    let repository = Repository::with(&[("one.yaml", &whole("1.0.0")), ("two.yaml", &cut("v2"))]);
    repository.write("three.yaml", whole("2.1.0"));
    repository.check("--fail-on warning").exits(0).says("against two.yaml");
    repository.write("three.yaml", whole("2.0.0+build.7"));
    repository.check("").exits(1).says("against two.yaml");
}
