//! Asking the web services of `dynamic-mapping` about each build.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::time::Duration;

use regex_lite::Regex;
use spkg_ci::{Job, Service};
use spkg_fetch::{DownloadError, Downloader, Request};
use spkg_host::parallel::map_in_order;
use spkg_host::secrets::Address;

use super::setting::Setting;
use crate::words::counted;
use crate::{Error, Result};

const QUESTIONS_AT_ONCE: usize = 8;
const LARGEST_ANSWER: u64 = 1 << 20;

/// A service only tunes jobs, so its failure is a warning.
pub(super) fn ask(service: &mut Service, jobs: &[Job], setting: &Setting) -> Result<()> {
    let settings = &service.settings;
    if let (Some(name), Some(pattern)) = (
        settings.get_str("name"),
        setting.variable("SPACK_CI_SKIP_DYNAMIC_MAPPING"),
    ) && Regex::new(&format!("^(?:{pattern})"))
        .map_err(Error::other)?
        .is_match(name)
    {
        return Ok(());
    }
    let endpoint = settings
        .get_str("endpoint")
        .and_then(|it| it.split('?').next());
    let endpoint = endpoint.unwrap_or_default().to_owned();
    let header = |(name, value): (&str, &spkg_config::Node)| {
        let value = value.as_str().unwrap_or_default();
        // Any other header would carry its secret through a redirect to another host.
        match name.eq_ignore_ascii_case("authorization") {
            true => (
                name.to_owned(),
                setting.environment.config().paths().substitute(value),
            ),
            false => (name.to_owned(), value.to_owned()),
        }
    };
    let request = Request {
        headers: settings.get_entries("header").map(header).collect(),
        limit: Some(LARGEST_ANSWER),
        promptly: true,
        ..Request::default()
    };
    let mut network = setting.workspace.network()?;
    network.timeout = settings
        .get_u64("timeout")
        .map_or(network.timeout, Duration::from_secs);
    let (downloader, outage) = (Downloader::new(network), OnceLock::new());
    let question = |(): &mut (), job: &Job| {
        if let Some(reason) = outage.get() {
            return Err(String::clone(reason));
        }
        let url = format!("{endpoint}?{}", Service::query(&job.spec));
        let (bytes, _) =
            downloader
                .read_with(&url, &request, &())
                .map_err(|error| match error {
                    DownloadError::Transient { .. } => {
                        outage.get_or_init(|| error.to_string()).clone()
                    }
                    error => error.to_string(),
                })?;
        serde_json::from_slice(&bytes).map_err(|error| error.to_string())
    };
    let (mut failures, mut lacking) = (Vec::new(), BTreeSet::new());
    for (job, answer) in jobs
        .iter()
        .zip(map_in_order(jobs, QUESTIONS_AT_ONCE, || (), question))
    {
        match answer {
            Ok(answer) => lacking.extend(service.accept(&job.spec, answer)),
            Err(reason) => failures.push(reason),
        }
    }
    let (reporter, endpoint) = (setting.workspace.reporter(), Address::new(endpoint));
    if let Some(reason) = failures.first() {
        let count = counted(failures.len(), "job");
        reporter.warn(format_args!(
            "{endpoint} gave no attributes for {count}: {reason}"
        ));
    }
    for key in lacking {
        reporter.warn(format_args!("some answers of {endpoint} lack `{key}`"));
    }
    Ok(())
}
