//! Calls of aggregates and window functions. Each becomes a column, which a later step of the plan computes.

use sqlparser::ast::{
    self, DuplicateTreatment, FunctionArgumentClause, FunctionArguments, WindowFrameBound, WindowFrameUnits,
};

use super::arguments::{checked, wrong_type};
use super::coerce::{self, convert};
use super::scope::Clause;
use super::subquery::Pending;
use super::{Binder, Bound, calls, column, integer, is_null, not, null, text};
use crate::contract::sql::signatures::{Meaning, Shorthand, Signature};
use crate::contract::sql::{
    Aggregate, AggregateCall, Computed, Datum, Expr, Frame, OverWindow, Problem, SortKey, SqlSpan, SqlType, WindowCall,
    WindowFunction,
};

pub const WHOLE_PARTITION: Frame = Frame { start: None, end: None, with_peers: false };

impl Binder<'_> {
    pub(super) fn over_rows(&mut self, signature: &Signature, syntax: &ast::Function, span: SqlSpan) -> Bound<Expr> {
        let name = &syntax.name;
        if self.catalog.is_none() {
            let message = format!("an expression sees one row, and `{name}` needs many");
            return Err(Problem::mistake(span, message, "use `query` with a `minimum` or `maximum`"));
        }
        let is_allowed = match self.scope.clause {
            Clause::Row => false,
            Clause::Group => syntax.over.is_none(),
            Clause::Output => true,
        };
        if !is_allowed {
            let help = "test an aggregate in HAVING and a window in QUALIFY, or compute it in a subquery";
            return Err(Problem::mistake(span, format!("`{name}` cannot stand here"), help));
        }
        if syntax.null_treatment == Some(ast::NullTreatment::IgnoreNulls) {
            return Err(self.unsupported(syntax));
        }
        let value = match (&syntax.over, signature.meaning) {
            (None, Meaning::Window(_)) => {
                return Err(Problem::mistake(span, format!("`{name}` needs a window"), "add OVER (ORDER BY …)"));
            }
            (None, _) => {
                let call = self.within(Clause::Row, |binder| binder.aggregate(signature, syntax))?;
                self.aggregate_column(call)
            }
            (Some(_), Meaning::Shorthand(Shorthand::AtLeast | Shorthand::AtGreatest)) => {
                return Err(self.unsupported(syntax));
            }
            (Some(window), _) => {
                let call = self.within(Clause::Group, |binder| binder.window(signature, syntax, window))?;
                self.window_column(call)
            }
        };
        match signature.meaning {
            Meaning::Shorthand(Shorthand::Total) => calls::named("coalesce", vec![value, integer(0)]),
            _ => Ok(value),
        }
    }

    /// The same aggregate is computed once, however often it is written.
    fn aggregate_column(&mut self, call: AggregateCall) -> Expr {
        let (ty, sensitive) = (call.ty.clone(), call.expressions().iter().any(|expr| expr.sensitive));
        if let Some(known) = self.scope.aggregates.iter().find(|known| known.value == call) {
            return column(known.id, ty, sensitive);
        }
        let id = self.new_column();
        self.scope.aggregates.push(Computed { id, value: call });
        column(id, ty, sensitive)
    }

    pub(super) fn window_column(&mut self, call: WindowCall) -> Expr {
        let id = self.new_column();
        let value = column(id, call.ty.clone(), call.expressions().iter().any(|expr| expr.sensitive));
        self.scope.pending.push(Pending::Window(Box::new(Computed { id, value: call })));
        value
    }

    fn aggregate(&mut self, signature: &Signature, syntax: &ast::Function) -> Bound<AggregateCall> {
        let mut written = self.plain_arguments(syntax)?;
        let (mut distinct, mut order) = (false, self.sort_keys(&syntax.within_group)?);
        if let FunctionArguments::List(list) = &syntax.args {
            distinct = list.duplicate_treatment == Some(DuplicateTreatment::Distinct);
            for clause in &list.clauses {
                let FunctionArgumentClause::OrderBy(keys) = clause else { return Err(self.unsupported(syntax)) };
                order = self.sort_keys(keys)?;
            }
        }
        let function = match signature.meaning {
            Meaning::OverRows(function) => function,
            Meaning::Shorthand(Shorthand::Median) => Aggregate::QuantileContinuous,
            Meaning::Shorthand(Shorthand::AtLeast | Shorthand::AtGreatest)
                if written.len() > 2 || distinct || !order.is_empty() =>
            {
                return Err(self.unsupported(syntax));
            }
            Meaning::Shorthand(Shorthand::AtLeast | Shorthand::AtGreatest) => {
                return self.at_extreme(signature, syntax);
            }
            _ => Aggregate::Sum,
        };
        if let (Aggregate::Count, [ast::Expr::Tuple(parts)]) = (function, &written[..]) {
            written = parts.iter().collect();
        } else if function == Aggregate::Count && written.len() > 1 && distinct {
            // In Spark and MySQL, this leaves out the rows that have a null, and the form in brackets does not.
            return Err(Problem::unsupported(SqlSpan::default(), "count(DISTINCT a, b); write count(DISTINCT (a, b))"));
        }
        let mut arguments = self.expressions(written)?;
        if matches!(function, Aggregate::QuantileContinuous | Aggregate::QuantileDiscrete | Aggregate::Mode)
            && !syntax.within_group.is_empty()
        {
            let [SortKey { value, descending, .. }] = &order[..] else { return Err(self.unsupported(syntax)) };
            match (function, descending, &mut arguments[..]) {
                (_, false, _) => {}
                (Aggregate::QuantileContinuous, true, [share]) => {
                    *share = super::operators::arithmetic(
                        crate::contract::sql::Function::Subtract,
                        integer(1),
                        share.clone(),
                    )?;
                }
                _ => return Err(self.unsupported(syntax)),
            }
            arguments.insert(0, value.clone());
        }
        if !(function == Aggregate::Count && distinct && arguments.len() > 1) {
            arguments = checked(signature, arguments)?;
        }
        let ty = settle(signature, function, &mut arguments)?;
        if distinct
            || matches!(function, Aggregate::Min | Aggregate::Max | Aggregate::Mode | Aggregate::QuantileDiscrete)
        {
            arguments = arguments.into_iter().map(coerce::comparable).collect::<Bound<_>>()?;
        }
        if !matches!(
            function,
            Aggregate::First | Aggregate::Last | Aggregate::AnyValue | Aggregate::StringAgg | Aggregate::ListAgg
        ) {
            order.clear();
        }
        let filter = syntax.filter.as_deref().map(|filter| self.condition(filter)).transpose()?;
        Ok(AggregateCall { function, arguments, distinct, filter, order, ty })
    }

    /// `arg_min(x, y)` is `first(x ORDER BY y)` over the rows in which neither is null.
    fn at_extreme(&mut self, signature: &Signature, syntax: &ast::Function) -> Bound<AggregateCall> {
        let written = self.plain_arguments(syntax)?;
        let mut arguments = checked(signature, self.expressions(written)?)?;
        let own_filter = syntax.filter.as_deref().map(|filter| self.condition(filter)).transpose()?;
        let present = arguments.iter().map(|value| Ok(not(is_null(self.copy(value)?)))).collect::<Bound<Vec<_>>>()?;
        let descending = signature.meaning == Meaning::Shorthand(Shorthand::AtGreatest);
        Ok(AggregateCall {
            function: Aggregate::First,
            distinct: false,
            filter: Expr::all(own_filter.into_iter().chain(present)),
            order: vec![SortKey { value: coerce::comparable(arguments.remove(1))?, descending, nulls_first: false }],
            ty: arguments[0].ty.clone(),
            arguments,
        })
    }

    fn window(&mut self, signature: &Signature, syntax: &ast::Function, window: &ast::WindowType) -> Bound<WindowCall> {
        let spec = self.window_spec(window, syntax)?;
        let partition =
            self.expressions(&spec.partition_by)?.into_iter().map(coerce::comparable).collect::<Bound<_>>()?;
        let order = self.sort_keys(&spec.order_by)?;
        let frame = match &spec.window_frame {
            Some(frame) => self.frame(frame)?,
            None if order.is_empty() => WHOLE_PARTITION,
            None => Frame { start: None, end: Some(0), with_peers: true },
        };
        let (function, ty) = if let Meaning::Window(function) = signature.meaning {
            let has_clauses = matches!(&syntax.args, FunctionArguments::List(list) if !list.clauses.is_empty());
            if has_clauses || syntax.filter.is_some() {
                return Err(self.unsupported(syntax));
            }
            let written = self.plain_arguments(syntax)?;
            let arguments = window_arguments(function, checked(signature, self.expressions(written)?)?)?;
            let ty = calls::result_type(signature, &arguments);
            (OverWindow::Function(function, arguments), ty)
        } else {
            let call = self.aggregate(signature, syntax)?;
            // Each row would need all the values before it again, which takes quadratic time.
            if call.function.keeps_every_value() && frame.start.is_none() != frame.end.is_none()
                || !call.order.is_empty()
            {
                return Err(Problem::unsupported(SqlSpan::default(), format!("a running `{}`", syntax.name)));
            }
            let ty = call.ty.clone();
            (OverWindow::Aggregate(call), ty)
        };
        Ok(WindowCall { function, partition, order, frame, ty })
    }

    /// The window with all that it takes from the `WINDOW` clause.
    fn window_spec(&self, window: &ast::WindowType, syntax: &ast::Function) -> Bound<ast::WindowSpec> {
        let only_named = |name: &ast::Ident| ast::WindowSpec {
            window_name: Some(name.clone()),
            partition_by: Vec::new(),
            order_by: Vec::new(),
            window_frame: None,
        };
        let mut spec = match window {
            ast::WindowType::WindowSpec(spec) => spec.clone(),
            ast::WindowType::NamedWindow(name) => only_named(name),
        };
        // A window can only build on one that is defined before it, so this ends.
        let mut earlier = &self.scope.named_windows[..];
        while let Some(name) = spec.window_name.take() {
            let position = earlier
                .iter()
                .position(|defined| defined.0.value.eq_ignore_ascii_case(&name.value))
                .ok_or_else(|| {
                    let help = format!("add WINDOW {name} AS (…), or write {}(…) OVER (…)", syntax.name);
                    Problem::mistake(self.span(name.span), format!("there is no window `{name}`"), help)
                })?;
            let base = match &earlier[position].1 {
                ast::NamedWindowExpr::WindowSpec(base) => base.clone(),
                ast::NamedWindowExpr::NamedWindow(name) => only_named(name),
            };
            spec.window_name = base.window_name;
            spec.partition_by.extend(base.partition_by);
            spec.order_by.extend(base.order_by);
            spec.window_frame = spec.window_frame.or(base.window_frame);
            earlier = &earlier[..position];
        }
        Ok(spec)
    }

    fn frame(&mut self, syntax: &ast::WindowFrame) -> Bound<Frame> {
        let mut offset = |bound: &WindowFrameBound| match bound {
            WindowFrameBound::CurrentRow => Ok(Some(0)),
            WindowFrameBound::Preceding(None) | WindowFrameBound::Following(None) => Ok(None),
            WindowFrameBound::Preceding(Some(rows)) | WindowFrameBound::Following(Some(rows)) => {
                if syntax.units != WindowFrameUnits::Rows {
                    return Err(Problem::unsupported(
                        SqlSpan::default(),
                        format!("a {} frame with an offset; use ROWS", syntax.units),
                    ));
                }
                let rows = self.row_count(rows)?.min(i32::MAX as u64) as i64;
                Ok(Some(if matches!(bound, WindowFrameBound::Preceding(_)) { -rows } else { rows }))
            }
        };
        let end_bound = syntax.end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow);
        let (start, end) = (offset(&syntax.start_bound)?, offset(end_bound)?);
        if syntax.start_bound == WindowFrameBound::Following(None) || *end_bound == WindowFrameBound::Preceding(None) {
            return Err(Problem::mistake(SqlSpan::default(), "this frame ends before it starts", "swap its bounds"));
        }
        Ok(Frame { start, end, with_peers: syntax.units != WindowFrameUnits::Rows })
    }
}

/// Fills in an aggregate's defaults, casts what its signature leaves open, and gives its type.
fn settle(signature: &Signature, function: Aggregate, arguments: &mut Vec<Expr>) -> Bound<SqlType> {
    match signature.meaning {
        Meaning::Shorthand(Shorthand::Median) => arguments.push(Expr::literal(Datum::float(0.5), SqlType::Float)),
        Meaning::Shorthand(Shorthand::CountIf) => arguments[0] = coerce::as_number(arguments[0].clone()),
        _ if function == Aggregate::StringAgg => arguments.resize_with(2, || text(",")),
        _ => {}
    }
    Ok(match (function, arguments.first().map(|first| first.ty.clone())) {
        (Aggregate::Average | Aggregate::Sum, Some(SqlType::Months)) => {
            return Err(Problem::unsupported(arguments[0].span, "a sum of months"));
        }
        (Aggregate::Average, Some(ty)) if ty.is_number() => SqlType::Float,
        (Aggregate::QuantileContinuous, Some(own)) => {
            let ty = match own {
                SqlType::Interval | SqlType::Timestamp(_) => own,
                SqlType::Date => SqlType::CLOCK,
                _ if own.is_number() || own == SqlType::Untyped || own == SqlType::Null => SqlType::Float,
                _ => return Err(wrong_type(&arguments[0], &format!("`{}`", signature.name()), "a number or a time")),
            };
            arguments[0] = convert(arguments[0].clone(), &ty)?;
            ty
        }
        (Aggregate::ListAgg, Some(item)) => SqlType::List(item.into()),
        _ => calls::result_type(signature, arguments),
    })
}

fn window_arguments(function: WindowFunction, mut arguments: Vec<Expr>) -> Bound<Vec<Expr>> {
    match function {
        WindowFunction::Lag | WindowFunction::Lead => {
            let default = if arguments.len() == 3 { arguments.remove(2) } else { null(SqlType::Null) };
            let offset = if arguments.len() == 2 { arguments.remove(1) } else { integer(1) };
            arguments.push(default);
            arguments = coerce::unify(arguments)?.0;
            arguments.insert(1, offset);
        }
        WindowFunction::Ntile | WindowFunction::NthValue => {
            if let Some(count) = arguments.last().filter(|count| count.as_literal() < Some(&Datum::Whole(1))) {
                return Err(Problem::mistake(count.span, "this must be at least 1", "count from 1"));
            }
        }
        _ => {}
    }
    Ok(arguments)
}
