//! Statements about one row, built from a few kinds of atom. Unlike SQL's conditions, each is true or false.

use std::ops::Not;
use std::rc::Rc;

use crate::contract::Type;
use crate::contract::domain::{Domain, ValueRule};

/// What an atom is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A column or a struct's field, by its path.
    Column(String),
    /// Any other expression, by a text that only equal expressions share. Nothing ties it to the columns that it reads.
    Computed(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Atom {
    /// The checks that read this top-level column skip the row: the column is absent, or its cell is not of its type.
    Unread(String),
    Null(Subject),
    /// The subject keeps the one rule of the domain. A claim asks this only of a subject that is not null.
    Keeps(Subject, Rc<Domain>),
    /// A statement of which nothing is known but its text.
    Opaque(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Claim {
    /// An atom, and whether it is true.
    Is(Atom, bool),
    All(Vec<Claim>),
    Any(Vec<Claim>),
}

impl Claim {
    pub fn constant(is_true: bool) -> Claim {
        if is_true { Claim::All(Vec::new()) } else { Claim::Any(Vec::new()) }
    }

    pub fn unread(column: &str) -> Claim {
        Claim::Is(Atom::Unread(column.into()), true)
    }

    pub fn null(path: &str) -> Claim {
        Claim::Is(Atom::Null(Subject::Column(path.into())), true)
    }

    pub fn keeps(subject: Subject, ty: Type, rule: ValueRule) -> Claim {
        Claim::Is(Atom::Keeps(subject, Rc::new(Domain::with_rule(ty, rule))), true)
    }

    /// The column at `path` holds a value of `domain`, which null is not.
    pub fn within(path: &str, domain: &Domain) -> Claim {
        let keeps = |rule| Claim::keeps(Subject::Column(path.into()), domain.ty, rule);
        Claim::all([!Claim::null(path)].into_iter().chain(domain.rules().into_iter().map(keeps)))
    }

    pub fn all(parts: impl IntoIterator<Item = Claim>) -> Claim {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Claim::All(inner) => flat.extend(inner),
                Claim::Any(inner) if inner.is_empty() => return Claim::constant(false),
                other => flat.push(other),
            }
        }
        if flat.len() == 1 { flat.remove(0) } else { Claim::All(flat) }
    }

    pub fn any(parts: impl IntoIterator<Item = Claim>) -> Claim {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Claim::Any(inner) => flat.extend(inner),
                Claim::All(inner) if inner.is_empty() => return Claim::constant(true),
                other => flat.push(other),
            }
        }
        if flat.len() == 1 { flat.remove(0) } else { Claim::Any(flat) }
    }

    /// This claim if `wanted` is true, and otherwise its opposite.
    pub fn being(self, wanted: bool) -> Claim {
        if wanted { self } else { !self }
    }

    /// `then` where this claim is true, and `otherwise` where it is not.
    pub fn choose(self, then: Claim, otherwise: Claim) -> Claim {
        Claim::any([Claim::all([self.clone(), then]), Claim::all([!self, otherwise])])
    }
}

impl Not for Claim {
    type Output = Claim;

    fn not(self) -> Claim {
        match self {
            Claim::Is(atom, is_true) => Claim::Is(atom, !is_true),
            Claim::All(parts) => Claim::Any(parts.into_iter().map(Not::not).collect()),
            Claim::Any(parts) => Claim::All(parts.into_iter().map(Not::not).collect()),
        }
    }
}
