//! From the objects of a state to the resources of a stack and of a program, one by one in their order.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use serde_json::json;

use super::chosen::{Addresses, ChosenNames};
use super::current::{self, Current};
use super::links::Links;
use super::notes::Notes;
use super::order::Order;
use super::packages::Packages;
use super::program::{Node, NodeKind, Program, Site};
use super::providers::Providers;
use super::stack::Stack;
use super::written::Written;
use super::{Migrated, names, secrets, sensitive};
use crate::shim::diagnostics::Diagnostics;
use crate::shim::provider::Origin;
use crate::shim::tfconfig::Configuration;
use crate::shim::tfstate::{Module, Object, Output};
use crate::shim::value::Number;
use crate::tfbridge::importer::{Derived, Evidence, Importer};
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::convert::SecretMatcher;
use crate::tfbridge::mapping::names::{camel_case, upper_first};
use crate::tfbridge::pulumi::deployment;
use crate::tfbridge::pulumi::property::{Property, exported};
use crate::tfbridge::resource::state::{self, History, Marks, Record};
use crate::tfbridge::schema::Language;

const LEFT: &str = "left to the provider; set those that a new one would need";
const PINNED: &str = "set, since no plan could be made; take out those that another resource manages";

/// What a translation reads.
pub(super) struct Material<'a> {
    pub objects: &'a [Object],
    pub packages: &'a Packages,
    pub providers: &'a mut Providers,
    pub configuration: Option<&'a Configuration>,
    pub names: &'a ChosenNames,
    /// Knows the secrets of the whole file.
    pub matcher: Arc<SecretMatcher>,
    /// Whether the program is to be written, and not only to give the references.
    pub has_program: bool,
    pub has_components: bool,
}

/// What it adds to.
pub(super) struct Target<'a> {
    pub stack: Stack<'a>,
    pub program: Program,
    pub addresses: Addresses,
    pub notes: Notes,
}

pub(super) struct Translation<'a, 'b> {
    material: Material<'a>,
    target: &'a mut Target<'b>,
    order: Order<'a>,
    links: Links<'a>,
    urns: Vec<String>,
    /// The URN and the node of each.
    components: HashMap<Module, (String, usize)>,
    /// That of the last block. Its instances come one after the other.
    written: Option<(String, Rc<Written>)>,
    /// The Terraform address, Pulumi type and Pulumi name of each object.
    pub resources: Vec<[String; 3]>,
    /// Whether a resource does without a name that Pulumi would make up for its replacement.
    pub has_unnamed: bool,
}

impl<'a, 'b> Translation<'a, 'b> {
    pub(super) async fn run(material: Material<'a>, target: &'a mut Target<'b>) -> Migrated<Self> {
        let objects = material.objects;
        let mut this = Self {
            material,
            target,
            order: Order::new(objects),
            links: Links::new(objects),
            urns: vec![String::new(); objects.len()],
            components: HashMap::new(),
            written: None,
            resources: Vec::new(),
            has_unnamed: false,
        };
        for position in std::mem::take(&mut this.order.sequence) {
            // All else runs to its end at once, and Ctrl-C is to be noticed.
            tokio::task::yield_now().await;
            this.add(position).await?;
        }
        Ok(this)
    }

    async fn add(&mut self, position: usize) -> Migrated<()> {
        let Material { objects, packages, names: chosen, .. } = self.material;
        let (object, block) = (&objects[position], self.order.block(position).to_owned());
        let package = packages.serving(object)?;
        self.material.providers.count(packages, package, &object.provider).await?;
        let current = current::read(object, &packages.all[package]).await?;
        let (entity, is_current) = (&current.entity, object.deposed.is_none());
        let written = match self.written.take().filter(|(last, _)| *last == block) {
            Some((_, written)) => written,
            None => Rc::new(Written::of(self.material.configuration, &block, entity)),
        };
        self.written = Some((block.clone(), written.clone()));
        let stand_in = || deployment::digest(&format!("{}{:?}", object.address, object.deposed), 16);
        let id = state::id_of(entity, &current.value).unwrap_or_else(stand_in);
        let mut derived = Derived { inputs: [].into(), ..Derived::default() };
        if is_current {
            derived = self.derive(position, package, &current, &written, &id).await?;
        }
        let outputs = self.outputs(object, &current, &id, &mut derived);

        let name = chosen.of_resource(&object.address);
        let provider = self.material.providers.of(package, &object.provider);
        let (provider, provider_node) = (provider.reference.clone(), provider.node);
        let parent = self.component(&object.address.module)?;
        let parent_urn = parent.as_ref().map(|(urn, _)| urn.as_str());
        self.urns[position] = self.target.stack.urn(parent_urn, &entity.token, &name);
        for alias in &entity.rules.aliases {
            self.target.stack.require_free(&self.target.stack.urn(parent_urn, alias, &name))?;
        }
        self.target.addresses.add(&entity.token, &name, &names::of_resource(&object.address));
        let mut node = Node {
            token: entity.token.clone(),
            name: name.clone(),
            parent: parent.as_ref().map(|(_, node)| *node),
            provider: provider_node,
            protect: written.protect && is_current,
            creates_first: object.create_before_destroy,
            ..Node::default()
        };
        let references = self.express(position, &current, &written, &mut derived, &mut node);
        let referred: BTreeSet<usize> = references.values().flatten().copied().collect();
        let needs = self.order.dependencies(position, &referred, |block| written.waits_for.contains(block));
        derived.notes.extend(
            needs.indirect.map(|block| format!("waits for {block} by way of its block's first instance")),
        );

        let urns =
            |positions: &BTreeSet<usize>| positions.iter().map(|&it| &self.urns[it]).collect::<Vec<_>>();
        self.target.stack.add(&json!({
            "urn": self.urns[position],
            "custom": true,
            "delete": !is_current,
            "id": id,
            "type": entity.token,
            "inputs": exported::write(&derived.inputs),
            "outputs": exported::write(&outputs),
            "parent": parent.map_or_else(|| self.target.stack.root_urn(), |(urn, _)| urn),
            "protect": node.protect,
            "dependencies": urns(&needs.positions),
            // By these the engine finds the dependents to delete before a replacement.
            "propertyDependencies": references.iter().map(|(input, it)| (input, urns(it))).collect::<BTreeMap<_, _>>(),
            "provider": provider,
        }))?;
        if is_current {
            let program = &mut self.target.program;
            node.depends_on =
                needs.positions.difference(&referred).map(|other| program.node_of[other]).collect();
            let node = program.add(node);
            program.node_of.insert(position, node);
            self.links.offer(position, entity, &id, &outputs);
            self.has_unnamed |=
                entity.auto_named().is_some_and(|name| derived.inputs.get(&name.name).is_null());
            derived.notes.extend_from_slice(&written.notes);
        }
        self.report(object, &entity.token, name, derived);
        Ok(())
    }

    async fn derive(
        &self,
        position: usize,
        package: usize,
        current: &Current<'_>,
        written: &Written,
        id: &str,
    ) -> Migrated<Derived> {
        let Current { entity, resource, stored, value, marked } = current;
        let (object, reach) =
            (&self.material.objects[position], self.links.reach(&self.order, Some(position)));
        let (mut planner, mut validator) = (None, None);
        // No plan starts from a tainted object.
        if let Some(loaded) =
            self.material.providers.planner(package, &object.provider).filter(|_| !object.tainted)
        {
            let (_, resource) = current::resource(loaded, object)?;
            let prior = resource.load(stored.clone(), &mut Diagnostics::default()).await;
            planner = prior.ok().map(|prior| (resource, prior));
            // The package's own process is never renewed, so it gets no call that this one can take.
            validator = Some(current::resource(loaded, object)?.1);
        }
        let evidence = Evidence {
            outline: written.outline.as_ref(),
            ignored: written.patterns.clone(),
            is_name: &|text| text == id || reach.whole(text, true, None).is_some(),
            planner,
        };
        let redactor = &self.material.packages.all[package].loaded.redactor;
        let resource = validator.as_ref().unwrap_or(resource);
        let mut derived = Importer { entity, resource, redactor }.for_program(value, evidence).await;
        sensitive::mark(&entity.shape, &object.sensitive, &mut derived.inputs);
        let copies = secrets::hide_copies(entity, marked, &self.material.matcher, &mut derived.inputs);
        derived.notes.extend(copies.iter().map(|name| secrets::copy_note(name)));
        if self.target.program.language == Language::Go {
            // The generated code passes such a value as one output.
            entity.shape.each_field(&mut derived.inputs, &mut |field, input| {
                if matches!(field.shape, Shape::Dynamic) && input.has_secret() {
                    *input = std::mem::take(input).secret();
                }
            });
        }
        Ok(derived)
    }

    fn outputs(&self, object: &Object, current: &Current<'_>, id: &str, derived: &mut Derived) -> Property {
        let Current { entity, stored, value, marked, .. } = current;
        let origin = Origin { provider: object.provider.source.clone(), type_name: entity.tf_name.clone() };
        let history = History { tainted: object.tainted, ..History::default() };
        let record = Record { stored: stored.clone(), origin: Some(origin), history };
        let shared = self.material.matcher.clone();
        let marks =
            Marks { shared, old_outputs: marked, keep_old: true, ..Marks::of_inputs(&derived.inputs) };
        let (outputs, matcher) = state::encode(entity, value, &record, &marks);
        if matcher.is_in(id) {
            derived.notes.push("its ID is made from a secret, and Pulumi stores IDs in the clear".into());
        }
        outputs
    }

    /// Fills in the node's key, properties and ignored paths. Answers with the objects that each input refers to.
    fn express(
        &mut self,
        position: usize,
        current: &Current<'_>,
        written: &Written,
        derived: &mut Derived,
        node: &mut Node,
    ) -> BTreeMap<String, BTreeSet<usize>> {
        let (object, program) = (&self.material.objects[position], &mut self.target.program);
        let (reach, mut references) = (self.links.reach(&self.order, Some(position)), BTreeMap::new());
        if object.deposed.is_some() {
            return references;
        }
        node.key = program.key(&object.address.to_string());
        node.ignored = written.ignored.iter().chain(&derived.ignored).cloned().collect();
        for field in current.entity.object().visible() {
            let (name, input) = (&field.name, derived.inputs.get(&field.name));
            // The engine takes an ignored input from the stack, so the program need not be able to say it.
            let is_long = |part: &Property| {
                part.as_str().is_some_and(|text| derived.digits.iter().any(|it| it == text))
            };
            if program.language != Language::Yaml && input.any(&is_long) {
                node.ignored.push(name.clone());
                derived.notes.push(format!(
                    "{name} has a number that the SDK's type would round, so its changes are ignored"
                ));
            }
            if input.is_null() || (field.asset.is_some() && !field.is_required_input()) {
                continue;
            }
            let setting = written.outline.as_ref().and_then(|outline| outline.get(&*field.tf_name));
            let mut site = Site::new(format!("{}_{name}", node.key), Some(&reach));
            (site.sources, site.digits) = (setting.map(|setting| &setting.sources), &derived.digits);
            node.properties.push((name.clone(), program.expression(&field.shape, input, &mut site)));
            references.extend((!site.referred.is_empty()).then(|| (name.clone(), site.referred)));
        }
        let mut seen = BTreeSet::new();
        node.ignored.retain(|path| seen.insert(path.clone()));
        if node.creates_first && program.language == Language::Go {
            derived
                .notes
                .push("Go's SDK cannot ask for create_before_destroy, so a replacement deletes first".into());
        }
        references
    }

    /// The component of a module instance, which is added with those around it when it is first asked for.
    fn component(&mut self, module: &Module) -> Migrated<Option<(String, usize)>> {
        let Some((call, above)) = module.0.split_last().filter(|_| self.material.has_components) else {
            return Ok(None);
        };
        if !self.components.contains_key(module) {
            let (parent_urn, parent) = self.component(&Module(above.to_vec()))?.unzip();
            let Target { stack, program, .. } = &mut *self.target;
            // Calls of one module share a type, if the configuration tells which they are.
            let folder = self
                .material
                .configuration
                .and_then(|it| it.folders.get(&module.block())?.file_name()?.to_str());
            let word =
                folder.unwrap_or(&call.name).replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            let token = format!("terraform:module:{}", upper_first(&camel_case(&names::identifier(&word))));
            let name = self.material.names.of_module(module);
            let urn = stack.urn(parent_urn.as_deref(), &token, &name);
            let parent_urn = parent_urn.unwrap_or_else(|| stack.root_urn());
            if stack.existing(&urn).is_none() {
                stack.add(&json!({ "urn": urn, "custom": false, "type": token, "parent": parent_urn }))?;
            }
            let key = program.key(&module.to_string());
            let node =
                program.add(Node { kind: NodeKind::Component, key, token, name, parent, ..Node::default() });
            self.components.insert(module.clone(), (urn, node));
        }
        Ok(self.components.get(module).cloned())
    }

    fn report(&mut self, object: &Object, token: &str, name: String, derived: Derived) {
        let fate = match object.deposed {
            Some(_) => Some("a deposed object comes along, and the next update deletes it"),
            None => object.tainted.then_some("is tainted, so the next update replaces it"),
        };
        let exposure = secrets::is_in_address(&self.material.matcher, &object.address)
            .then_some("its key is made from a secret, and Pulumi stores names in the clear");
        let redactor = &self.material.packages.redactor;
        let [address, name] = [object.address.to_string(), name]
            .map(|text| if exposure.is_some() { redactor.redact(&text) } else { text });
        let (notes, block) = (&mut self.target.notes, object.address.block());
        for note in derived.notes.iter().map(String::as_str).chain(fate).chain(exposure) {
            notes.about(&block, &address, note);
        }
        if self.material.has_program {
            notes.about_properties(&object.address.type_name, LEFT, derived.left);
            notes.about_properties(&object.address.type_name, PINNED, derived.pinned);
        }
        self.resources.push([address, token.to_owned(), name]);
    }

    /// Adds the stack's outputs to the program, and answers with their values.
    pub(super) fn add_outputs(&mut self, outputs: &BTreeMap<String, Output>) -> Property {
        let (Target { program, notes, .. }, reach) = (&mut *self.target, self.links.reach(&self.order, None));
        let output = |(name, output): (&String, &Output)| {
            let mut value = Property::from_json(&output.value).secret_if(output.sensitive);
            if self.material.matcher.mark(&Shape::Dynamic, &mut value) {
                notes.add(secrets::copy_note(&format!("the output {name}")));
            }
            if is_rounded(&output.value) {
                notes.add(format!("the output {name} has a number that Pulumi rounds; give it as a string to keep its digits"));
            }
            let expression = program.expression(
                &Shape::Dynamic,
                &value,
                &mut Site::new(format!("output_{name}"), Some(&reach)),
            );
            program.outputs.push((name.clone(), expression));
            (name.clone(), value)
        };
        Property::object(outputs.iter().map(output))
    }
}

fn is_rounded(json: &serde_json::Value) -> bool {
    match json {
        serde_json::Value::Number(number) => {
            !number.as_str().parse().is_ok_and(|it: Number| it.survives_f64())
        }
        serde_json::Value::Array(items) => items.iter().any(is_rounded),
        serde_json::Value::Object(members) => members.values().any(is_rounded),
        _ => false,
    }
}
