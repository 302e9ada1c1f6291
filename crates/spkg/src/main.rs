//! The command line: parses the arguments, runs one command and turns its result into a status.

#[macro_use]
mod output;

mod arguments;
mod building;
mod cli;
mod commands;
mod concretize;
mod editing;
mod editor;
mod externals;
mod failure;
mod installed;
mod listing;
mod relatives;
mod releases;
mod removal;
mod repositories;
mod session;
mod shell;

use std::process::ExitCode;

use spkg_build::guard;

use crate::session::Session;

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    if words.first().is_some_and(|name| name == guard::NAME) {
        let status = guard::run(words.into_iter().skip(1));
        return status.map_or_else(|error| failure::report(&error.into()), ExitCode::from);
    }
    let cli = arguments::parse(&words).unwrap_or_else(|error| error.exit());
    output::init(cli.global.color, cli.global.debug > 0);
    let session = Session::new(cli.global);
    let result = cli.command.run(&session);
    session.end();
    let flushed = output::finish();
    match result.and(flushed) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => failure::report(&error),
    }
}
