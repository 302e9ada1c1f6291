//! Puts a random scenario through every check, and shortens one that fails.

use std::path::Path;

use anyhow::{Result, ensure};
use spkg_config::Config;

use crate::relations::{FILE, Relations};
use crate::scenario::Scenario;
use crate::world::{Agreement, World};

/// The checks to make beyond the checker's verdict on the graph.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub defaults: &'a Config,
    /// Whether to compare the answer with an exhaustive search.
    pub search: bool,
    /// Whether to compare it with the answers to related scenarios.
    pub relations: bool,
}

impl Trial<'_> {
    /// Fails with the first check that the solver does not pass on the scenario `text`.
    pub fn run(&self, text: &str) -> Result<Agreement> {
        let scenario = Scenario::parse(text, Path::new(FILE), self.defaults)?;
        ensure!(!scenario.requests.is_empty(), "nothing is requested");
        let world = World::new(&scenario, self.defaults)?;
        let answer = world.solve()?;
        let agreement = match &answer {
            _ if self.search => world.compare_with_search(&answer)?,
            Ok(solved) => world.check_solution(solved).map(|_| Agreement::Solved)?,
            Err(_) => Agreement::Refused,
        };
        if self.relations {
            let relations = Relations {
                text,
                defaults: self.defaults,
                scenario: &scenario,
                world: &world,
                answer: &answer,
            };
            relations.check()?;
        }
        Ok(agreement)
    }

    /// `text` without the recipes and lines that it does not need in order to fail as it does.
    pub fn shorten(&self, text: &str) -> String {
        // The first words of a failure say which check it was.
        let failure = |lines: &[&str]| {
            let message = self.run(&lines.join("\n")).err()?.to_string();
            Some(message.split(' ').take(3).collect::<String>())
        };
        let mut lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
        let expected = failure(&lines);
        loop {
            let before = lines.len();
            for at in (1..before).rev() {
                let Some(shorter) = without(&lines, at) else {
                    continue;
                };
                if failure(&shorter) == expected {
                    lines = shorter;
                }
            }
            if lines.len() == before {
                return lines.join("\n").replace("\n[", "\n\n[") + "\n";
            }
        }
    }
}

/// The lines without the one at `at`, or without the whole recipe that starts there. Versions and
/// variants stay, as do recipes that are named elsewhere, so that all that is named still exists.
fn without<'a>(lines: &[&'a str], at: usize) -> Option<Vec<&'a str>> {
    let line = lines[at];
    let Some(name) = line.strip_prefix("[recipe ") else {
        let stays = ["[", "version ", "variant ", "provides ", "tags "];
        let may_go = !stays.iter().any(|start| line.starts_with(start));
        return may_go.then(|| [&lines[..at], &lines[at + 1..]].concat());
    };
    let length = lines[at + 1..].iter().position(|it| it.starts_with('['))?;
    let rest = [&lines[..at], &lines[at + 1 + length..]].concat();
    let name = name.trim_end_matches(']');
    (!rest.iter().any(|line| line.contains(name))).then_some(rest)
}
