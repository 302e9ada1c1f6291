//! `spkg install`.

mod args;
mod dry_run;
mod junit;
mod report;
mod roots;
mod slurm;

use std::path::Path;

use spkg_build::slurm::Task;
use spkg_build::{
    Binaries, BuildOptions, Builder, Installer, Limits, Outcome, Plan, Request, check_externals,
    check_recipes, has_changed, sources_of,
};
use spkg_core::{Result, Workspace};
use spkg_spec::ConcreteSpec;

pub(crate) use self::args::Args;
use crate::building::{Interrupt, Progress, consent_to_deprecated, consent_to_unverified};
use crate::output;

/// How each step ended.
type Ends = Vec<(ConcreteSpec, Outcome)>;

/// One run of the command.
struct Install<'a> {
    args: &'a Args,
    workspace: &'a Workspace,
    binaries: Box<dyn Binaries + 'a>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let binaries = workspace.binaries(args.no_check_signature)?;
    let install = Install {
        args: &args,
        workspace,
        binaries,
    };
    match &args.task {
        Some(file) => install.as_job(file),
        None => install.as_asked(),
    }
}

impl Install<'_> {
    fn as_asked(&self) -> Result<()> {
        let (args, workspace) = (self.args, self.workspace);
        let request = roots::request(args, workspace)?;
        let plan = self.plan(&request)?;
        let mut options = args.build_options(workspace)?;
        if args.dry_run {
            return dry_run::print(self, &plan, &options);
        }
        if args.overwrite {
            confirm_overwrite(&plan, args.yes_to_all)?;
        }
        if !args.solve.deprecated && !workspace.config()?.settings()?.deprecated {
            consent_to_deprecated(workspace, plan.builds().map(|step| &step.spec))?;
        }
        if args.fake {
            self.warn_of_changed_recipes(&plan)?;
        }
        let builder = self.builder(&plan, &mut options)?;
        self.print_present(&request, &plan)?;
        let affected = self.affected(&plan)?;
        let interrupt = if args.slurm {
            Interrupt::catch_once()
        } else {
            Interrupt::catch_briefly()
        }?;
        let ends = if args.slurm {
            slurm::install(self, plan, builder.as_ref(), &interrupt)?
        } else {
            self.install_here(&plan, builder.as_ref(), &interrupt)?
        };
        let reported = report::print(&ends, args.show_log_on_error);
        if let Some(file) = &args.log_file {
            junit::write(file, &ends)?;
        }
        interrupt.check()?;
        // What was installed is usable even if something else failed.
        let viewed = workspace.update_views();
        workspace.after_install(&affected)?;
        viewed.and(reported)
    }

    /// The specs whose modules may change. An install that has work to do may be the sequel to one
    /// that was stopped before it wrote any, so then they are all of them.
    fn affected(&self, plan: &Plan) -> Result<Vec<ConcreteSpec>> {
        let installs = self.workspace.store()?.installs()?;
        let mut specs = Vec::new();
        for (spec, explicit) in &plan.present {
            let recorded = installs.installed(spec.dag_hash())?;
            let is_unchanged = recorded.is_some_and(|it| it.explicit || !explicit);
            if !is_unchanged || !plan.steps.is_empty() {
                specs.push(spec.clone());
            }
        }
        specs.extend(plan.steps.iter().map(|step| step.spec.clone()));
        Ok(specs)
    }

    /// Installs one spec inside a Slurm job, whose output is the build's log.
    fn as_job(&self, file: &Path) -> Result<()> {
        let task = Task::read(file)?;
        let request = task.request();
        let plan = self.plan(&request)?;
        let mut options = BuildOptions {
            verbose: true,
            ..task.options
        };
        let mut builder = self.builder(&plan, &mut options)?;
        builder
            .iter_mut()
            .for_each(|builder| builder.prefer_mirror(&task.mirror));
        let interrupt = Interrupt::catch_briefly()?;
        let ends = self.install_here(&plan, builder.as_ref(), &interrupt)?;
        // A job that Slurm starts again after preempting it needs its sources.
        if ends.iter().all(|(_, outcome)| outcome.is_installed()) {
            spkg_store::remove_tree(&task.mirror)?;
        }
        interrupt.check()?;
        report::print_briefly(&ends)?;
        // The command that submitted the job may be gone.
        self.workspace.after_install(&request.roots)
    }

    fn plan(&self, request: &Request) -> Result<Plan> {
        Ok(Plan::new(
            request,
            &*self.workspace.store()?.installs()?,
            &*self.binaries,
        )?)
    }

    fn jobs(&self) -> Result<usize> {
        self.args
            .jobs
            .map_or_else(|| self.workspace.default_jobs(), |jobs| Ok(jobs.get()))
    }

    /// Checks all that can be checked of the builds. Without any, the recipes are not even opened.
    fn builder<'a>(
        &'a self,
        plan: &Plan,
        options: &'a mut BuildOptions,
    ) -> Result<Option<Builder<'a>>> {
        if plan.builds().next().is_none() {
            return Ok(None);
        }
        if let Some(origin) = &self.workspace.config()?.settings()?.sandbox {
            let remark =
                origin.remark("`config:sandbox` is enabled, and spkg cannot confine builds");
            return Err(remark
                .hint("to build without it, pass `-c config:sandbox:enable:false`")
                .into());
        }
        let recipes = self.workspace.recipes()?;
        if !options.allow_changed_recipes {
            check_recipes(plan, recipes)?;
        }
        // Compute nodes can have software that the submitting host lacks.
        if !self.args.slurm {
            check_externals(plan, recipes)?;
        }
        let sources = sources_of(recipes, plan.builds().map(|step| &step.spec))?;
        options.allow_unverified =
            consent_to_unverified(self.workspace, &sources, options.allow_unverified)?;
        Ok(Some(self.workspace.builder(
            options,
            sources,
            self.jobs()?,
        )?))
    }

    /// A fake install runs no recipe, so one that has changed is no reason to refuse it.
    fn warn_of_changed_recipes(&self, plan: &Plan) -> Result<()> {
        if self.workspace.environment()?.is_none() {
            return Ok(());
        }
        for spec in plan.steps.iter().map(|step| &step.spec) {
            let recipes = self.workspace.recipes()?;
            if !spec.is_external() && has_changed(spec, recipes).is_ok_and(|changed| changed) {
                warning!(
                    "the recipe of {} has changed since it was concretized",
                    spec.label()
                );
            }
        }
        Ok(())
    }

    /// Shows the roots that there is nothing to do for, and the externals that builds will use.
    fn print_present(&self, request: &Request, plan: &Plan) -> Result<()> {
        let installs = self.workspace.store()?.installs()?;
        for (spec, _) in &plan.present {
            if request.roots.contains(spec)
                || spec.is_external() && !installs.is_installed(spec.dag_hash())
            {
                Progress::print_installed(spec, &installs.prefix(spec)?, "");
            }
        }
        output::flush();
        Ok(())
    }

    fn install_here(
        &self,
        plan: &Plan,
        builder: Option<&Builder>,
        interrupt: &Interrupt,
    ) -> Result<Ends> {
        let (workspace, settings) = (self.workspace, self.workspace.config()?.settings()?);
        let packages = self
            .args
            .concurrent_packages
            .unwrap_or(settings.concurrent_packages);
        // `srun -N4 spkg install` tells each of the four that it is one of four.
        let tasks = workspace.variables()?.get("SLURM_STEP_NUM_TASKS");
        let installer = Installer {
            store: workspace.store()?,
            binaries: &*self.binaries,
            builder,
            limits: Limits {
                jobs: self.jobs()?,
                packages: (packages > 0).then_some(packages),
                peers: tasks.and_then(|count| count.parse().ok()).unwrap_or(1),
                fail_fast: self.args.fail_fast,
                lock_timeout: settings.package_lock_timeout,
            },
        };
        let outcomes = installer.install(plan, &self.progress(plan, interrupt)?)?;
        Ok(ends(plan, outcomes))
    }

    fn progress(&self, plan: &Plan, interrupt: &Interrupt) -> Result<Progress> {
        let in_title = self.workspace.config()?.settings()?.install_status;
        let mut progress = Progress::new(interrupt.clone()).counting(plan.steps.len(), in_title);
        progress.is_log = self.args.task.is_some();
        Ok(progress)
    }
}

fn ends(plan: &Plan, outcomes: Vec<Outcome>) -> Ends {
    plan.steps
        .iter()
        .map(|step| step.spec.clone())
        .zip(outcomes)
        .collect()
}

fn confirm_overwrite(plan: &Plan, yes: bool) -> Result<()> {
    let replaced = plan
        .steps
        .iter()
        .filter(|step| step.overwrite && step.is_root);
    let labels: Vec<String> = replaced.map(|step| step.spec.label()).collect();
    if labels.is_empty() {
        return Ok(());
    }
    status!("These will be installed again:\n  {}", labels.join("\n  "));
    output::confirm("Go on?", yes)
}
