//! A temporary folder, and an environment with none of the caller's credentials or settings.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Run, Running, Store, tools};

pub struct Sandbox {
    root: TempDir,
    env: BTreeMap<String, OsString>,
}

impl Sandbox {
    /// With `TFBRIDGE_KEEP` set, the folder outlives the test.
    pub fn new() -> Self {
        let keep = std::env::var_os("TFBRIDGE_KEEP").is_some();
        let root = tempfile::Builder::new().prefix("tfbridge-").disable_cleanup(keep).tempdir().unwrap();
        let mut sandbox = Self { root, env: BTreeMap::new() };
        fs_err::create_dir(sandbox.project()).unwrap();
        fs_err::create_dir(sandbox.path("home")).unwrap();

        // Pulumi prefers a plugin on PATH to an installed one, so the caller's PATH stays out.
        let path = [tools::root().join("bin"), "/usr/bin".into(), "/bin".into()];
        sandbox.env("PATH", std::env::join_paths(path).unwrap());
        sandbox.env("HOME", sandbox.path("home"));
        sandbox.env("TMPDIR", std::env::temp_dir());
        sandbox.env("FIXTURE_STORE", sandbox.path("store"));
        sandbox.envs([
            ("USER", "test"),
            ("LC_ALL", "C"),
            ("NO_COLOR", "1"),
            ("CHECKPOINT_DISABLE", "1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            // Short-lived Go programs spend much of their time collecting garbage.
            ("GOGC", "400"),
        ]);
        sandbox.env("TF_CLI_CONFIG_FILE", sandbox.path("terraformrc"));
        sandbox.install_providers_from("");
        sandbox
    }

    /// Writes Terraform's CLI configuration: these methods, then the mirror, and never a registry.
    pub(super) fn install_providers_from(&self, methods: &str) {
        let mirror = serde_json::json!(tools::root().join("mirror"));
        let text =
            format!("provider_installation {{\n{methods}filesystem_mirror {{ path = {mirror} }}\n}}\n");
        self.write(self.path("terraformrc"), text);
    }

    /// Sets a variable for every later command, and so for the plugins and providers it starts.
    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
    }

    pub fn envs<'a>(&mut self, variables: impl IntoIterator<Item = (&'a str, impl AsRef<OsStr>)>) {
        for (name, value) in variables {
            self.env(name, value);
        }
    }

    pub fn remove_env(&mut self, name: &str) {
        self.env.remove(name);
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.path().join(relative)
    }

    /// The working directory of every command.
    pub fn project(&self) -> PathBuf {
        self.path("project")
    }

    /// Where the fixture providers keep their objects.
    pub fn store(&self) -> Store {
        Store::at(&self.env["FIXTURE_STORE"])
    }

    /// Writes a file in the project, or at an absolute path.
    pub fn write(&self, file: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project().join(file);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, contents).unwrap();
        path
    }

    /// Copies a folder's files into the project.
    pub fn copy_in(&self, folder: &Path) {
        for entry in
            walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|it| it.path().is_file())
        {
            self.write(entry.path().strip_prefix(folder).unwrap(), fs_err::read(entry.path()).unwrap());
        }
    }

    /// Makes or replaces a link in the project, or at an absolute path.
    pub fn link(&self, file: impl AsRef<Path>, target: &Path) -> PathBuf {
        let path = self.project().join(file);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        if path.is_symlink() {
            fs_err::remove_file(&path).unwrap();
        }
        fs_err::os::unix::fs::symlink(target, &path).unwrap();
        path
    }

    /// Links a provider as `terraform-provider-NAME`, alone in a folder.
    pub fn link_provider(&self, name: &str, binary: &Path) -> PathBuf {
        self.link(self.path(format!("providers/{name}/terraform-provider-{name}")), binary)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.project());
        command
    }

    pub fn run(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Run {
        Running::start(self.command(program).args(args)).wait()
    }

    /// Runs this crate's command line.
    pub fn tfbridge(&self, args: &[&str]) -> Run {
        self.run(env!("CARGO_BIN_EXE_tfbridge"), args)
    }
}
