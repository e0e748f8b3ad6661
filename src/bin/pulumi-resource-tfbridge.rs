//! The plugin that Pulumi starts.

fn main() -> std::process::ExitCode {
    pulumi_tfbridge::main()
}
