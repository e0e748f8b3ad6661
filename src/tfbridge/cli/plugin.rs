//! The program as the engine starts it.

use std::process::ExitCode;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::layer::SubscriberExt;

use super::printer::{note, out};
use crate::shim::plugin::{PROVIDER_TARGET, log_level};
use crate::shim::variables;
use crate::tfbridge::runtime::server::{self, Engine, PluginIdentity};

/// The engine's address is the last argument. Flags for Go's logging and tracing may come before it.
pub async fn run(plugin: PluginIdentity) -> anyhow::Result<ExitCode> {
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&word.as_str()));
    if has(&["--version", "-version", "-V"]) {
        out(plugin.version())?;
    } else if has(&["--help", "-help", "-h"]) {
        let source = if plugin.named.is_some() { "" } else { " SOURCE" };
        out(format_args!(
            "This is a Pulumi plugin, which the engine starts. Use `pulumi package add {}{source}`.",
            plugin.name
        ))?;
        out("With no argument it prints a port and waits for an engine: see PULUMI_DEBUG_PROVIDERS.")?;
    } else {
        let engine = Engine::start(|text| note(text));
        if let Some(address) = arguments.last().filter(|word| !word.starts_with('-') && !word.contains('/')) {
            engine.attach(address);
        }
        log_to(engine.clone())?;
        server::serve(plugin, engine, out).await?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Logs as Terraform's variables ask: `TF_LOG` for all, `TF_LOG_CORE` for the bridge, `TF_LOG_PROVIDER` for
/// the provider. They go to `TF_LOG_PATH`, or else to `usual`.
pub fn log_to(usual: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) -> anyhow::Result<()> {
    let [own, providers] =
        ["TF_LOG_CORE", "TF_LOG_PROVIDER"].map(|variable| LevelFilter::from(log_level(variable)));
    if own.max(providers) == LevelFilter::OFF {
        return Ok(());
    }
    let writer = match variables::get_os("TF_LOG_PATH") {
        Some(path) => {
            let mut options = fs_err::OpenOptions::new();
            #[cfg(unix)]
            fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            BoxMakeWriter::new(options.create(true).append(true).open(path)?.into_file())
        }
        None => BoxMakeWriter::new(usual),
    };
    // Only our own events: those of the HTTP crates hold whole messages, with their secrets.
    let targets =
        Targets::new().with_target(env!("CARGO_CRATE_NAME"), own).with_target(PROVIDER_TARGET, providers);
    let format = tracing_subscriber::fmt().with_max_level(LevelFilter::TRACE).with_target(false);
    let subscriber = format.with_writer(writer).finish();
    Ok(tracing::subscriber::set_global_default(subscriber.with(targets))?)
}
