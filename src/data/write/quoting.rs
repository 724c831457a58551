//! Writes a cell of delimited text so that it is read back as it was, under the contract's `csv:`.

use crate::contract::CsvOptions;

pub struct Quoting<'a> {
    pub delimiter: String,
    pins: &'a CsvOptions,
}

/// The contract pins `quote: none`, and the cell cannot be written without quotes.
#[derive(Debug, PartialEq, Eq)]
pub struct NeedsQuotes;

impl<'a> Quoting<'a> {
    pub fn new(pins: &'a CsvOptions, usual_delimiter: u8) -> Self {
        Quoting { delimiter: pins.delimiter.clone().unwrap_or_else(|| char::from(usual_delimiter).into()), pins }
    }

    /// An empty cell that keeps its row from being a blank line. It is null in any column, or in any but one of text.
    pub fn visible_null(&self, is_text: bool) -> Option<String> {
        match (self.pins.escape_character(), self.pins.quote_character()) {
            (Some(b'\\'), _) => Some("\\N".into()),
            (_, Some(quote)) if !is_text => Some(char::from(quote).to_string().repeat(2)),
            _ => None,
        }
    }

    /// `is_ambiguous` says that the text would be taken for null or for a blank line if it stood bare.
    pub fn push(&self, text: &str, starts_line: bool, is_ambiguous: bool, out: &mut String) -> Result<(), NeedsQuotes> {
        let (quote, escape) =
            (self.pins.quote_character().map(char::from), self.pins.escape_character().map(char::from));
        let is_comment = starts_line && self.pins.comment.as_ref().is_some_and(|prefix| text.starts_with(prefix));
        // The first character of a long delimiter is enough, since the next delimiter could complete it.
        let delimiter = self.delimiter.chars().next();
        let is_special = |c: char| matches!(c, '\n' | '\r') || [delimiter, quote, escape].contains(&Some(c));
        if !is_ambiguous && !is_comment && !text.contains(is_special) {
            out.push_str(text);
            return Ok(());
        }
        match (quote, escape) {
            (Some(quote), _) => {
                out.push(quote);
                for c in text.chars() {
                    out.extend((c == quote || Some(c) == escape).then_some(escape.unwrap_or(quote)));
                    out.push(c);
                }
                out.push(quote);
            }
            (None, _) if text.is_empty() => return Err(NeedsQuotes),
            (None, Some(escape)) => {
                for (at, c) in text.chars().enumerate() {
                    match c {
                        '\n' => out.extend([escape, 'n']),
                        '\r' => out.extend([escape, 'r']),
                        '\t' => out.extend([escape, 't']),
                        _ if is_special(c) || (at == 0 && is_comment) => out.extend([escape, c]),
                        _ => out.push(c),
                    }
                }
            }
            (None, None) => {
                let runs_into_delimiter = format!("{text}{}", self.delimiter).find(&self.delimiter) != Some(text.len());
                if is_comment || runs_into_delimiter || text.contains(['\n', '\r']) {
                    return Err(NeedsQuotes);
                }
                out.push_str(text);
            }
        }
        Ok(())
    }
}
