//! The reference pages that cvc prints itself.

use super::assert_page_is;
use crate::support::{Run, Sandbox};

const COMMANDS_OPENING: &str = "\
# Commands and flags

This page is generated from `cvc --help`. New to cvc? Start with the [tutorial](../tutorial.md).
";

/// The help of a command, as it is with none of the variables set that flags read.
fn help(command: &[&str]) -> String {
    let run = Run::of(Sandbox::new().command(&[command, &["--help"]].concat()).env_clear()).exits(0);
    run.stdout.replace("cvc.exe", "cvc").lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

#[test]
#[cfg_attr(any(feature = "spark", not(feature = "data")), ignore = "the page lists the flags of the default build")]
fn the_page_of_commands_is_current() {
    let overview = help(&[]);
    let listing = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    // A description that wraps is indented further than a name.
    let names = listing.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let commands: Vec<&str> = names.filter(|name| *name != "help").collect();
    assert!(commands.contains(&"validate"), "{overview}");

    let links: Vec<String> = commands.iter().map(|name| format!("[`{name}`](#cvc-{name})")).collect();
    let mut page = format!("{COMMANDS_OPENING}\n{}\n\n```text\n{overview}```\n", links.join(" · "));
    for name in commands {
        page += &format!("\n## `cvc {name}`\n\n```text\n{}```\n", help(&[name]));
    }
    assert_page_is("docs/reference/commands.md", &page);
}

#[test]
fn the_page_of_rules_is_current() {
    let page = Sandbox::new().cvc(&["explain", "--format", "markdown"]).exits(0).stdout;
    assert_page_is("docs/reference/rules.md", &page);
}

#[test]
fn the_page_of_sql_functions_is_current() {
    let page = Sandbox::new().cvc(&["explain", "sql", "--format", "markdown"]).exits(0).stdout;
    assert_page_is("docs/reference/sql-functions.md", &page);
}
