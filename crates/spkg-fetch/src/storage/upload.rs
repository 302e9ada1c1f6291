//! A file, or a stretch of one, as the body of a request.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use reqwest::blocking::{Body, RequestBuilder};

use super::Draft;
use crate::Network;

/// The client's time limit covers a whole upload, which therefore gets a second for each so many bytes.
const SLOWEST_RATE: u64 = 16 << 10;

/// How far the uploads to one storage have come, for another thread to read.
#[derive(Debug, Default)]
pub struct Sent {
    done: AtomicU64,
    total: AtomicU64,
}

impl Sent {
    /// How many bytes have gone, and how many all uploads have that have begun.
    pub fn bytes(&self) -> (u64, u64) {
        (
            self.done.load(Ordering::Relaxed),
            self.total.load(Ordering::Relaxed),
        )
    }
}

/// Each clone reads from the start, so a request can be repeated.
#[derive(Clone)]
pub(super) struct Upload {
    file: Arc<File>,
    start: u64,
    end: u64,
    /// How far any attempt has read, so that a repeated one is not counted twice.
    furthest: Arc<AtomicU64>,
    sent: Arc<Sent>,
}

impl Upload {
    pub(super) fn of(draft: &mut Draft, sent: &Arc<Sent>) -> io::Result<Self> {
        let end = draft.file().metadata()?.len();
        sent.total.fetch_add(end, Ordering::Relaxed);
        Ok(Self {
            start: 0,
            end,
            furthest: Arc::default(),
            sent: Arc::clone(sent),
            file: Arc::new(draft.file().try_clone()?),
        })
    }

    pub(super) fn len(&self) -> u64 {
        self.end - self.start
    }

    /// Its stretches of `size` bytes, of which the last may be shorter.
    pub(super) fn parts(&self, size: u64) -> impl Iterator<Item = Self> {
        (0..self.len().div_ceil(size)).map(move |number| Self {
            file: Arc::clone(&self.file),
            start: self.start + number * size,
            end: self.end.min(self.start + (number + 1) * size),
            furthest: Arc::new((self.start + number * size).into()),
            sent: Arc::clone(&self.sent),
        })
    }

    pub(super) fn attach(&self, request: RequestBuilder, network: &Network) -> RequestBuilder {
        let request = request.body(Body::sized(self.clone(), self.len()));
        match network.stall_limit() {
            Some(limit) => request
                .timeout(limit.saturating_add(Duration::from_secs(self.len() / SLOWEST_RATE))),
            None => request,
        }
    }
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.len().min(buffer.len() as u64) as usize;
        let length = self.file.read_at(&mut buffer[..wanted], self.start)?;
        self.start += length as u64;
        let before = self.furthest.fetch_max(self.start, Ordering::Relaxed);
        self.sent
            .done
            .fetch_add(self.start.saturating_sub(before), Ordering::Relaxed);
        Ok(length)
    }
}
