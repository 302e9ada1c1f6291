//! Repeating a job's build on another machine, from the artifacts that the job left.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spkg_ci::Artifacts;
use spkg_config::{MANIFEST, Node, yaml};
use spkg_env::LOCKFILE;
use spkg_fetch::address::{file_url, local_path};
use spkg_fetch::{Downloader, Git, Request};
use spkg_host::secrets::Address;
use spkg_host::tree::{Links, Walk, copy_tree, if_found};
use spkg_host::{AtomicFile, FileMode, write_atomic};
use spkg_shell::{Shell, is_variable_name};
use spkg_spec::ConcreteSpec;

use super::setting::Setting;
use crate::{Context, Error, Result, WithHint, Workspace, ensure};

const RECORD: &str = "repro.json";
/// In the working folder, it has what the build needs besides the project and the artifacts.
const TOOLS: &str = ".reproducer";
const LARGEST_KEY: u64 = 16 << 20;

/// What a job says about itself. Spack's jobs write the first three fields.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    job_name: Option<String>,
    job_spec_json: String,
    ci_project_dir: PathBuf,
    commit: Option<String>,
    image: Option<String>,
    /// Whether it checked no signatures.
    #[serde(default)]
    unsigned: bool,
}

impl Record {
    pub(super) fn of(spec: &ConcreteSpec, unsigned: bool, setting: &Setting) -> Self {
        let variable = |name| setting.variable(name).map(str::to_owned);
        Self {
            job_name: variable("CI_JOB_NAME"),
            job_spec_json: format!("{}.json", spec.name),
            ci_project_dir: setting.project.clone(),
            commit: variable("CI_COMMIT_SHA"),
            image: variable("CI_JOB_IMAGE"),
            unsigned,
        }
    }
}

/// Puts the record, the spec, and the manifest, lockfile and pipeline from `sources` in `folder`.
pub(super) fn save(
    record: &Record,
    spec: &ConcreteSpec,
    sources: &[&Path],
    folder: &Path,
) -> Result<()> {
    for source in sources {
        for file in yaml_files(source)?
            .into_iter()
            .chain([source.join(LOCKFILE)])
        {
            if let (Some(name), Some(content)) = (file.file_name(), if_found(fs_err::read(&file))?)
            {
                write_atomic(folder.join(name), content)?;
            }
        }
    }
    write_atomic(folder.join(&record.job_spec_json), spec.to_json())?;
    Ok(write_atomic(
        folder.join(RECORD),
        serde_json::to_vec(record)?,
    )?)
}

fn yaml_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = if_found(fs_err::read_dir(folder))?
        .into_iter()
        .flatten()
        .flatten();
    let is_yaml =
        |it: &PathBuf| it.is_file() && it.extension().is_some_and(|it| it == "yml" || it == "yaml");
    Ok(entries.map(|entry| entry.path()).filter(is_yaml).collect())
}

/// Which job to repeat, and how.
#[derive(Debug, Clone)]
pub struct ReproduceOptions {
    /// The address of the job's page or of its artifacts, or the file that has those.
    pub job: String,
    /// It must be empty, or not exist.
    pub folder: PathBuf,
    /// The program that runs the job's image.
    pub runtime: String,
    /// The project is taken at its present commit, in place of the job's.
    pub local_head: bool,
    /// The file or the address of a public key to trust.
    pub key: Option<String>,
}

/// Fills a folder with the project and the job's artifacts, and returns the script that builds.
pub fn reproduce(workspace: &Workspace, options: &ReproduceOptions) -> Result<PathBuf> {
    let folder = std::path::absolute(&options.folder)?;
    let is_vacant = if_found(fs_err::read_dir(&folder))?.is_none_or(|mut it| it.next().is_none());
    if !is_vacant {
        let reason = format!("{} is not empty", folder.display());
        return Err(Error::refused(reason).hint("name another folder with `--working-dir`"));
    }
    fs_err::create_dir_all(&folder)?;
    let (scratch, downloader) = (
        spkg_host::scratch_in(&folder)?,
        Downloader::new(workspace.network()?),
    );
    let artifacts = download(workspace, &downloader, &options.job, scratch.path())?;
    let mut files = Walk::below(&artifacts).flatten().map(|entry| entry.path);
    let file = files
        .find(|it| it.ends_with(RECORD))
        .context("these are not the artifacts of a `ci rebuild`")?;
    let saved = file.parent().unwrap_or(&file);
    let record: Record = serde_json::from_slice(&fs_err::read(&file)?).context(RECORD)?;
    ensure!(
        spkg_host::tree::stays_below(record.job_spec_json.as_ref()),
        "{RECORD} names a file elsewhere"
    );
    let spec =
        ConcreteSpec::from_json(&fs_err::read_to_string(saved.join(&record.job_spec_json))?)?;
    let pipeline = yaml_files(saved)?
        .into_iter()
        .filter_map(|it| yaml::read(&it).ok());
    let pipeline = pipeline
        .into_iter()
        .find(|it| it.get("stages").is_some())
        .unwrap_or_default();
    let job = record
        .job_name
        .as_ref()
        .and_then(|it| pipeline.get(it))
        .cloned()
        .unwrap_or_default();

    let environment = saved.with_file_name(Artifacts::ENVIRONMENT);
    for name in [MANIFEST, LOCKFILE] {
        write_atomic(environment.join(name), fs_err::read(saved.join(name))?)?;
    }
    let environment = environment
        .strip_prefix(&artifacts)
        .ok()
        .context("the artifacts have no folders")?;
    copy_tree(&artifacts, &folder, Links::Verbatim)?;
    let project = scratch.path().join("project");
    export_project(
        workspace,
        record.commit.as_deref().filter(|_| !options.local_head),
        &project,
    )?;
    copy_tree(&project, &folder, Links::Verbatim)?;

    let quote = |text: &str| Shell::Sh.quote(text);
    let mut lines = Vec::new();
    for (name, value) in pipeline
        .get_entries("variables")
        .chain(job.get_entries("variables"))
    {
        // Only GitLab can expand a value that names other variables.
        if let Some(value) = value
            .as_str()
            .filter(|it| is_variable_name(name) && !it.contains('$'))
        {
            lines.push(format!("export {name}={}", quote(value)));
        }
    }
    lines.push(r#"cd "$(dirname "$0")" && export CI_PROJECT_DIR="$PWD""#.to_owned());
    fs_err::create_dir(folder.join(TOOLS))?;
    fs_err::copy(std::env::current_exe()?, folder.join(TOOLS).join("spkg"))?;
    if let Some(key) = &options.key {
        let content = downloader.read(&url_of(key)?, LARGEST_KEY, workspace);
        write_atomic(
            folder.join(TOOLS).join("key"),
            content.context("cannot read the key")?,
        )?;
        lines.push(format!("{TOOLS}/spkg gpg trust {TOOLS}/key"));
    }
    lines.push(format!(
        "exec {TOOLS}/spkg -D {} install --only-concrete --verbose --keep-stage{} --use-buildcache package:never {}",
        quote(&environment.to_string_lossy()),
        if record.unsigned { " --no-check-signature" } else { "" },
        quote(&format!("/{}", spec.dag_hash())),
    ));
    let script = write_script(folder.join("reproducer.sh"), &lines)?;

    let image = job
        .get("image")
        .map(|it| it.get("name").unwrap_or(it))
        .and_then(Node::as_str);
    let Some(image) = record.image.as_deref().or(image) else {
        return Ok(script);
    };
    // The project lies where it did in the job, since some builds depend on their paths.
    let inside = record.ci_project_dir.to_string_lossy();
    let mount = format!("{}:{inside}:Z", folder.display());
    let words = [
        &*options.runtime,
        "run",
        "-it",
        "--rm",
        "-v",
        &mount,
        "-w",
        &inside,
        "--entrypoint",
        "/bin/sh",
        "--",
        image,
        "-c",
        "./reproducer.sh; exec $(command -v bash || echo sh)",
    ];
    write_script(
        folder.join("start.sh"),
        &[format!("exec {}", words.map(quote).join(" "))],
    )
}

/// Unpacks the artifacts below `scratch`, and returns the folder that stands for the checkout.
fn download(
    workspace: &Workspace,
    downloader: &Downloader,
    job: &str,
    scratch: &Path,
) -> Result<PathBuf> {
    let mut url = url_of(job)?;
    let page = url
        .split(['?', '#'])
        .next()
        .unwrap_or_default()
        .trim_end_matches('/');
    if let Some((project, id)) = page
        .rsplit_once("/-/jobs/")
        .filter(|_| local_path(&url).is_none())
        && let Some((scheme, rest)) = project.split_once("://")
        && let Some((host, path)) = rest.split_once('/')
    {
        // Only the API takes a token.
        let (path, id) = (path.replace('/', "%2F"), id.split('/').next().unwrap_or(id));
        url = format!("{scheme}://{host}/api/v4/projects/{path}/jobs/{id}/artifacts");
    }
    let token = workspace.context()?.variable("GITLAB_PRIVATE_TOKEN");
    let request = Request {
        headers: Vec::from_iter(
            token.map(|it| ("Authorization".to_owned(), format!("Bearer {it}"))),
        ),
        ..Request::default()
    };
    let (archive, content) = (scratch.join("artifacts.zip"), scratch.join("content"));
    downloader
        .download(
            &url,
            fs_err::File::create(&archive)?.file_mut(),
            &request,
            workspace,
        )
        .with_context(|| format!("cannot download {}", Address::new(url.as_str())))
        .hint("a private project needs a token in `GITLAB_PRIVATE_TOKEN`")?;
    let Some(top) = spkg_fetch::unpack::unpack_source(&archive, Some("zip"), &content)? else {
        return Ok(content);
    };
    let checkout = scratch.join("checkout");
    fs_err::create_dir(&checkout)?;
    fs_err::rename(content, checkout.join(top))?;
    Ok(checkout)
}

fn url_of(given: &str) -> Result<String> {
    Ok(match given.contains("://") {
        true => given.to_owned(),
        false => file_url(&std::path::absolute(given)?),
    })
}

/// The manifest may include files of the project, and its recipes may be there.
fn export_project(workspace: &Workspace, commit: Option<&str>, folder: &Path) -> Result<()> {
    fs_err::create_dir(folder)?;
    let git = Git::new(&workspace.network()?);
    let mut entries = fs_err::read_dir(&workspace.context()?.current_dir)?.flatten();
    let clone = entries.find_map(|entry| git.history_of(&entry.path()));
    match clone.filter(|it| commit.is_none_or(|commit| it.has_commit(commit))) {
        Some(clone) => clone.export(commit.unwrap_or(&clone.head), &[], folder)?,
        None => workspace.reporter().warn(format_args!(
            "the current folder is in no clone that has {}, so the build gets none of the project's files",
            commit.unwrap_or("the project")
        )),
    }
    Ok(())
}

fn write_script(path: PathBuf, lines: &[String]) -> Result<PathBuf> {
    let mut file = AtomicFile::with_mode(&path, FileMode::Exactly(0o755))?;
    writeln!(file, "#!/bin/sh\nset -e\n{}", lines.join("\n"))?;
    file.commit()?;
    Ok(path)
}
