//! The keys of the contract as a whole, and which table is which.

use std::collections::{BTreeSet, HashMap};

use super::change::{ChangeSet, ChangeTarget, text};
use super::retirement::{self, Part, Retired, in_force};
use super::{enforcement, meaning, servers, table};
use crate::contract::{Compatibility, Contract, Owner, Policy, Table, duration};
use crate::diagnostics::rules::Rule;

pub fn compare(changes: &mut ChangeSet, old: &Contract, new: &Contract) {
    // No `..`, here or in the other comparisons: a new field of the model must not compile until it is compared.
    let Contract {
        name,
        namespace,
        id,
        version: _,
        owner,
        description,
        tables: _,
        on_violation,
        quarantine_limit,
        compatibility,
        policy,
        deprecation_notice,
        deprecated,
        requires,
        servers,
        metadata,
    } = old;
    let target = &ChangeTarget::default();
    identity(changes, (name, id), (&new.name, &new.id));
    meaning::stated(changes, Rule::IdentityChanged, (target, "namespace"), (namespace, &new.namespace), |_, _| false);
    tables(changes, old, new);
    let actions = (text(Some(on_violation.name())), text(Some(new.on_violation.name())));
    changes.differing(Rule::OnViolationChanged, target, "on_violation", &actions.0, &actions.1);
    // A limit comes and goes with the action that it is for.
    if *on_violation == new.on_violation {
        enforcement::quarantine_limit(changes, quarantine_limit, &new.quarantine_limit);
    }
    compatibility_promise(changes, *compatibility, new.compatibility);
    if *policy != new.policy {
        let rank = |policy: Option<Policy>| policy.map(|policy| policy == Policy::AdditiveOnly);
        let names = (text(policy.map(Policy::name)), text(new.policy.map(Policy::name)));
        changes.add(promise(rank(new.policy) < rank(*policy)), target, "versioning.policy", names.0, names.1);
    }
    if *deprecation_notice != new.deprecation_notice {
        let rule = match new.deprecation_notice.unwrap_or(0) - deprecation_notice.unwrap_or(0) {
            0 => Rule::EquivalentRewrite,
            longer => promise(longer < 0),
        };
        let periods = (deprecation_notice.map(duration::display), new.deprecation_notice.map(duration::display));
        changes.add(rule, target, "deprecation_notice", periods.0, periods.1);
    }
    retirement::compare(changes, target, deprecated, &new.deprecated);
    changes.differing(
        Rule::RequiresChanged,
        target,
        "requires",
        &text(requires.as_ref()),
        &text(new.requires.as_ref()),
    );
    if *owner != new.owner {
        changes.add(Rule::OwnerChanged, target, "owner", owner_text(owner), owner_text(&new.owner));
    }
    changes.prose(Rule::DescriptionChanged, target, "description", description.as_deref(), new.description.as_deref());
    servers::compare(changes, servers, &new.servers);
    changes.metadata(target, metadata, &new.metadata);
}

fn promise(weakened: bool) -> Rule {
    if weakened { Rule::PromiseWeakened } else { Rule::PromiseStrengthened }
}

fn identity(
    changes: &mut ChangeSet,
    (old_name, old_id): (&String, &Option<String>),
    (name, id): (&String, &Option<String>),
) {
    let target = &ChangeTarget::default();
    // Beside an id that stays, the name is only a title.
    let same_id = old_id.as_ref().unwrap_or(old_name) == id.as_ref().unwrap_or(name);
    let rule = if same_id { Rule::AnnotationChanged } else { Rule::IdentityChanged };
    changes.differing(rule, target, "dataset", &Some(old_name.clone()), &Some(name.clone()));
    let rule = if old_id.is_some() && id.is_some() { Rule::IdentityChanged } else { Rule::AnnotationChanged };
    changes.differing(rule, target, "id", old_id, id);
}

fn compatibility_promise(changes: &mut ChangeSet, old: Compatibility, new: Compatibility) {
    let claims = |Compatibility { backward, forward, transitive }| {
        [backward, forward, backward && transitive, forward && transitive]
    };
    if old != new {
        let weakened = claims(old).into_iter().zip(claims(new)).any(|(old, new)| old && !new);
        let rule = if claims(old) == claims(new) { Rule::EquivalentRewrite } else { promise(weakened) };
        changes.add(rule, &ChangeTarget::default(), "compatibility", Some(mode_name(old)), Some(mode_name(new)));
    }
}

/// As schema registries name it.
pub fn mode_name(Compatibility { backward, forward, transitive }: Compatibility) -> String {
    let direction = match (backward, forward) {
        (true, true) => "full",
        (true, false) => "backward",
        (false, true) => "forward",
        (false, false) => return "none".into(),
    };
    format!("{direction}{}", if transitive { "-transitive" } else { "" })
}

fn owner_text(Owner { team, person, email }: &Owner) -> Option<String> {
    let parts: Vec<&str> = [team, person, email].into_iter().filter_map(Option::as_deref).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn data_name(table: &Table) -> &str {
    table.physical_name.as_deref().unwrap_or(&table.name)
}

/// For each table of `new`, its position in `old`.
pub fn pair_tables(old: &[Table], new: &[Table], follows_renames: bool) -> Vec<Option<usize>> {
    if let ([_], [_]) = (old, new) {
        return vec![Some(0)];
    }
    let columns =
        |table: &Table| table.columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join("\0");
    let by_columns = |table: &Table| Some(columns(table)).filter(|columns| follows_renames && !columns.is_empty());
    type Key<'a> = &'a dyn Fn(&Table) -> Option<String>;
    let keys: [Key; 3] = [&|table| Some(table.name.clone()), &|table| Some(data_name(table).into()), &by_columns];
    let (mut sources, mut taken) = (vec![None; new.len()], vec![false; old.len()]);
    for key in keys {
        let free = old.iter().enumerate().rev().filter(|(position, _)| !taken[*position]);
        let mut free: HashMap<String, usize> =
            free.filter_map(|(position, table)| Some((key(table)?, position))).collect();
        for (source, table) in sources.iter_mut().zip(new).filter(|(source, _)| source.is_none()) {
            *source = key(table).and_then(|key| free.remove(&key)).inspect(|&position| taken[position] = true);
        }
    }
    sources
}

fn tables(changes: &mut ChangeSet, old: &Contract, new: &Contract) {
    let several = old.tables.len().max(new.tables.len()) > 1;
    let target_of = |table: &Table, labelled: bool| ChangeTarget {
        table: table.name.clone(),
        path: String::new(),
        label: if labelled { table.name.clone() } else { String::new() },
    };
    let around = in_force(Part::default(), &old.deprecated, &[]);
    let retired =
        |table: &Table| in_force(Part { table: table.name.clone(), path: String::new() }, &table.deprecated, &around);
    let sources = pair_tables(&old.tables, &new.tables, changes.follows_renames);
    let mut kept = Vec::new();
    for (table, source) in new.tables.iter().zip(&sources) {
        let Some(before) = source.map(|source| &old.tables[source]) else {
            changes
                .add(Rule::TableAdded, &target_of(table, true), "", None, Some(table.name.clone()))
                .says("table added");
            continue;
        };
        let target = target_of(table, several);
        let names = (Some(data_name(before).to_owned()), Some(data_name(table).to_owned()));
        // A table that is named after its dataset is renamed with it, which is already reported unless the id stays.
        let named_after_dataset = data_name(before) == old.name
            && data_name(table) == new.name
            && old.id.as_ref().unwrap_or(&old.name) != new.id.as_ref().unwrap_or(&new.name);
        if names.0 != names.1 && !named_after_dataset {
            let detail = format!("table renamed from `{}` to `{}`", data_name(before), data_name(table));
            changes.add(Rule::TableRenamed, &target, "name", names.0, names.1).says(detail).retired =
                Some(Retired::new(retired(before), Vec::new()));
        } else if names.0 == names.1 {
            changes.differing(
                Rule::AnnotationChanged,
                &target,
                "name",
                &Some(before.name.clone()),
                &Some(table.name.clone()),
            );
        }
        kept.push(table::Pair::new(changes, target, before, table, retired(before)));
    }
    kept.iter().for_each(|pair| table::compare(changes, pair, &kept));
    let paired: BTreeSet<usize> = sources.into_iter().flatten().collect();
    for (_, table) in old.tables.iter().enumerate().filter(|(position, _)| !paired.contains(position)) {
        let change = changes.add(Rule::TableRemoved, &target_of(table, true), "", Some(table.name.clone()), None);
        change.says("table removed").retired = Some(Retired::new(retired(table), table.walk()));
    }
}
