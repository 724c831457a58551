//! A `physicalType`, read as the document's servers mean it.

use crate::contract::{Digits, TimestampKind, Type};

/// The families of servers that give some type's name a meaning of their own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Database {
    BigQuery,
    MySql,
    Oracle,
    Postgres,
    Snowflake,
    SqlServer,
    /// Any other database whose `int` has 32 bits.
    Standard,
    Vertica,
}

impl Database {
    /// By a server's `type`. Files and streams have no names of their own for types.
    pub fn of(server_type: &str) -> Option<Self> {
        Some(match server_type.to_lowercase().as_str() {
            "bigquery" => Database::BigQuery,
            "mysql" => Database::MySql,
            "oracle" => Database::Oracle,
            "postgres" | "postgresql" | "redshift" | "duckdb" | "cloudsql" => Database::Postgres,
            "snowflake" => Database::Snowflake,
            "sqlserver" | "synapse" => Database::SqlServer,
            "vertica" => Database::Vertica,
            "athena" | "clickhouse" | "databricks" | "db2" | "dremio" | "glue" | "hana" | "hive" | "iceberg"
            | "impala" | "informix" | "presto" | "teradata" | "trino" => Database::Standard,
            _ => return None,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct PhysicalType {
    pub ty: Type,
    /// As in `varchar(20)`.
    pub max_length: Option<u64>,
    /// The values of an integer that is narrower than `ty`. An export seldom keeps such a width, so only values count.
    pub range: Option<(i128, i128)>,
    pub is_uuid: bool,
    pub timestamp_kind: Option<TimestampKind>,
    pub inside: Inside,
    /// The name says nothing beyond the type and its length, so the model need not keep it.
    pub is_plain: bool,
    /// The name's meaning varies between databases, so a `logicalType` or a `format` that is more exact overrules it.
    pub is_vague: bool,
}

/// The physical types inside a nested one, as they are written.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Inside {
    #[default]
    Nothing,
    Items(String),
    KeysAndValues(String, String),
    /// Each field's name and type.
    Fields(Vec<(String, String)>),
    /// The values of MySQL's `enum('a','b')`.
    Members(Vec<String>),
}

const MOST_BRACKETS_DEEP: usize = 16;

const VAGUE: [&str; 4] = ["int", "integer", "int8", "float"];

/// Native spellings that say more than the type they load as, so that a change to one must show in a diff.
const TELLING: &str = "int,int8,char,nchar";

/// Each native type, with the names for it that a native contract does not take.
const DATABASE_NAMES: [(&str, &str); 17] = [
    ("int8", "byte,byteint"),
    ("int16", "smallserial,serial2"),
    ("int32", "serial,serial4,mediumint"),
    ("int64", "bigserial,serial8"),
    ("decimal(38,0)", "hugeint,int128"),
    ("decimal", "bignumeric,bigdecimal,decfloat,money,smallmoney"),
    ("float32", "binary_float"),
    ("float64", "binary_double"),
    ("boolean", "bit"),
    (
        "string",
        "bpchar,nvarchar2,national character varying,char varying,fixedstring,clob,nclob,ntext,tinytext,mediumtext,\
         longtext,citext,large_string,uuid,uniqueidentifier",
    ),
    ("binary", "raw,long raw,image,rowversion,tinyblob,mediumblob,longblob,binary varying,varbyte"),
    ("date", "date32"),
    ("time", "timetz,time with time zone"),
    (
        "timestamp",
        "datetime2,datetime64,smalldatetime,datetimeoffset,timestamp with local time zone,timestampntz,timestampltz",
    ),
    ("duration", "interval day to second"),
    ("struct", "row,tuple"),
    // These hold values of any shape.
    ("any", "json,jsonb,variant,super,sql_variant,xml,xmltype,geography,geometry"),
];

/// `None` if cvc does not know the name, or if the servers mean unrelated types by it. Of related ones, the widest.
pub fn parse(text: &str, databases: &[Database]) -> Option<PhysicalType> {
    if databases.is_empty() {
        return parse_for(text, None);
    }
    let meanings: Vec<PhysicalType> =
        databases.iter().filter_map(|&database| parse_for(text, Some(database))).collect();
    meanings.iter().find(|widest| meanings.iter().all(|other| widest.covers(other))).cloned()
}

impl PhysicalType {
    fn of(ty: Type) -> Self {
        PhysicalType { ty, ..Self::default() }
    }

    fn integers(signed: bool, bits: u8) -> Self {
        let ty = Type::Integer { signed, bits };
        if bits == 64 { Self::of(ty) } else { PhysicalType { range: ty.integer_range(), ..Self::of(Type::INT64) } }
    }

    fn covers(&self, other: &Self) -> bool {
        let range = |physical: &Self| match physical.ty {
            Type::Decimal(Some(Digits { precision, scale: 0 })) => {
                Some((1 - 10i128.pow(precision.into()), 10i128.pow(precision.into()) - 1))
            }
            ty => physical.range.or(ty.integer_range()),
        };
        match (range(self), range(other)) {
            (Some(own), Some(other)) => own.0 <= other.0 && other.1 <= own.1,
            _ => self.ty.holds(other.ty),
        }
    }
}

fn parse_for(text: &str, database: Option<Database>) -> Option<PhysicalType> {
    let text = text.trim();
    if text.matches("[]").count() > MOST_BRACKETS_DEEP {
        return None;
    }
    let (words, arguments) = take_apart(text)?;
    let nested = |ty, inside| Some(PhysicalType { inside, ..PhysicalType::of(ty) });
    // `int[]` and `int[3]` are lists, where `varchar[20]` has a length.
    if let Some((element, size)) = text.strip_suffix(']').and_then(|open| open.rsplit_once('[')) {
        let has_length = ["char", "binary", "bit"].iter().any(|name| words.contains(name)) && !element.contains('(');
        if size.is_empty() || (size.parse::<u64>().is_ok() && !has_length) {
            return nested(Type::List, Inside::Items(element.into()));
        }
    }
    match (words.as_str(), arguments.as_slice()) {
        ("nullable" | "lowcardinality", [inner]) => {
            parse_for(inner, database).map(|inner| PhysicalType { is_plain: false, ..inner })
        }
        ("array" | "list", [items]) => nested(Type::List, Inside::Items((*items).into())),
        ("map", [keys, values]) => nested(Type::Map, Inside::KeysAndValues((*keys).into(), (*values).into())),
        ("struct" | "row" | "record" | "object" | "tuple", [_, ..]) => {
            nested(Type::Struct, Inside::Fields(arguments.iter().map(|written| field(written)).collect::<Option<_>>()?))
        }
        ("enum", members) => {
            let unquoted = |member: &&str| Some(member.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'"));
            let members: Vec<String> = members.iter().map(unquoted).collect::<Option<_>>()?;
            nested(Type::String, if members.is_empty() { Inside::Nothing } else { Inside::Members(members) })
        }
        (name, _) => {
            let particular = database.and_then(|database| in_database(name, &arguments, database));
            let physical = particular.or_else(|| anywhere(name, &arguments))?;
            Some(PhysicalType { is_vague: physical.is_vague || VAGUE.contains(&name), ..physical })
        }
    }
}

/// The lower-case words outside brackets, and the arguments inside them: `INT(11) UNSIGNED` is `int unsigned` and `11`.
fn take_apart(text: &str) -> Option<(String, Vec<&str>)> {
    let (mut outside, mut arguments) = (String::new(), Vec::new());
    let (mut depth, mut start, mut quote) = (0, 0, None);
    for (at, c) in text.char_indices() {
        match (c, depth) {
            _ if quote == Some(c) => quote = None,
            _ if quote.is_some() => {}
            ('\'' | '"' | '`', 1..) => quote = Some(c),
            ('(' | '<' | '[', MOST_BRACKETS_DEEP) | (')' | '>' | ']', 0) => return None,
            ('(' | '<' | '[', 0) => (depth, start) = (1, at + 1),
            ('(' | '<' | '[', _) => depth += 1,
            (',' | ')' | '>' | ']', 1) => {
                arguments.push(text[start..at].trim());
                (depth, start) = (usize::from(c == ','), at + 1);
                outside.push(' ');
            }
            (')' | '>' | ']', _) => depth -= 1,
            (_, 0) => outside.extend(c.to_lowercase()),
            _ => {}
        }
    }
    // A character set or a collation does not change which values fit.
    let qualifiers = [" character set ", " charset ", " collate "];
    let end = qualifiers.iter().filter_map(|qualifier| outside.find(qualifier)).min().unwrap_or(outside.len());
    (depth == 0).then(|| (outside[..end].split_whitespace().collect::<Vec<_>>().join(" "), arguments))
}

/// `city: string`, `city STRING` or `"post code" text`.
fn field(written: &str) -> Option<(String, String)> {
    let (name, ty) = match written.chars().next()? {
        quote @ ('"' | '`') => written[1..].split_once(quote)?,
        _ => written.split_once([':', ' '])?,
    };
    Some((name.into(), ty.trim_start_matches([':', ' ']).into()))
}

/// The names by which this database means something other than [`anywhere`] does.
fn in_database(name: &str, arguments: &[&str], database: Database) -> Option<PhysicalType> {
    use Database::*;
    let decimal = |precision, scale| PhysicalType::of(Type::Decimal(Some(Digits { precision, scale })));
    Some(match (database, name) {
        (Snowflake, "tinyint" | "byteint" | "smallint" | "int" | "integer" | "bigint") => decimal(38, 0),
        (Oracle, "smallint" | "int" | "integer") => decimal(38, 0),
        (BigQuery | Vertica, "tinyint" | "byteint" | "smallint" | "int" | "integer") => PhysicalType::of(Type::INT64),
        (Postgres | Vertica | MySql, "int8") => PhysicalType::of(Type::INT64),
        (MySql | Postgres | SqlServer | Standard, "int" | "integer") => PhysicalType::integers(true, 32),
        (MySql, "mediumint") => PhysicalType::integers(true, 24),
        (MySql, "serial") => PhysicalType::integers(false, 64),
        (MySql, "year") => PhysicalType { range: Some((0, 2155)), ..PhysicalType::of(Type::INT64) },
        (SqlServer, "tinyint") => PhysicalType::integers(false, 8),
        (Snowflake | MySql | Vertica, "real") | (Snowflake, "float4") => PhysicalType::of(Type::FLOAT64),
        (Oracle, "real" | "float" | "double precision") => PhysicalType::of(Type::Number),
        (BigQuery, "numeric" | "decimal") if arguments.is_empty() => decimal(38, 9),
        (SqlServer, "money") => decimal(19, 4),
        (SqlServer, "smallmoney") => decimal(10, 4),
        (SqlServer, "timestamp") => PhysicalType::of(Type::Binary),
        (Oracle, "long") => PhysicalType::of(Type::String),
        (Oracle, "date") => PhysicalType { is_vague: true, ..PhysicalType::of(Type::Timestamp) },
        _ => return None,
    })
}

fn anywhere(name: &str, arguments: &[&str]) -> Option<PhysicalType> {
    if let Some(signed) =
        name.trim_end_matches(" zerofill").strip_suffix(" unsigned").or(name.strip_prefix("unsigned "))
    {
        let widths =
            [("tinyint", 8), ("smallint", 16), ("mediumint", 24), ("int", 32), ("integer", 32), ("bigint", 64)];
        return widths.iter().find(|(known, _)| *known == signed).map(|(_, bits)| PhysicalType::integers(false, *bits));
    }
    let is_among = |names: &str| names.split(',').any(|known| known == name);
    let native = DATABASE_NAMES.iter().find(|(_, names)| is_among(names)).map(|(native, _)| *native);
    let (base, _) = Type::parse(native.unwrap_or(name)).ok()?;
    let mut physical = PhysicalType::of(base);
    physical.is_uuid = is_among("uuid,uniqueidentifier");
    physical.timestamp_kind = TimestampKind::of_spelling(name);
    physical.is_plain =
        native.is_none() && !is_among(TELLING) && physical.timestamp_kind.is_none_or(|kind| kind.type_name() == name);
    match (base, arguments) {
        (_, []) => {}
        (Type::String | Type::Binary, [max]) if max.eq_ignore_ascii_case("max") => {}
        (Type::String | Type::Binary, [length]) => {
            // Oracle writes `20 CHAR` or `20 BYTE`. A text has no more characters than bytes.
            let (count, unit) = length.split_once(' ').unwrap_or((length, ""));
            physical.max_length = Some(count.parse().ok()?);
            physical.is_plain &= unit.is_empty();
        }
        (Type::Decimal(None) | Type::Number, _) => {
            physical.ty = Type::parse(&format!("decimal({})", arguments.join(",").replace('*', "38"))).ok()?.0;
        }
        (Type::Boolean, ["1"]) => physical.is_plain = false,
        // A display width, a number of digits or a timezone.
        (Type::Integer { .. } | Type::Float { .. } | Type::Time | Type::Timestamp | Type::Duration, _) => {
            physical.is_plain = false;
        }
        _ => return None,
    }
    Some(physical)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, servers: &[&str]) -> Option<PhysicalType> {
        parse(text, &servers.iter().filter_map(|server| Database::of(server)).collect::<Vec<_>>())
    }

    #[test]
    fn several_servers_give_the_widest_meaning_or_none() {
        let ty = |text, servers| read(text, servers).map(|physical| physical.ty.to_string());
        assert_eq!(ty("smallint", &["duckdb", "snowflake"]).unwrap(), "decimal(38,0)");
        assert_eq!(ty("real", &["postgres", "mysql", "local"]).unwrap(), "float64");
        assert_eq!(ty("tinyint", &["mysql", "sqlserver"]), None);
        assert_eq!(ty("timestamp", &["postgres", "sqlserver"]), None);
    }

    #[test]
    fn commas_and_brackets_inside_quotes_and_inner_types_do_not_split() {
        let fields = [("a,>b", "decimal(4,2)"), ("c", "map<string,array<int>>")];
        assert_eq!(
            read("STRUCT<`a,>b` decimal(4,2), c: map<string,array<int>>>", &[]).unwrap().inside,
            Inside::Fields(fields.map(|(name, ty)| (name.into(), ty.into())).into())
        );
    }

    #[test]
    fn a_broken_or_endless_name_is_unknown() {
        let endless = format!("{}int{}", "array<".repeat(5000), ">".repeat(5000));
        for text in ["array<int", "int>", "varchar(x)", "decimal(50,2)", "number(5,-2)", "struct<>", "", &endless] {
            assert_eq!(read(text, &[]), None, "{text}");
        }
    }
}
