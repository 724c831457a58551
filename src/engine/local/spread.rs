//! Where in the rows a rule's failures fall, kept in fixed space while the row count is still unknown.

use arrow_buffer::BooleanBuffer;

use crate::engine::outcome::SPREAD_BINS;

const MOST_BINS: u64 = 2048;

#[derive(Default, Clone)]
pub struct Spread {
    /// Each bin is two to this power rows long.
    shift: u32,
    bins: Vec<u64>,
}

impl Spread {
    pub fn add(&mut self, first_row: u64, failing_rows: &BooleanBuffer) {
        let end = first_row + failing_rows.len() as u64;
        while end >> self.shift >= MOST_BINS {
            self.bins = self.bins.chunks(2).map(|pair| pair.iter().sum()).collect();
            self.shift += 1;
        }
        self.bins.resize(self.bins.len().max((end >> self.shift) as usize + 1), 0);
        let mut row = first_row;
        while row < end {
            let bin = row >> self.shift;
            let next = end.min((bin + 1) << self.shift);
            self.bins[bin as usize] +=
                failing_rows.slice((row - first_row) as usize, (next - row) as usize).count_set_bits() as u64;
            row = next;
        }
    }

    pub fn finish(&self, rows: u64) -> Vec<u64> {
        let mut spread = vec![0; if self.bins.is_empty() { 0 } else { SPREAD_BINS }];
        for (bin, failures) in self.bins.iter().enumerate() {
            spread
                [((((bin as u64) << self.shift) * SPREAD_BINS as u64 / rows.max(1)) as usize).min(SPREAD_BINS - 1)] +=
                failures;
        }
        spread
    }
}
