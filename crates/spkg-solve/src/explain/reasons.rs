//! Puts facts into the user's words, one line for each run of similar ones.

use std::sync::Arc;

use spkg_recipe::{Dependency, Recipe};
use spkg_spec::{ConcreteSpec, Edge, Spec, VersionList};

use super::directives::{conflicts, quoting, variant};
use super::ranges::{alike, widened};
use super::{MOST_LINES, Reason, about, label, some_of, sources};
use crate::Problem;
use crate::encode::{Fact, RequestPart, Rule, RuleKind};
use crate::solution::Mode;

/// Above this many lines, the steps that only lead from one package to the next share a line.
const CROWDED: usize = MOST_LINES - 4;

pub(super) struct Wording<'w, 'a> {
    pub(super) problem: &'w Problem<'w>,
    pub(super) requests: &'w [Spec],
    pub(super) facts: &'w [&'w Fact<'a>],
    /// The versions that the lines so far ask of each package.
    pub(super) asked: Vec<Spec>,
}

pub(super) fn word(
    problem: &Problem<'_>,
    requests: &[Spec],
    facts: &[&Fact<'_>],
    mode: Mode,
) -> Vec<Reason> {
    let mut wording = Wording {
        problem,
        requests,
        facts,
        asked: Vec::new(),
    };
    let mut groups: Vec<Vec<&Fact<'_>>> = Vec::new();
    // Whoever set a pin knows of it.
    let is_pin = |fact: &Fact<'_>| matches!(fact, Fact::Rule(_, it) if it.kind == RuleKind::Pin);
    for &fact in facts
        .iter()
        .filter(|fact| mode != Mode::Reasons || !is_pin(fact))
    {
        match groups.iter_mut().find(|group| go_together(group[0], fact)) {
            Some(group) => group.push(fact),
            None => groups.push(vec![fact]),
        }
    }
    wording.leave_out_detours(&mut groups);
    groups.sort_by_key(|group| match group[0] {
        Fact::Request(_) => 0,
        Fact::Dependency(..) | Fact::Runtime { .. } => 1,
        Fact::Needed { .. } => 3,
        _ => 2,
    });
    let mut steps = Vec::new();
    if groups.len() > CROWDED {
        steps = groups
            .extract_if(.., |group| {
                group.iter().all(|fact| plain_step(fact).is_some())
            })
            .collect();
    }
    let mut reasons: Vec<_> = groups
        .iter()
        .flat_map(|group| wording.group(group))
        .collect();
    if !steps.is_empty() {
        let steps: Vec<_> = steps
            .iter()
            .filter_map(|group| plain_step(group[0]))
            .collect();
        reasons.insert(
            reasons.len().min(1),
            Reason::new(format!("these need each other in turn: {}", chains(&steps))),
        );
    }
    reasons.extend(wording.missing_versions());
    reasons.extend(wording.too_many_copies());
    reasons.dedup();
    reasons
}

fn go_together(a: &Fact<'_>, b: &Fact<'_>) -> bool {
    match (a, b) {
        (Fact::Request(_), Fact::Request(_)) => true,
        (Fact::Dependency(ours, a), Fact::Dependency(theirs, b)) => {
            ours.name == theirs.name && alike(&a.when, &b.when) && alike(&a.spec, &b.spec)
        }
        (Fact::Conflict(ours, a), Fact::Conflict(theirs, b)) => {
            ours.name == theirs.name && a.spec == b.spec && alike(&a.when, &b.when)
        }
        (Fact::Needed { name: a, .. }, Fact::Needed { name: b, .. }) => a == b,
        (
            Fact::Unbuildable {
                candidates: [],
                origin: a,
                ..
            },
            Fact::Unbuildable {
                candidates: [],
                origin: b,
                ..
            },
        ) => a == b,
        (Fact::Provides(_, a), Fact::Provides(_, b)) => a == b,
        (Fact::Rule(_, a), Fact::Rule(_, b)) => std::ptr::eq(*a, *b),
        (Fact::OneCopy { package: a, .. }, Fact::OneCopy { package: b, .. }) => a == b,
        (Fact::Other(a), Fact::Other(b)) | (Fact::Edges(a, _), Fact::Edges(b, _)) => a == b,
        _ => false,
    }
}

/// The two names of a dependency that asks for nothing but presence.
fn plain_step<'a>(fact: &Fact<'a>) -> Option<(&'a str, &'a str)> {
    match *fact {
        Fact::Dependency(recipe, it) if it.spec.is_unconstrained() => {
            Some((&recipe.name, it.spec.name_or_empty()))
        }
        _ => None,
    }
}

/// `a -> b -> c, d -> e`.
fn chains(steps: &[(&str, &str)]) -> String {
    let mut chains: Vec<Vec<&str>> = Vec::new();
    for &(from, to) in steps {
        match chains.iter_mut().find(|chain| chain.last() == Some(&from)) {
            Some(chain) => chain.push(to),
            None => chains.push(vec![from, to]),
        }
    }
    some_of(chains.iter().map(|chain| chain.join(" -> ")))
}

impl<'a> Wording<'_, 'a> {
    pub(super) fn recipe(&self, name: &str) -> Option<Arc<Recipe>> {
        self.problem.recipes.recipe(name, None).ok().flatten()
    }

    fn group(&mut self, group: &[&Fact<'a>]) -> Vec<Reason> {
        macro_rules! each {
            ($pattern:pat => $value:expr) => {
                group
                    .iter()
                    .filter_map(|fact| {
                        if let $pattern = fact {
                            Some($value)
                        } else {
                            None
                        }
                    })
                    .collect::<Vec<_>>()
            };
        }
        match group[0] {
            Fact::Request(_) => self.request(&each!(Fact::Request(part) => *part)),
            Fact::Needed { request, name, .. } => self.needed(
                *request,
                name,
                &each!(Fact::Needed { ways, .. } => &ways[..]).concat(),
            ),
            Fact::Dependency(recipe, _) => {
                vec![self.dependencies(recipe, &each!(Fact::Dependency(_, it) => *it))]
            }
            Fact::Runtime { dependency, at } => {
                vec![self.runtime(dependency, at.map(ToString::to_string))]
            }
            Fact::Conflict(recipe, _) => {
                vec![conflicts(recipe, &each!(Fact::Conflict(_, it) => *it))]
            }
            Fact::Rule(name, rule) => vec![self.rule(name, rule)],
            Fact::Unbuildable {
                origin,
                candidates: [],
                ..
            } => {
                let names = each!(Fact::Unbuildable { name, .. } => *name);
                let has = if names.len() == 1 { "has" } else { "have" };
                let text = format!("{} may not be built, and {has} no external", some_of(names));
                vec![Reason::at(text, origin)]
            }
            Fact::Unbuildable {
                name,
                origin,
                candidates,
            } => {
                let specs = candidates.iter().map(|it| self.with_disputed_variants(it));
                let text = format!("{name} may not be built, which leaves {}", some_of(specs));
                let externals = candidates.iter().filter(|it| it.is_external());
                [vec![Reason::at(text, origin)], self.set_aside(externals)].concat()
            }
            Fact::Variant {
                recipe,
                definitions,
                limit,
            } => vec![variant(recipe, definitions, *limit)],
            Fact::Provides(_, name) => {
                self.provisions(name, &each!(Fact::Provides(recipe, _) => *recipe))
            }
            Fact::Compilers(language, usable) => self.compilers(language, usable),
            Fact::RootProvides(root, name) => vec![Reason::new(format!(
                "{root} is a root, so it must be the provider of {name}"
            ))],
            Fact::OneCopy { package, .. } => {
                let mut steps = each!(Fact::OneCopy { parent, child, to_build, .. } => format!("{parent} {} {child}", if *to_build { "builds with" } else { "runs with" }));
                steps.sort_unstable();
                steps.dedup();
                vec![Reason::new(format!(
                    "one {package} must do for all, since {}",
                    some_of(steps)
                ))]
            }
            Fact::Other(text) | Fact::Edges(text, _) => vec![Reason::new(text)],
        }
    }

    fn compilers(&self, language: &str, usable: &[&ConcreteSpec]) -> Vec<Reason> {
        let providers = self.problem.recipes.providers(language);
        let known = self.problem.compilers.iter().map(|it| &it.spec);
        let mut reasons = self.set_aside(known.filter(|it| providers.contains(&it.name)));
        if !usable.is_empty() {
            let usable = some_of(usable.iter().map(|it| label(it)));
            reasons.insert(
                0,
                Reason::new(format!("for {language} there is only {usable}")),
            );
        } else if reasons.is_empty() {
            let text = format!("no compiler for {language} is configured or installed");
            reasons.push(Reason::new(text + "; `spkg compiler find` looks for one"));
        }
        reasons
    }

    /// A concrete spec with the variants that other facts speak of.
    fn with_disputed_variants(&self, concrete: &ConcreteSpec) -> Spec {
        let mut spec = Spec {
            versions: concrete.version.as_str().parse().unwrap_or_default(),
            ..Spec::named(concrete.name.clone())
        };
        let wanted = self.facts.iter().filter_map(|fact| match fact {
            Fact::Request(part) => Some(part.spec),
            Fact::Dependency(_, dependency) => Some(&dependency.spec),
            _ => None,
        });
        for setting in wanted
            .filter(|it| it.name == spec.name)
            .flat_map(|it| it.variants.iter())
            .collect::<Vec<_>>()
        {
            concrete
                .variants
                .get(&setting.name)
                .map(|own| spec.variants.insert(own.clone()));
        }
        spec
    }

    fn request(&mut self, parts: &[RequestPart<'a>]) -> Vec<Reason> {
        let mut nodes: Vec<Spec> = Vec::new();
        for node in parts.chunk_by(|a, b| (a.request, a.edge) == (b.request, b.edge)) {
            let merged = node.iter().fold(Spec::default(), |all, part| {
                all.constrained(part.spec).unwrap_or(all)
            });
            self.asked.push(merged.clone());
            let edge = node[0]
                .edge
                .map(|at| &self.requests[node[0].request].dependencies[at]);
            nodes.push(match edge.filter(|edge| !edge.virtuals.is_empty()) {
                Some(edge) => Spec {
                    dependencies: vec![Edge {
                        spec: merged,
                        ..edge.clone()
                    }],
                    ..Spec::default()
                },
                None => merged,
            });
        }
        // The summary already names a root of which nothing particular is asked.
        let is_news = |spec: &Spec| {
            !spec.is_unconstrained() || !self.requests.iter().any(|it| it.name == spec.name)
        };
        nodes.retain(is_news);
        let asked =
            (!nodes.is_empty()).then(|| Reason::new(format!("you asked for {}", some_of(&nodes))));
        asked
            .into_iter()
            .chain(parts.iter().flat_map(|part| self.limits(part.spec)))
            .chain(self.non_providers(parts))
            .collect()
    }

    fn non_providers(&self, parts: &[RequestPart<'a>]) -> Vec<Reason> {
        let edges = parts
            .iter()
            .filter_map(|part| Some(&self.requests[part.request].dependencies[part.edge?]));
        let pairs = edges.flat_map(|edge| {
            edge.virtuals
                .iter()
                .map(|name| (edge.spec.name_or_empty(), name))
        });
        let wrong = pairs.filter(|(package, name)| {
            !self
                .problem
                .recipes
                .providers(name)
                .iter()
                .any(|it| it == package)
        });
        wrong
            .map(|(package, name)| Reason::new(format!("{package} does not provide {name}")))
            .collect()
    }

    fn dependencies(&mut self, recipe: &Recipe, directives: &[&Dependency]) -> Reason {
        let name = directives[0].spec.name_or_empty();
        let target = self.recipe(name);
        let subject = about(
            &recipe.name,
            &widened(Some(recipe), directives.iter().map(|it| &*it.when)),
        );
        let mut object = widened(target.as_deref(), directives.iter().map(|it| &*it.spec));
        self.asked.push(object.clone());
        let in_step = directives.len() > 1
            && directives
                .iter()
                .all(|it| it.when.versions == it.spec.versions);
        let mut text = if in_step {
            object.versions = VersionList::any();
            format!("{subject} needs {object} at the same version")
        } else {
            format!("{subject} needs {object}")
        };
        if target.is_none() && !self.problem.recipes.is_virtual(name) {
            text += ", which has no recipe";
        }
        for limit in self.limits(&object) {
            text = format!("{text}, but {limit}");
        }
        Reason::at(text, recipe.place(directives[0].at))
    }

    fn runtime(&mut self, dependency: &Dependency, source: Option<String>) -> Reason {
        self.asked.push(Spec::clone(&dependency.spec));
        let compiler = dependency
            .when
            .dependencies
            .first()
            .map(|edge| edge.spec.to_string())
            .unwrap_or_default();
        Reason {
            text: format!("what {compiler} builds needs {}", dependency.spec),
            source,
        }
    }

    fn rule(&mut self, name: &str, rule: &Rule) -> Reason {
        let members: Vec<_> = rule
            .members
            .iter()
            .filter(|it| !it.is_empty())
            .map(|it| about(name, it))
            .collect();
        let subject = about(name, &rule.when);
        let list = members
            .iter()
            .map(Spec::to_string)
            .collect::<Vec<_>>()
            .join(" or ");
        let mut text = match rule.kind {
            RuleKind::Conflict if rule.when.is_empty() => format!("{list} is ruled out"),
            RuleKind::Conflict => format!("{list} is ruled out for {subject}"),
            RuleKind::Develop => format!("{list} is under development"),
            RuleKind::Pin => format!("suppose {list}"),
            _ if rule.only_one && members.len() > 1 => {
                format!("{subject} must be exactly one of {list}")
            }
            _ => format!("{subject} must be {list}"),
        };
        if rule.kind != RuleKind::Conflict {
            if let [only] = members.as_slice() {
                self.asked.push(only.clone());
            }
            let mut limits: Vec<_> = members.iter().flat_map(|it| self.limits(it)).collect();
            limits.dedup();
            if !limits.is_empty() {
                text = format!("{text}, but {}", some_of(limits));
            }
        }
        Reason {
            text: text + &quoting(rule.message.as_ref()),
            source: sources::of_rule(rule),
        }
    }
}
