//! The servers of an ODCS document, which say where its data is.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{ChangeSet, ChangeTarget};
use crate::contract::Server;
use crate::diagnostics::rules::Rule;

/// The keys of a server that tell no reader where or how to find the data.
const DESCRIPTIVE_KEYS: [&str; 6] = ["id", "description", "environment", "roles", "tags", "customProperties"];

pub fn compare(changes: &mut ChangeSet, old: &[Server], new: &[Server]) {
    let (old_by_name, new_by_name) = (by_name(old), by_name(new));
    for name in old_by_name.keys().chain(new_by_name.keys()).collect::<BTreeSet<_>>() {
        let (before, after) = (old_by_name.get(name), new_by_name.get(name));
        if before == after {
            continue;
        }
        let (key, texts) = (format!("servers.{name}"), [before, after].map(|servers| servers.map(|all| shown(all))));
        let [old_text, new_text] = texts;
        changes.add(Rule::ServerChanged, &ChangeTarget::default(), &key, old_text, new_text);
        // A server that only has another name still serves its readers.
        let is_gone = |server: &&Server| !new.iter().any(|other| is_same_place(server, other));
        if before.is_some_and(|servers| servers.iter().any(is_gone)) {
            let help = "keep the old server beside the new one until its readers have moved";
            changes.caution(Rule::ServerMoved, "whoever reads the data there will no longer find it as it was", help);
        }
    }
}

fn by_name(servers: &[Server]) -> BTreeMap<&str, Vec<&Server>> {
    let mut named: BTreeMap<&str, Vec<&Server>> = BTreeMap::new();
    for server in servers {
        named.entry(&server.name).or_default().push(server);
    }
    named
}

/// Whether `new` still has all that `old` says about where the data is and how it is stored.
fn is_same_place(old: &Server, new: &Server) -> bool {
    let Server { name: _, kind, path, format, details } = old;
    let mut details = details.iter().filter(|(key, _)| !DESCRIPTIVE_KEYS.contains(&key.as_str()));
    *kind == new.kind
        && (path.is_none() || *path == new.path)
        && (format.is_none() || *format == new.format)
        && details.all(|(key, value)| new.details.get(key) == Some(value))
}

/// The details may hold account names, so they are not shown.
fn shown(servers: &[&Server]) -> String {
    let one = |server: &&Server| {
        let parts = [Some(&server.kind), server.path.as_ref(), server.format.as_ref()];
        parts.into_iter().flatten().cloned().collect::<Vec<_>>().join(" ")
    };
    servers.iter().map(one).collect::<Vec<_>>().join(", ")
}
