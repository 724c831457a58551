//! The names of columns and tables, quoted so that they can be nothing else.

use std::collections::HashMap;

use super::SqlDialect;
use crate::contract::Table;
use crate::interchange::sql::Compiled;

impl dyn SqlDialect {
    pub fn name(&self, name: &str) -> String {
        let quote = self.features().name_quote;
        format!("{quote}{}{quote}", name.replace(quote, &format!("{quote}{quote}")))
    }

    /// The name in quotes, unless quotes would not keep it a name.
    pub fn safe_name(&self, name: &str) -> Compiled {
        if name.is_empty() || name.contains('\0') {
            return Err(format!("{name:?} is not a name in SQL"));
        }
        self.check_name(name)?;
        Ok(self.name(name))
    }

    pub fn tells_columns_apart(&self, table: &Table) -> Compiled<()> {
        let mut groups = table.walk().into_iter().map(|(_, column)| &column.fields).chain([&table.columns]);
        groups.try_for_each(|columns| self.tells_apart(columns.iter().map(|column| column.data_name())))
    }

    fn tells_apart<'a>(&self, names: impl Iterator<Item = &'a str>) -> Compiled<()> {
        let mut seen = HashMap::new();
        for name in names {
            self.safe_name(name)?;
            if let Some(other) = seen.insert(self.name_as_read(name), name) {
                return Err(format!("to {self}, `{other}` and `{name}` are one name"));
            }
        }
        Ok(())
    }

    /// `schema.table`, each part quoted. A part that has a dot in it comes in quotes or backticks.
    pub fn relation(&self, dotted: &str) -> Compiled {
        let parts: Compiled<Vec<_>> = split_dotted(dotted).iter().map(|part| self.safe_name(part)).collect();
        Ok(parts?.join("."))
    }
}

fn split_dotted(dotted: &str) -> Vec<String> {
    let (mut parts, mut rest) = (Vec::new(), dotted);
    loop {
        let (part, after) = quoted_part(rest).unwrap_or_else(|| {
            let (part, after) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
            (part.to_owned(), after)
        });
        parts.push(part);
        match after.strip_prefix('.') {
            Some(next) => rest = next,
            None => return parts,
        }
    }
}

/// The name in the quotes that `text` starts with, if a dot or nothing follows them, and what does follow.
fn quoted_part(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '`'))?;
    let (mut name, mut rest) = (String::new(), &text[1..]);
    loop {
        let (piece, after) = rest.split_once(quote)?;
        name.push_str(piece);
        match after.strip_prefix(quote) {
            Some(more) => rest = more,
            None => return (after.is_empty() || after.starts_with('.')).then_some((name, after)),
        }
        name.push(quote);
    }
}

#[cfg(test)]
mod tests {
    use super::split_dotted;

    #[test]
    fn only_a_dot_outside_quotes_parts_a_name() {
        assert_eq!(split_dotted("a.b"), ["a", "b"]);
        assert_eq!(split_dotted(r#""a.""b".`c.d`"#), [r#"a."b"#, "c.d"]);
        assert_eq!(split_dotted(r#""a"x.b"#), [r#""a"x"#, "b"]);
    }
}
