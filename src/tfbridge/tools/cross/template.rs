//! The part of Terraform's string templates that Pulumi YAML has too: text, and references to attributes.

use hcl::expr::{Expression, ObjectKey, TraversalOperator};
use hcl::template::{Element, Template};
use serde_json::Value as Json;

use crate::shim::tfconfig::quoted;
use crate::shim::value::{Path, Step};

#[derive(Debug, PartialEq)]
pub(super) enum Piece {
    Text(String),
    Reference(Path),
}

/// `None` if the template has a directive, or any other expression than a reference.
pub(super) fn pieces(template: &str) -> Option<Vec<Piece>> {
    let piece = |element: &Element| match element {
        Element::Literal(text) => Some(Piece::Text(text.clone())),
        Element::Interpolation(inner) => steps(&inner.expr).map(Piece::Reference),
        Element::Directive(_) => None,
    };
    template.parse::<Template>().ok()?.elements().iter().map(piece).collect()
}

/// Such as `gate[0].notes["a"]`, if that is all the text is.
pub(super) fn path(text: &str) -> Option<Path> {
    steps(&text.parse().ok()?)
}

pub(super) fn write_path(path: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Key(key) if hcl::Identifier::new(&**key).is_ok() => format!(".{key}"),
        Step::Key(key) => format!("[{}]", quoted(key)),
        Step::Index(index) => format!("[{index}]"),
    };
    path.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
}

/// A template that calls a provider's function with these values.
pub(super) fn write_call(provider: &str, function: &str, arguments: &[Json]) -> String {
    fn all(items: impl Iterator<Item = String>) -> String {
        items.collect::<Vec<_>>().join(", ")
    }
    fn write(value: &Json) -> String {
        match value {
            Json::String(text) => quoted(text),
            Json::Array(items) => format!("[{}]", all(items.iter().map(write))),
            Json::Object(members) => {
                format!(
                    "{{{}}}",
                    all(members.iter().map(|(key, it)| format!("{} = {}", quoted(key), write(it))))
                )
            }
            other => other.to_string(),
        }
    }
    format!("${{provider::{provider}::{function}({})}}", all(arguments.iter().map(write)))
}

/// The function's name and its arguments, if the template is one call of a provider's function with values.
pub(super) fn call(template: &str) -> Option<(String, Vec<Json>)> {
    let template = template.parse::<Template>().ok()?;
    let [Element::Interpolation(inner)] = template.elements() else { return None };
    let Expression::FuncCall(call) = &inner.expr else { return None };
    let arguments = call.args.iter().map(constant).collect::<Option<_>>()?;
    (call.name.namespace.len() == 2 && !call.expand_final).then(|| (call.name.name.to_string(), arguments))
}

fn constant(expression: &Expression) -> Option<Json> {
    let member = |(key, member): (&ObjectKey, &Expression)| {
        let key = match key {
            ObjectKey::Identifier(name) => name.to_string(),
            ObjectKey::Expression(key) => constant(key)?.as_str()?.to_owned(),
            _ => return None,
        };
        Some((key, constant(member)?))
    };
    match expression {
        Expression::Null => Some(Json::Null),
        Expression::Bool(flag) => Some((*flag).into()),
        Expression::Number(number) => number.to_string().parse().ok(),
        Expression::String(text) => Some(text.as_str().into()),
        Expression::Array(items) => items.iter().map(constant).collect(),
        Expression::Object(members) => members.iter().map(member).collect(),
        _ => None,
    }
}

fn steps(expression: &Expression) -> Option<Path> {
    let traversal = match expression {
        Expression::Variable(name) => return Some(vec![name.as_str().into()]),
        Expression::Traversal(traversal) => traversal,
        _ => return None,
    };
    let index = |position: u64| position.try_into().ok().map(Step::Index);
    let step = |operator: &TraversalOperator| match operator {
        TraversalOperator::GetAttr(name) => Some(name.as_str().into()),
        TraversalOperator::Index(Expression::String(key)) => Some(key.as_str().into()),
        TraversalOperator::Index(Expression::Number(position)) => index(position.as_u64()?),
        TraversalOperator::LegacyIndex(position) => index(*position),
        _ => None,
    };
    steps(&traversal.expr)?.into_iter().map(Some).chain(traversal.operators.iter().map(step)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::shim::tfconfig::escape;
    use crate::shim::value::strategies::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn written_text_stays_text(text in r#"[$%{}~a"\\ \n\t\x08é]{1,8}"#) {
            let read = pieces(&escape(&text)).unwrap().into_iter().map(|piece| match piece {
                Piece::Text(text) => text,
                Piece::Reference(_) => panic!("a reference"),
            });
            prop_assert_eq!(&read.collect::<String>(), &text);
            let arguments = vec![json!(text), json!({ &text: [-1.5, null, true] })];
            prop_assert_eq!(call(&write_call("zoo", "feed", &arguments)), Some(("feed".into(), arguments)));
        }
    }

    #[test]
    fn text_and_references_are_told_apart() {
        let shown = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Reference(path) => format!("<{}>", path.len()),
        };
        let found = pieces(r#"é $5, $$ 9% $${a} %%{b} ${ a.b-c[0]["}\""].1 }${d}$"#).unwrap();
        assert_eq!(found.into_iter().map(shown).collect::<String>(), "é $5, $$ 9% ${a} %{b} <5><1>$");
        assert_eq!(path(r#"a[2]["b.c"].0"#), Some(vec!["a".into(), 2.into(), "b.c".into(), 0.into()]));
    }

    #[test]
    fn plain_text_is_kept_as_it_is() {
        for text in ["C:\\new\\u0041", " two\r\n\tlines\n", "\"quoted\"", "50% of $5", "\u{1}"] {
            assert_eq!(pieces(text), Some(vec![Piece::Text(text.into())]), "{text:?}");
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        for (open, close) in [("(", ")"), ("a[", "]"), ("\"${", "}\"")] {
            assert_eq!(pieces(&format!("${{{}a{}}}", open.repeat(100_000), close.repeat(100_000))), None);
        }
    }

    #[test]
    fn any_other_expression_is_refused() {
        for text in [
            "${f(a)}",
            "${a.b + 1}",
            "${a[*].b}",
            "${a[b]}",
            "${1}",
            "${a.}",
            "${a",
            "%{ if a }",
            r#"${a["${b}"]}"#,
        ] {
            assert_eq!(pieces(text), None, "{text}");
        }
    }
}
