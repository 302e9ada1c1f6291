//! `spkg log-parse`.

use std::io::{BufReader, Read, stdin};
use std::path::PathBuf;

use spkg_build::log::Search;
use spkg_core::{Result, Workspace};

/// Show the errors and warnings of a build log
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// What to look for, with a comma between the two
    #[arg(long, default_value = "errors", value_delimiter = ',', value_parser = ["errors", "warnings"])]
    show: Vec<String>,
    /// How many lines to show before and after each
    #[arg(short, long, default_value_t = 3, value_name = "LINES")]
    context: usize,
    /// How many of the last lines to show too
    #[arg(short, long, default_value_t = 0, value_name = "LINES")]
    tail: usize,
    /// The log, or `-` for standard input
    file: PathBuf,
}

pub(crate) fn run(args: Args, _: &Workspace) -> Result<()> {
    let log: Box<dyn Read> = match args.file.to_str() {
        Some("-") => Box::new(stdin()),
        _ => Box::new(fs_err::File::open(args.file)?),
    };
    let search = Search {
        errors: args.show.iter().any(|kind| kind == "errors"),
        warnings: args.show.iter().any(|kind| kind == "warnings"),
        context: args.context,
        tail: args.tail,
    };
    out!("{}", search.report(BufReader::new(log))?);
    Ok(())
}
