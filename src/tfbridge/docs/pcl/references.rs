//! References. One to something that the example does not declare becomes a configuration value.

use hcl::edit::expr::{Expression, Traversal};

use super::scope::{Reason, Scope, Stop, stop};
use super::syntax::{braces, quoted};
use super::types::{Step, Type, Typed, step_into};
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::tokens;

impl<'d> Scope<'d> {
    pub fn reference(&mut self, traversal: &'d Traversal, want: &Type<'d>) -> Result<Typed<'d>, Stop> {
        let Some(steps) = traversal.operators.iter().map(|step| Step::of(step)).collect::<Option<Vec<_>>>()
        else {
            return stop(Reason::Unsupported, traversal, "it uses a splat or a computed index");
        };
        let Some(root) = traversal.expr.as_variable() else {
            let start = self.expression(&traversal.expr, &Type::Any)?;
            return follow(start, &steps, traversal);
        };
        let (kind, address) = match (root.as_str(), &steps[..]) {
            ("path", [_]) => return Ok(Typed::new(quoted("."), Type::String)),
            ("terraform", [Step::Key("workspace")]) => return Ok(Typed::new("stack()", Type::String)),
            ("count" | "each" | "self", _) => {
                return stop(Reason::Unsupported, traversal, format!("it uses `{}`", root.as_str()));
            }
            ("local", [Step::Key(name), rest @ ..]) if self.declared.locals.contains_key(name) => {
                return self.local(name, rest, want, traversal);
            }
            ("var", [Step::Key(name)]) => return self.variable(name, want, traversal),
            ("var" | "local" | "module", _) => {
                let label = &words(&steps);
                let key = format!("{} {label}", root.as_str());
                return self.config(Config { key, label, ..Config::default() }, want, traversal);
            }
            ("data", _) => (Kind::DataSource, steps),
            ("ephemeral", _) => (Kind::Ephemeral, steps),
            (tf_name, _) => (Kind::Resource, [vec![Step::Key(tf_name)], steps].concat()),
        };
        let [Step::Key(tf_name), Step::Key(label), rest @ ..] = &address[..] else {
            return stop(Reason::Unfit, traversal, "a reference needs a type and a name");
        };
        let Some(at) = self.node_at(kind, tf_name, label) else {
            let stem = tokens::stem(&self.package.prefix, tf_name);
            let is_plain = ["example", "test", "default", "main", "this"].contains(label);
            let label = if is_plain { stem } else { label };
            let key = format!("{kind} {}", words(&address));
            let label = &format!("{label}_{}", words(rest));
            return self.config(Config { key, label, ..Config::default() }, want, traversal);
        };
        if at == self.current {
            return stop(Reason::Unfit, traversal, format!("{tf_name}.{label} refers to itself"));
        }
        let (name, object) = (&self.node_names[at], self.declared.nodes[at].entity.object());
        match rest {
            [Step::Key("id")] if kind == Kind::Resource => Ok(Typed::new(format!("{name}.id"), Type::String)),
            _ => follow(Typed::new(name, Type::Object(object)), rest, traversal),
        }
    }

    /// Pages repeat a label for alternatives, so the nearest block above is meant, or else the first.
    pub fn node_at(&self, kind: Kind, tf_name: &str, label: &str) -> Option<usize> {
        let nodes = &self.declared.nodes;
        let is_it = |&at: &usize| {
            (nodes[at].entity.kind, &*nodes[at].entity.tf_name, nodes[at].label) == (kind, tf_name, label)
        };
        (0..self.current).rev().chain(self.current..nodes.len()).find(is_it)
    }

    /// A collection is written out where it is used, since the place decides the names inside it.
    fn local(
        &mut self,
        name: &str,
        rest: &[Step<'_>],
        want: &Type<'d>,
        at: &Traversal,
    ) -> Result<Typed<'d>, Stop> {
        let (key, mut hcl, mut rest) = (format!("local.{name}"), self.declared.locals[name], rest);
        while let Some(member) = rest.first().and_then(|step| member_of(hcl, step)) {
            (hcl, rest) = (member, &rest[1..]);
        }
        if !std::ptr::eq(hcl, self.declared.locals[name]) || hcl.is_array() || hcl.is_object() {
            let value = self.expression(hcl, if rest.is_empty() { want } else { &Type::Any })?;
            return follow(value, rest, at);
        }
        if !self.known.contains_key(&key) {
            let value = self.expression(hcl, if rest.is_empty() { want } else { &Type::Any })?;
            let own = self.named(name, &value.code);
            self.known.insert(key.clone(), Typed { code: own, ..value });
        }
        follow(self.known[&key].clone(), rest, at)
    }

    fn variable(&mut self, name: &str, want: &Type<'d>, at: &Traversal) -> Result<Typed<'d>, Stop> {
        let body = self.declared.variables.get(name).map(|block| &block.body);
        let setting = |key| {
            body.and_then(|body| body.get_attribute(key)).map(|it| &it.value).filter(|it| !it.is_null())
        };
        let declared = setting("type").and_then(Type::declared);
        match setting("default") {
            Some(default) if default.is_array() || default.is_object() => self.expression(default, want),
            default => {
                let is_secret = setting("sensitive").and_then(Expression::as_bool) == Some(true);
                let config = Config { key: format!("var {name}"), label: name, default, is_secret };
                self.config(config, declared.as_ref().unwrap_or(want), at)
            }
        }
    }

    /// Without a declared type, it has that of the place where it is first used.
    fn config(&mut self, config: Config<'_, 'd>, want: &Type<'d>, at: &Traversal) -> Result<Typed<'d>, Stop> {
        if let Some(known) = self.known.get(&config.key) {
            return Ok(known.clone());
        }
        let default = config.default.map(|default| self.expression(default, want)).transpose()?;
        let ty = match default.as_ref().map_or(want, |default| &default.ty) {
            Type::Any => Type::String,
            other => other.clone(),
        };
        let Some(declared) = ty.in_pcl() else {
            return stop(Reason::Unsupported, at, "an object comes from outside the example");
        };
        let name = self.names.claim(config.label, "Value");
        // With a default, the secret is on the page for all to see.
        let secret = config.is_secret.then(|| "secret = true".to_owned());
        let body = Vec::from_iter(default.map(|default| format!("default = {}", default.code)).or(secret));
        self.configs.push(format!("config {} {} {}", quoted(&name), quoted(&declared), braces(&body)));
        Ok(self.known.entry(config.key).or_insert(Typed::new(name, ty)).clone())
    }
}

#[derive(Default)]
struct Config<'l, 'd> {
    /// What tells it from the others.
    key: String,
    label: &'l str,
    default: Option<&'d Expression>,
    is_secret: bool,
}

fn follow<'d>(start: Typed<'d>, steps: &[Step<'_>], at: &Traversal) -> Result<Typed<'d>, Stop> {
    steps.iter().try_fold(start, |value, step| match value.ty {
        Type::Any => stop(Reason::Unsupported, at, "it looks into a value of no fixed type"),
        _ => step_into(value, step).or_else(|message| stop(Reason::Unfit, at, message)),
    })
}

fn member_of<'h>(hcl: &'h Expression, step: &Step<'_>) -> Option<&'h Expression> {
    match step {
        Step::Index(index) => hcl.as_array()?.get(*index),
        Step::Key(name) => {
            let is_named = |key: &hcl::edit::expr::ObjectKey| {
                key.as_ident().map(hcl::edit::Ident::as_str).or_else(|| key.as_expr()?.as_str()) == Some(name)
            };
            hcl.as_object()?.iter().find(|(key, _)| is_named(key)).map(|(_, value)| value.expr())
        }
    }
}

fn words(steps: &[Step<'_>]) -> String {
    let word = |step: &Step<'_>| match step {
        Step::Key(key) => Some((*key).to_owned()),
        Step::Index(index) => (*index > 0).then(|| index.to_string()),
    };
    steps.iter().filter_map(word).collect::<Vec<_>>().join("_")
}
