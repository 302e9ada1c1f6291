//! Builds the command line of the real tool.

use crate::Word;
use crate::arguments::{Arguments, Folders, Place, Sorter};
use crate::tool::{Language, Mode, Tool};
use crate::variables::Variables;

/// Variables that every build sets.
const REQUIRED: [&str; 4] = [
    "SPACK_COMPILER_WRAPPER_PATH",
    "SPACK_SHORT_SPEC",
    "SPACK_SYSTEM_DIRS",
    "SPACK_MANAGED_DIRS",
];

/// What to run in place of the wrapper.
pub(crate) struct Call {
    pub(crate) mode: Mode,
    /// The program, then its arguments.
    pub(crate) words: Vec<Word>,
    pub(crate) through_ccache: bool,
}

/// Rewrites a call of the wrapper under `name`.
pub(crate) fn rewrite(name: &str, given: &[Word], variables: &Variables) -> Result<Call, String> {
    if let Some(missing) = REQUIRED.iter().find(|name| !variables.is_set(name)) {
        return Err(format!(
            "this compiler wrapper works only inside a build, and {missing} is not set\n\
             hint: use `spkg build-env SPEC -- COMMAND`"
        ));
    }
    let tool = Tool::named(name).ok_or_else(|| format!("`{name}` is not a known compiler"))?;
    let mode = Mode::of(tool, given);
    let rewriter = Rewriter {
        tool,
        mode,
        variables,
    };
    let mut words = vec![rewriter.program(name)?];
    if mode == Mode::Version {
        if let Some(language) = tool.language() {
            words.extend(variables.words(&format!("SPACK_ALWAYS_{}", language.flags)));
        }
        words.extend_from_slice(given);
    } else {
        words.extend(rewriter.arguments(given)?);
    }
    let through_ccache = variables.is_set("SPACK_CCACHE_BINARY")
        && mode != Mode::Version
        && tool
            .language()
            .is_some_and(|language| !language.is_fortran());
    if through_ccache {
        words.insert(0, variables.get("SPACK_CCACHE_BINARY").into());
    }
    Ok(Call {
        mode,
        words,
        through_ccache,
    })
}

/// `PATH` without the folders through which the real tool could find the wrapper again.
pub(crate) fn path_without_wrappers(variables: &Variables) -> Word {
    let wrappers = variables.paths("SPACK_COMPILER_WRAPPER_PATH");
    let mut folders = variables.paths("PATH");
    folders.retain(|folder| {
        let folder = folder.strip_suffix(b"/").unwrap_or(folder);
        folder != b"." && !wrappers.iter().any(|wrapper| wrapper == folder)
    });
    folders.join(&b':')
}

struct Rewriter<'a> {
    tool: Tool,
    mode: Mode,
    variables: &'a Variables,
}

impl Rewriter<'_> {
    fn program(&self, name: &str) -> Result<Word, String> {
        let Some(language) = self.tool.language() else {
            return Ok(name.into());
        };
        match self.variables.get(&format!("SPACK_{}", language.compiler)) {
            b"" => Err(format!(
                "the build ran `{name}`, but SPACK_{} is not set\n\
                 hint: add `depends_on(\"{}\", type=\"build\")` to the recipe",
                language.compiler, language.dependency
            )),
            // The wrapper's recipe exports a missing path in Python's spelling.
            b"None" => Err(format!(
                "the build ran `{name}`, but its external compiler gives no path for {0}\n\
                 hint: set its `extra_attributes:compilers:{0}` in `packages.yaml`",
                language.dependency
            )),
            compiler => Ok(compiler.into()),
        }
    }

    fn arguments(&self, given: &[Word]) -> Result<Vec<Word>, String> {
        let sorter = Sorter::new(self.mode, self.variables);
        let injected = sorter.sort(&self.injected_flags());
        let mut own = sorter.sort(given);
        self.add_dependencies(&mut own, !injected.system_includes.is_empty());

        let mut words = self.leading_flags(given)?;
        let in_place = |kind: fn(&Arguments) -> &Folders, places: &'static [Place]| {
            let lists = [kind(&injected), kind(&own)];
            places.iter().flat_map(move |place| {
                let all = lists.into_iter().flatten();
                all.filter(move |(at, _)| at == place)
                    .map(|(_, folder)| folder)
            })
        };
        let everywhere = &[Place::Managed, Place::Elsewhere, Place::System];
        for places in [&everywhere[..2], &everywhere[2..]] {
            words.extend(in_place(|a| &a.includes, places).map(|folder| join(b"-I", folder)));
            for folder in in_place(|a| &a.system_includes, places) {
                words.extend([b"-isystem".into(), folder.clone()]);
            }
        }
        words.extend(in_place(|a| &a.libraries, everywhere).map(|folder| join(b"-L", folder)));
        if self.mode.links() {
            words.extend(self.run_path_options(in_place(|a| &a.run_paths, everywhere)));
        }
        words.extend(own.others);
        words.extend(injected.others);
        if self.mode.links() {
            let libraries = self.variables.words("SPACK_LDLIBS").into_iter();
            words.extend(libraries.map(|l| join(b"-l", l.strip_prefix(b"-l").unwrap_or(&l))));
        }
        Ok(words)
    }

    /// Flags that go first, so that the package's own can override them.
    fn leading_flags(&self, given: &[Word]) -> Result<Vec<Word>, String> {
        let mut flags = Vec::new();
        if let Some(language) = self.tool.language().filter(|_| self.mode.compiles()) {
            let Language {
                compiler, target, ..
            } = language;
            flags = self.variables.words(&format!("SPACK_TARGET_ARGS_{target}"));
            let takes_seed = format!("SPACK_{compiler}_HAS_FRANDOM_SEED");
            if self.variables.is_set(&takes_seed) {
                flags.extend(random_seed(given));
            }
        }
        match self.variables.get("SPACK_ADD_DEBUG_FLAGS") {
            b"" | b"false" => {}
            b"true" => flags.extend((self.tool != Tool::Linker).then(|| b"-g".into())),
            b"custom" => flags.extend(self.variables.words("SPACK_DEBUG_FLAGS")),
            _ => return Err("SPACK_ADD_DEBUG_FLAGS must be true, false or custom".into()),
        }
        Ok(flags)
    }

    /// The flags of the spec and of its compiler, in the order of make's implicit rules.
    fn injected_flags(&self) -> Vec<Word> {
        let mut kinds = Vec::new();
        if self.mode != Mode::Link {
            kinds.push("CPPFLAGS");
        }
        match self.tool.language().filter(|_| self.mode.compiles()) {
            Some(language) if language.is_fortran() => kinds.insert(0, language.flags),
            Some(language) => kinds.push(language.flags),
            None => {}
        }
        let mut flags = Vec::new();
        for kind in kinds {
            flags.extend(self.variables.words(&format!("SPACK_ALWAYS_{kind}")));
            flags.extend(self.variables.words(&format!("SPACK_{kind}")));
        }
        if self.mode == Mode::CompileAndLink {
            flags.extend(self.variables.words("SPACK_LDFLAGS"));
        }
        flags
    }

    /// Appends the folders of dependencies and of the compiler's own libraries.
    fn add_dependencies(&self, own: &mut Arguments, isystem_injected: bool) {
        let add = |folders: &mut Folders, managed: &str, elsewhere: &[&str]| {
            let from = |place, name| {
                self.variables
                    .paths(name)
                    .into_iter()
                    .map(move |f| (place, f))
            };
            folders.extend(from(Place::Managed, managed));
            folders.extend(
                elsewhere
                    .iter()
                    .flat_map(|name| from(Place::Elsewhere, name)),
            );
        };
        if self.mode != Mode::Link {
            // A package that uses -isystem silences warnings from headers that are not its own.
            let includes = if isystem_injected || !own.system_includes.is_empty() {
                &mut own.system_includes
            } else {
                &mut own.includes
            };
            add(
                includes,
                "SPACK_STORE_INCLUDE_DIRS",
                &["SPACK_INCLUDE_DIRS"],
            );
        }
        if self.mode.links() {
            let extra = "SPACK_COMPILER_EXTRA_RPATHS";
            let link_dirs = ["SPACK_LINK_DIRS", extra];
            let rpath_dirs = ["SPACK_RPATH_DIRS", extra, "SPACK_COMPILER_IMPLICIT_RPATHS"];
            add(&mut own.libraries, "SPACK_STORE_LINK_DIRS", &link_dirs);
            add(&mut own.run_paths, "SPACK_STORE_RPATH_DIRS", &rpath_dirs);
        }
    }

    fn run_path_options<'w>(&self, folders: impl Iterator<Item = &'w Word>) -> Vec<Word> {
        let dtags = self.variables.words("SPACK_DTAGS_TO_ADD").into_iter();
        let Some(Language { compiler, .. }) = self.tool.language() else {
            let options = folders.flat_map(|folder| [b"-rpath".into(), folder.clone()]);
            return dtags.chain(options).collect();
        };
        let spelling = |kind: &str, usual: &'static [u8]| {
            Some(self.variables.get(&format!("SPACK_{compiler}_{kind}_ARG")))
                .filter(|spelling| !spelling.is_empty())
                .unwrap_or(usual)
        };
        let (linker, rpath) = (
            spelling("LINKER", b"-Wl,"),
            spelling("RPATH", b"-Wl,-rpath,"),
        );
        let options = folders.map(|folder| join(rpath, folder));
        dtags.map(|tag| join(linker, &tag)).chain(options).collect()
    }
}

/// A seed for the names that GCC makes up, which are otherwise random. It must differ between the
/// files of one program and not depend on the stage's path.
fn random_seed(given: &[Word]) -> Option<Word> {
    if given.iter().any(|word| word.starts_with(b"-frandom-seed")) {
        return None;
    }
    let is_input = |word: &&Word| {
        let binaries: [&[u8]; 3] = [b".o", b".a", b".so"];
        !word.starts_with(b"-") && !binaries.iter().any(|suffix| word.ends_with(suffix))
    };
    let names = given.iter().filter(is_input);
    let names: Vec<&[u8]> = names
        .filter_map(|w| w.rsplit(|&b| b == b'/').next())
        .collect();
    let seed = names.concat();
    (!seed.is_empty()).then(|| join(b"-frandom-seed=", &seed))
}

fn join(option: &[u8], value: &[u8]) -> Word {
    [option, value].concat()
}
