//! A Pulumi resource provider that runs any unmodified Terraform provider binary.

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod shim;
#[cfg(not(feature = "internals"))]
mod shim;
