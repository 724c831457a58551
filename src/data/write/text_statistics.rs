//! The least and greatest text of a Parquet column chunk, by which other readers skip it.
//!
//! The `parquet` crate would compare the text of every row, where a dictionary needs each value compared only once.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use parquet::file::statistics::Statistics;

/// The footer holds the bounds of every chunk, so longer ones are left out.
const LONGEST_BOUND: usize = 256;

#[derive(Default)]
pub struct TextStatistics {
    /// The least and the greatest.
    bounds: Option<(String, String)>,
    nulls: u64,
}

impl TextStatistics {
    /// `column` is `Utf8`, or a dictionary of that.
    pub fn add(&mut self, column: &ArrayRef) {
        self.nulls += column.logical_null_count() as u64;
        let Some(dictionary) = column.as_any_dictionary_opt() else {
            return column.as_string::<i32>().iter().flatten().for_each(|text| self.include(text));
        };
        let texts = dictionary.values().as_string::<i32>();
        if texts.is_empty() {
            return;
        }
        // A value may be left from rows that went to another file.
        let (mut is_used, keys) = (vec![false; texts.len()], dictionary.normalized_keys());
        match dictionary.keys().nulls() {
            None => keys.iter().for_each(|&key| is_used[key] = true),
            Some(nulls) => nulls.valid_indices().for_each(|row| is_used[keys[row]] = true),
        }
        texts
            .iter()
            .zip(is_used)
            .filter_map(|(text, is_used)| text.filter(|_| is_used))
            .for_each(|it| self.include(it));
    }

    fn include(&mut self, text: &str) {
        match &mut self.bounds {
            None => self.bounds = Some((text.into(), text.into())),
            Some((least, _)) if text < least.as_str() => text.clone_into(least),
            Some((_, greatest)) if text > greatest.as_str() => text.clone_into(greatest),
            Some(_) => {}
        }
    }

    pub fn finish(self) -> Statistics {
        let short = self.bounds.filter(|(least, greatest)| least.len().max(greatest.len()) <= LONGEST_BOUND);
        let (least, greatest) =
            short.map(|(least, greatest)| (least.as_str().into(), greatest.as_str().into())).unzip();
        Statistics::byte_array(least, greatest, None, Some(self.nulls), false)
    }
}
