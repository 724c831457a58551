//! A contract's `query`, pointed at the right tables and quoted for the dialect.

use std::ops::ControlFlow;

use sqlparser::ast::{
    self, Expr, Ident, ObjectName, SelectItem, SetExpr, TableAlias, TableFactor, VisitMut, VisitorMut,
};
use sqlparser::dialect::GenericDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::Compiled;
use super::expression::{Term, Translator};
use super::plan::{Compiler, DATA};
use crate::contract::checklist::SlotId;
use crate::contract::sql::{Query, resolve_in_query};
use crate::contract::{Type, sql_times};

/// Stands for a piece that is already translated, in a query that is not yet.
const HOLE: &str = "cvc_hole_";

impl Compiler<'_> {
    /// The table's own columns that a query may read.
    pub fn columns_read(&self, query: &Query) -> Vec<SlotId> {
        let columns = &self.list.table.columns;
        let is_read = |root: &SlotId| {
            query.selects_all() || query.mentions(&columns[*root].name) || query.mentions(columns[*root].data_name())
        };
        self.list.roots().filter(is_read).collect()
    }

    /// What a query means by a table's name. It sees the values of the table under test as the other rules do.
    fn relation_in(&self, query: &Query, name: &str) -> Compiled {
        if !self.list.table.is_called(name) {
            return self.relation(name).map(|relation| relation.name);
        }
        let column = |root: SlotId| {
            let name = self.dialect.name(self.list.slots[root].column.data_name());
            if self.type_at(root) == Type::Any { name } else { format!("{} AS {name}", self.value(root)) }
        };
        let columns: Vec<String> = self.columns_read(query).into_iter().map(column).collect();
        Ok(format!(
            "(SELECT {} FROM {DATA})",
            if columns.is_empty() { "1 AS cvc_one".into() } else { columns.join(", ") }
        ))
    }

    /// A query of one column. Where the contract's has more, it gives no row, which is not one number either.
    pub fn query(&self, query: &Query) -> Compiled {
        if query.text.contains(HOLE) {
            return Err(format!("names that start with `{HOLE}` are reserved"));
        }
        query.refuse_namesakes()?;
        match projection(query) {
            [] => Err("it selects nothing".into()),
            [SelectItem::UnnamedExpr(_) | SelectItem::ExprWithAlias { .. }] => {
                let translator = Translator { compiler: self, dialect: self.dialect, within: Some(query) };
                translator.query(&sql_times::in_utc(&query.ast, self.list.table))
            }
            [_] => Err("select one column by name, and not `*`".into()),
            _ => Ok("SELECT 1 AS cvc_none LIMIT 0".into()),
        }
    }
}

/// What a query selects.
pub fn projection(query: &Query) -> &[SelectItem] {
    let mut body = &*query.ast.body;
    loop {
        body = match body {
            SetExpr::Select(select) => return &select.projection,
            SetExpr::Query(inner) => &inner.body,
            SetExpr::SetOperation { left, .. } => left,
            _ => return &[],
        };
    }
}

impl Translator<'_> {
    pub fn query(&self, query: &ast::Query) -> Compiled {
        let (mut outline, mut holes) = (query.clone(), Holes { translator: self, pieces: Vec::new() });
        if let ControlFlow::Break(reason) = outline.visit(&mut holes) {
            return Err(reason);
        }
        // What is left is keywords, punctuation and the query's own aliases.
        let tokens =
            Tokenizer::new(&GenericDialect, &outline.to_string()).tokenize().map_err(|error| error.to_string())?;
        let spell = |token: &Token| match token {
            Token::Word(word) => {
                match word.value.strip_prefix(HOLE).and_then(|n| holes.pieces.get(n.parse::<usize>().ok()?)) {
                    Some(piece) => Ok(piece.clone()),
                    None => self.alias(&word.value, word.quote_style.is_some()),
                }
            }
            Token::Whitespace(_) => Ok(" ".into()),
            Token::Comma | Token::LParen | Token::RParen | Token::Period | Token::Mul => Ok(token.to_string()),
            other => self.refuse(other),
        };
        tokens.iter().map(spell).collect()
    }

    fn alias(&self, name: &str, is_quoted: bool) -> Compiled {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_plain && !is_quoted { Ok(name.into()) } else { self.dialect.safe_name(name) }
    }

    /// The last part is a declared column if it can be. Any other name keeps its spelling.
    pub fn name_in_query(&self, names: &[Ident]) -> Compiled<Term> {
        let columns = &self.compiler.list.table.columns;
        let (mut parts, mut ty) = (Vec::new(), Type::Any);
        for (position, name) in names.iter().enumerate() {
            let declared = resolve_in_query(&name.value, columns)
                .filter(|_| position + 1 == names.len())
                .map(|slot| &columns[slot]);
            let mut others =
                self.within.iter().flat_map(|query| &query.tables).flat_map(|table| self.compiler.relation(table));
            let elsewhere = others.find_map(|other| other.data_name(&name.value).map(str::to_owned));
            parts.push(match (declared, elsewhere.filter(|_| position + 1 == names.len())) {
                (Some(column), _) => self.dialect.name(column.data_name()),
                (None, Some(in_data)) => self.dialect.safe_name(&in_data)?,
                (None, None) => self.alias(&name.value, name.quote_style.is_some())?,
            });
            ty = declared.map_or(Type::Any, |column| column.domain.ty);
        }
        Ok(Term::new(parts.join("."), ty))
    }
}

struct Holes<'a> {
    translator: &'a Translator<'a>,
    pieces: Vec<String>,
}

impl Holes<'_> {
    fn fill(&mut self, piece: Compiled) -> ControlFlow<String, Ident> {
        match piece {
            Ok(piece) => self.pieces.push(piece),
            Err(reason) => return ControlFlow::Break(reason),
        }
        ControlFlow::Continue(Ident::new(format!("{HOLE}{}", self.pieces.len() - 1)))
    }
}

impl VisitorMut for Holes<'_> {
    type Break = String;

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<String> {
        *expr = Expr::Identifier(self.fill(self.translator.sql(expr))?);
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<String> {
        match factor {
            TableFactor::Table { name, alias, .. } => {
                let table = name.0.last().and_then(|part| part.as_ident()).cloned();
                // Any other name is one that the query's WITH defines, so it must not reach a real table.
                let is_data =
                    |table: &Ident| self.translator.within.is_some_and(|query| query.tables.contains(&table.value));
                let could_be_real =
                    |table: &Ident| name.0.len() > 1 || self.translator.compiler.list.table.is_called(&table.value);
                if table.as_ref().is_some_and(|table| !is_data(table) && could_be_real(table)) {
                    return ControlFlow::Break(format!("its WITH hides the table `{name}`"));
                }
                if let Some((table, query)) = table.filter(is_data).zip(self.translator.within) {
                    *name =
                        ObjectName::from(vec![self.fill(self.translator.compiler.relation_in(query, &table.value))?]);
                    alias.get_or_insert(TableAlias { explicit: true, name: table, columns: Vec::new(), at: None });
                }
            }
            // PostgreSQL before version 16 wants every subquery named.
            TableFactor::Derived { alias, .. } if alias.is_none() => {
                let name = self.fill(Ok(format!("cvc_from_{}", self.pieces.len())))?;
                *alias = Some(TableAlias { explicit: true, name, columns: Vec::new(), at: None });
            }
            TableFactor::Derived { .. } | TableFactor::NestedJoin { .. } => {}
            other => _ = self.fill(self.translator.refuse(other))?,
        }
        ControlFlow::Continue(())
    }
}
