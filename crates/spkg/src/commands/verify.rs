//! `spkg verify`.

use spkg_core::installed::{Selector, specs_of};
use spkg_core::words::counted;
use spkg_core::workspace::Freshness;
use spkg_core::{Error, Result, Workspace, bail};
use spkg_spec::ConcreteSpec;
use spkg_store::State;
use spkg_store::verify::{Differences, check_file, check_libraries, check_prefix};

use crate::specs::SpecArgs;

/// Check installed packages
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    check: Check,
}

#[derive(Debug, clap::Subcommand)]
enum Check {
    /// Find files that were changed, added or deleted since the install
    Manifest(Manifest),
    /// Find programs and libraries that need a library which their RPATHs do not lead to
    Libraries(SpecArgs),
    /// Find packages whose version is deprecated, or unknown to the recipes
    Versions(SpecArgs),
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("specs", |arg| arg.required_unless_present("all")))]
struct Manifest {
    /// Leave upstream packages out
    #[arg(short, long)]
    local: bool,

    /// Print the differences as JSON
    #[arg(short, long)]
    json: bool,

    /// Check every match of each spec; with no spec, everything
    #[arg(short, long)]
    all: bool,

    /// The arguments are specs (the default)
    #[arg(short = 's', long = "specs", conflicts_with = "files")]
    as_specs: bool,

    /// The arguments are files
    #[arg(short, long, conflicts_with = "all")]
    files: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let selected = |specs: &SpecArgs| -> Result<Vec<ConcreteSpec>> {
        Ok(specs_of(
            Selector::new(workspace)?.each(&specs.parse(workspace)?, true)?,
        ))
    };
    match args.check {
        Check::Manifest(args) => manifest(&args, workspace),
        Check::Libraries(specs) => libraries(selected(&specs)?, workspace),
        Check::Versions(specs) => versions(&selected(&specs)?, workspace),
    }
}

fn manifest(args: &Manifest, workspace: &Workspace) -> Result<()> {
    let mut all = Differences::new();
    let mut report = |title: Option<String>, differences: Differences| {
        if !args.json && !differences.is_empty() {
            title.inspect(|title| outln!("In package {title}"));
            for (path, found) in &differences {
                outln!("{path} verification failed with error(s):");
                found
                    .iter()
                    .for_each(|difference| outln!("    {}", difference.describe()));
            }
        }
        all.extend(differences);
    };
    if args.files {
        for file in &args.specs.specs {
            report(None, check_file(&std::path::absolute(file)?)?);
        }
    } else {
        let selector = Selector::new(workspace)?.accepting(|install| {
            install.state == State::Installed && !(args.local && install.upstream.is_some())
        });
        let installs = workspace.store()?.installs()?;
        let specs = specs_of(selector.each(&args.specs.parse(workspace)?, args.all)?);
        for spec in specs.iter().filter(|spec| !spec.is_external()) {
            report(
                Some(format!("{}/{}", spec.name, spec.short_hash())),
                check_prefix(&installs.prefix(spec)?)?,
            );
        }
    }
    if args.json {
        let words = |found: &Vec<spkg_store::verify::Difference>| {
            found.iter().map(|d| d.describe()).collect::<Vec<_>>()
        };
        outln!(
            "{}",
            all.iter()
                .map(|(path, found)| (path, words(found)))
                .collect::<serde_json::Value>()
        );
    }
    if !all.is_empty() {
        return Err(Error::refused(format!(
            "found differences in {}",
            counted(all.len(), "path")
        ))
        .hint("`spkg install --overwrite SPEC` builds a package again"));
    }
    Ok(())
}

fn libraries(mut specs: Vec<ConcreteSpec>, workspace: &Workspace) -> Result<()> {
    specs.retain(|spec| !spec.is_external());
    status!(
        "Checking the libraries of {}",
        counted(specs.len(), "package")
    );
    let installs = workspace.store()?.installs()?;
    let mut broken = 0;
    for spec in &specs {
        let prefix = installs.prefix(spec)?;
        let mut problems = check_libraries(&prefix, &[])?;
        // Only then is it worth asking what the recipe allows.
        if !problems.is_empty() {
            let answers = workspace.recipe_environments(
                std::slice::from_ref(spec),
                &installs,
                Freshness::AsRecorded,
            );
            if let Some(answer) = answers.unwrap_or_default().get(spec.dag_hash()) {
                problems = check_libraries(&prefix, &answer.unresolved_libraries)?;
            }
        }
        if !problems.is_empty() {
            broken += 1;
            outln!("{spec}: {}:", prefix.display());
        }
        for problem in problems {
            outln!("    {}", problem.file.display());
            problem
                .libraries
                .iter()
                .for_each(|name| outln!("            {name} => not found"));
            problem
                .relative_rpaths
                .iter()
                .for_each(|path| outln!("            {path} => relative rpath"));
        }
    }
    if broken > 0 {
        bail!(
            "cannot resolve the shared libraries of {}",
            counted(broken, "package")
        );
    }
    Ok(())
}

fn versions(specs: &[ConcreteSpec], workspace: &Workspace) -> Result<()> {
    let recipes = workspace.recipes()?;
    let mut count = 0;
    for spec in specs {
        let recipe = recipes.of_node(spec);
        // The version of an external, a commit or a compiler's runtime need not be in the recipe.
        let is_own_version = spec.is_external()
            || spec.version.git_ref().is_some()
            || recipe
                .as_ref()
                .is_ok_and(|recipe| recipe.has_tag("runtime"));
        let problem = match recipe.as_ref().map(|recipe| recipe.version(&spec.version)) {
            Err(_) => "has no recipe that loads",
            Ok(None) if is_own_version => continue,
            Ok(None) => "has a version that its recipe does not know",
            Ok(Some(declared)) if declared.deprecated => "has a deprecated version",
            Ok(Some(_)) => continue,
        };
        outln!("{} {problem}", spec.label());
        count += 1;
    }
    if count > 0 {
        bail!(
            "found unknown or deprecated versions in {}",
            counted(count, "package")
        );
    }
    Ok(())
}
