//! What a block sets, and from what. It holds for all the block's instances.

use std::collections::{BTreeMap, BTreeSet};

use hcl::expr::Expression;
use serde_json::Value as Json;

use super::Configuration;
use super::body::Body;
use super::trace::{Scope, Sources};

/// By name. What is null in every instance is not here.
pub type Outline = BTreeMap<String, Setting>;

/// An argument, or all the nested blocks of one name.
pub struct Setting {
    /// `false` if an instance may go without: the value can be null, or the blocks are all dynamic.
    pub is_certain: bool,
    /// The value, if it is spelled out. Blocks are a list of objects.
    pub constant: Option<Json>,
    pub sources: Sources,
    /// Its blocks or objects, if they are written out.
    pub nested: Option<Vec<Outline>>,
    /// Whether each of those stands for one element, in order.
    pub is_positional: bool,
}

impl Configuration {
    /// Of a resource block, or with `of_meta` of its meta-arguments.
    pub fn outline(&self, block: &str, of_meta: bool) -> Option<Outline> {
        let (module, resource) = self.locate(block)?;
        let body = if of_meta { &resource.meta } else { &resource.body };
        Some(outline(&Scope::new(self, module, &resource.meta), body))
    }

    /// Of a module's `provider` block for a provider's type, such as `aws`. Empty if there is no such block.
    pub fn provider_outline(&self, module: &str, type_name: &str, alias: Option<&str>) -> Outline {
        let Some(declared) = self.modules.get(module) else { return Outline::new() };
        let is_it = |(key, _): &(&String, &Body)| {
            let (name, its_alias) =
                key.split_once('.').map_or((key.as_str(), None), |(name, it)| (name, Some(it)));
            let source = declared.sources.get(name).and_then(|source| source.rsplit('/').next());
            its_alias == alias && source.unwrap_or(name).eq_ignore_ascii_case(type_name)
        };
        let found = declared.providers.iter().find(is_it);
        found.map(|(_, body)| outline(&Scope::new(self, module, body), body)).unwrap_or_default()
    }
}

fn outline(scope: &Scope<'_>, body: &Body) -> Outline {
    let arguments =
        body.arguments.iter().map(|(name, given)| (name.clone(), argument(scope, body, name, given)));
    let mut found: Outline = arguments.filter(|(_, setting)| setting.constant != Some(Json::Null)).collect();
    for name in body.blocks.iter().map(|block| &block.name).collect::<BTreeSet<_>>() {
        found.insert(name.clone(), blocks(scope, body, name));
    }
    found
}

fn argument(scope: &Scope<'_>, body: &Body, name: &str, given: &Expression) -> Setting {
    Setting {
        is_certain: !scope.may_be_null(given),
        constant: scope.constant(given),
        sources: scope.sources(given),
        nested: body.nested(name).map(|bodies| bodies.iter().map(|body| outline(scope, body)).collect()),
        is_positional: true,
    }
}

fn blocks(scope: &Scope<'_>, body: &Body, name: &str) -> Setting {
    let all: Vec<_> = body.blocks.iter().filter(|block| block.name == name).collect();
    let (mut sources, mut nested) = (Sources::default(), Vec::new());
    for block in &all {
        let mut scope: Scope<'_> = scope.clone();
        scope.iterated.extend(&block.for_each);
        scope.gather_body(&block.body, &mut sources);
        nested.push(outline(&scope, &block.body));
    }
    // JSON can have static blocks beside dynamic ones.
    let beside = body.arguments.get(name).map(|given| argument(scope, body, name, given));
    let is_positional = beside.is_none() && all.iter().all(|block| block.for_each.is_none());
    let is_certain =
        beside.as_ref().is_some_and(|it| it.is_certain) || all.iter().any(|block| block.for_each.is_none());
    if let Some(beside) = beside {
        sources.references.extend(beside.sources.references);
        nested.extend(beside.nested.into_iter().flatten());
    }
    let object = |outline: &Outline| -> Option<Json> {
        outline.iter().map(|(name, setting)| Some((name, setting.constant.clone()?))).collect()
    };
    let constant = nested.iter().map(object).collect::<Option<Json>>().filter(|_| is_positional);
    Setting { is_certain, constant, sources, nested: Some(nested), is_positional }
}
