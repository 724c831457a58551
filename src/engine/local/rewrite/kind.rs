//! As much of an expression's type as the rewrites need.

use std::ops::ControlFlow;

use sqlparser::ast::{self, BinaryOperator, Expr, SelectItem, SetExpr, Visitor};

use super::{Rewriter, arguments, as_decimal, bare, digits_of, is_null, name_of};
use crate::contract::Type;

/// Arithmetic on two numbers gives the later kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Integer,
    Decimal,
    Float,
    Date,
    /// A timestamp, or a time of day.
    Moment,
    /// The difference of two dates.
    Days,
    /// Any other length of time.
    Span,
    Other,
}

impl Kind {
    pub fn is_number(self) -> bool {
        self <= Kind::Float
    }

    fn of(ty: Type) -> Kind {
        match ty {
            Type::Integer { .. } => Kind::Integer,
            Type::Decimal(_) => Kind::Decimal,
            Type::Float { .. } | Type::Number => Kind::Float,
            Type::Date => Kind::Date,
            Type::Timestamp | Type::Time => Kind::Moment,
            Type::Duration => Kind::Span,
            _ => Kind::Other,
        }
    }

    fn after(self, operator: &BinaryOperator, right: Kind) -> Kind {
        use BinaryOperator::{Divide, Minus, Modulo, Multiply, Plus};
        use Kind::*;
        match (operator, self, right) {
            (Minus, Date, Date) => Days,
            (Minus, Date | Moment, Date | Moment) => Span,
            (Plus | Minus, Date | Moment, Integer | Days | Span) => self,
            (Divide, Integer, Integer) | (Divide, Days | Span, Days | Span) => Float,
            (Plus | Minus | Multiply | Divide | Modulo, _, _) => self.max(right),
            _ => Other,
        }
    }
}

impl Rewriter<'_> {
    pub(super) fn kind(&self, expr: &Expr) -> Kind {
        let named = |name: &ast::Ident| {
            let declared = (self.type_of)(&name.value).map(Kind::of);
            declared.or_else(|| self.aliases.get(&name.value).copied()).unwrap_or(Kind::Other)
        };
        let widest = |parts: &mut dyn Iterator<Item = &Expr>| {
            parts.filter(|part| !is_null(part)).map(|part| self.kind(part)).max().unwrap_or(Kind::Other)
        };
        match bare(expr) {
            Expr::Identifier(name) => named(name),
            Expr::CompoundIdentifier(names) => names.last().map_or(Kind::Other, named),
            Expr::UnaryOp { expr, .. } | Expr::Floor { expr, .. } | Expr::Ceil { expr, .. } => self.kind(expr),
            Expr::Cast { data_type: ast::DataType::HugeInt, .. } => Kind::Integer,
            Expr::Cast { data_type, .. } | Expr::TypedString(ast::TypedString { data_type, .. }) => {
                Type::parse(&data_type.to_string()).map_or(Kind::Other, |(ty, _)| Kind::of(ty))
            }
            Expr::Interval(_) => Kind::Span,
            Expr::Case { conditions, else_result, .. } => {
                widest(&mut conditions.iter().map(|branch| &branch.result).chain(else_result.as_deref()))
            }
            Expr::Function(call) => match name_of(call).as_str() {
                "count" | "length" => Kind::Integer,
                "current_date" | "date" => Kind::Date,
                "current_timestamp" | "now" => Kind::Moment,
                "abs" | "coalesce" | "ifnull" | "nullif" | "greatest" | "least" | "round" | "sum" | "min" | "max" => {
                    widest(&mut arguments(call).into_iter())
                }
                "first" | "last" | "first_value" | "last_value" | "lag" | "lead" => {
                    widest(&mut arguments(call).into_iter().take(1))
                }
                "avg" | "median" => widest(&mut arguments(call).into_iter()).max(Kind::Float),
                _ => Kind::Other,
            },
            Expr::BinaryOp { left, op, right } => self.kind(left).after(op, self.kind(right)),
            constant => match digits_of(constant) {
                Some(_) if as_decimal(constant).is_some() => Kind::Decimal,
                Some(digits) if digits.contains(['.', 'e', 'E']) => Kind::Float,
                Some(_) => Kind::Integer,
                None => Kind::Other,
            },
        }
    }
}

/// Learns the kinds of the names that subqueries give to their columns, from the inside out.
impl Visitor for Rewriter<'_> {
    type Break = ();

    fn post_visit_query(&mut self, query: &ast::Query) -> ControlFlow<()> {
        let mut body = &*query.body;
        while let SetExpr::SetOperation { left, .. } = body {
            body = left;
        }
        for item in body.as_select().iter().flat_map(|select| &select.projection) {
            if let SelectItem::ExprWithAlias { expr, alias } = item {
                self.aliases.insert(alias.value.clone(), self.kind(expr));
            }
        }
        ControlFlow::Continue(())
    }
}
