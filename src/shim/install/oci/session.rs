//! Requests to OCI registries, which answer a challenge when they meet one.

use std::collections::BTreeMap;
use std::path::Path;

use reqwest::header::WWW_AUTHENTICATE;
use serde::Deserialize;
use tokio::sync::Mutex;
use url::Url;

use super::challenge::Challenge;
use super::logins::Logins;
use super::repository::Repository;
use crate::shim::install::address::ProviderBuild;
use crate::shim::install::environment::Environment;
use crate::shim::install::error::{InstallError, NetworkError, Result};
use crate::shim::install::http::parse_json;
use crate::shim::install::links::{absent, shown, unusable};
use crate::shim::install::progress::Report;
use crate::shim::install::token::{Secret, Token};
use crate::shim::install::transport::{Head, Outcome, Request, Sink, Transport};

#[derive(Deserialize)]
struct Grant {
    token: Option<String>,
    access_token: Option<String>,
}

pub(in crate::shim::install) struct Session {
    logins: Logins,
    environment: Environment,
    /// What each repository last took.
    accepted: Mutex<BTreeMap<Repository, Secret>>,
    report: Report,
}

impl Session {
    pub(in crate::shim::install) fn new(logins: Logins, environment: &Environment, report: Report) -> Self {
        Self { logins, environment: environment.clone(), accepted: Mutex::default(), report }
    }

    pub(in crate::shim::install) async fn download(
        &self,
        transport: &Transport,
        (repository, url): (&Repository, &Url),
        to: &Path,
        package: &ProviderBuild,
    ) -> Result<()> {
        let request = Request { vouched: true, ..Request::new(url) };
        let head = self.get(transport, repository, request, &mut Sink::File(to, package)).await?;
        head.map(drop).ok_or_else(|| absent(url))
    }

    /// `None` for a 404. Tokens last minutes, so any request may meet a new challenge.
    pub(super) async fn get(
        &self,
        transport: &Transport,
        repository: &Repository,
        request: Request<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<Option<Head>> {
        let known = self.accepted.lock().await.get(repository).cloned();
        let mut outcome = transport.get(Request { secret: known.as_ref(), ..request }, sink).await?;
        let mut had_login = known.is_some();
        if let Outcome::Denied(head) = &outcome
            && let Some(challenge) = challenge_in(head, repository)
        {
            let login = self.logins.secret(repository, &self.environment, &self.report).await?;
            had_login = login.is_some();
            if let Some(secret) = answer(transport, repository, challenge, login).await? {
                outcome = transport.get(Request { secret: Some(&secret), ..request }, sink).await?;
                self.accepted.lock().await.insert(repository.clone(), secret);
            }
        }
        match outcome {
            Outcome::Found(head) => Ok(Some(head)),
            Outcome::Absent => Ok(None),
            Outcome::Denied(head) => Err(denied(repository, &head, had_login)),
        }
    }
}

/// Only the registry itself may ask for its credentials, and not a host to which it redirects.
fn challenge_in(head: &Head, repository: &Repository) -> Option<Challenge> {
    let headers = head.headers.get_all(WWW_AUTHENTICATE).into_iter();
    let mut challenges = headers.filter_map(|value| Challenge::parse(value.to_str().ok()?, &repository.name));
    challenges.next().filter(|_| head.url.origin() == repository.url("").origin())
}

async fn answer(
    transport: &Transport,
    repository: &Repository,
    challenge: Challenge,
    login: Option<Secret>,
) -> Result<Option<Secret>> {
    let (Challenge::Bearer(url), None | Some(Secret::Login(_))) = (challenge, &login) else {
        return Ok(login);
    };
    if login.is_some() && url.scheme() != "https" {
        return Err(unusable(&url, "it asks for the registry's login over plain HTTP"));
    }
    let (request, mut body) = (Request { secret: login.as_ref(), ..Request::new(&url) }, Vec::new());
    match transport.get(request, &mut Sink::Memory(&mut body)).await? {
        Outcome::Found(_) => {
            let Grant { token, access_token } = parse_json(&url, &body)?;
            let token = [access_token, token].iter().flatten().find_map(|text| Token::new(text));
            Ok(Some(Secret::Token(token.ok_or_else(|| unusable(&url, "it grants no token"))?)))
        }
        Outcome::Absent => Err(absent(&url)),
        Outcome::Denied(head) => Err(denied(repository, &head, login.is_some())),
    }
}

fn denied(repository: &Repository, head: &Head, had_login: bool) -> InstallError {
    let (url, domain) = (shown(&head.url), repository.domain.clone());
    NetworkError::OciDenied { url, domain, status: head.status, had_login }.into()
}
