//! A Pulumi resource provider that runs any unmodified Terraform provider binary.

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod shim;
#[cfg(not(feature = "internals"))]
mod shim;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod tfbridge;
#[cfg(not(feature = "internals"))]
mod tfbridge;

/// The program that this crate installs: a Pulumi plugin when its file is named `pulumi-resource-*`, and
/// otherwise the `tfbridge` command line.
pub fn main() -> std::process::ExitCode {
    tfbridge::cli::main()
}
