//! A repository of test recipes, with a store and stages to build them in.

use std::path::PathBuf;

use spkg_python::Failure;
use spkg_python::build::{BuildJob, BuildSettings, Built, Prefixes, Stage};
use spkg_python::worker::{Worker, WorkerError};
use spkg_recipe::{Recipes, Settings};
use spkg_spec::{Arch, ConcreteSpec, DepTypes, Dependency, Node, Order, Spec, VariantValue};
use spkg_test::Folder;

const HOST: &str = "linux-debian12-haswell";

pub(super) struct Site {
    folder: Folder,
    pub(super) recipes: Recipes,
    pub(super) settings: BuildSettings,
}

impl Site {
    /// Each recipe is a name and the source that follows `from spack.package import *`.
    pub(super) fn new(recipes: &[(&str, &str)]) -> Self {
        let folder = Folder::new();
        let root = folder.repository("", "test");
        for (name, source) in recipes {
            let file = root.join(format!("packages/{name}/package.py"));
            folder.write(file, format!("from spack.package import *\n{source}"));
        }
        let cache = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("build-jobs");
        let variables = [("PATH".to_owned(), format!("/usr/bin:{}", env!("PATH")))].into();
        let settings = Settings::new(vec![root], cache, &HOST.parse().unwrap(), &variables);
        Self {
            recipes: Recipes::open(settings, &|_| ()).unwrap(),
            settings: BuildSettings {
                jobs: 3,
                stage_root: folder.path("stage"),
                store_roots: vec![folder.path("store")],
                ..BuildSettings::default()
            },
            folder,
        }
    }

    pub(super) fn path(&self, relative: &str) -> PathBuf {
        self.folder.path(relative)
    }

    /// A file's text, with the site's folder left out of any path in it.
    pub(super) fn read(&self, relative: &str) -> String {
        self.shorten(&fs_err::read_to_string(self.path(relative)).unwrap())
    }

    pub(super) fn shorten(&self, text: &str) -> String {
        text.replace(self.folder.root().to_str().unwrap(), "")
    }

    pub(super) fn touch(&self, relative: &str) {
        self.folder.write(relative, "");
    }

    /// Each node is installed in `store/NAME`.
    pub(super) fn prefixes(&self, root: &ConcreteSpec) -> Prefixes {
        let nodes = root.traverse(Order::Pre, DepTypes::ALL).into_iter();
        let prefix = |node: &ConcreteSpec| self.path(&format!("store/{}", node.name));
        nodes
            .map(|node| (node.dag_hash().into(), prefix(node)))
            .collect()
    }

    /// A worker that writes to the file `log`, and has a secret in its environment.
    pub(super) fn worker(&self) -> Worker {
        let launcher = self.recipes.launcher().unwrap();
        let log = fs_err::File::create(self.path("log"))
            .unwrap()
            .into_parts()
            .0;
        let mut command = launcher.command();
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("TOKEN", "hunter2");
        command
            .current_dir(self.path(""))
            .stderr(log.try_clone().unwrap())
            .stdout(log);
        launcher.spawn(command).unwrap()
    }

    pub(super) fn job<T>(
        &self,
        spec: &ConcreteSpec,
        run: impl FnOnce(BuildJob, &mut Worker) -> T,
    ) -> T {
        let stage = Stage {
            path: self.path("stage"),
            source_path: self.path("stage/spack-src"),
            ..Stage::default()
        };
        let prefixes = self.prefixes(spec);
        for folder in [&stage.source_path, &prefixes[spec.dag_hash()]] {
            fs_err::create_dir_all(folder).unwrap();
        }
        run(
            BuildJob::new(&self.recipes, spec, &prefixes, &stage, &self.settings),
            &mut self.worker(),
        )
    }

    pub(super) fn install(&self, spec: &ConcreteSpec) -> Built {
        self.job(spec, |job, worker| job.install(worker, |_| ()).unwrap())
    }

    /// The lines of the log that the recipe printed, without spkg's own.
    pub(super) fn printed(&self) -> Vec<String> {
        let log = self.read("log");
        log.lines()
            .filter(|line| !line.starts_with("==>"))
            .map(str::to_owned)
            .collect()
    }
}

pub(super) fn failure(result: Result<Built, WorkerError>) -> Failure {
    match result {
        Err(WorkerError::Failed(failure)) => *failure,
        other => panic!("expected a recipe's failure, got {other:?}"),
    }
}

/// A concrete node. Each edge is its types, as in `build,link`, then any virtual after a space.
pub(super) fn node(text: &str, edges: &[(&str, &ConcreteSpec)]) -> ConcreteSpec {
    let spec: Spec = text.parse().unwrap();
    let version = spec.versions.as_version().unwrap().clone();
    let mut node = Node::new(
        spec.name_or_empty(),
        "test",
        version,
        HOST.parse::<Arch>().unwrap(),
    );
    for mut variant in spec.variants.iter().cloned() {
        if let VariantValue::AtLeast(values) = &variant.value {
            variant.value = VariantValue::Single(values[0].clone());
        }
        node.variants.insert(variant);
    }
    node.flags = spec.flags;
    for (edge, child) in edges {
        let mut words = edge.split(' ');
        let types = DepTypes::from_names(words.next().unwrap().split(',')).unwrap();
        let virtuals = words.map(Into::into).collect();
        node.dependencies.push(Dependency {
            virtuals,
            ..Dependency::new((*child).clone(), types)
        });
    }
    ConcreteSpec::new(node)
}
