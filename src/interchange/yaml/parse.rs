//! Builds the tree from parser events, within the limits on depth and alias expansion.

use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use super::{Entry, Node, NodeKind};
use crate::contract::diagnostics::Diagnostics;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::Span;
use crate::diagnostics::rules::Rule;

const MAX_DEPTH: usize = 64;
const MAX_ALIASED_NODES: usize = 1_000_000;
const MAX_ALIASED_BYTES: usize = 64 << 20;

/// `None` after a syntax error, which is in `diagnostics`. A limit is an `Error`: nothing was checked.
pub fn parse(diagnostics: &mut Diagnostics) -> Result<Option<Node>> {
    let source = diagnostics.source.clone();
    let mut builder = TreeBuilder {
        events: Parser::new_from_str(&source.text),
        text: &source.text,
        cursor: (0, 0),
        anchors: HashMap::new(),
        aliased: Size::default(),
        diagnostics,
    };
    match builder.document() {
        Ok(node) => Ok(Some(node)),
        Err(ParseError::Syntax(span, message, help)) => {
            diagnostics.error(Rule::YamlSyntax, span, message, help);
            Ok(None)
        }
        Err(ParseError::Limit(span, limit)) => {
            Err(Error::contract(format!("{}:{}: the contract {limit}", source.name, span.line))
                .help("flatten the contract, or split it into several"))
        }
    }
}

enum ParseError {
    /// The place, the message and the help.
    Syntax(Span, String, &'static str),
    /// The place, and the end of a sentence that starts "the contract".
    Limit(Span, &'static str),
}

const TOO_DEEP: &str = "is nested deeper than the limit of 64 levels";
const ESCAPE_HELP: &str = "put a value that has `\\` in it, such as a pattern, in 'single quotes'";
const SYNTAX_HELP: &str =
    "check the indentation (spaces, not tabs), and quote any value that has `:`, `#`, `*`, `[` or `{` in it";

/// How much a node adds to the tree each time that an alias repeats it.
#[derive(Default, Clone, Copy)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

impl Size {
    fn of(node: &Node) -> Size {
        let own = node.text().map_or(0, str::len) + node.entries().iter().map(|entry| entry.key.len()).sum::<usize>();
        let children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value)).map(Size::of);
        children.fold(Size { nodes: 1, bytes: own, depth: 0 }, |sum, child| Size {
            nodes: sum.nodes + child.nodes,
            bytes: sum.bytes + child.bytes,
            depth: sum.depth.max(child.depth + 1),
        })
    }
}

struct TreeBuilder<'a> {
    events: Parser<'a, StrInput<'a>>,
    text: &'a str,
    /// The last position converted, in characters and in bytes.
    cursor: (usize, usize),
    anchors: HashMap<usize, (Node, Size)>,
    /// What all the aliases so far have added.
    aliased: Size,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> TreeBuilder<'a> {
    fn document(&mut self) -> Result<Node, ParseError> {
        let mut root: Option<Node> = None;
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => {
                    return Ok(root.unwrap_or(Node { kind: NodeKind::Null { blank: true }, span: Span::START }));
                }
                (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing, _) => {}
                (event, span) => {
                    let node = self.node(event, span, 0)?;
                    if !matches!(node.kind, NodeKind::Null { .. }) && root.replace(node).is_some() {
                        return Err(ParseError::Syntax(
                            span,
                            "a second YAML document starts here".into(),
                            "keep one contract in each file",
                        ));
                    }
                }
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), ParseError> {
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, self.span(span.start, span.end))),
            Some(Err(error)) => {
                let span = self.span(*error.marker(), *error.marker());
                // saphyr's error has no kind, only this text.
                if error.info().contains("recursion limit") {
                    return Err(ParseError::Limit(span, TOO_DEEP));
                }
                let help = if error.info().contains("escape") { ESCAPE_HELP } else { SYNTAX_HELP };
                Err(ParseError::Syntax(span, format!("not valid YAML: {}", error.info()), help))
            }
            None => Ok((Event::StreamEnd, Span::START)),
        }
    }

    fn span(&mut self, start: Marker, end: Marker) -> Span {
        let from = self.byte_offset(start.index());
        Span {
            start: from,
            end: self.byte_offset(end.index()).max(from),
            line: start.line().max(1),
            column: start.col() + 1,
        }
    }

    /// Converts the parser's position, which counts characters, to bytes. Events come almost in order, so the cursor moves little.
    fn byte_offset(&mut self, characters: usize) -> usize {
        let (mut at, mut byte) = self.cursor;
        while at < characters
            && let Some(c) = self.text[byte..].chars().next()
        {
            (at, byte) = (at + 1, byte + c.len_utf8());
        }
        while at > characters
            && let Some(c) = self.text[..byte].chars().next_back()
        {
            (at, byte) = (at - 1, byte - c.len_utf8());
        }
        self.cursor = (at, byte);
        byte
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, ParseError> {
        let (kind, anchor) = match event {
            Event::Alias(anchor) => return self.alias(anchor, span, depth),
            Event::Scalar(text, style, anchor, tag) => {
                let quoted = style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str");
                let kind = match &*text {
                    "" | "~" | "null" | "Null" | "NULL" if !quoted => NodeKind::Null {
                        blank: text.is_empty() || !self.text[span.start..span.end].starts_with(&*text),
                    },
                    _ => NodeKind::Scalar { text: text.into_owned(), quoted },
                };
                (kind, anchor)
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if depth >= MAX_DEPTH => {
                return Err(ParseError::Limit(span, TOO_DEEP));
            }
            Event::SequenceStart(anchor, _) => (self.list(depth + 1)?, anchor),
            Event::MappingStart(anchor, _) => (self.map(depth + 1)?, anchor),
            _ => {
                return Err(ParseError::Syntax(span, "the YAML ends too early".into(), "close each bracket and quote"));
            }
        };
        let node = Node { kind, span };
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), Size::of(&node)));
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, span: Span, depth: usize) -> Result<Node, ParseError> {
        let Some((node, size)) = self.anchors.get(&anchor) else {
            return Err(ParseError::Syntax(
                span,
                "this alias is inside its own anchor".into(),
                "an alias must come after the value it repeats",
            ));
        };
        self.aliased.nodes += size.nodes;
        self.aliased.bytes += size.bytes;
        if self.aliased.nodes > MAX_ALIASED_NODES || self.aliased.bytes > MAX_ALIASED_BYTES {
            return Err(ParseError::Limit(span, "has aliases that expand past the limit of a million nodes or 64 MiB"));
        }
        if depth + size.depth > MAX_DEPTH {
            return Err(ParseError::Limit(span, TOO_DEEP));
        }
        Ok(Node { kind: node.kind.clone(), span })
    }

    fn list(&mut self, depth: usize) -> Result<NodeKind, ParseError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(NodeKind::List(items)),
                (event, span) => items.push(self.node(event, span, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<NodeKind, ParseError> {
        let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => break,
                (event, span) => self.node(event, span, depth)?,
            };
            let (event, span) = self.next()?;
            let mut value = self.node(event, span, depth)?;
            if matches!(value.kind, NodeKind::Null { blank: true }) {
                value.span = key.span;
            }
            let name = match key.kind {
                NodeKind::Scalar { text, quoted: false } if text == "<<" => {
                    merged.extend(merged_entries(value)?);
                    continue;
                }
                NodeKind::Scalar { text, .. } => text,
                NodeKind::Null { .. } => "null".into(),
                _ => {
                    return Err(ParseError::Syntax(
                        key.span,
                        "a key must be plain text".into(),
                        "quote a value that starts with `{` or `[`",
                    ));
                }
            };
            if seen.insert(name.clone()) {
                entries.push(Entry { key: name, key_span: key.span, value });
            } else {
                self.diagnostics.error(
                    Rule::DuplicateKey,
                    key.span,
                    format!("the key `{name}` is repeated"),
                    "keep one of them",
                );
            }
        }
        entries.extend(merged.into_iter().filter(|entry| seen.insert(entry.key.clone())));
        Ok(NodeKind::Map(entries))
    }
}

/// The entries that `<<: value` brings into a map.
fn merged_entries(value: Node) -> Result<Vec<Entry>, ParseError> {
    match value.kind {
        NodeKind::Map(entries) => Ok(entries),
        NodeKind::List(maps) => Ok(maps.into_iter().map(merged_entries).collect::<Result<Vec<_>, _>>()?.concat()),
        _ => Err(ParseError::Syntax(value.span, "`<<` merges maps, and this is not one".into(), "write `<<: *anchor`")),
    }
}
