//! `spkg build-env`.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use spkg_core::{Context, Result, Workspace, builds};
use spkg_shell::{Shell, Variables};
use spkg_spec::ConcreteSpec;

use crate::building::{DirtyArgs, one_target};
use crate::output;
use crate::solving::SolveArgs;

/// Run a command in a spec's build environment, or print that environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Write a script that turns the present environment into that one
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,

    /// Write the variables as a dictionary that Python's `pickle` reads
    #[arg(long, value_name = "FILE")]
    pickle: Option<PathBuf>,

    /// Spack accepts it here, where no lockfile is changed.
    #[arg(short, long, hide = true)]
    force: bool,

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
    run_with(args, workspace, builds::variables)
}

/// `variables_of` gives the environment of a spec, and is told whether to keep the user's.
pub(super) fn run_with(
    args: Args,
    workspace: &Workspace,
    variables_of: fn(&Workspace, &ConcreteSpec, bool) -> Result<Variables>,
) -> Result<()> {
    let (spec, command) = match args.words.iter().position(|word| word == "--") {
        Some(dashes) => (&args.words[..dashes], &args.words[dashes + 1..]),
        None => args.words.split_at(1),
    };
    let spec = one_target(workspace, spec, &args.solve)?;
    let variables = variables_of(workspace, &spec, args.dirty.is_dirty(workspace)?)?;
    if let Some(file) = &args.dump {
        let present = workspace.variables()?;
        spkg_host::write_atomic(
            file,
            builds::difference(present, &variables).script(Shell::Sh, present)?,
        )?;
    }
    if let Some(file) = &args.pickle {
        builds::write_pickle(file, &variables)?;
    }
    if let Some((program, arguments)) = command.split_first() {
        return exec(program, arguments, &variables);
    }
    if args.dump.is_none() && args.pickle.is_none() {
        variables
            .iter()
            .for_each(|(name, value)| outln!("{name}={value}"));
    }
    Ok(())
}

/// Becomes the program, and so returns only if that fails.
pub(super) fn exec(program: &str, arguments: &[String], variables: &Variables) -> Result<()> {
    output::flush();
    let mut command = Command::new(program);
    let error = command.args(arguments).env_clear().envs(variables).exec();
    Err(error).with_context(|| format!("cannot run `{program}`"))
}
