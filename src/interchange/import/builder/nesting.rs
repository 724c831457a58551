//! Keeps a schema whose types refer to each other finite, and within the limits of a contract.

use super::LeaveOut;
use crate::contract::Column;
use crate::diagnostics::error::{Error, Result};

/// Both stop the work early. The exact limits, 64 levels and 16 MiB, apply when the written contract is loaded.
const MAX_OPEN: usize = 128;
const MAX_STEPS: usize = 200_000;

pub struct Nesting<'a> {
    file: &'a str,
    /// The types that are being read, the outermost first. One without a name is `None`.
    open: Vec<Option<String>>,
    steps: usize,
}

impl<'a> Nesting<'a> {
    pub fn new(file: &'a str) -> Self {
        Self { file, open: Vec::new(), steps: 0 }
    }

    /// Starts to read the type of `column`; [`Self::leave`] must follow. Returns false instead, with a note on the
    /// column, if the type called `name` is already being read.
    pub fn enter(&mut self, name: Option<&str>, column: &mut Column) -> Result<bool> {
        if let Some(name) = name
            && self.open.iter().flatten().any(|open| open == name)
        {
            column.leave_out(format!("what is inside `{name}`"), "it is recursive, so it is cut where it repeats");
            return Ok(false);
        }
        self.spend(1, 1)?;
        self.open.push(name.map(Into::into));
        Ok(true)
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// Counts a column that was copied whole, and not read step by step.
    pub fn count_copy(&mut self, column: &Column) -> Result<()> {
        fn depth(column: &Column) -> usize {
            1 + column.children().map(|(_, child)| depth(child)).max().unwrap_or(0)
        }
        self.spend(column.walk(String::new()).len(), depth(column))
    }

    fn spend(&mut self, steps: usize, depth: usize) -> Result<()> {
        self.steps += steps;
        let limit = if self.open.len() + depth > MAX_OPEN {
            "is nested deeper than the limit of 64 levels"
        } else if self.steps > MAX_STEPS {
            "expands past the limit of 16 MiB for a contract"
        } else {
            return Ok(());
        };
        Err(Error::contract(format!("{}: the schema {limit}", self.file))
            .help("choose a smaller part of it with `--table`, or split the schema"))
    }
}
