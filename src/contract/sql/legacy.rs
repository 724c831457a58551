//! The SQL in a contract, parsed without Polars so that every build judges it alike.

use std::collections::HashMap;
use std::ops::ControlFlow;

use sqlparser::ast::{self, Expr, Ident, visit_expressions_mut, visit_relations};
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::{Query, RowExpression};
use crate::contract::diagnostics::Invalid;

/// A chain of operators nests one level for each, and everything that walks it recurses.
const MAX_OPERATORS: usize = 1000;

pub const AGGREGATES: &[&str] = &[
    "any_value",
    "array_agg",
    "avg",
    "bool_and",
    "bool_or",
    "corr",
    "count",
    "covar",
    "covar_pop",
    "covar_samp",
    "first",
    "first_value",
    "lag",
    "last",
    "last_value",
    "lead",
    "max",
    "mean",
    "median",
    "min",
    "quantile_cont",
    "quantile_disc",
    "rank",
    "dense_rank",
    "row_number",
    "stddev",
    "stddev_samp",
    "stdev",
    "stdev_samp",
    "string_agg",
    "sum",
    "total",
    "var",
    "var_samp",
    "variance",
];

fn parser(text: &str) -> Result<Parser<'static>, Invalid> {
    let tokens = Tokenizer::new(&GenericDialect, text).tokenize().map_err(not_sql)?;
    let is_operand = |token: &&Token| {
        matches!(token, Token::Whitespace(_) | Token::Comma | Token::Number(..) | Token::SingleQuotedString(_))
    };
    if tokens.len() - tokens.iter().filter(is_operand).count() > MAX_OPERATORS {
        return Err(Invalid::new(
            "the SQL is longer than the limit of 1,000 names and operators",
            "split it into several checks",
        ));
    }
    Ok(Parser::new(&GenericDialect).with_tokens(tokens))
}

fn not_sql(cause: impl std::fmt::Display) -> Invalid {
    let cause = cause.to_string().replace("sql parser error: ", "");
    Invalid::new(
        format!("not valid SQL: {cause}"),
        "put text in 'single quotes', and an unusual column name in \"double quotes\"",
    )
}

pub fn parse_expression(text: &str) -> Result<Expr, Invalid> {
    let mut parser = parser(text)?;
    let ast = parser.parse_expr().map_err(not_sql)?;
    parser.expect_token(&Token::EOF).map_err(not_sql)?;
    Ok(ast)
}

impl RowExpression {
    /// A copy in which `rename` has seen each column name.
    pub fn with_names(&self, mut rename: impl FnMut(&mut Ident)) -> Expr {
        let mut ast = (*self.ast).clone();
        let _ = visit_expressions_mut(&mut ast, |part| {
            match part {
                Expr::Identifier(name) => rename(name),
                Expr::CompoundIdentifier(names) => names.iter_mut().take(1).for_each(&mut rename),
                _ => {}
            }
            ControlFlow::<()>::Continue(())
        });
        ast
    }
}

fn tokens(text: &str) -> Vec<Token> {
    let tokens = Tokenizer::new(&GenericDialect, text).tokenize().unwrap_or_default();
    tokens.into_iter().filter(|token| !matches!(token, Token::Whitespace(_))).collect()
}

impl Query {
    /// Whether it has a `*` that stands for columns, which neither `count(*)` nor `a * b` does.
    pub fn selects_all(&self) -> bool {
        tokens(&self.text).windows(2).any(|pair| match pair {
            [Token::Word(word), Token::Mul] => {
                matches!(word.keyword, Keyword::SELECT | Keyword::DISTINCT | Keyword::ALL)
            }
            [before, Token::Mul] => matches!(before, Token::Comma | Token::Period),
            _ => false,
        })
    }

    /// A table's schema is otherwise ignored, which would make one table of `staging.orders` and `orders`.
    pub fn refuse_namesakes(&self) -> Result<(), String> {
        let mut seen: HashMap<String, String> = HashMap::new();
        let clash = visit_relations(&self.ast, |name| {
            let parts = name.0.iter().filter_map(|part| Some(part.as_ident()?.value.to_lowercase()));
            let (whole, last) =
                (parts.clone().collect::<Vec<_>>().join("."), parts.clone().next_back().unwrap_or_default());
            match seen.entry(last).or_insert_with(|| whole.clone()) {
                first if *first == whole => ControlFlow::Continue(()),
                first => ControlFlow::Break(format!(
                    "it reads both `{first}` and `{whole}`, and the data is only one of them"
                )),
            }
        });
        clash.break_value().map_or(Ok(()), Err)
    }
}

pub fn parse_query(text: &str) -> Result<Box<ast::Query>, Invalid> {
    parser(text)?.parse_query().map_err(not_sql)
}
