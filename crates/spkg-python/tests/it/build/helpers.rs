//! Runs the functions of `tests/python/api_helpers.py` in a worker, each in an empty folder.

use serde_json::{Value, json};
use spkg_python::services::SpecServices;

use super::site::Site;

fn check(function: &str) {
    let site = Site::new(&[]);
    let mut worker = site.worker();
    let mut services = SpecServices::for_question(&site.recipes, None);
    fs_err::write(
        site.path("api_helpers.py"),
        include_str!("../../python/api_helpers.py"),
    )
    .unwrap();
    let importable = json!({ "sitedir": site.path("") });
    worker
        .run::<Value>("site:addsitedir", &importable, &mut services)
        .unwrap();
    let outcome = worker.run::<Value>(
        "api_helpers:run",
        &json!({ "name": function }),
        &mut services,
    );
    assert_eq!(outcome.unwrap(), "passed", "{}", site.read("log"));
}

macro_rules! python_tests {
    ($($name:ident),* $(,)?) => {
        $(#[test]
        fn $name() {
            check(stringify!($name));
        })*
    };
}

python_tests!(
    versions,
    requests,
    filtering,
    urls,
    quoting,
    copying,
    searching,
    file_lists,
    programs,
    environment_changes,
    sourcing,
    shebangs,
    elf_files,
);
