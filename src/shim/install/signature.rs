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
    // Keys that were pasted through a web page have stray spaces, no-break ones among them.
    let tidy = |armored: &&str| armored.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let armored_keys: Vec<String> = armored_keys.iter().map(tidy).collect();
    let rings = armored_keys.iter().filter_map(|armored| SignedPublicKey::from_string_many(armored).ok());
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Made with `gpg`, as publishers make theirs.
    fn fixture(name: &str) -> Vec<u8> {
        fs_err::read(format!("{}/tests/install/signatures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    fn check(document: &[u8], signature: &str, keys: &[&str]) -> Result<String, String> {
        let keys: Vec<String> = keys.iter().map(|name| String::from_utf8(fixture(name)).unwrap()).collect();
        signer(document, &fixture(signature), &keys.iter().map(String::as_str).collect::<Vec<_>>())
    }

    #[test]
    fn any_listed_key_will_do_even_an_expired_subkey() {
        let keys = ["SHA256SUMS", "ed25519.asc", "expired-rsa-subkey.asc"];
        assert_eq!(
            check(&fixture("SHA256SUMS"), "expired-rsa-subkey.sig", &keys).unwrap(),
            "AAC2CEF6D4AD5799"
        );
        assert_eq!(check(&fixture("SHA256SUMS"), "ed25519.sig", &keys).unwrap(), "75C0DCE4FEFAB409");
    }

    #[test]
    fn each_refusal_has_its_reason() {
        let list = fixture("SHA256SUMS");
        for (document, signature, key, reason) in [
            (&list[1..], "ed25519.sig", "ed25519.asc", "no key that the registry lists has signed"),
            (&list[..], "ed25519.sig", "expired-rsa-subkey.asc", "no key that the registry lists has signed"),
            (&list[..], "ed25519.sig", "ed25519-revoked.asc", "is revoked"),
            (&list[..], "ed25519.sig", "SHA256SUMS", "is a readable OpenPGP key"),
            (&list[..], "SHA256SUMS", "ed25519.asc", "not an OpenPGP signature"),
        ] {
            let refusal = check(document, signature, &[key]).unwrap_err();
            assert!(refusal.contains(reason), "{signature} with {key}: {refusal}");
        }
    }
}
