//! The command line.

/// The same as in the plugin, which this program is under another name.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pulumi_tfbridge::main()
}
