//! The `module` command, with the real Lmod and Environment Modules.

use spkg_host::{ModuleCommand, ModuleError};
use spkg_shell::Variables;

const LMOD: &str = "/usr/share/lmod/lmod/libexec/lmod";
/// Where CI unpacks it. `MODULES_CMD` names another.
const ENVIRONMENT_MODULES: &str = "/opt/environment-modules/usr/lib/modulecmd.tcl";

const MODULES: [(&str, &str); 5] = [
    ("base/1", "setenv BASE_ROOT /base"),
    ("ext/1", "conflict ext\nsetenv EXT_ROOT /one"),
    (
        "ext/2",
        "conflict ext\nmodule load base\nsetenv EXT_ROOT /two",
    ),
    ("rival/1", "setenv RIVAL 1"),
    ("solo/1", "conflict rival\nsetenv SOLO 1"),
];

fn load(variables: &Variables, modules: &[&str]) -> Result<Variables, ModuleError> {
    let mut command = ModuleCommand::new(variables.clone());
    modules.iter().try_for_each(|name| command.load(name))?;
    Ok(command.into_variables())
}

#[test]
#[ignore = "needs Lmod and Environment Modules"]
fn modules_take_effect_whatever_is_loaded() {
    let folder = tempfile::tempdir().unwrap();
    for (name, body) in MODULES {
        spkg_host::write_cache(folder.path().join(name), format!("#%Module\n{body}\n")).unwrap();
    }
    let tcl = std::env::var("MODULES_CMD").unwrap_or(ENVIRONMENT_MODULES.into());
    for system in [("LMOD_CMD", LMOD), ("MODULES_CMD", &tcl)] {
        let root = folder.path().to_str().unwrap();
        let bare = [
            system,
            ("MODULEPATH", root),
            ("HOME", root),
            ("PATH", "/usr/bin:/bin"),
        ];
        let bare = Variables::from(bare.map(|(name, value)| (name.into(), value.into())));
        for users in [&[][..], &["ext/1"], &["ext/2"], &["base", "ext/2", "rival"]] {
            let mut cleaned = load(&bare, users).unwrap();
            cleaned.retain(|name, _| !["BASE_ROOT", "EXT_ROOT"].contains(&name.as_str()));
            let after = load(&cleaned, &["ext/2", "solo", "ext/2"]).unwrap();
            let names = ["BASE_ROOT", "EXT_ROOT", "SOLO", "RIVAL"];
            assert_eq!(
                names.map(|name| after.get(name).map_or("", String::as_str)),
                ["/base", "/two", "1", ""],
                "{system:?} {users:?}"
            );
        }
        let loaded = load(&bare, &["base"]).unwrap();
        let refusal = load(&loaded, &["absent"]).unwrap_err().to_string();
        assert!(refusal.contains("`module load absent` failed"), "{refusal}");
    }
}
