//! Sets of strings, decided by walking the product of their automata.

use std::collections::HashMap;

use super::Search;
use super::alphabet::{self, SPACE, readability};
use super::automaton::{Matcher, Progress, Words};
use crate::contract::Value;

/// The budget: the states of the product, the steps taken to find them, and those taken to reach a length.
const MAX_STATES: usize = 20_000;
const MAX_STEPS: usize = 1_000_000;
const MAX_LENGTH_STEPS: usize = 4_000_000;

const LONGEST_WITNESS: u64 = 100_000;

/// No space at either end, where a reader would not see it.
const TRIMMED: &str = "^[^ ](?:[^\n]*[^ ])?$";

/// The strings that match some patterns, match none of some others, are not among some words, and have a length in a range.
#[derive(Debug, Clone)]
pub struct StringSet<'a> {
    /// Patterns are in the syntax of the regex crate.
    pub matching: Vec<&'a str>,
    pub not_matching: Vec<&'a str>,
    pub except: Vec<String>,
    /// The least and the greatest length, in characters.
    pub shortest: u64,
    pub longest: u64,
}

impl StringSet<'_> {
    /// A shortest member. One that is blank, unprintable or among `avoid` is given only for want of another.
    pub fn find(&self, avoid: &[String]) -> Search {
        let is_plain = |text: &String| {
            !text.is_empty()
                && text.trim() == text
                && text.chars().all(|c| readability(c) <= SPACE)
                && !avoid.contains(text)
        };
        match self.search(u8::MAX) {
            Search::Found(Value::Text(text)) if !is_plain(&text) => {
                let except = [&self.except, avoid].concat();
                let plainer = StringSet { shortest: self.shortest.max(1), except, ..self.clone() };
                let trimmed =
                    StringSet { matching: [self.matching.as_slice(), &[TRIMMED]].concat(), ..plainer.clone() };
                let found =
                    plainer.search(SPACE - 1).or_else(|| trimmed.search(SPACE)).or_else(|| plainer.search(SPACE));
                Search::Found(found.value().unwrap_or(Value::Text(text)))
            }
            other => other,
        }
    }

    /// Uses no character that is less readable than `worst`.
    fn search(&self, worst: u8) -> Search {
        if self.shortest > self.longest {
            return Search::Empty;
        }
        let Some(mut product) = Product::new(self, worst) else { return Search::Undecided };
        let mut graph = Graph::default();
        let explored = graph.explore(&mut product, self);
        if let Some(Some(text)) = explored {
            return Search::Found(Value::Text(text));
        }
        match graph.path_of_length(self.shortest, self.longest) {
            Search::Empty if explored.is_none() => Search::Undecided,
            other => other,
        }
    }
}

/// Each pattern's progress, and the place among the excepted words.
type State = (Vec<Progress>, Option<usize>);

/// The product automaton: all of a set's machines, stepped together.
struct Product {
    /// Each pattern's matcher, and whether a member must match it or must not.
    matchers: Vec<(Matcher, bool)>,
    words: Words,
    alphabet: Vec<char>,
}

impl Product {
    fn new(set: &StringSet, worst: u8) -> Option<Self> {
        let patterns = set.matching.iter().chain(&set.not_matching);
        let parsed: Vec<_> = patterns.map(|pattern| regex_syntax::parse(pattern).ok()).collect::<Option<_>>()?;
        let matcher = |(place, pattern)| Some((Matcher::new(pattern)?, place < set.matching.len()));
        let mut alphabet = alphabet::representatives(&parsed, &set.except);
        alphabet.retain(|&c| readability(c) <= worst);
        let matchers = parsed.iter().enumerate().map(matcher).collect::<Option<_>>()?;
        Some(Self { matchers, words: Words::new(&set.except), alphabet })
    }

    fn start(&mut self) -> Option<State> {
        Some((self.matchers.iter_mut().map(|(matcher, _)| matcher.start()).collect::<Option<_>>()?, Some(0)))
    }

    /// The inner `None` says that no member starts this way.
    fn step(&mut self, state: &State, c: char) -> Option<Option<State>> {
        let mut next = Vec::with_capacity(state.0.len());
        for ((matcher, must_match), &progress) in self.matchers.iter_mut().zip(&state.0) {
            match (matcher.step(progress, c)?, *must_match) {
                (Progress::Hopeless, true) | (Progress::Matched, false) => return Some(None),
                (progress, _) => next.push(progress),
            }
        }
        Some(Some((next, self.words.step(state.1, c))))
    }

    fn accepts(&mut self, state: &State) -> Option<bool> {
        let mut all = !self.words.accepts(state.1);
        for ((matcher, must_match), &progress) in self.matchers.iter_mut().zip(&state.0) {
            all &= matcher.accepts(progress)? == *must_match;
        }
        Some(all)
    }
}

/// The states that can be reached, in order of their distance from the start.
#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
}

struct Node {
    accepts: bool,
    depth: u64,
    /// The last step of a shortest path to it.
    from: Option<(usize, char)>,
    /// Each neighbour once, with the most readable character that leads there.
    edges: Vec<(usize, char)>,
}

impl Graph {
    /// Stops early at a member of the right length. `None` if the budget ends first.
    fn explore(&mut self, product: &mut Product, set: &StringSet) -> Option<Option<String>> {
        let start = product.start()?;
        self.nodes.push(Node { accepts: product.accepts(&start)?, depth: 0, from: None, edges: Vec::new() });
        let (mut states, mut numbers) = (vec![start.clone()], HashMap::from([(start, 0)]));
        let (alphabet, mut current) = (product.alphabet.clone(), 0);
        while let Some(&Node { accepts, depth, .. }) = self.nodes.get(current) {
            if accepts && depth >= set.shortest {
                return Some(Some(self.shortest_path(current)));
            }
            if states.len() > MAX_STATES || current * alphabet.len() > MAX_STEPS {
                return None;
            }
            let mut edges = Vec::new();
            for &c in alphabet.iter().filter(|_| depth < set.longest) {
                let Some(next) = product.step(&states[current], c)? else { continue };
                let number = *numbers.entry(next.clone()).or_insert(states.len());
                if number == states.len() {
                    let accepts = product.accepts(&next)?;
                    self.nodes.push(Node { accepts, depth: depth + 1, from: Some((current, c)), edges: Vec::new() });
                    states.push(next);
                }
                edges.push((number, c));
            }
            edges.sort_by_key(|edge| edge.0);
            edges.dedup_by_key(|edge| edge.0);
            self.nodes[current].edges = edges;
            current += 1;
        }
        Some(None)
    }

    fn shortest_path(&self, end: usize) -> String {
        let steps = std::iter::successors(self.nodes[end].from, |&(node, _)| self.nodes[node].from);
        steps.map(|(_, c)| c).collect::<Vec<_>>().into_iter().rev().collect()
    }

    /// The sets of nodes after 0, 1, 2… characters repeat sooner or later, so even a huge length is settled quickly.
    fn path_of_length(&self, shortest: u64, longest: u64) -> Search {
        if !self.nodes.iter().any(|node| node.accepts) {
            return Search::Empty;
        }
        let (mut layers, mut seen, mut layer, mut steps) = (Vec::new(), HashMap::new(), vec![0], 0);
        let repeats_from = loop {
            if let Some(&first) = seen.get(&layer) {
                break first;
            }
            let length = layers.len() as u64;
            let mut next: Vec<usize> =
                layer.iter().flat_map(|&node| &self.nodes[node].edges).map(|edge| edge.0).collect();
            let end = self.accepting(&layer).filter(|_| length >= shortest);
            seen.insert(layer.clone(), length);
            layers.push(layer);
            steps += next.len();
            match end {
                Some(end) => return self.spell(end, length, |length| &layers[length as usize]),
                None if length == longest => return Search::Empty,
                None if steps > MAX_LENGTH_STEPS => return Search::Undecided,
                None => {}
            }
            next.sort_unstable();
            next.dedup();
            layer = next;
        };
        let period = layers.len() as u64 - repeats_from;
        let layer = |length: u64| -> &Vec<usize> {
            &layers[length.checked_sub(repeats_from).map_or(length, |past| repeats_from + past % period) as usize]
        };
        let mut lengths = (shortest..=longest).take(layers.len());
        match lengths.find_map(|length| Some((self.accepting(layer(length))?, length))) {
            Some((end, length)) => self.spell(end, length, layer),
            None => Search::Empty,
        }
    }

    fn accepting(&self, layer: &[usize]) -> Option<usize> {
        layer.iter().copied().find(|&node| self.nodes[node].accepts)
    }

    /// Walks back from `end` through the layers.
    fn spell<'a>(&self, mut end: usize, length: u64, layer: impl Fn(u64) -> &'a Vec<usize>) -> Search {
        let (mut text, mut steps) = (Vec::new(), 0);
        for before in (0..length).rev().map(layer) {
            steps += before.len();
            if length > LONGEST_WITNESS || steps > MAX_LENGTH_STEPS {
                return Search::Exists;
            }
            let ways = before.iter().filter_map(|&node| {
                let edges = &self.nodes[node].edges;
                edges.binary_search_by_key(&end, |edge| edge.0).ok().map(|found| (node, edges[found].1))
            });
            let Some((node, c)) = ways.min_by_key(|way| readability(way.1)) else { return Search::Exists };
            text.push(c);
            end = node;
        }
        Search::Found(Value::Text(text.into_iter().rev().collect()))
    }
}
