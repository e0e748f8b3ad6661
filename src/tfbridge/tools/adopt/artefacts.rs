//! A static package's mapping and schema, from files or from the plugin that the user has installed.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, ensure};
use flate2::read::MultiGzDecoder;
use semver::Version;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use tonic::transport::Endpoint;

use crate::shim::encoding::decode_text;
use crate::shim::install::Environment;
use crate::tfbridge::package::source::pulumi_home;
use crate::tfbridge::pulumi::rpc::GetSchemaRequest;
use crate::tfbridge::pulumi::rpc::resource_provider_client::ResourceProviderClient;

/// In bytes, unpacked. The engine takes no larger schema.
const LARGEST: usize = 400 << 20;
const PATIENCE: Duration = Duration::from_secs(120);
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(super) fn read_file(path: &Path) -> anyhow::Result<String> {
    let mut bytes = fs_err::read(path)?;
    if bytes.starts_with(&GZIP_MAGIC) {
        let packed = std::mem::take(&mut bytes);
        MultiGzDecoder::new(&*packed)
            .take(LARGEST as u64 + 1)
            .read_to_end(&mut bytes)
            .with_context(|| format!("cannot unpack {}", path.display()))?;
    }
    ensure!(bytes.len() <= LARGEST, "{} is past the limit of {} MiB", path.display(), LARGEST >> 20);
    Ok(decode_text(&bytes).0.into_owned())
}

pub(super) struct StaticPlugin {
    pub binary: PathBuf,
    pub version: Option<Version>,
}

impl StaticPlugin {
    /// As the engine looks: on `PATH`, then among the installed ones, where the `wanted` version or the newest counts.
    pub fn find(package: &str, wanted: Option<&Version>) -> Option<Self> {
        let file = format!("pulumi-resource-{package}{}", std::env::consts::EXE_SUFFIX);
        if let Ok(binary) = which::which(&file) {
            return Some(Self { binary, version: None });
        }
        let folders =
            fs_err::read_dir(pulumi_home(&Environment::of_process().ok()?)?.join("plugins")).ok()?;
        let installed = folders.flatten().filter_map(|folder| {
            let version =
                folder.file_name().to_str()?.strip_prefix(&format!("resource-{package}-v"))?.parse().ok()?;
            Some(Self {
                binary: Some(folder.path().join(&file)).filter(|binary| binary.is_file())?,
                version: Some(version),
            })
        });
        installed.max_by_key(|plugin| (plugin.version.as_ref() == wanted, plugin.version.clone()))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
        command
    }

    pub async fn mapping(&self) -> anyhow::Result<String> {
        let ended =
            tokio::time::timeout(PATIENCE, self.command().arg("-get-provider-info").output()).await??;
        ensure!(ended.status.success(), "it ended with {}", ended.status);
        Ok(decode_text(&ended.stdout).0.into_owned())
    }

    /// Without an engine's address, a plugin prints its port and waits.
    pub async fn schema(&self) -> anyhow::Result<String> {
        let mut child = self.command().spawn()?;
        let mut printed = BufReader::new(child.stdout.take().context("it has no output")?).lines();
        let asking = async {
            let port: u16 = printed
                .next_line()
                .await?
                .and_then(|line| line.trim().parse().ok())
                .context("it gave no port")?;
            let channel = Endpoint::from_shared(format!("http://127.0.0.1:{port}"))?.connect().await?;
            let mut client = ResourceProviderClient::new(channel).max_decoding_message_size(LARGEST);
            anyhow::Ok(client.get_schema(GetSchemaRequest {}).await?.into_inner().schema)
        };
        Ok(decode_text(&tokio::time::timeout(PATIENCE, asking).await??).0.into_owned())
    }
}
