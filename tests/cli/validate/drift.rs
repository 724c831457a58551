//! Profiles, and drift from them.

use std::fmt::Write;

use super::with_contract;
use crate::support::{Run, Sandbox};

const COLUMNS: [&str; 4] = [
    "name: sale_id, type: integer",
    "name: shop, type: string",
    "name: price, type: float",
    "name: buyer, type: string, classification: pii",
];

struct Sale {
    shop: &'static str,
    price: Option<f64>,
}

/// A day's sales, each after `change`. Every day has other rows from the same distribution.
fn sales(day: u64, rows: u64, change: impl Fn(u64, &mut Sale)) -> String {
    let mut state = day;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as f64 / f64::from(1_u32 << 31)
    };
    let mut text = String::from("sale_id,shop,price,buyer\n");
    for row in 0..rows {
        let shop = ["harbour", "harbour", "market", "station"][(random() * 4.0) as usize];
        let mut sale = Sale { shop, price: Some(3.0 + 20.0 * random() * random()) };
        change(row, &mut sale);
        let price = sale.price.map(|price| format!("{price:.2}")).unwrap_or_default();
        writeln!(text, "{},{},{price},marisol", day * rows + row, sale.shop).unwrap();
    }
    text
}

fn unchanged(_: u64, _: &mut Sale) {}

fn times(factor: f64) -> impl Fn(u64, &mut Sale) {
    move |_, sale| sale.price = sale.price.map(|price| price * factor)
}

/// A sandbox with a week of profiles in `past`.
fn after_a_week(top: &str) -> Sandbox {
    let sandbox = with_contract(top, &COLUMNS);
    for day in 1..=7 {
        sandbox.write("d.csv", sales(day, 600, unchanged));
        sandbox.validate(&["d.csv", "--baseline", "past", "--profile-out", &format!("past/0{day}.json")]).exits(0);
    }
    sandbox
}

impl Sandbox {
    fn today(&self, rows: u64, change: impl Fn(u64, &mut Sale)) -> Run {
        self.write("d.csv", sales(8, rows, change)).validate(&["d.csv", "--baseline", "past"])
    }
}

#[test]
fn each_kind_of_fault_is_named_with_the_usual_and_the_found_value() {
    let sandbox = after_a_week("");
    sandbox.today(600, unchanged).exits(0).ends("passed");
    sandbox.today(650, times(1.01)).ends("passed");
    let drifted = |run: Run, cases: usize| {
        assert_eq!(run.failures().len(), cases, "{:?}", run.failures());
        run.exits(0).ends("warned")
    };
    drifted(sandbox.today(600, times(100.0)), 1).says("price is about 100 times its baseline: has its unit changed?");
    let a_fifth = |row: u64, sale: &mut Sale| times(if row.is_multiple_of(5) { 0.01 } else { 1.0 })(row, sale);
    drifted(sandbox.today(600, a_fifth), 1).says("some 20% of price is about 1/100 of its baseline");
    drifted(sandbox.today(600, |_, sale| sale.price = sale.price.map(|price| price + 50.0)), 1).never_says("unit");
    drifted(sandbox.today(300, unchanged), 1).says("the row count is 300, where 600 is usual");
    let half_null = |row: u64, sale: &mut Sale| sale.price = sale.price.filter(|_| row.is_multiple_of(2));
    drifted(sandbox.today(600, half_null), 1).says("50% of price is null, where 0% is usual");
    let renamed = |_, sale: &mut Sale| sale.shop = if sale.shop == "market" { "Market" } else { sale.shop };
    drifted(sandbox.today(600, renamed), 2).says(r#"has it been renamed to \"Market\"?"#);
}

#[test]
fn the_contract_makes_drift_a_rule_and_sets_its_limits() {
    let sandbox = after_a_week("drift: {severity: error, ignore: [shop], row_count: 10%}");
    sandbox.today(660, |_, sale| sale.shop = "online").exits(0).ends("passed");
    sandbox.today(661, unchanged).exits(1).says("540 to 660 would pass");
    sandbox.today(600, times(60.0)).exits(1);
    let without_baseline = sandbox.validate(&["d.csv"]).exits(0).says("it needs --baseline");
    assert_eq!(without_baseline.status_of("drift"), "not_checked");
    with_contract("drift: {ignore: [shops]}", &COLUMNS).cvc(&["lint", "c.yaml"]).exits(1).says("did you mean `shop`?");
}

#[test]
fn a_failed_run_does_not_join_its_baseline_and_a_repeated_one_is_not_its_own() {
    let sandbox = after_a_week("drift: error");
    sandbox.write("d.csv", sales(8, 600, times(100.0)));
    let nightly = ["d.csv", "--baseline", "past", "--profile-out", "past/08.json"];
    sandbox.validate(&nightly).exits(1).says("past/08.json was not written");
    assert!(!sandbox.path("past/08.json").exists());
    sandbox.validate(&["d.csv", "--profile-out", "past/08.json"]).exits(0);
    sandbox.validate(&nightly).exits(1);
}

#[test]
fn a_unit_that_the_contract_changes_is_not_compared_with_the_old_one() {
    let sandbox = with_contract("", &["name: price, type: float, unit: EUR"]);
    sandbox.write("d.csv", sales(1, 600, unchanged)).validate(&["d.csv", "--profile-out", "old.json"]).exits(0);
    sandbox.write("c.yaml", sandbox.read("c.yaml").replace("EUR", "cents")).write("d.csv", sales(2, 600, times(100.0)));
    let run = sandbox.validate(&["d.csv", "--baseline", "old.json"]);
    run.finds(&[]).ends("warned").says("the baseline has no values of `price`");
}

#[test]
fn what_changes_every_day_is_learnt_to_be_usual() {
    let sandbox = with_contract("drift: error", &["name: batch, type: string", "name: counter, type: integer"]);
    for day in 1..=12 {
        let rows: String = (0..200).map(|row| format!("batch-{day},{}\n", day * 200 + row)).collect();
        sandbox.write("d.csv", format!("batch,counter\n{rows}")).write("past/.keep", "");
        if day > 7 {
            sandbox.validate(&["d.csv", "--baseline", "past"]).ends("passed");
        }
        sandbox.validate(&["d.csv", "--profile-out", &format!("past/{day:02}.json")]).exits(0);
    }
}

#[test]
fn a_profile_is_the_same_in_any_format_and_at_any_thread_count_and_has_nothing_classified() {
    let sandbox = with_contract("", &COLUMNS);
    for day in 0..4 {
        sandbox.write(&format!("parts/{day}.csv"), sales(day, 3000, unchanged));
    }
    sandbox.validate(&["parts", "--threads", "1", "--profile-out", "one.json", "--valid-out", "all.parquet"]).exits(0);
    sandbox.validate(&["parts", "--threads", "4", "--profile-out", "four.json", "--show-sensitive"]).exits(0);
    sandbox.validate(&["all.parquet", "--profile-out", "typed.json"]).exits(0);
    let profile = sandbox.read("one.json");
    assert_eq!([&sandbox.read("four.json"), &sandbox.read("typed.json")], [&profile; 2]);
    assert!(profile.contains("harbour") && !profile.contains("marisol") && profile.len() < 2_000, "{profile}");
}

#[test]
fn a_folder_gives_its_last_thirty_profiles() {
    let sandbox = with_contract("", &COLUMNS);
    sandbox.write("d.csv", sales(1, 600, unchanged)).validate(&["d.csv", "--profile-out", "p.json"]).exits(0);
    sandbox.write("past/00.json", "too old to be read").write("past/notes.txt", "no profile");
    for day in 1..=30 {
        sandbox.write(&format!("past/{day:02}.json"), sandbox.read("p.json"));
    }
    sandbox.today(100, unchanged).says("by a baseline of 30 profiles");
}

#[test]
fn a_damaged_or_foreign_profile_stops_the_run() {
    let sandbox = with_contract("", &COLUMNS);
    sandbox.write("d.csv", sales(1, 50, unchanged)).validate(&["d.csv", "--profile-out", "p.json"]).exits(0);
    let profile = sandbox.read("p.json");
    let faults = [
        (profile[..profile.len() / 2].to_owned(), "bad.json: not a profile"),
        ("[1]".into(), "it has no `profile_version`"),
        (profile.replace(r#""profile_version":1"#, r#""profile_version":2"#), "its version is 2"),
        (profile.replace(r#""percentiles":["#, r#""percentiles":[1,"#), "the figures of `price`"),
        (profile.replace(r#""dataset":"t""#, r#""dataset":"stock""#), "a profile of `stock`, not `t`"),
    ];
    for (content, message) in faults {
        sandbox.write("bad.json", content).validate(&["d.csv", "--baseline", "bad.json"]).exits(2).says(message);
    }
    sandbox.validate(&["d.csv", "--baseline", "nowhere"]).exits(2).says("nowhere");
    sandbox.validate(&["d.csv", "--baseline", "p.json", "--profile-out", "p.json"]).exits(2).says("replace an input");
}

#[test]
fn the_page_draws_the_row_counts_and_each_drifted_column() {
    let sandbox = after_a_week("");
    sandbox.write("d.csv", sales(8, 600, |_, sale| sale.shop = "<b>"));
    let page = sandbox.cvc(&["validate", "c.yaml", "d.csv", "--baseline", "past", "--format", "html"]).stdout;
    assert_eq!(page.matches("<figure").count(), 2, "{page}");
    assert_eq!(page.matches(r#"<rect class="usual""#).count(), 7);
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>"));
}
