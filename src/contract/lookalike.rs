//! Whether a column that seems absent is there under another name.

use super::column::Column;
use crate::diagnostics::text::squash;

/// The undeclared columns, any of which might be a declared one under another name.
pub struct UndeclaredColumns(Vec<(String, String, Vec<String>)>);

impl UndeclaredColumns {
    pub fn new(names: &[String]) -> Self {
        UndeclaredColumns(
            names
                .iter()
                .map(|name| (name.clone(), squash(name), words(name)))
                .filter(|stranger| !stranger.1.is_empty())
                .collect(),
        )
    }

    /// The first that looks like `column`: one of its former names, or a near name.
    pub fn like(&self, column: &Column) -> Option<&str> {
        let (own, own_words) = (squash(column.data_name()), words(column.data_name()));
        let is_like = |(_, other, other_words): &&(String, String, Vec<String>)| {
            let (short, long) =
                if own_words.len() < other_words.len() { (&own_words, other_words) } else { (other_words, &own_words) };
            // `price` and `price_usd`, but not `id` and `order_id`, nor `line_1` and `line_2`.
            let extends = short.concat().len() > 2
                && long.len() <= short.len() + 2
                && (long.starts_with(short) || long.ends_with(short));
            let same_digits = own.chars().filter(char::is_ascii_digit).eq(other.chars().filter(char::is_ascii_digit));
            let allowed = (own.len().min(other.len()) / 5).min(2);
            let misspelt = same_digits
                && own.len() < 200
                && own.len().abs_diff(other.len()) <= allowed
                && strsim::osa_distance(&own, other) <= allowed;
            extends
                || misspelt
                || squash(&column.name) == *other
                || column.renamed_from.iter().any(|former| squash(former) == *other)
        };
        self.0.iter().find(is_like).map(|stranger| stranger.0.as_str())
    }
}

/// `unitPrice_usd` is `unit`, `price`, `usd`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
