//! A Makefile that installs an environment, with one target for each package.
//!
//! The names of its targets and variables are Spack's, since other Makefiles include it.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;

use spkg_build::CacheUse;
use spkg_fetch::address::polite_name;
use spkg_shell::Shell;
use spkg_spec::{ConcreteSpec, DepTypes, Spec};

use crate::{Error, Result, Workspace};

/// What [`depfile`] writes.
#[derive(Debug, Clone)]
pub struct DepfileOptions {
    /// The `spkg` program that the rules run.
    pub program: PathBuf,
    /// The locked specs to install; with none, the roots.
    pub queries: Vec<Spec>,
    /// What stands before each target; by default, a folder of the environment.
    pub prefix: Option<String>,
    /// Whether the commands are marked as ones that may join the jobserver of `make`.
    pub jobserver: bool,
    pub root_cache: CacheUse,
    pub dependency_cache: CacheUse,
}

/// The text of the Makefile.
pub fn depfile(workspace: &Workspace, options: &DepfileOptions) -> Result<String> {
    let environment = workspace.require_environment("env depfile")?;
    let lockfile = environment.lockfile()?;
    let mut roots: Vec<_> = lockfile.all_roots().iter().map(|it| &it.concrete).collect();
    if !options.queries.is_empty() {
        roots = lockfile.specs();
        roots.retain(|spec| options.queries.iter().any(|query| spec.satisfies(query)));
    }
    if roots.is_empty() {
        let news = "the lockfile has no such specs, so the Makefile installs nothing";
        workspace.reporter().warn(news);
    }
    let own_folder = environment.state_folder().join("makedeps");
    let prefix = (options.prefix.clone()).unwrap_or_else(|| own_folder.display().to_string());
    if prefix.contains(|c: char| c.is_whitespace() || "#%:;=*?[\\'\"&|<>`".contains(c)) {
        let reason = format!("`make` cannot name a target below `{prefix}`");
        return Err(Error::refused(reason).hint("give another folder with `--make-prefix`"));
    }
    let at = match prefix.as_str() {
        "" => String::new(),
        prefix => format!("{}/", prefix.trim_end_matches('/')),
    };
    let phony = if at.starts_with('/') { "" } else { &at };
    let variable = if options.prefix.is_some() { &at } else { "" };
    let targets = |specs: &[&ConcreteSpec]| -> String {
        let target = |spec: &&ConcreteSpec| format!(" {at}install/{}", identifier(spec));
        specs.iter().map(target).collect()
    };

    let (mut rules, mut identifiers) = (String::new(), Vec::new());
    for (spec, cache, needs) in steps(&roots, options) {
        let (id, hash) = (identifier(spec), spec.dag_hash());
        let text = spec
            .format("{name}{@version}{variants}")?
            .replace('\n', " ");
        let flag = match cache {
            CacheUse::Auto => "",
            CacheUse::Only => "--use-buildcache=only",
            CacheUse::Never => "--use-buildcache=never",
        };
        rules += &format!(
            "\n{at}%/{id}: HASH = {hash}\n\
             {at}%/{id}: SPEC = {}\n\
             {at}%/{id}: SPACK_BUILDCACHE_FLAG = {flag}\n\
             {at}install/{id}: {at}install-deps/{id}\n\
             {at}install-deps/{id}:{}\n",
            in_variable(&text),
            targets(&needs),
        );
        if options.prefix.is_none() {
            rules += &format!(
                ".PHONY: install/{id} install-deps/{id}\n\
                 install/{id}: {at}install/{id}\n\
                 install-deps/{id}: {at}install-deps/{id}\n"
            );
        }
        identifiers.push(id);
    }
    let quoted = |path: &std::path::Path| Shell::Sh.quote(&path.to_string_lossy()).to_string();
    let ids = format!("{variable}SPACK_PACKAGE_IDS");
    Ok(format!(
        "SPACK ?= {program} -c config:install_status:false\n\
         SPACK_INSTALL_FLAGS ?=\n\
         {ids} := {identifiers}\n\n\
         .PHONY: {phony}all {phony}clean\n\
         {phony}all: {at}env\n\n\
         {at}env:{roots}\n\t@mkdir -p $(@D) && touch $@\n\n\
         {at}install-deps/%:\n\t@mkdir -p $(@D) && touch $@\n\n\
         {at}install/%:\n\
         \t{plus}$(SPACK) -e {folder} install $(SPACK_BUILDCACHE_FLAG) $(SPACK_INSTALL_FLAGS) \
         --only-concrete --only=package /$(HASH)\n\
         \t@mkdir -p $(@D) && touch $@\n\n\
         {phony}clean:\n\
         \trm -f {at}env $(addprefix {at}install/,$({ids})) $(addprefix {at}install-deps/,$({ids}))\n\
         {rules}",
        program = in_variable(&quoted(&options.program)),
        identifiers = identifiers.join(" "),
        roots = targets(&roots),
        plus = if options.jobserver { "+" } else { "" },
        folder = quoted(environment.folder()).replace('$', "$$"),
    ))
}

/// Each spec to install, with its use of caches and what must be installed before it.
fn steps<'a>(
    roots: &[&'a ConcreteSpec],
    options: &DepfileOptions,
) -> Vec<(&'a ConcreteSpec, CacheUse, Vec<&'a ConcreteSpec>)> {
    let mut waiting: VecDeque<_> = roots.iter().map(|it| (*it, options.root_cache)).collect();
    let (mut seen, mut steps) = (HashSet::new(), Vec::new());
    while let Some((spec, cache)) = waiting.pop_front() {
        if !seen.insert(spec) {
            continue;
        }
        let types = match cache {
            CacheUse::Only => DepTypes::LINK_RUN,
            _ => DepTypes::LINK_RUN | DepTypes::BUILD,
        };
        let needs: Vec<_> = spec.dependencies_of(types).map(|edge| &edge.spec).collect();
        waiting.extend(needs.iter().map(|need| (*need, options.dependency_cache)));
        steps.push((spec, cache, needs));
    }
    steps
}

fn identifier(spec: &ConcreteSpec) -> String {
    polite_name(&format!(
        "{}-{}-{}",
        spec.name,
        spec.version,
        spec.dag_hash()
    ))
    .replace('+', "_")
}

/// Text that stays text in the value of a variable.
fn in_variable(text: &str) -> String {
    text.replace('$', "$$").replace('#', "\\#")
}
