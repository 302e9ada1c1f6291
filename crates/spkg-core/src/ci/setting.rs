//! What every job of a pipeline knows: its variables, its checkout and its cache.

use std::path::PathBuf;

use spkg_cache::{Indexed, Mirror};
use spkg_ci::Kind;
use spkg_config::{Node, Section};
use spkg_env::Environment;

use crate::push::{IndexOptions, update_index};
use crate::workspace::Direction;
use crate::{Context, Result, WithHint, Workspace};

/// The name of the mirror that a pipeline fills.
pub(super) const DESTINATION: &str = "buildcache-destination";

pub(super) struct Setting<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) environment: &'a Environment,
    /// The `ci` section.
    pub(super) section: &'a Node,
    /// The project's checkout.
    pub(super) project: PathBuf,
    context: &'a spkg_config::Context,
}

impl<'a> Setting<'a> {
    pub(super) fn new(workspace: &'a Workspace, command: &str) -> Result<Self> {
        let (environment, context) = (
            workspace.require_environment(command)?,
            workspace.context()?,
        );
        let project = context
            .current_dir
            .join(context.variable("CI_PROJECT_DIR").unwrap_or("."));
        let setting = Self {
            workspace,
            environment,
            section: environment.config().section(Section::Ci)?,
            project: fs_err::canonicalize(project)?,
            context,
        };
        setting.mirror(DESTINATION, Direction::Push)?;
        Ok(setting)
    }

    pub(super) fn mirror(&self, name: &str, direction: Direction) -> Result<Mirror> {
        let mirrors = self.environment.config().mirrors()?;
        let mirror = mirrors.iter().find(|it| it.name == name && it.binary);
        let mirror = mirror
            .with_context(|| format!("the pipeline needs a binary mirror named `{name}`"))
            .hint(format!("add it with `spkg mirror add {name} URL`"))?;
        self.workspace.cache_of(mirror, direction)
    }

    pub(super) fn variable(&self, name: &str) -> Option<&'a str> {
        self.context.variable(name).filter(|it| !it.is_empty())
    }

    /// Whether a variable says `true`, if it says anything.
    pub(super) fn switch(&self, name: &str) -> Option<bool> {
        self.variable(name)
            .map(|it| it.eq_ignore_ascii_case("true"))
    }

    pub(super) fn kind(&self) -> Option<Kind> {
        self.variable("SPACK_PIPELINE_TYPE").and_then(Kind::parse)
    }
}

/// Updates the indexes of specs and keys in the pipeline's cache. In an environment without that
/// mirror, the first one that its manifest names is meant.
pub fn rebuild_index(workspace: &Workspace) -> Result<Indexed> {
    let config = workspace.require_environment("ci rebuild-index")?.config();
    let own = config
        .manifest()
        .and_then(|it| it.get_entries("mirrors").next());
    let mirror = config
        .section(Section::Mirrors)?
        .get(DESTINATION)
        .map(|_| DESTINATION);
    let mirror = mirror
        .or(own.map(|(name, _)| name))
        .context("the environment has no mirror")?;
    let options = IndexOptions {
        mirror: mirror.to_owned(),
        keys: true,
        ..IndexOptions::default()
    };
    update_index(workspace, &options)
}
