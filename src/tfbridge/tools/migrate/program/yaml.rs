//! A program as Pulumi YAML.

use serde_json::{Map, Value as Json, json};

use super::model::{Expr, Node, Program};
use crate::shim::value;
use crate::tfbridge::pulumi::yaml::{literal, to_yaml};

/// A variable that holds its own name, to write a key that would otherwise call a built-in function.
const FN: &str = "fn";
/// Likewise, for the key under which a number keeps all its digits.
const DIGITS: &str = "digits";

/// The YAML host reads a setting as a number, a boolean or JSON if it can, whatever its declared type.
fn as_text(secret: &Json) -> Option<&str> {
    secret.as_str().filter(|text| {
        let is_numeric = text.parse::<f64>().is_ok()
            || text.chars().all(|letter| letter.is_ascii_hexdigit() || "+-._xXpP".contains(letter));
        let is_flag = ["t", "true", "false"].iter().any(|flag| text.eq_ignore_ascii_case(flag));
        !is_numeric && !is_flag && value::json::parse(text.as_bytes()).is_err()
    })
}

/// A secret as the stack's configuration holds it. Inside an object, any value keeps its type.
pub(super) fn stored(secret: &Json) -> String {
    as_text(secret).map_or_else(|| json!({ "value": secret }).to_string(), str::to_owned)
}

pub(super) fn write(program: &Program) -> String {
    let mut writer = Writer { program, variables: Map::new() };
    let declared = program.secrets.iter().map(|secret| {
        let ty = if as_text(&secret.value).is_some() { "string" } else { "object" };
        (&secret.key, json!({ "type": ty, "secret": true }))
    });
    // One at a time, since a tree of all would take many times the room of its text.
    let mut resources = String::new();
    for node in &program.nodes {
        let text = to_yaml(&json!({ "resources": { &node.key: writer.node(node) } }));
        resources.push_str(if resources.is_empty() {
            &text
        } else {
            text.split_once('\n').unwrap_or_default().1
        });
    }
    let outputs = program.outputs.iter().map(|(name, value)| (name, writer.expression(value))).collect();
    let section = |name: &str, members: Json| {
        if members == json!({}) { String::new() } else { to_yaml(&json!({ name: members })) }
    };
    [
        section("config", declared.collect()),
        section("variables", writer.variables.into()),
        resources,
        section("outputs", outputs),
    ]
    .concat()
}

struct Writer<'a> {
    program: &'a Program,
    variables: Map<String, Json>,
}

impl Writer<'_> {
    fn node(&mut self, node: &Node) -> Json {
        let properties: Json =
            node.properties.iter().map(|(name, value)| (name, self.expression(value))).collect();
        let reference = |&other: &usize| format!("${{{}}}", self.program.nodes[other].key);
        let mut options = json!({
            "provider": node.provider.as_ref().map(reference),
            "dependsOn": node.depends_on.iter().map(reference).collect::<Json>(),
            "ignoreChanges": node.ignored.iter().map(|path| literal(path)).collect::<Json>(),
            "protect": node.protect.then_some(true),
            "deleteBeforeReplace": node.creates_first.then_some(false),
        });
        drop_empty(&mut options);
        let mut resource = json!({ "type": node.token, "name": literal(&node.name), "properties": properties, "options": options });
        drop_empty(&mut resource);
        resource
    }

    fn expression(&mut self, expression: &Expr) -> Json {
        match expression {
            Expr::Scalar(scalar) => scalar.clone(),
            Expr::Text(text) => literal(text).into(),
            // YAML's type check refuses a string for a number, but does not look into an object with a computed key.
            Expr::Digits(digits) => {
                self.variables.insert(DIGITS.to_owned(), DIGITS.into());
                let name = format!("{DIGITS}{}", self.variables.len());
                self.variables.insert(name.clone(), json!({ format!("${{{DIGITS}}}"): digits }));
                format!("${{{name}.{DIGITS}}}").into()
            }
            Expr::Template(pieces) => {
                let pieces: Vec<_> = pieces.iter().map(|piece| self.expression(piece)).collect();
                pieces.iter().filter_map(Json::as_str).collect::<String>().into()
            }
            Expr::Reference { node, property } => {
                format!("${{{}.{property}}}", self.program.nodes[*node].key).into()
            }
            Expr::Secret(inner) => json!({ "fn::secret": self.expression(inner) }),
            Expr::Configured(position) => {
                let secret = &self.program.secrets[*position];
                let access = if as_text(&secret.value).is_some() { "" } else { ".value" };
                format!("${{{}{access}}}", secret.key).into()
            }
            Expr::List(items) => items.iter().map(|item| self.expression(item)).collect(),
            Expr::Object(members) => {
                members.iter().map(|(key, it)| (self.key(key), self.expression(it))).collect()
            }
        }
    }

    fn key(&mut self, text: &str) -> String {
        if !text.to_ascii_lowercase().starts_with("fn::") {
            return literal(text);
        }
        let (head, rest) = text.split_at(FN.len());
        self.variables.insert(head.to_owned(), head.into());
        format!("${{{head}}}{}", literal(rest))
    }
}

fn drop_empty(object: &mut Json) {
    if let Json::Object(members) = object {
        members.retain(|_, member| ![Json::Null, json!({}), json!([])].contains(member));
    }
}
