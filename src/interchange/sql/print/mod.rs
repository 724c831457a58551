//! Prints the typed tree of a contract's SQL for an engine, so that it gives the local engine's answer.
//!
//! What an engine cannot be made to answer in the same way is refused with a reason, and its check is then not
//! checked. No text of the contract reaches the engine except as a quoted name or a constant.

mod aggregates;
mod casts;
mod floats;
mod lists;
mod numbers;
mod pruning;
mod query;
mod term;
mod text;
mod time;

use std::cell::Cell;
use std::collections::HashMap;

pub use self::query::PrintedQuery;
use self::term::{Term, listed, most_digits};
use super::dialect::Operation;
use super::plan::Compiler;
use super::{Compiled, Dialect};
use crate::contract::checklist::SlotId;
use crate::contract::sql::{Branch, ColumnId, Comparison, Expr, ExprKind, Function, MAX_DIGITS, SqlType};

/// Some operations repeat an operand, so nesting them could grow the text without bound.
const MAX_BYTES: usize = 1 << 20;

struct Printer<'a> {
    compiler: &'a Compiler<'a>,
    dialect: Dialect,
    /// What each column that an expression may read is called.
    columns: HashMap<ColumnId, Term>,
    names_made: Cell<usize>,
}

impl Compiler<'_> {
    /// A condition on one row of the table under test.
    pub fn condition(&self, condition: &Expr) -> Compiled {
        let mut printer = Printer::new(self);
        for id in condition.columns() {
            let term = printer.own_column(SlotId::new(id.0))?;
            printer.columns.insert(id, term);
        }
        Ok(printer.term(condition)?.sql)
    }
}

impl<'a> Printer<'a> {
    fn new(compiler: &'a Compiler<'a>) -> Self {
        Printer { compiler, dialect: compiler.dialect, columns: HashMap::new(), names_made: Cell::new(0) }
    }

    /// A name that nothing else in this piece of SQL has.
    fn new_name(&self, what: &str) -> String {
        self.names_made.set(self.names_made.get() + 1);
        format!("cvc_{what}_{}", self.names_made.get())
    }

    fn spell(&self, operation: Operation) -> Compiled {
        self.dialect.spell(operation).map_err(|lacking| self.cannot(lacking))
    }

    fn cannot(&self, what: impl std::fmt::Display) -> String {
        format!("cvc cannot write {what} for {}", self.dialect)
    }

    fn terms<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Compiled<Vec<Term>> {
        exprs.into_iter().map(|expr| self.term(expr)).collect()
    }

    /// Operands are printed before what uses them, in a loop, since a long chain of operators is a deep tree.
    fn term(&self, expr: &Expr) -> Compiled<Term> {
        let mut printed: Vec<Term> = Vec::new();
        for expr in expr.walk().into_iter().rev() {
            let mut operands = printed.split_off(printed.len() - expr.operands().len());
            operands.reverse();
            let term = self.node(expr, &operands)?;
            if term.sql.len() > MAX_BYTES {
                return Err("its SQL would be too long".into());
            }
            printed.push(term);
        }
        printed.pop().ok_or_else(|| self.cannot("an empty expression"))
    }

    /// `operands` are those of [`Expr::operands`].
    fn node(&self, expr: &Expr, operands: &[Term]) -> Compiled<Term> {
        let ty = &expr.ty;
        Ok(match &expr.kind {
            ExprKind::Literal(datum) => self.literal(datum, ty)?,
            ExprKind::Column(id) => self.columns.get(id).cloned().ok_or_else(|| self.cannot("this subquery"))?,
            ExprKind::Field(holder, position) => {
                let SqlType::Struct(fields) = &holder.ty else { return Err(self.cannot("a field of this value")) };
                let name = &fields[*position].data_name;
                self.dialect.safe_name(name)?;
                self.of_nested(self.dialect.field(&operands[0].sql, name), ty)?
            }
            ExprKind::Now => Term::new(self.compiler.now()?, ty.clone()),
            ExprKind::Cast { value: _, written, or_null } => self.cast(&operands[0], ty, *written, *or_null)?,
            ExprKind::Compare(comparison, ..) => {
                let is_ordered = !matches!(comparison, Comparison::Equal | Comparison::NotEqual | Comparison::Same);
                let sides = if is_ordered { self.ordered(operands)? } else { self.alike(operands) };
                Term::condition(format!("{} {} {}", sides[0].sql, operator(*comparison), sides[1].sql))
            }
            ExprKind::Between { .. } => {
                let parts = self.ordered(operands)?;
                Term::condition(format!("{} BETWEEN {} AND {}", parts[0].sql, parts[1].sql, parts[2].sql))
            }
            ExprKind::In { .. } => {
                let parts = self.alike(operands);
                // A long list is looked up in a hash set, where -0.0 may not be 0.0. Adding zero makes it so.
                let plus_zero = if parts[0].ty == SqlType::Float { " + 0" } else { "" };
                Term::condition(format!("{}{plus_zero} IN ({})", parts[0].sql, listed(&parts[1..])))
            }
            ExprKind::IsNull(_) => Term::condition(format!("{} IS NULL", operands[0].sql)),
            ExprKind::Not(_) => Term::condition(format!("NOT {}", operands[0].sql)),
            ExprKind::And(_, right) => junction("AND", false, operands, may_fail(right)),
            ExprKind::Or(_, right) => junction("OR", true, operands, may_fail(right)),
            ExprKind::Case { operand, branches, otherwise: _ } => self.case(operand.is_some(), branches, operands, ty),
            ExprKind::Coalesce(_) => choice(format!("coalesce({})", listed(operands)), ty, operands),
            ExprKind::Call(function, _) => self.call(*function, operands, ty)?,
        })
    }

    /// Operands that are about to be compared. An engine would round exact numbers whose places do not fit one type.
    fn alike(&self, operands: &[Term]) -> Vec<Term> {
        let scale = operands.iter().map(Term::scale).max().unwrap_or(0);
        let digits = most_digits(operands);
        let is_exact = self.dialect.features().unbounded_decimals && digits + scale > MAX_DIGITS;
        let rescaled = |term: &Term| match term.ty.scale() {
            Some(own) if own < scale && !is_exact => {
                term.with_sql(format!("CAST({} AS {})", term.sql, self.dialect.decimal_type(term.digits, scale)))
            }
            _ => term.clone(),
        };
        operands.iter().map(rescaled).collect()
    }

    /// Operands that are about to be sorted, which text is by its bytes.
    fn ordered(&self, operands: &[Term]) -> Compiled<Vec<Term>> {
        let mut operands = self.alike(operands);
        match operands.first_mut() {
            Some(first) if first.is_nested() => return Err(self.cannot("an order of lists or structs")),
            Some(first) if first.ty == SqlType::Text => first.sql = self.dialect.exact_text(&first.sql),
            _ => {}
        }
        Ok(operands)
    }

    fn case(&self, has_operand: bool, branches: &[Branch], operands: &[Term], ty: &SqlType) -> Term {
        let (operand, rest) = operands.split_at(usize::from(has_operand));
        let (pairs, otherwise) = rest.split_at(2 * branches.len());
        let compared: Vec<Term> = operand.iter().chain(pairs.iter().step_by(2)).cloned().collect();
        let compared = self.alike(&compared);
        let (operand, whens) = compared.split_at(operand.len());
        let thens: Vec<&Term> = pairs.iter().skip(1).step_by(2).collect();
        let mut sql = operand.iter().fold("CASE".to_owned(), |sql, operand| format!("{sql} {}", operand.sql));
        for (when, then) in whens.iter().zip(&thens) {
            sql += &format!(" WHEN {} THEN {}", when.sql, then.sql);
        }
        choice(format!("{sql} ELSE {} END", otherwise[0].sql), ty, thens.into_iter().chain(otherwise))
    }

    fn call(&self, function: Function, operands: &[Term], ty: &SqlType) -> Compiled<Term> {
        use Function::*;
        let first = operands.first().map_or(&SqlType::Null, |term| &term.ty);
        let is_time = |term: &Term| {
            use SqlType::{Date, Interval, Months, Time, Timestamp};
            matches!(term.ty, Date | Time | Timestamp(_) | Interval | Months)
        };
        match function {
            Greatest | Least => {
                let name = if function == Greatest { "greatest" } else { "least" };
                match self.ordered(operands)?.as_slice() {
                    [only] => Ok(only.clone()),
                    several => Ok(choice(format!("{name}({})", listed(several)), ty, operands)),
                }
            }
            NullIf => Ok(choice(format!("nullif({})", listed(operands)), ty, operands)),
            Add | Subtract | Multiply | Divide | Negate | Abs if operands.iter().any(is_time) => {
                self.time_arithmetic(function, operands, ty)
            }
            Add | Subtract | Multiply | Divide | IntegerDivide | Remainder | Negate | Abs | Sign | Round | Truncate
            | Floor | Ceil | Math(_) | BitAnd | BitOr | BitXor | BitNot | BitCount | IsNan | IsFinite => {
                if *first == SqlType::Float {
                    self.float_call(function, operands)
                } else {
                    self.exact_call(function, operands, ty)
                }
            }
            Append | Concat | ConcatWith | Length | OctetLength | Lower | Upper | Trim | LeftTrim | RightTrim
            | Left | Right | Substring | LeftPad | RightPad | Replace | Reverse | SplitPart | Split | Position
            | StartsWith | EndsWith | Like | Matches | Normalize => self.text_call(function, operands, ty),
            Extract | ReplaceMatch => Err(self.cannot("a pattern's groups or replacement")),
            DatePart | DateTrunc | DateDiff | MakeDate | FormatTime | ParseTime | ClockIn | InstantOf => {
                self.time_call(function, operands, ty)
            }
            MakeList | ListLength | ListContains | ListGet | ListMin | ListMax | ListSum | ListMean | ListReverse
            | ListDistinct | ListJoin => self.list_call(function, operands, ty),
        }
    }

    /// For a function whose operands are not as the binder gives them.
    fn unexpected(&self, function: Function) -> String {
        self.cannot(format!("this use of {function:?}"))
    }
}

fn operator(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "=",
        Comparison::NotEqual => "<>",
        Comparison::Less => "<",
        Comparison::AtMost => "<=",
        Comparison::Greater => ">",
        Comparison::AtLeast => ">=",
        Comparison::Same => "IS NOT DISTINCT FROM",
    }
}

/// An expression that gives one of `choices`.
fn choice<'a>(sql: String, ty: &SqlType, choices: impl IntoIterator<Item = &'a Term>) -> Term {
    Term::new(sql, ty.clone()).with_digits(most_digits(choices))
}

/// `AND` or `OR`. An engine may work out either side first, so a right side that can fail goes under a `CASE`, where
/// the left side guards it. `decisive` is the value of the left side that settles the result.
fn junction(word: &str, decisive: bool, operands: &[Term], right_may_fail: bool) -> Term {
    let (left, right) = (&operands[0].sql, &operands[1].sql);
    Term::condition(if right_may_fail {
        format!(
            "CASE {left} WHEN {decisive} THEN {decisive} WHEN {} THEN {right} ELSE NULL {word} {right} END",
            !decisive
        )
    } else {
        format!("{left} {word} {right}")
    })
}

fn may_fail(expr: &Expr) -> bool {
    let fails = |part: &Expr| match part.kind {
        ExprKind::Cast { ref value, written, or_null } => {
            !or_null && (written.is_some() || matches!(value.ty, SqlType::Text | SqlType::Untyped))
        }
        ExprKind::Call(function, _) => function == Function::MakeDate,
        _ => false,
    };
    expr.walk().into_iter().any(fails)
}
