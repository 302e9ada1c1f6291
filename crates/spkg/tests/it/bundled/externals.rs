//! Parts of ROCm that are on the machine.

use std::path::Path;

use super::{context_with_cxx, solve};
use crate::harness::TestContext;

const INSTALL: &str = "install app+rocm amdgpu_target=gfx906:xnack-,gfx1010";

/// Lays out `rocm-RELEASE` as AMD's installer does.
fn tree(context: &TestContext, release: &str) {
    let root = format!("rocm-{release}");
    context.write(format!("{root}/.info/version"), &format!("{release}-63\n"));
    for library in ["libamd_comgr", "libamdhip64", "libhsa-runtime64"] {
        context.write(format!("{root}/lib/{library}.so"), "");
    }
    for program in ["bin/amdclang", "llvm/bin/clang"] {
        context.write_program(&format!("{root}/{program}"), "");
    }
}

/// Two releases of ROCm, and a package that takes any. All is declared as 5.2.3 but for `odd`, which
/// is a spec and its prefix.
fn with_application(odd: (&str, &str)) -> TestContext {
    let sound = [
        ("hip@5.2.3", "rocm-5.2.3"),
        ("hsa-rocr-dev@5.2.3", "rocm-5.2.3"),
        ("llvm-amdgpu@5.2.3", "rocm-5.2.3/llvm"),
    ];
    let entries = sound.map(|usual| {
        let name = usual.0.split('@').next().unwrap();
        let (spec, prefix) = if odd.0.starts_with(name) { odd } else { usual };
        format!("  {name}: {{buildable: false, externals: [{{spec: {spec}, prefix: '[ROOT]/{prefix}'}}]}}\n")
    });
    let context = context_with_cxx(&entries.concat());
    tree(&context, "5.2.3");
    tree(&context, "5.3.0");
    context
        .write(
            "site/spack_repo/site/repo.yaml",
            "repo: {namespace: site, api: v2.2}",
        )
        .write(
            "site/spack_repo/site/packages/app/package.py",
            "from spack.package import *
from spack_repo.bundled.build_systems.bundle import BundlePackage
from spack_repo.bundled.build_systems.rocm import ROCmPackage
class App(BundlePackage, ROCmPackage):
    version('1')
",
        );
    context.ok("repo add site/spack_repo/site");
    context
}

/// Why nothing was built.
fn refusal(odd: (&str, &str)) -> String {
    let context = with_application(odd);
    let refusal = context.fails(INSTALL);
    assert!(!context.path("stage").exists());
    refusal
}

#[test]
fn externals_of_one_release_are_used() {
    let context = with_application(("hip@5.2.3", "rocm-5.2.3"));
    context.ok(INSTALL);

    let environment = context.ok("build-env app+rocm amdgpu_target=gfx906:xnack-,gfx1010 -- env");
    for setting in [
        "HCC_AMDGPU_TARGET=gfx1010,gfx906:xnack-",
        "HIP_CLANG_PATH=[ROOT]/rocm-5.2.3/llvm/bin",
        "DEVICE_LIB_PATH=[ROOT]/rocm-5.2.3/amdgcn/bitcode",
    ] {
        assert!(
            environment.lines().any(|line| line == setting),
            "{setting}\n{environment}"
        );
    }
}

#[test]
fn an_external_of_another_release_is_reported() {
    insta::assert_snapshot!(refusal(("hip@5.3.0", "rocm-5.3.0")), @r"
    warning: app mixes releases of ROCm, because no single one meets the request and the settings: hip@5.3.0 is used with hsa-rocr-dev@5.2.3 and llvm-amdgpu@5.2.3
    hint: declare every part of one release under `externals`
    error: the external hip@5.3.0 cannot be used: it is from ROCm 5.3.0, but app would also use hsa-rocr-dev from ROCm 5.2.3
    hint: declare the hip of ROCm 5.2.3 in its place in `packages.yaml`, and concretize again
    ");
}

#[test]
fn an_external_that_is_not_the_declared_release_is_reported() {
    insta::assert_snapshot!(refusal(("hip@5.2.3", "rocm-5.3.0")), @r"
    error: the external hip@5.2.3 cannot be used: its prefix holds ROCm 5.3.0
    hint: correct its version or its `prefix` in `packages.yaml`, and concretize again
    ");
}

#[test]
fn a_prefix_that_is_a_level_off_is_reported() {
    insta::assert_snapshot!(refusal(("llvm-amdgpu@5.2.3", "rocm-5.2.3")), @r"
    error: the external llvm-amdgpu@5.2.3 cannot be used: its files are not in [ROOT]/rocm-5.2.3, but [ROOT]/rocm-5.2.3/llvm/bin/clang exists
    hint: set its `prefix` to [ROOT]/rocm-5.2.3/llvm in `packages.yaml`, and concretize again
    ");
}

#[test]
fn a_whole_installation_is_found_at_once() {
    let context = context_with_cxx("");
    tree(&context, "5.2.3");

    context.ok("external find --path rocm-5.2.3");

    let root = solve(&context, "rocprim@5.2.3");
    let prefix = |name| {
        root.find(name)
            .unwrap()
            .external
            .clone()
            .unwrap()
            .path
            .unwrap()
    };
    for name in ["comgr", "hip", "hsa-rocr-dev"] {
        assert_eq!(prefix(name), Path::new("[ROOT]/rocm-5.2.3"));
    }
    assert_eq!(prefix("llvm-amdgpu"), Path::new("[ROOT]/rocm-5.2.3/llvm"));
}

#[test]
fn the_release_is_read_from_the_name_of_a_library() {
    let context = context_with_cxx("");
    context.write("opt/lib/librocprofiler64.so.1.0.50300", "");

    context.ok("external find --path opt rocprofiler-dev");

    let found = solve(&context, "rocprofiler-dev");
    assert!(found.is_external());
    assert_eq!(found.version.to_string(), "5.3.0");
}
