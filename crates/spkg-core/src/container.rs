//! Writing the definition of a container image that builds an environment.

use std::path::{Component, Path};

use spkg_ci::container::Definition;
pub use spkg_ci::container::{Stage, systems};
use spkg_config::{MANIFEST, Scope, Section, yaml};
use spkg_shell::Shell;

use crate::{Context, Error, Result, Workspace, ensure};

/// A Dockerfile or an Apptainer definition for the active environment, or else for the one in the
/// current folder. It is to be built in that environment's folder.
pub fn definition(workspace: &Workspace, last_stage: Stage) -> Result<String> {
    let folder = match workspace.environment_folder()? {
        Some(folder) => folder,
        None => workspace.environment_at(Path::new("."))?,
    };
    let config = workspace.config_in(Some(folder.clone()))?;
    let document = Scope::manifest_document(&folder.join(MANIFEST))?;
    let mut copies = Vec::new();
    for (keys, path) in spkg_env::relative_paths(&document) {
        if path.components().any(|part| part == Component::ParentDir) {
            let reason = format!(
                "an image's build cannot reach `{}` of `{}`",
                path.display(),
                keys[0]
            );
            return Err(Error::refused(reason).hint("move it into the environment's folder"));
        }
        copies.extend(
            folder
                .join(&path)
                .exists()
                .then(|| path.display().to_string()),
        );
    }
    let manifest = document
        .get(&[])
        .cloned()
        .context("the manifest is empty")?;
    if has_secrets(&manifest) {
        let reason = "the manifest holds a password or a token, which would stay in the image";
        return Err(Error::refused(reason).hint("name a variable in its place"));
    }
    let definition = Definition {
        settings: config.section(Section::Container)?,
        manifest,
        copies: &copies,
        last_stage,
    };
    ensure!(
        definition.needs_program() || last_stage != Stage::Bootstrap,
        "with your own `build` image there is no `bootstrap` stage"
    );
    let folders = config.settings()?.template_dirs.clone();
    let text = definition.render(move |name| {
        folders
            .iter()
            .find_map(|it| yaml::read_text(&it.join(name)).ok())
    })?;
    if definition.needs_program() && !folder.join("spkg").is_file() {
        let [from, to] = [std::env::current_exe()?, folder.join("spkg")]
            .map(|it| Shell::Sh.quote(&it.to_string_lossy()));
        let news = format_args!("The build needs spkg beside the manifest: cp {from} {to}");
        workspace.reporter().status(news);
    }
    Ok(text.trim_end().to_owned())
}

/// Whether a secret is spelled out. The name of a variable is none, and nor is an empty value.
fn has_secrets(node: &spkg_config::Node) -> bool {
    let (lines, hidden) = (yaml::block_lines(node), spkg_config::without_secrets(node));
    lines
        .iter()
        .zip(yaml::block_lines(&hidden))
        .any(|(line, shown)| {
            let is_harmless = ["$", "_variable:", "id:"]
                .iter()
                .any(|it| line.text.contains(it));
            shown.text.contains(spkg_host::secrets::HIDDEN)
                && !line.text.contains(spkg_host::secrets::HIDDEN)
                && !is_harmless
        })
}
