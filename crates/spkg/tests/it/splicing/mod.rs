//! Splices, and the rewiring of small C libraries and programs.

mod automatic;
mod explicit;
mod updating;

use crate::harness::TestContext;

/// The part that the recipes share. Sources are in `[ROOT]/src`, and each build is noted.
const BUILD: &str = r#"
has_code = False

def install(self, spec, prefix):
    mkdirp(prefix.bin, prefix.lib)
    with open("[ROOT]/builds", "a") as builds:
        builds.write(f"{self.name}\n")
    libraries = [it.prefix.lib for it in spec.traverse(root=False, deptype="link")]
    paths = " ".join(f"-L{it} -Wl,-rpath,{it}" for it in libraries)
    script = f"""
        P={prefix} V={spec.version}; cd [ROOT]/src
        link() {{ cc -fPIC "$@" {paths}; }}
        shared() {{ name=$1; shift; link -shared -Wl,-soname,$name -o $P/lib/$name "$@"
                    ln -s $name $P/lib/${{name%.*}}; }}
    """
    Executable("sh")("-ec", script + self.script)
"#;

impl TestContext {
    /// A package that `script` builds. It has `$P` for the prefix, `$V` for the version, `link`
    /// for the compiler with the dependencies' paths, and `shared SONAME` to make a library.
    fn c_package(&self, name: &str, directives: &str, script: &str) -> &Self {
        self.recipe(
            name,
            &format!("{directives}\nscript = '''{script}'''{BUILD}"),
        )
    }

    /// The packages that were built since the last call, sorted.
    fn take_builds(&self) -> String {
        let sorted = self.shell("touch builds; sort builds; rm builds");
        Vec::from_iter(sorted.lines()).join(" ")
    }

    fn hash_of(&self, spec: &str) -> String {
        let hash = self.ok(&format!("spec --format {{hash}} {spec}"));
        hash.trim().to_owned()
    }

    /// What the program `name` of the one installation that matches `spec` prints.
    fn output_of(&self, spec: &str, name: &str) -> String {
        self.shell(&format!("$(spkg location -i {spec})/bin/{name}"))
    }
}
