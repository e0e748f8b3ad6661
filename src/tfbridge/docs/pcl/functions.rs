//! Calls of the functions that PCL has too, and of the provider's own.

use hcl::edit::expr::{Expression, FuncCall};

use super::scope::{Reason, Scope, Stop, stop};
use super::strings::Part;
use super::syntax::quoted;
use super::types::{Type, Typed};
use crate::tfbridge::mapping::Details;

/// PCL's name for one of Terraform's functions, what it takes and what it gives.
fn counterpart<'d>(name: &str, want: &Type<'d>) -> Option<(&'static str, Vec<Type<'d>>, Type<'d>)> {
    let of_text = |name| (name, vec![Type::String], Type::String);
    Some(match name {
        "file" => of_text("readFile"),
        "filebase64" => of_text("filebase64"),
        "filebase64sha256" => of_text("filebase64sha256"),
        "base64encode" => of_text("toBase64"),
        "base64decode" => of_text("fromBase64"),
        "sha1" => of_text("sha1"),
        "jsonencode" => ("toJSON", vec![Type::Any], Type::String),
        "join" => ("join", vec![Type::String, Type::list(Type::String)], Type::String),
        "split" => ("split", vec![Type::String, Type::String], Type::list(Type::String)),
        "sensitive" => ("secret", vec![want.clone()], Type::Any),
        _ => return None,
    })
}

impl<'d> Scope<'d> {
    pub fn call(&mut self, call: &'d FuncCall, want: &Type<'d>) -> Result<Typed<'d>, Stop> {
        let (name, arguments) = (call.name.name.as_str(), call.args.iter().collect::<Vec<_>>());
        let unsupported = || stop(Reason::Unsupported, call, format!("it uses the function `{name}`"));
        match (name, &arguments[..]) {
            _ if call.args.expand_final() => unsupported(),
            _ if call.name.is_namespaced() => self.invoke(call, &arguments)?.map_or_else(unsupported, Ok),
            // The place decides the type anyway.
            ("toset" | "tostring" | "tonumber" | "tobool", _) if matches!(want, Type::Any) => unsupported(),
            ("toset" | "tolist" | "tomap" | "tostring" | "tonumber" | "tobool" | "nonsensitive", [only]) => {
                self.expression(only, want)
            }
            ("length", [only]) => match self.expression(only, &Type::Any)? {
                list @ Typed { ty: Type::List(_), .. } => {
                    Ok(Typed::new(format!("length({})", self.certain(list)), Type::Integer))
                }
                _ => unsupported(),
            },
            ("pathexpand", [path @ Expression::String(text)]) if !text.starts_with('~') => {
                self.expression(path, want)
            }
            ("format", [Expression::String(pattern), rest @ ..]) => {
                self.format(pattern, rest)?.map_or_else(unsupported, Ok)
            }
            _ => {
                let Some((ours, takes, gives)) =
                    counterpart(name, want).filter(|it| it.1.len() == arguments.len())
                else {
                    return unsupported();
                };
                let codes = arguments.iter().zip(&takes).map(|(argument, ty)| self.operand(argument, ty));
                Ok(Typed::new(format!("{ours}({})", codes.collect::<Result<Vec<_>, _>>()?.join(", ")), gives))
            }
        }
    }

    /// A template, if the pattern has only plain verbs.
    fn format(&mut self, pattern: &'d str, values: &[&'d Expression]) -> Result<Option<Typed<'d>>, Stop> {
        let mut texts = pattern.split('%');
        let mut parts = vec![Part::Text(texts.next().unwrap_or_default())];
        let texts: Option<Vec<&str>> = texts.map(|text| text.strip_prefix(['s', 'd', 'v'])).collect();
        let Some(texts) = texts.filter(|texts| texts.len() == values.len()) else { return Ok(None) };
        parts.extend(
            values.iter().zip(texts).flat_map(|(value, text)| [Part::Value(value), Part::Text(text)]),
        );
        self.joined(&parts).map(Some)
    }

    fn invoke(&mut self, call: &FuncCall, arguments: &[&'d Expression]) -> Result<Option<Typed<'d>>, Stop> {
        let is_ours =
            call.name.namespace.last().is_some_and(|provider| provider.as_str() == self.package.prefix);
        let function = self.declared.functions.get(call.name.name.as_str()).filter(|_| is_ours);
        let Some((function, Details::Function(signature))) = function.map(|it| (it, &it.details)) else {
            return Ok(None);
        };
        if signature.variadic || signature.order.len() != arguments.len() {
            return Ok(None);
        }
        let mut codes = vec![quoted(&function.token)];
        for (field, argument) in
            signature.order.iter().filter_map(|it| function.object().by_terraform_name(it)).zip(arguments)
        {
            codes.push(self.operand(argument, &Type::of_field(field))?);
        }
        self.tokens.insert(function.token.clone());
        // Generators know a call with positional arguments only as the value of a local.
        let result = self.named("result", &format!("invoke({})", codes.join(", ")));
        Ok(Some(Typed::new(result, Type::of(&signature.result, &Type::String))))
    }
}
