//! The environment in which a build's worker starts. Recipes add the rest.

use spkg_host::ModuleCommand;
use spkg_shell::Variables;
use spkg_spec::ConcreteSpec;

use crate::Result;

/// Variables through which a user's shell would steer compilers, loaders and interpreters.
const STEERING: &str = "CC CCC CFLAGS CMAKE_PREFIX_PATH CPATH CPLUS_INCLUDE_PATH CPP CPPFLAGS CXX \
    CXXCPP CXXFLAGS C_INCLUDE_PATH DESTDIR F77 FC FCFLAGS FCLIBS FFLAGS FLIBS LDFLAGS \
    LD_LIBRARY_PATH LD_PRELOAD LD_RUN_PATH LIBRARY_PATH LIBS LUA_CPATH LUA_PATH MPICC MPICXX \
    MPIF77 MPIF90 MPIFC OBJC_INCLUDE_PATH PYTHONPATH R_ENVIRON R_HOME";

/// What a make that has started spkg says about its own jobs.
const OUTER_MAKE: [&str; 4] = ["CARGO_MAKEFLAGS", "MAKEFLAGS", "MAKELEVEL", "MFLAGS"];

/// `SPACK_*` variables that are the user's to set. The others may be left from an outer build.
const USERS_OWN: [&str; 6] = [
    "SPACK_ADD_DEBUG_FLAGS",
    "SPACK_DEBUG_FLAGS",
    "SPACK_ENV",
    "SPACK_NO_PARALLEL_MAKE",
    "SPACK_PYTHON",
    "SPACK_ROOT",
];

/// Words of a variable's name that mark it as a secret.
const SECRET_WORDS: [&str; 11] = [
    "APIKEY",
    "CREDENTIAL",
    "CREDENTIALS",
    "JWT",
    "KEY",
    "PASS",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "SECRET",
    "TOKEN",
];

/// The user's variables without those that would change a build or leak through its log.
/// `language` is the locale of the build's messages, or empty for the user's.
pub(crate) fn cleaned(user: &Variables, dirty: bool, language: &str) -> Variables {
    let mut variables = user.clone();
    variables.retain(|name, _| !OUTER_MAKE.contains(&name.as_str()));
    if dirty {
        return variables;
    }
    variables.retain(|name, _| USERS_OWN.contains(&name.as_str()) || !is_unwanted(name));
    variables.insert("CONFIG_SITE".into(), "/dev/null".into());
    if !language.is_empty() {
        variables.insert("LC_ALL".into(), language.into());
    }
    variables
}

fn is_unwanted(name: &str) -> bool {
    let is_secret = |word: &str| {
        SECRET_WORDS
            .iter()
            .any(|secret| secret.eq_ignore_ascii_case(word))
    };
    STEERING.split(' ').any(|steering| steering == name)
        || name.starts_with("SPACK_")
        // CMake looks for packages in these. Lmod needs its own to load modules.
        || name.ends_with("_ROOT") && !name.starts_with("LMOD_") && !name.starts_with("MODULE")
        || name.split('_').any(is_secret)
}

/// Loads the modules of the externals among `inputs`.
pub(crate) fn with_modules(variables: Variables, inputs: &[&ConcreteSpec]) -> Result<Variables> {
    let mut command = ModuleCommand::new(variables);
    for external in inputs.iter().filter_map(|spec| spec.external.as_ref()) {
        for module in &external.modules {
            command.load(module)?;
        }
    }
    Ok(command.into_variables())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(names: &str, dirty: bool) -> String {
        let user = names
            .split(' ')
            .map(|name| (name.into(), "x".into()))
            .collect();
        Vec::from_iter(cleaned(&user, dirty, "C").into_keys()).join(" ")
    }

    #[test]
    fn steering_variables_and_secrets_are_dropped() {
        let names = "AWS_SECRET_ACCESS_KEY CFLAGS GITHUB_TOKEN HDF5_ROOT KEYBOARD MAKEFLAGS PATH \
                     SPACK_CFLAGS SPACK_ROOT https_proxy";
        assert_eq!(
            kept(names, false),
            "CONFIG_SITE KEYBOARD LC_ALL PATH SPACK_ROOT https_proxy"
        );
        assert_eq!(
            kept("CFLAGS GITHUB_TOKEN MAKEFLAGS", true),
            "CFLAGS GITHUB_TOKEN"
        );
    }
}
