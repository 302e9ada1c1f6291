//! The specs that have failed on a protected branch. Each has a file at `ci:broken-specs-url` whose
//! name is its hash, so that other pipelines do not spend hours on it.

use std::sync::Arc;

use serde_json::json;
use spkg_config::{Node, Origin, yaml};
use spkg_fetch::address::join;
use spkg_fetch::{Downloader, storage};
use spkg_host::parallel::map_in_order;
use spkg_spec::ConcreteSpec;

use super::setting::Setting;
use crate::workspace::DOWNLOADS_AT_ONCE;
use crate::{Error, Result};

const LARGEST_REPORT: u64 = 64 << 20;

pub(super) struct Broken {
    url: String,
    downloader: Arc<Downloader>,
}

impl Broken {
    /// A web server cannot be written to, so Spack takes none, and nor does this.
    pub(super) fn open(setting: &Setting) -> Result<Option<Self>> {
        let paths = setting.environment.config().paths();
        let url = setting
            .section
            .get("broken-specs-url")
            .map(|it| paths.url(it));
        let downloader = Arc::new(Downloader::new(setting.workspace.network()?));
        Ok(url
            .filter(|it| !it.starts_with("http"))
            .map(|url| Self { url, downloader }))
    }

    /// Fails if any of the specs is listed.
    pub(super) fn refuse(&self, specs: &[&ConcreteSpec]) -> Result<()> {
        let describe = |(): &mut (), spec: &&ConcreteSpec| {
            let bytes = self
                .downloader
                .read(&join(&self.url, spec.dag_hash()), LARGEST_REPORT, &())
                .ok()?;
            let report = yaml::parse(&String::from_utf8_lossy(&bytes), &Origin::default())
                .unwrap_or_default();
            let job = report
                .at(&["broken-spec", "job-url"])
                .and_then(Node::as_str);
            Some(format!(
                "\n  {}{}",
                spec.label(),
                job.map(|it| format!(", in {it}")).unwrap_or_default()
            ))
        };
        let found = map_in_order(specs, 4 * DOWNLOADS_AT_ONCE, || (), describe);
        match String::from_iter(found.into_iter().flatten()) {
            none if none.is_empty() => Ok(()),
            list => Err(
                Error::refused(format!("these have failed on a protected branch:{list}")).hint(
                    "mend their recipes, or pass `--no-prune-dag` to build them all the same",
                ),
            ),
        }
    }

    pub(super) fn add(&self, spec: &ConcreteSpec, setting: &Setting) -> Result<()> {
        let report = json!({"broken-spec": {
            "job-name": spec.name.as_str(),
            "job-stack": setting.variable("SPACK_CI_STACK_NAME"),
            "job-url": setting.variable("CI_JOB_URL"),
            "pipeline-url": setting.variable("CI_PIPELINE_URL"),
            "concrete-spec-dict": spec,
        }});
        Ok(self
            .storage()
            .write(spec.dag_hash(), report.to_string().as_bytes())?)
    }

    pub(super) fn remove(&self, spec: &ConcreteSpec) -> Result<()> {
        Ok(self.storage().remove(spec.dag_hash())?)
    }

    fn storage(&self) -> Box<dyn storage::Storage> {
        storage::open(&self.url, Arc::clone(&self.downloader))
    }
}
