//! A Pulumi resource provider that runs any unmodified Terraform provider binary.
//!
//! A package needs no code: it is a provider, or a manifest. For the few that need some, there is [`Plugin`].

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

mod plugin;

pub use plugin::Plugin;

/// The program that this crate installs: a Pulumi plugin when its file is named `pulumi-resource-*`, and
/// otherwise the `tfbridge` command line.
pub fn main() -> std::process::ExitCode {
    tfbridge::cli::main()
}
