//! An HTTPS server on loopback with its own CA, which can misbehave on request.
//!
//! It is also the tests' HTTP, HTTPS and SOCKS proxy. In that role it plays every host itself and forwards nothing,
//! so no test can reach a real registry.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine;
use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub const HOSTS: [&str; 12] = [
    "registry.test",
    "mirror.test",
    "eu.mirror.test",
    "releases.test",
    "cdn.test",
    "other.test",
    "oci.test",
    "auth.test",
    "proxy.test",
    "localhost",
    "registry.terraform.io",
    "registry.opentofu.org",
];

#[derive(Clone)]
pub enum Reply {
    Body(Arc<[u8]>),
    /// A status, header lines and a body.
    Raw(u16, String, Arc<[u8]>),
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
    /// The start of a URL, the `Authorization` that it needs, and the challenge for a request without that.
    guards: Vec<(String, String, String)>,
    proxy_login: Option<String>,
    blocked: Vec<String>,
    plays_public_hosts: bool,
    contacts: BTreeSet<String>,
    tls: Option<Arc<ServerConfig>>,
}

pub struct Server {
    pub port: u16,
    pub ca_pem: String,
    usual_tls: Arc<ServerConfig>,
    state: Arc<Mutex<State>>,
}

fn tls_config(certificate: &Certificate, key: &KeyPair) -> Arc<ServerConfig> {
    let tls = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(
            vec![certificate.der().clone()],
            PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
        );
    Arc::new(tls.unwrap())
}

/// The `Authorization` header for `USER:PASSWORD`.
pub fn basic(login: &str) -> String {
    format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(login))
}

impl Server {
    pub fn start() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "test CA");
        let ca = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf = CertificateParams::new(HOSTS.map(String::from)).unwrap().signed_by(&key, &ca).unwrap();
        let mut server =
            Self { port: 0, ca_pem: ca.pem(), usual_tls: tls_config(&leaf, &key), state: Arc::default() };
        server.port = server.listen(0);
        server
    }

    pub fn listen(&self, port: u16) -> u16 {
        let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let (usual, state) = (self.usual_tls.clone(), self.state.clone());
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let tls = state.lock().unwrap().tls.clone().unwrap_or_else(|| usual.clone());
                let state = state.clone();
                std::thread::spawn(move || Connection { tls, state: &state, via: "" }.accept(socket));
            }
        });
        port
    }

    /// Forgets everything, and from now on answers for the public registries too.
    pub fn start_over(&self) {
        *self.state() = State { plays_public_hosts: true, ..State::default() };
    }

    pub fn present(&self, certificate: &Certificate, key: &KeyPair) {
        self.state().tls = Some(tls_config(certificate, key));
    }

    /// Answers 401 below `prefix` to a request without `authorization`.
    pub fn guard(&self, prefix: &str, authorization: &str, challenge: &str) {
        self.state().guards.push((prefix.into(), authorization.into(), challenge.into()));
    }

    pub fn require_proxy_login(&self, login: &str) {
        self.state().proxy_login = Some(basic(login));
    }

    pub fn block_at_proxy(&self, host: &str) {
        self.state().blocked.push(format!("{host}:443"));
    }

    /// Each host that was asked for, as `HOST` or `HOST@PROXY_SCHEME`, even if no request followed.
    pub fn contacts(&self) -> BTreeSet<String> {
        self.state().contacts.clone()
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

struct Head {
    method: String,
    target: String,
    /// With lower-case names. The values of a repeated header are joined.
    headers: HashMap<String, String>,
}

/// Reads no further than the head, since a tunnel may follow.
fn read_head(stream: &mut dyn Read) -> io::Result<Head> {
    let mut bytes = Vec::new();
    while !bytes.ends_with(b"\r\n\r\n") {
        bytes.extend(read_bytes(stream, 1)?);
    }
    let text = String::from_utf8_lossy(&bytes);
    let mut headers = HashMap::<String, String>::new();
    for (name, value) in text.lines().skip(1).filter_map(|line| line.split_once(':')) {
        headers.entry(name.to_lowercase()).or_default().push_str(value.trim());
    }
    let mut words = text.split(' ').map(String::from);
    Ok(Head { method: words.next().unwrap(), target: words.next().unwrap_or_default(), headers })
}

fn read_bytes(stream: &mut dyn Read, count: u8) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count.into()];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

/// A length, and that many bytes.
fn read_field(stream: &mut dyn Read) -> io::Result<String> {
    let length = read_bytes(stream, 1)?[0];
    Ok(String::from_utf8_lossy(&read_bytes(stream, length)?).into())
}

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

struct Connection<'a> {
    tls: Arc<ServerConfig>,
    state: &'a Mutex<State>,
    via: &'static str,
}

impl Connection<'_> {
    fn accept(&mut self, mut socket: TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut first = [0];
        socket.peek(&mut first)?;
        match first {
            [0x05] => self.socks(&mut socket),
            [0x16] => self.secure(&mut socket),
            _ => {
                let head = read_head(&mut socket)?;
                if head.method == "CONNECT" || head.target.starts_with("http://") {
                    self.via = "@http";
                }
                self.dispatch(&mut socket, &head)
            }
        }
    }

    fn note(&self, host: &str) {
        self.state.lock().unwrap().contacts.insert(format!(
            "{}{}",
            host.split(':').next().unwrap(),
            self.via
        ));
    }

    fn socks(&mut self, socket: &mut TcpStream) -> io::Result<()> {
        self.via = "@socks";
        read_bytes(socket, 1)?;
        read_field(socket)?;
        let required = self.state.lock().unwrap().proxy_login.clone();
        socket.write_all(&[5, if required.is_some() { 2 } else { 0 }])?;
        if let Some(required) = required {
            read_bytes(socket, 1)?;
            if basic(&format!("{}:{}", read_field(socket)?, read_field(socket)?)) != required {
                return socket.write_all(&[1, 1]);
            }
            socket.write_all(&[1, 0])?;
        }
        // Only by name: behind a proxy, a client often cannot resolve one.
        if read_bytes(socket, 4)? != [5, 1, 0, 3] {
            return Ok(());
        }
        self.note(&read_field(socket)?);
        read_bytes(socket, 2)?;
        socket.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        self.secure(socket)
    }

    fn secure(&mut self, socket: &mut dyn Stream) -> io::Result<()> {
        let mut connection = ServerConnection::new(self.tls.clone()).unwrap();
        // Noted before the answer, after which a client that distrusts it may be gone at once.
        while !connection.wants_write() && connection.read_tls(socket)? > 0 {
            connection.process_new_packets().map_err(io::Error::other)?;
        }
        match connection.server_name() {
            Some("proxy.test") => self.via = "@https",
            Some(name) => self.note(name),
            None => {}
        }
        let mut stream = StreamOwned::new(connection, socket);
        let head = read_head(&mut stream)?;
        self.dispatch(&mut stream, &head)?;
        stream.conn.send_close_notify();
        stream.flush()
    }

    fn dispatch(&mut self, stream: &mut dyn Stream, head: &Head) -> io::Result<()> {
        if head.method != "CONNECT" {
            self.note(&head.headers["host"]);
            let reply = self.state.lock().unwrap().reply_to(head);
            return send(stream, head, &reply);
        }
        self.note(&head.target);
        let status = self.state.lock().unwrap().tunnel_status(head);
        stream.write_all(format!("HTTP/1.1 {status} Proxy\r\n\r\n").as_bytes())?;
        stream.flush()?;
        if status == 200 { self.secure(stream) } else { Ok(()) }
    }
}

impl State {
    fn tunnel_status(&mut self, head: &Head) -> u16 {
        if self.proxy_login.is_some() && self.proxy_login.as_ref() != head.headers.get("proxy-authorization")
        {
            407
        } else if self.blocked.contains(&head.target) {
            403
        } else if self.plays_public_hosts || head.target.ends_with(".test:443") {
            200
        } else {
            self.refused_hosts.push(head.target.clone());
            403
        }
    }

    fn reply_to(&mut self, head: &Head) -> Reply {
        let host = &head.headers["host"];
        let whole = head
            .target
            .strip_prefix("http://")
            .map_or_else(|| format!("{host}{}", head.target), String::from);
        let url = whole.split('?').next().unwrap();
        let authorization = head.headers.get("authorization");
        let token = authorization.map(|value| value.trim_start_matches("Bearer ").to_owned());
        let required = self.tokens.get(host).filter(|_| is_document(url));
        let denied = required.is_some_and(|required| Some(required) != token.as_ref());
        self.seen.push(Seen { url: url.into(), token });
        let unmet = self.guards.iter().find(|(prefix, needed, _)| {
            url.starts_with(prefix) && needed != authorization.map_or("", String::as_str)
        });
        if let Some((_, _, challenge)) = unmet {
            Reply::Raw(401, format!("WWW-Authenticate: {challenge}"), [].into())
        } else if denied {
            Reply::Status(401)
        } else {
            let queued = self.queued.get_mut(url).and_then(VecDeque::pop_front);
            let routed = || self.routes.get(&whole).or(self.routes.get(url)).cloned();
            queued.or_else(routed).unwrap_or(Reply::Status(404))
        }
    }
}

fn send(stream: &mut dyn Stream, request: &Head, reply: &Reply) -> io::Result<()> {
    let path = request.target.split('?').next().unwrap();
    let kind = if is_document(path) { "application/json" } else { "application/octet-stream" };
    let (status, header, body): (u16, String, &[u8]) = match reply {
        Reply::Body(body) | Reply::Cut(body) | Reply::Stalled(body) => {
            (200, format!("Content-Type: {kind}"), body)
        }
        Reply::Raw(status, headers, body) => (*status, headers.clone(), body),
        Reply::Status(status) => (*status, "Content-Type: text/plain".into(), &[]),
        Reply::Throttled => (429, "Retry-After: 0".into(), &[]),
        Reply::Redirect(to) => (302, format!("Location: {to}"), &[]),
    };
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status} \r\n{header}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
    stream.write_all(head.as_bytes())?;
    stream.write_all(match reply {
        _ if request.method == "HEAD" => &[],
        Reply::Cut(_) | Reply::Stalled(_) => &body[..length / 2],
        _ => body,
    })?;
    stream.flush()?;
    if matches!(reply, Reply::Stalled(_)) {
        io::copy(stream, &mut io::sink())?;
    }
    Ok(())
}
