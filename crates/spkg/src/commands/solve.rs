//! `spkg solve`.

use spkg_core::concretize::{Locking, preview};
use spkg_core::{Result, Workspace};
use spkg_solve::{Effort, Scope, Solution};

use crate::solving::{DisplayArgs, SolveArgs};
use crate::specs::SpecArgs;

/// Like `spec`, and show how the answer scores on each criterion
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    display: DisplayArgs,

    /// What to print
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "opt,solutions"
    )]
    show: Vec<Part>,

    /// Show how much work the search took
    #[arg(long)]
    stats: bool,

    /// Show how long the solve took, with the reading of its inputs
    #[arg(long)]
    timers: bool,

    /// Solve the environment's roots again, as this command always does
    #[arg(short, long)]
    force: bool,

    #[command(flatten)]
    specs: SpecArgs,

    #[command(flatten)]
    solve: SolveArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    /// The criteria
    Opt,
    /// The concrete specs
    Solutions,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let locking = Locking {
        force: true,
        ..Locking::default()
    };
    let start = std::time::Instant::now();
    let solved = preview(
        workspace,
        &args.specs.parse(workspace)?,
        &args.solve.options(),
        &locking,
    )?;
    if args.timers {
        status!("total {:.3}s", start.elapsed().as_secs_f64());
    }
    for solution in &solved.solutions {
        if args.show.contains(&Part::Opt) && !args.display.is_data() {
            print_criteria(solution);
        }
        if args.stats {
            let Effort {
                models,
                cores,
                conflicts,
                restarts,
                variables,
                clauses,
            } = solution.effort;
            status!(
                "{variables} variables, {clauses} clauses, {models} models, {cores} cores, {conflicts} conflicts, {restarts} restarts"
            );
        }
    }
    if args.show.contains(&Part::Solutions) {
        args.display.print(workspace, &solved.roots)?;
    }
    Ok(())
}

fn print_criteria(solution: &Solution) {
    outln!("  Priority  Value  Nodes   Criterion");
    for (priority, (criterion, scope, value)) in (1..).zip(solution.costs.iter()) {
        let nodes = match scope {
            Scope::Built => "built",
            Scope::Reused => "reused",
            Scope::Graph => "all",
        };
        outln!("  {priority:>8}  {value:>5}  {nodes:<6}  {criterion}");
    }
    outln!("");
}
