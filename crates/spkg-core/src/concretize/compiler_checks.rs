//! Which of the configured compilers work, found out only for those that a graph uses.
//!
//! A compiler that has never been run is presumed to work, and to link to this machine's C library.
//! It is run once a graph would build with it. If the presumption was wrong, the solve is repeated.
//! So a broken compiler, or a module that hangs, costs nothing to the solves that do without it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use spkg_config::External;
use spkg_host::{CompilerCommand, Libc, ModuleCommand, Probes};
use spkg_solve::Refusal;
use spkg_spec::Spec;

use crate::externals::label;
use crate::{Reporter, Result, Workspace};

/// What is known of one compiler.
#[derive(Clone)]
pub(super) enum Standing {
    Presumed(Libc),
    /// A compiler for neither C nor C++ has no C library.
    Works(Option<Libc>),
    /// It rejects the flags that are configured for it, and a request names it all the same.
    WorksWithoutFlags(Option<Libc>),
    /// It failed for an earlier command, and may have been mended since.
    FailedEarlier(String),
    Broken(String),
}

pub(super) struct CompilerChecks<'a> {
    workspace: &'a Workspace,
    reporter: &'a dyn Reporter,
    probes: Probes,
    module_path: String,
    entries: &'a [&'a External],
    /// One for each entry.
    standings: Mutex<Vec<Standing>>,
    /// Whether something has been learnt that the current solve did not start from.
    is_outdated: AtomicBool,
}

impl<'a> CompilerChecks<'a> {
    pub(super) fn new(
        workspace: &'a Workspace,
        reporter: &'a dyn Reporter,
        entries: &'a [&'a External],
    ) -> Result<Self> {
        let module_path = workspace.variables()?.get("MODULEPATH").cloned();
        let checks = Self {
            workspace,
            reporter,
            probes: Probes::new(workspace.cache()?),
            module_path: module_path.unwrap_or_default(),
            entries,
            standings: Mutex::default(),
            is_outdated: AtomicBool::new(false),
        };
        *checks.lock() = entries.iter().map(|it| checks.at_first(it)).collect();
        Ok(checks)
    }

    /// Each compiler with what is known of it, for a solve to start from.
    pub(super) fn current(&self) -> Vec<(&'a External, Standing)> {
        self.is_outdated.store(false, Ordering::Relaxed);
        let standings = self.lock().clone();
        self.entries.iter().copied().zip(standings).collect()
    }

    /// Whether the solve must be repeated with what is [known](Self::current) now.
    pub(super) fn is_outdated(&self) -> bool {
        self.is_outdated.load(Ordering::Relaxed)
    }

    /// Runs the compilers that are only presumed to work, among those that `is_needed` accepts.
    pub(super) fn verify(&self, is_needed: impl Fn(&External) -> bool) {
        for (entry, standing) in self.entries.iter().zip(self.lock().iter_mut()) {
            let Standing::Presumed(presumed) = standing else {
                continue;
            };
            if !is_needed(entry) {
                continue;
            }
            let found = self.run(entry);
            if !matches!(&found, Standing::Works(Some(libc)) if libc == presumed) {
                self.is_outdated.store(true, Ordering::Relaxed);
            }
            self.warn_if_broken(entry, &found);
            *standing = found;
        }
    }

    /// Makes sure that a refusal does not rest on a presumption, or on a failure that has passed.
    pub(super) fn reconsider(&self, refusal: &Refusal, requests: &[Spec]) {
        let speaks_of = |word: &str| refusal.reasons.iter().any(|it| it.text.contains(word));
        if speaks_of("libc") || speaks_of("musl") {
            self.verify(|_| true);
        }
        for (entry, standing) in self.entries.iter().zip(self.lock().iter_mut()) {
            let is_failed = |it: &_| matches!(it, Standing::FailedEarlier(_) | Standing::Broken(_));
            let is_named = is_named_by(requests, entry);
            let may_matter =
                is_named || speaks_of("compiler") || speaks_of(entry.spec.name_or_empty());
            if !is_failed(standing) || !may_matter {
                continue;
            }
            if matches!(standing, Standing::FailedEarlier(_)) {
                *standing = self.run(entry);
            }
            if is_failed(standing)
                && is_named
                && let Some(libc) = self.run_without_flags(entry)
            {
                *standing = Standing::WorksWithoutFlags(libc);
            }
            if !is_failed(standing) {
                self.is_outdated.store(true, Ordering::Relaxed);
            }
        }
    }

    /// Records that a compiler cannot be used, for a reason that running it would not show.
    pub(super) fn rule_out(&self, entry: &External, why: String) {
        let mut standings = self.lock();
        let mut pairs = self.entries.iter().zip(standings.iter_mut());
        if let Some((_, standing)) = pairs.find(|(it, _)| std::ptr::eq(**it, entry)) {
            *standing = Standing::Broken(why);
        }
    }

    /// Worth saying only beside a refusal: a site's compilers need not all work on every host.
    pub(super) fn warn_of_broken(&self) {
        for (entry, standing) in self.entries.iter().zip(self.lock().iter()) {
            self.warn_if_broken(entry, standing);
        }
    }

    fn warn_if_broken(&self, entry: &External, standing: &Standing) {
        if let Standing::FailedEarlier(why) | Standing::Broken(why) = standing {
            let (origin, name) = (&entry.origin, label(&entry.spec));
            self.reporter.warn(format_args!(
                "{origin}: {name} is not used as a compiler: {why}"
            ));
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Standing>> {
        self.standings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// What can be told without running anything.
    fn at_first(&self, entry: &External) -> Standing {
        if !entry.extra_attributes.contains_key("compilers") {
            return Standing::Broken("it has no `extra_attributes:compilers`".into());
        }
        let Some(command) = command_of(entry) else {
            return Standing::Works(None);
        };
        if let Some(facts) = self.probes.cached(&command) {
            return Standing::Works(facts.libc);
        }
        // A module may mount the program's folder, or put it on PATH.
        let program = &command.executable;
        if entry.modules.is_empty() && program.is_absolute() && !program.exists() {
            return Standing::Broken(format!("`{}` does not exist", program.display()));
        }
        if let Some(why) = self.probes.recent_failure(&command, &self.module_path) {
            return Standing::FailedEarlier(why);
        }
        let host_libc = self.probes.host_libc();
        host_libc.map_or_else(|| self.run(entry), Standing::Presumed)
    }

    fn run(&self, entry: &External) -> Standing {
        let Some(command) = command_of(entry) else {
            return Standing::Works(None);
        };
        match self.libc_of(entry, &command) {
            Ok(libc) => Standing::Works(libc),
            Err(error) => {
                let why = format!("{error:#}");
                self.probes.note_failure(&command, &self.module_path, &why);
                Standing::Broken(why)
            }
        }
    }

    /// The C library, if the compiler has flags and works once they are left out.
    fn run_without_flags(&self, entry: &External) -> Option<Option<Libc>> {
        let mut command = command_of(entry).filter(|it| !it.flags.is_empty())?;
        let flags = std::mem::take(&mut command.flags).join(" ");
        let libc = self.libc_of(entry, &command).ok()?;
        let text = format!(
            "{}: {} rejects its configured flags `{flags}`; since you asked for it, it is used \
             without its flags and without its runtime package",
            entry.origin,
            label(&entry.spec)
        );
        self.reporter.warn(text);
        Some(libc)
    }

    fn libc_of(&self, entry: &External, command: &CompilerCommand) -> Result<Option<Libc>> {
        let environment = || -> Result<_> {
            if entry.modules.is_empty() && entry.environment.is_empty() {
                return Ok(None);
            }
            let mut modules = ModuleCommand::new(self.workspace.variables()?.clone());
            for module in &entry.modules {
                modules.load(module)?;
            }
            let mut variables = modules.into_variables();
            entry.environment.apply(&mut variables);
            Ok(Some(variables))
        };
        Ok(self.probes.compiler_with(command, environment)?.libc)
    }
}

fn command_of(entry: &External) -> Option<CompilerCommand> {
    CompilerCommand::of_external(&spkg_spec::External {
        path: entry.prefix.clone(),
        modules: entry.modules.clone(),
        extra_attributes: entry.extra_attributes.clone(),
    })
}

/// Whether a `%` of some request asks for this compiler's version.
fn is_named_by(requests: &[Spec], entry: &External) -> bool {
    let nodes = requests.iter().flat_map(Spec::nodes);
    let mut edges = nodes.flat_map(|node| &node.dependencies);
    edges.any(|edge| {
        let (wanted, version) = (&edge.spec.versions, entry.spec.versions.as_version());
        edge.spec.name == entry.spec.name
            && !wanted.is_any()
            && version.is_some_and(|it| wanted.contains(it))
    })
}
