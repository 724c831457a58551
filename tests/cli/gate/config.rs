//! `cvc.toml`: where it is found, what it sets, and its mistakes.

use super::repository::{ID, NOTE, PRICE, Repository, cut, whole};
use crate::support::contract;

fn named(name: &str, text: String) -> String {
    text.replace("dataset: t", &format!("dataset: {name}"))
}

#[test]
fn it_is_found_upward_and_a_flag_wins() {
    let repository = Repository::with(&[("c/deep/a.yaml", &whole("1.0.0")), ("cvc.toml", "fail_on = 'major'")]);
    repository.write("c/deep/a.yaml", cut("2.0.0")).write("lax.toml", "");
    for command in ["check", "diff HEAD:./a.yaml a.yaml", "history . --git"] {
        repository.run_in("c/deep", command).exits(1).says("bump-refused");
        for flag in ["--fail-on warning", "--no-config", "--config ../../lax.toml"] {
            repository.run_in("c/deep", &format!("{command} {flag}")).exits(0);
        }
    }
    repository.check("--config missing.toml").exits(2).says("missing.toml: no such file");
    repository.check("--output cvc.toml").exits(2);
}

#[test]
fn each_mistake_is_exit_2_at_its_line() {
    let repository = Repository::with(&[("a.yaml", &whole("1.0.0"))]);
    let waiver = "waivers = [{contract = 't', rule = 'version-too-low', version = '1.0.0'";
    for (line, says) in [
        ("bsae = 'main'", "unknown field `bsae`"),
        ("base = ", "cvc.toml"),
        ("base = 'mian'", "unknown git ref `mian`"),
        ("changed_only = 'yes'", "expected a boolean"),
        ("exclude = ['a/[b']", "is not a glob"),
        ("fail_on = ['mayor']", "did you mean `major`?"),
        ("rules = {meaning-rewordd = 'error'}", "did you mean `meaning-reworded`?"),
        ("rules = {meaning-reworded = 'deny'}", "unknown variant `deny`"),
        ("rules = {unknown-key = 'off'}", "keeps a contract from being read"),
        ("rules = {not_nullable = 'off'}", "is about data"),
        ("overrides = [{compat = 'full'}]", "missing field `paths`"),
        ("overrides = [{paths = ['a'], compat = 'backwrd'}]", "did you mean `backward`?"),
        (&format!("{waiver}}}]"), "missing field `reason`"),
        (&format!("{waiver}, reason = ' '}}]"), "empty"),
        (&format!("{waiver}, reason = 'r', expires = 'soon'}}]"), "not a date"),
    ] {
        repository.write("cvc.toml", format!("# policy\n{line}\n"));
        repository.check("").exits(2).says("cvc.toml:2:").says(says);
    }
}

#[test]
fn a_base_lets_a_branch_share_one_bump() {
    let repository = Repository::with(&[("a.yaml", &cut("1.0.0")), ("cvc.toml", "base = 'main'")]);
    repository.git("checkout -qb work").write("a.yaml", whole("1.1.0"));
    repository.commit().write("a.yaml", contract("1.1.0", "", &[ID, PRICE, NOTE]));
    repository.check("").exits(0).says("against main");
    repository.check("--base HEAD").exits(1).says("1.2.0");

    let unborn = Repository::new();
    unborn.write("cvc.toml", "base = 'origin/main'").write("a.yaml", cut("1.0.0"));
    unborn.check("").exits(0).says("1 new");
}

#[test]
fn an_excluded_file_is_read_only_when_it_is_named() {
    let files = [
        ("a.yaml", &*whole("1.0.0")),
        ("tests/bad.yaml", "contract_version: ["),
        ("cvc.toml", "exclude = ['tests/**']"),
    ];
    let repository = Repository::with(&files);
    for command in ["check", "check .", "history ."] {
        repository.run_in("", command).exits(0);
    }
    repository.run_in("tests", "check").exits(0);
    for path in ["tests", "tests/bad.yaml"] {
        repository.check(path).exits(1).says("yaml-syntax");
    }
}

#[test]
fn a_rule_takes_the_level_that_it_is_given() {
    let repository = Repository::with(&[("a.yaml", &whole("1.0.0"))]);
    for (text, rule, default) in [(whole("3.0.0"), "version-too-high", 0), (cut("1.0.0"), "version-too-low", 1)] {
        repository.write("a.yaml", text).write("cvc.toml", "");
        repository.check("").exits(default).says(rule);
        for command in ["check", "diff HEAD:a.yaml a.yaml"] {
            let run = |level: &str| {
                repository.write("cvc.toml", format!("[rules]\n{rule} = '{level}'"));
                repository.run_in("", command)
            };
            run("error").exits(1).says(rule);
            run("warning").exits(0).says("WARNED").says(rule);
            run("off").exits(0).says("PASSED").never_says(rule);
        }
    }
    repository.write("a.yaml", cut("2.0.0")).write("cvc.toml", "rules.column-removed = 'error'");
    repository.check("").exits(1).says("gives `column-removed` a level");
}

#[test]
fn an_override_holds_for_its_paths_alone() {
    let repository =
        Repository::with(&[("core/a.yaml", &whole("1.0.0")), ("edge/b.yaml", &named("b", whole("1.0.0")))]);
    repository.write("core/a.yaml", cut("2.0.0")).write("edge/b.yaml", named("b", cut("2.0.0")));
    for setting in ["compat = 'forward'", "fail_on = ['major']", "publish = true", "rules = {column-removed = 'error'}"]
    {
        repository.write("cvc.toml", format!("[[overrides]]\npaths = ['core/**']\n{setting}\n"));
        repository.check("").exits(1).says("; 1 failed").says("✗ core/a.yaml");
        repository.check("edge").exits(0);
    }
    repository.write("cvc.toml", "compat = 'forward'\nfail_on = 'major'");
    repository.check("").says("`compat = \"forward\"` in cvc.toml asks").says("`fail_on` in cvc.toml refuses");
    repository.check("--compat full --fail-on major").says("`--compat full` asks").says("`--fail-on major` refuses");
    repository.write("cvc.toml", "[[overrides]]\npaths = ['core']\npublish = true\nrules.missing-grain = 'off'");
    repository.run_in("core", "lint a.yaml").exits(1).says("missing-owner").never_says("missing-grain");
    repository.run_in("edge", "lint b.yaml").exits(0);
}

#[test]
fn with_changed_only_an_untouched_contract_blocks_nobody() {
    let broken = named("b", whole("1.0.0")).replace("float", "flaot");
    let repository = Repository::with(&[("a.yaml", &cut("1.0.0")), ("b.yaml", &broken), ("empty.cvc.yaml", "")]);
    repository.write("a.yaml", whole("1.1.0"));
    repository.check("").exits(2);
    repository.write("cvc.toml", "changed_only = true\nfail_on = 'warning'");
    repository.check("").exits(0).says("WARNED").says("flaot").says("empty.cvc.yaml");
    repository.write("b.yaml", broken + "# touched\n");
    repository.check("").exits(1);
}

#[test]
fn a_staged_check_reads_the_staged_policy() {
    let repository = Repository::with(&[("a.yaml", &whole("1.0.0")), ("cvc.toml", "")]);
    repository.write("a.yaml", cut("1.0.0"));
    repository.git("add -A").write("cvc.toml", "rules.version-too-low = 'off'");
    repository.check("").exits(0);
    repository.check("--staged").exits(1);
}
