//! `cvc history --git`.

use super::repository::{ID, NOTE, PRICE, Repository, cut, whole};
use crate::support::contract;

fn versions(repository: &Repository, path: &str) -> Vec<String> {
    let report = repository.run_in("", &format!("history {path} --git --format json")).json();
    let versions = report["contracts"][0]["versions"].as_array().unwrap().iter();
    versions.map(|entry| entry["version"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn it_follows_a_file_through_moves_mistakes_and_the_working_copy() {
    let repository = Repository::with(&[("old/a.yaml", &cut("1.0.0"))]);
    for state in [cut("1.0.0") + "# a remark\n", "contract_version: [".into(), whole("1.1.0")] {
        repository.write("old/a.yaml", state);
        repository.commit();
    }
    repository.git("mv old/a.yaml b.yaml").write("b.yaml", contract("1.2.0", "", &[ID, PRICE, NOTE]));
    assert_eq!(versions(&repository, "b.yaml"), ["1.0.0", "1.1.0", "1.2.0"]);
    repository.commit().write("b.yaml", cut("2.0.0").replace("dataset: t", "dataset: u"));
    assert_eq!(versions(&repository, "."), ["1.0.0", "1.1.0", "1.2.0", "2.0.0"]);
    repository.run_in("", "history . --git").exits(0).says("column-removed").says("has errors, so it is left out");
}

#[test]
fn it_catches_a_column_that_comes_back_as_something_else() {
    let repository = Repository::with(&[("a.yaml", &whole("1.0.0"))]);
    repository.write("a.yaml", cut("2.0.0"));
    repository.commit().write("a.yaml", contract("2.1.0", "", &[ID, "name: price, type: string"]));
    repository.commit().run_in("", "history a.yaml").exits(0);
    repository.run_in("", "history a.yaml --git").exits(1).says("column-reused");
    repository.git("clone -q --depth 1 --no-local . shallow");
    repository.run_in("shallow", "history a.yaml --git").exits(2).says("git fetch --unshallow");
}

#[test]
fn an_edit_under_one_number_fails_unless_a_base_allows_it() {
    let repository = Repository::with(&[("a.yaml", &whole("1.0.0"))]);
    repository.write("a.yaml", cut("1.0.0"));
    repository.commit().run_in("", "history . --git").exits(1).says("version-reused");
    repository.write("cvc.toml", "base = 'main'");
    repository.run_in("", "history . --git").exits(0).says("version-reused");
}

#[test]
fn files_of_versions_and_their_commits_make_one_series() {
    let repository = Repository::with(&[("t_v1.yaml", &cut("1.0.0"))]);
    repository.write("t_v1.yaml", whole("1.1.0"));
    repository.commit().write("t_v2.yaml", cut("2.0.0"));
    repository.commit().write("t_v1.yaml", whole("1.1.0") + "deprecated: true\n");
    repository.commit().run_in("", "history . --git").exits(0);
    assert_eq!(versions(&repository, "."), ["1.0.0", "1.1.0", "2.0.0"]);
    assert_eq!(versions(&repository, "t_v2.yaml"), ["1.0.0", "1.1.0", "2.0.0"]);
}
