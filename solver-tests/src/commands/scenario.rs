use std::path::PathBuf;

use anyhow::Result;
use solver_tests::scenario::{Scenario, World, describe};
use solver_tests::settings;

/// Solve one scenario file, and print its graph and cost or the refusal.
#[derive(clap::Args)]
pub(crate) struct Args {
    file: PathBuf,
    /// Also try every graph, which suits only what `random` makes
    #[arg(long)]
    search: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let defaults = settings::load(Vec::new())?;
    let scenario = Scenario::parse(&fs_err::read_to_string(&args.file)?, &args.file, &defaults)?;
    let world = World::new(&scenario, &defaults)?;
    match world.solve()? {
        Ok(solution) => println!(
            "{}{:?}",
            describe(&solution.roots),
            world.check(&solution.roots)?
        ),
        Err(refusal) => println!("{refusal}"),
    }
    if args.search {
        println!("{:?}", world.compare_with_search()?);
    }
    Ok(())
}
