//! `spkg migrate`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::{ContextKind, ErrorKind};
use spkg_core::migrate::{self, CheckOptions, Finding, Reply, Subject, Verdict};
use spkg_core::words::counted;
use spkg_core::{Context, Result, Workspace, ensure};

use crate::output::{self, ERROR, HINT, SUCCESS, WARNING, paint};

/// Move from Spack to spkg
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Tell what would happen to a site, without changing anything
    Check(Check),
    /// Make a folder that passes for a Spack checkout, or bring one up to date
    Shim {
        /// The folder that is to pass for a checkout
        #[arg(value_name = "DIR")]
        folder: PathBuf,

        /// Use the configuration, store and environments of this checkout
        #[arg(long, value_name = "SPACK_ROOT")]
        share: Option<PathBuf>,
    },
}

#[derive(Debug, clap::Args)]
struct Check {
    /// The Spack checkout [default: $SPACK_ROOT]
    #[arg(value_name = "SPACK_ROOT")]
    checkout: Option<PathBuf>,

    /// Also check the environments in these folders
    #[arg(long = "env", value_name = "DIR", num_args = 1..)]
    environments: Vec<PathBuf>,

    /// Also check these shell scripts, makefiles, CI files or Python scripts
    #[arg(long = "script", value_name = "FILE", num_args = 1..)]
    scripts: Vec<PathBuf>,

    /// Do not solve the environments again
    #[arg(long)]
    no_solve: bool,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Check(args) => check(args, workspace),
        Action::Shim { folder, share } => {
            let program = std::env::current_exe().context("cannot tell where spkg is")?;
            migrate::make_shim(&folder, &program, share.as_deref())?;
            let setup = folder.join("share/spack/setup-env.sh");
            status!("The shim is ready: source {} to use it", setup.display());
            Ok(())
        }
    }
}

fn check(args: Check, workspace: &Workspace) -> Result<()> {
    let options = CheckOptions {
        checkout: args.checkout,
        environments: args.environments,
        solve: !args.no_solve,
    };
    let mut failures = 0;
    let mut found = |finding: Finding| {
        failures += usize::from(finding.verdict == Verdict::Fails);
        print(&finding);
    };
    migrate::check(workspace, &options, &mut found)?;
    for file in &args.scripts {
        let findings = migrate::check_script(workspace, file, &ask_parser)?;
        findings.into_iter().for_each(&mut found);
    }
    ensure!(failures == 0, "found {}", counted(failures, "problem"));
    Ok(())
}

fn ask_parser(arguments: &[String]) -> Reply {
    let mut line = vec![OsString::from("spack")];
    line.extend(arguments.iter().map(OsString::from));
    let error = match crate::arguments::parse(&line) {
        Ok(_) => return Reply::Accepted,
        Err(error) if !error.use_stderr() => return Reply::Help,
        Err(error) => error,
    };
    let message = error.render().to_string();
    let lines = message.lines().take_while(|line| !line.is_empty());
    let reason = lines.map(str::trim).collect::<Vec<_>>().join(" ");
    let is_unknown_command = error.kind() == ErrorKind::InvalidSubcommand;
    let advice = error.get(ContextKind::Suggested).map(ToString::to_string);
    Reply::Refused {
        reason: reason.trim_start_matches("error: ").to_owned(),
        is_unknown_word: is_unknown_command || error.kind() == ErrorKind::UnknownArgument,
        advice: advice.filter(|_| is_unknown_command),
    }
}

fn print(finding: &Finding) {
    let verdict = match finding.verdict {
        Verdict::Works => paint(SUCCESS, "ok"),
        Verdict::Note => paint(WARNING, "note"),
        Verdict::Fails => paint(ERROR, "fails"),
    };
    let subject = match finding.subject {
        Subject::Configuration => "configuration",
        Subject::Recipes => "recipes",
        Subject::Store => "store",
        Subject::Modules => "modules",
        Subject::Environment => "environment",
        Subject::Script => "script",
    };
    let text = spkg_host::secrets::redact(&finding.text).replace('\n', "\n        ");
    outln!("{verdict:<5} {subject}: {text}");
    for remedy in &finding.remedies {
        outln!("      {} {remedy}", paint(HINT, "hint:"));
    }
    output::flush();
}
