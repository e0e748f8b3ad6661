//! The credentials for a repository: from the CLI configuration, Docker-style files, or Docker's helpers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

use super::repository::Repository;
use crate::shim::encoding::decode_text;
use crate::shim::install::credentials::run_helper;
use crate::shim::install::environment::Environment;
use crate::shim::install::error::{InstallError, NetworkError, Result, printable};
use crate::shim::install::hcl::{HclFile, Item, find};
use crate::shim::install::progress::{Progress, Report};
use crate::shim::install::token::{Login, Secret, Token};

#[derive(Clone, Debug, PartialEq)]
enum Source {
    Known(Secret),
    Helper(String),
}

/// `oci_credentials` and `oci_default_credentials`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::shim::install) struct Logins {
    by_prefix: Vec<(String, Source)>,
    default_helper: Option<String>,
    /// `None` for the usual places.
    files: Option<Vec<PathBuf>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DockerFile {
    auths: Option<BTreeMap<String, Option<DockerAuth>>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Deserialize)]
struct DockerAuth {
    auth: Option<String>,
}

impl DockerFile {
    fn read(file: &Path) -> Result<Self> {
        serde_json::from_str(&decode_text(&fs_err::read(file)?).0).map_err(|error| InstallError::Syntax {
            file: file.into(),
            line: error.line(),
            reason: "this is not a Docker-style configuration".into(),
        })
    }

    /// Each source that suits `repository`, with how closely it fits.
    fn sources(self, repository: &Repository) -> Vec<(usize, Source)> {
        let logins = self.auths.into_iter().flatten().filter_map(|(prefix, entry)| {
            let text = String::from_utf8(STANDARD.decode(entry?.auth?).ok()?).ok()?;
            let (user, password) = text.split_once(':')?;
            Some((repository.fit(&prefix)?, Source::Known(Secret::Login(Login::new(user, password)?))))
        });
        let own = self.cred_helpers.unwrap_or_default().remove(&repository.domain);
        let helpers = [(1, own), (0, self.creds_store)]
            .into_iter()
            .filter_map(|(fit, name)| Some((fit, Source::Helper(name.filter(|name| !name.is_empty())?))));
        logins.chain(helpers).collect()
    }
}

impl Logins {
    pub(in crate::shim::install) fn read_block(&mut self, document: &HclFile, block: &Item) -> Result<()> {
        let body = document.body(block)?;
        let text = |key| find(&body, key).map(|item| document.string(item)).transpose();
        let login = text("username")?.zip(text("password")?).and_then(|(user, it)| Login::new(user, it));
        let sources = [
            login.map(|login| Source::Known(Secret::Login(login))),
            text("access_token")?.and_then(Token::new).map(|token| Source::Known(Secret::Token(token))),
            text("docker_credentials_helper")?.map(|name| Source::Helper(name.into())),
        ];
        let [source] = &sources.into_iter().flatten().collect::<Vec<_>>()[..] else {
            let kinds = "username and password, access_token, or docker_credentials_helper";
            return Err(document.error(block, format!("oci_credentials needs just one of: {kinds}")));
        };
        self.by_prefix.push((block.key.clone(), source.clone()));
        Ok(())
    }

    pub(in crate::shim::install) fn read_defaults(&mut self, document: &HclFile, block: &Item) -> Result<()> {
        let body = document.body(block)?;
        let text = |key| find(&body, key).map(|item| document.string(item)).transpose();
        self.default_helper = text("docker_credentials_helper")?.map(String::from);
        if text("discover_ambient_credentials")? == Some("false") {
            self.files = Some(Vec::new());
        } else if let Some(item) = find(&body, "docker_style_config_files") {
            let folder = document.file.parent().unwrap_or(&document.file);
            self.files = Some(document.strings(item)?.into_iter().map(|file| folder.join(file)).collect());
        }
        Ok(())
    }

    /// The source that fits most closely. Of equals the first wins, so the CLI configuration comes before the files.
    fn choose(&self, repository: &Repository, files: Vec<DockerFile>) -> Option<Source> {
        let blocks =
            self.by_prefix.iter().filter_map(|(prefix, it)| Some((repository.fit(prefix)?, it.clone())));
        let default = self.default_helper.clone().map(|name| (0, Source::Helper(name)));
        let all = blocks.chain(default).chain(files.into_iter().flat_map(|file| file.sources(repository)));
        all.min_by_key(|(fit, _)| std::cmp::Reverse(*fit)).map(|(_, source)| source)
    }

    pub(super) async fn secret(
        &self,
        repository: &Repository,
        environment: &Environment,
        report: &Report,
    ) -> Result<Option<Secret>> {
        let files = if let Some(named) = &self.files {
            named.iter().map(|file| DockerFile::read(file)).collect::<Result<_>>()?
        } else {
            // These belong to other programs, so a fault in one stops nothing.
            let warn = |error: InstallError| report(&Progress::Warning(error.to_string()));
            let present = environment.docker_files().into_iter().filter(|file| file.is_file());
            present.filter_map(|file| DockerFile::read(&file).map_err(warn).ok()).collect()
        };
        match self.choose(repository, files) {
            None => Ok(None),
            Some(Source::Known(secret)) => Ok(Some(secret)),
            Some(Source::Helper(name)) => {
                let (program, domain) = (format!("docker-credential-{name}"), repository.domain.clone());
                let login = ask(&program, &domain, environment).await;
                let login = login.map_err(|reason| NetworkError::DockerHelper { program, domain, reason })?;
                Ok(login.map(Secret::Login))
            }
        }
    }
}

async fn ask(program: &str, domain: &str, environment: &Environment) -> Result<Option<Login>, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Answer {
        username: String,
        secret: String,
    }

    let path = which::which_in(program, environment.get("PATH"), &environment.working_dir);
    let output =
        run_helper(&path.map_err(|_| "it is not on PATH")?, &["get"], &format!("https://{domain}")).await?;
    if output.stdout.trim_ascii().starts_with(b"credentials not found") {
        return Ok(None);
    } else if !output.status.success() {
        return Err(format!("{}: {}", output.status, printable(&String::from_utf8_lossy(&output.stderr))));
    }
    let answer: Answer = serde_json::from_slice(&output.stdout).map_err(|_| "it did not print a login")?;
    Ok(Login::new(&answer.username, &answer.secret))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_closest_source_wins_and_then_the_first() {
        let helper = |name: &str| Source::Helper(name.into());
        let logins = Logins {
            by_prefix: vec![("o.test".into(), helper("block")), ("o.test/a/b".into(), helper("deep"))],
            default_helper: Some("default".into()),
            files: None,
        };
        let file = json!({
            "auths": { "o.test/a": { "auth": STANDARD.encode("ann:p:w") }, "p.test": {}, "q.test": null },
            "credHelpers": { "o.test": "file", "p.test": "file" },
            "credsStore": "store",
        });
        for (repository, expected) in [
            ("o.test/a/b", helper("deep")),
            ("o.test/a/c", Source::Known(Secret::Login(Login::new("ann", "p:w").unwrap()))),
            ("o.test/x", helper("block")),
            ("p.test/x", helper("file")),
            ("q.test/x", helper("default")),
        ] {
            let files = vec![serde_json::from_value(file.clone()).unwrap()];
            assert_eq!(logins.choose(&Repository::parse(repository).unwrap(), files), Some(expected));
        }
    }
}
