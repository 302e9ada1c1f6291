//! Binary caches and the keys for them.

use std::time::Duration;

use crate::{Context, Error, Result};
use spkg_cache::{Cache, Catalog, Keyring, Mirror, Patience};
use spkg_config::MirrorAccess;
use spkg_fetch::Downloader;
use spkg_fetch::address::{file_url, is_registry};
use spkg_host::secrets::Address;
use spkg_spec::Spec;

use super::Workspace;

/// How long a solve waits for a server to say whether its index has changed.
const INDEX_DEADLINE: Duration = Duration::from_secs(2);

/// Which of a mirror's two addresses is meant.
#[derive(Debug, Clone, Copy)]
pub enum Direction {
    Fetch,
    Push,
}

impl Workspace {
    /// The keys that the user trusts or signs with.
    pub fn keyring(&self) -> Result<Keyring> {
        Ok(Keyring::new(&self.dirs()?.data.join("keys")))
    }

    /// The mirrors from which binaries are installed, in order.
    pub fn binary_mirrors(&self) -> Result<Vec<Mirror>> {
        let mirrors = self.config()?.mirrors()?;
        let binary = mirrors.iter().filter(|mirror| mirror.binary);
        binary
            .map(|mirror| self.cache_of(mirror, Direction::Fetch))
            .collect()
    }

    /// The cache that a command line names: a configured mirror, a URL or a folder.
    pub fn named_cache(&self, given: &str, direction: Direction) -> Result<Mirror> {
        if let Some(mirror) = self
            .config()?
            .mirrors()?
            .iter()
            .find(|mirror| mirror.name == given)
        {
            return self.cache_of(mirror, direction);
        }
        let url = match given {
            _ if given.contains("://") => Address::new(given).reveal().to_owned(),
            _ if given.contains('/') || given.starts_with('.') => {
                file_url(&std::path::absolute(given)?)
            }
            _ => {
                let hint = format!("see `spkg mirror list`, or write `./{given}` for a folder");
                return Err(Error::refused(format!("there is no mirror `{given}`")).hint(hint));
            }
        };
        Ok(Mirror {
            name: Address::new(given).to_string(),
            signed: !is_registry(&url),
            url,
            ..Mirror::default()
        })
    }

    /// The specs that the indexes of the binary mirrors list. A changed index is downloaded.
    pub fn cached_specs(&self) -> Result<&Catalog> {
        self.cached_specs.get(|| {
            self.open_cached_specs(Patience::Limited {
                deadline: INDEX_DEADLINE,
                pause: self.config()?.settings()?.binary_index_ttl,
            })
        })
    }

    /// As [`Self::cached_specs`], asking the mirrors anew.
    pub fn open_cached_specs(&self, patience: Patience) -> Result<Catalog> {
        let folder = self.cache()?.join("binary-indexes");
        let (mirrors, downloader) = (self.binary_mirrors()?, Downloader::new(self.network()?));
        Ok(Catalog::open(mirrors, &folder, patience, downloader, self)?)
    }

    /// The cache of a mirror, to look into or to give to a publisher.
    pub fn open_cache(&self, mirror: Mirror) -> Result<Cache> {
        Ok(Cache::open(mirror, self.network()?))
    }

    /// One direction of a configured mirror.
    pub fn cache_of(&self, mirror: &spkg_config::Mirror, direction: Direction) -> Result<Mirror> {
        let access @ MirrorAccess {
            url,
            view,
            include_binary,
            exclude_binary,
            ..
        } = match direction {
            Direction::Fetch => &mirror.fetch,
            Direction::Push => &mirror.push,
        };
        let parse = |texts: &[String]| {
            let specs = texts
                .iter()
                .map(|text| text.parse::<Spec>())
                .collect::<Result<Vec<_>, _>>();
            specs.with_context(|| {
                format!(
                    "{}: bad filter in the mirror `{}`",
                    mirror.origin, mirror.name
                )
            })
        };
        Ok(Mirror {
            name: mirror.name.clone(),
            url: url.reveal().to_owned(),
            account: self.account(access)?,
            view: view.clone(),
            signed: mirror.signed,
            include: parse(include_binary)?,
            exclude: parse(exclude_binary)?,
        })
    }
}
