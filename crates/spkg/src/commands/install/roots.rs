//! Which concrete specs the command line and the environment ask for.

use spkg_build::Request;
use spkg_core::concretize::{Locking, concretize_specs, lock};
use spkg_core::{Error, Result, Workspace};
use spkg_env::Environment;
use spkg_spec::{ConcreteSpec, Spec};

use super::Args;

pub(super) fn request(args: &Args, workspace: &Workspace) -> Result<Request> {
    workspace.config()?.warn_of_unused_sections()?;
    if workspace.environment()?.is_some() {
        return match args.add {
            true => workspace.or_restore_environment(|| in_environment(args, workspace)),
            false => in_environment(args, workspace),
        };
    }
    let needs_environment = [
        (args.add, "--add"),
        (args.locked, "--locked"),
        (args.only_concrete, "--only-concrete"),
    ];
    if let Some((_, option)) = needs_environment.iter().find(|(given, _)| *given) {
        workspace.require_environment(&format!("install {option}"))?;
    }
    if args.specs.is_empty() {
        let hint = if workspace
            .context()?
            .current_dir
            .join(spkg_config::MANIFEST)
            .exists()
        {
            "to install this folder's environment, run `spkg -e . install`"
        } else {
            "name a package, as in `spkg install zlib`"
        };
        return Err(
            Error::usage("there is no spec to install, and no active environment").hint(hint),
        );
    }
    let roots = concretize_specs(workspace, &args.specs.parse(workspace)?, &args.solving())?;
    Ok(args.request(roots.clone(), roots))
}

fn in_environment(args: &Args, workspace: &Workspace) -> Result<Request> {
    let environment = || workspace.require_environment("install");
    if args.add {
        environment()?.add(spkg_env::ROOTS, &Spec::parse_args(&args.specs.specs)?)?;
    }
    if args.locked {
        let differences = environment()?.differences()?;
        if !differences.is_empty() {
            return Err(Error::refused(format!(
                "the lockfile does not match the manifest:\n  {}",
                differences.join("\n  ")
            ))
            .hint("run `spkg concretize`"));
        }
    }
    let is_settled = args.locked
        || args.only_concrete
        || !args.force && environment()?.differences()?.is_empty();
    let lockfile = if is_settled {
        environment()?.lockfile()?.clone()
    } else {
        let locking = Locking {
            force: args.force,
            ..Locking::default()
        };
        let locked = lock(workspace, &args.solving(), &locking)?;
        if !args.dry_run {
            locked.save(workspace)?;
        }
        locked.lockfile
    };
    let explicit = explicit_roots(environment()?, &lockfile)?;
    if args.add || args.specs.is_empty() {
        let roots: Vec<_> = lockfile
            .all_roots()
            .iter()
            .map(|root| root.concrete.clone())
            .collect();
        if roots.is_empty() {
            status!("{} has no specs to install", environment()?.name()?);
        }
        return Ok(args.request(roots, explicit));
    }
    let mut roots = Vec::new();
    for wanted in args.specs.parse(workspace)? {
        let before = roots.len();
        roots.extend(
            lockfile
                .specs()
                .into_iter()
                .filter(|spec| spec.satisfies(&wanted))
                .cloned(),
        );
        if roots.len() == before {
            return Err(
                Error::refused(format!("no spec in the environment matches `{wanted}`"))
                    .hint("add it with `spkg install --add`"),
            );
        }
    }
    Ok(args.request(roots, explicit))
}

fn explicit_roots(
    environment: &Environment,
    lockfile: &spkg_env::Lockfile,
) -> Result<Vec<ConcreteSpec>> {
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
