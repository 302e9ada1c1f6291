//! The subcommands, one module each.
//!
//! A module has a `clap::Args` struct named `Args`, whose doc comment is its help, and
//! `fn run(args: Args) -> anyhow::Result<()>`. It needs a `mod` line and a line in the table below.

mod api_methods;
mod api_names;
mod bench_cache_install;
mod bench_commands;
mod bench_install;
mod bench_modules;
mod benchmark;
mod checker;
mod clfft;
mod costs;
mod load;
mod modules;
mod package_hashes;
mod recipes;
mod rocm;
mod roots;
mod site_files;
mod specs;
mod stacks;

macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub(crate) enum Command {
            $($variant($module::Args),)*
        }

        impl Command {
            pub(crate) fn run(self) -> anyhow::Result<()> {
                match self {
                    $(Self::$variant(args) => $module::run(args),)*
                }
            }
        }
    };
}

commands! {
    BenchCacheInstall => bench_cache_install,
    BenchCommands => bench_commands,
    BenchInstall => bench_install,
    Benchmark => benchmark,
    ApiMethods => api_methods,
    ApiNames => api_names,
    Checker => checker,
    Clfft => clfft,
    Costs => costs,
    SiteFiles => site_files,
    Load => load,
    BenchModules => bench_modules,
    Modules => modules,
    PackageHashes => package_hashes,
    Recipes => recipes,
    Rocm => rocm,
    Roots => roots,
    Specs => specs,
    Stacks => stacks,
}
