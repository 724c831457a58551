//! The `csv:` section of a contract: how its text files are laid out and spelt.

use super::diagnostics::Invalid;
use crate::diagnostics::text::squash;

/// The most bytes that a delimiter or a comment prefix may have.
pub const MAX_MARK_BYTES: usize = 15;

/// What a contract or a flag pins about text files. What is `None` is detected, or has its usual value.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct CsvOptions {
    pub delimiter: Option<String>,
    pub quote: Option<Quote>,
    /// The character that makes the next one literal.
    pub escape: Option<u8>,
    /// What a line starts with if it is no row.
    pub comment: Option<String>,
    pub decimal: Option<u8>,
    /// The canonical name of a WHATWG encoding.
    pub encoding: Option<String>,
    /// Without a header, columns are taken in the contract's order.
    pub header: Option<bool>,
    pub skip_rows: Option<u64>,
    pub skip_footer: Option<u64>,
    pub null_values: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quote {
    /// The writer quotes nothing, so every quote is data.
    None,
    Character(u8),
}

impl std::fmt::Display for Quote {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Quote::None => out.write_str("none"),
            Quote::Character(byte) => write!(out, "{}", char::from(*byte)),
        }
    }
}

impl CsvOptions {
    /// These options, with those of `defaults` wherever these say nothing.
    pub fn or(self, defaults: CsvOptions) -> CsvOptions {
        CsvOptions {
            delimiter: self.delimiter.or(defaults.delimiter),
            quote: self.quote.or(defaults.quote),
            escape: self.escape.or(defaults.escape),
            comment: self.comment.or(defaults.comment),
            decimal: self.decimal.or(defaults.decimal),
            encoding: self.encoding.or(defaults.encoding),
            header: self.header.or(defaults.header),
            skip_rows: self.skip_rows.or(defaults.skip_rows),
            skip_footer: self.skip_footer.or(defaults.skip_footer),
            null_values: if self.null_values.is_empty() { defaults.null_values } else { self.null_values },
        }
    }

    pub fn has_header(&self) -> bool {
        self.header != Some(false)
    }

    /// The name of a column that neither a header nor the contract names. `position` counts from 0.
    pub fn numbered_column(position: usize) -> String {
        format!("column_{}", position + 1)
    }

    pub fn quote_character(&self) -> Option<u8> {
        match self.quote {
            None => Some(b'"'),
            Some(Quote::None) => None,
            Some(Quote::Character(byte)) => Some(byte),
        }
    }

    /// `None` also where the escape is the quote, since a quote can always be doubled.
    pub fn escape_character(&self) -> Option<u8> {
        self.escape.filter(|&escape| Some(escape) != self.quote_character())
    }

    /// Refuses a delimiter that could not be told from the quote or the escape.
    pub fn check_marks(&self) -> Result<(), Invalid> {
        let delimiter = self.delimiter.as_deref().unwrap_or_default();
        for (role, mark) in [("quote", self.quote_character()), ("escape", self.escape)] {
            if let Some(mark) = mark.map(char::from).filter(|&mark| delimiter.contains(mark)) {
                return Err(Invalid::new(
                    format!("`{mark}` is both the {role} and part of the delimiter"),
                    format!("change `csv.delimiter` or `csv.{role}`"),
                ));
            }
        }
        Ok(())
    }

    pub fn parse_delimiter(text: &str) -> Result<String, Invalid> {
        let by_code = text.strip_prefix("\\x").or_else(|| text.strip_prefix("\\u00"));
        let delimiter = match by_code.and_then(|code| u8::from_str_radix(code, 16).ok()) {
            Some(code) => char::from(code).to_string(),
            None if matches!(text, "tab" | "\\t") => "\t".into(),
            None => text.into(),
        };
        if delimiter.bytes().all(|byte| byte.is_ascii_alphanumeric()) || !fits_a_mark(&delimiter) {
            let help = "write the characters between two cells, such as \";\" or \"||\", or `tab`";
            return Err(Invalid::new(format!("`{text}` is not a delimiter"), help));
        }
        Ok(delimiter)
    }

    pub fn parse_quote(text: &str) -> Result<Quote, Invalid> {
        match punctuation(text) {
            Some(byte) => Ok(Quote::Character(byte)),
            None if text.is_empty() || text.eq_ignore_ascii_case("none") => Ok(Quote::None),
            None => {
                Err(Invalid::new(format!("`{text}` is not a quote"), "write one character such as \"'\", or `none`"))
            }
        }
    }

    pub fn parse_escape(text: &str) -> Result<u8, Invalid> {
        // A backslash is often doubled out of habit where YAML and shells do not need it.
        punctuation(if text == "\\\\" { "\\" } else { text })
            .ok_or_else(|| Invalid::new(format!("`{text}` is not an escape"), "write one character such as '\\'"))
    }

    pub fn parse_comment(text: &str) -> Result<String, Invalid> {
        if text.trim().is_empty() || !fits_a_mark(text) {
            let help = "write what a comment line starts with, such as '#' or '//'";
            return Err(Invalid::new(format!("`{text}` cannot start a comment"), help));
        }
        Ok(text.into())
    }

    pub fn parse_decimal(text: &str) -> Result<u8, Invalid> {
        match text.as_bytes() {
            [mark @ (b'.' | b',')] => Ok(*mark),
            _ => Err(Invalid::new(format!("`{text}` is not a decimal mark"), "write \".\" or \",\"")),
        }
    }

    pub fn parse_encoding(text: &str) -> Result<String, Invalid> {
        let label = match squash(text).as_str() {
            "utf8sig" | "utf8bom" => "utf-8",
            "latin1" => "latin1",
            _ => text,
        };
        let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        let help = "write one such as utf-8, utf-16, windows-1252 or shift_jis";
        encoding
            .map(|encoding| encoding.name().to_lowercase())
            .ok_or_else(|| Invalid::new(format!("unknown encoding `{text}`"), help))
    }
}

fn fits_a_mark(text: &str) -> bool {
    text.len() <= MAX_MARK_BYTES && !text.contains(['\r', '\n'])
}

/// The one character of `text`, if it is ASCII punctuation that no number or common delimiter needs.
fn punctuation(text: &str) -> Option<u8> {
    match text.as_bytes() {
        [byte] if byte.is_ascii_punctuation() && !b",.".contains(byte) => Some(*byte),
        _ => None,
    }
}
