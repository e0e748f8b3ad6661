//! One slow apply blocks no other call. Nothing is timed: the slow ones end only when the test lets them.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;

use crate::engine::properties;
use crate::support::tools;
use crate::{plugin, sandbox};

/// More than there are threads to block.
const SLOW_APPLIES: usize = 64;
/// Only there to end a test that hangs.
const PATIENCE: Duration = Duration::from_secs(300);

/// A provider dies with the thread that starts it, and a thread for large calls ends after ten idle seconds.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_provider_that_a_large_call_starts_belongs_to_the_serving_thread() {
    let sandbox = sandbox();
    let provider = sandbox.link_provider("fw", &tools::fixture("fw"));
    let parents = async |label: String| {
        let session = plugin(&sandbox, &provider).await;
        session.check(&session.urn("Thing", "it"), properties(&json!({ "label": label }))).await;
        let mut threads = crate::files(format!("/proc/{}/task", session.process.pid()).as_ref());
        threads.sort_by_key(|thread| (thread.as_os_str().len(), thread.clone()));
        let has_children =
            |thread: &std::path::PathBuf| !fs_err::read(thread.join("children")).unwrap().is_empty();
        (threads.iter().position(has_children), threads.len())
    };
    // With the schema cached, the first call starts the provider.
    crate::load(&sandbox, &provider).fresh();
    let (small, large) = (parents("a".into()).await, parents("a".repeat(1 << 20)).await);
    assert!(small.0.is_some() && small.0 == large.0 && small.1 < large.1, "{small:?} {large:?}");
}

#[tokio::test]
async fn other_calls_are_answered_while_applies_wait() {
    let sandbox = sandbox();
    let (store, provider) = (sandbox.store(), sandbox.link_provider("fw", &tools::fixture("fw")));
    let session = plugin(&sandbox, &provider).await;
    session.configure(&json!({})).await.unwrap();

    let slow = join_all((0..SLOW_APPLIES).map(async |number| {
        let key = format!("slow{number}");
        let inputs = properties(&json!({ "key": key, "fault": "create-slow" }));
        assert_eq!(session.create(&session.urn("Faulty", &key), inputs, false).await.id, key);
    }));
    let others = async {
        while store.calls("waiting").len() < SLOW_APPLIES {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        let urn = session.urn("Thing", "quick");
        let [old, new] = ["old", "new"].map(|label| properties(&json!({ "label": label })));
        let inputs = session.check(&urn, old).await;
        let created = session.create(&urn, inputs.clone(), false).await;
        assert!(session.differs(&urn, created, [inputs, new]).await);
        assert!(!session.schema().await.is_empty());
        assert_eq!(store.calls("interrupted").len(), 0);
        store.release();
    };
    tokio::time::timeout(PATIENCE, async { tokio::join!(slow, others) }).await.expect("a call was blocked");
}
