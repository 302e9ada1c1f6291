//! Downloads and source mirrors.

use crate::Result;
use spkg_config::{Credential, MirrorAccess};
use spkg_fetch::address::is_registry;
use spkg_fetch::{Account, Accounts, Event, Fetcher, Network, Observer, Settings};

use super::Workspace;

impl Workspace {
    /// How to talk to servers.
    pub fn network(&self) -> Result<Network> {
        let settings = self.config()?.settings()?;
        let mirrors = self.config()?.mirrors()?;
        let (reading, writing) = (
            mirrors.iter().map(|it| &it.fetch),
            mirrors.iter().map(|it| &it.push),
        );
        let configured = reading.chain(writing).map(|access| self.account(access));
        Ok(Network {
            accounts: Accounts {
                configured: configured.collect::<Result<_>>()?,
                variables: self.variables()?.clone(),
            },
            verify_tls: settings.verify_ssl,
            certificates: settings.ssl_certs.clone(),
            timeout: settings.connect_timeout.unwrap_or_default(),
            ..Network::default()
        })
    }

    /// As in Spack, a login whose variable has no value counts as none.
    pub(super) fn account(&self, access: &MirrorAccess) -> Result<Account> {
        let variables = self.variables()?;
        let value = |credential: &Credential| match credential {
            Credential::Given(text) => Some(text.clone()),
            Credential::Variable(name) => variables.get(name).filter(|it| !it.is_empty()).cloned(),
        };
        Ok(Account {
            url: access.url.reveal().to_owned(),
            login: (access.access_pair.as_ref())
                .and_then(|(id, secret)| value(id).zip(value(secret))),
            token: access.access_token.as_ref().and_then(value),
            profile: access.profile.clone(),
            endpoint: access.endpoint_url.clone(),
        })
    }

    /// A fetcher of sources. `no_checksum` is the user's consent to sources that cannot be verified.
    pub fn fetcher(&self, no_checksum: bool) -> Result<Fetcher> {
        let config = self.config()?;
        let mirrors = config.mirrors()?.into_iter().filter(|mirror| mirror.source);
        Ok(Fetcher::new(Settings {
            mirrors: mirrors
                .map(|mirror| mirror.fetch.url.reveal().to_owned())
                // Spack has no layout for sources in a registry.
                .filter(|url| !is_registry(url))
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
