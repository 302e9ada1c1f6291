//! `spkg build-env`.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use spkg_build::{BuildOptions, SourcesBySpec};
use spkg_core::{Context, Result, Workspace};
use spkg_shell::{Changes, Shell, Variables};

use crate::building::{DirtyArgs, one_target};
use crate::output;
use crate::solving::SolveArgs;

/// Run a command in a spec's build environment, or print that environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Write a script that turns the present environment into the build's
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,

    #[command(flatten)]
    dirty: DirtyArgs,

    #[command(flatten)]
    solve: SolveArgs,

    /// A spec, then a command. If the spec is more than one word, put `--` between them
    #[arg(
        value_name = "SPEC [--] [COMMAND]",
        required = true,
        trailing_var_arg = true
    )]
    words: Vec<String>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let (spec, command) = match args.words.iter().position(|word| word == "--") {
        Some(dashes) => (&args.words[..dashes], &args.words[dashes + 1..]),
        None => args.words.split_at(1),
    };
    let spec = one_target(workspace, spec, &args.solve)?;
    let options = BuildOptions {
        dirty: args.dirty.is_dirty(workspace)?,
        ..BuildOptions::default()
    };
    let builder = workspace.builder(
        &options,
        SourcesBySpec::default(),
        workspace.default_jobs()?,
    )?;
    let variables = builder.environment(&spec)?.variables;
    if let Some(file) = &args.dump {
        let present = workspace.variables()?;
        spkg_host::write_atomic(
            file,
            difference(present, &variables).script(Shell::Sh, present)?,
        )?;
    }
    if let Some((program, arguments)) = command.split_first() {
        output::flush();
        let error = Command::new(program)
            .args(arguments)
            .env_clear()
            .envs(&variables)
            .exec();
        return Err(error).with_context(|| format!("cannot run `{program}`"));
    }
    if args.dump.is_none() {
        variables
            .iter()
            .for_each(|(name, value)| outln!("{name}={value}"));
    }
    Ok(())
}

/// Values that the build shares with the user stay out of the file, since they may be secret.
fn difference(present: &Variables, wanted: &Variables) -> Changes {
    let is_plain = |name: &str| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let mut changes = Changes::new();
    for name in present
        .keys()
        .filter(|name| is_plain(name) && !wanted.contains_key(*name))
    {
        changes.unset(name);
    }
    for (name, value) in wanted {
        if is_plain(name) && present.get(name) != Some(value) {
            changes.set(name, value);
        }
    }
    changes
}
