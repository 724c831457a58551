//! SQL scripts.

use super::support::{Imported, import, run};

fn script(text: &str) -> Imported {
    import("s.sql", text, &[])
}

#[test]
fn a_check_that_only_lists_or_bounds_becomes_keys() {
    let cases = [
        ("int CHECK (x BETWEEN 1 AND 9)", "type: int32, minimum: 1, maximum: 9"),
        (
            "int CHECK (0 < x) CHECK (x > 5) CHECK (NOT x >= 9)",
            "type: int32, exclusive_minimum: 5, exclusive_maximum: 9",
        ),
        ("int CHECK (x IS NULL OR x % 5 = 0)", "type: int32, multiple_of: 5"),
        ("int CHECK (x IS NOT NULL AND x NOT IN (7, 13))", "type: int32, nullable: false, forbidden_values: [7, 13]"),
        ("text CHECK (x = 'a' OR x = 'NO')", "type: string, allowed_values: [a, 'NO']"),
        ("varchar(9) CHECK (length(x) > 2 AND x ~ '^a')", "type: string, pattern: ^a, min_length: 3, max_length: 9"),
        ("date CHECK (x >= '2020-01-01')", "type: date, minimum: '2020-01-01'"),
    ];
    for (definition, keys) in cases {
        script(&format!("CREATE TABLE t (x {definition});")).has_column("x", keys).has("quality_checks", "null");
    }
}

#[test]
fn any_other_check_keeps_its_name_and_its_meaning() {
    let table = "CREATE TABLE t (a int, b int, s text, CONSTRAINT halved CHECK (a / 2 = b), \
        CHECK (a < 0 OR a > 9), CHECK (a IN (1, NULL)), CONSTRAINT own CHECK (is_valid(s)));";
    let checks = "[{name: halved, expr: 'div(a, 2) = b'}, {name: t_check, expr: a < 0 OR a > 9}, \
        {name: t_check_2, expr: 'a IN (1, NULL)'}]";
    script(table).has("quality_checks", checks).leaves_out("`own`, is_valid(s)");
    let lengths = script("CREATE TABLE t (a int[] CHECK (array_length(a, 1) > 1));");
    assert_eq!(lengths.contract["quality_checks"][0]["expr"], "nullif(cardinality(a), 0) > 1");
    assert_eq!(import("s.sql", table, &["--dialect", "duckdb"]).contract["quality_checks"][0]["expr"], "a / 2 = b");
}

#[test]
fn a_postgresql_dump_is_read_with_its_types_constraints_and_comments() {
    let dump = r#"
\restrict key
CREATE TYPE shop.size AS ENUM ('S', 'M');
CREATE DOMAIN shop.score AS smallint CHECK ((VALUE >= 0));
CREATE FUNCTION f() RETURNS void AS $$ CREATE TABLE hidden (a int); $$ LANGUAGE sql;
CREATE TABLE shop.shirts (
    id bigint DEFAULT nextval('shop.ids'::regclass) NOT NULL,
    sizes shop.size[],
    score shop.score DEFAULT '1'::integer, -- From the reviews
    "Fit" character varying(5) DEFAULT 'slim'::character varying,
    CONSTRAINT fit CHECK ((("Fit")::text = ANY ((ARRAY['slim'::character varying, 'wide'::character varying])::text[])))
);
COMMENT ON TABLE shop.shirts IS 'What''s in stock';
COMMENT ON COLUMN shop.shirts.id IS 'From the till';
COPY shop.shirts (id) FROM stdin;
it's
\.
ALTER TABLE ONLY shop.shirts ADD CONSTRAINT shirts_pkey PRIMARY KEY (id);
"#;
    script(dump)
        .has("namespace", "shop")
        .has("description", "What's in stock")
        .has("semantics", "primary_key: [id]")
        .has_column("id", "type: int64, nullable: false, description: From the till")
        .has_column("sizes", "type: list, items: {type: string, allowed_values: [S, M]}")
        .has_column("score", "type: int16, minimum: 0, default: 1, description: From the reviews")
        .has_column("Fit", "type: string, default: slim, allowed_values: [slim, wide], max_length: 5")
        .leaves_out("nextval")
        .leaves_out("1 CREATE FUNCTION");
}

#[test]
fn migrations_are_applied_in_order() {
    let migrations = "CREATE TYPE state AS ENUM ('new');
        CREATE TABLE old (a int CHECK (a > 0), b int UNIQUE, c int, s state, CONSTRAINT gone CHECK (c > a));
        ALTER TABLE old RENAME TO t;
        ALTER TABLE t RENAME COLUMN a TO amount;
        ALTER TABLE t DROP COLUMN b, DROP CONSTRAINT gone, ADD COLUMN d date NOT NULL, ALTER c TYPE bigint;
        ALTER TYPE state ADD VALUE 'done';
        ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE TABLE scratch (a int); DROP TABLE scratch;";
    let columns = "[{name: amount, type: int32, exclusive_minimum: 0}, {name: c, type: int64}, \
        {name: s, type: string, allowed_values: [new, done]}, {name: d, type: date, nullable: false}]";
    script(migrations).has("dataset", "t").has("schema", columns).has("quality_checks", "null").leaves_out("SECURITY");
}

#[test]
fn each_dialect_is_recognised_and_its_types_mean_what_they_do_there() {
    let cases = [
        ("CREATE TABLE t (x float)", "type: float64"),
        ("CREATE TABLE t (x float, y UINTEGER)", "type: float32"),
        ("CREATE TABLE t (x STRUCT(a INT8)[])", "type: list, items: {type: struct, fields: [{name: a, type: int64}]}"),
        (r"CREATE TABLE `t` (`x` int(9) unsigned COMMENT 'It\'s', KEY `k` (`x`))", "type: uint32, description: It's"),
        ("CREATE TABLE [dbo].[t] ([x] [tinyint] DEFAULT ((1)))\nGO\n", "type: uint8, default: 1"),
        ("CREATE TABLE t (x DATE NOT NULL ENABLE, y VARCHAR2(9 BYTE))", "type: timestamp, nullable: false"),
        ("CREATE OR REPLACE TABLE t (x NUMBER, y TIMESTAMP_NTZ(9))", "type: 'decimal(38,0)'"),
        (
            "CREATE TABLE `p.d.t` (x ARRAY<INT64> OPTIONS(description=\"N\"))",
            "type: list, items: {type: int64}, description: 'N'",
        ),
        ("CREATE TABLE t (y INT) PARTITIONED BY (x STRING) STORED AS PARQUET", "type: string"),
        ("CREATE TABLE t (x Int8, y Nullable(String)) ENGINE = MergeTree ORDER BY x", "type: int8, nullable: false"),
        ("CREATE TABLE t (x INTEGER PRIMARY KEY AUTOINCREMENT, y)", "type: int64, nullable: false"),
    ];
    for (table, keys) in cases {
        script(table).has("dataset", "t").has_column("x", keys);
    }
}

#[test]
fn keys_of_several_columns_and_partial_indexes_are_kept() {
    let table = "CREATE TABLE t (a int, key text, UNIQUE (a, key), FOREIGN KEY (a, key) REFERENCES u (x, z));
        CREATE UNIQUE INDEX one_open ON t (lower(key)) WHERE a = 0;";
    let imported = script(table);
    imported.has("unique", "[[a, key]]").has("references", "[{from: [a, key], to: [u.x, u.z]}]").leaves_out_nothing();
    assert!(imported.contract["quality_checks"][0]["query"].as_str().unwrap().contains("GROUP BY lower(key)"));
}

#[test]
fn what_would_not_lint_is_named_instead() {
    script("CREATE TABLE t (a int DEFAULT 0 CHECK (a > 0), b int CHECK (b > 5 AND b < 2), c int REFERENCES far);")
        .leaves_out("the default `0`")
        .leaves_out("no value meets")
        .leaves_out("primary key of `far`");
}

#[test]
fn broken_sql_is_refused_with_its_line() {
    run("s.sql", "\nCREATE TABLE t (a int,\n b text", &[]).exits(2).says("s.sql:2").says("never closes");
    run("s.sql", "CREATE TABLE t (\na text DEFAULT 'x);", &[]).exits(2).says("s.sql:2");
    run("s.sql", "CREATE TABLE t (a int,\n a int);", &[]).exits(2).says("s.sql:2").says("twice");
    run("s.sql", "CREATE TABLE t (\n a int\n b int);", &[]).exits(2).says("s.sql:3").says("comma");
}
