//! The parts of `find` that list what was asked for or declared, and not what is installed.

use spkg_core::words::counted;
use spkg_core::{Result, Workspace, bail, installed};
use spkg_env::{Environment, OutlinedRoot};
use spkg_spec::{Format, FormatContext, InstallStatus, Spec};
use spkg_store::Installs;

use super::Args;
use crate::listing::heading;
use crate::output::{self, DIM, paint};

/// Prints the roots of each group, and then those of included environments.
pub(super) fn print_roots(
    args: &Args,
    environment: &Environment,
    installs: &Installs,
) -> Result<()> {
    let (groups, lockfile) = (environment.groups()?, environment.outline()?);
    let total = match groups.iter().map(|group| group.roots.len()).sum() {
        0 => "no root specs".to_owned(),
        count => counted(count, "root spec"),
    };
    status!("In environment {} ({total})", environment.name()?);
    let format = Format::parse("{fullname}{@version}{variants} {compiler_flags}{/abstract_hash}")?;
    let context = FormatContext {
        color: output::color(),
        ..FormatContext::default()
    };
    let print = |mut roots: Vec<(&Spec, Option<&OutlinedRoot>)>| -> Result<()> {
        roots.sort_by_cached_key(|(spec, _)| (spec.name.clone(), spec.to_string()));
        let mut lines = Vec::new();
        for (spec, locked) in roots {
            let record = locked.map(|root| installs.get(&root.hash)).transpose()?;
            let status = match record.flatten() {
                Some(install) => installed::status(installs, &install.spec),
                None if locked.is_some_and(|root| root.is_external) => InstallStatus::External,
                None => InstallStatus::Absent,
            };
            let hash = args.hash_length().map(|length| {
                let hash = locked.map_or("-".repeat(length), |root| {
                    format!("{:.length$}", root.hash.as_str())
                });
                format!("{} ", paint(DIM, hash))
            });
            let text = format.render_request(spec, &context)?;
            lines.push(format!(
                "{} {}{text}",
                status.mark(context.color),
                hash.unwrap_or_default()
            ));
        }
        output::columns(&lines, 0);
        outln!();
        Ok(())
    };
    for group in groups.iter().filter(|group| !group.roots.is_empty()) {
        if groups.len() > 1 {
            heading("root specs", &group.name);
        }
        let own = lockfile
            .roots
            .iter()
            .filter(|root| root.group == group.name);
        let locked: std::collections::HashMap<_, _> =
            own.map(|root| (root.spec.to_string(), root)).collect();
        print(
            group
                .roots
                .iter()
                .map(|root| (&root.value, locked.get(&root.to_string()).copied()))
                .collect(),
        )?;
    }
    if !lockfile.included_roots.is_empty() {
        status!("Included specs");
        let included = lockfile.included_roots.iter();
        print(included.map(|root| (&root.spec, Some(root))).collect())?;
    }
    Ok(())
}

/// Prints the externals of the configuration as they are written there.
pub(super) fn print_externals(args: &Args, queries: &[Spec], workspace: &Workspace) -> Result<()> {
    let format = Format::parse(&args.line_format())?;
    let context = FormatContext {
        color: output::color(),
        ..FormatContext::default()
    };
    let externals = spkg_core::query::configured_externals(workspace, queries)?;
    if externals.is_empty() && !queries.is_empty() {
        bail!(
            "no configured external matches `{}`",
            args.specs.specs.join(" ")
        );
    }
    let mut lines = Vec::new();
    for external in externals {
        let mut line = format.render_request(&external.spec, &context)?;
        if let Some(prefix) = external.prefix.as_ref().filter(|_| args.paths) {
            line += &format!("  {}", prefix.display());
        }
        lines.push(line);
    }
    output::columns(&lines, 0);
    Ok(())
}
