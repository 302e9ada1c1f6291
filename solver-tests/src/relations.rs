//! What must hold between the solver's answers to related scenarios.
//!
//! These need no exhaustive search, so they work at any size. Each changes the text of a random
//! scenario, keeps what was installed, and solves again.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use spkg_config::Config;
use spkg_solve::Refusal;
use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec, traverse};

use crate::random::Dice;
use crate::scenario::Scenario;
use crate::world::{Answer, World, describe};

/// The name of the file that a scenario's sources cite.
pub(crate) const FILE: &str = "random";
/// How many nodes of an answer are pinned, one at a time.
const PINS: usize = 3;

/// A scenario that has been solved.
pub(crate) struct Relations<'a> {
    pub(crate) text: &'a str,
    pub(crate) defaults: &'a Config,
    pub(crate) scenario: &'a Scenario,
    pub(crate) world: &'a World<'a>,
    pub(crate) answer: &'a Answer,
}

impl Relations<'_> {
    pub(crate) fn check(&self) -> Result<()> {
        self.add_an_unrelated_recipe()
            .context("an unrelated recipe matters")?;
        match self.answer {
            Ok(solved) => self.pin_nodes(&solved.roots),
            Err(refusal) => self
                .keep_only_the_facts(refusal)
                .context("the facts of a refusal do not clash"),
        }
    }

    fn parse(&self, text: &str) -> Result<Scenario> {
        Scenario::parse(text, Path::new(FILE), self.defaults)
    }

    /// The new recipe sets every variant of every package, but nothing depends on it.
    fn add_an_unrelated_recipe(&self) -> Result<()> {
        let mut text = format!(
            "{}\n[recipe aloof]\nversion 1\nprovides unused\n",
            self.text
        );
        for recipe in self.scenario.recipes.values() {
            for variant in &recipe.variants {
                for allowed in &variant.values {
                    let (package, name) = (&recipe.name, &variant.name);
                    text += &format!("depends_on {package} {name}={}\n", allowed.value);
                }
            }
        }
        let changed = self.parse(&text)?;
        match (self.answer, self.world.with(&changed).solve()?) {
            (Err(_), Err(_)) => Ok(()),
            (Ok(before), Ok(after)) if before.roots == after.roots => Ok(()),
            (before, after) => bail!("without it:\n{}\nwith it:\n{}", show(before), show(&after)),
        }
    }

    /// Removes every request, dependency, conflict, requirement and stickiness that the refusal does not cite.
    fn keep_only_the_facts(&self, refusal: &Refusal) -> Result<()> {
        for part in &refusal.parts {
            self.keep_only_the_facts(part)?;
        }
        const DIRECTIVES: [&str; 4] = ["depends_on ", "extends ", "conflicts ", "requires "];
        const SETTINGS: [&str; 2] = ["{require:", "{conflict:"];
        let lines = (1..).zip(self.text.lines()).map(|(number, line)| {
            let constrains = DIRECTIVES.iter().any(|word| line.starts_with(word))
                || SETTINGS.iter().any(|key| line.contains(key));
            match refusal.sources.contains(&format!("{FILE}:{number}")) {
                true => line,
                false if constrains => "",
                false => line.trim_end_matches(" | sticky"),
            }
        });
        let mut changed = self.parse(&lines.collect::<Vec<_>>().join("\n"))?;
        changed.requests.clone_from(&refusal.blamed);
        if let Ok(solved) = self.world.with(&changed).solve()? {
            bail!("{refusal:#}\nbut they allow\n{}", describe(&solved.roots));
        }
        Ok(())
    }

    /// Asks for a node as it is, which must give a graph that is no worse, and for the same package
    /// with another version or switch, which must give one that is no better.
    fn pin_nodes(&self, roots: &[ConcreteSpec]) -> Result<()> {
        let mut dice = Dice(self.text.len() as u64);
        for _ in 0..PINS {
            let request = dice.below(roots.len());
            let nodes = traverse(&roots[request..=request], Order::Pre, DepTypes::ALL);
            let node = *dice.pick(&nodes);
            let mut same = vec![format!("@{}", node.version)];
            same.extend(node.variants.iter().map(ToString::to_string));
            let recipe = &self.scenario.recipes[&node.name];
            let versions = recipe.versions.iter().map(|it| format!("@{}", it.version));
            let settings = recipe.variants.iter().flat_map(|variant| {
                let values = variant.values.iter();
                values.map(|allowed| format!("{}={}", variant.name, allowed.value))
            });
            let any: Vec<_> = versions.chain(settings).collect();
            let caret = if *node == roots[request] { "" } else { "^" };
            for choice in [dice.pick(&same), dice.pick(&any)] {
                self.pin(request, &format!("{caret}{} {choice}", node.name).parse()?)?;
            }
        }
        Ok(())
    }

    fn pin(&self, request: usize, pin: &Spec) -> Result<()> {
        let mut changed = self.parse(self.text)?;
        let Ok(pinned) = changed.requests[request].constrained(pin) else {
            return Ok(());
        };
        changed.requests[request] = pinned.clone();
        let world = self.world.with(&changed);
        let answer = world.solve()?;
        is_not_beaten(&world, &answer, self.answer)
            .with_context(|| format!("a pin makes the answer worse, in `{pinned}`"))?;
        is_not_beaten(self.world, self.answer, &answer)
            .with_context(|| format!("a pin finds a better answer, in `{pinned}`"))
    }
}

/// If the checker accepts `rival` in this world, the solver's own answer is at least as good.
fn is_not_beaten(world: &World<'_>, own: &Answer, rival: &Answer) -> Result<()> {
    let cost = own
        .as_ref()
        .ok()
        .map(|it| world.check(&it.roots))
        .transpose()?;
    let Some(rival_cost) = rival
        .as_ref()
        .ok()
        .and_then(|it| world.check(&it.roots).ok())
    else {
        return Ok(());
    };
    ensure!(
        cost.as_ref().is_some_and(|cost| *cost <= rival_cost),
        "the solver's answer costs {cost:?}:\n{}\nbut this graph {rival_cost:?}:\n{}",
        show(own),
        show(rival)
    );
    Ok(())
}

fn show(answer: &Answer) -> String {
    match answer {
        Ok(solved) => describe(&solved.roots),
        Err(refusal) => refusal.to_string(),
    }
}
