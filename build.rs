//! Compiles proto/ with protox, so that building needs no `protoc`.

use std::error::Error;

const FILES: [&str; 6] = [
    "tfplugin5.proto",
    "tfplugin6.proto",
    "go_plugin.proto",
    "pulumi.proto",
    "pulumi_loader.proto",
    "google.proto",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_imports(true).open_files(FILES)?;
    // tests/proto holds these against upstream's.
    std::fs::write(std::env::var("OUT_DIR")? + "/descriptors", compiler.encode_file_descriptor_set())?;
    tonic_prost_build::configure()
        .bytes(".")
        .build_transport(false)
        .emit_rerun_if_changed(false)
        .compile_fds(compiler.file_descriptor_set())?;
    Ok(())
}
