//! The database that a piece of SQL was written for. It decides how names are quoted, and what `FLOAT` or `/` means.

use std::sync::LazyLock;

use regex::Regex;
use sqlparser::dialect::{self, Dialect};

use crate::contract::diagnostics::{Invalid, choose};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum SourceDialect {
    #[default]
    Postgres,
    DuckDb,
    MySql,
    SqlServer,
    Sqlite,
    Oracle,
    Snowflake,
    BigQuery,
    Spark,
    ClickHouse,
}

use SourceDialect::*;

const NAMES: [(&str, SourceDialect); 15] = [
    ("postgres", Postgres),
    ("postgresql", Postgres),
    ("redshift", Postgres),
    ("duckdb", DuckDb),
    ("mysql", MySql),
    ("mariadb", MySql),
    ("sqlserver", SqlServer),
    ("mssql", SqlServer),
    ("sqlite", Sqlite),
    ("oracle", Oracle),
    ("snowflake", Snowflake),
    ("bigquery", BigQuery),
    ("spark", Spark),
    ("databricks", Spark),
    ("clickhouse", ClickHouse),
];

/// What only one database's DDL has, outside comments and strings. The first that is found decides.
const SIGNS: [(SourceDialect, &str); 10] = [
    (ClickHouse, r"\bengine\s*=?\s*\w*mergetree|\b(nullable|lowcardinality)\("),
    (MySql, r"\bengine\s*=|\bauto_increment\b|int(\(\d+\))?\s+unsigned\b"),
    (Spark, r"\busing\s+(delta|parquet|iceberg|orc)\b|\bstored\s+as\b|\btblproperties\b"),
    (Oracle, r"\bn?varchar2\b"),
    (Snowflake, r"\btimestamp_(ntz|ltz|tz)\b|\bnumber\s*\(\s*38\b|\w\s+variant\s*[,)]|\btransient\s+table\b"),
    (Sqlite, r"\bprimary\s+key\s+autoincrement\b|\bwithout\s+rowid\b|\bpragma\b"),
    (
        SqlServer,
        r"(?m)^\s*go\s*$|\btable\s+(\w+\.)?\[|\b(datetime2|uniqueidentifier|(non)?clustered\s*\()|\(max\)|\bdbo\.",
    ),
    (BigQuery, r"\b(int64|float64|bignumeric)\b|\boptions\s*\(\s*description\b"),
    (DuckDb, r"\b(u?hugeint|u(tiny|small|big)int|uinteger)\b|\b(struct|map)\s*\("),
    (MySql, "`"),
];

impl SourceDialect {
    pub fn parse(name: &str) -> Result<Self, Invalid> {
        choose("dialect", name, &NAMES)
    }

    /// The dialect that `script` shows signs of, or else PostgreSQL.
    pub fn of_script(script: &str) -> Self {
        static EXPORTED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\A-- .* for (\w+), written by cvc").expect("the pattern is valid"));
        static PROSE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"--.*|/\*(?s:.*?)\*/|'[^']*'|"[^"]*"|\$\$(?s:.*?)\$\$"#).expect("the pattern is valid")
        });
        if let Some(named) = EXPORTED.captures(script).and_then(|heading| Self::parse(&heading[1]).ok()) {
            return named;
        }
        let code = PROSE.replace_all(script, " x ").to_lowercase();
        let is_found = |sign: &str| Regex::new(sign).is_ok_and(|sign| sign.is_match(&code));
        SIGNS.iter().find(|(_, sign)| is_found(sign)).map_or(Postgres, |(dialect, _)| *dialect)
    }

    pub(super) fn syntax(self) -> &'static dyn Dialect {
        match self {
            // The generic syntax takes the most, which suits a script whose database is not known.
            Postgres | DuckDb | Oracle => &dialect::GenericDialect,
            MySql => &dialect::MySqlDialect {},
            SqlServer => &dialect::MsSqlDialect {},
            Sqlite => &dialect::SQLiteDialect {},
            Snowflake => &dialect::SnowflakeDialect,
            // sqlparser's Spark syntax lacks the backslash escapes that the two share.
            BigQuery | Spark => &dialect::BigQueryDialect,
            ClickHouse => &dialect::ClickHouseDialect {},
        }
    }
}
