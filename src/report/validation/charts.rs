//! The drawings of drift on the HTML page.

use maud::{Markup, html};

use super::digest::{CheckSummary, Digest};
use super::html::{code, mood, prose};
use crate::diagnostics::text::{counted, grouped, percent};
use crate::engine::outcome::{Chart, Comparison};
use crate::report::layout::clip;

/// The height of the row counts' drawing, and the width of one day in it, in its own units.
const HEIGHT: f64 = 100.0;
const DAY_WIDTH: usize = 10;
/// A short baseline is drawn in the room of this many days, so that its bars are not huge.
const LEAST_DAYS: usize = 16;

/// Each column that has drifted, and the row count whether it has or not.
pub fn section(digest: &Digest) -> Markup {
    let drawn: Vec<(&CheckSummary, &Chart)> =
        digest.summaries.iter().filter_map(|summary| Some((summary, summary.chart?))).collect();
    html! {
        @if !drawn.is_empty() {
            section {
                h2 { "Against the baseline" }
                div.figures { @for (summary, chart) in drawn { (figure(summary, chart)) } }
            }
        }
    }
}

fn figure(summary: &CheckSummary, chart: &Chart) -> Markup {
    html! {
        figure class=(mood(summary)) {
            figcaption {
                strong {
                    (code(summary.subject.as_deref().unwrap_or_default()))
                    @if matches!(chart, Chart::RowCounts { .. }) { " Row count" }
                }
                @for finding in summary.cases.iter().filter_map(|case| case.failure_case.as_deref()) {
                    small { (prose(finding)) }
                }
            }
            @match chart {
                Chart::RowCounts { days, allowed, found } => (row_counts(days, allowed, *found)),
                Chart::Shares(parts) => (shares(parts)),
            }
        }
    }
}

fn row_counts(days: &[(String, u64)], allowed: &[(u64, u64)], found: u64) -> Markup {
    let highest = days.iter().map(|(_, rows)| *rows).chain([found, 1]).max().unwrap_or(1) as f64 * 1.25;
    let height = |rows: u64| (rows as f64 / highest).min(1.0) * HEIGHT;
    let places = (days.len() + 1).max(LEAST_DAYS);
    let first = places - days.len() - 1;
    let bar = |place: usize, class: &str, name: &str, rows: u64| {
        let height = height(rows).max(1.0);
        html! {
            rect class=(class) x=(place * DAY_WIDTH + 1) width=(DAY_WIDTH - 2)
                y=(format!("{:.1}", HEIGHT - height)) height=(format!("{height:.1}")) {
                title { (clip(name, 80)) ": " (counted(rows, "row")) }
            }
        }
    };
    let ranges: Vec<String> =
        allowed.iter().map(|(low, high)| format!("{} to {}", grouped(*low), grouped(*high))).collect();
    let names = match days {
        [(first, _), .., (last, _)] => format!("{} to {}", clip(first, 30), clip(last, 30)),
        _ => days.iter().map(|(only, _)| clip(only, 30)).collect(),
    };
    html! {
        svg.days viewBox={ "0 0 " (places * DAY_WIDTH) " " (HEIGHT) } preserveAspectRatio="none" role="img"
            aria-label="The row count on each day of the baseline, and in this run" {
            @for &(low, high) in allowed {
                rect.allowed x="0" width=(places * DAY_WIDTH) y=(format!("{:.1}", HEIGHT - height(high)))
                    height=(format!("{:.1}", height(high) - height(low))) {}
            }
            @for (place, (name, rows)) in days.iter().enumerate() { (bar(first + place, "usual", name, *rows)) }
            (bar(places - 1, "found", "This run", found))
        }
        p.legend {
            span { i.usual {} (names) }
            span { i.found {} "this run: " (grouped(found)) }
            span { i.allowed {} "passes: " (ranges.join(" or ")) }
        }
    }
}

fn shares(parts: &[Comparison]) -> Markup {
    let greatest = parts.iter().map(|part| part.usual.max(part.found)).fold(f64::MIN_POSITIVE, f64::max);
    // The longest bar leaves room for its figure.
    let bar = |class: &str, share: f64| {
        html! { div { i class=(class) style=(format!("width:{:.1}%", share / greatest * 80.0)) {} (percent(share)) } }
    };
    html! {
        dl.shares {
            @for part in parts {
                dt { (clip(&part.label, 40)) }
                dd { (bar("usual", part.usual)) (bar("found", part.found)) }
            }
        }
        p.legend { span { i.usual {} "usual" } span { i.found {} "this run" } }
    }
}
