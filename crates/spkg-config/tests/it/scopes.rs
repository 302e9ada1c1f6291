//! Precedence, merging and includes.

use crate::site::Site;

fn stage(name: &str) -> String {
    format!("config:\n  template_dirs: [{name}]\n")
}

#[test]
fn scopes_have_spacks_precedence_with_the_users_own_above() {
    let mut site = Site::new(&[
        ("system/config.yaml", &stage("system")),
        ("root/etc/spack/site/config.yaml", &stage("site")),
        ("home/.spack/config.yaml", &stage("spack-user")),
        ("root/etc/spack/config.yaml", &stage("spack")),
        ("user/config.yaml", &stage("user")),
        (
            "env/spack.yaml",
            "spack:\n  include: [a.yaml, b]\n  config:\n    template_dirs: [env]\n",
        ),
        ("env/a.yaml", &stage("a")),
        ("env/b/config.yaml", &stage("b")),
        ("one/config.yaml", &stage("one")),
        ("two/config.yaml", &stage("two")),
    ]);
    site.request.scopes = vec!["one".into(), "two".into()];
    site.request.settings = vec!["config:template_dirs:line".into()];
    assert_eq!(
        site.get("config:template_dirs"),
        "[line, two, one, env, a, b, user, spack, spack-user, site, system]"
    );
    site.variables
        .insert("SPACK_DISABLE_LOCAL_CONFIG".into(), "1".into());
    assert_eq!(
        site.get("config:template_dirs"),
        "[line, two, one, env, a, b, user, spack, site]"
    );
}

#[test]
fn marks_override_prepend_and_append() {
    let lower = "packages:\n  a: {version: [1, 2], variants: +x}\n  b: {version: [1, 2], variants: +x}\n  c: {version: [1], buildable: false}\n";
    let higher = "packages:\n  a:\n    version-: [3, 1]\n    variants+: '~y '\n  b:\n    version: [2, 3]\n    variants-: ' ~y'\n  c::\n    version: [4]\n";
    let site = Site::new(&[
        ("system/packages.yaml", lower),
        ("user/packages.yaml", higher),
    ]);
    assert_eq!(
        site.get("packages:a"),
        "{version: ['2', '3', '1'], variants: ~y +x}"
    );
    assert_eq!(
        site.get("packages:b"),
        "{version: ['2', '3', '1'], variants: +x ~y}"
    );
    assert_eq!(site.get("packages:c"), "{version: ['4']}");
}

#[test]
fn an_override_with_nothing_removes_the_lower_values() {
    for text in ["mirrors::\n", "mirrors:: {}\n"] {
        assert!(Site::with(text).load().mirrors().unwrap().is_empty());
    }
    assert_eq!(Site::with("mirrors:\n").load().mirrors().unwrap().len(), 1);
}

#[test]
fn overriding_the_settings_does_not_turn_safety_off() {
    let config = Site::with("config::\n  build_jobs: 3\n").load();
    let settings = config.settings().unwrap();
    assert_eq!(settings.build_jobs, 3);
    assert!(settings.checksum && settings.verify_ssl && settings.locks);
    assert!(!settings.build_stage.is_empty());
}

#[test]
fn includes_follow_their_conditions() {
    let manifest = "spack:\n  include:\n  - {path: a.yaml, when: os == 'rhel9'}\n  - {path: gone, when: os != 'rhel9'}\n  - {path: gone, optional: true}\n  - $env/${platform}\n";
    let site = Site::new(&[
        ("env/spack.yaml", manifest),
        ("env/a.yaml", &stage("a")),
        ("env/linux/config.yaml", &stage("linux")),
    ]);
    assert_eq!(site.get("config:template_dirs"), "[a, linux]");
}

#[test]
fn overriding_the_includes_leaves_out_the_machines_scopes() {
    let site = Site::new(&[
        ("system/config.yaml", &stage("system")),
        ("env/spack.yaml", "spack:\n  include:: [a.yaml]\n"),
        ("env/a.yaml", &stage("a")),
    ]);
    assert_eq!(site.get("config:template_dirs"), "[a]");
}

#[test]
fn a_spack_tree_keeps_its_own_includes_but_not_the_name_user() {
    let includes = "include:\n- {name: user, path: ~/.spack}\n- {name: site, path: $spack/etc/spack/site, optional: true}\n";
    let mut site = Site::new(&[
        ("tree/etc/spack/include.yaml", includes),
        ("home/.spack/config.yaml", &stage("$spack/t")),
    ]);
    site.variables.insert("SPACK_ROOT".into(), "tree".into());
    let config = site.load();
    let settings = config.settings().unwrap();
    assert_eq!(settings.template_dirs, [site.path("tree/t")]);
    assert_eq!(settings.install_tree.root, site.path("root/opt/spack"));
    assert_eq!(
        config.writable_scope(Some("user")).unwrap().path(),
        Some(&*site.path("user"))
    );
    assert_eq!(
        config.writable_scope(Some("site")).unwrap().path(),
        Some(&*site.path("tree/etc/spack/site"))
    );
}

#[test]
fn an_include_cycle_is_named() {
    let site = Site::new(&[
        ("env/spack.yaml", "spack:\n  include: [a.yaml]\n"),
        ("env/a.yaml", "include: [b.yaml]\n"),
        ("env/b.yaml", "include:\n- ./a.yaml\n"),
    ]);
    assert_eq!(
        site.error(),
        "[ROOT]/env/b.yaml:2: the includes form a cycle: [ROOT]/env/a.yaml -> [ROOT]/env/b.yaml -> [ROOT]/env/a.yaml"
    );
}

#[test]
fn runaway_includes_are_refused() {
    for (entries, count, expected) in [
        (1, 40, "nested more than 32"),
        (4, 12, "more than 2000 scopes"),
    ] {
        let site = Site::new(&[("env/spack.yaml", "spack:\n  include: [0.yaml]\n")]);
        for level in 0..count {
            let next = vec![format!("{}.yaml", level + 1); entries].join(", ");
            site.write(format!("env/{level}.yaml"), format!("include: [{next}]"));
        }
        site.write(format!("env/{count}.yaml"), "");
        assert!(site.error().contains(expected), "{}", site.error());
    }
}

#[test]
fn paths_expand_and_start_from_their_file() {
    let mut site = Site::with(
        "config:\n  install_tree: {root: '../$os-${Target}/$SITE'}\n  source_cache: ~/$user\n  \
         build_stage:: [$UNSET/x, $tempdir/s]\n  misc_cache: /$UNSET\n",
    );
    site.variables.insert("SITE".into(), "a b".into());
    let config = site.load();
    let settings = config.settings().unwrap();
    assert_eq!(settings.install_tree.root, site.path("rhel9-zen3/a b"));
    assert_eq!(settings.source_cache, site.path("home/me"));
    assert_eq!(settings.build_stage, [std::path::Path::new("/tmp/s")]);
    assert!(
        site.warnings()
            .starts_with("[ROOT]/user/config.yaml:5: `$UNSET` has no value")
    );
}

#[test]
fn a_setting_on_the_command_line_may_hold_colons() {
    let mut site = Site::new(&[]);
    site.request.settings = [
        "mirrors:m:https://example.invalid:8080/x",
        "packages:zlib:require:@1.2:",
        "packages:all:providers:mpi::[mpich]",
        "config:install_tree:projections:all:{name}/{hash:7}",
        "modules:default:tcl:projections:'^mpi@3:':{name}",
    ]
    .map(String::from)
    .into();
    assert_eq!(site.get("mirrors:m"), "'https://example.invalid:8080/x'");
    assert_eq!(site.get("packages:zlib:require"), "['@1.2:']");
    assert_eq!(site.get("packages:all:providers:mpi"), "[mpich]");
    assert_eq!(
        site.get("config:install_tree:projections:all"),
        "'{name}/{hash:7}'"
    );
    assert_eq!(
        site.get("modules:default:tcl:projections"),
        "{'^mpi@3:': '{name}'}"
    );
}
