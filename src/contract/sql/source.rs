//! A piece of SQL as a contract holds it: its text, its syntax, and the tree that it binds to.

use std::ops::ControlFlow;

use sqlparser::ast::{
    self, Ident, SetExpr, Statement, TableFactor, Visit, Visitor, visit_expressions, visit_expressions_mut,
    visit_relations_mut,
};
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use super::bind::{self, Catalog};
use super::signatures::Signature;
use super::{BoundQuery, Expr, Problem, Schema, SqlSpan};
use crate::contract::Column;
use crate::contract::diagnostics::Invalid;

/// A chain of operators nests one level for each, and everything that walks it recurses.
const MAX_OPERATORS: usize = 1000;

/// An expression over the columns of one row. Two are equal if they parse alike.
#[derive(Debug, Clone)]
pub struct RowExpression {
    pub text: String,
    syntax: Box<ast::Expr>,
    tree: Result<Expr, Problem>,
}

/// One SELECT that reads tables by name, and nothing else. Two are equal if they parse alike.
#[derive(Debug, Clone)]
pub struct Query {
    pub text: String,
    /// The tables that it reads, without those that its own WITH defines.
    pub tables: Vec<String>,
    /// Whether its answer may derive from a classified column.
    pub sensitive: bool,
    syntax: Box<ast::Query>,
    tree: Result<Box<BoundQuery>, Problem>,
}

impl PartialEq for RowExpression {
    fn eq(&self, other: &Self) -> bool {
        self.syntax == other.syntax
    }
}

impl PartialEq for Query {
    fn eq(&self, other: &Self) -> bool {
        self.syntax == other.syntax
    }
}

fn parser(text: &str) -> Result<Parser<'static>, Invalid> {
    let tokens =
        Tokenizer::new(&GenericDialect, text).tokenize_with_location().map_err(|cause| not_sql(cause.into()))?;
    let is_operand = |found: &&TokenWithSpan| {
        matches!(found.token, Token::Whitespace(_) | Token::Comma | Token::Number(..) | Token::SingleQuotedString(_))
    };
    if tokens.len() - tokens.iter().filter(is_operand).count() > MAX_OPERATORS {
        return Err(Invalid::new(
            "the SQL is longer than the limit of 1,000 names and operators",
            "split it into several checks",
        ));
    }
    Ok(Parser::new(&GenericDialect).with_tokens_with_locations(tokens))
}

fn not_sql(error: ParserError) -> Invalid {
    let cause = match error {
        ParserError::TokenizerError(cause) | ParserError::ParserError(cause) => cause,
        ParserError::RecursionLimitExceeded => "it is nested too deeply".into(),
    };
    Invalid::new(
        format!("not valid SQL: {cause}"),
        "put text in 'single quotes', and an unusual column name in \"double quotes\"",
    )
}

fn unbound() -> Problem {
    Problem::needs_data(SqlSpan::default(), "its table is not known", "")
}

impl RowExpression {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let mut parser = parser(text)?;
        let syntax = parser.parse_expr().map_err(not_sql)?;
        parser.expect_token(&Token::EOF).map_err(not_sql)?;
        let needs_many_rows = |call: &ast::Function| {
            call.over.is_some()
                || Signature::named(&call.name.to_string().to_lowercase()).is_some_and(Signature::is_over_rows)
        };
        let spans_rows = visit_expressions(&syntax, |part| match part {
            ast::Expr::Subquery(_) | ast::Expr::InSubquery { .. } | ast::Expr::Exists { .. } => {
                ControlFlow::Break("a subquery".to_owned())
            }
            ast::Expr::Function(call) if needs_many_rows(call) => ControlFlow::Break(format!("`{}`", call.name)),
            _ => ControlFlow::Continue(()),
        });
        if let ControlFlow::Break(what) = spans_rows {
            let message = format!("an expression sees one row, and {what} needs many");
            return Err(Invalid::new(message, "use `query` with a `minimum` or `maximum`"));
        }
        Ok(Self { text: text.into(), syntax: syntax.into(), tree: Err(unbound()) })
    }

    /// The condition as it was bound to its table's declared columns.
    pub fn tree(&self) -> Result<&Expr, &Problem> {
        self.tree.as_ref()
    }

    /// Binds it as a condition over the columns of `table`.
    pub fn bind(&self, table: &Schema) -> Result<Expr, Problem> {
        bind::condition(&self.text, &self.syntax, table)
    }

    /// Binds it as a value of any type, as a column's `migrate` is.
    pub fn bind_value(&self, table: &Schema) -> Result<Expr, Problem> {
        bind::expression(&self.text, &self.syntax, table)
    }

    /// Makes that binding its [`Self::tree`].
    pub fn bind_to(&mut self, table: &Schema) {
        self.tree = self.bind(table);
    }

    /// The names that it is written with, each once, in order. `address.city` gives `address`.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        self.visit_names(|name| {
            if !names.contains(&name.value) {
                names.push(name.value.clone());
            }
        });
        names
    }

    /// Its SQL in one layout, with each word as `word` spells it.
    pub fn spelling(&self, word: impl Fn(&str) -> String) -> String {
        respelt(&self.syntax.to_string(), word)
    }

    /// Rewrites its text with the new names that `rename` gives. The tree goes by positions, and stays.
    pub fn rename_columns(&mut self, rename: impl Fn(&str) -> Option<String>) {
        let renamed = self.visit_names(|name| {
            if let Some(new) = rename(&name.value) {
                *name = Ident::with_quote('"', new);
            }
        });
        if renamed != *self.syntax {
            (self.text, *self.syntax) = (renamed.to_string(), renamed);
        }
    }

    /// A copy of the syntax in which `visit` has seen each column's name.
    fn visit_names(&self, mut visit: impl FnMut(&mut Ident)) -> ast::Expr {
        let mut syntax = (*self.syntax).clone();
        let _ = visit_expressions_mut(&mut syntax, |part| {
            match part {
                ast::Expr::Identifier(name) => visit(name),
                ast::Expr::CompoundIdentifier(names) => names.iter_mut().take(1).for_each(&mut visit),
                _ => {}
            }
            ControlFlow::<()>::Continue(())
        });
        syntax
    }
}

impl Query {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let statements = parser(text)?.parse_statements().map_err(not_sql)?;
        let refuse = |what: &str| {
            Invalid::new(
                format!("a query may only read the tables under test, and this one {what}"),
                "write one `SELECT … FROM table`",
            )
        };
        let Ok([Statement::Query(syntax)]) = <[Statement; 1]>::try_from(statements) else {
            return Err(refuse("is not a single SELECT"));
        };
        let mut tables = TablesRead::default();
        if let ControlFlow::Break(what) = syntax.visit(&mut tables) {
            return Err(refuse(&what));
        }
        Ok(Self { text: text.into(), tables: tables.read, sensitive: false, syntax, tree: Err(unbound()) })
    }

    /// The query as it was bound to the contract's own tables. One that reads another dataset has no tree yet.
    pub fn tree(&self) -> Result<&BoundQuery, &Problem> {
        self.tree.as_deref()
    }

    /// Binds it to the tables that `catalog` gives for its names.
    pub fn bind(&self, catalog: Catalog) -> Result<BoundQuery, Problem> {
        bind::query(&self.text, &self.syntax, catalog)
    }

    /// Makes that binding its [`Self::tree`].
    pub fn bind_to(&mut self, catalog: Catalog) {
        self.tree = self.bind(catalog).map(Box::new);
    }

    /// Whether any name in it is `name`, in any letter case. It is all that can be told of a query without a tree.
    pub fn mentions(&self, name: &str) -> bool {
        tokens(&self.text)
            .iter()
            .any(|token| matches!(token, Token::Word(word) if word.value.eq_ignore_ascii_case(name)))
    }

    /// Whether it uses either name of a column, or has a `*` that stands for columns, which neither `count(*)` nor `a * b` does.
    pub fn may_read(&self, column: &Column) -> bool {
        let is_wildcard = |pair: &[Token]| match pair {
            [Token::Word(word), Token::Mul] => {
                matches!(word.keyword, Keyword::SELECT | Keyword::DISTINCT | Keyword::ALL)
            }
            [before, Token::Mul] => matches!(before, Token::Comma | Token::Period),
            [Token::Word(word), _] => word.keyword == Keyword::NATURAL,
            _ => false,
        };
        self.mentions(&column.name)
            || self.mentions(column.data_name())
            || tokens(&self.text).windows(2).any(is_wildcard)
    }

    /// Its SQL in one layout, with each word as `word` spells it.
    pub fn spelling(&self, word: impl Fn(&str) -> String) -> String {
        respelt(&self.syntax.to_string(), word)
    }

    /// Rewrites its text with `new` in place of each table's name that `is_old` accepts.
    pub fn rename_table(&mut self, is_old: impl Fn(&str) -> bool, new: &str) {
        let _ = visit_relations_mut(&mut self.syntax, |name| {
            if name.0.last().and_then(|part| part.as_ident()).is_some_and(|last| is_old(&last.value)) {
                *name = ast::ObjectName::from(vec![Ident::with_quote('"', new)]);
            }
            ControlFlow::<()>::Continue(())
        });
        self.text = self.syntax.to_string();
    }
}

/// Whether two pieces of SQL differ only in spacing, comments and the letter case of unquoted words.
pub fn same_words(this: &str, other: &str) -> bool {
    let spelt = |token: Token| match token {
        Token::Word(word) if word.quote_style.is_none() => word.value.to_lowercase(),
        other => other.to_string(),
    };
    let (this, other) = (tokens(this), tokens(other));
    !this.is_empty() && this.into_iter().map(spelt).eq(other.into_iter().map(spelt))
}

fn respelt(text: &str, word: impl Fn(&str) -> String) -> String {
    let spelt = |token: Token| match token {
        Token::Word(name) => format!("{:?}", word(&name.value)),
        other => format!("{other:?}"),
    };
    let tokens: Vec<String> = tokens(text).into_iter().map(spelt).collect();
    if tokens.is_empty() { text.into() } else { tokens.join(" ") }
}

fn tokens(text: &str) -> Vec<Token> {
    let tokens = Tokenizer::new(&GenericDialect, text).tokenize().unwrap_or_default();
    tokens.into_iter().filter(|token| !matches!(token, Token::Whitespace(_))).collect()
}

#[derive(Default)]
struct TablesRead {
    read: Vec<String>,
    /// The names of `WITH` that are in force, the innermost last.
    defined: Vec<String>,
    /// The definitions that the walk has yet to leave. A name comes into force after its own definition.
    defining: Vec<(*const ast::Query, String)>,
}

impl Visitor for TablesRead {
    type Break = String;

    fn pre_visit_statement(&mut self, _: &Statement) -> ControlFlow<String> {
        ControlFlow::Break("changes data".into())
    }

    fn pre_visit_query(&mut self, query: &ast::Query) -> ControlFlow<String> {
        for definition in query.with.iter().flat_map(|with| &with.cte_tables) {
            let name = definition.alias.name.value.clone();
            if query.with.as_ref().is_some_and(|with| with.recursive) {
                self.defined.push(name);
            } else {
                self.defining.push((&raw const *definition.query, name));
            }
        }
        match &*query.body {
            SetExpr::Select(select) if select.into.is_some() => ControlFlow::Break("creates a table".into()),
            _ => ControlFlow::Continue(()),
        }
    }

    fn post_visit_query(&mut self, query: &ast::Query) -> ControlFlow<String> {
        let own = query.with.as_ref().map_or(0, |with| with.cte_tables.len());
        self.defined.truncate(self.defined.len().saturating_sub(own));
        if let Some(position) = self.defining.iter().position(|(definition, _)| std::ptr::eq(*definition, query)) {
            self.defined.push(self.defining.remove(position).1);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<String> {
        match factor {
            TableFactor::Table { name, args: None, .. } => match name.0.last().and_then(|part| part.as_ident()) {
                Some(table) if table.quote_style != Some('\'') => {
                    let is_defined = name.0.len() == 1
                        && self.defined.iter().any(|defined| defined.eq_ignore_ascii_case(&table.value));
                    if !is_defined && !self.read.contains(&table.value) {
                        self.read.push(table.value.clone());
                    }
                    ControlFlow::Continue(())
                }
                _ => ControlFlow::Break(format!("reads the file {name}")),
            },
            TableFactor::Derived { .. } | TableFactor::NestedJoin { .. } | TableFactor::UNNEST { .. } => {
                ControlFlow::Continue(())
            }
            other => ControlFlow::Break(format!("reads `{other}`")),
        }
    }
}
