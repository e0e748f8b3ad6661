//! Blocks: resources, calls and outputs, and the arguments inside them.

use hcl::edit::Decorate;
use hcl::edit::expr::Expression;
use hcl::edit::structure::{Block, Body, Structure};
use indexmap::IndexMap;

use super::scope::{Node, Reason, Scope, Stop, settable, stop};
use super::syntax::{braces, quoted};
use super::types::{Step, Type, Typed, step_into};
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::{Field, Object};

/// What Terraform reads itself in a resource's block.
const META: [&str; 4] = ["provider", "depends_on", "lifecycle", "alias"];
const UNSUPPORTED: [&str; 4] = ["count", "for_each", "provisioner", "connection"];

impl<'d> Scope<'d> {
    pub fn program(&mut self) -> Result<String, Stop> {
        let declared = self.declared;
        for (at, node) in declared.nodes.iter().enumerate() {
            self.current = at;
            let statement = self.node(node)?;
            self.statements.push(comments(node.block) + &statement);
        }
        self.current = declared.nodes.len();
        for (label, block) in &declared.outputs {
            let Some(value) = block.body.get_attribute("value") else {
                return stop(Reason::Unfit, *block, format!("the output {label} has no value"));
            };
            let (value, name) =
                (self.expression(&value.value, &Type::Any)?, self.names.claim(label, "Output"));
            let is_secret =
                block.body.get_attribute("sensitive").is_some_and(|it| it.value.as_bool() == Some(true));
            let value = if is_secret { format!("secret({})", value.code) } else { value.code };
            self.statements.push(format!("output {} {{\nvalue = {value}\n}}", quoted(&name)));
        }
        Ok([&self.configs[..], &self.statements].concat().join("\n\n") + "\n")
    }

    fn node(&mut self, Node { block, entity, .. }: &'d Node<'d>) -> Result<String, Stop> {
        let (name, token) = (self.node_names[self.current].clone(), quoted(&entity.token));
        self.tokens.insert(entity.token.clone());
        let arguments = block.body.get_blocks("config").next().filter(|_| entity.kind == Kind::Action);
        let mut members = self.arguments(arguments.unwrap_or(block), entity.object(), true)?;
        let mut options = Vec::new();
        options.extend(self.provider(&block.body)?.map(|provider| format!("provider = {provider}")));
        options.extend(self.depends_on(&block.body));
        if let Some(trigger) =
            block.body.get_blocks("lifecycle").find_map(|it| it.body.get_attribute("replace_triggered_by"))
        {
            return stop(Reason::Unsupported, trigger, "it uses `replace_triggered_by`");
        }
        if !matches!(entity.kind, Kind::Resource | Kind::Action) {
            // Generators write a call that does not compile.
            if !options.is_empty() && members.is_empty() {
                return stop(Reason::Unsupported, *block, "it has options and no arguments");
            }
            let options = if options.is_empty() { String::new() } else { format!(", {}", braces(&options)) };
            return Ok(format!("{name} = invoke({token}, {}{options})", braces(&members)));
        }
        options
            .extend(block.body.get_blocks("lifecycle").flat_map(|it| lifecycle(&it.body, entity.object())));
        members.extend((!options.is_empty()).then(|| format!("options {}", braces(&options))));
        Ok(format!("resource {} {token} {}", quoted(&name), braces(&members)))
    }

    /// The resource for the aliased provider that a block asks for, which is declared when first used.
    fn provider(&mut self, body: &Body) -> Result<Option<String>, Stop> {
        let address =
            body.get_attribute("provider").map(|provider| provider.value.to_string()).unwrap_or_default();
        let alias = address.trim().trim_matches('"').split_once('.').map_or("", |(_, alias)| alias);
        let (Some(block), key) = (self.declared.providers.get(alias), format!("provider.{alias}")) else {
            return Ok(None);
        };
        if !self.known.contains_key(&key) {
            let (settings, name) = (&self.package.settings, self.names.claim(alias, "Provider"));
            let members = self.arguments(block, settings.object(), true)?;
            self.statements.push(format!(
                "resource {} {} {}",
                quoted(&name),
                quoted(&settings.token),
                braces(&members)
            ));
            self.tokens.insert(settings.token.clone());
            self.known.insert(key.clone(), Typed::new(name, Type::Any));
        }
        Ok(Some(self.known[&key].code.clone()))
    }

    /// Pulumi can wait only for resources.
    fn depends_on(&self, body: &Body) -> Option<String> {
        let listed = body.get_attribute("depends_on")?.value.as_array()?;
        let resource = |address: &Expression| {
            let address = address.to_string();
            let mut steps = address.trim().trim_matches('"').split(['.', '[']);
            self.node_at(Kind::Resource, steps.next()?, steps.next()?).map(|at| self.node_names[at].as_str())
        };
        let names: Vec<&str> = listed.iter().filter_map(resource).collect();
        (!names.is_empty()).then(|| format!("dependsOn = [{}]", names.join(", ")))
    }

    fn arguments(&mut self, block: &'d Block, object: &'d Object, is_top: bool) -> Result<Vec<String>, Stop> {
        let mut given: IndexMap<&str, Vec<&Structure>> = IndexMap::new();
        for structure in &block.body {
            let name = match structure {
                Structure::Attribute(attribute) => attribute.key.as_str(),
                Structure::Block(inner) => inner.ident.as_str(),
            };
            let is_own = object.by_terraform_name(name).is_some();
            if !is_own && (name == "dynamic" || (is_top && UNSUPPORTED.contains(&name))) {
                return stop(Reason::Unsupported, structure, format!("it uses `{name}`"));
            }
            if is_own || !is_top || !META.contains(&name) {
                given.entry(name).or_default().push(structure);
            }
        }
        let mut members = Vec::new();
        for (name, structures) in given {
            let field = settable(object, name, structures[0])?;
            let value = match structures[..] {
                [Structure::Attribute(attribute)] => {
                    self.expression(&attribute.value, &Type::of_field(field))?
                }
                _ => self.blocks(field, &structures)?,
            };
            members.push((field, value));
        }
        self.members(object, members, block)
    }

    fn blocks(&mut self, field: &'d Field, structures: &[&'d Structure]) -> Result<Typed<'d>, Stop> {
        let ty = Type::of_field(field);
        let mut items = Vec::new();
        for structure in structures {
            let (Some(block), Some(object)) = (structure.as_block(), field.shape.object()) else {
                return stop(
                    Reason::Unfit,
                    *structure,
                    format!("`{}` is an argument, not a block", field.tf_name),
                );
            };
            let item = braces(&self.within(block, |scope| scope.arguments(block, object, false))?);
            items.push(match (&ty, block.labels.first()) {
                (Type::Map(_), Some(label)) => format!("{} = {item}", quoted(label.as_str())),
                (Type::Map(_), None) => {
                    return stop(Reason::Unfit, block, format!("`{}` needs a label", field.tf_name));
                }
                _ => item,
            });
        }
        let code = match (&ty, &items[..]) {
            (Type::List(_), _) => format!("[{}]", items.join(", ")),
            (Type::Map(_), _) => braces(&items),
            (_, [only]) => only.clone(),
            _ => {
                return stop(
                    Reason::Unfit,
                    structures[1],
                    format!("there can be only one `{}`", field.tf_name),
                );
            }
        };
        Ok(Typed::new(code, ty))
    }
}

fn lifecycle(body: &Body, object: &Object) -> Vec<String> {
    let value = |name| body.get_attribute(name).map(|attribute| &attribute.value);
    let is_set = |name| value(name).and_then(Expression::as_bool) == Some(true);
    let ignored: Vec<String> = match value("ignore_changes") {
        Some(Expression::Array(paths)) => {
            paths.iter().filter_map(|path| ignored_path(path, object)).collect()
        }
        Some(_) => {
            object.visible().filter(|it| it.presence.is_configurable()).map(|it| it.name.clone()).collect()
        }
        None => Vec::new(),
    };
    let options = [
        (!ignored.is_empty()).then(|| format!("ignoreChanges = [{}]", ignored.join(", "))),
        is_set("prevent_destroy").then(|| "protect = true".to_owned()),
        is_set("create_before_destroy").then(|| "deleteBeforeReplace = false".to_owned()),
    ];
    options.into_iter().flatten().collect()
}

fn ignored_path(path: &Expression, object: &Object) -> Option<String> {
    let (root, steps) = path.as_traversal().map_or((path, &[][..]), |path| (&path.expr, &path.operators));
    let field =
        object.by_terraform_name(root.as_variable().map(hcl::edit::Ident::as_str).or(root.as_str())?)?;
    let mut path = Typed::new(&field.name, Type::of_field(field));
    for step in steps {
        path = step_into(path, &Step::of(step)?).ok()?;
    }
    Some(path.code).filter(|_| field.presence.is_configurable() && !field.omitted)
}

/// The comment above a block, unless it is disabled code.
fn comments(block: &Block) -> String {
    let above = block.decor().prefix().map_or("", |prefix| prefix);
    let lines = above
        .lines()
        .filter_map(|line| line.trim().strip_prefix('#').or_else(|| line.trim().strip_prefix("//")));
    let lines: Vec<&str> =
        lines.map(|line| line.trim_matches(['#', ' '])).filter(|line| !line.is_empty()).collect();
    let is_prose = |line: &&str| {
        !line.contains(['=', '{', '}', '\\', '*'])
            && !line.contains(|it: char| it != ' ' && (it.is_control() || it.is_whitespace()))
    };
    if lines.iter().all(is_prose) {
        lines.iter().flat_map(|line| ["// ", line, "\n"]).collect()
    } else {
        String::new()
    }
}
