//! A contract's version.

use std::fmt;

use super::diagnostics::Invalid;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    /// As written.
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
        let sequence = bare.parse().ok().filter(|_| !bare.starts_with('+')).map(VersionNumber::Sequence);
        let semantic = || bare.parse().or_else(|_| format!("{bare}.0").parse()).ok().map(VersionNumber::Semantic);
        let number = sequence.or_else(semantic);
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
