//! The parts of `find` that list what was asked for or declared, and not what is installed.

use spkg_core::query::{self, Requested, Requests};
use spkg_core::words::counted;
use spkg_core::{Result, Workspace, bail};
use spkg_env::Environment;
use spkg_spec::{Format, Spec};
use spkg_store::Installs;

use super::Args;
use crate::listing::{format_context, heading};
use crate::output::{self, DIM, paint};

/// Prints the roots of each group, and then those of included environments.
pub(super) fn print_roots(
    args: &Args,
    environment: &Environment,
    installs: &Installs,
) -> Result<()> {
    let Requests { groups, included } = query::requests(environment, installs)?;
    let total = match groups.iter().map(|(_, roots)| roots.len()).sum() {
        0 => "no root specs".to_owned(),
        count => counted(count, "root spec"),
    };
    status!("In environment {} ({total})", environment.name()?);
    for (name, roots) in groups.iter().filter(|(_, roots)| !roots.is_empty()) {
        if groups.len() > 1 {
            heading("root specs", name);
        }
        print_group(roots, args.lengths.length())?;
    }
    if !included.is_empty() {
        status!("Included specs");
        print_group(&included, args.lengths.length())?;
    }
    Ok(())
}

fn print_group(roots: &[Requested], hash_length: Option<usize>) -> Result<()> {
    let format = Format::parse("{fullname}{@version}{variants} {compiler_flags}{/abstract_hash}")?;
    let mut lines = Vec::new();
    for root in roots {
        let mut line = root.status.mark(output::color()) + " ";
        if let Some(length) = hash_length {
            let hash = format!("{:-<length$.length$}", root.hash.unwrap_or_default());
            line += &format!("{} ", paint(DIM, hash));
        }
        lines.push(line + &format.render_request(root.spec, &format_context())?);
    }
    output::columns(&lines, 0);
    outln!();
    Ok(())
}

/// Prints the externals of the configuration as they are written there.
pub(super) fn print_externals(args: &Args, queries: &[Spec], workspace: &Workspace) -> Result<()> {
    let format = Format::parse(&args.line_format())?;
    let externals = query::configured_externals(workspace, queries)?;
    if externals.is_empty() && !queries.is_empty() {
        bail!(
            "no configured external matches `{}`",
            args.specs.specs.join(" ")
        );
    }
    let mut lines = Vec::new();
    for external in externals {
        let mut line = format.render_request(&external.spec, &format_context())?;
        if let Some(prefix) = external.prefix.as_ref().filter(|_| args.paths) {
            line += &format!("  {}", prefix.display());
        }
        lines.push(line);
    }
    output::columns(&lines, 0);
    Ok(())
}
