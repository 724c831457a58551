//! A schema object as a table.

use std::collections::HashSet;

use super::element::{Native, OWN_PROPERTY, custom, given, is_set, list, remainder, sequence, text};
use super::property::{Leftover, Properties};
use super::shape::{self, OBJECT};
use super::{Document, PHYSICAL_TYPE, members, read_native};
use crate::contract::diagnostics::{Diagnostics, check_path};
use crate::contract::{CheckKind, Column, Metadata, QualityCheck, Severity, Step, Table, Type, Zone};
use crate::diagnostics::finding::Span;
use crate::diagnostics::rules::Rule;
use crate::interchange::yaml::Node;

const READ: &str =
    "name physicalName logicalType description dataGranularityDescription deprecated relationships quality properties";

/// A table while it is being read.
pub struct Object<'a> {
    pub table: Table,
    pub document: &'a Document<'a>,
    pub diagnostics: &'a mut Diagnostics,
    check_names: HashSet<String>,
}

/// The column at a path such as `lines[].sku`.
pub fn column_at<'c>(columns: &'c mut [Column], path: &str) -> Option<&'c mut Column> {
    fn inside<'c>(column: &'c mut Column, rest: &str) -> Option<&'c mut Column> {
        match (rest.strip_prefix("[]"), rest.strip_prefix("{}")) {
            _ if rest.is_empty() => Some(column),
            (Some(rest), _) => inside(column.items.as_deref_mut()?, rest),
            (_, Some(rest)) => inside(column.keys.as_deref_mut()?, rest),
            _ => column_at(&mut column.fields, rest.strip_prefix('.')?),
        }
    }
    columns.iter_mut().find_map(|column| {
        let rest = path.strip_prefix(column.name.as_str())?;
        inside(column, rest)
    })
}

pub fn read(node: &Node, document: &Document, diagnostics: &mut Diagnostics) -> Option<Table> {
    let Some(name) = text(node, "name") else {
        diagnostics.error(Rule::MissingKey, node.span, "this schema object has no name", "add `name:`");
        return None;
    };
    let mut properties = Properties { diagnostics, document, leftovers: Vec::new() };
    let columns =
        list(node, "properties").iter().map(|property| properties.column(property, Step::Field, "").into_node());
    let columns: Vec<Node> = columns.collect();
    let leftovers = properties.leftovers;

    let zone_of = |node| custom(node, "timezone").filter(|zone| zone.text().is_some());
    let read_custom = if zone_of(node).is_some() { &[OWN_PROPERTY, "timezone"][..] } else { &[OWN_PROPERTY] };
    let mut metadata = remainder(node, &OBJECT, READ, read_custom);
    metadata.retain(|key, value| key != "physicalType" || value != "table");
    let mut native = Native::at(node.span);
    native.copy("dataset", node.get("name"));
    native.copy("grain", given(node, "dataGranularityDescription"));
    native.copy("timezone", zone_of(node).or(zone_of(document.root)));
    native.copy("primary_key", primary_key(node).as_ref());
    native.copy("deprecated", node.get("deprecated"));
    let own_keys = "strict ordered unique late_arrival freshness_column csv deprecated drift";
    native.extend_with_own(node, own_keys, &mut metadata, diagnostics);
    let source_map = native.source_map();
    native.group("semantics", &["grain", "timezone", "primary_key", "late_arrival"]);
    native.group("sla", &["freshness_column"]);
    let mut contract = read_native(native, columns, diagnostics)?;
    diagnostics.source_map.record(name, "", source_map.into_iter().chain([(String::new(), node.at("name").span)]));
    metadata.append(&mut contract.metadata);
    let table = Table {
        physical_name: text(node, "physicalName").filter(|physical| *physical != name).map(Into::into),
        description: text(node, "description").map(Into::into),
        deprecated: contract.deprecated,
        metadata,
        ..contract.tables.pop()?
    };

    let mut object = Object::new(table, document, diagnostics);
    let nodes: Vec<(String, &Node)> = leftovers.iter().map(|leftover| (leftover.path.clone(), leftover.node)).collect();
    leftovers.into_iter().for_each(|leftover| object.complete(leftover));
    for (path, node) in nodes.iter().map(|(path, node)| (Some(path.as_str()), *node)).chain([(None, node)]) {
        list(node, "quality").iter().for_each(|rule| object.rule(rule, path));
        list(node, "relationships").iter().for_each(|relationship| object.relationship(relationship, path));
    }
    object.service_levels();
    Some(object.table)
}

fn primary_key(object: &Node) -> Option<Node> {
    let mut key: Vec<&Node> =
        list(object, "properties").iter().filter(|property| is_set(property, "primaryKey")).collect();
    let span = key.first()?.at("primaryKey").span;
    key.sort_by_key(|property| {
        let position = property.get("primaryKeyPosition").and_then(shape::number).filter(|position| *position >= 0);
        (position.is_none(), position)
    });
    Some(sequence(key.iter().filter_map(|property| given(property, "name").cloned()).collect(), span))
}

impl<'a> Object<'a> {
    pub fn new(table: Table, document: &'a Document<'a>, diagnostics: &'a mut Diagnostics) -> Self {
        Object { table, document, diagnostics, check_names: HashSet::new() }
    }

    pub fn type_at(&self, path: &str) -> (Type, Zone) {
        let nested = || self.table.walk().into_iter().find(|(known, _)| known == path).map(|(_, column)| column);
        let column = self.table.column(path).or_else(nested);
        column.map_or((Type::Any, Zone::UTC), |column| (column.domain.ty, column.zone(self.table.zone())))
    }

    fn complete(&mut self, Leftover { path, node, mut metadata, unchecked, unresolved }: Leftover) {
        for (key, span, reason) in unresolved {
            self.add_foreign(format!("{key}({path})"), span, reason);
        }
        for (key, span, reason) in unchecked {
            self.add_unchecked(format!("{key}({path})"), span, reason);
        }
        let stated = given(node, PHYSICAL_TYPE).map(|name| (PHYSICAL_TYPE.into(), name.span));
        self.diagnostics.source_map.record(&self.table.name, &path, stated);
        let outer = self.table.zone();
        let Some(column) = column_at(&mut self.table.columns, &path) else { return };
        let physical = node.get("physicalName").and_then(Node::text);
        column.physical_name = physical.filter(|name| !name.is_empty() && *name != column.name).map(Into::into);
        column.metadata.append(&mut metadata);
        members::read(node, self.document, column, column.zone(outer), (&self.table.name, &path), self.diagnostics);
    }

    /// ODCS does not ask that names be unique, so a repeated one is numbered.
    pub fn add_check(&mut self, mut check: QualityCheck, span: Span) {
        let written = check.name.clone();
        let mut copies = 1;
        while !self.check_names.insert(check.name.clone()) && !matches!(check.kind, CheckKind::Prose(_)) {
            copies += 1;
            check.name = format!("{written} #{copies}");
        }
        self.diagnostics.source_map.record(&self.table.name, &check_path(&check.name), [(String::new(), span)]);
        self.table.checks.push(check);
    }

    /// For a promise outside `quality`. It has no metadata, which tells an export that it is stated elsewhere.
    pub fn add_unchecked(&mut self, name: String, span: Span, reason: String) {
        self.warn_unchecked(span, &reason);
        self.add_foreign(name, span, reason);
    }

    /// Like [`Self::add_unchecked`], without the warning.
    pub fn add_foreign(&mut self, name: String, span: Span, reason: String) {
        let (kind, metadata) = (CheckKind::Foreign { reason }, Metadata::new());
        self.add_check(
            QualityCheck { name, kind, severity: Severity::Error, tolerance: None, description: None, metadata },
            span,
        );
    }

    pub fn warn_unchecked(&mut self, span: Span, reason: &str) {
        let help = "validate reports it as not_checked; restate it in a form that cvc can run";
        self.diagnostics.warning(Rule::UnsupportedRule, span, format!("this rule cannot be checked: {reason}"), help);
    }
}
