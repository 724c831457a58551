//! `cvc.toml` as it is written. A value keeps its span if it is checked after parsing.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::RuleLevel;

pub type Text = Spanned<String>;
pub type RawRules = BTreeMap<Text, Spanned<RuleLevel>>;

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
pub struct RawConfig {
    pub base: Option<Text>,
    pub exclude: Vec<Text>,
    pub changed_only: bool,
    pub compat: Option<Text>,
    /// One word, or a list of them.
    pub fail_on: Option<Spanned<Value>>,
    pub publish: Option<bool>,
    pub rules: RawRules,
    pub overrides: Vec<RawOverride>,
    pub waivers: Vec<RawWaiver>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RawOverride {
    pub paths: Spanned<Vec<Text>>,
    pub compat: Option<Text>,
    pub fail_on: Option<Spanned<Value>>,
    pub publish: Option<bool>,
    #[serde(default)]
    pub rules: RawRules,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RawWaiver {
    pub contract: Text,
    pub rule: Text,
    pub path: Option<String>,
    pub version: Text,
    pub reason: Text,
    /// A TOML date, or the same in quotes.
    pub expires: Option<Spanned<Value>>,
}
