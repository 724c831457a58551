//! What each test of dbt, dbt-utils and dbt-expectations asks of the rows.

use std::sync::LazyLock;

use regex::Regex;

use super::jinja;
use super::model::set_freshness;
use super::test::{Translation, column_named};
use crate::contract::value::parse_exact;
use crate::contract::{Condition, Reference, Type};
use crate::interchange::import::builder::{
    Restriction, UniqueValues, add_failure_count, add_key, add_query, add_reference, sql_name,
};
use crate::interchange::import::sql::TypeReader;

pub const UNKNOWN: &str = "cvc does not know what it checks";

/// The tests of one aggregate of a column, by the word in `expect_column_…_to_be_between`.
const AGGREGATES: [(&str, &str); 7] = [
    ("min", "min("),
    ("max", "max("),
    ("sum", "sum("),
    ("mean", "avg("),
    ("median", "median("),
    ("stdev", "stddev("),
    ("unique_value_count", "count(DISTINCT "),
];

type Added = Result<(), String>;

pub fn add(rule: &mut Translation) -> Added {
    let test = rule.test;
    match test.kind {
        "not_null" | "expect_column_values_to_not_be_null" => not_null(rule),
        "expect_column_values_to_be_null" => on_subject(rule, |value| format!("{value} IS NULL")),
        "unique" | "expect_column_values_to_be_unique" => unique(rule),
        "unique_combination_of_columns" => unique_together(rule, "combination_of_columns", "nothing"),
        "expect_compound_columns_to_be_unique" => {
            unique_together(rule, "column_list", test.text("ignore_row_if").unwrap_or("all_values_are_missing"))
        }
        "accepted_values" => listed(rule, "values", "quote", true),
        "not_accepted_values" => listed(rule, "values", "quote", false),
        "expect_column_values_to_be_in_set" => listed(rule, "value_set", "quote_values", true),
        "expect_column_values_to_not_be_in_set" => listed(rule, "value_set", "quote_values", false),
        "relationships" | "relationships_where" => relationship(rule),
        "accepted_range" => bounded(rule, test.flag("inclusive") == Some(false)),
        "expect_column_values_to_be_between" => bounded(rule, test.flag("strictly") == Some(true)),
        "expect_column_value_lengths_to_be_between" | "expect_column_value_lengths_to_equal" => {
            let (least, most) = whole_range(rule)?;
            rule.assume(Type::String);
            let limits = [least.map(Restriction::MinLength), most.map(Restriction::MaxLength)];
            limits.into_iter().flatten().try_for_each(|limit| rule.restrict(limit))
        }
        "expect_column_values_to_match_regex" => {
            rule.assume(Type::String);
            rule.restrict(Restriction::Pattern(regex(rule)?))
        }
        "expect_column_values_to_not_match_regex" => {
            let pattern = quoted(&regex(rule)?);
            on_subject(rule, |value| format!("NOT regexp_like({value}, {pattern})"))
        }
        "expect_column_values_to_match_like_pattern" | "expect_column_values_to_not_match_like_pattern" => {
            let operator = if test.kind.contains("_not_") { "NOT LIKE" } else { "LIKE" };
            let pattern = quoted(test.needed("like_pattern")?);
            on_subject(rule, |value| format!("{value} {operator} {pattern}"))
        }
        "not_empty_string" if test.flag("trim_whitespace") == Some(false) => {
            rule.assume(Type::String);
            rule.restrict(Restriction::MinLength(1))
        }
        "not_empty_string" => on_subject(rule, |value| format!("trim({value}) <> ''")),
        "expression_is_true" => {
            let subject = if rule.written_subject().is_some() { rule.subject()? } else { String::new() };
            let condition = rule.sql(format!("{subject} {}", test.needed("expression")?).trim())?;
            rule.condition(&condition);
            Ok(())
        }
        "expect_column_pair_values_A_to_be_greater_than_B" => {
            pair(rule, if test.flag("or_equal") == Some(true) { ">=" } else { ">" })
        }
        "expect_column_pair_values_to_be_equal" => pair(rule, "="),
        "expect_column_to_exist" => must_exist(rule, rule.written_subject().ok_or("it names no column")?),
        "expect_column_values_to_be_of_type" => of_type(rule),
        "expect_table_columns_to_contain_set" => {
            test.texts("column_list")?.iter().try_for_each(|name| must_exist(rule, &format!("\"{name}\"")))
        }
        "recency" | "expect_row_values_to_have_recent_data" => recency(rule),
        "expect_table_row_count_to_be_between" | "expect_table_row_count_to_equal" => row_count(rule),
        "at_least_one" => {
            let count = format!("count({})", rule.subject()?);
            measure(rule, &count, vec![Condition::AtLeast(1.into())])
        }
        "not_constant" => {
            let count = format!("count(DISTINCT {})", rule.subject()?);
            measure(rule, &count, vec![Condition::NotEqual(1.into())])
        }
        "not_null_proportion" => {
            let share = format!("count({}) / count(*)", rule.subject()?);
            let conditions = conditions(rule, [("at_least", Condition::AtLeast), ("at_most", Condition::AtMost)])?;
            measure(rule, &share, conditions)
        }
        kind => {
            let word = kind.strip_prefix("expect_column_").and_then(|rest| rest.strip_suffix("_to_be_between"));
            let (_, call) = AGGREGATES.iter().find(|(known, _)| Some(*known) == word).ok_or(UNKNOWN)?;
            let aggregate = format!("{call}{})", rule.subject()?);
            let conditions = match test.flag("strictly") {
                Some(true) => conditions(rule, [("min_value", Condition::Above), ("max_value", Condition::Below)]),
                _ => conditions(rule, [("min_value", Condition::AtLeast), ("max_value", Condition::AtMost)]),
            };
            measure(rule, &aggregate, conditions?)
        }
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The text of a SQL string, which may have a type before it or a cast after it.
fn string_constant(sql: &str) -> Option<String> {
    static STRING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^(?:date |timestamp )?'((?:[^']|'')*)'(?:::\w+)?$").expect("the pattern is valid")
    });
    Some(STRING.captures(sql.trim())?[1].replace("''", "'"))
}

fn on_subject(rule: &mut Translation, condition: impl Fn(&str) -> String) -> Added {
    let condition = condition(&rule.subject()?);
    rule.condition(&condition);
    Ok(())
}

fn not_null(rule: &mut Translation) -> Added {
    match rule.test.exported_condition() {
        Some(fails) => {
            let condition = rule.sql(&format!("NOT ({fails})"))?;
            rule.condition(&condition);
            Ok(())
        }
        None => rule.restrict(Restriction::NotNull),
    }
}

/// dbt counts the values that repeat, and a key counts rows, so a tolerance needs a query.
fn unique(rule: &mut Translation) -> Added {
    match rule.whole_column().filter(|_| rule.strictness.tolerance.is_none()) {
        Some(name) => add_key(rule.table, &[name], false, &rule.strictness),
        None => {
            let unique =
                UniqueValues { values: vec![rule.subject()?], filter: rule.filter.clone(), nulls_are_equal: false };
            let name = rule.name();
            unique.add_to(rule.table, &name, &rule.strictness);
        }
    }
    Ok(())
}

/// These tests group by the columns, so two nulls are equal unless such rows are ignored. In a key they never are.
fn unique_together(rule: &mut Translation, argument: &str, ignored_rows: &str) -> Added {
    let written = rule.test.texts(argument)?;
    let values = written.iter().map(|name| rule.sql(name)).collect::<Result<Vec<_>, _>>()?;
    let columns: Option<Vec<(String, bool)>> = (written.iter())
        .map(|name| column_named(rule.table, name).map(|column| (column.name.clone(), column.nullable)))
        .collect();
    let may_be_null = columns.as_ref().is_none_or(|columns| columns.iter().any(|(_, nullable)| *nullable));
    let nulls_are_equal = may_be_null && ignored_rows != "any_value_is_missing";
    if let Some(columns) = columns.filter(|_| rule.filter.is_none() && rule.strictness.tolerance.is_none()) {
        let names: Vec<String> = columns.into_iter().map(|(name, _)| name).collect();
        add_key(rule.table, &names, false, &rule.strictness);
        if !nulls_are_equal {
            return Ok(());
        }
    }
    let has_a_value =
        (ignored_rows == "all_values_are_missing").then(|| format!("{} IS NOT NULL", values.join(" IS NOT NULL OR ")));
    let filter =
        rule.filter.clone().into_iter().chain(has_a_value).reduce(|one, other| format!("({one}) AND ({other})"));
    let name = rule.name();
    UniqueValues { values, filter, nulls_are_equal }.add_to(rule.table, &name, &rule.strictness);
    Ok(())
}

fn listed(rule: &mut Translation, argument: &str, quote_argument: &str, are_allowed: bool) -> Added {
    let mut members = rule.test.texts(argument)?;
    if rule.test.flag(quote_argument) == Some(false) {
        if members.iter().all(|member| parse_exact(member).is_some()) {
            rule.assume(Type::Number);
        }
        members.iter_mut().for_each(|member| *member = string_constant(member).unwrap_or(member.clone()));
    }
    let restriction = if are_allowed { Restriction::Allowed(members) } else { Restriction::Forbidden(members) };
    if rule.strictness.tolerance.is_none() {
        return rule.restrict(restriction);
    }
    // dbt counts each wrong value once.
    let (value, ty) = (rule.subject()?, rule.column().map_or(Type::Any, |column| column.domain.ty));
    let wrong = rule.rows(Some(format!("NOT ({})", restriction.sql(&value, ty))));
    let name = rule.name();
    add_failure_count(rule.table, &name, &format!("SELECT count(DISTINCT {value}) {wrong}"), &rule.strictness);
    Ok(())
}

fn relationship(rule: &mut Translation) -> Added {
    let dataset = jinja::relation(rule.test.needed("to")?).ok_or("its target is not clear")?;
    let field = jinja::unquoted(rule.test.needed("field")?);
    let strictness = rule.strictness.clone();
    let fits = strictness.forgives_nothing() || rule.column().is_some_and(|column| strictness.fits(column));
    if let Some(name) = rule.whole_column().filter(|_| fits) {
        add_reference(rule.table, &[name], Reference { dataset, columns: vec![field] }, &strictness);
        return Ok(());
    }
    let (value, field) = (rule.subject()?, sql_name(&field));
    let known = format!("SELECT {field} FROM {} WHERE {field} IS NOT NULL", sql_name(&dataset));
    let orphans = rule.rows(Some(format!("{value} IS NOT NULL AND {value} NOT IN ({known})")));
    let name = rule.name();
    add_failure_count(rule.table, &name, &format!("SELECT count(*) {orphans}"), &strictness);
    Ok(())
}

/// Each bound is SQL: a number, a quoted date, or any expression.
fn bounded(rule: &mut Translation, is_exclusive: bool) -> Added {
    type Bound = fn(String) -> Restriction;
    let bounds: [(&str, &str, Bound); 2] = match is_exclusive {
        true => [("min_value", ">", Restriction::ExclusiveMinimum), ("max_value", "<", Restriction::ExclusiveMaximum)],
        false => [("min_value", ">=", Restriction::Minimum), ("max_value", "<=", Restriction::Maximum)],
    };
    let mut conditions = Vec::new();
    for (argument, operator, restriction) in bounds {
        let Some(bound) = rule.test.text(argument) else { continue };
        let constant = if parse_exact(bound).is_some() {
            rule.assume(Type::Number);
            bound.into()
        } else {
            string_constant(bound).map_or_else(|| rule.sql(&format!("({bound})")), |text| Ok(quoted(&text)))?
        };
        let is_key = rule.column().is_some_and(|column| column.domain.ty.is_ordered());
        match string_constant(bound).filter(|_| is_key) {
            Some(text) => rule.restrict(restriction(text))?,
            None => conditions.push(format!("{} {operator} {constant}", rule.subject()?)),
        }
    }
    if !conditions.is_empty() {
        rule.condition(&conditions.join(" AND "));
    }
    Ok(())
}

/// The least and the greatest whole number that `value`, or `min_value` and `max_value`, allow.
fn whole_range(rule: &Translation) -> Result<(Option<u64>, Option<u64>), String> {
    let number = |key: &str| {
        let parsed = rule.test.text(key).map(str::parse::<u64>).transpose();
        parsed.map_err(|_| format!("`{key}` is not a whole number"))
    };
    let (exactly, step) = (number("value")?, u64::from(rule.test.flag("strictly") == Some(true)));
    let least = number("min_value")?.map(|least| least.saturating_add(step));
    Ok((exactly.or(least), exactly.or(number("max_value")?.map(|most| most.saturating_sub(step)))))
}

fn regex(rule: &Translation) -> Result<String, String> {
    // Whether the string is raw only matters to the warehouse's own quoting.
    rule.test.get("is_raw");
    let regex = rule.test.needed("regex")?;
    match rule.test.text("flags").unwrap_or_default() {
        "" | "c" => Ok(regex.into()),
        "i" => Ok(format!("(?i){regex}")),
        flags => Err(format!("cvc does not know the flags `{flags}`")),
    }
}

fn pair(rule: &mut Translation, operator: &str) -> Added {
    let (first, second) = (rule.sql(rule.test.needed("column_A")?)?, rule.sql(rule.test.needed("column_B")?)?);
    rule.condition(&format!("{first} {operator} {second}"));
    Ok(())
}

fn must_exist(rule: &mut Translation, name: &str) -> Added {
    if !rule.strictness.forgives_nothing() {
        return Err("a missing column is always an error".into());
    }
    let column = column_named(rule.table, name).ok_or("it names no column")?;
    if column.may_be_absent() {
        column.optional = Some(false);
    }
    Ok(())
}

fn of_type(rule: &mut Translation) -> Added {
    let tokens = rule.dialect.tokenize(rule.test.needed("column_type")?).map_err(|cause| cause.message)?;
    let typed = TypeReader::new(rule.dialect, "").column("", &mut tokens.cursor()).map_err(|error| error.message)?;
    rule.assume(typed.domain.ty);
    match rule.column() {
        Some(column) if column.domain.ty == typed.domain.ty && typed.domain.ty != Type::Any => Ok(()),
        _ => Err("the column cannot take that type".into()),
    }
}

fn recency(rule: &mut Translation) -> Added {
    if !rule.strictness.forgives_nothing() || rule.filter.is_some() || rule.table.sla.freshness.is_some() {
        return Err("a table has one freshness, for all its rows, and it has no severity".into());
    }
    let age = format!("{} {}s", rule.test.needed("interval")?, rule.test.needed("datepart")?);
    let field = rule.test.text("field").or(rule.written_subject()).ok_or("it names no column")?;
    set_freshness(rule.table, &age, Some(field))
}

fn row_count(rule: &mut Translation) -> Added {
    let (least, most) = whole_range(rule)?;
    let sla = &mut rule.table.sla;
    if rule.strictness.forgives_nothing() && rule.filter.is_none() && sla.min_rows.or(sla.max_rows).is_none() {
        (sla.min_rows, sla.max_rows) = (least, most);
        return Ok(());
    }
    let limits = [least.map(|least| Condition::AtLeast(least.into())), most.map(|most| Condition::AtMost(most.into()))];
    measure(rule, "count(*)", limits.into_iter().flatten().collect())
}

type MakeCondition = fn(bigdecimal::BigDecimal) -> Condition;

fn conditions(rule: &Translation, arguments: [(&str, MakeCondition); 2]) -> Result<Vec<Condition>, String> {
    let given = arguments.into_iter().filter_map(|(key, condition)| Some((key, rule.test.text(key)?, condition)));
    given
        .map(|(key, text, condition)| parse_exact(text).map(condition).ok_or(format!("`{key}` is not a number")))
        .collect()
}

/// Adds a test of one number about the rows.
fn measure(rule: &mut Translation, aggregate: &str, conditions: Vec<Condition>) -> Added {
    if conditions.is_empty() || rule.strictness.tolerance.is_some() {
        return Err("it could never fail".into());
    }
    let (name, query) = (rule.name(), format!("SELECT {aggregate} {}", rule.rows(None)));
    add_query(rule.table, &name, &query, conditions, rule.strictness.severity);
    Ok(())
}
