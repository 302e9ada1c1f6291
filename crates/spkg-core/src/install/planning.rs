//! What an install will do, and running such steps on this machine.

use std::collections::HashSet;
use std::path::PathBuf;

use spkg_build::{
    Action, Binaries, BuildOptions, BuildRecipes, Builder, Installer, Limits, Observer, Outcome,
    Plan, Request,
};
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};
use spkg_store::{Installs, Running};

use super::options::InstallOptions;
use super::roots;
use crate::workspace::past_recipes;
use crate::{Error, Result, Workspace};

/// The steps of an install, of which none has been taken.
pub struct InstallPlan<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) options: &'a InstallOptions,
    pub(super) roots: Vec<ConcreteSpec>,
    pub(super) steps: Plan,
    binaries: Box<dyn Binaries + 'a>,
    /// Keeps `gc` from removing what the plan counts on.
    _kept: Option<Running>,
}

/// Solves what needs solving, and compares the answer with the store. In an environment this saves
/// the lockfile, unless it is a dry run.
pub fn plan<'a>(workspace: &'a Workspace, options: &'a InstallOptions) -> Result<InstallPlan<'a>> {
    InstallPlan::new(workspace, options, roots::request(workspace, options)?)
}

/// As [`plan`], for specs that are concrete already. No environment has a say.
pub fn plan_for<'a>(
    workspace: &'a Workspace,
    options: &'a InstallOptions,
    roots: Vec<ConcreteSpec>,
) -> Result<InstallPlan<'a>> {
    InstallPlan::new(workspace, options, options.request(roots.clone(), roots))
}

impl<'a> InstallPlan<'a> {
    pub(super) fn new(
        workspace: &'a Workspace,
        options: &'a InstallOptions,
        request: Request,
    ) -> Result<Self> {
        let binaries = workspace.binaries(options.unsigned)?;
        let keep = || workspace.keep_while_running(&with_originals(&request.roots));
        let kept = (!options.dry_run).then(keep).transpose()?.flatten();
        let installs = workspace.store()?.installs()?;
        let steps = Plan::new(&request, &installs, &*binaries)?;
        let mut present = steps.present.iter();
        present.try_for_each(|(spec, _)| check_splice(spec, &installs))?;
        Ok(Self {
            steps,
            workspace,
            options,
            roots: request.roots,
            binaries,
            _kept: kept,
        })
    }

    /// What was asked for, as it was solved or locked.
    pub fn roots(&self) -> &[ConcreteSpec] {
        &self.roots
    }

    pub fn step_count(&self) -> usize {
        self.steps.steps.len()
    }

    /// The installed roots that `overwrite` would replace.
    pub fn overwritten(&self) -> Vec<&ConcreteSpec> {
        let steps = self.steps.steps.iter().filter(|_| self.options.overwrite);
        let replacing = steps.filter(|step| step.overwrite && step.is_root);
        replacing.map(|step| &step.spec).collect()
    }

    /// The roots that there is nothing to do for, and the externals that are new to the store,
    /// each with its prefix.
    pub fn present(&self) -> Result<Vec<(ConcreteSpec, PathBuf)>> {
        let installs = self.workspace.store()?.installs()?;
        let roots: HashSet<_> = self.roots.iter().collect();
        let is_news = |spec: &&ConcreteSpec| {
            roots.contains(spec) || spec.is_external() && !installs.is_installed(spec.dag_hash())
        };
        let present = self.steps.present.iter().map(|(spec, _)| spec);
        let with_prefix = |spec: &ConcreteSpec| Ok((spec.clone(), installs.prefix(spec)?));
        present.filter(is_news).map(with_prefix).collect()
    }

    /// The recipes to build with: those that each spec was solved with, unless the user says not to.
    /// If nothing is built, none are opened.
    pub(super) fn recipes(&self, options: &BuildOptions) -> Result<Option<BuildRecipes<'a>>> {
        let mut specs = self.steps.builds().map(|step| &step.spec).peekable();
        let copied = self
            .steps
            .steps
            .iter()
            .filter(|it| it.action == Action::Unpack);
        past_recipes::pin_recorded(self.workspace, copied.map(|step| &step.spec))?;
        Ok(match specs.peek() {
            None => None,
            Some(_) if options.allow_changed_recipes => Some(self.workspace.recipes()?.into()),
            Some(_) => Some(past_recipes::for_install(self.workspace, specs)?),
        })
    }

    pub(super) fn jobs(&self) -> Result<usize> {
        let jobs = self.options.jobs;
        jobs.map_or_else(|| self.workspace.default_jobs(), |jobs| Ok(jobs.get()))
    }

    /// Takes `steps`, which are all of the plan or a part of it.
    pub(super) fn run_here(
        &self,
        steps: &Plan,
        builder: Option<&Builder>,
        observer: &dyn Observer,
    ) -> Result<Vec<(ConcreteSpec, Outcome)>> {
        let (workspace, settings) = (self.workspace, self.workspace.config()?.settings()?);
        let packages = self
            .options
            .concurrent_packages
            .unwrap_or(settings.concurrent_packages);
        // `srun -N4 spkg install` tells each of the four that it is one of four.
        let tasks = workspace.variables()?.get("SLURM_STEP_NUM_TASKS");
        let installer = Installer {
            store: workspace.store()?,
            binaries: &*self.binaries,
            builder,
            make_flags: workspace.variables()?.get("MAKEFLAGS").map(String::as_str),
            limits: Limits {
                jobs: self.jobs()?,
                packages: (packages > 0).then_some(packages),
                peers: tasks.and_then(|count| count.parse().ok()).unwrap_or(1),
                fail_fast: self.options.fail_fast,
                lock_timeout: settings.package_lock_timeout,
            },
        };
        Ok(paired(steps, installer.install(steps, observer)?))
    }
}

/// Spack can give two splices of one package the same hash. The store's may then be the other one.
fn check_splice(spec: &ConcreteSpec, installs: &Installs) -> Result<()> {
    let links = |node: &ConcreteSpec| -> HashSet<ConcreteSpec> {
        let edges = node
            .dependencies
            .iter()
            .filter(|it| !it.deptypes.is_empty());
        edges.map(|it| it.spec.as_built().clone()).collect()
    };
    if spec.build_spec.is_some()
        && let Some(installed) = installs.installed(spec.dag_hash())?
        && let Some(other) = links(&installed.spec).difference(&links(spec)).min()
    {
        let (spec, other) = (spec.label(), other.label());
        let problem = format!("{spec} is installed, but with {other} spliced in");
        return Err(Error::refused(problem)
            .hint("Spack gave two splices one hash; `spkg concretize -f` tells them apart"));
    }
    Ok(())
}

/// The roots, and the originals that the spliced specs below them are copied from.
fn with_originals(roots: &[ConcreteSpec]) -> Vec<ConcreteSpec> {
    let nodes = traverse(roots, Order::Pre, DepTypes::ALL).into_iter();
    let originals = nodes.filter_map(|node| node.build_spec.as_ref());
    let originals = originals.map(ConcreteSpec::as_built);
    roots.iter().chain(originals).cloned().collect()
}

/// The plan for specs that are not wanted for their own sake.
pub(crate) fn plan_dependencies<'a>(
    workspace: &'a Workspace,
    options: &'a InstallOptions,
    specs: Vec<ConcreteSpec>,
) -> Result<InstallPlan<'a>> {
    InstallPlan::new(workspace, options, options.request(specs, Vec::new()))
}

pub(super) fn paired(plan: &Plan, outcomes: Vec<Outcome>) -> Vec<(ConcreteSpec, Outcome)> {
    let specs = plan.steps.iter().map(|step| step.spec.clone());
    specs.zip(outcomes).collect()
}
