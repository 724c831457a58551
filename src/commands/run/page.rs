//! The report of `cvc run` as one HTML page: a table of the verdicts, which leads to each dataset's own report.

use maud::{Markup, html};

use super::verdict::{DatasetVerdict, RunReport, Verdict};
use crate::diagnostics::finding::Level;
use crate::report::Report;
use crate::report::validation::html::{body, code, page, prose, table};

pub fn render(report: &RunReport) -> String {
    let rows = html! {
        @for (position, dataset) in report.datasets.iter().enumerate() {
            tr class=(mood(dataset.verdict())) {
                td { a href={ "#dataset-" (position) } { (code(&dataset.name)) } }
                td { span.verdict { (dataset.verdict().word()) } }
                td { (dataset.gist()) }
                td { (code(dataset.published().unwrap_or_default())) }
            }
        }
    };
    let content = html! {
        header class=(mood(report.verdict())) {
            h1 { span.verdict { (report.verdict().label()) } " " (report.headline()) }
            @for sentence in report.consequences().iter().chain(&report.warnings) { p { (prose(sentence)) } }
        }
        (table(&["Dataset", "Verdict", "Found", "Published"], rows))
        @for (position, dataset) in report.datasets.iter().enumerate() {
            article id={ "dataset-" (position) } { (details(dataset)) }
        }
    };
    page(&report.summary(), content)
}

fn details(dataset: &DatasetVerdict) -> Markup {
    let error = match &dataset.outcome {
        Ok(outcome) => return body(outcome),
        Err(error) => error,
    };
    html! {
        header.bad {
            h1 { span.verdict { (Verdict::Error.label()) } " " (code(&dataset.name)) " " (dataset.gist()) }
            p { (prose(&error.message)) }
            @if let Some(help) = &error.help { p { (prose(help)) } }
        }
        ul {
            @for finding in &error.findings {
                li {
                    @if let Some(at) = &finding.location { "line " (at.span.line) ": " }
                    (prose(&finding.message))
                }
            }
        }
    }
}

/// The class that gives it its colour.
fn mood(verdict: Verdict) -> &'static str {
    match verdict.level() {
        Level::Error => "bad",
        Level::Warning => "doubt",
        _ => "good",
    }
}
