//! The functions and clauses as text, JSON and the reference page.

use serde_json::{Value, json};

use super::{ENGINES, SqlReference, Support};
use crate::contract::sql::signatures::{Meaning, Signature};
use crate::diagnostics::finding::Finding;
use crate::report::Report;
use crate::report::layout::hanging;
use crate::report::style::{STRONG, paint};

const PAGE_HEAD: &str = "\
# SQL functions and clauses

All that an `expr`, a `query`, a `migrate` or `--where` may use. [SQL in a contract](sql.md) has the rules that they share.
`cvc explain sql --format markdown` writes this page.

The local engine runs everything here. The last column names the SQL engines that run an entry too. Some arguments are
beyond an engine even so, and cvc then names the check as not checked.
";

fn kind(signature: &Signature) -> &'static str {
    match signature.meaning {
        Meaning::Window(_) => "window",
        _ if signature.is_over_rows() => "aggregate",
        _ => "row",
    }
}

/// The summary, and the function's other names.
fn described(signature: &Signature) -> String {
    let synonyms: Vec<String> = signature.names.split(' ').skip(1).map(|name| format!("`{name}`")).collect();
    let also = if synonyms.is_empty() { String::new() } else { format!(" Also {}.", synonyms.join(", ")) };
    format!("{}{also}", signature.summary)
}

impl Support {
    fn engine_names(&self) -> Vec<String> {
        self.engines.iter().map(ToString::to_string).collect()
    }

    fn engines_in_words(&self) -> String {
        match self.engines.len() {
            0 => "none".into(),
            count if count == ENGINES.len() => "all".into(),
            _ => self.engine_names().join(", "),
        }
    }
}

impl Report for SqlReference {
    fn holds(&self) -> bool {
        true
    }

    fn summary(&self) -> String {
        format!("{} functions, and {} kinds of operator and clause", self.functions.len(), self.clauses.len())
    }

    fn text(&self) -> String {
        let function = |(signature, _): &(&Signature, Support)| {
            format!("{}\n{}", paint(STRONG, signature.usage()), hanging("    ", 4, &described(signature)))
        };
        let clauses: String = self.clauses.iter().map(|(clause, _)| format!("  {clause}\n")).collect();
        format!(
            "{}\n{}\n{clauses}",
            self.functions.iter().map(function).collect::<String>(),
            paint(STRONG, "Operators and clauses")
        )
    }

    fn json(&self) -> Value {
        let word = |name: &dyn std::fmt::Debug| format!("{name:?}").to_lowercase();
        let function = |(signature, support): &(&Signature, Support)| {
            json!({
                "names": signature.names.split(' ').collect::<Vec<_>>(),
                "kind": kind(signature),
                "parameters": signature.parameters.iter().map(|parameter| word(parameter)).collect::<Vec<_>>(),
                "required": signature.required,
                "repeats": signature.repeats,
                "returns": word(&signature.returns),
                "summary": signature.summary,
                "example": support.example,
                "engines": support.engine_names(),
            })
        };
        let clause = |(clause, support): &(&str, Support)| json!({"clause": clause, "example": support.example, "engines": support.engine_names()});
        json!({
            "functions": self.functions.iter().map(function).collect::<Vec<_>>(),
            "clauses": self.clauses.iter().map(clause).collect::<Vec<_>>(),
        })
    }

    fn findings(&self) -> Vec<Finding> {
        Vec::new()
    }

    fn markdown(&self) -> Option<String> {
        let row = |cells: [String; 3]| format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
        let all = ENGINES.map(|engine| engine.to_string()).join(", ");
        let mut page = format!("{PAGE_HEAD}\"All\" is {all}.\n");
        for (wanted, title) in
            [("row", "Functions of one row"), ("aggregate", "Aggregates"), ("window", "Window functions")]
        {
            page += &format!("\n## {title}\n\n| Function | Gives | SQL engines |\n|---|---|---|\n");
            for (signature, support) in self.functions.iter().filter(|(signature, _)| kind(signature) == wanted) {
                page += &row([format!("`{}`", signature.usage()), described(signature), support.engines_in_words()]);
            }
        }
        page += "\n## Operators and clauses\n\n| Syntax | Example | SQL engines |\n|---|---|---|\n";
        for (clause, support) in &self.clauses {
            page += &row([(*clause).into(), format!("`{}`", support.example), support.engines_in_words()]);
        }
        Some(page)
    }
}
