use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::repository;

/// Load every recipe of a checkout of spack-packages, of any age, and list those that fail
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The checkout
    recipes: PathBuf,
    /// The share that must load
    #[arg(long, default_value_t = 0.995)]
    at_least: f64,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let recipes = repository::open(&args.recipes)?;
    let mut names = recipes.names();
    names.retain(|name| recipes.contains(&format!("builtin.{name}")));
    let mut loaded = 0;
    for name in &names {
        match recipes.get(name) {
            Ok(_) => loaded += 1,
            Err(error) => println!("  {error}"),
        }
    }
    let share = f64::from(loaded) / names.len() as f64;
    println!(
        "{loaded} of {} recipes load ({:.2}%)",
        names.len(),
        100.0 * share
    );
    ensure!(share >= args.at_least, "too few recipes load");
    Ok(())
}
