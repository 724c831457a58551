//! What the contracts are compared with: `HEAD`, or the commit where their branch left its base.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Scope, Settings};
use crate::commands::config::Base;
use crate::commands::git::{Origin, Tree};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;

pub struct Baseline {
    /// What reports call it.
    pub name: String,
    pub commit: String,
    pub tree: Tree,
    /// During a merge, the files that are taken from the other branch, each with that branch's commit.
    merged: BTreeMap<PathBuf, String>,
    /// The base's newest commit, if it has moved on since the branch left it.
    pub tip: Option<String>,
}

impl Baseline {
    /// `None` before the first commit.
    pub fn find(scope: &Scope, settings: &Settings) -> Result<Option<Baseline>> {
        let repository = &scope.repository;
        // The commits whose history the files that are judged will have.
        let heads: Vec<String> = match &settings.subject {
            Origin::Commit(commit) => vec![commit.clone()],
            _ => repository.resolve("HEAD")?.into_iter().chain(repository.merge_heads()?).collect(),
        };
        if let Some(base) = &settings.base {
            return Self::at_branch_point(scope, base, &heads).map(Some);
        }
        let Some((head, merging)) = heads.split_first() else { return Ok(None) };
        if let Some(base) = &scope.policy.config.base {
            let baseline =
                Self::at_branch_point(scope, &base.name, &heads).map_err(|error| point_at_config(error, base))?;
            // A push of the base itself would be compared with nothing earlier.
            if baseline.commit != *head || settings.fallback_base.is_none() {
                return Ok(Some(baseline));
            }
        }
        match (&settings.fallback_base, &settings.subject) {
            (Some(base), _) => Self::at_branch_point(scope, base, &heads).map(Some),
            (None, Origin::Commit(_)) => Self::at_branch_point(scope, "HEAD", &heads).map(Some),
            (None, _) => Self::at_head(scope, head, merging).map(Some),
        }
    }

    /// The commit that a file of the tree comes from.
    pub fn commit_of(&self, path: &Path) -> &String {
        self.merged.get(path).unwrap_or(&self.commit)
    }

    fn at(scope: &Scope, name: &str, commit: &str) -> Result<Baseline> {
        let tree = scope.repository.tree(commit, &|path| scope.reads(path))?;
        Ok(Baseline { name: name.into(), commit: commit.into(), tree, merged: BTreeMap::new(), tip: None })
    }

    fn at_branch_point(scope: &Scope, base: &str, heads: &[String]) -> Result<Baseline> {
        let tip = scope.repository.commit(base)?;
        let baseline = Self::at(scope, base, &scope.repository.branch_point(base, &tip, heads)?)?;
        Ok(Baseline { tip: Some(tip).filter(|tip| *tip != baseline.commit), ..baseline })
    }

    /// `HEAD` as the baseline. During a merge, a file that only the other branch changed is taken from that branch,
    /// where it was judged already.
    fn at_head(scope: &Scope, head: &str, merging: &[String]) -> Result<Baseline> {
        let mut ours = Self::at(scope, "HEAD", head)?;
        let tree = |commit: &str| scope.repository.tree(commit, &|path| scope.reads(path));
        for other in merging {
            let Some(shared) = scope.repository.merge_base(other, &[head.into()])? else { continue };
            let (theirs, shared) = (tree(other)?, tree(&shared)?);
            for path in theirs.keys().chain(shared.keys()) {
                if ours.tree.get(path) == shared.get(path) {
                    ours.tree.remove(path);
                    ours.tree.extend(theirs.get(path).map(|blob| (path.clone(), blob.clone())));
                    ours.merged.insert(path.clone(), other.clone());
                }
            }
        }
        Ok(ours)
    }
}

/// Adds the line of cvc.toml that sets the base to an error about it, since no argument names it.
fn point_at_config(error: Error, base: &Base) -> Error {
    let finding = Finding::new(Level::Error, Rule::InvalidConfig, format!("cannot compare with `{}`", base.name));
    let finding = finding.help("`--base HEAD` does without it").at(base.location.clone());
    Error { findings: vec![finding], ..error }
}
