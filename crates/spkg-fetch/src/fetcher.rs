//! Finding each source in the cache, in a mirror or at its origin, and verifying it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use spkg_host::{AtomicFile, FileMode, Owned};

use crate::address::{self, redact};
use crate::keep::store;
use crate::layout::{Item, Items};
use crate::stage::{Download, Fetched};
use crate::unpack::unpack_source;
use crate::{
    Attempt, DownloadError, Downloader, Error, Event, Git, Network, Observer, Request, Source,
    Sources, UrlSource, checksum, vcs,
};

/// Where to look for sources, and what to accept.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// URLs of source mirrors, in the order in which to try them.
    pub mirrors: Vec<String>,
    /// A folder, laid out as a mirror, that keeps verified downloads.
    pub cache: Option<PathBuf>,
    /// Accept sources that have no checksum or commit. One that has is verified regardless.
    pub allow_unverified: bool,
    pub network: Network,
}

/// Fetches sources. It is free to create, and can be shared by threads.
#[derive(Debug)]
pub struct Fetcher {
    settings: Settings,
    downloader: Downloader,
    /// For each mirror, whether it has been unreachable or busy. It is then tried last.
    failing: Vec<AtomicBool>,
}

/// A place to try.
enum Place {
    Cache(PathBuf),
    /// The mirror's position in the settings, and the address in it.
    Mirror(usize, String),
    Origin(String),
}

impl Fetcher {
    pub fn new(settings: Settings) -> Self {
        Self {
            downloader: Downloader::new(settings.network.clone()),
            failing: settings
                .mirrors
                .iter()
                .map(|_| AtomicBool::new(false))
                .collect(),
            settings,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn downloader(&self) -> &Downloader {
        &self.downloader
    }

    /// Brings every source, resource and patch into `stage`, verified, and keeps each in the cache.
    pub fn fetch(
        &self,
        sources: &Sources,
        stage: &Path,
        observer: &dyn Observer,
    ) -> Result<Fetched, Error> {
        self.check_consent(sources)?;
        let stage = std::path::absolute(stage)?;
        let items = Items::of(sources)?;
        let main = items
            .main
            .as_ref()
            .map(|item| self.obtain(item, &stage, observer));
        let main = main
            .transpose()
            .map_err(|error| with_instructions(error, sources))?;
        let mut parts = (0..).map(|number| stage.join(format!("spkg-parts/{number}")));
        let mut obtain = |item| self.obtain(item, &parts.next().unwrap_or_default(), observer);
        let resources = items
            .resources
            .iter()
            .map(&mut obtain)
            .collect::<Result<_, _>>()?;
        let patches = items
            .patches
            .iter()
            .map(|item| item.as_ref().map(&mut obtain).transpose());
        let patches = patches.collect::<Result<_, _>>()?;
        Ok(Fetched {
            sources: sources.clone(),
            stage,
            main,
            resources,
            patches,
        })
    }

    /// Whether the source cache has a file for everything that [`fetch`](Self::fetch) would get.
    pub fn is_cached(&self, sources: &Sources) -> bool {
        let has = |item| self.cache_file(item).is_some_and(|file| file.is_file());
        Items::of(sources)
            .as_ref()
            .is_ok_and(|items| items.iter().all(has))
    }

    pub(crate) fn check_consent(&self, sources: &Sources) -> Result<(), Error> {
        match sources.unverifiable().next() {
            Some(source) if !self.settings.allow_unverified => Err(Error::Unverifiable {
                package: format!("{}@{}", sources.name, sources.version),
                origin: source.to_string(),
            }),
            _ => Ok(()),
        }
    }

    /// Tries each place in turn until one yields the right content in `folder`.
    pub(crate) fn obtain(
        &self,
        item: &Item,
        folder: &Path,
        observer: &dyn Observer,
    ) -> Result<Download, Error> {
        fs_err::create_dir_all(folder)?;
        let mut attempts = Vec::new();
        let (mut places, mut without_history) = (self.places(item), None);
        while let Some(place) = self.next_place(&mut places) {
            let address = redact(&place.address());
            observer.event(Event::Trying(address.clone()));
            match self.obtain_from(&place, item, folder, observer) {
                Ok(download) => {
                    report_damage(&attempts, observer);
                    if !matches!(place, Place::Cache(_)) {
                        self.keep(item, &download, observer);
                    }
                    return Ok(download);
                }
                Err(_) if observer.cancelled() => return Err(Error::Cancelled),
                // No other place can help with a full disk.
                Err(error @ Error::Download(DownloadError::Save(_))) => return Err(error),
                Err(error) => {
                    if let (
                        Place::Mirror(position, url),
                        Error::Download(DownloadError::Transient { .. } | DownloadError::Failed(_)),
                    ) = (&place, &error)
                        && address::local_path(url).is_none()
                    {
                        self.failing[*position].store(true, Ordering::Relaxed);
                    }
                    if matches!(error, Error::NoHistory) {
                        without_history.get_or_insert(place);
                    }
                    attempts.push(Attempt { address, error });
                }
            }
        }
        if let Some(place) = without_history.filter(|_| self.settings.allow_unverified) {
            return self.accept_unverified(&place, item, folder, observer);
        }
        // Of the two paths in each mirror, the one by name is not worth a line if it is absent.
        let by_name = |attempt: &Attempt| {
            let in_mirror =
                |mirror: &String| redact(&address::join(mirror, &item.by_name)) == attempt.address;
            item.by_content.is_some() && self.settings.mirrors.iter().any(in_mirror)
        };
        attempts.retain(|attempt| !(attempt.error.is_missing() && by_name(attempt)));
        Err(Error::Unavailable {
            what: item.label.clone(),
            hint: hint_for(&attempts).to_owned(),
            attempts,
        })
    }

    /// A dead mirror would otherwise cost its time-out twice for every source.
    fn next_place(&self, places: &mut VecDeque<Place>) -> Option<Place> {
        let is_promising = |place: &Place| match place {
            Place::Mirror(position, _) => !self.failing[*position].load(Ordering::Relaxed),
            Place::Cache(_) | Place::Origin(_) => true,
        };
        places.remove(places.iter().position(is_promising).unwrap_or(0))
    }

    fn places(&self, item: &Item) -> VecDeque<Place> {
        let cached = self
            .cache_file(item)
            .filter(|file| file.is_file())
            .map(Place::Cache);
        // Nothing can verify an archive of a Subversion, Mercurial or CVS checkout.
        let trusts_mirrors =
            self.settings.allow_unverified || !matches!(item.source, Source::Vcs(_));
        let mirrors = self.settings.mirrors.iter().filter(|_| trusts_mirrors);
        let mirrored = mirrors.enumerate().flat_map(|(position, mirror)| {
            item.paths()
                .map(move |path| Place::Mirror(position, address::join(mirror, path)))
        });
        let origins = match &item.source {
            Source::Url(file) => [&file.url].into_iter().chain(&file.alternatives).collect(),
            Source::Git(git) => vec![&git.url],
            Source::Vcs(vcs) => vec![&vcs.url],
        };
        cached
            .into_iter()
            .chain(mirrored)
            .chain(origins.into_iter().cloned().map(Place::Origin))
            .collect()
    }

    fn obtain_from(
        &self,
        place: &Place,
        item: &Item,
        folder: &Path,
        observer: &dyn Observer,
    ) -> Result<Download, Error> {
        if let Source::Url(file) = &item.source {
            let path = folder.join(address::download_name(&file.url));
            self.obtain_file(place, file, &path, observer)?;
            return Ok(Download::File {
                path,
                source: file.clone(),
            });
        }
        let scratch = tempfile::tempdir_in(folder)?;
        let checkout = scratch.path().join("checkout");
        let git = Git::new(&self.settings.network);
        match (place, &item.source) {
            (Place::Origin(_), Source::Git(source)) => git.checkout(source, &checkout, observer)?,
            (Place::Origin(_), Source::Vcs(source)) => {
                vcs::checkout(source, &checkout, &self.settings.network, observer)?
            }
            (_, Source::Git(source)) if source.commit.is_some() => {
                let unpacked = scratch.path().join("unpacked");
                self.unpack_checkout(place, &unpacked, observer)?;
                git.restore(source, &unpacked, &checkout, observer)?;
            }
            _ => self.unpack_checkout(place, &checkout, observer)?,
        }
        settle_checkout(&checkout, item, folder)
    }

    /// Takes an archive of a commit as it is. Before 1.0, Spack left `.git` out of those. It is the
    /// last resort, and stays out of the cache.
    fn accept_unverified(
        &self,
        place: &Place,
        item: &Item,
        folder: &Path,
        observer: &dyn Observer,
    ) -> Result<Download, Error> {
        let scratch = tempfile::tempdir_in(folder)?;
        let checkout = scratch.path().join("checkout");
        self.unpack_checkout(place, &checkout, observer)?;
        let address = redact(&place.address());
        let notice = format!("using {address} unverified, since it has no `.git`");
        observer.event(Event::Notice(notice));
        settle_checkout(&checkout, item, folder)
    }

    fn obtain_file(
        &self,
        place: &Place,
        source: &UrlSource,
        path: &Path,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let mut partial = AtomicFile::with_mode(path, FileMode::New)?;
        let is_origin = matches!(place, Place::Origin(_));
        let request = Request {
            cookie: source.cookie.clone().filter(|_| is_origin),
            ..Request::default()
        };
        let patient = source
            .timeout
            .filter(|_| is_origin)
            .and_then(|seconds| self.patient_downloader(seconds));
        let downloader = patient.as_ref().unwrap_or(&self.downloader);
        downloader.download(&place.address(), partial.file(), &request, observer)?;
        if let Some(expected) = &source.checksum {
            checksum::verify(partial.temporary_path(), expected)?;
        }
        Ok(partial.rename()?)
    }

    /// A downloader that waits `seconds` for a server, if the usual one waits less.
    fn patient_downloader(&self, seconds: u64) -> Option<Downloader> {
        let (network, timeout) = (&self.settings.network, Duration::from_secs(seconds));
        (timeout > network.connect_limit()?).then(|| {
            Downloader::new(Network {
                timeout,
                ..network.clone()
            })
        })
    }

    fn unpack_checkout(
        &self,
        place: &Place,
        destination: &Path,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let mut archive = AtomicFile::with_mode(destination, FileMode::New)?;
        self.downloader.download(
            &place.address(),
            archive.file(),
            &Request::default(),
            observer,
        )?;
        unpack_source(archive.temporary_path(), None, destination).map(drop)
    }

    fn cache_file(&self, item: &Item) -> Option<PathBuf> {
        Some(self.settings.cache.as_ref()?.join(item.cache_path()?))
    }

    /// A cache that cannot be written costs a later download, which is no reason to fail now.
    fn keep(&self, item: &Item, download: &Download, observer: &dyn Observer) {
        if let Some(Err(error)) = self.cache_file(item).map(|file| store(download, &file)) {
            observer.event(Event::Notice(format!(
                "cannot keep `{}` in the source cache: {error}",
                item.label
            )));
        }
    }
}

impl Place {
    fn address(&self) -> String {
        match self {
            Self::Cache(file) => address::file_url(file),
            Self::Mirror(_, url) | Self::Origin(url) => url.clone(),
        }
    }
}

fn settle_checkout(checkout: &Path, item: &Item, folder: &Path) -> Result<Download, Error> {
    let path = folder.join(".spkg-checkout");
    Owned::reserved(&path)?.remove()?;
    fs_err::rename(checkout, &path)?;
    let name = checkout_name(&item.source);
    Ok(Download::Checkout { path, name })
}

/// The name of the folder that the version control program would make.
fn checkout_name(source: &Source) -> String {
    let url = match source {
        Source::Url(file) => &file.url,
        Source::Git(git) => &git.url,
        Source::Vcs(vcs) => &vcs.url,
    };
    let last = url
        .trim_end_matches('/')
        .rsplit(['/', ':', '='])
        .next()
        .unwrap_or_default();
    address::download_name(last.strip_suffix(".git").unwrap_or(last))
}

/// A damaged copy in a mirror or the cache should be heard of even when another place served.
fn report_damage(attempts: &[Attempt], observer: &dyn Observer) {
    for Attempt { address, error } in attempts {
        if !matches!(error, Error::Download(_)) {
            observer.event(Event::Notice(format!(
                "skipped {address}: {}",
                error.summary()
            )));
        }
    }
}

fn hint_for(attempts: &[Attempt]) -> &'static str {
    let any = |test: fn(&Error) -> bool| attempts.iter().any(|attempt| test(&attempt.error));
    if any(|error| matches!(error, Error::Checksum(_))) {
        "the file is not the one that the recipe names; find out why before you change its checksum"
    } else if any(|error| matches!(error, Error::NoHistory)) {
        "Spack made such archives before 1.0; if you trust the mirror, pass `--no-checksum`"
    } else if any(|error| matches!(error, Error::MissingProgram(_))) {
        "install the missing program, or put it on PATH"
    } else if any(|error| error.to_string().contains("certificate")) {
        "if your site has its own certificate authority, name its PEM file in `config:ssl_certs`"
    } else if any(Error::is_offline) {
        "this machine seems to have no network; set `https_proxy`, or run `spkg mirror create` on one that has, and `spkg mirror add` here"
    } else {
        "check the network and `https_proxy`, or add a mirror that has it with `spkg mirror add`"
    }
}

fn with_instructions(error: Error, sources: &Sources) -> Error {
    match (error, &sources.manual_download) {
        (Error::Unavailable { what, attempts, .. }, Some(instructions)) => Error::Unavailable {
            what,
            attempts,
            hint: instructions
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        },
        (error, _) => error,
    }
}
