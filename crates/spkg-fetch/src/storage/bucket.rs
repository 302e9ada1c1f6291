//! The objects below one prefix of an S3 bucket.

use std::sync::Arc;
use std::time::SystemTime;

use reqwest::Method;
use reqwest::blocking::Response;
use reqwest::header::{CONTENT_LENGTH, ETAG, IF_MATCH, IF_NONE_MATCH};
use roxmltree::{Document, Node};
use spkg_host::parallel::map_in_order;

use super::upload::{Sent, Upload};
use super::{
    ABANDONED_AFTER, Draft, Make, Result, Storage, Stored, failed, found, if_present, system_time,
};
use crate::download::bucket::{field, name_and_key};
use crate::download::http::{self, Prepare};
use crate::{DownloadError, Downloader};

/// A larger file goes up in parts of this size, each of which is retried alone.
const PART: u64 = 32 << 20;
/// S3 takes no more parts than this for one object.
const MOST_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 4;
/// How often a replacement starts again. It does so only when another writer has succeeded.
const MOST_CONFLICTS: usize = 100;

pub(super) struct Objects {
    pub(super) url: String,
    pub(super) downloader: Arc<Downloader>,
    pub(super) sent: Arc<Sent>,
}

/// An object's key, or none for the bucket itself, and a query.
type Target<'a> = (&'a str, &'a [(&'a str, &'a str)]);

impl Objects {
    fn key(&self, path: &str) -> String {
        match name_and_key(&self.url).1.trim_end_matches('/') {
            "" => path.to_owned(),
            prefix => format!("{prefix}/{path}"),
        }
    }

    /// Sends a request until `read` has all of its answer, or it cannot succeed.
    fn ask<T>(
        &self,
        method: Method,
        target: Target,
        prepare: Prepare,
        read: impl Fn(Response) -> Result<T>,
    ) -> Result<T> {
        let bucket = self.downloader.bucket(&self.url)?;
        (self.downloader).retrying(|client| read(bucket.send(client, &method, target, prepare)?))
    }

    fn upload(&self, target: Target, upload: &Upload) -> Result<Response> {
        let network = self.downloader.network();
        self.ask(Method::PUT, target, &|it| upload.attach(it, network), Ok)
    }

    fn put_in_parts(&self, key: &str, whole: &Upload) -> Result<()> {
        let empty: Prepare = &|it| it.header(CONTENT_LENGTH, 0);
        let id = self.ask(Method::POST, (key, &[("uploads", "")]), empty, |answer| {
            read_xml(answer, "InitiateMultipartUploadResult", |root| {
                field(root, "UploadId").map(str::to_owned)
            })
        })?;
        let outcome = self.send_parts(key, &id, whole);
        if outcome.is_err() {
            self.abandon(key, &id);
        }
        outcome
    }

    fn send_parts(&self, key: &str, id: &str, whole: &Upload) -> Result<()> {
        let size = PART.max(whole.len().div_ceil(MOST_PARTS));
        let parts: Vec<(u64, _)> = (1..).zip(whole.parts(size)).collect();
        let failure = std::sync::OnceLock::new();
        let send = |(number, part): &(u64, Upload)| {
            let number = number.to_string();
            let answer = self.upload((key, &[("partNumber", &number), ("uploadId", id)]), part)?;
            let tag = http::text_of(&answer, ETAG).ok_or_else(|| failed("a part got no ETag"))?;
            Ok(format!(
                "<Part><PartNumber>{number}</PartNumber><ETag>{tag}</ETag></Part>"
            ))
        };
        let sent = map_in_order(
            &parts,
            PARTS_AT_ONCE,
            || (),
            |(), part| {
                let outcome: Option<Result<String>> = failure.get().is_none().then(|| send(part));
                outcome?.map_err(|error| failure.set(error)).ok()
            },
        );
        if let Some(error) = failure.into_inner() {
            return Err(error);
        }
        let list: String = sent.into_iter().flatten().collect();
        let list = format!("<CompleteMultipartUpload>{list}</CompleteMultipartUpload>");
        // This can fail after its status has said that all is well.
        self.ask(
            Method::POST,
            (key, &[("uploadId", id)]),
            &|it| it.body(list.clone()),
            |answer| read_xml(answer, "CompleteMultipartUploadResult", |_| Some(())),
        )
    }

    /// What tells the object's present content from any other, if there is such an object.
    fn tag(&self, key: &str) -> Result<Option<String>> {
        match self.ask(Method::HEAD, (key, &[]), &|it| it, Ok) {
            Err(DownloadError::Missing | DownloadError::Denied(_)) => Ok(None),
            answer => Ok(http::text_of(&answer?, ETAG).map(str::to_owned)),
        }
    }

    /// Writes an object if it has this tag or, without a tag, if it does not exist.
    fn put_if(&self, key: &str, tag: Option<&str>, content: &[u8]) -> Result<()> {
        let (name, value) = tag.map_or((IF_NONE_MATCH, "*"), |tag| (IF_MATCH, tag));
        let prepare: Prepare = &|it| {
            let request = it.header(&name, value).body(content.to_vec());
            request.header(CONTENT_LENGTH, content.len())
        };
        match self.ask(Method::PUT, (key, &[]), prepare, Ok) {
            // Amazon answers so if the object has been removed.
            Err(DownloadError::Missing) if tag.is_some() => Err(DownloadError::Changed),
            outcome => outcome.map(drop),
        }
    }

    /// If this fails, a later sweep tries again.
    fn abandon(&self, key: &str, id: &str) {
        let _ = self.ask(Method::DELETE, (key, &[("uploadId", id)]), &|it| it, Ok);
    }
}

impl Storage for Objects {
    fn find(&self, path: &str) -> Result<Option<Stored>> {
        found(
            path,
            self.ask(Method::HEAD, (&self.key(path), &[]), &|it| it, Ok),
        )
    }

    fn list(&self, folder: &str) -> Result<Vec<Stored>> {
        let (top, prefix) = (self.key(""), self.key(&format!("{folder}/")));
        let read_page = |root: Node| {
            let stored = |object: Node| {
                Some(Stored {
                    path: field(object, "Key")?.strip_prefix(&top)?.to_owned(),
                    modified: time_in(object, "LastModified"),
                })
            };
            let page: Option<Vec<_>> = children(root, "Contents").map(stored).collect();
            let next = match field(root, "IsTruncated") {
                Some("true") => Some(field(root, "NextContinuationToken")?.to_owned()),
                _ => None,
            };
            Some((page?, next))
        };
        let (mut files, mut token) = (Vec::new(), None::<String>);
        loop {
            let mut query = vec![("list-type", "2"), ("prefix", &*prefix)];
            query.extend(token.as_deref().map(|token| ("continuation-token", token)));
            let (page, next) = self.ask(Method::GET, ("", &query), &|it| it, |answer| {
                read_xml(answer, "ListBucketResult", read_page)
            })?;
            files.extend(page);
            match next {
                None => return Ok(files),
                next if next == token => return Err(failed("the listing does not advance")),
                next => token = next,
            }
        }
    }

    fn sent(&self) -> Option<&Sent> {
        Some(&self.sent)
    }

    fn put(&self, path: &str, mut draft: Draft) -> Result<()> {
        let (key, upload) = (
            self.key(path),
            Upload::of(&mut draft, &self.sent).map_err(failed)?,
        );
        if upload.len() > PART {
            return self.put_in_parts(&key, &upload);
        }
        self.upload((&key, &[]), &upload).map(drop)
    }

    fn remove(&self, path: &str) -> Result<()> {
        if_present(self.ask(Method::DELETE, (&self.key(path), &[]), &|it| it, Ok)).map(drop)
    }

    fn replace(&self, path: &str, make: Make) -> Result<()> {
        let key = self.key(path);
        for round in 0..MOST_CONFLICTS {
            let tag = self.tag(&key)?;
            let Some(content) = make() else {
                return Ok(());
            };
            // HTTP wants the quotation marks, and some releases of Ceph match only without them.
            let spell = |tag| {
                if round % 2 == 0 {
                    tag
                } else {
                    str::trim_matches(tag, '"')
                }
            };
            match self.put_if(&key, tag.as_deref().map(spell), &content) {
                Err(DownloadError::Changed) => {}
                Err(DownloadError::NotImplemented) => return self.write(path, &content),
                outcome => return outcome,
            }
        }
        Err(DownloadError::Changed)
    }

    /// Tries a write whose condition cannot hold, since a server may ignore conditions.
    fn orders_writers(&self, path: &str) -> Result<bool> {
        let trial = format!("{path}.spkg-trial");
        match self.put_if(&self.key(&trial), Some(&format!("\"{:032}\"", 0)), b"") {
            Err(DownloadError::Changed) => Ok(true),
            Err(DownloadError::NotImplemented) => Ok(false),
            Err(error) => Err(error),
            Ok(()) => self.remove(&trial).map(|()| false),
        }
    }

    /// The parts of an unfinished upload are hidden from listings, and are paid for all the same.
    fn sweep(&self) {
        let prefix = self.key("blobs/");
        let abandoned = |upload: Node| {
            let age = time_in(upload, "Initiated")?.elapsed().ok()?;
            let (key, id) = (field(upload, "Key")?, field(upload, "UploadId")?);
            (age > ABANDONED_AFTER && key.starts_with(&prefix))
                .then(|| (key.to_owned(), id.to_owned()))
        };
        let query = [("prefix", &*prefix), ("uploads", "")];
        let uploads = self.ask(Method::GET, ("", &query), &|it| it, |answer| {
            read_xml(answer, "ListMultipartUploadsResult", |root| {
                Some(Vec::from_iter(
                    children(root, "Upload").filter_map(abandoned),
                ))
            })
        });
        for (key, id) in uploads.unwrap_or_default() {
            self.abandon(&key, &id);
        }
    }
}

/// What `read` makes of an answer whose outermost element has the `expected` name.
fn read_xml<T>(answer: Response, expected: &str, read: impl Fn(Node) -> Option<T>) -> Result<T> {
    let text = http::text(answer)?;
    // A server that takes long sends spaces meanwhile.
    let document = Document::parse(text.trim_start()).ok();
    let root = document.as_ref().map(Document::root_element);
    if let Some(code) = root.and_then(|root| field(root, "Code")) {
        return Err(DownloadError::transient("the server failed").with_detail(Some(code)));
    }
    let content = root
        .filter(|root| root.tag_name().name() == expected)
        .and_then(read);
    content.ok_or_else(|| failed(format!("the server's answer is no valid `{expected}`")))
}

fn children<'a, 'i>(parent: Node<'a, 'i>, name: &'a str) -> impl Iterator<Item = Node<'a, 'i>> {
    parent
        .children()
        .filter(move |it| it.tag_name().name() == name)
}

fn time_in(element: Node, name: &str) -> Option<SystemTime> {
    system_time(field(element, name)?.parse().ok()?)
}
