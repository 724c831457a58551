//! Imports a file, and looks at the contract.

use serde_json::Value;

use crate::support::{Run, Sandbox};

pub struct Imported {
    pub contract: Value,
    pub run: Run,
}

pub fn run(file: &str, text: &str, arguments: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write(file, text).cvc(&[&["import", file], arguments].concat())
}

/// Every import must lint clean, and have a comment for each thing that it names on standard error.
#[track_caller]
pub fn import(file: &str, text: &str, arguments: &[&str]) -> Imported {
    let run = run(file, text, arguments).exits(0);
    Sandbox::new().write("c.yaml", &run.stdout).cvc(&["lint", "c.yaml", "--fail-on", "warning"]).exits(0);
    let comments = run.stdout.matches("# Not imported: ").count();
    assert_eq!(run.stderr.matches("not imported: ").count(), comments, "{}{}", run.stdout, run.stderr);
    Imported { contract: yaml(&run.stdout), run }
}

pub fn yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap()
}

impl Imported {
    /// The column has these keys, which are the inside of a flow map, and no others but its name.
    #[track_caller]
    pub fn has_column(&self, name: &str, keys: &str) -> &Self {
        let columns = self.contract["schema"].as_array().unwrap();
        let mut column = columns.iter().find(|column| column["name"] == name).expect(&self.run.stdout).clone();
        column.as_object_mut().unwrap().remove("name");
        assert_eq!(column, yaml(&format!("{{{keys}}}")), "{name}\n{}", self.run.stdout);
        self
    }

    #[track_caller]
    pub fn has(&self, key: &str, value: &str) -> &Self {
        assert_eq!(self.contract[key], yaml(value), "{key}\n{}", self.run.stdout);
        self
    }

    /// It is named both on standard error and in a comment.
    #[track_caller]
    pub fn leaves_out(&self, text: &str) -> &Self {
        let is_in_comment = self.run.stdout.lines().any(|line| line.contains("# Not imported") && line.contains(text));
        assert!(is_in_comment && self.run.stderr.contains(text), "no {text:?} in:\n{}", self.run.stdout);
        self
    }

    #[track_caller]
    pub fn leaves_out_nothing(&self) -> &Self {
        assert_eq!(self.run.stderr, "");
        self
    }
}
