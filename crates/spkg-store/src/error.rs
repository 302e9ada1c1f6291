//! What can go wrong in a store.

use std::path::PathBuf;

use spkg_spec::Hinted;

use crate::Holder;

/// The result of an operation on a store.
pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why an operation on a store failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its case")]
pub enum StoreError {
    #[error(transparent)]
    Io(#[from] std::io::Error),

    #[error("cannot install into `{path}`, because builds cannot handle {character:?} in a path")]
    UnsafePath { path: PathBuf, character: char },

    #[error(
        "the store's root is {length} bytes long, and builds need one of at most {}",
        crate::LONGEST_PADDED_ROOT
    )]
    RootTooLong { length: usize },

    #[error("the database `{path}` is damaged: {reason}")]
    DamagedDatabase { path: PathBuf, reason: String },

    #[error("the upstream database `{path}` is damaged: {reason}")]
    DamagedUpstream { path: PathBuf, reason: String },

    #[error("the database `{path}` has version {version}; spkg reads versions 6 to 8")]
    UnsupportedDatabase { path: PathBuf, version: String },

    #[error("the database `{path}` has version {version}, from before Spack 1.0, and is only read")]
    OldDatabase { path: PathBuf, version: String },

    #[error("cannot write to the store `{root}`")]
    ReadOnly {
        root: PathBuf,
        source: std::io::Error,
    },

    #[error("cannot lock `{path}`: {file_system} does not support locks")]
    LocksUnsupported {
        path: PathBuf,
        file_system: String,
        source: std::io::Error,
    },

    #[error("waited {seconds} s for `{path}`, which {holder} holds")]
    LockTimeout {
        path: PathBuf,
        seconds: u64,
        holder: Holder,
    },

    #[error("{spec} is being used by {holder}")]
    InUse { spec: String, holder: Holder },

    #[error("{spec} is needed by {dependent}")]
    StillNeeded { spec: String, dependent: String },

    #[error("{spec} is installed in the upstream store `{root}`, which is never changed")]
    Upstream { spec: String, root: PathBuf },

    #[error("{spec} is not installed")]
    NotInstalled { spec: String },

    #[error("cannot install {spec} into `{prefix}`, which {occupant}")]
    PrefixTaken {
        spec: String,
        prefix: PathBuf,
        occupant: String,
    },

    #[error("the database puts {spec} at `{prefix}`, outside the store, so it is left alone")]
    OutsideStore { spec: String, prefix: PathBuf },

    #[error("the projection `{projection}` gives no folder for {spec}: {reason}")]
    Projection {
        projection: String,
        spec: String,
        reason: String,
    },

    #[error("write permission for `{write}` is wider than read permission for `{read}`")]
    WriteWiderThanRead {
        read: &'static str,
        write: &'static str,
    },

    #[error("there is no group `{0}`")]
    UnknownGroup(String),

    #[error("`{0}` is set-user-ID or set-group-ID, and would be writable by others")]
    WritablePrivileged(PathBuf),
}

impl Hinted for StoreError {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::UnsafePath { .. } => "choose another `config:install_tree:root`",
            Self::RootTooLong { .. } => "set `config:install_tree:padded_length` to `true`",
            Self::DamagedDatabase { .. } => {
                "`spkg reindex` rebuilds it from the installed prefixes"
            }
            Self::DamagedUpstream { .. } => {
                "ask its owner to reindex it, or take it out of `upstreams`"
            }
            Self::UnsupportedDatabase { .. } => {
                "use another `config:install_tree:root`, or reindex the store with Spack 1.x"
            }
            Self::OldDatabase { .. } => {
                "`spkg reindex` upgrades it, after which those versions of Spack cannot read it"
            }
            Self::ReadOnly { .. } => {
                "set `config:install_tree:root` to a folder of your own, and list this one in `upstreams`"
            }
            Self::LocksUnsupported { .. } => {
                "have it mounted with locks (`flock` on Lustre), or set `config:locks:false` \
         and run one command at a time"
            }
            Self::LockTimeout { .. } => {
                "try again when it has finished, or raise `config:db_lock_timeout`"
            }
            Self::InUse { .. } => "try again when it has finished",
            Self::StillNeeded { .. } => "`--dependents` removes both",
            Self::PrefixTaken { .. } => "put `{hash}` in `config:install_tree:projections`",
            Self::OutsideStore { .. } => "if the store was moved or copied, run `spkg reindex`",
            Self::Projection { .. } => "check `config:install_tree:projections`",
            Self::WriteWiderThanRead { .. } => "check `permissions` in packages.yaml",
            Self::UnknownGroup(..) => "check `permissions:group` in packages.yaml",
            Self::WritablePrivileged(..) => {
                "set `permissions:write` to `user` for this package in packages.yaml"
            }
            Self::Io(..) | Self::Upstream { .. } | Self::NotInstalled { .. } => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}
