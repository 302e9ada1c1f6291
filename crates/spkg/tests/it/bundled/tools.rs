//! Build tools that are found on the machine.

use super::{context_with_cxx, solve};

#[test]
fn tools_on_path_are_used_until_they_change_or_are_configured() {
    let context = context_with_cxx("").with_variable(
        "PATH",
        &format!("[ROOT]/tools/bin:/usr/bin:{}", env!("PATH")),
    );
    let install_cmake = |version: &str| {
        context.write_program("new", &format!("echo cmake version {version}"));
        fs_err::create_dir_all(context.path("tools/bin")).unwrap();
        fs_err::rename(context.path("new"), context.path("tools/bin/cmake")).unwrap();
    };
    let cmake = || {
        let root = solve(&context, "rocm-cmake");
        let cmake = root.find("cmake").unwrap();
        let prefix = cmake.external.as_ref().unwrap().path.clone().unwrap();
        format!("{} {}", cmake.version, prefix.display())
    };

    install_cmake("9.1.0");
    assert_eq!(cmake(), "9.1.0 [ROOT]/tools");
    install_cmake("9.2.0");
    assert_eq!(cmake(), "9.2.0 [ROOT]/tools");
    assert!(
        !context
            .read("home/.config/spkg/packages.yaml")
            .contains("cmake")
    );

    let own = "packages:\n  cmake:\n    externals: [{spec: cmake@3.20.0, prefix: /opt/cmake}]";
    context.write("system/packages.yaml", own);
    assert_eq!(cmake(), "3.20.0 /opt/cmake");
}

#[test]
fn a_loaded_tool_is_not_mistaken_for_the_machines() {
    let context = context_with_cxx("").with_variable(
        "PATH",
        &format!("[ROOT]/store/cmake/bin:/usr/bin:{}", env!("PATH")),
    );
    context.write_program("store/cmake/bin/cmake", "echo cmake version 9.1.0");

    let root = solve(&context, "rocm-cmake");

    assert_ne!(root.find("cmake").unwrap().version.to_string(), "9.1.0");
}
