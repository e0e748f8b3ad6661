//! Pulumi's language hosts, asked to turn PCL into their languages.

use std::env::consts::EXE_SUFFIX;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::process::{Child, Command};
use tokio::sync::watch;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Channel, Endpoint, Server};
use tonic::{Code, Request, Response, Status};

use super::rpc::GenerateProgramRequest;
use super::rpc::language_runtime_client::LanguageRuntimeClient;
use super::rpc::loader::loader_server::{self, LoaderServer};
use super::rpc::loader::{GetSchemaRequest, GetSchemaResponse};

const PATIENCE: Duration = Duration::from_secs(60);
const ERROR: i32 = 1;

/// Where the CLI would find the host: on the PATH, beside itself, or among its plugins.
pub fn find(runtime: &str, pulumi_home: Option<&Path>) -> Option<PathBuf> {
    let name = format!("pulumi-language-{runtime}{EXE_SUFFIX}");
    let beside = || Some(fs_err::canonicalize(which::which("pulumi").ok()?).ok()?.with_file_name(&name));
    let installed = || {
        let folders = fs_err::read_dir(pulumi_home?.join("plugins")).ok()?.flatten().filter_map(|entry| {
            let version =
                entry.file_name().to_str()?.strip_prefix(&format!("language-{runtime}-v"))?.parse().ok();
            version.map(|version: semver::Version| (version, entry.path().join(&name)))
        });
        folders.max().map(|(_, program)| program)
    };
    let is_file = |path: &PathBuf| path.is_file();
    which::which(&name).ok().or_else(|| beside().filter(is_file)).or_else(|| installed().filter(is_file))
}

/// Answers a host that asks for a schema. It ends with its runtime.
pub struct Loader {
    address: String,
    schema: watch::Sender<Bytes>,
}

struct Served(watch::Receiver<Bytes>);

#[async_trait::async_trait]
impl loader_server::Loader for Served {
    async fn get_schema(&self, _: Request<GetSchemaRequest>) -> Result<Response<GetSchemaResponse>, Status> {
        Ok(Response::new(GetSchemaResponse { schema: self.0.borrow().clone() }))
    }
}

impl Loader {
    pub async fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, (schema, served)) = (listener.local_addr()?.to_string(), watch::channel(Bytes::new()));
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        tokio::spawn(Server::builder().serve_with_incoming(LoaderServer::new(Served(served)), incoming));
        Ok(Self { address, schema })
    }
}

pub enum Failure {
    /// The host is of no use for any program.
    Host(String),
    Program(String),
    /// The process ended, for this program's sake or not. It starts again for the next.
    Ended,
}

pub struct Host {
    program: PathBuf,
    loader: Loader,
    running: Option<(Child, LanguageRuntimeClient<Channel>)>,
}

impl Host {
    /// It starts when it is first asked.
    pub async fn new(program: PathBuf) -> io::Result<Self> {
        Ok(Self { program, loader: Loader::start().await?, running: None })
    }

    /// The files of the program, and the generator's warnings.
    pub async fn generate(
        &mut self,
        pcl: &str,
        schema: Bytes,
    ) -> Result<(Vec<(String, String)>, Vec<String>), Failure> {
        self.loader.schema.send_replace(schema);
        let (child, mut client) = if let Some(running) = self.running.take() {
            running
        } else {
            let started =
                tokio::time::timeout(PATIENCE, self.start()).await.unwrap_or_else(|late| Err(late.into()));
            started.map_err(|error| {
                Failure::Host(format!("{} does not start ({error})", self.program.display()))
            })?
        };
        let source = [("main.pp".to_owned(), pcl.to_owned())].into();
        let request =
            GenerateProgramRequest { source, loader_target: self.loader.address.clone(), strict: true };
        let reply = match tokio::time::timeout(PATIENCE, client.generate_program(request)).await {
            Err(_) => return Err(Failure::Host(format!("{} does not answer", self.program.display()))),
            Ok(Err(status)) if status.code() == Code::Unimplemented => {
                return Err(Failure::Host(format!("{} generates no programs", self.program.display())));
            }
            Ok(Err(status)) if std::error::Error::source(&status).is_some() => {
                return Err(Failure::Ended);
            }
            Ok(reply) => reply,
        };
        self.running = Some((child, client));
        let reply = reply.map_err(|status| Failure::Program(status.message().to_owned()))?.into_inner();
        if let Some(error) = reply.diagnostics.iter().find(|it| it.severity == ERROR) {
            return Err(Failure::Program(error.summary.clone()));
        }
        let files =
            reply.source.into_iter().map(|(name, text)| (name, String::from_utf8_lossy(&text).into_owned()));
        Ok((
            files.collect(),
            reply.diagnostics.into_iter().map(|it| format!("{} {}", it.summary, it.detail)).collect(),
        ))
    }

    async fn start(&self) -> io::Result<(Child, LanguageRuntimeClient<Channel>)> {
        let mut command = Command::new(&self.program);
        // Pulumi's hosts check on this address every few minutes, and so do not outlive a killed process for long.
        command.arg(&self.loader.address).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.kill_on_drop(true).spawn()?;
        let (mut output, mut line) =
            (BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?), String::new());
        output.read_line(&mut line).await?;
        let port: u16 = line.trim().parse().map_err(|_| io::Error::other("it names no port"))?;
        tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
        let endpoint = Endpoint::from_shared(format!("http://127.0.0.1:{port}")).map_err(io::Error::other)?;
        Ok((child, LanguageRuntimeClient::new(endpoint.connect().await.map_err(io::Error::other)?)))
    }
}
