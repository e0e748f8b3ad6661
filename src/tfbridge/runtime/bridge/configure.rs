//! The provider's own configuration.

use super::notes::digest;
use super::{Bridge, Call};
use crate::shim::diagnostics::OrFail;
use crate::shim::provider::Outcome;
use crate::shim::schema::Presence;
use crate::shim::value::{ErrorKind, Value, json};
use crate::shim::variables;
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::convert::secrets::mark_sensitive;
use crate::tfbridge::mapping::convert::{Strictness, to_property, to_value};
use crate::tfbridge::package::{Parameter, check_sdk};
use crate::tfbridge::pulumi::property::{Property, PropertyPath, Segment};
use crate::tfbridge::resource::diff::{Change, ChangeKind, DiffResult};
use crate::tfbridge::resource::inputs::{apply_defaults, settings};

impl Bridge {
    pub async fn check_config(&self, call: &mut Call, given: &Property) -> Outcome<Property> {
        // Only a program's SDK is checked: the package that a stack has stored must stay able to delete.
        call.diags.absorb(check_sdk(&self.loaded))?;
        let (decoded, completed) = read_settings(call, given);
        let config = self.checked_settings(call, &completed).await?;
        // Hooks take known values only, and without their changes the settings may not be valid.
        if config.is_known() || self.loaded.hooks.config.is_empty() {
            let config = self.adjusted(call, config)?;
            self.loaded.mux.validate_config(&config, &mut call.diags).await?;
        }
        Ok(settings::encode(given, &decoded, call.entity.is_static))
    }

    async fn checked_settings(&self, call: &mut Call, settings: &Property) -> Outcome<Value> {
        let mut faults = match to_value(&call.entity.shape, settings, Strictness::Strict) {
            Ok(config) => return Ok(config),
            Err(faults) => faults,
        };
        // SDKv2 shows a required setting as optional once it has a default, which a cached schema may not know.
        if faults.iter().any(|fault| fault.kind == ErrorKind::Missing) {
            let current = self.loaded.mux.current_config_schema(&mut call.diags).await?;
            faults.retain(|fault| {
                let field = current.block.fields_along(&fault.path).last();
                fault.kind != ErrorKind::Missing
                    || field.is_none_or(|field| field.presence == Presence::Required)
            });
        }
        call.diags.absorb(faults)?;
        call.convert(settings, Strictness::Lenient)
    }

    /// `run` names the engine's run, alike in all its processes.
    pub async fn configure(&self, call: &mut Call, given: &Property, run: Option<&str>) -> Outcome<()> {
        if self.run().cancelled {
            self.leases.close_all().await;
        }
        self.run().join(run);
        self.run().run_notes.put(digest(&call.urn), self.package_digest());
        let (_, completed) = read_settings(call, given);
        let config = call.convert(&completed, Strictness::Lenient)?;
        let config = self.adjusted(call, config)?;
        self.settings().secrets = call.settings_matcher(&completed, &config);
        self.loaded.mux.configure(&config, &mut call.diags).await?;
        self.settings().config = config;
        Ok(())
    }

    /// The configuration as the plugin's hooks leave it.
    fn adjusted(&self, call: &mut Call, config: Value) -> Outcome<Value> {
        let (block, hooks) = (&call.entity.schema.block, &self.loaded.hooks.config);
        if hooks.is_empty() || !config.is_known() {
            return Ok(config);
        }
        let mut settings = json::encode(&config, block.ty()).as_object().cloned().unwrap_or_default();
        hooks.iter().try_for_each(|hook| hook(&mut settings)).or_fail(&mut call.diags)?;
        let adjusted = json::decode(&settings.into(), block.ty()).map_err(|mut error| {
            error.message = format!("as the plugin's hook has set it: {}", error.message);
            error
        });
        let adjusted = block.with_empty_blocks(&adjusted.or_fail(&mut call.diags)?);
        call.redactor.register_sensitive(block, &adjusted);
        Ok(adjusted)
    }

    /// Without the hashes, which a switch from the peer adds to the same package.
    fn package_digest(&self) -> String {
        let parameter = Parameter { source: None, ..self.loaded.parameter.clone() };
        digest((parameter.to_bytes(), &self.loaded.addresses, &self.loaded.releases)).to_string()
    }

    /// Settings are compared by value. None forces a replacement, which would replace all the provider's resources.
    ///
    /// A refresh starts the package that the state names, and the engine keeps that process for the update unless
    /// a change is reported. It does not send the old package, so the old process leaves a note of it.
    pub fn diff_config(
        &self,
        call: &Call,
        olds: &Property,
        news: &Property,
        run: Option<&str>,
    ) -> DiffResult {
        let [olds, news] = [olds, news].map(|given| settings::decode(&call.entity, given));
        let changed = call.entity.object().visible().filter_map(|field| {
            let (old, new) = (olds.get(&field.name), news.get(&field.name));
            let value = |given| to_value(&field.shape, given, Strictness::Lenient).ok();
            let same = value(old).zip(value(new)).is_some_and(|(old, new)| old.is_known_equal(&new));
            // The stored outputs are only rewritten by an update.
            let became_secret =
                new.has_secret() && !old.has_secret() && !field.shape.any_field(&|inner| inner.secret);
            let kind = match (old.is_null(), new.is_null()) {
                _ if same && !became_secret => return None,
                (true, _) => ChangeKind::Add,
                (_, true) => ChangeKind::Delete,
                _ => ChangeKind::Update,
            };
            Some(Change {
                path: PropertyPath(vec![Segment::Key(field.name.clone())]),
                kind,
                replaces: false,
                provider_initiated: None,
            })
        });
        let mut result = DiffResult::of_inputs(changed.collect());
        self.run().join(run);
        if self.run().run_notes.get(digest(&call.urn)).is_some_and(|running| running != self.package_digest())
        {
            result.store_anew("the package has changed".to_owned());
        }
        result
    }

    /// The `terraformConfig` method: the configuration as Terraform would have it, each value a secret.
    pub fn terraform_config(&self) -> Result<Property, &'static str> {
        let config = self.settings().config.clone();
        if config.is_null() || !config.is_known() {
            return Err("the provider's configuration is not known yet");
        }
        let hide = |value| Property::Secret(Box::new(to_property(&Shape::Dynamic, value)));
        let settings = config.fields().iter().map(|(name, value)| (name.to_string(), hide(value)));
        Ok([("result", Property::object(settings))].into())
    }
}

/// The settings as the program gave them, and with the manifest's defaults. Those are never stored: they may
/// come from the environment.
fn read_settings(call: &Call, given: &Property) -> (Property, Property) {
    let shape = &call.entity.shape;
    let mut decoded = settings::decode(&call.entity, given);
    mark_sensitive(shape, &mut decoded);
    let mut completed = decoded.clone();
    apply_defaults(shape, &mut completed, variables::get);
    mark_sensitive(shape, &mut completed);
    call.register_secrets(&completed);
    (decoded, completed)
}
