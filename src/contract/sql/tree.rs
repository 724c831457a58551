//! The typed tree of an expression. Every engine, export and the differ read this, and none reads the SQL's text.

use std::cmp::Ordering;

use super::datum::Datum;
use super::functions::Function;
use super::types::SqlType;
use crate::contract::{Type, Value};

/// A column that an expression reads. In an `expr` it is the position among the table's columns. In a query, each
/// column that any step of the plan produces has a number of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnId(pub usize);

/// Where a part stands in the SQL's text, in characters from its start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct SqlSpan {
    pub start: usize,
    pub end: usize,
}

/// Two are equal if they compute the same in the same way, wherever they were written.
#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: SqlType,
    pub span: SqlSpan,
    /// Whether its value derives from a classified column.
    pub sensitive: bool,
}

/// Operands that meet in a comparison, a list or a choice are already cast to one type. The exception is integers and
/// decimals in a comparison, which keep their own places because no one type may hold both; they compare exactly.
/// A part whose operands are all constant is already a `Literal`.
#[derive(Debug, Clone, PartialEq)]
pub enum ExprKind {
    Literal(Datum<'static>),
    Column(ColumnId),
    /// A struct's field, by its position in the operand's [`SqlType::Struct`].
    Field(Box<Expr>, usize),
    /// The instant of `--now`.
    Now,
    /// A cast to the expression's own type.
    Cast {
        value: Box<Expr>,
        /// The type as a `CAST` names it, whose range the result must fit. `None` where the binder added the cast.
        written: Option<Type>,
        /// `TRY_CAST`: a value that does not convert gives null, and not an error.
        or_null: bool,
    },
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Between {
        value: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    In {
        value: Box<Expr>,
        members: Vec<Expr>,
    },
    IsNull(Box<Expr>),
    Not(Box<Expr>),
    /// The right side is not evaluated where the left is false.
    And(Box<Expr>, Box<Expr>),
    /// The right side is not evaluated where the left is true.
    Or(Box<Expr>, Box<Expr>),
    /// Only the chosen branch is evaluated. With an `operand`, each `when` is a value that it must equal.
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<Branch>,
        otherwise: Box<Expr>,
    },
    /// The first operand that is not null. Those after it are not evaluated.
    Coalesce(Vec<Expr>),
    /// An operator or a function, with its arguments cast as [`Function`] says.
    Call(Function, Vec<Expr>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Branch {
    pub when: Expr,
    pub then: Expr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// `IS NOT DISTINCT FROM`, which is never null.
    Same,
}

impl Comparison {
    /// Whether it holds of two values, neither null, that are ordered so.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Comparison::Equal | Comparison::Same => order.is_eq(),
            Comparison::NotEqual => order.is_ne(),
            Comparison::Less => order.is_lt(),
            Comparison::AtMost => order.is_le(),
            Comparison::Greater => order.is_gt(),
            Comparison::AtLeast => order.is_ge(),
        }
    }

    /// The comparison that says the same with its sides swapped.
    pub fn swapped(self) -> Self {
        match self {
            Comparison::Less => Comparison::Greater,
            Comparison::AtMost => Comparison::AtLeast,
            Comparison::Greater => Comparison::Less,
            Comparison::AtLeast => Comparison::AtMost,
            Comparison::Equal | Comparison::NotEqual | Comparison::Same => self,
        }
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.ty.is_like(&other.ty)
    }
}

/// The operands of an [`ExprKind`] in the order of evaluation, by shared or by mutable reference.
macro_rules! operands {
    ($kind:expr, $iter:ident $(, $mutable:tt)?) => {
        match $kind {
            ExprKind::Literal(_) | ExprKind::Column(_) | ExprKind::Now => Vec::new(),
            ExprKind::Field(value, _)
            | ExprKind::Cast { value, written: _, or_null: _ }
            | ExprKind::IsNull(value)
            | ExprKind::Not(value) => vec![& $($mutable)? **value],
            ExprKind::Compare(_, left, right) | ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                vec![& $($mutable)? **left, & $($mutable)? **right]
            }
            ExprKind::Between { value, low, high } => {
                vec![& $($mutable)? **value, & $($mutable)? **low, & $($mutable)? **high]
            }
            ExprKind::In { value, members } => [& $($mutable)? **value].into_iter().chain(members).collect(),
            ExprKind::Case { operand, branches, otherwise } => {
                let operand = operand.$iter().map(|operand| & $($mutable)? **operand);
                let branches = branches.$iter().flat_map(|Branch { when, then }| [when, then]);
                operand.chain(branches).chain([& $($mutable)? **otherwise]).collect()
            }
            ExprKind::Coalesce(operands) | ExprKind::Call(_, operands) => operands.$iter().collect(),
        }
    };
}

impl Expr {
    /// Its span covers its operands, and it is sensitive if any of them is.
    pub fn new(kind: ExprKind, ty: SqlType) -> Self {
        let mut expr = Expr { kind, ty, span: SqlSpan::default(), sensitive: false };
        let operands = expr.operands();
        let sensitive = operands.iter().any(|operand| operand.sensitive);
        let span = operands.iter().map(|operand| operand.span).fold(SqlSpan::default(), SqlSpan::covering);
        (expr.span, expr.sensitive) = (span, sensitive);
        expr
    }

    pub fn literal(datum: Datum<'static>, ty: SqlType) -> Self {
        Expr::new(ExprKind::Literal(datum), ty)
    }

    pub fn operands(&self) -> Vec<&Expr> {
        operands!(&self.kind, iter)
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        operands!(&mut self.kind, iter_mut, mut)
    }

    /// This expression, and every one inside it.
    pub fn walk(&self) -> Vec<&Expr> {
        let (mut pending, mut all) = (vec![self], Vec::new());
        while let Some(expr) = pending.pop() {
            pending.extend(expr.operands().into_iter().rev());
            all.push(expr);
        }
        all
    }

    /// The columns that it reads, each once, in the order in which they are written.
    pub fn columns(&self) -> Vec<ColumnId> {
        let mut columns = Vec::new();
        for expr in self.walk() {
            if let ExprKind::Column(column) = expr.kind
                && !columns.contains(&column)
            {
                columns.push(column);
            }
        }
        columns
    }

    pub fn as_literal(&self) -> Option<&Datum<'static>> {
        if let ExprKind::Literal(datum) = &self.kind { Some(datum) } else { None }
    }

    /// The value of a constant other than null, a list or a struct.
    pub fn constant(&self) -> Option<Value> {
        self.as_literal()?.to_value(&self.ty)
    }

    /// The conditions that its `AND`s join, in order.
    pub fn into_conjuncts(self) -> Vec<Expr> {
        let (mut pending, mut conjuncts) = (vec![self], Vec::new());
        while let Some(expr) = pending.pop() {
            match expr.kind {
                ExprKind::And(left, right) => pending.extend([*right, *left]),
                _ => conjuncts.push(expr),
            }
        }
        conjuncts
    }

    /// The reverse of [`Self::into_conjuncts`]. `None` for no conditions.
    pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        conditions
            .into_iter()
            .reduce(|left, right| Expr::new(ExprKind::And(left.into(), right.into()), SqlType::Boolean))
    }
}

impl SqlSpan {
    /// An empty span is of a part that the binder added, and counts for nothing.
    pub fn covering(self, other: SqlSpan) -> SqlSpan {
        if self.is_empty() {
            other
        } else if other.is_empty() {
            self
        } else {
            SqlSpan { start: self.start.min(other.start), end: self.end.max(other.end) }
        }
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }
}
