//! What is needed to make this run's new objects again, should the delete of an old one undo them.
//!
//! A create under `--replace` looks like any other, so each needs one. They wait in a file without a name, which
//! keeps them out of memory. They hold secrets, so they are encrypted with a key that only this process has.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Context;
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

use crate::shim::lifecycle::Resource;
use crate::shim::provider::Instance;
use crate::shim::value::{Type, Value, msgpack};

pub(super) struct Recipe {
    pub instance: Instance,
    pub config: Value,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    /// No two recipes have one number, so no nonce is used twice.
    number: u64,
    offset: u64,
    length: usize,
}

/// It has its own lock, so that no other call waits while a large recipe is encoded.
#[derive(Default)]
pub(super) struct Recipes {
    open: OnceLock<(Mutex<File>, LessSafeKey)>,
    count: AtomicU64,
}

fn type_of(resource: &Resource<'_>) -> Type {
    let state = resource.schema.block.ty();
    let identity = resource.identity.as_ref().map_or(&Type::String, |schema| schema.block.ty());
    Type::Tuple([state, state, identity, &Type::String].map(Type::clone).into())
}

fn nonce(number: u64) -> Nonce {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&number.to_le_bytes());
    Nonce::assume_unique_for_key(bytes)
}

impl Recipes {
    pub(super) fn put(&self, resource: &Resource<'_>, recipe: Recipe) -> anyhow::Result<Place> {
        let (file, key) = if let Some(open) = self.open.get() {
            open
        } else {
            let mut key = [0; 32];
            aws_lc_rs::rand::fill(&mut key)?;
            let open = (tempfile::tempfile()?.into(), LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key)?));
            self.open.get_or_init(|| open)
        };
        let Instance { state, identity, private } = recipe.instance;
        // Nothing in an applied configuration is unknown, so that can stand for what the state repeats.
        let config = recipe.config.map_children(|step, given| {
            if state.at(&[step]) == Some(given) { Value::Unknown } else { given.clone() }
        });
        let parts = [state, config, identity, hex::encode(private).as_str().into()];
        let mut bytes = msgpack::encode(&Value::list(parts), &type_of(resource));
        let number = self.count.fetch_add(1, Ordering::Relaxed);
        key.seal_in_place_append_tag(nonce(number), Aad::empty(), &mut bytes)?;
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(&bytes)?;
        Ok(Place { number, offset, length: bytes.len() })
    }

    pub(super) fn get(&self, resource: &Resource<'_>, place: Place) -> anyhow::Result<Recipe> {
        let ((file, key), mut bytes) = (self.open.get().context("none was kept")?, vec![0; place.length]);
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(place.offset))?;
        file.read_exact(&mut bytes)?;
        drop(file);
        let plain = key.open_in_place(nonce(place.number), Aad::empty(), &mut bytes)?;
        let parts = msgpack::decode(plain, &type_of(resource))?;
        let [state, config, identity, private] = [0, 1, 2, 3].map(|index| parts.items()[index].clone());
        let config = config.map_children(|step, given| {
            state.at(&[step]).filter(|_| given.is_unknown()).unwrap_or(given).clone()
        });
        let private = hex::decode(private.as_str().unwrap_or_default())?.into();
        Ok(Recipe { instance: Instance { state, private, identity }, config })
    }
}
