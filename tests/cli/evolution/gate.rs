//! Versions and promises.

use super::{diff_in, each, pair, short};
use crate::support::Sandbox;

const PATCH: &str = "owner: a | type: int";
const MINOR: &str = "| type: int | name: y, type: date";
const MAJOR: &str = "";

#[test]
fn the_version_must_rise_as_far_as_the_changes_need() {
    for (old, new, change, suggested, findings) in [
        ("1.2.3", "1.2.3", "| type: int", "1.2.3", ""),
        ("1.2.3", "1.2.3", "| type: bigint", "1.2.3", ""),
        ("1.2.3", "1.2.4", "| type: bigint", "1.2.3", ""),
        ("1.2.3", "1.2.3", PATCH, "1.2.4", "version-too-low"),
        ("1.2.3", "1.2.3+build", PATCH, "1.2.4", "version-too-low"),
        ("1.2.3", "1.2.4", MINOR, "1.3.0", "version-too-low"),
        ("1.2.3", "1.3.0", MINOR, "1.3.0", ""),
        ("1.2.3", "2.0.0", MINOR, "1.3.0", "version-too-high"),
        ("v1.2.3", "v1.9.0", MAJOR, "v2.0.0", "version-too-low"),
        ("1.10.0", "1.9.0", MINOR, "1.11.0", "version-fell"),
        ("0.3.1", "0.3.2", MINOR, "0.3.2", ""),
        ("0.3.1", "0.3.2", PATCH, "0.3.2", ""),
        ("0.3.1", "0.3.2", MAJOR, "0.4.0", "version-too-low"),
        ("0.3.1", "1.0.0", PATCH, "0.3.2", ""),
        ("0.0.1", "0.0.2", MAJOR, "0.0.2", ""),
        ("1.2.3", "2.0.0-rc.1", MAJOR, "2.0.0", ""),
        ("2.0.0-rc.1", "2.0.0-rc.2", MAJOR, "2.0.0", ""),
        ("1.1.0-rc.1", "1.1.0", MAJOR, "2.0.0", "version-too-low"),
        ("v3", "v4", PATCH, "v4", ""),
        ("v3", "v3", MAJOR, "v4", "version-too-low"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("old.yaml", short(old, "| type: int")).write("new.yaml", short(new, change));
        let fails = !matches!(findings, "" | "version-too-high");
        let report = diff_in(&sandbox, &[]).exits(fails.into()).json();
        let found = [each(&report["violations"], "rule"), each(&report["warnings"], "rule")].concat().concat();
        let got = (report["suggested_version"].as_str().unwrap(), found.as_str(), report["version_ok"] == true);
        assert_eq!(got, (suggested, findings, !fails), "{old} to {new}");
    }
}

#[test]
fn a_contract_without_a_version_cannot_be_judged() {
    let sandbox = pair("", "");
    sandbox.write("new.yaml", "dataset: t\nschema: [{name: id, type: int}]\n");
    diff_in(&sandbox, &[]).exits(2).says("new.yaml: the contract has no version");
}

#[test]
fn a_comment_is_an_equivalent_rewrite_and_a_new_version_alone_is_nothing() {
    assert_eq!(diff_in(&pair("", "# a remark"), &[]).json()["bump"], "PATCH");
    let sandbox = pair("", "");
    sandbox.write("new.yaml", short("1.0.1", "").replace('"', ""));
    assert_eq!(diff_in(&sandbox, &[]).json()["bump"], "NONE");
}

#[test]
fn the_old_contract_binds_the_step_that_withdraws_its_promise() {
    diff_in(&pair("compatibility: forward | type: int", ""), &[]).exits(1).says("forward-broken");
    diff_in(&pair("| type: int", "compatibility: forward"), &[]).exits(0);
}

#[test]
fn additive_only_can_be_withdrawn_in_a_major_version_of_its_own() {
    let old = "versioning: {policy: additive-only} | type: int";
    diff_in(&pair(old, "| type: int"), &[]).exits(0).says("promise-weakened");
    diff_in(&pair(old, ""), &[]).exits(1).says("additive-only-broken");
    diff_in(pair(old, "").write("new.yaml", short("1.1.0", "| type: int")), &[]).exits(1).says("version-too-low");
}

#[test]
fn a_notice_may_be_in_months_and_have_guidance() {
    let top = "versioning: {deprecation_notice: '3 months; announced on the list'}";
    let sandbox = pair(&format!("{top} | type: int, deprecated: 2026-01-01"), top);
    diff_in(&sandbox, &["--now", "2026-03-31"]).exits(1).says("runs until 2026-04-01");
    diff_in(&sandbox, &["--now", "2026-04-01"]).exits(0);
}

#[test]
fn a_wider_type_warns_under_the_own_promise_and_fails_under_compat() {
    let sandbox = pair("compatibility: full | type: int32", "compatibility: full | type: int64");
    assert!(each(&diff_in(&sandbox, &[]).exits(0).json()["warnings"], "rule").contains(&"forward-broken"));
    assert_eq!(
        each(&diff_in(&sandbox, &["--compat", "FORWARD"]).exits(1).json()["violations"], "rule"),
        ["forward-broken"]
    );
    diff_in(&sandbox, &["--compat", "backward"]).exits(0);
    diff_in(&sandbox, &["--fail-on", "warning"]).exits(1);
    diff_in(&sandbox, &["--compat", "sideways"]).exits(2).says("backward");
}

#[test]
fn own_promises_allow_a_removal_from_the_day_that_its_notice_ends() {
    let top = "compatibility: full ; versioning: {policy: additive-only, deprecation_notice: 30d}";
    let sandbox = pair(&format!("{top} | type: int, deprecated: {{since: 2026-03-01}}"), top);
    diff_in(&sandbox, &["--now", "2026-03-30"]).exits(1).says("removed-too-early").says("2026-03-31");
    diff_in(&sandbox, &["--now", "2026-03-31"]).exits(0);
    diff_in(&sandbox, &["--now", "2026-03-31", "--compat", "forward"]).exits(1);
    diff_in(&sandbox, &["--now", "2026-03-31", "--fail-on", "major"]).exits(1).says("bump-refused");
}

#[test]
fn a_notice_cannot_be_dodged() {
    let notice = "versioning: {deprecation_notice: 30d}";
    for (old, new) in [
        ("type: int, deprecated: true", ""),
        ("type: int", "| name: y, type: int, renamed_from: x"),
        ("type: struct, fields: [{name: a, type: int}]", "| type: struct"),
    ] {
        diff_in(&pair(&format!("{notice} | {old}"), &format!("{notice} {new}")), &[])
            .exits(1)
            .says("removed-without-deprecation");
    }
}

#[test]
fn a_field_may_go_under_the_deprecation_of_what_is_around_it() {
    let column = |fields: &str| {
        format!("versioning: {{deprecation_notice: 30d}} | type: struct, deprecated: 2026-01-01{fields}")
    };
    diff_in(&pair(&column(", fields: [{name: a, type: int}]"), &column("")), &["--now", "2026-06-01"]).exits(0);
}

#[test]
fn a_field_keeps_its_removal_version_when_what_is_around_it_goes() {
    for (removal, code) in [("3.0.0", 1), ("2.0.0", 0)] {
        let field = format!("name: a, type: int, deprecated: {{removal_version: {removal}}}");
        let sandbox = pair(&format!("| type: struct, deprecated: 2026-01-01, fields: [{{{field}}}]"), "");
        let run = diff_in(&sandbox, &["--now", "2026-06-01"]).exits(code);
        assert_eq!(run.stdout.contains("`x.a` says that it stays until version 3.0.0"), code == 1);
    }
}
