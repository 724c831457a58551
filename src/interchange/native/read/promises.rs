//! The keys about a contract's life: compatibility, versioning and deprecation.

use super::leading_value;
use super::reader::{Reader, prose, truth};
use crate::contract::diagnostics::{Invalid, choose};
use crate::contract::temporal::{DAY, date_of, parse_date};
use crate::contract::{Compatibility, Contract, Deprecation, Metadata, Policy, Version, duration};
use crate::diagnostics::rules::Rule;
use crate::interchange::native::raw::{
    RawCompatibility, RawDeprecation, RawDeprecationPolicy, RawVersioning, Scalar, TextOr,
};

pub fn compatibility(
    reader: &mut Reader,
    raw: Option<TextOr<RawCompatibility>>,
    metadata: &mut Metadata,
) -> Compatibility {
    let reader = &mut reader.inside("compatibility");
    match raw {
        None => Compatibility::default(),
        Some(TextOr::Text(mode)) => reader.parse("", Some(Scalar(mode)), compatibility_mode).unwrap_or_default(),
        Some(TextOr::Full(raw)) => {
            let RawCompatibility { backward, forward, transitive, rest } = raw;
            reader.section_keys::<RawCompatibility>("compatibility", &rest, metadata);
            Compatibility {
                backward: reader.flag("backward", backward).unwrap_or(false),
                forward: reader.flag("forward", forward).unwrap_or(false),
                transitive: reader.flag("transitive", transitive).unwrap_or(false),
            }
        }
    }
}

/// A mode by its schema-registry name, such as `backward` or `full-transitive`.
pub fn compatibility_mode(mode: &str) -> Result<Compatibility, Invalid> {
    let promise = |backward, forward, transitive| Compatibility { backward, forward, transitive };
    let modes = [
        ("none", promise(false, false, false)),
        ("backward", promise(true, false, false)),
        ("forward", promise(false, true, false)),
        ("full", promise(true, true, false)),
        ("backward-transitive", promise(true, false, true)),
        ("forward-transitive", promise(false, true, true)),
        ("full-transitive", promise(true, true, true)),
    ];
    choose("compatibility mode", mode, &modes)
}

pub fn versioning(
    reader: &mut Reader,
    versioning: Option<RawVersioning>,
    policy: Option<RawDeprecationPolicy>,
    contract: &mut Contract,
) {
    let mut guidance = String::new();
    let mut notice = |text: &str| {
        let in_days = duration::scaled(text, DAY).map(|nanos| (nanos, ""));
        let period = in_days.or_else(|| leading_value::period(text, &leading_value::AT_LEAST, duration::parse_period));
        let Some((nanos @ 0.., words)) = period else {
            let help = "write one such as 30d or 3 months, and any guidance after a `;`";
            return Err(Invalid::new(format!("`{text}` is not a period of notice"), help));
        };
        guidance += words;
        Ok(nanos)
    };
    if let Some(raw) = versioning {
        let RawVersioning { policy, deprecation_notice, rest } = raw;
        let mut reader = reader.inside("versioning");
        reader.section_keys::<RawVersioning>("versioning", &rest, &mut contract.metadata);
        reader.record("", "");
        contract.policy = reader.parse("policy", policy, Policy::parse);
        contract.deprecation_notice = reader.parse("deprecation_notice", deprecation_notice, &mut notice);
    }
    if let Some(RawDeprecationPolicy { removal_notice_minimum_days, rest }) = policy {
        let (mut reader, key) = (reader.inside("deprecation_policy"), "removal_notice_minimum_days");
        reader.section_keys::<RawDeprecationPolicy>("deprecation_policy", &rest, &mut contract.metadata);
        reader.record("", "");
        if let Some(days) = reader.parse(key, removal_notice_minimum_days, &mut notice)
            && contract.deprecation_notice.replace(days).is_some_and(|other| other != days)
        {
            let message = format!("`{key}` and `deprecation_notice` give different periods");
            reader.error(Rule::Contradiction, key, message, "keep one of them");
        }
    }
    // As a free-form key, the guidance is diffed as words and kept by every export.
    if !guidance.is_empty() {
        contract.metadata.insert("versioning.x-notice-guidance".into(), guidance.into());
    }
}

pub fn deprecation(
    reader: &mut Reader,
    raw: Option<TextOr<RawDeprecation>>,
    metadata: &mut Metadata,
) -> Option<Deprecation> {
    let date = |text: &str| parse_date(text.as_bytes()).and_then(|days| date_of(days.into()));
    let raw = match raw? {
        TextOr::Full(raw) => raw,
        TextOr::Text(text) => {
            return match (truth(&text), date(&text)) {
                (Some(deprecated), _) => deprecated.then(Deprecation::default),
                (_, since @ Some(_)) => Some(Deprecation { since, ..Deprecation::default() }),
                _ => Some(Deprecation { guidance: prose(Some(Scalar(text))), ..Deprecation::default() }),
            };
        }
    };
    let RawDeprecation { since, replacement, removal_version, guidance, rest } = raw;
    let mut reader = reader.inside("deprecated");
    reader.section_keys::<RawDeprecation>("deprecated", &rest, metadata);
    Some(Deprecation {
        since: reader.parse("since", since, |text| {
            date(text).ok_or_else(|| Invalid::new(format!("`{text}` is not a date"), "write one such as 2026-03-01"))
        }),
        replacement: prose(replacement),
        removal_version: reader.parse("removal_version", removal_version, Version::parse),
        guidance: prose(guidance),
    })
}
