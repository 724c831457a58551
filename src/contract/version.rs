//! A contract's version.

use std::fmt;

use super::diagnostics::Invalid;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    /// The version as its author wrote it.
    pub text: String,
    pub number: VersionNumber,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum VersionNumber {
    /// `v3` or `3`, which only has to rise.
    Sequence(u64),
    Semantic(semver::Version),
}

impl Version {
    pub fn parse(text: &str) -> Result<Version, Invalid> {
        let text = text.trim();
        let bare = text.strip_prefix(['v', 'V']).unwrap_or(text);
        let number = match bare.parse() {
            Ok(sequence) if !bare.starts_with('+') => Some(VersionNumber::Sequence(sequence)),
            // `1.2` is short for `1.2.0`.
            _ => bare.parse().or_else(|_| format!("{bare}.0").parse()).ok().map(VersionNumber::Semantic),
        };
        let number = number.ok_or_else(|| {
            Invalid::new(
                format!("`{text}` is not a version"),
                "write semver such as 1.2.0, or a sequence number such as v3",
            )
        })?;
        Ok(Version { text: text.into(), number })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_ordered_as_numbers() {
        let number = |text| Version::parse(text).unwrap().number;
        assert_eq!(number("v3"), VersionNumber::Sequence(3));
        assert_eq!(number("1.2"), number("v1.2.0"));
        assert!(number("1.10.0") > number("1.9.0"));
        assert!(number("2.0.0-rc.1") < number("2.0.0"));
        assert!(["", "+3", "1.2.3.4", "latest"].iter().all(|text| Version::parse(text).is_err()));
    }
}
