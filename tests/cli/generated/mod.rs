//! All that is written from cvc's own output: reference pages, the transcripts in the docs, and snapshots of reports.
//!
//! Each test fails when its file is stale. `INSTA_UPDATE=always cargo test generated` writes them all anew.

mod links;
mod reference;
mod reports;
#[cfg(unix)]
mod transcripts;

use crate::support::repository;

fn read_page(page: &str) -> String {
    std::fs::read_to_string(repository(page)).unwrap_or_default().replace("\r\n", "\n")
}

/// Asserts that a page of the repository has this text. Under insta's own switch, it writes the page instead.
#[track_caller]
pub fn assert_page_is(page: &str, current: &str) {
    let committed = read_page(page);
    if committed == current {
        return;
    }
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        return std::fs::write(repository(page), current).unwrap();
    }
    let changes = similar::TextDiff::from_lines(committed.as_str(), current);
    panic!("{page} is stale; run `INSTA_UPDATE=always cargo test generated`\n{}", changes.unified_diff());
}
