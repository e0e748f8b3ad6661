//! An example in HCL as a program in PCL, the language that Pulumi's generators read.
//!
//! Pulumi's binder lets much through that a compiler refuses, so each value is checked here against its property.

mod blocks;
mod expressions;
mod functions;
mod references;
mod scope;
mod strings;
mod syntax;
mod types;

use hcl::edit::structure::Body;

pub use scope::{CERTAIN, Reason};

use self::scope::{Declared, Scope, Stop, Style};
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::Package;

/// Bounds the work for one example, whose program a person is to read.
const LONGEST: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Program {
    pub text: String,
    pub for_typescript: String,
    pub for_yaml: String,
    /// Whether it gives a reference of one primitive type for another.
    pub converts: bool,
    /// The resources, functions and provider that it uses.
    pub tokens: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Fault {
    /// From 1, in the example.
    pub line: usize,
    pub reason: Reason,
    pub message: String,
}

/// Whether it has a block or a call of this type. That must be known of a malformed example too.
pub fn uses(hcl: &str, kind: Kind, tf_name: &str) -> bool {
    let Some(keyword) = scope::keyword(kind) else { return hcl.contains(&format!("::{tf_name}(")) };
    hcl.lines().any(|line| {
        let mut words = line.split([' ', '\t', '"']).filter(|word| !word.is_empty());
        words.next() == Some(keyword) && words.next() == Some(tf_name)
    })
}

pub fn convert(package: &Package, hcl: &str) -> Result<Program, Fault> {
    if hcl.len() > LONGEST {
        let message = format!("it is past the limit of {} KiB", LONGEST >> 10);
        return Err(Fault { line: 1, reason: Reason::Unsupported, message });
    }
    let body = hcl::edit::parser::parse_body(hcl).map_err(|error| Fault {
        line: error.location().line(),
        reason: Reason::Malformed,
        message: error.message().to_owned(),
    })?;
    program(package, &body).map_err(|Stop { offset, reason, message }| {
        let line = 1 + hcl.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        Fault { line, reason, message }
    })
}

fn program(package: &Package, body: &Body) -> Result<Program, Stop> {
    let declared = Declared::read(package, body)?;
    let mut scope = Scope::new(package, &declared, Style::Usual);
    let (text, styled) = (scope.program()?, |style| Scope::new(package, &declared, style).program());
    let for_typescript = if text.contains(CERTAIN) { text.clone() } else { styled(Style::Typescript)? };
    let (converts, tokens) = (scope.conversions > 0, scope.tokens.into_iter().collect());
    Ok(Program { text, for_typescript, for_yaml: styled(Style::Yaml)?, converts, tokens })
}

#[cfg(test)]
mod tests;
