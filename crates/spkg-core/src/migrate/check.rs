//! Trying all that a site has, without changing any of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use spkg_config::{RepoSource, Section};
use spkg_env::{Change, Environment};
use spkg_modules::{Kind, ModuleSet};
use spkg_spec::ConcreteSpec;
use spkg_store::State;

use crate::concretize::{self, Locking, SolveOptions};
use crate::words::counted;
use crate::{
    EnvironmentChoice, Error, Level, Notice, Options, Reporter, Result, Workspace, ensure,
    hints_in, modules, repos,
};

/// What to look at.
#[derive(Debug, Clone, Default)]
pub struct CheckOptions {
    /// The Spack checkout, by default `SPACK_ROOT`. Without either, the site is what the
    /// workspace's own scopes describe.
    pub checkout: Option<PathBuf>,
    /// The folders of environments that have no name there.
    pub environments: Vec<PathBuf>,
    /// Whether to solve each locked environment again, and compare.
    pub solve: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Configuration,
    Recipes,
    Store,
    Modules,
    Environment,
    Script,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Works,
    /// It works, but not quite as it does with Spack, or it could not be tried.
    Note,
    Fails,
}

/// One thing that was tried.
#[derive(Debug, Clone)]
pub struct Finding {
    pub subject: Subject,
    pub verdict: Verdict,
    pub text: String,
    pub remedies: Vec<String>,
}

/// Keeps the warnings, each of which becomes a finding.
#[derive(Default)]
struct Warnings(Mutex<Vec<Notice>>);

impl Reporter for Warnings {
    fn notice(&self, notice: Notice) {
        if notice.level == Level::Warning {
            let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            kept.push(notice);
        }
    }
}

struct Checker<'a> {
    warnings: Arc<Warnings>,
    /// Environments repeat the site's faults, and one fault can fail several steps.
    said: HashSet<String>,
    found: &'a mut dyn FnMut(Finding),
}

/// Tells `found` of each result as soon as it is known. Only spkg's own cache is written to.
pub fn check(
    workspace: &Workspace,
    options: &CheckOptions,
    found: &mut dyn FnMut(Finding),
) -> Result<()> {
    // In a shim, `SPACK_ROOT` names the shim itself.
    let usual = workspace.context()?.variable("SPACK_ROOT");
    let usual = usual.filter(|_| workspace.options().checkout.is_none());
    let checkout = options.checkout.clone().or(usual.map(PathBuf::from));
    let checkout = checkout.map(fs_err::canonicalize);
    let checkout = checkout.transpose()?;
    if let Some(folder) = &checkout {
        let is_checkout = folder.join("etc/spack").is_dir();
        ensure!(is_checkout, "{} has no etc/spack", folder.display());
    }
    let warnings = Arc::new(Warnings::default());
    let site_options = Options {
        environment: EnvironmentChoice::None,
        checkout: checkout.or(workspace.options().checkout.clone()),
        read_only: true,
        ..workspace.options().clone()
    };
    let site = Workspace::new(site_options, warnings.clone());
    let mut checker = Checker {
        warnings,
        said: HashSet::new(),
        found,
    };
    if !checker.configuration(&site) {
        return Ok(());
    }
    checker.recipes(&site);
    checker.step(Subject::Store, "", || store(&site));
    checker.modules(&site, "");

    let mut folders = options.environments.clone();
    folders.extend(workspace.environment_folder()?);
    checker.step(Subject::Environment, "", || {
        let catalog = site.catalog()?;
        for name in catalog.names()? {
            folders.push(catalog.folder(&name)?);
        }
        Ok(None)
    });
    let mut seen = HashSet::new();
    for folder in folders {
        if seen.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())) {
            checker.environment(&site, &folder, options.solve);
        }
    }
    Ok(())
}

type Outcome = Result<Option<(Verdict, String)>>;

fn works(text: String) -> Outcome {
    Ok(Some((Verdict::Works, text)))
}

impl Checker<'_> {
    /// Reports what `attempt` warns of and how it ends, after `label`. Tells whether it succeeded.
    fn step(&mut self, subject: Subject, label: &str, attempt: impl FnOnce() -> Outcome) -> bool {
        let outcome = attempt();
        let mut kept = self
            .warnings
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let warned = kept.drain(..).map(|it| (Verdict::Note, it.text, it.hints));
        let ending = match &outcome {
            Ok(said) => said
                .clone()
                .map(|(verdict, text)| (verdict, text, Vec::new())),
            Err(error) => Some((Verdict::Fails, format!("{error:#}"), hints_in(error))),
        };
        let warned: Vec<_> = warned.filter(|it| self.said.insert(it.1.clone())).collect();
        let ending = ending.filter(|it| self.said.insert(format!("{label}{}", it.1)));
        for (verdict, text, remedies) in warned.into_iter().chain(ending) {
            (self.found)(Finding {
                subject,
                verdict,
                text: format!("{label}{text}"),
                remedies,
            });
        }
        outcome.is_ok()
    }

    /// Tells whether the scopes load, without which nothing else can be tried.
    fn configuration(&mut self, site: &Workspace) -> bool {
        let subject = Subject::Configuration;
        if !self.step(subject, "", || site.config().map(|_| None)) {
            return false;
        }
        if self.sections(site, subject, "") {
            self.step(subject, "", || {
                let paths = site.config()?.scopes().filter_map(|scope| scope.path());
                let count = paths.filter(|path| path.exists()).count();
                works(format!("read {}", counted(count, "scope")))
            });
        }
        true
    }

    fn sections(&mut self, workspace: &Workspace, subject: Subject, label: &str) -> bool {
        let mut are_valid = true;
        for section in Section::ALL {
            are_valid &= self.step(subject, label, || {
                workspace.config()?.check_section(*section)?;
                Ok(None)
            });
        }
        are_valid
            && self.step(subject, label, || {
                workspace.config()?.warn_of_unused_sections()?;
                Ok(None)
            })
    }

    /// Loads every recipe of the repositories that are on this machine.
    fn recipes(&mut self, workspace: &Workspace) {
        let mut roots = Vec::new();
        for listed in repos::list(workspace, None).unwrap_or_default() {
            let label = format!("{}: ", listed.name);
            self.step(Subject::Recipes, &label, || match listed.state {
                repos::State::Broken(error) => Err(error),
                repos::State::NotCloned => {
                    let text = "it would be cloned on first use, and was not tried".to_owned();
                    Ok(Some((Verdict::Note, text)))
                }
                repos::State::Usable(_) => {
                    roots.push(listed.path);
                    Ok(None)
                }
            });
        }
        let is_bundled = |repo: &spkg_config::Repo| repo.source == RepoSource::Bundled;
        let entries = workspace.config().ok().and_then(|it| it.repos().ok());
        if entries.unwrap_or_default().iter().any(is_bundled) {
            let text = "`builtin` is the small repository inside spkg, and not Spack's";
            let hint = "name Spack's in repos.yaml".to_owned();
            let notice = Notice::new(Level::Warning, text).with_hints([hint]);
            self.warnings.notice(notice);
        }
        let mut opened = None;
        self.step(Subject::Recipes, "", || {
            opened = Some(workspace.recipes_in(roots)?);
            Ok(None)
        });
        let Some(recipes) = opened else { return };
        let (names, mut loaded) = (recipes.names(), 0);
        for name in &names {
            let load = || recipes.get(name).map(|_| None).map_err(Error::from);
            loaded += usize::from(self.step(Subject::Recipes, "", load));
        }
        let all = counted(names.len(), "recipe");
        self.step(Subject::Recipes, "", || {
            works(format!("loaded {loaded} of {all}"))
        });
    }

    /// Plans a refresh of each tree that is enabled or exists.
    fn modules(&mut self, workspace: &Workspace, label: &str) {
        let mut sets = Vec::new();
        self.step(Subject::Modules, label, || {
            let config = workspace.config()?;
            sets = ModuleSet::enabled(config)?;
            for kind in [Kind::Tcl, Kind::Lmod] {
                let is_listed = sets
                    .iter()
                    .any(|it| it.kind == kind && it.name == "default");
                let set = ModuleSet::read(config, "default", kind).ok();
                sets.extend(set.filter(|set| !is_listed && set.root.exists()));
            }
            Ok(None)
        });
        for set in sets {
            let label = format!("{label}{}: ", set.root.display());
            self.step(Subject::Modules, &label, || refresh(workspace, &set));
        }
    }

    fn environment(&mut self, site: &Workspace, folder: &Path, solve: bool) {
        let (subject, label) = (Subject::Environment, format!("{}: ", folder.display()));
        let workspace = &site.within(folder.to_owned());
        let environment = || workspace.require_environment("migrate check");
        let loads = self.step(subject, &label, || environment().map(|_| None))
            && self.sections(workspace, subject, &label)
            && self.step(subject, &label, || {
                environment()?.check()?;
                let roots = environment()?.lockfile()?.roots.len();
                works(format!("it loads, with {}", counted(roots, "locked root")))
            });
        let Some(environment) = environment().ok().filter(|_| loads) else {
            return;
        };
        let has_own = |section: Section| {
            let manifest = environment.config().manifest();
            manifest.is_some_and(|it| it.get(section.name()).or(it.get("include")).is_some())
        };
        if has_own(Section::Config) || has_own(Section::Upstreams) {
            self.step(Subject::Store, "", || store(workspace));
        }
        if has_own(Section::Repos) {
            self.recipes(workspace);
        }
        if has_own(Section::Modules) {
            self.modules(workspace, &label);
        }
        if solve && environment.lockfile_path().exists() {
            self.step(subject, &label, || solve_again(workspace, environment));
        }
    }
}

fn store(workspace: &Workspace) -> Outcome {
    let store = workspace.store()?;
    let mut installs = store.installs()?.all()?;
    installs.retain(|install| install.state == State::Installed);
    let upstream = installs.iter().filter(|it| it.upstream.is_some()).count();
    works(format!(
        "{}: {} installed, and {upstream} upstream",
        store.unpadded_root().display(),
        counted(installs.len() - upstream, "package")
    ))
}

fn refresh(workspace: &Workspace, set: &ModuleSet) -> Outcome {
    let change = modules::Change::Refresh {
        queries: Vec::new(),
        delete_tree: false,
        upstream: false,
    };
    let plan = modules::plan(workspace, set, &change)?;
    plan.warnings
        .iter()
        .for_each(|warning| workspace.reporter().warn(warning));
    let edits = || plan.edits.iter().filter(|edit| edit.is_module());
    let added = edits().filter(|edit| edit.before.is_none()).count();
    let removed = edits().filter(|edit| edit.after.is_none()).count();
    works(format!(
        "a refresh would add {}, rewrite {} and remove {removed}",
        counted(added, "module"),
        edits().count() - added - removed
    ))
}

fn solve_again(workspace: &Workspace, environment: &Environment) -> Outcome {
    let locking = Locking {
        force: true,
        ..Locking::default()
    };
    let kept = "the lockfile is used as it is, but `concretize -f` would";
    let solved = match concretize::lock(workspace, &SolveOptions::default(), &locking) {
        Ok(solved) => solved.lockfile,
        Err(error) => {
            return Err(error.context("the lockfile is used as it is, but was not solved again"));
        }
    };
    let changes = solved.changes_since(environment.lockfile()?);
    if changes.is_empty() {
        return works("solving it again gives the same lockfile".to_owned());
    }
    let (mut lines, mut rehashed) = (String::new(), 0);
    for change in &changes {
        match change {
            Change::Added(spec) => lines += &format!("\nadd {}", spec.label()),
            Change::Removed(spec) => lines += &format!("\nremove {}", spec.label()),
            Change::Rehashed(..) => rehashed += 1,
            Change::Updated(old, new) => {
                let own = |spec: &ConcreteSpec, other| {
                    let version = [format!("@{}", spec.version)];
                    [&version[..], &Change::peculiarities(spec, other)]
                        .concat()
                        .join(" ")
                };
                let (name, before, after) = (&old.name, own(old, new), own(new, old));
                lines += &format!("\nchange {name} from {before} to {after}");
            }
        }
    }
    if rehashed > 0 {
        lines += &format!("\ngive {} a new hash", counted(rehashed, "package"));
    }
    Ok(Some((Verdict::Note, format!("{kept}:{lines}"))))
}
