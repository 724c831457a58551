//! A pattern in ECMA-262 syntax, which JSON Schema and ODCS use, rewritten for the regex crate.

/// ECMA-262's white space has U+FEFF and lacks U+0085, and Unicode's is the other way round.
const SPACE: &str = r"\t-\r\x20\xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";

const NOT_A_LINE_END: &str = r"[^\n\r\u2028\u2029]";

/// Spells out the classes that differ, and escapes what only the regex crate would treat as an operator.
pub fn translate(pattern: &str) -> String {
    let mut translator =
        Translator { rest: pattern, out: String::new(), in_class: false, dot_all: false, outer_dot_all: Vec::new() };
    while let Some(c) = translator.rest.chars().next() {
        match c {
            '\\' => translator.escape(),
            _ if translator.in_class => translator.inside_class(c),
            _ => translator.outside_class(c),
        }
    }
    translator.out
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    in_class: bool,
    /// Whether the flag `s` is on, so that `.` matches a line end too.
    dot_all: bool,
    /// `dot_all` as it was outside each open group.
    outer_dot_all: Vec<bool>,
}

impl Translator<'_> {
    fn replace(&mut self, bytes: usize, with: &str) {
        self.out.push_str(with);
        self.rest = &self.rest[bytes..];
    }

    fn keep(&mut self, bytes: usize) {
        let rest = self.rest;
        self.replace(bytes, &rest[..bytes]);
    }

    fn escape(&mut self) {
        let Some(escaped) = self.rest[1..].chars().next() else { return self.keep(1) };
        let length = 1 + escaped.len_utf8();
        let after = &self.rest[length..];
        match escaped {
            'd' => self.shorthand("[0-9]"),
            'D' => self.shorthand("[^0-9]"),
            'w' => self.shorthand("[0-9A-Za-z_]"),
            'W' => self.shorthand("[^0-9A-Za-z_]"),
            's' => self.shorthand(&format!("[{SPACE}]")),
            'S' => self.shorthand(&format!("[^{SPACE}]")),
            'b' if self.in_class => self.replace(2, r"\x08"),
            'b' => self.replace(2, r"(?-u:\b)"),
            'B' if !self.in_class => self.replace(2, r"(?-u:\B)"),
            // Python's name for the end of the text.
            'Z' => self.replace(2, r"\z"),
            '<' => self.replace(2, "<"),
            '>' => self.replace(2, ">"),
            '0' if !after.starts_with(|c: char| c.is_ascii_digit()) => self.replace(2, r"\x00"),
            'c' if after.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                self.replace(3, &format!(r"\x{:02X}", after.as_bytes()[0] % 32))
            }
            // The crate knows a backreference by number only, and says that it supports none.
            'k' if after.starts_with('<') => self.replace(2, r"\1"),
            'p' | 'P' | 'x' | 'u' | 'U' if after.starts_with('{') => {
                self.keep(after.find('}').map_or(length, |end| length + end + 1))
            }
            _ => match surrogate_pair(self.rest) {
                Some(character) => self.replace(12, &character.to_string()),
                None => self.keep(length),
            },
        }
    }

    fn shorthand(&mut self, class: &str) {
        self.replace(2, class);
        // A class cannot start a range, so the hyphen in `[\d-x]` is itself.
        if self.in_class && self.rest.starts_with('-') {
            self.replace(1, r"\-");
        }
    }

    fn inside_class(&mut self, c: char) {
        let posix_class_end = self.rest.strip_prefix("[:").and_then(|name| name.get(..8).unwrap_or(name).find(":]"));
        match (c, posix_class_end) {
            (_, Some(end)) => self.keep(end + 4),
            ('[' | '&' | '~', _) => self.replace(1, &format!(r"\{c}")),
            ('-', _) if self.rest.starts_with("--") => self.replace(2, r"-\-"),
            ('-', _) if [r"\d", r"\w", r"\s"].iter().any(|class| self.rest[1..].starts_with(class)) => {
                self.replace(1, r"\-")
            }
            _ => {
                self.in_class = c != ']';
                self.keep(c.len_utf8());
            }
        }
    }

    fn outside_class(&mut self, c: char) {
        match c {
            '[' if self.rest.starts_with("[^]") && !self.rest[3..].contains(']') => self.replace(3, "(?s:.)"),
            '[' => {
                self.in_class = true;
                let opening = if self.rest.starts_with("[^") { 2 } else { 1 };
                self.keep(opening + usize::from(self.rest[opening..].starts_with(']')));
            }
            '.' if !self.dot_all => self.replace(1, NOT_A_LINE_END),
            '{' if !starts_with_count(self.rest) => self.replace(1, r"\{"),
            '(' => self.open_group(),
            ')' => {
                self.dot_all = self.outer_dot_all.pop().unwrap_or(self.dot_all);
                self.keep(1);
            }
            _ => self.keep(c.len_utf8()),
        }
    }

    /// `(?s:` sets flags for its own group, and `(?s)` for the rest of the group around it.
    fn open_group(&mut self) {
        let after = self.rest.strip_prefix("(?").unwrap_or_default();
        let (flags, end) = after.split_at(after.find(|c| !"imsxuUR-".contains(c)).unwrap_or(after.len()));
        let outer = self.dot_all;
        if let Some(position) = flags.find('s') {
            self.dot_all = !flags[..position].contains('-');
        }
        if end.starts_with(')') {
            self.keep(flags.len() + 3);
        } else {
            self.outer_dot_all.push(outer);
            self.keep(1);
        }
    }
}

/// Whether `text` opens with a count such as `{2,5}`. Any other brace is itself.
fn starts_with_count(text: &str) -> bool {
    let inside = &text[1..];
    let (count, after) = inside.split_at(inside.find(|c| !matches!(c, '0'..='9' | ',' | ' ')).unwrap_or(inside.len()));
    after.starts_with('}') && count.contains(|c: char| c.is_ascii_digit())
}

/// The character that `\uD83D\uDE00` stands for.
fn surrogate_pair(text: &str) -> Option<char> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
    char::decode_utf16([unit(0)?, unit(6)?]).next()?.ok().filter(|character| character.len_utf16() == 2)
}
