//! Every rule that a report can name. The table gives each change its bump, and drives `cvc explain` and its page.

mod group;
mod table;

use std::fmt;

pub use group::{Bump, Effect, RuleGroup};
pub use table::Rule;
use table::{Row, TABLE};

impl Rule {
    pub fn all() -> impl Iterator<Item = Rule> {
        TABLE.iter().map(|row| row.rule)
    }

    pub fn from_id(id: &str) -> Option<Rule> {
        Rule::all().find(|rule| rule.id() == id)
    }

    /// The rule behind a check of validation, whose name may carry arguments: `greater_than(0)`.
    pub fn of_check(name: &str) -> Rule {
        let id = name.split_once('(').map_or(name, |(id, _)| id);
        Rule::from_id(id).filter(|rule| rule.group() == RuleGroup::Validation).unwrap_or(Rule::QualityCheck)
    }

    fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }

    /// The stable name that reports print.
    pub fn id(self) -> &'static str {
        self.row().id
    }

    pub fn group(self) -> RuleGroup {
        self.row().group
    }

    pub fn meaning(self) -> &'static str {
        self.row().meaning
    }

    /// Why it matters, or why it has its bump.
    pub fn why(self) -> Option<&'static str> {
        if self.group().is_lint() { self.row().advice } else { self.group().advice().why }
    }

    /// What to do about it.
    pub fn how(self) -> Option<&'static str> {
        if self.group().is_lint() { None } else { self.row().advice.or(self.group().advice().how) }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.id())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::diagnostics::text::squash;

    #[test]
    fn no_two_ids_differ_only_in_punctuation() {
        let mut seen = HashSet::new();
        Rule::all().for_each(|rule| assert!(seen.insert(squash(rule.id())), "{rule}"));
    }

    #[test]
    fn every_rule_that_can_fail_says_why_or_what_to_do() {
        for rule in Rule::all().filter(|rule| rule.group() != RuleGroup::Summary) {
            assert!(rule.why().or(rule.how()).is_some(), "{rule}");
        }
    }

    #[test]
    fn a_check_is_known_without_its_arguments() {
        assert_eq!(Rule::of_check("greater_than(0)"), Rule::GreaterThan);
        assert_eq!(Rule::of_check("field_uniqueness"), Rule::FieldUniqueness);
        assert_eq!(Rule::of_check("length(x) > 0"), Rule::QualityCheck);
        assert_eq!(Rule::of_check("column-removed"), Rule::QualityCheck);
    }
}
