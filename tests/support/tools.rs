//! Finds what `scripts/tools.py` installed. Anything that is missing fails the test.

use std::env;
use std::path::{Path, PathBuf};

const FOLDER: &str = "pulumi-tfbridge-tools";

/// The tools folder. Keep in step with `from_environment` in scripts/toolset/folder.py.
pub fn root() -> PathBuf {
    let setting = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(chosen) = setting("TFBRIDGE_TOOLS") {
        return std::path::absolute(chosen).unwrap();
    }
    if rustix::process::geteuid().is_root() {
        return Path::new("/var/cache").join(FOLDER);
    }
    setting("XDG_CACHE_HOME").unwrap_or_else(|| env::home_dir().unwrap().join(".cache")).join(FOLDER)
}

pub fn installed(relative: &str) -> PathBuf {
    let path = root().join(relative);
    let groups = [
        ("mirror-large", " large"),
        ("envs/aws-", " aws-sdk"),
        ("envs/java-", " java-dotnet"),
        ("envs/dotnet-", " java-dotnet"),
    ];
    let group = groups.iter().find(|(start, _)| relative.starts_with(start)).map_or("", |(_, group)| group);
    assert!(path.exists(), "{} is missing: run scripts/tools.py{group}", path.display());
    path
}

/// A program such as `pulumi`, `terraform` or `python`.
pub fn program(name: &str) -> PathBuf {
    installed(&format!("bin/{name}"))
}

/// The binary of a provider in testdata/providers.
pub fn fixture(name: &str) -> PathBuf {
    installed(&format!("fixtures/terraform-provider-{name}"))
}

/// The unpacked filesystem mirror, with one version of each released provider.
pub fn mirror() -> PathBuf {
    installed("mirror")
}

/// The binary of a released provider. Its file name carries the version.
pub fn provider(name: &str) -> PathBuf {
    binary_under(&format!("mirror/registry.terraform.io/hashicorp/{name}"))
}

pub fn old_provider(name: &str, version: &str) -> PathBuf {
    binary_under(&format!("mirror-old/registry.terraform.io/hashicorp/{name}/{version}"))
}

pub fn large_provider(name: &str) -> PathBuf {
    binary_under(&format!("mirror-large/registry.terraform.io/hashicorp/{name}"))
}

fn binary_under(relative: &str) -> PathBuf {
    let mut path = installed(relative);
    while path.is_dir() {
        let entry = fs_err::read_dir(&path).unwrap().next();
        path = entry.expect("the mirror is incomplete: run scripts/tools.py").unwrap().path();
    }
    path
}

/// A file in the folder `shared` beside the checkout, for the tests named `shared_*`.
pub fn shared(relative: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(relative);
    assert!(path.exists(), "{} is missing", path.display());
    path
}
