//! Directives with literal arguments skip Python's compiler, and nothing shows that they do.

use super::{assert_has, solved};
use crate::harness::TestContext;

const FILE: &str = "repo/spack_repo/builtin/packages/app/package.py";

const USUAL: &str = r#"
version("2", sha256="0123")  # A "comment".
version(
    "1",
    sha256="4567",
    deprecated=True,
)

# It's a comment, with ''' in it.
variant("more", default=False, description="Has (a, b=c) and # in it")
variant("kind", default="a", values=("a", "b"))
license("MIT")
with when("+more"):
    depends_on("zlib", type=("build", "run"))
    conflicts("kind=b", msg="Not with 'b'")
with default_args(type="build", when="kind=b"):
    depends_on("zlib@1")
for _ in range(2):
    maintainers("one", "two")
if False:
    version("3")
else:
    version("0.5")
def install(self, spec, prefix):
    pass"#;

/// Lines that look like plain calls, and are something else.
const LOOKALIKES: [&str; 9] = [
    "__doc__ = '''\nversion(\"3\")\n'''",
    "def later(self):\n    version(\"3\")",
    "class Inner:\n    license(\"MIT\")",
    "kept = [\nlicense(\"MIT\")\n]",
    "(\nversion(\"0.3\")\n)",
    "if False: \\\nversion(\"3\")\nversion(\"0.4\")",
    "def version(number):\n    license(number)\nversion(\"3\")",
    "license(\"A\" \"B\")\nlicense(f\"{1}\")\nlicense(\"\"\"C\"\"\")\nlicense(\"\\x44\")",
    "license(\"é\"); version(\"0.3\")",
];

#[test]
fn a_recipe_reads_as_it_does_when_compiled_whole() {
    let context = TestContext::new();
    context.recipe("zlib", "version('1')");
    let read = || ["info app", "spec --json app+more", "maintainers app"].map(|it| context.ok(it));
    for addition in [""].into_iter().chain(LOOKALIKES) {
        context.recipe("app", &format!("{USUAL}\n{addition}"));
        let as_written = read();
        // No call is taken for plain in a file with carriage returns.
        let text = fs_err::read_to_string(context.path(FILE)).unwrap();
        context.write(FILE, &text.replace('\n', "\r\n"));
        assert_eq!(as_written, read(), "{addition}");
    }
    assert_eq!(solved(&context, "app+more"), ["app@2", "zlib@1"]);
}

#[test]
fn a_fault_among_plain_calls_has_its_own_line() {
    let context = TestContext::new();
    for (call, expected) in [
        (r#"depends_on("a@@1")"#, ""),
        (r#"depends_on("a", type="bild")"#, "DirectiveError"),
        (r#"depends_on("a", colour="red")"#, "TypeError"),
        (r#"depends_on("a", when="+b", when="+c")"#, "SyntaxError"),
        (r#"depends_on("a")""#, "SyntaxError"),
    ] {
        let before = "version(\n    \"1\",\n)\n\n# Why.";
        context.recipe("app", &format!("{before}\n{call}\nversion(\"2\")"));
        let error = context.fails("spec app");
        assert_has(&error, &format!("app/package.py:12: {expected}"));
    }
}

#[test]
fn classes_with_the_same_bases_inherit_versions_and_patches_as_their_own() {
    let context = TestContext::new();
    let base = "variant(\"more\", default=True)\nversion(\"1\")\npatch(\"fix.patch\")";
    context.recipe("base", base);
    for (name, class) in [("base", ""), ("one", "One"), ("two", "Two")] {
        let folder = format!("repo/spack_repo/builtin/packages/{name}");
        context.write(format!("{folder}/fix.patch"), name);
        if !class.is_empty() {
            let text = format!("from ..base.package import Base\nclass {class}(Base): pass\n");
            context.write(format!("{folder}/package.py"), &text);
        }
    }
    let patches = |name| context.ok(&format!("spec --format {{variants.patches}} {name}+more"));
    assert_ne!(patches("one"), patches("two"));
    assert_ne!(patches("one"), patches("base"));
}
