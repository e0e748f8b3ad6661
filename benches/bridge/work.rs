//! A piece of work in Terraform's terms, and how to put it to a plugin and to Terraform.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::echo::Echo;
use crate::engine::Session;
use crate::figures::{Cost, Metric, Who};
use crate::support::{Sandbox, Terraform};
use crate::usage;

/// How long a round of growth may take for any contender but the bridge.
pub const PATIENCE: Duration = Duration::from_secs(8);

pub enum Provider<'a> {
    Binary(PathBuf),
    Echo(&'a Echo),
}

pub struct Subject<'a> {
    /// The provider's type, such as `aws`.
    pub name: &'static str,
    pub provider: Provider<'a>,
    pub settings: Json,
    /// The resource's type, such as `aws_s3_bucket`.
    pub kind: &'static str,
}

/// Gives a driver the AWS mock that this run was started with, and takes away the tests' tuning of Go's collector.
pub fn prepared<Driver: std::ops::DerefMut<Target = Sandbox>>(mut driver: Driver) -> Driver {
    driver.remove_env("GOGC");
    for (name, value) in std::env::vars().filter(|(name, _)| name.starts_with("AWS_")) {
        driver.env(&name, value);
    }
    driver
}

pub fn sandbox() -> Sandbox {
    *prepared(Box::new(Sandbox::new()))
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

/// `S3Bucket` for `aws_s3_bucket`.
pub fn pulumi_type(kind: &str) -> String {
    camel_case(&kind[kind.find('_').unwrap()..])
}

/// Enough for the names in use here: none is nested, and each list's name is a plural already.
pub fn pulumi_inputs(config: &Json) -> Json {
    config.as_object().unwrap().iter().map(|(name, value)| (camel_case(name), value.clone())).collect()
}

impl Subject<'_> {
    /// The plugin, parameterized but not configured. Its caches are in the sandbox.
    pub async fn plugin(&self, who: Who, sandbox: &Sandbox) -> Session {
        let mut command = sandbox.command(who.plugin().binary);
        let source = match &self.provider {
            Provider::Binary(path) => sandbox.link_provider(self.name, path).display().to_string(),
            Provider::Echo(echo) => {
                command.env("PULUMI_BRIDGE_REATTACH_PROVIDERS", echo.reattach());
                Echo::ADDRESS.to_owned()
            }
        };
        Session::start(command, &source).await
    }

    pub async fn configured_plugin(&self, who: Who, sandbox: &Sandbox) -> Session {
        let session = self.plugin(who, sandbox).await;
        session.configure(&pulumi_inputs(&self.settings)).await.unwrap();
        session
    }

    pub fn terraform(&self) -> Terraform {
        let mut terraform = prepared(Terraform::new());
        match &self.provider {
            Provider::Binary(path) => terraform.add_provider(self.name, path),
            Provider::Echo(echo) => terraform.env("TF_REATTACH_PROVIDERS", echo.reattach()),
        }
        terraform
    }

    pub fn terraform_config(&self, resources: &Json) -> Json {
        json!({ "provider": { self.name: self.settings }, "resource": resources })
    }
}

/// Runs a command that must succeed, and watches what it uses. `None` if it was cut off.
pub fn time_terraform(terraform: &Terraform, args: &[&str], limit: Duration) -> Option<Cost> {
    let (began, mut running) = (Instant::now(), terraform.spawn(args));
    let mut cost = Cost::new();
    let mut raise = |metric, now: f64| {
        let most = cost.entry(metric).or_default();
        *most = now.max(*most);
    };
    for tick in 0_u64.. {
        if running.has_ended() {
            break;
        }
        limit.checked_sub(began.elapsed())?;
        if tick % 4 == 0 {
            raise(Metric::Cpu, usage::cpu(running.id()));
            raise(Metric::Peak, usage::peak(running.id()).unwrap_or_default());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    cost.insert(Metric::Wall, began.elapsed().as_secs_f64());
    running.wait().success();
    Some(cost)
}
