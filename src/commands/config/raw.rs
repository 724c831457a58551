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
    pub datasets: Vec<RawDataset>,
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RawDataset {
    pub name: Option<Text>,
    pub contract: Text,
    /// One string, or a list of them, as `baseline` is.
    pub data: Spanned<Value>,
    pub table: Option<Text>,
    pub remote: Option<Text>,
    #[serde(rename = "where")]
    pub filter: Option<Text>,
    pub valid_out: Option<Text>,
    pub quarantine_out: Option<Text>,
    pub failures_out: Option<Text>,
    pub baseline: Option<Spanned<Value>>,
    pub profile_out: Option<Text>,
}
