//! A shortcut for records that differ from an earlier one only in their values, as those from one program mostly do.

use std::ops::Range;

use arrow_buffer::Buffer;

use super::cursor::Cursor;
use super::members::Member;
use crate::data::grid::{Cell, CellWriter};

/// A template is given up once so many more records have missed it than have fitted it.
const PATIENCE: u32 = 16;

/// The keys and punctuation of a record that was well formed. Comparing them is quicker than parsing them.
pub struct Template {
    source: Buffer,
    /// The stretches of `source` around that record's values.
    gaps: Vec<Range<usize>>,
    /// For each value, its place among a row's cells, if it is wanted.
    places: Vec<Option<usize>>,
    misses_left: u32,
}

impl Template {
    /// `None` for a record that only the general parser reads.
    pub fn of(source: &Buffer, record: Range<usize>, places: Vec<Option<usize>>) -> Option<Self> {
        let gaps = Cursor::new(source, record).gaps()?;
        Some(Template { source: source.clone(), gaps, places, misses_left: PATIENCE })
    }

    /// Fills a row of null cells from a later record of the same source. It stays null if the record does not fit.
    #[inline]
    pub fn fills(&mut self, row: &mut [Cell], record: Range<usize>, writer: &mut CellWriter) -> bool {
        if self.misses_left == 0 {
            return false;
        }
        let fitted = Cursor::new(&self.source, record).each_value_between(&self.gaps, |position, found| {
            if let Some(place) = self.places[position] {
                row[place] = Member::new(Cell::NULL, found).value(writer);
            }
        });
        if fitted.is_some() {
            self.misses_left += 1;
        } else {
            self.misses_left -= 1;
            row.fill(Cell::NULL);
        }
        fitted.is_some()
    }
}
