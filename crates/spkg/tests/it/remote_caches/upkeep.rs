//! Checking, copying, pruning and converting caches in folders.

use serde_json::Value;
use spkg_cache::{Cache, Mirror, Publisher};
use spkg_test::assert_has;

use super::{assert_installs_elsewhere, built};
use crate::caches::{archive, manifest};
use crate::harness::TestContext;

fn pushed() -> TestContext {
    let context = built();
    context.ok("mirror add site [ROOT]/cache");
    context.ok("buildcache push --update-index site hello");
    context
}

fn files(context: &TestContext) -> String {
    context.shell("cd cache; find . -type f | sort")
}

#[test]
fn check_and_check_index_say_what_is_missing() {
    let context = pushed();
    context.ok("buildcache check hello greet");
    context.ok("buildcache download -s hello -p saved");
    assert_eq!(context.path("saved").read_dir().unwrap().count(), 2);
    fs_err::remove_file(context.path("cache").join(archive(&context, "greet"))).unwrap();
    fs_err::remove_file(manifest(&context, "helper")).unwrap();
    context.fails("buildcache check -o lacks.json hello greet helper");
    let report: Value = serde_json::from_str(&context.read("lacks.json")).unwrap();
    let entry = report.as_object().unwrap().values().next().unwrap();
    assert_eq!(entry["rebuildSpecs"].as_array().unwrap().len(), 2);
    assert_eq!(
        context.ok("buildcache check-index site --verify all"),
        "Index exists\nUnindexed specs: 0\nMissing specs: 1\nMissing blobs: 1\n"
    );
    assert_has(
        &context.fails("buildcache download -s greet -p saved"),
        &["no binary cache has"],
    );
    assert_has(
        &context.run("buildcache prune site").stderr,
        &["Removed 1 spec and 1 blob"],
    );
}

#[test]
fn prune_removes_only_what_is_unwanted_or_long_abandoned() {
    let context = pushed();
    let blob = |digit: &str| {
        format!(
            "cache/blobs/sha256/{}/{}",
            digit.repeat(2),
            digit.repeat(64)
        )
    };
    let foreign = "cache/blobs/sha256/notes.txt";
    for file in [&blob("a"), &blob("b"), foreign] {
        context.write(file, "");
    }
    context.shell(&format!("touch -d '3 days ago' {} {foreign}", blob("a")));
    context.recipe(
        "late",
        "has_code = False\nversion('1')\ndef install(self, spec, prefix):\n    touch(prefix.x)",
    );
    context.ok("install late");
    context.ok("buildcache push site late");
    for (list, reason) in [("\n", "lists no hash"), ("abcdefg\n", "keep:1")] {
        context.write("keep", list);
        assert_has(&context.fails("buildcache prune -k keep site"), &[reason]);
    }
    let hashes = context
        .ok("find --format /{hash} greet hello")
        .replace('\n', "\t\r\n");
    context.write("keep", &format!("\u{feff}{}", hashes.trim_end()));

    let before = files(&context);
    let planned = context.ok("buildcache prune --dry-run -k keep site");
    assert_eq!(files(&context), before);
    let outcome = context.run("buildcache prune -k keep site");
    assert_eq!(outcome.stdout, planned);
    assert_has(
        &outcome.stderr,
        &["Removed 1 spec and 3 blobs", "Kept 1 spec"],
    );
    assert_has(&planned, &["/helper-1.0-", &"a".repeat(64)]);
    assert!(context.path(blob("b")).exists() && context.path(foreign).exists());
    assert!(!context.ok("buildcache list").contains("helper"));
    assert_installs_elsewhere(&context);

    context.write(manifest(&context, "greet"), "damaged");
    assert_has(&context.fails("buildcache prune site"), &["not a manifest"]);
}

#[test]
fn prune_keeps_the_blobs_of_manifests_that_it_cannot_reach() {
    let context = pushed();
    context.shell("find cache -type f -exec touch -d '3 days ago' {} +");
    let blobs = || context.shell("find cache/blobs -type f | sort");
    context.ok("buildcache prune site");
    let before = blobs();
    for folder in ["cache/v3/manifests/spec", "cache/v3/manifests"] {
        context.shell(&format!("mv {folder} away; ln -s $PWD/away {folder}"));
        context.ok("buildcache prune site");
        context.shell("mv away further");
        context.run("buildcache prune site");
        context.shell(&format!("rm {folder}; mv further {folder}"));
        assert_eq!(blobs(), before);
    }
}

#[test]
fn what_is_pushed_after_prune_has_made_its_plan_stays() {
    let context = pushed();
    context.shell("find cache -type f -exec touch -d '3 days ago' {} +");
    let mirror = Mirror {
        url: spkg_fetch::address::file_url(&context.path("cache")),
        ..Mirror::default()
    };
    let publisher = Publisher::new(Cache::open(mirror, Default::default()), None).unwrap();
    let plan = publisher
        .cache()
        .plan_pruning(Some(&Default::default()))
        .unwrap();
    context.ok("buildcache push -f --without-build-dependencies site hello");
    assert_eq!(publisher.prune(plan).unwrap().entries.len(), 1);
    assert_installs_elsewhere(&context);
}

#[test]
fn sync_keeps_signatures_and_obeys_redistribute() {
    let context = pushed();
    context.write("env/spack.yaml", "spack: {specs: [hello]}");
    context.ok("-e env install");
    context.shell("echo '    redistribute(binary=False)' >> repo/spack_repo/builtin/packages/helper/package.py");
    let synced = context.run("-e env buildcache sync site ./copy").stderr;
    assert_has(&synced, &["need `--private`", "Copied 2 specs"]);
    let synced = context
        .run("-e env buildcache sync --private site ./copy")
        .stderr;
    assert_has(&synced, &["Copied 1 spec; the destination had 2"]);
    context.ok("mirror set-url site [ROOT]/copy");
    context.ok("buildcache update-index site");
    assert_installs_elsewhere(&context);
}

#[test]
fn a_view_can_be_appended_to() {
    let context = pushed();
    for (name, options, count) in [
        ("greet", "", 1),
        ("helper", "--append -y", 2),
        ("helper", "", 1),
    ] {
        context.write(
            format!("{name}/spack.yaml"),
            &format!("spack: {{specs: [{name}]}}"),
        );
        context.ok(&format!("-e {name} concretize"));
        let indexed = context.run(&format!(
            "buildcache update-index {options} --name v site {name}"
        ));
        assert_has(&indexed.stderr, &[&format!("lists {count} spec")]);
    }
}

#[test]
fn spec_files_are_saved_and_an_old_cache_is_converted() {
    let context = pushed();
    context.ok("buildcache save-specfile --root-spec hello -s 'hello greet' --specfile-dir specs");
    assert_eq!(context.shell("ls specs"), "greet.json\nhello.json\n");
    for name in ["hello", "greet"] {
        let (hash, blob) = (
            context.ok(&format!("find --format {{hash}} {name}")),
            archive(&context, name),
        );
        let stem = format!("linux-os-cpu-gcc-12-{name}-1.0-{}", hash.trim());
        let mut document: Value =
            serde_json::from_str(&context.read(format!("specs/{name}.json"))).unwrap();
        document["buildcache_layout_version"] = 2.into();
        document["binary_cache_checksum"]["hash"] = blob.rsplit('/').next().into();
        context.write(
            format!("old/build_cache/{stem}.spec.json"),
            &document.to_string(),
        );
        context.shell(&format!(
            "mkdir -p old/build_cache/a/b; cp cache/{blob} old/build_cache/a/b/{stem}.spack"
        ));
    }
    context.write("old/build_cache/notes", "");
    context.ok("mirror set --unsigned --url [ROOT]/old site");
    assert_has(
        &context.fails("buildcache migrate -dy site"),
        &["not signed"],
    );
    context.ok("buildcache migrate -udy site");
    assert_eq!(
        context.shell("find old/build_cache -type f"),
        "old/build_cache/notes\n"
    );
    assert_installs_elsewhere(&context);
}
