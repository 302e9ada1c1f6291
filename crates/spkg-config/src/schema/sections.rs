//! The keys of each section. Older spellings are translated before this applies.

use super::Shape::{
    self, Any, Bool, Count, Either, Fields, Ignored, List, Loose, Open, Required, Text, Word,
};
use super::automation::{CDASH, CI, CONTAINER};
use super::common::{ENVIRONMENT, PATH_BY_MODULE_KIND, TEXT_BY_NAME, TEXTS};
use super::modules::MODULES;
use super::packages::{COMPILERS, PACKAGES};
use crate::Section;

pub(crate) fn of(section: Section) -> &'static Shape {
    match section {
        Section::Bootstrap => &Ignored(&[], "spkg has nothing to bootstrap"),
        Section::Cdash => &CDASH,
        Section::Ci => &CI,
        Section::Container => &CONTAINER,
        Section::Compilers => &COMPILERS,
        Section::Concretizer => &CONCRETIZER,
        Section::Config => &CONFIG,
        Section::Definitions => &DEFINITIONS,
        Section::Develop => &DEVELOP,
        Section::EnvVars => &ENVIRONMENT,
        Section::Include => &INCLUDE,
        Section::Mirrors => &MIRRORS,
        Section::Modules => &MODULES,
        Section::Packages => &PACKAGES,
        Section::Repos => &REPOS,
        Section::Slurm => &SLURM,
        Section::Toolchains => &TOOLCHAINS,
        Section::Upstreams => &UPSTREAMS,
        Section::View => &VIEW,
    }
}

const CONFIG: Shape = Loose(&[
    (
        "install_tree",
        Loose(&[
            ("root", Text),
            ("padded_length", Either(&[Count(0), Bool])),
            ("projections", TEXT_BY_NAME),
        ]),
    ),
    ("install_hash_length", Count(1)),
    ("build_stage", Either(&[TEXTS, Text])),
    ("stage_name", Text),
    ("develop_stage_link", Text),
    ("test_stage", Text),
    ("template_dirs", TEXTS),
    ("license_dir", Text),
    ("source_cache", Text),
    ("misc_cache", Text),
    ("environments_root", Text),
    ("connect_timeout", Count(0)),
    ("verify_ssl", Bool),
    ("ssl_certs", Text),
    ("checksum", Bool),
    ("deprecated", Bool),
    ("locks", Bool),
    ("dirty", Bool),
    ("build_language", Text),
    ("build_jobs", Count(1)),
    ("concurrent_packages", Count(0)),
    ("ccache", Bool),
    ("db_lock_timeout", Count(1)),
    ("package_lock_timeout", Count(1)),
    ("allow_sgid", Bool),
    ("install_status", Bool),
    (
        "additional_external_search_paths",
        Ignored(&[], "it is for Windows; pass `--path` to `external find`"),
    ),
    ("binary_index_ttl", Count(0)),
    ("frozen_repos", TEXTS),
    ("keep_generations", Count(0)),
    ("aliases", TEXT_BY_NAME),
    (
        "flags",
        Loose(&[("keep_werror", Word(&["all", "specific", "none"]))]),
    ),
    (
        "shared_linking",
        Loose(&[
            ("type", Word(&["rpath", "runpath"])),
            ("bind", Bool),
            ("missing_library_policy", Word(&["error", "warn", "ignore"])),
        ]),
    ),
    (
        "sandbox",
        Fields(&[
            ("enable", Bool),
            ("allow_network", Bool),
            ("allow_read", TEXTS),
            ("allow_write", TEXTS),
        ]),
    ),
    ("debug", Ignored(&["false"], "pass `-d` instead")),
    (
        "extensions",
        Ignored(
            &[],
            "spkg cannot run commands written for Spack's internals",
        ),
    ),
    ("installer", Ignored(&["new"], "spkg has one installer")),
    (
        "suppress_gpg_warnings",
        Ignored(&["true", "false"], "spkg prints no warnings of gpg's"),
    ),
    (
        "url_fetch_method",
        Ignored(&["urllib"], "spkg downloads with its own HTTP client"),
    ),
]);

const REUSE_SOURCE: Shape = Loose(&[
    (
        "type",
        Required(&Word(&["local", "buildcache", "external", "environment"])),
    ),
    ("path", Text),
    ("include", TEXTS),
    ("exclude", TEXTS),
]);

const EXPLICIT_SPLICE: Shape = Fields(&[
    ("target", Required(&Text)),
    ("replacement", Required(&Text)),
    ("transitive", Bool),
]);

const NO_SOLVE_CACHE: &str = "spkg does not cache answers";

const CONCRETIZER: Shape = Fields(&[
    ("force", Bool),
    (
        "reuse",
        Either(&[
            Bool,
            Word(&["dependencies"]),
            Loose(&[
                ("roots", Bool),
                ("include", TEXTS),
                ("exclude", TEXTS),
                ("from", List(&REUSE_SOURCE)),
            ]),
        ]),
    ),
    (
        "targets",
        Loose(&[
            ("host_compatible", Bool),
            ("granularity", Word(&["generic", "microarchitectures"])),
        ]),
    ),
    ("unify", Either(&[Bool, Word(&["when_possible"])])),
    ("compiler_mixing", Either(&[Bool, TEXTS])),
    (
        "splice",
        Fields(&[("explicit", List(&EXPLICIT_SPLICE)), ("automatic", Bool)]),
    ),
    (
        "duplicates",
        Loose(&[
            ("strategy", Word(&["none", "minimal", "full"])),
            ("max_dupes", Open(&[], &Count(1))),
        ]),
    ),
    (
        "static_analysis",
        Ignored(
            &["false"],
            "spkg looks only at the packages that a solve reaches",
        ),
    ),
    ("timeout", Count(0)),
    (
        "error_on_timeout",
        Ignored(&["true"], "spkg gives the best graph or none"),
    ),
    (
        "os_compatible",
        Ignored(&[], "on Linux the C library decides which binaries fit"),
    ),
    (
        "externals",
        Loose(&[(
            "completion",
            Word(&["architecture_only", "default_variants"]),
        )]),
    ),
    (
        "concretization_cache",
        Loose(&[
            ("enable", Ignored(&["false"], NO_SOLVE_CACHE)),
            ("url", Ignored(&[], NO_SOLVE_CACHE)),
            ("entry_limit", Ignored(&[], NO_SOLVE_CACHE)),
        ]),
    ),
]);

const TOOLCHAINS: Shape = Open(
    &[],
    &Either(&[
        Text,
        List(&Loose(&[("spec", Required(&Text)), ("when", Text)])),
    ]),
);

const REPOS: Shape = Open(
    &[],
    &Either(&[
        Text,
        Fields(&[
            ("git", Text),
            ("branch", Text),
            ("commit", Text),
            ("tag", Text),
            ("destination", Text),
            ("paths", TEXTS),
        ]),
    ]),
);

/// The list of an id and a secret is an older form.
const ACCESS_PAIR: Shape = Either(&[
    Fields(&[
        ("id", Text),
        ("id_variable", Text),
        ("secret_variable", Required(&Text)),
    ]),
    List(&Text),
]);

/// The keys that a mirror shares with each of its directions, and then any others.
macro_rules! connection {
    ($($own:expr),* $(,)?) => {
        Fields(&[
            ("url", Text),
            ("view", Text),
            ("access_pair", ACCESS_PAIR),
            ("access_token_variable", Text),
            ("profile", Text),
            ("endpoint_url", Text),
            ("include_binary", TEXTS),
            ("exclude_binary", TEXTS),
            $($own),*
        ])
    };
}

const MIRROR_DIRECTION: Shape = Either(&[Text, connection![]]);

const MIRRORS: Shape = Open(
    &[],
    &Either(&[
        Text,
        connection![
            ("source", Bool),
            ("binary", Bool),
            ("signed", Bool),
            ("autopush", Bool),
            ("fetch", MIRROR_DIRECTION),
            ("push", MIRROR_DIRECTION),
        ],
    ]),
);

/// The keys of one job, and then any others.
macro_rules! slurm_job {
    ($($own:expr),* $(,)?) => {
        Fields(&[
            ("partition", Text),
            ("account", Text),
            ("qos", Text),
            ("time", Text),
            ("cpus", Count(1)),
            ("memory", Text),
            ("options", TEXTS),
            $($own),*
        ])
    };
}

const SLURM_JOB: Shape = slurm_job![];

const SLURM: Shape = slurm_job![("max_jobs", Count(1)), ("packages", Open(&[], &SLURM_JOB))];

const UPSTREAMS: Shape = Open(
    &[],
    &Fields(&[("install_tree", Text), ("modules", PATH_BY_MODULE_KIND)]),
);

const INCLUDE: Shape = List(&Either(&[
    Text,
    Fields(&[
        ("path", Text),
        ("sha256", Text),
        ("path_override_env_var", Text),
        ("git", Text),
        ("branch", Text),
        ("commit", Text),
        ("tag", Text),
        ("paths", TEXTS),
        ("name", Text),
        ("when", Text),
        ("optional", Bool),
        ("prefer_modify", Bool),
    ]),
]));

const DEVELOP: Shape = Open(&[], &Fields(&[("spec", Required(&Text)), ("path", Text)]));

const VIEW: Shape = Either(&[
    Bool,
    Text,
    Open(
        &[],
        &Fields(&[
            ("root", Required(&Text)),
            ("group", Either(&[TEXTS, Text])),
            ("link", Word(&["roots", "all", "run"])),
            ("link_type", Word(&["symlink", "hardlink", "copy"])),
            ("link_dirs", Bool),
            ("select", TEXTS),
            ("exclude", TEXTS),
            ("projections", TEXT_BY_NAME),
        ]),
    ),
]);

const SPEC_LIST: Shape = List(&Either(&[
    Text,
    Fields(&[("matrix", Required(&List(&TEXTS))), ("exclude", TEXTS)]),
]));

const DEFINITIONS: Shape = List(&Open(&[("when", Text)], &SPEC_LIST));

/// The `specs` of a manifest.
pub(crate) const SPECS: Shape = List(&Either(&[
    Text,
    Fields(&[
        ("matrix", List(&TEXTS)),
        ("exclude", TEXTS),
        ("group", Text),
        ("specs", SPEC_LIST),
        ("needs", TEXTS),
        ("explicit", Bool),
        ("override", Open(&[], &Any)),
    ]),
]));
