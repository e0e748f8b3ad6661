//! Strings and templates, in a form that every generator quotes correctly.
//!
//! Generators escape a plain string of one line. In a template or a string of several lines they let backslashes and
//! their own quotes through, so such text would change its meaning or become code.

use hcl::edit::expr::Expression;

use super::scope::{Reason, Scope, Stop, Style, stop};
use super::syntax::quoted;
use super::types::{Type, Typed};

/// A part of a template, as the example has it.
pub enum Part<'d> {
    Text(&'d str),
    Value(&'d Expression),
}

#[derive(Clone)]
enum Piece {
    Text(String),
    Code(String),
}

fn needs_escapes(text: &str) -> bool {
    text.contains(['\\', '`', '\r']) || text.contains("${") || text.contains("\"\"\"") || text.ends_with('$')
}

impl<'d> Scope<'d> {
    pub fn joined(&mut self, parts: &[Part<'d>]) -> Result<Typed<'d>, Stop> {
        let mut pieces = Vec::new();
        for part in parts {
            let piece = match *part {
                Part::Text(text) => Piece::Text(text.to_owned()),
                Part::Value(hcl) => self.piece(hcl)?,
            };
            match (pieces.last_mut(), piece) {
                (Some(Piece::Text(last)), Piece::Text(text)) => last.push_str(&text),
                (_, piece) => pieces.push(piece),
            }
        }
        let texts = || {
            pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None })
        };
        let ends_in_quote = matches!(pieces.last(), Some(Piece::Text(text)) if text.ends_with('"'));
        let is_risky = ends_in_quote || texts().any(|text| needs_escapes(text) || text.contains('$'));
        if !is_risky || self.style == Style::Yaml || !texts().any(|text| text.contains('\n')) {
            return Ok(Typed::new(self.template_of(&pieces), Type::String));
        }
        let (mut lines, mut line) = (Vec::new(), Vec::new());
        for piece in pieces {
            let Piece::Text(text) = piece else {
                line.push(piece);
                continue;
            };
            for (at, text) in text.split('\n').enumerate() {
                if at > 0 {
                    lines.push(self.template_of(&std::mem::take(&mut line)));
                }
                line.extend((!text.is_empty()).then(|| Piece::Text(text.to_owned())));
            }
        }
        lines.push(self.template_of(&line));
        Ok(Typed::new(format!("join(\"\\n\", [{}])", lines.join(", ")), Type::String))
    }

    fn piece(&mut self, hcl: &'d Expression) -> Result<Piece, Stop> {
        let value = self.expression(hcl, &Type::Any)?;
        if !value.ty.is_scalar() && !matches!(value.ty, Type::Any) {
            return stop(Reason::Unfit, hcl, format!("a string is needed, not {}", value.ty));
        }
        Ok(match hcl::edit::parser::parse_expr(&value.code) {
            Ok(Expression::String(text)) => Piece::Text(text.into_value()),
            // Python has no backslash inside a template's braces.
            _ if value.code.contains('\\') => Piece::Code(self.named("text", &value.code)),
            _ => Piece::Code(value.code),
        })
    }

    fn template_of(&mut self, pieces: &[Piece]) -> String {
        let mut code = String::from('"');
        for piece in pieces {
            match piece {
                Piece::Code(value) => code.extend(["${", value, "}"]),
                Piece::Text(text) if pieces.len() > 1 && self.style != Style::Yaml && needs_escapes(text) => {
                    code.extend(["${", &self.named("text", &quoted(text)), "}"]);
                }
                Piece::Text(text) => {
                    let text = quoted(text);
                    code += &text[1..text.len() - 1];
                }
            }
        }
        code + "\""
    }
}
