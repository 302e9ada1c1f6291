//! Completions, from the same description of the command line that the parser uses.

use clap::{Arg, Command, CommandFactory};
use spkg_config::Section;
use spkg_core::Workspace;

use crate::cli::Cli;

/// The words that could stand in place of the last one. With none, the shell offers files.
pub(super) fn candidates(mut words: Vec<String>, workspace: &Workspace) -> Vec<String> {
    if words.is_empty() {
        words = line_from_tcsh();
    }
    let typed = words.pop().unwrap_or_default();
    let mut root = <Cli>::command();
    root.build();
    let (mut command, mut awaiting, mut position) = (&root, None, 0);
    for word in &words {
        if awaiting.take().is_some() {
            continue;
        } else if word.starts_with('-') {
            awaiting = option(command, word).filter(|option| option.get_action().takes_values());
        } else if let Some(below) = command.find_subcommand(word) {
            (command, position) = (below, 0);
        } else {
            position += 1;
        }
    }
    let mut found = match awaiting {
        Some(option) => values(option, &typed, workspace),
        None if typed.starts_with('-') => {
            let shown = command
                .get_arguments()
                .filter(|option| !option.is_hide_set());
            shown
                .filter_map(|option| Some(format!("--{}", option.get_long()?)))
                .collect()
        }
        None => {
            let shown = command
                .get_subcommands()
                .filter(|below| !below.is_hide_set());
            let repeats = |arg: &&Arg| {
                arg.get_num_args()
                    .is_some_and(|count| count.max_values() > 1)
            };
            let positional = command.get_positionals().nth(position);
            let positional = positional.or(command.get_positionals().last().filter(repeats));
            let values = positional
                .map(|arg| values(arg, &typed, workspace))
                .unwrap_or_default();
            shown
                .map(|below| below.get_name().to_owned())
                .chain(values)
                .collect()
        }
    };
    found.retain(|word| word.starts_with(&typed));
    found
}

/// tcsh passes the line in a variable, with the command's name.
fn line_from_tcsh() -> Vec<String> {
    let line = std::env::var("COMMAND_LINE").unwrap_or_default();
    let mut words: Vec<_> = line.split_whitespace().skip(1).map(str::to_owned).collect();
    words.extend(line.ends_with(' ').then(String::new));
    words
}

fn option<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|option| {
        option
            .get_long()
            .is_some_and(|long| word.strip_prefix("--") == Some(long))
            || option
                .get_short()
                .is_some_and(|short| word == format!("-{short}"))
    })
}

/// What an argument takes, going by the name that the help gives its value.
fn values(arg: &Arg, typed: &str, workspace: &Workspace) -> Vec<String> {
    let name = arg.get_value_names().and_then(|names| names.first());
    let found = match name.map(|name| name.as_str()) {
        Some("ENV") => workspace.catalog().and_then(|catalog| Ok(catalog.names()?)),
        Some("SECTION") => Ok(Section::names().map(str::to_owned).collect()),
        Some("SCOPE") => workspace
            .config()
            .map(|config| config.scopes().map(|s| s.name.clone()).collect()),
        Some("SPEC" | "SPECS" | "PACKAGE" | "PACKAGES") => packages(typed, workspace),
        _ => Ok(arg
            .get_possible_values()
            .iter()
            .map(|value| value.get_name().to_owned())
            .collect()),
    };
    // A prompt is no place for an error; the command will report it.
    found.unwrap_or_default()
}

fn packages(typed: &str, workspace: &Workspace) -> spkg_core::Result<Vec<String>> {
    let sigil = &typed[..typed.len() - typed.trim_start_matches(['^', '%']).len()];
    let names = workspace.recipes()?.names();
    Ok(names.iter().map(|name| format!("{sigil}{name}")).collect())
}
