//! The distribution of a column's numbers, in bounded memory and whatever their order.
//!
//! A number's bucket is the number rounded to 8 significant bits: exact for whole numbers up to 256, and otherwise
//! within 0.4%. That takes an addition and a shift, where a quantile sketch would need a logarithm for each value.

use std::cell::RefCell;

use foldhash::HashMap;

use super::PERCENTILES;

/// The bits of a float that its bucket leaves out. The rest are its sign, its exponent and 7 bits of its fraction.
const DROPPED_BITS: u32 = 45;
const BUCKETS: usize = 1 << (u64::BITS - DROPPED_BITS);

#[derive(Debug, Clone, Default)]
pub struct Histogram(HashMap<u32, u64>);

impl Histogram {
    /// Leaves out NaN and the infinities.
    pub fn of(numbers: impl Iterator<Item = f64>) -> Self {
        // A count for every bucket is far quicker than a hash table. All are 0 between calls.
        thread_local!(static COUNTS: RefCell<Vec<u32>> = RefCell::new(vec![0; BUCKETS]));
        COUNTS.with_borrow_mut(|counts| {
            let mut used = Vec::new();
            numbers.filter(|number| number.is_finite()).for_each(|number| {
                let bucket = ((number.to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS) as usize;
                if counts[bucket] == 0 {
                    used.push(bucket);
                }
                counts[bucket] += 1;
            });
            Histogram(
                used.into_iter().map(|bucket| (bucket as u32, std::mem::take(&mut counts[bucket]).into())).collect(),
            )
        })
    }

    pub fn merge(&mut self, other: Histogram) {
        for (bucket, count) in other.0 {
            *self.0.entry(bucket).or_default() += count;
        }
    }

    /// `None` if there are no numbers.
    pub fn percentiles(&self) -> Option<Vec<f64>> {
        let number = |bucket: u32| f64::from_bits(u64::from(bucket) << DROPPED_BITS);
        let mut buckets: Vec<(f64, u64)> = self.0.iter().map(|(bucket, count)| (number(*bucket), *count)).collect();
        buckets.sort_by(|one, other| one.0.total_cmp(&other.0));
        let total: u64 = self.0.values().sum();
        let (mut percentiles, mut so_far) = (Vec::with_capacity(PERCENTILES), 0);
        for (number, count) in buckets {
            so_far += count;
            // The hundredths whose middle lies among the numbers so far.
            let reached = (so_far as f64 / total as f64 * PERCENTILES as f64 - 0.5).ceil() as usize;
            percentiles.resize(reached, three_digits(number));
        }
        (total > 0).then_some(percentiles)
    }
}

/// More digits would only show the rounding of the bucket. Adding zero turns -0.0 into 0.0.
fn three_digits(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number).clamp(f64::MIN, f64::MAX) + 0.0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn small_whole_numbers_are_kept_exactly() {
        let expected: Vec<f64> = (-50..50).map(f64::from).collect();
        assert_eq!(Histogram::of(expected.iter().rev().copied()).percentiles(), Some(expected));
        assert_eq!(Histogram::of([f64::NAN, f64::INFINITY].into_iter()).percentiles(), None);
        assert_eq!(Histogram::of([f64::MAX].into_iter()).percentiles(), Some(vec![f64::MAX; PERCENTILES]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Default::default() })]

        #[test]
        fn percentiles_are_within_one_percent_however_the_numbers_are_split(
            mut numbers in prop::collection::vec(-1e9..1e9_f64, 101..=101), cut in 0..101_usize
        ) {
            let mut histogram = Histogram::of(numbers[cut..].iter().copied());
            histogram.merge(Histogram::of(numbers[..cut].iter().copied()));
            numbers.sort_by(f64::total_cmp);
            let percentiles = histogram.percentiles().unwrap();
            prop_assert_eq!(percentiles.len(), PERCENTILES);
            for (rank, found) in percentiles.into_iter().enumerate() {
                let exact = numbers[(2 * rank + 1) * numbers.len() / 200];
                prop_assert!((found - exact).abs() <= exact.abs() * 0.01, "{found} for {exact}");
            }
        }
    }
}
