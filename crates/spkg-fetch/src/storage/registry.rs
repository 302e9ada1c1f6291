//! One repository of an OCI registry, whose files are `manifests/TAG` and `blobs/DIGEST`.

use std::collections::HashSet;
use std::io::Read;
use std::sync::Arc;

use reqwest::blocking::Response;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, LINK, LOCATION};
use reqwest::{Method, Url};
use serde_json::Value;

use super::upload::{Sent, Upload};
use super::{Draft, Result, Storage, Stored, failed, found, if_present};
use crate::download::http::{self, Prepare};
use crate::{Algorithm, Downloader};

pub(super) struct Registry {
    pub(super) url: String,
    pub(super) downloader: Arc<Downloader>,
    pub(super) sent: Arc<Sent>,
}

impl Registry {
    fn locate(&self, path: &str) -> Result<Url> {
        Ok(self.downloader.repository(&self.url)?.url(path))
    }

    /// Sends a request until `read` has all of its answer, or it cannot succeed.
    fn ask<T>(
        &self,
        method: Method,
        url: &Url,
        prepare: Prepare,
        read: impl Fn(Response) -> Result<T>,
    ) -> Result<T> {
        let repository = self.downloader.repository(&self.url)?;
        (self.downloader).retrying(|client| read(repository.send(client, &method, url, prepare)?))
    }

    /// A blob goes up in one request, since registries do not agree on the size of chunks. An
    /// upload that has failed cannot be used again, so each attempt begins a new one.
    fn put_blob(&self, digest: &str, upload: &Upload) -> Result<()> {
        let repository = self.downloader.repository(&self.url)?;
        let start = repository.url("blobs/uploads/");
        self.downloader.retrying(|client| {
            let empty: Prepare = &|it| it.header(CONTENT_LENGTH, 0);
            let begun = repository.send(client, &Method::POST, &start, empty)?;
            let place = http::text_of(&begun, LOCATION).and_then(|it| begun.url().join(it).ok());
            let mut place =
                place.ok_or_else(|| failed("the registry named no place to upload to"))?;
            place.query_pairs_mut().append_pair("digest", digest);
            let content: Prepare = &|request| {
                let request = request.header(CONTENT_TYPE, "application/octet-stream");
                upload.attach(request, self.downloader.network())
            };
            repository
                .send(client, &Method::PUT, &place, content)
                .map(drop)
        })
    }

    fn put_manifest(&self, path: &str, mut upload: Upload) -> Result<()> {
        let mut text = String::new();
        upload.read_to_string(&mut text).map_err(failed)?;
        let manifest: Value = serde_json::from_str(&text).map_err(failed)?;
        let media_type = manifest["mediaType"].as_str();
        let media_type = media_type.unwrap_or("application/vnd.oci.image.manifest.v1+json");
        let content: Prepare = &|it| it.header(CONTENT_TYPE, media_type).body(text.clone());
        self.ask(Method::PUT, &self.locate(path)?, content, Ok)
            .map(drop)
    }
}

impl Storage for Registry {
    fn find(&self, path: &str) -> Result<Option<Stored>> {
        found(
            path,
            self.ask(Method::HEAD, &self.locate(path)?, &|it| it, Ok),
        )
    }

    /// Only `manifests` has anything to list.
    fn list(&self, folder: &str) -> Result<Vec<Stored>> {
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        let mut next = (folder == "manifests").then_some(self.locate("tags/list")?);
        while let Some(url) = next.take() {
            let page = self.ask(Method::GET, &url, &|it| it, |answer| {
                Ok((next_page(&answer), http::text(answer)?))
            });
            // A repository exists only after its first push.
            let page = if seen.is_empty() {
                if_present(page)?
            } else {
                Some(page?)
            };
            let Some((following, text)) = page else {
                break;
            };
            let page: Value = serde_json::from_str(&text).map_err(failed)?;
            let tags = page["tags"].as_array().into_iter().flatten();
            files.extend(tags.filter_map(Value::as_str).map(|tag| Stored {
                path: format!("manifests/{tag}"),
                modified: None,
            }));
            if !seen.insert(url) {
                return Err(failed("the listing does not advance"));
            }
            next = following;
        }
        Ok(files)
    }

    fn sent(&self) -> Option<&Sent> {
        Some(&self.sent)
    }

    fn put(&self, path: &str, mut draft: Draft) -> Result<()> {
        let mut upload = || Upload::of(&mut draft, &self.sent).map_err(failed);
        match path.strip_prefix("blobs/") {
            Some(_) if self.find(path)?.is_some() => Ok(()),
            Some(digest) => self.put_blob(digest, &upload()?),
            None => self.put_manifest(path, upload()?),
        }
    }

    /// Most registries remove a manifest only by its digest. They free its blobs themselves.
    fn remove(&self, path: &str) -> Result<()> {
        let read = self.ask(Method::GET, &self.locate(path)?, &|it| it, http::text);
        let Some(text) = if_present(read)? else {
            return Ok(());
        };
        let sum = Algorithm::Sha256.sum(text.as_bytes()).map_err(failed)?;
        let url = self.locate(&format!("manifests/sha256:{sum}"))?;
        if_present(self.ask(Method::DELETE, &url, &|it| it, Ok)).map(drop)
    }
}

/// The address in a header such as `Link: </v2/name/tags/list?last=x>; rel="next"`.
fn next_page(answer: &Response) -> Option<Url> {
    let headers = answer.headers().get_all(LINK).iter();
    let mut links = headers
        .filter_map(|it| it.to_str().ok())
        .flat_map(|it| it.split('<'));
    links.find_map(|link| {
        let (address, parameters) = link.split_once('>')?;
        let is_next = parameters.replace([' ', '"'], "").contains("rel=next");
        answer.url().join(address).ok().filter(|_| is_next)
    })
}
