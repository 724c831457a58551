//! The SQL in a contract, parsed without Polars so that every build judges it alike.

use std::collections::HashMap;
use std::ops::ControlFlow;

use sqlparser::ast::{
    self, Expr, Ident, SetExpr, Statement, TableFactor, Visit, Visitor, visit_expressions, visit_expressions_mut,
    visit_relations,
};
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::column::Column;
use super::diagnostics::Invalid;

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

/// An expression over the columns of one row. Two are equal if they parse alike.
#[derive(Debug, Clone)]
pub struct RowExpression {
    pub text: String,
    pub ast: Box<Expr>,
}

impl PartialEq for RowExpression {
    fn eq(&self, other: &Self) -> bool {
        self.ast == other.ast
    }
}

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
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let ast = parse_expression(text)?;
        let spans_rows = visit_expressions(&ast, |part| match part {
            Expr::Subquery(_) | Expr::InSubquery { .. } | Expr::Exists { .. } => {
                ControlFlow::Break("a subquery".to_owned())
            }
            Expr::Function(call)
                if call.over.is_some() || AGGREGATES.contains(&call.name.to_string().to_lowercase().as_str()) =>
            {
                ControlFlow::Break(format!("`{}`", call.name))
            }
            _ => ControlFlow::Continue(()),
        });
        match spans_rows {
            ControlFlow::Break(what) => Err(Invalid::new(
                format!("an expression sees one row, and {what} needs many"),
                "use `query` with a `minimum` or `maximum`",
            )),
            ControlFlow::Continue(()) => Ok(Self { text: text.into(), ast: Box::new(ast) }),
        }
    }

    /// The names that it reads, each once, in order. `address.city` reads `address`.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        self.with_names(|name| {
            if !names.contains(&name.value) {
                names.push(name.value.clone());
            }
        });
        names
    }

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

/// The position of the column that SQL means by `name`: the exact name, else the only one in any case.
pub fn resolve(name: &str, columns: &[Column]) -> Option<usize> {
    let exact = columns
        .iter()
        .position(|column| column.name == name)
        .or_else(|| columns.iter().position(|column| column.data_name() == name));
    exact.or_else(|| {
        let is_alike =
            |column: &Column| [&column.name, column.data_name()].iter().any(|own| own.eq_ignore_ascii_case(name));
        let mut alike = columns.iter().enumerate().filter(|(_, column)| is_alike(column));
        alike.next().filter(|_| alike.next().is_none()).map(|(position, _)| position)
    })
}

/// As [`resolve`], but a query is written for the stored table, so a physical name comes first.
pub fn resolve_in_query(name: &str, columns: &[Column]) -> Option<usize> {
    columns.iter().position(|column| column.data_name() == name).or_else(|| resolve(name, columns))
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

fn tokens(text: &str) -> Vec<Token> {
    let tokens = Tokenizer::new(&GenericDialect, text).tokenize().unwrap_or_default();
    tokens.into_iter().filter(|token| !matches!(token, Token::Whitespace(_))).collect()
}

/// One SELECT that reads tables by name, and nothing else. Two are equal if they parse alike.
#[derive(Debug, Clone)]
pub struct Query {
    pub text: String,
    pub ast: Box<ast::Query>,
    /// The tables that it reads, without those that its own WITH defines.
    pub tables: Vec<String>,
}

impl PartialEq for Query {
    fn eq(&self, other: &Self) -> bool {
        self.ast == other.ast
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
        let Ok([Statement::Query(ast)]) = <[Statement; 1]>::try_from(statements) else {
            return Err(refuse("is not a single SELECT"));
        };
        let mut tables = TablesRead::default();
        if let ControlFlow::Break(what) = ast.visit(&mut tables) {
            return Err(refuse(&what));
        }
        tables.read.retain(|name| !tables.defined.contains(name));
        Ok(Self { text: text.into(), ast, tables: tables.read })
    }

    /// Whether any name in it is `name`, in any letter case.
    pub fn mentions(&self, name: &str) -> bool {
        tokens(&self.text)
            .iter()
            .any(|token| matches!(token, Token::Word(word) if word.value.eq_ignore_ascii_case(name)))
    }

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

#[derive(Default)]
struct TablesRead {
    read: Vec<String>,
    defined: Vec<String>,
}

impl Visitor for TablesRead {
    type Break = String;

    fn pre_visit_statement(&mut self, _: &Statement) -> ControlFlow<String> {
        ControlFlow::Break("changes data".into())
    }

    fn pre_visit_query(&mut self, query: &ast::Query) -> ControlFlow<String> {
        self.defined
            .extend(query.with.iter().flat_map(|with| &with.cte_tables).map(|table| table.alias.name.value.clone()));
        match &*query.body {
            SetExpr::Select(select) if select.into.is_some() => ControlFlow::Break("creates a table".into()),
            _ => ControlFlow::Continue(()),
        }
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<String> {
        match factor {
            TableFactor::Table { name, args: None, .. } => match name.0.last().and_then(|part| part.as_ident()) {
                Some(table) if table.quote_style != Some('\'') => {
                    if !self.read.contains(&table.value) {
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
