//! One row of the table: a machine's settings, the servers' habits, and what must come of them.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::catalog::{Release, publish, publish_on_mirror};
use crate::oci::publish_on_oci;
use crate::server::{Reply, Server};
use crate::support::{Run, Sandbox};
use crate::world::{THING, blocks};

pub const TERRAFORM: &[&str] = &["terraform"];
pub const TOFU: &[&str] = &["tofu"];
pub const BOTH: &[&str] = &["terraform", "tofu"];

/// Part of every token and password.
const SECRET: &str = "s3cret";

type Step = Box<dyn Fn(&Server, &mut Sandbox)>;

pub struct Row {
    pub name: &'static str,
    tools: &'static [&'static str],
    source: String,
    steps: Vec<Step>,
    hosts: BTreeSet<String>,
    /// Ours, where they are not the tool's.
    our_hosts: Option<BTreeSet<String>>,
    tool_installs: bool,
    /// What our error must say. `None` if we install.
    refusal: Option<&'static str>,
}

pub fn row(name: &'static str, tools: &'static [&'static str]) -> Row {
    let (source, hosts) = (THING.into(), BTreeSet::new());
    Row { name, tools, source, steps: Vec::new(), hosts, our_hosts: None, tool_installs: true, refusal: None }
}

pub fn release() -> Release {
    Release::small("thing", "1.0.0")
}

impl Row {
    pub fn source(self, source: &str) -> Self {
        Self { source: source.into(), ..self }
    }

    pub fn with(mut self, step: impl Fn(&Server, &mut Sandbox) + 'static) -> Self {
        self.steps.push(Box::new(step));
        self
    }

    pub fn server(self, step: impl Fn(&Server) + 'static) -> Self {
        self.with(move |server, _| step(server))
    }

    /// `~` stands for the home folder.
    pub fn env(self, name: &'static str, value: &'static str) -> Self {
        self.with(move |_, machine| machine.env(name, at_home(machine, value)))
    }

    /// An executable file in the home folder, for which `~` stands in its text.
    pub fn file(self, path: &str, text: &str) -> Self {
        let (path, text) = (format!("../home/{path}"), text.to_owned());
        self.with(move |_, machine| {
            let file = machine.write(&path, at_home(machine, &text));
            fs_err::set_permissions(file, PermissionsExt::from_mode(0o755)).unwrap();
        })
    }

    pub fn config(self, text: &str) -> Self {
        self.file(".terraformrc", text)
    }

    /// `hosts` are all that may and must be asked: `HOST`, or `HOST@SCHEME` through a proxy.
    pub fn installs(self, hosts: &str) -> Self {
        Self { hosts: set_of(hosts), ..self }
    }

    pub fn fails(self, hosts: &str, saying: &'static str) -> Self {
        Self { tool_installs: false, refusal: Some(saying), ..self.installs(hosts) }
    }

    /// A difference on purpose, which the manual lists.
    pub fn but_we_refuse(self, hosts: &str, saying: &'static str) -> Self {
        Self { our_hosts: Some(set_of(hosts)), refusal: Some(saying), ..self }
    }

    /// The same, the other way round.
    pub fn but_we_install(self, hosts: &str) -> Self {
        Self { our_hosts: Some(set_of(hosts)), refusal: None, ..self }
    }

    /// Every source has the provider, so that a wrong route ends in a success that the row did not expect.
    fn set_up(&self, server: &Server) -> Sandbox {
        server.start_over();
        publish(server, &[release()]);
        publish_on_oci(server, THING, &release());
        publish_on_mirror(server, "registry.test", &release());
        for host in ["registry.terraform.io", "registry.opentofu.org", "other.test"] {
            let services = json!({ "providers.v1": "https://registry.test/v1/providers/" });
            server.set(&format!("{host}/.well-known/terraform.json"), Reply::json(&services));
        }
        let mut machine = Sandbox::new();
        machine.write("Pulumi.yaml", "name: project\nruntime: yaml\n");
        machine.env("XDG_DATA_DIRS", machine.path("share"));
        machine.remove_env("TF_CLI_CONFIG_FILE");
        for step in &self.steps {
            step(server, &mut machine);
        }
        machine
    }

    pub fn faults(&self, server: &Server) -> Vec<String> {
        let mut faults = Vec::new();
        let mut check = |who: &str, run: &Run, good: bool| {
            if !good {
                faults.push(format!(
                    "{}: {who} asked {:?} and said:\n{}",
                    self.name,
                    server.contacts(),
                    run.text()
                ));
            }
        };
        let choice = |lock_file: String| blocks(&lock_file).lines().take(2).collect::<String>();
        let mut choices = Vec::new();
        for tool in self.tools {
            let machine = self.set_up(server);
            let run = machine.init_with(tool, &[(&self.source, "")], &[]);
            check(tool, &run, run.status.success() == self.tool_installs && server.contacts() == self.hosts);
            choices.extend(run.status.success().then(|| choice(machine.terraform_lock_file())));
        }
        let machine = self.set_up(server);
        let run = machine.tfbridge(&["install", &self.source]);
        let outcome = match self.refusal {
            Some(phrase) => run.status.code() == Some(1) && run.mentions(phrase),
            None => {
                run.status.success() && choices.iter().all(|theirs| *theirs == choice(machine.lock_file()))
            }
        };
        let hosts = server.contacts() == *self.our_hosts.as_ref().unwrap_or(&self.hosts);
        check("tfbridge", &run, outcome && hosts && !run.mentions(SECRET));
        faults
    }
}

fn set_of(hosts: &str) -> BTreeSet<String> {
    hosts.split_whitespace().map(String::from).collect()
}

fn at_home(machine: &Sandbox, text: &str) -> String {
    text.replace('~', machine.path("home").to_str().unwrap())
}
