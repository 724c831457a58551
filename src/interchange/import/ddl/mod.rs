//! A SQL script. Its statements are applied in order, so a dump and a run of migrations both give the final tables.

mod alter;
mod clauses;
mod table;

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use sqlparser::tokenizer::Token;

use self::table::{Constraint, Definition, Requirement};
use super::Input;
use super::builder::{LeaveOut, prose};
use super::sql::{Cursor, SourceDialect, TypeReader};
use crate::contract::Contract;
use crate::diagnostics::error::{Error, Result};
use crate::interchange::carried::COMMENT_MARK;
use crate::interchange::formats::{ContractFormat, Reader};
use crate::interchange::recognise::Outline;
use crate::interchange::yaml::Entry;

pub const FORMAT: ContractFormat =
    ContractFormat { name: "ddl", title: "a SQL script", recognises, reader: Reader::Import(read) };

/// The words that may stand between `CREATE` and `TABLE`.
const TABLE_KINDS: [&str; 14] = [
    "OR REPLACE",
    "GLOBAL",
    "LOCAL",
    "TEMPORARY",
    "TEMP",
    "UNLOGGED",
    "EXTERNAL",
    "FOREIGN",
    "TRANSIENT",
    "VOLATILE",
    "ICEBERG",
    "HYBRID",
    "MULTISET",
    "SET",
];

fn recognises(outline: &Outline) -> bool {
    static CREATE_TABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?im-u)^create\s+([a-z]+\s+){0,3}table\s").expect("the pattern is valid"));
    outline.has_extension("sql") || outline.has_extension("ddl") || CREATE_TABLE.is_match(outline.text)
}

fn read(input: &Input) -> Result<Vec<Contract>> {
    let text = without_psql_lines(input.text());
    let dialect = input.dialect.unwrap_or_else(|| SourceDialect::of_script(&text));
    let tokens = dialect.tokenize(&text).map_err(|cause| {
        let help = "close each quote and comment, or name the database with `--dialect`";
        input.error(cause.location.line, format!("not valid SQL: {}", cause.message), help)
    })?;
    let mut script = Script {
        input,
        types: TypeReader::new(dialect, input.name()),
        domain_checks: HashMap::new(),
        comments: tokens.comments.iter().map(|(line, text)| (*line, text.as_str())).collect(),
        tables: Vec::new(),
        skipped: BTreeMap::new(),
    };
    let mut rest = tokens.cursor();
    while !rest.is_empty() {
        script.apply(next_statement(&mut rest))?;
    }
    let skipped: Vec<String> = script.skipped.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    let mut contracts: Vec<Contract> =
        script.tables.iter().map(|table| table.contract(&script.tables, dialect)).collect();
    for contract in contracts.iter_mut().filter(|_| !skipped.is_empty()) {
        contract.leave_out("the script's other statements", skipped.join(", "));
    }
    Ok(contracts)
}

/// Blanks psql's `\commands` and the rows after `COPY … FROM stdin`, which are not SQL.
fn without_psql_lines(script: &str) -> String {
    static NOT_SQL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?mR)^COPY .* FROM stdin;$(?s:.*?)^\\\.$|^\\[a-z].*").expect("the pattern is valid")
    });
    NOT_SQL.replace_all(script, |found: &Captures| "\n".repeat(found[0].matches('\n').count())).into()
}

/// SQL Server's scripts may have `GO`, or nothing at all, between two statements.
fn next_statement<'a>(rest: &mut Cursor<'a>) -> Cursor<'a> {
    while rest.eat_token(&Token::SemiColon) || rest.eat_token(&Token::Div) || rest.eat("GO") {}
    let start = *rest;
    rest.skip();
    rest.until(|next| {
        next.peek() == Some(&Token::SemiColon)
            || next.is_at_any(&["CREATE TABLE", "ALTER TABLE", "CREATE UNIQUE"])
            || next.is_at("GO") && next.line() > next.since(start).last_line()
    });
    rest.since(start)
}

struct Script<'a> {
    input: &'a Input,
    types: TypeReader<'a>,
    /// The checks of each `CREATE DOMAIN`, by its name in lower case.
    domain_checks: HashMap<String, Vec<Constraint<'a>>>,
    /// The `--` comment on each line that has one.
    comments: HashMap<u64, &'a str>,
    tables: Vec<Definition<'a>>,
    /// How many statements of each kind said nothing that a contract can hold.
    skipped: BTreeMap<String, usize>,
}

impl<'a> Script<'a> {
    fn apply(&mut self, whole: Cursor<'a>) -> Result<()> {
        let mut rest = whole;
        let is_create = rest.eat("CREATE");
        while is_create && rest.eat_any(&TABLE_KINDS) {}
        let is_applied = if is_create && rest.eat("TABLE") {
            self.create_table(rest, whole.line()).map(|()| true)?
        } else if is_create && rest.eat("UNIQUE") {
            self.create_unique_index(rest).is_some()
        } else if is_create && rest.eat_any(&["TYPE", "DOMAIN"]) {
            self.create_type(rest).map(|()| true)?
        } else if rest.eat("ALTER TABLE") {
            self.alter_table(rest)?
        } else if rest.eat("ALTER TYPE") {
            self.add_enum_value(rest).is_some()
        } else if rest.eat("COMMENT ON") {
            self.comment(rest).is_some()
        } else if rest.is_at_any(&["DROP TABLE", "DROP INDEX"]) {
            self.drop(rest);
            true
        } else {
            whole.is_empty() || whole.is_at_any(&["SET", "BEGIN", "COMMIT", "END", "USE", "START TRANSACTION"])
        };
        if !is_applied {
            let mut words = whole.tokens().map(|token| token.to_string().to_uppercase());
            let verb = words.next().unwrap_or_default();
            let object = words.find(|word| word != "OR" && word != "REPLACE").unwrap_or_default();
            let has_object = ["CREATE", "ALTER", "DROP", "COMMENT"].contains(&verb.as_str());
            *self.skipped.entry(if has_object { format!("{verb} {object}") } else { verb }).or_default() += 1;
        }
        Ok(())
    }

    fn syntax_error(&self, at: Cursor, message: &str) -> Error {
        self.input.error(at.line(), format!("not valid SQL: {message}"), "check the brackets and commas from here on")
    }

    fn position(&self, name: &[String]) -> Option<usize> {
        table::position(&self.tables, name)
    }

    fn create_table(&mut self, mut rest: Cursor<'a>, first_line: u64) -> Result<()> {
        let start = rest;
        let keeps_existing = rest.eat("IF NOT EXISTS");
        let name = rest.dotted_name();
        let mut table = Definition::new(&name).ok_or_else(|| self.syntax_error(start, "this table has no name"))?;
        table.native_keys = self.native_keys_above(first_line)?;
        if rest.eat("ON CLUSTER") {
            rest.skip();
        }
        let body = rest.parentheses();
        if body.is_none() && rest.peek() == Some(&Token::LParen) {
            return Err(self.syntax_error(rest, "this bracket never closes"));
        }
        let elements = body.unwrap_or_default().split_at_commas();
        for (index, element) in elements.iter().enumerate() {
            let known = table.columns.len();
            self.element(&mut table, *element)?;
            // A comment at the end of a column's own line describes it.
            let line = element.last_line();
            let has_own_line = line > start.line() && elements.get(index + 1).is_none_or(|next| next.line() > line);
            if let Some(column) = table.columns.get_mut(known).filter(|_| has_own_line) {
                column.description = column.description.take().or(prose(self.comments.get(&line).copied()));
            }
        }
        self.table_options(&mut table, rest)?;
        match self.tables.iter().position(|other| other.has_name_of(&table)) {
            Some(_) if keeps_existing => {}
            Some(position) => self.tables[position] = table,
            None => self.tables.push(table),
        }
        Ok(())
    }

    /// The YAML that `cvc export` writes in comments right above a table.
    fn native_keys_above(&self, line: u64) -> Result<Vec<Entry>> {
        let marked = (1..line).rev().map_while(|above| self.comments.get(&above)?.strip_prefix(COMMENT_MARK));
        let mut lines: Vec<&str> = marked.map(str::trim_end).collect();
        if lines.is_empty() {
            return Ok(Vec::new());
        }
        lines.reverse();
        // Blank lines keep the line numbers of its mistakes right.
        let text = "\n".repeat(line as usize - 1 - lines.len()) + &lines.join("\n");
        Ok(self.input.tree_of(text)?.entries().to_vec())
    }

    fn create_unique_index(&mut self, mut rest: Cursor<'a>) -> Option<()> {
        while rest.eat_any(&["CLUSTERED", "NONCLUSTERED", "INDEX", "CONCURRENTLY", "IF NOT EXISTS"]) {}
        let name = rest.until(|next| next.is_at("ON")).dotted_name().pop();
        rest.eat_any(&["ON ONLY", "ON"]);
        let position = self.position(&rest.dotted_name())?;
        rest.until(|next| next.peek() == Some(&Token::LParen));
        let parts = clauses::key_parts(rest.parentheses()?);
        let mut options = rest.until(|next| next.is_at("WHERE"));
        options.until(|next| next.is_at("NULLS NOT DISTINCT"));
        let filter = rest.eat("WHERE").then(|| rest.until(|next| next.is_at("WITH")));
        let requirement = Requirement::Unique { parts, filter, nulls_are_equal: !options.is_empty() };
        self.tables[position].constraints.push(Constraint { name, requirement });
        Some(())
    }

    /// An enum, a composite type or a domain.
    fn create_type(&mut self, mut rest: Cursor<'a>) -> Result<()> {
        rest.eat("IF NOT EXISTS");
        let name = rest.dotted_name().pop().unwrap_or_default().to_lowercase();
        rest.eat_any(&["AS", "FROM"]);
        let mut domain = Definition::default();
        let mut column = match rest.parentheses() {
            Some(fields) => self.types.structure(&fields.split_at_commas())?,
            None => self.column(&mut domain, "VALUE", rest)?,
        };
        column.metadata.insert(alter::DEFINED_TYPE.into(), name.as_str().into());
        self.types.defined.insert(name.clone(), column);
        self.domain_checks.insert(name, domain.constraints);
        Ok(())
    }

    fn comment(&mut self, mut rest: Cursor) -> Option<()> {
        let is_on_column = rest.eat("COLUMN");
        if !is_on_column && !rest.eat("TABLE") {
            return None;
        }
        let mut name = rest.dotted_name();
        let column = if is_on_column { name.pop() } else { None };
        rest.eat("IS");
        let position = self.position(&name)?;
        let table = &mut self.tables[position];
        let description = match column {
            Some(column) => &mut table.column(&column)?.description,
            None => &mut table.description,
        };
        *description = prose(rest.text().as_deref());
        Some(())
    }

    fn drop(&mut self, mut rest: Cursor) {
        let is_table = rest.is_at("DROP TABLE");
        while rest.eat_any(&["DROP TABLE", "DROP INDEX", "CONCURRENTLY", "IF EXISTS"]) {}
        for name in rest.split_at_commas().into_iter().map(|mut part| part.dotted_name()) {
            if let (true, Some(position)) = (is_table, self.position(&name)) {
                self.tables.remove(position);
            } else if let (false, Some(index)) = (is_table, name.last()) {
                self.tables.iter_mut().for_each(|table| _ = table.drop_constraint(index));
            }
        }
    }
}
