//! Answers what recipe code asks about specs, versions, targets and the machine.
//!
//! The rules live once, in Rust. Python's `Spec`, `Version` and `Target` hold only text, and put
//! their questions here. A spec is named by its text, or by `/hash` if it is concrete.

mod compilers;
mod facts;
mod system;
mod yaml;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};
use spkg_shell::{Changes, Shell, Variables};
use spkg_spec::{
    ConcreteSpec, DEFAULT_FORMAT, DepTypes, Format, FormatContext, Name, Node, Order, Spec, Target,
    Version,
};

use crate::worker::Services;

/// Where nodes are or will be installed, by DAG hash. An external that has a path needs no entry.
pub type Prefixes = BTreeMap<Name, PathBuf>;

/// What the services need to know about the recipes in use.
pub trait Catalog: Sync {
    /// The name under which the worker finds the recipe of a node.
    fn recipe_name(&self, node: &Node) -> Name;

    /// Whether a node provides a virtual such as `mpi@3:`.
    fn provides(&self, node: &Node, wanted: &Spec) -> bool;

    /// The packages that have a tag, sorted.
    fn with_tag(&self, tag: &str) -> Vec<Name>;

    /// spkg's cache folder, where the answers of compilers are kept.
    fn cache(&self) -> &Path;
}

/// A refusal reaches Python as text, so any error will do.
type Answer<T = Value> = Result<T, Box<dyn std::error::Error>>;

#[derive(Deserialize)]
#[serde(tag = "question", content = "arguments", rename_all = "snake_case")]
enum Question {
    Spec {
        text: String,
    },
    Graph {
        hash: String,
    },
    Satisfies {
        spec: String,
        other: String,
    },
    Contains {
        spec: String,
        other: String,
    },
    Intersects {
        spec: String,
        other: String,
    },
    Constrain {
        spec: String,
        other: String,
    },
    Format {
        spec: String,
        template: Option<String>,
    },
    Version {
        text: String,
    },
    CompareVersions {
        left: String,
        right: String,
    },
    Target {
        name: String,
    },
    Targets {},
    TargetHas {
        name: String,
        feature: String,
    },
    TargetFlags {
        name: String,
        compiler: String,
        version: String,
    },
    ApplyChanges {
        changes: Changes,
        variables: Variables,
    },
    ReverseChanges {
        changes: Changes,
    },
    ShellScript {
        shell: String,
        variables: BTreeMap<String, Option<String>>,
    },
    Compiler(compilers::Request),
    Libc {
        dynamic_linker: PathBuf,
    },
    Tagged {
        tag: String,
    },
}

/// The services of a job. By default they know no concrete spec.
#[derive(Default)]
pub struct SpecServices<'a> {
    recipes: Option<&'a dyn Catalog>,
    nodes: FxHashMap<Name, ConcreteSpec>,
    prefixes: Cow<'a, Prefixes>,
}

enum Subject<'a> {
    Concrete(&'a ConcreteSpec),
    Request(Box<Spec>),
}

impl<'a> SpecServices<'a> {
    /// Services that know these graphs, and where their nodes are installed.
    pub fn new(
        recipes: &'a dyn Catalog,
        roots: impl IntoIterator<Item = &'a ConcreteSpec>,
        prefixes: Option<&'a Prefixes>,
    ) -> Self {
        let nodes = spkg_spec::with_originals(roots);
        Self {
            recipes: Some(recipes),
            nodes: nodes
                .into_iter()
                .map(|node| (node.dag_hash().into(), node.clone()))
                .collect(),
            prefixes: prefixes.map(Cow::Borrowed).unwrap_or_default(),
        }
    }

    /// Services for a job that runs before anything is installed.
    pub fn for_question(recipes: &'a dyn Catalog, subject: Option<&'a ConcreteSpec>) -> Self {
        Self::new(recipes, subject, None)
    }

    /// Adds these graphs to those that are known, and describes the nodes that are new, each after
    /// its dependencies.
    pub fn learn(
        &mut self,
        roots: &[ConcreteSpec],
        prefix: impl Fn(&ConcreteSpec) -> Option<PathBuf>,
    ) -> Vec<Value> {
        let mut described = Vec::new();
        for node in spkg_spec::with_originals(roots) {
            let hash = Name::from(node.dag_hash());
            if self.nodes.insert(hash.clone(), node.clone()).is_none() {
                self.prefixes
                    .to_mut()
                    .extend(prefix(node).map(|it| (hash, it)));
                let recipe = self.recipes.map(|recipes| recipes.recipe_name(node));
                let recipe = recipe.as_ref().unwrap_or(&node.name);
                described.push(facts::of_node(node, recipe, self.prefix(node)));
            }
        }
        described
    }

    /// The node with this hash, if it is part of the job.
    pub fn known(&self, hash: &str) -> Option<&ConcreteSpec> {
        self.nodes.get(hash)
    }

    fn dispatch(&self, question: Question) -> Answer {
        Ok(match question {
            Question::Spec { text } => match self.subject(&text)? {
                Subject::Concrete(node) => json!({ "text": node.to_string() }),
                Subject::Request(spec) => facts::of_request(&spec),
            },
            Question::Graph { hash } => self.graph(self.node(&hash)?)?,
            Question::Satisfies { spec, other } => json!(self.satisfies(&spec, &other)?),
            Question::Contains { spec, other } => json!(self.contains(&spec, &other)?),
            Question::Intersects { spec, other } => json!(self.intersects(&spec, &other)?),
            Question::Constrain { spec, other } => {
                json!(
                    self.request(&spec)?
                        .constrained(&self.request(&other)?)?
                        .to_string()
                )
            }
            Question::Format { spec, template } => json!(self.format(&spec, template.as_deref())?),
            Question::Version { text } => facts::of_version(&text)?,
            Question::CompareVersions { left, right } => {
                json!(Version::parse(&left)?.cmp(&Version::parse(&right)?) as i8)
            }
            Question::Target { name } => facts::of_target(&Target::new(name)),
            Question::Targets {} => Target::known().iter().map(Target::name).collect(),
            Question::TargetHas { name, feature } => json!(Target::new(name).has_feature(&feature)),
            Question::TargetFlags {
                name,
                compiler,
                version,
            } => {
                json!(
                    Target::new(name)
                        .optimization_flags(&compiler, &version)
                        .ok()
                )
            }
            Question::ApplyChanges {
                changes,
                mut variables,
            } => {
                changes.apply(&mut variables);
                json!(variables)
            }
            Question::ReverseChanges { changes } => json!(changes.reversed()),
            Question::ShellScript { shell, variables } => json!(shell_script(&shell, &variables)?),
            Question::Compiler(request) => {
                let cache = self.recipes()?.cache();
                compilers::probe(cache, self.node(&request.hash)?, request)?
            }
            Question::Libc { dynamic_linker } => json!(spkg_host::Libc::of(&dynamic_linker)),
            Question::Tagged { tag } => json!(self.recipes()?.with_tag(&tag)),
        })
    }

    fn recipes(&self) -> Answer<&'a dyn Catalog> {
        Ok(self
            .recipes
            .ok_or("this cannot be asked while recipes are loading")?)
    }

    fn node(&self, hash: &str) -> Answer<&ConcreteSpec> {
        let found = self.known(hash);
        Ok(found.ok_or_else(|| format!("the spec /{hash} is no part of this job"))?)
    }

    fn subject(&self, text: &str) -> Answer<Subject<'_>> {
        Ok(
            match text.strip_prefix('/').and_then(|hash| self.nodes.get(hash)) {
                Some(node) => Subject::Concrete(node),
                None => Subject::Request(Box::new(text.parse()?)),
            },
        )
    }

    fn request(&self, text: &str) -> Answer<Spec> {
        Ok(match self.subject(text)? {
            Subject::Concrete(node) => node.to_spec(),
            Subject::Request(spec) => *spec,
        })
    }

    fn provides(&self, node: &Node, wanted: &Spec) -> bool {
        self.recipes
            .is_some_and(|recipes| recipes.provides(node, wanted))
    }

    fn satisfies(&self, spec: &str, other: &str) -> Answer<bool> {
        Ok(match self.subject(spec)? {
            Subject::Concrete(node) => {
                node.satisfies_with(&other.parse()?, &|node, wanted| self.provides(node, wanted))
            }
            Subject::Request(spec) => spec.satisfies(&self.request(other)?),
        })
    }

    fn contains(&self, spec: &str, other: &str) -> Answer<bool> {
        let wanted = self.request(other)?;
        Ok(match self.subject(spec)? {
            Subject::Concrete(node) => {
                node.contains(&wanted, &|node, wanted| self.provides(node, wanted))
            }
            Subject::Request(spec) if wanted.name.is_none() => spec.satisfies(&wanted),
            Subject::Request(spec) => spec.nodes().any(|node| node.satisfies(&wanted)),
        })
    }

    fn intersects(&self, spec: &str, other: &str) -> Answer<bool> {
        match (self.subject(spec)?, self.subject(other)?) {
            (Subject::Concrete(_), _) => self.satisfies(spec, other),
            (_, Subject::Concrete(_)) => self.satisfies(other, spec),
            (Subject::Request(spec), Subject::Request(other)) => Ok(spec.intersects(&other)),
        }
    }

    fn format(&self, spec: &str, template: Option<&str>) -> Answer<String> {
        let format = Format::parse(template.unwrap_or(DEFAULT_FORMAT))?;
        let prefix = |node: &ConcreteSpec| self.prefix(node).unwrap_or_default();
        let context = FormatContext {
            prefix: Some(&prefix),
            ..FormatContext::default()
        };
        Ok(match self.subject(spec)? {
            Subject::Concrete(node) => format.render(node, &context)?,
            Subject::Request(spec) => format.render_request(&spec, &context)?,
        })
    }

    fn prefix(&self, node: &ConcreteSpec) -> Option<PathBuf> {
        let given = self.prefixes.get(node.dag_hash());
        given
            .or(node
                .external
                .as_ref()
                .and_then(|external| external.path.as_ref()))
            .cloned()
    }

    /// Every node under `root`, dependencies first.
    fn graph(&self, root: &ConcreteSpec) -> Answer {
        let recipes = self.recipes()?;
        let nodes = root.traverse(Order::Post, DepTypes::ALL).into_iter();
        let describe = |node| facts::of_node(node, &recipes.recipe_name(node), self.prefix(node));
        Ok(nodes.map(describe).collect())
    }
}

impl Services for SpecServices<'_> {
    fn answer(&mut self, question: &str, arguments: Value) -> Result<Value, String> {
        let tagged = json!({ "question": question, "arguments": arguments });
        let answer = match Question::deserialize(&tagged) {
            Ok(question) => self.dispatch(question),
            Err(error) => system::Question::deserialize(&tagged)
                .map(system::answer)
                .or_else(|_| yaml::Question::deserialize(&tagged).map(yaml::answer))
                .unwrap_or_else(|_| Err(error.into())),
        };
        answer.map_err(|error| error.to_string())
    }
}

fn shell_script(shell: &str, variables: &BTreeMap<String, Option<String>>) -> Answer<String> {
    let shell = match shell {
        "sh" => Shell::Sh,
        "csh" => Shell::Csh,
        "fish" => Shell::Fish,
        other => return Err(format!("`{other}` is not sh, csh or fish").into()),
    };
    let lines = variables.iter().map(|(name, value)| match value {
        Some(value) => shell.export(name, value),
        None => shell.unset(name),
    });
    Ok(lines.collect::<Result<_, _>>()?)
}
