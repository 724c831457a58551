//! Machines that read text one character at a time: one for a pattern, and one for a list of words.

use std::collections::HashMap;

use regex_automata::MatchKind;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::start;
use regex_syntax::hir::Hir;

/// The memory that one pattern's states may take.
const STATE_BYTES: usize = 4 << 20;

/// A pattern searches, so once it has matched, nothing that follows can undo that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Progress {
    Matched,
    Hopeless,
    At(LazyStateID),
}

/// Builds states only as they are visited. Each method gives `None` once they no longer fit.
pub struct Matcher {
    dfa: DFA,
    cache: Cache,
}

impl Matcher {
    pub fn new(pattern: &Hir) -> Option<Self> {
        let options = thompson::Config::new().which_captures(WhichCaptures::None);
        let nfa = thompson::Compiler::new().configure(options).build_from_hir(pattern).ok()?;
        // Clearing the cache would renumber the states that the search holds, so it gives up instead.
        let options =
            DFA::config().match_kind(MatchKind::All).cache_capacity(STATE_BYTES).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(options).build_from_nfa(nfa).ok()?;
        Some(Self { cache: dfa.create_cache(), dfa })
    }

    pub fn start(&mut self) -> Option<Progress> {
        self.dfa.start_state(&mut self.cache, &start::Config::new()).ok().map(Progress::At)
    }

    pub fn step(&mut self, progress: Progress, c: char) -> Option<Progress> {
        let Progress::At(mut state) = progress else { return Some(progress) };
        for (position, byte) in c.encode_utf8(&mut [0; 4]).bytes().enumerate() {
            state = self.dfa.next_state(&mut self.cache, state, byte).ok()?;
            // A match shows one byte late, and one that ends inside a character does not count.
            if position == 0 && state.is_match() {
                return Some(Progress::Matched);
            }
        }
        Some(if state.is_dead() { Progress::Hopeless } else { Progress::At(state) })
    }

    /// Whether the text matches if it ends here.
    pub fn accepts(&mut self, progress: Progress) -> Option<bool> {
        match progress {
            Progress::At(state) => self.dfa.next_eoi_state(&mut self.cache, state).ok().map(|end| end.is_match()),
            settled => Some(settled == Progress::Matched),
        }
    }
}

/// A trie. Its root is 0, and `None` is any text that no word starts with.
pub struct Words {
    next: HashMap<(usize, char), usize>,
    ends: Vec<bool>,
}

impl Words {
    pub fn new(words: &[String]) -> Self {
        let (mut next, mut ends) = (HashMap::new(), vec![false]);
        for word in words {
            let last = word.chars().fold(0, |node, c| {
                *next.entry((node, c)).or_insert_with(|| {
                    ends.push(false);
                    ends.len() - 1
                })
            });
            ends[last] = true;
        }
        Self { next, ends }
    }

    pub fn step(&self, node: Option<usize>, c: char) -> Option<usize> {
        self.next.get(&(node?, c)).copied()
    }

    pub fn accepts(&self, node: Option<usize>) -> bool {
        node.is_some_and(|node| self.ends[node])
    }
}
