//! What `ci:pipeline-gen` makes of a job's attributes.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use spkg_spec::{ConcreteSpec, Spec};
use spkg_yaml::{Merge, Node, Remark, Value};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Says whether a spec satisfies a pattern, which may name a virtual package.
pub(crate) type Matches<'a> = &'a dyn Fn(&ConcreteSpec, &Spec) -> bool;

/// The entries of `pipeline-gen`, from the lowest priority up.
#[derive(Debug)]
pub struct Rules(Vec<Rule>);

#[derive(Debug)]
enum Rule {
    /// It has keys such as `build-job` and `any-job-remove`.
    Plain(Node),
    /// Each case has patterns, and is a plain rule for the builds that match one.
    Cases {
        cases: Vec<(Vec<Spec>, Node)>,
        applies_all: bool,
    },
    Service(Service),
}

/// A web service that suggests attributes for each build: a `dynamic-mapping`.
#[derive(Debug)]
pub struct Service {
    pub settings: Node,
    answers: HashMap<ConcreteSpec, Node>,
}

impl Rules {
    /// `entries` are as they stand in the configuration, with the highest priority first.
    pub fn new(entries: &[Node]) -> Result<Self, Remark> {
        let read = |entry: &Node| {
            if let Some(settings) = entry.get("dynamic-mapping").cloned() {
                let answers = HashMap::new();
                return Ok(Rule::Service(Service { settings, answers }));
            }
            let Some(cases) = entry.get("submapping") else {
                return Ok(Rule::Plain(with_text(entry.clone())));
            };
            let case = |case: &Node| {
                let patterns = case.get_items("match").iter().map(Node::parse);
                Ok((
                    patterns.collect::<Result<_, Remark>>()?,
                    with_text(case.clone()),
                ))
            };
            Ok(Rule::Cases {
                // As in Spack, the `first` match is the first from the bottom.
                cases: cases
                    .items()
                    .iter()
                    .rev()
                    .map(case)
                    .collect::<Result<_, Remark>>()?,
                applies_all: entry.get_str("match_behavior") == Some("merge"),
            })
        };
        entries
            .iter()
            .rev()
            .map(read)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// The services to ask before a pipeline is written.
    pub fn services(&mut self) -> impl Iterator<Item = &mut Service> {
        self.0.iter_mut().filter_map(|rule| match rule {
            Rule::Service(service) => Some(service),
            _ => None,
        })
    }

    /// Changes the attributes of a job of this kind, such as `reindex`. A build has a spec.
    pub(crate) fn apply(
        &self,
        job: &mut Node,
        kind: &str,
        build: Option<(&ConcreteSpec, Matches)>,
    ) {
        for rule in &self.0 {
            match (rule, build) {
                (Rule::Plain(rule), _) => {
                    apply_plain(job, rule, "any");
                    apply_plain(job, rule, kind);
                }
                (Rule::Cases { cases, applies_all }, Some((spec, matches))) => {
                    let fitting = cases
                        .iter()
                        .filter(|it| it.0.iter().any(|it| matches(spec, it)));
                    for (_, rule) in fitting.take(if *applies_all { usize::MAX } else { 1 }) {
                        apply_plain(job, rule, kind);
                    }
                }
                (Rule::Service(service), Some((spec, _))) => {
                    if let Some(answer) = service.answers.get(spec) {
                        lay_over(job, answer);
                    }
                }
                _ => {}
            }
        }
    }
}

impl Service {
    /// The query with which to ask about a spec.
    pub fn query(spec: &ConcreteSpec) -> String {
        let format =
            "{name}@{version} {variants} arch={architecture}%{compiler.name}@{compiler.version}";
        let text = spec.format(format).unwrap_or_default();
        format!("spec={}", utf8_percent_encode(&text, ESCAPED))
    }

    /// Keeps the allowed part of an answer, and returns the required keys that it lacks.
    pub fn accept(
        &mut self,
        spec: &ConcreteSpec,
        mut answer: serde_json::Map<String, serde_json::Value>,
    ) -> Vec<String> {
        let [mut required, allowed, ignored] =
            ["require", "allow", "ignore"].map(|key| self.settings.get_strings(key));
        let allowed = [allowed, required.clone()].concat();
        answer.retain(|key, _| {
            !ignored.contains(key) && (allowed.is_empty() || allowed.contains(key))
        });
        required.retain(|key| !answer.contains_key(key));
        self.answers
            .insert(spec.clone(), serde_json::Value::Object(answer).into());
        required
    }
}

fn apply_plain(job: &mut Node, rule: &Node, kind: &str) {
    if let Some(unwanted) = rule.get(&format!("{kind}-job-remove")) {
        take_out(job, unwanted);
    }
    if let Some(attributes) = rule.get(&format!("{kind}-job")).filter(|it| !it.is_null()) {
        lay_over(job, attributes);
    }
}

/// Merges as scopes of configuration are merged.
pub(crate) fn lay_over(job: &mut Node, higher: &Node) {
    *job = spkg_yaml::merge(std::mem::take(job), higher, Merge::Default);
}

/// Removes the items that `unwanted` lists, and the keys that it writes with `::`.
pub(crate) fn take_out(node: &mut Node, unwanted: &Node) {
    match (&mut node.value, &unwanted.value) {
        (Value::List(items), Value::List(unwanted)) => items.retain(|it| !unwanted.contains(it)),
        (Value::Map(map), Value::Map(unwanted)) => {
            for (key, entry) in unwanted.iter() {
                if entry.merge == Merge::Override {
                    map.shift_remove(key);
                } else if let Some(own) = map.get_mut(key) {
                    take_out(&mut own.node, &entry.node);
                }
            }
        }
        _ => {}
    }
}

/// No schema knows GitLab's attributes, so whatever is no number or truth value counts as text.
fn with_text(mut node: Node) -> Node {
    let is_text = node.as_str().is_some() && node.as_bool().is_none() && node.to_json().is_string();
    match &mut node.value {
        Value::Plain(text) if is_text => node.value = Value::Text(text.clone()),
        Value::List(items) => *items = items.drain(..).map(with_text).collect(),
        Value::Map(map) => {
            for entry in map.values_mut() {
                entry.node = with_text(std::mem::take(&mut entry.node));
            }
        }
        _ => {}
    }
    node
}
