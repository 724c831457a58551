//! The values that a contract's variables took from the environment. They may be secrets, so no report shows them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::diagnostics::error::Error;
use crate::diagnostics::finding::{Finding, Span};

/// `${NAME}` or `${NAME:-default}`.
pub static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?<name>[A-Za-z_][A-Za-z0-9_]*)(?::-(?<default>[^}]*))?\}").expect("the pattern is valid")
});

/// A shorter value is concealed only as a whole word, so that `5` leaves `15` alone.
const SHORTEST_INSIDE_WORDS: usize = 6;

#[derive(Debug, Clone, Default)]
pub struct Variables {
    /// The longest value comes first, since it may hold a shorter one.
    resolved: Vec<Resolved>,
    /// The names in servers that have no value. They stay as they are written.
    pub unset: Vec<String>,
}

#[derive(Debug, Clone)]
struct Resolved {
    name: String,
    value: String,
    /// The bytes of the contract whose rules depend on it. Elsewhere, the same text is a coincidence.
    scope: Range<usize>,
}

impl Variables {
    pub fn record(&mut self, name: &str, value: &str, scope: Range<usize>) {
        let position = self.resolved.partition_point(|known| known.value.len() >= value.len());
        self.resolved.insert(position, Resolved { name: name.into(), value: value.trim().into(), scope });
    }

    /// The first variable that is left in a server's `text` for want of a value.
    pub fn unset_in(&self, text: &str) -> Option<&str> {
        self.unset.iter().map(String::as_str).find(|name| text.contains(&format!("${{{name}}}")))
    }

    /// `text` with `${NAME}` in place of each value. `about` is where the rule that it speaks of was written, if any.
    pub fn conceal(&self, text: &str, about: Option<Span>) -> String {
        let place = about.map_or(0, |span| span.start);
        replace_values(text, self.resolved.iter().filter(|known| known.scope.contains(&place)))
    }

    pub fn conceal_in_finding(&self, finding: &mut Finding) {
        finding.help.iter_mut().chain([&mut finding.message]).for_each(|text| self.conceal_all(text));
    }

    pub fn conceal_in_error(&self, mut error: Error) -> Error {
        error.help.iter_mut().chain([&mut error.message]).for_each(|text| self.conceal_all(text));
        error
    }

    /// A message may speak of several rules, and so hold any of the values.
    fn conceal_all(&self, text: &mut String) {
        *text = replace_values(text, self.resolved.iter());
    }
}

fn replace_values<'a>(text: &str, values: impl Iterator<Item = &'a Resolved>) -> String {
    let values: Vec<&Resolved> =
        values.filter(|known| !known.value.is_empty() && text.contains(&known.value)).collect();
    if values.is_empty() {
        return text.into();
    }
    let (mut out, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let starts_here = |known: &&&Resolved| {
            rest.strip_prefix(&known.value).is_some_and(|after| {
                let is_a_word = !out.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
                (is_a_word || known.value.len() >= SHORTEST_INSIDE_WORDS) && !out.ends_with("${")
            })
        };
        match values.iter().find(starts_here) {
            Some(known) => {
                out += &format!("${{{}}}", known.name);
                rest = &rest[known.value.len()..];
            }
            None => {
                out.push(first);
                rest = &rest[first.len_utf8()..];
            }
        }
    }
    out
}
