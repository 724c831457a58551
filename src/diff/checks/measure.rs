//! Checks that bound one number: which number that is, and whether one range of it lies inside another.

use std::collections::{BTreeSet, HashMap};

use bigdecimal::{BigDecimal, RoundingMode};

use crate::contract::sql::{Query, SqlType};
use crate::contract::{
    CheckKind, Condition, Literal, Metric, MetricDefinition, MetricFunction, QualityCheck, Table, domain,
};
use crate::diff::rows::RowCheck;

/// The values that a measure can have at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// A whole number, 0 or more.
    Count,
    /// From 0 to 100.
    Percentage,
    AnyNumber,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Measure {
    /// What is measured. Two checks that measure the same have the same text.
    pub what: String,
    pub scale: Scale,
    pub conditions: Vec<Condition>,
}

impl Measure {
    pub fn of_metric(
        metric: &Metric,
        percent: bool,
        conditions: &[Condition],
        rename: &dyn Fn(&str) -> String,
    ) -> Self {
        let set = |values: &[Literal]| values.iter().map(|member| domain::key(&member.value)).collect::<BTreeSet<_>>();
        let renamed = |columns: &[String]| columns.iter().map(|name| rename(name)).collect::<BTreeSet<_>>();
        let counted = match metric {
            Metric::Rows => "rows".into(),
            Metric::Nulls { column } => format!("nulls in {}", rename(column)),
            Metric::Missing { column, values, nulls } => {
                format!("values of {} in {:?}{}", rename(column), set(values), if *nulls { " or null" } else { "" })
            }
            Metric::Invalid { column, valid, pattern } => {
                let valid = valid.as_deref().map(|valid| format!(" outside {:?}", set(valid)));
                let pattern = pattern.as_ref().map(|pattern| format!(" not matching {}", pattern.text));
                format!("values of {}{}{}", rename(column), valid.unwrap_or_default(), pattern.unwrap_or_default())
            }
            Metric::Duplicates { columns } => format!("duplicates of {:?}", renamed(columns)),
            Metric::RepeatedRows { columns } => format!("repeated rows of {:?}", renamed(columns)),
        };
        let (scale, word) = if percent { (Scale::Percentage, "percentage") } else { (Scale::Count, "count") };
        Measure { what: format!("{word} of {counted}"), scale, conditions: conditions.to_vec() }
    }

    pub fn of_named_metric(
        definition: &MetricDefinition,
        conditions: &[Condition],
        table: &Table,
        rename: &dyn Fn(&str) -> String,
    ) -> Self {
        let MetricDefinition { function, column, quantile, group_by, filter } = definition;
        let statistic = match (function, quantile) {
            (MetricFunction::Median, _) => "quantile 0.5".into(),
            (_, Some(share)) => format!("quantile {}", share.normalized().to_plain_string()),
            _ => function.name().to_owned(),
        };
        let groups: BTreeSet<String> = group_by.iter().map(|key| rename(key)).collect();
        let rows = filter.as_ref().map(|filter| RowCheck::new(filter, table).spelling(rename));
        let scale = match function {
            _ if function.is_count() => Scale::Count,
            MetricFunction::NullShare => Scale::Percentage,
            _ => Scale::AnyNumber,
        };
        let what = format!("{statistic} of {:?} by {groups:?} where {rows:?}", column.as_deref().map(rename));
        Measure { what, scale, conditions: conditions.to_vec() }
    }

    /// Whether all data that meets this meets `other`.
    /// Nothing changes between two neighbouring bounds, so a point on and beside each decides it.
    pub fn implies(&self, other: &Measure) -> bool {
        if self.what != other.what {
            return false;
        }
        let possible = match self.scale {
            Scale::Count => vec![Condition::AtLeast(0.into())],
            Scale::Percentage => vec![Condition::AtLeast(0.into()), Condition::AtMost(100.into())],
            Scale::AnyNumber => Vec::new(),
        };
        let known = [self.conditions.as_slice(), &possible].concat();
        let bounds: Vec<&BigDecimal> = known.iter().chain(&other.conditions).flat_map(bounds_of).collect();
        let decimals = match self.scale {
            Scale::Count => 0,
            _ => bounds.iter().map(|bound| bound.fractional_digit_count()).max().unwrap_or(0) + 1,
        };
        let step = BigDecimal::new(1.into(), decimals);
        let points = bounds.iter().map(|bound| bound.with_scale_round(decimals, RoundingMode::Floor));
        let meets =
            |conditions: &[Condition], point: &BigDecimal| conditions.iter().all(|condition| condition.holds(point));
        points
            .flat_map(|point| [&point - &step, &point + &step, point])
            .all(|point| !meets(&known, &point) || meets(&other.conditions, &point))
    }
}

/// The count that keys and ODCS know too, and whether it is a percentage, if a named metric is one.
fn as_plain_count(definition: &MetricDefinition, table: &Table) -> Option<(Metric, bool)> {
    if !definition.group_by.is_empty() || definition.filter.is_some() {
        return None;
    }
    // A field is null wherever its struct is, which `nullable: false` on the field allows.
    let nulls = || Some(Metric::Nulls { column: table.column(definition.column.as_ref()?)?.name.clone() });
    match definition.function {
        MetricFunction::RowCount => Some((Metric::Rows, false)),
        MetricFunction::NullCount => Some((nulls()?, false)),
        MetricFunction::NullShare => Some((nulls()?, true)),
        _ => None,
    }
}

/// What a query counts, if its plan is that of the usual way to count the rows, or one column's nulls.
fn counted_by(query: &Query, table: &Table) -> Option<Metric> {
    let plan = query.tree().ok()?;
    let [schema] = plan.tables.as_slice() else { return None };
    let (metric, filter) = match plan.columns_read(0)[..] {
        _ if schema.name != table.name => return None,
        [] => (Metric::Rows, String::new()),
        // The metric also counts NaN, which `IS NULL` does not.
        [only] if schema.columns[only].ty != SqlType::Float => {
            let column = &schema.columns[only];
            (Metric::Nulls { column: column.name.clone() }, format!("WHERE \"{}\" IS NULL", column.data_name))
        }
        _ => return None,
    };
    let usual = Query::parse(&format!("SELECT count(*) FROM t {filter}")).ok()?.bind(&|_| Some(schema.clone())).ok()?;
    (usual.plan == plan.plan).then_some(metric)
}

/// What a check counts, whether as a percentage, and its conditions, if it is such a count.
pub fn plain_count<'a>(check: &'a QualityCheck, table: &Table) -> Option<(Metric, bool, &'a [Condition])> {
    match &check.kind {
        CheckKind::Metric { metric, percent, conditions } => Some((metric.clone(), *percent, conditions)),
        CheckKind::Query { query, conditions } => Some((counted_by(query, table)?, false, conditions)),
        CheckKind::NamedMetric { metric, conditions } => {
            as_plain_count(&metric.definition, table).map(|(metric, percent)| (metric, percent, conditions.as_slice()))
        }
        _ => None,
    }
}

/// The column in which a check counts nulls and allows none, which is one more way to write `nullable: false`.
pub fn column_without_nulls(check: &QualityCheck, table: &Table) -> Option<String> {
    let (metric, percent, conditions) = plain_count(check, table)?;
    let Metric::Nulls { column } = &metric else { return None };
    let bounded = |conditions: &[Condition]| Measure::of_metric(&metric, percent, conditions, &str::to_owned);
    bounded(conditions).implies(&bounded(&[Condition::Equal(0.into())])).then(|| column.clone())
}

/// Whether the row count of all data that passes `own` is within the `sla` of `other`.
pub fn keeps_row_count(own: &Table, other: &Table) -> bool {
    let firm = own.checks.iter().filter(|check| check.severity.forgives_nothing(check.tolerance.as_ref()));
    let counts = firm.filter_map(|check| plain_count(check, own));
    let by_checks = counts.filter(|(metric, percent, _)| *metric == Metric::Rows && !percent).flat_map(|count| count.2);
    let mut known = row_count(own);
    known.conditions.extend(by_checks.cloned());
    known.implies(&row_count(other))
}

fn row_count(table: &Table) -> Measure {
    let least = table.sla.min_rows.map(|rows| Condition::AtLeast(rows.into()));
    let range: Vec<_> =
        least.into_iter().chain(table.sla.max_rows.map(|rows| Condition::AtMost(rows.into()))).collect();
    Measure::of_metric(&Metric::Rows, false, &range, &str::to_owned)
}

fn bounds_of(condition: &Condition) -> [&BigDecimal; 2] {
    match condition {
        Condition::Outside(low, high) => [low, high],
        Condition::AtLeast(at)
        | Condition::Above(at)
        | Condition::AtMost(at)
        | Condition::Below(at)
        | Condition::Equal(at)
        | Condition::NotEqual(at) => [at, at],
    }
}

/// The measures that a table's keys settle, as `unique` makes the count of duplicates 0, by [`Measure::what`].
pub fn settled_by_keys(table: &Table, rename: &dyn Fn(&str) -> String) -> HashMap<String, Measure> {
    let keys = table.unique.iter().chain([&table.primary_key]);
    let mut zero: Vec<Metric> = keys.map(|key| Metric::Duplicates { columns: key.clone() }).collect();
    for (path, column) in
        table.walk().into_iter().filter(|(_, column)| column.severity.forgives_nothing(column.tolerance.as_ref()))
    {
        let domain = &column.domain;
        zero.extend(column.unique.then(|| Metric::Duplicates { columns: vec![path.clone()] }));
        if !column.nullable {
            zero.push(Metric::Nulls { column: path.clone() });
            zero.push(Metric::Missing { column: path.clone(), values: domain.forbidden.clone(), nulls: true });
        }
        for (valid, pattern) in [(&domain.allowed, &None), (&None, &domain.pattern), (&domain.allowed, &domain.pattern)]
        {
            zero.push(Metric::Invalid { column: path.clone(), valid: valid.clone(), pattern: pattern.clone() });
        }
    }
    let is_zero = |metric, percent| Measure::of_metric(metric, percent, &[Condition::Equal(0.into())], rename);
    let mut measures: Vec<Measure> =
        zero.iter().flat_map(|metric| [is_zero(metric, false), is_zero(metric, true)]).collect();
    measures.push(row_count(table));
    measures.into_iter().map(|measure| (measure.what.clone(), measure)).collect()
}
