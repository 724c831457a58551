//! Patterns and string formats. Both are regular languages, so the differ can compare them.

mod ecma;
mod string_format;

use regex::{Regex, RegexBuilder};
use regex_syntax::ast::ErrorKind;
pub use string_format::StringFormat;

use super::diagnostics::Invalid;

/// The memory that one compiled pattern may take. Each copy of a class such as `\p{L}` takes about 50 KB.
const MAX_COMPILED_BYTES: usize = 128 << 20;

/// A `pattern`. It searches, as in JSON Schema: only `^` and `$` anchor it.
#[derive(Debug, Clone)]
pub struct Pattern {
    /// The pattern as its author wrote it, in ECMA-262 syntax.
    pub text: String,
    /// The same language in the syntax of the regex crate.
    pub regex: Regex,
    /// The regex is past the crate's default size limit, so Polars, which keeps that limit, cannot compile it.
    pub is_large: bool,
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Pattern {
    pub fn new(text: &str) -> Result<Pattern, Invalid> {
        let translated = ecma::translate(text);
        let mut compiled = Regex::new(&translated);
        let is_large = matches!(compiled, Err(regex::Error::CompiledTooBig(_)));
        if is_large {
            compiled = RegexBuilder::new(&translated).size_limit(MAX_COMPILED_BYTES).build();
        }
        match compiled {
            Ok(regex) => Ok(Pattern { text: text.into(), regex, is_large }),
            Err(error) => Err(explain(&translated, &error)),
        }
    }

    /// Whether `text` has look-around or a backreference: valid ECMA-262 that is beyond a regular language.
    pub fn needs_backtracking(text: &str) -> bool {
        let parsed = regex_syntax::ast::parse::Parser::new().parse(&ecma::translate(text));
        parsed.is_err_and(|error| {
            matches!(error.kind(), ErrorKind::UnsupportedLookAround | ErrorKind::UnsupportedBackreference)
        })
    }
}

fn explain(translated: &str, error: &regex::Error) -> Invalid {
    let mut help = "escape a literal bracket with `\\`; look-around and backreferences are not supported";
    let cause = match regex_syntax::parse(translated) {
        Err(regex_syntax::Error::Parse(error)) => {
            if *error.kind() == ErrorKind::RepetitionCountDecimalEmpty {
                help = "write `{0,5}` for at most five, or `\\{` for a brace";
            }
            error.kind().to_string()
        }
        Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
        _ if matches!(error, regex::Error::CompiledTooBig(_)) => {
            help = "write `+` or `*` in place of the large count, and limit the length with `max_length`";
            format!("it compiles to more than the limit of {} MiB", MAX_COMPILED_BYTES >> 20)
        }
        _ => error.to_string(),
    };
    Invalid::new(format!("the pattern is not valid: {cause}"), help)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_ecma_262() {
        let cases: &[(&str, &[&str], &[&str])] = &[
            ("^.$", &["a", "é", "\u{85}"], &["\n", "\r", "\u{2028}", "\u{2029}"]),
            ("^[.]$", &["."], &["a"]),
            ("(?s)^.$", &["\n", "\r"], &[""]),
            ("^(?s:.).$", &["\ra"], &["a\r"]),
            (r"^\s$", &[" ", "\u{b}", "\u{a0}", "\u{feff}"], &["\u{85}", "a"]),
            (r"^[^\S]$", &["\u{feff}"], &["\u{85}"]),
            (r"^[\s-x]$", &[" ", "-", "x"], &["a"]),
            (r"^\d\w$", &["1a"], &["١a", "1é"]),
            ("^{[0-9A-F]{2}}$", &["{0A}"], &["0A", "{0}"]),
            ("^a{b}{,}$", &["a{b}{,}"], &["a"]),
            (r"^\x{41}\u{42}\p{Lu}{2}$", &["ABÉD"], &["ABÉ"]),
            (r"\A\d{2}\Z", &["12"], &["12\n", "123"]),
            (r"^\cJ\0\uD83D\uDE00$", &["\n\0😀"], &["cJ0"]),
        ];
        for (text, matching, others) in cases {
            let regex = Pattern::new(text).unwrap().regex;
            matching.iter().for_each(|value| assert!(regex.is_match(value), "{text} on {value:?}"));
            others.iter().for_each(|value| assert!(!regex.is_match(value), "{text} on {value:?}"));
        }
    }

    #[test]
    fn only_look_around_and_backreferences_need_backtracking() {
        assert!([r"a(?=b)", r"(?<!a)b", r"(a)\1", r"(?<x>a)\k<x>"].into_iter().all(Pattern::needs_backtracking));
        assert!(!["(a", "a", r"\\1"].into_iter().any(Pattern::needs_backtracking));
    }

    #[test]
    fn a_count_without_a_minimum_is_refused_since_engines_read_it_two_ways() {
        assert!(Pattern::new("a{,5}").unwrap_err().help.contains("{0,5}"));
    }
}
