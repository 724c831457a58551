//! What every row of one file is held to.

use std::collections::HashSet;

use super::layout::Layout;
use super::syntax::Syntax;
use crate::data::formats::file::ReadOptions;

pub struct RowShape {
    pub syntax: Syntax,
    /// For each cell of a record, whether it is padding: no name and no values, as a trailing delimiter makes.
    pub is_padding: Vec<bool>,
    /// The names of the other columns.
    pub names: Vec<String>,
    /// For each name, whether the contract declares that column as text.
    pub is_text: Vec<bool>,
    pub null_values: Vec<String>,
    /// The first rows show that the writer does not put quotes around every cell.
    pub has_bare_cells: bool,
    /// The user has said that quotes are quotes, so a cell of many lines raises no doubt.
    pub is_quote_pinned: bool,
    pub has_header: bool,
    pub footer_lines: u64,
    pub is_encoding_known: bool,
    /// A worksheet's rows end at their last value.
    pub is_worksheet: bool,
    /// The file shows signs of having been saved from a spreadsheet.
    pub is_from_spreadsheet: bool,
}

impl RowShape {
    pub fn new(layout: &Layout, options: &ReadOptions) -> Self {
        let is_empty = |cells: &[String], at: usize| cells.get(at).is_none_or(|cell| cell.trim().is_empty());
        let is_padding: Vec<bool> = (0..layout.names.len())
            .map(|at| is_empty(&layout.names, at) && layout.rows.iter().all(|row| is_empty(&row.cells, at)))
            .collect();
        let named = layout.names.iter().zip(&is_padding).filter(|(_, is_padding)| !**is_padding);
        let names: Vec<String> = named.map(|(name, _)| name.clone()).collect();
        let loose = |name: &String| name.trim().to_lowercase();
        let texts: HashSet<String> = options.text_columns.iter().map(loose).collect();
        RowShape {
            syntax: layout.syntax,
            is_padding,
            is_text: names.iter().map(|name| texts.contains(&loose(name))).collect(),
            names,
            null_values: options.csv.null_values.clone(),
            has_bare_cells: layout.rows.iter().any(|row| row.has_bare_cell),
            is_quote_pinned: options.csv.quote.is_some(),
            has_header: options.csv.has_header(),
            footer_lines: options.csv.skip_footer.unwrap_or(0),
            is_encoding_known: false,
            is_worksheet: false,
            is_from_spreadsheet: false,
        }
    }

    /// The cells of a record, padding included.
    pub fn width(&self) -> usize {
        self.is_padding.len()
    }

    pub fn padding_columns(&self) -> usize {
        self.width() - self.names.len()
    }
}
