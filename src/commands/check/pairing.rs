//! Which published contract each present one continues, and which other versions it has.

use std::collections::HashSet;
use std::rc::Rc;

use super::snapshot::Snapshot;
use crate::commands::git::{ContractFile, same_text};
use crate::contract::Version;

/// A contract before and after the change. A new one lacks `old`, and a deleted one lacks `new`.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub old: Option<&'a ContractFile>,
    pub new: Option<&'a ContractFile>,
}

/// Whether the second file is what became of the first.
type Continues<'a> = &'a dyn Fn(&ContractFile, &ContractFile) -> bool;

impl Snapshot {
    pub fn pairs(&self) -> Vec<Pair<'_>> {
        let kept: HashSet<*const ContractFile> = self.after.iter().map(Rc::as_ptr).collect();
        let (unchanged, mut gone): (Vec<&ContractFile>, Vec<&ContractFile>) =
            self.before.iter().map(Rc::as_ref).partition(|old| kept.contains(&std::ptr::from_ref(*old)));
        let mut arrived: Vec<&ContractFile> =
            self.after.iter().map(Rc::as_ref).filter(|new| new.commit.is_none()).collect();
        arrived.sort_by_key(|new| new.rank());
        let mut pairs: Vec<Pair> =
            unchanged.into_iter().map(|same| Pair { old: Some(same), new: Some(same) }).collect();

        // The surest match first.
        let matches: [Continues; 7] = [
            &|old, new| old.path == new.path && old.has_identity_of(new),
            &|old, new| same_text(&old.bytes, &new.bytes),
            &|old, new| old.path.file_name() == new.path.file_name() && old.has_identity_of(new),
            &|old, new| old.has_identity_of(new) && old.rank() == new.rank(),
            &|old, new| old.has_identity_of(new) && self.is_edited_in_place(old),
            &|old, new| old.path == new.path,
            // A move to another namespace, which usually is a move to another folder too.
            &|old, new| old.is_namesake_of(new) && !old.has_identity_of(new) && self.is_edited_in_place(old),
        ];
        for continues in matches {
            arrived.retain(|new| {
                let found = gone.iter().position(|old| continues(old, new));
                pairs.extend(found.map(|position| Pair { old: Some(gone.remove(position)), new: Some(new) }));
                found.is_none()
            });
        }
        pairs.extend(arrived.into_iter().map(|new| Pair { old: None, new: Some(new) }));
        pairs.extend(gone.into_iter().map(|old| Pair { old: Some(old), new: None }));
        pairs.sort_by_key(|pair| pair.new.or(pair.old).map(|file| &file.path));
        pairs
    }

    /// Whether this file holds the contract's current version. Where each version has a file, none does: if one
    /// goes, that version is deleted.
    pub fn is_edited_in_place(&self, old: &ContractFile) -> bool {
        let mut others = self.published_versions(old).filter(|other| other.is_beside(old) && other.path != old.path);
        if old.version_in_name().is_some() {
            others.next().is_none()
        } else {
            others.all(|other| other.rank() <= old.rank())
        }
    }

    /// Whether a later version was published in a file beside it.
    pub fn is_superseded(&self, old: &ContractFile) -> bool {
        self.later_beside(old).next().is_some()
    }

    /// Whether `old` is the file of a whole major version, such as `orders_v1.yaml`, and `next` stays within that.
    pub fn maintains_major(&self, old: &ContractFile, next: &Version) -> bool {
        old.version_in_name().is_none()
            && old.shares_major_with(next)
            && self.later_beside(old).all(|later| !later.shares_major_with(next))
    }

    fn later_beside<'a>(&'a self, old: &'a ContractFile) -> impl Iterator<Item = &'a ContractFile> {
        self.published_versions(old).filter(|other| other.is_beside(old) && other.rank() > old.rank())
    }

    /// The published version that `new` slips in before.
    pub fn successor<'a>(&'a self, new: &'a ContractFile) -> Option<&'a ContractFile> {
        let later = self.present_versions(new).filter(|other| other.is_beside(new) && other.rank() > new.rank());
        later.min_by_key(|other| other.rank()).filter(|next| next.commit.is_some() && !next.is_draft())
    }

    /// Whether `old` lives on in another file. What another folder already had is a series of its own.
    pub fn has_copy(&self, old: &ContractFile) -> bool {
        self.present_versions(old)
            .any(|other| other.contract() == old.contract() && (other.is_beside(old) || self.has_arrived(other)))
    }

    /// Whether the baseline has no contract at this file's path.
    pub fn has_arrived(&self, file: &ContractFile) -> bool {
        self.before.iter().all(|old| old.path != file.path)
    }

    pub fn published_versions<'a>(&'a self, of: &'a ContractFile) -> impl Iterator<Item = &'a ContractFile> {
        self.before.iter().map(Rc::as_ref).filter(|other| other.is_version_of(of) && other.version().is_some())
    }

    /// The other versions that are there now.
    pub fn present_versions<'a>(&'a self, of: &'a ContractFile) -> impl Iterator<Item = &'a ContractFile> {
        let others = self.after.iter().map(Rc::as_ref).filter(|other| other.path != of.path);
        others.filter(|other| other.is_version_of(of) && other.version().is_some())
    }

    /// What `new` must be compared with: the version it was, and the nearest one in another file if that is nearer.
    pub fn predecessors<'a>(&'a self, old: Option<&'a ContractFile>, new: &'a ContractFile) -> Vec<&'a ContractFile> {
        let published = self.published_versions(new).filter(|other| other.rank() <= new.rank());
        let present = self.present_versions(new).filter(|other| (other.rank(), &other.path) < (new.rank(), &new.path));
        let lower: Vec<&ContractFile> = published.chain(present).collect();
        let nearness = |other: &&'a ContractFile| (other.is_beside(new), other.rank(), other.commit.is_some());
        // Copies in other folders, such as one for each environment, are separate series.
        let is_nearer = |other: &&ContractFile| old.is_none_or(|old| other.is_beside(new) && other.rank() > old.rank());
        let nearest = lower.iter().copied().filter(is_nearer).max_by_key(nearness);
        let mut predecessors: Vec<&ContractFile> = old.into_iter().chain(nearest).collect();
        // A draft may have changed freely, so what leaves that state answers to the last version that was no draft.
        if !new.is_draft() && predecessors.iter().all(|file| file.is_draft()) {
            let released = lower.into_iter().filter(|other| !other.is_draft() && other.home() == new.home());
            predecessors.extend(released.max_by_key(nearness));
        }
        predecessors
    }
}
