//! A database's expression in a contract's SQL: with the same meaning, and without what a dump adds to it.

use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, DataType, Expr, Ident, UnaryOperator, Value, visit_expressions_mut};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::SourceDialect::{self, *};
use super::tokens::Cursor;
use crate::contract::Table;
use crate::contract::sql::{RowExpression, Schema, SqlType};
use crate::interchange::import::builder::sql_name;

/// As in a contract, since each operator of a chain nests the tree one level deeper.
const MAX_OPERATORS: usize = 1000;

/// Gives the present name of the column that the SQL calls so.
type Rename<'a> = &'a dyn Fn(&str) -> String;

/// The expression over the columns of `table`, or why it cannot be read.
pub fn translate(tokens: Cursor, dialect: SourceDialect, table: &Table, rename: Rename) -> Result<String, String> {
    Ok(rewritten(tokens, dialect, table, rename)?.to_string())
}

pub enum Constant {
    Null,
    /// As a contract would spell it.
    Value(String),
}

/// The value of an expression that reads no column and no clock.
pub fn constant(tokens: Cursor, dialect: SourceDialect) -> Option<Constant> {
    let mut expr = rewritten(tokens, dialect, &Table::default(), &str::to_owned).ok()?;
    loop {
        expr = match expr {
            Expr::Cast { expr: inner, .. } if matches!(*inner, Expr::Value(_)) => *inner,
            Expr::TypedString(typed) => Expr::Value(typed.value),
            Expr::Value(found) => match found.value {
                Value::Null => return Some(Constant::Null),
                Value::SingleQuotedString(text) | Value::Number(text, _) => return Some(Constant::Value(text)),
                Value::Boolean(flag) => return Some(Constant::Value(flag.to_string())),
                _ => return None,
            },
            other => {
                let tree = RowExpression::parse(&other.to_string()).ok()?.bind_value(&Schema::of(&Table::default()));
                return Some(Constant::Value(tree.ok()?.constant()?.to_string()));
            }
        }
    }
}

fn rewritten(tokens: Cursor, dialect: SourceDialect, table: &Table, rename: Rename) -> Result<Expr, String> {
    let is_operand = |token: &&Token| matches!(token, Token::Comma | Token::Number(..) | Token::SingleQuotedString(_));
    if tokens.tokens().filter(|token| !is_operand(token)).count() > MAX_OPERATORS {
        return Err("it is longer than the limit of 1,000 names and operators".into());
    }
    let mut parser = Parser::new(dialect.syntax()).with_tokens(tokens.tokens().cloned().collect());
    let parsed = parser.parse_expr().and_then(|expr| parser.expect_token(&Token::EOF).map(|_| expr));
    let mut expr = parsed.map_err(|_| "cvc cannot parse it".to_owned())?;
    let rewriter = Rewriter { dialect, table, rename, schema: Schema::of(table) };
    // Operands are visited before what holds them.
    let _ = visit_expressions_mut(&mut expr, |part| {
        if let Some(new) = rewriter.plainer(part) {
            *part = new;
        }
        if let Some(new) = rewriter.same_meaning(part).as_deref().and_then(parse) {
            *part = new;
        }
        ControlFlow::<()>::Continue(())
    });
    Ok(unwrapped(&expr).clone())
}

fn parse(sql: &str) -> Option<Expr> {
    Parser::new(&GenericDialect).try_with_sql(sql).ok()?.parse_expr().ok()
}

fn unwrapped(expr: &Expr) -> &Expr {
    if let Expr::Nested(inner) = expr { unwrapped(inner) } else { expr }
}

fn text_of(expr: &Expr) -> Option<&str> {
    let Expr::Value(found) = expr else { return None };
    if let Value::SingleQuotedString(text) = &found.value { Some(text) } else { None }
}

fn text(text: &str) -> Expr {
    Expr::value(Value::SingleQuotedString(text.into()))
}

fn is_text(ty: &DataType) -> bool {
    let name = ty.to_string().to_lowercase();
    ["text", "varchar", "character varying", "bpchar"].contains(&name.trim_end_matches("[]"))
}

struct Rewriter<'a> {
    dialect: SourceDialect,
    table: &'a Table,
    rename: Rename<'a>,
    schema: Schema,
}

impl Rewriter<'_> {
    fn type_of(&self, expr: &Expr) -> Option<SqlType> {
        Some(RowExpression::parse(&expr.to_string()).ok()?.bind_value(&self.schema).ok()?.ty)
    }

    /// The same expression as a person would write it, if that differs.
    fn plainer(&self, expr: &Expr) -> Option<Expr> {
        match expr {
            Expr::Identifier(written) => {
                let name = (self.rename)(&written.value);
                let is_bare = written.quote_style.is_none() && name == written.value || sql_name(&name) == name;
                Some(Expr::Identifier(if is_bare { Ident::new(name) } else { Ident::with_quote('"', name) }))
            }
            Expr::CompoundIdentifier(names) => {
                let is_qualified = names[0].value.eq_ignore_ascii_case(&self.table.name)
                    && self.table.column(&names[0].value).is_none();
                let names: Vec<String> =
                    names[is_qualified.into()..].iter().map(|name| sql_name(&name.value)).collect();
                parse(&names.join("."))
            }
            Expr::Value(found) => match &found.value {
                Value::NationalStringLiteral(own)
                | Value::EscapedStringLiteral(own)
                | Value::DoubleQuotedString(own)
                | Value::SingleQuotedRawStringLiteral(own)
                | Value::DoubleQuotedRawStringLiteral(own) => Some(text(own)),
                _ => None,
            },
            // MySQL's `_utf8mb4'text'`.
            Expr::Prefixed { value, .. } => Some((**value).clone()),
            Expr::Nested(inner) => {
                let is_atom = matches!(
                    **inner,
                    Expr::Identifier(_) | Expr::Value(_) | Expr::Nested(_) | Expr::Array(_) | Expr::Function(_)
                );
                is_atom.then(|| (**inner).clone())
            }
            Expr::UnaryOp { op: UnaryOperator::Not, expr: inner } => opposite(unwrapped(inner)),
            Expr::Cast { expr: value, data_type, .. } => self.without_cast(value, data_type),
            Expr::AnyOp { left, compare_op: BinaryOperator::Eq, right, .. } => in_list(left, right, false),
            Expr::AllOp { left, compare_op: BinaryOperator::NotEq, right } => in_list(left, right, true),
            _ => None,
        }
    }

    /// PostgreSQL's dumps cast every constant, and every `varchar` to `text`.
    fn without_cast(&self, value: &Expr, to: &DataType) -> Option<Expr> {
        if is_text(to) && (matches!(value, Expr::Array(_)) || self.type_of(value) == Some(SqlType::Text)) {
            return Some(value.clone());
        }
        let number = text_of(value).map_or_else(|| value.to_string(), Into::into);
        let is_kept_whole = match to.to_string().to_lowercase().as_str() {
            "numeric" | "double precision" => crate::contract::value::parse_exact(&number).is_some(),
            "smallint" | "integer" | "bigint" => number.parse::<i64>().is_ok(),
            _ => false,
        };
        if is_kept_whole { parse(&number) } else { None }
    }

    /// SQL that means to cvc what `expr` means to its database, where the two differ.
    fn same_meaning(&self, expr: &Expr) -> Option<String> {
        let is_integer = |operand: &Expr| self.type_of(operand) == Some(SqlType::Integer);
        let not = |negated: bool| if negated { "NOT " } else { "" };
        match (expr, self.dialect) {
            (Expr::BinaryOp { left, op: BinaryOperator::Divide, right }, Postgres | SqlServer | Sqlite)
                if is_integer(left) && is_integer(right) =>
            {
                Some(format!("div({left}, {right})"))
            }
            (Expr::BinaryOp { left, op, right }, _) => match op {
                BinaryOperator::Eq if right.to_string().eq_ignore_ascii_case("CAST('NaN' AS numeric)") => {
                    Some(format!("isnan({left})"))
                }
                BinaryOperator::PGLikeMatch => Some(self.like(left, "LIKE", right)),
                BinaryOperator::PGNotLikeMatch => Some(self.like(left, "NOT LIKE", right)),
                BinaryOperator::PGILikeMatch => Some(self.like(left, "ILIKE", right)),
                BinaryOperator::PGNotILikeMatch => Some(self.like(left, "NOT ILIKE", right)),
                _ => None,
            },
            (Expr::Like { negated, expr: value, pattern, escape_char: None, any: false }, SqlServer) => {
                let regex = bracket_like_as_regex(text_of(pattern).filter(|pattern| pattern.contains('['))?);
                Some(format!("({}regexp_like({value}, {}))", not(*negated), text(&regex)))
            }
            (Expr::Like { negated, expr: value, pattern, escape_char: None, any: false }, _) => {
                Some(self.like(value, &format!("{}LIKE", not(*negated)), pattern))
            }
            (Expr::RLike { negated, expr: value, pattern, .. }, Snowflake) => {
                Some(format!("({}regexp_full_match({value}, {pattern}))", not(*negated)))
            }
            (Expr::Cast { expr: value, data_type, .. }, Postgres | DuckDb | Snowflake | BigQuery | Oracle) => {
                let has_fraction = matches!(self.type_of(value)?, SqlType::Float | SqlType::Decimal { scale: 1.. });
                let is_rounded = value.to_string().to_lowercase().starts_with("trunc(");
                (has_fraction && !is_rounded && is_integer(expr))
                    .then(|| format!("CAST(round({value}) AS {data_type})"))
            }
            // PostgreSQL gives an empty array no length.
            (Expr::Function(call), Postgres) if call.name.to_string().eq_ignore_ascii_case("array_length") => {
                Some(format!("nullif(cardinality{}), 0)", call.args.to_string().strip_suffix(", 1)")?))
            }
            (Expr::Function(call), _) => {
                let name = match (call.name.to_string().to_lowercase().as_str(), self.dialect) {
                    ("length", MySql | ClickHouse) => "octet_length",
                    ("regexp_like", Snowflake) => "regexp_full_match",
                    ("isnull", SqlServer) => "coalesce",
                    ("getdate" | "getutcdate" | "sysdatetime" | "sysutcdatetime", _) => "now",
                    _ => return None,
                };
                Some(format!("{name}{}", call.args))
            }
            _ => None,
        }
    }

    /// Most databases let a backslash escape a wildcard. In a contract it does so only where `ESCAPE` says.
    fn like(&self, value: &Expr, operator: &str, pattern: &Expr) -> String {
        let has_escapes = matches!(self.dialect, Postgres | MySql | BigQuery | Spark | ClickHouse)
            && text_of(pattern).is_some_and(|pattern| pattern.contains('\\'));
        format!("{value} {operator} {pattern}{}", if has_escapes { r" ESCAPE '\'" } else { "" })
    }
}

/// `NOT condition` without the `NOT`, where it is itself negated.
fn opposite(condition: &Expr) -> Option<Expr> {
    match condition {
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => Some((**expr).clone()),
        _ => None,
    }
}

fn in_list(value: &Expr, array: &Expr, negated: bool) -> Option<Expr> {
    let Expr::Array(array) = unwrapped(array) else { return None };
    Some(Expr::InList { expr: value.clone().into(), list: array.elem.clone(), negated })
}

/// SQL Server's `LIKE` has character classes, as in `'[0-9][0-9]%'`.
fn bracket_like_as_regex(pattern: &str) -> String {
    let (mut regex, mut in_class) = (String::from("^"), false);
    for c in pattern.chars() {
        match c {
            '[' | '\\' if in_class => regex.extend(['\\', c]),
            _ if in_class || c == '[' => {
                regex.push(c);
                in_class = c != ']';
            }
            '%' => regex += r"[\s\S]*",
            '_' => regex += r"[\s\S]",
            _ => regex += &regex::escape(&c.to_string()),
        }
    }
    regex + "$"
}
