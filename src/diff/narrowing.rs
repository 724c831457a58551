//! What a table's `expr` checks say about one column alone, so that a witness is a value that they let through too.

use std::collections::HashMap;

use super::claim::Claim;
use crate::contract::domain::Domain;
use crate::contract::{CheckKind, Column, Condition, Literal, Severity, Table, Type, Value, Zone, sql};

/// By column, the claims of the checks that read nothing else and forgive nothing.
pub struct SoleChecks(HashMap<String, Vec<Claim>>);

impl SoleChecks {
    pub fn of(table: &Table) -> Self {
        let mut claims: HashMap<String, Vec<Claim>> = HashMap::new();
        for check in table.checks.iter().filter(|check| check.severity == Severity::Error && check.tolerance.is_none())
        {
            if let CheckKind::Row(expression) = &check.kind
                && let [name] = expression.names().as_slice()
                && let Some(place) = sql::resolve(name, &table.columns)
            {
                let claim = Claim::of(expression, table, |_| SUBJECT.trim_matches('"').into());
                claims.entry(table.columns[place].name.clone()).or_default().push(claim);
            }
        }
        SoleChecks(claims)
    }

    /// The column at `path` with its checks as rules of its own, and whether that left none of them out.
    pub fn narrow(&self, path: &str, column: &Column) -> (Domain, bool) {
        let mut domain = column.domain.clone();
        let is_whole = add(&mut domain, &Claim::All(self.0.get(path).cloned().unwrap_or_default()));
        (domain, is_whole)
    }
}

/// What each column is called in its own claims.
const SUBJECT: &str = "\"x\"";

/// Returns whether `domain` now says all that `claim` does.
fn add(domain: &mut Domain, claim: &Claim) -> bool {
    // NaN passes `x > 0` and fails a bound, so floats are left alone.
    let is_exact = matches!(domain.ty, Type::Integer { .. } | Type::Decimal(_));
    let condition = match claim {
        Claim::All(parts) => return parts.iter().filter(|part| !add(domain, part)).count() == 0,
        Claim::Bound(subject, condition, _) if subject == SUBJECT && is_exact => condition,
        _ => return false,
    };
    let (bound, at, is_lower) = match condition {
        Condition::AtLeast(at) => (&mut domain.minimum, at, true),
        Condition::Above(at) => (&mut domain.exclusive_minimum, at, true),
        Condition::AtMost(at) => (&mut domain.maximum, at, false),
        Condition::Below(at) => (&mut domain.exclusive_maximum, at, false),
        _ => return false,
    };
    let text = at.to_plain_string();
    let Some(value) = Value::parse(&text, Type::Decimal(None), Zone::UTC) else { return false };
    if bound.as_ref().and_then(|own| own.value.as_exact()).is_none_or(|own| (own < *at) == is_lower) {
        *bound = Some(Literal { value, text });
    }
    true
}
