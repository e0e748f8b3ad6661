//! Assets and archives, as the strings that providers take.
//!
//! They are read in Check, because Diff gets only an asset's hash. A static package stores the asset all the same,
//! and every later call turns it into the path that the hash gives.

mod pack;
mod reader;
mod remote;

use std::borrow::Cow;
use std::sync::Arc;

use self::reader::{Reader, hash_of, static_path};
use super::{Bridge, Call, Existing};
use crate::tfbridge::mapping::convert::assets::{each_leaf, is_asset};
use crate::tfbridge::mapping::overrides::AssetForm;
use crate::tfbridge::pulumi::property::Property;

impl Bridge {
    /// Replaces each asset by its string. Answers with what went wrong.
    pub(super) async fn read_assets(
        &self,
        call: &mut Call,
        inputs: &mut Property,
        old_inputs: &Property,
    ) -> Vec<String> {
        if !inputs.any(&is_asset) {
            return Vec::new();
        }
        let downloads = remote::download_all(inputs).await;
        let (entity, mut given, old_inputs) = (call.entity.clone(), inputs.clone(), old_inputs.clone());
        // Packing a folder takes long, and other calls go on meanwhile.
        let reading = tokio::task::spawn_blocking(move || {
            let found = Reader::new(&entity, downloads, &old_inputs).read(&mut given);
            (given, found)
        });
        let Ok((given, found)) = reading.await else {
            return vec!["the assets could not be read".to_owned()];
        };
        (*inputs, call.assets) = (given, Arc::new(found.originals));
        let mut run = self.run();
        run.asset_texts.extend(found.texts);
        run.transient_files.extend(found.transient);
        found.problems
    }

    /// A static package's stored resource as the provider knows it.
    pub(super) fn as_providers<'a>(&self, call: &mut Call, old: &'a Existing) -> Cow<'a, Existing> {
        let mut old = Cow::Borrowed(old);
        if call.entity.is_static {
            let Existing { outputs, inputs, .. } = old.to_mut();
            self.replace_by_hash(call, outputs);
            self.inputs_as_providers(call, inputs);
        }
        old
    }

    /// The same for checked inputs. The package may have stored what only the provider sets among them.
    pub(super) fn inputs_as_providers(&self, call: &mut Call, inputs: &mut Property) {
        if call.entity.is_static {
            self.replace_by_hash(call, inputs);
            if let Property::Object(members) = inputs {
                let object = call.entity.object();
                members.retain(|name, _| {
                    object.by_pulumi_name(name).is_none_or(|field| field.presence.is_configurable())
                });
            }
        }
    }

    fn replace_by_hash(&self, call: &mut Call, property: &mut Property) {
        if !property.any(&is_asset) {
            return;
        }
        let (run, originals) = (self.run(), Arc::make_mut(&mut call.assets));
        call.entity.shape.each_field(property, &mut |field, member| {
            each_leaf(member, &mut |leaf| {
                let Some(hash) = hash_of(leaf) else { return };
                if field.asset == Some(AssetForm::Path) {
                    let path = static_path(&hash);
                    originals.add(&path, std::mem::replace(leaf, path.as_str().into()));
                } else {
                    // If Check has not seen this hash, the content has changed, and any other text says as much.
                    *leaf = run.asset_texts.get(&hash).unwrap_or(&hash).as_str().into();
                }
            });
        });
    }
}
