//! dbt's strings are templates, and none is run. These are the few forms that can be read without running them.

use std::sync::LazyLock;

use regex::Regex;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// The text, if its only templates are quoted braces such as `{{ '{{' }}`.
pub fn literal(text: &str) -> Option<String> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| regex(r"\{\{ '(\{+[{%#])' \}\}"));
    static OPENER: LazyLock<Regex> = LazyLock::new(|| regex(r"\{[{%#]"));
    (!OPENER.is_match(&QUOTED.replace_all(text, " "))).then(|| QUOTED.replace_all(text, "$1").into())
}

/// The table in `ref('orders')`, `ref('shop', 'orders', v=2)` or `source('shop', 'orders')`, or in a plain name.
pub fn relation(text: &str) -> Option<String> {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"\b(?:ref|source)\(\s*(?:['"][^'"]+['"]\s*,\s*)?['"]([^'"]+)['"]"#));
    match CALL.captures(text) {
        Some(call) => Some(call[1].into()),
        None if text.contains(['(', '{']) => None,
        None => text.rsplit('.').next().map(unquoted),
    }
}

/// A name without the quotes of SQL.
pub fn unquoted(name: &str) -> String {
    let name = name.trim();
    let inside = |quote: char| Some(name.strip_prefix(quote)?.strip_suffix(quote)?.replace("\"\"", "\""));
    inside('"').or_else(|| inside('`')).unwrap_or_else(|| name.into())
}
