//! Secrets by host: a bearer token from the configuration or else the credentials helper, and a `.netrc` login.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::sync::Mutex;

use super::address::{Host, Platform};
use super::environment::Environment;
use super::error::{InstallError, printable};
use super::files::children;
use super::netrc::login_for;
use super::progress::{Progress, Report};
use super::token::{Login, Token};
use crate::shim::encoding::decode_text;

/// Long enough for a helper that waits for a fingerprint or a browser.
const HELPER_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Helper {
    pub name: String,
    pub args: Vec<String>,
}

pub(super) struct Credentials {
    known: Mutex<BTreeMap<Host, Option<Token>>>,
    helper: Option<Helper>,
    plugins: Vec<PathBuf>,
    netrc: Option<PathBuf>,
    report: Report,
}

impl Credentials {
    pub(super) fn new(
        tokens: BTreeMap<Host, Token>,
        helper: Option<Helper>,
        environment: &Environment,
        report: Report,
    ) -> Self {
        let known = tokens.into_iter().map(|(host, token)| (host, Some(token))).collect();
        let plugins = environment.plugin_dirs();
        Self { known: Mutex::new(known), helper, plugins, netrc: environment.netrc(), report }
    }

    /// The host's own login, and the default one.
    pub(super) fn logins(&self, host: &Host) -> Result<(Option<Login>, Option<Login>), InstallError> {
        let Some(file) = self.netrc.as_ref().filter(|file| file.is_file()) else { return Ok((None, None)) };
        let text = decode_text(&fs_err::read(file)?).0.into_owned();
        Ok((login_for(&text, Some(host)), login_for(&text, None)))
    }

    /// The helper runs at most once for a host.
    pub(super) async fn token(&self, host: &Host) -> Result<Option<Token>, InstallError> {
        let mut known = self.known.lock().await;
        if let Some(token) = known.get(host) {
            return Ok(token.clone());
        }
        let Some(helper) = &self.helper else { return Ok(None) };
        let name = format!("terraform-credentials-{}", helper.name);
        let token = if let Some(program) = self.find_program(&name) {
            let asked = ask(&program, &helper.args, host).await;
            asked.map_err(|reason| InstallError::CredentialsHelper { program, host: host.clone(), reason })?
        } else {
            (self.report)(&Progress::Warning(format!(
                "the credentials helper {name} is not in .terraform.d/plugins"
            )));
            None
        };
        known.insert(host.clone(), token.clone());
        Ok(token)
    }

    fn find_program(&self, name: &str) -> Option<PathBuf> {
        let named = |file: &str| {
            file.strip_prefix(name).is_some_and(|rest| ["", ".exe"].contains(&rest) || rest.starts_with("_v"))
        };
        let folders =
            self.plugins.iter().flat_map(|it| [it.clone(), it.join(Platform::current().to_string())]);
        let files = folders.flat_map(|folder| children(&folder).unwrap_or_default());
        files.filter(|(file, _)| named(file)).max().map(|(_, path)| path)
    }
}

pub(super) async fn run_helper(program: &Path, args: &[&str], input: &str) -> Result<Output, String> {
    let mut command = tokio::process::Command::new(program);
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(|error| error.to_string())?;
    if let Some(mut stdin) = child.stdin.take() {
        // A helper may answer without reading.
        drop(stdin.write_all(input.as_bytes()).await);
    }
    let output = tokio::time::timeout(HELPER_TIMEOUT, child.wait_with_output()).await;
    output.map_err(|_| "it did not answer in time")?.map_err(|error| error.to_string())
}

async fn ask(program: &Path, args: &[String], host: &Host) -> Result<Option<Token>, String> {
    #[derive(Deserialize)]
    struct Answer {
        token: Option<String>,
    }

    let host = host.to_string();
    let args: Vec<&str> = args.iter().map(String::as_str).chain(["get", &host]).collect();
    let output = run_helper(program, &args, "").await?;
    if !output.status.success() {
        return Err(format!("{}: {}", output.status, printable(&String::from_utf8_lossy(&output.stderr))));
    }
    // The parser's own message could quote the token.
    let answer: Answer =
        serde_json::from_slice(&output.stdout).map_err(|_| "it did not print a JSON object")?;
    Ok(answer.token.as_deref().and_then(Token::new))
}
