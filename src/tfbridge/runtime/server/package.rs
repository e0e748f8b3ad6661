//! Which package this process serves, and what the engine asks about the package as a whole.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::OnceCell;
use tonic::Status;

use super::Engine;
use super::rpc::parameterize_request::Parameters;
use crate::shim::install::Environment;
use crate::tfbridge::package::source::{Progress, Report, own_folder};
use crate::tfbridge::package::{
    Arguments, LoadError, LoadedPackage, NamedPlugin, Parameter, VERSION, may_lock, plugin_version,
};
use crate::tfbridge::runtime::bridge::{Bridge, Notice};
use crate::tfbridge::schema::Texts;

/// Holds the largest known schema. Pages that stay unwritten cost nothing, and growing would leave copies behind.
const DOCUMENT_ROOM: usize = 128 << 20;

/// What the binary is to the engine.
pub struct PluginIdentity {
    /// As in `pulumi-resource-NAME`.
    pub name: String,
    /// The package that it is, if it takes no parameter.
    pub named: Option<NamedPlugin>,
}

impl PluginIdentity {
    pub fn version(&self) -> &str {
        self.named.as_ref().map_or(VERSION, |named| named.name_and_version().1)
    }
}

/// A process serves one package, which the engine names in its first calls.
pub(super) struct PackageSlot {
    plugin: PluginIdentity,
    engine: Arc<Engine>,
    bridge: OnceCell<Arc<Bridge>>,
    /// It was named by arguments, so its schema is for a new SDK and not for a run.
    is_being_added: AtomicBool,
}

impl PackageSlot {
    pub(super) fn new(plugin: PluginIdentity, engine: Arc<Engine>) -> Self {
        Self { plugin, engine, bridge: OnceCell::new(), is_being_added: false.into() }
    }

    pub(super) fn loaded(&self) -> Option<&Arc<Bridge>> {
        self.bridge.get()
    }

    pub(super) async fn bridge(&self) -> Result<Arc<Bridge>, Status> {
        if let Some(named) = &self.plugin.named {
            let loading = self
                .bridge
                .get_or_try_init(|| self.load(named.load(self.report(), &self.engine.redactor)))
                .await;
            return loading.cloned().map_err(|error| Status::failed_precondition(error.to_string()));
        }
        let advice = format!(
            "this plugin serves a Terraform provider, and none is named; run `pulumi package add {} SOURCE`",
            self.plugin.name
        );
        self.loaded().cloned().ok_or_else(|| Status::failed_precondition(advice))
    }

    /// The package's name and version.
    pub(super) async fn parameterize(
        &self,
        parameters: Option<Parameters>,
    ) -> Result<(String, String), Status> {
        if self.plugin.named.is_some() {
            let name = &self.plugin.name;
            return Err(Status::invalid_argument(format!(
                "the plugin {name} takes no parameters; leave them out"
            )));
        }
        let refuse = |error: LoadError| Status::invalid_argument(error.to_string());
        let (parameter, stored) = match parameters {
            Some(Parameters::Value(stored)) => {
                (Parameter::from_bytes(&stored.value).map_err(refuse)?, Some((stored.name, stored.version)))
            }
            Some(Parameters::Args(given)) => {
                let arguments = Arguments::parse(&given.args).map_err(refuse)?;
                (arguments.resolve(Some(may_lock), self.report()).await.map_err(refuse)?, None)
            }
            None => return Err(Status::invalid_argument("no provider is named")),
        };
        let wanted = parameter.to_bytes();
        let load = || self.load(LoadedPackage::load(parameter, self.report(), &self.engine.redactor));
        let bridge = self.bridge.get_or_try_init(load).await.map_err(refuse)?;
        let package = &bridge.loaded.package;
        if bridge.loaded.parameter.to_bytes() != wanted {
            return Err(Status::failed_precondition(format!(
                "this process serves the package {}; start another for a second one",
                package.name
            )));
        }
        if stored.is_none() {
            self.is_being_added.store(true, Ordering::Relaxed);
            for warning in bridge.loaded.idle_patterns() {
                self.engine.notify("", Notice::Warning(warning));
            }
        }
        Ok(stored.unwrap_or_else(|| (package.name.clone(), package.version.clone())))
    }

    async fn load(
        &self,
        loading: impl Future<Output = Result<LoadedPackage, LoadError>>,
    ) -> Result<Arc<Bridge>, LoadError> {
        let engine = self.engine.clone();
        let notify = Arc::new(move |urn: &str, notice| engine.notify(urn, notice));
        let home = Environment::of_process().ok().and_then(|environment| own_folder(&environment));
        Ok(Arc::new(Bridge::new(loading.await?, notify, home.as_deref())))
    }

    fn report(&self) -> Report {
        let engine = self.engine.clone();
        Arc::new(move |progress: &Progress| {
            let notice = match () {
                () if progress.is_warning() => Notice::Warning,
                () if progress.is_transient() => Notice::Status,
                () => Notice::Info,
            };
            engine.notify("", notice(progress.to_string()));
        })
    }

    pub(super) fn version(&self) -> String {
        match (self.loaded(), &self.plugin.named) {
            (Some(bridge), _) => bridge.loaded.package.version.clone(),
            (None, Some(_)) => self.plugin.version().to_owned(),
            (None, None) => plugin_version(&self.plugin.name, None),
        }
    }

    /// Without a package, the schema of the plugin itself, which has nothing in it.
    pub(super) async fn schema(&self) -> Result<Vec<u8>, Status> {
        if let Some(named) = &self.plugin.named {
            if let Some(saved) = named.saved_schema() {
                return write(saved).await;
            }
            let bridge = self.bridge().await?;
            return write(move |out| bridge.loaded.write_named_schema(&Texts::new(), out)).await;
        }
        let name = self.plugin.name.clone();
        let Ok(bridge) = self.bridge().await else {
            let description = "Runs any Terraform provider as a Pulumi package.";
            let empty =
                serde_json::json!({"name": name, "version": self.version(), "description": description});
            return Ok(empty.to_string().into());
        };
        let engine = self.engine.clone();
        let tell = move |text, warns| {
            engine.notify("", if warns { Notice::Warning(text) } else { Notice::Info(text) });
        };
        let is_being_added = self.is_being_added.load(Ordering::Relaxed);
        let schema = write(move |out| {
            if is_being_added {
                bridge.loaded.write_schema_and_warn(&name, &tell, out)
            } else {
                bridge.loaded.write_schema(&name, &bridge.loaded.texts(&tell)?, out)
            }
        })
        .await;
        self.engine.flush().await;
        schema
    }

    /// The Terraform provider whose programs `pulumi convert` can translate with this package.
    pub(super) async fn mapped_provider(&self, key: &str) -> Option<Arc<Bridge>> {
        ["terraform", "tf"].contains(&key).then_some(())?;
        self.bridge().await.ok()
    }
}

/// Runs a writer of megabytes away from the thread that serves calls.
pub(super) async fn write(
    writer: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()> + Send + 'static,
) -> Result<Vec<u8>, Status> {
    let written = tokio::task::spawn_blocking(|| {
        let mut out = Vec::with_capacity(DOCUMENT_ROOM);
        writer(&mut out).map(|()| out)
    });
    written
        .await
        .map_err(|error| Status::internal(error.to_string()))?
        .map_err(|error| Status::unknown(error.to_string()))
}
