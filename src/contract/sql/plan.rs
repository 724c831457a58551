//! The typed tree of a query: steps over rows, which share their expressions with `expr` checks.

use super::functions::{Aggregate, WindowFunction};
use super::tree::{ColumnId, Expr};
use super::types::{Schema, SqlType};

#[derive(Debug, Clone, PartialEq)]
pub struct BoundQuery {
    /// The tables that [`Plan::Scan`] reads.
    pub tables: Vec<Schema>,
    /// The plans that [`Plan::With`] reads. Each reads only those before it.
    pub definitions: Vec<Plan>,
    pub plan: Plan,
    /// Whether the answer, or an error on the way to it, derives from a classified column.
    pub sensitive: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlanColumn {
    pub id: ColumnId,
    pub ty: SqlType,
}

/// A column that a step computes from its input.
#[derive(Debug, Clone, PartialEq)]
pub struct Computed<T> {
    pub id: ColumnId,
    pub value: T,
}

/// A column that a step takes over under a new id.
#[derive(Debug, Clone, PartialEq)]
pub struct Taken<Source> {
    pub column: PlanColumn,
    pub source: Source,
}

/// Columns that nothing reads are left out, so a step may have rows and no columns.
#[derive(Debug, Clone, PartialEq)]
pub enum Plan {
    /// Each source is a position among the table's columns.
    Scan {
        table: usize,
        columns: Vec<Taken<usize>>,
    },
    /// Each source is a column of the definition.
    With {
        definition: usize,
        columns: Vec<Taken<ColumnId>>,
    },
    /// What a `SELECT` without `FROM` reads.
    OneRow,
    Filter {
        input: Box<Plan>,
        condition: Expr,
    },
    /// Only these columns go on. One that is passed through may keep its id.
    Project {
        input: Box<Plan>,
        columns: Vec<Computed<Expr>>,
    },
    Join(Box<Join>),
    /// A row for each group, or exactly one if there are no keys. `DISTINCT` is this with no aggregates.
    Aggregate {
        input: Box<Plan>,
        keys: Vec<Computed<Expr>>,
        aggregates: Vec<Computed<AggregateCall>>,
    },
    /// The input, with one more column.
    Window {
        input: Box<Plan>,
        call: Box<Computed<WindowCall>>,
    },
    /// Each row of the input once for each element of its list, with the element as one more column.
    Unnest {
        input: Box<Plan>,
        list: Expr,
        element: PlanColumn,
    },
    /// The columns of both sides match `columns` by position and type.
    SetOperation {
        operator: SetOperator,
        all: bool,
        left: Box<Plan>,
        right: Box<Plan>,
        columns: Vec<PlanColumn>,
    },
    /// The rows from `offset` on, at most `count` of them, in this order.
    Top {
        input: Box<Plan>,
        order: Vec<SortKey>,
        offset: u64,
        count: Option<u64>,
    },
}

/// A row of the left side matches a row of the right if all its keys are equal and the condition is true.
/// Subqueries are joins too, with the subquery on the right and what correlates it as the keys and the condition.
#[derive(Debug, Clone, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub left: Plan,
    pub right: Plan,
    pub keys: Vec<JoinKey>,
    pub condition: Option<Expr>,
}

/// Two expressions of one type, each of which reads only its own side.
#[derive(Debug, Clone, PartialEq)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    /// `IS NOT DISTINCT FROM`, in place of `=`.
    pub nulls_match: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// A scalar subquery: a left join in which a second match is an error.
    Single,
    /// The left side, with a column that says whether the row has a match.
    Exists {
        result: ColumnId,
    },
    /// The left side, with a column that is `value IN (the members of its matches)`. It never has a condition.
    In {
        result: ColumnId,
        value: Expr,
        member: Expr,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SortKey {
    pub value: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct AggregateCall {
    pub function: Aggregate,
    pub arguments: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    /// Only for a function whose result depends on the order of its rows.
    pub order: Vec<SortKey>,
    pub ty: SqlType,
}

#[derive(Debug, Clone, PartialEq)]
pub struct WindowCall {
    pub function: OverWindow,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub frame: Frame,
    pub ty: SqlType,
}

#[derive(Debug, Clone, PartialEq)]
pub enum OverWindow {
    Aggregate(AggregateCall),
    Function(WindowFunction, Vec<Expr>),
}

/// The rows of a partition that a function sees, as offsets from the current row. `None` is unbounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    pub start: Option<i64>,
    pub end: Option<i64>,
    /// `RANGE`, in which an offset can only be 0, and takes in the rows that sort alike. Otherwise `ROWS`.
    pub with_peers: bool,
}

impl Plan {
    /// The columns of its rows, in order.
    pub fn columns(&self) -> Vec<PlanColumn> {
        let column = |id: ColumnId, ty: &SqlType| PlanColumn { id, ty: ty.clone() };
        let computed = |columns: &[Computed<Expr>]| -> Vec<PlanColumn> {
            columns.iter().map(|computed| column(computed.id, &computed.value.ty)).collect()
        };
        match self {
            Plan::Scan { columns, .. } => columns.iter().map(|taken| taken.column.clone()).collect(),
            Plan::With { columns, .. } => columns.iter().map(|taken| taken.column.clone()).collect(),
            Plan::OneRow => Vec::new(),
            Plan::Filter { input, .. } | Plan::Top { input, .. } => input.columns(),
            Plan::Project { columns, .. } => computed(columns),
            Plan::Join(join) => match join.kind {
                JoinKind::Exists { result } | JoinKind::In { result, .. } => {
                    [join.left.columns(), vec![column(result, &SqlType::Boolean)]].concat()
                }
                _ => [join.left.columns(), join.right.columns()].concat(),
            },
            Plan::Aggregate { keys, aggregates, .. } => {
                let aggregates = aggregates.iter().map(|call| column(call.id, &call.value.ty));
                computed(keys).into_iter().chain(aggregates).collect()
            }
            Plan::Window { input, call } => [input.columns(), vec![column(call.id, &call.value.ty)]].concat(),
            Plan::Unnest { input, element, .. } => [input.columns(), vec![element.clone()]].concat(),
            Plan::SetOperation { columns, .. } => columns.clone(),
        }
    }

    pub fn inputs(&self) -> Vec<&Plan> {
        match self {
            Plan::Scan { .. } | Plan::With { .. } | Plan::OneRow => Vec::new(),
            Plan::Filter { input, .. }
            | Plan::Project { input, .. }
            | Plan::Aggregate { input, .. }
            | Plan::Window { input, .. }
            | Plan::Unnest { input, .. }
            | Plan::Top { input, .. } => vec![input],
            Plan::Join(join) => vec![&join.left, &join.right],
            Plan::SetOperation { left, right, .. } => vec![left, right],
        }
    }

    /// The expressions of this step, without those of its inputs.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Plan::Scan { .. } | Plan::With { .. } | Plan::OneRow | Plan::SetOperation { .. } => Vec::new(),
            Plan::Filter { condition, .. } => vec![condition],
            Plan::Project { columns, .. } => columns.iter().map(|column| &column.value).collect(),
            Plan::Join(join) => {
                let mut all: Vec<&Expr> = join.keys.iter().flat_map(|key| [&key.left, &key.right]).collect();
                if let JoinKind::In { value, member, .. } = &join.kind {
                    all.extend([value, member]);
                }
                all.extend(&join.condition);
                all
            }
            Plan::Aggregate { keys, aggregates, .. } => {
                let arguments = aggregates.iter().flat_map(|call| call.value.expressions());
                keys.iter().map(|key| &key.value).chain(arguments).collect()
            }
            Plan::Window { call, .. } => call.value.expressions(),
            Plan::Unnest { list, .. } => vec![list],
            Plan::Top { order, .. } => order.iter().map(|key| &key.value).collect(),
        }
    }
}

impl AggregateCall {
    pub fn expressions(&self) -> Vec<&Expr> {
        self.arguments.iter().chain(&self.filter).chain(self.order.iter().map(|key| &key.value)).collect()
    }
}

impl WindowCall {
    pub fn expressions(&self) -> Vec<&Expr> {
        let arguments = match &self.function {
            OverWindow::Aggregate(call) => call.expressions(),
            OverWindow::Function(_, arguments) => arguments.iter().collect(),
        };
        arguments.into_iter().chain(&self.partition).chain(self.order.iter().map(|key| &key.value)).collect()
    }
}

impl BoundQuery {
    /// Every step of the query, those of its definitions included.
    pub fn steps(&self) -> Vec<&Plan> {
        let (mut pending, mut all): (Vec<&Plan>, _) =
            (self.definitions.iter().chain([&self.plan]).collect(), Vec::new());
        while let Some(plan) = pending.pop() {
            pending.extend(plan.inputs());
            all.push(plan);
        }
        all
    }

    /// The positions of the columns that it reads from one of its `tables`, in order.
    pub fn columns_read(&self, wanted: usize) -> Vec<usize> {
        let mut read = Vec::new();
        for step in self.steps() {
            if let Plan::Scan { table, columns } = step
                && *table == wanted
            {
                read.extend(columns.iter().map(|taken| taken.source));
            }
        }
        read.sort_unstable();
        read.dedup();
        read
    }
}
