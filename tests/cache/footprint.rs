//! Memory follows the types in use, not the size of the provider.

use serde_json::json;

use crate::engine::properties;
use crate::support::tools;
use crate::{plugin, sandbox};

/// The plugin's heap and stacks in KiB, once it has planned one resource of a provider with this many more types.
async fn memory_with(padding: u32) -> u32 {
    let mut sandbox = sandbox();
    sandbox.env("FIXTURE_PADDING", padding.to_string());
    let session = plugin(&sandbox, &tools::fixture("raw")).await;
    session.configure(&json!({})).await.unwrap();
    let urn = session.urn("Faulty", "it");
    session.create(&urn, session.check(&urn, properties(&json!({}))).await, true).await;
    let status = fs_err::read_to_string(format!("/proc/{}/status", session.process.pid())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

#[tokio::test]
async fn types_that_are_not_used_are_not_decoded() {
    // Decoded, each of these types takes over 30 KiB.
    let (few, many) = (memory_with(0).await, memory_with(1500).await);
    assert!(many < few + 1500 * 5, "{few} KiB have become {many} KiB");
}
