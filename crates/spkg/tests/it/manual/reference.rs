//! docs/reference, which `just docs` writes.

use std::collections::BTreeSet;

use regex_lite::Regex;
use spkg_config::{Section, settings_of};

use super::{checkout, files_in};
use crate::harness::TestContext;

const NOTICE: &str = "<!-- `just docs` writes this page from the code. Do not edit it. -->";

fn check_or_update(name: &str, text: &str) {
    let page = checkout().join("docs/reference").join(name);
    if std::env::var_os("SPKG_UPDATE_DOCS").is_some() {
        fs_err::write(&page, text).unwrap();
    }
    let is_current = fs_err::read_to_string(&page).unwrap() == text;
    assert!(is_current, "{name} is out of date; run `just docs`");
}

/// Adds the help of a command, and of each one below it.
fn add_help(context: &TestContext, words: &str, page: &mut String) {
    let help = context.ok(&format!("{words} --help"));
    let level = if words.matches(' ').count() > 1 {
        "###"
    } else {
        "##"
    };
    let lines: Vec<_> = help.lines().map(str::trim_end).collect();
    *page += &format!(
        "\n{level} spkg{words}\n\n```text\n{}\n```\n",
        lines.join("\n")
    );
    let listing = lines
        .iter()
        .skip_while(|line| **line != "Commands:")
        .skip(1);
    for line in listing.take_while(|line| !line.is_empty()) {
        // The rest of a long summary is indented further, and so gives an empty name.
        match line[2..].split(' ').next().unwrap() {
            "" | "help" => {}
            name => add_help(context, &format!("{words} {name}"), page),
        }
    }
}

#[test]
fn commands() {
    let mut page = format!(
        "{NOTICE}\n\n# Command reference\n\n\
         This is what `--help` prints for each command. [Commands](../commands.md) explains exit statuses and\n\
         output, and the [index](../README.md) leads to the page on each topic.\n"
    );
    add_help(&TestContext::new(), "", &mut page);
    check_or_update("commands.md", &page);
}

/// This reads the page, which the test above keeps true to the program.
#[test]
fn every_argument_has_a_line_of_help() {
    let page = fs_err::read_to_string(checkout().join("docs/reference/commands.md")).unwrap();
    // An argument's help follows it after two spaces, or deeply indented on the next line.
    let argument =
        Regex::new(r"(?m)^(?:  [-<\[]|      --)\S+(?: \S+)*(?:  +|\n {8,})?(.*)").unwrap();
    let is_bare = |help: &str| help.is_empty() || help.starts_with('[');
    let arguments: Vec<_> = argument.captures_iter(&page).collect();
    let bare = arguments.iter().filter(|found| is_bare(&found[1]));
    assert!(arguments.len() > 500, "the page has another layout");
    let bare: Vec<_> = bare.map(|found| found[0].to_owned()).collect();
    assert!(bare.is_empty(), "these have no help: {bare:?}");
}

#[test]
fn settings() {
    let mut page = format!(
        "{NOTICE}\n\n# Settings reference\n\n\
         These are the keys that each section of the configuration may hold, and the defaults that are built in.\n\
         [Configuration](../configuration.md) explains where to put them and what they mean. In a key, `NAME` stands for\n\
         a name that you choose, and `[]` for each item of a list.\n"
    );
    for section in Section::ALL {
        page += &format!("\n## {section}\n\n| Key | Value |\n| --- | --- |\n");
        for setting in settings_of(section.to_owned()) {
            let ignored = setting
                .ignored_because
                .map(|why| format!("no effect: {why}"));
            page += &format!(
                "| `{}` | {} |\n",
                setting.path,
                ignored.unwrap_or(setting.form)
            );
        }
        let defaults = checkout().join(format!("crates/spkg-config/defaults/{section}.yaml"));
        if defaults.exists() {
            let yaml = fs_err::read_to_string(defaults).unwrap();
            page += &format!("\nThe defaults are:\n\n```yaml\n{yaml}```\n");
        }
    }
    check_or_update("settings.md", &page);
}

/// The meanings are written by hand, but the names must be those in the code.
#[test]
fn variables() {
    let names_in = |text: &str, quote: char| -> BTreeSet<String> {
        let name = Regex::new(&format!("{quote}((?:SPKG|SPACK|XDG)_[A-Z_]*[A-Z]){quote}")).unwrap();
        name.captures_iter(text)
            .map(|it| it[1].to_owned())
            .collect()
    };
    let mut in_code = BTreeSet::new();
    for entry in fs_err::read_dir(checkout().join("crates")).unwrap() {
        let folder = entry.unwrap().path();
        if !folder.ends_with("spkg-dev") && !folder.ends_with("spkg-test") {
            for file in files_in(&folder.join("src"), "rs") {
                in_code.extend(names_in(&fs_err::read_to_string(file).unwrap(), '"'));
            }
        }
    }
    let python = files_in(&checkout().join("crates/spkg-python/python"), "py");
    for file in python {
        let names = names_in(&fs_err::read_to_string(file).unwrap(), '"');
        in_code.extend(names.into_iter().filter(|name| name.starts_with("SPKG_")));
    }
    // Build scripts hand these to the compiler.
    in_code.retain(|name| !name.ends_with("_FINGERPRINT"));
    let page = fs_err::read_to_string(checkout().join("docs/reference/variables.md")).unwrap();
    let on_page = names_in(&page, '`');
    let differing: Vec<_> = in_code.symmetric_difference(&on_page).collect();
    assert!(
        differing.is_empty(),
        "docs/reference/variables.md and the code differ in {differing:?}"
    );
}
