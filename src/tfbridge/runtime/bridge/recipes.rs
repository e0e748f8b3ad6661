//! What is needed to make this run's new objects again, should the delete of an old one undo them.
//!
//! A create under `--replace` looks like any other, so each needs one. They wait in a file without a name, which
//! keeps them out of memory. They hold secrets, so they are encrypted with a key that only this process has.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use anyhow::Context;
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

use crate::shim::lifecycle::Resource;
use crate::shim::provider::Instance;
use crate::shim::value::{Type, Value, msgpack};

pub(super) struct Recipe {
    pub instance: Instance,
    pub config: Value,
}

/// The offset and the length of a recipe in the file.
pub(super) type Place = (u64, usize);

#[derive(Default)]
pub(super) struct Recipes(Option<(File, LessSafeKey)>);

fn type_of(resource: &Resource<'_>) -> Type {
    let state = resource.schema.block.ty();
    let identity = resource.identity.as_ref().map_or(&Type::String, |schema| schema.block.ty());
    Type::Tuple([state, state, identity, &Type::String].map(Type::clone).into())
}

/// No two recipes have one offset, so no nonce is used twice.
fn nonce(offset: u64) -> Nonce {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&offset.to_le_bytes());
    Nonce::assume_unique_for_key(bytes)
}

impl Recipes {
    pub(super) fn put(&mut self, resource: &Resource<'_>, recipe: Recipe) -> anyhow::Result<Place> {
        let (file, key) = if let Some(open) = &mut self.0 {
            open
        } else {
            let mut key = [0; 32];
            aws_lc_rs::rand::fill(&mut key)?;
            self.0.insert((tempfile::tempfile()?, LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key)?)))
        };
        let Instance { state, identity, private } = recipe.instance;
        let parts = [state, recipe.config, identity, hex::encode(private).as_str().into()];
        let mut bytes = msgpack::encode(&Value::list(parts), &type_of(resource));
        let offset = file.seek(SeekFrom::End(0))?;
        key.seal_in_place_append_tag(nonce(offset), Aad::empty(), &mut bytes)?;
        file.write_all(&bytes)?;
        Ok((offset, bytes.len()))
    }

    pub(super) fn get(&mut self, resource: &Resource<'_>, (offset, length): Place) -> anyhow::Result<Recipe> {
        let ((file, key), mut bytes) = (self.0.as_mut().context("none was kept")?, vec![0; length]);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes)?;
        let parts =
            msgpack::decode(key.open_in_place(nonce(offset), Aad::empty(), &mut bytes)?, &type_of(resource))?;
        let [state, config, identity, private] = [0, 1, 2, 3].map(|index| parts.items()[index].clone());
        let private = hex::decode(private.as_str().unwrap_or_default())?.into();
        Ok(Recipe { instance: Instance { state, private, identity }, config })
    }
}
