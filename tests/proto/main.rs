//! Holds proto/ and the table of Terraform's methods against upstream's own descriptors, which come from the
//! pinned Go modules.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::LazyLock;

use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, EnumDescriptorProto, FileDescriptorSet, MethodDescriptorProto};
use pulumi_tfbridge::shim::plugin::protocol::{Method, Protocol};

const NO_FAULTS: [&str; 0] = [];

static OURS: LazyLock<Pool> =
    LazyLock::new(|| Pool::new(include_bytes!(concat!(env!("OUT_DIR"), "/descriptors"))));
static TERRAFORM: LazyLock<Pool> = LazyLock::new(|| Pool::of_go("testdata/providers", "terraform.go"));

/// Types by their full names, which start with a dot, and methods by their paths.
#[derive(Default)]
struct Pool {
    messages: BTreeMap<String, DescriptorProto>,
    enums: BTreeMap<String, EnumDescriptorProto>,
    methods: BTreeMap<String, MethodDescriptorProto>,
}

impl Pool {
    fn of_go(module: &str, imports: &str) -> Self {
        let checkout = env!("CARGO_MANIFEST_DIR");
        let files = ["descriptors.go", imports].map(|file| format!("{checkout}/tests/proto/{file}"));
        let run =
            Command::new("go").arg("run").args(files).current_dir(format!("{checkout}/{module}")).output();
        let run = run.expect("the tests need Go");
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        Self::new(&run.stdout)
    }

    fn new(encoded: &[u8]) -> Self {
        let mut pool = Self::default();
        for file in FileDescriptorSet::decode(encoded).unwrap().file {
            pool.add(&format!(".{}", file.package()), &file.message_type, &file.enum_type);
            for service in &file.service {
                let path = |method: &str| format!("/{}.{}/{method}", file.package(), service.name());
                pool.methods
                    .extend(service.method.iter().map(|method| (path(method.name()), method.clone())));
            }
        }
        pool
    }

    fn add(&mut self, scope: &str, messages: &[DescriptorProto], enums: &[EnumDescriptorProto]) {
        self.enums.extend(enums.iter().map(|it| (format!("{scope}.{}", it.name()), it.clone())));
        for message in messages {
            let name = format!("{scope}.{}", message.name());
            self.add(&name, &message.nested_type, &message.enum_type);
            self.messages.insert(name, message.clone());
        }
    }

    fn method(&self, path: &str) -> &MethodDescriptorProto {
        self.methods.get(path).unwrap_or_else(|| panic!("upstream has no {path}"))
    }

    /// Each field and enum value of our message that this pool's message does not have in the same form.
    fn faults(&self, ours: &str, theirs: &str) -> Vec<String> {
        let mut found = Vec::new();
        for field in &OURS.messages[ours].field {
            let name = format!("{ours}.{}", field.name());
            let mut originals = self.messages[theirs].field.iter();
            let Some(original) = originals.find(|it| (it.number, &it.name) == (field.number, &field.name))
            else {
                found.push(format!("{name} is not field {} of {theirs}", field.number()));
                continue;
            };
            match (field.r#type(), original.r#type()) {
                _ if (field.label() == Label::Repeated) != (original.label() == Label::Repeated) => {
                    found.push(format!("{name} is repeated on one side only"));
                }
                (Type::Message, Type::Message) => {
                    found.extend(self.faults(field.type_name(), original.type_name()));
                }
                (Type::Enum, Type::Enum) => {
                    let known = &self.enums[original.type_name()].value;
                    let values = OURS.enums[field.type_name()].value.iter();
                    let stray = values.filter(|value| {
                        !known.iter().any(|it| (it.number, &it.name) == (value.number, &value.name))
                    });
                    found.extend(
                        stray.map(|value| format!("{name} cannot be {} = {}", value.name(), value.number())),
                    );
                }
                // These look alike on the wire.
                (Type::Bytes, Type::Message | Type::String) | (Type::Int32, Type::Enum) => {}
                (kind, original) if kind == original => {}
                (kind, original) => found.push(format!("{name} is {kind:?}, not {original:?}")),
            }
        }
        found
    }

    /// The faults of every message in our package, against the one of its name in any of these `packages`.
    fn package_faults(&self, package: &str, packages: &[&str], skip: impl Fn(&str) -> bool) -> Vec<String> {
        let prefix = format!(".{package}.");
        let names: Vec<_> = OURS.messages.keys().filter_map(|name| name.strip_prefix(&prefix)).collect();
        assert!(!names.is_empty(), "there is no package {package}");
        let check = |name: &str| {
            let mut candidates = packages.iter().map(|package| format!(".{package}.{name}"));
            match candidates.find(|original| self.messages.contains_key(original)) {
                Some(original) => self.faults(&format!("{prefix}{name}"), &original),
                None => vec![format!("upstream has no {name}")],
            }
        };
        names.into_iter().filter(|name| !skip(name)).flat_map(check).collect()
    }
}

#[test]
fn terraforms_messages_are_upstreams_in_both_protocols() {
    for package in ["tfplugin6", "tfplugin5", "plugin"] {
        let mut found = TERRAFORM.package_faults(package, &[package], |_| false);
        // Nested attributes borrow the enum of blocks, which has one value more than their own.
        found.retain(|fault| !fault.ends_with("Object.nesting cannot be GROUP = 5"));
        assert_eq!(found, NO_FAULTS);
    }
    // A method's messages have other names in protocol 5, and are checked with the method.
    let apart = |name: &str| {
        ["Schema.Attribute", "Schema.Object"].contains(&name)
            || Method::ALL.iter().any(|method| name.split('.').next() == Some(method.name()))
    };
    assert_eq!(TERRAFORM.package_faults("tfplugin6", &["tfplugin5"], apart), NO_FAULTS);
}

#[test]
fn each_of_terraforms_methods_exists_and_takes_our_messages() {
    assert!(TERRAFORM.method("/plugin.GRPCStdio/StreamStdio").server_streaming());
    assert!(!TERRAFORM.method("/plugin.GRPCController/Shutdown").server_streaming());
    for (protocol, &method) in
        [Protocol::V5, Protocol::V6].into_iter().flat_map(|p| Method::ALL.iter().map(move |m| (p, m)))
    {
        let original = TERRAFORM.method(method.path(protocol));
        assert_eq!(original.server_streaming(), matches!(method, Method::List | Method::InvokeAction));
        let reply = if original.server_streaming() { "Event" } else { "Response" };
        for (suffix, theirs) in [("Request", original.input_type()), (reply, original.output_type())] {
            let own = format!(".tfplugin6.{}.{suffix}", method.name());
            let mut found = match method {
                _ if OURS.messages.contains_key(&own) => TERRAFORM.faults(&own, theirs),
                Method::ValidateProvider => {
                    TERRAFORM.faults(".tfplugin5.PrepareProviderConfig.Response", theirs)
                }
                Method::GetSchema | Method::GetIdentitySchemas | Method::Stop => TERRAFORM.messages[theirs]
                    .field
                    .iter()
                    .map(|it| format!("{} is never sent", it.name()))
                    .collect(),
                _ => TERRAFORM.faults(&format!(".tfplugin6.ValidateResourceConfig.{suffix}"), theirs),
            };
            // Where one message serves several methods, these fields are left unset or have another name.
            found.retain(|fault| match method {
                Method::ValidateAction if fault.contains(".type_name is not") => TERRAFORM.messages[theirs]
                    .field
                    .iter()
                    .all(|it| (it.number(), it.name()) != (1, "action_type")),
                Method::ValidateProvider => {
                    protocol == Protocol::V5 || !fault.contains(".prepared_config is not")
                }
                Method::ValidateData | Method::ValidateEphemeral | Method::ValidateAction => {
                    !fault.contains(".client_capabilities is not")
                }
                _ => true,
            });
            assert_eq!(found, NO_FAULTS, "{}", method.path(protocol));
        }
    }
}

#[test]
fn pulumis_messages_and_methods_and_the_well_known_types_are_upstreams() {
    let theirs = Pool::of_go("tools/pulumi", "pulumi.go");
    assert_eq!(theirs.package_faults("codegen", &["codegen"], |_| false), NO_FAULTS);
    // Upstream has it in another package, and it is checked with the message that holds it.
    let apart = |name: &str| name == "GenerateProgramResponse.Diagnostic";
    assert_eq!(theirs.package_faults("pulumirpc", &["pulumirpc"], apart), NO_FAULTS);
    assert_eq!(theirs.package_faults("wellknown", &["google.protobuf", "google.rpc"], |_| false), NO_FAULTS);
    let shape = |method: &MethodDescriptorProto| {
        let types = [method.input_type(), method.output_type()];
        (types.map(|name| name.replace(".wellknown.", ".google.protobuf.")), method.server_streaming())
    };
    assert!(!OURS.methods.is_empty());
    for (path, method) in &OURS.methods {
        assert_eq!(shape(method), shape(theirs.method(path)), "{path}");
    }
}

#[test]
fn a_field_under_another_number_is_a_fault() {
    let found = TERRAFORM.faults(".tfplugin5.Schema.Attribute", ".tfplugin6.Schema.Attribute");
    assert_eq!(
        found[0],
        ".tfplugin5.Schema.Attribute.write_only is not field 10 of .tfplugin6.Schema.Attribute"
    );
}
