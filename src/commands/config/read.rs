//! From the text of `cvc.toml` to a [`Config`], with each mistake at its place.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::NaiveDate;
use globset::{Glob, GlobSet};
use toml::{Spanned, Value};

use super::raw::{RawConfig, RawOverride, RawRules, RawWaiver, Text};
use super::waiver::Waiver;
use super::{Base, Config, PathSettings, RuleLevel};
use crate::contract::Version;
use crate::contract::diagnostics::{Invalid, choose};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::{Finding, Level, Location, Source, Span};
use crate::diagnostics::rules::{Rule, RuleGroup};
use crate::diagnostics::text::{counted, nearest};
use crate::diff::FailOn;
use crate::interchange::native::compatibility_mode;

/// The lint rules that a contract can break and still be loaded.
const SOFT_LINT_RULES: [Rule; 4] =
    [Rule::MissingVersion, Rule::NearlyAValue, Rule::UnreachableValue, Rule::UnsupportedRule];

/// `name` is what messages call the file, and `file` is its absolute path.
pub fn config(name: &str, file: PathBuf, bytes: &[u8]) -> Result<Config> {
    let text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
    let source = Arc::new(Source { name: name.into(), text });
    let mut reader = ConfigReader { source: source.clone(), mistakes: Vec::new() };
    let raw = toml::from_str(&source.text).unwrap_or_else(|error| {
        let finding = Finding::new(Level::Error, Rule::InvalidConfig, error.message());
        reader.mistakes.push(finding.at(reader.locate(error.span().unwrap_or_default())));
        RawConfig::default()
    });
    let config = reader.config(raw, file);
    let mut findings = reader.mistakes;
    if findings.is_empty() {
        return Ok(config);
    }
    findings.sort_by_key(|finding| finding.location.as_ref().map(|location| location.span.start));
    let message = format!("{name}: the configuration has {}", counted(findings.len() as u64, "error"));
    Err(Error { findings, ..Error::usage(message) })
}

pub(super) struct ConfigReader {
    source: Arc<Source>,
    mistakes: Vec<Finding>,
}

impl ConfigReader {
    fn config(&mut self, raw: RawConfig, file: PathBuf) -> Config {
        let RawConfig { base, exclude, changed_only, compat, fail_on, publish, rules, overrides, waivers, datasets } =
            raw;
        let base = base.and_then(|base| {
            let name = self.parse(&base, |text| required(text, "name a branch, such as origin/main"))?;
            Some(Base { name, location: self.locate(base.span()) })
        });
        Config {
            folder: file.parent().map(Path::to_owned).unwrap_or_default(),
            file: Some(file),
            base,
            changed_only,
            exclude: self.globs(&exclude),
            everywhere: self.settings(compat, fail_on, publish, rules),
            overrides: overrides.into_iter().map(|raw| self.path_override(raw)).collect(),
            waivers: waivers.into_iter().filter_map(|raw| self.waiver(raw)).collect(),
            datasets: datasets.into_iter().filter_map(|raw| self.dataset(raw)).collect(),
        }
    }

    fn path_override(&mut self, raw: RawOverride) -> (GlobSet, PathSettings) {
        let RawOverride { paths, compat, fail_on, publish, rules } = raw;
        if paths.get_ref().is_empty() {
            self.mistake(paths.span(), Invalid::new("this override is for no path", "write `paths = [\"core/**\"]`"));
        }
        (self.globs(paths.get_ref()), self.settings(compat, fail_on, publish, rules))
    }

    fn settings(
        &mut self,
        compat: Option<Text>,
        fail_on: Option<Spanned<Value>>,
        publish: Option<bool>,
        rules: RawRules,
    ) -> PathSettings {
        PathSettings {
            compat: compat.and_then(|mode| self.parse(&mode, |mode| compatibility_mode(mode))),
            fail_on: fail_on.and_then(|levels| self.parse(&levels, fail_on_levels)),
            publish,
            rules: self.rules(rules),
        }
    }

    fn rules(&mut self, raw: RawRules) -> BTreeMap<Rule, RuleLevel> {
        let read = |(id, level): (Text, Spanned<RuleLevel>)| {
            Some((self.parse(&id, |id| adjustable_rule(id))?, level.into_inner()))
        };
        raw.into_iter().filter_map(read).collect()
    }

    fn waiver(&mut self, raw: RawWaiver) -> Option<Waiver> {
        let RawWaiver { contract, rule, path, version, reason, expires } = raw;
        let location = self.locate(contract.span());
        // Every key is read before any `?`, so that one run shows all the mistakes.
        let contract = self.parse(&contract, |text| required(text, "give the dataset's name, or namespace.name"));
        let rule = self.parse(&rule, |id| adjustable_rule(id));
        let version = self.parse(&version, |text| Version::parse(text));
        let reason = self.parse(&reason, |text| required(text, "say why the break is accepted, and by whom"));
        let expires = expires.and_then(|day| self.parse(&day, date));
        Some(Waiver { contract: contract?, rule: rule?, path, version: version?, reason: reason?, expires, location })
    }

    fn globs(&mut self, patterns: &[Text]) -> GlobSet {
        let globs: Vec<Glob> = patterns.iter().filter_map(|pattern| self.parse(pattern, |text| glob(text))).collect();
        GlobSet::new(globs).unwrap_or_else(|cause| {
            let span = patterns.first().map(Spanned::span).unwrap_or_default();
            self.mistake(span, Invalid::new(format!("these globs cannot be used: {cause}"), "write fewer of them"));
            GlobSet::empty()
        })
    }

    /// The parsed value, or `None` after noting why `raw` is not one.
    pub fn parse<R, T>(&mut self, raw: &Spanned<R>, parse: impl FnOnce(&R) -> Result<T, Invalid>) -> Option<T> {
        parse(raw.get_ref()).map_err(|invalid| self.mistake(raw.span(), invalid)).ok()
    }

    pub fn mistake(&mut self, span: Range<usize>, invalid: Invalid) {
        let finding = Finding::new(Level::Error, Rule::InvalidConfig, invalid.message).help(invalid.help);
        self.mistakes.push(finding.at(self.locate(span)));
    }

    pub fn locate(&self, Range { start, end }: Range<usize>) -> Location {
        let before = self.source.text.get(..start).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Location { source: self.source.clone(), span: Span { start, end, line, column } }
    }
}

pub fn required(text: &str, help: &str) -> Result<String, Invalid> {
    match text.trim() {
        "" => Err(Invalid::new("this value is empty", help)),
        text => Ok(text.into()),
    }
}

fn glob(text: &str) -> Result<Glob, Invalid> {
    let help = "write a path or a glob that starts in the folder of this file, such as core/**";
    let pattern = text.trim_start_matches("./").trim_matches('/');
    if pattern.is_empty() || pattern.split('/').any(|part| part == ".." || part == ".") {
        return Err(Invalid::new(format!("`{text}` can match no file"), help));
    }
    Glob::new(pattern).map_err(|cause| Invalid::new(format!("`{text}` is not a glob: {}", cause.kind()), help))
}

fn fail_on_levels(value: &Value) -> Result<Vec<FailOn>, Invalid> {
    let levels = [("major", FailOn::Major), ("minor", FailOn::Minor), ("warning", FailOn::Warning)];
    let level = |word: &Value| match word.as_str() {
        Some(word) => choose("level", word, &levels),
        None => {
            Err(Invalid::new("`fail_on` takes words", "write \"major\", \"minor\", \"warning\", or a list of them"))
        }
    };
    match value {
        Value::Array(words) => words.iter().map(level).collect(),
        word => Ok(vec![level(word)?]),
    }
}

fn date(value: &Value) -> Result<NaiveDate, Invalid> {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Datetime(written) => written.to_string(),
        _ => String::new(),
    };
    text.parse().map_err(|_| Invalid::new("`expires` is not a date", "write one such as 2027-03-01"))
}

/// A rule whose level the gate can change. To accept any other would be to ignore it silently.
fn adjustable_rule(id: &str) -> Result<Rule, Invalid> {
    let Some(rule) = Rule::from_id(id) else {
        let near = nearest(id, Rule::all().map(Rule::id)).map(|near| format!("did you mean `{near}`? "));
        return Err(Invalid::new(
            format!("unknown rule `{id}`"),
            near.unwrap_or_default() + "`cvc explain` lists them",
        ));
    };
    let (what, help) = match rule.group() {
        RuleGroup::Lint if !SOFT_LINT_RULES.contains(&rule) => {
            ("keeps a contract from being read", "mend the contract, or put its path in `exclude`")
        }
        RuleGroup::Validation | RuleGroup::Migration => {
            ("is about data", "set `severity` or `tolerance` in the contract")
        }
        _ if rule.group() == RuleGroup::Summary || rule == Rule::InvalidConfig => {
            ("is no finding about a contract", "`cvc explain` lists those that are")
        }
        _ => return Ok(rule),
    };
    Err(Invalid::new(format!("`{id}` {what}, so it cannot be set or waived here"), help))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Config> {
        config("cvc.toml", "/top/cvc.toml".into(), text.as_bytes())
    }

    #[test]
    fn a_later_override_wins_key_by_key() {
        let text = "compat = 'full'\nrules = {meaning-reworded = 'error', version-too-high = 'off'}\n\
            [[overrides]]\npaths = ['core/']\nfail_on = 'major'\nrules = {meaning-reworded = 'warning'}\n\
            [[overrides]]\npaths = ['./core/{a,b}/*.yaml']\nfail_on = []\n";
        let config = read(text).unwrap();
        let settings = |file: &str| config.settings_for(file.as_ref());
        assert_eq!(settings("/top/core/c/t.yaml").fail_on, Some(vec![FailOn::Major]));
        assert_eq!(settings("/top/cores/t.yaml").fail_on, None);
        assert_eq!(settings("/other/core/t.yaml").fail_on, None);
        let nested = settings("/top/core/a/t.yaml");
        assert_eq!(nested.fail_on, Some(vec![]));
        assert!(nested.compat.is_some_and(|mode| mode.backward && mode.forward));
        assert_eq!(nested.rules[&Rule::MeaningReworded], RuleLevel::Warning);
        assert_eq!(nested.rules[&Rule::VersionTooHigh], RuleLevel::Off);
    }

    #[test]
    fn a_place_counts_characters_after_a_byte_order_mark() {
        let error = read("\u{feff}# é\r\nexclude = ['é', '[']\r\ncompat = 'sideways'\r\n").err().unwrap();
        let spans = error.findings.iter().map(|finding| finding.location.as_ref().unwrap().span);
        assert_eq!(spans.map(|span| (span.line, span.column)).collect::<Vec<_>>(), [(2, 17), (3, 10)]);
    }
}
