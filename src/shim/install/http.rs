//! Requests to registries and mirrors: tokens, redirects, retries and size limits.
//!
//! A token or login is looked up by the host of the URL asked for, travels only over HTTPS, and is dropped for good
//! at the first redirect that leaves that origin.

use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::HumanBytes;
use reqwest::header::{LOCATION, RETRY_AFTER};
use reqwest::{Client, Response, StatusCode};
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;
use url::{Position, Url};

use super::address::{Host, ProviderBuild};
use super::archive::MAX_ARCHIVE_BYTES;
use super::credentials::Credentials;
use super::error::{InstallError, Result, printable};
use super::netrc::Login;
use super::progress::{Progress, Report};
use super::token::Token;
use crate::shim::TERRAFORM_VERSION;
use crate::shim::encoding::decode_text;

const MAX_DOCUMENT_BYTES: u64 = 16 << 20;
const MAX_REDIRECTS: usize = 10;
const MAX_ATTEMPTS: u32 = 4;
/// Someone who is offline should hear of it soon.
const MAX_CONNECT_ATTEMPTS: u32 = 2;
const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_DELAY: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// A URL without its password and query, where signed download links keep their secrets.
pub(super) fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}

pub(super) fn unusable(url: &Url, reason: impl Into<String>) -> InstallError {
    InstallError::Answer { url: shown(url), reason: reason.into() }
}

fn absent(url: &Url) -> InstallError {
    unusable(url, "the file is listed, but is not there (404)")
}

/// Resolves a link that the document at `base` gave.
pub(super) fn link(base: &Url, reference: &str) -> Result<Url> {
    let url = base.join(reference).ok().filter(|url| ["https", "http"].contains(&url.scheme()));
    url.filter(|_| !reference.is_empty()).ok_or_else(|| unusable(base, "a link in it is not an HTTP URL"))
}

/// `base` with more path segments, whether or not it ends in a slash.
pub(super) fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

enum Failure {
    Final(InstallError),
    Connect(String),
    Passing { reason: String, retry_after: Option<Duration> },
}

impl From<InstallError> for Failure {
    fn from(error: InstallError) -> Self {
        Self::Final(error)
    }
}

impl Failure {
    fn of_transport(url: &Url, error: reqwest::Error) -> Self {
        let error = error.without_url();
        // An I/O error does not give what it wraps as its source.
        let causes = std::iter::successors(Some(&error as &(dyn Error + 'static)), |&error| {
            let wrapped = error.downcast_ref().and_then(std::io::Error::get_ref);
            wrapped.map(|wrapped| wrapped as _).or(error.source())
        });
        let cause = causes.last().unwrap_or(&error);
        let reason = printable(&cause.to_string());
        if let Some(rustls::Error::InvalidCertificate(_)) = cause.downcast_ref() {
            Self::Final(InstallError::Certificate { url: shown(url), reason })
        } else if error.is_builder() {
            Self::Final(InstallError::Unreachable { url: shown(url), reason })
        } else if error.is_connect() {
            Self::Connect(reason)
        } else {
            Self::Passing { reason, retry_after: None }
        }
    }
}

enum Secret {
    Token(Token),
    Login(Login),
}

/// The host whose secrets a request for `url` may carry.
fn secure_host(url: &Url) -> Option<Host> {
    Host::of(url).filter(|_| url.scheme() == "https")
}

/// Where a body goes. Each attempt starts it afresh.
enum Sink<'a> {
    Memory(&'a mut Vec<u8>),
    File(&'a Path, &'a ProviderBuild),
}

pub(super) struct Http {
    /// Built on first use: loading the system's roots takes longer than a whole warm start.
    client: OnceCell<Client>,
    credentials: Credentials,
    report: Report,
}

impl Http {
    pub(super) fn new(credentials: Credentials, report: Report) -> Self {
        Self { client: OnceCell::new(), credentials, report }
    }

    /// A protocol document and the URL at which it was found, or `None` for a 404. This alone carries a token.
    pub(super) async fn json<T: DeserializeOwned>(&self, url: &Url) -> Result<Option<(T, Url)>> {
        let token = match secure_host(url) {
            Some(host) => self.credentials.token(&host, &self.report).await?.map(Secret::Token),
            None => None,
        };
        let mut body = Vec::new();
        let Some(found_at) = self.get(url, token.as_ref(), Sink::Memory(&mut body)).await? else {
            return Ok(None);
        };
        let document = serde_json::from_str(&decode_text(&body).0).map_err(|error| {
            let place = format!("line {}, column {}", error.line(), error.column());
            unusable(url, format!("it is not the JSON document that the protocol describes ({place})"))
        })?;
        Ok(Some((document, found_at)))
    }

    /// A checksum list or its signature. Terraform sends no secret with these.
    pub(super) async fn bytes(&self, url: &Url) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        match self.get(url, None, Sink::Memory(&mut body)).await {
            Err(InstallError::Unauthorized { status, .. }) => Err(unusable(
                url,
                format!("it was denied ({status}), but checksums must be readable without a login"),
            )),
            found => found?.map(|_| body).ok_or_else(|| absent(url)),
        }
    }

    pub(super) async fn download(&self, url: &Url, to: &Path, package: &ProviderBuild) -> Result<()> {
        let login = secure_host(url).map(|host| self.credentials.login(&host)).transpose()?.flatten();
        match self.get(url, login.map(Secret::Login).as_ref(), Sink::File(to, package)).await {
            Err(InstallError::Unauthorized { url, host, status, .. }) => {
                Err(InstallError::DownloadDenied { url, host, status })
            }
            found => found?.map(drop).ok_or_else(|| absent(url)),
        }
    }

    async fn get(&self, url: &Url, secret: Option<&Secret>, mut sink: Sink<'_>) -> Result<Option<Url>> {
        let mut attempts = 0;
        loop {
            let backoff = FIRST_DELAY * (1 << attempts);
            attempts += 1;
            let (reason, delay) = match self.attempt(url, secret, &mut sink).await {
                Ok(found_at) => return Ok(found_at),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Connect(reason)) if attempts >= MAX_CONNECT_ATTEMPTS => {
                    return Err(InstallError::Unreachable { url: shown(url), reason });
                }
                Err(Failure::Passing { reason, .. }) if attempts >= MAX_ATTEMPTS => {
                    return Err(InstallError::Unavailable { url: shown(url), attempts, reason });
                }
                Err(Failure::Connect(reason)) => (reason, backoff),
                Err(Failure::Passing { reason, retry_after }) => {
                    (reason, retry_after.unwrap_or(backoff).min(MAX_DELAY))
                }
            };
            (self.report)(&Progress::Retrying { url: shown(url), reason, delay });
            tokio::time::sleep(delay).await;
        }
    }

    async fn attempt(
        &self,
        url: &Url,
        secret: Option<&Secret>,
        sink: &mut Sink<'_>,
    ) -> Result<Option<Url>, Failure> {
        let (response, found_at, sent_token) = self.follow(url, secret).await?;
        let status = response.status();
        match status {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return Ok(None),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                let host = Host::of(&found_at).map(|host| host.to_string()).unwrap_or_default();
                let (url, status) = (shown(&found_at), status.as_u16());
                return Err(InstallError::Unauthorized { url, host, status, sent_token }.into());
            }
            _ if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() => {
                let seconds =
                    response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                return Err(Failure::Passing {
                    reason: status.to_string(),
                    retry_after: seconds.map(Duration::from_secs),
                });
            }
            _ => return Err(unusable(url, status.to_string()).into()),
        }
        match sink {
            Sink::Memory(body) => {
                body.clear();
                receive(url, response, body, MAX_DOCUMENT_BYTES, |_| {}).await?;
            }
            Sink::File(path, package) => {
                let total = response.content_length();
                let progress = |received| {
                    (self.report)(&Progress::Downloading { package: (*package).clone(), received, total });
                };
                let mut file = fs_err::File::create(*path).map_err(InstallError::from)?;
                receive(url, response, &mut file, MAX_ARCHIVE_BYTES, progress).await?;
            }
        }
        Ok(Some(found_at))
    }

    /// Returns the first answer that is no redirect, its URL, and whether its request carried the secret.
    async fn follow(&self, url: &Url, mut secret: Option<&Secret>) -> Result<(Response, Url, bool), Failure> {
        let client = self.client.get_or_try_init(|| async { build_client() }).await;
        let client = client.map_err(|error| Failure::of_transport(url, error))?;
        let mut current = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = client.get(current.clone()).header("X-Terraform-Version", TERRAFORM_VERSION);
            request = match secret {
                Some(Secret::Token(token)) => request.bearer_auth(token.reveal()),
                Some(Secret::Login(login)) => request.basic_auth(&login.user, Some(login.password.reveal())),
                None => request,
            };
            let response = request.send().await.map_err(|error| Failure::of_transport(&current, error))?;
            let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
            let Some(location) = location.filter(|_| response.status().is_redirection()) else {
                return Ok((response, current, secret.is_some()));
            };
            let next = link(&current, location)?;
            if current.scheme() == "https" && next.scheme() != "https" {
                return Err(unusable(&current, "it redirects from HTTPS to plain HTTP").into());
            }
            secret = secret.filter(|_| next.origin() == current.origin());
            current = next;
        }
        Err(unusable(url, format!("it redirects more than {MAX_REDIRECTS} times")).into())
    }
}

fn build_client() -> reqwest::Result<Client> {
    Client::builder()
        .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(STALL_TIMEOUT)
        .build()
}

async fn receive(
    url: &Url,
    mut response: Response,
    into: &mut impl Write,
    limit: u64,
    progress: impl Fn(u64),
) -> Result<(), Failure> {
    let too_large = || Failure::Final(unusable(url, format!("it is larger than {}", HumanBytes(limit))));
    if response.content_length().is_some_and(|length| length > limit) {
        return Err(too_large());
    }
    let (mut received, mut reported) = (0, Instant::now());
    progress(received);
    while let Some(chunk) = response.chunk().await.map_err(|error| Failure::of_transport(url, error))? {
        received += chunk.len() as u64;
        if received > limit {
            return Err(too_large());
        }
        into.write_all(&chunk).map_err(InstallError::from)?;
        if reported.elapsed() >= PROGRESS_INTERVAL {
            reported = Instant::now();
            progress(received);
        }
    }
    Ok(())
}
