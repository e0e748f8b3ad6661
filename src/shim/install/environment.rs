//! A copy of the process's variables and working directory, and the folders that follow from them.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use crate::shim::variables;

/// Not `Debug`: variables hold tokens.
#[derive(Clone, Default)]
pub struct Environment {
    pub variables: BTreeMap<String, String>,
    pub working_dir: PathBuf,
}

impl Environment {
    pub fn of_process() -> io::Result<Self> {
        let variables = variables::all().iter().filter_map(|(name, value)| {
            // Windows ignores the letter case of variable names.
            let name = if cfg!(windows) { name.to_str()?.to_uppercase() } else { name.to_str()?.to_owned() };
            Some((name, value.to_str()?.to_owned()))
        });
        Ok(Self { variables: variables.collect(), working_dir: std::env::current_dir()? })
    }

    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|value| self.working_dir.join(value))
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.path(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
    }

    fn terraform_dir(&self) -> Option<PathBuf> {
        if cfg!(windows) {
            Some(self.path("APPDATA")?.join("terraform.d"))
        } else {
            Some(self.home()?.join(".terraform.d"))
        }
    }

    /// Where `credentials.tfrc.json` lives. OpenTofu has a folder of its own for those who lack Terraform's.
    pub(super) fn config_dir(&self) -> Option<PathBuf> {
        self.terraform_dir().filter(|folder| folder.exists()).or_else(|| self.opentofu_dir("XDG_CONFIG_HOME"))
    }

    fn opentofu_dir(&self, variable: &str) -> Option<PathBuf> {
        Some(self.path(variable).filter(|_| !cfg!(windows))?.join("opentofu"))
    }

    /// The user's own folders of providers and credentials helpers.
    pub(super) fn plugin_dirs(&self) -> Vec<PathBuf> {
        let parents = [self.terraform_dir(), self.opentofu_dir("XDG_DATA_HOME")];
        parents.into_iter().flatten().map(|parent| parent.join("plugins")).collect()
    }

    /// Where Podman and Docker keep their logins, best first.
    pub(super) fn docker_files(&self) -> Vec<PathBuf> {
        let config = self.home().map(|home| home.join(".config"));
        let first = if cfg!(target_os = "linux") { self.path("XDG_RUNTIME_DIR") } else { config.clone() };
        let podman = [first, self.path("XDG_CONFIG_HOME").or(config)].into_iter().flatten();
        let docker = self.home().map(|home| home.join(".docker/config.json"));
        podman.map(|folder| folder.join("containers/auth.json")).chain(docker).collect()
    }

    pub(super) fn netrc(&self) -> Option<PathBuf> {
        self.path("NETRC")
            .or_else(|| Some(self.home()?.join(if cfg!(windows) { "_netrc" } else { ".netrc" })))
    }

    /// The main configuration files that exist: the one that only OpenTofu reads, and Terraform's.
    pub(super) fn main_configs(&self) -> (Option<PathBuf>, Option<PathBuf>) {
        let found = |folder: Option<PathBuf>, name| Some(folder?.join(name)).filter(|file| file.exists());
        if cfg!(windows) {
            return (found(self.path("APPDATA"), "tofu.rc"), found(self.path("APPDATA"), "terraform.rc"));
        }
        let terraform = found(self.home(), ".terraformrc");
        let xdg = found(self.opentofu_dir("XDG_CONFIG_HOME"), "tofurc").filter(|_| terraform.is_none());
        (found(self.home(), ".tofurc").or(xdg), terraform)
    }

    /// The folders that act as mirrors when the configuration lists no installation methods.
    pub(super) fn implied_mirrors(&self) -> Vec<PathBuf> {
        let mut parents = Vec::new();
        if cfg!(windows) {
            parents.push(self.path("APPDATA").map(|data| data.join("HashiCorp").join("Terraform")));
        } else if cfg!(target_os = "macos") {
            let support = "Library/Application Support/io.terraform";
            parents.extend([self.home(), Some("/".into())].map(|root| Some(root?.join(support))));
        } else {
            let own = self.path("XDG_DATA_HOME").or_else(|| Some(self.home()?.join(".local/share")));
            let shared = self.get("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share");
            let data = own.into_iter().chain(std::env::split_paths(shared));
            parents.extend(data.map(|data| Some(data.join("terraform"))));
        }
        let system = parents.into_iter().flatten().map(|parent| parent.join("plugins"));
        let project = self.working_dir.join("terraform.d").join("plugins");
        let folders = [project].into_iter().chain(self.plugin_dirs()).chain(system);
        folders.filter(|folder| folder.is_dir()).collect()
    }

    /// Replaces `$NAME` and `${NAME}`.
    pub(super) fn expand(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let braced = piece.strip_prefix('{').and_then(|piece| piece.split_once('}'));
            let (name, rest) = braced.unwrap_or_else(|| {
                let end = piece.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
                piece.split_at(end.unwrap_or(piece.len()))
            });
            expanded.push_str(if name.is_empty() { "$" } else { self.get(name).unwrap_or_default() });
            expanded.push_str(rest);
        }
        expanded
    }
}
