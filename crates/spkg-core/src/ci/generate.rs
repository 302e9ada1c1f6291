//! Writing a pipeline, and the environment that its jobs use.

use std::path::{Path, PathBuf};

use spkg_ci::{Artifacts, HEADER, Job, Kind, Pipeline, Rules};
use spkg_config::{MANIFEST, Scope, Section};
use spkg_host::secrets::without_logins;
use spkg_host::tree::if_found;
use spkg_shell::normalize_path;
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use super::broken::Broken;
use super::setting::{DESTINATION, Setting};
use super::{selection, services};
use crate::concretize::SolveOptions;
use crate::workspace::{Direction, RecipeFacts};
use crate::{Error, Result, Workspace, bail, caches, environments};

const COMMAND: &str = "ci generate";

/// Which jobs a pipeline has, and where it goes.
#[derive(Debug, Clone)]
pub struct GenerateOptions {
    /// By default, `.gitlab-ci.yml`.
    pub output: Option<PathBuf>,
    /// A folder in the project's checkout.
    pub artifacts: PathBuf,
    /// What a binary mirror has gets no job.
    pub skip_cached: bool,
    /// What the last commit cannot have affected gets no job.
    pub skip_unaffected: bool,
    pub skip_externals: bool,
    /// Only the mirrors' indexes say what they have.
    pub index_only: bool,
    /// The variables whose values the jobs get too.
    pub forwarded: Vec<String>,
    pub solve: SolveOptions,
}

/// What [`generate`] wrote.
#[derive(Debug)]
pub struct Generated {
    pub file: PathBuf,
    /// The specs that have a job, dependencies first.
    pub specs: Vec<ConcreteSpec>,
}

/// Concretizes the active environment, and writes the pipeline that builds it.
pub fn generate(workspace: &Workspace, options: &GenerateOptions) -> Result<Generated> {
    let before = Setting::new(workspace, COMMAND)?;
    let (file, artifacts) = (options.file(&before)?, options.artifacts(&before)?);
    let mut rules = Rules::new(before.section.get_items("pipeline-gen"))?;
    if !before.environment.differences()?.is_empty() || !before.environment.lockfile_path().exists()
    {
        environments::concretize(workspace, &options.solve, false)?;
    }
    let setting = Setting::new(workspace, COMMAND)?;
    let skip_cached = setting
        .switch("SPACK_PRUNE_UP_TO_DATE")
        .unwrap_or(options.skip_cached);
    let skip_unaffected = setting
        .switch("SPACK_PRUNE_UNTOUCHED")
        .unwrap_or(options.skip_unaffected);
    let (kind, builds_all) = (setting.kind(), !skip_cached && !skip_unaffected);

    let roots = Vec::from_iter(
        setting
            .environment
            .lockfile()?
            .roots
            .iter()
            .map(|it| it.concrete.clone()),
    );
    let specs = Vec::from_iter(
        traverse(&roots, Order::Post, DepTypes::ALL)
            .into_iter()
            .cloned(),
    );
    let mut cached = selection::cached(&setting, &specs, options.index_only || !skip_cached)?;
    selection::add_unpublished(&setting, &specs, &mut cached)?;
    let affected = skip_unaffected.then(|| selection::affected(&setting, &specs));
    let affected = affected.transpose()?.flatten();
    let jobs = spkg_ci::jobs(&roots, |spec| {
        let is_skipped =
            skip_cached && cached.contains(spec) || options.skip_externals && spec.is_external();
        !is_skipped && affected.as_ref().is_none_or(|it| it.contains(spec))
    });
    let only_copies = kind == Some(Kind::CopyOnly);
    let built = Vec::from_iter(jobs.iter().map(|job| &job.spec).filter(|_| !only_copies));
    if let Some(broken) = Broken::open(&setting)?.filter(|_| !builds_all) {
        broken.refuse(&built)?;
    }
    for service in rules.services().filter(|_| !only_copies) {
        services::ask(service, &jobs, &setting)?;
    }

    let url =
        |name, direction| Ok::<_, Error>(without_logins(&setting.mirror(name, direction)?.url));
    let source = only_copies
        .then(|| url("buildcache-source", Direction::Fetch))
        .transpose()?;
    let facts = RecipeFacts::new(workspace);
    let pipeline = Pipeline {
        jobs: &jobs,
        rules: &rules,
        matches: &|spec, pattern| {
            spec.satisfies_with(pattern, &|node, it| facts.provides(node, it))
        },
        is_cached: &|spec| cached.contains(spec),
        kind,
        program: if workspace.options().checkout.is_some() {
            "spack"
        } else {
            "spkg"
        },
        artifacts: &artifacts,
        generator: (
            setting
                .variable("CI_JOB_NAME")
                .unwrap_or("job-does-not-exist"),
            setting
                .variable("CI_PIPELINE_ID")
                .unwrap_or("pipeline-does-not-exist"),
        ),
        build_group: setting
            .environment
            .config()
            .section(Section::Cdash)?
            .get_str("build-group"),
        index_options: index_options(&setting)?,
        destination: (
            &url(DESTINATION, Direction::Fetch)?,
            &url(DESTINATION, Direction::Push)?,
        ),
        source: source.as_deref().unwrap_or_default(),
        variables: options.variables(&setting, skip_cached, builds_all),
    };
    copy_environment(&setting, &artifacts)?;
    list_copies(&setting, &artifacts, &specs, &jobs)?;
    spkg_host::write_atomic(&file, pipeline.to_yaml())?;
    let specs = built.into_iter().cloned().collect();
    Ok(Generated { file, specs })
}

impl GenerateOptions {
    /// The default has the name of a project's own pipeline, which only a job's checkout can spare.
    fn file(&self, setting: &Setting) -> Result<PathBuf> {
        let file = self.output.clone().unwrap_or(".gitlab-ci.yml".into());
        if self.output.is_none()
            && setting.variable("CI_JOB_NAME").is_none()
            && if_found(fs_err::read(&file))?.is_some_and(|it| !it.starts_with(HEADER.as_bytes()))
        {
            let reason = "the pipeline would replace a `.gitlab-ci.yml` that spkg did not write";
            return Err(Error::refused(reason).hint("name a file with `--output-file`"));
        }
        Ok(file)
    }

    /// Each runner may put the checkout elsewhere, so jobs get a relative path.
    fn artifacts(&self, setting: &Setting) -> Result<Artifacts> {
        let given = Path::new(setting.variable("CI_PROJECT_DIR").unwrap_or("."));
        let relative = self
            .artifacts
            .strip_prefix(given)
            .unwrap_or(&self.artifacts);
        let whole = normalize_path(&setting.project.join(relative).to_string_lossy());
        match Path::new(&whole)
            .strip_prefix(&setting.project)
            .ok()
            .and_then(Path::to_str)
        {
            Some("") => Ok(Artifacts(".".into())),
            Some(inside) => Ok(Artifacts(inside.into())),
            None => bail!(
                "GitLab keeps no artifacts from outside {}",
                setting.project.display()
            ),
        }
    }

    fn variables(
        &self,
        setting: &Setting,
        skip_cached: bool,
        builds_all: bool,
    ) -> Vec<(String, String)> {
        let truth = |value| if value { "True" } else { "False" };
        let release = format!("v{}", crate::checkout::SPACK_VERSION);
        let fixed = [
            ("SPACK_VERSION", crate::checkout::SPACK_VERSION),
            ("SPACK_CHECKOUT_VERSION", &release),
            (
                "SPACK_CI_STACK_NAME",
                setting.variable("SPACK_CI_STACK_NAME").unwrap_or("None"),
            ),
            ("SPACK_REBUILD_CHECK_UP_TO_DATE", truth(skip_cached)),
            ("SPACK_REBUILD_EVERYTHING", truth(builds_all)),
            (
                "SPACK_REQUIRE_SIGNING",
                truth(setting.switch("SPACK_REQUIRE_SIGNING") == Some(true)),
            ),
        ];
        let forwarded = self
            .forwarded
            .iter()
            .filter_map(|it| Some((it.as_str(), setting.variable(it)?)));
        let all = fixed.into_iter().chain(forwarded);
        all.map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect()
    }
}

fn index_options(setting: &Setting) -> Result<Option<Vec<String>>> {
    let mut options = vec!["--keys".to_owned()];
    if let Some(view) = setting.mirror(DESTINATION, Direction::Push)?.view {
        let how = match setting.variable("SPACK_CI_BUILDCACHE_VIEW") {
            None | Some("append") => "--append",
            Some("force") => "--force",
            Some(other) => {
                bail!("`SPACK_CI_BUILDCACHE_VIEW` takes `append` or `force`, not `{other}`")
            }
        };
        options.extend(["--name".into(), view, how.into()]);
    }
    Ok((setting.section.get_bool("rebuild-index") != Some(false)).then_some(options))
}

/// The copy's relative paths lead to the same files of the checkout as the original's.
fn copy_environment(setting: &Setting, artifacts: &Artifacts) -> Result<()> {
    let from = fs_err::canonicalize(setting.environment.folder())?;
    let to = setting
        .project
        .join(&artifacts.0)
        .join(Artifacts::ENVIRONMENT);
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(one, other)| one == other)
        .count();
    let up = to
        .components()
        .skip(shared)
        .map(|_| std::path::Component::ParentDir);
    let way_back: PathBuf = up.chain(from.components().skip(shared)).collect();
    let mut manifest = Scope::manifest_document(&from.join(MANIFEST))?;
    for (keys, path) in spkg_env::relative_paths(&manifest) {
        let keys = Vec::from_iter(keys.iter().map(String::as_str));
        manifest.set(
            &keys,
            &*normalize_path(&way_back.join(path).to_string_lossy()),
        )?;
    }
    let lockfile = fs_err::read(setting.environment.lockfile_path())?;
    spkg_host::write_atomic(to.join(spkg_env::LOCKFILE), lockfile)?;
    Ok(spkg_host::write_atomic(to.join(MANIFEST), manifest.text())?)
}

/// Lists what `buildcache sync --manifest-glob` is to copy later, if a variable says where to.
fn list_copies(
    setting: &Setting,
    artifacts: &Artifacts,
    specs: &[ConcreteSpec],
    jobs: &[Job],
) -> Result<()> {
    let Some(target) = setting.variable("SPACK_COPY_BUILDCACHE") else {
        return Ok(());
    };
    let listed = match setting.kind() {
        Some(Kind::CopyOnly) => Vec::from_iter(specs),
        _ => jobs.iter().map(|job| &job.spec).collect(),
    };
    let source = setting.mirror(DESTINATION, Direction::Fetch)?;
    let stack = setting.variable("SPACK_CI_STACK_NAME").unwrap_or("rebuilt");
    let name = format!(
        "copy_{}_specs.json",
        spkg_fetch::address::polite_name(stack)
    );
    let file = setting
        .project
        .join(&artifacts.0)
        .join("specs_to_copy")
        .join(name);
    Ok(spkg_host::write_atomic(
        file,
        caches::copy_list(&listed, &source, target),
    )?)
}
