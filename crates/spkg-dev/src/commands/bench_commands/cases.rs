//! The list of what is timed, and of what is not.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use crate::isolated::output;

pub(super) const CASES: &str = include_str!("cases.tsv");
const UNTIMED: &str = include_str!("untimed.tsv");

/// A line of `cases.tsv`.
pub(super) struct Case<'a> {
    pub(super) is_repeatable: bool,
    pub(super) status: i32,
    pub(super) is_in_spack: bool,
    pub(super) must_finish: bool,
    pub(super) work: Work,
    pub(super) words: &'a str,
}

/// What a command's work depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Work {
    Flat,
    Linear,
    RealRecipes,
}

pub(super) fn parse(text: &str) -> Result<Vec<Case<'_>>> {
    let mut cases = Vec::new();
    for line in lines(text) {
        let [kind, tools, work, words] = line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("`{line}` does not have four fields");
        };
        cases.push(Case {
            is_repeatable: kind != "once",
            status: (kind == "fails").into(),
            is_in_spack: tools != "spkg",
            must_finish: tools == "whole",
            work: match work {
                "flat" => Work::Flat,
                "linear" => Work::Linear,
                "recipes" => Work::RealRecipes,
                _ => bail!("`{work}` is no kind of work"),
            },
            words,
        });
    }
    Ok(cases)
}

/// The commands of `spkg` that none of `cases` runs, each with the reason.
pub(super) fn untimed(spkg: &Path, cases: &[Case]) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for command in commands_below(spkg, "")? {
        if !cases.iter().any(|case| case.runs(&command)) {
            let mut reasons = lines(UNTIMED).filter_map(|line| line.split_once('\t'));
            let reason = reasons.find(|(name, _)| *name == command);
            let reason = reason.map_or("It has no line in `cases.tsv` yet.", |(_, reason)| reason);
            found.push(format!("`{command}`: {reason}"));
        }
    }
    Ok(found)
}

impl Case<'_> {
    /// Its name in the table.
    pub(super) fn label(&self) -> String {
        let note = match self.work {
            Work::RealRecipes => ", real recipes",
            _ if self.is_repeatable => "",
            _ => ", once",
        };
        format!("`{}`{note}", self.words.replace("HOME/", ""))
    }

    fn runs(&self, command: &str) -> bool {
        let skipped = match self.words.split(' ').next() {
            Some("-e" | "-D") => 2,
            first => usize::from(first.is_some_and(|word| word.contains('='))),
        };
        let mut words = self.words.split(' ').skip(skipped);
        command.split(' ').all(|word| words.next() == Some(word))
    }
}

/// The commands that have no subcommands, as `--help` lists them.
fn commands_below(spkg: &Path, parent: &str) -> Result<Vec<String>> {
    let words = parent.split_whitespace().chain(["--help"]);
    let help = output(Command::new(spkg).args(words))?;
    let Some((_, list)) = help.split_once("\nCommands:\n") else {
        return Ok(vec![parent.trim_start().to_owned()]);
    };
    let entries = list.lines().map_while(|line| line.strip_prefix("  "));
    let names = entries.filter_map(|entry| entry.split(' ').next());
    let mut commands = Vec::new();
    for name in names.filter(|name| !["", "help"].contains(name)) {
        commands.extend(commands_below(spkg, &format!("{parent} {name}"))?);
    }
    Ok(commands)
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.starts_with('#'))
}
