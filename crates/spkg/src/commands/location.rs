//! `spkg location`.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use spkg_build::{BuildOptions, Builder};
use spkg_core::installed::Selector;
use spkg_core::{Context, Error, Result, WithHint, Workspace};
use spkg_spec::Spec;

use crate::building::one_target;
use crate::output;
use crate::specs::SpecArgs;

/// Print where a package, its sources, a repository or an environment is
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    place: Place,

    /// Take the first match if a spec matches several installed packages
    #[arg(long)]
    first: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
struct Place {
    /// The prefix of an installed spec
    #[arg(short, long)]
    install_dir: bool,

    /// The folder of a package's recipe
    #[arg(short, long)]
    package_dir: bool,

    /// A repository, or the first one
    #[arg(short = 'P', long, alias = "packages", value_name = "NAMESPACE")]
    repo: Option<Option<String>>,

    /// The stage of a spec
    #[arg(short, long)]
    stage_dir: bool,

    /// The folder that holds the stages
    #[arg(short = 'S', long)]
    stages: bool,

    /// The unpacked sources of a spec (the default)
    #[arg(short = 'c', long)]
    source_dir: bool,

    /// The folder in which a spec is built
    #[arg(short, long)]
    build_dir: bool,

    /// A named environment, or the active one
    #[arg(short = 'e', long = "env", id = "location_env", value_name = "NAME")]
    environment: Option<Option<String>>,

    /// A view of the active environment, or the active view
    #[arg(short, long, value_name = "NAME")]
    view: Option<Option<String>>,

    /// The folder that `$spack` stands for in configuration
    #[arg(short = 'r', long)]
    spack_root: bool,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    output::write_bytes(locate(args, workspace)?.as_os_str().as_bytes());
    outln!();
    Ok(())
}

pub(super) fn locate(args: Args, workspace: &Workspace) -> Result<PathBuf> {
    let place = &args.place;
    if place.spack_root {
        return Ok(workspace.context()?.spack_root());
    }
    if place.stages {
        return Ok(workspace.stages()?.root().to_owned());
    }
    match (&place.environment, &place.view, &place.repo) {
        (Some(Some(name)), ..) => return workspace.find_environment(name),
        (Some(None), ..) => {
            return Ok(workspace
                .require_environment("location -e")?
                .folder()
                .into());
        }
        (_, Some(name), _) => return view(name.as_deref(), workspace),
        (.., Some(namespace)) => return repository(namespace.as_deref(), workspace),
        _ => {}
    }
    let [spec] = &args.specs.parse(workspace)?[..] else {
        return Err(Error::usage("name exactly one spec"));
    };
    if place.package_dir {
        return recipe_folder(spec, workspace);
    }
    if place.install_dir {
        let found = Selector::new(workspace)?.one_or_first(spec, args.first)?;
        return Ok(workspace.store()?.installs()?.prefix(&found.spec)?);
    }
    let concrete = one_target(workspace, &args.specs.specs, &Default::default())?;
    let stage = workspace.stages()?.path_of(&concrete)?;
    if place.stage_dir {
        return Ok(stage);
    }
    if place.build_dir {
        let options = BuildOptions::default();
        let builder = workspace.builder(&options, Default::default(), 1)?;
        return Ok(builder.build_folder(&concrete)?);
    }
    let source = Builder::source_folder(&concrete, &stage);
    if !source.is_dir() {
        return Err(Error::refused(format!(
            "the sources of {} are not unpacked",
            concrete.label()
        ))
        .hint("`spkg stage` unpacks them; for the prefix of an installed package, pass `-i`"));
    }
    Ok(source)
}

fn view(name: Option<&str>, workspace: &Workspace) -> Result<PathBuf> {
    let environment = workspace.require_environment("location -v")?;
    let name = name
        .or(workspace.context()?.variable("SPACK_ENV_VIEW"))
        .unwrap_or("default");
    let found = environment.view(name)?;
    Ok(found
        .with_context(|| format!("the environment has no view `{name}`"))?
        .view
        .root)
}

fn repository(namespace: Option<&str>, workspace: &Workspace) -> Result<PathBuf> {
    let mut repositories = workspace.recipes()?.repositories().iter();
    let found = repositories.find(|found| namespace.is_none_or(|wanted| found.namespace == wanted));
    let missing = || format!("there is no repository `{}`", namespace.unwrap_or_default());
    Ok(found
        .with_context(missing)
        .hint("`spkg repo list` shows them")?
        .root
        .clone())
}

fn recipe_folder(spec: &Spec, workspace: &Workspace) -> Result<PathBuf> {
    let recipes = workspace.recipes()?;
    let name = spec
        .name
        .as_ref()
        .ok_or_else(|| Error::usage(format!("`{spec}` names no package")))?;
    let mut repositories = recipes.repositories().iter();
    let holder = match &spec.namespace {
        Some(namespace) => repositories.find(|found| found.namespace == *namespace),
        None => recipes.repository_of(name),
    };
    // A broken recipe still has a folder; only for a missing one does the index have the words.
    let mut file = match holder
        .map(|found| found.recipe_file(name))
        .filter(|file| file.is_file())
    {
        Some(file) => file,
        None => {
            recipes
                .get(
                    &spec
                        .namespace
                        .iter()
                        .chain([name])
                        .cloned()
                        .collect::<Vec<_>>()
                        .join("."),
                )?
                .place(Default::default())
                .file
        }
    };
    file.pop();
    Ok(file)
}
