//! The scratch folder and the environment of one cross-test. Nothing outside the folder is written.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value as Json;
use tokio::process::Command;
use tokio::sync::watch;

use super::CrossError;
use crate::shim::diagnostics::Diagnostics;
use crate::shim::install::{EXECUTABLE_PREFIX, Platform};
use crate::shim::plugin::{Launch, ProviderClient, Target};
use crate::shim::provider::Provider;
use crate::shim::record::{Call, take_calls};
use crate::shim::redact::Redactor;
use crate::tfbridge::mapping::overrides::Overrides;
use crate::tfbridge::mapping::{Filter, Naming, Package};

/// Variables by these prefixes could point either tool at the user's own state, or around the proxy.
const NOT_INHERITED: [&str; 7] = [
    "PULUMI_",
    "TF_CLI_",
    "TF_DATA_DIR",
    "TF_DISABLE_PLUGIN_TLS",
    "TF_LOG",
    "TF_REATTACH_PROVIDERS",
    "TF_WORKSPACE",
];

pub struct Setup {
    /// The provider's type, such as `random`.
    pub name: String,
    pub binary: PathBuf,
    /// This crate's program.
    pub bridge: PathBuf,
    /// `terraform` or `tofu`, as a path or a name on `PATH`.
    pub terraform: PathBuf,
    pub pulumi: PathBuf,
    /// For both tools, and so for the provider.
    pub env: BTreeMap<OsString, OsString>,
    /// Has the proxy spoil the bridge's applies, to show that the comparison notices.
    pub drop_planned_private: bool,
    /// Becomes `true` when the user wants the run to end.
    pub interrupted: watch::Receiver<bool>,
    /// Gets a line as each step begins.
    pub progress: fn(&str),
}

pub struct Workspace {
    pub setup: Setup,
    pub package: Package,
    /// The user's own `TF_CLI_CONFIG_FILE`, which says where modules and other providers come from.
    pub(super) cli_config: Option<PathBuf>,
    /// Knows the secrets in the calls so far.
    pub redactor: Redactor,
    folder: tempfile::TempDir,
    /// The process of the tool that runs now, or zero.
    running: AtomicU32,
}

impl Workspace {
    pub async fn new(mut setup: Setup) -> Result<Self, CrossError> {
        // Terraform allows no other characters in a provider's type.
        setup.name = setup.name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let cli_config = setup.env.get(OsStr::new("TF_CLI_CONFIG_FILE")).filter(|file| !file.is_empty());
        let cli_config = cli_config.map(std::path::absolute).transpose()?;
        setup
            .env
            .retain(|name, _| !NOT_INHERITED.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)));
        let package = describe(&setup).await?;
        let folder = tempfile::Builder::new().prefix("tfbridge-cross-").tempdir()?;
        restrict(folder.path())?;
        let workspace =
            Self { setup, package, cli_config, redactor: Redactor::default(), folder, running: 0.into() };
        fs_err::create_dir(workspace.project())?;
        fs_err::create_dir(workspace.path("bin"))?;
        for name in ["tfbridge", "pulumi-resource-tfbridge"] {
            link(&workspace.setup.bridge, workspace.path("bin").join(name))?;
        }
        Ok(workspace)
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Pulumi's working directory. For flat steps it is Terraform's and the provider's too.
    pub fn project(&self) -> PathBuf {
        self.path("project")
    }

    pub fn keep(&mut self) {
        self.folder.disable_cleanup(true);
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> io::Result<PathBuf> {
        let path = self.path(relative);
        fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
        fs_err::write(&path, contents).map(|()| path)
    }

    /// The address under which both tools know the provider.
    pub fn source(&self) -> String {
        format!("cross.invalid/tfbridge/{}", self.setup.name)
    }

    /// Puts a stand-in for the provider's binary below `folder`. It needs a script, as it is given no arguments.
    /// The provider runs in `working`.
    pub fn proxy(&self, working: &Path, folder: &str, flags: &[&str]) -> io::Result<PathBuf> {
        let (program, transcript) = (self.path("bin/tfbridge"), self.path("transcript"));
        let words = [program.as_os_str(), "record".as_ref(), self.setup.name.as_ref()].into_iter();
        let words = words.chain([self.setup.binary.as_os_str(), transcript.as_os_str()]);
        let words = words.chain(flags.iter().map(OsStr::new)).map(OsStr::as_encoded_bytes);
        let working =
            shlex::bytes::try_quote(working.as_os_str().as_encoded_bytes()).map_err(io::Error::other)?;
        let words = shlex::bytes::try_join(words).map_err(io::Error::other)?;
        let script = [b"#!/bin/sh\ncd ", &*working, b" && exec ", &words, b"\n"].concat();
        // In a mirror's layout, from which the bridge takes a local binary's address.
        let folder = format!("{folder}/{}/0.0.0/{}", self.source(), Platform::current());
        let path = self.write(&format!("{folder}/{EXECUTABLE_PREFIX}{}", self.setup.name), script)?;
        restrict(&path).map(|()| path)
    }

    /// What the provider was sent since this was last asked.
    pub fn take_calls(&self) -> io::Result<Vec<Call>> {
        take_calls(&self.path("transcript"), &self.package.schema, &self.redactor)
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.setup.env).current_dir(self.project()).stdin(Stdio::null());
        command.envs([("CHECKPOINT_DISABLE", "1"), ("TFBRIDGE_SCHEMA_CACHE", "off")]);
        command
    }

    /// Runs a tool to its end. Gives its standard output, and if it failed, its standard error.
    pub(super) async fn finish(&self, command: &mut Command) -> io::Result<(String, Option<String>)> {
        // Out of the terminal's reach: a second Ctrl-C would end it without its state, and a first one its destroy.
        #[cfg(unix)]
        command.process_group(0);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(|error| {
            let program = command.as_std().get_program().display();
            io::Error::new(
                error.kind(),
                format!("cannot run {program}: {error}. Install it, or give its path"),
            )
        })?;
        self.running.store(child.id().unwrap_or(0), Ordering::SeqCst);
        let output = child.wait_with_output().await;
        self.running.store(0, Ordering::SeqCst);
        let (output, text) = (output?, |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned());
        Ok((text(&output.stdout), (!output.status.success()).then(|| text(&output.stderr))))
    }

    /// Sends the running tool what Ctrl-C would.
    pub(super) fn interrupt_tool(&self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let group = self.running.load(Ordering::SeqCst).try_into().ok().and_then(Pid::from_raw);
            // It may have ended just now.
            let _ = group.map(|group| kill_process_group(group, Signal::INT));
        }
    }
}

pub(super) fn json_lines(text: &str) -> impl Iterator<Item = Json> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok())
}

async fn describe(setup: &Setup) -> Result<Package, CrossError> {
    let (name, label) = (&setup.name, setup.binary.display().to_string());
    let launch = Launch {
        name: name.clone(),
        label,
        target: Target::Binary(setup.binary.clone()),
        redactor: Redactor::default(),
    };
    let mut diags = Diagnostics::default();
    let Ok(plugin) = ProviderClient::open(launch, None, &mut diags).await else {
        return Err(CrossError::Setup(
            diags.errors().map(|error| error.summary.clone()).collect::<Vec<_>>().join("\n"),
        ));
    };
    plugin.shut_down().await;
    let naming = Naming { name, version: "0.0.0", provider: name, filter: &Filter::default() };
    Ok(Package::new(&naming, plugin.schema().clone(), Overrides::default()))
}

/// Makes a folder or a script its owner's alone.
#[cfg(unix)]
fn restrict(path: &Path) -> io::Result<()> {
    fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

#[cfg(not(unix))]
fn restrict(_: &Path) -> io::Result<()> {
    Err(io::Error::other("cross-tests need a Unix shell; on Windows, run them under WSL"))
}

#[cfg(not(unix))]
use fs_err::hard_link as link;
#[cfg(unix)]
use fs_err::os::unix::fs::symlink as link;
