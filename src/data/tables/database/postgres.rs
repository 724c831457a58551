//! PostgreSQL: its snapshot, and what its types are to a contract.

use std::time::Duration;

use arrow_schema::{DataType, TimeUnit};

use super::session::{Answer, Session};
use super::{Column, ColumnType};
use crate::contract::sql::MAX_DIGITS;
use crate::data::binding::CastsTo;
use crate::diagnostics::error::Result;
use crate::interchange::sql::POSTGRES;

/// Whatever the server's defaults are, values are spelt in one way and rows come in their stored order.
/// Compiling a query of hundreds of checks would take longer than running it.
const SETTINGS: [&str; 8] = [
    "TimeZone = 'UTC'",
    "DateStyle = 'ISO'",
    "IntervalStyle = 'iso_8601'",
    "extra_float_digits = 3",
    "client_encoding = 'UTF8'",
    "client_min_messages = 'error'",
    "synchronize_seqscans = off",
    "jit = off",
];

pub fn begin(session: &mut Session, timeout: Duration) -> Result<()> {
    let settings: String = SETTINGS.iter().map(|setting| format!("SET LOCAL {setting}; ")).collect();
    let lock_timeout = timeout.as_millis().min(i32::MAX as u128);
    session.execute(&format!(
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {settings} SET LOCAL lock_timeout = {lock_timeout}"
    ))?;
    let process: String = session.look_up("SELECT pg_backend_pid()")?.into_iter().flatten().flatten().collect();
    // A process that is idle, or waits to write, has lost touch with this one.
    let probe = format!(
        "SELECT 1 FROM pg_stat_activity WHERE pid = {process} \
         AND state NOT LIKE 'idle%' AND wait_event IS DISTINCT FROM 'ClientWrite'"
    );
    session.wait_while(timeout, probe);
    Ok(())
}

/// An error would otherwise end the transaction, and the snapshot with it.
pub fn in_savepoint<T>(session: &Session, query: impl FnOnce() -> Result<Answer<T>>) -> Result<Answer<T>> {
    session.execute("SAVEPOINT cvc")?;
    let answer = query()?;
    session.execute("ROLLBACK TO SAVEPOINT cvc; RELEASE SAVEPOINT cvc")?;
    Ok(answer)
}

/// From the catalog, since the driver gives many types as bare bytes.
pub fn columns(session: &Session, relation: &str) -> Result<Vec<Column>> {
    // Each domain is followed to its base type, and each array to the type of its elements.
    let catalog = format!(
        "WITH RECURSIVE found AS (
           SELECT attnum, attname, atttypid AS type, atttypmod AS modifier, false AS is_array
           FROM pg_catalog.pg_attribute
           WHERE attrelid = CAST({} AS regclass) AND attnum > 0 AND NOT attisdropped
           UNION ALL
           SELECT attnum, attname, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
             CASE typtype WHEN 'd' THEN typtypmod ELSE modifier END, is_array OR typtype <> 'd'
           FROM found JOIN pg_catalog.pg_type ON oid = type WHERE typtype = 'd' OR typcategory = 'A'
         )
         SELECT CAST(attname AS text), CAST(CASE typtype WHEN 'c' THEN 'record' ELSE typname END AS text),
           modifier, is_array
         FROM found JOIN pg_catalog.pg_type ON oid = type WHERE typtype <> 'd' AND typcategory <> 'A' ORDER BY attnum",
        POSTGRES.text(relation)
    );
    let read = |row: Vec<Option<String>>| {
        let [name, ty, modifier, is_array] = <[_; 4]>::try_from(row).unwrap_or_default().map(Option::unwrap_or_default);
        column(name, &ty, modifier.parse().unwrap_or(-1), is_array == "true")
    };
    Ok(session.look_up(&catalog)?.into_iter().map(read).collect())
}

fn column(name: String, ty: &str, modifier: i32, is_array: bool) -> Column {
    use ColumnType::{AnyDecimal, Arrow};
    let stored = POSTGRES.name(&name);
    let cast = |to: &str| format!("CAST({stored} AS {to})");
    let as_json = || (format!("CAST(to_jsonb({stored}) AS text)"), Arrow(DataType::Utf8), CastsTo::Nested);
    let list = |item: DataType| Arrow(DataType::new_list(item, true));
    let (sql, ty, casts_to) = match (ty, plain_type(ty)) {
        ("record", _) => as_json(),
        ("json" | "jsonb" | "numeric" | "money" | "interval", _) if is_array => as_json(),
        (_, Some(item)) if is_array => (cast(&format!("{ty}[]")), list(item), CastsTo::Nested),
        (_, None) if is_array => (cast("text[]"), list(DataType::Utf8), CastsTo::Nested),
        (_, Some(integer)) if integer.is_integer() => (cast(ty), Arrow(integer), CastsTo::UnsignedOrByte),
        (_, Some(plain)) => (cast(ty), Arrow(plain), CastsTo::Nothing),
        ("json" | "jsonb", _) => (cast("text"), Arrow(DataType::Utf8), CastsTo::Nested),
        ("numeric" | "money", _) => match digits(modifier) {
            Some((precision, scale)) => {
                let casts_to = if scale == 0 { CastsTo::UnsignedOrByte } else { CastsTo::Nothing };
                (cast("numeric"), Arrow(DataType::Decimal128(precision, scale)), casts_to)
            }
            None => (cast("numeric"), AnyDecimal, CastsTo::ExactNumbers),
        },
        _ => (cast("text"), Arrow(DataType::Utf8), CastsTo::Nothing),
    };
    Column { name, sql, ty, casts_to }
}

/// The types that Arrow has too.
fn plain_type(name: &str) -> Option<DataType> {
    Some(match name {
        "bool" => DataType::Boolean,
        "int2" => DataType::Int16,
        "int4" => DataType::Int32,
        "int8" => DataType::Int64,
        "float4" => DataType::Float32,
        "float8" => DataType::Float64,
        "bytea" => DataType::Binary,
        "date" => DataType::Date32,
        "time" => DataType::Time64(TimeUnit::Microsecond),
        "timestamp" => DataType::Timestamp(TimeUnit::Microsecond, None),
        "timestamptz" => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        "interval" => DataType::Duration(TimeUnit::Microsecond),
        _ => return None,
    })
}

/// The precision and scale in the modifier of a `numeric`, if it has them and a contract could declare them.
fn digits(modifier: i32) -> Option<(u8, i8)> {
    let packed = modifier - 4;
    let (precision, scale) = (u8::try_from(packed >> 16).ok()?, u8::try_from(packed & 0xffff).ok()?);
    (precision <= MAX_DIGITS && scale <= precision).then_some((precision, scale as i8))
}

/// Readies columns for Arrow, which has no NaN among its decimals and no infinity among its times.
pub fn fit_to_arrow(session: &Session, relation: &str, columns: &mut [Column]) -> Result<()> {
    let mut decimals = Vec::new();
    for column in columns {
        match column.ty {
            ColumnType::AnyDecimal | ColumnType::Arrow(DataType::Decimal128(..)) => decimals.push(column),
            // The driver would wrap an infinity around, into the distant past.
            ColumnType::Arrow(DataType::Date32 | DataType::Timestamp(..)) => {
                column.sql = format!(
                    "CASE {0} WHEN 'infinity' THEN '9999-12-31' WHEN '-infinity' THEN '0001-01-01' ELSE {0} END",
                    column.sql
                );
            }
            ColumnType::Arrow(_) => {}
        }
    }
    if decimals.is_empty() {
        return Ok(());
    }
    // The places that hold every value, or null if 38 digits are too few. NaN is above every number.
    let places = |column: &&mut Column| {
        let places = format!("coalesce(max(scale({})), 0)", column.sql);
        let room = format!("power(CAST(10 AS numeric), {MAX_DIGITS} - {places})");
        format!(
            "CASE WHEN {places} <= {MAX_DIGITS} AND coalesce(max(abs({})), 0) < {room} THEN {places} END",
            column.sql
        )
    };
    let measures: Vec<String> = decimals.iter().map(places).collect();
    let measured = session.look_up(&format!("SELECT {} FROM {relation}", measures.join(", ")))?.concat();
    for (column, places) in decimals.into_iter().zip(measured) {
        column.sql = POSTGRES.cast_to_text(&column.sql);
        match (places.and_then(|places| places.parse().ok()), &column.ty) {
            (Some(places), ColumnType::AnyDecimal) => {
                column.ty = ColumnType::Arrow(DataType::Decimal128(MAX_DIGITS, places));
            }
            (Some(_), ColumnType::Arrow(_)) => {}
            (None, _) => (column.ty, column.casts_to) = (ColumnType::Arrow(DataType::Utf8), CastsTo::ExactNumbers),
        }
    }
    Ok(())
}
