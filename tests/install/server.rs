//! An HTTPS server on loopback with its own CA, which can misbehave on request.
//!
//! It is also the tests' HTTPS proxy. In that role it plays every host under `.test` and forwards nothing,
//! so no test can reach a real registry.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

const HOSTS: [&str; 6] =
    ["registry.test", "mirror.test", "releases.test", "cdn.test", "other.test", "localhost"];

#[derive(Clone)]
pub enum Reply {
    Body(Arc<[u8]>),
    Status(u16),
    /// 429 with `Retry-After: 0`.
    Throttled,
    Redirect(String),
    /// Sends half of the body and hangs up.
    Cut(Arc<[u8]>),
    /// Sends half of the body and waits until the client is gone.
    Stalled(Arc<[u8]>),
}

impl Reply {
    pub fn body(content: impl AsRef<[u8]>) -> Self {
        Self::Body(content.as_ref().into())
    }

    pub fn json(document: &serde_json::Value) -> Self {
        Self::body(document.to_string())
    }
}

/// A request, as `HOST/PATH` without the query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    pub url: String,
    pub token: Option<String>,
}

#[derive(Default)]
struct State {
    routes: HashMap<String, Reply>,
    queued: HashMap<String, VecDeque<Reply>>,
    tokens: HashMap<String, String>,
    seen: Vec<Seen>,
    refused_hosts: Vec<String>,
}

pub struct Server {
    pub port: u16,
    pub ca_pem: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "test CA");
        let ca = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf = CertificateParams::new(HOSTS.map(String::from)).unwrap().signed_by(&key, &ca).unwrap();
        let tls = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![leaf.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into());
        let tls = Arc::new(tls.unwrap());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { port: listener.local_addr().unwrap().port(), ca_pem: ca.pem(), state: Arc::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (tls, state) = (tls.clone(), state.clone());
                std::thread::spawn(move || serve(socket, tls, &state));
            }
        });
        server
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn set(&self, url: &str, reply: Reply) {
        self.state().routes.insert(url.into(), reply);
    }

    pub fn content(&self, url: &str) -> Arc<[u8]> {
        let Some(Reply::Body(body)) = self.state().routes.get(url).cloned() else {
            panic!("{url} has no body")
        };
        body
    }

    pub fn edit_json(&self, url: &str, change: impl FnOnce(&mut serde_json::Value)) {
        let mut document = serde_json::from_slice(&self.content(url)).unwrap();
        change(&mut document);
        self.set(url, Reply::json(&document));
    }

    /// Answers the next requests for `url` with `replies`, and later ones as before.
    pub fn queue(&self, url: &str, replies: impl IntoIterator<Item = Reply>) {
        self.state().queued.entry(url.into()).or_default().extend(replies);
    }

    /// Makes `host` answer 401 to a request for a protocol document that lacks `token`.
    pub fn require_token(&self, host: &str, token: &str) {
        self.state().tokens.insert(host.into(), token.into());
    }

    /// The requests since the last call.
    pub fn take_seen(&self) -> Vec<Seen> {
        std::mem::take(&mut self.state().seen)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let refused = self.state().refused_hosts.clone();
        assert!(std::thread::panicking() || refused.is_empty(), "a client asked the proxy for {refused:?}");
    }
}

fn is_document(url: &str) -> bool {
    url.contains("/v1/") || url.rsplit('.').next() == Some("json")
}

/// Returns the request's target and its headers, with lower-case names.
fn read_head(stream: impl Read) -> io::Result<(String, HashMap<String, String>)> {
    let mut lines = BufReader::new(stream).lines();
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let headers = lines.map_while(|line| {
        let line = line.ok()?;
        line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
    });
    Ok((first.split(' ').nth(1).unwrap_or_default().into(), headers.collect()))
}

fn serve(mut socket: TcpStream, tls: Arc<ServerConfig>, state: &Mutex<State>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut first = [0];
    socket.peek(&mut first)?;
    if first == *b"C" {
        let (host, _) = read_head(&socket)?;
        if !host.ends_with(".test:443") {
            state.lock().unwrap().refused_hosts.push(host);
            return socket.write_all(b"HTTP/1.1 403 Forbidden\r\n\r\n");
        }
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    }
    let mut stream = StreamOwned::new(ServerConnection::new(tls).unwrap(), socket);
    let (target, headers) = read_head(&mut stream)?;
    let url = format!("{}{}", headers["host"], target.split('?').next().unwrap());
    let token = headers.get("authorization").map(|value| value.trim_start_matches("Bearer ").to_owned());
    let reply = {
        let mut state = state.lock().unwrap();
        let required = state.tokens.get(&headers["host"]).filter(|_| is_document(&url));
        let denied = required.is_some_and(|required| Some(required) != token.as_ref());
        state.seen.push(Seen { url: url.clone(), token });
        if denied {
            Reply::Status(401)
        } else {
            let queued = state.queued.get_mut(&url).and_then(VecDeque::pop_front);
            queued.or_else(|| state.routes.get(&url).cloned()).unwrap_or(Reply::Status(404))
        }
    };
    let kind = if is_document(&url) { "application/json" } else { "application/octet-stream" };
    let (status, header, body): (u16, String, &[u8]) = match &reply {
        Reply::Body(body) | Reply::Cut(body) | Reply::Stalled(body) => {
            (200, format!("Content-Type: {kind}"), body)
        }
        Reply::Status(status) => (*status, "Content-Type: text/plain".into(), &[]),
        Reply::Throttled => (429, "Retry-After: 0".into(), &[]),
        Reply::Redirect(to) => (302, format!("Location: {to}"), &[]),
    };
    let length = body.len();
    write!(
        stream,
        "HTTP/1.1 {status} \r\n{header}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
    )?;
    stream.write_all(if matches!(reply, Reply::Cut(_) | Reply::Stalled(_)) {
        &body[..length / 2]
    } else {
        body
    })?;
    stream.flush()?;
    if matches!(reply, Reply::Stalled(_)) {
        io::copy(&mut stream, &mut io::sink())?;
    }
    stream.conn.send_close_notify();
    stream.flush()
}
