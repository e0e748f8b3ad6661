//! Requests to registries and mirrors, and which secret each kind carries.

use std::path::Path;

use serde::de::DeserializeOwned;
use url::Url;

use super::address::{Host, ProviderBuild};
use super::credentials::Credentials;
use super::error::{InstallError, Result};
use super::links::{absent, shown, unusable};
use super::token::Secret;
use super::transport::{Head, Outcome, Request, Sink, Transport};
use crate::shim::encoding::decode_text;

/// The host whose secrets a request for `url` may carry.
fn secure_host(url: &Url) -> Option<Host> {
    Host::of(url).filter(|_| url.scheme() == "https")
}

fn host_name(url: &Url) -> String {
    Host::of(url).map(|host| host.to_string()).unwrap_or_default()
}

/// The parser's own message could quote a secret.
pub(super) fn parse_json<T: DeserializeOwned>(url: &Url, body: &[u8]) -> Result<T> {
    serde_json::from_str(&decode_text(body).0).map_err(|error| {
        let place = format!("line {}, column {}", error.line(), error.column());
        unusable(url, format!("it is not the JSON document that the protocol describes ({place})"))
    })
}

pub(super) struct Http {
    pub transport: Transport,
    pub credentials: Credentials,
}

impl Http {
    /// A protocol document and the URL at which it was found, or `None` for a 404. This alone carries a token:
    /// that of `owner`, the host whose service this is, and failing that the one of the URL's own host.
    pub(super) async fn json<T: DeserializeOwned>(
        &self,
        url: &Url,
        owner: Option<&Host>,
    ) -> Result<Option<(T, Url)>> {
        let own = secure_host(url);
        let mut denial = None;
        if let Some(owner) = owner.filter(|owner| own.as_ref() != Some(owner))
            && self.credentials.token(owner).await?.is_some()
        {
            match self.json_as(url, Some(owner), owner.to_string()).await {
                Err(error @ InstallError::Unauthorized { .. }) => denial = Some(error),
                outcome => return outcome,
            }
        }
        let blamed = owner.map_or_else(|| host_name(url), Host::to_string);
        match self.json_as(url, own.as_ref(), blamed).await {
            Err(InstallError::Unauthorized { status, .. }) if own.is_none() && owner.is_none() => {
                Err(unusable(url, format!("it was denied ({status}), and a token is sent only over HTTPS")))
            }
            Err(error @ InstallError::Unauthorized { .. }) => Err(denial.unwrap_or(error)),
            outcome => outcome,
        }
    }

    /// With the token of `host`, if it has one. A denial asks for a token for `blamed`.
    async fn json_as<T: DeserializeOwned>(
        &self,
        url: &Url,
        host: Option<&Host>,
        blamed: String,
    ) -> Result<Option<(T, Url)>> {
        let token = match host {
            Some(host) => self.credentials.token(host).await?.map(Secret::Token),
            None => None,
        };
        let (request, mut body) = (Request { secret: token.as_ref(), ..Request::new(url) }, Vec::new());
        match self.transport.get(request, &mut Sink::Memory(&mut body)).await? {
            Outcome::Found(head) => Ok(Some((parse_json(url, &body)?, head.url))),
            Outcome::Absent => Ok(None),
            Outcome::Denied(head) if token.is_some() && !head.sent_secret => {
                let (host, status) = (host_name(&head.url), head.status);
                Err(unusable(
                    url,
                    format!(
                        "it redirects to {host}, which denies it ({status}), and a token does not follow to another host"
                    ),
                ))
            }
            Outcome::Denied(Head { url, status, sent_secret, .. }) => Err(InstallError::Unauthorized {
                url: shown(&url),
                host: blamed,
                status,
                sent_token: sent_secret,
            }),
        }
    }

    /// A checksum list or its signature. Terraform sends no secret with these.
    pub(super) async fn bytes(&self, url: &Url) -> Result<Vec<u8>> {
        let (request, mut body) = (Request { vouched: true, ..Request::new(url) }, Vec::new());
        match self.transport.get(request, &mut Sink::Memory(&mut body)).await? {
            Outcome::Found(_) => Ok(body),
            Outcome::Absent => Err(absent(url)),
            Outcome::Denied(Head { status, .. }) => Err(unusable(
                url,
                format!("it was denied ({status}), but checksums must be readable without a login"),
            )),
        }
    }

    /// An archive, with the login in its URL or else the one in `.netrc`. `vouched` says that its hash is known.
    pub(super) async fn download(
        &self,
        url: &Url,
        vouched: bool,
        to: &Path,
        package: &ProviderBuild,
    ) -> Result<()> {
        let host = secure_host(url).filter(|_| url.username().is_empty());
        let (own, default) = host.map(|host| self.credentials.logins(&host)).transpose()?.unwrap_or_default();
        let (own, default) = (own.map(Secret::Login), default.map(Secret::Login));
        let request = Request { secret: own.as_ref(), vouched, ..Request::new(url) };
        let mut sink = Sink::File(to, package);
        let mut outcome = self.transport.get(request, &mut sink).await?;
        // The default login would suit any host that a registry names, so only one that asks gets it.
        if matches!(outcome, Outcome::Denied(_)) && own.is_none() && default.is_some() {
            outcome = self.transport.get(Request { secret: default.as_ref(), ..request }, &mut sink).await?;
        }
        match outcome {
            Outcome::Found(_) => Ok(()),
            Outcome::Absent => Err(absent(url)),
            Outcome::Denied(Head { url, status, .. }) => {
                Err(InstallError::DownloadDenied { url: shown(&url), host: host_name(&url), status })
            }
        }
    }
}
