//! Which files a folder or a glob stands for.

use arrow_array::Int64Array;

use super::{array, gzip, parquet, with_contract};

const COLUMN: &str = "name: a, type: integer, minimum: 0";

#[test]
fn a_hudi_table_is_refused_however_it_is_reached() {
    let sandbox = with_contract("", &[COLUMN]);
    sandbox.write("lake/t/.hoodie/hoodie.properties", "hoodie.table.name=t\n");
    sandbox.write("lake/t/day=1/f_1.parquet", parquet(vec![("a", array(Int64Array::from(vec![1])))]));
    for argument in ["lake", "lake/t", "lake/t/day=1", "lake/t/*/*.parquet", "lake/t/day=1/f_1.parquet"] {
        sandbox.validate(&[argument]).exits(2).says("Hudi table");
    }
}

#[test]
fn the_empty_parts_of_a_job_are_left_out_and_other_empty_files_are_not() {
    let sandbox = with_contract("", &[COLUMN]);
    sandbox.write("d/part-00000.csv", "").write("d/part-00001.csv.gz", gzip("")).write("d/000002_0", "");
    sandbox.validate(&["d"]).exits(2).says("no data file");
    sandbox.write("d/part-00003.csv", "a\n1\n");
    for argument in ["d", "d/*"] {
        let run = sandbox.validate(&[argument]).exits(0).reads(1);
        assert_eq!(run.stdout.matches("is empty, and was left out").count(), 3);
    }
    sandbox.validate(&["d/part-00000.csv", "d/part-00003.csv"]).exits(2).says("is empty");
    for name in ["d/orders.csv", "d/part-00004.parquet"] {
        sandbox.write(name, "").validate(&["d"]).exits(2).says(name).says("is empty");
        std::fs::remove_file(sandbox.path(name)).unwrap();
    }
}

#[test]
fn a_glob_that_ends_in_two_stars_takes_the_files_at_the_top_too() {
    let sandbox = with_contract("", &[COLUMN]);
    sandbox.write("d/top.csv", "a\n-1\n").write("d/x/deep.csv", "a\n1\n");
    sandbox.validate(&["d/**"]).exits(1).reads(2);
}

#[test]
fn each_checks_references_against_every_file_of_their_target() {
    let sandbox = with_contract("", &[COLUMN]);
    let contract = "\
apiVersion: v3.1.0
kind: DataContract
id: shop
version: 1.0.0
status: active
schema:
  - {name: users, properties: [{name: id, logicalType: integer}]}
  - {name: orders, properties: [{name: user, logicalType: integer, relationships: [{to: users.id}]}]}
";
    sandbox.write("c.yaml", contract).write("u/1.csv", "id\n1\n").write("u/2.csv", "id\n2\n");
    sandbox.write("o.csv", "user\n1\n2\n").validate(&["--each", "users=u", "orders=o.csv"]).exits(0);
    let run = sandbox.write("o.csv", "user\n2\n3\n").validate(&["--each", "users=u", "orders=o.csv"]).exits(1);
    assert_eq!(run.json()["failure_count"], 1);
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn looping_links_are_followed_once() {
        let sandbox = with_contract("", &[COLUMN]);
        sandbox.write("d/a.csv", "a\n1\n").write("elsewhere/b.csv", "a\n2\n");
        for (target, link) in [(".", "d/x"), (".", "d/y"), ("../elsewhere", "d/z"), ("../d", "elsewhere/back")] {
            symlink(target, sandbox.path(link)).unwrap();
        }
        for argument in ["d/**/*.csv", "d/**/**/*.csv", "d"] {
            sandbox.validate(&[argument]).exits(0).reads(2);
        }
    }

    #[test]
    fn a_folder_that_cannot_be_entered_is_named() {
        let sandbox = with_contract("", &[COLUMN]);
        sandbox.write("d/open/a.csv", "a\n1\n");
        let shut = sandbox.path("d/shut");
        std::fs::create_dir(&shut).unwrap();
        std::fs::set_permissions(&shut, std::fs::Permissions::from_mode(0o000)).unwrap();
        // Root enters any folder, but nobody gets through a link to itself.
        if std::fs::read_dir(&shut).is_ok() {
            std::fs::remove_dir(&shut).and_then(|()| symlink("shut", &shut)).unwrap();
        }
        for argument in ["d/*/a.csv", "d/*/*.csv", "d/**/*.csv", "d"] {
            sandbox.validate(&[argument]).exits(2).says("d/shut").says("cannot read");
        }
    }
}
