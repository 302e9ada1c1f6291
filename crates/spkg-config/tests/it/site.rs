//! A throwaway folder of configuration files.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use spkg_config::{
    Config, Context, Machine, Outside, Remark, Remote, Request, Result, Section, yaml,
};
use spkg_shell::Variables;
use spkg_spec::Hinted;
use spkg_test::Folder;

/// The scopes `system`, `site` and `user` are folders of those names; `env` is an environment if
/// it has a manifest. In text, `[ROOT]` stands for the folder.
pub(crate) struct Site {
    folder: Arc<Folder>,
    pub(crate) variables: Variables,
    pub(crate) request: Request,
    warnings: Arc<Mutex<Vec<String>>>,
}

struct Recorder {
    warnings: Arc<Mutex<Vec<String>>>,
    /// Sections are read late, so the files must last as long as the configuration.
    _folder: Arc<Folder>,
}

impl Outside for Recorder {
    fn machine(&self) -> Result<Machine, String> {
        Ok(Machine {
            platform: "linux".into(),
            os: "rhel9".into(),
            target: "zen3".into(),
            target_family: "x86_64".into(),
            hostname: "login7".into(),
        })
    }

    fn user(&self) -> String {
        "me".into()
    }

    fn fetch(&self, _: &Remote) -> Result<PathBuf, String> {
        Err("offline".into())
    }

    fn warn(&self, remark: &Remark) {
        self.warnings.lock().unwrap().push(with_hints(remark));
    }
}

impl Deref for Site {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Site {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let site = Self {
            folder: Arc::default(),
            variables: Variables::new(),
            request: Request::default(),
            warnings: Arc::default(),
        };
        for (name, text) in files {
            site.write(name, text);
        }
        site
    }

    /// A site whose only file is the user's, for the section that `text` starts with.
    pub(crate) fn with(text: &str) -> Self {
        let section = text.split(':').next().unwrap();
        Self::new(&[(&format!("user/{section}.yaml"), text)])
    }

    pub(crate) fn try_load(&self) -> Result<Config> {
        let mut variables = self.variables.clone();
        variables.insert("SPACK_SYSTEM_CONFIG_PATH".into(), "system".into());
        let context = Context {
            variables,
            current_dir: self.root().to_owned(),
            home: self.path("home"),
            root: self.path("root"),
            cache: self.path("cache"),
            is_spack: false,
            user_scope: self.path("user"),
            outside: Box::new(Recorder {
                warnings: self.warnings.clone(),
                _folder: self.folder.clone(),
            }),
        };
        let request = Request {
            environment: self
                .path("env/spack.yaml")
                .exists()
                .then(|| self.path("env")),
            ..self.request.clone()
        };
        Config::load(Arc::new(context), &request)
    }

    pub(crate) fn load(&self) -> Config {
        self.try_load().unwrap()
    }

    /// The merged value at a path such as `config:build_jobs`, on one line.
    pub(crate) fn get(&self, path: &str) -> String {
        let keys: Vec<_> = path.split(':').collect();
        let config = self.load();
        let section = config.section(keys[0].parse().unwrap()).unwrap();
        section.at(&keys[1..]).map_or("absent".into(), |node| {
            yaml::flow_text(&node.without_marks())
        })
    }

    /// Why the configuration is refused.
    pub(crate) fn error(&self) -> String {
        let check = |config: Config| {
            Section::ALL
                .iter()
                .try_for_each(|section| config.check_section(*section))
        };
        self.filter(with_hints(&self.try_load().and_then(check).unwrap_err()))
    }

    pub(crate) fn warnings(&self) -> String {
        self.filter(self.warnings.lock().unwrap().join("\n"))
    }
}

fn with_hints(error: &(impl Hinted + ToString)) -> String {
    [vec![error.to_string()], error.hints()]
        .concat()
        .join("\nhint: ")
}
