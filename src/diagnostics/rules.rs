//! Every lint finding by its id, for `cvc explain`.

use super::finding::Level;

#[derive(Debug, Clone, Copy)]
pub struct Rule {
    pub id: &'static str,
    pub level: Level,
    /// Only `--publish` reports it.
    pub publish: bool,
    /// What was found.
    pub meaning: &'static str,
    /// Why it matters.
    pub reason: &'static str,
}

const fn error(id: &'static str, meaning: &'static str, reason: &'static str) -> Rule {
    Rule { id, level: Level::Error, publish: false, meaning, reason }
}

const fn warning(id: &'static str, meaning: &'static str, reason: &'static str) -> Rule {
    Rule { level: Level::Warning, ..error(id, meaning, reason) }
}

const fn publish(id: &'static str, meaning: &'static str, reason: &'static str) -> Rule {
    Rule { publish: true, ..error(id, meaning, reason) }
}

pub const RULES: &[Rule] = &[
    error(
        "unreadable",
        "One of the files cannot be read, is no contract, or is past a limit.",
        "Nothing in it was checked, so the exit code is 2.",
    ),
    error("yaml-syntax", "The file is not valid YAML.", "Nothing in it can be trusted until it parses."),
    error(
        "duplicate-key",
        "A key is written twice, or under two of its names.",
        "One of the two values would silently be lost.",
    ),
    error(
        "unknown-key",
        "A key is not part of the contract format.",
        "A misspelt rule would otherwise be a rule that is never checked.",
    ),
    error("missing-key", "A mandatory key is absent.", "Without it, cvc would have to guess what was meant."),
    error("invalid-value", "A value is not one that its key takes.", "A rule that cannot be read cannot be checked."),
    error(
        "wrong-type-rule",
        "A rule does not apply to its column's type, such as a pattern on an integer.",
        "Either the type or the rule is not what its author meant.",
    ),
    error("contradiction", "Two keys say things that cannot both hold.", "Any reading would ignore one of them."),
    error("empty-domain", "No value meets all of a column's or a check's rules.", "Every row would fail."),
    error(
        "invalid-default",
        "A column's default breaks that column's own rules.",
        "Data without the column would be filled with a failing value.",
    ),
    error(
        "unknown-column",
        "A key, a check or an SLA names a column that the table does not declare.",
        "The rule could never run.",
    ),
    error(
        "duplicate-column",
        "Two columns share a name or an id, or a key names a column twice.",
        "Data and diffs could not tell them apart.",
    ),
    error("duplicate-table", "Two ODCS tables share a name.", "Arguments and references could not tell them apart."),
    error("duplicate-check", "Two quality checks share a name.", "Reports and diffs could not tell them apart."),
    warning(
        "missing-version",
        "The contract has no version that cvc can compare.",
        "`diff` and `check` judge a change by the version that it declares.",
    ),
    warning(
        "nearly-a-value",
        "Prose looks like a value or an expression, such as `24hs`.",
        "Prose is never checked, and its author probably thinks that this is.",
    ),
    warning(
        "unreachable-value",
        "An allowed value breaks another rule of its column.",
        "Readers will expect a value that can never pass.",
    ),
    warning(
        "unsupported-rule",
        "A rule is one that cvc cannot run, such as an ODCS pattern with look-ahead, or a query on another table.",
        "`validate` reports it as not_checked, so it protects nobody.",
    ),
    publish(
        "missing-grain",
        "The contract does not say what one row stands for.",
        "Consumers who guess the grain count things twice.",
    ),
    publish(
        "missing-primary-key",
        "The table has no primary key.",
        "Without one, consumers cannot join safely or recognise a row that is sent again.",
    ),
    publish(
        "missing-owner",
        "No person is named as the owner.",
        "A question sent to a whole team is one that nobody has to answer.",
    ),
    publish("missing-description", "A column has no description.", "A name alone leaves its meaning to be guessed."),
    publish(
        "missing-classification",
        "A column has no classification.",
        "Consumers cannot tell what they may share, and reports cannot tell what to hide.",
    ),
    publish(
        "missing-unit",
        "A number that is named like an amount or a duration has no unit.",
        "Cents read as dollars, or milliseconds as seconds, pass every check.",
    ),
    publish(
        "missing-timezone",
        "A date, time or timestamp has no timezone, of its own or from its table.",
        "Producer and consumer will each assume their own, and disagree about which day a row belongs to.",
    ),
    publish(
        "missing-late-arrival",
        "The contract does not say what happens to rows that arrive late.",
        "Consumers need to know whether a period that they have already read can still change.",
    ),
    publish(
        "missing-allowed-values",
        "A column that is named like a status does not list its values.",
        "A new status would slip through consumers' filters unannounced.",
    ),
    publish(
        "all-nullable",
        "Every column of the table is nullable.",
        "An empty row would pass, so consumers can rely on nothing.",
    ),
    publish(
        "unanchored-pattern",
        "A pattern is not anchored with ^ and $.",
        "A pattern searches, so it passes any value that merely contains a match.",
    ),
    publish(
        "no-runnable-check",
        "The table has no quality check, row count, freshness or value rule that cvc can run.",
        "Types alone let wrong data through, and prose stops nothing.",
    ),
];
