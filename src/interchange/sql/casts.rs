//! Casts and intervals in a contract's SQL.

use sqlparser::ast::{self, DataType, Expr};

use super::Compiled;
use super::expression::{Term, Translator, text_of};
use crate::contract::{Type, Value, duration};

impl Translator<'_> {
    pub fn cast(&self, expr: &Expr, target: &DataType) -> Compiled<Term> {
        let dialect = self.dialect;
        let Ok((ty, None)) = Type::parse(&target.to_string()) else { return self.refuse(target) };
        if let Some(text) = text_of(expr).filter(|_| ty != Type::Any) {
            return self.typed(text, ty);
        }
        let value = self.term(expr)?;
        let is_whole = matches!(value.ty, Type::Integer { .. } | Type::String);
        let sql = match ty {
            Type::Integer { .. } | Type::Float { .. } if value.ty == Type::Boolean => {
                format!("CAST({} AS INTEGER)", value.sql)
            }
            // Spark drops a fraction, as cvc does, where the others round it.
            Type::Integer { .. } if !is_whole && value.ty != Type::Any && dialect.pick(true, true, false) => {
                format!("CAST(trunc({}) AS BIGINT)", value.sql)
            }
            Type::Integer { .. } => format!("CAST({} AS BIGINT)", value.sql),
            Type::Float { .. } => dialect.cast_to_double(&value.sql),
            // Each engine spells floats and times in its own way.
            Type::String if is_whole || matches!(value.ty, Type::Date | Type::Boolean | Type::Any) => {
                dialect.cast_to_text(&value.sql)
            }
            Type::Decimal(Some(_)) | Type::Date | Type::Boolean => format!("CAST({} AS {ty})", value.sql),
            Type::Timestamp => format!("CAST({} AS {})", value.sql, dialect.types().clock),
            _ => return self.refuse(format!("CAST({expr} AS {target})")),
        };
        Ok(Term::new(sql, ty))
    }

    /// From text to a number. The engines differ in what text they take, so a pattern decides.
    pub fn try_cast(&self, expr: &Expr, target: &DataType) -> Compiled<Term> {
        let (dialect, text) = (self.dialect, self.term(expr)?);
        let ty = match target {
            DataType::Int(_) | DataType::Integer(_) => Some(Type::Integer { signed: true, bits: 32 }),
            _ => Type::parse(&target.to_string()).ok().map(|(ty, _)| ty),
        };
        let (pattern, number, ty) = match ty.filter(|_| text.ty == Type::String).map(|ty| (ty, ty.integer_range())) {
            Some((ty, Some((least, greatest)))) => {
                let number = format!("CAST({} AS DECIMAL(38,0))", text.sql);
                (
                    "^[+-]?[0-9]{1,38}$",
                    format!("CASE WHEN {number} BETWEEN {least} AND {greatest} THEN {number} END"),
                    ty,
                )
            }
            Some((ty @ Type::Float { .. }, _)) => (
                r"(?i)^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$",
                dialect.cast_to_double(&text.sql),
                ty,
            ),
            _ => return self.refuse(format!("TRY_CAST({expr} AS {target})")),
        };
        Ok(Term::new(format!("CASE WHEN {} THEN {number} END", dialect.matches(&text.sql, pattern)?), ty))
    }

    pub fn interval(&self, interval: &ast::Interval) -> Compiled<Term> {
        let amount = text_of(&interval.value).map_or_else(|| interval.value.to_string(), str::to_owned);
        let unit = interval.leading_field.as_ref().map(ToString::to_string).unwrap_or_default();
        let text = format!("{amount} {unit}").to_lowercase();
        if let Some(nanos) = duration::parse(&text).filter(|_| interval.last_field.is_none()) {
            return Ok(Term::new(self.dialect.literal(&Value::Duration(nanos))?, Type::Duration));
        }
        match text.split_whitespace().collect::<Vec<_>>().as_slice() {
            [count, unit @ ("month" | "months" | "year" | "years")] if count.parse::<i32>().is_ok() => {
                Ok(Term::new(format!("INTERVAL '{count} {unit}'"), Type::Duration))
            }
            _ => self.refuse(interval),
        }
    }
}
