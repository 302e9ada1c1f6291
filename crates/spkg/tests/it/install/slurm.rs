//! Installs on a real Slurm cluster of four nodes, which each test starts for itself.

use std::collections::BTreeSet;
use std::process::Command;

use super::support::{Running, assert_has, wait_until};
use crate::harness::{Outcome, TestContext};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.ci/slurm-cluster");

/// Recipe code that notes the node which it runs on, and its job's processors.
const NOTE_NODE: &str = "self.sh('echo node $SLURMD_NODENAME >> [ROOT]/diary; echo cpus $SLURM_CPUS_PER_TASK >> [ROOT]/diary')";

struct Cluster(TestContext);

impl Cluster {
    fn start() -> Self {
        let cluster = Self(TestContext::new());
        cluster.0.shell(&format!("sh '{SCRIPT}' start cluster"));
        cluster
    }

    /// A shell command on the login node.
    fn command(&self, line: &str) -> Command {
        let mut command = self.0.program("sh");
        command.args([SCRIPT, "run", "cluster", "sh", "-c", line]);
        command
    }

    fn spawn(&self, line: &str) -> Running<'_> {
        self.0.start_command(&mut self.command(line))
    }

    #[track_caller]
    fn exits(&self, status: i32, line: &str) -> Outcome {
        let outcome = self.spawn(line).finish();
        assert_eq!(outcome.status, Some(status), "{line}\n{outcome}");
        outcome
    }

    /// The packages of the jobs in these states, oldest first.
    fn jobs(&self, states: &str) -> Vec<String> {
        let line = format!("squeue --noheader --states={states} --sort=i --format=%j");
        let names = self.exits(0, &line).stdout;
        let package = |name: &str| name.split('-').nth(1).unwrap().to_owned();
        names.lines().map(package).collect()
    }

    fn wait_for_an_empty_queue(&self) {
        wait_until("the queue", || self.jobs("PD,R,CG").is_empty());
    }

    fn nodes_used(&self) -> usize {
        BTreeSet::from_iter(self.0.noted("node")).len()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self
            .0
            .program("sh")
            .args([SCRIPT, "stop", "cluster"])
            .status();
    }
}

#[test]
#[ignore = "needs root and Slurm"]
fn a_graph_is_built_on_two_nodes_and_a_rerun_completes_a_failure() {
    let cluster = Cluster::start();
    let context = &cluster.0;
    // Each of the two takes a whole node, and waits until the other runs.
    let meet = |own, other| format!("{NOTE_NODE}\ntouch('[ROOT]/{own}')\nself.wait_for('{other}')");
    let fail = "self.sh('[ -e [ROOT]/fixed ] || { echo a.c:1: error: not yet; exit 1; }')";
    context
        .diamond()
        .package(
            "left",
            &["base"],
            &format!("{}\n{fail}", meet("left", "right")),
        )
        .package("right", &["base"], &meet("right", "left"))
        .configure(
            "slurm",
            "slurm:\n  cpus: 1\n  packages:\n    left: {cpus: 2}\n    right: {cpus: 2}\n",
        );

    let failed = cluster.exits(1, "spkg install --slurm top").stderr;
    let parts = [
        "cannot install left@1.0",
        "failed on node",
        "a.c:1: error: not yet",
        "job.log",
        "Skipped top@1.0",
    ];
    assert_has(&failed, &parts);
    assert_eq!(cluster.nodes_used(), 2);
    assert_eq!(context.noted("cpus"), ["2", "2"]);
    assert_eq!(context.installed(), ["base", "right"]);
    assert_eq!(cluster.jobs("CANCELLED"), ["top"]);

    context.write("fixed", "");
    cluster.exits(0, "spkg install --slurm top");
    assert_eq!(cluster.jobs("all")[4..], ["left", "top"]);
    assert_eq!(context.installed(), ["base", "left", "right", "top"]);
    assert_eq!(context.ok("find -x --format {name}"), "top\n");
}

#[test]
#[ignore = "needs root and Slurm"]
fn detached_jobs_need_no_network_and_are_reported_later() {
    let cluster = Cluster::start();
    let context = &cluster.0;
    let directives = "version('1.0', sha256='[SUM]')\ndepends_on('base')";
    context.package_from_archive("hello", "hello\n", directives);
    context.package("base", &[], "self.wait_for('go')");
    cluster.exits(0, "spkg install --slurm --detach hello");
    context.shell("rm -r upstream");
    context.ok("clean --downloads");
    context.wait_for_start("base");
    assert_has(
        &cluster.exits(0, "spkg jobs").stdout,
        &["running on node", "pending"],
    );

    // The same command takes the jobs over.
    cluster.exits(0, "spkg install --slurm --detach hello");
    context.write("go", "");
    cluster.wait_for_an_empty_queue();
    assert_eq!(cluster.jobs("all"), ["base", "hello"]);
    let report = cluster.exits(0, "spkg jobs").stdout;
    assert_eq!(report.matches("installed").count(), 2, "{report}");
    assert_eq!(
        context.read(context.location("hello").join("greeting")),
        "hello\n"
    );
}

#[test]
#[ignore = "needs root and Slurm"]
fn a_cancelled_job_is_reported_and_ctrl_c_cancels_all() {
    let cluster = Cluster::start();
    let context = &cluster.0;
    context
        .diamond()
        .package("base", &[], "self.wait_for('never')");
    let following = cluster.spawn("spkg install --slurm left");
    following.wait_for_message("is running on");
    context.wait_for_start("base");
    cluster.exits(0, "scancel --state=RUNNING --user=root");
    let outcome = following.finish();
    assert_eq!(outcome.status, Some(1));
    assert_has(
        &outcome.stderr,
        &["was cancelled", "job.log", "Skipped left"],
    );
    cluster.wait_for_an_empty_queue();

    let following = cluster.spawn("echo $$ > pid; exec spkg install --slurm top");
    following.wait_for_message("is running on");
    cluster.exits(0, "kill -INT $(cat pid)");
    assert_eq!(following.finish().status, Some(130));
    cluster.wait_for_an_empty_queue();
    assert_eq!(cluster.jobs("CANCELLED").len(), 2 + 4);
    assert!(context.installed().is_empty());
}

#[test]
#[ignore = "needs root and Slurm"]
fn limits_on_submitted_jobs_are_respected() {
    let cluster = Cluster::start();
    let context = &cluster.0;
    context
        .diamond()
        .package("other", &[], "")
        .package("another", &[], "");
    // A limit for each user takes Slurm's accounting database, for which this script stands in.
    let sbatch = "#!/bin/sh\n[ -z \"$(squeue -h -t PD,R)\" ] && exec /usr/bin/sbatch \"$@\"\n\
                  echo refused sbatch >> [ROOT]/diary\n\
                  echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1\n";
    context
        .write("site/sbatch", sbatch)
        .shell("chmod +x site/sbatch");
    cluster.exits(
        0,
        "PATH=$PWD/site:$PATH spkg -c slurm:max_jobs:1 install --slurm other another",
    );
    assert!(context.noted("refused").is_empty());

    context.package("base", &[], "self.wait_for('go')");
    let limited = cluster.spawn("PATH=$PWD/site:$PATH spkg install --slurm left");
    limited.wait_for_message("waiting for room in the queue");
    context.write("go", "");
    limited.succeed();

    let refusal = cluster.exits(1, "spkg -c slurm:partition:absent install --slurm top");
    assert_has(
        &refusal.stderr,
        &["Slurm refused the job", "nvalid partition"],
    );
}

#[test]
#[ignore = "needs root and Slurm"]
fn four_tasks_of_one_allocation_share_the_work() {
    let cluster = Cluster::start();
    let context = &cluster.0;
    let parts = ["one", "two", "three", "four"];
    // No part ends until all have begun, which one task could do alone with its four jobs.
    let wait = "self.sh('until [ $(grep -c ^node [ROOT]/diary) = 4 ]; do sleep 0.05; done')";
    for name in parts {
        context.package(name, &[], &format!("{NOTE_NODE}\n{wait}"));
    }
    context.package("top", &parts, "");
    cluster.exits(0, "srun -N4 spkg install -j4 top");
    assert_eq!(cluster.nodes_used(), 4);
    assert_eq!(context.noted("start").len(), 5);
}
