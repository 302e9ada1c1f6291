//! In every crate, the Rust modules of one folder do not import each other in circles.
//!
//! A module counts with all that is below it, and a name counts for the module that defines it,
//! whichever re-exports it. Unit tests may import anything.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;
use std::path::Path;

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use spkg_host::tree::Walk;

/// The segments of a path. A module goes by its path from the crate's root.
type Segments<'a> = Vec<&'a str>;
type Tokens<'a> = Peekable<std::vec::IntoIter<&'a str>>;

const DEFINERS: [&str; 7] = ["struct", "enum", "trait", "type", "fn", "const", "static"];
/// Ends the search where modules import each other's names with `*`.
const MOST_REEXPORTS: usize = 6;

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphanumeric() || first == '_')
}

/// The length of the comment, string or character that `text` starts with.
fn prose_length(text: &str) -> Option<usize> {
    let through = |start: usize, end: &str| Some(start + text[start..].find(end)? + end.len());
    let raw = ["r", "br"].iter().find_map(|mark| text.strip_prefix(mark));
    if let Some(raw) = raw.filter(|raw| raw.trim_start_matches('#').starts_with('"')) {
        let hashes = &raw[..raw.find('"')?];
        let start = text.len() - raw.len() + hashes.len() + 1;
        return through(start, &format!("\"{hashes}"));
    }
    let mut characters = text.char_indices();
    match (characters.next()?.1, characters.clone().next()?.1) {
        ('/', '/') => through(2, "\n"),
        ('/', '*') => through(2, "*/"),
        ('\'', '\\') => through(3, "'"),
        ('\'', _) => characters
            .nth(1)
            .filter(|end| end.1 == '\'')
            .map(|end| end.0 + 1),
        ('"', _) => loop {
            match characters.next()? {
                (_, '\\') => drop(characters.next()),
                (end, '"') => return Some(end + 1),
                _ => {}
            }
        },
        _ => None,
    }
}

/// The words and punctuation of the code, up to its unit tests.
fn tokens(source: &str) -> Tokens<'_> {
    let (mut rest, mut tokens) = (source.trim_start(), Vec::new());
    while !rest.is_empty() && !rest.starts_with("#[cfg(test)]\nmod tests {") {
        let length = prose_length(rest).unwrap_or_else(|| {
            let word = rest.find(|next: char| !next.is_alphanumeric() && next != '_');
            let length = match word.unwrap_or(rest.len()) {
                0 if rest.starts_with("::") => 2,
                0 => rest.chars().next().unwrap().len_utf8(),
                length => length,
            };
            tokens.push(&rest[..length]);
            length
        });
        rest = rest[length..].trim_start();
    }
    tokens.into_iter().peekable()
}

#[derive(Default)]
struct Module<'a> {
    defined: BTreeSet<&'a str>,
    /// Each name that a `use` brings in, which may be `*`, and its path.
    imports: Vec<(&'a str, Segments<'a>)>,
    /// The paths in the rest of the code.
    mentions: BTreeSet<Segments<'a>>,
}

impl<'a> Module<'a> {
    fn parse(source: &'a str) -> Self {
        let (mut module, mut tokens, mut depth) = (Self::default(), tokens(source), 0);
        while let Some(token) = tokens.next() {
            match token {
                "{" => depth += 1,
                "}" => depth -= 1,
                "use" => module.import(Vec::new(), &mut tokens),
                _ if depth == 0 && DEFINERS.contains(&token) => {
                    module.defined.extend(tokens.peek());
                }
                _ if is_word(token) => {
                    let mut path = vec![token];
                    while tokens.next_if_eq(&"::").is_some() {
                        path.extend(tokens.next_if(|next| is_word(next)));
                    }
                    if path.len() > 1 || token.starts_with(char::is_uppercase) {
                        module.mentions.insert(path);
                    }
                }
                _ => {}
            }
        }
        module
    }

    /// Reads one tree of a `use`, whose paths all start with `path`.
    fn import(&mut self, mut path: Segments<'a>, tokens: &mut Tokens<'a>) {
        let mut name = None;
        while let Some(token) = tokens.next_if(|next| ![",", "}", ";"].contains(next)) {
            match token {
                "{" => loop {
                    self.import(path.clone(), tokens);
                    if tokens.next() != Some(",") {
                        return;
                    }
                },
                "as" => name = tokens.next(),
                "*" => name = Some(token),
                "self" => name = path.last().copied(),
                "::" => {}
                _ => {
                    name = Some(token);
                    path.push(token);
                }
            }
        }
        self.imports.extend(name.map(|name| (name, path)));
    }
}

struct Crate<'a>(BTreeMap<Segments<'a>, Module<'a>>);

impl<'a> Crate<'a> {
    /// `files` has the text of each file, by its path below `src`.
    fn parse(files: &'a [(String, String)]) -> Self {
        let modules = files.iter().map(|(file, source)| {
            let mut path: Segments = file.trim_end_matches(".rs").split('/').collect();
            path.pop_if(|last| ["mod", "lib", "main"].contains(last));
            (path, Module::parse(source))
        });
        Self(modules.collect())
    }

    /// The module of this crate that defines what `path` means in the module `at`.
    fn home(&self, at: &[&'a str], path: &[&'a str], steps: usize) -> Option<Segments<'a>> {
        let module = self.0.get(at)?;
        let Some((&first, rest)) = path.split_first() else {
            return Some(at.to_vec());
        };
        let child = [at, &[first]].concat();
        match first {
            "crate" => self.home(&[], rest, steps),
            "super" => self.home(at.split_last()?.1, rest, steps),
            "self" => self.home(at, rest, steps),
            _ if self.0.contains_key(&child) => self.home(&child, rest, steps),
            _ if module.defined.contains(first) => Some(at.to_vec()),
            _ => module.imports.iter().find_map(|(name, start)| {
                let steps = steps.checked_sub(1)?;
                match *name {
                    "*" => self.home(&self.home(at, start, steps.min(1))?, path, steps),
                    name if name == first => self.home(at, &[start, rest].concat(), steps),
                    _ => None,
                }
            }),
        }
    }

    /// For each pair of modules of one folder, the names that the first takes from the second.
    fn imports_among_siblings(&self) -> BTreeMap<[String; 2], BTreeSet<&'a str>> {
        let mut found = BTreeMap::<_, BTreeSet<_>>::new();
        for (user, module) in &self.0 {
            let imported = module.imports.iter().map(|(_, path)| path);
            for path in imported.chain(&module.mentions) {
                let home = self.home(user, path, MOST_REEXPORTS).unwrap_or_default();
                if let Some(fork) = user.iter().zip(&home).position(|(a, b)| a != b) {
                    let pair = [user, &home].map(|module| module[..=fork].join("::"));
                    let name = path
                        .iter()
                        .find(|name| name.starts_with(char::is_uppercase));
                    found.entry(pair).or_default().extend(name.or(path.last()));
                }
            }
        }
        found
    }

    /// One line for each import that is part of a circle.
    fn circles(&self) -> String {
        let imports = self.imports_among_siblings();
        let mut graph = DiGraph::new();
        let names: BTreeSet<_> = imports.keys().flatten().collect();
        let nodes: BTreeMap<_, _> = names.iter().map(|&it| (it, graph.add_node(()))).collect();
        for [user, home] in imports.keys() {
            graph.add_edge(nodes[user], nodes[home], ());
        }
        let mut lines = String::new();
        for circle in tarjan_scc(&graph) {
            for ([user, home], names) in &imports {
                if circle.contains(&nodes[user]) && circle.contains(&nodes[home]) {
                    let names = Vec::from_iter(names.iter().copied()).join(", ");
                    lines += &format!("{user} takes {names} from {home}\n");
                }
            }
        }
        lines
    }
}

fn sources(folder: &Path) -> Vec<(String, String)> {
    let entries = Walk::below(folder).map(Result::unwrap);
    let files = entries.filter(|entry| entry.path.extension().is_some_and(|it| it == "rs"));
    files
        .map(|entry| {
            let name = entry.relative_to(folder).display().to_string();
            (name, fs_err::read_to_string(&entry.path).unwrap())
        })
        .collect()
}

#[test]
fn no_modules_of_one_folder_import_each_other() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let folders = fs_err::read_dir(crates).unwrap();
    let mut folders: Vec<_> = folders.map(|entry| entry.unwrap().path()).collect();
    folders.push(crates.with_file_name("solver-tests"));
    let mut faults = String::new();
    for folder in folders {
        let circles = Crate::parse(&sources(&folder.join("src"))).circles();
        if !circles.is_empty() {
            faults += &format!("In {}:\n{circles}", folder.display());
        }
    }
    assert!(
        faults.is_empty(),
        "Move what these share to a module below them.\n{faults}"
    );
}

fn circles_in(files: &[(&str, &str)]) -> String {
    let files = files.iter().map(|&(name, text)| (name.into(), text.into()));
    Crate::parse(&files.collect::<Vec<_>>()).circles()
}

#[test]
fn a_circle_is_found_through_reexports_folders_and_full_paths() {
    let circles = circles_in(&[
        ("lib.rs", "pub use a::*; pub use b::{Inner as B};"),
        ("a.rs", "use crate::{B, Other}; pub struct A;"),
        ("b/mod.rs", "pub use self::inner::Inner;"),
        (
            "b/inner.rs",
            "pub enum Inner {} fn f() { g('\"', super::super::c::run()) }",
        ),
        ("c.rs", "use super::*; pub fn run() -> A {}"),
    ]);
    assert_eq!(
        circles,
        "a takes B from b\nb takes run from c\nc takes A from a\n"
    );
}

#[test]
fn parents_comments_strings_and_unit_tests_close_no_circle() {
    let low = "use crate::Shared; // crate::high::run\n\
               fn f() { g(\"\\\" crate::high::run\", r#\"\" crate::high::run\"#) }\n\
               #[cfg(test)]\nmod tests { use crate::high::run; }";
    let circles = circles_in(&[
        ("lib.rs", "pub use high::run; pub struct Shared;"),
        ("high.rs", "use crate::{Shared, low}; pub fn run() {}"),
        ("low.rs", low),
    ]);
    assert_eq!(circles, "");
}
