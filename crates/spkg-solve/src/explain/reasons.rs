//! Puts facts into the user's words, one line for each run of similar ones.

use std::sync::Arc;

use spkg_recipe::{Conflict, Dependency, Recipe, ValueCondition, VariantDefinition, VariantKind};
use spkg_spec::{ConcreteSpec, Edge, Spec, VersionList};

use super::ranges::{alike, collapsed, widened};
use super::{MOST_LINES, Reason, about, label, some_of};
use crate::Problem;
use crate::encode::{Fact, RequestPart, Rule, RuleKind, VariantLimit, listed};
use crate::solve::Mode;
use crate::targets::ranked_targets;

/// Above this many lines, the steps that only lead from one package to the next share a line.
const CROWDED: usize = MOST_LINES - 4;

fn one_line(message: &str) -> String {
    message.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn quoting(message: Option<&String>) -> String {
    message
        .map(|message| format!(": \"{}\"", one_line(message)))
        .unwrap_or_default()
}

struct Wording<'w, 'a> {
    problem: &'w Problem<'w>,
    requests: &'w [Spec],
    facts: &'w [&'w Fact<'a>],
    /// The versions that the lines so far ask of each package.
    asked: Vec<Spec>,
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
        .filter(|fact| mode == Mode::Explained || !is_pin(fact))
    {
        match groups.iter_mut().find(|group| go_together(group[0], fact)) {
            Some(group) => group.push(fact),
            None => groups.push(vec![fact]),
        }
    }
    groups.sort_by_key(|group| match group[0] {
        Fact::Request(_) => 0,
        Fact::Dependency(..) | Fact::Runtime { .. } => 1,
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
            Reason::new(format!("that brings in {}", chains(&steps))),
        );
    }
    reasons.extend(wording.missing_versions());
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
        (Fact::Unbuildable { candidates: [], .. }, Fact::Unbuildable { candidates: [], .. }) => {
            true
        }
        (Fact::Provides(_, a), Fact::Provides(_, b)) => a == b,
        (Fact::Rule(_, a), Fact::Rule(_, b)) => std::ptr::eq(*a, *b),
        (Fact::Other(a), Fact::Other(b)) => a == b,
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
    fn recipe(&self, name: &str) -> Option<Arc<Recipe>> {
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
                vec![Reason::at(
                    format!("{} may not be built, and {has} no external", some_of(names)),
                    origin,
                )]
            }
            Fact::Unbuildable {
                name,
                origin,
                candidates,
            } => {
                let specs = candidates.iter().map(|it| self.with_disputed_variants(it));
                vec![Reason::at(
                    format!("{name} may not be built, which leaves {}", some_of(specs)),
                    origin,
                )]
            }
            Fact::Variant {
                recipe,
                definitions,
                limit,
            } => vec![variant(recipe, definitions, *limit)],
            Fact::Provides(_, name) => {
                provisions(name, &each!(Fact::Provides(recipe, _) => *recipe))
            }
            Fact::Compilers(language, compilers) if compilers.is_empty() => {
                vec![Reason::new(format!(
                    "no compiler for {language} is configured or installed; `spkg compiler find` looks for one"
                ))]
            }
            Fact::Compilers(language, compilers) => {
                vec![Reason::new(format!(
                    "for {language} there is only {}",
                    some_of(compilers.iter().map(|it| label(it)))
                ))]
            }
            Fact::Other(text) => vec![Reason::new(text)],
        }
    }

    /// A concrete spec with the variants that other facts speak of.
    fn with_disputed_variants(&self, concrete: &ConcreteSpec) -> Spec {
        let mut spec = Spec {
            versions: VersionList::exactly(concrete.version.clone()),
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

    /// What this machine or the recipe offers for a part of a spec that may match nothing at all.
    fn limits(&self, spec: &Spec) -> Vec<Reason> {
        let (name, host) = (spec.name_or_empty(), self.problem.host);
        let mut limits = Vec::new();
        if spec
            .arch
            .platform
            .as_ref()
            .is_some_and(|it| *it != host.platform)
        {
            limits.push(format!("this machine's platform is {}", host.platform));
        }
        if spec.arch.os.as_ref().is_some_and(|it| *it != host.os) {
            limits.push(format!("this machine builds for os={}", host.os));
        }
        if spec.arch.target.as_ref().is_some_and(|range| {
            !ranked_targets(self.problem, self.requests)
                .iter()
                .any(|it| range.contains(it))
        }) {
            let setting = "`concretizer:targets` (`host_compatible`, `granularity`)";
            limits.push(format!(
                "this machine is {}, and {setting} rules that target out",
                host.target
            ));
        }
        let recipe = self.recipe(name);
        for setting in spec
            .variants
            .iter()
            .filter(|it| !it.propagate && !crate::encode::is_automatic(&it.name))
        {
            match recipe
                .as_ref()
                .map(|recipe| recipe.variant_definitions(&setting.name))
            {
                Some([]) => limits.push(format!("{name} has no variant `{}`", setting.name)),
                Some(definitions) => {
                    let wrong = setting.value.values().iter().filter(|value| {
                        !definitions
                            .iter()
                            .any(|it| crate::encode::allows(it, value))
                    });
                    limits.extend(wrong.map(|value| {
                        format!(
                            "the variant `{}` of {name} cannot be `{value}`",
                            setting.name
                        )
                    }));
                }
                None => limits.push(format!(
                    "{name} is virtual, and has no variant `{}`",
                    setting.name
                )),
            }
        }
        limits.extend(
            spec.dependencies
                .iter()
                .filter(|it| it.direct)
                .filter_map(|edge| self.edge_limit(recipe.as_deref()?, edge)),
        );
        limits.into_iter().map(Reason::new).collect()
    }

    fn edge_limit(&self, recipe: &Recipe, edge: &Edge) -> Option<String> {
        let wanted = edge.spec.name_or_empty();
        let depends_on = |name: &str| {
            recipe
                .dependencies
                .iter()
                .any(|it| it.spec.name_or_empty() == name)
        };
        let provider = self.recipe(wanted).unwrap_or_default();
        if let Some(unused) = edge.virtuals.iter().find(|name| !depends_on(name)) {
            return Some(format!("{} does not use {unused}", recipe.name));
        }
        let provided = || {
            provider
                .provided
                .iter()
                .filter(|it| depends_on(it.spec.name_or_empty()))
        };
        if !depends_on(wanted) && provided().next().is_none() {
            return Some(format!(
                "{} never depends on {wanted} directly",
                recipe.name
            ));
        }
        if !provider.has_tag("compiler") {
            return None;
        }
        let compilers = self.problem.compilers.iter().map(|it| &it.spec);
        let Some(compiler) = compilers.clone().find(|it| it.satisfies(&edge.spec)) else {
            let known = some_of(compilers.map(label));
            return Some(format!(
                "a compiler must be external or installed, and there is {}",
                if known.is_empty() { "none" } else { &known }
            ));
        };
        let provides = |name: &str| {
            provided().any(|it| it.spec.name_or_empty() == name && compiler.satisfies(&it.when))
        };
        let lacking = edge.virtuals.iter().find(|name| !provides(name))?;
        Some(format!(
            "the {} here does not provide {lacking}",
            label(compiler)
        ))
    }

    fn needed(&self, request: usize, name: &str, ways: &[(&Recipe, &Dependency)]) -> Vec<Reason> {
        let root = self.requests[request].name_or_empty();
        let mut reasons = vec![Reason::new(format!(
            "nothing that {root} can link to or run, nor {root} itself, then needs {name}"
        ))];
        // Of all the ways in, show those that the request itself shuts.
        let shuts = |recipe: &Recipe, when: &Spec| {
            self.asked
                .iter()
                .any(|it| it.name.as_ref() == Some(&recipe.name) && !it.intersects_node(when))
        };
        let leads_straight = |it: &Dependency| {
            let needed = it.spec.name_or_empty();
            needed == name
                || self
                    .problem
                    .recipes
                    .providers(needed)
                    .iter()
                    .any(|provider| provider == name)
        };
        let shut = ways
            .iter()
            .filter(|(recipe, it)| leads_straight(it) && shuts(recipe, &it.when));
        reasons.extend(shut.take(2).map(|(recipe, it)| {
            Reason::at(
                format!("only {} needs {}", about(&recipe.name, &it.when), it.spec),
                recipe.place(it.at),
            )
        }));
        reasons
    }

    fn dependencies(&mut self, recipe: &Recipe, directives: &[&Dependency]) -> Reason {
        let name = directives[0].spec.name_or_empty();
        let target = self.recipe(name);
        let subject = about(
            &recipe.name,
            &widened(Some(recipe), directives.iter().map(|it| &it.when)),
        );
        let mut object = widened(target.as_deref(), directives.iter().map(|it| &it.spec));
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
        self.asked.push(dependency.spec.clone());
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
        if let [only] = members.as_slice()
            && rule.kind != RuleKind::Conflict
        {
            self.asked.push(only.clone());
            text = self
                .limits(only)
                .iter()
                .fold(text, |text, limit| format!("{text}, but {limit}"));
        }
        Reason {
            text: text + &quoting(rule.message.as_ref()),
            source: rule.at.as_ref().map(ToString::to_string),
        }
    }

    /// Where the ranges asked of a package overlap, but no version that may be used lies there.
    fn missing_versions(&self) -> Vec<Reason> {
        let mut names: Vec<_> = self.asked.iter().map(Spec::name_or_empty).collect();
        names.sort_unstable();
        names.dedup();
        let missing = |name: &str| {
            let recipe = self.recipe(name)?;
            let asked = self.asked.iter().filter(|it| it.name_or_empty() == name);
            let common = asked.fold(VersionList::any(), |all, it| all.intersection(&it.versions));
            let mut inside = recipe
                .versions
                .iter()
                .filter(|it| common.contains(&it.version))
                .peekable();
            let first = inside.peek().copied();
            let externals = self.problem.externals.named(name).unwrap_or_default();
            let is_met = inside.any(|it| !it.deprecated || self.problem.allow_deprecated)
                || externals.iter().any(|it| common.contains(&it.version));
            let shown = about(
                name,
                &Spec {
                    versions: collapsed(Some(&recipe), common.clone()),
                    ..Spec::default()
                },
            );
            match first {
                _ if is_met
                    || common.is_empty()
                    || (first.is_none() && common.exact().is_some()) =>
                {
                    None
                }
                Some(first) => Some(Reason::at(
                    format!("every version of {shown} is deprecated"),
                    recipe.place(first.at),
                )),
                None if common.is_any() => Some(Reason::new(format!(
                    "{name} has no version that can be built here"
                ))),
                None => Some(Reason::new(format!("{name} has no version {common}"))),
            }
        };
        names.into_iter().filter_map(missing).collect()
    }
}

fn conflicts(recipe: &Recipe, conflicts: &[&Conflict]) -> Reason {
    let first = conflicts[0];
    let when = widened(Some(recipe), conflicts.iter().map(|it| &it.when));
    let text = match first.spec.is_empty() || when.is_empty() {
        true => format!(
            "{} is ruled out",
            about(
                &recipe.name,
                if when.is_empty() { &first.spec } else { &when }
            )
        ),
        false => format!(
            "{} conflicts with {}",
            about(&recipe.name, &when),
            first.spec.to_string().trim()
        ),
    };
    Reason::at(
        text + &quoting(first.message.as_ref()),
        recipe.place(first.at),
    )
}

fn variant(recipe: &Recipe, definitions: &[VariantDefinition], limit: VariantLimit<'_>) -> Reason {
    let last = &definitions[definitions.len() - 1];
    let (package, name) = (&recipe.name, &last.name);
    let text = match limit {
        VariantLimit::Definition => {
            let case = |it: &VariantDefinition| match it.kind {
                _ if definitions.len() == 1 || it.kind == VariantKind::Bool => {
                    about(package, &it.when).to_string()
                }
                _ => format!("{} (as {})", about(package, &it.when), some_of(listed(it))),
            };
            format!(
                "the variant `{name}` exists only for {}",
                some_of(definitions.iter().map(case))
            )
        }
        VariantLimit::Conditional(value) => match &value.condition {
            ValueCondition::When(when) => format!(
                "{name}={} is only for {}",
                value.value,
                about(package, when)
            ),
            _ => format!("{package} does not offer {name}={} here", value.value),
        },
        VariantLimit::Exclusive => {
            format!("those values of `{name}` exclude each other in {package}")
        }
        VariantLimit::Sticky => {
            let default = last.default.join(",");
            format!(
                "{package} keeps {name}={default} unless you set it, as in `{package} {name}=VALUE`"
            )
        }
    };
    Reason::at(text, recipe.place(last.at))
}

/// What the providers offer of a virtual: a line each while they are few.
fn provisions(name: &str, providers: &[&Recipe]) -> Vec<Reason> {
    let offers = |recipe: &Recipe| {
        let own = recipe
            .provided
            .iter()
            .filter(|it| it.spec.name_or_empty() == name);
        let first = own.clone().next().map(|it| recipe.place(it.at));
        let offers =
            own.map(|it| format!("{} provides {}", about(&recipe.name, &it.when), it.spec));
        Reason {
            text: format!("only {}", some_of(offers)),
            source: first.map(|it| it.to_string()),
        }
    };
    match providers {
        [_] | [_, _] => providers.iter().map(|recipe| offers(recipe)).collect(),
        _ => vec![Reason::new(format!(
            "{} do not provide such a {name}",
            some_of(providers.iter().map(|it| &it.name))
        ))],
    }
}
