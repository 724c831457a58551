//! A Pandera schema, as `to_yaml` or `to_json` writes it.

use super::Input;
use super::builder::{self, LeaveOut, Restriction, Strictness, add_key, prose, require, set_default};
use crate::contract::{Column, Contract, Pattern, Severity, StringFormat, Table, Timezone, Type, anchors, duration};
use crate::diagnostics::error::Result;
use crate::interchange::formats::{ContractFormat, Reader};
use crate::interchange::odcs::element::given;
use crate::interchange::recognise::Outline;
use crate::interchange::yaml::{Node, NodeKind};

pub const FORMAT: ContractFormat =
    ContractFormat { name: "pandera", title: "a Pandera schema", recognises, reader: Reader::Import(read) };

const SCHEMA_KEYS: &str = "schema_type version api name title description columns index checks dtype coerce strict \
    ordered unique report_duplicates unique_column_names add_missing_columns drop_invalid_rows";

/// Any other key of a column is a check, which newer versions write beside these.
const COLUMN_KEYS: &str = "name title description dtype nullable unique required regex coerce default checks report_duplicates drop_invalid_rows";

fn recognises(outline: &Outline) -> bool {
    outline.word("schema_type") == Some("dataframe")
}

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key)?.text()
}

fn flag(node: &Node, key: &str) -> Option<bool> {
    text(node, key)?.to_lowercase().parse().ok()
}

fn is_among(keys: &str, key: &str) -> bool {
    keys.split(' ').any(|known| known == key)
}

fn read(input: &Input) -> Result<Vec<Contract>> {
    let root = input.tree()?;
    if root.get("columns").is_none() && root.get("index").is_none() {
        return Ok(Vec::new());
    }
    let mut table = Table {
        name: text(&root, "name").unwrap_or(input.stem()).into(),
        description: prose(text(&root, "description").or(text(&root, "title"))),
        strict: flag(&root, "strict") == Some(true),
        ordered: flag(&root, "ordered") == Some(true),
        ..Table::default()
    };
    let mut checks: Vec<(String, Check)> = Vec::new();
    for (name, node) in components(&root, &mut table) {
        let own = checks_of(node, true);
        table.columns.push(column(name, node, &root, &own));
        checks.extend(own.into_iter().map(|check| (name.into(), check)));
    }
    // A built-in check of the whole frame looks at every cell.
    for check in checks_of(&root, false) {
        checks.extend(table.columns.iter().map(|column| (column.name.clone(), check)));
    }
    checks.sort_by_key(|(_, check)| check.option("raise_warning") == Some(true));
    checks.iter().for_each(|(name, check)| check.add_to(&mut table, name));
    for key in unique_keys(&root) {
        add_key(&mut table, &key, false, &Strictness::default());
    }
    note_settings(&root, &mut table);
    Ok(vec![builder::contract(table)])
}

/// The columns by name, and then the levels of the index, which a file holds as columns too.
fn components<'a>(root: &'a Node, table: &mut Table) -> Vec<(&'a str, &'a Node)> {
    let by_name = given(root, "columns").map_or(&[][..], Node::entries).iter();
    let listed = ["columns", "index"].into_iter().filter_map(|key| given(root, key)).flat_map(Node::items);
    let all = by_name.map(|entry| (Some(entry.key.as_str()), &entry.value));
    let mut components: Vec<(&str, &Node)> = Vec::new();
    for (name, node) in all.chain(listed.map(|node| (text(node, "name"), node))) {
        match name {
            None => table.leave_out("an index without a name", "a contract knows its columns by name"),
            Some(name) if flag(node, "regex") == Some(true) => {
                table.leave_out(format!("the columns that match `{name}`"), "a contract names each of its columns");
                if std::mem::take(&mut table.strict) {
                    table.leave_out("`strict`", "it would refuse those columns");
                }
            }
            Some(name) if components.iter().any(|(known, _)| *known == name) => {
                table.leave_out(format!("a second `{name}`"), "a contract has one column of each name");
            }
            Some(name) => components.push((name, node)),
        }
    }
    components
}

fn column(name: &str, node: &Node, root: &Node, checks: &[Check]) -> Column {
    let mut column = builder::column(name, Type::Any);
    let holds_text = checks.iter().any(|check| check.name.starts_with("str_"));
    match text(root, "dtype").or(text(node, "dtype")) {
        None | Some("object" | "category") if holds_text => column.domain.ty = Type::String,
        None | Some("object") => {}
        Some(dtype) => set_type(&mut column, dtype),
    }
    column.description = prose(text(node, "description").or(text(node, "title")));
    if let Some(title) = text(node, "title").filter(|_| text(node, "description").is_some()) {
        column.metadata.insert("x-title".into(), title.into());
    }
    column.nullable = flag(node, "nullable") == Some(true);
    column.unique = flag(node, "unique") == Some(true);
    let adds_missing = flag(root, "add_missing_columns") == Some(true);
    if let Some(default) = text(node, "default").filter(|default| *default != ".nan") {
        column.nullable = true;
        column.leave_out(format!("filling nulls with `{default}`"), "cvc changes no value, so a null passes as it is");
        if adds_missing {
            set_default(&mut column, default);
        }
    }
    let may_be_absent = flag(node, "required") == Some(false) || (adds_missing && column.nullable);
    if may_be_absent != column.may_be_absent() {
        column.optional = Some(may_be_absent);
    }
    column
}

/// Reads the names of NumPy, pandas, PyArrow and Polars: `int64`, `datetime64[ns, UTC]`, `List(String)`.
fn set_type(column: &mut Column, dtype: &str) {
    let whole = dtype.trim_end_matches("[pyarrow]");
    let (name, inside) = whole.split_once(['[', '(', '<']).unwrap_or((whole, ""));
    let inside = inside.strip_suffix([']', ')', '>']).unwrap_or(inside);
    // Without the keywords of `Decimal(precision=9, scale=2)`.
    let arguments: Vec<&str> = inside
        .split(',')
        .filter_map(|part| part.rsplit('=').next())
        .map(|part| part.trim_matches([' ', '\'']))
        .collect();
    let native = match name.to_lowercase().as_str() {
        "datetime64" | "datetime" | "timestamp" => {
            let zone = arguments.get(1).filter(|zone| !["UTC", "None"].contains(zone));
            column.timezone = zone.and_then(|zone| Timezone::parse(zone).ok());
            "timestamp".into()
        }
        "timedelta64" => "duration".into(),
        "date32" | "date64" => "date".into(),
        "time32" | "time64" => "time".into(),
        "large_string" | "categorical" => "string".into(),
        "float16" => "float32".into(),
        "dict" => "map".into(),
        "decimal" | "decimal128" if !inside.is_empty() => format!("decimal({})", arguments.join(",")),
        "list" if !inside.is_empty() => {
            let mut items = builder::column("", Type::Any);
            // One level is enough for a dataframe, and keeps this finite.
            let item_type = inside.trim_start_matches("item: ");
            set_type(&mut items, if item_type.to_lowercase().starts_with("list") { "list" } else { item_type });
            column.items = Some(items.into());
            "list".into()
        }
        other => other.to_owned(),
    };
    match Type::parse(&native) {
        Ok((ty, _)) => column.domain.ty = ty,
        Err(_) => column.leave_out(format!("the dtype `{dtype}`"), "a contract has no such type, so any value passes"),
    }
    if matches!(column.domain.ty, Type::Struct | Type::Map) && !inside.is_empty() {
        column.leave_out(format!("the types inside `{dtype}`"), "add them by hand, under `fields`");
    }
}

/// `[a, b]` is one key, and `[[a, b], [c]]` is two.
fn unique_keys(root: &Node) -> Vec<Vec<String>> {
    let Some(unique) = given(root, "unique") else { return Vec::new() };
    let names =
        |key: &Node| key.text().into_iter().chain(key.items().iter().filter_map(Node::text)).map(Into::into).collect();
    let is_flat = unique.items().iter().all(|item| item.text().is_some());
    if is_flat { vec![names(unique)] } else { unique.items().iter().map(names).collect() }
}

/// Names the settings by which Pandera changes a frame, which a contract does not do.
fn note_settings(root: &Node, table: &mut Table) {
    let columns = root.at("columns");
    let parts = columns.items().iter().chain(columns.entries().iter().map(|entry| &entry.value)).chain([root]);
    let settings = [
        ("coerce", "text is always read as its column's type; for Parquet of other types, pass `--coerce`"),
        ("drop_invalid_rows", "for that, set `on_violation: quarantine` and pass `--valid-out`"),
    ];
    for (key, why) in settings.into_iter().filter(|(key, _)| parts.clone().any(|part| flag(part, key) == Some(true))) {
        table.leave_out(format!("`{key}`"), why);
    }
    if text(root, "strict") == Some("filter") {
        table.leave_out("`strict: filter`", "undeclared columns pass, and are not dropped");
    }
    for entry in
        root.entries().iter().filter(|entry| !is_among(SCHEMA_KEYS, &entry.key) && given(root, &entry.key).is_some())
    {
        table.leave_out(format!("the key `{}`", entry.key), "cvc does not know it");
    }
}

#[derive(Clone, Copy)]
struct Check<'a> {
    name: &'a str,
    /// Its only argument, or a map of its arguments and options.
    body: &'a Node,
}

/// Pandera has written checks as a map by name, as a list, and as keys of the column itself.
fn checks_of(node: &Node, is_column: bool) -> Vec<Check<'_>> {
    let by_name = given(node, "checks").map_or(&[][..], Node::entries).iter();
    let beside = node.entries().iter().filter(|entry| is_column && !is_among(COLUMN_KEYS, &entry.key));
    let listed = given(node, "checks").map_or(&[][..], Node::items).iter();
    let listed = listed.map(|body| Check { name: text(body.at("options"), "check_name").unwrap_or("?"), body });
    by_name.chain(beside).map(|entry| Check { name: &entry.key, body: &entry.value }).chain(listed).collect()
}

impl Check<'_> {
    fn option(&self, key: &str) -> Option<bool> {
        flag(self.body.at("options"), key)
    }

    /// The argument called `key` of a check that takes only that one.
    fn only(&self, key: &str) -> &Node {
        self.body.get(key).unwrap_or(self.body.at("value"))
    }

    fn add_to(&self, table: &mut Table, name: &str) {
        let Some(position) = table.columns.iter().position(|column| column.name == name) else { return };
        let column = &mut table.columns[position];
        let is_grouped = given(self.body.at("options"), "groupby").is_some();
        let Some(mut restrictions) = self.restrictions(column.domain.ty).filter(|_| !is_grouped) else {
            let why = "it is not a built-in check of single values, with plain arguments";
            return column.leave_out(format!("the check `{}`", self.name), why);
        };
        if self.name == "unique_values_eq" {
            column.leave_out("half of `unique_values_eq`", "a contract cannot ask that each value occurs");
        }
        // With `ignore_na: false`, a null fails every check but those that forbid values.
        let forbids = matches!(restrictions[..], [Restriction::Forbidden(_)]);
        if self.option("ignore_na") == Some(false) && !forbids {
            restrictions.push(Restriction::NotNull);
        }
        let severity = if self.option("raise_warning") == Some(true) { Severity::Warning } else { Severity::Error };
        for restriction in restrictions {
            require(table, name, restriction, &Strictness { severity, tolerance: None });
        }
    }

    fn restrictions(&self, ty: Type) -> Option<Vec<Restriction>> {
        use Restriction::*;
        // A timedelta is written in nanoseconds.
        let value = |node: &Node| match (ty, node.text()?) {
            (Type::Duration, written) => Some(written.parse().map_or(written.into(), duration::display)),
            (_, written) => Some(written.to_owned()),
        };
        let members = |key| match &self.only(key).kind {
            NodeKind::List(items) => Some(items.iter().filter_map(value).collect()),
            _ => None,
        };
        let length = |key| text(self.body, key).and_then(|length| length.parse::<u64>().ok());
        let restriction = match self.name {
            "greater_than" | "gt" => ExclusiveMinimum(value(self.only("min_value"))?),
            "greater_than_or_equal_to" | "ge" => Minimum(value(self.only("min_value"))?),
            "less_than" | "lt" => ExclusiveMaximum(value(self.only("max_value"))?),
            "less_than_or_equal_to" | "le" => Maximum(value(self.only("max_value"))?),
            "equal_to" | "eq" => Allowed(vec![value(self.only("value"))?]),
            "not_equal_to" | "ne" => Forbidden(vec![value(self.only("value"))?]),
            "isin" => Allowed(members("allowed_values")?),
            "notin" => Forbidden(members("forbidden_values")?),
            "unique_values_eq" => Allowed(members("values")?),
            "str_matches" => matching_from_start(self.only("pattern").text()?),
            "str_contains" => Pattern(from_python(self.only("pattern").text()?)),
            "str_startswith" => Pattern(format!("^{}", regex::escape(self.only("string").text()?))),
            "str_endswith" => Pattern(format!("{}$", regex::escape(self.only("string").text()?))),
            "in_range" | "between" => {
                let lower = if flag(self.body, "include_min") == Some(false) { ExclusiveMinimum } else { Minimum };
                let upper = if flag(self.body, "include_max") == Some(false) { ExclusiveMaximum } else { Maximum };
                return Some(vec![
                    lower(value(self.body.get("min_value")?)?),
                    upper(value(self.body.get("max_value")?)?),
                ]);
            }
            "str_length" => {
                let exact = self.only("exact_value").text().and_then(|length| length.parse().ok());
                let ends = [exact.or(length("min_value")).map(MinLength), exact.or(length("max_value")).map(MaxLength)];
                return Some(ends.into_iter().flatten().collect()).filter(|ends: &Vec<_>| !ends.is_empty());
            }
            _ => return None,
        };
        Some(vec![restriction])
    }
}

/// Python spells a named group and a count without a minimum in its own way.
fn from_python(pattern: &str) -> String {
    let spellings = regex::Regex::new(r"\\.|\(\?P<|\{,[0-9]+\}").expect("the pattern is valid");
    let respell = |found: &regex::Captures| match &found[0] {
        "(?P<" => "(?<".into(),
        escape if escape.starts_with('\\') => escape.into(),
        count => count.replace('{', "{0"),
    };
    spellings.replace_all(pattern, respell).into()
}

/// `str_matches` anchors at the start, where a contract's pattern searches. cvc's own export spells a format this way.
fn matching_from_start(written: &str) -> Restriction {
    let mut formats = StringFormat::names().into_iter().filter_map(|name| StringFormat::parse(name).ok());
    if let Some(format) = formats.find(|format| format.regex().as_str() == written) {
        return Restriction::Format(format);
    }
    let pattern = from_python(written);
    let is_anchored = |text: &str| Pattern::new(text).is_ok_and(|pattern| anchors(pattern.regex.as_str()).0);
    let plain = [pattern.clone(), format!("^{pattern}")].into_iter().find(|text| is_anchored(text));
    Restriction::Pattern(plain.unwrap_or_else(|| format!("^(?:{pattern})")))
}
