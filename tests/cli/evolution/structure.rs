//! Renames, nesting, dialects and the report.

use super::{diff, diff_in, each, pair, verdict};
use crate::support::{Sandbox, repository};

#[test]
fn a_rename_is_one_change_wherever_the_name_is_used() {
    let version = |name: &str, more: &str| {
        format!(
            "unique: [[id, {name}]] ; sla: {{freshness: 1d, freshness_column: {name}}} ; quality_checks: \
             [{{expr: {name} IS NOT NULL}}, {{name: q, query: SELECT count({name}) FROM t, minimum: 1}}] \
             | name: {name}, type: date{more} | name: link, type: date, references: t.{name}"
        )
    };
    let report = diff(&version("day", ""), &version("sold_on", ", renamed_from: day"));
    assert_eq!(each(&report["changes"], "rule"), ["column-renamed"]);
    assert_eq!((&report["changes"][0]["old"], &report["changes"][0]["new"]), (&"day".into(), &"sold_on".into()));
}

#[test]
fn a_rename_is_guessed_only_where_one_reading_is_likely() {
    let rules = |old, new| each(&diff(old, new)["changes"], "rule").join(" ");
    assert_eq!(rules("| name: a, type: int", "| name: b, type: date"), "column-removed column-added");
    assert_eq!(rules("| name: fax, type: text", "| name: tier, type: text"), "column-removed column-added");
    assert_eq!(
        rules(
            "| name: fax, type: varchar(20), description: Where to fax them",
            "| name: tier, type: varchar(20), description: Their loyalty tier"
        ),
        "column-removed column-added"
    );
    assert_eq!(
        rules("| name: a, type: int | name: b, type: int", "| name: b, type: int, renamed_from: a"),
        "column-removed annotation-changed"
    );
    assert_eq!(rules("| name: a, type: int, id: 1", "| name: b, type: int, id: 2"), "column-removed column-added");
    assert_eq!(
        rules("| name: a, type: int", "| name: b, type: int | name: c, type: int"),
        "column-removed column-added column-added"
    );
    assert_eq!(
        rules("| name: net, type: int | name: tax, type: int", "| name: tax_eur, type: int | name: net_eur, type: int"),
        "column-likely-renamed column-likely-renamed equivalent-rewrite"
    );
    assert_eq!(
        rules("| name: a, type: int", "| name: a, type: int | name: b, type: int, renamed_from: a"),
        "column-added"
    );
}

#[test]
fn a_deprecated_column_that_goes_is_not_taken_for_an_unrelated_newcomer() {
    let report = diff("| name: a, type: int, minimum: 0, deprecated: true", "| name: b, type: int, minimum: 0");
    assert_eq!(each(&report["changes"], "rule"), ["column-removed", "column-added"]);
}

#[test]
fn a_change_deep_in_metadata_is_told_by_its_path() {
    let report = diff("metadata: {a: [1, {b: 2}], c: 3}", "metadata: {a: [1, {b: 4}], c: 3}");
    assert_eq!(each(&report["changes"], "message"), ["metadata.a[1].b changed from 2 to 4"]);
}

#[test]
fn two_columns_can_swap_names() {
    let report = diff(
        "| name: a, type: int | name: b, type: date",
        "| name: b, type: int, renamed_from: a | name: a, type: date, renamed_from: b",
    );
    assert_eq!(each(&report["changes"], "rule"), ["column-renamed"; 2]);
}

#[test]
fn nested_fields_are_named_by_their_path() {
    let lines = |fields: &str| format!("| type: list, items: {{type: struct, fields: [{fields}]}}");
    let report =
        diff(&lines("{name: sku, type: text}, {name: n, type: int}"), &lines("{name: n, type: int, minimum: 1}"));
    assert_eq!(each(&report["changes"], "path"), ["x[].n", "x[].sku"]);
    assert_eq!(verdict(&diff("| type: list", "| type: list, items: int")), "MAJOR no yes");
}

#[test]
fn a_key_may_be_declared_in_any_of_its_places() {
    for (old, new) in [
        ("| type: int, unique: true", "unique: [[x]] | type: int"),
        ("unique: [[id, x]] | type: int", "unique: [[x, id]] | type: int"),
        ("semantics: {primary_key: id} | type: int", "semantics: {primary_key: id} ; unique: [[id, x]] | type: int"),
    ] {
        assert_eq!(each(&diff(old, new)["changes"], "rule"), ["equivalent-rewrite"], "{old} to {new}");
    }
}

#[test]
fn a_column_is_judged_by_the_timezone_in_force() {
    let table = |column: &str| format!("semantics: {{timezone: UTC}} | type: timestamp{column}");
    assert_eq!(verdict(&diff(&table(""), &table(", timezone: Etc/UTC"))), "PATCH yes yes");
    assert_eq!(verdict(&diff(&table(""), &table(", timezone: Europe/Oslo"))), "MAJOR no no");
}

#[test]
fn a_description_warns_only_when_its_telling_words_change() {
    for (old, new, warns) in [
        ("Price in dollars", "Price in cents", true),
        ("Time in UTC", "Time in Europe/Oslo", true),
        ("Waiting time (ms)", "Waiting time (seconds)", true),
        ("Price in USD", "The price, in dollars", false),
        ("Tells us the prise", "Tells the price", false),
        ("Gross revenue", "Net revenue", true),
        ("Total excluding tax", "Total including tax", true),
        ("Total before tax", "Total after tax", true),
        ("Total incl. tax", "Total, including tax", false),
        ("Amount in minor units", "Amount in major units", true),
        ("Age", "Age in days", true),
        ("Orders per day", "Orders per week", true),
        ("Sales to retailers", "Sales to major retailers", false),
        ("Orders", "Orders of one day, with a second opinion", false),
    ] {
        let report = diff(&format!("description: {old}"), &format!("description: {new}"));
        assert_eq!(each(&report["warnings"], "rule").contains(&"meaning-reworded"), warns, "{old} to {new}");
    }
}

#[test]
fn a_long_description_is_told_by_the_words_that_changed() {
    let message = |old: String, new: String| {
        each(&diff(&format!("description: {old}"), &format!("description: {new}"))["changes"], "message").concat()
    };
    let middle = "of all the lines of the order as the till printed them on the day";
    assert_eq!(
        message(format!("The sum {middle} without any tip"), format!("The sum {middle} with any tip")),
        "description changed from \"…the day without any tip\" to \"…the day with any tip\""
    );
    assert_eq!(
        message(format!("Gross sum {middle} in cents"), format!("Net sum {middle} in pence")),
        "description loses \"Gross cents\" and gains \"Net pence\""
    );
}

#[test]
fn two_names_of_one_zone_are_one_timezone() {
    let zones = |old: &str, new: &str| {
        verdict(&diff(&format!("| type: timestamp, timezone: {old}"), &format!("| type: timestamp, timezone: {new}")))
    };
    assert_eq!(zones("Asia/Calcutta", "Asia/Kolkata"), "PATCH yes yes");
    assert_eq!(zones("US/Eastern", "America/New_York"), "PATCH yes yes");
    assert_eq!(zones("Europe/London", "Europe/Lisbon"), "MAJOR no no");
    assert_eq!(zones("Asia/Kolkata", "'+05:30'"), "MAJOR no no");
}

#[test]
fn a_first_timezone_breaks_only_where_a_rule_reads_the_times() {
    for (checks, keys, expected) in [
        ("", "", "PATCH yes yes"),
        ("{expr: x IS NOT NULL}", "", "PATCH yes yes"),
        ("", ", maximum: '2027-01-01T00:00:00Z'", "MAJOR no no"),
        ("{expr: \"x >= '2026-01-01'\"}", "", "MAJOR no no"),
        ("{query: 'SELECT count(DISTINCT CAST(x AS DATE)) FROM t', maximum: 1}", "", "MAJOR no no"),
    ] {
        let old = format!("quality_checks: [{checks}] | type: timestamp{keys}");
        for new in [format!("{old}, timezone: America/Lima"), format!("semantics: {{timezone: America/Lima}} ; {old}")]
        {
            assert_eq!(verdict(&diff(&old, &new)), expected, "{new}");
        }
        assert_eq!(verdict(&diff(&old, &format!("{old}, timezone: Etc/UCT"))), "PATCH yes yes", "{old}");
    }
}

#[test]
fn a_column_that_becomes_any_loses_what_was_promised_inside_it() {
    for (old, expected) in [
        ("type: struct, fields: [{name: a, type: int}]", "MAJOR yes no"),
        ("type: list, items: {type: int, nullable: false}", "MAJOR yes no"),
        ("type: list, items: {type: struct, fields: [{name: a, type: int}]}", "MAJOR yes no"),
        ("type: list, items: int", "MINOR yes no"),
    ] {
        assert_eq!(verdict(&diff(&format!("strict: true | {old}"), "strict: true | type: any")), expected, "{old}");
    }
}

#[test]
fn a_classification_counts_for_all_that_is_inside_its_column() {
    let column = |outer: &str, inner: &str| format!("| type: struct{outer}, fields: [{{name: a, type: text{inner}}}]");
    let pii = ", classification: pii";
    assert_eq!(verdict(&diff(&column("", pii), &column(pii, ""))), "MINOR yes yes");
    assert_eq!(verdict(&diff(&column(pii, pii), &column(pii, ""))), "PATCH yes yes");
    assert_eq!(verdict(&diff(&column("", pii), &column(", classification: internal", ""))), "MAJOR yes yes");
}

#[test]
fn without_a_header_a_column_is_its_position() {
    let table = |names: &str| {
        names.chars().fold("csv: {header: false} ".to_owned(), |text, name| format!("{text}| name: {name}, type: int"))
    };
    for (new, expected) in [
        ("abc", "MINOR yes yes"),
        ("a", "MAJOR yes no"),
        ("ba", "MAJOR no no"),
        ("acb", "MAJOR no no"),
        ("ac", "MAJOR no no"),
    ] {
        assert_eq!(verdict(&diff(&table("ab"), &table(new))), expected, "{new}");
    }
}

#[test]
fn a_csv_setting_is_a_change_unless_it_says_what_was_so() {
    for (setting, expected) in [
        ("header: false", "MAJOR no no"),
        ("quote: none", "MAJOR no no"),
        (r"escape: '\'", "MAJOR no no"),
        ("comment: '#'", "MAJOR no no"),
        ("skip_footer: 1", "MAJOR no no"),
        ("header: true, skip_footer: 0, escape: '\"'", "PATCH yes yes"),
    ] {
        assert_eq!(verdict(&diff("", &format!("csv: {{{setting}}}"))), expected, "{setting}");
    }
}

#[test]
fn examples_of_a_classified_column_are_not_shown() {
    let column = |example: &str| format!("| type: text, classification: pii, examples: [{example}]");
    diff_in(&pair(&column("ada"), &column("grace")), &[])
        .says("examples-changed")
        .never_says("ada")
        .never_says("grace");
}

#[test]
fn each_example_contract_is_equivalent_to_its_odcs_export() {
    for entry in std::fs::read_dir(repository("contracts")).unwrap() {
        let (sandbox, native) = (Sandbox::new(), entry.unwrap().path().display().to_string());
        sandbox.write("odcs.yaml", sandbox.cvc(&["export", &native, "--to", "odcs"]).exits(0).stdout);
        for sides in [[native.as_str(), "odcs.yaml"], ["odcs.yaml", &native]] {
            let report = sandbox.cvc(&["diff", sides[0], sides[1], "--format", "json"]).exits(0).json();
            assert_eq!(each(&report["changes"], "rule"), ["equivalent-rewrite"], "{native}");
        }
    }
}

#[test]
fn the_text_report_leads_with_the_verdict_and_keeps_text_as_text() {
    let long = format!("description: \"\\e[2J{}\" | name: quantity, type: int, minimum: 1", "word ".repeat(60));
    let run = pair("| name: quantity, type: int, minimum: 0", &long).cvc(&["diff", "old.yaml", "new.yaml"]).exits(0);
    assert!(run.stdout.starts_with("PASSED  t 1.0.0 → 2.0.0: MAJOR, 2 changes\n"), "{}", run.stdout);
    assert!(run.stdout.lines().all(|line| line.chars().count() <= 100));
    run.says("`quantity = 0` passes 1.0.0 and fails 2.0.0").never_says("\u{1b}");
}

#[test]
fn other_formats_carry_the_change_and_its_line() {
    let sandbox = pair("| type: int, minimum: 0", "| type: int, minimum: 1");
    let run = |format| sandbox.cvc(&["diff", "old.yaml", "new.yaml", "--format", format]).exits(0);
    run("markdown").says("| MAJOR |").says("`x = 0` passes 1.0.0");
    run("github").says("file=new.yaml,line=6").says("minimum-raised");
}

#[cfg(not(feature = "data"))]
#[test]
fn a_build_without_data_names_the_feature() {
    let sandbox = pair("", "");
    diff_in(&sandbox, &["--data", "d.csv"]).exits(2).says("`data` feature");
    sandbox.cvc(&["migrate", "old.yaml", "new.yaml", "d.csv", "--out", "o.csv"]).exits(2).says("`data` feature");
}
