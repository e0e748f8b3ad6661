//! The provider's own configuration.

use std::sync::Arc;

use super::{Bridge, Call};
use crate::shim::diagnostics::OrFail;
use crate::shim::mask::conceal_sensitive;
use crate::shim::provider::Outcome;
use crate::shim::schema::Presence;
use crate::shim::value::{Value, json};
use crate::tfbridge::convert::secrets::{conceal, mark_sensitive};
use crate::tfbridge::convert::{MISSING, Reading, to_property, to_value};
use crate::tfbridge::diff::{Change, ChangeKind};
use crate::tfbridge::inputs::{apply_defaults, settings};
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::property::{Property, PropertyPath, Segment};

impl Bridge {
    pub async fn check_config(&self, call: &mut Call, given: &Property) -> Outcome<Property> {
        let (decoded, completed) = read_settings(call, given);
        let config = self.checked_settings(call, &completed).await?;
        // Hooks take known values only, and without their changes the settings may not be valid.
        if config.is_known() || self.loaded.hooks.config.is_empty() {
            let config = self.adjusted(call, config)?;
            self.loaded.mux.validate_config(&config, &mut call.log).await?;
        }
        Ok(settings::encode(given, &decoded))
    }

    async fn checked_settings(&self, call: &mut Call, settings: &Property) -> Outcome<Value> {
        let mut faults = match to_value(&call.entity.shape, settings, Reading::Strict) {
            Ok(config) => return Ok(config),
            Err(faults) => faults,
        };
        // SDKv2 shows a required setting as optional once it has a default, which a cached schema may not know.
        if faults.iter().any(|fault| fault.message == MISSING) {
            let current = self.loaded.mux.current_config_schema(&mut call.log).await?;
            faults.retain(|fault| {
                let field = current.block.fields_along(&fault.path).last();
                fault.message != MISSING || field.is_none_or(|field| field.presence == Presence::Required)
            });
        }
        call.log.absorb(faults)?;
        call.convert(settings, Reading::Lenient)
    }

    pub async fn configure(&self, call: &mut Call, given: &Property) -> Outcome<()> {
        let (decoded, completed) = read_settings(call, given);
        self.memory().marked_settings = Arc::new(decoded);
        let config = call.convert(&completed, Reading::Lenient)?;
        let config = self.adjusted(call, config)?;
        self.loaded.mux.configure(&config, &mut call.log).await?;
        self.memory().settings = config;
        Ok(())
    }

    /// The configuration as the plugin's hooks leave it.
    fn adjusted(&self, call: &mut Call, config: Value) -> Outcome<Value> {
        let (block, hooks) = (&call.entity.schema.block, &self.loaded.hooks.config);
        if hooks.is_empty() || !config.is_known() {
            return Ok(config);
        }
        let mut settings = json::encode(&config, block.ty()).as_object().cloned().unwrap_or_default();
        hooks.iter().try_for_each(|hook| hook(&mut settings)).or_fail(&mut call.log)?;
        let adjusted = json::decode(&settings.into(), block.ty()).map_err(|mut error| {
            error.message = format!("as the plugin's hook has set it: {}", error.message);
            error
        });
        let adjusted = block.with_empty_blocks(&adjusted.or_fail(&mut call.log)?);
        conceal_sensitive(block, &adjusted);
        Ok(adjusted)
    }

    /// Settings are compared by value. None forces a replacement, which would replace all the provider's resources.
    pub fn diff_config(call: &Call, olds: &Property, news: &Property) -> Vec<Change> {
        let [olds, news] = [olds, news].map(|given| settings::decode(&call.entity, given));
        let changed = call.entity.object().visible().filter_map(|field| {
            let (old, new) = (olds.get(&field.name), news.get(&field.name));
            let value = |given| to_value(&field.shape, given, Reading::Lenient).ok();
            let same = value(old).zip(value(new)).is_some_and(|(old, new)| old.is_surely(&new));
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
                unasked: None,
            })
        });
        changed.collect()
    }

    /// The `terraformConfig` method: the configuration as Terraform would have it, each value a secret.
    pub fn terraform_config(&self) -> Result<Property, &'static str> {
        let config = self.memory().settings.clone();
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
    apply_defaults(shape, &mut completed, &|name| std::env::var(name).ok());
    mark_sensitive(shape, &mut completed);
    conceal(&completed);
    (decoded, completed)
}
