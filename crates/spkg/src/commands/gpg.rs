//! `spkg gpg`

use std::path::{Path, PathBuf};
use std::time::Duration;

use spkg_cache::{Key, KeyError, Keyring, Publisher};
use spkg_core::workspace::Direction;
use spkg_core::{Context, Error, Result, Workspace};

/// Manage the OpenPGP keys that sign and verify binaries
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Create(Create),
    /// Write keys to a file
    Export {
        /// The file
        location: PathBuf,
        /// Fingerprints or names; by default the signing keys
        keys: Vec<String>,
        /// Include the secret parts
        #[arg(long)]
        secret: bool,
    },
    /// Trust the keys in a folder; the keyring itself needs no setting up
    Init {
        /// The folder, in which the files named `*.key` count
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
    },
    /// List the keys
    List {
        /// List the trusted keys (the default)
        #[arg(long)]
        trusted: bool,
        /// List the keys that can sign
        #[arg(long)]
        signing: bool,
    },
    Publish(Publish),
    /// Trust the keys in a file; a secret key can then also sign
    Trust {
        /// A file of public keys
        keyfile: PathBuf,
        /// Do not ask, as spkg never does about a file that you name
        #[arg(short, long)]
        yes_to_all: bool,
    },
    /// Stop trusting keys
    Untrust {
        /// Fingerprints or names
        #[arg(required = true)]
        keys: Vec<String>,
        /// Also delete their secret parts
        #[arg(long)]
        signing: bool,
    },
}

/// Make a signing key, and trust it
#[derive(Debug, clap::Args)]
struct Create {
    /// The name of the key's owner
    name: String,
    /// Their address
    email: String,
    /// A remark for the key's user id
    #[arg(long)]
    comment: Option<String>,
    /// Its lifetime, such as `90d`, `12w`, `6m` or `2y`; `0` for ever
    #[arg(long, default_value = "0", value_parser = lifetime)]
    expires: Duration,
    /// Write the public key to this file
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Write the secret key to this file
    #[arg(long, value_name = "FILE")]
    export_secret: Option<PathBuf>,
}

/// Offer public keys to the users of a cache
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("cache").required(true))]
struct Publish {
    /// The cache's folder
    #[arg(short, long, group = "cache")]
    directory: Option<PathBuf>,
    /// The cache's mirror
    #[arg(short, long, group = "cache", visible_alias = "mirror-url")]
    mirror_name: Option<String>,
    /// Update the cache's list of keys, as spkg always does
    #[arg(long, alias = "rebuild-index")]
    update_index: bool,
    /// Fingerprints or names; by default the signing keys
    keys: Vec<String>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let keyring = workspace.keyring()?;
    match args.action {
        Action::Create(create) => create.run(&keyring),
        Action::Export {
            location,
            keys,
            secret,
        } => export(&location, &chosen(&keys, secret, &keyring)?, secret),
        Action::List { trusted, signing } => list(trusted || !signing, signing, &keyring),
        Action::Publish(publish) => publish.run(workspace),
        Action::Init { from } => from
            .iter()
            .try_for_each(|folder| trust_folder(folder, &keyring)),
        Action::Trust { keyfile, .. } => trust_file(&keyfile, &keyring),
        Action::Untrust { keys, signing } => {
            for key in chosen(&keys, false, &keyring)? {
                keyring.remove(&key, signing)?;
                status!("No longer trusting {key}");
            }
            Ok(())
        }
    }
}

impl Create {
    fn run(self, keyring: &Keyring) -> Result<()> {
        let comment = self
            .comment
            .map(|comment| format!(" ({comment})"))
            .unwrap_or_default();
        let user = format!("{}{comment} <{}>", self.name, self.email);
        let keys = [Key::generate(
            &user,
            Some(self.expires).filter(|time| !time.is_zero()),
        )?];
        keyring.add(&keys[0])?;
        status!("Created the key {}", keys[0]);
        self.export
            .iter()
            .try_for_each(|file| export(file, &keys, false))?;
        self.export_secret
            .iter()
            .try_for_each(|file| export(file, &keys, true))
    }
}

impl Publish {
    fn run(self, workspace: &Workspace) -> Result<()> {
        let folder = self
            .directory
            .map(|folder| Path::new(".").join(folder).display().to_string());
        let mirror = workspace.named_cache(
            &folder.or(self.mirror_name).unwrap_or_default(),
            Direction::Push,
        )?;
        let publisher = Publisher::new(mirror, None)?;
        for key in chosen(&self.keys, false, &workspace.keyring()?)? {
            publisher.publish_key(&key)?;
            status!("Published {key}");
        }
        Ok(())
    }
}

fn trust_file(file: &Path, keyring: &Keyring) -> Result<()> {
    let keys = Key::parse_all(&fs_err::read(file)?);
    trust(
        &keys.with_context(|| format!("cannot read {}", file.display()))?,
        keyring,
    )
}

fn trust_folder(folder: &Path, keyring: &Keyring) -> Result<()> {
    for entry in fs_err::read_dir(folder)? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "key") {
            trust_file(&file, keyring)?;
        }
    }
    Ok(())
}

pub(super) fn trust(keys: &[Key], keyring: &Keyring) -> Result<()> {
    for key in keys {
        keyring.add(key)?;
        match key.defect() {
            Some(defect) => warning!("signatures by {key} will not count: {defect}"),
            None => status!("Trusting {key}"),
        }
    }
    Ok(())
}

fn list(trusted: bool, signing: bool, keyring: &Keyring) -> Result<()> {
    let groups = [
        (trusted, "Trusted keys", keyring.trusted()?),
        (signing, "Signing keys", keyring.signing()?),
    ];
    for (_, title, keys) in groups.into_iter().filter(|(wanted, ..)| *wanted) {
        status!("{title}");
        for key in keys {
            outln!(
                "{key}{}",
                key.defect()
                    .map(|defect| format!(" [{defect}]"))
                    .unwrap_or_default()
            );
        }
    }
    Ok(())
}

/// The keys that the patterns name, or else all signing keys.
fn chosen(patterns: &[String], with_secret: bool, keyring: &Keyring) -> Result<Vec<Key>> {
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

fn export(file: &Path, keys: &[Key], secret: bool) -> Result<()> {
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

fn lifetime(text: &str) -> Result<Duration, String> {
    let units = [('d', 1), ('w', 7), ('m', 30), ('y', 365)].into_iter();
    let (count, days) = units
        .filter_map(|(unit, days)| Some((text.strip_suffix(unit)?, days)))
        .next()
        .unwrap_or((text, 1));
    let count: u16 = count
        .parse()
        .map_err(|_| "expected a number of days, or one followed by d, w, m or y")?;
    Ok(Duration::from_hours(u64::from(count) * days * 24))
}
