//! The bundled repository and the example, as a user with no configuration meets them.

mod example;
mod externals;
mod from_git;
mod releases;
mod rocm_builds;
mod stand_ins;
mod switching;
mod tools;

use std::path::Path;

use spkg_spec::ConcreteSpec;

use crate::harness::TestContext;

/// A context that uses the bundled repository.
fn context() -> TestContext {
    let context = TestContext::new();
    fs_err::remove_file(context.path("system/repos.yaml")).unwrap();
    context
}

/// The same for solves of C++ packages on machines that compile only C. `more` is more `packages`.
fn context_with_cxx(more: &str) -> TestContext {
    let context = context();
    let gcc = "
  gcc:
    externals:
    - spec: gcc@12.2.0 languages:=c,c++
      prefix: /usr
      extra_attributes: {compilers: {c: /usr/bin/gcc, cxx: /usr/bin/gcc}}";
    context.configure("packages", &format!("packages:{gcc}\n{more}"));
    context
}

#[track_caller]
fn solve(context: &TestContext, arguments: &str) -> ConcreteSpec {
    ConcreteSpec::from_json(&context.ok(&format!("spec --json {arguments}"))).unwrap()
}

/// Copies the content of a folder into another, over what is there.
fn copy_tree(from: &Path, to: &Path) {
    fs_err::create_dir_all(to).unwrap();
    for entry in fs_err::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &target);
        } else {
            fs_err::copy(entry.path(), target).unwrap();
        }
    }
}
