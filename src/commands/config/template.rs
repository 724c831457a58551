//! A value of `cvc.toml` with `${NAME}` or `${NAME:-default}` in it, which the environment fills in.

use crate::contract::diagnostics::Invalid;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::{Finding, Level, Location};
use crate::diagnostics::rules::Rule;

pub struct Template {
    parts: Vec<Part>,
    pub location: Location,
}

enum Part {
    Text(String),
    Variable { name: String, default: Option<String> },
}

impl Template {
    pub fn parse(text: &str, location: Location) -> Result<Self, Invalid> {
        if text.trim().is_empty() {
            return Err(Invalid::new("this value is empty", "give it one, or leave the key out"));
        }
        let help = "write ${NAME} or ${NAME:-default}; $${ stands for a plain ${";
        let (mut parts, mut rest) = (Vec::new(), text);
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                parts.push(Part::Text(format!("{before}${{")));
                rest = after;
                continue;
            }
            let (inside, after) = after.split_once('}').ok_or_else(|| Invalid::new("a `${` is not closed", help))?;
            let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, text)| (name, Some(text)));
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_name || inside.contains("${") {
                return Err(Invalid::new(format!("`${{{inside}}}` is not a variable"), help));
            }
            parts.push(Part::Text(before.into()));
            parts.push(Part::Variable { name: name.into(), default: default.map(String::from) });
            rest = after;
        }
        parts.push(Part::Text(rest.into()));
        Ok(Template { parts, location })
    }

    pub fn expand(&self) -> Result<String> {
        self.expand_with(|name| std::env::var(name).ok())
    }

    /// Expands it, and then reads it with `parse`, whose complaint is shown at this place.
    pub fn expand_as<T>(&self, parse: impl FnOnce(&str) -> Result<T, Invalid>) -> Result<T> {
        parse(&self.expand()?).map_err(|invalid| self.error(invalid))
    }

    /// An empty variable counts as unset. Otherwise `data/${DAY}` would quietly stand for the data of every day.
    fn expand_with(&self, variable: impl Fn(&str) -> Option<String>) -> Result<String> {
        let expand = |part: &Part| match part {
            Part::Text(text) => Ok(text.clone()),
            Part::Variable { name, default } => {
                let value = variable(name).filter(|value| !value.is_empty());
                value.or_else(|| default.clone()).ok_or_else(|| {
                    let message = format!("the environment variable {name} is unset or empty");
                    self.error(Invalid::new(message, format!("set it, or give a default: ${{{name}:-default}}")))
                })
            }
        };
        self.parts.iter().map(expand).collect()
    }

    fn error(&self, Invalid { message, help }: Invalid) -> Error {
        let finding = Finding::new(Level::Error, Rule::InvalidConfig, &message).help(help).at(self.location.clone());
        let place = format!("{}:{}", self.location.source.name, self.location.span.line);
        Error { findings: vec![finding], ..Error::usage(format!("{place}: {message}")) }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::diagnostics::finding::{Source, Span};

    fn expanded(text: &str) -> Result<String, String> {
        let source = Arc::new(Source { name: "cvc.toml".into(), text: String::new() });
        let template = Template::parse(text, Location { source, span: Span::START }).map_err(|bad| bad.message)?;
        let variables = [("DAY", "7"), ("EMPTY", ""), ("ODD", "${DAY}")];
        let variable = |name: &str| Some(variables.iter().find(|(known, _)| *known == name)?.1.to_owned());
        template.expand_with(variable).map_err(|error| error.message)
    }

    #[test]
    fn variables_are_filled_in_once() {
        for (text, wanted) in [
            ("a/${DAY}/${DAY}.csv", "a/7/7.csv"),
            ("${DAY:-1}${EMPTY:-2}${OTHER:-3}${OTHER:-}", "723"),
            ("$DAY c$/$${DAY} {a,b}", "$DAY c$/${DAY} {a,b}"),
            ("${ODD}", "${DAY}"),
        ] {
            assert_eq!(expanded(text).as_deref(), Ok(wanted));
        }
    }

    #[test]
    fn what_cannot_be_filled_in_is_named() {
        for (text, wanted) in [
            ("${EMPTY}", "EMPTY is unset or empty"),
            ("${OTHER}", "OTHER is unset or empty"),
            ("${DAY", "not closed"),
            ("${}", "not a variable"),
            ("${DAY-1}", "not a variable"),
            ("${OTHER:-${DAY}}", "not a variable"),
        ] {
            assert!(expanded(text).unwrap_err().contains(wanted), "{text}");
        }
    }
}
