//! The typed views.

use spkg_config::{Audience, Policy, RepoSource, ReuseKind, Revision};
use spkg_spec::Spec;

use crate::site::Site;

fn spec(text: &str) -> Spec {
    text.parse().unwrap()
}

#[test]
fn requirements_keep_their_form_and_place() {
    let site = Site::new(&[
        (
            "user/toolchains.yaml",
            "toolchains:\n  ours:\n  - {spec: '%c=gcc', when: '%c'}\n  - spec: cflags=-O3\n",
        ),
        (
            "user/packages.yaml",
            "packages:\n  a:\n    require:\n    - '%ours'\n    - {any_of: [+x, +y], when: '@2:', message: why}\n    conflict: [+z]\n",
        ),
    ]);
    let config = site.load();
    let package = config.packages().unwrap().get("a").unwrap();
    let [first, second] = &package.require[..] else {
        panic!("two rules")
    };
    assert_eq!(
        (first.policy, &first.specs[..]),
        (Policy::OneOf, &[spec("cflags=-O3 %[when='%c'] c=gcc")][..])
    );
    assert_eq!(
        (second.policy, second.specs.len(), second.origin.line),
        (Policy::AnyOf, 2, 5)
    );
    assert_eq!(
        (second.when.clone(), second.message.as_deref()),
        (Some(spec("@2:")), Some("why"))
    );
    assert_eq!(package.conflict[0].specs, [spec("+z")]);
}

#[test]
fn a_package_falls_back_on_all() {
    let text = "packages:\n  all: {variants: [+x, -y], permissions: {group: g}}\n  a: {variants: +z, permissions: {write: group}}\n";
    let config = Site::with(text).load();
    let packages = config.packages().unwrap();
    assert_eq!(packages.variants("a").unwrap().value, spec("+z"));
    assert_eq!(packages.variants("b").unwrap().value, spec("+x~y"));
    let permissions = packages.permissions("a");
    assert_eq!(
        (permissions.read, permissions.write),
        (Some(Audience::World), Some(Audience::Group))
    );
    assert_eq!(permissions.group.as_deref(), Some("g"));
}

#[test]
fn reuse_sources_inherit_the_general_filters() {
    let text = "concretizer:\n  reuse:\n    roots: false\n    exclude: [a]\n    from: [{type: local}, {type: buildcache, exclude: []}]\n";
    let config = Site::with(text).load();
    let reuse = &config.concretizer().unwrap().reuse;
    let sources: Vec<_> = reuse
        .sources
        .iter()
        .map(|source| (source.kind.clone(), source.exclude.len()))
        .collect();
    assert!(reuse.enabled && !reuse.roots);
    assert_eq!(
        sources,
        [
            (ReuseKind::Local, 1),
            (ReuseKind::BuildCache, 0),
            (ReuseKind::External, 0)
        ]
    );
}

#[test]
fn a_mirrors_directions_fall_back_on_the_mirror() {
    let site = Site::with(
        "mirrors::\n  m:\n    url: ../m\n    view: p\n    push: {url: 's3://b', view: q}\n",
    );
    let mirror = site.load().mirrors().unwrap().remove(0);
    assert_eq!(
        (site.filter(mirror.fetch.url.reveal()), mirror.fetch.view),
        ("file://[ROOT]/m".into(), Some("p".into()))
    );
    assert_eq!(
        (mirror.push.url.to_string(), mirror.push.view),
        ("s3://b".into(), Some("q".into()))
    );
    assert!(mirror.signed);
}

#[test]
fn builtin_with_only_a_tag_is_spacks_repository() {
    let repos = Site::with("repos:\n  builtin: {tag: 2025.10}\n")
        .load()
        .repos()
        .unwrap();
    let RepoSource::Git { source, .. } = &repos[0].source else {
        panic!("a git repository")
    };
    assert!(source.url.reveal().ends_with("/spack-packages.git"));
    assert_eq!(source.revision, Some(Revision::Tag("2025.10".into())));
}

#[test]
fn a_compiler_may_go_by_its_short_name() {
    let site = Site::with(
        "packages:
  all: {providers: {cxx: [oneapi], mpi: [intel]}}
  c: {prefer: [clang@19], conflict: [rocmcc], require: [{one_of: [arm, gcc]}]}
  clang:
    externals: [{spec: clang@19, prefix: /opt/llvm/, extra_attributes: {compilers: {c: /cc}}}]
  mpich:
    externals: [{spec: mpich@4, prefix: /opt/a/../b, dependencies: [{spec: clang@19}]}]
",
    );
    let config = site.load();
    let packages = config.packages().unwrap();
    let c = packages.get("c").unwrap();
    let rules = [&c.prefer[0], &c.conflict[0], &c.require[0]].map(|it| it.specs[0].to_string());
    assert_eq!(rules, ["llvm@19", "llvm-amdgpu", "acfl"]);
    let providers = ["cxx", "mpi"].map(|name| packages.providers[name][0].to_string());
    assert_eq!(providers, ["intel-oneapi-compilers", "intel"]);

    let [llvm, mpich] = ["clang", "mpich"].map(|key| &packages.get(key).unwrap().externals[0]);
    assert_eq!(Some(&llvm.spec), mpich.dependencies[0].spec.as_ref());
    assert_eq!(llvm.spec.to_string(), "llvm@19");
    let prefixes = [llvm, mpich].map(|it| it.prefix.as_ref().unwrap().to_str().unwrap());
    assert_eq!(prefixes, ["/opt/llvm/", "/opt/b"]);
}
