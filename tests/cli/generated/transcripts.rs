//! Runs the commands that the docs show, and checks that they print what the docs say.
//!
//! A page is one shell session. In a `console` block, a line that starts with `$ ` is a command, and the other lines
//! are its output. A block opened as ```` ```yaml title=NAME ```` is saved as the file NAME.

use std::path::Path;
use std::time::Duration;

use super::{assert_page_is, read_page};
use crate::support::{Run, Sandbox, repository};

/// Printed after each command, to tell their outputs apart.
const SEPARATOR: char = '\u{1e}';

/// A page without its outputs.
#[derive(Default)]
struct Session {
    script: String,
    /// The page's text up to each command's output, and then the rest.
    passages: Vec<String>,
}

impl Session {
    fn of(page: &str) -> Self {
        let (mut session, mut passage) = (Session::default(), String::new());
        // The opening line of the block that the current line is in.
        let mut block: Option<&str> = None;
        for line in page.split_inclusive('\n') {
            let file = block.and_then(|opening| opening.split_once(" title="));
            if line.starts_with("```") {
                if file.is_some() {
                    session.script += "END_OF_FILE\n";
                } else if let Some((_, name)) = line.split_once(" title=") {
                    session.script += &format!("cat > {} <<'END_OF_FILE'\n", name.trim());
                }
                block = if block.is_some() { None } else { Some(line) };
            } else if file.is_some() {
                session.script += line;
            } else if block == Some("```console\n") {
                if let Some(command) = line.strip_prefix("$ ") {
                    // The status is restored for an `echo $?` that may follow.
                    session.script += &format!("{command}status=$?; printf '{SEPARATOR}'; (exit $status)\n");
                    session.passages.push(std::mem::take(&mut passage) + line);
                }
                continue;
            }
            passage += line;
        }
        session.passages.push(passage);
        session
    }

    /// The page, with the outputs that its commands really give.
    fn run(&self, sandbox: &Sandbox) -> String {
        let binaries = Path::new(env!("CARGO_BIN_EXE_cvc")).parent().unwrap();
        let mut shell = assert_cmd::Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1\n{}", self.script)]).timeout(Duration::from_secs(300));
        shell.current_dir(sandbox.path("")).env_clear().env("HOME", sandbox.path("")).env("GIT_CONFIG_NOSYSTEM", "1");
        shell.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        sandbox.write(".gitconfig", "[user]\nname = test\nemail = test@example.com\n");
        let printed = Run::of(&mut shell).stdout;
        let outputs: Vec<&str> = printed.split(SEPARATOR).collect();
        assert!(outputs.len() > 1 && outputs.len() == self.passages.len(), "{printed}");
        self.passages.iter().zip(outputs).flat_map(|(passage, output)| [passage, output]).collect()
    }
}

#[test]
fn the_tutorial_ends_in_a_blocked_commit_and_then_a_major_version() {
    let sandbox = Sandbox::new();
    let page = Session::of(&read_page("docs/tutorial.md")).run(&sandbox);
    assert!(page.contains("version-too-low"), "{page}");
    let log = std::fs::read_to_string(sandbox.path("bakery/.git/logs/HEAD")).unwrap();
    assert_eq!(log.lines().count(), 2, "of three commits, one is blocked:\n{log}");
    assert!(sandbox.read("bakery/sales.yaml").contains("2.0.0"));
    assert_page_is("docs/tutorial.md", &page);
}

#[test]
fn the_monorepo_guide_breaks_a_consumer_and_waives_a_promise() {
    let page = Session::of(&read_page("docs/guides/monorepo.md")).run(&Sandbox::new());
    let verdicts = page.lines().filter_map(|line| line.split_once("  2 contracts")).map(|(verdict, _)| verdict);
    assert_eq!(verdicts.collect::<Vec<_>>(), ["PASSED", "FAILED", "FAILED", "PASSED"], "{page}");
    assert!(page.contains("consumer-broken") && page.contains("waived: Legal asked for it"), "{page}");
    assert_page_is("docs/guides/monorepo.md", &page);
}

#[test]
fn the_nightly_guide_quarantines_a_row_and_catches_a_change_of_unit() {
    let sandbox = Sandbox::new();
    let page = Session::of(&read_page("docs/guides/nightly.md")).run(&sandbox);
    assert!(page.contains("QUARANTINED  2 datasets") && page.contains("has its unit changed?"), "{page}");
    assert_eq!(std::fs::read_dir(sandbox.path("profiles/sales")).unwrap().count(), 2);
    assert_page_is("docs/guides/nightly.md", &page);
}

#[test]
fn the_examples_on_the_repositorys_own_files_are_real() {
    for page in ["README.md", "docs/reference/reports.md"] {
        let sandbox = Sandbox::new();
        for folder in ["contracts", "fixtures"] {
            for entry in walkdir::WalkDir::new(repository(folder)).into_iter().map(Result::unwrap) {
                if entry.file_type().is_file() {
                    let name = entry.path().strip_prefix(repository("")).unwrap();
                    sandbox.write(name.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
                }
            }
        }
        assert_page_is(page, &Session::of(&read_page(page)).run(&sandbox));
    }
}
