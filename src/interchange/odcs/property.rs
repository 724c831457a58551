//! A property as a native column, and what is left to add once that column is in the model.

use serde_json::Value;

use super::element::{Native, OWN_PROPERTY, custom, given, is_set, list, remainder, sequence, text};
use super::shape::{self, OPTIONS, PROPERTY};
use super::types::{self, Declared, PHYSICAL_TYPE};
use super::{Document, java_time};
use crate::contract::diagnostics::{Diagnostics, Invalid};
use crate::contract::{Classification, DateFormat, Metadata, Pattern, Step, StringFormat, Type, Zone};
use crate::diagnostics::finding::Span;
use crate::diagnostics::rules::Rule;
use crate::interchange::yaml::{Entry, Node};

const READ: &str = "id name physicalName logicalType physicalType logicalTypeOptions description classification \
    required unique primaryKey primaryKeyPosition deprecated examples enum relationships quality properties items map";

const OWN_KEYS: &str = "id optional default forbidden_values allowed_values minimum exclusive_minimum maximum \
    exclusive_maximum multiple_of min_length max_length min_items max_items format references severity tolerance \
    added_in deprecated renamed_from migrate";

/// The prefix of a type option in a column's metadata.
pub const OPTION: &str = "logicalTypeOptions.";

/// What the native format could not carry.
pub struct Leftover<'a> {
    pub path: String,
    pub node: &'a Node,
    pub metadata: Metadata,
    /// Options that cvc cannot check: the key, its place and the reason.
    pub unchecked: Vec<(String, Span, String)>,
    /// The same for keys that have a variable, which are no fault of the document.
    pub unresolved: Vec<(String, Span, String)>,
}

pub struct Properties<'a, 'n> {
    pub diagnostics: &'n mut Diagnostics,
    pub document: &'a Document<'a>,
    pub leftovers: Vec<Leftover<'a>>,
}

impl<'a> Properties<'a, '_> {
    pub fn column(&mut self, node: &'a Node, step: Step, parent: &str) -> Native {
        let mut native = Native::at(node.span);
        let name = node.get("name").and_then(Node::text).unwrap_or_default();
        let path = step.path(parent, name);
        let options = given(node, "logicalTypeOptions");
        let document = self.document;
        let known = |node: &'a Node, key: &str| text(node, key).filter(|_| document.unresolved(node.at(key)).is_none());
        let digits = |key| custom(node, key).filter(|value| document.unresolved(value).is_none()).and_then(Node::text);
        let resolved = types::resolve(&Declared {
            logical: known(node, "logicalType"),
            physical: known(node, PHYSICAL_TYPE),
            format: options.and_then(|options| known(options, "format")),
            precision: digits("precision"),
            scale: digits("scale"),
            has_fields: !list(node, "properties").is_empty()
                || options.is_some_and(|options| !list(options, "required").is_empty()),
            has_items: given(node, "items").is_some(),
            databases: &document.databases,
        });
        let resolved = resolved.map_err(|(key, invalid)| {
            let span = node.get(key).or(options.and_then(|options| options.get(key))).unwrap_or(node).span;
            self.diagnostics.error(Rule::InvalidValue, span, invalid.message, invalid.help);
        });
        let (options, resolved) = (options.filter(|_| resolved.is_ok()), resolved.unwrap_or_default());
        if let Some(Invalid { message, help }) = &resolved.unchecked {
            let message = format!("`{path}` is checked only as {}: {message}", resolved.ty);
            self.diagnostics.warning(Rule::UncheckedType, node.at(PHYSICAL_TYPE).span, message, help);
        }

        let mut read_custom = vec![OWN_PROPERTY];
        for key in ["unit", "timezone"] {
            let stated_twice = key == "timezone" && options.is_some_and(|all| text(all, "defaultTimezone").is_some());
            if let Some(value) = custom(node, key).filter(|value| value.text().is_some() && !stated_twice)
                && document.unresolved(value).is_none()
            {
                native.put(key, value.clone());
                read_custom.push(key);
            }
        }
        if super::members::in_custom_property(node, document).is_some() {
            read_custom.push("enum");
        }
        let mut leftover = Leftover {
            path: path.clone(),
            node,
            metadata: remainder(node, &PROPERTY, READ, &read_custom),
            unchecked: Vec::new(),
            unresolved: Vec::new(),
        };
        for key in ["logicalType", PHYSICAL_TYPE, "enum"] {
            if let Some((value, reason)) = node.get(key).and_then(|value| Some((value, document.unresolved(value)?))) {
                leftover.metadata.extend(PROPERTY.of(key).map(|shape| (key.into(), shape.json(value))));
                leftover.unresolved.push((key.into(), value.span, reason));
            }
        }
        for (key, value) in ["enum", "precision", "scale"].into_iter().filter_map(|key| Some((key, custom(node, key)?)))
        {
            leftover.unresolved.extend(document.unresolved(value).map(|reason| (key.into(), value.span, reason)));
        }
        for key in ["name", "id", "description", "examples", "unique"] {
            native.copy(key, given(node, key));
        }
        let type_span = node.get("logicalType").unwrap_or(node.at("physicalType")).span;
        native.say(
            "type",
            resolved.timestamp_kind.map_or(resolved.ty.to_string(), |kind| kind.type_name().into()),
            type_span,
        );
        if resolved.keep_physical {
            leftover.metadata.insert("physicalType".into(), text(node, "physicalType").into());
        }
        for key in ["required", "deprecated"].into_iter().filter(|key| is_set(node, key)) {
            native.say(key, true, node.at(key).span);
        }
        if is_set(node, "primaryKey") && !parent.is_empty() {
            let reason = "a key inside a nested column is not supported";
            leftover.unchecked.push(("primaryKey".into(), node.at("primaryKey").span, reason.into()));
            leftover.metadata.insert("primaryKey".into(), true.into());
        }
        classify(node, &mut native, &mut leftover.metadata);
        let is_vector = text(node, "logicalType").is_some_and(|name| name.eq_ignore_ascii_case("vector"));
        if let Some(options) = options {
            let mut reader =
                Options { all: options, document, ty: resolved.ty, native: &mut native, leftover: &mut leftover };
            if is_vector { reader.vector() } else { reader.read(self.diagnostics) }
        }
        if resolved.is_uuid && !native.has("format") {
            native.say("format", StringFormat::Uuid.name(), node.at(PHYSICAL_TYPE).span);
        }
        let implied = [
            ("max_length", resolved.max_length.map(i128::from)),
            ("minimum", resolved.range.map(|range| range.0)),
            ("maximum", resolved.range.map(|range| range.1)),
        ];
        for (key, limit) in implied.into_iter().filter_map(|(key, limit)| Some((key, limit?))) {
            let is_tighter = |stated: &Node| {
                shape::number(stated).is_none_or(|at| if key == "minimum" { at >= limit } else { at <= limit })
            };
            match native.take(key).filter(is_tighter) {
                Some(stated) => native.put(key, stated),
                None => native.say(key, limit, node.at("physicalType").span),
            }
        }
        native.extend_with_own(node, OWN_KEYS, &mut leftover.metadata, self.diagnostics);
        self.leftovers.push(leftover);
        self.nested(node, options, &path, &mut native);
        native
    }

    fn nested(&mut self, node: &'a Node, options: Option<&Node>, path: &str, native: &mut Native) {
        if let Some(items) = given(node, "items") {
            native.put("items", self.column(items, Step::Items, path).into_node());
        }
        let mut required: Vec<&Node> = options.map_or(&[][..], |options| list(options, "required")).iter().collect();
        let mut fields = Vec::new();
        for property in list(node, "properties") {
            let mut field = self.column(property, Step::Field, path);
            for name in required.extract_if(.., |name| name.text() == text(property, "name")) {
                field.say("required", true, name.span);
            }
            fields.push(field.into_node());
        }
        for name in required {
            let mut field = Native::at(name.span);
            field.put("name", name.clone());
            field.say("type", Type::Any, name.span);
            field.say("required", true, name.span);
            fields.push(field.into_node());
        }
        for (key, step) in [("key", Step::Keys), ("value", Step::Items)] {
            // ODCS requires both parts of a map, so one that says nothing is the same as none.
            let says_nothing = |part: &&Node| part.entries().len() == 2 && text(part, "physicalType") == Some("any");
            if let Some(part) = node.get("map").and_then(|map| given(map, key)).filter(|part| !says_nothing(part)) {
                let mut field = self.column(part, step, path);
                field.say("name", key, part.span);
                fields.push(field.into_node());
            }
        }
        if !fields.is_empty() {
            native.put("fields", sequence(fields, node.get("map").unwrap_or(node.at("properties")).span));
        }
    }
}

fn classify(node: &Node, native: &mut Native, metadata: &mut Metadata) {
    let Some(word) = text(node, "classification") else {
        if let Some(flag) = custom(node, "pii").filter(|flag| shape::truth(flag) == Some(true)) {
            native.say("classification", "pii", flag.span);
        }
        return;
    };
    if Classification::parse(word).is_err() {
        metadata.insert("classification".into(), word.into());
    }
    native.say("classification", classification_of(word).name(), node.at("classification").span);
}

/// ODCS allows any word. One that is not plainly harmless hides the column's values in reports.
pub fn classification_of(word: &str) -> Classification {
    Classification::parse(word).unwrap_or_else(|_| match crate::diagnostics::text::squash(word).as_str() {
        "open" | "none" | "unrestricted" | "unclassified" => Classification::Public,
        "nonsensitive" | "internaluse" | "internalonly" | "general" => Classification::Internal,
        word if denies_personal_data(word) => Classification::Internal,
        word if ["pii", "personal"].iter().any(|part| word.contains(part)) || word == "phi" => Classification::Pii,
        _ => Classification::Confidential,
    })
}

/// `no personal data` and `non-PII`, squashed, but not `non-public personal information`.
fn denies_personal_data(word: &str) -> bool {
    let denied = ["non", "not", "no", "without", "containsno"].iter().filter_map(|denial| word.strip_prefix(denial));
    let mut rests = denied.filter_map(|rest| rest.strip_prefix("pii").or(rest.strip_prefix("personal")));
    rests.any(|rest| ["", "data", "info", "information"].contains(&rest))
}

struct Options<'r, 'a> {
    all: &'a Node,
    document: &'a Document<'a>,
    ty: Type,
    native: &'r mut Native,
    leftover: &'r mut Leftover<'a>,
}

impl Options<'_, '_> {
    fn keep(&mut self, entry: &Entry) {
        let value = OPTIONS.of(&entry.key).map_or(Value::Null, |shape| shape.json(&entry.value));
        self.leftover.metadata.insert(format!("{OPTION}{}", entry.key), value);
    }

    fn cannot_check(&mut self, entry: &Entry, reason: impl std::fmt::Display) {
        self.keep(entry);
        let stated = entry.value.text().unwrap_or_default();
        self.leftover.unchecked.push((
            entry.key.clone(),
            entry.value.span,
            format!("{} `{stated}`: {reason}", entry.key),
        ));
    }

    fn read(&mut self, diagnostics: &mut Diagnostics) {
        let (all, ty) = (self.all, self.ty);
        let mut spelling = None;
        let mut entries = Vec::new();
        for entry in all.entries() {
            match self.document.unresolved(&entry.value) {
                Some(reason) => {
                    self.keep(entry);
                    self.leftover.unresolved.push((entry.key.clone(), entry.value.span, reason));
                }
                None => entries.push(entry),
            }
        }
        if let Some(entry) = entries.iter().find(|entry| entry.key == "format") {
            spelling = self.format(entry);
        }
        for entry in entries {
            let native_key = match entry.key.as_str() {
                "format" | "enum" | "required" => continue,
                "defaultTimezone" => "timezone",
                "timezone" => {
                    self.keep(entry);
                    continue;
                }
                _ if ty == Type::Any => {
                    self.cannot_check(entry, "the property has no type that cvc knows; add a `logicalType`");
                    continue;
                }
                "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
                    self.bound(entry, spelling.as_ref(), diagnostics);
                    continue;
                }
                "pattern" if entry.value.text().is_some_and(Pattern::needs_backtracking) => {
                    self.cannot_check(entry, "look-around and backreferences are not supported");
                    continue;
                }
                "minProperties" | "maxProperties" if ty == Type::Struct => {
                    self.cannot_check(entry, "cvc does not count the properties of an object");
                    continue;
                }
                "pattern" => "pattern",
                "minLength" => "min_length",
                "maxLength" => "max_length",
                "multipleOf" => "multiple_of",
                "minItems" | "minProperties" => "min_items",
                "maxItems" | "maxProperties" => "max_items",
                "uniqueItems" => "unique_items",
                key if OPTIONS.of(key).is_some() => {
                    let message = format!("`{key}` does not apply to `{}`, whose type is {ty}", self.leftover.path);
                    diagnostics.error(Rule::WrongTypeRule, entry.key_span, message, "it is for `logicalType: vector`");
                    continue;
                }
                _ => continue,
            };
            self.native.put(native_key, entry.value.clone());
        }
    }

    fn format(&mut self, entry: &Entry) -> Option<DateFormat> {
        let (format, span) = (entry.value.text()?, entry.value.span);
        if (self.ty.is_temporal() && java_time::names_iso_8601(format)) || format == "password" {
            // Neither narrows the type.
            self.keep(entry);
        } else if self.ty.is_temporal() {
            let is_native = format.contains('%') || format.starts_with("epoch_");
            let pattern = if is_native { Ok(format.into()) } else { java_time::to_strftime(format) };
            match pattern.map(|pattern| DateFormat::new(&pattern, self.ty)) {
                Ok(Ok(spelling)) => {
                    self.native.say("format", &spelling.text, span);
                    return Some(spelling);
                }
                Ok(Err(_)) => self.cannot_check(entry, format_args!("it does not spell a whole {}", self.ty.clone())),
                Err(part) => self
                    .cannot_check(entry, format_args!("cvc cannot read `{part}`; a Java pattern is like yyyy-MM-dd")),
            }
        } else if !self.ty.is_numeric() {
            match StringFormat::parse(if format == "url" { "uri" } else { format }) {
                Ok(known) if self.ty == Type::String => self.native.say("format", known.name(), span),
                _ => {
                    self.cannot_check(entry, format_args!("cvc checks {} on strings", StringFormat::names().join(", ")))
                }
            }
        }
        None
    }

    /// In 3.0, `exclusiveMinimum: true` qualifies `minimum`. From 3.1 it is a bound of its own.
    fn bound(&mut self, entry: &Entry, spelling: Option<&DateFormat>, diagnostics: &mut Diagnostics) {
        let (plain, exclusive) = if entry.key.ends_with("inimum") {
            ("minimum", "exclusiveMinimum")
        } else {
            ("maximum", "exclusiveMaximum")
        };
        if let Some(qualifies) = shape::truth(&entry.value).filter(|_| entry.key == exclusive) {
            if qualifies && given(self.all, plain).is_none() {
                let message = format!("`{exclusive}: true` needs a `{plain}` beside it");
                diagnostics.error(
                    Rule::MissingKey,
                    entry.value.span,
                    message,
                    format!("add `{plain}`, or give the bound here"),
                );
            }
            return;
        }
        let is_exclusive = entry.key == exclusive || is_set(self.all, exclusive);
        let key = if is_exclusive { format!("exclusive_{plain}") } else { plain.into() };
        let zone = text(self.all, "defaultTimezone").and_then(Zone::parse).unwrap_or(Zone::UTC);
        let written = entry.value.text().filter(|text| crate::contract::Value::parse(text, self.ty, zone).is_none());
        match written.and_then(|text| spelling?.read(text, self.ty, zone)) {
            Some(value) => self.native.say(&key, value, entry.value.span),
            None => self.native.put(&key, entry.value.clone()),
        }
    }

    /// A list of exactly `dimensions` numbers.
    fn vector(&mut self) {
        let all = self.all;
        self.leftover.metadata.insert("logicalType".into(), "vector".into());
        for entry in all.entries() {
            match entry.key.as_str() {
                "normalized" if is_set(all, "normalized") => self.cannot_check(entry, "cvc does not measure a vector"),
                "dimensions"
                | "elementType"
                | "distanceMetric"
                | "embeddingModel"
                | "embeddingModelVersion"
                | "normalized" => self.keep(entry),
                _ => self.cannot_check(entry, "it is not an option of a vector"),
            }
        }
        let element = text(all, "elementType");
        if element != Some("binary") {
            self.native.copy("min_items", given(all, "dimensions"));
            self.native.copy("max_items", given(all, "dimensions"));
        }
        let ty = element.and_then(|name| Type::parse(name).ok()).map(|(ty, _)| ty).filter(|ty| ty.is_numeric());
        self.native.say("items", ty.unwrap_or(Type::Number), all.at("elementType").span);
    }
}
