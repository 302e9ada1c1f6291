//! Prints a plan: the order, and all that is known of each build before its dependencies exist.

use spkg_core::Result;
use spkg_core::install::{Action, Preview, PreviewedStep};
use spkg_fetch::Sources;
use spkg_python::build::Description;
use spkg_shell::{Shell, Variables};

use crate::output::{BOLD, DIM, paint};

pub(super) fn print(preview: Preview) -> Result<()> {
    for (spec, prefix) in &preview.present {
        let state = if spec.is_external() {
            "external "
        } else {
            "installed"
        };
        outln!(
            "{} {} {}",
            paint(DIM, state),
            spec.label(),
            prefix.display()
        );
    }
    for (number, previewed) in (1..).zip(&preview.steps) {
        let PreviewedStep { step, after, .. } = previewed;
        let verb = match step.action {
            Action::Build => "build",
            Action::Unpack => "unpack",
            Action::Rewire => "rewire",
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
        field("prefix", [previewed.prefix.display().to_string()]);
        field("copy of", step.source.as_ref().map(|it| it.label()));
        field("after", (!after.is_empty()).then(|| after.join(", ")));
        field("develop", step.spec.dev_path().map(str::to_owned));
        if let Some((sources, description)) = &previewed.build {
            print_sources(sources);
            print_description(description);
        }
    }
    preview.verdict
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
