//! The command line: parses the arguments, runs one command and turns its result into a status.

#[macro_use]
mod output;

mod cli;
mod commands;
mod failure;
mod session;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::Cli;
use crate::session::Session;

fn main() -> ExitCode {
    let cli = Cli::parse();
    output::init(cli.global.color, cli.global.debug > 0);
    let session = Session::new(cli.global);
    let result = cli.command.run(&session);
    let flushed = output::finish();
    match result.and(flushed) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => failure::report(&error),
    }
}
