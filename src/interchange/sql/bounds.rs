//! Whether a measure meets its bounds, as SQL that gives the local engine's verdict.

use bigdecimal::BigDecimal;

use super::dialect::Operation;
use super::literal::MAX_DIGITS;
use super::{Compiled, PrintedQuery, SqlDialect};
use crate::contract::Condition;
use crate::contract::sql::SqlType;

impl dyn SqlDialect {
    /// A condition that is false for null, NaN, an infinity and whatever is no number. True counts as 1.
    pub fn meets_bounds(&self, measure: &str, ty: &SqlType, conditions: &[Condition]) -> Compiled {
        let as_float = |bound: &BigDecimal| Ok(self.float(bound.to_scientific_notation().parse().unwrap_or(f64::NAN)));
        let holds =
            match (ty, ty.scale()) {
                (SqlType::Boolean, _) => {
                    return self.meets_bounds(&format!("CAST({measure} AS INTEGER)"), &SqlType::Integer, conditions);
                }
                (SqlType::Float, _) => {
                    // A float with a fraction counts to 13 digits. The rest depend on the order in which it was added up.
                    let rounded = self.cast_to_double(&self.thirteen_digits(measure));
                    let is_whole = format!("{measure} = {}", self.spell(Operation::Floor(measure))?);
                    let counted = format!("CASE WHEN {is_whole} THEN {measure} ELSE {rounded} END");
                    let is_finite = format!("abs({measure}) < {}", self.float(f64::INFINITY));
                    format!("CASE WHEN {is_finite} THEN {} ELSE false END", all_hold(&counted, conditions, as_float)?)
                }
                (_, Some(scale)) => {
                    // A bound that no decimal with these places can reach would overflow beside one.
                    let limit = BigDecimal::new(1.into(), i64::from(scale) - MAX_DIGITS);
                    all_hold(measure, conditions, |bound| {
                        if bound.abs() < limit { self.exact(bound) } else { as_float(bound) }
                    })?
                }
                (_, None) => return Ok("false".into()),
            };
        Ok(format!("({measure} IS NOT NULL AND {holds})"))
    }

    /// `FROM` and `WHERE` for the rows of a query whose last column does not meet the conditions.
    pub fn failing_groups(&self, query: &PrintedQuery, conditions: &[Condition]) -> Compiled {
        let ty = query.types.last().ok_or("it selects nothing")?;
        let holds = self.meets_bounds(&PrintedQuery::column_name(query.types.len() - 1), ty, conditions)?;
        Ok(format!("FROM ({}) AS cvc_query WHERE NOT {holds}", query.sql))
    }
}

pub fn all_hold(measure: &str, conditions: &[Condition], spell: impl Fn(&BigDecimal) -> Compiled) -> Compiled {
    let holds = |condition: &Condition| -> Compiled {
        let (operator, bound) = match condition {
            Condition::AtLeast(bound) => (">=", bound),
            Condition::Above(bound) => (">", bound),
            Condition::AtMost(bound) => ("<=", bound),
            Condition::Below(bound) => ("<", bound),
            Condition::Equal(bound) => ("=", bound),
            Condition::NotEqual(bound) => ("<>", bound),
            Condition::Outside(low, high) => {
                return Ok(format!("{measure} NOT BETWEEN {} AND {}", spell(low)?, spell(high)?));
            }
        };
        Ok(format!("{measure} {operator} {}", spell(bound)?))
    };
    let all = conditions.iter().map(holds).collect::<Compiled<Vec<_>>>()?;
    Ok(if all.is_empty() { "true".into() } else { all.join(" AND ") })
}
