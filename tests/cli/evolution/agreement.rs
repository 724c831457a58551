//! The validator tests the differ, on generated contracts and rows.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use super::{diff_in, pair, short};
use crate::support::{Sandbox, seeded};

/// Types that are worth comparing, the keys that suit them, each with its choices, checks on the column `@`, and cells
/// near those.
struct Family {
    types: &'static [&'static str],
    keys: &'static [(&'static str, &'static [&'static str])],
    exprs: &'static [&'static str],
    cells: &'static [&'static str],
}

#[rustfmt::skip]
const FAMILIES: [Family; 4] = [
    Family {
        types: &["int8", "uint8", "int32", "int64", "float32", "float64", "'decimal(3,1)'", "'decimal(6,2)'", "decimal", "number"],
        keys: &[
            ("minimum", &["-1", "0", "0.5", "1"]), ("exclusive_minimum", &["-1", "0", "0.25"]),
            ("maximum", &["2", "5.5", "6", "127", "1000"]), ("exclusive_maximum", &["3", "6", "128"]),
            ("multiple_of", &["0.25", "0.5", "1", "2", "3"]),
            ("enum", &["[1, 2]", "[2, 1, 0]", "[2, 4, 6]"]), ("forbidden_values", &["[0]", "[1, 3]", "[2]"]),
        ],
        exprs: &["@ > 0", "@ >= 0.5", "NOT @ < 1", "@ BETWEEN 0 AND 5.5", "@ < 3 OR @ = 6", "@ IN (1, 2)", "@ NOT IN (0, 2)", "@ IS NOT NULL",
                 "@ IS NULL OR @ <= 6", "coalesce(@, -1) >= 0", "(@ > 1) IS TRUE", "CASE WHEN @ > 2 THEN @ < 100 END", "@ IS DISTINCT FROM 2"],
        cells: &["-129", "-2", "-1", "-0.5", "0", "0.1", "0.25", "0.5", "0.75", "1", "2", "2.5", "3", "4", "5", "5.5", "6", "100",
                 "127", "128", "256", "1001", "2147483648", "1e39", "inf", "-inf", "NaN", "x"],
    },
    Family {
        types: &["string"],
        keys: &[
            ("pattern", &["'^[ab]+$'", "'^a'", "b", "'^(ab)*$'", r"'^\d{1,3}$'", r"'^\w+$'", r"'\ba\b'", "'^.{2}$'", "'(?i)^A.?$'", "'[^a-z]'"]),
            ("min_length", &["1", "2", "3"]), ("max_length", &["1", "2", "4", "9"]),
            ("enum", &["[a, b]", "[ab, a, abab]", "['1', é]"]), ("forbidden_values", &["[a]", "[b, ab]", "['']"]),
            ("format", &["email", "hostname", "ipv4", "uri"]),
        ],
        exprs: &["@ <> ''", "@ IN ('a', 'b')", "@ <> 'ab'", "length(@) = 2", "length(@) BETWEEN 1 AND 4", "@ LIKE 'a%'", "@ NOT LIKE '%_b'",
                 "regexp_like(@, '^[ab]+$')", "starts_with(@, 'a') OR length(@) > 3", "@ IS NOT NULL"],
        cells: &["", "a", "b", "A", "ab", "ba", "aa", "abab", "ababab", "1", "12", "1234", "é", "éé", "a b", "a\nb", "a\"", "_", "a@b.c",
                 "1.2.3.4", "a:b", "a.b", "abababababab"],
    },
    Family {
        types: &["date"],
        keys: &[
            ("minimum", &["2026-02-28", "2026-03-01"]), ("exclusive_minimum", &["2026-02-27", "2026-02-28"]),
            ("maximum", &["2026-03-01", "2026-03-02"]), ("enum", &["[2026-03-01]", "[2026-03-02, 2026-03-01]"]),
            ("forbidden_values", &["[2026-02-28]", "[2026-03-02]"]),
        ],
        exprs: &["@ >= '2026-02-28'", "@ < DATE '2026-03-02'", "@ <> '2026-03-01'", "@ IS NOT NULL AND @ > '2026-02-27'"],
        cells: &["2026-02-26", "2026-02-27", "2026-02-28", "2026-03-01", "2026-03-02", "2026-03-03"],
    },
    Family {
        types: &["timestamp"],
        keys: &[
            ("minimum", &["2026-03-01", "'2026-03-01T00:00:00.5Z'"]), ("exclusive_minimum", &["2026-03-01"]),
            ("maximum", &["'2026-03-01T12:00:00+02:00'", "2026-03-02"]),
            ("timezone", &["UTC", "Asia/Tokyo", "Japan", "America/Chicago"]),
        ],
        exprs: &["@ >= '2026-03-01'", "@ < '2026-03-01 12:00:00+02:00'", "@ IS NOT NULL"],
        cells: &["2026-02-28T23:59:59Z", "2026-03-01T00:00:00Z", "2026-03-01T00:00:00.25Z", "2026-03-01T10:00:01Z", "2026-03-03T00:00:00Z",
                 "2026-02-28T20:00:00", "2026-03-01T00:00:00", "2026-03-01T05:00:00", "2026-03-01T11:00:00", "2026-03-02T03:00:00"],
    },
];

/// One of `choices` for each version: mostly none, and often the same.
fn edit(key: &'static str, choices: &'static [&'static str]) -> impl Strategy<Value = [String; 2]> {
    let one = move || prop::option::weighted(0.3, select(choices));
    let spell = move |choice: Option<&str>| choice.map(|choice| format!(", {key}: {choice}")).unwrap_or_default();
    (one(), one(), any::<bool>()).prop_map(move |(old, new, same)| [spell(old), spell(if same { old } else { new })])
}

fn edits(keys: impl Iterator<Item = (&'static str, &'static [&'static str])>) -> impl Strategy<Value = [String; 2]> {
    let all: Vec<_> = keys.map(|(key, choices)| edit(key, choices)).collect();
    all.prop_map(|all| [0, 1].map(|side| all.iter().map(|edit| edit[side].as_str()).collect()))
}

/// Two versions of a column: its keys, and its check or nothing.
#[derive(Debug, Clone)]
struct Column {
    family: usize,
    keys: [String; 2],
    exprs: [Option<&'static str>; 2],
}

fn column() -> impl Strategy<Value = Column> {
    select(&[0, 0, 0, 1, 1, 1, 2, 3, 3][..]).prop_flat_map(|position: usize| {
        let family = &FAMILIES[position];
        let presence = [("nullable", &["false"][..]), ("optional", &["false"][..])];
        let keys = edits(family.keys.iter().copied().chain(presence));
        let expr = || prop::option::weighted(0.4, select(family.exprs));
        let types = (select(family.types), select(family.types), any::<bool>());
        (types, keys, [expr(), expr()]).prop_map(move |((old, new, same), keys, exprs)| Column {
            family: position,
            keys: [format!("type: {old}{}", keys[0]), format!("type: {}{}", if same { old } else { new }, keys[1])],
            exprs,
        })
    })
}

/// The column at position 3 is `c3`, and so is its check.
fn write_columns(sandbox: &Sandbox, columns: &[Column]) {
    for (side, (file, version)) in [("old.yaml", "1.0.0"), ("new.yaml", "2.0.0")].into_iter().enumerate() {
        let (mut checks, mut schema) = (String::new(), String::new());
        for (position, column) in columns.iter().enumerate() {
            let name = format!("c{position}");
            checks.extend(
                column.exprs[side].map(|expr| format!("{{name: {name}, expr: \"{}\"}}, ", expr.replace('@', &name))),
            );
            schema += &format!("| name: {name}, {}", column.keys[side]);
        }
        sandbox.write(file, short(version, &format!("quality_checks: [{checks}] {schema}")));
    }
}

/// The cells that fail, by column and row.
fn failing(sandbox: &Sandbox, contract: &str) -> HashSet<(String, usize)> {
    let report = sandbox.cvc(&["validate", contract, "d.csv", "--format", "json"]).json();
    let cell = |case: &Value| {
        let column = case["column"].as_str().or(case["check"].as_str()).unwrap();
        (column.to_owned(), case["index"].as_u64().unwrap() as usize)
    };
    report["failure_cases"].as_array().unwrap().iter().map(cell).collect()
}

/// Two versions of a list of checks, each of them drawn from `exprs`.
fn checks(exprs: &'static [&'static str]) -> impl Strategy<Value = [Vec<(usize, &'static str)>; 2]> {
    let one = move || prop::option::weighted(0.6, select(exprs));
    let versions =
        move || (one(), one(), any::<bool>()).prop_map(|(old, new, same)| [old, if same { old } else { new }]);
    [versions(), versions()].prop_map(|all| {
        [0, 1].map(|side| all.iter().enumerate().filter_map(|(name, check)| Some((name, check[side]?))).collect())
    })
}

/// The line that declares `checks`, without those that read `undeclared`.
fn declared(checks: &[(usize, &str)], undeclared: Option<&str>) -> String {
    let kept = checks.iter().filter(|(_, keys)| undeclared.is_none_or(|name| !keys.contains(name)));
    format!("quality_checks: [{}]", kept.map(|(name, keys)| format!("{{name: c{name}, {keys}}}, ")).collect::<String>())
}

/// The keys of a table with the columns `id`, `x` and perhaps `y`.
fn table() -> impl Strategy<Value = [String; 2]> {
    const TOP: [(&str, &[&str]); 4] = [
        ("strict", &["true"]),
        ("ordered", &["true"]),
        ("unique", &["[[id, x]]", "[[id]]", "[[x]]"]),
        ("sla", &["{row_count: {min: 2}}", "{row_count: {max: 2}}", "{row_count: 3}"]),
    ];
    const CHECKS: &[&str] = &[
        "expr: x > id",
        "expr: x >= id",
        "expr: x > 0",
        "expr: x > 0, tolerance: 1",
        "expr: x > 2, severity: warning",
        "expr: x > 1 OR id = 1",
        "expr: id > 0",
        "expr: x > 0 AND id > 0",
        "expr: x IS NOT NULL",
        "expr: x IS NOT NULL, where: id = 1",
        "expr: y >= x",
        "expr: y = 1 AND id > 0",
        "metric: null_count, column: x, maximum: 0",
        "metric: row_count, minimum: 2",
        "metric: max, column: y, maximum: 2",
    ];
    const X: [(&str, &[&str]); 7] = [
        ("nullable", &["false"]),
        ("optional", &["true", "false"]),
        ("unique", &["true"]),
        ("minimum", &["1", "2"]),
        ("default", &["2"]),
        ("tolerance", &["1", "50%"]),
        ("severity", &["warning"]),
    ];
    const Y: &[&str] = &["int", "int, nullable: false", "int, default: 1", "int, default: 1, unique: true"];
    (edits(TOP.into_iter()), edits(X.into_iter()), edit("type", Y), checks(CHECKS)).prop_map(|(top, x, y, checks)| {
        [0, 1].map(|side| {
            let top = TOP
                .iter()
                .fold(top[side].clone(), |top, (key, _)| top.replace(&format!(", {key}:"), &format!(" ; {key}:")));
            let y = if y[side].is_empty() { String::new() } else { format!("| name: y{}", y[side]) };
            let checks = declared(&checks[side], y.is_empty().then_some(" y"));
            format!("{checks}{top} | type: int{} {y}", x[side])
        })
    })
}

/// Rows of `id`, `x` and `y`, and the columns that the file has, in its order.
fn delivery() -> impl Strategy<Value = (Vec<[&'static str; 3]>, &'static [usize])> {
    const ORDERS: &[&[usize]] = &[&[0, 1, 2], &[0, 1, 2], &[1, 0, 2], &[0, 1], &[0, 2]];
    let cell = || select(&["0", "1", "2", "2", "3", "3", ""][..]);
    let rows = prop::collection::vec([select(&["0", "1", "1", "2"][..]), cell(), cell()], 1..4);
    (rows, select(ORDERS))
}

/// The keys of a table with `id` and a struct `x`, which has the field `a` and perhaps `b`.
fn nested_table() -> impl Strategy<Value = [String; 2]> {
    const OUTER: [(&str, &[&str]); 2] = [("nullable", &["false"]), ("optional", &["false"])];
    const A: [(&str, &[&str]); 4] =
        [("nullable", &["false"]), ("optional", &["true", "false"]), ("minimum", &["1", "2"]), ("default", &["2"])];
    const B: &[&str] = &["int", "int, maximum: 2", "int, nullable: false", "int, default: 1"];
    const CHECKS: &[&str] = &[
        "expr: x.a > 0",
        "expr: x.a >= 2",
        "expr: x.a IS NOT NULL",
        "expr: x IS NOT NULL",
        "expr: x IS NULL OR x.a IS NOT NULL",
        "expr: x.b <= 2",
        "expr: x.b > x.a",
        "expr: x.b IS NOT NULL",
    ];
    (edits(OUTER.into_iter()), edits(A.into_iter()), edit("type", B), checks(CHECKS)).prop_map(|(x, a, b, checks)| {
        [0, 1].map(|side| {
            let b = if b[side].is_empty() { String::new() } else { format!("{{name: b{}}}", b[side]) };
            let checks = declared(&checks[side], b.is_empty().then_some("x.b"));
            format!("{checks} | type: struct{}, fields: [{{name: a, type: int{}}}, {b}]", x[side], a[side])
        })
    })
}

/// Every row of JSON with a few values for `x`, with or without the field `b`.
fn nested_rows(has_b: bool) -> Vec<String> {
    let a = ["", r#""a":null,"#, r#""a":0,"#, r#""a":1,"#, r#""a":2,"#];
    let b: &[&str] = if has_b { &["", r#""b":null,"#, r#""b":1,"#, r#""b":3,"#] } else { &[""] };
    let structs =
        a.iter().flat_map(|a| b.iter().map(move |b| format!("{{{}}}", format!("{a}{b}").trim_end_matches(','))));
    structs.chain(["null".into()]).map(|x| format!("{{\"id\":1,\"x\":{x}}}\n")).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn no_cell_contradicts_a_verdict_and_each_witness_passes_one_version(mut columns in prop::collection::vec(column(), 30)) {
        let sandbox = Sandbox::new();
        write_columns(&sandbox, &columns);
        let lint = sandbox.cvc(&["lint", "old.yaml", "new.yaml", "--format", "json"]).json();
        let errors = lint["findings"].as_array().unwrap().iter().filter(|finding| finding["level"] == "error");
        let empty: HashSet<u64> = errors.map(|finding| finding["line"].as_u64().unwrap()).collect();
        let mut lines = 6..;
        columns.retain(|_| !empty.contains(&lines.next().unwrap()));
        write_columns(&sandbox, &columns);

        prop_assert_eq!(&sandbox.cvc(&["diff", "new.yaml", "new.yaml", "--format", "json"]).json()["bump"], "NONE");
        let report = diff_in(&sandbox, &[]).json();
        let changes = |place: usize| report["changes"].as_array().unwrap().iter().filter(move |change| {
            change["path"].as_str().unwrap().trim_start_matches("quality_checks.") == format!("c{place}")
        });
        let witnesses = |place: usize| changes(place).filter(|change| change["witness"].is_string());
        // Each column has its witnesses first, then its family's cells, and then nulls.
        let cells = |place: usize| witnesses(place).map(|change| change["witness"].as_str().unwrap()).chain(FAMILIES[columns[place].family].cells.iter().copied());
        let rows = 40;
        let mut csv = (0..columns.len()).fold("id".to_owned(), |header, place| format!("{header},c{place}"));
        for row in 0..rows {
            let cell = |place| cells(place).nth(row).map_or(",".into(), |cell| format!(",\"{}\"", cell.replace('"', "\"\"")));
            csv += &format!("\n1{}", (0..columns.len()).map(cell).collect::<String>());
        }
        sandbox.write("d.csv", csv + "\n");
        let fails = [failing(&sandbox, "old.yaml"), failing(&sandbox, "new.yaml")];

        for (place, versions) in columns.iter().enumerate() {
            let passes = |row: usize| [0, 1].map(|side| !fails[side].contains(&(format!("c{place}"), row)));
            let holds = |direction: &str| changes(place).all(|change| change[direction] == true);
            let is_edited = versions.keys[0] != versions.keys[1] || versions.exprs[0] != versions.exprs[1];
            prop_assert!(is_edited || changes(place).count() == 0, "{:?}", versions);
            // Only a change that alters nothing may go unreported, as `optional: false` on a mandatory column does.
            let spelt_alike = |texts: &[String; 2]| texts[0].replace(", optional: false", "") == texts[1].replace(", optional: false", "");
            prop_assert!(spelt_alike(&versions.keys) || changes(place).count() > 0, "{:?}", versions);
            for row in 0..rows {
                let contradicts = (holds("backward") && passes(row) == [true, false]) || (holds("forward") && passes(row) == [false, true]);
                prop_assert!(!contradicts, "{:?} on {:?}", versions, cells(place).nth(row));
            }
            for (row, change) in witnesses(place).enumerate() {
                let passes_old = change["witness_passes"] == "old";
                prop_assert_eq!(passes(row), [passes_old, !passes_old], "{:?}: {}", versions, change);
            }
            // A type may differ only as it is stored, a null string has no quoted spelling, and no cell shows a meaning.
            let has_no_cell = ["type", "nullable", "equivalent", "optional", "timezone", "meaning"];
            let is_null_string = versions.family == 1 && versions.exprs.contains(&Some("@ IS NOT NULL"));
            let is_retyped = changes(place).any(|change| change["rule"].as_str().unwrap().starts_with("type"));
            let is_about_values = |change: &&Value| {
                let is_of_a_check = change["path"] != format!("c{place}");
                !has_no_cell.iter().any(|start| change["rule"].as_str().unwrap().starts_with(start))
                    && !(is_of_a_check && (is_null_string || is_retyped))
            };
            for change in changes(place).filter(is_about_values) {
                prop_assert!(change["witness"].is_string(), "{:?}: {}", versions, change);
            }
        }
    }

    #[test]
    fn no_struct_contradicts_a_verdict(versions in nested_table()) {
        let sandbox = pair(&versions[0], &versions[1]);
        let report = diff_in(&sandbox, &[]).exits(0).json();
        let sides = [("backward", 0, "old.yaml", "new.yaml"), ("forward", 1, "new.yaml", "old.yaml")];
        for (_, side, writer, reader) in sides.into_iter().filter(|side| report[side.0] == true) {
            let rows = nested_rows(versions[side].contains("name: b"));
            let failing_rows = |contract: &str, rows: &[String]| -> HashSet<Option<u64>> {
                let report = sandbox.write("d.jsonl", rows.concat()).cvc(&["validate", contract, "d.jsonl", "--format", "json"]).json();
                report["failure_cases"].as_array().unwrap().iter().map(|case| case["index"].as_u64()).collect()
            };
            let refused = failing_rows(writer, &rows);
            let passing: Vec<String> = (0..).zip(rows).filter(|(index, _)| !refused.contains(&Some(*index))).map(|row| row.1).collect();
            if !passing.is_empty() && failing_rows(writer, &passing).is_empty() {
                prop_assert_eq!(failing_rows(reader, &passing), HashSet::new(), "{:?} from {} on\n{}", versions, writer, passing.concat());
            }
        }
    }

    #[test]
    fn no_delivery_contradicts_a_verdict(versions in table(), deliveries in prop::collection::vec(delivery(), 4)) {
        let sandbox = pair(&versions[0], &versions[1]);
        let report = diff_in(&sandbox, &[]).exits(0).json();
        prop_assert_eq!(report["bump"] == "NONE", versions[0] == versions[1]);
        let sides = [("backward", 0, "old.yaml", "new.yaml"), ("forward", 1, "new.yaml", "old.yaml")];
        for (_, side, writer, reader) in sides.into_iter().filter(|side| report[side.0] == true) {
            for (rows, order) in &deliveries {
                // Data holds only the columns that its own version declares.
                let order = || order.iter().filter(|&&column| column < 2 || versions[side].contains("name: y"));
                let line = |cells: &[&str; 3]| order().map(|&column| cells[column]).collect::<Vec<_>>().join(",") + "\n";
                let csv: String = [["id", "x", "y"]].iter().chain(rows).map(line).collect();
                sandbox.write("d.csv", &csv);
                let passes = |contract| sandbox.cvc(&["validate", contract, "d.csv"]).code == 0;
                prop_assert!(!passes(writer) || passes(reader), "{:?} from {} on\n{}", versions, writer, csv);
            }
        }
    }
}
