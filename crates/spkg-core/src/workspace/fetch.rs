//! Downloads and source mirrors.

use crate::Result;
use spkg_fetch::{Event, Fetcher, Network, Observer, Settings};

use super::Workspace;

impl Workspace {
    /// How to talk to servers.
    pub fn network(&self) -> Result<Network> {
        let settings = self.config()?.settings()?;
        Ok(Network {
            verify_tls: settings.verify_ssl,
            certificates: settings.ssl_certs.clone(),
            timeout: settings.connect_timeout.unwrap_or_default(),
            ..Network::default()
        })
    }

    /// A fetcher of sources. `no_checksum` is the user's consent to sources that cannot be verified.
    pub fn fetcher(&self, no_checksum: bool) -> Result<Fetcher> {
        let config = self.config()?;
        let mirrors = config.mirrors()?.into_iter().filter(|mirror| mirror.source);
        Ok(Fetcher::new(Settings {
            mirrors: mirrors
                .map(|mirror| mirror.fetch.url.reveal().to_owned())
                .collect(),
            cache: Some(config.settings()?.source_cache.clone()),
            allow_unverified: no_checksum || !config.settings()?.checksum,
            network: self.network()?,
        }))
    }
}

/// Reports what went wrong and was worked around, and each address as a detail.
impl Observer for Workspace {
    fn event(&self, event: Event) {
        match event {
            Event::Notice(text) => self.reporter().warn(text),
            Event::Trying(address) => self.reporter().detail(format_args!("trying {address}")),
            Event::Progress { .. } | Event::Patched(_) => {}
        }
    }
}

/// How many downloads run at once unless the user says.
pub const DOWNLOADS_AT_ONCE: usize = 4;
