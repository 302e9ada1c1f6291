//! Installs of tacuda, taopencl and dpcpp from local git repositories of stand-in sources.

use super::stand_ins::StandIns;

/// Declares `name@version` as an external in `opt/name`, with these files.
fn external(stand_ins: &StandIns, name: &str, version: &str, files: &[&str]) -> String {
    for file in files {
        stand_ins.context.write(format!("opt/{name}/{file}"), "");
    }
    format!("  {name}:\n    externals: [{{spec: {name}@{version}, prefix: '[ROOT]/opt/{name}'}}]\n")
}

fn configure(stand_ins: &StandIns, packages: &[String]) {
    stand_ins.context.write(
        "system/packages.yaml",
        &format!("packages:\n{}", packages.concat()),
    );
}

/// A toolkit with no driver, and not even a stub that links.
fn tacuda(more: &str) -> StandIns {
    let mut stand_ins = StandIns::new();
    stand_ins.git("tacuda");
    let cuda = external(&stand_ins, "cuda", "11.8.0", &["include/cuda.h"]);
    let boost = external(
        &stand_ins,
        "boost",
        "1.83.0",
        &["include/boost/version.hpp"],
    );
    configure(&stand_ins, &[cuda, boost, more.to_owned()]);
    stand_ins
}

#[test]
#[ignore = "needs autoconf, automake, g++, git and libtool"]
fn tacuda_at_its_tag_needs_consent_and_configures_without_a_driver() {
    let stand_ins =
        tacuda("  tacuda:\n    package_attributes: {git: 'file://[ROOT]/sources/tacuda'}\n");
    stand_ins.run("sources/tacuda", "git", &["tag", "2.1.0"]);

    let refusal = stand_ins.context.fails("install tacuda");
    assert!(
        refusal.contains("tacuda@2.1.0") && refusal.contains("--no-checksum"),
        "{refusal}"
    );
    assert!(!stand_ins.context.path("journal").exists());

    stand_ins.context.ok("install --no-checksum tacuda");
    let tacuda = stand_ins.received("tacuda");
    tacuda
        .with_arguments(&[
            "--prefix={tacuda}",
            "--with-cuda-include=[ROOT]/opt/cuda/include",
        ])
        .with_environment(&["LIBRARY_PATH=[ROOT]/opt/cuda/lib64/stubs"])
        .with_edit("m4/cuda.m4", "cuInit", "have_driver=yes");
    assert!(tacuda.prefix.join("lib/libtacuda.so").exists());
    assert!(!tacuda.prefix.join("lib/.debug").exists());
}

#[test]
#[ignore = "needs autoconf, automake, g++, git and libtool"]
fn tacuda_at_a_commit_can_keep_its_debug_information_apart() {
    let stand_ins = tacuda("");
    stand_ins.overlay(["tacuda"]);

    stand_ins
        .context
        .ok("install tacuda@main +separate_debug_info");

    let libraries = stand_ins.received("tacuda").prefix.join("lib");
    let sections = |file| stand_ins.run(libraries.to_str().unwrap(), "readelf", &["-SW", file]);
    let library = sections("libtacuda.so");
    assert!(
        library.contains(".gnu_debuglink") && !library.contains(".debug_info"),
        "{library}"
    );
    assert!(sections(".debug/libtacuda.so.0.0.0.debug").contains(".debug_info"));
}

#[test]
#[ignore = "needs autoconf, automake, g++, git and libtool"]
fn taopencl_keeps_its_static_library() {
    let mut stand_ins = StandIns::new();
    stand_ins.git("taopencl");
    let externals = [
        ("boost", "1.83.0"),
        ("ocl-icd", "2.3.2"),
        ("opencl-headers", "3.0"),
        ("openmpi", "4.1.8"),
    ];
    let mut packages = externals
        .map(|(name, version)| external(&stand_ins, name, version, &["README"]))
        .to_vec();
    packages.push(
        "  taopencl:\n    package_attributes: {git: 'file://[ROOT]/sources/taopencl'}\n".to_owned(),
    );
    configure(&stand_ins, &packages);

    // The site's URL is used, but the real commit is demanded of it.
    let failure = stand_ins.context.fails("install taopencl");
    for fact in [
        "file://[ROOT]/sources/taopencl",
        "c3b7b32ae8fa4af7ceff598532a881f8f1490aaf",
    ] {
        assert!(failure.contains(fact), "{failure}");
    }

    stand_ins.overlay(["taopencl"]);
    stand_ins
        .context
        .ok("install taopencl +separate_debug_info");
    let taopencl = stand_ins.received("taopencl");
    taopencl.with_arguments(&[
        "--with-opencl-lib=[ROOT]/opt/ocl-icd/lib",
        "--with-opencl-include=[ROOT]/opt/opencl-headers/include",
    ]);
    taopencl.with_environment(&["MPICC=[ROOT]/opt/openmpi/bin/mpicc"]);
    let exists = |file: &str| taopencl.prefix.join("lib").join(file).exists();
    assert!(exists("libtaopencl.a") && exists(".debug/libtaopencl.so.0.0.0.debug"));
    assert!(!exists("libtaopencl.la"));
}

#[test]
#[ignore = "needs cmake, g++, git and ninja"]
fn dpcpp_links_the_driver_library_and_for_tracing_cupti() {
    let mut stand_ins = StandIns::new();
    stand_ins.git("dpcpp");
    stand_ins.overlay(["dpcpp"]);
    configure(
        &stand_ins,
        &[external(
            &stand_ins,
            "cuda",
            "11.4.4",
            &["lib64/stubs/libcuda.so"],
        )],
    );

    stand_ins.context.ok("install dpcpp+cuda");
    let plain = stand_ins.received("dpcpp~xpti");
    plain
        .with_arguments(&[
            "CMAKE_GENERATOR=Ninja",
            "SYCL_BUILD_PI_CUDA=ON",
            "SYCL_ENABLE_XPTI_TRACING=OFF",
            "CUDA_CUDA_LIBRARY=[ROOT]/opt/cuda/lib64/stubs/libcuda.so",
            "LLVM_EXTERNAL_SYCL_SOURCE_DIR={source}/sycl",
        ])
        .with_environment(&["CUDA_LIB_PATH=[ROOT]/opt/cuda/lib64/stubs"]);
    assert!(!plain.arguments.contains_key("CUDA_cupti_LIBRARY"));
    assert!(plain.prefix.join("bin/dpcpp").exists());

    let failure = stand_ins.context.fails("install dpcpp+cuda+xpti");
    assert!(
        failure.contains("libcupti.so, which this CUDA toolkit lacks"),
        "{failure}"
    );

    stand_ins
        .context
        .write("opt/cuda/extras/CUPTI/lib64/libcupti.so", "");
    stand_ins.context.ok("install dpcpp+cuda+xpti");
    stand_ins.received("dpcpp+xpti").with_arguments(&[
        "SYCL_ENABLE_XPTI_TRACING=ON",
        "CUDA_cupti_LIBRARY=[ROOT]/opt/cuda/extras/CUPTI/lib64/libcupti.so",
    ]);
}
