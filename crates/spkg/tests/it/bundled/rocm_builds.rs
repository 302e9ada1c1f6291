//! Installs of ROCm from stand-in sources, with the bundled recipes and the real CMake.

use spkg_spec::{DepTypes, Order};

use super::releases::PARTS;
use super::solve;
use super::stand_ins::StandIns;

const LIBRARIES: &str = "bison expat flex hwloc libdrm libelf libx11 libxau libxcb libxext mesa \
    ncurses numactl perl-file-which perl-uri-encode xcb-proto xorgproto xtrans z3 zlib";
const RESOURCES: &str = "hipamd mako markupsafe meson opencl opencl-on-vdi packaging rocclr";

fn stack() -> StandIns {
    let mut stand_ins = StandIns::new();
    let packages = || PARTS.into_iter().chain(LIBRARIES.split_whitespace());
    stand_ins.archives(packages().chain(RESOURCES.split_whitespace()));
    stand_ins.overlay(packages());
    stand_ins
}

/// Installs `request`, and asserts that each build began after those of its dependencies had ended.
fn install_in_order(stand_ins: &StandIns, request: &str) {
    let root = solve(&stand_ins.context, request);
    stand_ins.context.ok(&format!("install {request}"));

    let journal = stand_ins.journal();
    let moment = |event: &str, name: &str| {
        journal
            .iter()
            .position(|line| *line == format!("{event} {name}"))
    };
    // The rest are installed by copying, and so run nothing that could write to the journal.
    let is_built = |spec: &&spkg_spec::ConcreteSpec| {
        spec.namespace == "stand_ins"
            && !spec.name.starts_with("perl-")
            && spec.name != "roctracer-dev-api"
    };
    for node in root
        .traverse(Order::Pre, DepTypes::ALL)
        .into_iter()
        .filter(is_built)
    {
        let start =
            moment("start", &node.name).unwrap_or_else(|| panic!("{} was not built", node.name));
        for needed in node
            .dependencies
            .iter()
            .map(|edge| &edge.spec)
            .filter(is_built)
        {
            assert!(
                moment("end", &needed.name).unwrap() < start,
                "{} {journal:?}",
                node.name
            );
        }
    }
}

#[test]
#[ignore = "needs autoconf, automake, cmake, g++, libtool, ninja, pkgconf and xxd"]
fn rocprim_4_2_builds_with_its_whole_stack() {
    let stack = stack();
    install_in_order(&stack, "rocprim@4.2.0");

    stack
        .received("rocprim")
        .with_arguments(&[
            "CMAKE_CXX_COMPILER={hip}/bin/hipcc",
            "CMAKE_MODULE_PATH={hip}/cmake",
            "CMAKE_INSTALL_PREFIX={rocprim}",
            "CMAKE_BUILD_TYPE=Release",
            "ONLY_INSTALL=ON",
            "BUILD_TEST=OFF",
            "BUILD_BENCHMARK=OFF",
            "BUILD_EXAMPLE=OFF",
        ])
        .with_environment(&[
            "CXX={hip}/bin/hipcc",
            "HIP_PLATFORM=amd",
            "HIP_CLANG_PATH={llvm-amdgpu}/bin",
            "HSA_PATH={hsa-rocr-dev}",
            "ROCMINFO_PATH={rocminfo}",
            "DEVICE_LIB_PATH={rocm-device-libs}/amdgcn/bitcode",
            "HIPCC_COMPILE_FLAGS_APPEND=--rocm-path={hip}",
        ]);
    let hip = stack.received("hip");
    hip.with_arguments(&[
        "HIP_COMPILER=clang",
        "HSA_PATH={hsa-rocr-dev}",
        "HIP_RUNTIME=rocclr",
        "HIP_PLATFORM=amd",
    ])
    .with_edit(
        "CMakeLists.txt",
        "find_package(Git)",
        "set(GIT_FOUND FALSE)",
    )
    .with_edit("hip-config.cmake.in", "hip::host", "hip::device")
    .with_edit(
        "hip-config.cmake.in",
        "/../include",
        "${_IMPORT_PREFIX}/include",
    );
    assert!(hip.environment["SPACK_CXXFLAGS"].contains("-I{hip-rocclr}/include/elf"));
    stack
        .received("llvm-amdgpu")
        .with_arguments(&[
            "LLVM_ENABLE_PROJECTS=clang;lld;clang-tools-extra;compiler-rt;openmp",
            "LLVM_ENABLE_ASSERTIONS=1",
        ])
        .with_edit(
            "clang/lib/Driver/ToolChains/AMDGPU.cpp",
            "D.Diag(",
            "(void)DiagID",
        );
    stack
        .received("hsa-rocr-dev")
        .with_arguments(&[
            "LIBELF_INCLUDE_DIRS={libelf}/include/libelf",
            "BITCODE_DIR={rocm-device-libs}/amdgcn/bitcode",
        ])
        .with_edit(
            "src/CMakeLists.txt",
            "lib64",
            "APPEND PROPERTY INSTALL_RPATH",
        );
    stack.received("comgr").with_edit(
        "lib/comgr/test/CMakeLists.txt",
        "/opt/rocm",
        "unset(HIP_COMPILER)",
    );
    stack
        .received("hsakmt-roct")
        .with_arguments(&["BUILD_SHARED_LIBS=ON"]);
    stack
        .received("rocminfo")
        .with_arguments(&["ROCM_DIR={hsa-rocr-dev}"]);
    stack
        .received("rocm-cmake")
        .with_arguments(&["ROCM_DISABLE_LDCONFIG=ON"]);
    stack.received("rocm-device-libs").with_arguments(&[
        "LLVM_DIR={llvm-amdgpu}",
        "CMAKE_C_COMPILER={llvm-amdgpu}/bin/clang",
    ]);

    let rocclr = stack.received("hip-rocclr");
    rocclr.with_arguments(&["USE_COMGR_LIBRARY=yes", "OPENCL_DIR={source}/opencl-on-vdi"]);
    assert_eq!(
        stack
            .context
            .read(rocclr.prefix.join("received/source/opencl-on-vdi/name")),
        "opencl-on-vdi"
    );
    let exports = stack
        .context
        .read(rocclr.prefix.join("lib/cmake/rocclr/ROCclrConfig.cmake"));
    assert_eq!(
        stack.with_names(&exports),
        "set(ROCclr_LIBRARY {hip-rocclr}/lib/rocclr.a)\n"
    );

    let loaded = stack.run(
        ".",
        "sh",
        &["-c", "eval \"$(spkg load --sh hip)\"; hipcc --stand-in"],
    );
    assert_eq!(
        stack.with_names(&loaded),
        "{rocminfo}/bin/rocm_agent_enumerator\n -L{numactl}/lib -lnuma\n"
    );
}

#[test]
#[ignore = "needs autoconf, automake, cmake, g++, libtool, ninja, pkgconf and xxd"]
fn rocprofiler_and_rocprim_5_3_build_with_their_whole_stack() {
    let stack = stack();
    install_in_order(&stack, "rocprofiler-dev@5.3.0");
    install_in_order(&stack, "rocprim@5.3.0 amdgpu_target=gfx906:xnack-,gfx1010");

    stack
        .received("rocprofiler-dev")
        .with_arguments(&[
            "PROF_API_HEADER_PATH={roctracer-dev-api}/roctracer/include/ext",
            "ROCM_ROOT_DIR={hsakmt-roct}/include",
        ])
        .with_environment(&["CC={compiler-wrapper}/libexec/spack/gcc/gcc"])
        .with_edit("cmake_modules/env.cmake", "FATAL_ERROR", "STATUS")
        .with_edit(
            "test/ctrl/test_kernel.h",
            "<string.h>\n#include <map>",
            "#include <string>\n",
        )
        .with_edit(
            "test/CMakeLists.txt",
            "RUNTIME_LIB_PATH}/../include)",
            "include ${HSA_KMT_LIB_PATH}/../include)",
        );
    stack
        .received("rocprim")
        .with_arguments(&[
            "AMDGPU_TARGETS=gfx1010;gfx906:xnack-",
            "BUILD_FILE_REORG_BACKWARD_COMPATIBILITY=ON",
        ])
        .with_environment(&[
            "CXX={hip}/bin/hipcc",
            "DEVICE_LIB_PATH={llvm-amdgpu}/amdgcn/bitcode",
            "HCC_AMDGPU_TARGET=gfx1010,gfx906:xnack-",
        ]);
    stack
        .received("hip")
        .with_arguments(&[
            "CMAKE_HOME_DIRECTORY={source}/hipamd",
            "ROCCLR_PATH={source}/rocclr",
            "AMD_OPENCL_PATH={source}/opencl",
        ])
        .with_environment(&["ROCM_PATH={hip}", "LLVM_PATH={llvm-amdgpu}"])
        .with_edit("bin/hipcc.pl", "${ROCM_PATH}/bin", "ROCMINFO_PATH")
        .with_edit("hipamd/hip-config.cmake.in", "hip::host", "hip::device")
        .with_edit(
            "hipamd/hip-config.cmake.in",
            "ROCM_PATH",
            "/llvm-amdgpu-5.3.0-",
        );
    stack
        .received("llvm-amdgpu")
        .with_arguments(&[
            "LLVM_EXTERNAL_DEVICE_LIBS_SOURCE_DIR={source}/rocm-device-libs",
            "LLVM_TARGETS_TO_BUILD=AMDGPU;X86",
        ])
        .with_edit(
            "clang/lib/Driver/ToolChains/AMDGPUOpenMP.cpp",
            "/../lib\"",
            "/../lib/libdevice",
        );
    stack
        .received("hsakmt-roct")
        .with_edit("CMakeLists.txt", "LIBGCC", "if(TRUE)");
}
