//! `--where`, as far as it is the same in every engine: binding the condition, and saying in the report what it did.

use super::{Outcome, RunOptions};
use crate::contract::checklist::{Checklist, RuleKind};
use crate::contract::sql::{ProblemKind, RowExpression, Schema};
use crate::contract::{Metric, Table};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::REDACTED;

impl RunOptions {
    /// The condition of `--where`, bound to the declared columns of `table`. Its `tree()` is `Ok`.
    pub fn filter_for(&self, table: &Table) -> Result<Option<RowExpression>> {
        let Some(mut filter) = self.filter.clone() else { return Ok(None) };
        filter.bind_to(&Schema::of(table));
        let Err(problem) = filter.tree() else { return Ok(Some(filter)) };
        let message = match problem.kind {
            ProblemKind::UnknownColumn => format!("--where reads only the columns that `{}` declares", table.name),
            _ => format!("--where does not fit the table `{}`", table.name),
        };
        Err(Error::usage(format!("{message}: {}", problem.message)).help(&problem.help))
    }
}

impl Outcome {
    /// Records that only some rows of this table were checked, if that is so.
    pub(super) fn note_filter(&mut self, list: &Checklist, run_options: &RunOptions) -> Result<()> {
        let Some(filter) = run_options.filter_for(list.table)? else { return Ok(()) };
        // A condition on a classified column is likely to hold one of its values.
        let is_hidden = !run_options.show_sensitive && filter.tree().is_ok_and(|tree| tree.sensitive);
        self.filter = Some(if is_hidden { REDACTED.into() } else { filter.text.trim().into() });

        let has_keys = list.rules.iter().any(|rule| match &rule.kind {
            RuleKind::Metric { metric, .. } => {
                matches!(metric, Metric::Duplicates { .. } | Metric::RepeatedRows { .. })
            }
            other => matches!(other, RuleKind::Unique(_) | RuleKind::UniqueKey(_)),
        });
        let warning = format!("the keys of `{}` were checked only among the rows that --where chose", list.table.name);
        if has_keys && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
        Ok(())
    }
}
