//! One key, and the policy on when it is valid.

use std::fmt;
use std::time::Duration;

use pgp::composed::{
    ArmorOptions, KeyType, PublicOrSecret, SecretKeyParamsBuilder, SignedPublicKey,
    SignedPublicSubKey, SignedSecretKey,
};
use pgp::packet::{Signature, SignatureType, Subpacket, SubpacketData};
use pgp::types::{KeyDetails, Password, Tag, Timestamp};

use super::KeyError;

const ARMOR_START: &str = "-----BEGIN PGP";

/// A public key, perhaps with its secret part.
#[derive(Clone)]
pub struct Key {
    pub(super) public: SignedPublicKey,
    pub(super) secret: Option<SignedSecretKey>,
}

impl Key {
    /// Makes an Ed25519 signing key, in the form that every GnuPG since 2.1 reads.
    pub fn generate(user: &str, lifetime: Option<Duration>) -> Result<Self, KeyError> {
        let library = |error: &dyn fmt::Display| KeyError::Library(error.to_string());
        let mut parameters = SecretKeyParamsBuilder::default();
        parameters
            .key_type(KeyType::Ed25519Legacy)
            .can_certify(true)
            .can_sign(true)
            .primary_user_id(user.to_owned());
        let mut secret = parameters
            .build()
            .map_err(|error| library(&error))?
            .generate(rand::thread_rng())?;
        if let Some(lifetime) = lifetime {
            let expiry = SubpacketData::KeyExpirationTime(
                lifetime.try_into().map_err(|error| library(&error))?,
            );
            let primary = &secret.primary_key;
            for user in &mut secret.details.users {
                for signature in &mut user.signatures {
                    let Some(mut config) = signature.config().cloned() else {
                        continue;
                    };
                    config
                        .hashed_subpackets
                        .push(Subpacket::regular(expiry.clone())?);
                    *signature = config.sign_certification(
                        primary,
                        primary.public_key(),
                        &Password::empty(),
                        Tag::UserId,
                        &user.id,
                    )?;
                }
            }
        }
        Ok(Self {
            public: secret.to_public_key(),
            secret: Some(secret),
        })
    }

    /// The keys in a file, which is binary or has any number of armoured blocks.
    pub fn parse_all(bytes: &[u8]) -> Result<Vec<Self>, KeyError> {
        let text = String::from_utf8_lossy(bytes);
        let blocks = text
            .split(ARMOR_START)
            .skip(1)
            .map(|block| format!("{ARMOR_START}{block}").into_bytes());
        let mut blocks: Vec<_> = blocks.collect();
        if blocks.is_empty() {
            blocks.push(bytes.to_vec());
        }
        let unreadable = |error: pgp::errors::Error| KeyError::Unreadable(error.to_string());
        let mut keys = Vec::new();
        for block in &blocks {
            for key in PublicOrSecret::from_reader_many(&block[..])
                .map_err(unreadable)?
                .0
            {
                keys.push(match key.map_err(unreadable)? {
                    PublicOrSecret::Public(public) => Self {
                        public,
                        secret: None,
                    },
                    PublicOrSecret::Secret(secret) => Self {
                        public: secret.to_public_key(),
                        secret: Some(secret),
                    },
                });
            }
        }
        if keys.is_empty() {
            return Err(KeyError::Unreadable(
                "it is empty, or holds something else".to_owned(),
            ));
        }
        Ok(keys)
    }

    /// The one key that `pattern` names: by the end of its fingerprint, or by part of its user id.
    pub fn choose<'a>(keys: &'a [Self], pattern: &str) -> Result<&'a Self, KeyError> {
        let id = pattern
            .trim_start_matches("0x")
            .replace(' ', "")
            .to_uppercase();
        let matches = |key: &&Self| {
            (id.len() >= 8 && key.fingerprint().ends_with(&id))
                || key.user().to_lowercase().contains(&pattern.to_lowercase())
        };
        match keys.iter().filter(matches).collect::<Vec<_>>()[..] {
            [key] => Ok(key),
            [] => Err(KeyError::NoMatch(pattern.to_owned())),
            _ => Err(KeyError::Ambiguous(pattern.to_owned())),
        }
    }

    /// In upper-case hexadecimal.
    pub fn fingerprint(&self) -> String {
        format!("{:X}", self.public.fingerprint())
    }

    /// The first user id, such as `Name <address>`.
    pub fn user(&self) -> String {
        let id = self
            .public
            .details
            .users
            .first()
            .map(|user| user.id.id())
            .unwrap_or_default();
        String::from_utf8_lossy(id).replace(char::is_control, " ")
    }

    /// The key's entry in `gpg --list-keys`, or with `secret` in `gpg --list-secret-keys`. With
    /// `colons` it is the form for programs, in which only some fields are filled.
    pub fn listing(&self, secret: bool, colons: bool) -> String {
        let (kind, fingerprint) = (if secret { "sec" } else { "pub" }, self.fingerprint());
        let (algorithm, created) = (self.public.algorithm(), self.public.created_at().as_secs());
        if colons {
            let id = self.public.legacy_key_id().to_string().to_uppercase();
            let (number, user) = (u8::from(algorithm), self.user().replace(':', "\\x3a"));
            let validity = if self.defect().is_some() { 'i' } else { 'u' };
            return format!(
                "{kind}:{validity}::{number}:{id}:{created}:\nfpr:::::::::{fingerprint}:\nuid:{validity}::::::::{user}:"
            );
        }
        let time = spkg_host::time::format_time(created.into());
        let day = time.split(' ').next().unwrap_or_default();
        let algorithm = format!("{algorithm:?}")
            .to_lowercase()
            .replace("legacy", "");
        let (standing, user) = (self.defect().unwrap_or("ultimate"), self.user());
        format!(
            "{kind}   {algorithm} {day}\n      {fingerprint}\nuid           [{standing}] {user}\n"
        )
    }

    pub fn has_secret(&self) -> bool {
        self.secret.is_some()
    }

    pub fn into_public(self) -> Self {
        Self {
            secret: None,
            ..self
        }
    }

    pub fn public_armor(&self) -> Result<String, KeyError> {
        Ok(self.public.to_armored_string(ArmorOptions::default())?)
    }

    pub fn secret_armor(&self) -> Result<Option<String>, KeyError> {
        Ok(self
            .secret
            .as_ref()
            .map(|secret| secret.to_armored_string(ArmorOptions::default()))
            .transpose()?)
    }

    /// Why signatures by this key do not count today, if they do not.
    pub fn defect(&self) -> Option<&'static str> {
        match self.self_signature() {
            _ if self.is_revoked() => Some("it is revoked"),
            None => Some("it has no valid self-signature"),
            Some(signature) => has_expired(&self.public, signature).then_some("it has expired"),
        }
    }

    pub(super) fn is_revoked(&self) -> bool {
        let revocations = &self.public.details.revocation_signatures;
        revocations
            .iter()
            .any(|signature| signature.verify_key(&self.public.primary_key).is_ok())
    }

    /// The newest statement that the key makes about itself.
    fn self_signature(&self) -> Option<&Signature> {
        let (primary, details) = (&self.public.primary_key, &self.public.details);
        let certifications = details.users.iter().flat_map(|user| {
            let is_valid = |signature: &&Signature| {
                signature.typ() != Some(SignatureType::CertRevocation)
                    && signature
                        .verify_certification(primary, Tag::UserId, &user.id)
                        .is_ok()
            };
            user.signatures.iter().filter(is_valid)
        });
        let direct = || {
            details
                .direct_signatures
                .iter()
                .filter(|signature| signature.verify_key(primary).is_ok())
        };
        newest(certifications).or_else(|| newest(direct()))
    }

    /// Whether the subkey is bound to this key for signing, and neither revoked nor expired.
    pub(super) fn may_sign_with(&self, subkey: &SignedPublicSubKey) -> bool {
        let primary = &self.public.primary_key;
        let valid = || {
            subkey.signatures.iter().filter(|signature| {
                signature
                    .verify_subkey_binding(primary, &subkey.key)
                    .is_ok()
            })
        };
        let agrees = |binding: &Signature| {
            binding.embedded_signature().is_some_and(|back| {
                back.verify_primary_key_binding(&subkey.key, primary)
                    .is_ok()
            })
        };
        valid().all(|signature| signature.typ() == Some(SignatureType::SubkeyBinding))
            && newest(valid()).is_some_and(|binding| {
                binding.key_flags().sign() && agrees(binding) && !has_expired(&subkey.key, binding)
            })
    }
}

fn newest<'a>(signatures: impl Iterator<Item = &'a Signature>) -> Option<&'a Signature> {
    signatures.max_by_key(|signature| signature.created().map(Timestamp::as_secs))
}

fn has_expired(key: &impl KeyDetails, statement: &Signature) -> bool {
    is_over(
        key.created_at(),
        statement
            .key_expiration_time()
            .and_then(|lifetime| lifetime.as_secs()),
    )
}

/// Whether a lifetime in seconds that began at `start` has ended.
pub(super) fn is_over(start: Timestamp, lifetime: Option<u32>) -> bool {
    lifetime.is_some_and(|lifetime| {
        start.as_secs().saturating_add(lifetime) <= Timestamp::now().as_secs()
    })
}

/// The fingerprint and the user id.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.fingerprint(), self.user())
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
