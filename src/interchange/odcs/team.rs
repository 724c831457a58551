//! `team` and the contract's owner, in both directions.

use serde_json::{Value, json};

use crate::contract::Owner;

/// The team's name, and the first member with an owner's role who has not left.
pub fn owner_of(team: &Value) -> Owner {
    let is_owner = |member: &&Value| {
        member["dateOut"].is_null() && member["role"].as_str().is_some_and(|role| role.to_lowercase().contains("owner"))
    };
    let member = team["members"].as_array().and_then(|members| members.iter().find(is_owner)).unwrap_or(&Value::Null);
    let text = |value: &Value| value.as_str().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    let email = text(&member["username"]).filter(|username| username.contains('@'));
    let person = text(&member["name"]).or(text(&member["username"]).filter(|_| email.is_none()));
    Owner { team: text(&team["name"]), person, email }
}

/// The plainest `members` from which [`owner_of`] reads this owner.
pub fn members_of(owner: &Owner) -> Option<Value> {
    let mut member = json!({"username": owner.email.as_ref().or(owner.person.as_ref())?});
    if let (Some(person), Some(_)) = (&owner.person, &owner.email) {
        member["name"] = person.as_str().into();
    }
    member["role"] = "owner".into();
    Some(json!([member]))
}
