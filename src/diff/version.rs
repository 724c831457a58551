//! How far a version rose, and the least one that would do.

use std::cmp::Ordering;

use crate::contract::{ContractDocument, Version, VersionNumber};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::rules::Bump;

pub fn declared(document: &ContractDocument) -> Result<&Version> {
    document.contract.version.as_ref().ok_or_else(|| {
        Error::contract(format!("{}: the contract has no version", document.source.name))
            .help("add `contract_version: 1.0.0`")
    })
}

/// Beside semver, `v3` counts as 3.0.0.
pub fn as_semver(version: &Version) -> semver::Version {
    match &version.number {
        VersionNumber::Sequence(number) => semver::Version::new(*number, 0, 0),
        VersionNumber::Semantic(version) => version.clone(),
    }
}

pub fn precedence(a: &Version, b: &Version) -> Ordering {
    as_semver(a).cmp_precedence(&as_semver(b))
}

/// The largest change that the step from `old` to `new` announces. `None` if the version fell.
pub fn rise(old: &Version, new: &Version) -> Option<Bump> {
    let (old, new) = (as_semver(old), as_semver(new));
    let (before, after) = ([old.major, old.minor, old.patch], [new.major, new.minor, new.patch]);
    let mut place = match new.cmp_precedence(&old) {
        Ordering::Less => return None,
        Ordering::Equal => return Some(Bump::None),
        Ordering::Greater => (0..3).find(|&place| before[place] != after[place]).unwrap_or(2),
    };
    // A pre-release of 2.0.0 is still on its way to 2.0.0, and may change as much as that.
    if !old.pre.is_empty() {
        place = place.min(before.iter().rposition(|&number| number != 0).unwrap_or(0));
    }
    // As in Cargo, the first number that is not 0 is the major one.
    Some([Bump::Major, Bump::Minor, Bump::Patch][place.saturating_sub(leading_zeros(&old))])
}

fn leading_zeros(version: &semver::Version) -> usize {
    [version.major, version.minor].iter().take_while(|&&number| number == 0).count()
}

/// Whether a lower version than `new` would have announced `needed` just as well.
pub fn is_excessive(old: &Version, new: &Version, needed: Bump) -> bool {
    let is_release =
        |version: &Version| matches!(&version.number, VersionNumber::Semantic(number) if number.pre.is_empty());
    let leaves_zero = as_semver(old).major == 0 && as_semver(new).major > 0;
    let least = Version::parse(&suggest(old, needed)).ok();
    is_release(old) && is_release(new) && !leaves_zero && least.is_some_and(|least| rise(old, new) > rise(old, &least))
}

pub fn suggest(old: &Version, needed: Bump) -> String {
    let prefix = if old.text.starts_with(['v', 'V']) { &old.text[..1] } else { "" };
    let version = match &old.number {
        _ if needed == Bump::None => return old.text.clone(),
        VersionNumber::Sequence(number) => return format!("{prefix}{}", number.saturating_add(1)),
        VersionNumber::Semantic(version) => version,
    };
    let mut numbers = [version.major, version.minor, version.patch];
    let place = (Bump::Major as usize - needed as usize + leading_zeros(version)).min(2);
    let release_will_do = !version.pre.is_empty() && numbers[place + 1..].iter().all(|&number| number == 0);
    if !release_will_do {
        numbers[place] = numbers[place].saturating_add(1);
        numbers[place + 1..].fill(0);
    }
    format!("{prefix}{}.{}.{}", numbers[0], numbers[1], numbers[2])
}

/// The contract's text without its version.
pub fn text_around(document: &ContractDocument) -> (&str, &str) {
    let (text, span) = (&document.source.text, document.source_map.span("", "", "contract_version"));
    let written = document.contract.version.as_ref().map_or("", |version| &version.text);
    match text.get(span.start..span.end) {
        Some(found) if found.contains(written) => (&text[..span.start], &text[span.end..]),
        _ => (text, ""),
    }
}
