//! Whether a column that has drifted is the old one times a constant, in all of its rows or in a part of them.

use super::numbers::{share_below, share_up_to};

/// The factors between common units. One of these is named in place of a measured factor that fits no better.
const ROUND_FACTORS: [f64; 13] = [10.0, 24.0, 60.0, 100.0, 1e3, 3600.0, 1e4, 6e4, 86400.0, 1e5, 1e6, 1e8, 1e9];
/// Smaller factors cannot be told from ordinary change.
const LEAST_FACTOR: f64 = 1.15;
const LEAST_FACTOR_OF_A_PART: f64 = 1.5;
/// Below this factor the old and the new numbers overlap, and a loose fit is easy to find by chance. So the fit must be
/// within these distances, in shares, however much the baseline's days differ.
const CLEAR_FACTOR: f64 = 5.0;
const CLOSE_FIT: f64 = 0.08;
const CLOSE_FIT_OF_A_PART: f64 = 0.05;
/// A scaling must leave no more than this part of the squared difference between the distributions.
const MOST_UNEXPLAINED: f64 = 0.2;
/// From this share of the rows on, it is the whole column.
const NEARLY_ALL: f64 = 0.9;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scaling {
    pub factor: f64,
    /// The share of the rows, unless it is all of them.
    pub part: Option<f64>,
}

#[derive(Clone, Copy)]
struct Fit {
    factor: f64,
    part: f64,
    /// What the scaling leaves unexplained: its sum of squares, and its greatest distance.
    squares: f64,
    distance: f64,
}

/// How today's percentiles differ from earlier ones.
struct Difference<'a> {
    found: &'a [f64],
    earlier: &'a [f64],
    /// Where the two are compared, and at each point the earlier share and how far today's is from it.
    points: Vec<f64>,
    before: Vec<f64>,
    observed: Vec<f64>,
}

/// The share of the numbers up to each point. Those within a profile's rounding of the point count as half.
fn shares_at(percentiles: &[f64], points: &[f64]) -> Vec<f64> {
    let share = |point: &f64| {
        let rounding = point.abs() * 0.015;
        share_below(percentiles, point - rounding).midpoint(share_up_to(percentiles, point + rounding))
    };
    points.iter().map(share).collect()
}

/// `found` and `usual` are percentiles, as each of `days` is. Sampling alone may put `by_chance` between two of them.
pub fn find(found: &[f64], usual: &[f64], days: &[&[f64]], by_chance: f64) -> Option<Scaling> {
    from_usual(found, usual, days, by_chance).or_else(|| from_one_day(found, days))
}

fn from_usual(found: &[f64], usual: &[f64], days: &[&[f64]], by_chance: f64) -> Option<Scaling> {
    let difference = Difference::new(found, usual);
    let measured = difference.best_fit(candidates(found, usual))?;
    let round = difference.best_fit(round_factors().filter(|factor| (0.6..1.6).contains(&(factor / measured.factor))));
    let best = round.filter(|round| round.squares <= 2.0 * measured.squares + 0.01).unwrap_or(measured);
    let between_days = days.iter().map(|day| greatest(&difference.moved(day))).fold(0.0, f64::max);
    difference.accept(best, by_chance.max(between_days))
}

/// Where the days differ much, today may be unlike the usual day even in the old unit, and yet be like one of them.
fn from_one_day(found: &[f64], days: &[&[f64]]) -> Option<Scaling> {
    let fits = days.iter().filter_map(|day| {
        let difference = Difference::new(found, day);
        Some((difference.best_fit(round_factors())?, difference))
    });
    let (best, difference) = fits.min_by(|one, other| one.0.squares.total_cmp(&other.0.squares))?;
    difference.accept(best, CLOSE_FIT)
}

fn round_factors() -> impl Iterator<Item = f64> {
    ROUND_FACTORS.into_iter().flat_map(|factor| [factor, 1.0 / factor])
}

impl<'a> Difference<'a> {
    fn new(found: &'a [f64], earlier: &'a [f64]) -> Self {
        let points = [found, earlier].concat();
        let before = shares_at(earlier, &points);
        let mut difference = Difference { found, earlier, points, before, observed: Vec::new() };
        difference.observed = difference.moved(found);
        difference
    }

    fn moved(&self, percentiles: &[f64]) -> Vec<f64> {
        shares_at(percentiles, &self.points).iter().zip(&self.before).map(|(after, before)| after - before).collect()
    }

    /// Scaling a part of the rows moves each share by that part of what scaling all of them would.
    fn fit(&self, factor: f64) -> Fit {
        let mut scaled: Vec<f64> = self.earlier.iter().map(|number| number * factor).collect();
        scaled.sort_by(f64::total_cmp);
        let if_all = self.moved(&scaled);
        let part = (dot(&self.observed, &if_all) / dot(&if_all, &if_all).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        let left: Vec<f64> =
            self.observed.iter().zip(&if_all).map(|(observed, if_all)| observed - part * if_all).collect();
        Fit { factor, part, squares: dot(&left, &left), distance: greatest(&left) }
    }

    fn best_fit(&self, factors: impl IntoIterator<Item = f64>) -> Option<Fit> {
        factors.into_iter().map(|factor| self.fit(factor)).min_by(|one, other| one.squares.total_cmp(&other.squares))
    }

    /// The fit's scaling, if it explains the difference. A clear factor may miss by `leeway`.
    fn accept(&self, fit: Fit, leeway: f64) -> Option<Scaling> {
        let is_whole = fit.part >= NEARLY_ALL;
        let (least_factor, close_fit) =
            if is_whole { (LEAST_FACTOR, CLOSE_FIT) } else { (LEAST_FACTOR_OF_A_PART, CLOSE_FIT_OF_A_PART) };
        let size = fit.factor.max(1.0 / fit.factor);
        let is_a_change = if fit.factor < 0.0 { is_whole } else { size >= least_factor };
        let tolerance = if size < CLEAR_FACTOR { close_fit } else { close_fit.max(leeway) };
        let explains = is_a_change
            && fit.squares <= MOST_UNEXPLAINED * dot(&self.observed, &self.observed)
            && fit.distance <= tolerance
            && !is_one_new_number(self.found, self.earlier, fit.part);
        let part = (!is_whole).then(|| ((fit.part * 20.0).round() / 20.0).max(0.05));
        explains.then_some(Scaling { factor: fit.factor, part })
    }
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// Whether the changed `part` is mostly one number, as a placeholder such as 9999 is, where the usual numbers vary.
fn is_one_new_number(found: &[f64], usual: &[f64], part: f64) -> bool {
    let share = |numbers: &[f64], number: f64| share_up_to(numbers, number) - share_below(numbers, number);
    let gained = found.iter().map(|&number| share(found, number) - share(usual, number)).fold(0.0, f64::max);
    let commonest = usual.iter().map(|&number| share(usual, number)).fold(0.0, f64::max);
    gained > part * (commonest + 0.5)
}

fn greatest(differences: &[f64]) -> f64 {
    differences.iter().fold(0.0, |greatest, difference| difference.abs().max(greatest))
}

/// The scaled rows have the usual middle size times the factor, and that is among today's numbers.
fn candidates(found: &[f64], usual: &[f64]) -> Vec<f64> {
    let sizes = |numbers: &[f64]| {
        let mut sizes: Vec<f64> = numbers.iter().map(|number| number.abs()).filter(|size| *size > 0.0).collect();
        sizes.sort_by(f64::total_cmp);
        sizes
    };
    let usual = sizes(usual);
    let Some(middle) = usual.get(usual.len() / 2) else { return Vec::new() };
    let mut factors: Vec<f64> =
        sizes(found).into_iter().map(|size| size / middle).filter(|factor| factor.is_normal()).collect();
    factors.dedup();
    factors.push(-1.0);
    factors
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(change: impl Fn(usize, f64) -> f64) -> Option<Scaling> {
        let usual: Vec<f64> = (0..100).map(|rank| 20.0 + f64::from(rank) * 0.6).collect();
        let mut found: Vec<f64> = usual.iter().enumerate().map(|(rank, number)| change(rank, *number)).collect();
        found.sort_by(f64::total_cmp);
        find(&found, &usual, &[&usual], 0.15)
    }

    #[test]
    fn a_factor_is_found_in_all_rows_or_in_some() {
        assert_eq!(after(|_, number| number * 100.0), Some(Scaling { factor: 100.0, part: None }));
        assert_eq!(after(|_, number| -number), Some(Scaling { factor: -1.0, part: None }));
        let fifth = after(|rank, number| if rank % 5 == 2 { number / 60.0 } else { number });
        assert_eq!(fifth, Some(Scaling { factor: 1.0 / 60.0, part: Some(0.2) }));
        assert!((after(|_, number| number * 2.54).unwrap().factor - 2.54).abs() < 0.03);
    }

    #[test]
    fn other_changes_are_not_called_a_change_of_unit() {
        assert_eq!(after(|_, number| number + 100.0), None);
        assert_eq!(after(|_, _| 0.0), None);
        assert_eq!(after(|rank, number| if rank % 5 == 0 { 9999.0 } else { number }), None);
        assert_eq!(after(|rank, number| if rank % 5 == 0 { 0.0 } else { number }), None);
        assert_eq!(after(|_, number| number + 30.0), None);
    }
}
