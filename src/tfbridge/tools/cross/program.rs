//! A flat step as a Pulumi YAML program. What has no exact counterpart is refused.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value as Json, json};

use super::flat::{self, DECLARATIONS, Declaration, Graph, LATE, bare, each, labelled, push};
use super::late::Resolver;
use super::template::{self, Piece};
use super::translate::property;
use crate::shim::schema::Kind;
use crate::shim::value::Step;
use crate::tfbridge::mapping::{Details, Entity, Package, Shape};
use crate::tfbridge::pulumi::yaml::literal;

/// The name of the project and of its stack.
pub(super) const PROJECT: &str = "cross";
const PROVIDER: &str = "provider";
/// The engine reads this text as an unknown.
const UNKNOWN_TEXT: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

type Translated<T> = Result<T, String>;

pub(super) struct Translation {
    pub project: Json,
    pub program: Json,
}

/// A program's name for something is its Terraform address with slashes, since a dot there means a property.
pub(super) fn address(name: &str) -> String {
    name.replace('/', ".")
}

fn name(address: &str) -> String {
    address.replace('.', "/")
}

/// `unknown` has the addresses whose results the program must not know: those that Terraform's plan does not.
pub(super) fn translate(
    package: &Package,
    config: &Json,
    unknown: &BTreeSet<String>,
) -> Translated<Translation> {
    let blocks = config.as_object().ok_or("expected an object of Terraform JSON")?;
    let known = ["//", "terraform", "provider", "import", "moved", "output"]
        .into_iter()
        .chain(DECLARATIONS.map(|(block, ..)| block));
    if let Some(block) = blocks.keys().find(|block| !known.clone().any(|known| known == *block)) {
        return Err(format!(
            "`{block}` blocks are not supported in a flat step; give the configuration's folder instead"
        ));
    }
    let graph = Graph::of(config);
    let creates_first =
        |it: &Declaration<'_>| flat::rule(it.body, "create_before_destroy").any(|it| *it == true);
    let lasting: Vec<_> = flat::declarations(config).filter(creates_first).map(|it| it.address).collect();
    let mut program = Program {
        package,
        graph: &graph,
        late: Resolver::new(config, unknown),
        create_first: graph.ancestors(lasting.iter().map(String::as_str)),
        resources: Map::new(),
        variables: Map::new(),
        unnamed: Map::new(),
    };
    program.providers(&config["provider"]).map_err(|reason| format!("provider: {reason}"))?;
    for it in
        flat::declarations(config).filter(|it| it.kind == Kind::Resource || !unknown.contains(&it.address))
    {
        program.declare(&it).map_err(|reason| format!("{}: {reason}", it.address))?;
    }
    for (label, body) in labelled(&config["output"]) {
        program.output(label, body).map_err(|reason| format!("output.{label}: {reason}"))?;
    }
    for import in each(&config["import"]) {
        program.import(import).map_err(|reason| format!("import: {reason}"))?;
    }
    for moved in each(&config["moved"]) {
        program.moved(moved).map_err(|reason| format!("moved: {reason}"))?;
    }
    // Terraform runs an action only when a resource sets it off.
    program
        .resources
        .retain(|name, it| !name.starts_with("action/") || it["options"].get("dependsOn").is_some());
    // Terraform makes up no names. But without them the engine always deletes first, so they go only if need be.
    let naming =
        json!({ "mode": "default", "providers": { &package.name: { "resources": program.unnamed } } });
    Ok(Translation {
        project: json!({ "name": PROJECT, "runtime": "yaml", "config": { "pulumi:autonaming": { "value": naming } } }),
        program: json!({ "variables": program.variables, "resources": program.resources }),
    })
}

struct Program<'a> {
    package: &'a Package,
    graph: &'a Graph,
    late: Resolver<'a>,
    /// The resources to which Terraform passes `create_before_destroy` on.
    create_first: BTreeSet<&'a str>,
    resources: Map<String, Json>,
    variables: Map<String, Json>,
    /// The naming of each type of which a resource leaves out the name that the bridge would make up.
    unnamed: Map<String, Json>,
}

impl Program<'_> {
    fn entity(&self, kind: Kind, tf_name: &str) -> Translated<Arc<Entity>> {
        let entry =
            self.package.by_name(kind, tf_name).ok_or(format!("the provider has no {kind} {tf_name}"))?;
        self.package.entity(entry).map_err(|error| error.to_string())
    }

    fn properties(&mut self, entity: &Entity, body: &Json) -> Translated<Json> {
        let (body, this) = (self.late.resolve(body), std::cell::RefCell::new(self));
        let properties = property(&entity.shape, &body, &|text| this.borrow_mut().template(text));
        properties
            .map(|found| if found.is_null() { json!({}) } else { found })
            .map_err(|error| error.to_string())
    }

    fn providers(&mut self, block: &Json) -> Translated<()> {
        let package = self.package;
        if labelled(block).any(|(name, _)| *name != package.prefix) {
            return Err(format!("only `{}` can be configured", package.prefix));
        }
        for body in labelled(block).flat_map(|(_, bodies)| each(bodies)) {
            if body.to_string().replace("$${", "").contains("${") {
                return Err("settings cannot refer to anything, since they are needed to destroy it".into());
            }
            let mut body = merged(body);
            let alias = body.shift_remove("alias");
            let name = alias.map_or(PROVIDER.into(), |alias| format!("{PROVIDER}/{}", bare(&alias)));
            let properties = self.properties(&package.settings, &body.into())?;
            self.resources.insert(name, json!({ "type": package.settings.token, "properties": properties }));
        }
        Ok(())
    }

    /// A reference to the provider that the argument `provider` names. The default one needs no block.
    fn provider(&mut self, chosen: Option<&Json>) -> Translated<String> {
        let Some((_, alias)) = chosen.and_then(|chosen| bare(chosen).split_once('.')) else {
            self.resources.entry(PROVIDER).or_insert(json!({ "type": self.package.settings.token }));
            return Ok(format!("${{{PROVIDER}}}"));
        };
        let name = format!("{PROVIDER}/{alias}");
        let is_declared = self.resources.contains_key(&name);
        is_declared.then(|| format!("${{{name}}}")).ok_or(format!("no provider has the alias {alias}"))
    }

    fn declare(&mut self, declared: &Declaration<'_>) -> Translated<()> {
        let Declaration { kind, tf_name, address, body } = declared;
        let parents: Vec<_> = self.graph.parents(address).into_iter().map(name).collect();
        let depends_on: Vec<_> = parents.iter().map(|parent| format!("${{{parent}}}")).collect();
        if (*kind, *tf_name) == (Kind::Resource, LATE) {
            let mut triggers = flat::rule(body, "action_trigger");
            return triggers.try_for_each(|trigger| self.trigger(&depends_on, &Json::Null, trigger));
        }
        let (entity, mut body) = (self.entity(*kind, tf_name)?, merged(body));
        let mut options = json!({ "provider": self.provider(body.shift_remove("provider").as_ref())? });
        if body.shift_remove("depends_on").is_some() && *kind != Kind::Action {
            options["dependsOn"] = depends_on.into();
        }
        if let Details::Action { triggers } = &entity.details {
            let properties = self.properties(&entity, &body.shift_remove("config").unwrap_or_default())?;
            let action = self.resources.entry(name(address)).or_insert(json!({}));
            action["type"] = entity.token.as_str().into();
            action["options"]["provider"] = options["provider"].take();
            let triggers = entity.object().by_terraform_name(triggers);
            let watched = std::mem::replace(&mut action["properties"], properties);
            action["properties"][triggers.map_or("", |field| &field.name)] = watched;
            return Ok(());
        }
        let lifecycle = body.shift_remove("lifecycle").unwrap_or_default();
        let mut properties = self.properties(&entity, &body.into())?;
        if *kind != Kind::Resource {
            wait_for(&parents, &entity, &mut properties);
            let invoke = json!({ "function": entity.token, "arguments": properties, "options": options });
            self.variables.insert(name(address), json!({ "fn::invoke": invoke }));
            return Ok(());
        }
        if entity.auto_named().is_some_and(|field| properties.get(&field.name).is_none()) {
            self.unnamed.insert(entity.token.clone(), json!({ "mode": "disabled" }));
        }
        for (rule, setting) in labelled(&lifecycle) {
            match rule.as_str() {
                "create_before_destroy" => options["deleteBeforeReplace"] = (*setting != true).into(),
                "ignore_changes" if *setting == "all" => options["ignoreChanges"] = json!(["*"]),
                "ignore_changes" => {
                    for ignored in each(setting) {
                        let path = template::path(bare(ignored)).ok_or("ignore_changes takes only paths")?;
                        push(&mut options["ignoreChanges"], entity.shape.pulumi_path(&path).to_string());
                    }
                }
                "replace_triggered_by" => {
                    let inputs = each(setting).iter().map(|it| self.late.input(bare(it)).cloned());
                    let inputs = inputs.collect::<Option<Json>>();
                    let inputs = inputs.ok_or("replace_triggered_by can name only a terraform_data")?;
                    options["replacementTrigger"] = self.template(&inputs.to_string())?.into();
                    // The engine asks the bridge nothing about such a replacement, and would create first.
                    options["deleteBeforeReplace"] = (options["deleteBeforeReplace"] != false).into();
                }
                "action_trigger" => {
                    let after = [format!("${{{}}}", name(address))];
                    each(setting).iter().try_for_each(|it| self.trigger(&after, &properties, it))?;
                }
                _ => return Err(format!("lifecycle.{rule} is not supported")),
            }
        }
        if self.create_first.contains(address.as_str()) {
            options["deleteBeforeReplace"] = false.into();
        }
        let resource = json!({ "type": entity.token, "properties": properties, "options": options });
        self.resources.insert(name(address), resource);
        Ok(())
    }

    /// An action is a resource that comes after others, and runs again when what it watches changes.
    /// Its own declaration follows, and moves that into its triggers.
    fn trigger(&mut self, after: &[String], properties: &Json, trigger: &Json) -> Translated<()> {
        let events: Vec<_> = each(&trigger["events"]).iter().map(bare).collect();
        let watched =
            match (events.as_slice(), trigger.get("condition")) {
                (["after_create"], None) => &Json::Null,
                (["after_create", "after_update"], None) => properties,
                _ => return Err(
                    "an action can run on [after_create] or [after_create, after_update], with no condition"
                        .into(),
                ),
            };
        for action in each(&trigger["actions"]) {
            let resource = json!({ "properties": watched, "options": { "dependsOn": after } });
            self.resources.insert(name(bare(action)), resource);
        }
        Ok(())
    }

    /// An output tells the provider nothing, unless it calls one of its functions.
    fn output(&mut self, label: &str, body: &Json) -> Translated<()> {
        if !body.to_string().contains("provider::") {
            return Ok(());
        }
        let call = flat::members(body, "value").next().and_then(Json::as_str).and_then(template::call);
        let (function, values) =
            call.ok_or("a provider's function must stand alone, and take only values")?;
        let entity = self.entity(Kind::Function, &function)?;
        let (mut values, mut arguments) = (values.into_iter(), Map::new());
        if let Details::Function(signature) = &entity.details {
            for (index, parameter) in signature.order.iter().enumerate() {
                let takes_the_rest = signature.variadic && index + 1 == signature.order.len();
                let value = if takes_the_rest { Some(values.by_ref().collect()) } else { values.next() };
                arguments.insert(parameter.to_string(), value.unwrap_or_default());
            }
        }
        let arguments = property(&entity.shape, &arguments.into(), &|text| Ok(literal(text)));
        let invoke = json!({
            "function": entity.token,
            "arguments": arguments.map_err(|error| error.to_string())?,
            "options": { "provider": self.any_provider()? },
        });
        self.variables.insert(format!("output/{label}"), json!({ "fn::invoke": invoke }));
        Ok(())
    }

    /// A function needs no settings, but Pulumi calls it through a provider that has them.
    fn any_provider(&mut self) -> Translated<String> {
        let first = self.resources.keys().find(|name| name.split('/').next() == Some(PROVIDER));
        first.map(|name| format!("${{{name}}}")).map_or_else(|| self.provider(None), Ok)
    }

    fn import(&mut self, import: &Json) -> Translated<()> {
        let id = match (&import["id"], &import["identity"]) {
            (Json::String(id), _) => self.template(id)?,
            (_, identity @ Json::Object(_)) => self.template(&identity.to_string())?,
            _ => return Err("give an `id` or an `identity`".into()),
        };
        self.options_of_target(import)?["import"] = id.into();
        Ok(())
    }

    fn moved(&mut self, moved: &Json) -> Translated<()> {
        let from = template::path(bare(&moved["from"])).unwrap_or_default();
        let [Step::Key(tf_name), Step::Key(label)] = from.as_slice() else {
            return Err("`from` must be a type and a name".into());
        };
        let token = self.entity(Kind::Resource, tf_name)?.token.clone();
        let urn = format!("urn:pulumi:{PROJECT}::{PROJECT}::{token}::{tf_name}/{label}");
        push(&mut self.options_of_target(moved)?["aliases"], urn);
        Ok(())
    }

    /// Those of the resource that an `import` or a `moved` block leads to.
    fn options_of_target(&mut self, block: &Json) -> Translated<&mut Json> {
        let resource = self.resources.get_mut(&name(bare(&block["to"])));
        Ok(&mut resource.ok_or("`to` must name a resource of this step")?["options"])
    }

    /// Errors do not quote the text, which may be secret.
    fn template(&mut self, text: &str) -> Translated<String> {
        let pieces = template::pieces(text).ok_or(
            "a template may hold only references, such as ${random_pet.a.id}; for more, give the configuration's folder",
        )?;
        let is_text = pieces.len() > 1;
        let piece = |piece| match piece {
            Piece::Text(text) => Ok(literal(&text)),
            Piece::Reference(path) => self.reference(&path, is_text),
        };
        pieces.into_iter().map(piece).collect()
    }

    fn reference(&mut self, path: &[Step], is_in_text: bool) -> Translated<String> {
        if path == ["unknown".into()] {
            // Its output has any type, which the text itself has not.
            let stash = json!({ "type": "pulumi:index:Stash", "properties": { "input": UNKNOWN_TEXT } });
            self.resources.insert("unknown".into(), stash);
            return Ok("${unknown.output}".into());
        }
        let (address, inside) = flat::target(path).ok_or("a reference must start with a type and a name")?;
        let (kind, tf_name) = flat::split(&address);
        let shape = &self.entity(kind, tf_name)?.shape;
        let reference = format!("{}.{}", name(&address), shape.pulumi_path(inside));
        let reference = format!("${{{}}}", reference.trim_end_matches('.'));
        let target = inside.iter().fold(shape, |shape, step| shape.child(step).0);
        if is_in_text && matches!(target, Shape::Number | Shape::Integer) {
            // The host would write a million as 1e+06.
            let digits = format!("digits/{}", self.variables.len());
            self.variables.insert(digits.clone(), json!({ "fn::toJSON": reference }));
            return Ok(format!("${{{digits}}}"));
        }
        Ok(reference)
    }
}

/// The host calls a function once its arguments are there, whatever `dependsOn` says. So one of them waits.
fn wait_for(parents: &[String], entity: &Entity, arguments: &mut Json) {
    let mut fields = entity.object().visible().filter(|field| field.presence.is_configurable());
    if let (Some(field), false) = (fields.next(), parents.is_empty()) {
        let done: Vec<_> = parents.iter().map(|parent| format!("${{{parent}.urn}}")).collect();
        let both = json!([[arguments[&field.name].take()], done]);
        arguments[&field.name] = json!({ "fn::select": [0, { "fn::select": [0, both] }] });
    }
}

fn merged(body: &Json) -> Map<String, Json> {
    labelled(body).map(|(key, member)| (key.clone(), member.clone())).collect()
}
