//! Jobs on several clusters. Scripts stand in for Slurm, whose clusters need an accounting database.

use crate::harness::TestContext;

/// Every cluster numbers its jobs from 1, and keeps them pending in a file of its name.
const SLURM: &str = r#"#!/bin/sh
cluster=$SLURM_CLUSTERS
for word; do case $word in
    --clusters=*) cluster=${word#*=};;
    --job-name=*) name=${word#*=};;
    --dependency=*) after=${word#*=};;
esac; done
cluster=${cluster##*,}
queue=[ROOT]/queue-${cluster:-local}
touch $queue
case ${0##*/} in
    sbatch) id=$(($(wc -l <$queue) + 1)); echo "$id|PENDING||$after|$name" >>$queue; echo "$id${cluster:+;$cluster}";;
    squeue) cat $queue; [ ! -e [ROOT]/finish ] || sed -i s/PENDING/COMPLETED/ $queue;;
    scancel) for id; do sed -i "s/^$id|PENDING/$id|CANCELLED/" $queue; done;;
esac
"#;

fn site(settings: &str) -> TestContext {
    let context = TestContext::new();
    for program in ["sbatch", "squeue", "scancel", "sacct"] {
        context.write_program(&format!("slurm/{program}"), SLURM);
    }
    context
        .package("base", &[], "pass")
        .package("top", &["base"], "pass");
    context.configure("slurm", settings);
    let path = format!("{}:{}", context.path("slurm").display(), env!("PATH"));
    context.with_variable("PATH", &path)
}

#[test]
fn jobs_are_followed_and_cancelled_where_they_were_sent() {
    let context = site("slurm: {options: ['--clusters=east,west']}");
    let others = "1|PENDING||None|mine\n2|PENDING||None|mine too\n";
    context.write("queue-local", others);
    context.ok("install --slurm --detach top");
    assert!(
        context
            .read("queue-west")
            .contains("2|PENDING||afterok:1|spkg-top")
    );
    assert_eq!(context.ok("jobs --cancel").matches("pending").count(), 2);
    assert_eq!(context.read("queue-west").matches("CANCELLED").count(), 2);
    assert_eq!(context.read("queue-local"), others);
}

#[test]
fn a_job_on_another_cluster_is_awaited_without_a_dependency() {
    let context = site("slurm: {packages: {base: {options: [-M, x, --clusters=west]}}}");
    context
        .write("finish", "")
        .ok("install --slurm --detach top");
    assert!(
        context
            .read("queue-west")
            .starts_with("1|COMPLETED|||spkg-base")
    );
    assert!(
        context
            .read("queue-local")
            .starts_with("1|PENDING|||spkg-top")
    );
}

#[test]
fn settings_reach_a_job_without_being_among_its_arguments() {
    let context = site("slurm: {}");
    let store = format!(
        "config:install_tree:root:{}",
        context.path("other").display()
    );
    let mirror = "mirrors:private:https://me:made-up@127.0.0.1:1/x?token=made-up";
    context.ok(&format!(
        "-c {store} -c {mirror} install --slurm --detach --no-cache base"
    ));
    let jobs = "other/.spack-db/spkg-slurm-*";
    context.shell(&format!("! grep -e made-up -e config: {jobs}/*/job.sh"));
    context.shell(&format!("[ $(stat -c %a {jobs}) = 700 ]"));
    context.shell(&format!("SLURM_CPUS_ON_NODE=1 sh {jobs}/*/job.sh"));
    assert_eq!(
        context.ok(&format!("-c {store} find --format {{name}}")),
        "base\n"
    );
}
