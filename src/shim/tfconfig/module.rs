//! The declarations of one module, put together from its files.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use hcl::expr::Expression;

use super::body::Body;
use super::rules::Lifecycle;

/// What a resource block says to Terraform, and not to the provider.
const META: [&str; 6] = ["count", "for_each", "provider", "depends_on", "provisioner", "connection"];

#[derive(Default)]
pub struct Module {
    /// By `TYPE.NAME`, `data.TYPE.NAME` or `ephemeral.TYPE.NAME`.
    pub resources: BTreeMap<String, Resource>,
    /// The `module` blocks, by name.
    pub calls: BTreeMap<String, Body>,
    /// By `NAME` or `NAME.ALIAS`, and without the `alias` argument.
    pub providers: BTreeMap<String, Body>,
    /// The `source` of each entry of `required_providers` that has one, by the provider's local name.
    pub sources: BTreeMap<String, String>,
    pub variables: BTreeMap<String, Body>,
    pub outputs: BTreeMap<String, Body>,
    pub locals: BTreeMap<String, Expression>,
}

#[derive(Default)]
pub struct Resource {
    /// What goes to the provider.
    pub body: Body,
    /// `count`, `for_each`, `provider`, `depends_on`, `provisioner` and `connection`.
    pub meta: Body,
    pub lifecycle: Lifecycle,
}

impl Resource {
    fn update(&mut self, mut body: Body) -> Result<(), &'static str> {
        let lifecycle = body.take(&["lifecycle"]).nested("lifecycle").ok_or("lifecycle must be a block")?;
        lifecycle.iter().try_for_each(|block| self.lifecycle.update(block))?;
        self.meta.override_with(body.take(&META));
        // The block `_` holds the arguments that have the name of a meta-argument.
        let escaped = body.take(&["_"]).nested("_").unwrap_or_default();
        std::iter::once(body).chain(escaped).for_each(|body| self.body.override_with(body));
        Ok(())
    }
}

impl Module {
    /// Adds a file's declarations. Override files come after all others.
    pub(super) fn add(&mut self, file: &Body, is_override: bool) -> Result<(), String> {
        let blocks = |body: &Body, name: &str, labels| {
            let needs = ["no label", "one label", "two labels"][labels];
            body.labelled(name, labels).ok_or_else(|| format!("each `{name}` must be a block with {needs}"))
        };
        let checks = blocks(file, "check", 1)?;
        let kinds = [(file, "resource", ""), (file, "data", "data."), (file, "ephemeral", "ephemeral.")];
        for (scope, kind, prefix) in kinds.into_iter().chain(checks.iter().map(|it| (&it.1, "data", "data.")))
        {
            for (labels, body) in blocks(scope, kind, 2)? {
                let address = format!("{prefix}{}", labels.join("."));
                let resource = declare(&mut self.resources, kind, &address, is_override)?;
                resource.update(body).map_err(|reason| format!("{address}: {reason}"))?;
            }
        }
        for (kind, known) in
            [("module", &mut self.calls), ("variable", &mut self.variables), ("output", &mut self.outputs)]
        {
            for (labels, body) in blocks(file, kind, 1)? {
                declare(known, kind, &labels[0], is_override)?.override_with(body);
            }
        }
        for (mut labels, mut body) in blocks(file, "provider", 1)? {
            labels.extend(body.take(&["alias"]).text("alias").map(str::to_owned));
            declare(&mut self.providers, "provider", &labels.join("."), is_override)?.override_with(body);
        }
        self.locals.extend(blocks(file, "locals", 0)?.into_iter().flat_map(|(_, body)| body.arguments));
        for (_, settings) in blocks(file, "terraform", 0)? {
            for (_, required) in blocks(&settings, "required_providers", 0)? {
                let source = |name: &String| {
                    Some((name.clone(), required.nested(name)?.first()?.text("source")?.to_owned()))
                };
                self.sources.extend(required.arguments.keys().filter_map(source));
            }
        }
        Ok(())
    }
}

fn declare<'a, T: Default>(
    known: &'a mut BTreeMap<String, T>,
    kind: &str,
    name: &str,
    is_override: bool,
) -> Result<&'a mut T, String> {
    match known.entry(name.to_owned()) {
        Entry::Occupied(_) if !is_override => Err(format!("the {kind} block {name} is declared twice")),
        entry => Ok(entry.or_default()),
    }
}
