//! A program in PCL, from which Pulumi generates the other languages.
//!
//! The generators put names into their code unescaped, and other text differently from place to place. So all but
//! the plainest text goes in as a marker, and is put into the generated code afterwards.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use serde_json::Value as Json;

use super::super::names::Distinct;
use super::super::{Migrated, refuse};
use super::language::{escaped, escaped_in_template};
use super::model::{Expr, Node, NodeKind, Program, Secret};
use crate::tfbridge::mapping::names::{snake_case, upper_first};
use crate::tfbridge::schema::Language;

/// With a number and an `x` after it, an identifier that no generator respells.
const MARKER: &str = "tfbridgetext";
/// What TypeScript cannot export under its own name.
const RESERVED: &str = "arguments await break case catch class config const continue debugger default delete do else \
    enum eval export exports extends false finally for function if implements import in instanceof interface let module \
    new null package private protected public pulumi require return static super switch this throw true try typeof \
    undefined var void while with yield";

enum Marked {
    /// A whole string.
    Text(String),
    /// Beside references.
    Piece(String),
    /// The name of a stack output, and whether it can be that of a variable too.
    Output(String, bool),
}

pub(super) struct Source {
    pub text: String,
    language: Language,
    marked: Vec<Marked>,
    /// The lines that the generators get wrong for secret collections, each with what is to stand there.
    corrections: HashMap<String, String>,
}

/// A secret as the stack's configuration holds it.
pub(super) fn stored(secret: &Json) -> String {
    secret.as_str().map_or_else(|| secret.to_string(), str::to_owned)
}

pub(super) fn write(program: &Program) -> Source {
    let mut distinct = Distinct::default();
    let source = Source {
        text: String::new(),
        language: program.language,
        marked: Vec::new(),
        corrections: HashMap::new(),
    };
    let nodes = program.nodes.iter().map(|node| variable(&label(node), &mut distinct)).collect();
    let secrets = program.secrets.iter().map(|secret| variable(&secret.key, &mut distinct)).collect();
    let mut writer = Writer { program, source, nodes, secrets };
    program.secrets.iter().enumerate().for_each(|(position, secret)| writer.secret(position, secret));
    program.nodes.iter().enumerate().for_each(|(position, node)| writer.node(position, node));

    let packages =
        program.nodes.iter().flat_map(|node| node.token.split(':')).map(|name| name.replace(['-', '.'], "_"));
    let variables = writer.nodes.iter().chain(&writer.secrets).cloned();
    let taken: HashSet<String> =
        packages.chain(variables).chain(RESERVED.split(' ').map(Into::into)).collect();
    for (name, value) in &program.outputs {
        let is_free = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') && !taken.contains(name);
        let (name, value) = (writer.mark(Marked::Output(name.clone(), is_free)), writer.expression(value));
        let _ = writeln!(writer.source.text, "output \"{name}\" {{\nvalue = {value}\n}}");
    }
    writer.source
}

/// Such as `Vpc main`. The type comes first, so that no variable has the name of a keyword or of a package.
fn label(node: &Node) -> String {
    let kind = match node.kind {
        NodeKind::Resource => node.token.rsplit(':').next().unwrap_or_default(),
        NodeKind::Provider => "provider",
        NodeKind::Component => "module",
    };
    format!("{} {}", snake_case(kind), node.name.replace("module.", ""))
}

/// In camel case, and unlike the others in each language's spelling.
fn variable(label: &str, distinct: &mut Distinct) -> String {
    let label = label.to_ascii_lowercase().replace(MARKER, "");
    let mut words: Vec<_> =
        label.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.len() < 2 || !words[0].starts_with(|first: char| first.is_ascii_alphabetic()) {
        words.insert(0, "the");
    }
    let letters = words.concat();
    let suffix = distinct.claim(&letters).split_off(letters.len());
    std::iter::once(words[0].to_owned())
        .chain(words[1..].iter().map(|word| upper_first(word)))
        .chain([suffix])
        .collect()
}

/// Its type in PCL and in Go, and the stem of Go's type for an output. That of a collection's first element
/// stands for all, as it does in Terraform's lists and maps.
fn types(value: &Json) -> [String; 3] {
    let around = |first: Option<&Json>, [pcl, go, output]: [&str; 3]| {
        let [inner_pcl, inner_go, inner_output] = types(first.unwrap_or(&Json::Null));
        [format!("{pcl}({inner_pcl})"), format!("{go}{inner_go}"), format!("{inner_output}{output}")]
    };
    match value {
        Json::Bool(_) => ["bool", "bool", "Bool"].map(Into::into),
        Json::Number(_) => ["number", "float64", "Float64"].map(Into::into),
        Json::Null | Json::String(_) => ["string", "string", "String"].map(Into::into),
        Json::Array(items) => around(items.iter().find(|it| !it.is_null()), ["list", "[]", "Array"]),
        Json::Object(members) => {
            around(members.values().find(|it| !it.is_null()), ["map", "map[string]", "Map"])
        }
    }
}

struct Writer<'a> {
    program: &'a Program,
    source: Source,
    /// The variable of each.
    nodes: Vec<String>,
    secrets: Vec<String>,
}

impl Writer<'_> {
    fn mark(&mut self, marked: Marked) -> String {
        self.source.marked.push(marked);
        format!("{MARKER}{}x", self.source.marked.len() - 1)
    }

    fn quoted(&mut self, text: &str) -> String {
        let is_plain = text.chars().all(|it| it.is_ascii_alphanumeric() || " _-./:@,=+*".contains(it))
            && !text.contains(MARKER);
        format!("\"{}\"", if is_plain { text.to_owned() } else { self.mark(Marked::Text(text.to_owned())) })
    }

    fn secret(&mut self, position: usize, secret: &Secret) {
        let (key, variable) = (self.quoted(&secret.key), &self.secrets[position]);
        let [mut ty, go, output] = types(&secret.value);
        match self.program.language {
            _ if !secret.is_collection() => {}
            // It would be read as a string.
            Language::Go if !secret.is_untyped => {
                let lines = [
                    format!("var {variable}_ {go}"),
                    format!("cfg.RequireSecretObject({key}, &{variable}_)"),
                    format!("{variable} := pulumi.ToSecret({variable}_).(pulumi.{output}Output)"),
                ];
                self.source
                    .corrections
                    .insert(format!("{variable} := cfg.RequireSecret({key})"), lines.join("\n\t\t"));
            }
            // It would be optional, and a stack without it would unset the input.
            Language::Nodejs => {
                let [from, to] = ["get", "require"]
                    .map(|verb| format!("const {variable} = config.{verb}SecretObject<any>({key});"));
                self.source.corrections.insert(from, to);
                ty = "any".into();
            }
            _ => ty = "any".into(),
        }
        let _ = writeln!(
            self.source.text,
            "config \"{variable}\" \"{ty}\" {{\n__logicalName = {key}\nsecret = true\n}}"
        );
    }

    fn node(&mut self, position: usize, node: &Node) {
        let (name, variable) = (self.quoted(&node.name), &self.nodes[position]);
        let mut lines = vec![match node.kind {
            NodeKind::Component => format!("component \"{variable}\" {{\ntoken = \"{}\"", node.token),
            NodeKind::Resource | NodeKind::Provider => {
                format!("resource \"{variable}\" \"{}\" {{", node.token)
            }
        }];
        lines.push(format!("__logicalName = {name}"));
        lines.extend(
            node.properties.iter().map(|(name, value)| format!("{name} = {}", self.expression(value))),
        );

        let list = |items: Vec<String>| (!items.is_empty()).then(|| format!("[{}]", items.join(", ")));
        // PCL has no spelling for some paths, such as `*`. A name that it does not know goes through as it is.
        let ignored = node.ignored.iter().map(|path| self.mark(Marked::Text(path.clone()))).collect();
        let variable = |&other: &usize| self.nodes[other].clone();
        let options = [
            ("parent", node.parent.as_ref().map(variable)),
            ("provider", node.provider.as_ref().map(variable)),
            ("dependsOn", list(node.depends_on.iter().map(variable).collect())),
            ("ignoreChanges", list(ignored)),
            ("protect", node.protect.then(|| "true".into())),
            ("deleteBeforeReplace", node.creates_first.then(|| "false".into())),
        ];
        let options: Vec<_> =
            options.into_iter().filter_map(|(name, value)| Some(format!("{name} = {}", value?))).collect();
        lines.extend((!options.is_empty()).then(|| format!("options {{\n{}\n}}", options.join("\n"))));
        let _ = writeln!(self.source.text, "{}\n}}", lines.join("\n"));
    }

    fn expression(&mut self, expression: &Expr) -> String {
        match expression {
            Expr::Scalar(scalar) => scalar.to_string(),
            Expr::Digits(digits) => digits.clone(),
            Expr::Text(text) => self.quoted(text),
            Expr::Template(pieces) => {
                let piece = |piece: &Expr| match piece {
                    Expr::Text(text) => self.mark(Marked::Piece(text.clone())),
                    reference => format!("${{{}}}", self.expression(reference)),
                };
                format!("\"{}\"", pieces.iter().map(piece).collect::<String>())
            }
            Expr::Reference { node, property } => format!("{}.{property}", self.nodes[*node]),
            Expr::Secret(inner) => format!("secret({})", self.expression(inner)),
            Expr::Configured(position) => {
                let (variable, secret) = (&self.secrets[*position], &self.program.secrets[*position]);
                // The generated Go reads an untyped collection into a plain variable.
                let is_plain =
                    self.program.language == Language::Go && secret.is_collection() && secret.is_untyped;
                if is_plain { format!("secret({variable})") } else { variable.clone() }
            }
            Expr::List(items) => {
                format!("[{}]", items.iter().map(|item| self.expression(item)).collect::<Vec<_>>().join(", "))
            }
            Expr::Object(members) => {
                // No SDK's types take a null member, and each would drop it.
                let given = members.iter().filter(|(_, member)| !matches!(member, Expr::Scalar(Json::Null)));
                let lines: Vec<_> = given
                    .map(|(key, it)| format!("{} = {}", self.quoted(key), self.expression(it)))
                    .collect();
                format!("{{\n{}\n}}", lines.join("\n"))
            }
        }
    }
}

impl Source {
    /// The generated code with its texts in the place of their markers.
    pub(super) fn restore(&self, generated: &str) -> Migrated<String> {
        let correct = |line: &str| match self.corrections.get(line.trim()) {
            Some(corrected) => line.replacen(line.trim(), corrected, 1),
            None => line.to_owned(),
        };
        let generated: String = generated.split_inclusive('\n').map(correct).collect();
        let (mut parts, mut missing) =
            (generated.split(MARKER), (0..self.marked.len()).collect::<HashSet<_>>());
        let mut code = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let Some((number, rest)) =
                part.split_once('x').and_then(|(number, rest)| Some((number.parse::<usize>().ok()?, rest)))
            else {
                continue;
            };
            missing.remove(&number);
            match self.marked.get(number) {
                Some(Marked::Piece(text)) => code += &escaped_in_template(self.language, text),
                Some(Marked::Text(text) | Marked::Output(text, _)) if code.ends_with('"') => {
                    code += &escaped(text);
                }
                Some(Marked::Output(name, true)) => code += name,
                Some(Marked::Output(name, false)) => {
                    code.truncate(code.trim_end_matches("export const ").len());
                    let _ = write!(code, "exports[\"{}\"]", escaped(name));
                }
                Some(Marked::Text(text)) => code.extend(["\"", &escaped(text), "\""]),
                None => {}
            }
            code += rest;
        }
        if !missing.is_empty() {
            return refuse(
                "Pulumi's generator has dropped a part of the program; upgrade Pulumi, or import into a YAML project",
            );
        }
        Ok(code)
    }
}
