//! What a script may ask beyond the questions of recipes.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use spkg_config::{Node, Section};
use spkg_python::services::{Catalog, SpecServices};
use spkg_python::worker::Services;
use spkg_spec::{ConcreteSpec, Spec};
use spkg_store::{Install, State};

use super::{Display, rewrite};
use crate::concretize::{SolveOptions, concretize_specs};
use crate::installed::{Selector, specs_of};
use crate::{Context, EnvironmentChoice, Error, Result, Workspace, settings, uninstall};

#[derive(Deserialize)]
#[serde(tag = "question", content = "arguments", rename_all = "snake_case")]
enum Question {
    Installs {
        spec: Option<String>,
        installed: Option<bool>,
        explicit: Option<bool>,
        local: bool,
    },
    Uninstall {
        hashes: Vec<String>,
        force: bool,
    },
    Concretize {
        spec: String,
    },
    ParseSpecs {
        words: Vec<String>,
    },
    SpecJson {
        hash: String,
    },
    Display {
        hashes: Vec<String>,
    },
    /// Without a name or a path, the active one.
    Environment {
        name: Option<String>,
    },
    EnvironmentNames {},
    Requests {
        folder: PathBuf,
    },
    Locked {
        folder: PathBuf,
    },
    Section {
        name: String,
        scope: Option<String>,
    },
    AddSetting {
        path: String,
        scope: Option<String>,
    },
    Paths {},
    Repositories {},
    PackageNames {},
    Providers {
        name: String,
    },
    RewriteYaml {
        text: String,
        data: Value,
    },
}

pub(super) struct Answers<'a> {
    workspace: &'a Workspace,
    specs: SpecServices<'a>,
    display: Display<'a>,
}

impl<'a> Answers<'a> {
    pub(super) fn new(
        workspace: &'a Workspace,
        catalog: &'a dyn Catalog,
        display: Display<'a>,
    ) -> Self {
        Self {
            workspace,
            specs: SpecServices::for_question(catalog, None),
            display,
        }
    }

    fn dispatch(&mut self, question: Question) -> Result<Value> {
        let workspace = self.workspace;
        Ok(match question {
            Question::Installs {
                spec,
                installed,
                explicit,
                local,
            } => {
                let accepts = |it: &Install| {
                    installed.is_none_or(|wanted| wanted == (it.state == State::Installed))
                        && explicit.is_none_or(|wanted| wanted == it.explicit)
                        && (!local || it.upstream.is_none())
                };
                let queries = workspace.parse_specs(spec.as_slice())?;
                let selector = Selector::everywhere(workspace).accepting(accepts);
                self.introduce(&specs_of(selector.any(&queries)?))?
            }
            Question::Uninstall { hashes, force } => json!(self.uninstall(&hashes, force)?),
            Question::Concretize { spec } => {
                let specs = workspace.parse_specs(&[spec])?;
                let options = SolveOptions::default();
                self.introduce(&concretize_specs(workspace, &specs, &options)?)?
            }
            Question::ParseSpecs { words } => {
                let specs = workspace.parse_specs(&words)?;
                specs.iter().map(Spec::to_string).collect()
            }
            Question::SpecJson { hash } => json!(self.known(&hash)?.to_json()),
            Question::Display { hashes } => {
                let known = hashes.iter().map(|hash| self.known(hash));
                let mut specs = known.collect::<Result<Vec<_>>>()?;
                specs.sort();
                json!((self.display)(&specs)?)
            }
            Question::Environment { name } => {
                let folder = match name {
                    Some(name) => Some(workspace.find_environment(&name)?),
                    None => workspace.environment_folder()?,
                };
                let catalog = workspace.catalog()?;
                json!(folder.map(|it| (catalog.name_of(&it), it.display().to_string())))
            }
            Question::EnvironmentNames {} => json!(workspace.catalog()?.names()?),
            Question::Requests { folder } => {
                let environment = workspace.open_environment(folder)?;
                let roots = environment.groups()?.iter().flat_map(|group| &group.roots);
                roots.map(|root| root.value.to_string()).collect()
            }
            Question::Locked { folder } => {
                let environment = workspace.open_environment(folder)?;
                let roots = environment.lockfile()?.all_roots();
                let concrete: Vec<_> = roots.iter().map(|it| it.concrete.clone()).collect();
                let requests: Vec<_> = roots.iter().map(|it| it.spec.to_string()).collect();
                json!([requests, self.introduce(&concrete)?])
            }
            Question::Section { name, scope } => {
                let section: Section = name.parse().map_err(Error::other)?;
                let config = workspace.config()?;
                let only = scope.map(|scope| config.only(&scope)).transpose()?;
                Node::to_json(only.as_ref().unwrap_or(config).section(section)?)
            }
            Question::AddSetting { path, scope } => {
                json!(settings::add(workspace, scope.as_deref(), &path)?)
            }
            Question::Paths {} => {
                let (context, store) = (workspace.context()?, workspace.store()?);
                let paths = [
                    ("spack_root", &*context.spack_root()),
                    ("user_cache_path", &context.cache),
                    ("root", store.root()),
                    ("unpadded_root", store.unpadded_root()),
                ]
                .map(|(name, path)| (name, path.display().to_string()));
                paths.into_iter().collect()
            }
            Question::Repositories {} => serde_json::to_value(workspace.recipes()?.repositories())?,
            Question::PackageNames {} => json!(workspace.recipes()?.names()),
            Question::Providers { name } => json!(workspace.recipes()?.providers(&name)),
            Question::RewriteYaml { text, data } => json!(rewrite::rewritten(text, &data)?),
        })
    }

    /// The hashes of `specs`, and the nodes under them that the script has not met yet.
    fn introduce(&mut self, specs: &[ConcreteSpec]) -> Result<Value> {
        let installs = self.workspace.store()?.installs()?;
        let nodes = self.specs.learn(specs, |node| installs.prefix(node).ok());
        let hashes: Vec<_> = specs.iter().map(ConcreteSpec::dag_hash).collect();
        Ok(json!({ "hashes": hashes, "nodes": nodes }))
    }

    fn known(&self, hash: &str) -> Result<ConcreteSpec> {
        let found = self.specs.known(hash).cloned();
        found.with_context(|| format!("/{hash} is no concrete spec of this script"))
    }

    /// A script names each package itself, so the active environment does not narrow the choice.
    fn uninstall(&self, hashes: &[String], force: bool) -> Result<()> {
        // To the operation, no query means everything.
        if hashes.is_empty() {
            return Ok(());
        }
        let site = self.workspace.choosing(EnvironmentChoice::None);
        let is_same_store = site.store()?.root() == self.workspace.store()?.root();
        let workspace = if is_same_store { &site } else { self.workspace };
        let hashes: HashSet<_> = hashes.iter().collect();
        let query = |hash: &String| Ok(self.known(hash)?.to_hash_spec());
        let options = uninstall::Options {
            queries: hashes.into_iter().map(query).collect::<Result<_>>()?,
            force,
            ..Default::default()
        };
        let chosen = uninstall::plan(workspace, &options)?;
        uninstall::apply(workspace, &options, &chosen).map(drop)
    }
}

impl Services for Answers<'_> {
    fn answer(&mut self, question: &str, arguments: Value) -> Result<Value, String> {
        let tagged = json!({ "question": question, "arguments": arguments });
        match Question::deserialize(&tagged) {
            Ok(question) => self.dispatch(question).map_err(|it| format!("{it:#}")),
            Err(_) => self.specs.answer(question, arguments),
        }
    }
}
