//! The file of a GitLab child pipeline. Its jobs and variables have the names that Spack gives them.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use spkg_shell::Shell;
use spkg_spec::{ConcreteSpec, Spec};
use spkg_yaml::{Entry, Node};

use crate::attributes::{lay_over, take_out};
use crate::{Job, Rules};

/// The first line of every pipeline's file.
pub const HEADER: &str = "# Written by `spkg ci generate`.";

/// Runners with these tags may hold signing keys, so only the kind of pipeline can ask for one.
const RESERVED_TAGS: [&str; 3] = ["public", "protected", "notary"];
const LONGEST_NAME: usize = 255;
const WAITING_JOB: &str = "wait-for-build-jobs";

/// The failures after which a build is tried again. GitLab knows one more, a timeout of the job.
const BUILD_RETRIES: &str = "unknown_failure script_failure api_failure stuck_or_timeout_failure \
    runner_system_failure runner_unsupported stale_schedule archived_failure unmet_prerequisites \
    scheduler_failure data_integrity_failure";

/// Why a pipeline runs, where a project tells its pipelines apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    CopyOnly,
    ProtectedBranch,
    PullRequest,
}

impl Kind {
    /// Takes `PULL_REQUEST` as well as `spack_pull_request`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix("spack_").unwrap_or(text);
        let mut all = [Self::CopyOnly, Self::ProtectedBranch, Self::PullRequest].into_iter();
        all.find(|kind| kind.name().eq_ignore_ascii_case(text))
    }

    fn name(self) -> &'static str {
        match self {
            Self::CopyOnly => "COPY_ONLY",
            Self::ProtectedBranch => "PROTECTED_BRANCH",
            Self::PullRequest => "PULL_REQUEST",
        }
    }
}

/// The folder that GitLab carries from job to job, as a path from the project's checkout.
#[derive(Debug, Clone)]
pub struct Artifacts(pub String);

impl Artifacts {
    /// The name of the folder in it that has the manifest and the lockfile.
    pub const ENVIRONMENT: &str = "concrete_environment";

    fn part(&self, name: &str) -> String {
        format!("{}/{name}", self.0)
    }
}

/// All that a pipeline's file says.
pub struct Pipeline<'a> {
    pub jobs: &'a [Job],
    pub rules: &'a Rules,
    /// Says whether a spec satisfies a pattern of the rules.
    pub matches: &'a dyn Fn(&ConcreteSpec, &Spec) -> bool,
    pub is_cached: &'a dyn Fn(&ConcreteSpec) -> bool,
    pub kind: Option<Kind>,
    /// The name by which jobs call spkg.
    pub program: &'a str,
    pub artifacts: &'a Artifacts,
    /// The job that writes the file, and the id of its pipeline.
    pub generator: (&'a str, &'a str),
    /// It ends the name of each build.
    pub build_group: Option<&'a str>,
    /// The options of `buildcache update-index`, if a last job is to run that.
    pub index_options: Option<Vec<String>>,
    /// Where the destination is read and where it is written.
    pub destination: (&'a str, &'a str),
    /// The cache that a pipeline of the kind [`Kind::CopyOnly`] copies from.
    pub source: &'a str,
    /// For all jobs, beside those that follow from the fields above.
    pub variables: Vec<(String, String)>,
}

/// A job's name, stage and attributes.
type Written = (String, String, Node);

impl Pipeline<'_> {
    pub fn to_yaml(&self) -> String {
        let mut jobs: Vec<Written> = match self.kind {
            Some(Kind::CopyOnly) => vec![self.copy()],
            _ => {
                let mut builds = Vec::from_iter(self.jobs);
                builds.sort_by_key(|job| job.stage);
                builds.into_iter().map(|job| self.build(job)).collect()
            }
        };
        let mut file = BTreeMap::<String, Node>::new();
        if jobs.is_empty() {
            let mut job = self.idle();
            set(&mut job, json!({"retry": 0, "allow_failure": true}));
            file.insert("no-specs-to-rebuild".into(), self.finished(job));
        } else {
            jobs.extend(self.signing());
            jobs.extend(self.indexing().into_iter().flatten());
            let mut stages = Vec::from_iter(jobs.iter().map(|job| &job.1));
            stages.dedup();
            file.insert("stages".into(), json!(stages).into());
            file.insert("variables".into(), self.shared_variables().into());
        }
        for (name, stage, mut job) in jobs {
            set(&mut job, json!({"stage": stage}));
            file.insert(name, self.finished(job));
        }
        // Without this, GitLab would not run the child of a merge request's pipeline.
        file.insert(
            "workflow".into(),
            json!({"rules": [{"when": "always"}]}).into(),
        );
        let (names, nodes): (Vec<_>, Vec<_>) = file.into_iter().unzip();
        let file = Node::map(
            names.iter().map(String::as_str).zip(nodes),
            &Default::default(),
        );
        format!("{HEADER}\n{}\n", spkg_yaml::block_text(&file, 0))
    }

    fn build(&self, Job { spec, stage, needs }: &Job) -> Written {
        let field = |format| spec.format(format).unwrap_or_default();
        let defaults = json!({
            "script": self.script("ci rebuild"),
            "variables": {
                "SPACK_JOB_SPEC_DAG_HASH": spec.dag_hash(),
                "SPACK_JOB_SPEC_PKG_NAME": spec.name.as_str(),
                "SPACK_JOB_SPEC_PKG_VERSION": field("{version}"),
                "SPACK_JOB_SPEC_COMPILER_NAME": field("{compiler.name}"),
                "SPACK_JOB_SPEC_COMPILER_VERSION": field("{compiler.version}"),
                "SPACK_JOB_SPEC_ARCH": field("{architecture}"),
                "SPACK_JOB_SPEC_VARIANTS": field("{variants}"),
            },
        });
        let mut job = self.configured("build", defaults, Some(spec));
        if let Some(kind) = self.kind {
            let mut tags = job.get_strings("tags");
            tags.push(
                if kind == Kind::ProtectedBranch {
                    "protected"
                } else {
                    "public"
                }
                .into(),
            );
            set(&mut job, json!({"tags": tags}));
        }
        let need = |it: &usize| json!({"job": self.name(&self.jobs[*it].spec), "artifacts": false});
        let needs: Vec<_> = needs.iter().map(need).chain([self.generator()]).collect();
        let folders =
            ["logs", "reproduction", "tests", "user_data"].map(|it| self.artifacts.part(it));
        let is_needed = if (self.is_cached)(spec) {
            "False"
        } else {
            "True"
        };
        let additions = json!({
            "variables": {"SPACK_SPEC_NEEDS_REBUILD": is_needed},
            "artifacts": {"when": "always", "paths": folders},
        });
        lay_over(&mut job, &additions.into());
        set(&mut job, json!({"needs": needs, "interruptible": true}));
        let failures = Vec::from_iter(BUILD_RETRIES.split(' '));
        let mut whole = json!({"retry": {"max": 2, "when": failures}}).into();
        lay_over(&mut whole, &job);
        (self.name(spec), format!("stage-{stage}"), whole)
    }

    fn copy(&self) -> Written {
        let mut job = self.configured("copy", json!({}), None);
        if job.get("script").is_none() {
            let command = r#"buildcache sync "$SPACK_BUILDCACHE_SOURCE" buildcache-destination"#;
            set(&mut job, json!({"script": self.script(command)}));
        }
        let variables = json!({"variables": {
            "SPACK_BUILDCACHE_SOURCE": self.source,
            "SPACK_COPY_ONLY_DESTINATION": self.destination.0,
            "SPACK_BUILDCACHE_RELATIVE_KEYS_URL": "v3/manifests/key",
        }});
        lay_over(&mut job, &variables.into());
        set(
            &mut job,
            json!({"needs": [self.generator()], "dependencies": []}),
        );
        ("copy".into(), "copy".into(), job)
    }

    /// A project may sign on a runner of its own, with a script of its own.
    fn signing(&self) -> Option<Written> {
        let mut job = self.configured("signing", json!({}), None);
        if self.kind != Some(Kind::ProtectedBranch) || job.get("script").is_none() {
            return None;
        }
        let additions = json!({
            "tags": ["aws", "protected", "notary"],
            "variables": {
                "SPACK_BUILDCACHE_DESTINATION": self.destination.1,
                "SPACK_BUILDCACHE_RELATIVE_SPECS_URL": "v3/manifests/spec",
                "SPACK_BUILDCACHE_RELATIVE_KEYS_URL": "v3/manifests/key",
            },
        });
        lay_over(&mut job, &additions.into());
        let retry = json!({"max": 2, "when": ["always"]});
        set(
            &mut job,
            json!({"when": "always", "retry": retry, "interruptible": true, "dependencies": []}),
        );
        Some(("sign-pkgs".into(), "stage-sign-pkgs".into(), job))
    }

    /// A job that has `needs` no longer waits for earlier stages, so another does that for it.
    fn indexing(&self) -> Option<[Written; 2]> {
        let options = self.index_options.as_ref()?.iter();
        let options: String = options.map(|it| Shell::Sh.quote(it) + " ").collect();
        let mut waiting = self.idle();
        let script = ["echo All builds have ended."];
        set(
            &mut waiting,
            json!({"retry": 0, "when": "always", "script": script, "dependencies": []}),
        );
        let mut job = self.configured("reindex", json!({}), None);
        let failures = [
            "runner_system_failure",
            "stuck_or_timeout_failure",
            "script_failure",
        ];
        let fixed = json!({
            "script": self.script(&format!("buildcache update-index {options}buildcache-destination")),
            "when": "always",
            "retry": {"max": 2, "when": failures},
            "interruptible": true,
            "needs": [self.generator(), WAITING_JOB],
        });
        set(&mut job, fixed);
        Some([
            (WAITING_JOB.into(), "stage-wait".into(), waiting),
            ("rebuild-index".into(), "stage-rebuild-index".into(), job),
        ])
    }

    fn idle(&self) -> Node {
        self.configured(
            "noop",
            json!({"script": ["echo There is nothing to build."]}),
            None,
        )
    }

    fn configured(&self, kind: &str, defaults: Json, spec: Option<&ConcreteSpec>) -> Node {
        let mut job = defaults.into();
        self.rules
            .apply(&mut job, kind, spec.map(|spec| (spec, self.matches)));
        take_out(&mut job, &json!({"tags": RESERVED_TAGS}).into());
        job
    }

    /// A script may have lists of commands among its commands, so that they merge as a whole.
    fn finished(&self, job: Node) -> Node {
        let mut job = job.without_marks();
        let folder = Shell::Sh.quote(&self.artifacts.part(Artifacts::ENVIRONMENT));
        for key in ["before_script", "script", "after_script"] {
            if let Some(script) = job.get_mut(key).filter(|it| !it.is_null()) {
                let commands = script
                    .items()
                    .iter()
                    .flat_map(Node::items)
                    .filter_map(Node::as_str);
                *script =
                    Json::from_iter(commands.map(|it| it.replace("{env_dir}", &folder))).into();
            }
        }
        job
    }

    fn script(&self, command: &str) -> [String; 2] {
        let program = self.program;
        [
            format!(r#"eval "$({program} env activate --sh --without-view --dir {{env_dir}})""#),
            format!("{program} {command}"),
        ]
    }

    fn name(&self, spec: &ConcreteSpec) -> String {
        let name = format!("{}@{} /{}", spec.name, spec.version, spec.dag_hash());
        let group = self
            .build_group
            .map(|it| format!(" {it}"))
            .unwrap_or_default();
        name.chars()
            .chain(group.chars())
            .take(LONGEST_NAME)
            .collect()
    }

    fn generator(&self) -> Json {
        json!({"job": self.generator.0, "pipeline": self.generator.1})
    }

    fn shared_variables(&self) -> Json {
        let mut variables = json!({
            "SPACK_ARTIFACTS_ROOT": self.artifacts.0,
            "SPACK_CONCRETE_ENV_DIR": self.artifacts.part(Artifacts::ENVIRONMENT),
            "SPACK_JOB_LOG_DIR": self.artifacts.part("logs"),
            "SPACK_JOB_REPRO_DIR": self.artifacts.part("reproduction"),
            "SPACK_JOB_TEST_DIR": self.artifacts.part("tests"),
            "SPACK_PIPELINE_TYPE": self.kind.map_or("None", Kind::name),
        });
        for (name, value) in &self.variables {
            variables[name] = value.as_str().into();
        }
        variables
    }
}

/// Gives a job these attributes, whatever the rules have said.
fn set(job: &mut Node, attributes: Json) {
    if let Some(map) = job.as_map_mut() {
        for (key, node) in Node::from(attributes).entries() {
            map.insert(key.into(), Entry::new(node.clone()));
        }
    }
}
