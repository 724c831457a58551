//! Where each column of the new version comes from, and what cannot be migrated without being told how.

use serde::Serialize;

use super::refusal::{Refusal, refuse, sql_name};
use super::unfilled;
use crate::contract::checklist::{Checklist, Slot};
use crate::contract::sql::{self, RowExpression};
use crate::contract::{Column, ContractDocument, Table, Timezone, UndeclaredColumns};
use crate::diagnostics::error::Result;
use crate::diff::pairing::Pairing;
use crate::diff::{self, Change, Rule};

pub enum Source {
    /// A column of the old version.
    Column(usize),
    /// With the old columns that it reads.
    Expression(RowExpression, Vec<usize>),
    /// The end of a dual write: the old version's own column, with its nulls filled from the other source.
    Merged(usize, Box<Source>),
    /// The data's own column of that name, else the default, else null.
    New,
}

impl Source {
    /// The positions of the old columns that it reads.
    pub fn reads(&self) -> Vec<usize> {
        match self {
            Source::Column(position) => vec![*position],
            Source::Expression(_, reads) => reads.clone(),
            Source::Merged(own, other) => [vec![*own], other.reads()].concat(),
            Source::New => Vec::new(),
        }
    }

    pub fn expression(&self) -> Option<&RowExpression> {
        match self {
            Source::Expression(expression, _) => Some(expression),
            Source::Merged(_, other) => other.expression(),
            Source::Column(_) | Source::New => None,
        }
    }

    /// The same as SQL over the columns of `old`.
    pub fn as_sql(&self, old: &Table) -> String {
        match self {
            Source::Column(position) => old.columns[*position].name.clone(),
            Source::Expression(expression, _) => expression.text.trim().into(),
            Source::Merged(own, other) => format!("coalesce({}, {})", old.columns[*own].name, other.as_sql(old)),
            Source::New => "NULL".into(),
        }
    }
}

pub struct Plan<'a> {
    pub old: &'a Table,
    pub new: &'a Table,
    /// For each column of the new version.
    pub sources: Vec<Source>,
    dropped: Vec<usize>,
}

/// One thing that the migration does, for its report.
#[derive(Serialize)]
pub struct Step {
    pub action: &'static str,
    pub column: String,
    pub detail: String,
}

impl<'a> Plan<'a> {
    pub fn new(contracts: (&ContractDocument, &ContractDocument), old: &'a Table, new: &'a Table) -> Result<Self> {
        let mut changes = diff::changes(contracts.0, contracts.1);
        changes.retain(|change| change.target.table == new.name);
        let pairing = Pairing::new(&old.columns, &new.columns, true);
        let mut plan = Plan { old, new, sources: Vec::new(), dropped: pairing.gone().collect() };
        let (needs, mut refusals) = (plan.needs(&changes), Vec::new());
        for (root, (column, paired)) in new.columns.iter().zip(&pairing.sources).enumerate() {
            let own_needs = needs.iter().filter(|need| need.0 == root).map(|need| need.1.clone()).collect();
            let source = match paired {
                Some((before, _)) => plan.source_of_kept(*before, column, own_needs),
                None => plan.source_of_added(column),
            };
            plan.sources.push(source.unwrap_or_else(|refused| {
                refusals.extend(refused);
                Source::New
            }));
        }
        if refusals.is_empty() {
            refusals = plan.lookalikes();
        }
        let regrained = changes.iter().filter(|change| change.rule == Rule::GrainChanged && new.grain.is_some());
        let help = "migrate rewrites one row at a time; regroup the rows with a query engine";
        refusals.extend(regrained.map(|change| Refusal::new(change.rule, "", change.message(), help).at_key("grain")));
        if refusals.is_empty() { Ok(plan) } else { Err(refuse(contracts.1, new, refusals)) }
    }

    /// For a column that was the old one at `before`. `needs` are its changes that only an expression can settle.
    fn source_of_kept(&self, before: usize, column: &Column, needs: Vec<Refusal>) -> Result<Source, Vec<Refusal>> {
        let earlier = &self.old.columns[before];
        let is_leftover = repeats_expression(earlier, column);
        let converts = needs.iter().find(|need| need.rule != Rule::ColumnLikelyRenamed);
        if let Some(need) = converts.filter(|_| is_leftover) {
            return Err(vec![leftover(column, need.rule)]);
        }
        let written = column.migrate.as_ref().map(|text| expression(text, column, self.old));
        // The old version has the column both under this name and under one that goes.
        let mut former_names =
            column.renamed_from.iter().rev().filter_map(|name| sql::resolve(name, &self.old.columns));
        let twin = former_names.find(|position| self.dropped.contains(position));
        let reads_twin_alone = |source: &Source| {
            let reads = source.reads();
            twin.is_some_and(|twin| reads.contains(&twin)) && !reads.contains(&before)
        };
        match (written, twin) {
            (Some(Ok(source)), _) if reads_twin_alone(&source) && needs.is_empty() => {
                Ok(Source::Merged(before, source.into()))
            }
            (Some(source), _) if !is_leftover => source,
            _ if !needs.is_empty() => Err(needs),
            (_, Some(twin)) => Ok(Source::Merged(before, self.copy(twin, column)?.into())),
            (_, None) => self.kept_inside(before, column),
        }
    }

    fn source_of_added(&self, column: &Column) -> Result<Source, Vec<Refusal>> {
        let original = column.renamed_from.iter().rev().find_map(|name| sql::resolve(name, &self.old.columns));
        match (&column.migrate, original) {
            (Some(text), _) if original.is_none_or(|from| !repeats_expression(&self.old.columns[from], column)) => {
                expression(text, column, self.old)
            }
            (_, Some(original)) => self.copy(original, column),
            (_, None) => match unfilled::unknown_source(column, &column.name, &self.old.columns) {
                Some(refusal) => Err(vec![refusal]),
                None => Ok(Source::New),
            },
        }
    }

    /// The old column at `original` as the source of `copy`, if the values of the two mean the same.
    fn copy(&self, original: usize, copy: &Column) -> Result<Source, Vec<Refusal>> {
        let from = &self.old.columns[original];
        match shift((from, self.old.timezone.as_ref()), (copy, self.new.timezone.as_ref())) {
            Some((rule, _)) if repeats_expression(from, copy) => Err(vec![leftover(copy, rule)]),
            Some(shift) => Err(vec![unconverted_copy(from, copy, shift)]),
            None => self.kept_inside(original, copy),
        }
    }

    /// The old column at `before` as the source of `column`, if no field inside it loses its values unasked.
    fn kept_inside(&self, before: usize, column: &Column) -> Result<Source, Vec<Refusal>> {
        let refusals = unfilled::inside(&self.old.columns[before], column, &column.name);
        if refusals.is_empty() { Ok(Source::Column(before)) } else { Err(refusals) }
    }

    /// The changes that an expression has to settle, each with its column of the new table.
    fn needs(&self, changes: &[Change]) -> Vec<(usize, Refusal)> {
        let (slots, mut needs) = (Checklist::new(self.new).slots, Vec::new());
        for change in changes.iter().filter(|change| change.new.is_some()) {
            let touches = |slot: &&Slot| match change.rule {
                Rule::TimezoneChanged if change.target.path.is_empty() => {
                    slot.column.domain.ty.is_temporal() && slot.column.timezone.is_none()
                }
                Rule::TimezoneChanged | Rule::UnitChanged | Rule::ColumnLikelyRenamed => {
                    slot.path == change.target.path
                }
                _ => false,
            };
            for slot in slots.iter().filter(touches) {
                let (root, path) = (&self.new.columns[slot.root].name, &slot.path);
                let rename = changes.iter().find(|other| other.key == "name" && other.target.path == *root);
                let input = sql_name(rename.and_then(|rename| rename.old.as_deref()).unwrap_or(root));
                let unconverted = |help: String| {
                    let message = format!("`{path}`: {}, and nothing says how to convert the values", change.detail);
                    Refusal::new(change.rule, path, message, help)
                };
                let refusal = match change.rule {
                    Rule::ColumnLikelyRenamed => {
                        let old_name = change.old.as_deref().unwrap_or_default();
                        Refusal::unconfirmed_rename(
                            old_name,
                            path,
                            format!("that `{old_name}` became `{path}` is only a guess"),
                        )
                    }
                    Rule::UnitChanged => {
                        unconverted(format!("add `migrate: {input} * FACTOR` to `{root}`, or whatever SQL converts it"))
                    }
                    _ => unconverted(format!(
                        "add `migrate: {input}` to `{root}` to keep each value, or SQL that shifts it"
                    )),
                };
                needs.push((slot.root.index(), refusal));
            }
        }
        needs
    }

    fn lookalikes(&self) -> Vec<Refusal> {
        let names: Vec<String> = self.unread().map(|(_, column)| column.data_name().to_owned()).collect();
        let dropped = UndeclaredColumns::new(&names);
        let empty = self.new.columns.iter().zip(&self.sources).filter(|(_, source)| matches!(source, Source::New));
        empty.filter_map(|(column, _)| unfilled::lookalike(column, &column.name, &dropped)).collect()
    }

    /// The old table, with each timezone that the new one is the first to state, which says what the old values meant.
    pub fn old_with_timezones(&self) -> Table {
        fn inherit(old: &mut [Column], new: &[Column]) {
            let sources = Pairing::new(old, new, true).sources;
            for (column, (position, _)) in
                new.iter().zip(sources).filter_map(|(column, source)| Some((column, source?)))
            {
                adopt(&mut old[position], column);
            }
        }
        fn adopt(old: &mut Column, new: &Column) {
            if old.timezone.is_none() {
                old.timezone.clone_from(&new.timezone);
                inherit(&mut old.fields, &new.fields);
                old.items.iter_mut().zip(&new.items).for_each(|(old, new)| adopt(old, new));
            }
        }
        let mut old = self.old.clone();
        if old.timezone.is_none() {
            old.timezone.clone_from(&self.new.timezone);
            inherit(&mut old.columns, &self.new.columns);
        }
        old
    }

    /// For each old column, whether any new one is made from it.
    pub fn inputs(&self) -> Vec<bool> {
        let mut read = vec![false; self.old.columns.len()];
        self.sources.iter().flat_map(Source::reads).for_each(|position| read[position] = true);
        read
    }

    /// The old columns whose values go nowhere, each with its position.
    pub fn unread(&self) -> impl Iterator<Item = (usize, &'a Column)> {
        let (read, columns) = (self.inputs(), &self.old.columns);
        self.dropped
            .iter()
            .filter(move |&&position| !read[position])
            .map(move |&position| (position, &columns[position]))
    }

    /// `filling` says what a new column without a source gets.
    pub fn steps(&self, filling: impl Fn(usize) -> String) -> Vec<Step> {
        let mut steps = Vec::new();
        for (root, (column, source)) in self.new.columns.iter().zip(&self.sources).enumerate() {
            let mut step = |action, detail| steps.push(Step { action, column: column.name.clone(), detail });
            match source {
                Source::Expression(expression, _) => step("compute", format!("as `{}`", expression.text.trim())),
                Source::Merged(_, other) => {
                    step("merge", format!("keeps its values, and fills its nulls from `{}`", other.as_sql(self.old)));
                }
                Source::New => step("add", filling(root)),
                Source::Column(position) => {
                    let before = &self.old.columns[*position];
                    if before.data_name() != column.data_name() {
                        step("rename", format!("from `{}`", before.data_name()));
                    }
                    if before.domain.ty != column.domain.ty {
                        step("cast", format!("from {} to {}", before.domain.ty, column.domain.ty));
                    } else if !super::cast::is_same_inside(before, column) {
                        step("cast", "to its new fields".into());
                    }
                }
            }
        }
        let drop = |&position: &usize| Step {
            action: "drop",
            column: self.old.columns[position].name.clone(),
            detail: String::new(),
        };
        steps.extend(self.dropped.iter().map(drop));
        steps
    }
}

/// A column, and the timezone around it.
type Placed<'a> = (&'a Column, Option<&'a Timezone>);

/// How a copy's values, at any depth, would mean something else than the original's.
fn shift((old, old_zone): Placed, (new, new_zone): Placed) -> Option<(Rule, String)> {
    let (old_zone, new_zone) = (old.timezone.as_ref().or(old_zone), new.timezone.as_ref().or(new_zone));
    match (old.unit.as_ref().zip(new.unit.as_ref()), old_zone.zip(new_zone)) {
        (Some((was, is)), _) if !diff::same_unit(was, is) => {
            Some((Rule::UnitChanged, format!("unit changes from {was} to {is}")))
        }
        (_, Some((was, is))) if new.domain.ty.is_temporal() && !diff::same_timezone(was, is) => {
            Some((Rule::TimezoneChanged, format!("timezone changes from {} to {}", was.text, is.text)))
        }
        _ => new.children().find_map(|(step, child)| {
            let is_source = |source: &Column| source.name == child.name || child.renamed_from.contains(&source.name);
            let (_, source) = old.children().find(|(other, source)| *other == step && is_source(source))?;
            shift((source, old_zone), (child, new_zone))
        }),
    }
}

fn unconverted_copy(original: &Column, copy: &Column, (rule, how): (Rule, String)) -> Refusal {
    let (from, to) = (&original.name, &copy.name);
    let message = format!("`{to}` is copied from `{from}`, but the {how}, and nothing says how to convert the values");
    let factor = if rule == Rule::UnitChanged { " * FACTOR" } else { "" };
    let help = format!("add `migrate: {}{factor}` to `{to}`, or whatever SQL converts it", sql_name(from));
    Refusal::new(rule, to, message, help)
}

/// An expression that the old version has too made the old version's values, and must not run twice.
fn repeats_expression(old: &Column, new: &Column) -> bool {
    old.migrate.as_ref().zip(new.migrate.as_ref()).is_some_and(|(was, is)| sql::same_words(was, is))
}

/// `column` changes its unit or timezone, as `rule` says, and still has the expression of an earlier change.
fn leftover(column: &Column, rule: Rule) -> Refusal {
    let (name, text) = (&column.name, column.migrate.as_deref().unwrap_or_default());
    let what = if rule == Rule::UnitChanged { "unit" } else { "timezone" };
    let message = format!("the {what} of `{name}` changes, and its `migrate` is left over from the old version");
    let help = format!("write this step's conversion; if that is the same again, bracket it: `migrate: ({text})`");
    Refusal::new(rule, name, message, help).at_key("migrate")
}

fn expression(text: &str, column: &Column, old: &Table) -> Result<Source, Vec<Refusal>> {
    let refused =
        |message, help| vec![Refusal::new(Rule::UnknownColumn, &column.name, message, help).at_key("migrate")];
    let expression = RowExpression::parse(text).map_err(|invalid| refused(invalid.message, invalid.help))?;
    let read = |name: &String| {
        sql::resolve(name, &old.columns).ok_or_else(|| {
            let near = crate::diagnostics::text::nearest(name, old.columns.iter().map(|column| column.name.as_str()));
            let help =
                near.map_or("it may read the old version's columns".into(), |near| format!("did you mean `{near}`?"));
            refused(format!("`migrate` reads `{name}`, which the old version does not have"), help)
        })
    };
    let reads = expression.names().iter().map(read).collect::<Result<_, _>>()?;
    match expression.bind_value(&sql::Schema::of(old)) {
        Err(problem) if problem.kind != sql::ProblemKind::NeedsData => {
            Err(refused(format!("in `migrate`, {}", problem.message), problem.help))
        }
        _ => Ok(Source::Expression(expression, reads)),
    }
}
