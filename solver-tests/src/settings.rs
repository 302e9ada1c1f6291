//! Configuration for a fixed machine, which nothing of the user's can change.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use spkg_config::{Config, Context, Machine, Outside, Remark, Remote, Request};
use spkg_spec::{Arch, Target};

/// The machine on which Spack's behaviour was recorded.
pub fn host() -> Arch {
    Arch {
        platform: "linux".into(),
        os: "debian12".into(),
        target: Target::new("x86_64_v4"),
    }
}

/// spkg's defaults, and above them the folders in `scopes`.
pub fn load(scopes: Vec<PathBuf>) -> Result<Config> {
    let nowhere = PathBuf::from("/nonexistent");
    let variables = [("SPACK_DISABLE_LOCAL_CONFIG".to_owned(), "1".to_owned())];
    let context = Context {
        variables: variables.into(),
        current_dir: nowhere.clone(),
        home: nowhere.clone(),
        root: nowhere.clone(),
        cache: nowhere.clone(),
        is_spack: false,
        user_scope: nowhere,
        outside: Box::new(FixedMachine),
    };
    Ok(Config::load(
        Arc::new(context),
        &Request {
            scopes,
            ..Request::default()
        },
    )?)
}

struct FixedMachine;

impl Outside for FixedMachine {
    fn machine(&self) -> Result<Machine, String> {
        let host = host();
        Ok(Machine {
            platform: host.platform.into(),
            os: host.os.into(),
            target: host.target.to_string(),
            target_family: host.target.family().to_string(),
            hostname: "tests".to_owned(),
        })
    }

    fn user(&self) -> String {
        "tests".to_owned()
    }

    fn fetch(&self, _: &Remote) -> Result<PathBuf, String> {
        Err("nothing is fetched here".to_owned())
    }

    fn warn(&self, _: &Remark) {}
}
