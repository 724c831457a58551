//! The functions that a contract's SQL may call in another engine.

use sqlparser::ast::{
    CeilFloorKind, DateTimeField, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, OrderByExpr,
    TrimWhereField, WindowType,
};

use super::Compiled;
use super::expression::{Term, Translator, common_type, text_of};
use crate::contract::Type;

/// What Unicode calls white space, all of which `trim` removes in cvc. The engines remove only spaces.
const WHITE_SPACE: &str = " \t\n\u{b}\u{c}\r\u{85}\u{a0}\u{1680}\u{2000}\u{2001}\u{2002}\u{2003}\u{2004}\u{2005}\u{2006}\
                           \u{2007}\u{2008}\u{2009}\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}";

impl Translator<'_> {
    /// A function, whether it is written with commas or with keywords.
    pub fn call(&self, expr: &Expr) -> Compiled<Term> {
        const WHOLE: &CeilFloorKind = &CeilFloorKind::DateTimeField(DateTimeField::NoDateTime);
        let (name, arguments): (String, Vec<&Expr>) = match expr {
            Expr::Function(function) => return self.function(function),
            Expr::Ceil { expr, field } if field == WHOLE => ("ceil".into(), vec![expr]),
            Expr::Floor { expr, field } if field == WHOLE => ("floor".into(), vec![expr]),
            Expr::Extract { field, expr, .. } => return self.extract(&field.to_string(), expr),
            Expr::Position { expr, r#in } => ("strpos".into(), vec![r#in, expr]),
            Expr::Substring { expr, substring_from: Some(from), substring_for, .. } => {
                ("substr".into(), [&**expr, from].into_iter().chain(substring_for.as_deref()).collect())
            }
            Expr::Trim { expr, trim_where, trim_what, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    Some(TrimWhereField::Both) | None => "trim",
                };
                let characters = trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                (name.into(), [&**expr].into_iter().chain(characters).collect())
            }
            other => return self.refuse(other),
        };
        self.scalar(&name, &arguments)?.map_or_else(|| self.refuse(expr), Ok)
    }

    fn function(&self, function: &Function) -> Compiled<Term> {
        let name = function.name.to_string().to_lowercase();
        let (listed, distinct) = match &function.args {
            FunctionArguments::None => (&[][..], None),
            FunctionArguments::List(list) if list.clauses.is_empty() => {
                (list.args.as_slice(), list.duplicate_treatment)
            }
            _ => return self.refuse(function),
        };
        let mut arguments = Vec::new();
        for argument in listed {
            match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => arguments.push(expr),
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if name == "count" && listed.len() == 1 => {}
                _ => return self.refuse(function),
            }
        }
        if function.null_treatment.is_some()
            || !function.within_group.is_empty()
            || function.parameters != FunctionArguments::None
        {
            return self.refuse(function);
        }
        let distinct = distinct.map(|word| format!("{word} ")).unwrap_or_default();
        let Some(mut term) = self.aggregate(&name, &distinct, &arguments)? else {
            let is_plain = distinct.is_empty() && function.filter.is_none() && function.over.is_none();
            return self.scalar(&name, &arguments)?.filter(|_| is_plain).map_or_else(|| self.refuse(function), Ok);
        };
        if let Some(filter) = &function.filter {
            term.sql += &format!(" FILTER (WHERE {})", self.sql(filter)?);
        }
        match &function.over {
            None => {}
            Some(WindowType::WindowSpec(window)) if window.window_frame.is_none() && window.window_name.is_none() => {
                term.sql += &format!(" OVER ({})", self.window(&window.partition_by, &window.order_by)?);
            }
            Some(_) => return self.refuse(function),
        }
        Ok(term)
    }

    fn window(&self, partitions: &[Expr], order: &[OrderByExpr]) -> Compiled {
        let partitions = partitions.iter().map(|part| self.sql(part)).collect::<Compiled<Vec<_>>>()?;
        let order = order.iter().map(|part| Ok(format!("{}{}", self.sql(&part.expr)?, part.options)));
        let clauses = [("PARTITION BY", partitions), ("ORDER BY", order.collect::<Compiled<Vec<_>>>()?)];
        let used = clauses.iter().filter(|(_, parts)| !parts.is_empty());
        Ok(used.map(|(words, parts)| format!("{words} {}", parts.join(", "))).collect::<Vec<_>>().join(" "))
    }

    fn terms(&self, arguments: &[&Expr]) -> Compiled<Vec<Term>> {
        arguments.iter().map(|argument| self.term(argument)).collect()
    }

    fn aggregate(&self, name: &str, distinct: &str, arguments: &[&Expr]) -> Compiled<Option<Term>> {
        let dialect = self.dialect;
        let (name, result) = match name {
            "count" | "row_number" | "rank" | "dense_rank" => (name, Some(Type::INT64)),
            "sum" | "min" | "max" | "lag" | "lead" | "bool_and" | "bool_or" => (name, None),
            "avg" | "mean" => ("avg", Some(Type::FLOAT64)),
            "stddev" | "stddev_samp" | "stdev" | "stdev_samp" => ("stddev_samp", Some(Type::FLOAT64)),
            "variance" | "var" | "var_samp" => ("var_samp", Some(Type::FLOAT64)),
            "median" | "corr" | "covar_pop" | "covar_samp" => (name, Some(Type::FLOAT64)),
            _ => return Ok(None),
        };
        let terms = self.terms(arguments)?;
        let is_arithmetic = name == "sum" || result == Some(Type::FLOAT64);
        let spell = |term: &Term| match term.ty {
            Type::Boolean if is_arithmetic => format!("CAST({} AS INTEGER)", term.sql),
            // Spark would round the mean of decimals to four more places.
            Type::Decimal(_) if result == Some(Type::FLOAT64) => dialect.cast_to_double(&term.sql),
            _ => term.sql.clone(),
        };
        let listed = terms.iter().map(spell).collect::<Vec<_>>().join(", ");
        let sql = match name {
            "count" if terms.is_empty() => "count(*)".into(),
            "median" if dialect.pick(false, true, false) && distinct.is_empty() => {
                format!("percentile_cont(0.5) WITHIN GROUP (ORDER BY {listed})")
            }
            _ => format!("{name}({distinct}{listed})"),
        };
        let ty = match terms.first().map(|term| term.ty) {
            Some(Type::Boolean) if name == "sum" => Type::INT64,
            first => result.or(first).unwrap_or_default(),
        };
        Ok(Some(Term::new(sql, ty)))
    }

    fn scalar(&self, name: &str, arguments: &[&Expr]) -> Compiled<Option<Term>> {
        let dialect = self.dialect;
        match (name, arguments) {
            ("date_part", [field, value]) => return text_of(field).map(|field| self.extract(field, value)).transpose(),
            ("regexp_like", [text, regex]) => {
                return text_of(regex).map(|regex| self.search(self.term(text)?, regex, false)).transpose();
            }
            ("mod", [left, right]) => return self.remainder(self.term(left)?, self.term(right)?).map(Some),
            _ => {}
        }
        let terms = self.terms(arguments)?;
        let sql: Vec<&str> = terms.iter().map(|term| term.sql.as_str()).collect();
        let called = |name: &str| format!("{name}({})", sql.join(", "));
        let (first, common) =
            (terms.first().map(|term| term.ty).unwrap_or_default(), common_type(terms.iter().map(|term| term.ty)));
        let small = |number: &str| format!("CAST({number} AS INTEGER)");
        let now = || dialect.utc_of_instant("current_timestamp");
        let (sql, ty) = match (name, sql.as_slice()) {
            ("abs" | "sign", [_]) | ("nullif", [_, _]) => (called(name), first),
            ("coalesce" | "greatest" | "least", [_, ..]) => (called(name), common),
            ("ifnull", [_, _]) => (called("coalesce"), common),
            ("if", [test, yes, no]) => {
                (format!("CASE WHEN {test} THEN {yes} ELSE {no} END"), common_type([terms[1].ty, terms[2].ty]))
            }
            ("ceil" | "ceiling" | "floor" | "round", [whole]) if matches!(first, Type::Integer { .. }) => {
                ((*whole).into(), first)
            }
            ("ceil" | "ceiling" | "floor", [_]) => (called(name), first),
            ("round", [number, places @ ..]) if places.len() < 2 => {
                // PostgreSQL rounds a float's half to even, and has no places for it.
                let exact =
                    dialect.pick((*number).to_owned(), format!("CAST({number} AS numeric)"), (*number).to_owned());
                (format!("round({exact}, {})", places.first().unwrap_or(&"0")), first)
            }
            ("pow" | "power", [_, _]) => (called("power"), Type::FLOAT64),
            ("exp", [number]) => (format!("exp({})", dialect.cast_to_double(number)), Type::FLOAT64),
            ("sqrt" | "ln" | "log10", [number]) => (self.of_positive(name, number), Type::FLOAT64),
            ("length" | "char_length" | "character_length", [_]) if !first.is_nested() => {
                (called("length"), Type::INT64)
            }
            ("octet_length", [_]) if first != Type::Binary => (called(dialect.pick("strlen", name, name)), Type::INT64),
            ("array_length", [_]) => (called(dialect.pick("len", "jsonb_array_length", "array_size")), Type::INT64),
            // Under the collation "C", PostgreSQL changes the case of ASCII letters only.
            ("lower" | "upper", [text]) if dialect.pick(false, true, false) => {
                (dialect.exact_text(&format!("{name}({text} COLLATE \"default\")")), Type::String)
            }
            ("lower" | "upper" | "reverse", [_]) | ("replace", [_, _, _]) => (called(name), Type::String),
            ("trim" | "ltrim" | "rtrim", [text, characters @ ..]) if characters.len() < 2 => {
                let side = if name == "trim" {
                    "BOTH"
                } else if name == "ltrim" {
                    "LEADING"
                } else {
                    "TRAILING"
                };
                let characters = characters.first().map_or(dialect.text(WHITE_SPACE), |&characters| characters.into());
                (format!("TRIM({side} {characters} FROM {text})"), Type::String)
            }
            ("left" | "right", [text, count]) if count.parse::<u32>().is_ok() => {
                (format!("{name}({text}, {count})"), Type::String)
            }
            ("substr" | "substring", [text, span @ ..]) if (1..=2).contains(&span.len()) => {
                // The engines differ about positions before the first.
                if span[0].parse::<u32>().is_ok_and(|start| start == 0) || span[0].starts_with("(-") {
                    return Ok(None);
                }
                (
                    format!(
                        "substr({text}, {})",
                        span.iter().map(|number| small(number)).collect::<Vec<_>>().join(", ")
                    ),
                    Type::String,
                )
            }
            ("split_part", [_, _, nth]) if nth.parse::<u32>().is_ok_and(|nth| nth > 0) => (called(name), Type::String),
            ("strpos", [text, part]) => (format!("POSITION({part} IN {text})"), Type::INT64),
            ("starts_with", [text, part]) => (format!("(left({text}, length({part})) = {part})"), Type::Boolean),
            ("ends_with", [text, part]) => (format!("(right({text}, length({part})) = {part})"), Type::Boolean),
            ("concat", [_, ..]) => {
                let parts = sql.iter().map(|part| format!("coalesce({}, '')", dialect.cast_to_text(part)));
                (format!("({})", parts.collect::<Vec<_>>().join(" || ")), Type::String)
            }
            ("date", [value]) => (format!("CAST({value} AS DATE)"), Type::Date),
            ("now" | "current_timestamp", []) => (now(), Type::Timestamp),
            ("current_date", []) => (format!("CAST({} AS DATE)", now()), Type::Date),
            _ => return Ok(None),
        };
        Ok(Some(Term::new(sql, ty)))
    }

    /// Outside its domain, the function gives what IEEE 754 says. An engine would stop, or give null.
    fn of_positive(&self, name: &str, number: &str) -> String {
        let dialect = self.dialect;
        let number = dialect.cast_to_double(number);
        let (nan, at_zero) =
            (dialect.float(f64::NAN), dialect.float(if name == "sqrt" { 0.0 } else { f64::NEG_INFINITY }));
        format!("CASE WHEN {number} < 0 THEN {nan} WHEN {number} = 0 THEN {at_zero} ELSE {name}({number}) END")
    }

    fn extract(&self, field: &str, value: &Expr) -> Compiled<Term> {
        let (field, value) = (field.to_uppercase(), self.term(value)?);
        let sql = match (field.as_str(), self.dialect.pick(false, false, true)) {
            _ if value.ty == Type::Duration => return self.refuse(format!("EXTRACT({field} FROM an interval)")),
            ("DOW", true) => format!("dayofweek({}) - 1", value.sql),
            ("ISODOW", true) => format!("weekday({}) + 1", value.sql),
            (
                "YEAR" | "QUARTER" | "MONTH" | "WEEK" | "DAY" | "DOY" | "DOW" | "ISODOW" | "HOUR" | "MINUTE" | "SECOND",
                _,
            ) => {
                format!("floor(EXTRACT({field} FROM {}))", value.sql)
            }
            _ => return self.refuse(format!("EXTRACT({field})")),
        };
        Ok(Term::new(format!("CAST({sql} AS BIGINT)"), Type::INT64))
    }
}
