//! `spkg arch`.

use spkg_core::{Result, Workspace, query};

use crate::output::{self, ACCENT, paint};

/// Print this machine's platform, operating system and target
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print only the platform
    #[arg(short, long, group = "part")]
    platform: bool,

    /// Print only the operating system
    #[arg(short, long, group = "part")]
    operating_system: bool,

    /// Print only the target
    #[arg(short, long, group = "part")]
    target: bool,

    /// The same as `--target --generic`
    #[arg(short, long, group = "part")]
    generic_target: bool,

    /// Give the target's family, such as `x86_64`
    #[arg(long, conflicts_with_all = ["generic", "generic_target"])]
    family: bool,

    /// Give the best generic target, such as `x86_64_v3`
    #[arg(long)]
    generic: bool,

    /// List every target that spkg knows
    #[arg(long, group = "part", conflicts_with_all = ["family", "generic"])]
    known_targets: bool,

    /// Print the `amdgpu_target` and `cuda_arch` of this machine's GPUs, as variants
    #[arg(long, group = "part", conflicts_with_all = ["family", "generic"])]
    gpu: bool,

    /// Spack no longer tells a front end from a back end, so these change nothing.
    #[arg(short, long, short_alias = 'b', alias = "backend", hide = true)]
    frontend: bool,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    if args.known_targets {
        for (title, targets) in query::known_targets() {
            outln!("{}", paint(ACCENT, title));
            output::list(targets, 4);
            outln!();
        }
        return Ok(());
    }
    if args.gpu {
        outln!("{}", query::gpu_variants()?);
        return Ok(());
    }
    let mut arch = workspace.host()?.clone();
    if args.family {
        arch.target = arch.target.family();
    } else if args.generic || args.generic_target {
        arch.target = arch.target.generic();
    }
    if args.platform {
        outln!("{}", arch.platform);
    } else if args.operating_system {
        outln!("{}", arch.os);
    } else if args.target || args.generic_target {
        outln!("{}", arch.target);
    } else {
        outln!("{arch}");
    }
    Ok(())
}
