//! Turns what recipes write in `license` into valid SPDX expressions.
//!
//! A name that is not on SPDX's list, such as `BSD` or `custom`, becomes a `LicenseRef-`. Guessing
//! which licence it means would make a legal claim that the recipe does not make.

use std::collections::BTreeMap;

use ::spdx::identifiers::{EXCEPTIONS, LICENSES};
use ::spdx::{Expression, ParseMode};

const OWN: &str = "LicenseRef-";
const VALID: ParseMode = ParseMode {
    allow_deprecated: true,
    allow_postfix_plus_on_gpl: true,
    ..ParseMode::STRICT
};

/// The `LicenseRef-` names that a document uses, each with the words that it stands for.
pub(super) type OwnLicenses = BTreeMap<String, String>;

/// One expression for a choice among the declarations, if there are any.
pub(super) fn expression(declared: &[String], own: &mut OwnLicenses) -> Option<String> {
    let texts = declared.iter().filter(|text| !text.trim().is_empty());
    let choices: Vec<String> = texts.map(|text| of_one(text, own)).collect();
    // `OR` binds least, so the choices need no brackets.
    (!choices.is_empty()).then(|| choices.join(" OR "))
}

fn of_one(text: &str, own: &mut OwnLicenses) -> String {
    let spaced = text.replace('(', " ( ").replace(')', " ) ");
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let is_syntax = |word: &str| ["(", ")", "AND", "OR", "WITH"].contains(&&*word.to_uppercase());
    let mut used = OwnLicenses::new();
    let terms = words.chunk_by(|a, b| !is_syntax(a) && !is_syntax(b));
    let spell = |term: &[&str]| match term.join(" ") {
        syntax if is_syntax(&syntax) => syntax.to_uppercase(),
        name => listed(&name).unwrap_or_else(|| reference(&name, &mut used)),
    };
    let spelt = Vec::from_iter(terms.map(spell)).join(" ");
    if Expression::parse_mode(&spelt, VALID).is_err() {
        return reference(text, own);
    }
    own.extend(used);
    spelt.replace("( ", "(").replace(" )", ")")
}

/// The list's own spelling of a name. SPDX compares names without regard to case.
fn listed(name: &str) -> Option<String> {
    let licenses = LICENSES.iter().map(|license| license.name);
    let mut names = licenses.chain(EXCEPTIONS.iter().map(|exception| exception.name));
    let found = names.find(|it| it.eq_ignore_ascii_case(name) && *it != "NOASSERTION");
    found.map(str::to_owned)
}

fn reference(words: &str, own: &mut OwnLicenses) -> String {
    let name = words.strip_prefix(OWN).unwrap_or(words);
    let name = format!("{OWN}{}", identifier(&name.replace('+', "-plus")));
    own.insert(name.clone(), words.to_owned());
    name
}

/// Text with only the characters that SPDX allows in an identifier.
pub(super) fn identifier(text: &str) -> String {
    text.replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_become_valid_without_a_guess() {
        for (declared, expected) in [
            ("APACHE-2.0 or mit", "Apache-2.0 OR MIT"),
            (
                "MIT AND ( GPL-2.0 OR BSD )",
                "MIT AND (GPL-2.0 OR LicenseRef-BSD)",
            ),
            (
                "Apache-2.0 WITH LLVM-Exception",
                "Apache-2.0 WITH LLVM-exception",
            ),
            ("MIT WITH my-own", "LicenseRef-MIT-WITH-my-own"),
            ("3-Clause BSD", "LicenseRef-3-Clause-BSD"),
            ("LicenseRef-Site", "LicenseRef-Site"),
            ("MIT OR", "LicenseRef-MIT-OR"),
        ] {
            let mut own = OwnLicenses::new();
            assert_eq!(of_one(declared, &mut own), expected);
            assert_eq!(own.len(), expected.matches(OWN).count());
        }
    }
}
