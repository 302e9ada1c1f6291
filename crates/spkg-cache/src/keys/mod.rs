//! OpenPGP keys that the user trusts or signs with, and clear-signed text.

mod key;
mod signature;

use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use spkg_host::{AtomicFile, FileMode};
use spkg_spec::Hinted;

pub use key::Key;
pub use signature::{SignatureError, Signer};
pub(crate) use signature::{unverified_text, verified_text};

/// Why a key cannot be read, made, found or used.
#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("it holds no OpenPGP key that can be read: {0}")]
    Unreadable(String),
    #[error("{}: {reason}", file.display())]
    Damaged { file: PathBuf, reason: String },
    #[error("no key matches `{0}`")]
    NoMatch(String),
    #[error("several keys match `{0}`")]
    Ambiguous(String),
    #[error("there is no key to sign with")]
    NoSigningKey,
    #[error("there are several keys to sign with")]
    SeveralSigningKeys,
    #[error("the key {fingerprint} cannot sign: {reason}")]
    CannotSign {
        fingerprint: String,
        reason: &'static str,
    },
    #[error("the key {0} cannot sign: it is protected by a passphrase")]
    Protected(String),
    #[error("OpenPGP: {0}")]
    Library(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Hinted for KeyError {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::NoMatch(..) => "`spkg gpg list` shows the keys",
            Self::Ambiguous(..) => "name one by its fingerprint, from `spkg gpg list`",
            Self::NoSigningKey => {
                "make one with `spkg gpg create NAME EMAIL`, or push with `--unsigned`"
            }
            Self::SeveralSigningKeys => "choose one with `--key`, from `spkg gpg list --signing`",
            Self::Protected(..) => "import a copy without one, or run `spkg gpg create`",
            Self::Unreadable(..)
            | Self::Damaged { .. }
            | Self::CannotSign { .. }
            | Self::Library(..)
            | Self::Io(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

impl From<pgp::errors::Error> for KeyError {
    fn from(error: pgp::errors::Error) -> Self {
        Self::Library(error.to_string())
    }
}

/// A folder of keys: `trusted/` has public keys and `signing/` secret ones, each in an armoured
/// file named by its fingerprint.
#[derive(Debug, Clone)]
pub struct Keyring {
    trusted: PathBuf,
    signing: PathBuf,
}

impl Keyring {
    pub fn new(folder: &Path) -> Self {
        Self {
            trusted: folder.join("trusted"),
            signing: folder.join("signing"),
        }
    }

    /// The keys whose signatures are accepted.
    pub fn trusted(&self) -> Result<Vec<Key>, KeyError> {
        read_folder(&self.trusted)
    }

    /// The keys whose secret part is here.
    pub fn signing(&self) -> Result<Vec<Key>, KeyError> {
        read_folder(&self.signing)
    }

    /// Trusts a key, and keeps its secret part, if it has one, to sign with.
    pub fn add(&self, key: &Key) -> Result<(), KeyError> {
        // An older copy of a key must not undo its revocation.
        let is_revoked =
            |other: &Key| other.fingerprint() == key.fingerprint() && other.is_revoked();
        if !self.trusted()?.iter().any(is_revoked) {
            spkg_host::write_atomic(file_of(&self.trusted, key), key.public_armor()?)?;
        }
        if let Some(armor) = key.secret_armor()? {
            std::fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(&self.signing)?;
            Key::save_secret(&file_of(&self.signing, key), &armor)?;
        }
        Ok(())
    }

    /// Stops trusting a key, and with `secret_too` deletes its secret part.
    pub fn remove(&self, key: &Key, secret_too: bool) -> Result<(), KeyError> {
        let secret = secret_too.then(|| file_of(&self.signing, key));
        let files = secret.into_iter().chain([file_of(&self.trusted, key)]);
        Ok(files
            .filter(|file| file.exists())
            .try_for_each(fs_err::remove_file)?)
    }

    /// The signing key that `pattern` names, or without one the only signing key.
    pub fn signer(&self, pattern: Option<&str>) -> Result<Signer, KeyError> {
        let keys = self.signing()?;
        Signer::new(match (pattern, &keys[..]) {
            (Some(pattern), _) => Key::choose(&keys, pattern)?,
            (None, [key]) => key,
            (None, []) => return Err(KeyError::NoSigningKey),
            (None, _) => return Err(KeyError::SeveralSigningKeys),
        })
    }
}

impl Key {
    /// Writes armoured secret keys to a file that only its owner can ever have read.
    pub fn save_secret(file: &Path, armor: &str) -> io::Result<()> {
        let mut aside = AtomicFile::with_mode(file, FileMode::Exactly(0o600))?;
        aside.write_all(armor.as_bytes())?;
        aside.commit()
    }
}

fn file_of(folder: &Path, key: &Key) -> PathBuf {
    folder.join(format!("{}.asc", key.fingerprint()))
}

fn read_folder(folder: &Path) -> Result<Vec<Key>, KeyError> {
    let entries = match fs_err::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut keys = Vec::new();
    for entry in entries {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "asc") {
            let parsed = Key::parse_all(&fs_err::read(&file)?);
            keys.extend(parsed.map_err(|error| KeyError::Damaged {
                file,
                reason: error.to_string(),
            })?);
        }
    }
    keys.sort_by_cached_key(Key::fingerprint);
    Ok(keys)
}
