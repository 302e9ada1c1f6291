//! Which concrete specs the options and the environment ask for.

use spkg_build::{Request, SourcesBySpec, check_dependencies};
use spkg_config::MANIFEST;
use spkg_env::{Environment, Lockfile, ROOTS};
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use super::options::{InstallOptions, LockfileUse};
use crate::concretize::{Locking, concretize_specs, lock};
use crate::environments::save_lockfile;
use crate::{Error, Result, Workspace};

pub(super) fn request(workspace: &Workspace, options: &InstallOptions) -> Result<Request> {
    workspace.config()?.warn_of_unused_sections()?;
    if workspace.environment()?.is_some() && options.lockfile != LockfileUse::Ignore {
        return in_environment(workspace, options);
    }
    let needs_environment = [
        (options.add, "--add"),
        (options.lockfile == LockfileUse::Require, "--locked"),
        (options.lockfile == LockfileUse::AsItIs, "--only-concrete"),
    ];
    if let Some((_, option)) = needs_environment.iter().find(|(given, _)| *given) {
        workspace.require_environment(&format!("install {option}"))?;
    }
    if options.specs.is_empty() {
        let hint = match workspace.context()?.current_dir.join(MANIFEST).exists() {
            true => "to install this folder's environment, run `spkg -e . install`",
            false => "name a package, as in `spkg install zlib`",
        };
        let problem = "there is no spec to install, and no active environment";
        return Err(Error::usage(problem).hint(hint));
    }
    let roots = concretize_specs(workspace, &options.specs, &options.solve)?;
    Ok(options.request(roots.clone(), roots))
}

fn in_environment(workspace: &Workspace, options: &InstallOptions) -> Result<Request> {
    let lockfile = lockfile(workspace, options)?;
    let environment = workspace.require_environment("install")?;
    let mut roots = Vec::new();
    if options.add || options.specs.is_empty() {
        roots.extend(lockfile.all_roots().iter().map(|it| it.concrete.clone()));
        if roots.is_empty() {
            let news = format_args!("{} has no specs to install", environment.name()?);
            workspace.reporter().status(news);
        }
    } else {
        let locked = lockfile.specs();
        for wanted in &options.specs {
            let before = roots.len();
            let found = locked.iter().copied().filter(|it| it.satisfies(wanted));
            roots.extend(found.cloned());
            if roots.len() == before {
                let reason = format!("no spec in the environment matches `{wanted}`");
                return Err(Error::refused(reason).hint("add it with `spkg install --add`"));
            }
        }
    }
    let mut request = options.request(roots, explicit_roots(environment, &lockfile)?);
    inspect_working_copies(workspace, options, &mut request)?;
    Ok(request)
}

/// A developer's recipe is likely to be edited too, so it is read even if nothing is to be built.
fn inspect_working_copies(
    workspace: &Workspace,
    options: &InstallOptions,
    request: &mut Request,
) -> Result<()> {
    let mut developed = traverse(&request.roots, Order::Post, DepTypes::ALL);
    developed.retain(|spec| spec.dev_path().is_some());
    if developed.is_empty() || options.fake {
        return Ok(());
    }
    let recipes = workspace.recipes()?;
    if !options.build.allow_changed_recipes {
        check_dependencies(&developed, recipes)?;
    }
    let builder = workspace.builder(&options.build, recipes.into(), SourcesBySpec::default(), 1)?;
    for spec in developed {
        let install = workspace.store()?.installs()?.installed(spec.dag_hash())?;
        if install.is_some_and(|it| it.upstream.is_none()) {
            request
                .edited
                .insert(spec.clone(), builder.is_edited(spec)?);
        }
    }
    Ok(())
}

/// The lockfile to install. The environment is locked only if it has to change.
fn lockfile(workspace: &Workspace, options: &InstallOptions) -> Result<Lockfile> {
    let environment = workspace.require_environment("install")?;
    if is_settled(environment, options)? {
        return Ok(environment.lockfile()?.clone());
    }
    let locking = Locking {
        force: options.lockfile == LockfileUse::Renew,
        added: if options.add { &options.specs } else { &[] },
        ..Locking::default()
    };
    let solve = || Ok(lock(workspace, &options.solve, &locking)?.lockfile);
    if options.dry_run {
        return solve();
    }
    workspace.change_environment("install", |environment, transaction| {
        if is_settled(environment, options)? {
            return Ok(environment.lockfile()?.clone());
        }
        // The manifest changes after the solve, so that one which fails has nothing to undo.
        let lockfile = solve()?;
        if options.add {
            environment.add(transaction, ROOTS, &options.specs)?;
        }
        save_lockfile(workspace, transaction, lockfile.clone())?;
        Ok(lockfile)
    })
}

/// Whether the lockfile can be installed with nothing solved.
fn is_settled(environment: &Environment, options: &InstallOptions) -> Result<bool> {
    match options.lockfile {
        LockfileUse::AsItIs | LockfileUse::Require if options.add => Err(Error::usage(
            "specs cannot be added while the lockfile must stay as it is",
        )),
        LockfileUse::AsItIs | LockfileUse::Ignore => Ok(true),
        LockfileUse::Renew => Ok(false),
        LockfileUse::Complete => Ok(!options.add && environment.differences()?.is_empty()),
        LockfileUse::Require => match environment.differences()?.join("\n  ") {
            none if none.is_empty() => Ok(true),
            list => {
                let reason = format!("the lockfile does not match the manifest:\n  {list}");
                Err(Error::refused(reason).hint("run `spkg concretize`"))
            }
        },
    }
}

fn explicit_roots(environment: &Environment, lockfile: &Lockfile) -> Result<Vec<ConcreteSpec>> {
    let groups = environment.groups()?;
    let is_implicit = |name: &str| {
        groups
            .iter()
            .any(|group| group.name == name && !group.explicit)
    };
    let roots = lockfile
        .all_roots()
        .into_iter()
        .filter(|root| !is_implicit(&root.group));
    Ok(roots.map(|root| root.concrete.clone()).collect())
}
