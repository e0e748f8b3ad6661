//! The part of Terraform's string templates that Pulumi YAML has too: text, and references to attributes.

use hcl::expr::{Expression, TraversalOperator};
use hcl::template::{Element, Template};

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
    use super::*;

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
