//! `spkg sbom`.

use spkg_core::sbom::{Standard, document};
use spkg_core::{Result, Workspace};

use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Print a software bill of materials for some specs; with none, for the environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The standard to follow: SPDX 2.3 or CycloneDX 1.6, both as JSON
    #[arg(long, default_value = "spdx", value_parser = ["spdx", "cyclonedx"])]
    format: String,
    #[command(flatten)]
    solve: SolveArgs,
    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let standard = match args.format.as_str() {
        "spdx" => Standard::Spdx,
        _ => Standard::CycloneDx,
    };
    let specs = args.specs.parse(workspace)?;
    outln!(
        "{}",
        document(workspace, &specs, standard, &args.solve.options())?
    );
    Ok(())
}
