//! Follows `$ref`, `allOf` and nullable unions, to get the plain schemas that one value must all meet.

use super::Input;
use crate::contract::Column;
use crate::diagnostics::error::Result;
use crate::interchange::import::builder::{LeaveOut, Nesting};
use crate::interchange::yaml::{Node, NodeKind};

/// The keywords that say nothing about which values are valid.
pub const ANNOTATIONS: [&str; 6] = ["title", "description", "default", "examples", "deprecated", "$comment"];

const JSON_TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

pub struct Flat<'a> {
    /// Each keyword with its value, the outermost first.
    pub keywords: Vec<(&'a str, &'a Node)>,
    /// The JSON types that a value may have. `integer` is among them wherever `number` is.
    pub types: Vec<&'static str>,
    /// The values that `enum` and `const` allow, as one list for each.
    pub members: Vec<Vec<&'a Node>>,
    /// How many types were entered on the way.
    entered: usize,
}

impl<'a> Flat<'a> {
    fn new() -> Self {
        Flat { keywords: Vec::new(), types: JSON_TYPES.into(), members: Vec::new(), entered: 0 }
    }

    pub fn all<'s>(&'s self, keyword: &'s str) -> impl Iterator<Item = &'a Node> + 's {
        self.keywords.iter().filter(move |(key, _)| *key == keyword).map(|(_, value)| *value)
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.all(keyword).next().is_some()
    }

    /// Whether it leaves every type open, null aside.
    pub fn is_untyped(&self) -> bool {
        JSON_TYPES[1..].iter().all(|ty| self.types.contains(ty))
    }

    fn keep_types(&mut self, allowed: &[&str]) {
        self.types.retain(|ty| allowed.contains(ty) || *ty == "integer" && allowed.contains(&"number"));
    }

    fn keep_members(&mut self, members: Vec<&'a Node>) {
        self.keep_types(&members.iter().map(|member| json_type(member)).collect::<Vec<_>>());
        self.members.push(members);
    }
}

pub fn json_type(value: &Node) -> &'static str {
    match &value.kind {
        NodeKind::Null { .. } => "null",
        NodeKind::List(_) => "array",
        NodeKind::Map(_) => "object",
        NodeKind::Scalar { text, quoted: false } if text == "true" || text == "false" => "boolean",
        NodeKind::Scalar { text, quoted } => match crate::contract::value::parse_exact(text).filter(|_| !quoted) {
            Some(number) if number.is_integer() => "integer",
            Some(_) => "number",
            None => "string",
        },
    }
}

pub struct Resolver<'a> {
    input: &'a Input,
    root: &'a Node,
    /// Up to draft 7, the keywords beside a `$ref` mean nothing.
    ref_stands_alone: bool,
    /// The schemas that have an `$id` or an `$anchor`, by the reference that names them.
    named: Vec<(String, &'a Node)>,
    nesting: Nesting<'a>,
}

impl<'a> Resolver<'a> {
    pub fn new(input: &'a Input, root: &'a Node) -> Self {
        let ref_stands_alone = root.get("$schema").and_then(Node::text).is_some_and(|draft| draft.contains("draft-0"));
        let (mut named, mut pending) = (Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            named.extend(node.get("$id").and_then(Node::text).map(|id| (id.trim_end_matches('#').to_owned(), node)));
            named.extend(node.get("$anchor").and_then(Node::text).map(|anchor| (format!("#{anchor}"), node)));
            pending.extend(node.items().iter().chain(node.entries().iter().map(|entry| &entry.value)));
        }
        Self { input, root, ref_stands_alone, named, nesting: Nesting::new(input.name()) }
    }

    /// Flattens the schemas of `column`, which gets a note for each part that cannot be. [`Self::leave`] must follow.
    pub fn enter(&mut self, schemas: &[&'a Node], column: &mut Column) -> Result<Flat<'a>> {
        let mut flat = Flat::new();
        self.nesting.enter(None, column)?;
        for schema in schemas {
            self.add(schema, &mut flat, column, &mut Vec::new())?;
        }
        Ok(flat)
    }

    pub fn leave(&mut self, flat: Flat) {
        (0..=flat.entered).for_each(|_| self.nesting.leave());
    }

    /// `followed` has the targets that this value has met already, which need not be met twice.
    fn add(
        &mut self,
        schema: &'a Node,
        flat: &mut Flat<'a>,
        column: &mut Column,
        followed: &mut Vec<usize>,
    ) -> Result<()> {
        if schema.text() == Some("false") {
            flat.types.clear();
        }
        let reference = schema.get("$ref").and_then(Node::text);
        for entry in schema.entries() {
            let (key, value) = (entry.key.as_str(), &entry.value);
            match key {
                "$ref" | "allOf" | "anyOf" | "oneOf" | "$schema" | "$id" | "$anchor" | "$defs" | "definitions" => {}
                _ if reference.is_some() && self.ref_stands_alone && !ANNOTATIONS.contains(&key) => {
                    column.leave_out(format!("`{key}`"), "this draft ignores what stands beside `$ref`");
                }
                "type" => flat.keep_types(&self.type_names(value)?),
                "enum" => flat.keep_members(value.items().iter().collect()),
                "const" => flat.keep_members(vec![value]),
                _ => flat.keywords.push((key, value)),
            }
        }
        if let Some(reference) = reference {
            self.follow(reference, schema, flat, column, followed)?;
        }
        for part in schema.get("allOf").map_or(&[][..], Node::items) {
            self.add(part, flat, column, followed)?;
        }
        for keyword in ["anyOf", "oneOf"] {
            if let Some(branches) = schema.get(keyword) {
                self.union(keyword, branches.items(), flat, column)?;
            }
        }
        Ok(())
    }

    fn type_names(&self, value: &'a Node) -> Result<Vec<&'a str>> {
        let names = if matches!(value.kind, NodeKind::List(_)) { value.items() } else { std::slice::from_ref(value) };
        let known = |name: &'a Node| match (&name.kind, name.text()) {
            (NodeKind::Null { .. }, _) => Ok("null"),
            (_, Some(name)) if JSON_TYPES.contains(&name) => Ok(name),
            _ => {
                let message = format!("{} is not a type of JSON Schema", name.to_json());
                Err(self.input.error(name.span.line, message, format!("use one of: {}", JSON_TYPES.join(", "))))
            }
        };
        names.iter().map(known).collect()
    }

    fn follow(
        &mut self,
        reference: &str,
        at: &Node,
        flat: &mut Flat<'a>,
        column: &mut Column,
        followed: &mut Vec<usize>,
    ) -> Result<()> {
        let Some(target) = self.target(reference) else {
            if reference.starts_with('#') {
                let message = format!("`$ref` names `{reference}`, which is not in this file");
                return Err(self.input.error(at.span.line, message, "correct the reference, or add its definition"));
            }
            column.leave_out(format!("`$ref: {reference}`"), "only references within the file are followed");
            return Ok(());
        };
        if followed.contains(&target.span.start) {
            return Ok(());
        }
        followed.push(target.span.start);
        // The root is being read from the start, without a reference to it.
        let is_new = if std::ptr::eq(target, self.root) {
            column.leave_out("what is inside `#`", "it is recursive, so it is cut where it repeats");
            false
        } else {
            self.nesting.enter(Some(reference), column)?
        };
        if is_new {
            flat.entered += 1;
            return self.add(target, flat, column, followed);
        }
        if let Some(ty) = target.get("type") {
            flat.keep_types(&self.type_names(ty)?);
        }
        Ok(())
    }

    fn target(&self, reference: &str) -> Option<&'a Node> {
        let by_name = |wanted: &str| {
            let is_it = |name: &str| {
                name == wanted
                    || name.strip_suffix(wanted).is_some_and(|base| base.ends_with('/') || wanted.starts_with('/'))
            };
            self.named.iter().find(|(name, _)| is_it(name)).map(|(_, node)| *node)
        };
        let (document, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let start = if document.is_empty() { self.root } else { by_name(document)? };
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return by_name(&format!("#{pointer}"));
        }
        pointer.split('/').skip(1).try_fold(start, |node, step| {
            let step = percent_decoded(step).replace("~1", "/").replace("~0", "~");
            node.get(&step).or_else(|| node.items().get(step.parse::<usize>().ok()?))
        })
    }

    /// A union is exact if it adds null to one schema, lists constants, or lists bare types.
    fn union(&mut self, keyword: &str, branches: &'a [Node], flat: &mut Flat<'a>, column: &mut Column) -> Result<()> {
        let mut read = Vec::new();
        for branch in branches {
            let mut notes = Column::default();
            let own = self.enter(&[branch], &mut notes)?;
            (0..=own.entered).for_each(|_| self.nesting.leave());
            read.push((branch, own));
        }
        let types: Vec<&str> = read.iter().flat_map(|(_, own)| own.types.clone()).collect();
        read.retain(|(_, own)| own.types != ["null"]);
        let is_plain = |own: &Flat| own.keywords.iter().all(|(key, _)| ANNOTATIONS.contains(key));
        if let [(only, _)] = read[..] {
            let admitted_null = flat.types.contains(&"null");
            self.add(only, flat, column, &mut Vec::new())?;
            if admitted_null && !flat.types.contains(&"null") {
                flat.types.push("null");
            }
        } else if read.iter().all(|(_, own)| is_plain(own) && own.members.len() == 1) {
            flat.members.push(read.into_iter().flat_map(|(_, own)| own.members.concat()).collect());
        } else if keyword == "oneOf" || !read.iter().all(|(_, own)| is_plain(own) && own.members.is_empty()) {
            column.leave_out(format!("`{keyword}`"), "a column has one set of rules, and no choice between several");
        }
        flat.keep_types(&types);
        Ok(())
    }
}

/// A reference is a URI, so `%20` is a space.
fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into()
}
