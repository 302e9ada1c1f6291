//! The environment in which a build's worker starts. Recipes add the rest.

use spkg_host::ModuleCommand;
use spkg_host::secrets::{holds_secret, is_secret, without_logins};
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

/// The user's variables without those that would change a build or leak through its log.
/// `language` is the locale of the build's messages, or empty for the user's. `secrets` names
/// variables that are known to hold one.
pub(crate) fn cleaned(
    user: &Variables,
    dirty: bool,
    language: &str,
    secrets: &[String],
) -> Variables {
    let mut variables = user.clone();
    variables.retain(|name, _| !OUTER_MAKE.contains(&name.as_str()));
    if dirty {
        return variables;
    }
    variables.retain(|name, _| USERS_OWN.contains(&name.as_str()) || !is_unwanted(name));
    let git_settings = take_git_settings(&mut variables);
    variables.retain(|name, value| !secrets.contains(name) && !is_secret(name, value));
    put_git_settings(git_settings, &mut variables);
    for value in variables.values_mut() {
        *value = without_logins(value);
    }
    variables.insert("CONFIG_SITE".into(), "/dev/null".into());
    if !language.is_empty() {
        variables.insert("LC_ALL".into(), language.into());
    }
    variables
}

fn is_unwanted(name: &str) -> bool {
    STEERING.split(' ').any(|steering| steering == name)
        || name.starts_with("SPACK_")
        // CMake looks for packages in these. Lmod needs its own to load modules.
        || name.ends_with("_ROOT") && !name.starts_with("LMOD_") && !name.starts_with("MODULE")
}

/// Removes and returns git's numbered settings. Git dies unless each number below the count has both
/// a key and a value, so they cannot be judged one variable at a time.
fn take_git_settings(variables: &mut Variables) -> Vec<(String, String)> {
    let count = variables.remove("GIT_CONFIG_COUNT");
    let count = count
        .and_then(|count| count.parse().ok())
        .unwrap_or(0_usize);
    let take = |number| {
        let key = variables.remove(&format!("GIT_CONFIG_KEY_{number}"))?;
        Some((
            key,
            variables.remove(&format!("GIT_CONFIG_VALUE_{number}"))?,
        ))
    };
    (0..count).map_while(take).collect()
}

/// Numbers anew those of git's settings that are no secret.
fn put_git_settings(mut settings: Vec<(String, String)>, variables: &mut Variables) {
    settings.retain(|(key, value)| {
        let name = key.rsplit('.').next().unwrap_or(key);
        !name.eq_ignore_ascii_case("extraHeader") && !is_secret(name, value) && !holds_secret(key)
    });
    if !settings.is_empty() {
        variables.insert("GIT_CONFIG_COUNT".into(), settings.len().to_string());
    }
    for (number, (key, value)) in settings.into_iter().enumerate() {
        variables.insert(format!("GIT_CONFIG_KEY_{number}"), key);
        variables.insert(format!("GIT_CONFIG_VALUE_{number}"), value);
    }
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
        Vec::from_iter(cleaned(&user, dirty, "C", &[]).into_keys()).join(" ")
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

    #[test]
    fn tools_keep_their_settings_without_the_secrets() {
        let variables = |text: &str| -> Variables {
            let pairs = text
                .split(';')
                .filter_map(|pair| pair.trim().split_once('='));
            pairs
                .map(|(name, value)| (name.into(), value.into()))
                .collect()
        };
        let user = variables(
            "GIT_CONFIG_COUNT=3; GIT_CONFIG_KEY_0=http.extraHeader; GIT_CONFIG_VALUE_0=X: made-up;
            GIT_CONFIG_KEY_1=safe.directory; GIT_CONFIG_VALUE_1=/x; MINE=made-up;
            GIT_CONFIG_KEY_2=url.https://made-up@a.example/.insteadOf; GIT_CONFIG_VALUE_2=a:;
            https_proxy=http://me:made/up@proxy:3128",
        );
        let expected = variables(
            "GIT_CONFIG_COUNT=2; GIT_CONFIG_KEY_0=safe.directory; GIT_CONFIG_VALUE_0=/x;
            GIT_CONFIG_KEY_1=url.https://a.example/.insteadOf; GIT_CONFIG_VALUE_1=a:;
            https_proxy=http://proxy:3128; CONFIG_SITE=/dev/null",
        );
        assert_eq!(cleaned(&user, false, "", &["MINE".into()]), expected);
    }
}
