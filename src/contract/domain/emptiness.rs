//! Whether a domain admits no value at all.

use super::{Domain, Search, ValueRule, find};

pub fn is_provably_empty(domain: &Domain) -> bool {
    match domain.rules().as_slice() {
        [] | [ValueRule::Format(_)] => false,
        // Building an automaton for each pattern would slow every command, so only suspect ones get one.
        [ValueRule::Pattern(pattern)] if !has_inner_anchor(&pattern.text) => false,
        _ => find(domain, None, &[]) == Search::Empty,
    }
}

/// As in `^$\d+`, whose author meant a dollar sign.
fn has_inner_anchor(pattern: &str) -> bool {
    let inner = pattern.trim_start_matches('^').trim_end_matches('$').replace("[^", "[");
    inner.contains(['^', '$']) || inner.contains(r"\b") || inner.contains(r"\B")
}
