//! What the argument parser cannot do alone: aliases, and options that follow specs.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{ArgMatches, Command, CommandFactory, FromArgMatches, Parser};
use spkg_core::{Workspace, hints_in};

use crate::cli::{Cli, GlobalArgs};
use crate::failure;

/// Letters that no recipe uses as a variant, so that after a spec they can stay options.
const SAFE_LETTERS: [char; 3] = ['h', 'j', 'y'];

/// Commands and options that only Spack has, with what serves in their place.
const ONLY_IN_SPACK: &[(&[&str], &str)] = &[
    (&["ci verify-versions"], "use `spkg checksum --verify`"),
    (
        &["gpg sign"],
        "Spack has retired it, so use `gpg --detach-sign`",
    ),
    (
        &["gpg verify"],
        "Spack has retired it, so use `gpg --verify`",
    ),
    (
        &["repo migrate"],
        "it reads recipes of older formats as they are",
    ),
    (
        &["blame", "pkg", "show-version-updates"],
        "use `git` in the folder that `spkg location --repo` prints",
    ),
    (
        &["commands", "docs", "pydoc", "tutorial"],
        "see `spkg --help`",
    ),
    (
        &["license", "make-installer", "style", "unit-test"],
        "it serves Spack's own developers",
    ),
    (
        &["audit externals", "audit packages-https"],
        "use `spkg audit packages`",
    ),
    (
        &[
            "--module-dir",
            "cd -m",
            "location -m",
            "edit -c",
            "edit -d",
            "edit -m",
            "edit -t",
            "edit --command",
            "edit --docs",
            "edit --module",
            "edit --test",
            "url --extrapolation",
            "url -e",
        ],
        "it serves Spack's own developers",
    ),
    (&["--bat", "--pwsh"], "it does not run on Windows"),
    (
        &[
            "--cdash-build",
            "--cdash-buildstamp",
            "--cdash-site",
            "--cdash-track",
            "--cdash-upload-url",
            "--help-cdash",
        ],
        "use `--log-format junit`",
    ),
];

/// A command line whose command may be unknown.
#[derive(Parser)]
struct Open {
    #[command(flatten)]
    global: GlobalArgs,

    #[command(subcommand)]
    rest: Rest,
}

#[derive(clap::Subcommand)]
enum Rest {
    #[command(external_subcommand)]
    Words(Vec<OsString>),
}

/// Parses a whole command line, the program's name first.
pub(crate) fn parse(words: &[OsString]) -> Result<Cli, clap::Error> {
    Cli::from_arg_matches_mut(&mut matches(words)?)
}

/// What the parser makes of a whole command line.
pub(crate) fn matches(words: &[OsString]) -> Result<ArgMatches, clap::Error> {
    match matches_of_known_command(words) {
        Err(error) if error.kind() == ErrorKind::InvalidSubcommand => {
            matches_of_known_command(&expand_alias(words).ok_or_else(|| explained(error, words))?)
        }
        Err(error) if error.kind() == ErrorKind::UnknownArgument => Err(explained(error, words)),
        outcome => outcome,
    }
}

/// Prints what the parser says of the command line, or its help, and gives the status.
pub(crate) fn report(error: &clap::Error) -> ExitCode {
    if error.use_stderr() && error.to_string().contains("://") {
        // The parser quotes the arguments, and our own printing hides their passwords.
        errln!("{}", error.to_string().trim_end());
    } else {
        // A reader that has gone is no reason for another status.
        let _ = error.print();
    }
    failure::print_parts(Vec::new(), hints_in(error));
    ExitCode::from(if error.use_stderr() { 2 } else { 0 })
}

/// The parser's complaint about an unknown word, with advice if that is one of Spack's.
fn explained(mut error: clap::Error, words: &[OsString]) -> clap::Error {
    let name = error
        .get(ContextKind::InvalidSubcommand)
        .or(error.get(ContextKind::InvalidArg))
        .map(ToString::to_string);
    let name = name.unwrap_or_default();
    let is_meant = |entry: &&str| match entry.split_once(' ') {
        Some((command, last)) => last == name && words.iter().any(|word| word == command),
        None => *entry == name,
    };
    if let Some((_, advice)) = ONLY_IN_SPACK
        .iter()
        .find(|(names, _)| names.iter().any(is_meant))
    {
        let mut tip = format!("spkg lacks this part of Spack: {advice}");
        if crate::checkout::is_spack() {
            tip = crate::output::in_spack_words(&tip);
        }
        error.remove(ContextKind::SuggestedSubcommand);
        error.remove(ContextKind::SuggestedArg);
        error.insert(
            ContextKind::Suggested,
            ContextValue::StyledStrs(vec![tip.into()]),
        );
    }
    error
}

fn matches_of_known_command(words: &[OsString]) -> Result<ArgMatches, clap::Error> {
    // Describing every command would take a tenth of a short solve, so only help and errors do.
    let quick = matches_by(Cli::<crate::commands::Deferred>::command(), words);
    quick.or_else(|_| matches_by(<Cli>::command(), words))
}

fn matches_by(mut command: Command, words: &[OsString]) -> Result<ArgMatches, clap::Error> {
    let matches = command.try_get_matches_from_mut(words)?;
    match hoist_options(&command, &matches, words) {
        Some(reordered) => command.try_get_matches_from_mut(reordered),
        None => Ok(matches),
    }
}

/// The command line with its command replaced by what `config:aliases` says.
fn expand_alias(words: &[OsString]) -> Option<Vec<OsString>> {
    let Open {
        global,
        rest: Rest::Words(rest),
    } = Open::try_parse_from(words).ok()?;
    let workspace = Workspace::new(
        global.options(),
        std::sync::Arc::new(spkg_console::Terminal),
    );
    let aliases = &workspace.config().ok()?.settings().ok()?.aliases;
    let (name, arguments) = rest.split_first()?;
    let (_, meaning) = aliases.iter().find(|(alias, _)| name == alias.as_str())?;
    let meaning = shlex::split(meaning)?.into_iter().map(OsString::from);
    let before = words[..words.len() - rest.len()].iter().cloned();
    Some(
        before
            .chain(meaning)
            .chain(arguments.iter().cloned())
            .collect(),
    )
}

/// Specs take all the words that are left, since `-mpi` is a variant. This moves the command's own
/// options out of them, as in `install hdf5 --fake`; `None` if there are none.
fn hoist_options(
    mut command: &Command,
    mut matches: &ArgMatches,
    words: &[OsString],
) -> Option<Vec<OsString>> {
    while let Some((name, below)) = matches.subcommand() {
        (command, matches) = (command.find_subcommand(name)?, below);
    }
    command
        .get_positionals()
        .find(|arg| arg.get_id() == "specs" && arg.is_trailing_var_arg_set())?;
    let (head, tail) = words.split_at(words.len().checked_sub(matches.get_raw("specs")?.len())?);
    if head.last()? == "--" {
        return None;
    }
    let (mut reordered, mut specs) = (head.to_vec(), Vec::new());
    let mut tail = tail.iter().cloned();
    while let Some(word) = tail.next() {
        match word.to_str().and_then(|word| values_after(command, word)) {
            Some(count) => reordered.extend([word].into_iter().chain(tail.by_ref().take(count))),
            None => specs.push(word),
        }
    }
    (reordered.len() > head.len()).then(|| [reordered, specs].concat())
}

/// If `word` is an option of the command, how many words after it are its value.
fn values_after(command: &Command, word: &str) -> Option<usize> {
    let mut options = command.get_arguments();
    let (option, has_value) = if let Some(long) = word.strip_prefix("--") {
        let name = long.split('=').next();
        (
            options.find(|option| option.get_long() == name)?,
            long.contains('='),
        )
    } else {
        let mut letters = word.strip_prefix('-')?.chars();
        let letter = letters
            .next()
            .filter(|letter| SAFE_LETTERS.contains(letter))?;
        let option = options.find(|option| option.get_short() == Some(letter))?;
        letters
            .clone()
            .all(|c| c.is_ascii_digit())
            .then_some((option, letters.next().is_some()))?
    };
    Some(usize::from(
        option.get_action().takes_values() && !has_value,
    ))
}
