//! The command line: parses the arguments, runs one command and turns its result into a status.

#[macro_use]
extern crate spkg_console;

mod arguments;
mod building;
mod checkout;
mod cli;
mod commands;
mod editing;
mod releases;
mod shell;
mod solving;
mod specs;

use std::process::ExitCode;
use std::sync::Arc;

use clap::error::ErrorKind;
use spkg_console::{Terminal, changes, editor, failure, listing, output, relatives, removal};
use spkg_core::Workspace;

/// A command allocates much and ends soon. This takes far fewer page faults than glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if let Err(error) = spkg_core::serve_as_build_guard().and_then(|()| checkout::init()) {
        return failure::report(&error);
    }
    let words: Vec<_> = std::env::args_os().collect();
    let cli = match arguments::parse(&words) {
        Ok(cli) => cli,
        Err(error) if error.kind() == ErrorKind::DisplayVersion && checkout::is_spack() => {
            outln!("{}", spkg_core::checkout::SPACK_VERSION);
            return output::finish().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
        }
        Err(error) => return arguments::report(&error),
    };
    output::init(cli.global.output());
    let workspace = Workspace::new(cli.global.options(), Arc::new(Terminal));
    let result = cli.run(&workspace);
    workspace.abandon();
    let flushed = output::finish();
    match result.and(flushed) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => failure::report(&error),
    }
}
