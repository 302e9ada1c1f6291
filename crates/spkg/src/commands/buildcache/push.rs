//! `spkg buildcache push`

use std::num::NonZeroUsize;

use spkg_core::{Result, Workspace, push};

use super::update_index;
use crate::failure;
use crate::specs::SpecArgs;

/// Pack installed specs into a cache; without specs, those of the whole environment
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A mirror, URL or folder
    mirror: String,
    /// Replace what the cache has already
    #[arg(short, long)]
    force: bool,
    /// Do not sign, whatever the mirror's `signed` says
    #[arg(short, long, group = "signing")]
    unsigned: bool,
    /// Sign, whatever the mirror's `signed` says
    #[arg(long, group = "signing")]
    signed: bool,
    /// Sign with this key, named by its fingerprint or user
    #[arg(short, long, group = "signing")]
    key: Option<String>,
    /// Update the cache's index afterwards
    #[arg(long, alias = "rebuild-index")]
    update_index: bool,
    /// Push only the specs named, or only what they need
    #[arg(long)]
    only: Option<Part>,
    /// Insist on build dependencies; by default those that are installed are pushed
    #[arg(long, conflicts_with = "without_build_dependencies")]
    with_build_dependencies: bool,
    /// Leave out build dependencies
    #[arg(long)]
    without_build_dependencies: bool,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Do not fail over specs that are not installed
    #[arg(long)]
    allow_missing: bool,
    /// Include packages whose binaries may not be redistributed
    #[arg(long)]
    private: bool,
    /// Push only this group of the environment; may be repeated
    #[arg(long = "group", value_name = "GROUP", conflicts_with = "specs")]
    groups: Vec<String>,
    /// In a registry, put the packages on top of this image, such as `ubuntu:24.04`
    #[arg(long, value_name = "IMAGE")]
    base_image: Option<String>,
    /// In a registry, also make one image of all the specs, with this tag
    #[arg(short, long)]
    tag: Option<String>,
    /// Pack at most this many specs at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    specs: SpecArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    Package,
    Dependencies,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    spkg_host::parallel::use_small_pages();
    let either = |yes: bool, no: bool| (yes || no).then_some(yes);
    let options = push::Options {
        queries: args.specs.parse(workspace)?,
        mirror: args.mirror,
        groups: args.groups,
        only: args.only.map(|part| match part {
            Part::Package => push::Part::Package,
            Part::Dependencies => push::Part::Dependencies,
        }),
        build_dependencies: either(
            args.with_build_dependencies,
            args.without_build_dependencies,
        ),
        signed: either(args.signed, args.unsigned),
        key: args.key,
        force: args.force,
        update_index: args.update_index,
        fail_fast: args.fail_fast,
        allow_missing: args.allow_missing,
        private: args.private,
        jobs: args.jobs,
        base_image: args.base_image,
        tag: args.tag,
    };
    let outcome = push::push(workspace, &options)?;
    outcome.failures.iter().for_each(failure::print);
    if let Some(indexed) = &outcome.indexed {
        update_index::report(indexed);
    } else if !outcome.pushed.is_empty() {
        let name = &outcome.mirror;
        status!("Solves see new binaries after `spkg buildcache update-index {name}`");
    }
    if let Some(image) = &outcome.image {
        status!("Tagged {image}");
    }
    outcome.check()
}
