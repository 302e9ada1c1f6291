//! Judging whether a script that was written for Spack would work with spkg.

use std::path::Path;

use super::check::{Finding, Subject, Verdict};
use super::scripts::{Kind, UNKNOWN, uses_in};
use crate::words::counted;
use crate::{Result, Workspace, script};

const PYTHON_REMEDY: &str = "use `spack python`, with what `spkg python --help` lists";
const USUAL_REMEDY: &str = "add `--help` to the command to see what spkg takes";

/// Tells what the program that is to replace Spack makes of some arguments, without running them.
pub type Parser<'a> = &'a dyn Fn(&[String]) -> Reply;

/// What a [`Parser`] says.
#[derive(Debug, PartialEq, Eq)]
pub enum Reply {
    Accepted,
    /// They ask for help or for the version.
    Help,
    Refused {
        reason: String,
        /// Whether the reason is a command or an option that does not exist.
        is_unknown_word: bool,
        /// What serves in place of an unknown command.
        advice: Option<String>,
    },
}

enum Judged {
    Accepted,
    /// It depends on what the variables hold.
    Open,
    /// The reason, and the remedy.
    Refused(String, String),
}

/// A finding for each line that would not work, and one for the rest.
pub fn check_script(workspace: &Workspace, file: &Path, parse: Parser) -> Result<Vec<Finding>> {
    let text = String::from_utf8_lossy(&fs_err::read(file)?).into_owned();
    let first_line = text.lines().next().unwrap_or_default();
    let is_python = file.extension().is_some_and(|it| it == "py")
        || (first_line.starts_with("#!") && first_line.contains("python"));
    Ok(match is_python {
        true => check_imports(workspace, file),
        false => check_commands(file, &text, parse),
    })
}

fn check_imports(workspace: &Workspace, file: &Path) -> Vec<Finding> {
    let lacks = |(line, name): (usize, String)| {
        of_line(file, line, &format!("spkg lacks `{name}`"), PYTHON_REMEDY)
    };
    match script::missing_imports(workspace, file) {
        Ok(missing) if !missing.is_empty() => missing.into_iter().map(lacks).collect(),
        Ok(_) => vec![of_file(file, Verdict::Works, "its imports work")],
        Err(error) => vec![of_file(file, Verdict::Fails, &format!("{error:#}"))],
    }
}

fn check_commands(file: &Path, text: &str, parse: Parser) -> Vec<Finding> {
    let (mut findings, mut accepted, mut open) = (Vec::new(), 0, 0);
    for found in uses_in(text) {
        let mut fails = |reason: &str, remedy: &str| {
            findings.push(of_line(file, found.line, reason, remedy));
        };
        match &found.kind {
            Kind::Clone => fails(
                "this clones the real Spack",
                "run `spkg migrate shim DIR` in its place",
            ),
            Kind::Source => fails(
                "a shim does not have Spack's source under lib/spack",
                PYTHON_REMEDY,
            ),
            Kind::Command(arguments) => match judge(arguments, parse) {
                Judged::Accepted => accepted += 1,
                Judged::Open => open += 1,
                Judged::Refused(reason, remedy) => fails(&reason, &remedy),
            },
        }
    }
    let mut summary = format!("accepted {}", counted(accepted, "command"));
    if open > 0 {
        summary += &format!(", and cannot judge {open} without the values of variables");
    }
    findings.push(of_file(file, Verdict::Works, &summary));
    findings
}

fn judge(arguments: &[String], parse: Parser) -> Judged {
    let Reply::Refused {
        reason,
        is_unknown_word,
        advice,
    } = parse(arguments)
    else {
        return Judged::Accepted;
    };
    if arguments.iter().any(|word| word.contains(UNKNOWN)) {
        // A variable may be empty, or hold options or a number.
        let mut without = arguments.to_vec();
        without.retain(|word| !word.chars().all(|c| c == UNKNOWN));
        let with_numbers = Vec::from_iter(arguments.iter().map(|it| it.replace(UNKNOWN, "1")));
        if parse(&without) == Reply::Accepted || parse(&with_numbers) == Reply::Accepted {
            return Judged::Accepted;
        }
        if !is_unknown_word || reason.contains(UNKNOWN) {
            return Judged::Open;
        }
    }
    Judged::Refused(reason, advice.unwrap_or_else(|| USUAL_REMEDY.to_owned()))
}

fn of_file(file: &Path, verdict: Verdict, text: &str) -> Finding {
    Finding {
        subject: Subject::Script,
        verdict,
        text: format!("{}: {text}", file.display()),
        remedies: Vec::new(),
    }
}

fn of_line(file: &Path, line: usize, reason: &str, remedy: &str) -> Finding {
    Finding {
        subject: Subject::Script,
        verdict: Verdict::Fails,
        text: format!("{}:{line}: {reason}", file.display()),
        remedies: vec![remedy.to_owned()],
    }
}
