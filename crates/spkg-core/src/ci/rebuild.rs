//! One job of a pipeline: building a spec on cached dependencies, and pushing it.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use flate2::write::GzEncoder;
use spkg_cache::{Key, is_cacheable};
use spkg_ci::Kind;
use spkg_host::AtomicFile;
use spkg_spec::{ConcreteSpec, DepTypes, Order};

use super::broken::Broken;
use super::reproduce::{self, Record};
use super::selection::is_published;
use super::setting::{DESTINATION, Setting};
use crate::install::{BuildOptions, CacheUse, InstallOptions, Installed, LockfileUse, Observer};
use crate::push::{self, Part, Pushed};
use crate::workspace::Direction;
use crate::{Context, Result, WithHint, Workspace, builds, ensure, install, keys, testing};

/// How a job builds. Its variables say what.
#[derive(Debug, Clone, Default)]
pub struct RebuildOptions {
    pub jobs: Option<NonZeroUsize>,
    /// Stop all builds when one fails.
    pub fail_fast: bool,
    /// A package whose binaries may not be redistributed is pushed too.
    pub private: bool,
    /// The package's stand-alone tests run too. As in Spack, their failure is only a warning.
    pub tests: bool,
    pub test_timeout: Option<Duration>,
}

/// How a job ended.
#[must_use]
pub enum Rebuilt {
    /// The mirror of this name has the spec already.
    Cached(ConcreteSpec, String),
    /// Something was not installed. The address of the job's artifacts follows, if it is known.
    Failed(Installed, Option<String>),
    Built(Result<Pushed>),
}

/// Does the job that the variables of a generated pipeline describe.
pub fn rebuild(
    workspace: &Workspace,
    options: &RebuildOptions,
    observer: impl Observer,
) -> Result<Rebuilt> {
    let setting = Setting::new(workspace, "ci rebuild")?;
    let required = |name| {
        (setting.variable(name))
            .with_context(|| format!("`{name}` is not set"))
            .hint("`ci rebuild` runs in a job of the pipeline that `ci generate` writes")
    };
    let folder = |name| required(name).map(|it| setting.project.join(it));
    let hash = required("SPACK_JOB_SPEC_DAG_HASH")?;
    let locked = setting.environment.lockfile()?.specs();
    let spec = locked.into_iter().find(|it| it.dag_hash() == hash).cloned();
    let spec = spec.with_context(|| format!("the lockfile has no spec with the hash {hash}"))?;
    let (logs, artifacts) = (
        folder("SPACK_JOB_LOG_DIR")?,
        folder("SPACK_ARTIFACTS_ROOT")?,
    );
    let (signs, unsigned) = (can_sign(&setting)?, !can_verify(&setting)?);
    let record = Record::of(&spec, unsigned, &setting);
    reproduce::save(
        &record,
        &spec,
        &[setting.environment.folder(), &artifacts],
        &folder("SPACK_JOB_REPRO_DIR")?,
    )?;

    if setting.switch("SPACK_REBUILD_EVERYTHING") != Some(true) && is_cacheable(&spec) {
        for mirror in workspace
            .binary_mirrors()?
            .into_iter()
            .filter(|it| it.admits(&spec))
        {
            let cache = workspace.open_cache(mirror)?;
            if cache.has(&spec).unwrap_or(false) {
                return Ok(Rebuilt::Cached(spec, cache.mirror().name.clone()));
            }
        }
    }
    let installing = InstallOptions {
        specs: vec![spec.to_hash_spec()],
        lockfile: LockfileUse::AsItIs,
        build: BuildOptions {
            verbose: true,
            ..BuildOptions::default()
        },
        root_cache: CacheUse::Never,
        dependency_cache: dependency_cache(&setting, &spec)?,
        unsigned,
        jobs: options.jobs,
        fail_fast: options.fail_fast,
        ..InstallOptions::default()
    };
    let installed = install::install(workspace, &installing, observer)?;
    // A spec that was never begun, or that is external, has no log.
    let _ = save_log(workspace, &spec, &logs);
    let broken = Broken::open(&setting)?.filter(|_| setting.kind() == Some(Kind::ProtectedBranch));
    let note = |outcome: Option<Result<()>>| {
        if let Some(Err(error)) = outcome {
            workspace
                .reporter()
                .warn_of("cannot change the list of broken specs", error);
        }
    };
    if installed
        .steps
        .iter()
        .any(|(_, outcome)| !outcome.is_installed())
    {
        let has_failed = installed.failures().any(|(failed, _)| *failed == spec);
        note(
            broken
                .filter(|_| has_failed)
                .map(|it| it.add(&spec, &setting)),
        );
        return Ok(Rebuilt::Failed(
            installed,
            setting.variable("CI_JOB_URL").map(str::to_owned),
        ));
    }
    note(broken.map(|it| it.remove(&spec)));
    let pushing = push::Options {
        mirror: DESTINATION.to_owned(),
        queries: installing.specs,
        only: Some(Part::Package),
        signed: Some(signs),
        private: options.private,
        ..push::Options::default()
    };
    // This comes first, since tests may leave files in the prefix.
    let pushed = push::push(workspace, &pushing);
    if options.tests
        && let Err(error) = test(&setting, &spec, options, &folder("SPACK_JOB_TEST_DIR")?)
    {
        workspace
            .reporter()
            .warn_of("the package stays in the cache", error);
    }
    Ok(Rebuilt::Built(pushed))
}

/// Leaves the tests' log and a JUnit report in `folder`.
fn test(
    setting: &Setting,
    spec: &ConcreteSpec,
    options: &RebuildOptions,
    folder: &Path,
) -> Result<()> {
    let (workspace, broken) = (
        setting.workspace,
        setting.section.get_strings("broken-tests-packages"),
    );
    if broken.iter().any(|name| spec.name == *name) {
        let news = format_args!(
            "Skipped the tests of {}, which are known to be broken",
            spec.name
        );
        workspace.reporter().status(news);
        return Ok(());
    }
    let testing = testing::TestOptions {
        specs: vec![spec.to_hash_spec()],
        fail_fast: options.fail_fast,
        timeout: options.test_timeout,
        ..testing::TestOptions::default()
    };
    let tested = testing::run(workspace, &testing)?;
    tested.write_junit(Some(folder.join("ci-test-results.xml")))?;
    // A package without tests has no log.
    if let Some(log) = tested.specs.first().and_then(|it| tested.log_text(it).ok()) {
        spkg_host::write_atomic(folder.join("test-out.txt"), log)?;
    }
    tested.check()
}

/// Takes in the pipeline's key, if it has one. As in Spack, a job without a key pushes unsigned.
fn can_sign(setting: &Setting) -> Result<bool> {
    let workspace = setting.workspace;
    if let Some(text) = setting.variable("SPACK_SIGNING_KEY") {
        let text = String::from_iter(text.split_whitespace());
        let bytes = data_encoding::BASE64.decode(text.as_bytes()).ok();
        let bytes = bytes.context("`SPACK_SIGNING_KEY` is not in base 64")?;
        keys::trust(
            workspace,
            &Key::parse_all(&bytes).context("cannot read `SPACK_SIGNING_KEY`")?,
        )?;
    }
    let (count, mirror) = (
        workspace.keyring()?.signing()?.len(),
        setting.mirror(DESTINATION, Direction::Push)?,
    );
    let is_required = setting.switch("SPACK_REQUIRE_SIGNING") == Some(true);
    ensure!(
        count == 1 || !is_required,
        "`SPACK_REQUIRE_SIGNING` asks for one signing key, and there are {count}"
    );
    if count != 1 && mirror.signed {
        let news =
            format_args!("the package will not be signed, since there are {count} signing keys");
        workspace.reporter().warn(news);
    }
    Ok(count == 1 && (is_required || mirror.signed || !mirror.is_registry()))
}

/// The jobs of a pipeline without keys have signed nothing, and nor have those of a pull request.
fn can_verify(setting: &Setting) -> Result<bool> {
    Ok(setting.kind() != Some(Kind::PullRequest)
        && !setting.workspace.keyring()?.trusted()?.is_empty())
}

/// Dependencies are the work of earlier jobs, unless one of those may not push its package.
fn dependency_cache(setting: &Setting, spec: &ConcreteSpec) -> Result<CacheUse> {
    let destination = setting.mirror(DESTINATION, Direction::Push)?;
    for below in spec.traverse(Order::Pre, DepTypes::ALL) {
        if below != spec && is_cacheable(below) && !is_published(setting, &destination, below)? {
            return Ok(CacheUse::Auto);
        }
    }
    Ok(CacheUse::Only)
}

fn save_log(workspace: &Workspace, spec: &ConcreteSpec, folder: &Path) -> Result<()> {
    let mut log = builds::log(workspace, spec)?;
    let mut file = AtomicFile::create(folder.join(spkg_build::ARCHIVED_LOG))?;
    let mut encoder = GzEncoder::new(file.file(), flate2::Compression::default());
    std::io::copy(&mut log, &mut encoder)?;
    encoder.finish()?;
    Ok(file.commit()?)
}
