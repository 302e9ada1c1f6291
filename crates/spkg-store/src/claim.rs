//! Installing into a prefix.

use std::io;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};

use spkg_host::tree::{if_found, is_present};
use spkg_host::{Owned, Record};
use spkg_spec::ConcreteSpec;

use crate::arrivals::Arrival;
use crate::files::{create_like_parent, remove_empty_parents};
use crate::journal::Note;
use crate::lock::{LockFile, Mode, Range};
use crate::own_prefix::OwnPrefix;
use crate::prefix::{Aside, MANIFEST, METADATA, Prefix, SPEC, UNFINISHED};
use crate::verify::manifest;
use crate::{Holder, Install, Modes, Result, Store, StoreError};

/// How to install.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClaimOptions {
    /// Record the spec as asked for, and not only needed by something else.
    pub explicit: bool,
    /// Replace an existing installation. It returns unless the new one is committed.
    pub overwrite: bool,
}

/// The answer to [`Store::claim`].
#[derive(Debug)]
pub enum Claimed {
    /// The prefix is empty and ours to fill.
    Ours(Claim),
    /// There is nothing to do.
    Installed,
    /// Somebody else is working on the prefix, or building against it. Ask again later.
    Busy(Holder),
}

/// The answer to [`Store::hold`].
#[derive(Debug)]
pub enum Held {
    /// Nobody can remove or overwrite the specs while this lives.
    Ours(Hold),
    /// Somebody is changing this one. Ask again later.
    Busy(ConcreteSpec, Holder),
}

/// Shared locks on installed prefixes.
#[derive(Debug)]
pub struct Hold {
    _locks: LockFile,
}

/// The exclusive right to fill one prefix. Dropping it without a commit undoes everything.
#[derive(Debug)]
pub struct Claim {
    store: Store,
    spec: ConcreteSpec,
    prefix: OwnPrefix,
    modes: Modes,
    explicit: bool,
    /// Whether the prefix has been committed or kept.
    ended: bool,
    lock: LockFile,
}

impl Store {
    /// Tries to take the prefix of `spec`, without waiting. Whatever a killed build left there is
    /// cleared first. An external is only recorded.
    pub fn claim(&self, spec: &ConcreteSpec, options: ClaimOptions) -> Result<Claimed> {
        let hash = spec.dag_hash();
        if spec.external.is_some() {
            self.register(&[(spec.clone(), options.explicit)])?;
            return Ok(Claimed::Installed);
        }
        let installs = self.installs()?;
        match installs.installed(hash)? {
            Some(found) if found.upstream.is_some() && options.overwrite => {
                let root = installs.root_of(&found).to_owned();
                return Err(StoreError::Upstream {
                    spec: spec.label(),
                    root,
                });
            }
            // What is gone from an upstream, or half made there, is installed here.
            Some(found) if found.upstream.is_some() && is_intact(&found)? => {
                return Ok(Claimed::Installed);
            }
            Some(found) if !options.overwrite && is_intact(&found)? => {
                self.register(&[(spec.clone(), options.explicit)])?;
                return Ok(Claimed::Installed);
            }
            _ => {}
        }
        let lock = self.prefix_locks()?;
        if !lock.try_lock(Range::of_hash(hash), Mode::Exclusive)? {
            return Ok(Claimed::Busy(self.holder_of(hash, &lock)));
        }
        self.claim_locked(spec, options, lock)
    }

    fn claim_locked(
        &self,
        spec: &ConcreteSpec,
        options: ClaimOptions,
        lock: LockFile,
    ) -> Result<Claimed> {
        let modes = self.settings().permissions.of(&spec.name).resolve()?;
        if let Some(note) = self.journal().get(spec.dag_hash()) {
            self.recover(&note)?;
        }
        let (prefix, installed) = self.reconcile(spec, options.explicit)?;
        if installed && !options.overwrite {
            return Ok(Claimed::Installed);
        }
        let prefix = prefix.map_err(|outside| StoreError::OutsideStore {
            spec: spec.label(),
            prefix: outside.path,
        })?;
        if !installed {
            self.clear_for(spec, &prefix)?;
        }
        let note = Note::new(
            spec.dag_hash(),
            prefix.relative(),
            options.explicit,
            self.settings().locks,
        );
        self.writing(|| Ok(self.journal().write(&note)?))?;
        let (store, spec, explicit) = (self.clone(), spec.clone(), options.explicit);
        let mut claim = Claim {
            store,
            spec,
            prefix,
            modes,
            explicit,
            ended: false,
            lock,
        };
        claim.begin(installed)?;
        Ok(Claimed::Ours(claim))
    }

    /// Makes the database agree with the disk about `spec`. Returns its prefix, and whether it is
    /// installed there. A recorded prefix outside the store can only be read.
    fn reconcile(
        &self,
        spec: &ConcreteSpec,
        explicit: bool,
    ) -> Result<(Result<OwnPrefix, Prefix>, bool)> {
        let mut transaction = self.transaction()?;
        let record = transaction.record(spec.dag_hash())?;
        let installed = record.filter(|record| record.facts().installed);
        if let Some(prefix) = installed.and_then(|it| OwnPrefix::recorded(self.layout(), it)) {
            let is_intact = match &prefix {
                Ok(own) => {
                    own.settle()?;
                    own.is_intact()?
                }
                Err(outside) => outside.is_intact()?,
            };
            if is_intact {
                if explicit {
                    transaction.mark(spec.dag_hash(), true)?;
                }
                return transaction.commit().map(|()| (prefix, true));
            }
            transaction.remove(spec.dag_hash())?;
        }
        let prefix = OwnPrefix::planned(self.layout(), spec)?;
        if let Some((hash, record)) = transaction.overlapping(&prefix.path)? {
            let occupant = format!("overlaps the prefix of {}/{hash:.7}", record.name);
            return Err(StoreError::PrefixTaken {
                spec: spec.label(),
                prefix: prefix.path.clone(),
                occupant,
            });
        }
        prefix.settle()?;
        let finished = prefix.is_finished()? && prefix.spec()?.dag_hash() == spec.dag_hash();
        if finished {
            transaction.add(spec, Some(&prefix.path), explicit)?;
        }
        transaction.commit().map(|()| (Ok(prefix), finished))
    }

    /// Removes what is at the prefix of a spec that is not installed, if it is surely debris.
    fn clear_for(&self, spec: &ConcreteSpec, prefix: &OwnPrefix) -> Result<()> {
        if !is_present(&prefix.path)? || std::fs::remove_dir(&prefix.path).is_ok() {
            return Ok(());
        }
        let taken = |occupant: String| {
            let (spec, prefix) = (spec.label(), prefix.path.clone());
            Err(StoreError::PrefixTaken {
                spec,
                prefix,
                occupant,
            })
        };
        let other = prefix
            .unfinished_hash()?
            .filter(|hash| hash != spec.dag_hash());
        let locks = LockFile::inspect(&self.folder().join(crate::database::PREFIX_LOCK));
        if let Some(other) = other.filter(|hash| locks.holder(Range::of_hash(hash)).is_some()) {
            return taken(format!("is being filled with /{other:.7}"));
        }
        // A deprecated spec's prefix is a link to its replacement, which is left as it is.
        if prefix.is_finished()? && !prefix.path.is_symlink() {
            return taken(format!("holds {}", prefix.spec()?.label()));
        }
        let named_after_it = prefix
            .relative()
            .to_string_lossy()
            .contains(spec.short_hash());
        // A `.spack` folder alone proves nothing: a home folder has one too.
        let records = [UNFINISHED, SPEC, "spec.yaml"].map(|name| prefix.metadata(name));
        if !named_after_it && !records.iter().any(|record| record.exists()) {
            return taken("holds files that no installation put there".to_owned());
        }
        prefix.discard()
    }

    /// Tries to keep `specs` from being removed or overwritten, without waiting. Externals and
    /// upstream installations need no lock and are skipped.
    pub fn hold(&self, specs: &[ConcreteSpec]) -> Result<Held> {
        let locks = self.prefix_locks()?;
        let specs = || specs.iter().filter(|spec| spec.external.is_none());
        for spec in specs() {
            if !locks.try_lock(Range::of_hash(spec.dag_hash()), Mode::Shared)? {
                return Ok(Held::Busy(
                    spec.clone(),
                    self.holder_of(spec.dag_hash(), &locks),
                ));
            }
        }
        Ok(Held::Ours(Hold { _locks: locks }))
    }

    pub(crate) fn holder_of(&self, hash: &str, locks: &LockFile) -> Holder {
        let by_kernel = locks
            .holder(Range::of_hash(hash))
            .filter(|holder| holder.pid.is_some());
        by_kernel
            .or_else(|| Some(self.journal().get(hash)?.holder))
            .unwrap_or_default()
    }
}

fn is_intact(install: &Install) -> io::Result<bool> {
    install
        .prefix
        .as_ref()
        .map_or(Ok(false), |path| Prefix::new(path).is_intact())
}

impl Claim {
    /// The folder to install into.
    pub fn prefix(&self) -> &Path {
        &self.prefix.path
    }

    /// The prefix's `.spack/`, for logs and provenance. It must not be removed.
    pub fn metadata_dir(&self) -> PathBuf {
        self.prefix.path.join(METADATA)
    }

    /// The descriptor that holds the lock, unless locks are off. If this process is killed, the
    /// prefix stays locked for as long as any child keeps a copy open.
    pub fn lock_fd(&self) -> Option<BorrowedFd<'_>> {
        self.lock.fd()
    }

    fn begin(&mut self, overwrite: bool) -> Result<()> {
        // Until the folder is ours, a rollback must not touch it.
        self.ended = true;
        let created = self.create(overwrite);
        if created.is_err() {
            self.prefix.settle()?;
            self.store.journal().remove(self.spec.dag_hash())?;
            return created;
        }
        self.ended = false;
        self.modes.apply(&self.prefix.path)?;
        fs_err::create_dir(self.metadata_dir())?;
        self.modes.apply(&self.metadata_dir())?;
        Ok(fs_err::write(
            self.prefix.metadata(UNFINISHED),
            self.spec.dag_hash(),
        )?)
    }

    fn create(&self, overwrite: bool) -> Result<()> {
        self.prefix.remove_aside(Aside::Failed)?;
        if overwrite {
            self.prefix.move_aside(Aside::Previous)?;
        }
        let parent = self.prefix.path.parent().unwrap_or(self.store.root());
        let create = || create_like_parent(parent).and_then(|()| fs_err::create_dir(self.prefix()));
        // Another process may remove the parent, still empty, between the two steps.
        for _ in 0..8 {
            if if_found(create())?.is_some() {
                return Ok(());
            }
        }
        Ok(create()?)
    }

    /// Sets the permissions, writes the spec and the manifest, and marks the prefix installed.
    pub fn commit(mut self) -> Result<()> {
        self.seal()?;
        fs_err::remove_file(self.prefix.metadata(UNFINISHED))?;
        // The prefix is installed now. If the rest fails, the note stays for a later command.
        self.ended = true;
        self.store.record_arrival(Arrival {
            spec: self.spec.clone(),
            prefix: self.prefix.path.clone(),
            explicit: self.explicit,
        })?;
        self.prefix.settle()?;
        Ok(self.store.journal().remove(self.spec.dag_hash())?)
    }

    fn seal(&self) -> Result<()> {
        // Some recipes delete or replace their whole prefix.
        if !is_present(&self.prefix.metadata(UNFINISHED))? {
            fs_err::create_dir_all(self.metadata_dir())?;
            fs_err::write(self.prefix.metadata(UNFINISHED), self.spec.dag_hash())?;
        }
        let write = |name, content: &[u8]| {
            let path = self.prefix.metadata(name);
            Owned::recorded(self).part(name)?.remove()?;
            fs_err::write(&path, content)?;
            self.modes.apply(&path)
        };
        self.modes.apply_to_tree(self.prefix())?;
        write(SPEC, self.spec.to_json().as_bytes())?;
        write(MANIFEST, &manifest::describe(self.prefix())?)
    }

    /// Gives up, but leaves the files for inspection, and returns where they are. They never count
    /// as installed, and an overwritten installation returns to its place.
    pub fn keep(mut self) -> Result<PathBuf> {
        let overwritten = is_present(&self.prefix.aside(Aside::Previous))?;
        if overwritten {
            self.prefix.move_aside(Aside::Failed)?;
        }
        self.ended = true;
        self.prefix.settle()?;
        self.store.journal().remove(self.spec.dag_hash())?;
        Ok(if overwritten {
            self.prefix.aside(Aside::Failed)
        } else {
            self.prefix.path.clone()
        })
    }

    /// Gives up and undoes everything, as dropping does, but reports a failure to do so.
    pub fn abandon(mut self) -> Result<()> {
        self.roll_back()
    }

    fn roll_back(&mut self) -> Result<()> {
        self.ended = true;
        self.prefix.move_aside(Aside::Trash)?;
        self.prefix.settle()?;
        remove_empty_parents(self.prefix(), self.store.root());
        Ok(self.store.journal().remove(self.spec.dag_hash())?)
    }
}

/// A claim has a note in the journal, and made the prefix's `.spack/` itself.
impl Record for Claim {
    fn recorded_path(&self) -> PathBuf {
        self.metadata_dir()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.ended {
            // After a failure the note stays, so readers distrust the prefix until it is repaired.
            let _ = self.roll_back();
        }
    }
}

impl Store {
    /// Returns once the database has `arrival`, whichever thread has written it.
    fn record_arrival(&self, arrival: Arrival) -> Result<()> {
        let spec = arrival.spec.clone();
        self.arrivals().waiting().push(arrival);
        self.record_waiting(&spec).inspect_err(|_| {
            // The others stay, for their own threads to try.
            self.arrivals().waiting().retain(|it| it.spec != spec);
        })
    }

    fn record_waiting(&self, own: &ConcreteSpec) -> Result<()> {
        let mut transaction = self.transaction()?;
        let batch = self.arrivals().waiting().clone();
        let is_in_batch = |spec: &ConcreteSpec| batch.iter().any(|it| it.spec == *spec);
        if is_in_batch(own) {
            for arrival in &batch {
                transaction.add(&arrival.spec, Some(&arrival.prefix), arrival.explicit)?;
            }
            transaction.commit()?;
            (self.arrivals().waiting()).retain(|it| !is_in_batch(&it.spec));
        }
        Ok(())
    }
}
