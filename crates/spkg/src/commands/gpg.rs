//! `spkg gpg`

use std::path::{Path, PathBuf};
use std::time::Duration;

use spkg_cache::Keyring;
use spkg_core::{Result, Workspace, keys};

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
        /// Do not ask, as spkg never does here
        #[arg(short, long)]
        yes_to_all: bool,
    },
    /// List the keys
    List {
        /// List the trusted keys (the default)
        #[arg(long)]
        trusted: bool,
        /// List the keys that can sign
        #[arg(long)]
        signing: bool,
        /// The form of each entry
        #[arg(short, long, default_value = "gpg", value_parser = ["gpg", "colons", "short", "fpr"])]
        fmt: String,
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
    match args.action {
        Action::Create(create) => create.run(workspace),
        Action::Export {
            location,
            keys,
            secret,
        } => keys::export(&location, &keys::chosen(workspace, &keys, secret)?, secret),
        Action::List {
            trusted,
            signing,
            fmt,
        } => list(trusted || !signing, signing, &fmt, &workspace.keyring()?),
        Action::Publish(publish) => publish.run(workspace),
        Action::Init { from: None, .. } => Ok(()),
        Action::Init {
            from: Some(folder), ..
        } => keys::trust(workspace, &keys::read_folder(&folder)?),
        Action::Trust { keyfile, .. } => keys::trust(workspace, &keys::read_file(&keyfile)?),
        Action::Untrust { keys, signing } => {
            for key in keys::untrust(workspace, &keys, signing)? {
                status!("No longer trusting {key}");
            }
            Ok(())
        }
    }
}

impl Create {
    fn run(self, workspace: &Workspace) -> Result<()> {
        let comment = self.comment.map(|comment| format!(" ({comment})"));
        let user = format!(
            "{}{} <{}>",
            self.name,
            comment.unwrap_or_default(),
            self.email
        );
        let lifetime = Some(self.expires).filter(|time| !time.is_zero());
        let created = [keys::create(workspace, &user, lifetime)?];
        status!("Created the key {}", created[0]);
        for (file, secret) in [(self.export, false), (self.export_secret, true)] {
            file.map_or(Ok(()), |file| keys::export(&file, &created, secret))?;
        }
        Ok(())
    }
}

impl Publish {
    fn run(self, workspace: &Workspace) -> Result<()> {
        let as_path = |folder| Path::new(".").join(folder).display().to_string();
        let mirror = self.directory.map(as_path).or(self.mirror_name);
        for key in keys::publish(workspace, &mirror.unwrap_or_default(), &self.keys)? {
            status!("Published {key}");
        }
        Ok(())
    }
}

fn list(trusted: bool, signing: bool, form: &str, keyring: &Keyring) -> Result<()> {
    let groups = [
        (trusted, "Trusted keys", false, keyring.trusted()?),
        (signing, "Signing keys", true, keyring.signing()?),
    ];
    for (_, title, secret, keys) in groups.into_iter().filter(|(wanted, ..)| *wanted) {
        status!("{title}");
        for key in keys {
            match form {
                "fpr" => outln!("{}", key.fingerprint()),
                "short" => outln!("{} ({})", key.fingerprint(), key.user()),
                _ => outln!("{}", key.listing(secret, form == "colons")),
            }
        }
    }
    Ok(())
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
