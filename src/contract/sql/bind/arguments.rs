//! The arguments of a call, counted and cast as its signature asks.

use super::coerce::{self, as_number, convert, is_open};
use super::{Bound, literals, text};
use crate::contract::sql::evaluate::time::is_time_pattern;
use crate::contract::sql::signatures::{Parameter, Signature};
use crate::contract::sql::{Datum, Expr, Problem, SqlSpan, SqlType, TIME_UNITS, TimeUnit};
use crate::contract::{Pattern, Zone};
use crate::diagnostics::text::{counted, nearest};

pub fn checked(signature: &Signature, arguments: Vec<Expr>) -> Bound<Vec<Expr>> {
    let (name, parameters) = (format!("`{}`", signature.name()), signature.parameters);
    if arguments.len() < signature.required || (arguments.len() > parameters.len() && !signature.repeats) {
        let wanted = match (signature.repeats, parameters.len() == signature.required) {
            (true, _) => format!("at least {}", counted(signature.required as u64, "argument")),
            (false, true) => counted(parameters.len() as u64, "argument"),
            (false, false) => format!("{} to {} arguments", signature.required, parameters.len()),
        };
        let message = format!("{name} takes {wanted}, and is given {}", arguments.len());
        return Err(Problem::mistake(SqlSpan::default(), message, format!("write {}", signature.usage())));
    }
    let parameter = |position: usize| parameters[position.min(parameters.len() - 1)];
    arguments.into_iter().enumerate().map(|(position, value)| argument(parameter(position), value, &name)).collect()
}

pub fn wrong_type(value: &Expr, name: &str, wanted: &str) -> Problem {
    Problem::mistake(
        value.span,
        format!("{name} takes {wanted}, and is given {}", value.ty),
        "use CAST, or another column",
    )
}

pub fn amount(value: Expr, name: &str) -> Bound<Expr> {
    argument(Parameter::Amount, value, name)
}

pub fn text_argument(value: Expr, name: &str) -> Bound<Expr> {
    argument(Parameter::Text, value, name)
}

pub fn spelt(value: Expr) -> Bound<Expr> {
    if value.ty == SqlType::Text { Ok(value) } else { literals::written_cast(value, SqlType::Text, None, false) }
}

/// `name` is what takes the argument, as a message calls it.
pub fn argument(parameter: Parameter, value: Expr, name: &str) -> Bound<Expr> {
    use {Parameter as P, SqlType as T};
    let value = match parameter {
        P::Integer if value.ty == T::Untyped => return convert(value, &T::Integer),
        P::Number | P::Amount | P::Float | P::Integer | P::Count | P::Share => as_number(value),
        P::Temporal => coerce::days_as_interval(value),
        _ => value,
    };
    let wanted = match (parameter, &value.ty) {
        (P::Value, _)
        | (P::Amount, T::Interval | T::Months)
        | (P::Characters, T::Binary)
        | (P::Timestamp | P::Temporal, T::Timestamp(_))
        | (P::Temporal, T::Time | T::Interval)
        | (P::List, T::List(_)) => return Ok(value),
        (P::Condition, _) => return coerce::condition(value),
        (P::Spelt, _) => return spelt(value),
        (P::Number | P::Amount, ty) if ty.is_number() => return Ok(value),
        (P::Float, ty) if ty.is_number() => T::Float,
        (P::Integer, ty) if ty.scale() == Some(0) => T::Integer,
        (P::Text | P::Characters, ty) if *ty == T::Text || is_open(&value) || coerce::is_guessed(&value) => T::Text,
        (P::Timestamp | P::Temporal, ty) if *ty == T::Date || is_open(&value) => T::CLOCK,
        (P::List, T::Untyped | T::Opaque) => {
            return Err(Problem::needs_data(
                value.span,
                format!("{name} takes a list"),
                "declare the column as a list",
            ));
        }
        (P::Number, T::Date | T::Timestamp(_)) | (P::Temporal, T::Months) if name != "`sign`" => {
            return Err(Problem::unsupported(value.span, format!("{name} on {}", value.ty)));
        }
        (P::Number | P::Amount | P::Float, _) => return Err(wrong_type(&value, name, "a number")),
        (P::Integer, _) => return Err(wrong_type(&value, name, "an integer")),
        (P::Text | P::Characters, _) => return Err(wrong_type(&value, name, "text")),
        (P::Timestamp | P::Temporal, _) => return Err(wrong_type(&value, name, "a date or a timestamp")),
        (P::List, _) => return Err(wrong_type(&value, name, "a list")),
        (P::Count | P::Share | P::Word | P::Unit | P::Regex | P::TimePattern | P::Zone, _) => {
            return constant(parameter, value, name);
        }
    };
    convert(value, &wanted)
}

fn constant(parameter: Parameter, value: Expr, name: &str) -> Bound<Expr> {
    let span = value.span;
    let invalid = |message: String, help: &str| Err(Problem::mistake(span, message, help));
    match (parameter, value.as_literal()) {
        (_, None | Some(Datum::Null | Datum::Items(_))) => {
            Err(Problem::unsupported(span, format!("{name} unless this is one constant")))
        }
        (Parameter::Count, Some(Datum::Whole(count)))
            if value.ty == SqlType::Integer && i32::try_from(*count).is_ok() =>
        {
            Ok(value)
        }
        (Parameter::Count, _) => Err(wrong_type(&value, name, "a small integer")),
        (Parameter::Share, _) if value.ty.is_number() => match convert(value, &SqlType::Float)? {
            share if share.as_literal().and_then(Datum::as_float).is_some_and(|share| (0.0..=1.0).contains(&share)) => {
                Ok(share)
            }
            _ => invalid(format!("{name} takes a share from 0 to 1"), "write one such as 0.95"),
        },
        (Parameter::Share, _) => Err(wrong_type(&value, name, "a share from 0 to 1")),
        (Parameter::Unit, Some(Datum::Text(unit))) => match TimeUnit::named(unit) {
            Some(unit) => Ok(Expr { span, ..text(unit.name()) }),
            None => match nearest(unit, TIME_UNITS.iter().map(|(unit, _)| unit.name())) {
                Some(near) if strsim::osa_distance(&unit.to_lowercase(), near) <= 2 => {
                    invalid(format!("`{unit}` is not a unit of time"), &format!("did you mean `{near}`?"))
                }
                _ => Err(Problem::unsupported(span, format!("the unit of time `{unit}`"))),
            },
        },
        (Parameter::Regex, Some(Datum::Text(pattern))) => match Pattern::new(pattern) {
            Ok(_) => Ok(value),
            Err(invalid) => Err(Problem {
                help: invalid.help,
                ..Problem::unsupported(span, format!("this pattern: {}", invalid.message))
            }),
        },
        (Parameter::TimePattern, Some(Datum::Text(pattern))) if !is_time_pattern(pattern) || !pattern.contains('%') => {
            Err(Problem::unsupported(span, format!("{name} with '{pattern}', which is no pattern such as '%Y-%m-%d'")))
        }
        (Parameter::Zone, Some(Datum::Text(zone))) => match Zone::parse(zone) {
            // Engines read the sign of an offset in opposite ways here.
            Some(Zone::Fixed(offset)) if offset != 0 => {
                Err(Problem::unsupported(span, "an offset as a timezone; name a zone"))
            }
            Some(_) => Ok(value),
            None => invalid(format!("unknown timezone `{zone}`"), "write an IANA name such as 'Europe/Oslo'"),
        },
        (_, Some(Datum::Text(_))) => Ok(value),
        _ => Err(wrong_type(&value, name, "text")),
    }
}
