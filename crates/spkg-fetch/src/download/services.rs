//! Choosing the protocol for an address, and keeping the logins that have been made.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use reqwest::Method;
use reqwest::blocking::Response;
use spkg_host::secrets::Address;

use super::bucket::{Bucket, name_and_key};
use super::http::{self, Prepare};
use super::registry::Repository;
use super::{DownloadError, Downloader};

type Opened<T> = Mutex<HashMap<String, Arc<T>>>;

/// The buckets and repositories that have been used, by address.
#[derive(Default)]
pub(super) struct Services {
    buckets: Opened<Bucket>,
    repositories: Opened<Repository>,
}

impl fmt::Debug for Services {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Services").finish_non_exhaustive()
    }
}

impl Downloader {
    /// Sends one request about the file at `url`.
    pub(crate) fn send(
        &self,
        method: &Method,
        url: &str,
        prepare: Prepare,
    ) -> Result<Response, DownloadError> {
        match url.split("://").next().unwrap_or_default() {
            "http" | "https" => {
                let address = Address::new(url);
                http::send(prepare(
                    self.client()?.request(method.clone(), address.reveal()),
                ))
            }
            "s3" => {
                let key = name_and_key(url).1;
                self.bucket(url)?
                    .send(self.client()?, method, (&key, &[]), prepare)
            }
            "oci" | "oci+http" => {
                // The address ends in `manifests/TAG` or `blobs/DIGEST`.
                let end = url.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at);
                let repository = self.repository(&url[..end])?;
                let url = repository.url(&url[end + 1..]);
                repository.send(self.client()?, method, &url, prepare)
            }
            scheme => Err(DownloadError::Scheme(scheme.to_owned())),
        }
    }

    /// The bucket that `url` is in. Mirrors in one bucket may have different keys.
    pub(crate) fn bucket(&self, url: &str) -> Result<Arc<Bucket>, DownloadError> {
        let (accounts, name) = (&self.network.accounts, name_and_key(url).0);
        let identity = accounts.of(url).map_or(name, |account| &account.url);
        open_once(&self.services.buckets, identity, || {
            let access = accounts.for_bucket(url).map_err(DownloadError::Login)?;
            Ok(Bucket::new(name, access))
        })
    }

    pub(crate) fn repository(&self, url: &str) -> Result<Arc<Repository>, DownloadError> {
        open_once(
            &self.services.repositories,
            url.trim_end_matches('/'),
            || Repository::new(url, &self.network.accounts),
        )
    }
}

fn open_once<T>(
    opened: &Opened<T>,
    identity: &str,
    open: impl FnOnce() -> Result<T, DownloadError>,
) -> Result<Arc<T>, DownloadError> {
    let mut opened = opened.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = opened.get(identity) {
        return Ok(Arc::clone(known));
    }
    let new = Arc::new(open()?);
    opened.insert(identity.to_owned(), Arc::clone(&new));
    Ok(new)
}
