//! One user's machine: a home folder, a project and an empty cache, with the test server as its only network.

use std::path::{Path, PathBuf};

use crate::catalog::this_platform;
use crate::server::Server;
use crate::support::{Run, Running, Sandbox, tools};

pub const LOCK_FILE: &str = ".terraform.lock.hcl";
pub const THING: &str = "registry.test/hashicorp/thing";
pub const ONLY_THE_MIRROR: &str =
    "provider_installation {\n  network_mirror { url = \"https://mirror.test/providers/\" }\n}\n";

/// A project for the `tfbridge` command alone.
pub fn machine(server: &Server) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.write("Pulumi.yaml", "name: project\nruntime: yaml\n");
    sandbox.connect(server);
    sandbox
}

impl Sandbox {
    /// Trusts the server's CA, and sends all other HTTPS through it.
    pub fn connect(&mut self, server: &Server) {
        self.env("SSL_CERT_FILE", self.write("../home/ca.pem", &server.ca_pem));
        self.env("HTTPS_PROXY", format!("http://127.0.0.1:{}", server.port));
        self.env("NO_PROXY", "localhost,127.0.0.1");
        self.env("XDG_DATA_DIRS", self.path("share"));
        self.remove_env("TF_CLI_CONFIG_FILE");
    }

    pub fn read(&self, relative: &str) -> String {
        fs_err::read_to_string(self.path(relative)).unwrap()
    }

    pub fn configure(&self, text: &str) {
        self.write("../home/.terraformrc", text);
    }

    pub fn lock_file(&self) -> String {
        self.read(&format!("project/{LOCK_FILE}"))
    }

    pub fn set_lock_file(&self, text: &str) {
        self.write(LOCK_FILE, text);
    }

    pub fn cache(&self) -> PathBuf {
        self.path("home/.pulumi/dynamic_tf_plugins")
    }

    /// Where the cache keeps the binary of a test release on registry.test.
    pub fn cached_binary(&self, name: &str, version: &str) -> PathBuf {
        let folder = format!("registry.test/hashicorp/{name}/{version}/{}", this_platform());
        self.cache().join(folder).join(format!("terraform-provider-{name}_v{version}_x5"))
    }

    pub fn start_tfbridge(&self, folder: &str, args: &[&str]) -> Running {
        Running::start(self.command(env!("CARGO_BIN_EXE_tfbridge")).current_dir(self.path(folder)).args(args))
    }

    /// Runs `terraform init` in the folder `terraform`, for these sources and constraints.
    pub fn terraform_init(&self, providers: &[(impl AsRef<str>, &str)], args: &[&str]) -> Run {
        self.init_with("terraform", providers, args)
    }

    pub fn init_with(&self, tool: &str, providers: &[(impl AsRef<str>, &str)], args: &[&str]) -> Run {
        let entry = |(index, (source, constraint)): (usize, &(_, &str))| {
            let source: &str = AsRef::as_ref(source);
            let version =
                if constraint.is_empty() { String::new() } else { format!(", version = {constraint:?}") };
            format!("p{index} = {{ source = {source:?}{version} }}")
        };
        let entries = providers.iter().enumerate().map(entry).collect::<Vec<_>>().join("\n");
        self.write(
            "../terraform/main.tf",
            format!("terraform {{\nrequired_providers {{\n{entries}\n}}\n}}\n"),
        );
        self.run(tools::program(tool), &[&["-chdir=../terraform", "init", "-no-color"], args].concat())
    }

    pub fn terraform_lock_file(&self) -> String {
        self.read(&format!("terraform/{LOCK_FILE}"))
    }
}

/// A lock file without its opening comment.
pub fn blocks(lock_file: &str) -> &str {
    &lock_file[lock_file.find("provider \"").unwrap()..]
}

/// The relative paths of all files below `root`.
pub fn files_below(root: &Path) -> Vec<String> {
    let mut files = Vec::new();
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        if let Ok(entries) = fs_err::read_dir(&path) {
            pending.extend(entries.flatten().map(|entry| entry.path()));
        } else if path.is_file() {
            files.push(path.strip_prefix(root).unwrap().to_str().unwrap().to_owned());
        }
    }
    files.sort();
    files
}

impl Run {
    /// Returns stdout.
    #[track_caller]
    pub fn ok(self) -> String {
        self.ok_saying(&[])
    }

    /// Returns stdout.
    #[track_caller]
    pub fn ok_saying(self, phrases: &[&str]) -> String {
        self.success().saying(phrases).stdout
    }

    /// Returns stderr. A panic has another status.
    #[track_caller]
    pub fn fails_saying(self, phrases: &[&str]) -> String {
        assert_eq!(self.status.code(), Some(1), "{}", self.text());
        self.saying(phrases).stderr
    }

    #[track_caller]
    fn saying(self, phrases: &[&str]) -> Self {
        for phrase in phrases {
            assert!(self.mentions(phrase), "expected {phrase:?} in:\n{}", self.text());
        }
        self
    }
}
