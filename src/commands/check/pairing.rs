//! Which published contract each present one continues.

use std::collections::HashSet;
use std::rc::Rc;

use super::document::{Document, same_text};
use super::snapshot::Snapshot;

/// At least one side is there.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub old: Option<&'a Document>,
    pub new: Option<&'a Document>,
}

/// Whether the second document is what became of the first.
type Continues<'a> = &'a dyn Fn(&Document, &Document) -> bool;

impl Snapshot {
    pub fn pairs(&self) -> Vec<Pair<'_>> {
        let kept: HashSet<*const Document> = self.after.iter().map(Rc::as_ptr).collect();
        let (unchanged, mut gone): (Vec<&Document>, Vec<&Document>) =
            self.before.iter().map(Rc::as_ref).partition(|old| kept.contains(&std::ptr::from_ref(*old)));
        let mut arrived: Vec<&Document> =
            self.after.iter().map(Rc::as_ref).filter(|new| new.commit.is_none()).collect();
        arrived.sort_by_key(|new| new.number());
        let mut pairs: Vec<Pair> =
            unchanged.into_iter().map(|same| Pair { old: Some(same), new: Some(same) }).collect();

        let same_name = |old: &Document, new: &Document| old.path.file_name() == new.path.file_name();
        let moved_on = |old: &Document, new: &Document| old.has_identity_of(new) && self.is_open_to_edits(old);
        // The surest match first.
        let matches: [Continues; 6] = [
            &|old, new| old.path == new.path && old.has_identity_of(new),
            &|old, new| same_text(&old.bytes, &new.bytes),
            &|old, new| same_name(old, new) && old.has_identity_of(new),
            &|old, new| old.has_identity_of(new) && old.number() == new.number(),
            &moved_on,
            &|old, new| old.path == new.path,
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
        pairs.sort_by_key(|pair| pair.new.or(pair.old).map(|document| &document.path));
        pairs
    }

    /// One of several files that each hold a version is not: if it goes, that version is deleted.
    pub fn is_open_to_edits(&self, old: &Document) -> bool {
        let mut others = self.published_kin(old).filter(|other| other.is_beside(old) && other.path != old.path);
        if old.version_in_name().is_some() {
            others.next().is_none()
        } else {
            others.all(|other| other.number() <= old.number())
        }
    }

    /// Whether a later version was published in a file beside it.
    pub fn is_superseded(&self, old: &Document) -> bool {
        self.published_kin(old).any(|other| other.is_beside(old) && other.number() > old.number())
    }

    /// The published version that `new` slips in before.
    pub fn successor<'a>(&'a self, new: &'a Document) -> Option<&'a Document> {
        let later = self.present_kin(new).filter(|other| other.is_beside(new) && other.number() > new.number());
        later.min_by_key(|other| other.number()).filter(|next| next.commit.is_some())
    }

    /// Whether `old` lives on in another file. What another folder already had is a line of versions of its own.
    pub fn has_copy(&self, old: &Document) -> bool {
        let arrived = |copy: &Document| self.before.iter().all(|other| other.path != copy.path);
        self.present_kin(old)
            .any(|other| other.contract() == old.contract() && (other.is_beside(old) || arrived(other)))
    }

    pub fn published_kin<'a>(&'a self, of: &'a Document) -> impl Iterator<Item = &'a Document> {
        self.before.iter().map(Rc::as_ref).filter(|other| other.is_kin(of) && other.version().is_some())
    }

    /// The other versions that are there now.
    pub fn present_kin<'a>(&'a self, of: &'a Document) -> impl Iterator<Item = &'a Document> {
        self.after
            .iter()
            .map(Rc::as_ref)
            .filter(|other| other.is_kin(of) && other.version().is_some() && other.path != of.path)
    }

    /// What `new` must be compared with: the version it was, and the nearest one in another file if that is nearer.
    pub fn bases<'a>(&'a self, old: Option<&'a Document>, new: &'a Document) -> Vec<&'a Document> {
        let published = self.published_kin(new).filter(|other| other.number() <= new.number());
        let present = self.present_kin(new).filter(|other| (other.number(), &other.path) < (new.number(), &new.path));
        // Copies in other folders, such as one for each environment, are separate lines of versions.
        let nearest = published
            .chain(present)
            .filter(|other| old.is_none_or(|old| other.is_beside(new) && other.number() > old.number()))
            .max_by_key(|other| (other.is_beside(new), other.number(), other.commit.is_some()));
        old.into_iter().chain(nearest).collect()
    }
}
