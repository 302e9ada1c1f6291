//! What can go wrong in a store.

use std::path::PathBuf;

use crate::Holder;

/// The result of an operation on a store.
pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why an operation on a store failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its case")]
pub enum StoreError {
    #[error(transparent)]
    Io(#[from] std::io::Error),

    #[error(
        "the database `{path}` is damaged: {reason}\n\
         hint: `spkg reindex` rebuilds it from the installed prefixes"
    )]
    DamagedDatabase { path: PathBuf, reason: String },

    #[error(
        "the upstream database `{path}` is damaged: {reason}\n\
         hint: ask its owner to reindex it, or take it out of `upstreams`"
    )]
    DamagedUpstream { path: PathBuf, reason: String },

    #[error(
        "the database `{path}` has version {version}; spkg reads versions 6 to 8\n\
         hint: use another `config:install_tree:root`, or reindex the store with Spack 1.x"
    )]
    UnsupportedDatabase { path: PathBuf, version: String },

    #[error(
        "the database `{path}` has version {version}, from before Spack 1.0, and is only read\n\
         hint: `spkg reindex` upgrades it, after which those versions of Spack cannot read it"
    )]
    OldDatabase { path: PathBuf, version: String },

    #[error(
        "cannot write to the store `{root}`\n\
         hint: set `config:install_tree:root` to a folder of your own, and list this one in `upstreams`"
    )]
    ReadOnly {
        root: PathBuf,
        source: std::io::Error,
    },

    #[error(
        "cannot lock `{path}`: {file_system} does not support locks\n\
         hint: have it mounted with locks (`flock` on Lustre), or set `config:locks:false` \
         and run one command at a time"
    )]
    LocksUnsupported {
        path: PathBuf,
        file_system: String,
        source: std::io::Error,
    },

    #[error(
        "waited {seconds} s for `{path}`, which {holder} holds\n\
         hint: try again when it has finished, or raise `config:db_lock_timeout`"
    )]
    LockTimeout {
        path: PathBuf,
        seconds: u64,
        holder: Holder,
    },

    #[error("{spec} is being used by {holder}\nhint: try again when it has finished")]
    InUse { spec: String, holder: Holder },

    #[error("{spec} is needed by {dependent}\nhint: `--dependents` removes both")]
    StillNeeded { spec: String, dependent: String },

    #[error("{spec} is installed in the upstream store `{root}`, which is never changed")]
    Upstream { spec: String, root: PathBuf },

    #[error("{spec} is not installed")]
    NotInstalled { spec: String },

    #[error(
        "cannot install {spec} into `{prefix}`, which {occupant}\n\
         hint: put `{{hash}}` in `config:install_tree:projections`"
    )]
    PrefixTaken {
        spec: String,
        prefix: PathBuf,
        occupant: String,
    },

    #[error(
        "the database puts {spec} at `{prefix}`, outside the store, so it is left alone\n\
         hint: if the store was moved or copied, run `spkg reindex`"
    )]
    OutsideStore { spec: String, prefix: PathBuf },

    #[error(
        "the projection `{projection}` gives no folder for {spec}: {reason}\n\
         hint: check `config:install_tree:projections`"
    )]
    Projection {
        projection: String,
        spec: String,
        reason: String,
    },

    #[error(
        "write permission for `{write}` is wider than read permission for `{read}`\n\
         hint: check `permissions` in packages.yaml"
    )]
    WriteWiderThanRead {
        read: &'static str,
        write: &'static str,
    },

    #[error("there is no group `{0}`\nhint: check `permissions:group` in packages.yaml")]
    UnknownGroup(String),

    #[error(
        "`{0}` is set-user-ID or set-group-ID, and would be writable by others\n\
         hint: set `permissions:write` to `user` for this package in packages.yaml"
    )]
    WritablePrivileged(PathBuf),
}
