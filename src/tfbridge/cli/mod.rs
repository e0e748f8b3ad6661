//! The program: a plugin or a command line, by the name that it was started under.

mod adopt;
mod cross;
mod docs;
mod explain;
mod init;
mod install;
mod package;
mod plugin;
mod printer;
mod progress;
mod record;
mod schema;
mod schema_diff;
mod state;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use super::mapping::hooks::Hooks;
use super::package::{NamedPlugin, OWN_NAME};
use super::runtime::server::PluginIdentity;
use crate::shim::value::STACK_SIZE;

/// Runs any Terraform provider under Pulumi.
#[derive(Parser)]
#[command(name = "tfbridge", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Adopt(adopt::Adopt),
    Schema(schema::Schema),
    Explain(explain::Explain),
    Docs(docs::Docs),
    SchemaDiff(schema_diff::SchemaDiff),
    Init(init::Init),
    Package(package::PackageCommand),
    Install(install::Install),
    Mirror(install::Mirror),
    Cache(install::Cache),
    State(state::State),
    Cross(cross::Cross),
    #[command(hide = true)]
    Record(record::Record),
    /// Print the script that completes this command in a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Adopt(command) => return command.run().await,
            Self::Schema(command) => command.run().await?,
            Self::Explain(command) => command.run().await?,
            Self::Docs(command) => command.run().await?,
            Self::SchemaDiff(command) => return Ok(verdict(command.run().await)),
            Self::State(command) => command.run().await?,
            Self::Cross(command) => return Ok(verdict(command.run().await)),
            Self::Record(command) => command.run().await?,
            Self::Init(command) => command.run().await?,
            Self::Package(command) => command.run().await?,
            Self::Install(command) => command.run().await?,
            Self::Mirror(command) => command.run().await?,
            Self::Cache(command) => command.run().await?,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "tfbridge", &mut script);
                printer::out(String::from_utf8_lossy(&script))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// As with `diff`, the exit code of a comparison is 1 for a difference, and so 2 for an error.
fn verdict(result: anyhow::Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        printer::error(&error);
        ExitCode::from(2)
    })
}

pub fn main() -> ExitCode {
    // `pulumi plugin run` reaches the commands through the plugin.
    let is_command =
        || std::env::args_os().nth(1).is_some_and(|word| word.to_str().is_some_and(Command::has_subcommand));
    if let Some(name) = plugin_name().filter(|name| name != OWN_NAME || !is_command()) {
        return block_on(|| async {
            plugin::run(PluginIdentity { named: NamedPlugin::installed(&name)?, name }).await
        });
    }
    let command = Cli::parse().command;
    block_on(|| async {
        plugin::log_to(io::stderr)?;
        command.run().await
    })
}

/// A plugin that is built with its manifest and its hooks inside.
pub fn serve_embedded(manifest: &str, hooks: Hooks) -> ExitCode {
    block_on(|| async {
        let named = NamedPlugin::embedded(manifest, hooks)?;
        plugin::run(PluginIdentity { name: named.name_and_version().0.to_owned(), named: Some(named) }).await
    })
}

/// `NAME`, if the program was started as `pulumi-resource-NAME`, through a link or not.
fn plugin_name() -> Option<String> {
    let path = std::path::PathBuf::from(std::env::args_os().next()?);
    let file = path.file_name()?.to_str()?;
    Some(file.strip_suffix(".exe").unwrap_or(file).strip_prefix("pulumi-resource-")?.to_owned())
}

/// Runs the program on a runtime, and turns its error into a message and an exit code.
fn block_on<Program>(program: impl FnOnce() -> Program + Send) -> ExitCode
where
    Program: Future<Output = anyhow::Result<ExitCode>>,
{
    let run = || {
        // A call is mostly waiting, so handing it from thread to thread would only add to its cost.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .thread_stack_size(STACK_SIZE)
            .build()?;
        let result = runtime.block_on(program());
        runtime.shutdown_timeout(std::time::Duration::from_millis(200));
        result
    };
    let result = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, run)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    result.unwrap_or_else(|error| {
        // A reader such as `head` has seen enough.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        printer::error(&error);
        ExitCode::FAILURE
    })
}
