//! Keeping the local copy of each mirror's index current.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use spkg_fetch::address::local_path;
use spkg_fetch::{Algorithm, Downloader, Event, Observer};

use super::compact::Index;
use super::{compile, published};
use crate::layout::{self, Blob, Media};
use crate::mirror::Reader;
use crate::{Error, Mirror, Result};

/// How long to wait for a server to say whether its index has changed.
#[derive(Debug, Clone, Copy)]
pub enum Patience {
    /// As for any download.
    Full,
    /// A server that has not answered by the `deadline` is left alone for the `pause`.
    Limited { deadline: Duration, pause: Duration },
}

/// A question to one mirror, which may still be under way.
pub(super) struct Refresh {
    mirror: Mirror,
    downloader: Arc<Downloader>,
    file: PathBuf,
    /// `None` for a server that is being left alone.
    answer: Option<mpsc::Receiver<Result<Blob>>>,
    deadline: Option<Instant>,
}

impl Refresh {
    pub(super) fn start(
        mirror: Mirror,
        folder: &Path,
        patience: Patience,
        downloader: Arc<Downloader>,
    ) -> Result<Self> {
        let view = mirror.view.as_deref();
        let identity = format!("{}\n{}", mirror.url, view.unwrap_or_default())
            + mirror.account.endpoint.as_deref().unwrap_or_default();
        let manifest = mirror.layout().index_manifest(view);
        let mut refresh = Self {
            mirror: mirror.clone(),
            downloader: Arc::clone(&downloader),
            file: folder.join(&Algorithm::Sha256.sum(identity.as_bytes())?[..32]),
            answer: None,
            deadline: None,
        };
        if let Patience::Limited { deadline, pause } = patience
            && local_path(&mirror.url).is_none()
        {
            let marked = refresh.silence_mark().metadata();
            let age = marked
                .ok()
                .and_then(|it| it.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age < pause) {
                return Ok(refresh);
            }
            refresh.deadline = Some(Instant::now() + deadline);
        }
        // Nothing waits for this thread, since looking up a host's name cannot be interrupted.
        let (sender, answer) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let reader = Reader {
                mirror: &mirror,
                downloader: &downloader,
                observer: &(),
                is_prompt: true,
            };
            let _ = sender.send(reader.sole_blob(&manifest, Media::Index));
        })?;
        refresh.answer = Some(answer);
        Ok(refresh)
    }

    /// The mirror's index, or after a notice the last one that is known.
    pub(super) fn finish(self, observer: &dyn Observer) -> Option<(Mirror, Index)> {
        let (known, name) = (Index::open(&self.file), &self.mirror.name);
        let notice = |text| observer.event(Event::Notice(text));
        let failed = |error| notice(format!("cannot update the index of {error}"));
        let index = match self.wait() {
            None => {
                let effect = match known {
                    Some(_) => "its last known index is used",
                    None => "nothing in it is reused",
                };
                notice(format!(
                    "the mirror `{name}` did not answer in time, so {effect}; \
                     `spkg buildcache list` asks again and waits"
                ));
                known
            }
            Some(Err(error)) if error.is_absence() => {
                let folder = local_path(&self.mirror.url);
                if folder.is_some_and(|root| root.join(layout::SPECS).exists()) {
                    notice(format!(
                        "the mirror `{name}` has no index, so solves cannot see its binaries; \
                         `spkg buildcache update-index {name}` writes one"
                    ));
                }
                None
            }
            Some(Err(error)) => {
                failed(error);
                known
            }
            Some(Ok(blob))
                if known
                    .as_ref()
                    .is_some_and(|it| it.checksum() == blob.checksum) =>
            {
                known
            }
            Some(Ok(blob)) => self
                .download(&blob, observer)
                .map_err(failed)
                .ok()
                .or(known),
        };
        Some((self.mirror, index?))
    }

    /// The answer, if it comes in time. Without the mark, the next solve would only wait again.
    fn wait(&self) -> Option<Result<Blob>> {
        let channel = self.answer.as_ref()?;
        let answer = match self.deadline {
            Some(end) => channel
                .recv_timeout(end.saturating_duration_since(Instant::now()))
                .ok(),
            None => channel.recv().ok(),
        };
        let _ = match answer {
            Some(_) => std::fs::remove_file(self.silence_mark()),
            None => spkg_host::write_cache(self.silence_mark(), ""),
        };
        answer
    }

    fn silence_mark(&self) -> PathBuf {
        self.file.with_extension("silent")
    }

    fn download(&self, blob: &Blob, observer: &dyn Observer) -> Result<Index> {
        let reader = Reader {
            mirror: &self.mirror,
            downloader: &self.downloader,
            observer,
            is_prompt: true,
        };
        let listing = reader.document(blob, published::read)?;
        if listing.unreadable > 0 {
            let (name, count) = (&self.mirror.name, listing.unreadable);
            observer.event(Event::Notice(format!(
                "mirror `{name}`: {count} specs in its index cannot be read and are left out"
            )));
        }
        let compiled = compile::compile(&listing.specs, &blob.checksum)?;
        spkg_host::write_atomic(&self.file, compiled)?;
        Index::open(&self.file).ok_or_else(|| Error::DamagedIndex(self.file.clone()))
    }
}
