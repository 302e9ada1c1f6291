//! Where spkg keeps its own files, by the XDG base directory specification.

use std::ffi::OsString;
use std::path::PathBuf;

use spkg_spec::Hinted;

/// The user's folders. Each but `home` already ends in `spkg`, and none need exist yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dirs {
    pub home: PathBuf,
    /// `~/.config/spkg`: the user's configuration scope.
    pub config: PathBuf,
    /// `~/.local/share/spkg`: what cannot be made again, such as the default store.
    pub data: PathBuf,
    /// `~/.cache/spkg`: what may be deleted at any time.
    pub cache: PathBuf,
    /// `~/.local/state/spkg`: logs and the like.
    pub state: PathBuf,
}

/// The user has no home folder.
#[derive(Debug, thiserror::Error)]
#[error("cannot find your home folder")]
pub struct NoHome;

impl Hinted for NoHome {
    fn hints(&self) -> Vec<String> {
        vec!["set HOME".to_owned()]
    }
}

impl Dirs {
    /// The folders that this process's environment names.
    pub fn from_env() -> Result<Self, NoHome> {
        let home = std::env::home_dir().ok_or(NoHome)?;
        Ok(Self::new(home, |name| std::env::var_os(name)))
    }

    /// The folders under `home`, or where `variable` says. The specification ignores relative paths.
    pub fn new(home: PathBuf, variable: impl Fn(&str) -> Option<OsString>) -> Self {
        let folder = |name, default| {
            let chosen = variable(name)
                .map(PathBuf::from)
                .filter(|path| path.is_absolute());
            chosen.unwrap_or_else(|| home.join(default)).join("spkg")
        };
        Self {
            config: folder("XDG_CONFIG_HOME", ".config"),
            data: folder("XDG_DATA_HOME", ".local/share"),
            cache: folder("XDG_CACHE_HOME", ".cache"),
            state: folder("XDG_STATE_HOME", ".local/state"),
            home,
        }
    }
}
