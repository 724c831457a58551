//! Rows as CSV or JSON Lines, spelt as the contract pins, so that the output meets the contract too.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Field, Fields};

use super::quoting::{NeedsQuotes, Quoting};
use crate::contract::{CsvOptions, DateFormat, Table, Type, Zone};
use crate::data::{UNTYPED, values};

#[derive(Clone, Default)]
pub struct TextStyle {
    pub csv: CsvOptions,
    /// The date format and timezone of each column that pins one, by name.
    formats: HashMap<String, (DateFormat, Zone)>,
    /// The columns in which `""` is null.
    not_text: HashSet<String>,
    /// The contract's columns, in the order by which a file without a header is read.
    column_order: Vec<String>,
    /// Cells are as some file had them, so `NA` stands for null and is not put in quotes.
    keeps_null_marks: bool,
    /// Whether to put `'` before what a spreadsheet would run as a formula. Only reports do: data is never altered.
    pub defuses_formulas: bool,
}

impl TextStyle {
    pub fn of(table: &Table) -> Self {
        let formats = table.columns.iter().filter_map(|column| {
            Some((column.data_name().into(), (column.date_format.clone()?, column.zone(table.zone()))))
        });
        let not_text =
            table.columns.iter().filter(|column| !matches!(column.domain.ty, Type::String | Type::Binary | Type::Any));
        let not_text = not_text.map(|column| column.data_name().into()).collect();
        let column_order = table.columns.iter().map(|column| column.data_name().into()).collect();
        TextStyle { csv: table.csv.clone(), formats: formats.collect(), not_text, column_order, ..TextStyle::default() }
    }

    pub fn of_quarantine(table: &Table) -> Self {
        TextStyle { keeps_null_marks: true, ..TextStyle::of(table) }
    }

    /// Whether a CSV file of these columns gets a header. Under `header: false` it does only if their positions would
    /// mislead, as with the columns that a quarantine file adds.
    pub fn needs_header(&self, fields: &Fields) -> bool {
        let name_at = |at: usize| self.column_order.get(at).cloned().unwrap_or_else(|| CsvOptions::numbered_column(at));
        self.csv.has_header() || fields.iter().enumerate().any(|(at, field)| *field.name() != name_at(at))
    }

    pub fn of_report() -> Self {
        TextStyle { defuses_formulas: true, ..TextStyle::default() }
    }

    /// A date, time or timestamp in its column's own format, if it has one that loses nothing.
    fn pinned_date(&self, field: &Field, array: &dyn Array, row: usize) -> Option<String> {
        let (format, zone) = self.formats.get(field.name())?;
        if !array.data_type().is_temporal() {
            return None;
        }
        let has_no_zone = matches!(array.data_type(), DataType::Timestamp(_, None));
        let (value, zone) = (values::value(array, row)?, if has_no_zone { Zone::UTC } else { *zone });
        let ty = crate::data::typing::stored::contract_type(array.data_type())?;
        // A format without seconds must not drop them.
        format.spell(&value, zone).filter(|text| format.read(text, ty, zone).as_ref() == Some(&value))
    }

    pub fn cell<'a>(&self, field: &Field, array: &'a dyn Array, row: usize) -> Option<Cow<'a, str>> {
        Some(match array.data_type() {
            _ if array.is_null(row) => return None,
            DataType::Utf8View => array.as_string_view().value(row).into(),
            DataType::Utf8 => array.as_string::<i32>().value(row).into(),
            integer if integer.is_integer() => values::ticks(array, row)?.to_string().into(),
            number if number.is_numeric() && self.csv.decimal == Some(b',') => {
                values::text(array, row)?.replace('.', ",").into()
            }
            _ => self.pinned_date(field, array, row).or_else(|| values::text(array, row))?.into(),
        })
    }

    pub fn json_cell(&self, field: &Field, array: &dyn Array, row: usize) -> String {
        match self.pinned_date(field, array, row) {
            Some(number) if self.formats[field.name()].0.is_epoch() => number,
            Some(text) => serde_json::Value::from(text).to_string(),
            // A line break in JSON is only layout.
            None if field.metadata().contains_key(UNTYPED) => {
                values::text(array, row).map_or("null".into(), |json| json.replace(['\n', '\r'], " "))
            }
            None => values::json(array, row).replace(['\n', '\r'], " "),
        }
    }

    pub fn csv_line<'a>(
        &self,
        quoting: &Quoting,
        cells: impl ExactSizeIterator<Item = Option<Cow<'a, str>>>,
        out: &mut String,
    ) -> Result<(), NeedsQuotes> {
        let is_only_cell = cells.len() == 1;
        for (position, cell) in cells.enumerate() {
            if position > 0 {
                out.push_str(&quoting.delimiter);
            }
            let Some(mut text) = cell else { continue };
            if self.defuses_formulas
                && text.starts_with(['=', '+', '-', '@', '\t', '\r'])
                && text.parse::<f64>().is_err()
            {
                text = format!("'{text}").into();
            }
            // Quotes tell the empty string from null, and the text `NA` from a mark for null.
            let is_ambiguous = text.is_empty()
                || (is_only_cell && text.trim().is_empty())
                || (!self.keeps_null_marks && self.csv.null_values.iter().any(|null| *null == text));
            quoting.push(&text, position == 0, is_ambiguous, out)?;
        }
        out.push('\n');
        Ok(())
    }

    pub fn csv(&self, quoting: &Quoting, batch: &RecordBatch) -> Result<String, NeedsQuotes> {
        let mut out = String::new();
        let fields = batch.schema_ref().fields();
        let visible_null = fields.iter().enumerate().find_map(|(position, field)| {
            Some((position * quoting.delimiter.len(), quoting.visible_null(!self.not_text.contains(field.name()))?))
        });
        for row in 0..batch.num_rows() {
            let cells = fields.iter().zip(batch.columns()).map(|(field, array)| self.cell(field, array, row));
            let start = out.len();
            self.csv_line(quoting, cells, &mut out)?;
            // Readers take a row with nothing in it for a blank line if it has one cell, and for padding at the end.
            let is_empty = out.len() - start == fields.len().saturating_sub(1) * quoting.delimiter.len() + 1;
            let could_vanish = is_empty && (fields.len() == 1 || row + 1 == batch.num_rows());
            if could_vanish && let Some((offset, null)) = &visible_null {
                out.insert_str(start + offset, null);
            }
        }
        Ok(out)
    }

    pub fn json_lines(&self, batch: &RecordBatch) -> String {
        let fields = batch.schema_ref().fields();
        let keys: Vec<String> =
            fields.iter().map(|field| serde_json::Value::from(field.name().as_str()).to_string()).collect();
        let mut out = String::new();
        for row in 0..batch.num_rows() {
            out.push('{');
            for (position, (field, array)) in fields.iter().zip(batch.columns()).enumerate() {
                out.extend([
                    if position > 0 { "," } else { "" },
                    &keys[position],
                    ":",
                    &self.json_cell(field, array, row),
                ]);
            }
            out.push_str("}\n");
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(style: &TextStyle, cells: &[Option<&str>]) -> String {
        let mut out = String::new();
        style
            .csv_line(&Quoting::new(&style.csv, b','), cells.iter().map(|cell| cell.map(Cow::from)), &mut out)
            .unwrap();
        out
    }

    #[test]
    fn a_cell_is_quoted_only_where_it_would_be_misread() {
        let cells = [Some("plain"), None, Some(""), Some("a,b"), Some("say \"x\""), Some("two\nlines")];
        assert_eq!(line(&TextStyle::default(), &cells), "plain,,\"\",\"a,b\",\"say \"\"x\"\"\",\"two\nlines\"\n");
    }

    #[test]
    fn a_formula_is_defused_in_a_report_and_never_in_data() {
        let cells = [Some("=1+1"), Some("-5"), Some("@x")];
        assert_eq!(line(&TextStyle::of_report(), &cells), "'=1+1,-5,'@x\n");
        assert_eq!(line(&TextStyle::default(), &cells), "=1+1,-5,@x\n");
    }
}
