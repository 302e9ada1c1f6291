//! `spkg arch`.

use std::collections::BTreeMap;

use spkg_core::{Error, Result, Workspace};
use spkg_host::GpuSources;
use spkg_solve::GPU_VARIANTS;
use spkg_spec::Target;

use crate::output::{ACCENT, columns, paint};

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
        list_targets();
        return Ok(());
    }
    if args.gpu {
        return print_gpus();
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

/// One line that can stand in a spec, as in `spkg install hypre+rocm $(spkg arch --gpu)`.
fn print_gpus() -> Result<()> {
    let setting = |variant| {
        let values = Vec::from_iter(GpuSources::default().values_of(variant));
        (!values.is_empty()).then(|| format!("{variant}={}", values.join(",")))
    };
    let settings: Vec<_> = GPU_VARIANTS.into_iter().filter_map(setting).collect();
    if settings.is_empty() {
        return Err(
            Error::refused("no AMD or NVIDIA GPU was found on this machine")
                .hint("run it on a node that has one, as in `srun --gpus 1 spkg arch --gpu`"),
        );
    }
    outln!("{}", settings.join(" "));
    Ok(())
}

/// The generic targets by name, then each vendor's from the oldest.
fn list_targets() {
    let (generic, mut specific): (Vec<_>, Vec<_>) =
        Target::known().into_iter().partition(Target::is_generic);
    specific.sort_by_key(|target| target.ancestors().len());
    let mut by_vendor: BTreeMap<String, Vec<Target>> = BTreeMap::new();
    for target in specific {
        by_vendor
            .entry(format!("{} - {}", target.vendor(), target.family()))
            .or_default()
            .push(target);
    }
    for (title, targets) in [("Generic architectures (families)".to_owned(), generic)]
        .into_iter()
        .chain(by_vendor)
    {
        outln!("{}", paint(ACCENT, title));
        columns(
            &targets.iter().map(Target::to_string).collect::<Vec<_>>(),
            4,
        );
        outln!();
    }
}
