//! Functions over rows: aggregates and windows.
//!
//! A table has no order of its own, so a result that would depend on the order of a file's rows is refused.

use super::Printer;
use super::term::{BIGINT_DIGITS, Term, listed, most_digits};
use crate::contract::sql::{
    Aggregate, AggregateCall, Datum, Expr, Frame, OverWindow, SortKey, SqlType, WindowCall, WindowFunction,
};
use crate::interchange::sql::Compiled;
use crate::interchange::sql::dialect::Operation;

/// No table has a trillion rows.
const COUNT_DIGITS: u8 = 12;
const NEEDS_ORDER: &str = "it depends on the order of the rows, and a table has none; add an ORDER BY";

impl Printer<'_> {
    /// `over` is the window clause, or empty.
    pub(super) fn aggregate(&self, call: &AggregateCall, over: &str) -> Compiled<Term> {
        let AggregateCall { function, arguments, distinct, filter, order, ty } = call;
        let arguments = self.terms(arguments)?;
        let filter = filter.as_ref().map(|filter| self.term(filter)).transpose()?;
        if *distinct && !over.is_empty() && !self.dialect.features().distinct_in_windows {
            return Err(self.cannot("DISTINCT in a window"));
        }
        // A row is left out by making its value null, since not every engine has FILTER in a window.
        let kept = |value: &str| {
            filter.as_ref().map_or(value.into(), |filter| format!("CASE WHEN {} THEN {value} END", filter.sql))
        };
        let called = |name: &str, value: &str| {
            format!("{name}({}{}){over}", if *distinct { "DISTINCT " } else { "" }, kept(value))
        };
        let Some(first) = arguments.first() else {
            let count = if filter.is_some() { called("count", "1") } else { format!("count(*){over}") };
            return Ok(Term::integer(count, COUNT_DIGITS));
        };
        let (value, second) = (first.sql.as_str(), arguments.get(1));
        let sum = || match first.ty.scale() {
            Some(scale) => {
                let digits = first.digits + COUNT_DIGITS;
                Term::new(called("sum", &self.widened(first, digits, scale)), first.ty.clone()).with_digits(digits)
            }
            None if first.ty == SqlType::Float => first.with_sql(called("sum", value)),
            None => first.with_sql(format!("CAST({} AS BIGINT)", called("sum", value))),
        };
        let sql = match (function, second) {
            (Aggregate::Count, None) => return Ok(Term::integer(called("count", value), COUNT_DIGITS)),
            (Aggregate::Count, Some(_)) => {
                return Ok(Term::integer(called("count", &format!("({})", listed(&arguments))), COUNT_DIGITS));
            }
            (Aggregate::Sum, _) => return Ok(sum()),
            (Aggregate::Average, _) => {
                let total = if first.ty == SqlType::Float { sum() } else { self.float_of(&sum()) };
                let mean = format!("({} / nullif({}, 0))", total.sql, called("count", value));
                if *ty == SqlType::Float { mean } else { self.whole_micros(&mean)? }
            }
            (Aggregate::AnyValue, _) if !order.is_empty() && over.is_empty() => {
                let filter = format!(" FILTER (WHERE {} IS NOT NULL)", kept(value));
                self.spell(Operation::First { value, order: &self.sort_keys(order, false)?, filter: &filter })?
            }
            (Aggregate::Min | Aggregate::AnyValue | Aggregate::BoolAnd, _) => {
                called(self.extreme(first, false)?, &self.sortable(first)?)
            }
            (Aggregate::Max | Aggregate::BoolOr, _) => called(self.extreme(first, true)?, &self.sortable(first)?),
            (Aggregate::StddevSample, _) => called("stddev_samp", value),
            (Aggregate::StddevPopulation, _) => called("stddev_pop", value),
            (Aggregate::VarianceSample, _) => called("var_samp", value),
            (Aggregate::VariancePopulation, _) => called("var_pop", value),
            _ if *distinct => return Err(self.cannot("DISTINCT in this aggregate")),
            (Aggregate::CovarianceSample, Some(y)) => format!("covar_samp({}, {}){over}", kept(value), y.sql),
            (Aggregate::CovariancePopulation, Some(y)) => format!("covar_pop({}, {}){over}", kept(value), y.sql),
            (Aggregate::Correlation, Some(y)) => {
                self.spell(Operation::Correlation { x: &kept(value), y: &y.sql, over })?
            }
            (Aggregate::QuantileContinuous | Aggregate::QuantileDiscrete, Some(share))
                if order.iter().all(|key| !key.descending) =>
            {
                let interpolates = *function == Aggregate::QuantileContinuous;
                self.quantile(&first.with_sql(kept(&self.sortable(first)?)), share, interpolates, over)?
            }
            (Aggregate::Mode, _) => self.spell(Operation::Mode { value: &kept(&self.sortable(first)?), over })?,
            (Aggregate::First | Aggregate::Last | Aggregate::StringAgg | Aggregate::ListAgg, _) if over.is_empty() => {
                let filter =
                    filter.as_ref().map(|filter| format!(" FILTER (WHERE {})", filter.sql)).unwrap_or_default();
                self.in_order(call, &arguments, &filter)?
            }
            _ => return Err(self.cannot("this use of an aggregate")),
        };
        Ok(Term::new(sql, ty.clone()).with_digits(first.digits))
    }

    /// The aggregate for the least or the greatest value. PostgreSQL has no `min` of booleans or of bytes.
    fn extreme(&self, value: &Term, is_greatest: bool) -> Compiled<&'static str> {
        match value.ty {
            SqlType::Binary => Err(self.cannot("the least or greatest of binary data")),
            SqlType::Boolean | SqlType::Null => Ok(if is_greatest { "bool_or" } else { "bool_and" }),
            _ => Ok(if is_greatest { "max" } else { "min" }),
        }
    }

    fn sortable(&self, value: &Term) -> Compiled {
        Ok(self.ordered(std::slice::from_ref(value))?.remove(0).sql)
    }

    fn quantile(&self, value: &Term, share: &Term, interpolates: bool, over: &str) -> Compiled {
        let share = share.constant.as_ref().and_then(Datum::as_float).ok_or_else(|| self.cannot("this quantile"))?;
        let quantile =
            |value: &str, ty: &SqlType| self.spell(Operation::Quantile { value, ty, share, interpolates, over });
        let of_micros =
            |micros: &str| self.whole_micros(&quantile(&self.dialect.cast_to_double(micros), &SqlType::Float)?);
        match value.ty {
            SqlType::Interval => of_micros(&value.sql),
            SqlType::Timestamp(_) => self.clock_at(&of_micros(&self.micros(&value.sql)?)?),
            _ => quantile(&value.sql, &value.ty),
        }
    }

    fn in_order(&self, call: &AggregateCall, arguments: &[Term], filter: &str) -> Compiled {
        // The last row is the first in the reverse order.
        let order = &self.sort_keys(&call.order, call.function == Aggregate::Last)?;
        let value = &arguments[0].sql;
        match (call.function, arguments.get(1)) {
            _ if order.is_empty() => Err(NEEDS_ORDER.into()),
            (Aggregate::StringAgg, Some(separator)) => {
                self.spell(Operation::StringAgg { value, separator: &separator.sql, order, filter })
            }
            (Aggregate::ListAgg, _) => {
                self.check_element_type(&arguments[0].ty)?;
                self.spell(Operation::ListAgg { value, order, filter })
            }
            (Aggregate::First | Aggregate::Last, _) => self.spell(Operation::First { value, order, filter }),
            _ => Err(self.cannot("this use of an aggregate")),
        }
    }

    /// Constants are left out, since they sort nothing and an engine may read one as a column's position.
    pub(super) fn sort_keys(&self, keys: &[SortKey], reversed: bool) -> Compiled {
        let key = |key: &SortKey| {
            let direction = if key.descending == reversed { "ASC" } else { "DESC" };
            let nulls = if key.nulls_first == reversed { "LAST" } else { "FIRST" };
            Ok(format!("{} {direction} NULLS {nulls}", self.sortable(&self.term(&key.value)?)?))
        };
        let varying = keys.iter().filter(|key| key.value.as_literal().is_none());
        Ok(varying.map(key).collect::<Compiled<Vec<_>>>()?.join(", "))
    }

    pub(super) fn window(&self, call: &WindowCall) -> Compiled<Term> {
        let WindowCall { function, partition, order, frame, ty } = call;
        let partition = listed(&self.terms(partition.iter().filter(|key| key.as_literal().is_none()))?);
        let partition = if partition.is_empty() { partition } else { format!("PARTITION BY {partition} ") };
        let order = self.sort_keys(order, false)?;
        let is_whole = (frame.start, frame.end) == (None, None) || (frame.with_peers && order.is_empty());
        let framed = || match is_whole {
            _ if !order.is_empty() => Ok(format!(" OVER ({partition}ORDER BY {order} {})", frame_clause(frame))),
            true => Ok(format!(" OVER ({})", partition.trim_end())),
            false => Err(NEEDS_ORDER.to_owned()),
        };
        let (function, arguments) = match function {
            OverWindow::Aggregate(call) => return self.aggregate(call, &framed()?),
            OverWindow::Function(function, arguments) => (*function, arguments),
        };
        let terms = self.terms(arguments)?;
        let constant = |position: usize| {
            let number = arguments.get(position).and_then(Expr::as_literal).and_then(Datum::as_whole);
            number.and_then(|number| i32::try_from(number).ok()).ok_or_else(|| self.cannot("this window function"))
        };
        // Rows that nothing tells apart may be numbered in any order, but Spark wants one stated.
        let ranked = format!(" OVER ({partition}ORDER BY {})", if order.is_empty() { "1 = 1" } else { &order });
        let sql = match function {
            WindowFunction::RowNumber => format!("row_number(){ranked}"),
            WindowFunction::Rank => format!("rank(){ranked}"),
            WindowFunction::DenseRank => format!("dense_rank(){ranked}"),
            WindowFunction::PercentRank => format!("percent_rank(){ranked}"),
            WindowFunction::CumeDist => format!("cume_dist(){ranked}"),
            _ if order.is_empty() => return Err(NEEDS_ORDER.into()),
            WindowFunction::Ntile => format!("ntile({}){ranked}", constant(0)?),
            WindowFunction::Lag | WindowFunction::Lead => {
                let name = if function == WindowFunction::Lag { "lag" } else { "lead" };
                let digits = most_digits(terms.iter().step_by(2));
                // DuckDB and Spark give the default the value's type, which must therefore hold it.
                let [value, default] = [&terms[0], &terms[2]].map(|term| match ty.scale() {
                    Some(scale) => self.widened(term, digits, scale),
                    None => term.sql.clone(),
                });
                let sql = format!("{name}({value}, {}, {default}){ranked}", constant(1)?);
                return Ok(Term::new(sql, ty.clone()).with_digits(digits));
            }
            WindowFunction::FirstValue => format!("first_value({}){}", terms[0].sql, framed()?),
            WindowFunction::LastValue => format!("last_value({}){}", terms[0].sql, framed()?),
            WindowFunction::NthValue => format!("nth_value({}, {}){}", terms[0].sql, constant(1)?, framed()?),
        };
        let takes_value =
            matches!(function, WindowFunction::FirstValue | WindowFunction::LastValue | WindowFunction::NthValue);
        Ok(Term::new(sql, ty.clone()).with_digits(if takes_value { terms[0].digits } else { BIGINT_DIGITS }))
    }
}

fn frame_clause(frame: &Frame) -> String {
    let bound = |offset: Option<i64>, unbounded: &str| match offset {
        None => format!("UNBOUNDED {unbounded}"),
        Some(0) => "CURRENT ROW".into(),
        Some(rows @ ..0) => format!("{} PRECEDING", rows.unsigned_abs().min(i32::MAX as u64)),
        Some(rows) => format!("{} FOLLOWING", rows.min(i32::MAX.into())),
    };
    let unit = if frame.with_peers { "RANGE" } else { "ROWS" };
    format!("{unit} BETWEEN {} AND {}", bound(frame.start, "PRECEDING"), bound(frame.end, "FOLLOWING"))
}
