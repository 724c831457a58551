//! Regular expressions, printed from their parsed form.
//!
//! The engines disagree about `\d`, `\s`, `.`, `$`, `\b` and letter case. Spelling out every class and anchor
//! leaves them nothing to disagree about.

use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Look, Repetition};

use super::{Compiled, Dialect};

const WORD: &str = "[0-9A-Z_a-z]";

impl Dialect {
    /// Whether `regex`, in the syntax of the regex crate, is found in `text`.
    pub fn matches(self, text: &str, regex: &str) -> Compiled {
        let parsed = regex_syntax::parse(regex).map_err(|_| format!("`{regex}` is not a valid pattern"))?;
        let pattern = self.text(&self.regex(&parsed)?);
        Ok(match self {
            Dialect::Duckdb => format!("regexp_matches({text}, {pattern})"),
            Dialect::Postgres => format!("({text} ~ {pattern})"),
            Dialect::Spark => format!("regexp_like({text}, {pattern})"),
        })
    }

    fn regex(self, hir: &Hir) -> Compiled {
        let all = |parts: &[Hir]| parts.iter().map(|part| self.regex(part)).collect::<Compiled<Vec<_>>>();
        let not_text = || "the pattern matches bytes, not characters".to_owned();
        Ok(match hir.kind() {
            HirKind::Empty => "(?:)".into(),
            HirKind::Literal(bytes) => {
                std::str::from_utf8(&bytes.0).map_err(|_| not_text())?.chars().map(|c| self.character(c)).collect()
            }
            HirKind::Class(Class::Unicode(class)) => self.class(class),
            HirKind::Class(Class::Bytes(class)) => self.class(&class.to_unicode_class().ok_or_else(not_text)?),
            HirKind::Look(look) => self.look(*look)?,
            HirKind::Repetition(repetition) => self.repetition(repetition)?,
            HirKind::Capture(capture) => self.regex(&capture.sub)?,
            HirKind::Concat(parts) => all(parts)?.concat(),
            HirKind::Alternation(choices) => format!("(?:{})", all(choices)?.join("|")),
        })
    }

    fn character(self, c: char) -> String {
        let code = u32::from(c);
        match self {
            _ if c.is_ascii_alphanumeric() || " _,:;@/=<>!%'\"#".contains(c) => c.into(),
            _ if c.is_ascii_punctuation() => format!("\\{c}"),
            Dialect::Postgres if code > 0xFFFF => format!("\\U{code:08X}"),
            Dialect::Postgres => format!("\\u{code:04X}"),
            Dialect::Duckdb | Dialect::Spark => format!("\\x{{{code:X}}}"),
        }
    }

    fn class(self, class: &ClassUnicode) -> String {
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

    fn look(self, look: Look) -> Compiled {
        Ok(match (look, self) {
            (Look::Start, _) => "^".into(),
            (Look::End, _) => self.pick("$", "$", "\\z").into(),
            (Look::StartLF, Dialect::Duckdb) => "(?m:^)".into(),
            (Look::EndLF, Dialect::Duckdb) => "(?m:$)".into(),
            (Look::WordAscii, Dialect::Duckdb) => "\\b".into(),
            (Look::WordAsciiNegate, Dialect::Duckdb) => "\\B".into(),
            (Look::StartLF, _) => "(?<![^\\n])".into(),
            (Look::EndLF, _) => "(?![^\\n])".into(),
            (Look::WordAscii, _) => format!("(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))"),
            (Look::WordAsciiNegate, _) => format!("(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))"),
            _ => return Err(format!("the pattern has a kind of boundary that {self} lacks")),
        })
    }

    fn repetition(self, repetition: &Repetition) -> Compiled {
        let Repetition { min, max, sub, .. } = repetition;
        if self == Dialect::Duckdb && copies(sub).saturating_mul(max.unwrap_or(*min)) > RE2_COPIES {
            return Err("the pattern repeats something more than 1,000 times, which DuckDB refuses".into());
        }
        let unit = match (sub.kind(), self.regex(sub)?) {
            (HirKind::Class(_) | HirKind::Alternation(_), unit) => unit,
            (_, unit) if unit.len() == 1 && !matches!(sub.kind(), HirKind::Look(_)) => unit,
            (_, unit) => format!("(?:{unit})"),
        };
        let (mut min, mut max, mut out) = (*min, *max, String::new());
        while self == Dialect::Postgres && max.unwrap_or(min) > POSTGRES_COPIES {
            let taken = min.min(POSTGRES_COPIES);
            out += &format!("{unit}{{{taken},{POSTGRES_COPIES}}}");
            (min, max) = (min - taken, max.map(|max| max - POSTGRES_COPIES));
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

/// The greatest count in one pair of braces.
const POSTGRES_COPIES: u32 = 255;
/// The greatest product of nested counts.
const RE2_COPIES: u32 = 1000;

fn copies(hir: &Hir) -> u32 {
    let inner = hir.kind().subs().iter().map(copies).max().unwrap_or(1);
    match hir.kind() {
        HirKind::Repetition(repetition) => inner.saturating_mul(repetition.max.unwrap_or(repetition.min).max(1)),
        _ => inner,
    }
}
