use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use spkg_fetch::{
    Algorithm, Error, Event, Fetcher, Network, Observer, Settings, Source, Sources, UrlSource,
};
use spkg_spec::Hinted;
use spkg_test::Folder;
use tar::EntryType;

/// A folder with a source cache, and a new stage for each fetch.
pub(crate) struct Site {
    folder: Folder,
    pub(crate) settings: Settings,
    pub(crate) notices: RefCell<Vec<String>>,
}

impl Deref for Site {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Site {
    pub(crate) fn new() -> Self {
        let folder = Folder::new();
        let settings = Settings {
            cache: Some(folder.path("cache")),
            network: impatient(),
            ..Settings::default()
        };
        Self {
            folder,
            settings,
            notices: RefCell::default(),
        }
    }

    pub(crate) fn url(&self, name: &str) -> String {
        spkg_fetch::address::file_url(&self.path(name))
    }

    /// Publishes a file, and describes it with its checksum.
    pub(crate) fn publish(&self, name: &str, content: &[u8]) -> UrlSource {
        self.write(format!("upstream/{name}"), content);
        file(&self.url(&format!("upstream/{name}")), content)
    }

    pub(crate) fn fetcher(&self) -> Fetcher {
        Fetcher::new(self.settings.clone())
    }

    /// Fetches, unpacks and patches, and returns the source folder.
    pub(crate) fn stage(&self, sources: &Sources) -> Result<PathBuf, Error> {
        let stage = tempfile::tempdir_in(self.root()).unwrap().keep();
        let fetched = self.fetcher().fetch(sources, &stage, self)?;
        let folder = fetched.unpack()?;
        fetched.apply_patches(&folder, self)?;
        Ok(folder)
    }

    /// The message of a refusal, with its causes.
    pub(crate) fn refusal(&self, sources: &Sources) -> String {
        let error = self.stage(sources).unwrap_err();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
            error.source()
        });
        let texts: Vec<_> = causes.map(ToString::to_string).collect();
        [vec![texts.join(": ")], error.hints()]
            .concat()
            .join("\nhint: ")
    }
}

impl Observer for Site {
    fn event(&self, event: Event) {
        if let Event::Notice(text) = event {
            self.notices.borrow_mut().push(text);
        }
    }
}

pub(crate) fn impatient() -> Network {
    Network {
        backoff: Duration::from_millis(1),
        ..Network::default()
    }
}

pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub(crate) fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

pub(crate) fn sha256(content: &[u8]) -> String {
    Algorithm::Sha256.sum(content).unwrap()
}

pub(crate) fn file(url: &str, content: &[u8]) -> UrlSource {
    UrlSource {
        url: url.to_owned(),
        checksum: Some(sha256(content)),
        ..UrlSource::default()
    }
}

pub(crate) fn package(main: Source) -> Sources {
    Sources {
        name: "demo".into(),
        version: "1.0".into(),
        main: Some(main),
        ..Sources::default()
    }
}

/// A tar archive of members given by kind, name, and content or link target, written unchecked.
pub(crate) fn tar_of(members: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (kind, name, text) in members {
        let mut header = tar::Header::new_gnu();
        let (content, target) = if kind.is_file() {
            (*text, "")
        } else {
            ("", *text)
        };
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_entry_type(*kind);
        header.set_size(content.len() as u64);
        header.set_mode(0o4755);
        header.set_uid(4321);
        header.set_mtime(1_000_000_000);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub(crate) fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn tarball(files: &[(&str, &str)]) -> Vec<u8> {
    gzip(&tar_of(
        &files
            .iter()
            .map(|(name, text)| (EntryType::Regular, *name, *text))
            .collect::<Vec<_>>(),
    ))
}
