//! A series is the versions of one contract in order. This finds what only shows across several of them.

mod reuse;
mod transitive;

pub use reuse::real_difference;

use super::config::FilePolicy;
use crate::contract::{ContractDocument, Version};
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::Finding;
use crate::diff::{self, DiffReport, Options, version};

/// One contract, from its first version to its last.
pub struct Series {
    pub dataset: String,
    pub first_version: String,
    pub first_file: String,
    pub steps: Vec<DiffReport>,
    /// The pairs of versions, beyond the steps, that a transitive promise was held to.
    pub distant_pairs: u64,
    /// What no single step shows.
    pub findings: Vec<Finding>,
    pub fail_on_warning: bool,
}

#[derive(Clone, Copy)]
struct Release<'a> {
    version: &'a Version,
    document: &'a ContractDocument,
}

/// `documents` are versions of one contract, in any order. `None` if there are none.
pub fn trace(documents: &[&ContractDocument], policy: &FilePolicy) -> Result<Option<Series>> {
    let (mut releases, mut findings) = (Vec::new(), Vec::new());
    for claimants in in_order(documents)?.chunk_by(|a, b| version::precedence(a.version, b.version).is_eq()) {
        releases.push(claimants[0]);
        for rival in &claimants[1..] {
            let reused = Vec::from_iter(reuse::version(claimants[0], rival.document));
            findings.extend(policy.apply(&rival.document.contract, reused));
        }
    }
    let (Some(first), Some(last)) = (releases.first(), releases.last()) else { return Ok(None) };
    let mut steps = Vec::new();
    for pair in releases.windows(2) {
        let (old, new) = (pair[0].document, pair[1].document);
        let mut step = diff::compare(old, new, &policy.options)?;
        policy.apply_to_diff(old, new, &mut step);
        steps.push(step);
    }
    let published = without_drafts(&releases);
    let transitive = transitive::check_all(&published, &policy.options);
    for by_release in [reuse::columns(&published), transitive.findings] {
        for (release, found) in published.iter().zip(by_release) {
            findings.extend(policy.apply(&release.document.contract, found));
        }
    }
    Ok(Some(Series {
        dataset: last.document.contract.name.clone(),
        first_version: first.version.text.clone(),
        first_file: first.document.source.name.clone(),
        steps,
        distant_pairs: transitive.pairs,
        findings,
        fail_on_warning: policy.fails_on_warning(),
    }))
}

/// What the versions before its predecessor have against `latest`. All of `earlier` are lower, and differ.
pub fn judge_latest(
    earlier: &[&ContractDocument],
    latest: &ContractDocument,
    options: &Options,
) -> Result<Vec<Finding>> {
    let mut releases = without_drafts(&in_order(earlier)?);
    releases.push(Release { version: version::declared(latest)?, document: latest });
    let mut findings = reuse::columns(&releases).pop().unwrap_or_default();
    findings.extend(transitive::check_last(&releases, options));
    Ok(findings)
}

fn in_order<'a>(documents: &[&'a ContractDocument]) -> Result<Vec<Release<'a>>> {
    let release = |&document: &&'a ContractDocument| Ok(Release { version: version::declared(document)?, document });
    let mut releases: Vec<Release> = documents.iter().map(release).collect::<Result<_>>()?;
    releases.sort_by(|a, b| version::precedence(a.version, b.version));
    Ok(releases)
}

/// No data was stored under a draft, and it promises nothing.
fn without_drafts<'a>(releases: &[Release<'a>]) -> Vec<Release<'a>> {
    releases.iter().copied().filter(|release| !release.document.contract.is_draft()).collect()
}
