//! The files of one table must agree on whether the day or the month comes first.

use std::collections::HashMap;

use super::bound::BoundFile;
use crate::contract::DateFormat;
use crate::contract::checklist::SlotId;
use crate::diagnostics::error::{Error, Result};

/// For each column, the first file that showed an order, and the format that it showed.
#[derive(Default)]
pub struct DateOrders(HashMap<SlotId, (String, &'static DateFormat)>);

impl DateOrders {
    /// Refuses a file that differs from an earlier one, since `02/05/2026` would be two dates in one column.
    pub fn add(&mut self, file: &BoundFile) -> Result<()> {
        for root in file.list.roots() {
            let Some((format, is_day_first)) = file.detected_date_format(root).and_then(with_order) else { continue };
            let (first_file, first) = self.0.entry(root).or_insert_with(|| (file.file.name.clone(), format));
            if with_order(first).is_some_and(|(_, was_day_first)| was_day_first != is_day_first) {
                let (own, other) = if is_day_first { ("day", "month") } else { ("month", "day") };
                return Err(Error::data(format!(
                    "{}: the column `{}` has the {own} first, and in {first_file} the {other}",
                    file.file.name, file.list.slots[root].path
                ))
                .help(format!(
                    "give it `format: '{}'` or `format: '{}'`, or check the files apart with --each",
                    first.text, format.text
                )));
            }
        }
        Ok(())
    }
}

/// The format and whether its day comes first, if it is one of those that are also written the other way round.
fn with_order(format: &'static DateFormat) -> Option<(&'static DateFormat, bool)> {
    match format.text.get(..5)? {
        "%d/%m" | "%d-%m" => Some((format, true)),
        "%m/%d" | "%m-%d" => Some((format, false)),
        _ => None,
    }
}
