//! Judging the lines of a script by the parser that would get them.

use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ErrorKind};
use spkg_core::migrate::scripts::{Kind, UNKNOWN, uses_in};
use spkg_core::migrate::{Finding, Subject, Verdict};
use spkg_core::words::counted;
use spkg_core::{Result, Workspace, script};

const PYTHON_REMEDY: &str = "use `spack python`, with what `spkg python --help` lists";

/// A finding for each line that would not work, and one for the rest.
pub(super) fn check(file: &Path, workspace: &Workspace) -> Result<Vec<Finding>> {
    let text = String::from_utf8_lossy(&fs_err::read(file)?).into_owned();
    let first_line = text.lines().next().unwrap_or_default();
    let is_python = file.extension().is_some_and(|it| it == "py")
        || (first_line.starts_with("#!") && first_line.contains("python"));
    let finding = |verdict, text: String, remedies: Vec<String>| Finding {
        subject: Subject::Script,
        verdict,
        text: format!("{}{text}", file.display()),
        remedies,
    };
    let fails = |line: usize, reason: &str, remedy: &str| {
        let text = format!(":{line}: {reason}");
        finding(Verdict::Fails, text, vec![remedy.to_owned()])
    };
    if is_python {
        let missing = match script::missing_imports(workspace, file) {
            Ok(missing) => missing,
            Err(error) => {
                return Ok(vec![finding(
                    Verdict::Fails,
                    format!(": {error:#}"),
                    vec![],
                )]);
            }
        };
        let lacks = |(line, name): &(usize, String)| {
            fails(*line, &format!("spkg lacks `{name}`"), PYTHON_REMEDY)
        };
        return Ok(match missing.is_empty() {
            true => vec![finding(Verdict::Works, ": its imports work".into(), vec![])],
            false => missing.iter().map(lacks).collect(),
        });
    }
    let (mut findings, mut accepted, mut open) = (Vec::new(), 0, 0);
    for found in uses_in(&text) {
        match &found.kind {
            Kind::Clone => findings.push(fails(
                found.line,
                "this clones the real Spack",
                "run `spkg migrate shim DIR` in its place",
            )),
            Kind::Source => findings.push(fails(
                found.line,
                "a shim does not have Spack's source under lib/spack",
                PYTHON_REMEDY,
            )),
            Kind::Command(arguments) => match judge(arguments) {
                Judged::Accepted => accepted += 1,
                Judged::Open => open += 1,
                Judged::Refused(reason, remedy) => {
                    findings.push(fails(found.line, &reason, &remedy));
                }
            },
        }
    }
    let mut summary = format!(": accepted {}", counted(accepted, "command"));
    if open > 0 {
        summary += &format!(", and cannot judge {open} without the values of variables");
    }
    findings.push(finding(Verdict::Works, summary, Vec::new()));
    Ok(findings)
}

enum Judged {
    Accepted,
    /// It depends on what the variables hold.
    Open,
    /// The reason, and the remedy.
    Refused(String, String),
}

fn judge(arguments: &[String]) -> Judged {
    let is_known = |word: &&String| !word.chars().all(|c| c == UNKNOWN);
    let parse = |words: Vec<&String>| {
        let words = words.into_iter().map(OsString::from);
        let line = Vec::from_iter(["spack".into()].into_iter().chain(words));
        crate::arguments::parse(&line).err()
    };
    let Some(error) = parse(arguments.iter().collect()).filter(|it| it.use_stderr()) else {
        return Judged::Accepted;
    };
    // A variable may be empty, or hold options or a number.
    let has_variables = arguments.iter().any(|word| word.contains(UNKNOWN));
    if has_variables && parse(arguments.iter().filter(is_known).collect()).is_none() {
        return Judged::Accepted;
    }
    let with_numbers: Vec<_> = arguments
        .iter()
        .map(|it| it.replace(UNKNOWN, "1"))
        .collect();
    if has_variables && parse(with_numbers.iter().collect()).is_none() {
        return Judged::Accepted;
    }
    let message = error.render().to_string();
    let lines = message.lines().take_while(|line| !line.is_empty());
    let reason = lines.map(str::trim).collect::<Vec<_>>().join(" ");
    let is_unknown_word = matches!(
        error.kind(),
        ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand
    );
    if has_variables && (!is_unknown_word || reason.contains(UNKNOWN)) {
        return Judged::Open;
    }
    let advice = error.get(ContextKind::Suggested).map(ToString::to_string);
    let remedy = match advice.filter(|_| error.kind() == ErrorKind::InvalidSubcommand) {
        Some(advice) => advice,
        None => "add `--help` to the command to see what spkg takes".to_owned(),
    };
    Judged::Refused(reason.trim_start_matches("error: ").to_owned(), remedy)
}
