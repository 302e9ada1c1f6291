//! Which tool the wrapper stands in for, and what the call asks of it.

use crate::Word;

#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Tool {
    Preprocessor,
    Linker,
    Compiler(&'static Language),
}

/// The names of the variables that concern one compiler.
#[derive(PartialEq, Debug)]
pub(crate) struct Language {
    /// The virtual package that a recipe depends on to get this compiler.
    pub(crate) dependency: &'static str,
    /// As in `SPACK_CXX` and `SPACK_CXX_RPATH_ARG`.
    pub(crate) compiler: &'static str,
    /// As in `SPACK_CXXFLAGS` and `SPACK_ALWAYS_CXXFLAGS`.
    pub(crate) flags: &'static str,
    /// As in `SPACK_TARGET_ARGS_CXX`.
    pub(crate) target: &'static str,
}

const C: Language = Language {
    dependency: "c",
    compiler: "CC",
    flags: "CFLAGS",
    target: "CC",
};
const CXX: Language = Language {
    dependency: "cxx",
    compiler: "CXX",
    flags: "CXXFLAGS",
    target: "CXX",
};
const FORTRAN: Language = Language {
    dependency: "fortran",
    compiler: "FC",
    flags: "FFLAGS",
    target: "FORTRAN",
};
const FORTRAN_77: Language = Language {
    compiler: "F77",
    ..FORTRAN
};

impl Language {
    pub(crate) fn is_fortran(&self) -> bool {
        self.dependency == FORTRAN.dependency
    }
}

impl Tool {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "cpp" => Self::Preprocessor,
            "ld" | "ld.gold" | "ld.lld" => Self::Linker,
            "amdclang" | "armclang" | "c89" | "c99" | "cc" | "clang" | "craycc" | "fcc" | "gcc"
            | "icc" | "icx" | "nvc" | "pgcc" | "xlc" | "xlc_r" => Self::Compiler(&C),
            "CC" | "FCC" | "amdclang++" | "armclang++" | "c++" | "clang++" | "crayCC" | "g++"
            | "icpc" | "icpx" | "nvc++" | "pgc++" | "xlc++" | "xlc++_r" => Self::Compiler(&CXX),
            "amdflang" | "armflang" | "crayftn" | "f90" | "f95" | "fc" | "flang" | "frt"
            | "ftn" | "gfortran" | "ifort" | "ifx" | "nagfor" | "nvfortran" | "pgfortran"
            | "xlf90" | "xlf90_r" => Self::Compiler(&FORTRAN),
            "f77" | "pgf77" | "xlf" | "xlf_r" => Self::Compiler(&FORTRAN_77),
            _ => return None,
        })
    }

    pub(crate) fn language(self) -> Option<&'static Language> {
        match self {
            Self::Compiler(language) => Some(language),
            Self::Preprocessor | Self::Linker => None,
        }
    }
}

/// How far a call takes its input, which decides what is added to it.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Mode {
    Version,
    Preprocess,
    Assemble,
    Compile,
    CompileAndLink,
    Link,
}

impl Mode {
    pub(crate) fn of(tool: Tool, arguments: &[Word]) -> Self {
        let asks_version =
            |word: &Word| matches!(&word[..], b"-v" | b"-V" | b"--version" | b"-dumpversion");
        let stops_early = |word: &Word| match &word[..] {
            b"-E" => Some(Self::Preprocess),
            b"-S" => Some(Self::Assemble),
            b"-c" => Some(Self::Compile),
            _ => None,
        };
        match tool {
            Tool::Preprocessor => Self::Preprocess,
            _ if arguments.iter().any(asks_version) => Self::Version,
            Tool::Linker => Self::Link,
            Tool::Compiler(_) => {
                let early = arguments.iter().find_map(stops_early);
                early.unwrap_or(Self::CompileAndLink)
            }
        }
    }

    pub(crate) fn compiles(self) -> bool {
        matches!(self, Self::Compile | Self::CompileAndLink)
    }

    pub(crate) fn links(self) -> bool {
        matches!(self, Self::Link | Self::CompileAndLink)
    }

    /// The word for this mode in debug logs.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Version => "vcheck",
            Self::Preprocess => "cpp",
            Self::Assemble => "as",
            Self::Compile => "cc",
            Self::CompileAndLink => "ccld",
            Self::Link => "ld",
        }
    }
}
