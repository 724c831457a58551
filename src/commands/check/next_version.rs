//! The version that `--fix` writes.

use semver::Prerelease;

use super::snapshot::Snapshot;
use super::verdict::Comparison;
use crate::commands::git::ContractFile;
use crate::commands::series::real_difference;
use crate::contract::Version;
use crate::diagnostics::finding::Finding;
use crate::diagnostics::rules::Rule;
use crate::diff::version::{as_semver, precedence, suggest};
use crate::diff::{Bump, DiffReport};

const FIRST_VERSION: &str = "1.0.0";

fn is_refused_version(finding: &Finding) -> bool {
    finding.rule == Rule::VersionTooLow || finding.rule == Rule::VersionFell
}

/// The lowest version that every comparison accepts, if one objects to the declared version.
pub fn for_changes(comparisons: &[Comparison]) -> Option<Version> {
    let reports = comparisons.iter().map(|comparison| &comparison.report);
    let objecting = reports.filter(|report| report.violations.iter().chain(&report.warnings).any(is_refused_version));
    objecting.filter_map(|report| Version::parse(&report.suggested_version).ok()).max_by(precedence)
}

/// For a contract that has none: what its changes need, or else the version in its file's name, or else the first.
pub fn for_unversioned(snapshot: &Snapshot, old: Option<&ContractFile>, new: &ContractFile) -> Option<Version> {
    let latest =
        || snapshot.published_versions(new).filter(|other| other.is_beside(new)).max_by_key(|file| file.rank());
    let Some(earlier) = old.filter(|old| old.version().is_some()).or_else(latest) else {
        return Version::parse(new.version_in_name().unwrap_or(FIRST_VERSION)).ok();
    };
    let bump = real_difference(earlier.document()?, new.document()?).map_or(Bump::None, |change| change.bump);
    Version::parse(&suggest(earlier.version()?, bump)).ok()
}

/// The differ suggests a release. To release is a person's decision, so a pre-release is told the next pre-release.
pub fn keep_pre_release(report: &mut DiffReport) {
    if report.version_ok {
        return;
    }
    let [Ok(old), Ok(declared), Ok(release)] =
        [&report.old_version, &report.new_version, &report.suggested_version].map(|text| Version::parse(text))
    else {
        return;
    };
    let Some(next) = pre_release_of(&release, &old, &declared) else { return };
    for finding in report.violations.iter_mut().filter(|finding| is_refused_version(finding)) {
        finding.help = Some(format!("set the version to {next}"));
    }
    report.suggested_version = next;
}

/// `None` unless `declared` is a pre-release.
fn pre_release_of(release: &Version, old: &Version, declared: &Version) -> Option<String> {
    let (target, old, declared) = (as_semver(release), as_semver(old), as_semver(declared));
    if declared.pre.is_empty() || !target.pre.is_empty() {
        return None;
    }
    let stays = (old.major, old.minor, old.patch) == (target.major, target.minor, target.patch);
    if stays {
        return Some(format!("{release}-{}", following(&old.pre)));
    }
    let stage = declared.pre.split('.').next().unwrap_or_default();
    Some(format!("{release}-{stage}.1"))
}

/// `rc.1` is followed by `rc.2`, `rc1` by `rc2`, and `beta` by `beta.1`.
fn following(label: &Prerelease) -> String {
    let stem = label.trim_end_matches(|c: char| c.is_ascii_digit());
    let counted = label[stem.len()..].parse::<u32>().map(|count| format!("{stem}{}", u64::from(count) + 1));
    // Semver compares `rc10` with `rc9` as text, and finds it lower.
    let rises = |next: &String| Prerelease::new(next).is_ok_and(|next| next > *label);
    counted.ok().filter(rises).unwrap_or_else(|| format!("{label}.1"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pre_release_stays_one_and_always_rises() {
        for (old, declared, release, next) in [
            ("2.0.0-rc.1", "2.0.0-rc.1", "2.0.0", Some("2.0.0-rc.2")),
            ("v2.0.0-rc.9", "v2.0.0-rc.3", "v2.0.0", Some("v2.0.0-rc.10")),
            ("2.0.0-rc1", "2.0.0-rc1", "2.0.0", Some("2.0.0-rc2")),
            ("2.0.0-rc9", "2.0.0-rc9", "2.0.0", Some("2.0.0-rc9.1")),
            ("2.0.0-beta", "2.0.0-beta", "2.0.0", Some("2.0.0-beta.1")),
            ("1.1.0-rc.4", "1.1.0-rc.4", "2.0.0", Some("2.0.0-rc.1")),
            ("1.0.0", "1.1.0-alpha", "2.0.0", Some("2.0.0-alpha.1")),
            ("1.1.0-rc.1", "1.1.0", "2.0.0", None),
        ] {
            let [old, declared, release] = [old, declared, release].map(|text| Version::parse(text).unwrap());
            assert_eq!(pre_release_of(&release, &old, &declared).as_deref(), next);
        }
    }
}
