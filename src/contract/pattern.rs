//! Patterns and string formats. Both are regular languages, so the differ can compare them.

use std::sync::LazyLock;

use regex::Regex;

use super::diagnostics::{Invalid, choose};

/// A `pattern`. It searches, as in JSON Schema: only `^` and `$` anchor it.
#[derive(Debug, Clone)]
pub struct Pattern {
    /// As written, in ECMA-262 syntax.
    pub text: String,
    /// The same language in the syntax of the regex crate.
    pub regex: Regex,
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Pattern {
    pub fn new(text: &str) -> Result<Pattern, Invalid> {
        let translated = translate(text);
        let regex = Regex::new(&translated).map_err(|error| {
            let cause = match regex_syntax::parse(&translated) {
                Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
                Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
                _ => error.to_string(),
            };
            Invalid::new(
                format!("the pattern is not valid: {cause}"),
                "escape a literal bracket with `\\`; look-around and backreferences are not supported",
            )
        })?;
        Ok(Pattern { text: text.into(), regex })
    }
}

/// Makes `\d`, `\w` and `\b` ASCII, and escapes what only the regex crate would treat as an operator.
fn translate(pattern: &str) -> String {
    let (mut out, mut rest, mut in_class) = (String::new(), pattern, false);
    while let Some(c) = rest.chars().next() {
        let escaped = rest[c.len_utf8()..].chars().next().filter(|_| c == '\\');
        let mut taken = c.len_utf8() + escaped.map_or(0, char::len_utf8);
        let posix_class =
            rest.strip_prefix("[:").filter(|_| in_class).and_then(|name| name.get(..8).unwrap_or(name).find(":]"));
        match (c, escaped) {
            (_, Some('d')) => out.push_str("[0-9]"),
            (_, Some('D')) => out.push_str("[^0-9]"),
            (_, Some('w')) => out.push_str("[0-9A-Za-z_]"),
            (_, Some('W')) => out.push_str("[^0-9A-Za-z_]"),
            (_, Some('b')) => out.push_str(if in_class { r"\x08" } else { r"(?-u:\b)" }),
            (_, Some('B')) if !in_class => out.push_str(r"(?-u:\B)"),
            (_, Some(literal @ ('<' | '>'))) => out.push(literal),
            ('[', _) if posix_class.is_some() => {
                taken = posix_class.unwrap_or(0) + 4;
                out.push_str(&rest[..taken]);
            }
            ('[', _) if !in_class && rest.starts_with("[^]") && !rest[3..].contains(']') => {
                taken = 3;
                out.push_str("(?s:.)");
            }
            ('[', _) if !in_class => {
                in_class = true;
                taken += usize::from(rest[1..].starts_with('^'));
                taken += usize::from(rest[taken..].starts_with(']'));
                out.push_str(&rest[..taken]);
            }
            ('[' | '&' | '~', _) if in_class => out.extend(['\\', c]),
            ('-', _) if in_class && rest.starts_with("--") => {
                taken = 2;
                out.push_str(r"-\-");
            }
            ('-', _) if in_class && [r"\d", r"\w", r"\s"].iter().any(|class| rest[1..].starts_with(class)) => {
                out.push_str(r"\-")
            }
            _ => {
                in_class &= c != ']';
                out.push_str(&rest[..taken]);
            }
        }
        rest = &rest[taken..];
        if in_class && matches!(escaped, Some('d' | 'D' | 'w' | 'W' | 's' | 'S')) && rest.starts_with('-') {
            out.push_str(r"\-");
            rest = &rest[1..];
        }
    }
    out
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StringFormat {
    Email,
    Uuid,
    Uri,
    Hostname,
    Ipv4,
    Ipv6,
}

const FORMATS: [(&str, StringFormat); 6] = [
    ("email", StringFormat::Email),
    ("uuid", StringFormat::Uuid),
    ("uri", StringFormat::Uri),
    ("hostname", StringFormat::Hostname),
    ("ipv4", StringFormat::Ipv4),
    ("ipv6", StringFormat::Ipv6),
];

impl StringFormat {
    pub fn parse(text: &str) -> Result<StringFormat, Invalid> {
        choose("string format", text, &FORMATS)
    }

    pub fn name(self) -> &'static str {
        FORMATS[self as usize].0
    }

    /// The format is this pattern together with [`Self::max_length`].
    pub fn regex(self) -> &'static Regex {
        fn compile(format: StringFormat) -> Regex {
            Regex::new(&format!("^(?:{})$", format.language())).expect("the built-in formats are valid patterns")
        }
        static COMPILED: [LazyLock<Regex>; 6] = [
            LazyLock::new(|| compile(StringFormat::Email)),
            LazyLock::new(|| compile(StringFormat::Uuid)),
            LazyLock::new(|| compile(StringFormat::Uri)),
            LazyLock::new(|| compile(StringFormat::Hostname)),
            LazyLock::new(|| compile(StringFormat::Ipv4)),
            LazyLock::new(|| compile(StringFormat::Ipv6)),
        ];
        &COMPILED[self as usize]
    }

    pub fn max_length(self) -> Option<u64> {
        (self == StringFormat::Hostname).then_some(253)
    }

    pub fn matches(self, text: &str) -> bool {
        self.max_length().is_none_or(|longest| text.len() as u64 <= longest) && self.regex().is_match(text)
    }

    fn language(self) -> String {
        const HEX: &str = "[0-9A-Fa-f]";
        const OCTET: &str = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
        // Letters beyond ASCII are in real addresses (RFC 6531); spaces and controls are not.
        const WIDE: &str = "\u{a1}-\u{d7ff}";
        match self {
            StringFormat::Email => {
                let atom = format!("[0-9A-Za-z!#$%&'*+/=?^_`{{|}}~{WIDE}-]+");
                let label = format!("[0-9A-Za-z{WIDE}]+(?:-+[0-9A-Za-z{WIDE}]+)*");
                format!(r"{atom}(?:\.{atom})*@{label}(?:\.{label})+")
            }
            StringFormat::Uuid => format!("{HEX}{{8}}-{HEX}{{4}}-{HEX}{{4}}-{HEX}{{4}}-{HEX}{{12}}"),
            StringFormat::Uri => {
                format!(r"[A-Za-z][0-9A-Za-z+.-]*:(?:[0-9A-Za-z._~:/?#\[\]@!$&'()*+,;=-]|%{HEX}{HEX})*")
            }
            StringFormat::Hostname => {
                let label = "[0-9A-Za-z](?:[0-9A-Za-z-]{0,61}[0-9A-Za-z])?";
                format!(r"{label}(?:\.{label})*")
            }
            StringFormat::Ipv4 => format!(r"{OCTET}(?:\.{OCTET}){{3}}"),
            // The grammar of RFC 3986: `::` with up to `before` groups ahead of it.
            StringFormat::Ipv6 => {
                let group = format!("{HEX}{{1,4}}");
                let last_two = format!("(?:{group}:{group}|{})", StringFormat::Ipv4.language());
                let shortened = (0..8).map(|before| {
                    let head = if before == 0 {
                        String::new()
                    } else {
                        format!("(?:(?:{group}:){{0,{}}}{group})?", before - 1)
                    };
                    match before {
                        7 => format!("{head}::"),
                        6 => format!("{head}::{group}"),
                        _ => format!("{head}::(?:{group}:){{{}}}{last_two}", 5 - before),
                    }
                });
                format!("(?:{group}:){{6}}{last_two}|{}", shortened.collect::<Vec<_>>().join("|"))
            }
        }
    }
}

/// Whether every match starts at the start of the text, and whether every match ends at its end. `^a|b$` does neither.
pub fn anchors(regex: &str) -> (bool, bool) {
    regex_syntax::parse(regex).map_or((false, false), |parsed| {
        let properties = parsed.properties();
        (
            properties.look_set_prefix().contains(regex_syntax::hir::Look::Start),
            properties.look_set_suffix().contains(regex_syntax::hir::Look::End),
        )
    })
}
