//! The OpenPGP keys that sign and verify binaries.

use std::path::Path;
use std::time::Duration;

use spkg_cache::{Key, KeyError, Publisher};
use spkg_fetch::Downloader;

use crate::workspace::Direction;
use crate::{Context, Error, Result, Workspace};

/// Makes a signing key for a user id such as `Name <address>`, and trusts it.
pub fn create(workspace: &Workspace, user: &str, lifetime: Option<Duration>) -> Result<Key> {
    let key = Key::generate(user, lifetime)?;
    workspace.keyring()?.add(&key)?;
    Ok(key)
}

/// The keys in a file.
pub fn read_file(file: &Path) -> Result<Vec<Key>> {
    Key::parse_all(&fs_err::read(file)?).with_context(|| format!("cannot read {}", file.display()))
}

/// The keys in those files of a folder that are named `*.key`.
pub fn read_folder(folder: &Path) -> Result<Vec<Key>> {
    let mut keys = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "key") {
            keys.extend(read_file(&file)?);
        }
    }
    Ok(keys)
}

/// The public keys that caches offer, each with the name of its cache. Without `mirrors`, all
/// binary mirrors are asked. Nothing vouches for the keys.
pub fn offered(workspace: &Workspace, mirrors: &[String]) -> Result<Vec<(String, Key)>> {
    let named = mirrors
        .iter()
        .map(|name| workspace.named_cache(name, Direction::Fetch));
    let mirrors = match mirrors {
        [] => workspace.binary_mirrors()?,
        _ => named.collect::<Result<_>>()?,
    };
    let (downloader, mut keys) = (Downloader::new(workspace.network()?), Vec::new());
    for mirror in mirrors {
        let found = mirror.keys(&downloader)?.into_iter();
        keys.extend(found.map(|key| (mirror.name.clone(), key)));
    }
    Ok(keys)
}

/// Adds keys to the keyring. One with its secret part can then also sign.
pub fn trust(workspace: &Workspace, keys: &[Key]) -> Result<()> {
    let (keyring, reporter) = (workspace.keyring()?, workspace.reporter());
    for key in keys {
        keyring.add(key)?;
        match key.defect() {
            Some(defect) => {
                reporter.warn(format_args!("signatures by {key} will not count: {defect}"))
            }
            None => reporter.status(format_args!("Trusting {key}")),
        }
    }
    Ok(())
}

/// Stops trusting the keys that the patterns name, and returns them. With `secret`, their secret
/// parts are deleted too.
pub fn untrust(workspace: &Workspace, patterns: &[String], secret: bool) -> Result<Vec<Key>> {
    let (keyring, keys) = (workspace.keyring()?, chosen(workspace, patterns, false)?);
    keys.iter()
        .try_for_each(|key| keyring.remove(key, secret))?;
    Ok(keys)
}

/// Offers the keys that the patterns name to the users of a cache, and returns them.
pub fn publish(workspace: &Workspace, mirror: &str, patterns: &[String]) -> Result<Vec<Key>> {
    let publisher = Publisher::new(
        workspace.open_cache(workspace.named_cache(mirror, Direction::Push)?)?,
        None,
    )?;
    let keys = chosen(workspace, patterns, false)?;
    keys.iter().try_for_each(|key| publisher.publish_key(key))?;
    Ok(keys)
}

/// The keys that the patterns name, or else all signing keys.
pub fn chosen(workspace: &Workspace, patterns: &[String], with_secret: bool) -> Result<Vec<Key>> {
    let keyring = workspace.keyring()?;
    let mut keys = keyring.signing()?;
    if patterns.is_empty() {
        if keys.is_empty() {
            return Err(Error::refused("there is no signing key")
                .hint("name a key, or run `spkg gpg create`"));
        }
        return Ok(keys);
    }
    if !with_secret {
        let trusted = keyring.trusted()?;
        keys.retain(|key| {
            trusted
                .iter()
                .all(|other| other.fingerprint() != key.fingerprint())
        });
        keys.extend(trusted);
    }
    patterns
        .iter()
        .map(|pattern| Ok(Key::choose(&keys, pattern)?.clone()))
        .collect()
}

/// Writes keys to a file. With their `secret` parts, only its owner can read it.
pub fn export(file: &Path, keys: &[Key], secret: bool) -> Result<()> {
    let armor = |key: &Key| {
        if secret {
            key.secret_armor().map(Option::unwrap_or_default)
        } else {
            key.public_armor()
        }
    };
    let text = keys
        .iter()
        .map(armor)
        .collect::<Result<String, KeyError>>()?;
    let written = if secret {
        Key::save_secret(file, &text)
    } else {
        fs_err::write(file, text)
    };
    written.with_context(|| format!("cannot export to {}", file.display()))
}
