//! Rows as CSV or JSON Lines, spelt as the contract pins, so that the output meets the contract too.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Field};

use crate::contract::{CsvOptions, DateFormat, Table, Type, Zone};
use crate::data::{UNTYPED, values};

#[derive(Clone, Default)]
pub struct TextStyle {
    pub csv: CsvOptions,
    /// The date format and timezone of each column that pins one, by name.
    formats: HashMap<String, (DateFormat, Zone)>,
    /// The columns in which `""` is null.
    not_text: HashSet<String>,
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
        TextStyle { csv: table.csv.clone(), formats: formats.collect(), not_text, defuses_formulas: false }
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
        delimiter: u8,
        cells: impl ExactSizeIterator<Item = Option<Cow<'a, str>>>,
        out: &mut String,
    ) {
        let is_only_cell = cells.len() == 1;
        for (position, cell) in cells.enumerate() {
            if position > 0 {
                out.push(delimiter as char);
            }
            let Some(mut text) = cell else { continue };
            if self.defuses_formulas
                && text.starts_with(['=', '+', '-', '@', '\t', '\r'])
                && text.parse::<f64>().is_err()
            {
                text = format!("'{text}").into();
            }
            // Quotes tell the empty string from null.
            if text.is_empty()
                || (is_only_cell && text.trim().is_empty())
                || text.bytes().any(|byte| byte == delimiter || matches!(byte, b'"' | b'\n' | b'\r'))
            {
                out.extend(["\"", &text.replace('"', "\"\""), "\""]);
            } else {
                out.push_str(&text);
            }
        }
        out.push('\n');
    }

    pub fn csv(&self, delimiter: u8, batch: &RecordBatch) -> String {
        let mut out = String::new();
        let fields = batch.schema_ref().fields();
        let quotable = fields.iter().position(|field| self.not_text.contains(field.name()));
        for row in 0..batch.num_rows() {
            let cells = fields.iter().zip(batch.columns()).map(|(field, array)| self.cell(field, array, row));
            let start = out.len();
            self.csv_line(delimiter, cells, &mut out);
            // Readers take a row with nothing in it for a blank line if it has one cell, and for padding at the end.
            let could_vanish = out.len() - start == fields.len() && (fields.len() == 1 || row + 1 == batch.num_rows());
            if could_vanish && let Some(place) = quotable {
                out.insert_str(start + place, "\"\"");
            }
        }
        out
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
        style.csv_line(b',', cells.iter().map(|cell| cell.map(Cow::from)), &mut out);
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
