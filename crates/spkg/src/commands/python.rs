//! `spkg python`.

use std::os::unix::process::ExitStatusExt;
use std::sync::Arc;

use signal_hook::consts::SIGINT;
use spkg_core::script::{self, Program};
use spkg_core::{Result, Workspace};
use spkg_spec::ConcreteSpec;

use crate::failure::Exit;
use crate::listing::Listing;
use crate::output;

/// Run Python with the part of Spack's interface that scripts use
#[derive(Debug, clap::Args)]
#[command(after_help = "Besides all that recipes can import, a script has:\n  \
    spack.spec         Spec, with concretized(), installed, to_json() and to_dict()\n  \
    spack.concretize   concretize_one\n  \
    spack.store        STORE.root, and STORE.db.query, query_local, query_one and get_by_hash\n  \
    spack.environment  active_environment, read, exists, all_environments, Environment\n  \
    spack.config       get, add\n  \
    spack.repo         PATH.get_pkg_class, exists, is_virtual, all_package_names\n  \
    spack.cmd          display_specs, parse_specs, uninstall.do_uninstall\n  \
    spack.paths        spack_root, etc_path, var_path, user_cache_path\n  \
    spack.util         spack_yaml, spack_json, git")]
pub(crate) struct Args {
    /// Run this code
    #[arg(short = 'c', value_name = "CODE", group = "what")]
    code: Option<String>,

    /// Run this module as a script
    #[arg(short = 'm', group = "what")]
    module: Option<String>,

    /// Print Python's version
    #[arg(short = 'V', long, group = "what")]
    version: bool,

    /// Print the path of the Python in use
    #[arg(long, group = "what")]
    path: bool,

    /// Do not buffer the output
    #[arg(short = 'u')]
    unbuffered: bool,

    /// The interpreter to use
    #[arg(short = 'i', value_parser = ["python", "ipython"])]
    interpreter: Option<String>,

    /// A file to run, and its arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mut arguments = args.arguments;
    let program = match (args.code, args.module) {
        _ if args.path => Program::Code("import sys; print(sys.executable)".into()),
        _ if args.version => {
            Program::Code("import sys; print('Python', sys.version.split()[0])".into())
        }
        (_, Some(module)) => Program::Module(module),
        (code, _) if args.interpreter.as_deref() == Some("ipython") => {
            arguments.splice(..0, code.into_iter().flat_map(|it| ["-c".to_owned(), it]));
            Program::Ipython
        }
        (Some(code), _) => Program::Code(code),
        _ if arguments.is_empty() => Program::Prompt,
        _ => match arguments.remove(0) {
            file if file == "-" => Program::Prompt,
            file => Program::File(file.into()),
        },
    };
    let display = |specs: &[ConcreteSpec]| {
        Listing::default().print(specs, workspace.store()?)?;
        output::flush();
        Ok(())
    };
    // The terminal sends Ctrl-C to Python too, and it is for the script to decide what follows.
    signal_hook::flag::register(SIGINT, Arc::default())?;
    let status = script::run(workspace, &program, &arguments, args.unbuffered, &display)?;
    match status.code().or(status.signal().map(|signal| 128 + signal)) {
        Some(0) => Ok(()),
        code => Err(Exit(code.unwrap_or(1) as u8).into()),
    }
}
