//! `--where`.

use arrow_array::{Int64Array, StringArray};

use super::{array, batch, parquet, parquet_in_groups, with_contract};

const N: &str = "name: n, type: int64, minimum: 0";
const CITY: &str = "name: city, type: string";
const IN_OSLO: [&str; 2] = ["--where", "city = 'Oslo'"];

#[test]
fn only_the_chosen_rows_are_checked_and_they_keep_their_places() {
    let sandbox = with_contract("", &[N, CITY]);
    let cities = StringArray::from(vec![Some("Rome"), None, Some("Oslo"), Some("Rome"), Some("Rome"), Some("Oslo")]);
    let rows = batch(vec![("n", array(Int64Array::from(vec![-1, -2, 3, -4, -5, -6]))), ("city", array(cities))]);
    sandbox.write("d.parquet", parquet_in_groups(&rows, 2));
    sandbox.write("d.csv", "n,city\n-1,Rome\n-2,\n3,Oslo\nx,Rome\n-5,Rome\n-6,Oslo\n");
    let json = [(-1, "Rome"), (-2, ""), (3, "Oslo"), (-4, "Rome"), (-5, "Rome"), (-6, "Oslo")];
    sandbox.write("d.jsonl", json.map(|(n, city)| format!("{{\"n\": {n}, \"city\": \"{city}\"}}\n")).concat());
    for (file, lines) in [("d.parquet", vec![]), ("d.csv", vec![7]), ("d.jsonl", vec![6])] {
        let run = sandbox.validate(&[file, IN_OSLO[0], IN_OSLO[1]]).exits(1).reads(2);
        assert_eq!(run.json()["where"], IN_OSLO[1]);
        assert_eq!(run.finds(&["n greater_than_or_equal_to(0) 5 -6"]).lines(), lines);
    }
    sandbox.cvc(&["validate", "c.yaml", "d.csv", "--where", "n = 3 AND n > 0"]).says("rows where n = 3");
}

#[test]
fn a_row_of_which_the_condition_cannot_tell_is_checked() {
    let sandbox = with_contract("", &[N, "name: day, type: date"]);
    sandbox.write("d.csv", "n,day\n-1,2026-03-01\n2,2026-03-02\n3,someday\n4,2026-03-02,extra\n");
    let run = sandbox.validate(&["d.csv", "--where", "day = '2026-03-02'"]).exits(1).reads(3);
    assert_eq!(run.lines(), [5, 4]);
    let numbers = array(Int64Array::from(vec![1]));
    sandbox.write("d.parquet", parquet(vec![("n", numbers.clone()), ("day", numbers)]));
    sandbox.validate(&["d.parquet", "--where", "day = '2026-03-02'"]).exits(1).reads(1);
}

#[test]
fn keys_counts_and_outputs_are_of_the_chosen_rows() {
    let top = "on_violation: quarantine\nsla: {row_count: {max: 3}}";
    let sandbox = with_contract(top, &["name: n, type: int64, unique: true", CITY]);
    sandbox.write("d.csv", "n,city\n1,Rome\n1,Oslo\n2,Oslo\n3,Rome\n2,Oslo\n");
    let outputs = ["d.csv", "--valid-out", "good.csv", "--quarantine-out", "bad.jsonl"];
    let run = sandbox.validate(&[&outputs[..], &IN_OSLO].concat()).exits(0).says("only among the rows");
    run.finds(&["n field_uniqueness 2 2", "n field_uniqueness 4 2"]);
    assert_eq!(sandbox.read("good.csv"), "n,city\n1,Oslo\n");
    assert!(sandbox.read("bad.jsonl").contains("index\":4"));
}

#[test]
fn a_query_sees_the_chosen_rows() {
    let top = "quality_checks: [{name: total, query: 'SELECT sum(n) FROM t', maximum: 5}]";
    let sandbox = with_contract(top, &[N, CITY]);
    sandbox.write("d.csv", "n,city\n5,Oslo\n9,Rome\n").validate(&["d.csv"]).exits(1);
    sandbox.validate(&["d.csv", IN_OSLO[0], IN_OSLO[1]]).exits(0).ends("passed");
}

#[test]
fn partitions_that_are_ruled_out_are_not_opened() {
    let sandbox = with_contract("", &[N, "name: day, type: date, format: '%Y%m%d'"]);
    sandbox.write("t/day=20260301/a.parquet", "damaged").write("t/day=__HIVE_DEFAULT_PARTITION__/a.parquet", "damaged");
    sandbox.write("t/day=20260302/a.csv", "n\n1\n-2\n");
    let on = |condition: &str| sandbox.validate(&["t", "--now", "2026-03-02T08:00:00Z", "--where", condition]);
    assert_eq!(on("day = current_date AND n > 0").exits(0).reads(1).json()["skipped_files"], 2);
    on("day = current_date OR n > 0").exits(2).says("day=20260301");
    on("day IS NULL").exits(2).says("__HIVE_DEFAULT_PARTITION__");
    sandbox.write("t/day=never/a.csv", "n\n1\n");
    on("day > '2026-03-01' AND n > 0").exits(1).says("never");
}

#[test]
fn choosing_no_row_is_said() {
    let sandbox = with_contract("", &[N, CITY]);
    sandbox.write("t/city=Rome/a.csv", "n\n-1\n").write("t/city=Bern/a.csv", "n\n-1\n");
    sandbox.validate(&["t", IN_OSLO[0], IN_OSLO[1]]).exits(0).reads(0).ends("warned").says("--where chose no rows");
}

#[test]
fn a_reference_may_point_at_a_row_that_was_left_out() {
    let sandbox = with_contract("", &[N, CITY, "name: parent, type: int64, references: t.n"]);
    sandbox.write("t/city=Rome/a.csv", "n,parent\n1,\n").write("t/city=Oslo/a.csv", "n,parent\n2,1\n3,9\n");
    assert_eq!(sandbox.validate(&["t", IN_OSLO[0], IN_OSLO[1]]).exits(1).reads(2).lines(), [3]);
}

#[test]
fn a_condition_that_does_not_fit_is_refused() {
    let sandbox = with_contract("", &[N, CITY]);
    sandbox.write("d.csv", "n,city\n1,Oslo\n");
    for (condition, message) in [
        ("citi = 'Oslo'", "`city`"),
        ("n +", "not valid SQL"),
        ("n + 1", "--where"),
        ("n > avg(n)", "one row"),
        ("CAST(city AS int) > 0", "--where cannot run on d.csv"),
    ] {
        sandbox.validate(&["d.csv", "--where", condition]).exits(2).says(message);
    }
}

#[test]
fn a_condition_on_a_classified_column_is_not_shown() {
    let sandbox = with_contract("", &["name: email, type: string, classification: pii"]);
    sandbox.write("d.csv", "email\nhush\nother\n");
    sandbox.validate(&["d.csv", "--where", "email = 'hush'"]).exits(0).reads(1).never_says("hush");
}
