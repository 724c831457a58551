//! What is usual: the range that a baseline's days span, widened by how much they differ from each other.
//!
//! Every threshold of drift is in this file. docs/guides/drift.md explains them, and `bench/drift.py` measures them.

/// With fewer days than a week, a baseline shows too little of what is usual, so wider defaults apply.
const ENOUGH_DAYS: usize = 7;
/// From this many days on, the most extreme at each end are left out, so that one bad day does not hide the next.
const DAYS_WITH_OUTLIERS: usize = 14;

/// A share must move by this much on the scale of [`angle`]: from 50% to 60%, or from 10% to 17%.
const LEAST_ANGLE: f64 = 0.1;
const LEAST_ANGLE_WITH_FEW_DAYS: f64 = 0.2;
/// It must also move by two points, since a profile tells shares only to the nearest point.
const LEAST_POINTS: f64 = 0.02;
/// The standard errors of sampling that a share may be off by. Hundreds of shares are tested in each run.
const STANDARD_ERRORS: f64 = 4.0;
/// The standard errors that a month of days spans by sampling alone.
const SPAN_OF_SAMPLING: f64 = 3.0;
/// However wild the baseline, its variation widens the range by no more than this angle.
const MOST_LEARNT_ANGLE: f64 = 0.35;

/// The factor by which a row count may lie outside its range, at least.
const LEAST_ROW_FACTOR: f64 = 1.2;
const LEAST_ROW_FACTOR_WITH_FEW_DAYS: f64 = 1.5;
/// Row counts that are this factor apart may be two kinds of day, such as weekdays and weekends.
const GAP_BETWEEN_KINDS_OF_DAY: f64 = 1.5;

/// A number may move by this part of itself, which is more than a profile rounds it by.
const LEAST_MOVE: f64 = 0.02;
const LEAST_MOVE_WITH_FEW_DAYS: f64 = 0.1;

/// A range, with both of its ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// The range of the days' values without `outliers` at each end, if there are enough days to tell them.
    pub fn of(days: &[f64], outliers: usize) -> Self {
        let kept = without_outliers(days, outliers);
        Range { low: kept[0], high: kept[kept.len() - 1] }
    }
}

fn without_outliers(days: &[f64], outliers: usize) -> Vec<f64> {
    let mut sorted = days.to_vec();
    sorted.sort_by(f64::total_cmp);
    let left_out = outliers.min(days.len() / DAYS_WITH_OUTLIERS);
    sorted[left_out..days.len() - left_out].to_vec()
}

/// The lower middle value, which is one that a day really had. `days` is not empty.
pub fn median(days: &[f64]) -> f64 {
    without_outliers(days, 0)[(days.len() - 1) / 2]
}

/// On this scale a share's sampling error is the same everywhere, so that one threshold serves 1% and 50% alike.
fn angle(share: f64) -> f64 {
    share.clamp(0.0, 1.0).sqrt().asin()
}

/// Judges shares of one column: of its nulls, of one of its values, or of its numbers up to some point.
pub struct Shares {
    /// The standard errors, as angles, of a usual day's shares and of today's.
    error_of_a_day: f64,
    error_of_today: f64,
    /// How many times the days' own variation a share may lie beyond them.
    variations: f64,
    outliers: usize,
}

impl Shares {
    /// `days` and `today` are the numbers of values that the shares are of. None is 0.
    pub fn of_values(days: &[f64], today: u64) -> Self {
        let error = |values: f64| 0.5 / values.sqrt();
        Shares {
            error_of_a_day: error(median(days)),
            error_of_today: error(today as f64),
            variations: 2.0,
            outliers: 1,
        }
    }

    /// Nulls come in bursts: most days have few, and some have many times as many.
    pub fn of_nulls(days: &[f64], today: u64) -> Self {
        Shares { variations: 3.0, outliers: 2, ..Self::of_values(days, today) }
    }

    /// The shares that are no drift, given each day's.
    pub fn allowed(&self, days: &[f64]) -> Range {
        let seen = Range::of(days, self.outliers);
        let (low, high) = (angle(seen.low), angle(seen.high));
        let variation = (high - low - SPAN_OF_SAMPLING * self.error_of_a_day).max(0.0);
        let error = self.error_of_today.hypot(self.error_of_a_day / (days.len() as f64).sqrt());
        let least = if days.len() < ENOUGH_DAYS { LEAST_ANGLE_WITH_FEW_DAYS } else { LEAST_ANGLE };
        let margin = least.max(STANDARD_ERRORS * error + MOST_LEARNT_ANGLE.min(self.variations * variation));
        let share = |angle: f64| angle.clamp(0.0, std::f64::consts::FRAC_PI_2).sin().powi(2);
        Range {
            low: share(low - margin).min(seen.low - LEAST_POINTS),
            high: share(high + margin).max(seen.high + LEAST_POINTS),
        }
    }

    /// How far apart two distributions of these sizes may be by sampling alone, in shares.
    pub fn sampling_distance(&self) -> f64 {
        STANDARD_ERRORS * self.error_of_today.hypot(self.error_of_a_day)
    }
}

/// How far a number may move without counting as moved. `wander` is the span of the days' own centres.
pub fn slack(number: f64, wander: f64, days: usize) -> f64 {
    let least = if days < ENOUGH_DAYS { LEAST_MOVE_WITH_FEW_DAYS } else { LEAST_MOVE };
    (least * number.abs()).max(wander / 2.0)
}

/// The row counts that are no drift: one range, or one for each kind of day.
pub fn allowed_rows(days: &[f64]) -> Vec<Range> {
    // Row counts differ by factors, so they are compared as logarithms.
    let logs = without_outliers(&days.iter().map(|rows| rows.ln_1p()).collect::<Vec<_>>(), 1);
    let whole = Range::of(&logs, 0);
    let mut kinds: Vec<Range> =
        logs.chunk_by(|one, next| next - one < GAP_BETWEEN_KINDS_OF_DAY.ln()).map(|kind| Range::of(kind, 0)).collect();
    let variation = |kinds: &[Range]| kinds.iter().map(|kind| kind.width()).sum::<f64>();
    // Days that vary more than the gaps between them are just irregular, and so are days that all differ.
    let is_irregular = kinds.windows(2).any(|pair| pair[1].low - pair[0].high < variation(&kinds));
    if is_irregular || days.len() < ENOUGH_DAYS || kinds.len() > 3 {
        kinds = vec![whole];
    }
    let least = if days.len() < ENOUGH_DAYS { LEAST_ROW_FACTOR_WITH_FEW_DAYS } else { LEAST_ROW_FACTOR };
    // The range of a few days falls further short of all that is usual.
    let learnt = variation(&kinds) * (0.5 + 2.0 / days.len().max(ENOUGH_DAYS) as f64);
    let widen = |kind: &Range| {
        let by_chance = 2.0 / kind.low.exp().sqrt();
        let margin = least.ln().max(learnt);
        Range {
            low: (kind.low - margin.max(by_chance)).exp_m1().max(kind.low.exp_m1().min(1.0)).ceil(),
            high: (kind.high + margin.max(2.0 / kind.high.exp().sqrt())).exp_m1().floor(),
        }
    };
    kinds.iter().map(widen).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn passes(days: &[f64], rows: f64) -> bool {
        allowed_rows(days).iter().any(|range| range.contains(rows))
    }

    #[test]
    fn weekends_do_not_excuse_half_a_weekday() {
        let days = [1000.0, 1040.0, 980.0, 1010.0, 950.0, 210.0, 190.0].repeat(4);
        assert_eq!([1100.0, 180.0, 500.0, 2000.0].map(|rows| passes(&days, rows)), [true, true, false, false]);
    }

    #[test]
    fn one_bad_day_in_the_baseline_does_not_hide_the_next() {
        let mut days = vec![0.01; 20];
        days[19] = 0.5;
        assert!(!Shares::of_nulls(&[1000.0], 1000).allowed(&days).contains(0.5));
    }

    #[test]
    fn a_small_table_may_vary_more_than_a_large_one() {
        let allows = |rows: u64| Shares::of_values(&[rows as f64], rows).allowed(&[0.5; 10]).contains(0.7);
        assert_eq!([allows(30), allows(3000)], [true, false]);
    }

    #[test]
    fn no_rows_are_drift_unless_they_are_usual() {
        assert_eq!([passes(&[2.0; 7], 0.0), passes(&[0.0; 7], 0.0)], [false, true]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_median_day_is_never_drift(counts in prop::collection::vec(0..5000_u32, 1..31)) {
            let days: Vec<f64> = counts.into_iter().map(f64::from).collect();
            prop_assert!(passes(&days, median(&days)));
            let shares: Vec<f64> = days.iter().map(|count| count / 5000.0).collect();
            prop_assert!(Shares::of_nulls(&[5000.0], 5000).allowed(&shares).contains(median(&shares)));
        }
    }
}
