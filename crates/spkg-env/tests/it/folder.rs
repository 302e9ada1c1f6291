//! An environment in a throwaway folder.

use std::path::PathBuf;
use std::sync::Arc;

use spkg_config::{Config, Context, Machine, Outside, Remark, Remote, Request};
use spkg_env::Environment;

pub(crate) struct Folder(spkg_test::Folder);

struct Nothing;

impl Outside for Nothing {
    fn machine(&self) -> Result<Machine, String> {
        Err("no machine".into())
    }

    fn user(&self) -> String {
        "me".into()
    }

    fn fetch(&self, _: &Remote) -> Result<PathBuf, String> {
        Err("offline".into())
    }

    fn warn(&self, remark: &Remark) {
        panic!("{remark}");
    }
}

impl Folder {
    /// `body` is what stands under `spack`, not indented.
    pub(crate) fn new(body: &str) -> Self {
        let folder = Self(spkg_test::Folder::new());
        folder.set_manifest(body);
        folder
    }

    pub(crate) fn set_manifest(&self, body: &str) {
        self.write(
            "spack.yaml",
            &format!("spack:\n  {}", body.replace('\n', "\n  ")),
        );
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        self.0.write(name, text);
    }

    pub(crate) fn open(&self) -> Environment {
        let here = self.0.root().to_owned();
        let context = Context {
            variables: [("SPACK_DISABLE_LOCAL_CONFIG".into(), "1".into())].into(),
            current_dir: here.clone(),
            home: here.join("home"),
            root: here.join("root"),
            cache: here.join("cache"),
            is_spack: false,
            user_scope: here.join("user"),
            outside: Box::new(Nothing),
        };
        let request = Request {
            environment: Some(here),
            ..Request::default()
        };
        Environment::active(Arc::new(Config::load(Arc::new(context), &request).unwrap())).unwrap()
    }
}
