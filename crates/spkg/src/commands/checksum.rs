//! `spkg checksum`

use std::num::NonZeroUsize;

use spkg_author::checksum::{self, Options, Purpose, Summed};
use spkg_core::words::counted;
use spkg_core::{Result, Workspace, ensure};
use spkg_spec::Version;

use crate::{editor, failure, output, releases};

/// Download versions of a package, and print or verify their checksums
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A package, perhaps with the range to search for, as in `zlib@1.2`
    package: String,
    /// Exact versions; without any, the project's pages are searched
    #[arg(value_parser = Version::parse)]
    versions: Vec<Version>,
    /// Do not ask which versions to take
    #[arg(short, long)]
    batch: bool,
    /// Take the newest release that is found
    #[arg(short, long)]
    latest: bool,
    /// Take the version that the recipe prefers
    #[arg(short, long)]
    preferred: bool,
    /// Add the new versions to the recipe
    #[arg(short, long, conflicts_with = "verify")]
    add_to_package: bool,
    /// Compare with the recipe's checksums; by default with all of them
    #[arg(long)]
    verify: bool,
    /// Keep the downloads
    #[arg(long)]
    keep_stage: bool,
    /// Download at most this many at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let purpose = match (args.verify, args.add_to_package) {
        (true, _) => Purpose::Verify,
        (_, true) => Purpose::Add,
        _ => Purpose::Show,
    };
    let options = Options {
        package: args.package,
        versions: args.versions,
        latest: args.latest,
        preferred: args.preferred,
        purpose,
        keep_stage: args.keep_stage,
        jobs: args.jobs,
    };
    let sums = checksum::take(workspace, &options, &|found, is_known| {
        releases::choose(args.batch, found, is_known)
    })?;
    sums.failures.iter().for_each(failure::print);
    if args.verify {
        print_verdicts(&sums.versions)?;
    } else {
        sums.versions
            .iter()
            .for_each(|summed| outln!("    {}", summed.directive));
    }
    if let Some((file, count)) = sums.add_to_recipe()? {
        status!(
            "Added {} to {}",
            counted(count, "new version"),
            file.display()
        );
        if count > 0 && releases::is_interactive(args.batch) {
            editor::open(file)?;
        }
    }
    let failed = counted(sums.failures.len(), "version");
    ensure!(sums.failures.is_empty(), "{failed} could not be downloaded");
    Ok(())
}

fn print_verdicts(all: &[Summed]) -> Result<()> {
    let width = output::widest(all.iter().map(|it| it.version.as_str()));
    for summed in all {
        let verdict = match summed.agrees {
            Some(true) => "[=] Correct".to_owned(),
            Some(false) => format!("[x] {}", summed.sha256),
            None => "[-] No previous checksum".to_owned(),
        };
        outln!("{:width$}  {verdict}", summed.version.as_str());
    }
    let count = |agrees| all.iter().filter(|it| it.agrees == Some(agrees)).count();
    status!("Verified {} of {}", count(true), all.len());
    let wrong = counted(count(false), "version");
    ensure!(
        count(false) == 0,
        "the recipe's checksum is wrong for {wrong}"
    );
    Ok(())
}
