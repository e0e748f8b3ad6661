//! The command line.

fn main() -> std::process::ExitCode {
    pulumi_tfbridge::main()
}
