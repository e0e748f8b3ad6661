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
