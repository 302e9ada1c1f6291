//! A few recipes, some configuration and a request, in one text. `scenarios/README.md` has the format.

mod recipe;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use spkg_config::{Config, Origin, yaml};
use spkg_recipe::Recipe;
use spkg_spec::{Name, Spec};

/// A line of the text, after its number.
type Line<'a> = (u32, &'a str);

/// What a scenario's text says.
pub struct Scenario {
    /// Why the scenario exists.
    pub reason: String,
    pub recipes: BTreeMap<Name, Arc<Recipe>>,
    pub config: Config,
    /// Requests that were solved and installed earlier, each on its own.
    pub installed: Vec<Spec>,
    /// Solved together.
    pub requests: Vec<Spec>,
    /// For each, some node of the solution must satisfy it.
    pub present: Vec<Spec>,
    /// No node of the solution may satisfy any.
    pub absent: Vec<Spec>,
    /// If there is no solution, what the explanation must mention.
    pub refusal: Option<Vec<String>>,
}

impl Scenario {
    /// Reads the text of `file`. Its configuration goes on top of `defaults`.
    pub fn parse(text: &str, file: &Path, defaults: &Config) -> Result<Self> {
        let lines: Vec<Line<'_>> = (1..)
            .zip(text.lines())
            .filter(|(_, line)| !line.trim().is_empty())
            .collect();
        let sections: Vec<&[Line<'_>]> = lines
            .chunk_by(|_, (_, next)| !next.starts_with('['))
            .collect();
        let mut scenario = Self {
            reason: String::new(),
            recipes: BTreeMap::new(),
            config: configure(&sections, file, defaults)?,
            installed: Vec::new(),
            requests: Vec::new(),
            present: Vec::new(),
            absent: Vec::new(),
            refusal: None,
        };
        sections
            .iter()
            .try_for_each(|section| scenario.read(section, file))?;
        for request in &mut scenario.requests {
            let toolchains = scenario.config.toolchains()?;
            toolchains.expand(request, &Origin::new(file))?;
        }
        Ok(scenario)
    }

    fn read(&mut self, section: &[Line<'_>], file: &Path) -> Result<()> {
        let [(number, header), body @ ..] = section else {
            return Ok(());
        };
        let specs = || {
            body.iter()
                .map(|(_, text)| text.parse())
                .collect::<Result<Vec<Spec>, _>>()
        };
        match header
            .strip_prefix('[')
            .map(|header| header.trim_end_matches(']'))
        {
            None => {
                self.reason = section
                    .iter()
                    .map(|(_, text)| *text)
                    .collect::<Vec<_>>()
                    .join(" ")
            }
            Some("config") => {}
            Some("installed") => self.installed = specs()?,
            Some("request") => self.requests = specs()?,
            Some("present") => self.present = specs()?,
            Some("absent") => self.absent = specs()?,
            Some("refusal") => {
                self.refusal = Some(body.iter().map(|(_, text)| (*text).to_owned()).collect())
            }
            Some(other) => {
                let Some(name) = other.strip_prefix("recipe ") else {
                    bail!("{}:{number}: unknown section `{header}`", file.display());
                };
                self.recipes.insert(
                    name.into(),
                    Arc::new(recipe::parse(name, file, *number, body)?),
                );
            }
        }
        Ok(())
    }

    /// The packages that may provide `name`, sorted.
    pub fn providers(&self, name: &str) -> Vec<Name> {
        let provides = |recipe: &&Arc<Recipe>| {
            recipe
                .provided
                .iter()
                .any(|provided| provided.spec.name_or_empty() == name)
        };
        self.recipes
            .values()
            .filter(provides)
            .map(|recipe| recipe.name.clone())
            .collect()
    }
}

/// The YAML keeps its line numbers, so that explanations point into the scenario's file.
fn configure(sections: &[&[Line<'_>]], file: &Path, defaults: &Config) -> Result<Config> {
    let section = sections.iter().find(|section| section[0].1 == "[config]");
    let (mut text, mut reached) = (String::new(), 1);
    for &(number, line) in section.map_or(&[(1, "{}")][..], |section| &section[1..]) {
        text.extend((reached..number).map(|_| '\n'));
        text += line;
        reached = number;
    }
    Ok(defaults.with_scope("scenario", yaml::parse(&text, &Origin::new(file))?)?)
}
