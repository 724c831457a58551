//! For each rule on a single value, the condition under which a value that is not null fails it.

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use num_bigint::BigInt;
use num_integer::Integer;

use super::literal::{MAX_DIGITS, MICROSECOND, is_whole_microseconds};
use super::plan::Compiler;
use super::{Compiled, Dialect};
use crate::contract::checklist::SlotId;
use crate::contract::domain::ValueRule;
use crate::contract::{Literal, Type, Value};

impl Compiler<'_> {
    pub fn breaks(&self, slot: SlotId, rule: ValueRule) -> Compiled {
        let (dialect, ty, value) = (self.dialect, self.type_at(slot), self.value(slot));
        let nan = self.is_nan(slot);
        let test = |value: &str, ty: Type| Subject { dialect, value, ty, nan: nan.as_deref() }.breaks(rule);
        match ty {
            // An unbounded decimal holds the shortest decimal of any number.
            Type::Number if dialect.features().unbounded_decimals => test(&as_numeric(&value), Type::Decimal(None)),
            Type::Number => Ok(format!(
                "CASE WHEN {} THEN {} ELSE {} END",
                dialect.is_float(&value),
                test(&dialect.widened(&value), Type::FLOAT64)?,
                test(&value, Type::Decimal(None))?
            )),
            _ => test(&value, ty),
        }
    }
}

fn as_numeric(number: &str) -> String {
    format!("CAST(CAST({number} AS text) AS numeric)")
}

struct Subject<'a> {
    dialect: Dialect,
    value: &'a str,
    ty: Type,
    nan: Option<&'a str>,
}

impl Subject<'_> {
    fn breaks(&self, rule: ValueRule) -> Compiled {
        let Subject { dialect, value, ty, .. } = *self;
        match rule {
            ValueRule::Minimum(bound) => self.beyond("<", bound, RoundingMode::Ceiling),
            ValueRule::ExclusiveMinimum(bound) => self.beyond("<=", bound, RoundingMode::Floor),
            ValueRule::Maximum(bound) => self.beyond(">", bound, RoundingMode::Floor),
            ValueRule::ExclusiveMaximum(bound) => self.beyond(">=", bound, RoundingMode::Ceiling),
            ValueRule::MultipleOf(step) => self.off_step(step),
            ValueRule::Allowed(members) => Ok(format!("NOT ({})", self.among(members)?)),
            ValueRule::Forbidden(members) => self.among(members),
            ValueRule::Pattern(pattern) => Ok(format!("NOT {}", dialect.matches(value, pattern.regex.as_str())?)),
            ValueRule::Length(min, max) if ty == Type::Binary => {
                Ok(outside(&format!("octet_length({value})"), min, max))
            }
            ValueRule::Length(min, max) => Ok(outside(&format!("length({value})"), min, max)),
            ValueRule::Format(format) => {
                let too_long = format.max_length().map(|longest| format!("length({value}) > {longest} OR "));
                Ok(format!("{}NOT {}", too_long.unwrap_or_default(), dialect.matches(value, format.regex().as_str())?))
            }
            ValueRule::ItemCount(min, max) => Ok(outside(&dialect.item_count(value, ty), min, max)),
            ValueRule::UniqueItems => Ok(dialect.has_repeated_items(value)),
        }
    }

    /// The digits after the point, where the type fixes them.
    fn scale(&self) -> Option<i64> {
        match self.ty {
            Type::Integer { .. } => Some(0),
            Type::Decimal(digits) => digits.map(|digits| digits.scale.into()),
            _ => None,
        }
    }

    /// A bound that lies between the type's values moves to the neighbour that gives the same verdicts,
    /// so that no engine has to widen or round the column.
    fn beyond(&self, operator: &str, bound: &Literal, rounding: RoundingMode) -> Compiled {
        let is_lower = operator.starts_with('<');
        let to_microseconds = |nanos: i128| {
            let up = rounding == RoundingMode::Ceiling;
            (nanos + if up { MICROSECOND - 1 } else { 0 }).div_euclid(MICROSECOND) * MICROSECOND
        };
        let bound = match (self.in_kind(&bound.value), self.scale()) {
            (Value::Exact(number), Some(scale)) => Value::Exact(number.with_scale_round(scale, rounding)),
            (Value::Time(nanos), _) => Value::Time(to_microseconds(nanos.into()) as i64),
            (Value::Timestamp(nanos), _) => Value::Timestamp(to_microseconds(nanos)),
            (Value::Duration(nanos), _) => Value::Duration(to_microseconds(nanos)),
            (other, _) => other,
        };
        let fails = match &bound {
            Value::Exact(number) if self.exceeds_every_value(number) => {
                (is_lower == (*number > BigDecimal::zero())).to_string()
            }
            _ => format!("{} {operator} {}", self.value, self.dialect.literal(&bound)?),
        };
        // In every engine NaN is above every number, so it already fails an upper bound.
        Ok(match self.nan.filter(|_| is_lower) {
            Some(nan) => format!("{fails} OR {nan}"),
            None => fails,
        })
    }

    fn exceeds_every_value(&self, number: &BigDecimal) -> bool {
        let limit = BigDecimal::new(1.into(), self.scale().unwrap_or(0) - MAX_DIGITS);
        !self.dialect.features().unbounded_decimals && number.abs() >= limit
    }

    /// The bounds and members of a `number` are exact, even where the values are floats.
    fn in_kind(&self, value: &Value) -> Value {
        match (value, self.ty) {
            (Value::Exact(number), Type::Float { .. }) => {
                number.to_scientific_notation().parse().map_or_else(|_| value.clone(), Value::Float)
            }
            _ => value.clone(),
        }
    }

    fn among(&self, members: &[Literal]) -> Compiled {
        let Subject { dialect, value, ty, .. } = *self;
        let storable = |member: &Value| match member {
            Value::Text(text) => dialect.features().text_holds_nul || !text.contains('\0'),
            Value::Float(_) => dialect.features().unbounded_decimals || matches!(ty, Type::Float { .. }),
            Value::Exact(number) => !self.exceeds_every_value(number),
            other => is_whole_microseconds(other),
        };
        let spell = |member: Value| match (&member, ty) {
            (Value::Float(_), Type::Decimal(_)) => Ok(format!("CAST('{member}' AS numeric)")),
            _ => dialect.literal(&member),
        };
        let members = members.iter().map(|member| self.in_kind(&member.value)).filter(storable).map(spell);
        let members = members.collect::<Compiled<Vec<_>>>()?.join(", ");
        Ok(match ty {
            _ if members.is_empty() => "false".into(),
            // An engine may look a long list up in a hash set, where -0.0 is not 0.0. Adding zero makes it so.
            Type::Float { .. } => format!("{value} + 0 IN ({members})"),
            _ => format!("{value} IN ({members})"),
        })
    }

    fn off_step(&self, step: &Literal) -> Compiled {
        let Subject { dialect, value, .. } = *self;
        let Some(step) = step.value.as_exact().filter(|step| !step.is_zero()) else { return Ok("true".into()) };
        let step = step.abs().normalized();
        let is_unbounded = dialect.features().unbounded_decimals;
        match (self.ty, self.scale()) {
            (ty, _) if !ty.is_numeric() => Err(format!("SQL has no multiples of a {ty}")),
            (Type::Float { .. }, _) if is_unbounded => {
                Ok(format!("mod({}, {}) <> 0", as_numeric(value), dialect.exact(&step)?))
            }
            (_, Some(scale)) => match coarsened(&step, scale) {
                step if self.exceeds_every_value(&step) => Ok(format!("{value} <> 0")),
                step => Ok(format!("mod({value}, {}) <> 0", dialect.exact(&step)?)),
            },
            _ if is_unbounded => Ok(format!("mod({value}, {}) <> 0", dialect.exact(&step)?)),
            _ => self.digits_off_step(&step),
        }
    }

    /// Works on the digits of the shortest decimal, as no type of 38 digits holds every such number.
    /// With the value as D·10^e and the step as S·10^f, it is a multiple if e ≥ f and S divides D·10^(e−f).
    fn digits_off_step(&self, step: &BigDecimal) -> Compiled {
        let dialect = self.dialect;
        let (divisor, step_scale) = step.as_bigint_and_exponent();
        // Further zeros bring no factor that the divisor still lacks.
        let useful_zeros = multiplicity(&divisor, 2).max(multiplicity(&divisor, 5));
        if step.digits() as i64 + useful_zeros > MAX_DIGITS {
            return Err(format!("the step has too many digits for {dialect}"));
        }
        let spelt = format!("lower({})", dialect.cast_to_text(self.value));
        let off = dialect.sharing(&spelt, &|text| {
            let mantissa = format!("split_part(replace({text}, '-', ''), 'e', 1)");
            let digits = format!("TRIM(TRAILING '0' FROM replace({mantissa}, '.', ''))");
            let zeros = format!(
                "coalesce(TRY_CAST(split_part({text}, 'e', 2) AS INTEGER), 0) + length(split_part({mantissa}, '.', 1)) \
             - length({digits}) + ({step_scale})"
            );
            let whole = |digits: &str| format!("TRY_CAST({digits} AS {})", dialect.types().widest_integer);
            let remainder = dialect.cast_to_text(&format!("{} % {divisor}", whole(&digits)));
            let shifted = whole(&format!("{remainder} || repeat('0', least({zeros}, {useful_zeros}))"));
            // NaN and the infinities have no digits, so their remainder is null.
            format!("{zeros} < 0 OR coalesce({shifted} % {divisor}, 1) <> 0")
        });
        Ok(format!("{} <> 0 AND ({off})", self.value))
    }
}

fn outside(size: &str, min: Option<u64>, max: Option<u64>) -> String {
    match (min, max) {
        (Some(min), Some(max)) => format!("{size} NOT BETWEEN {min} AND {max}"),
        (None, Some(max)) => format!("{size} > {max}"),
        (min, None) => format!("{size} < {}", min.unwrap_or(0)),
    }
}

/// The least multiple of `step` that has no more than `scale` digits after the point.
fn coarsened(step: &BigDecimal, scale: i64) -> BigDecimal {
    let (units, step_scale) = step.as_bigint_and_exponent();
    match u32::try_from(step_scale - scale) {
        Ok(finer) => BigDecimal::new(units.lcm(&BigInt::from(10).pow(finer)), step_scale).normalized(),
        Err(_) => step.clone(),
    }
}

fn multiplicity(number: &BigInt, prime: u8) -> i64 {
    let quotients = std::iter::successors(Some(number.clone()), |rest| Some(rest / prime));
    quotients.take_while(|rest| (rest % prime).is_zero()).count() as i64
}
