//! The typed tree of an `expr` as a [`Claim`]. A comparison with a constant becomes the rule that a key would state,
//! so `x >= 0` and `minimum: 0` meet in one domain.

use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive};

use super::claim::{Atom, Claim, Subject};
use crate::contract::domain::ValueRule;
use crate::contract::sql::{Comparison, Datum, Expr, ExprKind, Function, MAX_DIGITS, SqlType};
use crate::contract::{Digits, Literal, Pattern, Table, Type, Value};

pub struct Translator<'a> {
    /// The table to which the expressions are bound.
    pub table: &'a Table,
    /// Gives each path the name under which it is compared.
    pub rename: &'a dyn Fn(&str) -> String,
}

/// The path of the column or field that `expr` is, if it is one.
pub fn path_of(expr: &Expr, table: &Table) -> Option<String> {
    match &expr.kind {
        ExprKind::Column(column) => Some(table.columns.get(column.0)?.name.clone()),
        ExprKind::Field(outer, position) => {
            let SqlType::Struct(fields) = &outer.ty else { return None };
            Some(format!("{}.{}", path_of(outer, table)?, fields.get(*position)?.name))
        }
        _ => None,
    }
}

impl Translator<'_> {
    /// The condition ends in no error, and is true or null.
    pub fn passes(&self, condition: &Expr) -> Claim {
        Claim::all([!self.is(condition, false), self.runs(condition)])
    }

    /// The condition is `wanted`, and so is not null.
    fn is(&self, condition: &Expr, wanted: bool) -> Claim {
        // `AND` is true if all of its parts are, and false if any is. `OR` is the reverse.
        let joined =
            |is_and: bool, parts: Vec<Claim>| if is_and == wanted { Claim::all(parts) } else { Claim::any(parts) };
        let compared = |comparison, left, right| self.compared(comparison, left, right, wanted);
        match &condition.kind {
            ExprKind::Literal(datum) => Claim::constant(*datum == Datum::Boolean(wanted)),
            ExprKind::Not(inner) => self.is(inner, !wanted),
            ExprKind::And(left, right) => joined(true, vec![self.is(left, wanted), self.is(right, wanted)]),
            ExprKind::Or(left, right) => joined(false, vec![self.is(left, wanted), self.is(right, wanted)]),
            ExprKind::IsNull(value) => self.null(value).being(wanted),
            ExprKind::Compare(Comparison::Same, left, right) => self.same(left, right).being(wanted),
            ExprKind::Compare(comparison, left, right) => compared(*comparison, left, right),
            ExprKind::Between { value, low, high } => {
                joined(true, vec![compared(Comparison::AtLeast, value, low), compared(Comparison::AtMost, value, high)])
            }
            ExprKind::In { value, members } => match members.iter().map(constant).collect::<Option<Vec<_>>>() {
                Some(members) if !members.is_empty() => {
                    Claim::all([!self.null(value), self.among(value, &members).being(wanted)])
                }
                _ => joined(false, members.iter().map(|member| compared(Comparison::Equal, value, member)).collect()),
            },
            // Each `when` stands twice in the claim, so one that holds a choice of its own would double again.
            ExprKind::Case { operand, branches, otherwise } if branches.iter().all(|branch| !chooses(&branch.when)) => {
                branches.iter().rev().fold(self.is(otherwise, wanted), |rest, branch| {
                    let is_chosen = match operand {
                        Some(operand) => self.compared(Comparison::Equal, operand, &branch.when, true),
                        None => self.is(&branch.when, true),
                    };
                    is_chosen.choose(self.is(&branch.then, wanted), rest)
                })
            }
            _ => Claim::all([!self.null(condition), self.holds(condition).being(wanted)]),
        }
    }

    /// A condition that is not null is true.
    fn holds(&self, condition: &Expr) -> Claim {
        if let ExprKind::Call(function, operands) = &condition.kind {
            if let Some(pattern) = pattern_of(*function, operands) {
                return self.keeps(&operands[0], ValueRule::Pattern(&pattern));
            }
            if *function == Function::IsNan {
                return self.among(&operands[0], &[literal(Value::Float(f64::NAN))]);
            }
        }
        self.among(condition, &[literal(Value::Boolean(true))])
    }

    /// `IS NOT DISTINCT FROM`, and `IS TRUE`.
    fn same(&self, left: &Expr, right: &Expr) -> Claim {
        if let Some(flag) = right.as_literal().and_then(Datum::as_boolean) {
            return self.is(left, flag);
        }
        Claim::any([
            Claim::all([self.null(left), self.null(right)]),
            self.compared(Comparison::Equal, left, right, true),
        ])
    }

    fn compared(&self, comparison: Comparison, left: &Expr, right: &Expr, wanted: bool) -> Claim {
        Claim::all([!self.null(left), !self.null(right), self.comparison(comparison, left, right).being(wanted)])
    }

    /// The comparison holds of two values that are not null.
    fn comparison(&self, comparison: Comparison, left: &Expr, right: &Expr) -> Claim {
        if left.as_literal().is_some() && right.as_literal().is_none() {
            return self.comparison(comparison.swapped(), right, left);
        }
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let is_a_bound = |bound: &Literal| type_of(&left.ty).is_ordered() && !bound.value.is_nan();
        if let Some(bound) = constant(right).filter(|bound| is_equality || is_a_bound(bound)) {
            let is_equal = || self.among(left, std::slice::from_ref(&bound));
            return by_rules(comparison, &bound, |rule| self.keeps(left, rule), is_equal);
        }
        // The distance between any other two values is a subject of its own: `a < b + 5` says that `a - b` is below 5.
        // Of text and floats, only its sign means anything.
        let ((left, left_offset), (right, right_offset)) = (without_offset(left), without_offset(right));
        let (first, second, limit) = (self.text(left), self.text(right), right_offset - left_offset);
        let (comparison, text, limit) = match first <= second {
            true => (comparison, format!("distance({first}, {second})"), limit),
            false => (comparison.swapped(), format!("distance({second}, {first})"), -limit),
        };
        let limit = [literal(Value::Exact(limit))];
        let keeps = |rule: ValueRule| Claim::keeps(Subject::Computed(text.clone()), Type::Decimal(None), rule);
        by_rules(comparison, &limit[0], keeps, || keeps(ValueRule::Allowed(&limit)))
    }

    fn among(&self, value: &Expr, members: &[Literal]) -> Claim {
        self.keeps(value, ValueRule::Allowed(members))
    }

    /// A value that is not null keeps `rule`.
    fn keeps(&self, value: &Expr, rule: ValueRule) -> Claim {
        let about_an_operand = match &value.kind {
            ExprKind::Literal(_) => value.constant().map(|value| Claim::constant(rule.admits(&value))),
            ExprKind::Coalesce(operands) if !operands.iter().any(chooses) => {
                let first_known = |rest, operand: &Expr| (!self.null(operand)).choose(self.keeps(operand, rule), rest);
                Some(operands.iter().rev().fold(Claim::constant(false), first_known))
            }
            ExprKind::Call(Function::Length, operands) => {
                count_keeps(rule, |most| self.keeps(&operands[0], ValueRule::Length(None, Some(most))))
            }
            ExprKind::Call(Function::ListLength, operands) => {
                count_keeps(rule, |most| self.keeps(&operands[0], ValueRule::ItemCount(None, Some(most))))
            }
            ExprKind::Call(Function::Remainder, operands) if value.ty.scale().is_some() => {
                let is_zero = rule == ValueRule::Allowed(&[literal(Value::Exact(0.into()))]);
                let step = divisor(operands).filter(|_| is_zero);
                step.map(|step| self.keeps(&operands[0], ValueRule::MultipleOf(&step)))
            }
            // More decimal places change no value.
            ExprKind::Cast { value: exact, written: None, or_null: _ }
                if exact.ty.scale().is_some() && exact.ty.scale() <= value.ty.scale() =>
            {
                Some(self.keeps(exact, rule))
            }
            _ => None,
        };
        about_an_operand.unwrap_or_else(|| Claim::keeps(self.subject(value), type_of(&value.ty), rule))
    }

    fn null(&self, value: &Expr) -> Claim {
        use Function::*;
        let of_operands = || value.operands().into_iter().map(|operand| self.null(operand));
        let of_its_own = || Claim::Is(Atom::Null(self.subject(value)), true);
        match &value.kind {
            ExprKind::Literal(datum) => Claim::constant(datum.is_null()),
            ExprKind::Now
            | ExprKind::IsNull(_)
            | ExprKind::Compare(Comparison::Same, ..)
            | ExprKind::Call(Concat | MakeList, _) => Claim::constant(false),
            ExprKind::Coalesce(_) | ExprKind::Call(Greatest | Least, _) => Claim::all(of_operands()),
            ExprKind::Not(_)
            | ExprKind::Compare(..)
            | ExprKind::Cast { or_null: false, .. }
            | ExprKind::Call(
                Add | Subtract | Multiply | Negate | Abs | Round | Truncate | Floor | Ceil | IsNan | Append | Length
                | Lower | Upper | Trim | StartsWith | EndsWith | Like | Matches | ListLength,
                _,
            ) => Claim::any(of_operands()),
            ExprKind::Call(Remainder, operands) if divisor(operands).is_some() => Claim::any(of_operands()),
            ExprKind::Call(NullIf | ConcatWith, _) => of_its_own(),
            // A null operand makes these null, and other operands may too.
            ExprKind::Cast { .. } | ExprKind::Call(..) => Claim::any(of_operands().chain([of_its_own()])),
            _ => of_its_own(),
        }
    }

    /// No conversion in the expression fails. An overflow of 38 digits is left out of account.
    fn runs(&self, expr: &Expr) -> Claim {
        if !expr.walk().into_iter().any(converts) {
            return Claim::constant(true);
        }
        match &expr.kind {
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let skips_the_right = self.is(left, matches!(expr.kind, ExprKind::Or(..)));
                Claim::all([self.runs(left), Claim::any([self.runs(right), skips_the_right])])
            }
            ExprKind::Case { .. } | ExprKind::Coalesce(_) => Claim::Is(Atom::Opaque(self.text(expr)), true),
            _ => {
                let of_operands = expr.operands().into_iter().map(|operand| self.runs(operand));
                let its_own = converts(expr)
                    .then(|| Claim::any([self.null(expr), Claim::Is(Atom::Opaque(self.text(expr)), true)]));
                Claim::all(of_operands.chain(its_own))
            }
        }
    }

    fn subject(&self, expr: &Expr) -> Subject {
        match path_of(expr, self.table) {
            Some(path) => Subject::Column((self.rename)(&path)),
            None => Subject::Computed(format!("{}: {:?}", self.text(expr), type_of(&expr.ty))),
        }
    }

    /// The same for expressions that compute the same in the same way.
    fn text(&self, expr: &Expr) -> String {
        if let Some(path) = path_of(expr, self.table) {
            return format!("{:?}", (self.rename)(&path));
        }
        let mut operands: Vec<String> = expr.operands().into_iter().map(|operand| self.text(operand)).collect();
        if matches!(expr.kind, ExprKind::Call(Function::Add | Function::Multiply, _)) {
            operands.sort();
        }
        let head = match &expr.kind {
            ExprKind::Literal(datum) => format!("{datum:?} as {:?}", type_of(&expr.ty)),
            ExprKind::Field(_, position) => format!("field {position}"),
            ExprKind::Cast { value: _, written, or_null } => format!("cast {:?} {written:?} {or_null}", expr.ty),
            ExprKind::Compare(comparison, ..) => format!("{comparison:?}"),
            ExprKind::Case { operand, .. } => format!("case {}", operand.is_some()),
            ExprKind::Call(function, _) => format!("{function:?}"),
            other => format!("{:?}", std::mem::discriminant(other)),
        };
        format!("{head}({})", operands.join(", "))
    }
}

/// A comparison with `bound` in terms of a column's rules. In SQL, NaN is greater than every number, and it fails every
/// bound of a column, so `x > 0` is not `exclusive_minimum: 0` but the opposite of `maximum: 0`.
fn by_rules(
    comparison: Comparison,
    bound: &Literal,
    keeps: impl Fn(ValueRule) -> Claim,
    is_equal: impl Fn() -> Claim,
) -> Claim {
    match comparison {
        Comparison::Equal | Comparison::Same => is_equal(),
        Comparison::NotEqual => !is_equal(),
        Comparison::Less => keeps(ValueRule::ExclusiveMaximum(bound)),
        Comparison::AtMost => keeps(ValueRule::Maximum(bound)),
        Comparison::Greater => !keeps(ValueRule::Maximum(bound)),
        Comparison::AtLeast => !keeps(ValueRule::ExclusiveMaximum(bound)),
    }
}

/// A length keeps `rule`, in terms of what `at_most` says of the thing that is measured.
fn count_keeps(rule: ValueRule, at_most: impl Fn(u64) -> Claim) -> Option<Claim> {
    let up_to = |most: BigDecimal| most.to_u64().map_or(Claim::constant(most.is_positive()), &at_most);
    let rounded = |bound: &Literal, mode| Some(bound.value.as_exact()?.with_scale_round(0, mode));
    let not_above = |bound: &Literal| rounded(bound, RoundingMode::Floor).map(up_to);
    let below = |bound: &Literal| rounded(bound, RoundingMode::Ceiling).map(|bound| up_to(bound - BigDecimal::from(1)));
    match rule {
        ValueRule::Maximum(bound) => not_above(bound),
        ValueRule::ExclusiveMaximum(bound) => below(bound),
        ValueRule::Allowed(members) => {
            let exactly = |member| Some(Claim::all([not_above(member)?, !below(member)?]));
            members.iter().map(exactly).collect::<Option<Vec<_>>>().map(Claim::any)
        }
        _ => None,
    }
}

/// The `pattern` that says what a test of text against constants does.
fn pattern_of(function: Function, operands: &[Expr]) -> Option<Pattern> {
    let text = |position: usize| operands.get(position)?.as_literal()?.as_text();
    let plain = |c: char| if r"\^$.|?*+()[]{}".contains(c) { format!(r"\{c}") } else { c.into() };
    let regex = match function {
        Function::Matches => text(1)?.to_owned(),
        Function::StartsWith => format!("^{}", text(1)?.chars().map(plain).collect::<String>()),
        Function::EndsWith => format!("{}$", text(1)?.chars().map(plain).collect::<String>()),
        Function::Like => {
            let (mut rest, mut regex) = (text(1)?.chars(), String::new());
            let escape = text(2).and_then(|escape| escape.chars().next());
            while let Some(c) = rest.next() {
                regex += &match c {
                    _ if Some(c) == escape => plain(rest.next()?),
                    '%' => r"[\s\S]*".into(),
                    '_' => r"[\s\S]".into(),
                    _ => plain(c),
                };
            }
            format!("^{regex}$")
        }
        _ => return None,
    };
    Pattern::new(&regex).ok()
}

/// `b + 5` as `b` and 5, where the sum is exact. Anything else is itself and 0.
fn without_offset(expr: &Expr) -> (&Expr, BigDecimal) {
    let is_exact = expr.ty.scale().is_some() || matches!(expr.ty, SqlType::Date | SqlType::Timestamp(_));
    if let ExprKind::Call(function @ (Function::Add | Function::Subtract), operands) = &expr.kind
        && let [base, offset] = operands.as_slice()
        && is_exact
        && base.ty.is_like(&expr.ty)
        && offset.ty != SqlType::Months
        && let Some(offset) = offset.constant().and_then(|offset| offset.as_exact())
    {
        return (base, if *function == Function::Add { offset } else { -offset });
    }
    (expr, 0.into())
}

/// The second operand of `%`, if it is a constant above 0.
fn divisor(operands: &[Expr]) -> Option<Literal> {
    constant(operands.get(1)?).filter(|step| step.value.as_exact().is_some_and(|step| step.is_positive()))
}

/// Whether it has a `CASE` or a `coalesce` in it.
fn chooses(expr: &Expr) -> bool {
    expr.walk().iter().any(|part| matches!(part.kind, ExprKind::Case { .. } | ExprKind::Coalesce(_)))
}

/// Whether this node ends in an error for ordinary values, as a cast of `n/a` to a number does.
fn converts(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Cast { value, .. } => expr.may_fault() && !(value.ty.scale().is_some() && expr.ty.is_number()),
        ExprKind::Call(function, _) => matches!(function, Function::ParseTime | Function::MakeDate),
        _ => false,
    }
}

fn constant(expr: &Expr) -> Option<Literal> {
    expr.constant().map(literal)
}

pub fn literal(value: Value) -> Literal {
    Literal { text: value.to_string(), value }
}

/// A column type that holds every value of an SQL type.
fn type_of(ty: &SqlType) -> Type {
    let exact = |scale| Type::Decimal(Some(Digits { precision: MAX_DIGITS, scale }));
    match ty {
        SqlType::Null | SqlType::Untyped => Type::Any,
        SqlType::Boolean => Type::Boolean,
        SqlType::Integer => exact(0),
        SqlType::Months => Type::INT64,
        SqlType::Decimal { scale } => exact(*scale),
        SqlType::Float => Type::FLOAT64,
        SqlType::Text => Type::String,
        SqlType::Binary => Type::Binary,
        SqlType::Date => Type::Date,
        SqlType::Time => Type::Time,
        SqlType::Timestamp(_) => Type::Timestamp,
        SqlType::Interval => Type::Duration,
        SqlType::List(_) => Type::List,
        SqlType::Struct(_) | SqlType::Opaque => Type::Struct,
    }
}
