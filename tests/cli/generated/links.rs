//! Every link between the pages leads somewhere, and the README leads to every page.

use std::path::Path;

use regex::Regex;

use super::read_page;
use crate::support::repository;

fn pages_under_docs() -> Vec<String> {
    let files = walkdir::WalkDir::new(repository("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let names = files.map(|file| file.strip_prefix(repository("")).unwrap().to_str().unwrap().replace('\\', "/"));
    names.filter(|name| name.ends_with(".md")).collect()
}

/// A page without its blocks of code.
fn prose(page: &str) -> String {
    format!("\n{}", read_page(page)).split("\n```").step_by(2).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_has_its_file_and_its_heading() {
    let code = Regex::new("`[^`\n]*`").unwrap();
    let link = Regex::new(r"\]\(([^():#\s]*)(?:#([^()\s]+))?\)").unwrap();
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages_under_docs().into_iter().chain(["README.md".into(), "CONTRIBUTING.md".into()]) {
        for found in link.captures_iter(&code.replace_all(&prose(&page), "")) {
            let folder = page.rsplit_once('/').map_or(".", |(folder, _)| folder);
            let target = if found[1].is_empty() { page.clone() } else { format!("{folder}/{}", &found[1]) };
            let has_anchor = found.get(2).is_none_or(|anchor| anchors(&target).contains(&anchor.as_str().to_owned()));
            if !Path::new(&repository(&target)).exists() || !has_anchor {
                broken.push(format!("{page}: {}", &found[0]));
            }
            checked += 1;
        }
    }
    assert!(checked > 0 && broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read_page("README.md");
    let unlisted: Vec<String> = pages_under_docs().into_iter().filter(|page| !readme.contains(page)).collect();
    assert!(unlisted.is_empty(), "{unlisted:?}");
}

#[test]
fn the_pages_for_contributors_name_only_paths_that_exist() {
    let path = Regex::new(r"`([\w.]+/[\w./-]*)`").unwrap();
    for page in ["docs/architecture.md", "CONTRIBUTING.md"] {
        let text = prose(page);
        let named: Vec<&str> = path.captures_iter(&text).map(|found| found.get(1).unwrap().as_str()).collect();
        let exists = |name: &str| ["", "src/"].iter().any(|top| Path::new(&repository(top)).join(name).exists());
        let missing: Vec<&&str> = named.iter().filter(|name| !exists(name)).collect();
        assert!(!named.is_empty() && missing.is_empty(), "{page}: {missing:?}");
    }
}
