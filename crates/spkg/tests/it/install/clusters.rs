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
