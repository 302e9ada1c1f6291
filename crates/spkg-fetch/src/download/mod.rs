//! Getting the bytes behind one URL, with retries and resumption.

pub(crate) mod bucket;
mod ftp;
pub(crate) mod http;
mod proxy;
mod registry;
mod services;
mod tls;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use spkg_host::secrets::Address;

use self::services::Services;
use crate::address::local_path;
use crate::{Accounts, Event, Observer};

/// A server that asks for a longer pause than this is given up for the next one.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A failed attempt and its pause that take longer than this would look like a hang.
const WORTH_EXPLAINING: Duration = Duration::from_secs(20);

/// How to talk to servers.
#[derive(Debug, Clone)]
pub struct Network {
    pub verify_tls: bool,
    /// A PEM file, or a folder of them, to trust in place of the system's certificates.
    pub certificates: Option<PathBuf>,
    /// How long connecting may take. A silence three times as long is a stall. Zero waits for ever.
    pub timeout: Duration,
    /// How many times in a row a download may fail without getting further.
    pub attempts: u32,
    /// The pause before the first retry; each later one is twice as long.
    pub backoff: Duration,
    pub accounts: Accounts,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            verify_tls: true,
            certificates: None,
            timeout: Duration::from_secs(10),
            attempts: 4,
            backoff: Duration::from_millis(500),
            accounts: Accounts::default(),
        }
    }
}

impl Network {
    pub(crate) fn connect_limit(&self) -> Option<Duration> {
        Some(self.timeout).filter(|limit| !limit.is_zero())
    }

    pub(crate) fn stall_limit(&self) -> Option<Duration> {
        self.connect_limit().map(|limit| limit.saturating_mul(3))
    }
}

/// What is particular to one download.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub cookie: Option<String>,
    /// Further headers of HTTP. `Authorization` does not follow a redirect to another host.
    pub headers: Vec<(String, String)>,
    /// The most bytes to accept.
    pub limit: Option<u64>,
    /// Over HTTP, give up after [`Network::timeout`], retries included. It suits small files.
    pub promptly: bool,
}

/// Why a download failed. The caller knows the URL and adds it.
#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("not found")]
    Missing,
    /// Object stores also answer this way for a file that they lack.
    #[error("{0}")]
    Denied(String),
    /// A registry or a bucket does not accept who we are.
    #[error("{0}")]
    Login(String),
    #[error("a web server can only be read, one file at a time")]
    ReadOnly,
    /// The condition of a write to a bucket did not hold.
    #[error("others keep changing it")]
    Changed,
    #[error("the server does not implement such a request")]
    NotImplemented,
    /// Another try may succeed, after the pause that the server asked for, if any.
    #[error("{reason}")]
    Transient {
        reason: String,
        pause: Option<Duration>,
    },
    #[error("{0}")]
    Failed(String),
    #[error("larger than the {0} bytes expected")]
    TooLarge(u64),
    #[error(
        "`{0}://` addresses are not supported; use `https://`, `http://`, `ftp://`, `s3://` or `file://`"
    )]
    Scheme(String),
    #[error("the download was cancelled")]
    Cancelled,
    #[error("cannot save the download: {0}")]
    Save(io::Error),
}

impl From<io::Error> for DownloadError {
    fn from(error: io::Error) -> Self {
        Self::Save(error)
    }
}

impl DownloadError {
    /// Adds the start of what the server said about a failure.
    pub(crate) fn with_detail(mut self, detail: Option<&str>) -> Self {
        if let Self::Denied(reason) | Self::Failed(reason) | Self::Transient { reason, .. } =
            &mut self
            && let Some(detail) = detail
        {
            reason.push_str(": ");
            reason.extend(detail.chars().filter(|c| !c.is_control()).take(200));
        }
        self
    }

    pub(crate) fn transient(reason: impl Into<String>) -> Self {
        Self::Transient {
            reason: reason.into(),
            pause: None,
        }
    }
}

/// An open download.
struct Body {
    content: Box<dyn Read>,
    /// The position in the file of the first byte of `content`.
    start: u64,
    /// The length of the whole file.
    total: Option<u64>,
    /// Tells this edition of the file from later ones.
    edition: Option<String>,
    /// Where an HTTP request ended, after any redirects.
    reached: Option<String>,
}

/// How far a download has come.
#[derive(Default)]
struct Position {
    done: u64,
    edition: Option<String>,
    reached: Option<String>,
}

/// Downloads files. It costs nothing until the first HTTP request, and can be shared by threads.
#[derive(Debug)]
pub struct Downloader {
    network: Network,
    client: OnceLock<Result<reqwest::blocking::Client, String>>,
    services: Services,
}

impl Downloader {
    pub fn new(network: Network) -> Self {
        Self {
            network,
            client: OnceLock::new(),
            services: Services::default(),
        }
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The content of a small file, of at most `limit` bytes.
    pub fn read(
        &self,
        url: &str,
        limit: u64,
        observer: &dyn Observer,
    ) -> Result<Vec<u8>, DownloadError> {
        let request = Request {
            limit: Some(limit),
            ..Request::default()
        };
        Ok(self.read_with(url, &request, observer)?.0)
    }

    /// The content of a file, and the address that HTTP redirects led to.
    pub fn read_with(
        &self,
        url: &str,
        request: &Request,
        observer: &dyn Observer,
    ) -> Result<(Vec<u8>, Option<String>), DownloadError> {
        let mut content = Vec::new();
        let end = self.download_to(url, &mut content, request, observer)?;
        Ok((content, end.reached))
    }

    /// Fills an empty `file` from `url`, and leaves its cursor at the start.
    pub fn download(
        &self,
        url: &str,
        file: &mut File,
        request: &Request,
        observer: &dyn Observer,
    ) -> Result<(), DownloadError> {
        self.download_to(url, file, request, observer)?;
        Ok(file.rewind()?)
    }

    fn download_to(
        &self,
        url: &str,
        sink: &mut dyn Sink,
        request: &Request,
        observer: &dyn Observer,
    ) -> Result<Position, DownloadError> {
        let mut position = Position::default();
        let (mut furthest, mut failures) = (0, 0);
        let (begun, allowance) = (Instant::now(), self.allowance(request));
        loop {
            let started = Instant::now();
            let outcome = self
                .open(url, &position, request)
                .and_then(|body| receive(body, sink, &mut position, request, observer));
            let Err(DownloadError::Transient { pause, reason }) = &outcome else {
                return outcome.map(|()| position);
            };
            failures = if position.done > furthest {
                1
            } else {
                failures + 1
            };
            furthest = furthest.max(position.done);
            let is_in_time = |pause: &Duration| {
                allowance.is_none_or(|most| begun.elapsed().saturating_add(*pause) <= most)
            };
            let Some(pause) = self.pause_after(failures, *pause).filter(is_in_time) else {
                return outcome.map(|()| position);
            };
            if started.elapsed() + pause > WORTH_EXPLAINING {
                let address = crate::address::redact(url);
                observer.event(Event::Notice(format!("{address}: {reason}; trying again")));
            }
            wait(pause, observer)?;
        }
    }

    /// Repeats an exchange that does no harm twice, for as long as its failures may pass.
    pub(crate) fn retrying<T>(
        &self,
        attempt: impl Fn(&reqwest::blocking::Client) -> Result<T, DownloadError>,
    ) -> Result<T, DownloadError> {
        let mut failures = 0;
        loop {
            let outcome = attempt(self.client()?);
            failures += 1;
            match &outcome {
                Err(DownloadError::Transient { pause, .. })
                    if let Some(pause) = self.pause_after(failures, *pause) =>
                {
                    std::thread::sleep(pause)
                }
                _ => return outcome,
            }
        }
    }

    /// How long to wait before the next attempt, if there is to be one.
    fn pause_after(&self, failures: u32, asked: Option<Duration>) -> Option<Duration> {
        let pause = asked.unwrap_or(self.network.backoff * 2_u32.saturating_pow(failures - 1));
        (failures < self.network.attempts && pause <= LONGEST_PAUSE).then_some(pause)
    }

    fn client(&self) -> Result<&reqwest::blocking::Client, DownloadError> {
        let client = self.client.get_or_init(|| http::client(&self.network));
        client
            .as_ref()
            .map_err(|reason| DownloadError::Failed(reason.clone()))
    }

    fn allowance(&self, request: &Request) -> Option<Duration> {
        self.network.connect_limit().filter(|_| request.promptly)
    }

    fn open(
        &self,
        url: &str,
        position: &Position,
        request: &Request,
    ) -> Result<Body, DownloadError> {
        if let Some(path) = local_path(url) {
            return open_file(path);
        }
        if url.starts_with("ftp://") {
            return ftp::open(Address::new(url).reveal(), &self.network);
        }
        http::open(
            &|prepare| self.send(&reqwest::Method::GET, url, prepare),
            position,
            request,
            self.allowance(request),
        )
    }
}

fn open_file(path: PathBuf) -> Result<Body, DownloadError> {
    let describe = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => DownloadError::Missing,
        _ => DownloadError::Failed(error.to_string()),
    };
    let metadata = std::fs::metadata(&path).map_err(describe)?;
    if !metadata.is_file() {
        return Err(DownloadError::Failed("not a file".to_owned()));
    }
    let content = Box::new(File::open(path).map_err(describe)?);
    Ok(Body {
        content,
        start: 0,
        total: Some(metadata.len()),
        edition: None,
        reached: None,
    })
}

fn receive(
    mut body: Body,
    sink: &mut dyn Sink,
    position: &mut Position,
    request: &Request,
    observer: &dyn Observer,
) -> Result<(), DownloadError> {
    if body.start != position.done {
        sink.clear()?;
    }
    *position = Position {
        done: body.start,
        edition: body.edition,
        reached: body.reached,
    };
    let mut buffer = vec![0; body.total.map_or(1 << 17, |total| total.clamp(1, 1 << 17)) as usize];
    loop {
        if observer.cancelled() {
            return Err(DownloadError::Cancelled);
        }
        let length = match body.content.read(&mut buffer) {
            Ok(0) => break,
            Ok(length) => length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => {
                let reason = format!(
                    "cut off after {} bytes: {}",
                    position.done,
                    root_cause(&error)
                );
                return Err(DownloadError::transient(reason));
            }
        };
        position.done += length as u64;
        if let Some(limit) = request.limit.filter(|limit| position.done > *limit) {
            return Err(DownloadError::TooLarge(limit));
        }
        sink.write_all(&buffer[..length])?;
        observer.event(Event::Progress {
            done: position.done,
            total: body.total,
        });
    }
    match body.total {
        Some(total) if position.done < total => Err(DownloadError::transient(format!(
            "cut off after {} of {total} bytes",
            position.done
        ))),
        _ => Ok(()),
    }
}

fn wait(pause: Duration, observer: &dyn Observer) -> Result<(), DownloadError> {
    let start = Instant::now();
    while let Some(left) = pause.checked_sub(start.elapsed()) {
        if observer.cancelled() {
            return Err(DownloadError::Cancelled);
        }
        std::thread::sleep(left.min(Duration::from_millis(50)));
    }
    Ok(())
}

/// The innermost cause: the layers above it repeat the URL and say little.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    crate::address::redact(&causes.last().unwrap_or(error).to_string())
}

/// A destination that can start over.
trait Sink: Write {
    fn clear(&mut self) -> io::Result<()>;
}

impl Sink for File {
    fn clear(&mut self) -> io::Result<()> {
        self.set_len(0)?;
        self.rewind()
    }
}

impl Sink for Vec<u8> {
    fn clear(&mut self) -> io::Result<()> {
        Vec::clear(self);
        Ok(())
    }
}
