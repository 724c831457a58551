//! What each operation gives for one row. This is the definition: the local engine runs these on each value, the
//! binder folds constants with them, and the differ tries its witnesses on them.

mod cast;
mod lists;
pub mod numbers;
mod row;
mod text;
pub mod time;

use std::cmp::Ordering;
use std::fmt;

use regex::Regex;

pub use self::cast::spell;
pub use self::row::RowEvaluator;
use super::datum::Datum;
use super::functions::{Function, TimeUnit};
use super::tree::{ColumnId, Comparison, Expr, ExprKind};
use super::types::SqlType;
use crate::contract::{Pattern, Type, Zone};

/// Why an operation has no result. It holds no value, since the values may be classified.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Overflow,
    NotConvertible,
    NoSuchTime,
    NoPadding,
    TextTooLong,
    SeveralRows,
    /// An operand is not of the type that the binder gave it.
    WrongOperand,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Fault::Overflow => "the result has more than 38 digits",
            Fault::NotConvertible => "a value does not convert to the type",
            Fault::NoSuchTime => "the result is no date or time",
            Fault::NoPadding => "there is no text to pad with",
            Fault::TextTooLong => "the text would be longer than 16 MiB",
            Fault::SeveralRows => "a subquery gives several rows where one value is wanted",
            Fault::WrongOperand => "a value is not of its column's type",
        })
    }
}

pub type Outcome<'a> = Result<Datum<'a>, Fault>;

/// One node of the tree, ready to be applied to the values of its operands.
#[derive(Debug, Clone)]
pub struct Operation {
    action: Action,
    types: Vec<SqlType>,
    result: SqlType,
    constant: Constant,
}

#[derive(Debug, Clone)]
enum Action {
    Call(Function),
    Cast { written: Option<Type>, or_null: bool },
    Compare(Comparison),
    Between,
    In,
    Field(usize),
}

/// A constant argument, parsed once for all rows.
#[derive(Debug, Clone)]
enum Constant {
    None,
    Unit(TimeUnit),
    Regex(Regex),
    Zone(Zone),
}

impl Operation {
    /// `None` for a leaf, and for the nodes that choose which of their operands to evaluate.
    pub fn of(expr: &Expr) -> Option<Self> {
        let operands = expr.operands();
        let text = |position: usize| operands.get(position)?.as_literal()?.as_text();
        let action = match &expr.kind {
            ExprKind::Call(function, _) => Action::Call(*function),
            ExprKind::Cast { value: _, written, or_null } => Action::Cast { written: *written, or_null: *or_null },
            ExprKind::Compare(comparison, ..) => Action::Compare(*comparison),
            ExprKind::Between { .. } => Action::Between,
            ExprKind::In { .. } => Action::In,
            ExprKind::Field(_, position) => Action::Field(*position),
            _ => return None,
        };
        let constant = match action {
            Action::Call(Function::DatePart | Function::DateTrunc | Function::DateDiff) => {
                text(0).and_then(TimeUnit::named).map(Constant::Unit)
            }
            Action::Call(Function::Matches | Function::Extract | Function::ReplaceMatch) => {
                text(1).and_then(|text| Pattern::new(text).ok()).map(|pattern| Constant::Regex(pattern.regex))
            }
            Action::Call(Function::ClockIn | Function::InstantOf) => text(1).and_then(Zone::parse).map(Constant::Zone),
            _ => None,
        };
        let types = operands.iter().map(|operand| operand.ty.clone()).collect();
        Some(Operation { action, types, result: expr.ty.clone(), constant: constant.unwrap_or(Constant::None) })
    }

    /// A comparison of two types, for a `CASE` with an operand.
    pub fn equality(left: &SqlType, right: &SqlType) -> Self {
        let (action, types) = (Action::Compare(Comparison::Equal), vec![left.clone(), right.clone()]);
        Operation { action, types, result: SqlType::Boolean, constant: Constant::None }
    }

    pub fn apply<'a>(&self, values: &[Datum<'a>]) -> Outcome<'a> {
        let truth = |known: Option<bool>| Ok(known.map_or(Datum::Null, Datum::Boolean));
        let order = |other: usize| self.order(values, other);
        match self.action {
            Action::Compare(Comparison::Same) => {
                truth(Some(order(1).map_or_else(|| values[0] == values[1], Ordering::is_eq)))
            }
            Action::Compare(comparison) => truth(order(1).map(|order| comparison.holds(order))),
            Action::Between => truth(both(order(1).map(Ordering::is_ge), order(2).map(Ordering::is_le))),
            Action::In => {
                let differs = (1..values.len()).map(|member| order(member).map(Ordering::is_ne));
                truth(differs.fold(Some(true), both).map(|differs| !differs))
            }
            Action::Field(position) => match &values[0] {
                Datum::Items(fields) => fields.get(position).cloned().ok_or(Fault::WrongOperand),
                _ => Ok(Datum::Null),
            },
            Action::Cast { written, or_null } => match cast::cast(&values[0], &self.types[0], &self.result, written) {
                Err(_) if or_null => Ok(Datum::Null),
                outcome => outcome,
            },
            Action::Call(function) => self.call(function, values),
        }
    }

    /// How the first operand compares with another. `None` if either is null.
    fn order(&self, values: &[Datum], other: usize) -> Option<Ordering> {
        match (&values[0], &values[other]) {
            (Datum::Null, _) | (_, Datum::Null) => None,
            (Datum::Whole(left), Datum::Whole(right)) => {
                Some(numbers::compare((*left, self.scale(0)), (*right, self.scale(other))))
            }
            (left, right) => Some(left.cmp(right)),
        }
    }

    fn scale(&self, operand: usize) -> u8 {
        self.types[operand].scale().unwrap_or(0)
    }

    fn call<'a>(&self, function: Function, values: &[Datum<'a>]) -> Outcome<'a> {
        use Function::*;
        let present = || values.iter().filter(|value| !value.is_null());
        match function {
            Greatest => Ok(present().max().cloned().unwrap_or(Datum::Null)),
            Least => Ok(present().min().cloned().unwrap_or(Datum::Null)),
            NullIf => Ok(if values[0] == values[1] { Datum::Null } else { values[0].clone() }),
            MakeList => Ok(Datum::Items(values.to_vec())),
            Concat => text::join(values, ""),
            ConcatWith => values[0].as_text().map_or(Ok(Datum::Null), |separator| text::join(&values[1..], separator)),
            _ if values.iter().any(Datum::is_null) => Ok(Datum::Null),
            Add | Subtract if matches!(self.result, SqlType::Date | SqlType::Time | SqlType::Timestamp(_)) => {
                time::shift(self, values, function == Subtract)
            }
            Add | Subtract | Multiply | Divide | IntegerDivide | Remainder | Negate | Abs | Sign | Round | Truncate
            | Floor | Ceil | Math(_) | BitAnd | BitOr | BitXor | BitNot | BitCount | IsNan | IsFinite => {
                numbers::call(self, function, values)
            }
            Append | Length | OctetLength | Lower | Upper | Trim | LeftTrim | RightTrim | Left | Right | Substring
            | LeftPad | RightPad | Replace | Reverse | SplitPart | Split | Position | StartsWith | EndsWith | Like
            | Matches | Extract | ReplaceMatch | Normalize => text::call(self, function, values),
            DatePart | DateTrunc | DateDiff | MakeDate | FormatTime | ParseTime | ClockIn | InstantOf => {
                time::call(self, function, values)
            }
            ListLength | ListContains | ListGet | ListMin | ListMax | ListSum | ListMean | ListReverse
            | ListDistinct | ListJoin => lists::call(function, values),
        }
    }
}

/// SQL's `AND`, in which `None` is null.
fn both(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    match (left, right) {
        (Some(false), _) | (_, Some(false)) => Some(false),
        (Some(true), Some(true)) => Some(true),
        _ => None,
    }
}

impl Expr {
    /// The value for one row, whose columns `row` gives. `now` is in nanoseconds since 1970.
    pub fn evaluate(&self, row: &dyn Fn(ColumnId) -> Datum<'static>, now: i128) -> Outcome<'static> {
        RowEvaluator::new(self).evaluate(row, now)
    }

    /// Whether this node itself can end in a [`Fault`] for some value of its operands.
    pub fn may_fault(&self) -> bool {
        use Function::*;
        match &self.kind {
            ExprKind::Cast { value, written, or_null } => {
                let always_fits = matches!(
                    (&value.ty, &self.ty, written),
                    (SqlType::Integer | SqlType::Decimal { .. }, SqlType::Float, None)
                        | (SqlType::Date, SqlType::Timestamp(_), _)
                        | (_, SqlType::Text, _)
                );
                !or_null && !always_fits
            }
            ExprKind::Call(Add | Subtract | Multiply | Divide | Round | Ceil | Floor | ListSum, _) => {
                self.ty != SqlType::Float
            }
            ExprKind::Call(function, _) => matches!(
                function,
                LeftPad
                    | RightPad
                    | Replace
                    | DatePart
                    | DateTrunc
                    | DateDiff
                    | MakeDate
                    | FormatTime
                    | ParseTime
                    | ClockIn
                    | InstantOf
                    | BitCount
            ),
            _ => false,
        }
    }
}
