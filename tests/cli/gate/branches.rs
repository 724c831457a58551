//! `cvc check` on branches, in merges, and behind git's filters.

use super::repository::{ID, NOTE, PRICE, Repository, cut, whole};
use crate::support::contract;

#[test]
fn head_is_judged_whatever_is_checked_out() {
    let repository = Repository::with(&[("a.yaml", &whole("1.0.0"))]);
    repository.git("checkout -qb work").write("a.yaml", cut("1.0.0"));
    repository.commit().git("checkout -q main").write("untracked.yaml", "contract_version: [");
    for flags in ["--base main --head work", "--head work"] {
        repository.check(flags).exits(1).says("MAJOR").never_says("untracked");
    }
    repository.check("--head main").exits(0);
    repository.check("--head wrok").exits(2).says("unknown git ref `wrok`");
    repository.check("--head work --fix").exits(2);
}

#[test]
fn the_fallback_base_yields_to_the_configured_one() {
    let repository = Repository::with(&[("a.yaml", &cut("1.0.0"))]);
    repository.git("checkout -qb work").write("a.yaml", whole("1.1.0"));
    repository.commit().write("a.yaml", contract("1.1.0", "", &[ID, PRICE, NOTE]));
    repository.commit().check("--head work --fallback-base work~1").exits(1);
    for (base, code) in [("main", 0), ("work", 1)] {
        repository.write("cvc.toml", format!("base = '{base}'"));
        repository.check("--head work --fallback-base work~1").exits(code);
    }
}

#[test]
fn two_branches_that_take_one_version_are_warned() {
    let repository = Repository::with(&[("a.yaml", &cut("1.0.0"))]);
    repository.git("branch work").write("a.yaml", whole("1.1.0"));
    repository.commit().git("checkout -q work").write("a.yaml", contract("1.1.0", "", &[ID, NOTE]));
    repository.check("--base main").exits(0).says("version-taken").says("`main:a.yaml` already has version 1.1.0");
    for harmless in [whole("1.1.0"), contract("1.2.0", "", &[ID, NOTE])] {
        repository.write("a.yaml", harmless);
        repository.check("--base main").exits(0).never_says("version-taken");
    }
}

#[test]
fn merging_the_base_in_does_not_judge_its_changes_again() {
    let repository = Repository::with(&[("a.yaml", &whole("1.0.0")), ("cvc.toml", "base = 'main'")]);
    repository.git("branch work").write("a.yaml", cut("1.0.0"));
    repository.commit().git("checkout -q work").commit_on("2026-01-02").git("merge -q --no-commit main");
    repository.check("--staged").exits(0);
}

#[cfg(unix)]
#[test]
fn a_clean_filter_does_not_hide_the_baseline() {
    let repository = Repository::with(&[("plain.yaml", &whole("1.0.0").replace("dataset: t", "dataset: p"))]);
    let filter = "[filter \"shift\"]\nclean = tr a-z n-za-m\nsmudge = tr a-z n-za-m\n";
    let config = repository.read(".git/config");
    repository.write(".git/config", format!("{config}{filter}")).write(".gitattributes", "*.yaml filter=shift\n");
    repository.check("--fail-on warning").exits(0).says("1 unchanged");
    repository.write("a.yaml", whole("1.0.0"));
    repository.commit().write("a.yaml", cut("1.0.0"));
    repository.git("add -A");
    for command in ["check", "check --staged", "diff HEAD:a.yaml a.yaml"] {
        repository.run_in("", command).exits(1).says("MAJOR");
    }
    repository.git("config --unset filter.shift.smudge").check("a.yaml").exits(0).says("not-compared");
}

#[test]
fn annotations_go_beside_a_report_file() {
    let repository = Repository::with(&[("a.yaml", &whole("1.0.0"))]);
    repository.write("a.yaml", cut("1.0.0"));
    repository.check("--annotate -o cvc.sarif").exits(1).says("\n::error file=a.yaml,line=1,");
    assert!(serde_json::from_str::<serde_json::Value>(&repository.read("cvc.sarif")).unwrap()["runs"].is_array());
    let run = repository.check("--annotate --format github").exits(1);
    assert_eq!(run.stdout.matches("::error").count(), 1);
}
