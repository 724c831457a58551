//! A finding as a miette diagnostic: the message, the contract's line with a pointer, and the fix.

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, Severity,
    SourceCode, SourceSpan, SpanContents,
};
use unicode_width::UnicodeWidthChar;

use super::style::WIDTH;
use crate::diagnostics::finding::{Finding, Level, Location};
use crate::diagnostics::text::{is_unprintable, printable};

/// The columns that are left for a line of the contract, beside its number.
const LINE_WIDTH: usize = WIDTH - 12;
/// How many of those columns may come before the pointer, when the line must be cut.
const WIDTH_BEFORE_POINTER: usize = 50;

pub fn render(finding: &Finding) -> String {
    let severity = match finding.level {
        Level::Error => Severity::Error,
        Level::Warning | Level::Skipped => Severity::Warning,
        Level::Pass | Level::Note => Severity::Advice,
    };
    let mut diagnostic =
        MietteDiagnostic::new(printable(&finding.message)).with_code(printable(finding.id())).with_severity(severity);
    diagnostic.help = finding.help.as_deref().map(printable);
    let report = match finding.location.as_ref().map(|location| (location, excerpt(location))) {
        Some((_, Some((line, label)))) => miette::Report::new(diagnostic.with_label(label)).with_source_code(line),
        Some((Location { source, span }, None)) => {
            diagnostic.message =
                format!("{}:{}:{}: {}", printable(&source.name), span.line, span.column, diagnostic.message);
            miette::Report::new(diagnostic)
        }
        None => miette::Report::new(diagnostic),
    };
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode())
        .with_width(WIDTH)
        .with_context_lines(0)
        .with_links(false)
        .with_break_words(false);
    let mut out = String::new();
    match handler.render_report(&mut out, report.as_ref()) {
        Ok(()) => out,
        Err(_) => format!("{report}\n"),
    }
}

/// The one line that is pointed at. Asked for no context, miette's own sources give only the span.
struct Excerpt {
    name: String,
    text: String,
    line: usize,
    column: usize,
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (name, text) = (self.name.clone(), self.text.as_bytes());
        Ok(Box::new(MietteSpanContents::new_named(name, text, (0..text.len()).into(), self.line, self.column, 1)))
    }
}

/// The line is made safe for a terminal, and a long one is cut down to the part around the pointer.
fn excerpt(Location { source, span }: &Location) -> Option<(Excerpt, LabeledSpan)> {
    let (before, after) = source.text.split_at_checked(span.start)?;
    let (before, after) = (before.rsplit(['\n', '\r']).next()?, after.split(['\n', '\r']).next()?);
    let (marked, after) = after.split_at_checked(span.end - span.start).unwrap_or((after, ""));
    let fits = before.len() + marked.len() + after.len() <= LINE_WIDTH;
    let mut room = if fits { LINE_WIDTH } else { WIDTH_BEFORE_POINTER };
    let before: String = take_fitting(before.chars().rev(), &mut room).chars().rev().collect();
    room += if fits { 0 } else { LINE_WIDTH - WIDTH_BEFORE_POINTER };
    let marked = take_fitting(marked.chars(), &mut room);
    let after = if marked.ends_with('…') { String::new() } else { take_fitting(after.chars(), &mut room) };
    let label = LabeledSpan::underline(before.len()..before.len() + marked.len());
    let (name, text) = (printable(&source.name), format!("{before}{marked}{after}\n"));
    Some((Excerpt { name, text, line: span.line - 1, column: span.column - 1 }, label))
}

/// As many characters as fit in `room` columns, with `…` if there are more. It lowers `room` by what it takes.
fn take_fitting(characters: impl Iterator<Item = char>, room: &mut usize) -> String {
    let mut out = String::new();
    for c in characters.map(|c| if is_unprintable(c) { ' ' } else { c }) {
        let Some(left) = room.checked_sub(c.width().unwrap_or(0)) else { return out + "…" };
        *room = left;
        out.push(c);
    }
    out
}
