//! Solves and installs the environment in a folder, as `spkg -e FOLDER install` does.
//!
//! ```console
//! $ cargo run --example install_environment docs/example
//! ```

#![allow(clippy::print_stderr, clippy::print_stdout)]

use std::process::ExitCode;
use std::sync::Arc;

use spkg_core::install::{Event, InstallOptions, Observer, Outcome, install};
use spkg_core::{Context, EnvironmentChoice, Level, Notice, Options, Reporter, Result, Workspace};
use spkg_spec::ConcreteSpec;

/// Prints what the library has to say, and each package as it is installed.
struct Printer;

impl Reporter for Printer {
    fn notice(&self, notice: Notice) {
        if notice.level >= Level::Status {
            eprintln!("{}", notice.text);
        }
    }
}

impl Observer for Printer {
    fn event(&self, spec: &ConcreteSpec, event: Event<'_>) {
        if let Event::Ended(Outcome::Installed { prefix, .. }) = event {
            println!("{} is in {}", spec.name, prefix.display());
        }
    }
}

fn run() -> Result<()> {
    // Each build starts this program again as its guard, so this call must come first.
    spkg_core::serve_as_build_guard()?;

    let folder = std::env::args_os().nth(1);
    let options = Options {
        environment: EnvironmentChoice::Folder(folder.context("name an environment")?.into()),
        ..Options::default()
    };
    let workspace = Workspace::new(options, Arc::new(Printer));
    install(&workspace, &InstallOptions::default(), Printer)?.into_result()
}

fn main() -> ExitCode {
    let Err(error) = run() else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error:#}");
    for hint in spkg_core::hints_in(&error) {
        eprintln!("hint: {hint}");
    }
    ExitCode::FAILURE
}
