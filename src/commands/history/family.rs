//! Which files are versions of one contract.

use std::collections::{BTreeMap, HashMap};

use super::Found;
use crate::contract::Contract;

pub fn group(contracts: &[Found]) -> Vec<Vec<&Found>> {
    let mut names_by_id = HashMap::new();
    let mut by_name: BTreeMap<_, Vec<&Found>> = BTreeMap::new();
    for found in contracts {
        let contract = &found.1.contract;
        let name = contract.id.as_ref().map_or(&contract.name, |id| *names_by_id.entry(id).or_insert(&contract.name));
        // Each consumer's contract bears the name of the dataset that it reads, so its owner tells it from the others.
        let owner = &contract.owner;
        let consumer = contract.requires.as_ref().map(|_| (&owner.team, &owner.person, &owner.email));
        by_name.entry((name, consumer)).or_default().push(found);
    }
    let by_namespace = by_name.into_values().flat_map(|family| split(family, |contract| &contract.namespace));
    by_namespace.flat_map(|family| split(family, |contract| &contract.id)).collect()
}

/// A key tells contracts apart only where they state different values, since a later version may be the first to.
fn split(family: Vec<&Found>, key: fn(&Contract) -> &Option<String>) -> Vec<Vec<&Found>> {
    let mut parts: BTreeMap<_, Vec<&Found>> = BTreeMap::new();
    for &found in &family {
        parts.entry(key(&found.1.contract)).or_default().push(found);
    }
    if parts.keys().filter(|key| key.is_some()).count() > 1 { parts.into_values().collect() } else { vec![family] }
}
