//! The OpenPGP signature on a release's checksum list.
//!
//! As in Terraform, any key that the registry lists will do, even an expired one: the public registries
//! serve many releases whose keys have expired since.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use pgp::packet::SignatureType;
use pgp::types::KeyDetails;

/// Returns the ID of the key that signed `document`, or the reason why none did.
pub(super) fn signer(document: &[u8], signature: &[u8], armored_keys: &[&str]) -> Result<String, String> {
    let signatures: Vec<DetachedSignature> = DetachedSignature::from_reader_many(signature)
        .map(|(signatures, _)| signatures.map_while(Result::ok).collect())
        .unwrap_or_default();
    if signatures.is_empty() {
        return Err("the signature file is not an OpenPGP signature".into());
    }
    let rings =
        armored_keys.iter().filter_map(|armored| SignedPublicKey::from_string_many(armored.trim()).ok());
    let keys: Vec<SignedPublicKey> = rings.flat_map(|(keys, _)| keys.map_while(Result::ok)).collect();
    if keys.is_empty() {
        return Err("none of the keys that the registry lists is a readable OpenPGP key".into());
    }
    let signed =
        |key: &&SignedPublicKey| signatures.iter().any(|signature| has_signed(key, signature, document));
    let key =
        keys.iter().find(signed).ok_or("no key that the registry lists has signed the checksum list")?;
    let id = hex::encode_upper(key.legacy_key_id());
    if key.details.revocation_signatures.is_empty() {
        Ok(id)
    } else {
        Err(format!("its key {id} is revoked"))
    }
}

/// HashiCorp signs with a subkey.
fn has_signed(key: &SignedPublicKey, signature: &DetachedSignature, document: &[u8]) -> bool {
    let mut live_subkeys = key.public_subkeys.iter().filter(|subkey| {
        subkey.signatures.iter().all(|binding| binding.typ() != Some(SignatureType::SubkeyRevocation))
    });
    matches!(signature.signature.typ(), Some(SignatureType::Binary | SignatureType::Text))
        && (signature.verify(key, document).is_ok()
            || live_subkeys.any(|subkey| signature.verify(subkey, document).is_ok()))
}
