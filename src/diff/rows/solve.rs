//! Whether any row meets a claim. The search tries the options of each `Any` in turn, and asks the domain search
//! whether each subject still has a value. "None" is a proof; an answer that is not "none" may be wrong.

use super::claim::{Atom, Claim, Subject};
use crate::contract::domain::{self, Search};
use crate::contract::{Type, Value};

/// The options that one search may try.
const MAX_STEPS: u32 = 2_000;

/// What a domain search that ran out of its own budget counts for, so that few of those are made.
const STEPS_OF_A_HARD_SEARCH: u32 = 500;

pub struct Solver<'a> {
    /// The type of each declared column. An atom from the other version's check may name another.
    type_of: &'a dyn Fn(&str) -> Option<Type>,
    steps_left: u32,
}

/// Atoms, each with the truth that is assumed of it.
type Assumed<'c> = Vec<(&'c Atom, bool)>;

/// What the search found.
pub enum Solution<'c> {
    Impossible,
    /// No contradiction was found among these.
    Possible(Assumed<'c>),
    OutOfSteps,
}

impl<'a> Solver<'a> {
    pub fn new(type_of: &'a dyn Fn(&str) -> Option<Type>) -> Self {
        Solver { type_of, steps_left: MAX_STEPS }
    }

    /// The search is quickest if what matters most comes first in `claim`.
    pub fn solve<'c>(&mut self, claim: &'c Claim) -> Solution<'c> {
        self.explore(claim, Vec::new(), &[])
    }

    /// A value that `subject` can have under `assumed`.
    pub fn value(&self, subject: &Subject, assumed: &Assumed, avoid: &[String]) -> Option<Value> {
        self.search(subject, assumed, avoid).value()
    }

    /// Adds `claim` to what is `assumed`, and then settles its own choices and the `earlier` ones.
    fn explore<'c>(&mut self, claim: &'c Claim, mut assumed: Assumed<'c>, earlier: &[&'c [Claim]]) -> Solution<'c> {
        let Some(steps_left) = self.steps_left.checked_sub(1) else { return Solution::OutOfSteps };
        self.steps_left = steps_left;
        let (mut pending, mut choices, mut narrowed) = (vec![claim], Vec::new(), Vec::new());
        while let Some(claim) = pending.pop() {
            match (claim, truth(claim, &assumed)) {
                (_, Some(true)) => {}
                (_, Some(false)) => return Solution::Impossible,
                (Claim::All(parts), None) => pending.extend(parts.iter().rev()),
                (Claim::Any(options), None) => choices.push(options.as_slice()),
                (Claim::Is(atom, is_true), None) => {
                    assumed.push((atom, *is_true));
                    if let Atom::Keeps(subject, _) = atom
                        && !narrowed.contains(&subject)
                    {
                        narrowed.push(subject);
                    }
                }
            }
        }
        for subject in narrowed {
            match self.search(subject, &assumed, &[]) {
                Search::Empty => return Solution::Impossible,
                Search::Undecided => self.steps_left = self.steps_left.saturating_sub(STEPS_OF_A_HARD_SEARCH),
                Search::Found(_) | Search::Exists => {}
            }
        }
        choices.extend(earlier);
        choices.retain(|options| !options.iter().any(|option| truth(option, &assumed) == Some(true)));
        if choices.is_empty() {
            return Solution::Possible(assumed);
        }
        let is_open = |option: &&Claim| truth(option, &assumed).is_none();
        let forced = choices.iter().position(|options| options.iter().filter(is_open).count() <= 1);
        for option in choices.remove(forced.unwrap_or(0)).iter().filter(is_open) {
            match self.explore(option, assumed.clone(), &choices) {
                Solution::Impossible => {}
                other => return other,
            }
        }
        Solution::Impossible
    }

    fn search(&self, subject: &Subject, assumed: &Assumed, avoid: &[String]) -> Search {
        let (mut kept, mut broken) = (Vec::new(), Vec::new());
        let mut ty = match subject {
            Subject::Column(path) => (self.type_of)(path),
            Subject::Computed(_) => None,
        };
        for (atom, is_true) in assumed {
            if let Atom::Keeps(about, domain) = atom
                && about == subject
            {
                ty.get_or_insert(domain.ty);
                if *is_true { &mut kept } else { &mut broken }.extend(domain.rules());
            }
        }
        domain::find_with(ty.unwrap_or_default(), &kept, &broken, avoid)
    }
}

/// What `claim` comes to by the assumed atoms alone, if they settle it.
fn truth(claim: &Claim, assumed: &Assumed) -> Option<bool> {
    let (parts, decisive) = match claim {
        Claim::Is(atom, wanted) => return assumed.iter().find(|known| known.0 == atom).map(|known| known.1 == *wanted),
        Claim::All(parts) => (parts, false),
        Claim::Any(parts) => (parts, true),
    };
    let mut result = Some(!decisive);
    for part in parts {
        match truth(part, assumed) {
            Some(found) if found == decisive => return Some(decisive),
            Some(_) => {}
            None => result = None,
        }
    }
    result
}
