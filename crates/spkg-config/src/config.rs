//! All scopes together.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use spkg_host::once;

use crate::include::Stack;
use crate::scope::Source;
use crate::yaml::{self, merge};
use crate::{
    Assignment, Concretizer, Context, Error, Mirror, Node, Origin, Packages, Paths, Repo, Result,
    Scope, Section, Settings, Sourced, Toolchains, Upstream, Value, legacy, sections,
};

/// The file that makes a folder an environment.
pub const MANIFEST: &str = "spack.yaml";

/// What the command line adds to the standard scopes.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The absolute folder of the active environment.
    pub environment: Option<PathBuf>,
    /// Folders of configuration, or environments; a later one has precedence.
    pub scopes: Vec<PathBuf>,
    /// [`Assignment`]s or names of files, above all else.
    pub settings: Vec<String>,
}

/// The configuration of one run. Sections are read on first use and then kept.
pub struct Config {
    paths: Paths,
    stack: Stack,
    merged: [OnceLock<Node>; Section::ALL.len()],
    settings: OnceLock<Settings>,
    packages: OnceLock<Packages>,
    concretizer: OnceLock<Concretizer>,
    toolchains: OnceLock<Toolchains>,
}

impl Config {
    /// Finds the scopes. Only a manifest and the includes are read now.
    pub fn load(context: Arc<Context>, request: &Request) -> Result<Self> {
        let environment = request.environment.clone();
        let paths = Paths {
            context,
            environment,
        };
        let mut stack = Stack::default();
        let mut defaults = Scope::defaults();
        if paths.context.is_spack {
            // The checkout's own folder has the name `defaults`, and scripts write to it.
            defaults.name = "_builtin".to_owned();
        }
        stack.push(defaults, &paths)?;
        for scope in standard_scopes(&paths.context) {
            stack.push(scope, &paths)?;
        }
        if let Some(folder) = &request.environment {
            stack.push(manifest_scope(environment_name(folder), folder)?, &paths)?;
        }
        for (index, path) in request.scopes.iter().enumerate() {
            let folder = paths.resolve_from(&paths.context.current_dir, &path.to_string_lossy());
            stack.push(custom_scope(format!("cmd_scope_{index}"), folder)?, &paths)?;
        }
        for setting in &request.settings {
            stack.push(setting_scope(setting, &paths.context)?, &paths)?;
        }
        Ok(Self::new(paths, stack))
    }

    fn new(paths: Paths, stack: Stack) -> Self {
        Self {
            paths,
            stack,
            merged: Default::default(),
            settings: OnceLock::new(),
            packages: OnceLock::new(),
            concretizer: OnceLock::new(),
            toolchains: OnceLock::new(),
        }
    }

    /// The same with one more scope on top; `sections` is a mapping from section names.
    pub fn with_scope(&self, name: &str, sections: Node) -> Result<Self> {
        let mut stack = self.stack.clone();
        stack.push(Scope::memory(name, sections)?, &self.paths)?;
        Ok(Self::new(self.paths.clone(), stack))
    }

    /// Like [`with_scope`](Self::with_scope), without following what the scope includes.
    pub(crate) fn with_values(&self, sections: Node) -> Result<Self> {
        let mut stack = self.stack.clone();
        stack
            .scopes
            .push(Scope::memory("addition", sections)?.into());
        Ok(Self::new(self.paths.clone(), stack))
    }

    /// One scope's values alone.
    pub fn only(&self, scope: &str) -> Result<Self> {
        let stack = Stack {
            scopes: vec![self.scope(scope)?.clone()],
            lockfiles: Vec::new(),
        };
        Ok(Self::new(self.paths.clone(), stack))
    }

    /// Checks a section of a scope that is about to be saved.
    pub(crate) fn check_replacement(&self, scope: Scope, section: Section) -> Result<()> {
        let mut stack = Stack::default();
        stack
            .scopes
            .extend([Scope::defaults(), scope].map(Arc::new));
        Self::new(self.paths.clone(), stack).check_section(section)
    }

    /// Reads a section as far as the commands that use it would.
    pub fn check_section(&self, section: Section) -> Result<()> {
        match section {
            Section::Compilers | Section::Packages => self.packages().map(drop),
            Section::Concretizer => self.concretizer().map(drop),
            Section::Config => self.settings().map(drop),
            Section::Mirrors => self.mirrors().map(drop),
            Section::Repos => self.repos().map(drop),
            Section::Toolchains => self.toolchains().map(drop),
            _ => self.section(section).map(drop),
        }
    }

    /// What the configuration was loaded in.
    pub fn context(&self) -> &Context {
        &self.paths.context
    }

    /// Expands variables in paths.
    pub fn paths(&self) -> &Paths {
        &self.paths
    }

    /// The scopes, from the highest precedence to the lowest.
    pub fn scopes(&self) -> impl Iterator<Item = &Arc<Scope>> {
        self.stack.scopes.iter().rev()
    }

    /// The scope of this name. `env` is the active environment's, and so is `env:` with its name.
    pub fn scope(&self, name: &str) -> Result<&Arc<Scope>> {
        let is_named = |folder: &&Path| match name.strip_prefix("env:") {
            Some(rest) => folder.ends_with(rest) || folder.join(MANIFEST) == Path::new(rest),
            None => name == "env",
        };
        let environment = self.environment().filter(is_named);
        let name = environment.map_or(name.to_owned(), environment_name);
        self.scopes()
            .find(|scope| scope.name == name)
            .ok_or_else(|| {
                let writable = self.scopes().filter(|scope| scope.writable);
                let known: Vec<_> = writable.map(|scope| format!("`{}`", scope.name)).collect();
                let known = known.join(", ");
                Error::UnknownScope { name, known }
            })
    }

    /// The name of the scope that takes the user's changes outside any environment.
    pub fn personal_scope(&self) -> &'static str {
        // As in Spack, a checkout that is told to ignore `~/.spack` keeps them itself.
        match self.scopes().any(|scope| scope.name == "user") {
            true => "user",
            false => "spack",
        }
    }

    /// The folder of the active environment.
    pub fn environment(&self) -> Option<&Path> {
        self.paths.environment.as_deref()
    }

    /// What stands under `spack` in the active environment's manifest.
    pub fn manifest(&self) -> Option<&Node> {
        match &self.scope("env").ok()?.source {
            Source::Manifest(.., body) => Some(body),
            _ => None,
        }
    }

    /// The lockfiles that `include` names.
    pub fn included_lockfiles(&self) -> &[Sourced<PathBuf>] {
        &self.stack.lockfiles
    }

    /// A section, merged over all scopes; null if none has it. It has been checked against its
    /// schema, uses today's keys, and holds no null but under a `key::`.
    pub fn section(&self, section: Section) -> Result<&Node> {
        once(&self.merged[section as usize], || {
            let mut merged = Node::new(Value::Null, &Origin::new("defaults"));
            for scope in &self.stack.scopes {
                match scope.section(section, &self.paths)? {
                    Some(entry) if merged.is_null() => merged = entry.node,
                    Some(entry) => merged = merge(merged, &entry.node, entry.merge),
                    None => {}
                }
            }
            Ok(merged)
        })
    }

    /// The scopes that give a value under these keys of a section, the highest first.
    pub fn scopes_with(&self, section: Section, keys: &[&str]) -> Result<Vec<&Scope>> {
        let mut found = Vec::new();
        for scope in self.scopes() {
            let entry = scope.section(section, &self.paths)?;
            if entry.is_some_and(|entry| entry.node.at(keys).is_some()) {
                found.push(&**scope);
            }
        }
        Ok(found)
    }

    /// Warns of the sections, files and externals that no command uses. Call it before work that
    /// they might be expected to change.
    pub fn warn_of_unused_sections(&self) -> Result<()> {
        for section in [Section::Bootstrap, Section::Cdash] {
            self.section(section)?;
        }
        for remark in &self.packages()?.unused {
            self.context().outside.warn(remark);
        }
        let is_scope = |path: &Path| self.scopes().any(|scope| scope.path() == Some(path));
        let remarks = self.scopes().flat_map(|scope| scope.unread_files());
        for remark in remarks.filter(|remark| !is_scope(&remark.origin.file)) {
            self.context().outside.warn(&remark);
        }
        Ok(())
    }

    /// The `config` section.
    pub fn settings(&self) -> Result<&Settings> {
        once(&self.settings, || {
            let mut node = self.section(Section::Config)?.clone();
            let defaults = self
                .scopes()
                .find(|it| matches!(it.source, Source::Defaults));
            if let Some(defaults) = defaults
                .map(|s| s.written(Section::Config))
                .transpose()?
                .flatten()
            {
                sections::restore_defaults(&mut node, &defaults.node);
            }
            Settings::read(&node, &self.paths)
        })
    }

    /// The `packages` section, with the compilers of `compilers` as externals.
    pub fn packages(&self) -> Result<&Packages> {
        once(&self.packages, || {
            let packages = self.section(Section::Packages)?;
            let (compilers, mut unused) = (self.section(Section::Compilers)?, Vec::new());
            let updated = legacy::with_compilers(packages, compilers, &mut unused)?;
            let packages = Packages::read(&updated, self.toolchains()?, &self.paths)?;
            Ok(Packages { unused, ..packages })
        })
    }

    /// The `concretizer` section.
    pub fn concretizer(&self) -> Result<&Concretizer> {
        once(&self.concretizer, || {
            Concretizer::read(self.section(Section::Concretizer)?, &self.paths)
        })
    }

    /// The `toolchains` section.
    pub fn toolchains(&self) -> Result<&Toolchains> {
        once(&self.toolchains, || {
            Toolchains::read(self.section(Section::Toolchains)?)
        })
    }

    /// The recipe repositories, the one with the highest precedence first.
    pub fn repos(&self) -> Result<Vec<Repo>> {
        sections::repos(self.section(Section::Repos)?, &self.paths)
    }

    /// The mirrors, in the order to try them.
    pub fn mirrors(&self) -> Result<Vec<Mirror>> {
        sections::mirrors(self.section(Section::Mirrors)?, &self.paths)
    }

    /// Other stores whose installs may be used, in the order to search them.
    pub fn upstreams(&self) -> Result<Vec<Upstream>> {
        Ok(sections::upstreams(
            self.section(Section::Upstreams)?,
            &self.paths,
        ))
    }

    /// What `env_vars` does to the environment on activation.
    pub fn env_vars(&self) -> Result<spkg_shell::Changes> {
        let node = self.section(Section::EnvVars)?;
        Ok(sections::environment_changes(node, |text| {
            self.paths.substitute(text)
        }))
    }
}

/// Spack's scopes in Spack's order, and then spkg's own unless it stands in for Spack.
fn standard_scopes(context: &Context) -> Vec<Scope> {
    let local = !context.variables.contains_key("SPACK_DISABLE_LOCAL_CONFIG");
    let movable = |variable, usual: PathBuf| {
        let moved = context
            .variable(variable)
            .map(|path| context.current_dir.join(path));
        local.then(|| moved.unwrap_or(usual))
    };
    let etc = context.spack_root().join("etc/spack");
    let spack_user = movable("SPACK_USER_CONFIG_PATH", context.home.join(".spack"));
    let mut scopes = Vec::new();
    // Since 1.1 a Spack tree names these three itself, and a site may have changed them.
    if !etc.join(Section::Include.file_name()).exists() {
        let system = movable("SPACK_SYSTEM_CONFIG_PATH", "/etc/spack".into());
        let site = Some(etc.join("site"));
        for (name, folder) in [
            ("system", system),
            ("site", site),
            (
                if context.is_spack {
                    "user"
                } else {
                    "spack-user"
                },
                spack_user,
            ),
        ] {
            scopes.extend(folder.map(|folder| Scope::folder(name, folder)));
        }
    }
    for scope in &mut scopes {
        scope.included = true;
    }
    scopes.push(Scope::folder("spack", etc.clone()));
    match context.is_spack {
        true => scopes.insert(0, Scope::folder("defaults", etc.join("defaults"))),
        false => scopes.push(Scope::folder("user", context.user_scope.clone())),
    }
    scopes
}

fn environment_name(folder: &Path) -> String {
    format!("env:{}", folder.display())
}

fn manifest_scope(name: String, folder: &Path) -> Result<Scope> {
    let path = folder.join(MANIFEST);
    let root = yaml::read(&path)?;
    Scope::manifest(name, path, root)
}

fn custom_scope(name: String, folder: PathBuf) -> Result<Scope> {
    if folder.join(MANIFEST).is_file() {
        manifest_scope(name, &folder)
    } else if folder.is_dir() {
        Ok(Scope::folder(name, folder))
    } else {
        Err(Error::NoSuchFolder(folder))
    }
}

fn setting_scope(setting: &str, context: &Context) -> Result<Scope> {
    let file = context.current_dir.join(setting);
    let root = if file.is_file() {
        yaml::read(&file)?
    } else {
        let assignment = Assignment::parse(setting)?;
        if !setting.contains(':') {
            let remark = assignment.value.origin.remark("the setting has no value");
            return Err(remark.hint("write it like `config:build_jobs:4`").into());
        }
        assignment.to_node()
    };
    Scope::memory("command_line", root)
}
