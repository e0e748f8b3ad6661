//! PostgreSQL, moto (a mock of AWS) and a web server on loopback. Each stops when it is dropped.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::Path;

use super::{Run, Running, Sandbox, tools};

const HOST: &str = "127.0.0.1";

fn free_port() -> u16 {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port()
}

/// A server whose superuser is `postgres`.
pub struct Postgres {
    pub port: u16,
    server: Running,
    sandbox: Sandbox,
}

impl Postgres {
    pub const PASSWORD: &str = "postgres-test";

    pub fn start() -> Self {
        let (port, sandbox) = (free_port(), Sandbox::new());
        let password = sandbox.write("password", Self::PASSWORD);
        // PostgreSQL refuses to run as root.
        let nobody = rustix::process::geteuid().is_root().then(|| {
            let id = |flag| sandbox.run("id", &[flag, "nobody"]).success().stdout.trim().parse().unwrap();
            (id("-u"), id("-g"))
        });
        if let Some((user, group)) = nobody {
            for path in [sandbox.path(""), sandbox.project(), password] {
                std::os::unix::fs::chown(path, Some(user), Some(group)).unwrap();
            }
        }
        let start = |program, args: &str| {
            let mut command = sandbox.command(tools::program(program));
            if let Some((user, group)) = nobody {
                command.uid(user).gid(group);
            }
            Running::start(command.args(args.split(' ')))
        };
        start("initdb", "-D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-sync")
            .wait()
            .success();
        let mut server =
            start("postgres", &format!("-D data -h {HOST} -p {port} -F --unix-socket-directories="));
        server.wait_for("PostgreSQL was ready", || {
            psql(&sandbox, port, ["postgres", "postgres", Self::PASSWORD], "select 1").status.success()
        });
        Self { port, server, sandbox }
    }

    /// The variables from which the PostgreSQL provider takes its settings.
    pub fn env(&self) -> [(&'static str, String); 5] {
        [
            ("PGHOST", HOST.to_owned()),
            ("PGPORT", self.port.to_string()),
            ("PGUSER", "postgres".to_owned()),
            ("PGPASSWORD", Self::PASSWORD.to_owned()),
            ("PGSSLMODE", "disable".to_owned()),
        ]
    }

    /// The rows of a query that must succeed, with `|` between columns.
    #[track_caller]
    pub fn sql(&self, query: &str) -> Vec<String> {
        let rows = self.sql_as("postgres", "postgres", Self::PASSWORD, query).success().stdout;
        rows.lines().map(str::to_owned).collect()
    }

    pub fn sql_as(&self, database: &str, user: &str, password: &str, query: &str) -> Run {
        psql(&self.sandbox, self.port, [database, user, password], query)
    }
}

fn psql(sandbox: &Sandbox, port: u16, login: [&str; 3], query: &str) -> Run {
    let mut command = sandbox.command(tools::program("psql"));
    command.envs(["PGDATABASE", "PGUSER", "PGPASSWORD"].into_iter().zip(login));
    command.args(["--no-psqlrc", "--quiet", "-At", "-h", HOST, "-p", &port.to_string(), "-c", query]);
    Running::start(&mut command).wait()
}

impl Drop for Postgres {
    /// A killed server would leave its shared memory behind.
    fn drop(&mut self) {
        if !self.server.has_ended() {
            self.server.interrupt();
            self.server.wait();
        }
    }
}

/// Serves a folder's files.
pub struct WebServer {
    pub url: String,
    server: Running,
    sandbox: Sandbox,
}

impl WebServer {
    pub fn start(folder: &Path) -> Self {
        let (port, sandbox) = (free_port(), Sandbox::new());
        let mut command = sandbox.command(tools::program("python"));
        command.args(["-m", "http.server", "--bind", HOST, &port.to_string(), "--directory"]).arg(folder);
        let mut server = Running::start(&mut command);
        server.wait_for("the web server was ready", || TcpStream::connect((HOST, port)).is_ok());
        Self { url: format!("http://{HOST}:{port}"), server, sandbox }
    }

    /// Ends it, and gives its log of requests.
    pub fn stop(mut self) -> String {
        self.server.terminate();
        self.server.wait().stderr
    }
}

pub struct Moto {
    pub port: u16,
    server: Running,
    sandbox: Sandbox,
}

impl Moto {
    pub fn start() -> Self {
        let (port, sandbox) = (free_port(), Sandbox::new());
        let mut command = sandbox.command(tools::program("moto_server"));
        let mut server = Running::start(command.args(["-H", HOST, "-p", &port.to_string()]));
        server.wait_for("moto was ready", || TcpStream::connect((HOST, port)).is_ok());
        Self { port, server, sandbox }
    }

    pub fn url(&self) -> String {
        format!("http://{HOST}:{}", self.port)
    }

    /// The variables that send the AWS provider here. S3 also needs `s3_use_path_style`.
    pub fn env(&self) -> [(&'static str, String); 4] {
        [
            ("AWS_ENDPOINT_URL", self.url()),
            ("AWS_REGION", "us-east-1".to_owned()),
            ("AWS_ACCESS_KEY_ID", "test".to_owned()),
            ("AWS_SECRET_ACCESS_KEY", "test".to_owned()),
        ]
    }

    /// Calls a service such as `ec2` with a form, such as `Action=DescribeVpcs`.
    pub fn form(&self, service: &str, form: &str) -> String {
        self.request(service, "POST /", "Content-Type: application/x-www-form-urlencoded\r\n", form)
    }

    /// Calls a JSON service with a target such as `DynamoDB_20120810.ListTables`.
    pub fn json(&self, service: &str, target: &str, body: &serde_json::Value) -> String {
        let headers = format!("Content-Type: application/x-amz-json-1.0\r\nX-Amz-Target: {target}\r\n");
        self.request(service, "POST /", &headers, &body.to_string())
    }

    pub fn get(&self, service: &str, path: &str) -> String {
        self.request(service, &format!("GET {path}"), "", "")
    }

    pub fn put(&self, service: &str, path: &str) -> String {
        self.request(service, &format!("PUT {path}"), "", "")
    }

    /// Returns the reply's body. moto routes on the credential scope and checks no signature.
    fn request(&self, service: &str, line: &str, headers: &str, body: &str) -> String {
        let request = format!(
            "{line} HTTP/1.0\r\nHost: {HOST}:{}\r\nContent-Length: {}\r\n{headers}\
             Authorization: AWS4-HMAC-SHA256 Credential=test/20200101/us-east-1/{service}/aws4_request, \
             Signature=0\r\n\r\n{body}",
            self.port,
            body.len(),
        );
        let mut stream = TcpStream::connect((HOST, self.port)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let reply = std::io::read_to_string(stream).unwrap();
        reply.split_once("\r\n\r\n").unwrap().1.to_owned()
    }
}
