//! The sections that say how other systems build an environment.

use super::Shape::{
    self, Any, Bool, Count, Either, Fields, Ignored, List, Loose, Open, Required, Text, Word,
};
use super::common::{TEXT_BY_NAME, TEXTS};

/// Every attribute goes into the pipeline, and GitLab judges it.
const JOB: Shape = Open(&[], &Any);

const CASE: Shape = Fields(&[
    ("match", Required(&TEXTS)),
    ("build-job", JOB),
    ("build-job-remove", JOB),
]);

const SERVICE: Shape = Loose(&[
    ("endpoint", Required(&Text)),
    ("name", Text),
    ("header", TEXT_BY_NAME),
    ("allow", TEXTS),
    ("require", TEXTS),
    ("ignore", TEXTS),
    ("timeout", Count(0)),
    (
        "verify_ssl",
        Ignored(&["true"], "`config:verify_ssl` decides that"),
    ),
]);

const RULE: Shape = Fields(&[
    ("any-job", JOB),
    ("any-job-remove", JOB),
    ("build-job", JOB),
    ("build-job-remove", JOB),
    ("cleanup-job", JOB),
    ("cleanup-job-remove", JOB),
    ("copy-job", JOB),
    ("copy-job-remove", JOB),
    ("noop-job", JOB),
    ("noop-job-remove", JOB),
    ("reindex-job", JOB),
    ("reindex-job-remove", JOB),
    ("signing-job", JOB),
    ("signing-job-remove", JOB),
    ("submapping", List(&CASE)),
    ("match_behavior", Word(&["first", "merge"])),
    ("dynamic-mapping", SERVICE),
]);

pub(super) const CI: Shape = Loose(&[
    ("target", Word(&["gitlab"])),
    ("pipeline-gen", List(&RULE)),
    ("rebuild-index", Bool),
    ("broken-specs-url", Text),
    ("broken-tests-packages", TEXTS),
]);

/// The build group is part of the names of a pipeline's jobs.
pub(super) const CDASH: Shape = Loose(&[
    ("build-group", Text),
    ("url", Ignored(&[], "spkg does not report to CDash")),
    ("project", Text),
    ("site", Text),
]);

pub(super) const CONTAINER: Shape = Fields(&[
    ("format", Word(&["docker", "singularity", "apptainer"])),
    (
        "images",
        Fields(&[
            ("os", Text),
            ("spack", Either(&[Text, Open(&[], &Any)])),
            ("build", Text),
            ("final", Text),
        ]),
    ),
    ("strip", Bool),
    (
        "os_packages",
        Fields(&[
            (
                "command",
                Word(&["apt", "dnf", "yum", "yum_amazon", "zypper", "apk"]),
            ),
            ("update", Bool),
            ("build", TEXTS),
            ("final", TEXTS),
        ]),
    ),
    ("labels", TEXT_BY_NAME),
    ("template", Text),
    (
        "singularity",
        Fields(&[
            ("runscript", Text),
            ("startscript", Text),
            ("test", Text),
            ("help", Text),
        ]),
    ),
    ("docker", Fields(&[])),
    (
        "depfile",
        Ignored(
            &["true", "false"],
            "spkg always builds packages side by side",
        ),
    ),
]);
