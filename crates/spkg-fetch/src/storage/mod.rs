//! The files of a mirror, wherever they are: in a folder, on a web server, in a bucket or in a
//! registry.
//!
//! A [`Downloader`] reads a file from any of these by its address. A [`Storage`] does the rest.
//! In a registry the paths are `manifests/TAG` and `blobs/DIGEST`.

mod bucket;
mod folder;
mod registry;
mod upload;
mod web;

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use spkg_host::AtomicFile;

pub use self::upload::Sent;
use crate::address::{is_registry, local_path};
use crate::{DownloadError, Downloader};

/// No push that is still running leaves something unfinished for this long.
pub const ABANDONED_AFTER: Duration = Duration::from_hours(24);

type Result<T> = std::result::Result<T, DownloadError>;

/// A place for files, which are named by paths from its top. It can be shared by threads.
pub trait Storage: Send + Sync {
    /// The file at `path`, if there is one.
    fn find(&self, path: &str) -> Result<Option<Stored>>;

    /// All files below `folder`, at any depth.
    fn list(&self, folder: &str) -> Result<Vec<Stored>>;

    /// An empty file to fill for [`Self::put`]. Nothing stays of one that is dropped.
    fn draft(&self) -> io::Result<Draft> {
        Ok(Draft::Apart(tempfile::tempfile()?))
    }

    /// Adds or replaces a file. Readers see all of it or none.
    fn put(&self, path: &str, draft: Draft) -> Result<()>;

    /// It is no error that the file is gone already.
    fn remove(&self, path: &str) -> Result<()>;

    /// How far its uploads have come. Only a server has any.
    fn sent(&self) -> Option<&Sent> {
        None
    }

    /// Removes what killed writers left. What stays only takes room, so that is no error.
    fn sweep(&self) {}

    /// As [`Self::put`], for content that is in memory.
    fn write(&self, path: &str, content: &[u8]) -> Result<()> {
        let mut draft = self.draft().map_err(failed)?;
        draft.file().write_all(content).map_err(failed)?;
        self.put(path, draft)
    }

    /// Replaces a small file by what `make` returns, and leaves it if that is nothing.
    ///
    /// Where [`Self::orders_writers`] holds, no other replacement of the file comes between the
    /// start of `make` and the writing of its result. To that end `make` may be called again.
    fn replace(&self, path: &str, make: Make) -> Result<()> {
        make().map_or(Ok(()), |content| self.write(path, &content))
    }

    /// Whether writers can be kept apart at `path`. Registries cannot do that, and nor can some
    /// file systems and some servers of buckets.
    fn orders_writers(&self, _path: &str) -> Result<bool> {
        Ok(false)
    }
}

/// Gives the new content for [`Storage::replace`].
pub type Make<'a> = &'a mut dyn FnMut() -> Option<Vec<u8>>;

/// A file in a [`Storage`].
#[derive(Debug, Clone)]
pub struct Stored {
    pub path: String,
    /// Registries do not tell.
    pub modified: Option<SystemTime>,
}

/// A file on its way into a [`Storage`].
#[derive(Debug)]
pub enum Draft {
    /// On the file system of its destination, so that it need only be renamed.
    Beside(AtomicFile),
    /// Without a name, so that nothing stays of it if the program is killed.
    Apart(File),
}

impl Draft {
    pub fn file(&mut self) -> &mut File {
        match self {
            Self::Beside(aside) => aside.file(),
            Self::Apart(file) => file,
        }
    }
}

/// The storage at a URL or a path. No server is asked yet.
pub fn open(url: &str, downloader: Arc<Downloader>) -> Box<dyn Storage> {
    let (url, sent) = (url.to_owned(), Arc::default());
    match local_path(&url) {
        Some(root) => Box::new(folder::Folder { root }),
        None if is_registry(&url) => Box::new(registry::Registry {
            url,
            downloader,
            sent,
        }),
        None if url.starts_with("s3://") => Box::new(bucket::Objects {
            url,
            downloader,
            sent,
        }),
        None => Box::new(web::Web { url, downloader }),
    }
}

fn failed(reason: impl ToString) -> DownloadError {
    DownloadError::Failed(reason.to_string())
}

fn system_time(time: jiff::Timestamp) -> Option<SystemTime> {
    let milliseconds = time.as_millisecond().try_into().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(milliseconds))
}

/// Turns the error for a missing file into `None`.
fn if_present<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(DownloadError::Missing) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// What the answer to a `HEAD` request says. Object stores deny access to what they lack.
fn found(path: &str, answer: Result<reqwest::blocking::Response>) -> Result<Option<Stored>> {
    if matches!(answer, Err(DownloadError::Denied(_))) {
        return Ok(None);
    }
    Ok(if_present(answer)?.map(|response| {
        let time = response.headers().get(reqwest::header::LAST_MODIFIED);
        let parser = jiff::fmt::rfc2822::DateTimeParser::new();
        let time = time.and_then(|time| parser.parse_timestamp(time.as_bytes()).ok());
        Stored {
            path: path.to_owned(),
            modified: time.and_then(system_time),
        }
    }))
}
