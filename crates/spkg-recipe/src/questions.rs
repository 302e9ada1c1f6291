//! What a solve needs to know and only a recipe's code can tell. Answers are cached on disk, by
//! the question and by all that the recipe is made of, so only the first need starts Python.

use std::path::PathBuf;
use std::sync::PoisonError;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spkg_python::Failure;
use spkg_python::services::SpecServices;
use spkg_python::worker::WorkerError;
use spkg_spec::{ConcreteSpec, DepTypes, Name, Spec};

use crate::index::stamp::digest;
use crate::{Error, Place, Recipe, Recipes, RuntimeRule, VariantDefinition};

/// A job about one recipe.
pub(crate) struct Question<'a> {
    pub(crate) recipe: &'a str,
    /// What it does, to follow "failed to".
    pub(crate) task: &'static str,
    pub(crate) job: &'static str,
    pub(crate) arguments: Value,
    /// The graph that the job looks at, if any.
    pub(crate) subject: Option<&'a ConcreteSpec>,
}

/// The methods that test a package.
#[derive(Debug, Deserialize)]
pub struct TestNames {
    /// Those that `install --test` runs after the build.
    pub build: Vec<String>,
    /// Those that it runs after the installation.
    pub install: Vec<String>,
    /// Those for an installed package, each as `Class.method`.
    pub standalone: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct RecordedRule {
    kind: String,
    spec: Spec,
    when: Spec,
    at: Place,
    #[serde(default)]
    types: Vec<String>,
    #[serde(default)]
    description: String,
}

impl Recipes {
    /// The phases of a build with the package's default build system.
    pub fn phases(&self, package: &str) -> Result<Vec<String>, Error> {
        self.ask(&Question {
            recipe: package,
            task: "name its phases",
            job: "spkg_worker.phases:of_package",
            arguments: json!({ "package": package }),
            subject: None,
        })
    }

    /// The names of a package's tests. Those of the `virtuals` that it provides count too.
    pub fn tests(&self, package: &str, virtuals: &[&Name]) -> Result<TestNames, Error> {
        self.ask(&Question {
            recipe: package,
            task: "name its tests",
            job: "spkg_worker.phases:tests_of",
            arguments: json!({ "package": package, "virtuals": virtuals }),
            subject: None,
        })
    }

    /// What `{package.a.b}` stands for, where it does not depend on any prefix.
    pub fn attribute(&self, spec: &ConcreteSpec, path: &[&str]) -> Result<String, Error> {
        self.ask_once(&Question {
            recipe: &self.name_for(spec),
            task: "give an attribute",
            job: "spkg_worker.questions:package_attribute",
            arguments: json!({ "dag_hash": spec.dag_hash(), "path": path }),
            subject: Some(spec),
        })
    }

    /// The rules that a compiler imposes on what it compiles: its recipe's `runtime_constraints`.
    pub fn runtime_rules(&self, compiler: &ConcreteSpec) -> Result<Vec<RuntimeRule>, Error> {
        let recipe = self.name_for(compiler);
        if !self.get(&recipe)?.has_runtime_rules {
            return Ok(Vec::new());
        }
        let question = Question {
            recipe: &recipe,
            task: "state its runtime constraints",
            job: "spkg_worker.questions:runtime_rules",
            arguments: json!({ "dag_hash": compiler.dag_hash() }),
            subject: Some(compiler),
        };
        let recorded: Vec<RecordedRule> = self.ask_once(&question)?;
        let parse = |rule: RecordedRule| {
            let RecordedRule {
                spec,
                when,
                at,
                description,
                ..
            } = rule;
            Ok(match rule.kind.as_str() {
                "requires" => RuntimeRule::Requires { spec, when, at },
                "propagate" => RuntimeRule::Propagate { spec, when, at },
                _ => match DepTypes::from_names(&rule.types) {
                    Ok(types) => RuntimeRule::DependsOn {
                        spec,
                        when,
                        types,
                        description,
                        at,
                    },
                    Err(error) => {
                        return Err(question.failed(Failure::at(at.file, Some(at.line), error)));
                    }
                },
            })
        };
        recorded.into_iter().map(parse).collect()
    }

    /// The prefix that the recipe works out for an external that is given by modules, if it does.
    pub fn external_prefix(&self, external: &ConcreteSpec) -> Result<Option<PathBuf>, Error> {
        let recipe = self.name_for(external);
        if !self.get(&recipe)?.has_external_prefix {
            return Ok(None);
        }
        self.ask_once(&Question {
            recipe: &recipe,
            task: "find the prefix of an external",
            job: "spkg_worker.questions:external_prefix",
            arguments: json!({ "dag_hash": external.dag_hash() }),
            subject: Some(external),
        })
    }

    /// Asks a variant's validators about `values`, and gives their objection if they have one.
    ///
    /// Each value is checked alone. With `as_group`, they are also checked as the whole setting.
    pub fn check_variant(
        &self,
        recipe: &Recipe,
        variant: &VariantDefinition,
        values: &[Name],
        as_group: bool,
    ) -> Result<Option<String>, Error> {
        let package = format!("{}.{}", recipe.namespace, recipe.name);
        let Place { file, line } = recipe.place(variant.at);
        self.ask_once(&Question {
            recipe: &package,
            task: "check a variant",
            job: "spkg_worker.questions:check_variant",
            arguments: json!({
                "package": package, "name": variant.name, "file": file.to_string_lossy(), "line": line,
                "values": values, "as_group": as_group,
            }),
            subject: None,
        })
    }

    /// Answers from the cache, or else asks and remembers.
    fn ask_once<T: Serialize + DeserializeOwned>(&self, question: &Question) -> Result<T, Error> {
        let facts = self.entry(question.recipe)?.facts()?;
        let key = json!([
            env!("SPKG_INDEX_FINGERPRINT"),
            [question.job, question.recipe],
            question.arguments,
            (facts.digest, facts.inputs),
            self.repository_of(question.recipe)
                .map(|repository| repository.root.to_string_lossy()),
            self.settings.host,
            self.settings.package_attributes,
        ]);
        let path = self
            .settings
            .cache
            .join("answers")
            .join(digest(key.to_string().as_bytes()));
        let cached =
            spkg_host::read_sealed(&path).and_then(|text| serde_json::from_slice(&text).ok());
        if let Some(answer) = cached {
            return Ok(answer);
        }
        let answer = self.ask(question)?;
        let text = serde_json::to_vec(&answer).map_err(WorkerError::from)?;
        // An answer that cannot be kept is only asked again.
        let _ = spkg_host::write_sealed(&path, text);
        Ok(answer)
    }

    /// Ends the workers that wait for another question.
    pub fn dismiss_workers(&self) {
        self.idle_workers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }

    /// Runs the job in a worker that is kept for the next question.
    pub(crate) fn ask<T: DeserializeOwned>(&self, question: &Question) -> Result<T, Error> {
        let idle = || {
            self.idle_workers
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        // Asked for each question, since it checks the recipes that have been read since the last.
        let launcher = self.launcher()?;
        let waiting = idle().pop();
        let mut worker = match waiting {
            Some(worker) => worker,
            None => launcher.spawn_quiet()?,
        };
        let mut services = SpecServices::for_question(self, question.subject);
        let outcome = match worker.run(question.job, &question.arguments, &mut services) {
            Ok(answer) => Ok(answer),
            Err(WorkerError::Failed(failure)) => Err(question.failed(*failure)),
            Err(broken) => return Err(broken.into()),
        };
        idle().push(worker);
        outcome
    }
}

impl Question<'_> {
    pub(crate) fn failed(&self, failure: Failure) -> Error {
        Error::Unanswered {
            name: self.recipe.into(),
            task: self.task,
            failure: Box::new(failure),
        }
    }
}
