//! The package API as recipes meet it in a whole install.

use super::compiling::{IN_C, with_compilers};
use super::support::assert_has;
use crate::harness::TestContext;

const PLAIN: &str = "has_code = False\nversion('1.0')\n";

#[test]
fn tests_run_only_when_asked_and_a_failing_one_installs_nothing() {
    let context = TestContext::new();
    let tested = |more: &str| {
        format!(
            "{PLAIN}{more}\ninstall_time_test_callbacks = ['test_runs']\n\
             def test_runs(self):\n    \
                 self.note('tested')\n    \
                 with test_part(self, 'test_runs_well', 'looks for a fault'):\n        \
                     assert not can_access('[ROOT]/fault'), 'it is faulty'\n"
        )
    };
    let needs = "depends_on('lib')\ndepends_on('checker', type='test')";
    context
        .package("checker", &[], "")
        .package_with("lib", &tested(""), "")
        .package_with("app", &tested(needs), "");

    context.ok("install app");
    assert_eq!(context.installed(), ["app", "lib"]);
    assert!(context.noted("tested").is_empty());
    for (which, expected) in [("root", &["app"][..]), ("all", &["app", "lib", "app"])] {
        context.ok("uninstall --all -y");
        context.ok(&format!("install --test {which} app"));
        assert_eq!(context.noted("tested"), expected);
        assert_eq!(context.installed(), ["app", "checker", "lib"]);
    }

    context.ok("uninstall --all -y");
    context.write("fault", "");
    let refusal = context.fails("install --test root app");
    assert_has(&refusal, &["test_runs_well: it is faulty"]);
    assert_eq!(context.installed(), ["checker", "lib"]);
}

#[test]
fn a_flag_handler_routes_each_kind_of_flag() {
    let context = with_compilers();
    let handler = r#"
def flag_handler(self, name, flags):
    if name == "cppflags":
        return flags + ["-DADDED=2"], None, None
    return env_flags(name, flags) if name == "cflags" else (None, None, flags)

def flags_to_build_system_args(self, flags):
    self.arguments = flags["ldflags"]
"#;
    let work = r#"self.sh(f'echo ASKED ADDED EXPORTED | cc -E -P - > {prefix}/seen')
self.sh(f'echo $CFLAGS {self.arguments[0]} >> {prefix}/seen')"#;
    context.package_with("routed", &format!("{IN_C}{handler}"), work);
    context.ok("install routed cppflags=-DASKED=1 cflags=-DEXPORTED=3 ldflags=-s");
    assert_eq!(
        context.read(context.location("routed").join("seen")),
        "1 2 EXPORTED\n-DEXPORTED=3 -s\n"
    );

    let unsupported = format!("{IN_C}flag_handler = build_system_flags");
    context.package_with("bare", &unsupported, "");
    let refusal = context.fails("install bare cflags=-O1");
    assert_has(&refusal, &["takes no compiler flags"]);
}

#[test]
fn a_dependent_finds_libraries_headers_and_the_command_through_a_virtual() {
    let context = TestContext::new();
    let provider = r#"provides("sums")

@property
def sums_libs(self):
    return find_libraries("libadd", self.prefix, recursive=True)
"#;
    context.write("adder", "#!/bin/sh\necho $(($1 + $2))\n");
    let files = r#"mkdirp(prefix.lib.deep, prefix.include.adder)
for file in ("lib/libadder.so", "lib/deep/libadd.so", "include/adder/add.h"):
    touch(prefix.join(file))
install("[ROOT]/adder", prefix.bin)
set_executable(prefix.bin.adder)"#;
    let questions = r#"answers = [spec["adder"].libs.ld_flags, spec["sums"].libs.ld_flags]
answers += [spec["sums"].headers.cpp_flags, spec["sums"].command("2", "3", output=str)]
with open(prefix.answers, "w") as file:
    file.write("\n".join(answers).replace(spec["adder"].prefix, ""))"#;
    context
        .package_with("adder", &format!("{PLAIN}{provider}"), files)
        .package("app", &["sums"], questions);
    context.ok("install app");
    assert_eq!(
        context.read(context.location("app").join("answers")),
        "-L/lib -ladder\n-L/lib/deep -ladd\n-I/include\n5\n"
    );
}

#[test]
fn an_extension_is_built_by_its_extendee_and_found_by_it_when_loaded() {
    let context = TestContext::new();
    let language = r#"extendable = True

def setup_dependent_package(self, module, dependent_spec):
    module.site_folder = dependent_spec.prefix.plugins

def setup_dependent_run_environment(self, env, dependent_spec):
    if dependent_spec.package.extends(self.spec):
        env.prepend_path("LANGUAGE_PATH", dependent_spec.prefix.plugins)
"#;
    let work = "mkdirp(site_folder)\ntouch(site_folder.join('for-' + self.extendee_spec.name))";
    context
        .package_with("language", &format!("{PLAIN}{language}"), "")
        .package_with("plugin", &format!("{PLAIN}extends('language')"), work)
        .package("user", &["language"], "assert not self.is_extension");
    context.ok("install plugin user");
    let listing = r#"eval "$(spkg load --sh plugin user)"; ls "$LANGUAGE_PATH""#;
    assert_eq!(context.shell(listing), "for-language\n");
}

#[test]
fn a_manual_download_is_explained_and_then_taken_from_the_working_folder() {
    let context = TestContext::new();
    let directives = r#"import os
url = f"file://{os.getcwd()}/closed-1.0.tgz"
manual_download = True
download_instr = "Ask the vendor for closed-1.0.tgz."
version("1.0", sha256="[SUM]")"#;
    context.package_from_archive("closed", "licensed", directives);
    assert_has(&context.fails("install closed"), &["Ask the vendor"]);
    context.shell("cd upstream && spkg install closed");
    let installed = context.location("closed").join("greeting");
    assert_eq!(context.read(installed), "licensed");
}

#[test]
fn the_chosen_build_system_runs_its_own_builder_with_its_callbacks() {
    let context = TestContext::new();
    let source = r#"
from spack.package import *

@register_builder("other")
class OtherBuilder(BuilderWithDefaults):
    phases = ("prepare", "install")

    def prepare(self, pkg, spec, prefix):
        self.note("prepare")

class Dual(Package):
    has_code = False
    version("2.0")
    version("1.0")
    build_system("generic", conditional("other", when="@2:"), default="other")

class Shared(BaseBuilder):
    def note(self, what):
        with open(self.prefix.steps, "a") as steps:
            steps.write(what + "\n")

    @run_after("install", when="@2:")
    def after(self):
        self.note("after")

class GenericBuilder(GenericBuilder, Shared):
    def install(self, pkg, spec, prefix):
        self.note("generic")

    @when("@1")
    def install(self, pkg, spec, prefix):
        self.note("old generic")

class OtherBuilder(OtherBuilder, Shared):
    def setup_build_environment(self, env):
        env.set("WHO", "other")

    @run_before("prepare")
    def before(self):
        self.note("before")

    def install(self, pkg, spec, prefix):
        self.note(env["WHO"])
"#;
    context.write("repo/spack_repo/builtin/packages/dual/package.py", source);
    for (spec, steps) in [
        ("dual build_system=other", "before\nprepare\nother\nafter\n"),
        ("dual@2 build_system=generic", "generic\nafter\n"),
        ("dual@1", "old generic\n"),
    ] {
        context.ok(&format!("install {spec}"));
        assert_eq!(context.read(context.location(spec).join("steps")), steps);
    }
}

#[test]
fn a_misuse_of_the_api_is_blamed_on_the_recipe_alone() {
    let context = TestContext::new();
    let misuses = [
        ("spec['absent']", "does not depend on absent"),
        ("spec.satisfies('@@')", "@@"),
        ("spec.libs", "found no libraries"),
        ("spec.variants['absent']", "has no variant `absent`"),
        ("self.compiler.cc", "depends on no compiler"),
        ("filter_file('(', '', 'absent')", "unterminated subpattern"),
        ("install('absent', prefix)", "No such file"),
        ("which('sh')('-c', None)", "an argument of sh is None"),
        ("Executable('absent')()", "cannot run absent"),
        ("make()", "does not depend on gmake"),
        ("raise SystemExit(0)", "asked to exit"),
    ];
    let mut names = Vec::new();
    for (number, (misuse, _)) in misuses.iter().enumerate() {
        names.push(format!("wrong{number}"));
        context.package(&names[number], &[], misuse);
    }
    let report = context.fails(&format!("install {}", names.join(" ")));
    for (name, (_, message)) in names.iter().zip(misuses) {
        assert_has(&report, &[&format!("{name}/package.py:"), message]);
    }
    for ours in ["Traceback", "spkg_worker", "/spack/"] {
        assert!(!report.contains(ours), "{report}");
    }
    assert!(context.installed().is_empty());
}
