//! A Protocol Buffers file. Each message at its top is a table, unless another message holds it.
//!
//! The files are parsed and not linked, so that an import which is not at hand costs only the types that it defines.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path};
use std::sync::LazyLock;

use prost_types::field_descriptor_proto::{Label, Type as Scalar};
use prost_types::{
    DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto, UninterpretedOption,
};
use protox::file::{File, FileResolver, GoogleFileResolver};
use regex::Regex;

use super::Input;
use super::builder::{
    self, LeaveOut, Nesting, Restriction, Strictness, add_row_check, prose, restrict, set_default, sql_name,
};
use crate::contract::{Column, Contract, Deprecation, Table, Type};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::squash;
use crate::interchange::formats::{ContractFormat, Reader};
use crate::interchange::recognise::Outline;

pub const FORMAT: ContractFormat =
    ContractFormat { name: "protobuf", title: "a Protocol Buffers file", recognises, reader: Reader::Import(read) };

/// The messages of `google.protobuf` that stand for one value, with that value's type.
const WELL_KNOWN: [(&str, &str); 17] = [
    ("Timestamp", "timestamp"),
    ("Duration", "duration"),
    ("DoubleValue", "float64"),
    ("FloatValue", "float32"),
    ("Int64Value", "int64"),
    ("UInt64Value", "uint64"),
    ("Int32Value", "int32"),
    ("UInt32Value", "uint32"),
    ("BoolValue", "boolean"),
    ("StringValue", "string"),
    ("BytesValue", "binary"),
    ("FieldMask", "string"),
    ("Struct", "struct"),
    ("Any", "struct"),
    ("Empty", "struct"),
    ("ListValue", "list"),
    ("Value", "any"),
];

/// Steps in the path by which a descriptor finds a comment: the numbers of these fields in `descriptor.proto`.
const FILE_MESSAGES: i32 = 4;
const MESSAGE_FIELDS: i32 = 2;
const MESSAGE_MESSAGES: i32 = 3;

fn recognises(outline: &Outline) -> bool {
    static SYNTAX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^syntax *= *["']proto[23]"#).expect("the pattern is valid"));
    outline.has_extension("proto") || SYNTAX.is_match(outline.text)
}

fn read(input: &Input) -> Result<Vec<Contract>> {
    let files = with_imports(input)?;
    let mut schema = Schema {
        defined: HashMap::new(),
        comments: comments(&files),
        used: HashSet::new(),
        nesting: Nesting::new(input.name()),
    };
    for file in &files {
        schema.define(file, file.package(), &file.message_type, &file.enum_type, &[FILE_MESSAGES]);
    }
    let file = &files[0];
    let full_name = |message: &DescriptorProto| joined(file.package(), message.name());
    let mut held = HashSet::new();
    for message in &file.message_type {
        let own = full_name(message);
        held.extend(schema.field_types(message, &own).into_iter().filter(|ty| *ty != own));
    }
    // Those that nothing holds come first. Any that are then still unused only hold each other.
    let mut messages: Vec<&DescriptorProto> = file.message_type.iter().collect();
    messages.sort_by_cached_key(|message| held.contains(&full_name(message)));
    if let Some(wanted) = messages.iter().copied().find(|message| input.asks_for(message.name())) {
        messages = vec![wanted];
    }
    let mut contracts = Vec::new();
    for message in messages {
        if !schema.used.contains(&full_name(message)) {
            let mut contract = schema.contract(message, &full_name(message))?;
            contract.namespace = prose(Some(file.package()));
            for service in &file.service {
                contract.leave_out(format!("the service `{}`", service.name()), "it describes no data");
            }
            if !file.extension.is_empty() {
                contract.leave_out("the fields that `extend` adds", "declare them in their message");
            }
            contracts.push(contract);
        }
    }
    Ok(contracts)
}

fn parse(input: &Input) -> Result<FileDescriptorProto> {
    let file = File::from_source(input.name(), input.text()).map_err(|cause| {
        // protox's `Debug` starts with the file, the line and the column, unless the text just ends too early.
        let placed = format!("{cause:?}");
        let message = if placed.starts_with(input.name()) { placed } else { format!("{}: {cause}", input.name()) };
        Error::contract(message).help("cvc reads the syntax of proto2 and proto3")
    })?;
    Ok(file.file_descriptor_proto().clone())
}

/// The file, and then those that it imports. Each is looked for from the file's folder and from each one above it.
fn with_imports(input: &Input) -> Result<Vec<FileDescriptorProto>> {
    let own = std::path::absolute(input.name()).map_err(|cause| Error::cannot_read(input.name(), &cause))?;
    let (mut files, mut seen) = (vec![parse(input)?], HashSet::new());
    let mut pending = files[0].dependency.clone();
    while let Some(name) = pending.pop() {
        let stays_below = Path::new(&name).components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_below || !name.ends_with(".proto") || !seen.insert(name.clone()) {
            continue;
        }
        let on_disk = own.ancestors().skip(1).map(|folder| folder.join(&name)).find(|path| path.is_file());
        let file = match (GoogleFileResolver::new().open_file(&name), on_disk) {
            (Ok(built_in), _) => built_in.file_descriptor_proto().clone(),
            (_, Some(path)) => parse(&Input::read(&path)?)?,
            _ => continue,
        };
        pending.extend(file.dependency.clone());
        files.push(file);
    }
    Ok(files)
}

fn joined(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.into() } else { format!("{scope}.{name}") }
}

#[derive(Clone)]
enum Defined<'a> {
    Enum(&'a EnumDescriptorProto),
    Message { message: &'a DescriptorProto, file: &'a FileDescriptorProto, path: Vec<i32> },
}

struct Schema<'a> {
    /// By full name.
    defined: HashMap<String, Defined<'a>>,
    comments: Comments<'a>,
    /// The messages that have been read.
    used: HashSet<String>,
    nesting: Nesting<'a>,
}

impl<'a> Schema<'a> {
    fn define(
        &mut self,
        file: &'a FileDescriptorProto,
        scope: &str,
        messages: &'a [DescriptorProto],
        enums: &'a [EnumDescriptorProto],
        path: &[i32],
    ) {
        self.defined.extend(enums.iter().map(|own| (joined(scope, own.name()), Defined::Enum(own))));
        for (index, message) in (0..).zip(messages) {
            let (name, path) = (joined(scope, message.name()), [path, &[index]].concat());
            self.define(
                file,
                &name,
                &message.nested_type,
                &message.enum_type,
                &[&path[..], &[MESSAGE_MESSAGES]].concat(),
            );
            self.defined.insert(name, Defined::Message { message, file, path });
        }
    }

    /// The full name of a field's type, which is looked for from the innermost scope outwards.
    fn resolve(&self, field: &FieldDescriptorProto, mut scope: &str) -> String {
        if let Some(absolute) = field.type_name().strip_prefix('.') {
            return absolute.into();
        }
        while !scope.is_empty() && !self.defined.contains_key(&joined(scope, field.type_name())) {
            scope = scope.rsplit_once('.').map_or("", |(outer, _)| outer);
        }
        joined(scope, field.type_name())
    }

    /// The full names of the types of its fields, and of those of the messages that are defined inside it.
    fn field_types(&self, message: &DescriptorProto, name: &str) -> Vec<String> {
        let own = message.field.iter().map(|field| self.resolve(field, name));
        own.chain(message.nested_type.iter().flat_map(|inner| self.field_types(inner, &joined(name, inner.name()))))
            .collect()
    }

    fn comment(&self, file: &FileDescriptorProto, path: &[i32]) -> Option<String> {
        self.comments.get(&(file.name(), path)).cloned()
    }

    fn contract(&mut self, message: &DescriptorProto, full_name: &str) -> Result<Contract> {
        let mut row = builder::column("", Type::Any);
        self.fill_named(&mut row, full_name, true)?;
        let Column { fields: columns, description, metadata, deprecated, .. } = row;
        let mut table = Table { name: message.name().into(), columns, description, metadata, ..Table::default() };
        for (name, members) in choices(message) {
            let is_set = |member: &&str| format!("CASE WHEN {} IS NULL THEN 0 ELSE 1 END", sql_name(member));
            let count = members.iter().map(is_set).collect::<Vec<_>>().join(" + ");
            add_row_check(&mut table, &format!("at_most_one_{name}"), &format!("{count} <= 1"), &Strictness::default());
        }
        Ok(Contract { deprecated, ..builder::contract(table) })
    }

    fn field(&mut self, field: &FieldDescriptorProto, scope: &str) -> Result<Column> {
        let mut column = builder::column("", Type::Any);
        self.nesting.enter(None, &mut column)?;
        match &field.type_name {
            Some(_) => self.fill_named(&mut column, &self.resolve(field, scope), false)?,
            None => column.domain.ty = scalar_type(field.r#type()),
        }
        self.nesting.leave();
        if field.label() == Label::Repeated && column.domain.ty != Type::Map {
            column.nullable = column.domain.ty == Type::Any;
            column = Column { items: Some(column.into()), ..builder::column("", Type::List) };
        }
        column.name = field.name().into();
        column.nullable = field.label() != Label::Required;
        if let Some(default) = &field.default_value {
            set_default(&mut column, default);
            column.optional = (!column.nullable).then_some(false);
        }
        if let Some(name) = field.json_name.as_ref().filter(|name| squash(name) != squash(field.name())) {
            column.leave_out(format!("the JSON name `{name}`"), "a column has the field's own name");
        }
        apply_options(&mut column, field.options.as_ref().map_or(&[], |options| &options.uninterpreted_option));
        Ok(column)
    }

    fn fill_named(&mut self, column: &mut Column, name: &str, is_row: bool) -> Result<()> {
        let well_known = WELL_KNOWN.iter().find(|(known, _)| name.strip_prefix("google.protobuf.") == Some(known));
        if let Some((ty, _)) = well_known.and_then(|(_, ty)| Type::parse(ty).ok()).filter(|_| !is_row) {
            column.domain.ty = ty;
            return Ok(());
        }
        let (message, file, path) = match self.defined.get(name).cloned() {
            Some(Defined::Message { message, file, path }) => (message, file, path),
            Some(Defined::Enum(own)) => {
                column.domain.ty = Type::String;
                restrict(column, Restriction::Allowed(own.value.iter().map(|value| value.name().into()).collect()));
                return Ok(());
            }
            None => {
                column.leave_out(format!("the type `{name}`"), "no file at hand defines it, so any value passes");
                return Ok(());
            }
        };
        column.domain.ty = Type::Struct;
        self.used.insert(name.into());
        if !self.nesting.enter(Some(name), column)? {
            return Ok(());
        }
        for (index, field) in (0..).zip(&message.field) {
            let mut inner = self.field(field, name)?;
            inner.description =
                self.comment(file, &[&path[..], &[MESSAGE_FIELDS, index]].concat()).or(inner.description);
            column.fields.push(inner);
        }
        self.nesting.leave();
        if message.options.as_ref().is_some_and(is_map_entry) {
            let (mut value, key) = (column.fields.pop(), column.fields.pop());
            value.iter_mut().for_each(|value| value.nullable = value.domain.ty == Type::Any);
            (column.domain.ty, column.keys, column.items) = (Type::Map, key.map(Box::new), value.map(Box::new));
            return Ok(());
        }
        column.description = self.comment(file, &path);
        apply_options(column, message.options.as_ref().map_or(&[], |options| &options.uninterpreted_option));
        for (choice, _) in choices(message).filter(|_| !is_row) {
            column
                .leave_out(format!("`oneof {choice}`"), "only a row's own fields get a check that one at most is set");
        }
        Ok(())
    }
}

fn is_map_entry(options: &prost_types::MessageOptions) -> bool {
    options.map_entry() || options.uninterpreted_option.iter().any(|option| option_name(option) == "map_entry")
}

/// Each `oneof` that has several fields, with their names.
fn choices(message: &DescriptorProto) -> impl Iterator<Item = (&str, Vec<&str>)> {
    let members =
        |index| message.field.iter().filter(move |field| field.oneof_index == Some(index)).map(|it| it.name());
    let choices =
        (0..).zip(&message.oneof_decl).map(move |(index, own)| (own.name(), members(index).collect::<Vec<_>>()));
    choices.filter(|(_, members)| members.len() > 1)
}

fn scalar_type(scalar: Scalar) -> Type {
    let integer = |signed, bits| Type::Integer { signed, bits };
    match scalar {
        Scalar::Double => Type::FLOAT64,
        Scalar::Float => Type::Float { bits: 32 },
        Scalar::Int32 | Scalar::Sint32 | Scalar::Sfixed32 => integer(true, 32),
        Scalar::Int64 | Scalar::Sint64 | Scalar::Sfixed64 => integer(true, 64),
        Scalar::Uint32 | Scalar::Fixed32 => integer(false, 32),
        Scalar::Uint64 | Scalar::Fixed64 => integer(false, 64),
        Scalar::Bool => Type::Boolean,
        Scalar::String | Scalar::Enum => Type::String,
        Scalar::Bytes => Type::Binary,
        Scalar::Group | Scalar::Message => Type::Struct,
    }
}

/// By a file's name, and the path to a part of that file.
type Comments<'a> = HashMap<(&'a str, &'a [i32]), String>;

fn comments(files: &[FileDescriptorProto]) -> Comments<'_> {
    let mut comments = HashMap::new();
    for file in files {
        for location in file.source_code_info.iter().flat_map(|info| &info.location) {
            let lines = location.leading_comments().lines().chain(location.trailing_comments().lines());
            let words: Vec<&str> =
                lines.flat_map(|line| line.trim_start_matches(['*', '/']).split_whitespace()).collect();
            comments.extend(prose(Some(&words.join(" "))).map(|text| ((file.name(), &location.path[..]), text)));
        }
    }
    comments
}

fn option_name(option: &UninterpretedOption) -> String {
    let parts = option.name.iter().map(|part| match part.is_extension {
        true => format!("({})", part.name_part),
        false => part.name_part.clone(),
    });
    parts.collect::<Vec<_>>().join(".")
}

fn apply_options(column: &mut Column, options: &[UninterpretedOption]) {
    for option in options {
        match option_name(option).as_str() {
            "deprecated" => column.deprecated = (option.identifier_value() == "true").then(Deprecation::default),
            // These choose the bytes on the wire, and not the values.
            "packed" | "lazy" | "ctype" | "jstype" => {}
            name => column.leave_out(format!("the option `{name}`"), "a contract has no counterpart"),
        }
    }
}
