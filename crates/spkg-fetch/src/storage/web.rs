//! A web server, which can only be asked about one file at a time.

use std::sync::Arc;

use reqwest::Method;

use super::{Draft, Result, Storage, Stored, found};
use crate::address::join;
use crate::download::http;
use crate::{DownloadError, Downloader};

pub(super) struct Web {
    pub(super) url: String,
    pub(super) downloader: Arc<Downloader>,
}

impl Storage for Web {
    fn find(&self, path: &str) -> Result<Option<Stored>> {
        let url = join(&self.url, path);
        let answer = self.downloader.retrying(|_| {
            let response = self.downloader.send(&Method::HEAD, &url, &|it| it)?;
            http::accepted(response, |error, _| error)
        });
        found(path, answer)
    }

    fn list(&self, _: &str) -> Result<Vec<Stored>> {
        Err(DownloadError::ReadOnly)
    }

    fn put(&self, _: &str, _: Draft) -> Result<()> {
        Err(DownloadError::ReadOnly)
    }

    fn remove(&self, _: &str) -> Result<()> {
        Err(DownloadError::ReadOnly)
    }
}
