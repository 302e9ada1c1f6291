//! `concretizer:splice:automatic`: reusing a spec on the dependencies that `can_splice` allows.
//!
//! The solver knows nothing of splices. Its answer serves as a draft. For each package that the
//! draft would build, the reusable specs of that package are spliced onto the draft's dependencies
//! and offered as further candidates. The request is then solved again, until nothing new is offered.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use spkg_recipe::{MatchVariants, Recipe, Splice};
use spkg_solve::{CatalogError, Error, Problem, Reusable};
use spkg_spec::{
    ConcreteSpec, DepTypes, Dependency, Name, Node, Order, Spec, VariantValue, traverse,
};

type Result<T, E = Error> = std::result::Result<T, E>;

/// What `solve` gives once the useful splices are among its candidates. `roots` reads its answer.
pub(in crate::concretize) fn solve<T>(
    problem: &Problem<'_>,
    solve: impl Fn(&Problem<'_>) -> Result<T>,
    roots: impl Fn(&T) -> &[ConcreteSpec],
) -> Result<T> {
    // A package that may not be built can still be spliced, so a draft may build anything.
    let mut lenient = problem.packages.clone();
    for settings in lenient.by_name.values_mut().chain([&mut lenient.all]) {
        settings.buildable = None;
    }
    let mut offered = Offered {
        others: problem.reusable,
        by_name: HashMap::new(),
    };
    let mut tried: Vec<Spec> = Vec::new();
    loop {
        let problem = Problem {
            reusable: &offered,
            ..*problem
        };
        let mut round = Round {
            problem: &problem,
            found: IndexSet::new(),
            wishes: Vec::new(),
        };
        let draft = |round: &mut Round<'_>, pins: &[Spec]| match solve(&Problem {
            packages: &lenient,
            pins,
            confirm: &|_| Ok(()),
            ..problem
        }) {
            Ok(answer) => round.scan(roots(&answer)),
            Err(Error::Refused(_)) => Ok(()),
            Err(other) => Err(other),
        };
        let outcome = solve(&problem);
        match &outcome {
            Ok(answer) => round.scan(roots(answer))?,
            Err(Error::Refused(_)) => draft(&mut round, problem.pins)?,
            Err(_) => return outcome,
        }
        for wish in std::mem::take(&mut round.wishes) {
            if round.found.is_empty() && !tried.contains(&wish) {
                tried.push(wish.clone());
                draft(&mut round, &[problem.pins, &[wish]].concat())?;
            }
        }
        let found = round.found;
        if found.is_empty() {
            return outcome;
        }
        for spec in found {
            let specs = offered.by_name.entry(spec.name.clone()).or_default();
            specs.push(spec);
        }
    }
}

/// The reusable specs, with the spliced ones and the builds that those rest on.
struct Offered<'a> {
    others: &'a dyn Reusable,
    by_name: HashMap<Name, Vec<ConcreteSpec>>,
}

impl Reusable for Offered<'_> {
    fn named(&self, name: &str) -> Result<Vec<ConcreteSpec>, CatalogError> {
        let mut specs = self.others.named(name)?;
        specs.extend(self.by_name.get(name).into_iter().flatten().cloned());
        Ok(specs)
    }
}

/// What the drafts between two solves have shown.
struct Round<'a> {
    problem: &'a Problem<'a>,
    /// Specs to offer from now on.
    found: IndexSet<ConcreteSpec>,
    /// Configurations in which a package that a draft builds could be spliced in.
    wishes: Vec<Spec>,
}

/// What one node of a draft links to and runs, by name and by virtual.
type Choices<'a> = HashMap<&'a Name, &'a ConcreteSpec>;

impl Round<'_> {
    fn scan(&mut self, roots: &[ConcreteSpec]) -> Result<()> {
        let (mut built, mut unsettled) = (HashSet::new(), HashSet::new());
        for node in traverse(roots, Order::Post, DepTypes::ALL) {
            let reusable = self.problem.reusable.named(&node.name)?;
            if node.is_external() || reusable.contains(node) || self.problem.given.contains(node) {
                continue;
            }
            built.insert(node);
            // A build that is offered costs the solver nothing, so it must first have had the
            // chance to become a splice itself.
            let mut below = node.dependencies_of(DepTypes::LINK_RUN);
            if below.any(|edge| unsettled.contains(&edge.spec))
                || self.offer_in_place_of(node, &reusable, &built)?
            {
                unsettled.insert(node);
            }
        }
        Ok(())
    }

    /// Splices the `reusable` specs onto what `node` depends on. Says whether that gave a new one.
    fn offer_in_place_of(
        &mut self,
        node: &ConcreteSpec,
        reusable: &[ConcreteSpec],
        built: &HashSet<&ConcreteSpec>,
    ) -> Result<bool> {
        let mut choices = Choices::new();
        for edge in node.edges(DepTypes::LINK_RUN) {
            choices.extend(edge.names().map(|name| (name, &edge.spec)));
        }
        let (mut spliced, mut is_any_new) = (HashMap::new(), false);
        // What was offered earlier would only be spliced a second time, to the same end.
        let is_source = |spec: &&ConcreteSpec| {
            let original = spec.build_spec.as_ref();
            !spec.is_external() && original.is_none_or(|it| !reusable.contains(it))
        };
        for spec in reusable.iter().filter(is_source) {
            let Some(new) = self.splice(spec, &choices, &mut spliced)? else {
                continue;
            };
            let needed = new.traverse(Order::Post, DepTypes::LINK_RUN);
            let is_allowed = |it: &&ConcreteSpec| !built.contains(it) || self.may_build(it);
            if !reusable.contains(&new) && needed.iter().all(is_allowed) {
                is_any_new = true;
                let is_new = |it: &&ConcreteSpec| built.contains(it) || it.build_spec.is_some();
                let needed = needed.into_iter().filter(is_new);
                self.found.extend(needed.cloned());
            }
        }
        Ok(is_any_new)
    }

    /// `spec` on as many of the `choices` as may be spliced in, or `None` if there are none.
    fn splice(
        &mut self,
        spec: &ConcreteSpec,
        choices: &Choices<'_>,
        done: &mut HashMap<ConcreteSpec, Option<ConcreteSpec>>,
    ) -> Result<Option<ConcreteSpec>> {
        if let Some(known) = done.get(spec) {
            return Ok(known.clone());
        }
        let mut replacements = HashMap::new();
        for edge in spec.dependencies_of(DepTypes::LINK_RUN) {
            let new = match edge.names().find_map(|name| choices.get(name)) {
                Some(&chosen) if *chosen == edge.spec => None,
                Some(&chosen) if self.can_splice(chosen, &edge.spec, spec)? => Some(chosen.clone()),
                _ => self.splice(&edge.spec, choices, done)?,
            };
            replacements.extend(new.map(|new| (&edge.spec, new)));
        }
        let spliced = (!replacements.is_empty()).then(|| {
            let node = spec.rewired(|edge| replacements.get(&edge.spec).cloned());
            sealed(node, spec)
        });
        done.insert(spec.clone(), spliced.clone());
        Ok(spliced)
    }

    /// Whether the recipe of `new` says that it can stand in for `old`, and `parent` can run it.
    fn can_splice(
        &mut self,
        new: &ConcreteSpec,
        old: &ConcreteSpec,
        parent: &Node,
    ) -> Result<bool> {
        let Some(recipe) = self
            .problem
            .recipes
            .recipe(&new.name, Some(&new.namespace))?
        else {
            return Ok(false);
        };
        let rules = recipe.splices.iter();
        let rules = rules.filter(|rule| old.satisfies(&rule.target));
        for mut wanted in rules.filter_map(|rule| condition(rule, &recipe, new, old)) {
            if !parent.arch.target.can_run(&new.arch.target) {
                wanted.arch.target = Some(parent.arch.target.clone().into());
            }
            if new.satisfies(&wanted) {
                return Ok(true);
            }
            if !self.wishes.contains(&wanted) {
                self.wishes.push(wanted);
            }
        }
        Ok(false)
    }

    /// Whether no `buildable: false` concerns the node's package, or a virtual that it provides.
    fn may_build(&self, node: &Node) -> bool {
        let packages = self.problem.packages;
        let recipe = self.problem.recipes.recipe(&node.name, None).ok().flatten();
        let provided = recipe.iter().flat_map(|recipe| &recipe.provided);
        let names = provided.map(|it| it.spec.name_or_empty());
        let settings = names.chain([node.name.as_str()]);
        let settings = settings.filter_map(|name| packages.get(name)?.buildable.as_ref());
        let said = settings.map(|setting| setting.value).min();
        said.or(packages.all.buildable.as_ref().map(|it| it.value)) != Some(false)
    }
}

/// What `new` must satisfy for `rule` to let it replace `old`. `None` if it never can.
fn condition(rule: &Splice, recipe: &Recipe, new: &Node, old: &Node) -> Option<Spec> {
    let is_matched = |name: &Name| match &rule.match_variants {
        MatchVariants::None => false,
        MatchVariants::All => !recipe.variant_definitions(name).is_empty(),
        MatchVariants::Named(names) => names.contains(name),
    };
    let mut wanted = Spec {
        name: Some(new.name.clone()),
        ..rule.when.clone()
    };
    for variant in new.variants.iter().filter(|it| is_matched(&it.name)) {
        // As in Spack, a variant with several values is never compared.
        if matches!(
            variant.value,
            VariantValue::Bool(_) | VariantValue::Single(_)
        ) {
            let before = old.variants.get(&variant.name)?;
            let asked = wanted.variants.get(&variant.name);
            asked.is_none_or(|it| before.satisfies(it)).then_some(())?;
            wanted.variants.insert(before.clone());
        }
    }
    Some(wanted)
}

/// Gives a spliced node the hash that Spack does. Spack hashes it with no package hash, and with
/// the build dependencies of `original` as edges of no type. Those edges are not kept, because
/// they would count as link dependencies and bring build tools into views.
fn sealed(node: Node, original: &ConcreteSpec) -> ConcreteSpec {
    let mut node = Node {
        package_hash: None,
        build_spec: Some(original.clone()),
        ..node
    };
    node.dependencies
        .iter_mut()
        .for_each(|it| it.direct = false);
    let tools = original.dependencies.iter();
    let tools = tools.filter(|edge| (edge.deptypes - DepTypes::BUILD).is_empty());
    let mut hashed = node.clone();
    hashed.dependencies.extend(tools.map(|edge| Dependency {
        deptypes: DepTypes::empty(),
        direct: false,
        ..edge.clone()
    }));
    ConcreteSpec::with_hash(node, ConcreteSpec::new(hashed).dag_hash())
}
