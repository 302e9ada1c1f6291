//! What an address and an archive tell about a project.

use std::path::{Path, PathBuf};

use spkg_core::Result;
use spkg_fetch::address::{archive_extension, download_name};
use spkg_fetch::unpack::unpack_source;
use spkg_spec::Version;

/// File names, or with a `*` their ends, and the template that each suggests. Of the files nearest
/// to the top, the one that comes first here wins.
const SIGNS: [(&str, &str); 28] = [
    ("CMakeLists.txt", "cmake"),
    ("NAMESPACE", "r"),
    ("Cargo.toml", "cargo"),
    ("go.mod", "go"),
    ("configure", "autotools"),
    ("meson.build", "meson"),
    ("configure.ac", "autoreconf"),
    ("configure.in", "autoreconf"),
    ("Makefile.am", "autoreconf"),
    ("pom.xml", "maven"),
    ("SConstruct", "scons"),
    ("waf", "waf"),
    ("pyproject.toml", "python"),
    ("setup.py", "python"),
    ("setup.cfg", "python"),
    ("WORKSPACE", "bazel"),
    ("Build.PL", "perlbuild"),
    ("Makefile.PL", "perlmake"),
    ("*.gemspec", "ruby"),
    ("Rakefile", "ruby"),
    ("setup.rb", "ruby"),
    ("*.pro", "qmake"),
    ("*.rockspec", "lua"),
    ("GNUmakefile", "makefile"),
    ("Makefile", "makefile"),
    ("makefile", "makefile"),
    ("DESCRIPTION", "octave"),
    ("configure.py", "sip"),
];

/// Downloads that their build system takes as they are.
const USED_WHOLE: [(&str, &str); 3] = [(".whl", "python"), (".gem", "ruby"), (".rock", "lua")];

const LANGUAGES: [(&str, &[&str]); 3] = [
    ("c", &["c"]),
    ("cxx", &["C", "c++", "cc", "cpp", "cxx", "hh", "hpp", "hxx"]),
    (
        "fortran",
        &[
            "f", "F", "f77", "F77", "f90", "F90", "f95", "F95", "f03", "F03", "f08", "F08", "for",
        ],
    ),
];

#[derive(Debug, Default)]
pub(super) struct Contents {
    pub(super) is_archive: bool,
    /// The name of a template.
    pub(super) build_system: Option<&'static str>,
    pub(super) languages: Vec<&'static str>,
    /// The text of the `pyproject.toml` at the top.
    pub(super) pyproject: Option<String>,
}

impl Contents {
    /// Unpacks the download beside itself, and looks at the names of its files.
    pub(super) fn of(download: &Path, url: &str) -> Result<Self> {
        if let Some(build_system) = whole_system(url) {
            return Ok(Self {
                build_system: Some(build_system),
                ..Self::default()
            });
        }
        let (folder, extension) = (download.with_file_name("spack-src"), archive_extension(url));
        match unpack_source(download, extension, &folder) {
            // Such as a script that installs the package.
            Err(_) if extension.is_none() => return Ok(Self::default()),
            unpacked => unpacked?,
        };
        let mut files = Vec::<PathBuf>::new();
        spkg_store::walk(&folder, &mut |path, found| {
            files.extend((!found.is_dir()).then(|| path.to_owned()));
            Ok(())
        })?;
        let sign_in = |file: &PathBuf| {
            let name = file.file_name()?.to_str()?;
            let fits = |sign: &str| {
                sign.strip_prefix('*')
                    .map_or(name == sign, |end| name.ends_with(end))
            };
            Some((
                file.components().count(),
                SIGNS.iter().position(|(sign, _)| fits(sign))?,
            ))
        };
        let is_used = |extensions: &[&str]| {
            let mut present = files.iter().filter_map(|file| file.extension()?.to_str());
            present.any(|extension| extensions.contains(&extension))
        };
        let is_python_release = ["PKG-INFO", "pyproject.toml"]
            .iter()
            .all(|it| folder.join(it).is_file());
        let pyproject = Some(folder.join("pyproject.toml"));
        Ok(Self {
            is_archive: true,
            pyproject: pyproject
                .filter(|it| it.is_file())
                .and_then(|it| fs_err::read_to_string(it).ok()),
            build_system: files
                .iter()
                .filter_map(sign_in)
                .min()
                .map(|(_, rank)| SIGNS[rank].1)
                // A distribution for Python's index may have its back end run CMake or Meson.
                .map(|guess| if is_python_release { "python" } else { guess }),
            languages: LANGUAGES
                .iter()
                .filter(|it| is_used(it.1))
                .map(|it| it.0)
                .collect(),
        })
    }
}

pub(super) fn is_used_whole(url: &str) -> bool {
    whole_system(url).is_some()
}

fn whole_system(url: &str) -> Option<&'static str> {
    let path = url.split(['?', '#']).next()?;
    USED_WHOLE
        .iter()
        .find(|(end, _)| path.ends_with(end))
        .map(|it| it.1)
}

/// The project's name: that of its repository on a forge, or else what precedes the version.
pub(crate) fn name(url: &str, version: Option<&Version>) -> String {
    let path = url.split(['?', '#']).next().unwrap_or(url);
    let parts: Vec<&str> = path.trim_end_matches("/download").split('/').collect();
    if let [_, _, "github.com" | "bitbucket.org", _, project, _, ..] = parts[..] {
        return project.to_owned();
    }
    if let Some([project, _]) = parts.array_windows().find(|[_, next]| *next == "-") {
        return (*project).to_owned();
    }
    let before_version = |part: &str| {
        let stem = match version.and_then(|version| part.find(version.as_str())) {
            Some(start) => &part[..start],
            None => part.split('.').next().unwrap_or(part),
        };
        let stem = ["-v", "_v", ".v"]
            .iter()
            .find_map(|mark| stem.strip_suffix(mark))
            .unwrap_or(stem);
        let stem = stem
            .trim_end_matches(['-', '_', '.'])
            .trim_end_matches("-src");
        (!stem.is_empty() && stem != "v").then(|| stem.to_owned())
    };
    let named = parts
        .iter()
        .skip(3)
        .rev()
        .find_map(|part| before_version(part));
    named.unwrap_or_else(|| download_name(url))
}

/// In the spelling of package names, if it has one.
pub(crate) fn simplified(name: &str) -> Option<String> {
    let name = name
        .to_lowercase()
        .replace("++", "pp")
        .replace('+', "-plus")
        .replace(['_', '.', ' '], "-");
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || letter == '-';
    let words: Vec<_> = name.split('-').filter(|word| !word.is_empty()).collect();
    (name.chars().all(is_allowed) && !words.is_empty()).then(|| words.join("-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_in_addresses() {
        for (url, expected) in [
            ("https://a.invalid/pub/Lib_Foo-1.2.tar.gz", "lib-foo"),
            ("https://a.invalid/foo-v1.2-src.zip", "foo"),
            ("https://a.invalid/foo/v1.2.tar.gz", "foo"),
            ("https://a.invalid/foo/1.2/voro++.tgz?x=1", "voropp"),
            ("https://a.invalid/files/foo_1.2.tar.gz/download", "foo"),
            (
                "https://github.com/owner/foo/archive/refs/tags/v1.2.tar.gz",
                "foo",
            ),
            (
                "https://a.invalid/group/sub/foo/-/archive/1.2/other-1.2.tar.gz",
                "foo",
            ),
        ] {
            let guessed = name(url, Some(&Version::parse("1.2").unwrap()));
            assert_eq!(simplified(&guessed).unwrap(), expected, "{url}");
        }
    }
}
