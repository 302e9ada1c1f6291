//! Keys of older Spacks.

use std::path::Path;

use spkg_config::{Padding, RepoSource, Unify};

use crate::site::Site;

const COMPILERS: &str = "\
compilers:
- compiler:
    spec: clang@=15.0.7
    operating_system: rhel9
    target: any
    paths: {cc: /opt/llvm/bin/clang, cxx: /opt/llvm/bin/clang++, f77: null, fc: null}
    modules: [llvm/15]
    flags: {cflags: -O2}
    environment: {set: {A: 1}}
    extra_rpaths: [/opt/llvm/lib]
- compiler:
    spec: gcc@9.4.0
    operating_system: rhel8
    paths: {cc: cc, cxx: CC, f77: ftn, fc: }
    modules: [PrgEnv-gnu, gcc/9.4.0]
";

#[test]
fn compilers_become_externals() {
    let config = Site::with(COMPILERS).load();
    let packages = config.packages().unwrap();
    let llvm = &packages.get("llvm").unwrap().externals[0];
    assert_eq!(
        llvm.spec,
        "llvm@=15.0.7+clang~flang os=rhel9".parse().unwrap()
    );
    assert_eq!(llvm.prefix.as_deref(), Some(Path::new("/opt/llvm")));
    assert_eq!(
        (&llvm.modules[..], llvm.origin.line),
        (&["llvm/15".to_owned()][..], 3)
    );
    let expected = serde_json::json!({
        "compilers": {"c": "/opt/llvm/bin/clang", "cxx": "/opt/llvm/bin/clang++"},
        "flags": {"cflags": "-O2"},
        "environment": {"set": {"A": "1"}},
        "extra_rpaths": ["/opt/llvm/lib"],
    });
    assert_eq!(Some(&llvm.extra_attributes), expected.as_object());
    let gcc = &packages.get("gcc").unwrap().externals[0];
    assert_eq!(
        gcc.spec,
        "gcc@9.4.0 languages:=c,c++,fortran os=rhel8"
            .parse()
            .unwrap()
    );
    assert_eq!(gcc.prefix, None);
}

#[test]
fn a_compiler_that_was_migrated_is_not_there_twice() {
    let migrated = "packages:\n  llvm:\n    externals:\n    - spec: llvm@15.0.7\n      prefix: /opt/llvm\n      extra_attributes: {compilers: {c: /opt/llvm/bin/clang}}\n";
    let config = Site::new(&[
        ("user/compilers.yaml", COMPILERS),
        ("user/packages.yaml", migrated),
    ])
    .load();
    assert_eq!(
        config
            .packages()
            .unwrap()
            .get("llvm")
            .unwrap()
            .externals
            .len(),
        1
    );
}

#[test]
fn the_order_of_compilers_becomes_preferences() {
    let order = "packages:\n  all:\n    compiler: [clang@15, gcc@8, gcc@9.4.0]\n    providers: {fortran: [nvhpc]}\n";
    let config = Site::new(&[
        ("user/compilers.yaml", COMPILERS),
        ("user/packages.yaml", order),
    ])
    .load();
    let packages = config.packages().unwrap();
    let names = |language: &str| {
        packages.providers[language]
            .iter()
            .map(|p| p.to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(names("cxx"), ["llvm", "gcc", "intel-oneapi-compilers"]);
    assert_eq!(names("fortran")[..3], ["nvhpc", "llvm", "gcc"]);
    let versions = &packages.get("gcc").unwrap().versions;
    assert_eq!(
        versions.iter().map(|v| v.to_string()).collect::<Vec<_>>(),
        ["9.4.0"]
    );
}

#[test]
fn paths_and_modules_become_externals() {
    let site = Site::with(
        "packages:\n  all: {paths: {}}\n  a:\n    paths: {a@1: /x}\n    modules: {a@2: a/2}\n    compiler: [gcc, clang]\n",
    );
    assert_eq!(
        site.get("packages:a:externals"),
        "[{spec: a@2, modules: [a/2]}, {spec: a@1, prefix: /x}]"
    );
    assert_eq!(site.get("packages:a:prefer"), "['%gcc']");
    assert!(site.warnings().contains("6: only the first item"));
}

#[test]
fn modules_get_a_set_and_todays_keys() {
    let modules = "\
modules:
  enable:: [tcl, dotkit]
  tcl:
    whitelist: [gcc]
    blacklist: ['%gcc@4']
    blacklist_implicits: True
    naming_scheme: ${PACKAGE}/${VERSION}-${DEP:mpi:PACKAGE}-${HASH:4}
    all:
      filter: {environment_blacklist: [CPATH]}
      environment: {set: {'${PACKAGE}_ROOT': '${PREFIX}/${HOME}'}}
";
    let site = Site::new(&[
        ("user/modules.yaml", modules),
        ("user/config.yaml", "config:\n  module_roots: {tcl: /m}\n"),
    ]);
    let get = |path: &str| site.get(&format!("modules:default:{path}"));
    assert_eq!([get("enable"), get("roots:tcl")], ["[tcl]", "/m"]);
    assert_eq!(
        [
            get("tcl:include"),
            get("tcl:exclude"),
            get("tcl:exclude_implicits")
        ],
        ["[gcc]", "['%gcc@4']", "true"]
    );
    assert_eq!(
        get("tcl:projections:all"),
        "'{name}/{version}-{^mpi.name}-{hash:4}'"
    );
    assert_eq!(get("tcl:all:filter"), "{exclude_env_vars: [CPATH]}");
    assert_eq!(
        get("tcl:all:environment:set"),
        "{'{name}_ROOT': '{prefix}/${HOME}'}"
    );
    assert!(site.warnings().contains("`dotkit` has no effect"));
}

#[test]
fn old_settings_keep_their_meaning() {
    let site = Site::with(
        "config:\n  install_tree: /opt/$padding:128\n  install_path_scheme: ${PACKAGE}-${HASH}\n  shared_linking: runpath\n  concretizer: clingo\n",
    );
    let config = site.load();
    let settings = config.settings().unwrap();
    assert_eq!(settings.install_tree.root, Path::new("/opt"));
    assert_eq!(settings.install_tree.padded_length, Padding::To(128));
    assert_eq!(
        settings.install_tree.projections.all.as_deref(),
        Some("{name}-{hash}")
    );
    assert!(settings.shared_linking.runpath);
    assert_eq!(site.warnings(), "");
}

#[test]
fn concretization_becomes_unify() {
    let site = Site::new(&[("env/spack.yaml", "env:\n  concretization: separately\n")]);
    assert_eq!(site.load().concretizer().unwrap().unify, Unify::Separately);
}

#[test]
fn a_list_of_repositories_is_named_by_namespace() {
    let site = Site::new(&[
        ("user/repos.yaml", "repos: [../r]\n"),
        ("r/repo.yaml", "repo: {namespace: ours}\n"),
    ]);
    let repos = site.load().repos().unwrap();
    let found: Vec<_> = repos
        .into_iter()
        .map(|repo| (repo.name, repo.source))
        .collect();
    assert_eq!(
        found,
        [
            ("ours".into(), RepoSource::Path(site.path("r"))),
            ("builtin".into(), RepoSource::Bundled)
        ]
    );
}

#[test]
fn null_credentials_are_no_credentials() {
    let site = Site::with(
        "mirrors:\n  m:\n    fetch: {url: /m, access_pair: [null, null], access_token: null, profile: null}\n",
    );
    assert_eq!(
        site.load().mirrors().unwrap()[0].push.url.reveal(),
        "file:///m"
    );
}

fn external_specs(site: &Site, package: &str) -> Vec<String> {
    let config = site.load();
    config.warn_of_unused_sections().unwrap();
    let externals = &config.packages().unwrap().get(package).unwrap().externals;
    externals.iter().map(|it| it.spec.to_string()).collect()
}

#[test]
fn what_follows_an_externals_compiler_describes_the_external() {
    let site = Site::with(
        "packages:
  llvm:
    externals: [{spec: llvm@15+clang, prefix: /usr}]
  mpich:
    externals:
    - {spec: mpich@4%clang@15~cuda target=zen3, prefix: /a}
    - {spec: mpich@3 %llvm+clang, prefix: /b}
",
    );
    assert_eq!(
        external_specs(&site, "mpich"),
        ["mpich@4~cuda target=zen3 %clang@15", "mpich@3 %clang+clang"]
    );
}

#[test]
fn an_old_sites_external_serves_each_compiler_that_it_names() {
    let compiler =
        |version| format!("- compiler: {{spec: gcc@{version}, paths: {{cc: /{version}/cc}}}}\n");
    let site = Site::with(&format!("compilers:\n{}{}", compiler(9), compiler(12)));
    site.write(
        "user/packages.yaml",
        "packages:\n  mpich:\n    paths:\n      mpich@4%gcc ^ucx: /a\n      mpich@4%pgi: /b\n",
    );
    assert_eq!(
        external_specs(&site, "mpich"),
        ["mpich@4 %gcc@=9", "mpich@4 %gcc@=12"]
    );
    assert!(
        site.warnings()
            .contains("packages.yaml:5: the external `mpich@4 %pgi` is not used")
    );
}
