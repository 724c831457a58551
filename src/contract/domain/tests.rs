//! The search for values, against trying every value of a small type.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::contract::Zone;

const INT8: Type = Type::Integer { signed: true, bits: 8 };

fn small_integers() -> impl Strategy<Value = Domain> {
    let literal = |number: i32| Literal::bound(&number.to_string(), INT8, Zone::UTC).unwrap();
    let bound = move || proptest::option::weighted(0.4, (-140..140).prop_map(literal));
    let step = proptest::option::of((1..9).prop_map(literal));
    let forbidden = proptest::collection::vec((-5..5).prop_map(literal), 0..4);
    (bound(), bound(), bound(), bound(), step, forbidden).prop_map(
        |(minimum, exclusive_minimum, maximum, exclusive_maximum, multiple_of, forbidden)| Domain {
            ty: INT8,
            minimum,
            exclusive_minimum,
            maximum,
            exclusive_maximum,
            multiple_of,
            forbidden,
            ..Domain::default()
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_breaking_integer_is_found_exactly_when_there_is_one(domain in small_integers(), other in small_integers()) {
        let values: Vec<Value> = (-128..128).map(|n: i32| Value::Exact(n.into())).filter(|n| domain.admits(n)).collect();
        prop_assert_eq!(is_provably_empty(&domain), values.is_empty());
        for rule in other.rules() {
            match find(&domain, Some(rule), &[]) {
                Search::Found(value) => prop_assert!(domain.admits(&value) && !rule.admits(&value)),
                search => {
                    prop_assert_eq!(search, Search::Empty);
                    prop_assert!(values.iter().all(|value| rule.admits(value)));
                }
            }
        }
    }
}

#[test]
fn patterns_are_compared_by_the_strings_that_they_match() {
    let breaking = |own: &str, max_length: Option<u64>, other: &str| {
        let pattern = Some(Pattern::new(own).unwrap());
        let domain = Domain { ty: Type::String, pattern, max_length, ..Domain::default() };
        find(&domain, Some(ValueRule::Pattern(&Pattern::new(other).unwrap())), &[])
    };
    assert_eq!(breaking(r"^\d{3}$", None, "^[0-9]+$"), Search::Empty);
    assert_eq!(breaking("^a+$", None, "^a{1,3}$"), Search::Found(Value::Text("aaaa".into())));
    assert_eq!(breaking("^a+$", Some(3), "^a{1,3}$"), Search::Empty);
}
