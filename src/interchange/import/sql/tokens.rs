//! A cursor over SQL tokens.
//!
//! sqlparser refuses a whole statement for one clause that it does not know, and real DDL is full of those. So its
//! tokens are read clause by clause here, and only expressions go to its parser.

use std::fmt;

use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, TokenizerError, Whitespace};

use super::SourceDialect;

/// A text's tokens without spaces, and its `--` comments with their lines.
pub struct Tokens {
    tokens: Vec<TokenWithSpan>,
    pub comments: Vec<(u64, String)>,
}

impl Tokens {
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor(&self.tokens)
    }
}

impl SourceDialect {
    pub fn tokenize(self, text: &str) -> Result<Tokens, TokenizerError> {
        let (mut tokens, mut comments) = (Vec::new(), Vec::new());
        for found in Tokenizer::new(self.syntax(), text).tokenize_with_location()? {
            match found.token {
                Token::Whitespace(Whitespace::SingleLineComment { comment, .. }) => {
                    comments.push((found.span.start.line, comment));
                }
                Token::Whitespace(_) => {}
                _ => tokens.push(found),
            }
        }
        Ok(Tokens { tokens, comments })
    }

    /// The text as a [`Cursor`] shows it, so that the two can be compared.
    pub fn respaced(self, text: &str) -> String {
        self.tokenize(text).map_or_else(|_| text.into(), |tokens| tokens.cursor().to_string())
    }
}

/// The tokens that are still to be read.
#[derive(Clone, Copy, Default)]
pub struct Cursor<'a>(&'a [TokenWithSpan]);

fn is_keyword(token: &Token, keyword: &str) -> bool {
    matches!(token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(keyword))
}

impl<'a> Cursor<'a> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn tokens(self) -> impl Iterator<Item = &'a Token> {
        self.0.iter().map(|found| &found.token)
    }

    pub fn peek(self) -> Option<&'a Token> {
        self.tokens().next()
    }

    pub fn line(self) -> u64 {
        self.0.first().map_or(1, |first| first.span.start.line)
    }

    pub fn last_line(self) -> u64 {
        self.0.last().map_or(1, |last| last.span.end.line)
    }

    fn take(&mut self, count: usize) -> Cursor<'a> {
        let (taken, rest) = self.0.split_at(count.min(self.0.len()));
        self.0 = rest;
        Cursor(taken)
    }

    /// What has been read since the cursor was `earlier`.
    pub fn since(self, mut earlier: Cursor<'a>) -> Cursor<'a> {
        earlier.take(earlier.0.len() - self.0.len())
    }

    /// Whether these keywords come next, in any letter case: `"NOT NULL"`.
    pub fn is_at(self, keywords: &str) -> bool {
        let mut tokens = self.tokens();
        keywords.split(' ').all(|keyword| tokens.next().is_some_and(|token| is_keyword(token, keyword)))
    }

    pub fn is_at_any(self, choices: &[&str]) -> bool {
        choices.iter().any(|keywords| self.is_at(keywords))
    }

    /// Reads these keywords if they come next.
    pub fn eat(&mut self, keywords: &str) -> bool {
        let is_next = self.is_at(keywords);
        if is_next {
            self.take(keywords.split(' ').count());
        }
        is_next
    }

    pub fn eat_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|keywords| self.eat(keywords))
    }

    pub fn eat_token(&mut self, wanted: &Token) -> bool {
        let is_next = self.peek() == Some(wanted);
        self.take(is_next.into());
        is_next
    }

    /// Reads a name, without its quotes.
    pub fn name(&mut self) -> Option<String> {
        let name = match self.peek()? {
            Token::Word(word) => word.value.clone(),
            _ => return self.text(),
        };
        self.take(1);
        Some(name)
    }

    /// Reads `a.b.c`. BigQuery quotes the whole of it as one name, and allows hyphens in its first part.
    pub fn dotted_name(&mut self) -> Vec<String> {
        let mut parts: Vec<String> = Vec::new();
        loop {
            let is_backticked = matches!(self.peek(), Some(Token::Word(word)) if word.quote_style == Some('`'));
            let Some(name) = self.name() else { return parts };
            parts.extend(name.split(|c| c == '.' && is_backticked).map(String::from));
            if !(self.eat_token(&Token::Period) || self.eat_token(&Token::Minus)) {
                return parts;
            }
        }
    }

    /// Reads a string constant.
    pub fn text(&mut self) -> Option<String> {
        let text = match self.peek()? {
            Token::SingleQuotedString(text)
            | Token::DoubleQuotedString(text)
            | Token::TripleSingleQuotedString(text)
            | Token::TripleDoubleQuotedString(text)
            | Token::NationalStringLiteral(text)
            | Token::EscapedStringLiteral(text) => text.clone(),
            Token::DollarQuotedString(text) => text.value.clone(),
            Token::Word(word) if word.quote_style == Some('"') => word.value.clone(),
            _ => return None,
        };
        self.take(1);
        Some(text)
    }

    /// Reads `( … )` or `[ … ]`, and gives what is inside. `None` if it does not come next, or never closes.
    pub fn group(&mut self, open: &Token) -> Option<Cursor<'a>> {
        if self.peek() != Some(open) {
            return None;
        }
        let mut depth = 0_usize;
        let close = self.tokens().position(|token| {
            match token {
                Token::LParen | Token::LBracket => depth += 1,
                Token::RParen | Token::RBracket => depth -= 1,
                _ => {}
            }
            depth == 0
        })?;
        Some(Cursor(&self.take(close + 1).0[1..close]))
    }

    pub fn parentheses(&mut self) -> Option<Cursor<'a>> {
        self.group(&Token::LParen)
    }

    /// Reads one token, or a whole group.
    pub fn skip(&mut self) {
        if self.parentheses().or_else(|| self.group(&Token::LBracket)).is_none() {
            self.take(1);
        }
    }

    /// Reads up to where `is_end` holds outside any group.
    pub fn until(&mut self, is_end: impl Fn(Cursor) -> bool) -> Cursor<'a> {
        let start = *self;
        while !self.is_empty() && !is_end(*self) {
            self.skip();
        }
        self.since(start)
    }

    /// Reads `< … >`, and gives what is inside. `>>` is one token, so an inner type may find its `>` missing.
    pub fn angle_brackets(&mut self) -> Option<Cursor<'a>> {
        if !self.eat_token(&Token::Lt) {
            return None;
        }
        let (start, mut depth) = (*self, 1_i64);
        while let Some(token) = self.peek() {
            depth += match token {
                Token::Lt => 1,
                Token::Gt => -1,
                Token::ShiftRight => -2,
                _ => 0,
            };
            if depth <= 0 {
                break;
            }
            self.skip();
        }
        let inside = self.since(start);
        self.take(1);
        Some(inside)
    }

    /// The parts between its commas. Those inside a group or a type such as `MAP<a, b>` do not count.
    pub fn split_at_commas(mut self) -> Vec<Cursor<'a>> {
        let mut parts = Vec::new();
        while !self.is_empty() {
            let start = self;
            while self.peek().is_some_and(|token| *token != Token::Comma) {
                if self.eat_any(&["ARRAY", "MAP", "STRUCT"]) {
                    self.angle_brackets();
                } else {
                    self.skip();
                }
            }
            parts.extend(Some(self.since(start)).filter(|part| !part.is_empty()));
            self.take(1);
        }
        parts
    }
}

/// As it was written, but on one line.
impl fmt::Display for Cursor<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut last_end = None;
        for found in self.0 {
            let space = if last_end.is_some_and(|end| end != found.span.start) { " " } else { "" };
            write!(out, "{space}{}", found.token)?;
            last_end = Some(found.span.end);
        }
        Ok(())
    }
}
