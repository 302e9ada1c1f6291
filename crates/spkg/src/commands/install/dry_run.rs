//! Prints a plan: the order, and all that is known of each build before its dependencies exist.

use spkg_build::{Action, BuildOptions, Plan, Step, check_externals, check_recipes, sources_of};
use spkg_core::Result;
use spkg_fetch::Sources;
use spkg_recipe::build::Description;
use spkg_shell::{Shell, Variables};

use super::Install;
use crate::output::{BOLD, DIM, paint};

pub(super) fn print(install: &Install, plan: &Plan, options: &BuildOptions) -> Result<()> {
    let workspace = install.workspace;
    let installs = workspace.store()?.installs()?;
    for (spec, _) in &plan.present {
        let state = if spec.is_external() {
            "external "
        } else {
            "installed"
        };
        outln!(
            "{} {} {}",
            paint(DIM, state),
            spec.label(),
            installs.prefix(spec)?.display()
        );
    }
    let steps: Vec<&Step> = plan
        .order()
        .into_iter()
        .map(|index| &plan.steps[index])
        .collect();
    let builds: Vec<&Step> = steps
        .iter()
        .copied()
        .filter(|step| step.action == Action::Build)
        .collect();
    let mut details = Vec::new();
    if !builds.is_empty() {
        let sources = sources_of(workspace.recipes()?, builds.iter().map(|step| &step.spec))?;
        let builder = workspace.builder(options, sources, install.jobs()?)?;
        for (step, description) in builds.iter().zip(builder.describe(&builds)?) {
            details.push((
                builder.sources.get(&step.spec).cloned().unwrap_or_default(),
                description,
            ));
        }
    }
    let mut details = details.iter();
    for (number, step) in (1..).zip(steps) {
        let verb = match step.action {
            Action::Build => "build",
            Action::Unpack => "unpack",
            Action::Fake => "fake",
        };
        let again = if step.overwrite { " again" } else { "" };
        outln!(
            "\n{}",
            paint(
                BOLD,
                format_args!("{number}. {verb} {}{again}", step.spec.label())
            )
        );
        field(
            "prefix",
            [installs.prefix(&step.spec)?.display().to_string()],
        );
        let needs: Vec<&str> = step
            .needs
            .iter()
            .map(|&need| plan.steps[need].spec.name.as_str())
            .collect();
        field(
            "after",
            Some(needs.join(", ")).filter(|_| !needs.is_empty()),
        );
        field("develop", step.spec.dev_path().map(str::to_owned));
        if step.action == Action::Build
            && let Some((sources, description)) = details.next()
        {
            print_sources(sources);
            print_description(description);
        }
    }
    if !builds.is_empty() {
        // What would stop the install is part of the answer.
        check_externals(plan, workspace.recipes()?)?;
        if !options.allow_changed_recipes {
            check_recipes(plan, workspace.recipes()?)?;
        }
    }
    Ok(())
}

fn print_sources(sources: &Sources) {
    let shown = |source: &spkg_fetch::Source| match source {
        _ if !source.is_verifiable() => format!("{source} (cannot be verified)"),
        spkg_fetch::Source::Url(file) => format!(
            "{source} (checksum {})",
            file.checksum.as_deref().unwrap_or_default()
        ),
        _ => source.to_string(),
    };
    field("source", sources.main.iter().map(shown));
    field(
        "resources",
        sources
            .resources
            .iter()
            .map(|resource| format!("{}: {}", resource.name, shown(&resource.source))),
    );
    field(
        "patches",
        sources
            .patches
            .iter()
            .map(|patch| format!("{} (sha256 {})", patch.location, patch.sha256)),
    );
}

fn print_description(description: &Description) {
    field(
        "phases",
        [format!(
            "{} ({})",
            description.phases.join(", "),
            description.build_system
        )],
    );
    let arguments = description
        .standard_arguments
        .iter()
        .chain(description.arguments.iter().flatten());
    field(
        "arguments",
        arguments.map(|argument| Shell::Sh.quote(argument)),
    );
    // Starting from nothing shows what the recipes add, and none of the user's own values.
    let mut variables = Variables::new();
    description.environment.apply(&mut variables);
    field(
        "environment",
        variables
            .iter()
            .map(|(name, value)| format!("{name}={}", Shell::Sh.quote(value))),
    );
    field(
        "not yet known",
        description.unknown.iter().map(ToString::to_string),
    );
}

fn field(name: &str, values: impl IntoIterator<Item = String>) {
    let mut label = format!("{name}:");
    for value in values {
        outln!("   {:15}{value}", std::mem::take(&mut label));
    }
}
