//! `spkg verify`.

use spkg_core::verify::{self, VersionProblem};
use spkg_core::words::counted;
use spkg_core::{Error, Result, Workspace, ensure};
use spkg_spec::Spec;
use spkg_store::verify::{Difference, Differences};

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
    match args.check {
        Check::Manifest(args) => manifest(&args, workspace),
        Check::Libraries(specs) => libraries(&specs.parse(workspace)?, workspace),
        Check::Versions(specs) => versions(&specs.parse(workspace)?, workspace),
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
            report(None, verify::file(file.as_ref())?);
        }
    } else {
        let queries = args.specs.parse(workspace)?;
        for (spec, differences) in verify::manifests(workspace, &queries, args.all, args.local)? {
            report(
                Some(format!("{}/{}", spec.name, spec.short_hash())),
                differences,
            );
        }
    }
    if args.json {
        let words = |found: &[Difference]| found.iter().map(|it| it.describe()).collect::<Vec<_>>();
        let entries = all.iter().map(|(path, found)| (path, words(found)));
        outln!("{}", entries.collect::<serde_json::Value>());
    }
    if !all.is_empty() {
        let reason = format!("found differences in {}", counted(all.len(), "path"));
        return Err(
            Error::refused(reason).hint("`spkg install --overwrite SPEC` builds a package again")
        );
    }
    Ok(())
}

fn libraries(queries: &[Spec], workspace: &Workspace) -> Result<()> {
    let broken = verify::libraries(workspace, queries)?;
    for package in &broken {
        outln!("{}: {}:", package.spec, package.prefix.display());
        for problem in &package.files {
            outln!("    {}", problem.file.display());
            for name in &problem.libraries {
                outln!("            {name} => not found");
            }
            for path in &problem.relative_rpaths {
                outln!("            {path} => relative rpath");
            }
        }
    }
    let count = counted(broken.len(), "package");
    ensure!(
        broken.is_empty(),
        "cannot resolve the shared libraries of {count}"
    );
    Ok(())
}

fn versions(queries: &[Spec], workspace: &Workspace) -> Result<()> {
    let found = verify::versions(workspace, queries)?;
    for (spec, problem) in &found {
        let problem = match problem {
            VersionProblem::NoRecipe => "no recipe that loads",
            VersionProblem::Unknown => "a version that its recipe does not know",
            VersionProblem::Deprecated => "a deprecated version",
        };
        outln!("{} has {problem}", spec.label());
    }
    let count = counted(found.len(), "package");
    ensure!(
        found.is_empty(),
        "found unknown or deprecated versions in {count}"
    );
    Ok(())
}
