//! The keys of `modules`.

use super::Shape::{self, Bool, Count, Either, Fields, Ignored, List, Open, Text, Word};
use super::common::{ENVIRONMENT, PATH_BY_MODULE_KIND, TEXT_BY_NAME, TEXTS, TEXTS_BY_NAME};

const DEPENDENCY_CHOICE: Shape = Word(&["none", "run", "direct", "all"]);

const MODULE_RULE: Shape = Fields(&[
    ("autoload", DEPENDENCY_CHOICE),
    ("prerequisites", DEPENDENCY_CHOICE),
    ("conflict", TEXTS),
    ("load", TEXTS),
    ("environment", ENVIRONMENT),
    ("filter", Fields(&[("exclude_env_vars", TEXTS)])),
    ("suffixes", TEXT_BY_NAME),
    ("template", Text),
]);

const ONLY_LMOD: Shape = Ignored(&[], "only Lmod has a hierarchy");

/// A tree of either kind, with the keys that only its own kind has.
macro_rules! tree {
    ($($own:expr),* $(,)?) => {
        Open(
            &[
                ("verbose", Bool),
                ("hash_length", Count(0)),
                ("include", TEXTS),
                ("exclude", TEXTS),
                ("exclude_implicits", Bool),
                ("hide_implicits", Bool),
                ("defaults", TEXTS),
                ("projections", TEXT_BY_NAME),
                $($own),*
            ],
            &MODULE_RULE,
        )
    };
}

const TCL: Shape = tree![
    ("core_compilers", ONLY_LMOD),
    ("core_specs", ONLY_LMOD),
    ("hierarchy", ONLY_LMOD),
    ("filter_hierarchy_specs", ONLY_LMOD),
];

const LMOD: Shape = tree![
    ("core_compilers", TEXTS),
    ("core_specs", TEXTS),
    ("hierarchy", TEXTS),
    ("filter_hierarchy_specs", TEXTS_BY_NAME),
];

pub(super) const MODULES: Shape = Open(
    &[("prefix_inspections", TEXTS_BY_NAME)],
    &Fields(&[
        ("enable", List(&Word(&["tcl", "lmod"]))),
        ("roots", PATH_BY_MODULE_KIND),
        ("arch_folder", Bool),
        ("use_view", Either(&[Bool, Text])),
        ("prefix_inspections", TEXTS_BY_NAME),
        ("tcl", TCL),
        ("lmod", LMOD),
    ]),
);
