//! Waivers: one rule, in one version of one contract.

use super::repository::{ID, NOTE, PRICE, Repository};
use crate::support::contract;

const TOP: &str = "namespace: shop\nversioning: {deprecation_notice: 30d}";
const WAIVER: &str = "[[waivers]]\ncontract = 't'\nrule = 'removed-without-deprecation'\npath = 'price'\n\
    version = '2.0.0'\nreason = 'The regulator ordered it'\nexpires = 2030-06-30\n";

fn without_price() -> Repository {
    let repository = Repository::with(&[("a.yaml", &contract("1.0.0", TOP, &[ID, PRICE, NOTE]))]);
    repository.write("a.yaml", contract("2.0.0", TOP, &[ID, NOTE])).write("cvc.toml", WAIVER);
    repository
}

#[test]
fn a_waived_finding_is_shown_with_its_reason_in_every_report() {
    let repository = without_price();
    for command in ["check", "diff HEAD:a.yaml a.yaml", "history a.yaml --git"] {
        for format in ["text", "json", "markdown", "github", "sarif"] {
            let run = repository
                .run_in("", &format!("{command} --now 2030-06-30T23:59:00Z --fail-on warning --format {format}"));
            run.exits(0).says("removed-without-deprecation").says("The regulator ordered it");
        }
    }
    repository.check("--now 2030-07-01").exits(1).says("its waiver expired on 2030-06-30");
}

#[test]
fn it_covers_nothing_but_what_it_names() {
    let repository = without_price();
    for (from, to, code) in [
        ("'t'", "'shop.t'", 0),
        ("path = 'price'\n", "", 0),
        ("2030-06-30", "'2030-06-30'", 0),
        ("'t'", "'other.t'", 1),
        ("'price'", "'note'", 1),
        ("2.0.0", "3.0.0", 1),
        ("removed-without-deprecation", "removed-too-early", 1),
    ] {
        repository.write("cvc.toml", WAIVER.replace(from, to));
        let run = repository.check("--now 2027-01-01").exits(code);
        assert_eq!(run.stdout.contains("unused-waiver, cvc.toml:2"), code == 1, "{}", run.stdout);
    }
    repository.write("cvc.toml", WAIVER).write("a.yaml", contract("2.0.0", TOP, &[ID]));
    repository.check("--now 2027-01-01").exits(1).says("`note` is gone");
}

#[test]
fn once_its_change_is_merged_it_warns() {
    let repository = without_price();
    repository.write("b.yaml", contract("1.0.0", "", &[ID]).replace("dataset: t", "dataset: b"));
    repository.commit().check("--now 2027-01-01").exits(0).says("1 unused waiver");
    repository.check("--fail-on warning").exits(1);
    repository.check("--fail-on warning b.yaml").exits(0);
    for setting in ["changed_only = true", "rules.unused-waiver = 'off'"] {
        repository.write("cvc.toml", format!("{setting}\n{WAIVER}"));
        repository.check("--fail-on warning").exits(0);
    }
}

#[test]
fn a_deletion_is_waived_under_the_version_that_goes() {
    let repository = without_price();
    repository.commit().git("rm -q a.yaml").write("cvc.toml", WAIVER.replace("path = 'price'\n", ""));
    repository.check("--now 2027-01-01 --fail-on warning").exits(0).says("The regulator ordered it");
}
