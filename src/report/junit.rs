//! JUnit XML: a suite for each contract, and a test case for each finding.

use std::collections::{BTreeMap, HashMap};

use super::{Report, checkout_path, decisive_findings, title};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::printable;

pub fn render(report: &dyn Report) -> String {
    let mut findings = decisive_findings(report);
    if findings.is_empty() {
        // Most CI systems refuse a report that has no test.
        findings.push(Finding::new(Level::Pass, Rule::Verdict, report.summary()));
    }
    let mut suites: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
    for finding in &findings {
        suites.entry(finding.location.as_ref().map_or("", |at| &at.source.name)).or_default().push(finding);
    }
    let mut out = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    out += &format!("<testsuites name=\"cvc\" {}>\n", counts(&findings.iter().collect::<Vec<_>>()));
    for (file, findings) in suites {
        let suite = if file.is_empty() { "cvc".into() } else { escape(&checkout_path(file)) };
        out += &format!("  <testsuite name=\"{suite}\" {}>\n", counts(&findings));
        let mut seen: HashMap<String, usize> = HashMap::new();
        for finding in findings {
            // GitLab keeps only one of the cases that share a name.
            let name = match *seen.entry(title(finding)).and_modify(|copies| *copies += 1).or_insert(1) {
                1 => title(finding),
                copy => format!("{} ({copy})", title(finding)),
            };
            out += &case(&suite, &escape(&name), finding);
        }
        out += "  </testsuite>\n";
    }
    out + "</testsuites>\n"
}

fn counts(findings: &[&Finding]) -> String {
    let count = |level| findings.iter().filter(|finding| finding.level == level).count();
    let (tests, failures, skipped) = (findings.len(), count(Level::Error), count(Level::Skipped));
    format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"0\" skipped=\"{skipped}\"")
}

fn case(suite: &str, name: &str, finding: &Finding) -> String {
    let place = finding.location.as_ref().map(|at| format!(" file=\"{suite}\" line=\"{}\"", at.span.line));
    let open = format!("    <testcase classname=\"{suite}\" name=\"{name}\"{}", place.unwrap_or_default());
    let message = escape(&finding.message);
    let help = finding.help.as_ref().map(|help| format!("\n{}", escape(help))).unwrap_or_default();
    let inside = match finding.level {
        Level::Pass => return open + "/>\n",
        Level::Error => {
            format!("<failure type=\"{}\" message=\"{message}\">{message}{help}</failure>", escape(finding.id()))
        }
        Level::Skipped => format!("<skipped message=\"{message}\"/>"),
        Level::Warning => format!("<system-out>warning: {message}{help}</system-out>"),
        Level::Note => format!("<system-out>{message}{help}</system-out>"),
    };
    format!("{open}>\n      {inside}\n    </testcase>\n")
}

/// Escapes text for an element's content or an attribute's value.
fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '"' => out += "&quot;",
            // XML has no way to write these two.
            '\u{fffe}' | '\u{ffff}' => out.extend(c.escape_default()),
            _ => out.push(c),
        }
    }
    out
}
