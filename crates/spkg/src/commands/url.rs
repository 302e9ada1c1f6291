//! `spkg url`.

use spkg_author::addresses::{self, Address, percent};
use spkg_core::{Result, Workspace};

/// Show what spkg reads from the address of a release
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Print the package's name and the version that a URL holds
    Parse {
        /// The address of a release's archive
        url: String,
        /// Also list the releases on the project's pages
        #[arg(short, long)]
        spider: bool,
    },
    /// List the addresses in all recipes
    List(Filter),
    /// Count the addresses from which the package's name and version can be read
    Summary,
    /// Count the kinds of source, address and checksum
    Stats {
        /// Also list the addresses that use HTTP or MD5
        #[arg(long)]
        show_issues: bool,
    },
}

#[derive(Debug, clap::Args)]
struct Filter {
    /// Only those from which the name cannot be read
    #[arg(short = 'n', long, group = "only")]
    incorrect_name: bool,
    /// Only those from which the name can be read
    #[arg(short = 'N', long, group = "only")]
    correct_name: bool,
    /// Only those from which no version of the recipe can be read
    #[arg(short = 'v', long, group = "only")]
    incorrect_version: bool,
    /// Only those from which a version of the recipe can be read
    #[arg(short = 'V', long, group = "only")]
    correct_version: bool,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Parse { url, spider } => {
            let (name, version) = spkg_author::create::name_and_version(&url, workspace)?;
            outln!("    name:    {name}\n    version: {version}");
            if spider {
                for (version, url) in spkg_author::releases::like(&url, workspace)? {
                    outln!("{version}  {url}");
                }
            }
        }
        Action::List(only) => {
            let mut all = addresses::all(workspace)?;
            all.retain(|it| {
                !if it.tells_name {
                    only.incorrect_name
                } else {
                    only.correct_name
                }
            });
            all.retain(|it| {
                !if it.tells_version {
                    only.incorrect_version
                } else {
                    only.correct_version
                }
            });
            all.dedup_by(|a, b| a.url == b.url);
            all.iter().for_each(|it| outln!("{}", it.url));
        }
        Action::Summary => {
            let all = addresses::all(workspace)?;
            let row = |title: &str, is_right: fn(&&Address) -> bool| {
                let (right, total) = (all.iter().filter(is_right).count(), all.len());
                outln!(
                    "    {title:27}{right:4}/{total:4} ({:5.2}%)",
                    percent(right, total)
                );
            };
            outln!("    Total URLs found:          {}", all.len());
            row("Names correctly parsed:", |it| it.tells_name);
            row("Versions correctly parsed:", |it| it.tells_version);
        }
        Action::Stats { show_issues } => {
            let statistics = addresses::statistics(workspace)?;
            status!("URL stats for {} packages:", statistics.packages);
            outln!("{statistics}");
            for (issue, packages) in statistics.issues.iter().filter(|_| show_issues) {
                outln!("Package URLs with {issue}");
                for (package, urls) in packages {
                    outln!("    {package}\n      {}", urls.join("\n      "));
                }
            }
        }
    }
    Ok(())
}
