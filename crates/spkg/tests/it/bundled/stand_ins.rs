//! Gives the bundled recipes the small sources in tests/stand-ins/, through an overlay.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{context, copy_tree};
use crate::harness::TestContext;

const OVERLAY: &str = "overlay/spack_repo/stand_ins";

pub(super) struct StandIns {
    pub(super) context: TestContext,
    /// The keywords of `version` or `resource`, by the name of the package or resource.
    sources: Map<String, Value>,
}

/// What one build was given. Prefixes read `{name}`, and the sources' folder `{source}`.
pub(super) struct Received {
    pub(super) prefix: PathBuf,
    pub(super) arguments: BTreeMap<String, String>,
    pub(super) environment: BTreeMap<String, String>,
}

impl StandIns {
    pub(super) fn new() -> Self {
        let context = context();
        context
            .write(
                format!("{OVERLAY}/repo.yaml"),
                "repo: {namespace: stand_ins, api: v2.2}",
            )
            .write(
                format!("{OVERLAY}/build_systems/overlay.py"),
                include_str!("../../stand-ins/overlay.py"),
            )
            .configure("repos", &format!("repos:\n  stand_ins: [ROOT]/{OVERLAY}"));
        fs_err::create_dir_all(context.path(format!("{OVERLAY}/packages"))).unwrap();
        Self {
            context,
            sources: Map::new(),
        }
    }

    /// Serves an archive for each of these packages or resources.
    pub(super) fn archives<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        for name in names {
            let archive = self.context.path(format!("sources/{name}.tar.gz"));
            self.lay_out(name);
            self.run("sources", "tar", &["czf", archive.to_str().unwrap(), name]);
            let sha256 =
                data_encoding::HEXLOWER.encode(&Sha256::digest(fs_err::read(&archive).unwrap()));
            self.serve(
                name,
                json!({ "url": format!("file://{}", archive.display()), "sha256": sha256 }),
            );
        }
    }

    /// Serves a package from a git repository in `sources/NAME`, by commit.
    pub(super) fn git(&mut self, name: &str) {
        let folder = self.lay_out(name);
        if folder.join("configure.ac").exists() {
            fs_err::remove_file(folder.join("configure")).unwrap();
        }
        let git = |arguments: &[&str]| self.run(&format!("sources/{name}"), "git", arguments);
        git(&["init"]);
        git(&["add", "."]);
        git(&[
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@localhost",
            "commit",
            "-m",
            "Start",
        ]);
        let commit = git(&["rev-parse", "HEAD"]);
        self.serve(
            name,
            json!({ "git": format!("file://{}", folder.display()), "commit": commit.trim() }),
        );
    }

    /// Lays over each bundled recipe one that differs only in its sources.
    pub(super) fn overlay<'a>(&self, packages: impl IntoIterator<Item = &'a str>) {
        for name in packages {
            let module = name.replace('-', "_");
            let class: String = name
                .split('-')
                .map(|word| word[..1].to_uppercase() + &word[1..])
                .collect();
            let recipe = format!(
                "from spack_repo.bundled.packages.{module}.package import {class} as Bundled\n\
                 from spack_repo.stand_ins.build_systems.overlay import with_stand_ins\n\
                 @with_stand_ins\nclass {class}(Bundled):\n    pass\n"
            );
            self.context
                .write(format!("{OVERLAY}/packages/{module}/package.py"), &recipe);
        }
    }

    pub(super) fn run(&self, folder: &str, program: &str, arguments: &[&str]) -> String {
        let mut command = self.context.program(program);
        let outcome = self.context.outcome(
            command
                .args(arguments)
                .current_dir(self.context.path(folder)),
        );
        assert_eq!(
            outcome.status,
            Some(0),
            "{program} {arguments:?}\n{outcome}"
        );
        outcome.stdout
    }

    /// `start NAME` and `end NAME` for each build, in the order in which they happened.
    pub(super) fn journal(&self) -> Vec<String> {
        self.context
            .read("journal")
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// Writes `{name}` for each prefix in `text`.
    pub(super) fn with_names(&self, text: &str) -> String {
        let prefixes = self.context.ok("find --format '{prefix} {name}'");
        let installed = prefixes.lines().filter_map(|line| line.split_once(' '));
        let ours = installed.filter(|(prefix, _)| prefix.starts_with("[ROOT]/store"));
        ours.fold(text.to_owned(), |text, (prefix, name)| {
            text.replace(prefix, &format!("{{{name}}}"))
        })
    }

    pub(super) fn received(&self, spec: &str) -> Received {
        let location = self.context.ok(&format!("location -i {spec}"));
        let prefix = self
            .context
            .path(location.trim().trim_start_matches("[ROOT]/"));
        let [arguments, environment] = ["arguments", "environment"]
            .map(|file| self.context.read(prefix.join("received").join(file)));
        let source = environment
            .lines()
            .find_map(|line| line.strip_prefix("PWD="))
            .unwrap();
        let settings = |text: &str| {
            let text = self.with_names(&text.replace(source, "{source}"));
            let pairs = text
                .lines()
                .map(|line| line.split_once('=').unwrap_or((line, "")));
            pairs
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect()
        };
        Received {
            arguments: settings(&arguments),
            environment: settings(&environment),
            prefix,
        }
    }

    fn lay_out(&self, name: &str) -> PathBuf {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stand-ins");
        let folder = self.context.path(format!("sources/{name}"));
        copy_tree(&fixtures.join("common"), &folder);
        if fixtures.join(name).exists() {
            copy_tree(&fixtures.join(name), &folder);
        }
        self.context
            .write(folder.join("name"), name)
            .write(folder.join("journal"), "[ROOT]/journal");
        folder
    }

    fn serve(&mut self, name: &str, source: Value) {
        self.sources.insert(name.to_owned(), source);
        self.context.write(
            format!("{OVERLAY}/build_systems/sources.json"),
            &json!(self.sources).to_string(),
        );
    }
}

impl Received {
    /// Asserts on arguments, written as `NAME=VALUE`.
    #[track_caller]
    pub(super) fn with_arguments(&self, expected: &[&str]) -> &Self {
        assert_settings(&self.arguments, expected);
        self
    }

    /// Asserts on variables, written as `NAME=VALUE`.
    #[track_caller]
    pub(super) fn with_environment(&self, expected: &[&str]) -> &Self {
        assert_settings(&self.environment, expected);
        self
    }

    /// Asserts that a source file held `new`, and no longer `old`, when it was built.
    #[track_caller]
    pub(super) fn with_edit(&self, file: &str, old: &str, new: &str) -> &Self {
        let text = fs_err::read_to_string(self.prefix.join("received/source").join(file)).unwrap();
        assert!(text.contains(new) && !text.contains(old), "{file}:\n{text}");
        self
    }
}

#[track_caller]
fn assert_settings(actual: &BTreeMap<String, String>, expected: &[&str]) {
    for setting in expected {
        let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
        assert_eq!(actual.get(name).map(String::as_str), Some(value), "{name}");
    }
}
