//! Functions of text. Engines differ about positions outside a text, so none is given such a position.

use super::Printer;
use super::term::{Term, listed, unless_null};
use crate::contract::sql::{Function, SqlType};
use crate::interchange::sql::Compiled;
use crate::interchange::sql::dialect::Operation;

/// No engine holds a longer text, and twice this is still an `INTEGER`.
const LONGEST: i128 = 1_000_000_000;
const LENGTH_DIGITS: u8 = 10;
/// The escape character of every `LIKE`, since engines disagree about a backslash.
const ESCAPE: char = '!';

impl Printer<'_> {
    pub(super) fn text_call(&self, function: Function, operands: &[Term], ty: &SqlType) -> Compiled<Term> {
        let sql: Vec<&str> = operands.iter().map(|term| term.sql.as_str()).collect();
        let is_binary = operands.first().is_some_and(|term| term.ty == SqlType::Binary);
        let printed = match (function, sql.as_slice()) {
            (Function::Append, [left, right]) => format!("({left} || {right})"),
            (Function::Concat, [_, ..]) => format!("concat_ws('', {})", listed(operands)),
            (Function::ConcatWith, [_, _, ..]) => format!("concat_ws({})", listed(operands)),
            (Function::Length | Function::OctetLength, [bytes]) if is_binary => format!("octet_length({bytes})"),
            (Function::Length, [text]) => format!("length({text})"),
            (Function::OctetLength, [text]) => self.spell(Operation::BytesOfText(text))?,
            (Function::Lower, [text]) => self.spell(Operation::Lower(text))?,
            (Function::Upper, [text]) => self.spell(Operation::Upper(text))?,
            (Function::Reverse, [text]) => self.spell(Operation::Reverse(text))?,
            (Function::Trim, [text, characters]) => format!("TRIM(BOTH {characters} FROM {text})"),
            (Function::LeftTrim, [text, characters]) => format!("TRIM(LEADING {characters} FROM {text})"),
            (Function::RightTrim, [text, characters]) => format!("TRIM(TRAILING {characters} FROM {text})"),
            (Function::Left | Function::Right, [text, _]) => end_of(text, &operands[1], function == Function::Left),
            (Function::Substring, [text, _, ..]) => substring(text, &operands[1], operands.get(2)),
            (Function::LeftPad | Function::RightPad, [text, _, filling]) => {
                let name = if function == Function::LeftPad { "lpad" } else { "rpad" };
                unless_null(
                    &[&operands[1]],
                    format!("{name}({text}, greatest({}, 0), {filling})", position(&operands[1])),
                )
            }
            (Function::Replace, [_, _, _]) => format!("replace({})", listed(operands)),
            (Function::SplitPart, [_, _, _]) => split_part(&operands[0], &operands[1], &operands[2]),
            (Function::Split, [text, separator]) => match operands[1].constant_text() {
                Some("") | None => return Err(self.cannot("a split whose separator may be empty")),
                Some(_) => self.spell(Operation::Split { text, separator })?,
            },
            (Function::Position, [text, part]) => format!("POSITION({part} IN {text})"),
            (Function::StartsWith, [text, part]) => format!("(left({text}, length({part})) = {part})"),
            (Function::EndsWith, [text, part]) => format!("(right({text}, length({part})) = {part})"),
            (Function::Like, [text, _, ..]) => self.like(text, &operands[1], operands.get(2))?,
            (Function::Matches, [text, _]) => {
                self.dialect.matches(text, operands[1].constant_text().ok_or_else(|| self.unexpected(function))?)?
            }
            (Function::Normalize, [text, _]) => {
                let forms = ["NFC", "NFD", "NFKC", "NFKD"];
                let form = forms.into_iter().find(|form| operands[1].constant_text() == Some(form));
                self.spell(Operation::Normalize { text, form: form.ok_or_else(|| self.unexpected(function))? })?
            }
            _ => return Err(self.unexpected(function)),
        };
        Ok(Term::new(printed, ty.clone()).with_digits(LENGTH_DIGITS))
    }

    fn like(&self, text: &str, pattern: &Term, escape: Option<&Term>) -> Compiled {
        let escape = escape.and_then(Term::constant_text).and_then(|escape| escape.chars().next());
        let pattern = match (pattern.constant_text(), escape) {
            (Some(pattern), _) => match with_our_escape(pattern, escape) {
                Some(pattern) => self.dialect.literal(&crate::contract::Value::Text(pattern))?,
                None => return Ok(format!("(length({text}) < 0)")),
            },
            (None, None) => format!("replace({}, '{ESCAPE}', '{ESCAPE}{ESCAPE}')", pattern.sql),
            (None, Some(_)) => return Err(self.cannot("an ESCAPE for a pattern that is not constant")),
        };
        Ok(format!("({text} LIKE {pattern} ESCAPE '{ESCAPE}')"))
    }
}

/// `None` for a pattern that ends in its escape character, which nothing matches.
fn with_our_escape(pattern: &str, escape: Option<char>) -> Option<String> {
    let (mut characters, mut rewritten) = (pattern.chars(), String::new());
    while let Some(c) = characters.next() {
        let is_escaped = Some(c) == escape;
        let c = if is_escaped { characters.next()? } else { c };
        if c == ESCAPE || (is_escaped && matches!(c, '%' | '_')) {
            rewritten.push(ESCAPE);
        }
        rewritten.push(c);
    }
    Some(rewritten)
}

/// A position or a count as an `INTEGER`. It is not null, even where the number is.
pub fn position(number: &Term) -> String {
    match number.constant_whole() {
        Some(constant @ 0..) => constant.min(LONGEST).to_string(),
        Some(constant) => format!("({})", constant.max(-LONGEST)),
        None => format!("CAST(least(greatest({}, -{LONGEST}), {LONGEST}) AS INTEGER)", number.sql),
    }
}

/// The characters from `start` up to `end`, counted from 0. Either may lie outside the text.
fn characters(text: &str, start: &str, end: &str) -> String {
    format!("substr({text}, greatest({start}, 0) + 1, greatest(greatest({end}, 0) - greatest({start}, 0), 0))")
}

/// `left` or `right`. A negative count leaves that many out at the other end.
fn end_of(text: &str, count: &Term, is_left: bool) -> String {
    let (name, wanted) = (if is_left { "left" } else { "right" }, position(count));
    match count.constant_whole() {
        Some(0..) => format!("{name}({text}, {wanted})"),
        _ => {
            let kept = format!("CASE WHEN {wanted} < 0 THEN greatest(length({text}) + {wanted}, 0) ELSE {wanted} END");
            unless_null(&[count], format!("{name}({text}, {kept})"))
        }
    }
}

fn substring(text: &str, start: &Term, length: Option<&Term>) -> String {
    let first = position(start);
    match (start.constant_whole(), length.map(|length| (length.constant_whole(), position(length)))) {
        (Some(1..), None) => format!("substr({text}, {first})"),
        (Some(1..), Some((Some(0..), length))) => format!("substr({text}, {first}, {length})"),
        (_, wanted) => {
            let from = format!("CASE WHEN {first} < 0 THEN length({text}) + {first} ELSE {first} - 1 END");
            // A negative length takes the characters before the start.
            let part = match wanted {
                Some((_, length)) => characters(
                    text,
                    &format!("{from} + least({length}, 0)"),
                    &format!("{from} + greatest({length}, 0)"),
                ),
                None => format!("substr({text}, greatest({from}, 0) + 1)"),
            };
            unless_null(&[start].into_iter().chain(length).collect::<Vec<_>>(), part)
        }
    }
}

/// Engines stop at a position of zero, and differ about an empty separator and about nulls.
fn split_part(text: &Term, separator: &Term, nth: &Term) -> String {
    let number = position(nth);
    let mut part = format!("split_part({}, {}, nullif({number}, 0))", text.sql, separator.sql);
    if separator.constant_text().is_none_or(str::is_empty) {
        let one = Term { constant: Some(crate::contract::sql::Datum::Whole(1)), ..Term::integer("1", 1) };
        part =
            format!("CASE WHEN {} = '' THEN {} ELSE {part} END", separator.sql, substring(&text.sql, nth, Some(&one)));
    }
    unless_null(&[text, separator, nth], format!("coalesce({part}, '')"))
}

#[cfg(test)]
mod tests {
    use super::with_our_escape;

    #[test]
    fn a_pattern_keeps_its_meaning_under_another_escape() {
        assert_eq!(with_our_escape(r"a!\%_", None).as_deref(), Some(r"a!!\%_"));
        assert_eq!(with_our_escape("#%#a##%", Some('#')).as_deref(), Some("!%a#%"));
        assert_eq!(with_our_escape("a#", Some('#')), None);
    }
}
