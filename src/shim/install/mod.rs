//! Finding and installing provider binaries.
