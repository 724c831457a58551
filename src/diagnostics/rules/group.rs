//! The groups of rules: what each does to data, why that earns its bump, and how to ship it.

use std::fmt;

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Bump {
    None,
    Patch,
    Minor,
    Major,
}

impl fmt::Display for Bump {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(["NONE", "PATCH", "MINOR", "MAJOR"][*self as usize])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RuleGroup {
    Equivalent,
    Documentation,
    Addition,
    Notice,
    Loosening,
    WiderType,
    Mandatory,
    Tightening,
    LostGuarantee,
    Removal,
    Rename,
    Replacement,
    Meaning,
    WeakerPromise,
    Undecided,
    // These judge changes, and are no change themselves.
    Version,
    Promise,
    EarlyRemoval,
    Caution,
    Migration,
    Need,
    // The findings of other commands than `diff`.
    Repository,
    Lint,
    Publish,
    Validation,
    Summary,
}

/// What a change does: the bump that it needs, and the directions in which it is compatible.
#[derive(Debug, Clone, Copy)]
pub struct Effect {
    pub bump: Bump,
    pub backward: bool,
    pub forward: bool,
}

/// What all the rules of a group share.
pub struct Advice {
    pub title: &'static str,
    pub why: Option<&'static str>,
    pub how: Option<&'static str>,
}

impl RuleGroup {
    /// `None` for a group whose rules are not changes. In a `strict` table, a change may be less compatible than this.
    pub fn effect(self) -> Option<Effect> {
        let (bump, backward, forward) = match self {
            Self::Equivalent | Self::Documentation => (Bump::Patch, true, true),
            Self::Addition | Self::Notice => (Bump::Minor, true, true),
            Self::Loosening | Self::WiderType => (Bump::Minor, true, false),
            Self::Mandatory | Self::Tightening => (Bump::Major, false, true),
            Self::LostGuarantee | Self::Removal => (Bump::Major, true, false),
            Self::Rename | Self::Replacement | Self::Meaning | Self::Undecided => (Bump::Major, false, false),
            Self::WeakerPromise => (Bump::Major, true, true),
            Self::Version
            | Self::Promise
            | Self::EarlyRemoval
            | Self::Caution
            | Self::Migration
            | Self::Need
            | Self::Repository
            | Self::Lint
            | Self::Publish
            | Self::Validation
            | Self::Summary => return None,
        };
        Some(Effect { bump, backward, forward })
    }

    /// The command that reports it. `diff` also stands for the commands that are built on it.
    pub fn command(self) -> &'static str {
        match self {
            Self::Repository => "check",
            Self::Lint | Self::Publish => "lint",
            Self::Validation => "validate",
            Self::Summary => "any",
            _ => "diff",
        }
    }

    pub fn is_lint(self) -> bool {
        matches!(self, Self::Lint | Self::Publish)
    }

    pub fn advice(self) -> Advice {
        let titled = |title| Advice { title, why: None, how: None };
        let (title, why, how) = match self {
            Self::Equivalent => (
                "Equivalent rewrites",
                "Both texts accept the same data and give it the same meaning.",
                "Ship it. It needs no new version.",
            ),
            Self::Documentation => (
                "Documentation",
                "No data passes or fails because of it, and no value means anything else.",
                "Ship it as a patch. If the words describe a real change in the data, change `unit`, `timezone` or the \
                 rule as well.",
            ),
            Self::Addition => (
                "Additions",
                "Old data is still valid without it, and readers ignore what they do not know. A `strict` reader does \
                 not, so a column added to a `strict` table is not forward compatible.",
                "Publish the contract, then start to write the new data. Upgrade `strict` consumers before that.",
            ),
            Self::Notice => (
                "Notices",
                "The data stays as it is, but those who use it have something new to know.",
                "Ship it and tell the consumers. Give a deprecation its `since` date, so that the notice starts to run.",
            ),
            Self::Loosening => (
                "Looser rules",
                "All data that passed still passes, but consumers may meet data that they have not seen before.",
                "Let consumers prepare for the new data before producers send it. `cvc diff --consumers DIR` names those \
                 who rely on the old rule.",
            ),
            Self::WiderType => (
                "Wider types",
                "Every old value fits the new type, but a consumer that keeps the old type can overflow. The contract's \
                 own forward promise only warns about it; `--compat forward` refuses it.",
                "Widen the consumers' types first, and only then write the wider values.",
            ),
            Self::Mandatory => (
                "Mandatory columns",
                "No data written so far has the column, so all of it fails. If the old table is `strict`, new data fails \
                 the old contract as well.",
                "Give the column a `default`, or add it as nullable, fill it in, and require it in a later major version.",
            ),
            Self::Tightening => (
                "Tighter rules",
                "Data that passed can now fail, which breaks producers and stored data.",
                "Count the rows at risk with `cvc diff OLD NEW --data FILE`. Fix the producers and that data, then \
                 publish a major version.",
            ),
            Self::LostGuarantee => (
                "Lost guarantees",
                "Old data still passes, but consumers build on guarantees: their joins, sums and lookups go wrong \
                 without any error.",
                "Make consumers cope without the guarantee, check them with `cvc compat`, then publish a major version.",
            ),
            Self::Removal => (
                "Removals",
                "Whoever reads it breaks. If the new table is `strict`, old data that has the column fails as well.",
                "Mark it `deprecated` in a minor version, wait until the notice ends, then remove it in a major version.",
            ),
            Self::Rename => (
                "Renames",
                "Old data lacks the new name, and consumers look for the old one.",
                "Add the new name beside the old, deprecate the old, and remove it later. To rename in one step, write \
                 `renamed_from`, so that `cvc migrate` can rewrite stored data.",
            ),
            Self::Replacement => (
                "Replacements",
                "Each version accepts data that the other refuses, so producers and consumers both break.",
                "Go by way of a version that accepts both, or add a new column and deprecate the old. A `migrate` \
                 expression lets `cvc migrate` rewrite stored data.",
            ),
            Self::Meaning => (
                "Changes of meaning or behaviour",
                "The same data now means or does something else. Validation cannot see that, so nothing else would warn.",
                "Put the new meaning in a new column or dataset, and deprecate the old. A `migrate` expression lets \
                 `cvc migrate` convert stored values.",
            ),
            Self::WeakerPromise => (
                "Weaker promises",
                "The data is the same, but people relied on the promise when they chose to use it or share it.",
                "Get the agreement of those it protects, and publish it alone in a major version. The old promise still \
                 binds that version.",
            ),
            Self::Undecided => (
                "Undecided changes",
                "What is not proven safe counts as breaking. A direction that was proven is still reported as compatible.",
                "Simplify the pattern or expression, or try it on real rows with `cvc diff OLD NEW --data FILE` and \
                 publish a major version.",
            ),
            Self::Version => (
                "The version",
                "Consumers pin versions, and trust the number to say whether an upgrade is safe.",
                "Use the suggested version, and never edit a version that is published.",
            ),
            Self::Promise => (
                "Broken promises",
                "A promise holds whatever the version number says.",
                "Make the change in a compatible way, such as a new column under a new name, or withdraw the promise \
                 first in a major version of its own.",
            ),
            Self::EarlyRemoval => (
                "Early removals",
                "Consumers were promised time to move away.",
                "Put it back with `deprecated: {since: DATE}`, and remove it once the notice has ended.",
            ),
            Self::Caution => (
                "Cautions",
                "cvc saw a risk that it cannot judge. It only warns, unless `--fail-on warning` is given.",
                "Read the message, and state in the contract's keys what is now only in words.",
            ),
            Self::Migration => (
                "Migration",
                "A migration that rounds, truncates or empties a value in silence would corrupt the data.",
                "Mend the data, or say how to convert it with a `migrate` expression on the column.",
            ),
            Self::Need => (
                "Consumers' needs",
                "Data can meet the producer's contract and still break the consumer's.",
                "Ask the producer for the guarantee, or loosen the consumer's contract and make its code cope.",
            ),
            Self::Repository => return titled("The repository"),
            Self::Lint => return titled("Lint"),
            Self::Publish => return titled("Lint with --publish"),
            Self::Validation => {
                let how = "Mend the data, or loosen the rule in a new version. `--failures-out FILE` lists every case.";
                return Advice { how: Some(how), ..titled("Validation") };
            }
            Self::Summary => return titled("Summaries in JUnit and SARIF"),
        };
        Advice { title, why: Some(why), how: Some(how) }
    }
}
