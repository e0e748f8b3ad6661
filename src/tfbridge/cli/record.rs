//! `tfbridge record`: the hidden command that a cross-test puts in the place of the provider.

use std::path::PathBuf;

use super::printer;
use crate::shim::plugin::{Launch, Target};
use crate::shim::record::Proxy;
use crate::shim::redact::Redactor;

/// Pose as a provider binary, and record what is sent to the real one
#[derive(clap::Args)]
pub struct Record {
    name: String,
    binary: PathBuf,
    transcript: PathBuf,
    #[arg(long)]
    drop_planned_private: bool,
    #[arg(long, env = "PLUGIN_CLIENT_CERT")]
    client_certificate: String,
}

impl Record {
    pub async fn run(self) -> anyhow::Result<()> {
        // Like a provider, it leaves Ctrl-C to its client.
        tokio::spawn(tokio::signal::ctrl_c());
        let launch = Launch {
            label: self.name.clone(),
            name: self.name,
            target: Target::Binary(self.binary),
            redactor: Redactor::default(),
        };
        let mut proxy = Proxy::start(&launch, &self.client_certificate, self.transcript).await?;
        proxy.drop_planned_private = self.drop_planned_private;
        printer::out(&proxy.handshake)?;
        Ok(proxy.serve().await?)
    }
}
