//! Allowed values, in each of the places where ODCS documents put them.

use serde_json::Value;

use super::Document;
use super::element::{custom, given, remainder, scalar};
use super::shape::ENUM_VALUE;
use crate::contract::diagnostics::Diagnostics;
use crate::contract::{Column, Literal, Zone};
use crate::diagnostics::rules::Rule;
use crate::interchange::yaml::{Node, NodeKind};

/// A list, or the JSON text of one.
pub fn in_custom_property(property: &Node, document: &Document) -> Option<Vec<Node>> {
    let value = custom(property, "enum").filter(|value| document.unresolved(value).is_none())?;
    if let NodeKind::List(items) = &value.kind {
        return Some(items.clone());
    }
    let items: Vec<Value> = serde_json::from_str(value.text()?).ok()?;
    let spelt = items.iter().filter(|item| !item.is_null());
    Some(spelt.map(|item| scalar(item.as_str().map_or_else(|| item.to_string(), Into::into), value.span)).collect())
}

/// Where a property has several lists, a value must be in all of them.
pub fn read(
    property: &Node,
    document: &Document,
    column: &mut Column,
    zone: Zone,
    place: (&str, &str),
    diagnostics: &mut Diagnostics,
) {
    let option = property.get("logicalTypeOptions").and_then(|options| given(options, "enum"));
    let standard = [given(property, "enum"), option].into_iter().flatten();
    let standard = standard.filter(|list| document.unresolved(list).is_none()).map(|list| list.items().to_vec());
    for members in standard.chain(in_custom_property(property, document)) {
        let span = members.first().map_or(property.at("enum").span, |first| first.span);
        diagnostics.source_map.record(place.0, place.1, [("allowed_values".into(), span)]);
        if column.domain.ty.is_nested() {
            let message = format!("`enum` does not apply to `{}`, whose type is {}", place.1, column.domain.ty);
            return diagnostics.error(Rule::WrongTypeRule, span, message, "put it under `items` or `properties`");
        }
        let (mut allowed, mistakes) = (Vec::new(), diagnostics.findings.len());
        for member in &members {
            let value = member.at("value");
            match &value.kind {
                // `required` alone decides about null.
                NodeKind::Null { .. } => {}
                NodeKind::Scalar { text, .. } => {
                    allowed.extend(diagnostics.accept(value.span, Literal::member(text, column.domain.ty, zone)));
                    let labels = remainder(member, &ENUM_VALUE, "value", &[]);
                    if !labels.is_empty() {
                        column.metadata.insert(format!("enum.{text}"), labels.into_iter().collect());
                    }
                }
                _ => {
                    diagnostics.error(Rule::MissingKey, value.span, "this member has no single `value`", "add `value:`")
                }
            }
        }
        if diagnostics.findings.len() > mistakes {
            return;
        }
        if let Some(earlier) = &column.domain.allowed {
            allowed.retain(|member| earlier.contains(member));
        }
        column.domain.allowed = Some(allowed);
    }
}
