//! Whether a column that seems absent is there under another name.

use super::column::Column;
use crate::diagnostics::text::{squash, words};

/// The undeclared columns, any of which might be a declared one under another name.
pub struct UndeclaredColumns(Vec<Name>);

/// A column's name in the forms in which names are compared.
struct Name {
    written: String,
    squashed: String,
    words: Vec<String>,
}

impl Name {
    fn new(written: &str) -> Self {
        Self { written: written.into(), squashed: squash(written), words: words(written) }
    }

    /// `price` and `price_usd`, but not `id` and `order_id`.
    fn differs_by_an_affix(&self, other: &Name) -> bool {
        let (short, long) = if self.words.len() < other.words.len() {
            (&self.words, &other.words)
        } else {
            (&other.words, &self.words)
        };
        long.len() <= short.len() + 2
            && (long.starts_with(short) || long.ends_with(short))
            && short.iter().map(String::len).sum::<usize>() > 2
    }

    /// `adress` and `address`, but not `line_1` and `line_2`.
    fn differs_by_a_typo(&self, other: &Name) -> bool {
        let (own, other) = (&self.squashed, &other.squashed);
        let allowed_edits = (own.len().min(other.len()) / 5).min(2);
        own.len() < 200
            && own.len().abs_diff(other.len()) <= allowed_edits
            && own.chars().filter(char::is_ascii_digit).eq(other.chars().filter(char::is_ascii_digit))
            && strsim::osa_distance(own, other) <= allowed_edits
    }
}

impl UndeclaredColumns {
    pub fn new(names: &[String]) -> Self {
        Self(names.iter().map(|name| Name::new(name)).filter(|name| !name.squashed.is_empty()).collect())
    }

    /// The first undeclared column that looks like `column`: one of its other names, or a near name.
    pub fn like(&self, column: &Column) -> Option<&str> {
        let own = Name::new(column.data_name());
        let aliases: Vec<String> = column.renamed_from.iter().chain([&column.name]).map(|name| squash(name)).collect();
        let is_like = |other: &&Name| {
            aliases.contains(&other.squashed) || own.differs_by_an_affix(other) || own.differs_by_a_typo(other)
        };
        self.0.iter().find(is_like).map(|name| name.written.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn affixes_and_typos_look_alike_and_numbered_names_do_not() {
        let cases = [
            ("price", "price_usd", true),
            ("unit_price", "unitPrice", true),
            ("address", "adress", true),
            ("id", "order_id", false),
            ("line_1", "line_2", false),
            ("price", "weight", false),
        ];
        for (declared, found, is_like) in cases {
            let column = Column { name: declared.into(), ..Column::default() };
            assert_eq!(UndeclaredColumns::new(&[found.into()]).like(&column).is_some(), is_like, "{declared}, {found}");
        }
    }
}
