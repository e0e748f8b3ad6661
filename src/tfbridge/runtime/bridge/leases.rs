//! Open ephemeral resources. Pulumi does not say who uses one, so each lives until the run ends.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use tokio::task::JoinHandle;

use super::{Call, Notice, Notify};
use crate::shim::diagnostics::Diagnostics;
use crate::shim::provider::{Lease, Outcome, Provider};
use crate::shim::redact::Redactor;
use crate::shim::value::Value;
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::resource::messages::describe;

/// A provider that asks for renewal in the past would otherwise be called without pause.
const SHORTEST_WAIT: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Leases(Mutex<Vec<Open>>);

struct Open {
    server: Arc<dyn Provider>,
    reporter: Reporter,
    /// As it was opened, which is what Terraform closes it with.
    lease: Lease,
    renewal: JoinHandle<()>,
}

/// Tells the user about a lease once the call that opened it has ended.
#[derive(Clone)]
struct Reporter {
    entity: Arc<Entity>,
    redactor: Redactor,
    notify: Notify,
}

impl Reporter {
    fn show(&self, doing: &str, diags: &Diagnostics) {
        for diagnostic in diags.iter() {
            let text = describe(&self.entity, diagnostic, &self.redactor);
            (self.notify)("", Notice::Warning(format!("{doing} {}: {text}", self.entity.token)));
        }
    }
}

impl Leases {
    pub(super) async fn open(
        &self,
        server: &Arc<dyn Provider>,
        call: &mut Call,
        config: &Value,
        notify: &Notify,
    ) -> Outcome<Value> {
        let (result, lease) = server.open(&call.entity.tf_name, config, &mut call.diags).await?;
        let reporter =
            Reporter { entity: call.entity.clone(), redactor: call.redactor.clone(), notify: notify.clone() };
        let renewal = tokio::spawn(renew(server.clone(), reporter.clone(), lease.clone()));
        let open = Open { server: server.clone(), reporter, lease, renewal };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(open);
        Ok(result)
    }

    pub(super) async fn close_all(&self) {
        let open = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        join_all(open.into_iter().map(|Open { server, reporter, lease, renewal }| async move {
            renewal.abort();
            let mut diags = Diagnostics::default();
            // The diagnostics tell the outcome.
            let _ = server.close(&reporter.entity.tf_name, &lease, &mut diags).await;
            reporter.show("closing", &diags);
        }))
        .await;
    }
}

async fn renew(server: Arc<dyn Provider>, reporter: Reporter, mut lease: Lease) {
    while let Some(due) = lease.renew_at {
        tokio::time::sleep(due.duration_since(SystemTime::now()).unwrap_or_default().max(SHORTEST_WAIT))
            .await;
        let mut diags = Diagnostics::default();
        let renewed = server.renew(&reporter.entity.tf_name, &lease, &mut diags).await;
        reporter.show("renewing", &diags);
        let Ok(renewed) = renewed else { return };
        lease = renewed;
    }
}
