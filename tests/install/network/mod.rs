//! Under each setting of `table`, the real tool and we must reach the same outcome by asking the same hosts.
//!
//! The rows run in a network namespace of their own. There one server owns ports 80 and 443, all its names resolve
//! to it, and its CA is the system's, so a direct connection can be told from one through a proxy.

mod row;
mod table;

use std::path::Path;
use std::process::Command;

use crate::server::{HOSTS, Server};
use crate::support::{Running, tools};

/// Set within the namespace, to the folder that stands in for the system's certificates.
const CERTIFICATES: &str = "TFBRIDGE_TEST_CERTIFICATES";

fn run_again_in_a_namespace() {
    let folder = tempfile::tempdir().unwrap();
    let (hosts, certificates) = (folder.path().join("hosts"), folder.path().join("certs"));
    fs_err::write(&hosts, HOSTS.map(|host| format!("127.0.0.1 {host}\n")).concat()).unwrap();
    fs_err::create_dir(&certificates).unwrap();
    let script = r#"PATH=$PATH:/usr/sbin:/sbin && ip link set lo up &&
        mount --bind "$1" /etc/hosts && mount --bind "$2" /etc/ssl/certs && exec "$0" --exact "$3" --nocapture"#;
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net", "--mount", "sh", "-c", script]);
    command.arg(std::env::current_exe().unwrap()).arg(hosts).arg(&certificates);
    command.arg("network::each_setting_works_as_under_the_real_tool");
    command.env(CERTIFICATES, &certificates).env("TFBRIDGE_TOOLS", tools::root());
    let run = Running::start(&mut command).wait().success();
    assert!(run.mentions("1 passed"), "{}", run.text());
}

/// `ROWS=proxy` runs only the rows with that word in their name.
#[test]
fn each_setting_works_as_under_the_real_tool() {
    let Some(certificates) = std::env::var_os(CERTIFICATES) else { return run_again_in_a_namespace() };
    let server = Server::start();
    for port in [80, 443, 1080, 3128, 8443] {
        server.listen(port);
    }
    fs_err::write(Path::new(&certificates).join("ca-certificates.crt"), &server.ca_pem).unwrap();
    let wanted = std::env::var("ROWS").unwrap_or_default();
    let mut rows = table::rows();
    rows.retain(|row| row.name.contains(&wanted));
    assert!(!rows.is_empty(), "no row's name has {wanted:?}");
    let faults: Vec<String> = rows.iter().flat_map(|row| row.faults(&server)).collect();
    assert!(faults.is_empty(), "{} faults in {} rows:\n\n{}", faults.len(), rows.len(), faults.join("\n\n"));
}
