//! Conformance runs and benchmarks. They need data or time that tests may not ask for.
#![allow(clippy::print_stdout, clippy::print_stderr)]
#![allow(
    clippy::disallowed_methods,
    reason = "each run removes only folders of its own"
)]

mod commands;
mod database;
mod isolated;
mod measure;
mod module_site;
mod recorded;
mod repository;
mod site;
mod tally;

use clap::Parser;

/// Conformance runs and benchmarks for spkg.
#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> anyhow::Result<()> {
    Cli::parse().command.run()
}
