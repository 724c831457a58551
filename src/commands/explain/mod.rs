//! `cvc explain`: every rule that a report can name. The reference page is this in Markdown.

mod report;
mod sql;

pub use report::Explanation;
pub use sql::sql_reference;

use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::{nearest, squash};

/// One rule, or with no id, all of them.
pub fn explain(id: Option<&str>) -> Result<Explanation> {
    let Some(written) = id else { return Ok(Explanation { rules: Rule::all().collect(), is_index: true }) };
    // A report prints a check with its arguments, as in `greater_than(0)`.
    let id = written.split_once('(').map_or(written, |(id, _)| id);
    if let Some(rule) = Rule::all().find(|rule| squash(rule.id()) == squash(id)) {
        return Ok(Explanation { rules: vec![rule], is_index: false });
    }
    let near = nearest(id, Rule::all().map(Rule::id)).map(|near| format!("did you mean `{near}`? "));
    let help = near.unwrap_or_default() + "`cvc explain` lists them all";
    Err(Error::usage(format!("unknown rule `{written}`")).help(help))
}
