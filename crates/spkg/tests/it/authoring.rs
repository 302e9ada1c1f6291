//! `create`, `checksum`, `edit`, `audit` and `mirror create`, against a server on loopback.

use crate::harness::TestContext;
use crate::server::{Server, response};

const RECIPE: &str = "repo/spack_repo/builtin/packages/demo/package.py";
const MAKEFILE: &str = "all:\n\t:\ninstall:\n\ttouch $(PREFIX)/made\n";

/// Writes `www/pub/NAME.tar.gz`, and gives its checksum.
fn release(context: &TestContext, name: &str, files: &[&str]) -> String {
    for file in files {
        context.write(format!("upstream/{name}/{file}"), MAKEFILE);
    }
    let archive = format!("www/pub/{name}.tar.gz");
    let script =
        format!("mkdir -p www/pub; tar czf {archive} -C upstream {name}; sha256sum {archive}");
    context
        .outcome(context.program("sh").args(["-ec", &script]))
        .stdout[..64]
        .to_owned()
}

/// Serves `www`, with a page of links for each folder.
fn serve(context: &TestContext) -> Server {
    let root = context.path("www");
    Server::start(move |_, head| {
        let address = head.split(' ').nth(1).unwrap();
        let path = root.join(&address[1..]);
        let Ok(entries) = path.read_dir() else {
            let content = fs_err::read(path);
            return content.map_or(response("404 No", b""), |it| response("200 OK", &it));
        };
        if !address.ends_with('/') {
            return response(&format!("301 Moved\r\nLocation: {address}/"), b"");
        }
        let link = |entry: std::fs::DirEntry| {
            let slash = if entry.path().is_dir() { "/" } else { "" };
            format!(
                "<A class=x\n HREF='{}{slash}#top'>x</A>",
                entry.file_name().display()
            )
        };
        let links: String = entries.flatten().map(link).collect();
        response(
            "200 OK",
            format!("<html><a href=../>up</a>{links}").as_bytes(),
        )
    })
}

/// A recipe `demo` with these directives, whose releases are on the server.
fn demo(context: &TestContext, server: &Server, directives: &str) {
    let url = format!("{}/pub/demo-1.0.tar.gz", server.url);
    let install = "def install(self, spec, prefix):\n    install('Makefile', prefix)";
    context.recipe(
        "demo",
        &format!("url = '{url}'\n\n{directives}\n\n{install}"),
    );
}

fn version(number: &str, sum: &str) -> String {
    format!("version(\"{number}\", sha256=\"{sum}\")")
}

#[test]
fn a_created_recipe_has_every_release_and_installs() {
    let context = TestContext::new().with_variable("EDITOR", "echo editing");
    let server = serve(&context);
    let sums =
        ["demo-1.0", "demo-1.10", "demo-docs-2.0"].map(|it| release(&context, it, &["README"]));
    context.write("www/pub/demo-3.0.tar.gz.sig", "");
    let create = format!("create {}/pub/demo-1.0.tar.gz", server.url);
    assert_eq!(context.ok(&create), format!("editing [ROOT]/{RECIPE}\n"));
    let versions = format!(
        "\n\n    {}\n    {}\n\n",
        version("1.10", &sums[1]),
        version("1.0", &sums[0])
    );
    assert!(
        context.read(RECIPE).contains(&versions),
        "{}",
        context.read(RECIPE)
    );
    assert!(
        context
            .run("audit packages demo")
            .stdout
            .contains("left over from a template")
    );
    assert!(context.fails(&create).contains("--force"));

    release(&context, "demo-1.10", &["Makefile"]);
    context.ok(&format!(
        "{create} --force --skip-editor --template generic"
    ));
    let gmake = "packages:\n  gmake:\n    externals: [{spec: gmake@4, prefix: /usr}]\n    buildable: false\n";
    let globals = "def setup_dependent_package(self, module, _):\n    module.make = which('make')";
    context
        .configure("packages", gmake)
        .recipe("gmake", &format!("version('4')\n{globals}"));
    context.ok("install demo");
}

#[test]
fn the_build_system_nearest_the_top_is_guessed_with_its_languages() {
    let context = TestContext::new();
    context.write("repo/spack_repo/builtin/build_systems/cmake.py", "");
    for (files, package, lines) in [
        (
            &["Makefile", "CMakeLists.txt", "src/a.cpp", "src/b.F90"][..],
            "my_tool",
            "from spack_repo.builtin.build_systems.cmake import CMakePackage|class MyTool(CMakePackage):|\"cxx\"|\"fortran\"",
        ),
        (
            &["configure", "tests/CMakeLists.txt", "a.c"],
            "my_tool",
            "(AutotoolsPackage)|depends_on(\"c\", ",
        ),
        (&["configure.ac"], "my_tool", "\"automake\""),
        (
            &["pyproject.toml"],
            "py_my_tool",
            "class PyMyTool(PythonPackage)",
        ),
    ] {
        let _ = fs_err::remove_dir_all(context.path("upstream"));
        release(&context, "My_Tool-2.1", files);
        context.ok("create -f --skip-editor www/pub/My_Tool-2.1.tar.gz");
        let recipe = context.read(format!(
            "repo/spack_repo/builtin/packages/{package}/package.py"
        ));
        lines
            .split('|')
            .for_each(|line| assert!(recipe.contains(line), "{line}\n{recipe}"));
    }
}

#[test]
fn create_writes_nothing_without_a_download_a_name_or_a_repository() {
    let context = TestContext::new();
    let server = serve(&context);
    context.write("www/pub/demo-2.0.tar.gz", "<!DOCTYPE html>Please log in");
    let refusal = |words: &str| context.fails(&format!("create --skip-editor {words}"));
    assert!(refusal(&format!("{}/pub/demo-1.0.tar.gz", server.url)).contains("not found"));
    assert!(refusal(&format!("{}/pub/demo-2.0.tar.gz", server.url)).contains("web page"));
    assert!(refusal("--name ../../demo").contains("cannot be a package's name"));
    assert!(refusal("--namespace other demo").contains("`other`"));
    assert!(!context.path(RECIPE).exists());
    context.ok("create --skip-editor demo");
    context.ok("info demo");
    context.write("system/repos.yaml", "repos::\n  builtin: $bundled\n");
    assert!(refusal("demo").contains("spkg repo create"));
    assert!(context.fails("edit gcc").contains("spkg repo create"));
}

#[test]
fn checksum_finds_prints_and_adds_versions() {
    let context = TestContext::new();
    let server = serve(&context);
    let numbers = ["2.0", "1.5", "1.0", "0.9"];
    let lines =
        numbers.map(|it| version(it, &release(&context, &format!("demo-{it}"), &["Makefile"])));
    let printed = |lines: &[String]| {
        lines
            .iter()
            .map(|it| format!("    {it}\n"))
            .collect::<String>()
    };
    demo(&context, &server, &lines[2]);
    assert_eq!(context.ok("checksum demo 1.5"), printed(&lines[1..2]));
    assert_eq!(context.ok("checksum --latest demo"), printed(&lines[..1]));
    assert_eq!(
        context.ok("checksum --preferred demo"),
        printed(&lines[2..3])
    );
    assert_eq!(context.ok("checksum demo@1"), printed(&lines[1..3]));
    assert!(
        context
            .fails("checksum demo 1.5 7")
            .contains("demo-7.tar.gz: not found")
    );

    assert_eq!(
        context.ok("versions --remote demo"),
        "  2.0\n  1.5\n  0.9\n"
    );
    assert_eq!(context.ok("versions --new demo"), "  2.0\n  1.5\n");

    let before = context.read(RECIPE);
    context.ok("checksum --add-to-package demo");
    assert_eq!(
        context.read(RECIPE),
        before.replace(&printed(&lines[2..3]), &printed(&lines))
    );
    context.ok("checksum --verify demo");
    let changed = release(&context, "demo-1.5", &["another"]);
    let outcome = context.run("checksum --verify demo");
    assert_eq!(outcome.status, Some(1));
    assert!(
        outcome
            .stdout
            .starts_with(&format!("2.0  [=] Correct\n1.5  [x] {changed}\n")),
        "{outcome}"
    );
}

#[test]
fn checksum_follows_the_list_url_as_deep_as_the_recipe_says() {
    let context = TestContext::new();
    let server = serve(&context);
    let sum = release(&context, "demo-3.0", &["Makefile"]);
    fs_err::create_dir(context.path("www/all")).unwrap();
    fs_err::rename(context.path("www/pub"), context.path("www/all/v3")).unwrap();
    let list = format!("list_url = '{}/all'", server.url);
    demo(&context, &server, &list);
    context.fails("checksum demo@3:");
    demo(&context, &server, &format!("{list}\nlist_depth = 1"));
    let expected = format!(
        "sha256=\"{sum}\", url=\"{}/all/v3/demo-3.0.tar.gz\")\n",
        server.url
    );
    assert!(context.ok("checksum demo@3:").ends_with(&expected));
    assert!(
        !server
            .requests()
            .iter()
            .any(|head| head.starts_with("GET / "))
    );
}

#[test]
fn edit_opens_even_a_broken_recipe() {
    let context = TestContext::new().with_variable("EDITOR", "echo");
    context
        .recipe("demo", "this is not Python")
        .write("repo/spack_repo/builtin/build_systems/own.py", "");
    for words in [
        "demo",
        "builtin.demo",
        "-N builtin demo",
        "-r repo/spack_repo/builtin demo",
    ] {
        assert_eq!(
            context.ok(&format!("edit {words}")),
            format!("[ROOT]/{RECIPE}\n")
        );
    }
    assert!(
        context
            .ok("edit -b own")
            .ends_with("build_systems/own.py\n")
    );
    assert!(context.ok("edit").ends_with("builtin/packages\n"));
    assert!(context.fails("edit demi").contains("did you mean `demo`?"));
}

#[test]
fn audit_names_each_mistake_and_its_line() {
    let context = TestContext::new();
    let url = "url = 'https://example.invalid/a-1.0.tar.gz'";
    let sum = "0".repeat(64);
    let shared = "variant('shared', default=True, description='Shared libraries')";
    context.recipe(
        "good",
        &format!("{url}\n{}\n{shared}", version("1.0", &sum)),
    );
    assert_eq!(
        context.ok("audit packages"),
        "PKG-DIRECTIVES: passed\nPKG-PROPERTIES: passed\n"
    );
    context.ok("audit configs");

    let mistakes = [
        &format!("version('1.0', md5='{}')", &sum[..32]),
        "variant('kind', default='a', values=('a', 'b'))",
        "depends_on('goood')",
        "depends_on('good@2+shard', when='kind=c')",
        "conflicts('+mpi')",
        &format!("patch('https://github.com/a/b/commit/abc.patch', sha256='{sum}')"),
    ];
    context.recipe("bad", &format!("{url}\n{}", mistakes.join("\n")));
    let packages = "packages:\n  good:\n    variants: +static\n    externals:\n    - {spec: good@1, prefix: /a}\n    - {spec: good@1, prefix: /b}\n";
    context
        .configure("packages", packages)
        .write("repo/spack_repo/builtin/packages/empty/x", "");
    let [recipes, configs] = ["audit packages", "audit configs"].map(|words| context.run(words));
    assert_eq!((recipes.status, configs.status), (Some(1), Some(1)));
    let text =
        (recipes.stdout + &configs.stdout).replace("[ROOT]/repo/spack_repo/builtin/packages/", "");
    insta::assert_snapshot!(text, @r"
    PKG-DIRECTIVES: 7 issues found
    1. bad/package.py:11: the variant `kind` of bad cannot be `c`
    2. bad/package.py:12: bad has no variant `mpi`
    3. bad/package.py:10: there is no package `goood`; did you mean `good`?
    4. bad/package.py:11: good has no variant `shard`; did you mean `shared`?
    5. bad/package.py:11: no version of good satisfies `good@2+shard`
    6. bad/package.py:9: the variant `kind` has no description
    7. bad/package.py:13: the patch at https://github.com/a/b/commit/abc.patch will change under its checksum; append `?full_index=1`
    PKG-PROPERTIES: 1 issue found
    1. bad/package.py:8: version 1.0 has a md5 checksum, not sha256
    CFG-PACKAGES: 2 issues found
    1. [ROOT]/home/.config/spkg/packages.yaml:6: the external `good@1` is also at [ROOT]/home/.config/spkg/packages.yaml:5
    2. [ROOT]/home/.config/spkg/packages.yaml:3: good has no variant `static`
    CFG-REPOS: 1 issue found
    1. empty: it has no package.py
    ");
}

/// The names of the files of `demo` in a mirror.
fn mirrored(context: &TestContext, mirror: &str) -> Vec<String> {
    let entries = context
        .path(mirror)
        .join("demo")
        .read_dir()
        .into_iter()
        .flatten();
    let mut names: Vec<_> = entries
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_created_mirror_serves_an_environment_without_the_network() {
    let context = TestContext::new();
    let server = serve(&context);
    let [own, extra] = ["demo-1.0", "extra-1"].map(|it| release(&context, it, &["Makefile"]));
    let resource = format!(
        "resource(name='extra', url='{}/pub/extra-1.tar.gz', sha256='{extra}')",
        server.url
    );
    demo(
        &context,
        &server,
        &format!("{}\n{resource}", version("1.0", &own)),
    );
    let install = "def install(self, spec, prefix):\n    touch(prefix.file)";
    context.recipe(
        "top",
        &format!("has_code = False\nversion('1')\ndepends_on('demo', type='build')\n{install}"),
    );
    context.ok("mirror create -d alone top");
    assert!(mirrored(&context, "alone").is_empty());
    assert!(
        context
            .run("mirror create -D -d mirror top")
            .stderr
            .contains("2 added, 0 already")
    );
    context.write("env/spack.yaml", "spack:\n  specs: [top]\n");
    context.ok("-e ./env concretize");
    assert!(
        context
            .run("-e ./env mirror create -a -d mirror")
            .stderr
            .contains("0 added, 2 already")
    );

    context.ok("clean --downloads");
    fs_err::rename(context.path("mirror"), context.path("carried")).unwrap();
    context.ok("mirror add carried ./carried");
    let requests = server.requests().len();
    context.ok("-e ./env install");
    assert_eq!(server.requests().len(), requests);
}

#[test]
fn mirror_create_chooses_versions_and_reports_what_it_lacks() {
    let context = TestContext::new();
    let server = serve(&context);
    let lines = ["3", "2", "1"]
        .map(|it| version(it, &release(&context, &format!("demo-{it}"), &["Makefile"])));
    release(&context, "demo-0.5", &["Makefile"]);
    let rest = "version('0.5')\nredistribute(source=False, when='@1')";
    demo(&context, &server, &format!("{}\n{rest}", lines.join("\n")));
    context.write("specs.txt", "\u{feff}demo@2 # a comment\r\n\r\n");
    for (number, (words, versions)) in [
        ("mirror create -n 2 demo", "2 3"),
        ("mirror create --file specs.txt", "2"),
        (
            "mirror create -n all --skip-unstable-versions --exclude-file specs.txt demo",
            "3",
        ),
        (
            "mirror -n create --all --private --exclude-specs demo@2:",
            "0.5 1",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        context.ok(&words.replace("create", &format!("create -d m{number}")));
        let expected: Vec<_> = versions
            .split(' ')
            .map(|it| format!("demo-{it}.tar.gz"))
            .collect();
        assert_eq!(
            mirrored(&context, &format!("m{number}")),
            expected,
            "{words}"
        );
    }
    assert!(
        context
            .fails("mirror create -d partial --all")
            .contains("the mirror lacks demo@0.5")
    );
    assert_eq!(mirrored(&context, "partial").len(), 2);
}

#[test]
fn audit_reads_defaults_and_methods() {
    let context = TestContext::new();
    let body = "has_code = False\nversion('1.0')\nmaintainers('github_user1')\n\
        variant('mode', default='fast', values=('a', 'b'), description='How')\n\
        def test_it(self):\n    pass\ndef cmake_args(self):\n    return std_cmake_args";
    let outcome = context.recipe("bad", body).run("audit packages");
    let findings = [
        "the default `fast` of the variant `mode`",
        "`github_user1`",
        "package.py:11: the test `test_it` has no docstring",
        "`test_it` does nothing",
        "package.py:14: `std_cmake_args`",
    ];
    spkg_test::assert_has(&outcome.to_string(), &findings);
}

#[test]
fn create_takes_dependencies_from_pyproject() {
    let context = TestContext::new();
    let pyproject = r#"[build-system]
requires = ["hatchling>=1.26.0"]
[project]
requires-python = ">= 3.9, <4"
dependencies = ["Typing_Extensions~=4.1", "tomli; python_version < '3.11'", "rich[all]!=2",
    "colorama; os_name == 'nt'"]"#;
    context.write("demo-1.0/pyproject.toml", pyproject);
    context.shell("tar czf demo-1.0.tar.gz demo-1.0");
    context.ok("create --skip-editor -b demo-1.0.tar.gz");
    let draft = context.read("repo/spack_repo/builtin/packages/py_demo/package.py");
    let lines = [
        r#"depends_on("python@3.9:3", type=("build", "run"))"#,
        r#"depends_on("py-hatchling@1.26:", type="build")"#,
        r#"depends_on("py-typing-extensions@4.1:4", type=("#,
        r#"depends_on("py-tomli", when="^python@:3.10", type=("#,
        "asks for.\n    depends_on(\"py-rich\", ",
        "# FIXME: Add all that \"colorama;",
    ];
    spkg_test::assert_has(&draft, &lines);
    assert!(!draft.contains("setuptools"), "{draft}");
}
