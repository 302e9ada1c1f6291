//! Making and checking clear-signed text.

use pgp::composed::{ArmorOptions, CleartextSignedMessage};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{SecretKey, SecretSubkey, Signature};
use pgp::types::{KeyDetails, Password};
use spkg_spec::Hinted;

use super::key::is_over;
use super::{Key, KeyError};

const SIGNED_START: &str = "-----BEGIN PGP SIGNED MESSAGE-----";

/// Why a manifest's signature is not accepted.
#[derive(Debug, thiserror::Error)]
pub enum SignatureError {
    #[error("it is not signed")]
    Missing,
    #[error("it is signed by the key {0}, which you do not trust")]
    Untrusted(String),
    #[error("its signature does not match, so it was changed after it was signed by {0}")]
    Wrong(String),
    #[error("its signature by {key} does not count: {reason}")]
    Invalid { key: String, reason: &'static str },
    #[error("its signature cannot be read: {0}")]
    Unreadable(String),
}

impl Hinted for SignatureError {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Missing => {
                "if you trust everyone who can write to the mirror, run `spkg mirror set --unsigned NAME`"
            }
            Self::Untrusted(..) => {
                "get the key from its owner and run `spkg gpg trust FILE`, or see `spkg buildcache keys`"
            }
            Self::Wrong(..) | Self::Invalid { .. } | Self::Unreadable(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

/// A key that can sign.
pub struct Signer {
    key: Key,
    secret: Secret,
}

enum Secret {
    Primary(SecretKey),
    Subkey(SecretSubkey),
}

impl Signer {
    pub(super) fn new(key: &Key) -> Result<Self, KeyError> {
        let refuse = |reason| {
            Err(KeyError::CannotSign {
                fingerprint: key.fingerprint(),
                reason,
            })
        };
        let Some(secret) = &key.secret else {
            return refuse("its secret part is not here");
        };
        if let Some(defect) = key.defect() {
            return refuse(defect);
        }
        let subkey = secret
            .secret_subkeys
            .iter()
            .rfind(|subkey| key.may_sign_with(&subkey.signed_public_key()));
        let (parameters, secret) = match subkey {
            Some(subkey) => (
                subkey.key.secret_params(),
                Secret::Subkey(subkey.key.clone()),
            ),
            None => (
                secret.primary_key.secret_params(),
                Secret::Primary(secret.primary_key.clone()),
            ),
        };
        if parameters.is_encrypted() {
            return Err(KeyError::Protected(key.fingerprint()));
        }
        Ok(Self {
            key: key.clone().into_public(),
            secret,
        })
    }

    /// The public key.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// `text` with a signature around it.
    pub fn sign(&self, text: &str) -> Result<String, KeyError> {
        let (random, password) = (rand::thread_rng(), Password::empty());
        let message = match &self.secret {
            Secret::Primary(key) => CleartextSignedMessage::sign(random, text, key, &password),
            Secret::Subkey(key) => CleartextSignedMessage::sign(random, text, key, &password),
        };
        Ok(message?.to_armored_string(ArmorOptions::default())?)
    }
}

fn parse(text: &str) -> Result<Option<CleartextSignedMessage>, SignatureError> {
    if !text.starts_with(SIGNED_START) {
        return Ok(None);
    }
    let parsed = CleartextSignedMessage::from_string(text);
    Ok(Some(
        parsed
            .map_err(|error| SignatureError::Unreadable(error.to_string()))?
            .0,
    ))
}

/// The text inside a signature, or all of it if there is none.
pub(crate) fn unverified_text(text: &str) -> Result<String, SignatureError> {
    Ok(parse(text)?.map_or_else(|| text.to_owned(), |message| message.signed_text()))
}

/// Exactly the text that one of the `trusted` keys signed.
pub(crate) fn verified_text(text: &str, trusted: &[Key]) -> Result<String, SignatureError> {
    let message = parse(text)?.ok_or(SignatureError::Missing)?;
    let signed = message.signed_text();
    let mut refusal = None;
    for signature in message.signatures() {
        for key in trusted {
            match check(signature, &signed, key) {
                Some(Ok(())) => return Ok(signed),
                Some(Err(error)) => refusal = Some(error),
                None => {}
            }
        }
    }
    let untrusted = message
        .signatures()
        .first()
        .map(|signature| SignatureError::Untrusted(issuer_of(signature)));
    Err(refusal.or(untrusted).unwrap_or(SignatureError::Missing))
}

/// `None` if the signature does not claim to be by this key.
fn check(signature: &Signature, text: &str, key: &Key) -> Option<Result<(), SignatureError>> {
    let invalid = |reason| {
        Some(Err(SignatureError::Invalid {
            key: key.to_string(),
            reason,
        }))
    };
    let verified = if is_by(signature, &key.public) {
        signature.verify(&key.public.primary_key, text.as_bytes())
    } else {
        let subkey = key
            .public
            .public_subkeys
            .iter()
            .find(|subkey| is_by(signature, &subkey.key))?;
        if !key.may_sign_with(subkey) {
            return invalid("the subkey is revoked, expired or not for signing");
        }
        signature.verify(&subkey.key, text.as_bytes())
    };
    let lifetime = signature
        .signature_expiration_time()
        .and_then(|lifetime| lifetime.as_secs());
    if verified.is_err() {
        Some(Err(SignatureError::Wrong(key.to_string())))
    } else if let Some(defect) = key.defect() {
        invalid(defect)
    } else if signature
        .created()
        .is_some_and(|created| is_over(created, lifetime))
    {
        invalid("the signature has expired")
    } else if matches!(
        signature.hash_alg(),
        Some(HashAlgorithm::Md5 | HashAlgorithm::Sha1 | HashAlgorithm::Ripemd160)
    ) {
        invalid("it uses a hash function that is broken")
    } else {
        Some(Ok(()))
    }
}

fn is_by(signature: &Signature, key: &impl KeyDetails) -> bool {
    signature.issuer_fingerprint().contains(&&key.fingerprint())
        || signature.issuer_key_id().contains(&&key.legacy_key_id())
}

fn issuer_of(signature: &Signature) -> String {
    let fingerprint = signature
        .issuer_fingerprint()
        .first()
        .map(|fingerprint| format!("{fingerprint:X}"));
    let id = || {
        signature
            .issuer_key_id()
            .first()
            .map(|id| id.to_string().to_uppercase())
    };
    fingerprint
        .or_else(id)
        .unwrap_or_else(|| "of an unnamed signer".to_owned())
}
