//! Keeps the order of imports that docs/architecture.md describes.

use std::path::Path;

/// From the bottom up. A layer may import only from those before it.
const LAYERS: [&str; 9] =
    ["diagnostics", "contract", "interchange", "diff", "data", "engine", "report", "commands", "cli"];

/// Each source file's path under `src/`, as its parts, with its text.
fn sources() -> Vec<(Vec<String>, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = glob::glob(&format!("{}/*/**/*.rs", glob::Pattern::escape(root.to_str().unwrap()))).unwrap();
    let read = |path: std::path::PathBuf| {
        let parts = path.strip_prefix(&root).unwrap().iter().map(|part| part.to_str().unwrap().to_owned());
        (parts.collect(), std::fs::read_to_string(&path).unwrap())
    };
    files.map(|path| read(path.unwrap())).collect()
}

/// The first name of each path that starts at the crate's root, whether by `crate::` or by enough `super::`.
fn layers_named(parts: &[String], text: &str) -> Vec<String> {
    let depth = parts.len() - usize::from(parts.last().unwrap() == "mod.rs");
    let from_root = regex::Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})(\w+|\{{)")).unwrap();
    // Inside a test module, `super` is one step nearer.
    let code = text.split("#[cfg(test)]\nmod ").next().unwrap();
    from_root.captures_iter(code).map(|found| found[1].to_owned()).collect()
}

#[test]
fn each_layer_imports_only_from_those_below_it() {
    let rank = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    let sources = sources();
    assert!(sources.len() > LAYERS.len());
    for (parts, text) in sources {
        let file = parts.join("/");
        let own = rank(&parts[0]).unwrap_or_else(|| panic!("src/{file} is in no layer"));
        for imported in layers_named(&parts, &text) {
            assert!(rank(&imported).is_some_and(|other| other <= own), "src/{file} imports from `{imported}`");
        }
    }
}

#[test]
fn only_the_command_line_knows_clap_or_changes_the_process() {
    for (parts, text) in sources().into_iter().filter(|(parts, _)| parts[0] != "cli") {
        for word in ["clap::", "set_var", "set_hook", "signal_hook", "global_allocator", "process::exit"] {
            assert!(!text.contains(word), "src/{} has `{word}`, which belongs in src/cli/", parts.join("/"));
        }
    }
}
