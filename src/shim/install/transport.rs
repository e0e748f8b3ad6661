//! One URL's answer: connections, redirects, retries and size limits.

use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::HumanBytes;
use reqwest::header::{ACCEPT, HeaderMap, LOCATION, RETRY_AFTER};
use reqwest::{Client, ClientBuilder, RequestBuilder, Response, StatusCode};
use tokio::sync::OnceCell;
use url::Url;

use super::address::ProviderBuild;
use super::archive::MAX_ARCHIVE_BYTES;
use super::environment::Environment;
use super::error::{InstallError, NetworkError, Result, printable};
use super::links::{keeps_secret, link, shown, unusable};
use super::progress::{Progress, Report};
use super::proxy::Proxies;
use super::tls;
use super::token::Secret;
use crate::shim::TERRAFORM_VERSION;

const MAX_DOCUMENT_BYTES: u64 = 16 << 20;
const MAX_REDIRECTS: usize = 10;
const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_DELAY: Duration = Duration::from_secs(30);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
const RETRIES: u32 = 3;
/// Someone who is offline should hear of it soon.
const CONNECT_RETRIES: u32 = 1;
const CONNECT_SECONDS: u32 = 15;
const STALL_SECONDS: u32 = 60;

/// The most that any of Terraform's settings asks for. It only ever raises the limits above.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Patience {
    pub retries: u32,
    pub seconds: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub url: &'a Url,
    pub secret: Option<&'a Secret>,
    pub accept: Option<&'static str>,
    /// Whether a hash or a signature will vouch for the body, which may then come over plain HTTP.
    pub vouched: bool,
}

impl<'a> Request<'a> {
    pub(super) fn new(url: &'a Url) -> Self {
        Self { url, secret: None, accept: None, vouched: false }
    }
}

/// The last answer, after all redirects.
pub(super) struct Head {
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    pub sent_secret: bool,
}

pub(super) enum Outcome {
    Found(Head),
    /// 401 or 403.
    Denied(Head),
    Absent,
}

/// Where a body goes. Each attempt starts it afresh.
pub(super) enum Sink<'a> {
    Memory(&'a mut Vec<u8>),
    File(&'a Path, &'a ProviderBuild),
}

enum Failure {
    Final(InstallError),
    Connect { url: Box<Url>, reason: String },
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
        if cause.downcast_ref().is_some_and(tls::is_beyond_trust) {
            Self::Final(NetworkError::InvalidCertificate { url: shown(url), reason }.into())
        } else if let Some(fault @ rustls::Error::InvalidCertificate(_)) = cause.downcast_ref() {
            let reason = if tls::is_self_made_ca(fault) { "it is its own CA".into() } else { reason };
            Self::Final(InstallError::Certificate { url: shown(url), reason })
        } else if error.is_builder() {
            Self::Final(InstallError::Unreachable { url: shown(url), reason })
        } else if error.is_connect() {
            // The library keeps the status of a proxy's answer to itself.
            let reason = reason.replace("tunnel error: unsuccessful", "it refuses to connect to that host");
            Self::Connect { url: url.clone().into(), reason }
        } else {
            Self::Passing { reason, retry_after: None }
        }
    }
}

pub(super) struct Transport {
    /// Built on first use: loading the system's roots takes longer than a whole warm start.
    client: OnceCell<Client>,
    environment: Environment,
    proxies: Proxies,
    patience: Patience,
    report: Report,
}

impl Transport {
    pub(super) fn new(environment: &Environment, patience: Patience, report: Report) -> Self {
        let proxies = Proxies::new(|name| environment.get(name));
        Self { client: OnceCell::new(), environment: environment.clone(), proxies, patience, report }
    }

    pub(super) async fn get(&self, request: Request<'_>, sink: &mut Sink<'_>) -> Result<Outcome> {
        let (mut attempts, mut backoff) = (0, FIRST_DELAY);
        loop {
            attempts += 1;
            let spent = |retries: u32| attempts > retries.max(self.patience.retries);
            let (reason, delay) = match self.attempt(request, sink).await {
                Ok(outcome) => return Ok(outcome),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Connect { url, reason }) if spent(CONNECT_RETRIES) => {
                    return Err(self.unreachable(&url, reason));
                }
                Err(Failure::Passing { reason, .. }) if spent(RETRIES) => {
                    return Err(InstallError::Unavailable { url: shown(request.url), attempts, reason });
                }
                Err(Failure::Connect { reason, .. }) => (reason, backoff),
                Err(Failure::Passing { reason, retry_after }) => {
                    (reason, retry_after.unwrap_or(backoff).min(MAX_DELAY))
                }
            };
            (self.report)(&Progress::Retrying { url: shown(request.url), reason, delay });
            tokio::time::sleep(delay).await;
            backoff = (backoff * 2).min(MAX_DELAY);
        }
    }

    fn unreachable(&self, url: &Url, reason: String) -> InstallError {
        let reason = match (self.proxies.choose(url), self.proxies.ignored) {
            (Some(proxy), _) => {
                let (proxy, variable) = (proxy.shown(), proxy.variable);
                return NetworkError::Proxy { url: shown(url), proxy, variable, reason }.into();
            }
            (None, Some(variable)) => format!("{reason}; as in Terraform, {variable} does not apply to it"),
            (None, None) => reason,
        };
        InstallError::Unreachable { url: shown(url), reason }
    }

    async fn attempt(&self, request: Request<'_>, sink: &mut Sink<'_>) -> Result<Outcome, Failure> {
        let (response, head) = self.follow(request).await?;
        let (url, status) = (request.url, response.status());
        match status {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return Ok(Outcome::Absent),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => return Ok(Outcome::Denied(head)),
            _ if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() => {
                let seconds =
                    head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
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
        Ok(Outcome::Found(head))
    }

    /// Returns the first answer that is no redirect. A secret that one redirect has dropped stays dropped.
    async fn follow(&self, request: Request<'_>) -> Result<(Response, Head), Failure> {
        let client = self.client.get_or_try_init(|| async { self.build_client(request.url) }).await?;
        let (mut url, mut secret) = (request.url.clone(), request.secret);
        for _ in 0..=MAX_REDIRECTS {
            if let Some(proxy) = self.proxies.choose(&url) {
                proxy.url().map_err(InstallError::from)?;
            }
            let sent = prepare(client, Request { url: &url, secret, ..request }).send().await;
            let response = sent.map_err(|error| Failure::of_transport(&url, error))?;
            let (status, headers) = (response.status(), response.headers().clone());
            let location = headers.get(LOCATION).and_then(|value| value.to_str().ok());
            let Some(location) = location.filter(|_| status.is_redirection()) else {
                let head = Head { url, status: status.as_u16(), headers, sent_secret: secret.is_some() };
                return Ok((response, head));
            };
            let next = link(&url, location)?;
            if url.scheme() == "https" && next.scheme() != "https" && !request.vouched {
                return Err(unusable(&url, "it redirects from HTTPS to plain HTTP").into());
            }
            secret = secret.filter(|_| keeps_secret(request.url, &next));
            url = next;
        }
        Err(unusable(request.url, format!("it redirects more than {MAX_REDIRECTS} times")).into())
    }

    fn build_client(&self, url: &Url) -> Result<Client, Failure> {
        let at_least = |seconds: u32| Duration::from_secs(seconds.max(self.patience.seconds).into());
        let builder = client_builder(&self.environment, &self.report)
            .map_err(|error| InstallError::Unreachable { url: shown(url), reason: error.to_string() })?
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(at_least(CONNECT_SECONDS))
            .read_timeout(at_least(STALL_SECONDS));
        builder.build().map_err(|error| Failure::of_transport(url, error))
    }
}

/// A client that chooses proxies and trusts certificates as a Go program does.
pub fn client_builder(environment: &Environment, report: &Report) -> Result<ClientBuilder, rustls::Error> {
    let proxies = Proxies::new(|name| environment.get(name));
    let builder = Client::builder()
        .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
        .proxy(reqwest::Proxy::custom(move |url| proxies.choose(url)?.url().ok().cloned()));
    Ok(match tls::client_config(environment, report)? {
        Some(config) => builder.tls_backend_preconfigured(config),
        None => builder,
    })
}

fn prepare(client: &Client, request: Request<'_>) -> RequestBuilder {
    let mut url = request.url.clone();
    if request.secret.is_some() {
        // A login in the URL would make a second Authorization header.
        _ = url.set_username("").and(url.set_password(None));
    }
    let builder = client.get(url).header("X-Terraform-Version", TERRAFORM_VERSION);
    let builder = builder.header(ACCEPT, request.accept.unwrap_or("*/*"));
    match request.secret {
        Some(Secret::Token(token)) => builder.bearer_auth(token.reveal()),
        Some(Secret::Login(login)) => builder.basic_auth(&login.user, Some(login.password.reveal())),
        None => builder,
    }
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
