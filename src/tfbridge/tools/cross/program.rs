//! A Terraform JSON configuration as a Pulumi YAML program. What has no exact counterpart is refused.

use std::sync::Arc;

use serde_json::{Map, Value as Json, json};

use super::template::{self, Piece};
use super::translate::property;
use crate::shim::schema::Kind;
use crate::shim::value::Step;
use crate::tfbridge::mapping::{Details, Entity, Package};
use crate::tfbridge::pulumi::yaml::literal;

/// The name of the project and of its stack.
pub(super) const PROJECT: &str = "cross";
const PROVIDER: &str = "${provider}";

/// The top-level blocks that declare something, and the word that a reference to it starts with.
const DECLARATIONS: [(&str, Kind, &str); 4] = [
    ("resource", Kind::Resource, ""),
    ("data", Kind::DataSource, "data"),
    ("ephemeral", Kind::Ephemeral, "ephemeral"),
    ("action", Kind::Action, "action"),
];

type Translated<T> = Result<T, String>;

/// A program's name for something is its Terraform address with slashes, since a dot there means a property.
pub(super) fn address(name: &str) -> String {
    name.replace('/', ".")
}

pub(super) fn translate(package: &Package, config: &Json) -> Translated<Json> {
    let blocks = config.as_object().ok_or("expected an object of Terraform JSON")?;
    let known = ["//", "terraform", "provider", "import", "moved"]
        .into_iter()
        .chain(DECLARATIONS.map(|(block, ..)| block));
    if let Some(block) = blocks.keys().find(|block| !known.clone().any(|known| known == *block)) {
        return Err(format!(
            "`{block}` blocks are not supported; use provider, resource, data, ephemeral, action, import and moved"
        ));
    }
    let mut program = Program { package, resources: Map::new(), variables: Map::new(), unnamed: false };
    program.provider(&config["provider"]).map_err(|reason| format!("provider: {reason}"))?;
    for (block, kind, word) in DECLARATIONS {
        for (tf_name, named) in labelled(&config[block]) {
            for (label, body) in labelled(named) {
                let name = format!("{word}/{tf_name}/{label}").trim_start_matches('/').to_owned();
                program
                    .declare(kind, tf_name, &name, body)
                    .map_err(|reason| format!("{}: {reason}", address(&name)))?;
            }
        }
    }
    for import in each(&config["import"]) {
        program.import(import).map_err(|reason| format!("import: {reason}"))?;
    }
    for moved in each(&config["moved"]) {
        program.moved(moved).map_err(|reason| format!("moved: {reason}"))?;
    }
    // Terraform runs an action only when a resource sets it off.
    program.resources.retain(|_, resource| {
        resource["options"].get("provider").is_some() || resource.get("options").is_none()
    });
    // Terraform makes up no names. But without them the engine always deletes first, so they go only if need be.
    let naming = if program.unnamed { "disabled" } else { "default" };
    Ok(json!({
        "name": PROJECT,
        "runtime": "yaml",
        "config": { "pulumi:autonaming": { "value": { "mode": naming } } },
        "variables": program.variables,
        "resources": program.resources,
    }))
}

/// Wherever Terraform's JSON has a block, it may have a list of them.
pub(super) fn each(json: &Json) -> &[Json] {
    match json {
        Json::Array(items) => items,
        Json::Null => &[],
        one => std::slice::from_ref(one),
    }
}

pub(super) fn labelled(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    each(json).iter().filter_map(Json::as_object).flatten().filter(|(label, _)| *label != "//")
}

struct Program<'a> {
    package: &'a Package,
    resources: Map<String, Json>,
    variables: Map<String, Json>,
    /// A resource leaves out the name that the bridge would make up.
    unnamed: bool,
}

impl Program<'_> {
    fn entity(&self, kind: Kind, tf_name: &str) -> Translated<Arc<Entity>> {
        let entry =
            self.package.by_name(kind, tf_name).ok_or(format!("the provider has no {kind} {tf_name}"))?;
        self.package.entity(entry).map_err(|error| error.to_string())
    }

    fn properties(&self, entity: &Entity, body: &Json) -> Translated<Json> {
        let properties = property(&entity.shape, body, &|text| self.template(text));
        properties
            .map(|found| if found.is_null() { json!({}) } else { found })
            .map_err(|error| error.to_string())
    }

    fn provider(&mut self, block: &Json) -> Translated<()> {
        let prefix = &self.package.prefix;
        if labelled(block).any(|(name, _)| name != prefix) {
            return Err(format!("only `{prefix}` can be configured"));
        }
        let body = labelled(block).next().map_or(&Json::Null, |(_, body)| body);
        if body.to_string().replace("$${", "").contains("${") {
            return Err("settings cannot refer to anything, since they are needed to destroy it".into());
        }
        let settings = &self.package.settings;
        let provider = json!({ "type": settings.token, "properties": self.properties(settings, body)? });
        self.resources.insert("provider".into(), provider);
        Ok(())
    }

    fn declare(&mut self, kind: Kind, tf_name: &str, name: &str, body: &Json) -> Translated<()> {
        let entity = self.entity(kind, tf_name)?;
        let mut body: Map<_, _> = labelled(body).map(|(key, member)| (key.clone(), member.clone())).collect();
        let mut options = json!({ "provider": PROVIDER });
        for dependency in each(&body.shift_remove("depends_on").unwrap_or_default()) {
            push(&mut options["dependsOn"], self.template(&format!("${{{}}}", bare(dependency)))?);
        }
        if let Details::Action { triggers } = &entity.details {
            let properties = self.properties(&entity, &body.shift_remove("config").unwrap_or_default())?;
            let action = self.resources.entry(name).or_insert(json!({ "options": {} }));
            action["type"] = entity.token.as_str().into();
            let triggers = entity.object().by_terraform_name(triggers);
            let watched = std::mem::replace(&mut action["properties"], properties);
            action["properties"][triggers.map_or("", |field| &field.name)] = watched;
            return Ok(());
        }
        let lifecycle = body.shift_remove("lifecycle").unwrap_or_default();
        let properties = self.properties(&entity, &body.into())?;
        if kind != Kind::Resource {
            let invoke = json!({ "function": entity.token, "arguments": properties, "options": options });
            self.variables.insert(name.into(), json!({ "fn::invoke": invoke }));
            return Ok(());
        }
        self.unnamed |= entity.auto_named().is_some_and(|field| properties.get(&field.name).is_none());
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
                "action_trigger" => {
                    each(setting).iter().try_for_each(|it| self.trigger(name, &properties, it))?;
                }
                _ => return Err(format!("lifecycle.{rule} is not supported")),
            }
        }
        let resource = json!({ "type": entity.token, "properties": properties, "options": options });
        self.resources.insert(name.into(), resource);
        Ok(())
    }

    /// An action is a resource that comes after this one, and runs again when this one's arguments change.
    /// Its own declaration follows, and moves what it watches into its triggers.
    fn trigger(&mut self, resource: &str, properties: &Json, trigger: &Json) -> Translated<()> {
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
            let options = json!({ "provider": PROVIDER, "dependsOn": [format!("${{{resource}}}")] });
            self.resources
                .insert(bare(action).replace('.', "/"), json!({ "properties": watched, "options": options }));
        }
        Ok(())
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
        let token = &self.entity(Kind::Resource, tf_name)?.token;
        let urn = format!("urn:pulumi:{PROJECT}::{PROJECT}::{token}::{tf_name}/{label}");
        push(&mut self.options_of_target(moved)?["aliases"], urn);
        Ok(())
    }

    /// Those of the resource that an `import` or a `moved` block leads to.
    fn options_of_target(&mut self, block: &Json) -> Translated<&mut Json> {
        let resource = self.resources.get_mut(&bare(&block["to"]).replace('.', "/"));
        Ok(&mut resource.ok_or("`to` must name a resource of this step")?["options"])
    }

    /// Errors do not quote the text, which may be secret.
    fn template(&self, text: &str) -> Translated<String> {
        let pieces = template::pieces(text)
            .ok_or("a template may hold only references, such as ${random_pet.a.id}")?;
        let piece = |piece| match piece {
            Piece::Text(text) => Ok(literal(&text)),
            Piece::Reference(path) => self.reference(&path),
        };
        pieces.into_iter().map(piece).collect()
    }

    fn reference(&self, path: &[Step]) -> Translated<String> {
        let starts_with = |word: &str| path.first() == Some(&word.into());
        let (_, kind, word) =
            DECLARATIONS.into_iter().find(|(.., word)| starts_with(word)).unwrap_or(DECLARATIONS[0]);
        let [Step::Key(tf_name), Step::Key(label), inside @ ..] = &path[usize::from(!word.is_empty())..]
        else {
            return Err("a reference must start with a type and a name".into());
        };
        let name = format!("{word}/{tf_name}/{label}");
        let inside = self.entity(kind, tf_name)?.shape.pulumi_path(inside).to_string();
        Ok(format!("${{{}}}", format!("{name}.{inside}").trim_start_matches('/').trim_end_matches('.')))
    }
}

fn push(list: &mut Json, item: String) {
    *list = each(list).iter().cloned().chain([item.into()]).collect();
}

/// A reference where Terraform wants one without `${}`, which some generators add all the same.
pub(super) fn bare(reference: &Json) -> &str {
    reference.as_str().unwrap_or_default().trim_start_matches("${").trim_end_matches('}')
}
