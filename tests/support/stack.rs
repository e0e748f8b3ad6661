//! Drives the real `pulumi` on a YAML project with a local backend of its own.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::events::name_in;
use super::{Run, Running, Sandbox, tools};

const SECRET_SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const SETTINGS: &str = "project/Pulumi.test.yaml";
const CHECKPOINT: &str = "backend/.pulumi/stacks/test/test.json";

/// A resource plugin's binary, and the name that it is run under.
#[derive(Clone)]
pub struct Plugin {
    pub name: String,
    pub binary: PathBuf,
}

impl Plugin {
    pub fn new(name: &str, binary: impl Into<PathBuf>) -> Self {
        Self { name: name.to_owned(), binary: binary.into() }
    }

    pub fn bridge() -> Self {
        Self::new("tfbridge", env!("CARGO_BIN_EXE_pulumi-resource-tfbridge"))
    }

    /// The bridge under the name of the plugin that it stands in for.
    pub fn drop_in() -> Self {
        Self::new("terraform-provider", Self::bridge().binary)
    }

    /// pulumi-terraform-bridge's dynamic provider, whose binary `TFBRIDGE_PEER` must name.
    pub fn peer() -> Self {
        Self::new("terraform-provider", std::env::var_os("TFBRIDGE_PEER").expect("set TFBRIDGE_PEER"))
    }
}

/// The stack `test` of the project `test`. It dereferences to its [`Sandbox`].
pub struct Stack {
    sandbox: Sandbox,
    plugin: Plugin,
}

impl Stack {
    pub fn new() -> Self {
        Self::with_plugin(Plugin::bridge())
    }

    pub fn with_plugin(plugin: Plugin) -> Self {
        // Each run of the CLI derives a key from the passphrase, so `stack init` runs only once.
        static INITIALIZED: OnceLock<[(&str, Vec<u8>); 3]> = OnceLock::new();
        let stack = Self { sandbox: Self::sandbox(), plugin };
        stack.program(json!({}));
        let files = INITIALIZED.get_or_init(|| {
            stack.pulumi(&["stack", "init", "test"]).success();
            [SETTINGS, CHECKPOINT, "backend/.pulumi/meta.yaml"]
                .map(|file| (file, fs_err::read(stack.path(file)).unwrap()))
        });
        for (file, contents) in files {
            stack.write(stack.path(file), contents);
        }
        stack
    }

    /// A sandbox in which `pulumi` works offline, for tests that bring their own project.
    pub fn sandbox() -> Sandbox {
        let mut sandbox = Sandbox::new();
        fs_err::create_dir(sandbox.path("backend")).unwrap();
        sandbox.env("PULUMI_HOME", sandbox.path("pulumi-home"));
        sandbox.env("PULUMI_BACKEND_URL", format!("file://{}", sandbox.path("backend").display()));
        sandbox.envs([
            ("PULUMI_STACK", "test"),
            ("PULUMI_CONFIG_PASSPHRASE", "x"),
            ("PULUMI_SKIP_UPDATE_CHECK", "true"),
            ("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true"),
            ("PULUMI_DISABLE_REGISTRY_RESOLVE", "true"),
            // `pulumi install` would download a missing plugin all the same. The CLI knows no such scheme.
            ("PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES", ".*=offline://plugins"),
            ("PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS", "true"),
            // For --event-log.
            ("PULUMI_DEBUG_COMMANDS", "true"),
        ]);
        sandbox
    }

    /// Installs a plugin, or replaces the binary of that name and version.
    pub fn install(&self, plugin: &Plugin, version: &str) {
        let name = &plugin.name;
        let file = format!("pulumi-home/plugins/resource-{name}-v{version}/pulumi-resource-{name}");
        self.link(self.path(file), &plugin.binary);
    }

    /// Carries on with another plugin. It also takes the place of each installed one of its name.
    pub fn switch_plugin(&mut self, plugin: Plugin) {
        let prefix = format!("resource-{}-v", plugin.name);
        for entry in fs_err::read_dir(self.path("pulumi-home/plugins")).unwrap().map(Result::unwrap) {
            if let Some(version) = entry.file_name().to_string_lossy().strip_prefix(&prefix)
                && entry.path().is_dir()
            {
                self.install(&plugin, version);
            }
        }
        self.plugin = plugin;
    }

    /// The plugin's binary under its name. Given only the name, the CLI would look for a release online.
    pub fn plugin_path(&self) -> PathBuf {
        self.link(self.path(format!("bin/pulumi-resource-{}", self.plugin.name)), &self.plugin.binary)
    }

    /// Asks the plugin for the schema of the package that these parameters describe.
    pub fn get_schema(&self, parameters: &[&str]) -> Run {
        let plugin = self.plugin_path();
        self.pulumi(&[&["package", "get-schema", plugin.to_str().unwrap(), "--"], parameters].concat())
    }

    /// Does what `pulumi package add` does for a YAML project, and returns the schema.
    #[track_caller]
    pub fn add_package(&self, parameters: &[&str]) -> Value {
        let schema = self.get_schema(parameters).json();
        self.declare_package(&schema);
        schema
    }

    /// Adds the package whose schema is at hand.
    pub fn declare_package(&self, schema: &Value) {
        let (name, parameterization) = (schema["name"].as_str().unwrap(), &schema["parameterization"]);
        let base = &parameterization["baseProvider"];
        let plugin = Plugin::new(base["name"].as_str().unwrap(), &self.plugin.binary);
        self.install(&plugin, base["version"].as_str().unwrap());
        let declaration = json!({
            "packageDeclarationVersion": 1,
            "name": base["name"],
            "version": base["version"],
            "parameterization": {
                "name": name,
                "version": schema["version"],
                "value": parameterization["parameter"],
            },
        });
        self.write(format!("sdks/{name}/{name}.yaml"), declaration.to_string());
    }

    /// Adds a provider binary as the package `name`, or replaces that package.
    #[track_caller]
    pub fn add_provider(&self, name: &str, binary: &Path, flags: &[&str]) -> Value {
        let link = self.link_provider(name, binary);
        self.add_package(&[&[link.to_str().unwrap()], flags].concat())
    }

    #[track_caller]
    pub fn add_fixture(&self, name: &str) -> Value {
        self.add_provider(name, &tools::fixture(name), &[])
    }

    #[track_caller]
    pub fn add_released(&self, name: &str) -> Value {
        self.add_provider(name, &tools::provider(name), &[])
    }

    /// Writes Pulumi.yaml from its `resources`, `variables`, `outputs` and so on.
    pub fn program(&self, mut program: Value) {
        program["name"] = "test".into();
        if program.get("runtime").is_none() {
            program["runtime"] = "yaml".into();
        }
        self.write("Pulumi.yaml", format!("{program:#}\n"));
    }

    /// Sets a key such as `sdk:region`, or removes it when the value is null.
    pub fn config(&self, key: &str, value: &Value) {
        let text = fs_err::read_to_string(self.path(SETTINGS)).unwrap();
        let mut settings: serde_norway::Value = serde_norway::from_str(&text).unwrap();
        settings["config"][key] = serde_norway::from_str(&value.to_string()).unwrap();
        settings["config"].as_mapping_mut().unwrap().retain(|_, value| !value.is_null());
        self.write(self.path(SETTINGS), serde_norway::to_string(&settings).unwrap());
    }

    /// Sets a secret. The key may be a path, such as `sdk:retry.password`.
    pub fn secret_config(&self, key: &str, value: &str) {
        self.pulumi(&["config", "set", "--secret", "--path", key, "--", value]).success();
    }

    pub fn pulumi(&self, args: &[&str]) -> Run {
        self.run(tools::program("pulumi"), args)
    }

    /// Starts `preview`, `up`, `refresh`, `import` or `destroy`. Only `preview` previews.
    pub fn spawn(&self, operation: &str, flags: &[&str]) -> Running {
        let log = NamedTempFile::new().unwrap();
        let mut command = self.command(tools::program("pulumi"));
        command.args([operation, "--diff", "--non-interactive", "--event-log"]).arg(log.path());
        if operation != "preview" && !flags.contains(&"--preview-only") {
            command.args(["--yes", "--skip-preview"]);
        }
        let mut running = Running::start(command.args(flags));
        running.event_log = Some(log);
        running
    }

    pub fn operate(&self, operation: &str, flags: &[&str]) -> Run {
        self.spawn(operation, flags).wait()
    }

    pub fn preview(&self) -> Run {
        self.operate("preview", &[])
    }

    pub fn up(&self) -> Run {
        self.operate("up", &[])
    }

    /// A preview that must succeed, and then the update, as users run them.
    #[track_caller]
    pub fn preview_and_up(&self, flags: &[&str]) -> (Run, Run) {
        (self.operate("preview", flags).success(), self.operate("up", flags))
    }

    pub fn refresh(&self) -> Run {
        self.operate("refresh", &[])
    }

    pub fn destroy(&self) -> Run {
        self.operate("destroy", &[])
    }

    /// Runs `pulumi import` for a type of an added package. The inputs are then in the state.
    pub fn import(&self, token: &str, name: &str, id: &str) -> Run {
        let package = token.split(':').next().unwrap();
        let declared = fs_err::read(self.project().join(format!("sdks/{package}/{package}.yaml"))).unwrap();
        let declared: Value = serde_json::from_slice(&declared).unwrap();
        let resource = json!({
            "type": token,
            "name": name,
            "id": id,
            "version": declared["parameterization"]["version"],
            "parameterization": {
                "pluginName": declared["name"],
                "pluginVersion": declared["version"],
                "value": declared["parameterization"]["value"],
            },
        });
        let file = self.write(self.path("import.json"), json!({ "resources": [resource] }).to_string());
        self.operate(
            "import",
            &["--file", file.to_str().unwrap(), "--protect=false", "--generate-code=false"],
        )
    }

    /// The state file as it lies on disk, to search it for secrets.
    pub fn state_text(&self) -> String {
        fs_err::read_to_string(self.path(CHECKPOINT)).unwrap()
    }

    /// `pulumi stack export --show-secrets`.
    pub fn export(&self) -> Value {
        self.pulumi(&["stack", "export", "--show-secrets"]).json()
    }

    /// Replaces the state with an export, perhaps an edited one.
    pub fn import_state(&self, export: &Value) -> Run {
        let file = self.write(self.path("export.json"), export.to_string());
        self.pulumi(&["stack", "import", "--file", file.to_str().unwrap()])
    }

    /// Every resource in the state. Secrets are wrapped: see [`is_secret`] and [`reveal`].
    pub fn resources(&self) -> Vec<Value> {
        let text = self.state_text();
        // Only decryption is worth a run of the CLI.
        let mut deployment = if text.contains(SECRET_SIGNATURE) {
            self.export()["deployment"].take()
        } else {
            serde_json::from_str::<Value>(&text).unwrap()["checkpoint"]["latest"].take()
        };
        serde_json::from_value::<Option<_>>(deployment["resources"].take()).unwrap().unwrap_or_default()
    }

    /// One resource's state, with its `id`, `inputs` and `outputs`.
    pub fn resource(&self, name: &str) -> Option<Value> {
        self.resources().into_iter().find(|resource| name_in(&resource["urn"]) == name)
    }

    /// The stack's outputs, with secrets revealed.
    pub fn outputs(&self) -> Value {
        reveal(&self.resource("test-test").expect("the stack is empty")["outputs"])
    }
}

impl Deref for Stack {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Stack {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

/// Whether a value in the state is a secret as a whole.
pub fn is_secret(value: &Value) -> bool {
    value[SECRET_SIGNATURE] == "1b47061264138c4ac30d75fd1eb44270"
}

/// Unwraps the secrets in exported state, at any depth.
pub fn reveal(value: &Value) -> Value {
    match value {
        _ if is_secret(value) => reveal(&serde_json::from_str(value["plaintext"].as_str().unwrap()).unwrap()),
        Value::Object(members) => members.iter().map(|(name, member)| (name, reveal(member))).collect(),
        Value::Array(items) => items.iter().map(reveal).collect(),
        _ => value.clone(),
    }
}
