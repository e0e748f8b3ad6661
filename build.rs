//! Compiles proto/ with protox, so that building needs no `protoc`.

use std::error::Error;

const FILES: [&str; 5] =
    ["tfplugin5.proto", "tfplugin6.proto", "go_plugin.proto", "pulumi.proto", "google.proto"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    tonic_prost_build::configure()
        .bytes(".")
        .build_transport(false)
        .emit_rerun_if_changed(false)
        .compile_fds(protox::compile(FILES, ["proto"])?)?;
    Ok(())
}
