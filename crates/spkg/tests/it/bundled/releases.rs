//! Solves of the bundled ROCm recipes.

use std::collections::BTreeSet;

use spkg_spec::{ConcreteSpec, DepTypes, Order};

use super::{context_with_cxx, solve};

const RELEASES: [&str; 20] = [
    "3.5.0", "3.7.0", "3.8.0", "3.9.0", "3.10.0", "4.0.0", "4.1.0", "4.2.0", "4.3.0", "4.3.1",
    "4.5.0", "4.5.2", "5.0.0", "5.0.2", "5.1.0", "5.1.3", "5.2.0", "5.2.1", "5.2.3", "5.3.0",
];

pub(super) const PARTS: [&str; 12] = [
    "comgr",
    "hip",
    "hip-rocclr",
    "hsa-rocr-dev",
    "hsakmt-roct",
    "llvm-amdgpu",
    "rocm-cmake",
    "rocm-device-libs",
    "rocminfo",
    "rocprim",
    "rocprofiler-dev",
    "roctracer-dev-api",
];

fn releases_in(root: &ConcreteSpec) -> Vec<String> {
    let nodes = root.traverse(Order::Pre, DepTypes::ALL).into_iter();
    let parts = nodes.filter(|node| PARTS.contains(&node.name.as_str()));
    let releases: BTreeSet<_> = parts.map(|part| part.version.to_string()).collect();
    releases.into_iter().collect()
}

/// Those of `names` that `root` depends on directly.
fn needed<'a>(root: &ConcreteSpec, names: &'a str) -> Vec<&'a str> {
    names
        .split(' ')
        .filter(|name| root.direct_dependency(name).is_some())
        .collect()
}

fn between(release: &str, first: &str, last: &str) -> bool {
    let rank = |wanted| RELEASES.iter().position(|release| *release == wanted);
    (rank(first)..=rank(last)).contains(&rank(release))
}

#[test]
fn rocprim_has_one_release_throughout() {
    let context = context_with_cxx("");
    for release in RELEASES {
        let root = solve(&context, &format!("rocprim@{release}"));

        assert_eq!(releases_in(&root), [release]);
        let mut expected = vec!["hip", "comgr", "hsa-rocr-dev"];
        expected.extend(between(release, "3.7.0", "5.3.0").then_some("numactl"));
        expected.extend(between(release, "3.5.0", "4.2.0").then_some("rocm-device-libs"));
        expected.extend(between(release, "4.1.0", "4.2.0").then_some("hip-rocclr"));
        let candidates = "hip comgr hsa-rocr-dev numactl rocm-device-libs hip-rocclr";
        assert_eq!(needed(&root, candidates), expected, "{release}");
        let holds_device_libs = root.satisfies(&"^llvm-amdgpu+rocm-device-libs".parse().unwrap());
        assert_eq!(holds_device_libs, between(release, "4.3.0", "5.3.0"));
    }
}

#[test]
fn rocprofiler_has_one_release_throughout() {
    let context = context_with_cxx("");
    for release in RELEASES {
        let flag = if between(release, "3.5.0", "5.0.2") {
            "--deprecated"
        } else {
            ""
        };
        let root = solve(&context, &format!("{flag} rocprofiler-dev@{release}"));

        assert_eq!(releases_in(&root), [release]);
        let mut expected = vec![
            "hsakmt-roct",
            "hsa-rocr-dev",
            "rocminfo",
            "roctracer-dev-api",
        ];
        expected.extend((release == "4.3.1").then_some("numactl"));
        let candidates = "hsakmt-roct hsa-rocr-dev rocminfo roctracer-dev-api numactl";
        assert_eq!(needed(&root, candidates), expected, "{release}");
        assert_eq!(root.patches.len(), if release == "5.3.0" { 2 } else { 1 });
    }
    let refusal = context.fails("spec rocprofiler-dev@5.0.2");
    assert!(refusal.contains("--deprecated"), "{refusal}");
}

#[test]
fn a_dependency_chooses_the_release_and_two_are_refused() {
    let context = context_with_cxx("");

    assert_eq!(releases_in(&solve(&context, "rocprim")), ["5.3.0"]);
    assert_eq!(
        releases_in(&solve(&context, "rocprim ^hip@4.0.0")),
        ["4.0.0"]
    );

    let refusal = context.fails("spec rocprim@4.2.0 ^hip@4.1.0");
    assert!(refusal.lines().count() <= 8, "{refusal}");
    for fact in ["hip@4.1.0", "hip@4.2.0", "rocprim/package.py"] {
        assert!(refusal.contains(fact), "{refusal}");
    }
}

#[test]
fn every_recipe_that_has_sources_solves() {
    let context = context_with_cxx("");
    let only_from_the_machine = ["gcc-runtime", "llvm", "musl", "pocl"];
    for name in context.ok("list").split_whitespace() {
        if !only_from_the_machine.contains(&name) {
            assert_eq!(solve(&context, name).name, name);
        }
    }
}

#[test]
fn the_cuda_plugin_needs_a_toolkit_from_10_1_on() {
    let context = context_with_cxx("");

    assert!(solve(&context, "dpcpp").find("cuda").is_none());
    assert!(
        solve(&context, "dpcpp+cuda ^cuda@10.1")
            .find("cuda")
            .is_some()
    );
    let external = "-c 'packages:cuda:externals:[{spec: cuda@10.0.130, prefix: /opt/cuda}]'";
    let refusal = context.fails(&format!("{external} spec dpcpp+cuda ^cuda@10.0.130"));
    assert!(refusal.contains("cuda@10.1:"), "{refusal}");
}
