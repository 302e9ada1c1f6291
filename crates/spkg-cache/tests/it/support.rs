use std::cell::RefCell;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use spkg_cache::{Cache, Installer, Key, Keyring, Mirror, Publisher};
use spkg_fetch::{Downloader, Event, Network, Observer};
use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Hinted, Node};
use spkg_store::{ClaimOptions, Claimed, Store, StoreSettings};
use spkg_test::Folder;
use spkg_test::server::Server;

/// A folder with stores, a keyring that has one key, and a signed cache named `site`.
pub(crate) struct Site {
    folder: Folder,
    pub(crate) mirror: Mirror,
    pub(crate) keyring: Keyring,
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
        let keyring = Keyring::new(&folder.path("keys"));
        keyring
            .add(&Key::generate("Builder <builder@example.invalid>", None).unwrap())
            .unwrap();
        let url = spkg_fetch::address::file_url(&folder.path("cache"));
        let mirror = Mirror {
            name: "site".into(),
            url,
            signed: true,
            ..Mirror::default()
        };
        Self {
            folder,
            mirror,
            keyring,
            notices: RefCell::default(),
        }
    }

    pub(crate) fn store(&self, name: &str) -> Store {
        Store::new(StoreSettings::new(self.path(name)))
    }

    pub(crate) fn publisher(&self) -> Publisher {
        Publisher::new(
            Cache::open(self.mirror.clone(), Network::default()),
            Some(self.keyring.signer(None).unwrap()),
        )
        .unwrap()
    }

    /// Installs a spec whose files `fill` writes, pushes it, and returns its prefix.
    pub(crate) fn build(
        &self,
        spec: &ConcreteSpec,
        store: &Store,
        fill: impl FnOnce(&Path),
    ) -> PathBuf {
        let prefix = install_with(spec, store, |prefix| {
            fill(prefix);
            Ok(())
        })
        .unwrap();
        self.publisher().push(spec, &prefix, store).unwrap();
        prefix
    }

    pub(crate) fn installer(&self, mirrors: &[&Mirror], store: &Store) -> Installer {
        let mirrors = mirrors.iter().copied().cloned().collect();
        Installer::new(mirrors, downloader(), self.keyring.clone(), store.clone())
    }

    pub(crate) fn install(&self, spec: &ConcreteSpec, store: &Store) -> Result<PathBuf, String> {
        self.install_from(&[&self.mirror], spec, store)
    }

    pub(crate) fn install_from(
        &self,
        mirrors: &[&Mirror],
        spec: &ConcreteSpec,
        store: &Store,
    ) -> Result<PathBuf, String> {
        let installer = self.installer(mirrors, store);
        install_with(spec, store, |prefix| {
            installer
                .download(spec, self.root(), self)
                .and_then(|()| installer.unpack(spec, prefix, self))
                .map_err(|error| {
                    [vec![error.to_string()], error.hints()]
                        .concat()
                        .join("\nhint: ")
                })
        })
    }

    /// The cache over HTTP. `answer` turns the path and content of a file into a response.
    pub(crate) fn serve(&self, answer: fn(&str, &[u8]) -> Vec<u8>) -> (Server, Mirror) {
        let server = Server::folder_with(self.path("cache"), answer);
        let mirror = Mirror {
            url: server.url.clone(),
            ..self.mirror.clone()
        };
        (server, mirror)
    }

    pub(crate) fn manifest(&self, spec: &ConcreteSpec) -> PathBuf {
        let (name, hash) = (&spec.name, spec.dag_hash());
        self.path(format!(
            "cache/v3/manifests/spec/{name}/{name}-1.0-{hash}.spec.manifest.json"
        ))
    }
}

impl Observer for Site {
    fn event(&self, event: Event) {
        if let Event::Notice(text) = event {
            self.notices.borrow_mut().push(text);
        }
    }
}

fn install_with(
    spec: &ConcreteSpec,
    store: &Store,
    fill: impl FnOnce(&Path) -> Result<(), String>,
) -> Result<PathBuf, String> {
    let Claimed::Ours(claim) = store.claim(spec, ClaimOptions::default()).unwrap() else {
        panic!("{spec} is installed already");
    };
    let prefix = claim.prefix().to_owned();
    fill(&prefix)?;
    claim.commit().unwrap();
    Ok(prefix)
}

pub(crate) fn downloader() -> Downloader {
    Downloader::new(Network {
        backoff: Duration::from_millis(1),
        ..Network::default()
    })
}

pub(crate) fn spec(name: &str, dependencies: &[&ConcreteSpec]) -> ConcreteSpec {
    let mut node = Node::new(
        name,
        "builtin",
        "1.0".parse().unwrap(),
        "linux-debian12-x86_64".parse().unwrap(),
    );
    node.dependencies = dependencies
        .iter()
        .map(|spec| Dependency::new((*spec).clone(), DepTypes::LINK))
        .collect();
    ConcreteSpec::new(node)
}

/// Runs a shell script in a folder, which it knows as `$PWD`, and returns what it printed.
#[track_caller]
pub(crate) fn shell(folder: &Path, script: &str) -> String {
    let output = Command::new("sh")
        .args(["-ec", script])
        .current_dir(folder)
        .env_remove("LD_LIBRARY_PATH")
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{script}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
