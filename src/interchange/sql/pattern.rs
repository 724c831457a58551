//! Regular expressions, printed from their parsed form.
//!
//! The engines disagree about `\d`, `\s`, `.`, `$`, `\b` and letter case. Spelling out every class and anchor
//! leaves them nothing to disagree about.

use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Look, Repetition};

use super::dialect::RepeatLimit;
use super::{Compiled, SqlDialect};

const WORD: &str = "[0-9A-Z_a-z]";

impl dyn SqlDialect {
    /// Whether `regex`, in the syntax of the regex crate, is found in `text`.
    pub fn matches(&self, text: &str, regex: &str) -> Compiled {
        let parsed = regex_syntax::parse(regex).map_err(|_| format!("`{regex}` is not a valid pattern"))?;
        Ok(self.regex_search(text, &self.text(&self.regex(&parsed)?)))
    }

    fn regex(&self, hir: &Hir) -> Compiled {
        let all = |parts: &[Hir]| parts.iter().map(|part| self.regex(part)).collect::<Compiled<Vec<_>>>();
        let not_text = || "the pattern matches bytes, not characters".to_owned();
        Ok(match hir.kind() {
            HirKind::Empty => "(?:)".into(),
            HirKind::Literal(bytes) => {
                std::str::from_utf8(&bytes.0).map_err(|_| not_text())?.chars().map(|c| self.character(c)).collect()
            }
            HirKind::Class(Class::Unicode(class)) => self.class(class),
            HirKind::Class(Class::Bytes(class)) => self.class(&class.to_unicode_class().ok_or_else(not_text)?),
            HirKind::Look(look) => self
                .regex_boundary(*look)
                .ok_or_else(|| format!("the pattern has a kind of boundary that {self} lacks"))?,
            HirKind::Repetition(repetition) => self.repetition(repetition)?,
            HirKind::Capture(capture) => self.regex(&capture.sub)?,
            HirKind::Concat(parts) => all(parts)?.concat(),
            HirKind::Alternation(choices) => format!("(?:{})", all(choices)?.join("|")),
        })
    }

    fn character(&self, c: char) -> String {
        if c.is_ascii_alphanumeric() || " _,:;@/=<>!%'\"#".contains(c) {
            c.into()
        } else if c.is_ascii_punctuation() {
            format!("\\{c}")
        } else {
            self.regex_escape(c)
        }
    }

    fn class(&self, class: &ClassUnicode) -> String {
        let mut others = class.clone();
        others.negate();
        let list = |class: &ClassUnicode| -> String {
            let range = |start, end| match start == end {
                true => self.character(start),
                false => format!("{}-{}", self.character(start), self.character(end)),
            };
            class.iter().map(|members| range(members.start(), members.end())).collect()
        };
        // `[:` and `[=` open named classes.
        let open = |members: String| if members.starts_with([':', '=']) { format!("\\{members}") } else { members };
        if class.ranges().is_empty() || (1..class.ranges().len()).contains(&others.ranges().len()) {
            format!("[^{}]", open(list(&others)))
        } else {
            format!("[{}]", open(list(class)))
        }
    }

    fn repetition(&self, repetition: &Repetition) -> Compiled {
        let Repetition { min, max, sub, .. } = repetition;
        let limit = self.features().repeat_limit;
        if let RepeatLimit::NestedCounts(most) = limit
            && copies(sub).saturating_mul(max.unwrap_or(*min)) > most
        {
            return Err(format!("the pattern repeats something more than {most} times, which {self} refuses"));
        }
        let unit = match (sub.kind(), self.regex(sub)?) {
            (HirKind::Class(_) | HirKind::Alternation(_), unit) => unit,
            (_, unit) if unit.len() == 1 && !matches!(sub.kind(), HirKind::Look(_)) => unit,
            (_, unit) => format!("(?:{unit})"),
        };
        let (mut min, mut max, mut out) = (*min, *max, String::new());
        while let RepeatLimit::EachCount(most) = limit
            && max.unwrap_or(min) > most
        {
            let taken = min.min(most);
            out += &format!("{unit}{{{taken},{most}}}");
            (min, max) = (min - taken, max.map(|max| max - most));
        }
        let count = match (min, max) {
            (0, None) => "*".into(),
            (1, None) => "+".into(),
            (0, Some(1)) => "?".into(),
            (_, None) => format!("{{{min},}}"),
            (_, Some(max)) if max == min => format!("{{{min}}}"),
            (_, Some(max)) => format!("{{{min},{max}}}"),
        };
        Ok(out + &unit + &count)
    }
}

/// A boundary in a syntax that can look ahead and behind. The end of the text is each engine's own.
pub fn by_lookaround(look: Look) -> Option<String> {
    Some(match look {
        Look::Start => "^".into(),
        Look::StartLF => "(?<![^\\n])".into(),
        Look::EndLF => "(?![^\\n])".into(),
        Look::WordAscii => format!("(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))"),
        Look::WordAsciiNegate => format!("(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))"),
        _ => return None,
    })
}

/// The greatest product of nested counts.
fn copies(hir: &Hir) -> u32 {
    let inner = hir.kind().subs().iter().map(copies).max().unwrap_or(1);
    match hir.kind() {
        HirKind::Repetition(repetition) => inner.saturating_mul(repetition.max.unwrap_or(repetition.min).max(1)),
        _ => inner,
    }
}

#[cfg(test)]
mod tests {
    use crate::interchange::sql::{DUCKDB, POSTGRES};

    #[test]
    fn a_long_repetition_is_split_or_refused() {
        assert_eq!(POSTGRES.matches("s", "a{300,600}").unwrap(), "(s ~ 'a{255,255}a{45,255}a{0,90}')");
        assert!(DUCKDB.matches("s", "(a{100}){10}").is_ok() && DUCKDB.matches("s", "(a{100}){11}").is_err());
    }
}
