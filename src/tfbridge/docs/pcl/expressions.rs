//! Expressions, each converted for the type that its place asks for.

use hcl::edit::expr::{BinaryOp, BinaryOperator, Conditional, Expression, ObjectKey, UnaryOperator};
use hcl::edit::template::{Element, Strip, Template};

use super::scope::{Reason, Scope, Stop, settable, stop};
use super::strings::Part;
use super::syntax::{braces, quoted};
use super::types::{Type, Typed};

impl<'d> Scope<'d> {
    pub fn expression(&mut self, hcl: &'d Expression, want: &Type<'d>) -> Result<Typed<'d>, Stop> {
        let value = self.within(hcl, |scope| scope.unchecked(hcl, want))?;
        self.spend(value.code.len(), hcl)?;
        match want {
            _ if value.ty.suits(want) => Ok(value),
            // Terraform converts between these by itself, and Pulumi's generators write the conversion out.
            _ if value.ty.is_scalar() && want.is_scalar() => {
                self.conversions += 1;
                Ok(Typed { ty: want.clone(), is_optional: false, ..value })
            }
            _ if value.ty.is_like(want) => stop(
                Reason::Unsupported,
                hcl,
                format!("{} would have to be converted to another type", value.ty),
            ),
            _ => stop(Reason::Unfit, hcl, format!("{want} is needed, not {}", value.ty)),
        }
    }

    /// A literal that has been fitted to its place has the type `Any`.
    fn unchecked(&mut self, hcl: &'d Expression, want: &Type<'d>) -> Result<Typed<'d>, Stop> {
        match hcl {
            Expression::Null(_) => Ok(Typed::new("null", Type::Any)),
            Expression::Bool(value) => scalar(&value.value().to_string(), Type::Bool, want, hcl),
            Expression::Number(value) => scalar(&value.value().to_string(), Type::Number, want, hcl),
            Expression::String(text) if !want.is_scalar() || matches!(want, Type::String) => {
                self.joined(&[Part::Text(text)])
            }
            Expression::String(text) => scalar(text, Type::String, want, hcl),
            Expression::StringTemplate(template) => self.template(template, want, hcl),
            Expression::HeredocTemplate(heredoc) => self.template(&heredoc.template, want, hcl),
            Expression::Array(items) => self.list(&items.iter().collect::<Vec<_>>(), want),
            Expression::Object(members) => self.object(members, want, hcl),
            Expression::Parenthesis(inner) => self.expression(inner.inner(), want),
            Expression::Variable(name) => {
                stop(Reason::Unfit, hcl, format!("`{}` is neither quoted nor a reference", name.as_str()))
            }
            Expression::Traversal(traversal) => self.reference(traversal, want),
            Expression::FuncCall(call) => self.call(call, want),
            Expression::Conditional(choice) => self.conditional(choice, want),
            Expression::BinaryOp(operation) => self.operation(operation),
            Expression::UnaryOp(operation) => {
                let ty = if *operation.operator == UnaryOperator::Not { Type::Bool } else { Type::Number };
                let inner = self.operand(&operation.expr, &ty)?;
                Ok(Typed::new(format!("{}{inner}", operation.operator.as_str()), ty))
            }
            Expression::ForExpr(_) => stop(Reason::Unsupported, hcl, "it uses `for`"),
        }
    }

    /// The code of a value that must be set, in parentheses if it has operators.
    pub fn operand(&mut self, hcl: &'d Expression, want: &Type<'d>) -> Result<String, Stop> {
        let (before, is_set) =
            (self.conversions, hcl.as_func_call().is_some_and(|call| call.name.name.as_str() == "toset"));
        let value = self.expression(hcl, want)?;
        // Only for a property do the generators convert a value, or the bridge make a set of it.
        if self.conversions > before || is_set || hcl.is_null() {
            return stop(
                Reason::Unsupported,
                hcl,
                "an operand is null, or would have to be converted to another type",
            );
        }
        let is_compound = hcl.is_parenthesis() || hcl.is_binary_op() || hcl.is_conditional();
        Ok(if is_compound { format!("({})", value.code) } else { self.certain(value) })
    }

    fn operation(&mut self, operation: &'d BinaryOp) -> Result<Typed<'d>, Stop> {
        use BinaryOperator::{And, Eq, Greater, GreaterEq, Less, LessEq, NotEq, Or};
        let (takes, gives) = match *operation.operator {
            Eq | NotEq => match operation.rhs_expr {
                Expression::Bool(_) => (Type::Bool, Type::Bool),
                Expression::Number(_) => (Type::Number, Type::Bool),
                _ => (Type::String, Type::Bool),
            },
            And | Or => (Type::Bool, Type::Bool),
            Less | LessEq | Greater | GreaterEq => (Type::Number, Type::Bool),
            _ => (Type::Number, Type::Number),
        };
        let (left, right) =
            (self.operand(&operation.lhs_expr, &takes)?, self.operand(&operation.rhs_expr, &takes)?);
        Ok(Typed::new(format!("{left} {} {right}", operation.operator.as_str()), gives))
    }

    fn conditional(&mut self, choice: &'d Conditional, want: &Type<'d>) -> Result<Typed<'d>, Stop> {
        let condition = self.operand(&choice.cond_expr, &Type::Bool)?;
        let (yes, no) = (self.operand(&choice.true_expr, want)?, self.operand(&choice.false_expr, want)?);
        Ok(Typed::new(format!("{condition} ? {yes} : {no}"), Type::Any))
    }

    fn template(
        &mut self,
        template: &'d Template,
        want: &Type<'d>,
        at: &Expression,
    ) -> Result<Typed<'d>, Stop> {
        if let Some(Element::Interpolation(only)) = template.as_single_element() {
            return self.expression(&only.expr, want);
        }
        let parts = template.iter().map(|element| match element {
            Element::Literal(text) => Ok(Part::Text(text)),
            Element::Interpolation(inner) if inner.strip != Strip::None => {
                stop(Reason::Unsupported, at, "it uses a template's `~`")
            }
            Element::Interpolation(inner) => Ok(Part::Value(&inner.expr)),
            Element::Directive(_) => stop(Reason::Unsupported, at, "it uses a template's `%{ }`"),
        });
        self.joined(&parts.collect::<Result<Vec<_>, _>>()?)
    }

    fn list(&mut self, items: &[&'d Expression], want: &Type<'d>) -> Result<Typed<'d>, Stop> {
        let item = match (want, items) {
            (Type::Flattened(_), []) => return Ok(Typed::new("null", Type::Any)),
            (Type::Flattened(inner), [only]) => {
                return Ok(Typed { ty: Type::Any, ..self.expression(only, inner)? });
            }
            (Type::Flattened(_), [_, second, ..]) => {
                return stop(Reason::Unfit, *second, "there can be only one");
            }
            (Type::List(item), _) => item,
            _ => &Type::Any,
        };
        let values = items.iter().map(|hcl| self.expression(hcl, item).map(|value| self.certain(value)));
        let values: Vec<String> = values.collect::<Result<_, _>>()?;
        Ok(Typed::new(format!("[{}]", values.join(", ")), Type::list(Type::Any)))
    }

    fn object(
        &mut self,
        members: &'d hcl::edit::expr::Object,
        want: &Type<'d>,
        at: &Expression,
    ) -> Result<Typed<'d>, Stop> {
        let (mut fields, mut entries) = (Vec::new(), Vec::new());
        for (key, value) in members {
            let name = match key {
                ObjectKey::Ident(name) => name.as_str().to_owned(),
                ObjectKey::Expression(Expression::String(name)) if !name.contains('\n') => {
                    name.value().clone()
                }
                ObjectKey::Expression(Expression::Number(number)) => number.value().to_string(),
                ObjectKey::Expression(_) => return stop(Reason::Unsupported, key, "a key is computed"),
            };
            if let Type::Object(object) = want {
                let field = settable(object, &name, key)?;
                fields.push((field, self.expression(value.expr(), &Type::of_field(field))?));
            } else {
                let value = self
                    .expression(value.expr(), if let Type::Map(inner) = want { inner } else { &Type::Any })?;
                entries.push(format!("{} = {}", quoted(&name), self.certain(value)));
            }
        }
        Ok(match want {
            Type::Object(object) => Typed::new(braces(&self.members(object, fields, at)?), Type::Any),
            _ => Typed::new(braces(&entries), Type::Map(Type::Any.into())),
        })
    }
}

/// A literal, converted as Terraform would: `"5"` is a number where one is needed.
fn scalar<'d>(text: &str, written: Type<'d>, want: &Type<'d>, at: &Expression) -> Result<Typed<'d>, Stop> {
    let ty = if want.is_scalar() { want.clone() } else { written };
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
    let code = match ty {
        Type::Bool => [("true", "1"), ("false", "0")]
            .into_iter()
            .find(|(word, digit)| text == *word || (text == *digit && at.is_str()))
            .map(|(word, _)| word.to_owned()),
        Type::Number | Type::Integer => {
            text.parse::<i64>().ok().map(|whole| whole.to_string()).or(number.map(|it| it.to_string()))
        }
        _ => Some(quoted(text)),
    };
    code.map_or_else(
        || stop(Reason::Unfit, at, format!("{ty} is needed, not {text:?}")),
        |code| Ok(Typed::new(code, ty.clone())),
    )
}
