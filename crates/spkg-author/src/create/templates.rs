//! The first draft of a recipe, for each build system.

use crate::download::python_string;

pub(super) struct Template {
    name: &'static str,
    /// The module in `build_systems` that has the class.
    pub(super) module: &'static str,
    class: &'static str,
    /// What the names of such packages start with.
    prefix: &'static str,
    /// Packages that every such build needs.
    tools: &'static [&'static str],
    /// The end of the class, not indented.
    body: &'static str,
}

/// What is known of the package.
pub(super) struct Draft<'a> {
    pub(super) name: &'a str,
    pub(super) url: Option<&'a str>,
    pub(super) directives: &'a [String],
    pub(super) languages: &'a [&'a str],
    /// The directives that a `pyproject.toml` gives, which replace a Python template's tools.
    pub(super) python_dependencies: Option<Vec<String>>,
    /// Of the repository that has the template's class, if that must be imported.
    pub(super) namespace: Option<String>,
}

const CONFIGURE: &str = "def configure_args(self):\n    return []";
const INSTALL: &str = r#"def install(self, spec, prefix):
    # FIXME: Put here the commands that build it and copy it into the prefix.
    make()
    make("install", f"PREFIX={prefix}")"#;
const MAKE: &str = r#"@property
def install_targets(self):
    # FIXME: Put here the variable that the Makefile takes its prefix from.
    return ["install", f"PREFIX={self.prefix}"]"#;
const BAZEL: &str = r#"def install(self, spec, prefix):
    # FIXME: Put here the targets to build, and copy what they make into the prefix.
    bazel("build", "//...")"#;

const fn template(name: &'static str, module: &'static str, class: &'static str) -> Template {
    Template {
        name,
        module,
        class,
        prefix: "",
        tools: &[],
        body: "",
    }
}

#[rustfmt::skip]
static TEMPLATES: [Template; 24] = [
    template("generic", "generic", "Package").needing(&["gmake"]).ending(INSTALL),
    template("autoreconf", "autotools", "AutotoolsPackage").needing(&["autoconf", "automake", "libtool", "m4"]).ending(CONFIGURE),
    template("autotools", "autotools", "AutotoolsPackage").ending(CONFIGURE),
    template("bazel", "generic", "Package").needing(&["bazel"]).ending(BAZEL),
    template("bundle", "bundle", "BundlePackage"),
    template("cargo", "cargo", "CargoPackage"),
    template("cmake", "cmake", "CMakePackage").ending("def cmake_args(self):\n    return []"),
    template("go", "go", "GoPackage"),
    template("intel", "oneapi", "IntelOneApiPackage"),
    template("lua", "lua", "LuaPackage").prefixed("lua-"),
    template("makefile", "makefile", "MakefilePackage").ending(MAKE),
    template("maven", "maven", "MavenPackage"),
    template("meson", "meson", "MesonPackage").ending("def meson_args(self):\n    return []"),
    template("octave", "octave", "OctavePackage").prefixed("octave-"),
    template("perlbuild", "perl", "PerlPackage").prefixed("perl-").needing(&["perl-module-build"]),
    template("perlmake", "perl", "PerlPackage").prefixed("perl-"),
    template("python", "python", "PythonPackage").prefixed("py-").needing(&["py-setuptools"]),
    template("qmake", "qmake", "QMakePackage").ending("def qmake_args(self):\n    return []"),
    template("r", "r", "RPackage").prefixed("r-"),
    template("racket", "racket", "RacketPackage").prefixed("rkt-"),
    template("ruby", "ruby", "RubyPackage").prefixed("ruby-"),
    template("scons", "scons", "SConsPackage").ending("def build_args(self, spec, prefix):\n    return []"),
    template("sip", "sip", "SIPPackage").prefixed("py-").ending(CONFIGURE),
    template("waf", "waf", "WafPackage").ending(CONFIGURE),
];

impl Template {
    const fn prefixed(self, prefix: &'static str) -> Self {
        Self { prefix, ..self }
    }

    const fn needing(self, tools: &'static [&'static str]) -> Self {
        Self { tools, ..self }
    }

    const fn ending(self, body: &'static str) -> Self {
        Self { body, ..self }
    }

    pub(super) fn names() -> impl Iterator<Item = &'static str> {
        TEMPLATES.iter().map(|template| template.name)
    }

    /// The generic one for any name that is not among [`Self::names`].
    pub(super) fn named(name: &str) -> &'static Self {
        TEMPLATES
            .iter()
            .find(|it| it.name == name)
            .unwrap_or(&TEMPLATES[0])
    }

    pub(super) fn has_code(&self) -> bool {
        self.name != "bundle"
    }

    pub(super) fn package_name(&self, project: &str) -> String {
        let project = project.strip_prefix(self.prefix).unwrap_or(project);
        format!("{}{project}", self.prefix)
    }

    pub(super) fn render(&self, draft: &Draft<'_>) -> String {
        let Self { module, class, .. } = self;
        let import = draft.namespace.as_ref().map(|namespace| {
            format!("from spack_repo.{namespace}.build_systems.{module} import {class}\n\n")
        });
        let url = match draft.url {
            _ if !self.has_code() => String::new(),
            Some(url) => format!("\nurl = {}", python_string(url)),
            None => "\n# FIXME: Add the `url` of one release.".to_owned(),
        };
        let versions = match draft.directives {
            [] if self.has_code() => {
                "# FIXME: Add versions, which `spkg checksum` prints.".to_owned()
            }
            [] => "version(\"1.0\")".to_owned(),
            directives => directives.join("\n"),
        };
        let declared = draft
            .python_dependencies
            .as_ref()
            .filter(|_| self.name == "python");
        let tools = self.tools.iter().filter(|_| declared.is_none());
        let needed = draft.languages.iter().chain(tools);
        let needed: String = needed
            .map(|it| format!("depends_on(\"{it}\", type=\"build\")\n"))
            .chain(
                declared
                    .into_iter()
                    .flatten()
                    .map(|line| format!("{line}\n")),
            )
            .collect();
        let paragraphs = [
            "\"\"\"FIXME: Put here what the package is for.\"\"\"",
            &format!("# FIXME: Add its `homepage` and `license`.{url}"),
            &versions,
            &format!("{needed}# FIXME: Add the packages that it depends on."),
            self.body,
        ];
        let indent = |line: &str| match line {
            "" => "\n".to_owned(),
            _ => format!("    {line}\n"),
        };
        format!(
            "{}from spack.package import *\n\n\nclass {}({class}):\n{}",
            import.unwrap_or_default(),
            class_name(draft.name),
            paragraphs
                .join("\n\n")
                .trim_end()
                .lines()
                .map(indent)
                .collect::<String>(),
        )
    }
}

/// `py-foo` has the class `PyFoo`, and `7zip` has `_7zip`.
fn class_name(package: &str) -> String {
    let capitalised = |word: &str| {
        let (first, rest) = word.split_at_checked(1).unwrap_or_default();
        first.to_uppercase() + rest
    };
    let name: String = package.split('-').map(capitalised).collect();
    let is_awkward = name.starts_with(|first: char| first.is_ascii_digit())
        || ["False", "None", "True"].contains(&name.as_str());
    if is_awkward { format!("_{name}") } else { name }
}
