//! Measures the bridge, the bare provider, Terraform and the peer in one run. See docs/performance.md.
#![allow(clippy::unwrap_used, reason = "a failed measurement should end the run")]
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a command")]
#![allow(clippy::cast_precision_loss, reason = "counts and sizes are far below 2^53")]

mod adopted;
mod aws;
mod busy;
mod calls;
mod chart;
mod echo;
mod engine;
mod figures;
mod floor;
mod growth;
mod preview;
mod python;
mod sdks;
mod secrets;
#[path = "../../tests/support/mod.rs"]
mod support;
mod table;
mod usage;
mod work;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use figures::{Cost, Costs, Metric, Row, Who};
use support::{Moto, Sandbox, tools};

/// The plugin's, so that the floor is not raised by a slower one.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Options {
    /// The parts to run; all of them if none is named
    parts: Vec<Part>,
    /// Multiply each part's number of rounds by this
    #[arg(long, default_value_t = 1.0)]
    effort: f64,
    /// Measure only these beside the bridge
    #[arg(long, value_delimiter = ',')]
    against: Option<Vec<Who>>,
    /// Draw the chart in this file
    #[arg(long, value_name = "SVG")]
    chart: Option<PathBuf>,
    /// The mapping of pulumi-aws to adopt, in place of one that the bridge makes
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
    /// The caller's folder, once the environment is clean.
    #[arg(long, hide = true)]
    from: Option<PathBuf>,
    #[arg(long, hide = true)]
    serve_echo: bool,
}

impl Options {
    fn parts(&self) -> &[Part] {
        if self.parts.is_empty() { Part::value_variants() } else { &self.parts }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Python,
    Sdks,
    Stack,
    Start,
    Restored,
    Adopted,
    Preview,
    Schema,
    Calls,
    Size,
    Growth,
    Shapes,
    Busy,
    Secrets,
}

/// Who is measured, and how often.
pub struct Plan {
    contenders: Vec<Who>,
    effort: f64,
    mapping: Option<PathBuf>,
}

impl Plan {
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "small and positive")]
    fn rounds(&self, usual: u8) -> usize {
        (f64::from(usual) * self.effort).round().max(1.0) as usize
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    // One thread, so that the driver takes as little as it can from what it measures.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    match &options.from {
        _ if options.serve_echo => runtime.block_on(echo::serve()),
        // `cargo test --all-targets` starts benchmarks too, without the flag.
        _ if !options.bench => {}
        None => return restart_in_a_sandbox(&options),
        Some(folder) => runtime.block_on(run(&options, folder)),
    }
    ExitCode::SUCCESS
}

/// The bare providers inherit this process's environment, which must hold none of the caller's credentials.
fn restart_in_a_sandbox(options: &Options) -> ExitCode {
    let mut sandbox = Sandbox::new();
    sandbox.remove_env("GOGC");
    let on_others =
        [Part::Sdks, Part::Calls, Part::Size, Part::Growth, Part::Shapes, Part::Busy, Part::Secrets];
    let uses_aws = options.parts().iter().any(|part| !on_others.contains(part));
    let moto = uses_aws.then(Moto::start);
    sandbox.envs(moto.iter().flat_map(Moto::env));
    let mut command = sandbox.command(std::env::current_exe().unwrap());
    command.args(std::env::args_os().skip(1)).arg("--from").arg(std::env::current_dir().unwrap());
    command.env("TFBRIDGE_TOOLS", tools::root()).env("TMPDIR", sandbox.path(""));
    if let Some(peer) = std::env::var_os("TFBRIDGE_PEER") {
        command.env("TFBRIDGE_PEER", std::path::absolute(peer).unwrap());
    }
    if command.status().unwrap().success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn run(options: &Options, folder: &Path) {
    let mut contenders = Who::value_variants().to_vec();
    contenders.retain(|who| *who != Who::Peer || std::env::var_os("TFBRIDGE_PEER").is_some());
    contenders
        .retain(|who| *who == Who::Bridge || options.against.as_ref().is_none_or(|of| of.contains(who)));
    let plan = Plan {
        contenders,
        effort: options.effort,
        mapping: options.mapping.as_ref().map(|file| folder.join(file)),
    };

    println!("{}\n\n{}", usage::machine(), table::header());
    let mut rows = Vec::new();
    for part in options.parts() {
        let measured = match part {
            Part::Python => python::everyday(&plan).await,
            Part::Sdks => sdks::measure(&plan).await,
            Part::Stack => python::large(&plan).await,
            Part::Start => aws::start(&plan).await,
            Part::Restored => aws::restored(&plan).await,
            Part::Adopted => adopted::measure(&plan).await,
            Part::Preview => preview::measure(&plan).await,
            Part::Schema => aws::schema(&plan).await,
            Part::Calls => calls::measure(&plan).await,
            Part::Size => size(&plan),
            Part::Growth => growth::measure(&plan).await,
            Part::Shapes => growth::shapes(&plan).await,
            Part::Busy => busy::measure(&plan).await,
            Part::Secrets => secrets::measure(&plan).await,
        };
        for row in &measured {
            println!("{}", table::line(row));
        }
        rows.extend(measured);
    }
    println!("\n{}", rows.iter().flat_map(table::verdicts).collect::<Vec<_>>().join("\n"));
    if let Some(file) = &options.chart {
        fs_err::write(folder.join(file), chart::draw(&rows)).unwrap();
    }
}

fn size(plan: &Plan) -> Vec<Row> {
    let (sandbox, mut costs) = (work::sandbox(), Costs::default());
    for &who in plan.contenders.iter().filter(|who| [Who::Bridge, Who::Peer].contains(who)) {
        let binary = who.plugin().binary;
        sandbox.run("strip", &["-o", "stripped", binary.to_str().unwrap()]).success();
        let bytes = fs_err::metadata(sandbox.project().join("stripped")).unwrap().len();
        costs.add(who, Cost::from([(Metric::File, bytes as f64)]));
    }
    vec![costs.row("Stripped binary", Metric::File).target(Who::Peer, 0.25)]
}
