//! The plugin that Pulumi starts.

/// Values are trees of small allocations, which the system's allocator is slower at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pulumi_tfbridge::main()
}
