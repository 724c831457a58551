//! Where each column of the new version comes from, and what cannot be migrated without being told how.

use serde::Serialize;

use crate::contract::checklist::Checklist;
use crate::contract::sql::{self, RowExpression};
use crate::contract::{Column, ContractDocument, Table, Timezone, UndeclaredColumns};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::text::counted;
use crate::diff::pairing::Pairing;
use crate::diff::{self, Change, Rule};

pub enum Source {
    /// A column of the old version.
    Column(usize),
    /// With the old columns that it reads.
    Expression(RowExpression, Vec<usize>),
    /// The data's own column of that name, else the default, else null.
    New,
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

/// What to add to a column's entry, or else what to do.
type Refusal = (Rule, String, String, String);

impl<'a> Plan<'a> {
    pub fn new(contracts: (&ContractDocument, &ContractDocument), old: &'a Table, new: &'a Table) -> Result<Self> {
        let mut changes = diff::changes(contracts.0, contracts.1);
        changes.retain(|change| change.spot.table == new.name);
        let pairing = Pairing::new(&old.columns, &new.columns, true);
        let mut plan = Plan { old, new, sources: Vec::new(), dropped: pairing.gone().collect() };
        let needs = plan.needs(&changes);
        let mut refusals = Vec::new();
        for (root, (column, paired)) in new.columns.iter().zip(&pairing.sources).enumerate() {
            let (before, mut own) =
                (paired.map(|(place, _)| place), needs.iter().filter(|need| need.0 == root).peekable());
            // An expression that the old version had too made the old version, and must not run twice.
            let earlier = before.and_then(|place| old.columns[place].migrate.as_ref());
            let is_stale = earlier.zip(column.migrate.as_ref()).is_some_and(|(was, is)| sql::same_words(was, is))
                && !own.clone().any(|need| need.1.0 != Rule::ColumnLikelyRenamed);
            let copied = || column.renamed_from.iter().rev().find_map(|name| sql::resolve(name, &old.columns));
            let source = match column.migrate.as_ref().filter(|_| !is_stale) {
                Some(text) => expression(text, old).unwrap_or_else(|(message, help)| {
                    refusals.push((Rule::AnnotationChanged, column.name.clone(), message, help));
                    Source::New
                }),
                None if own.peek().is_some() => {
                    refusals.extend(own.map(|need| need.1.clone()));
                    Source::New
                }
                None => {
                    if let Some(original) = copied().filter(|_| before.is_none()).map(|place| &old.columns[place]) {
                        let shift = shift((original, old.timezone.as_ref()), (column, new.timezone.as_ref()));
                        refusals.extend(shift.map(|shift| unconverted_copy(original, column, shift)));
                    }
                    before.or_else(copied).map_or(Source::New, Source::Column)
                }
            };
            plan.sources.push(source);
        }
        if refusals.is_empty() {
            refusals = plan.lookalikes();
        }
        let regrained = changes.iter().filter(|change| change.rule == Rule::GrainChanged && change.new.is_some());
        let help = "migrate rewrites one row at a time; regroup the rows with a query engine";
        refusals.extend(regrained.map(|change| (change.rule, String::new(), change.message(), help.into())));
        if refusals.is_empty() { Ok(plan) } else { Err(refuse(contracts.1, new, refusals)) }
    }

    /// The changes that an expression has to settle, each with its column of the new table.
    fn needs(&self, changes: &[Change]) -> Vec<(usize, Refusal)> {
        let (slots, mut needs) = (Checklist::new(self.new).slots, Vec::new());
        for change in changes.iter().filter(|change| change.new.is_some()) {
            let touches = |slot: &&crate::contract::checklist::Slot| match change.rule {
                Rule::TimezoneChanged if change.spot.path.is_empty() => {
                    slot.column.domain.ty.is_temporal() && slot.column.timezone.is_none()
                }
                Rule::TimezoneChanged | Rule::UnitChanged | Rule::ColumnLikelyRenamed => slot.path == change.spot.path,
                _ => false,
            };
            for slot in slots.iter().filter(touches) {
                let (root, old_name) = (&self.new.columns[slot.root], change.old.as_deref().unwrap_or_default());
                let was = changes.iter().find(|other| other.key == "name" && other.spot.path == root.name);
                let input = sql_name(was.and_then(|rename| rename.old.as_deref()).unwrap_or(&root.name));
                let help = match change.rule {
                    Rule::ColumnLikelyRenamed => confirmation(old_name, &slot.path),
                    Rule::UnitChanged => {
                        format!("add `migrate: {input} * FACTOR` to `{}`, or whatever SQL converts it", root.name)
                    }
                    _ => format!("add `migrate: {input}` to `{}` to keep each value, or SQL that shifts it", root.name),
                };
                let message = match change.rule {
                    Rule::ColumnLikelyRenamed => format!("that `{old_name}` became `{}` is only a guess", slot.path),
                    _ => format!("`{}`: {}, and nothing says how to convert the values", slot.path, change.detail),
                };
                needs.push((slot.root.index(), (change.rule, slot.path.clone(), message, help)));
            }
        }
        needs
    }

    /// Dropping `price` and leaving `price_cents` empty is hardly ever what was meant.
    fn lookalikes(&self) -> Vec<Refusal> {
        let names: Vec<String> = self.unread().map(|column| column.data_name().to_owned()).collect();
        let undeclared = UndeclaredColumns::new(&names);
        let empty = self.new.columns.iter().zip(&self.sources).filter(|(_, source)| matches!(source, Source::New));
        let refusal = |(column, _): (&Column, _)| {
            let other = undeclared.like(column)?;
            let message = format!(
                "`{other}` would be dropped, and `{}`, which looks like it, would not get its values",
                column.name
            );
            Some((Rule::ColumnLikelyRenamed, column.name.clone(), message, confirmation(other, &column.name)))
        };
        empty.filter_map(refusal).collect()
    }

    /// The old table, with each timezone that the new one is the first to state, which says what the old values meant.
    pub fn old_with_timezones(&self) -> Table {
        fn inherit(old: &mut [Column], new: &[Column]) {
            let sources = Pairing::new(old, new, true).sources;
            for (column, (place, _)) in new.iter().zip(sources).filter_map(|(column, source)| Some((column, source?))) {
                adopt(&mut old[place], column);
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

    pub fn reads(&self, root: usize) -> &[usize] {
        match &self.sources[root] {
            Source::Column(place) => std::slice::from_ref(place),
            Source::Expression(_, reads) => reads,
            Source::New => &[],
        }
    }

    /// For each old column, whether any new one is made from it.
    pub fn inputs(&self) -> Vec<bool> {
        let mut read = vec![false; self.old.columns.len()];
        (0..self.sources.len()).flat_map(|root| self.reads(root)).for_each(|&place| read[place] = true);
        read
    }

    fn unread(&self) -> impl Iterator<Item = &'a Column> {
        let (read, columns) = (self.inputs(), &self.old.columns);
        self.dropped.iter().filter(move |&&place| !read[place]).map(move |&place| &columns[place])
    }

    /// `filling` says what a new column without a source gets.
    pub fn steps(&self, filling: impl Fn(usize) -> String) -> Vec<Step> {
        let mut steps = Vec::new();
        for (root, (column, source)) in self.new.columns.iter().zip(&self.sources).enumerate() {
            let mut step = |action, detail| steps.push(Step { action, column: column.name.clone(), detail });
            match source {
                Source::Expression(expression, _) => step("compute", format!("as `{}`", expression.text.trim())),
                Source::New => step("add", filling(root)),
                Source::Column(place) => {
                    let before = &self.old.columns[*place];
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
        let drop = |&place: &usize| Step {
            action: "drop",
            column: self.old.columns[place].name.clone(),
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
    (rule, to.clone(), message, help)
}

fn confirmation(old_name: &str, path: &str) -> String {
    format!(
        "add `renamed_from: {old_name}` to `{path}`; if the two are unrelated, add `migrate: \"NULL\"` or another value"
    )
}

fn sql_name(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { name.into() } else { format!("(\"{name}\")") }
}

fn expression(text: &str, old: &Table) -> Result<Source, (String, String)> {
    let expression = RowExpression::parse(text).map_err(|invalid| (invalid.message, invalid.help))?;
    let read = |name: &String| {
        sql::resolve(name, &old.columns).ok_or_else(|| {
            let near = crate::diagnostics::text::nearest(name, old.columns.iter().map(|column| column.name.as_str()));
            let help =
                near.map_or("it may read the old version's columns".into(), |near| format!("did you mean `{near}`?"));
            (format!("`migrate` reads `{name}`, which the old version does not have"), help)
        })
    };
    let reads = expression.names().iter().map(read).collect::<Result<_, _>>()?;
    match expression.bind_value(&sql::Schema::of(old)) {
        Err(problem) if problem.kind != sql::ProblemKind::NeedsData => {
            Err((format!("in `migrate`, {}", problem.message), problem.help))
        }
        _ => Ok(Source::Expression(expression, reads)),
    }
}

pub fn refuse(contract: &ContractDocument, table: &Table, refusals: Vec<Refusal>) -> Error {
    let message = format!(
        "{}: cannot migrate: {}; nothing was written",
        contract.source.name,
        counted(refusals.len() as u64, "open question")
    );
    let finding = |(rule, path, message, help): Refusal| {
        let (id, key) = match rule {
            Rule::AnnotationChanged => (Rule::UnknownColumn, "migrate"),
            Rule::GrainChanged => (rule, "grain"),
            _ => (rule, ""),
        };
        Finding::new(Level::Error, id, message).help(help).at(contract.locate(&table.name, &path, key))
    };
    Error { findings: refusals.into_iter().map(finding).collect(), ..Error::contract(message) }
}
