//! The keys of `packages` and `compilers`.

use super::Shape::{
    self, Any, Bool, Either, Fields, Ignored, List, Loose, Open, Required, Text, Word,
};
use super::common::{ENVIRONMENT, TEXT_BY_NAME, TEXTS, TEXTS_BY_NAME};

const REQUIRE: Shape = Either(&[
    List(&Either(&[
        Text,
        Fields(&[
            ("spec", Text),
            ("one_of", TEXTS),
            ("any_of", TEXTS),
            ("when", Text),
            ("message", Text),
        ]),
    ])),
    Text,
]);

const PREFER: Shape = List(&Either(&[
    Text,
    Fields(&[("spec", Required(&Text)), ("when", Text), ("message", Text)]),
]));

const PERMISSIONS: Shape = Fields(&[
    ("read", Word(&["user", "group", "world"])),
    ("write", Word(&["user", "group", "world"])),
    ("group", Text),
]);

const FLAGS: Shape = Fields(&[
    ("cflags", Text),
    ("cxxflags", Text),
    ("fflags", Text),
    ("cppflags", Text),
    ("ldflags", Text),
    ("ldlibs", Text),
]);

const EXTERNAL: Shape = Fields(&[
    ("spec", Required(&Text)),
    ("prefix", Text),
    ("modules", TEXTS),
    ("id", Text),
    (
        "extra_attributes",
        Open(
            &[
                ("compilers", TEXT_BY_NAME),
                ("environment", ENVIRONMENT),
                ("extra_rpaths", TEXTS),
                ("implicit_rpaths", Either(&[TEXTS, Bool])),
                ("flags", FLAGS),
            ],
            &Any,
        ),
    ),
    (
        "dependencies",
        List(&Loose(&[
            ("id", Text),
            ("spec", Text),
            ("deptypes", Either(&[TEXTS, Text])),
            ("virtuals", Text),
        ])),
    ),
]);

/// The keys of both a package and `all`, and then those of only one.
macro_rules! package {
    ($($own:expr),* $(,)?) => {
        Fields(&[
            ("require", REQUIRE),
            ("prefer", PREFER),
            ("conflict", PREFER),
            ("variants", Either(&[Text, TEXTS])),
            ("buildable", Bool),
            ("permissions", PERMISSIONS),
            ("package_attributes", Open(&[], &Any)),
            $($own),*
        ])
    };
}

pub(super) const PACKAGES: Shape = Open(
    &[(
        "all",
        package![
            ("providers", TEXTS_BY_NAME),
            ("target", TEXTS),
            ("compiler", TEXTS),
            (
                "version",
                Ignored(&[], "versions are preferred package by package"),
            ),
        ],
    )],
    &package![
        ("version", TEXTS),
        ("externals", List(&EXTERNAL)),
        (
            "providers",
            Ignored(
                &[],
                "providers are preferred under `all`, or with `require`",
            ),
        ),
    ],
);

pub(super) const COMPILERS: Shape = List(&Fields(&[(
    "compiler",
    Required(&Fields(&[
        ("spec", Required(&Text)),
        (
            "paths",
            Required(&Fields(&[
                ("cc", Text),
                ("cxx", Text),
                ("f77", Text),
                ("fc", Text),
            ])),
        ),
        ("operating_system", Text),
        ("target", Text),
        ("modules", TEXTS),
        ("flags", FLAGS),
        ("environment", ENVIRONMENT),
        ("extra_rpaths", TEXTS),
        ("implicit_rpaths", Either(&[TEXTS, Bool])),
        ("alias", Ignored(&[], "compilers are named by their spec")),
    ])),
)]));
