//! The `[[datasets]]` of `cvc.toml`, which `cvc run` validates.

use toml::{Spanned, Value};

use super::raw::{RawDataset, Text};
use super::read::{ConfigReader, required};
use super::template::Template;
use crate::contract::diagnostics::Invalid;

/// One entry. Its variables are still unexpanded, because the gate reads the same file and must not need them.
pub struct DatasetEntry {
    pub name: Option<String>,
    pub contract: Template,
    /// Never empty.
    pub data: Vec<Template>,
    pub table: Option<Template>,
    pub remote: Option<Template>,
    /// The `where` key.
    pub filter: Option<Template>,
    pub valid_out: Option<Template>,
    pub quarantine_out: Option<Template>,
    pub failures_out: Option<Template>,
    pub baseline: Vec<Template>,
    pub profile_out: Option<Template>,
}

impl ConfigReader {
    pub fn dataset(&mut self, raw: RawDataset) -> Option<DatasetEntry> {
        let RawDataset {
            name,
            contract,
            data,
            table,
            remote,
            filter,
            valid_out,
            quarantine_out,
            failures_out,
            baseline,
            profile_out,
        } = raw;
        let name = name.and_then(|name| self.parse(&name, |text| required(text, "name it, or leave the key out")));
        let contract = self.template(&contract);
        let data = self.templates(&data);
        let baseline = baseline.map(|baseline| self.templates(&baseline)).unwrap_or_default();
        let [table, remote, filter, valid_out, quarantine_out, failures_out, profile_out] =
            [table, remote, filter, valid_out, quarantine_out, failures_out, profile_out]
                .map(|text| self.template(&text?));
        let contract = contract?;
        Some(DatasetEntry {
            name,
            contract,
            data,
            table,
            remote,
            filter,
            valid_out,
            quarantine_out,
            failures_out,
            baseline,
            profile_out,
        })
    }

    fn template(&mut self, raw: &Text) -> Option<Template> {
        let location = self.locate(raw.span());
        self.parse(raw, |text| Template::parse(text, location))
    }

    fn templates(&mut self, raw: &Spanned<Value>) -> Vec<Template> {
        let texts = self.parse(raw, one_or_more_strings).unwrap_or_default();
        texts.into_iter().filter_map(|text| self.template(&Spanned::new(raw.span(), text))).collect()
    }
}

fn one_or_more_strings(value: &Value) -> Result<Vec<String>, Invalid> {
    let help = "write a path in quotes, or a list of them";
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    if items.is_empty() {
        return Err(Invalid::new("this list is empty", help));
    }
    let string = |item: &Value| match item.as_str() {
        Some("-") => Err(Invalid::new("`cvc run` does not read standard input", help)),
        Some(text) => Ok(text.to_owned()),
        None => Err(Invalid::new(format!("expected a string, found {}", item.type_str()), help)),
    };
    items.iter().map(string).collect()
}
