//! Open ephemeral resources. Pulumi does not say who uses one, so each lives until the run ends.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use tokio::task::JoinHandle;

use super::report::{Notice, Notify, describe};
use crate::shim::diagnostics::Diagnostics;
use crate::shim::provider::{Lease, Outcome, Provider};
use crate::shim::value::Value;
use crate::tfbridge::mapping::Entity;

/// A provider that asks for renewal in the past would otherwise be called without pause.
const SHORTEST_WAIT: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Leases(Mutex<Vec<Open>>);

struct Open {
    server: Arc<dyn Provider>,
    entity: Arc<Entity>,
    /// As it was opened, which is what Terraform closes it with.
    lease: Lease,
    renewal: JoinHandle<()>,
}

impl Leases {
    pub(super) async fn open(
        &self,
        server: &Arc<dyn Provider>,
        entity: &Arc<Entity>,
        config: &Value,
        notify: &Notify,
        log: &mut Diagnostics,
    ) -> Outcome<Value> {
        let (result, lease) = server.open(&entity.tf_name, config, log).await?;
        let renewal = tokio::spawn(renew(server.clone(), entity.clone(), lease.clone(), notify.clone()));
        let open = Open { server: server.clone(), entity: entity.clone(), lease, renewal };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(open);
        Ok(result)
    }

    pub(super) async fn close_all(&self, notify: &Notify) {
        let open = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        join_all(open.into_iter().map(|Open { server, entity, lease, renewal }| async move {
            renewal.abort();
            let mut log = Diagnostics::default();
            // The diagnostics tell the outcome.
            let _ = server.close(&entity.tf_name, &lease, &mut log).await;
            show("closing", &entity, &log, notify);
        }))
        .await;
    }
}

async fn renew(server: Arc<dyn Provider>, entity: Arc<Entity>, mut lease: Lease, notify: Notify) {
    while let Some(due) = lease.renew_at {
        tokio::time::sleep(due.duration_since(SystemTime::now()).unwrap_or_default().max(SHORTEST_WAIT))
            .await;
        let mut log = Diagnostics::default();
        let renewed = server.renew(&entity.tf_name, &lease, &mut log).await;
        show("renewing", &entity, &log, &notify);
        let Ok(renewed) = renewed else { return };
        lease = renewed;
    }
}

fn show(doing: &str, entity: &Entity, log: &Diagnostics, notify: &Notify) {
    for diagnostic in log.iter() {
        notify("", Notice::Warning(format!("{doing} {}: {}", entity.token, describe(entity, diagnostic))));
    }
}
