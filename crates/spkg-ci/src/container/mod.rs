//! A Dockerfile or an Apptainer definition that installs an environment.
//!
//! The stage `bootstrap` has compilers and spkg, `build` installs the packages, and `final` has
//! only those. The paths, and the names that a user's template can use, are Spack's.

mod systems;

use minijinja::Value;
use minijinja::value::Serde;
use serde_json::json;
use spkg_shell::Shell;
use spkg_yaml::{Entry, Node, Remark};

use self::systems::Manager;
pub use self::systems::systems;

const DOCKER: &str = "container/Dockerfile";
const APPTAINER: &str = "container/singularity.def";
const USUAL_SYSTEM: &str = "ubuntu:22.04";
const STORE: &str = "/opt/software";
const VIEW: &str = "/opt/views/view";

/// A stage of an image's build.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Bootstrap,
    Build,
    Final,
}

/// A definition, as its template sees it.
pub struct Definition<'a> {
    /// The `container` section.
    pub settings: &'a Node,
    /// What the manifest has under its top key, with its paths as they are to be in the image.
    pub manifest: Node,
    /// The files and folders that go beside the manifest, by their paths from the build's folder.
    pub copies: &'a [String],
    pub last_stage: Stage,
}

impl Definition<'_> {
    /// Whether the image's first stage copies the file `spkg` from the build's folder.
    pub fn needs_program(&self) -> bool {
        self.settings.at(&["images", "build"]).is_none()
    }

    /// `find_template` gives the user's template of a name, which replaces a built-in one.
    pub fn render(
        &self,
        find_template: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Result<String, Remark> {
        let mut jinja = spkg_modules::plain_jinja();
        jinja.add_filter("sh", |text: &str| Shell::Sh.quote(text));
        jinja.add_filter("json", |text: &str| json!(text).to_string());
        // As in Spack's templates, this makes lines of a list.
        jinja.add_filter("join", |items: Vec<String>, between: Option<&str>| {
            items.join(between.unwrap_or("\n"))
        });
        jinja.set_loader(move |name| {
            Ok(find_template(name).or_else(|| match name {
                DOCKER => Some(include_str!("Dockerfile.jinja").to_owned()),
                APPTAINER => Some(include_str!("apptainer.jinja").to_owned()),
                _ => None,
            }))
        });
        let built_in = if self.is_docker() { DOCKER } else { APPTAINER };
        let own = self.settings.get("template");
        let context = self.context()?;
        let template = jinja.get_template(own.and_then(Node::as_str).unwrap_or(built_in));
        template.and_then(|it| it.render(context)).map_err(|error| {
            let remark = own
                .unwrap_or(self.settings)
                .origin
                .remark(format!("cannot use the template: {error}"));
            remark.hint("templates are looked for in `config:template_dirs`")
        })
    }

    fn is_docker(&self) -> bool {
        self.settings
            .get_str("format")
            .is_none_or(|it| it == "docker")
    }

    fn context(&self) -> Result<Value, Remark> {
        let settings = self.settings;
        let text = |keys: &[&str]| settings.at(keys).and_then(Node::as_str);
        let (build_image, final_image, manager) = self.images()?;
        let packages = |stage| {
            let Some(list) = settings
                .at(&["os_packages", stage])
                .filter(|it| !it.items().is_empty())
            else {
                return Ok(json!(null));
            };
            let problem =
                "the images are your own, so `os_packages` needs a `command`, such as `apt`";
            let manager = manager.ok_or_else(|| list.origin.remark(problem))?;
            Ok::<_, Remark>(commands(
                manager,
                list.items().iter().filter_map(Node::as_str),
            ))
        };
        let bootstrap = manager.filter(|_| self.needs_program());
        let bootstrap =
            bootstrap.map(|it| commands(it, systems::TOOLS.split(' ').chain(it.tools.split(' '))));
        let labels = settings.get_entries("labels").map(|(name, value)| {
            let one_line = value
                .as_str()
                .unwrap_or_default()
                .trim_end()
                .replace('\n', " ");
            (name.replace('\n', " "), one_line)
        });
        let section = |name| text(&["singularity", name]).unwrap_or_default().trim_end();
        Ok(Value::from(Serde(json!({
            "bootstrap": {"image": build_image, "packages": bootstrap},
            "build": {"image": if self.needs_program() && self.is_docker() { "bootstrap" } else { &build_image }},
            "run": {"image": final_image},
            "render_phase": {
                "bootstrap": self.needs_program(),
                "build": self.last_stage >= Stage::Build,
                "final": self.last_stage == Stage::Final,
            },
            "paths": {
                "environment": "/opt/spack-environment",
                "store": STORE,
                "view_parent": "/opt/views",
                "view": VIEW,
                "former_view": "/opt/view",
            },
            "manifest_lines": self.manifest_lines(),
            "copies": self.copies,
            "strip": settings.get_bool("strip").unwrap_or(true),
            "os_package_update": settings.at(&["os_packages", "update"]).and_then(Node::as_bool).unwrap_or(true),
            "os_packages_build": packages("build")?,
            "os_packages_final": packages("final")?,
            "labels": serde_json::Value::from_iter(labels),
            "runscript": section("runscript"),
            "startscript": section("startscript"),
            "test": section("test"),
            "help": section("help"),
        }))))
    }

    /// The images to build in and to run in, and their package manager if it is known.
    fn images(&self) -> Result<(String, String, Option<&'static Manager>), Remark> {
        let given = |key| self.settings.at(&["images", key]);
        let name = |node: &Node| {
            let name = node
                .as_str()
                .filter(|it| !it.is_empty() && !it.contains(char::is_whitespace));
            name.map(str::to_owned)
                .ok_or_else(|| node.origin.remark("this is not the name of an image"))
        };
        match (given("build"), given("final"), given("os")) {
            (Some(build), Some(last), None) => {
                let command = self.settings.at(&["os_packages", "command"]);
                let manager = command.and_then(Node::as_str).map(systems::manager);
                Ok((name(build)?, name(last)?, manager))
            }
            (None, None, system) => {
                let wanted = system.and_then(Node::as_str).unwrap_or(USUAL_SYSTEM);
                let (image, manager) = systems::named(wanted).ok_or_else(|| {
                    let remark = system.unwrap_or(self.settings).origin.remark(format!("spkg cannot set up `{wanted}`"));
                    remark.hint("see `spkg containerize --list-os`, or name your own `build` and `final` images")
                })?;
                Ok((image.clone(), image, Some(manager)))
            }
            (Some(node), ..) | (_, Some(node), _) => Err(node
                .origin
                .remark("`images` takes either `os`, or both `build` and `final`")),
        }
    }

    fn manifest_lines(&self) -> Vec<String> {
        let mut manifest = self.manifest.clone();
        if let Some(map) = manifest.as_map_mut() {
            // The final image has neither a module system nor a pipeline.
            for section in ["container", "cdash", "ci", "gitlab-ci", "modules"] {
                map.shift_remove(section);
            }
            map.insert("view".into(), Entry::new(VIEW.into()));
            let empty = || Entry::new(json!({}).into());
            let config = map.entry("config".into()).or_insert_with(empty);
            if config.node.is_null() {
                *config = empty();
            }
            if let Some(config) = config.node.as_map_mut() {
                config.insert(
                    "install_tree".into(),
                    Entry::new(json!({"root": STORE}).into()),
                );
            }
        }
        let manifest = manifest.under(&["spack"]);
        spkg_yaml::block_lines(&manifest)
            .into_iter()
            .map(|line| line.text)
            .collect()
    }
}

fn commands<'a>(manager: &Manager, packages: impl Iterator<Item = &'a str>) -> serde_json::Value {
    let list = Vec::from_iter(
        packages
            .flat_map(str::split_whitespace)
            .map(|it| Shell::Sh.quote(it)),
    );
    json!({"update": manager.update, "install": manager.install, "clean": manager.clean, "list": list})
}
