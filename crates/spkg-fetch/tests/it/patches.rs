use std::fs;
use std::os::unix::fs::PermissionsExt;

use spkg_fetch::{PatchError, apply_patch};

use crate::support::{Site, read};

const LETTERS: &str = "a\nb\nc\nd\ne\nf\ng\n";
const HUNK: &str = "@@ -1,7 +1,7 @@\n a\n b\n c\n-d\n+D\n e\n f\n g\n";

/// The content of the file `f` after the patch.
fn patched(content: &str, patch: &str) -> Result<String, PatchError> {
    let site = Site::new();
    let file = site.write("f", content);
    apply_patch(patch.as_bytes(), &site.path(""), 1, false).map(|()| read(file))
}

fn unified() -> String {
    format!("--- a/f.orig\t2020-01-01\n+++ b/f\n{HUNK}")
}

#[test]
fn patches_apply_as_people_save_them() {
    let mail = format!(
        "From 123 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] x\n\n---\n f | 2 +-\n\ndiff --git a/f b/f\n\
         index 1..2 100644\n--- a/f\n+++ b/f\n{HUNK}-- \n2.40.0\n"
    );
    let context = "*** a/f\n--- b/f\n***************\n*** 3,5 ****\n  c\n! d\n  e\n--- 3,5 ----\n  c\n! D\n  e\n";
    let indented: String = unified()
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    let variants = [
        unified(),
        mail,
        context.into(),
        indented,
        unified().replace('\n', "\r\n"),
        format!("\u{feff}{}", unified().trim_end()),
    ];
    for patch in variants {
        assert_eq!(
            patched(LETTERS, &patch).unwrap(),
            LETTERS.replace('d', "D"),
            "{patch}"
        );
    }
    let dos = LETTERS.replace('\n', "\r\n");
    assert_eq!(patched(&dos, &unified()).unwrap(), dos.replace('d', "D"));
}

#[test]
fn hunks_are_found_at_an_offset_and_with_fuzz() {
    for content in ["x\ny\na\nb\nc\nd\ne\nf\ng\nz\n", "1\n2\nc\nd\ne\n3\n4\n"] {
        assert_eq!(
            patched(content, &unified()).unwrap(),
            content.replace('d', "D")
        );
    }
    assert!(matches!(
        patched("a\nb\nC\nd\ne\nf\ng\n", &unified()),
        Err(PatchError::Mismatch { line: 3, .. })
    ));
}

#[test]
fn final_newlines_come_and_go() {
    let mark = "\\ No newline at end of file\n";
    assert_eq!(
        patched(
            "a",
            &format!("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n{mark}+a\n")
        )
        .unwrap(),
        "a\n"
    );
    assert_eq!(
        patched(
            "a\n",
            &format!("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+a\n{mark}")
        )
        .unwrap(),
        "a"
    );
}

#[test]
fn a_patch_is_not_applied_twice_but_can_be_reversed() {
    let site = Site::new();
    let file = site.write("f", LETTERS.replace('d', "D"));
    let apply = |reverse| apply_patch(unified().as_bytes(), &site.path(""), 1, reverse);
    assert!(matches!(
        apply(false),
        Err(PatchError::AlreadyApplied { .. })
    ));
    apply(true).unwrap();
    assert_eq!(read(file), LETTERS);
}

#[test]
fn git_diffs_create_remove_rename_and_change_modes() {
    let site = Site::new();
    for name in ["old", "gone/file", "run me"] {
        site.write(name, "a\n");
    }
    let patch = "diff --git a/old b/sub/new\nsimilarity index 100%\nrename from old\nrename to sub/new\n\
        diff --git a/run me b/run me\nold mode 100644\nnew mode 100755\n\
        diff --git a/empty b/empty\nnew file mode 100644\nindex 0000000..e69de29\n\
        diff --git a/gone/file b/gone/file\ndeleted file mode 100644\n--- a/gone/file\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n\
        diff --git a/link b/link\nnew file mode 120000\n--- /dev/null\n+++ b/link\n@@ -0,0 +1 @@\n+sub/new\n\\ No newline\n\
        --- /dev/null\n+++ \"b/caf\\303\\251\"\n@@ -0,0 +1 @@\n+b\n";
    apply_patch(patch.as_bytes(), &site.path(""), 1, false).unwrap();
    assert_eq!(
        ["link", "empty", "café"].map(|name| read(site.path(name))),
        ["a\n", "", "b\n"]
    );
    assert!(!site.path("old").exists() && !site.path("gone").exists());
    assert_eq!(
        fs::metadata(site.path("run me"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o755
    );
}

#[test]
fn a_new_file_with_two_names_goes_where_its_folder_exists() {
    let site = Site::new();
    site.write("tools/tests/old", "");
    let patch = "diff --git a/tools/tests/new b/tools/tests/new\n--- /dev/null\n+++ b/tests/new\n@@ -0,0 +1 @@\n+a\n";
    apply_patch(patch.as_bytes(), &site.path(""), 1, false).unwrap();
    assert_eq!(read(site.path("tools/tests/new")), "a\n");
}

#[test]
fn a_failing_patch_changes_nothing() {
    let site = Site::new();
    let file = site.write("f", LETTERS);
    let patch = format!("{}--- a/other\n+++ b/other\n{HUNK}", unified());
    let error = apply_patch(patch.as_bytes(), &site.path(""), 1, false).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("line 14: there is no file `other`"),
        "{error}"
    );
    assert_eq!(read(file), LETTERS);
}

#[test]
fn a_patch_cannot_leave_its_folder() {
    let site = Site::new();
    site.write("source/f", "");
    std::os::unix::fs::symlink("..", site.path("source/door")).unwrap();
    for name in ["../new", "door/new", site.path("new").to_str().unwrap()] {
        let patch = format!("--- /dev/null\n+++ {name}\n@@ -0,0 +1 @@\n+harm\n");
        assert!(
            apply_patch(patch.as_bytes(), &site.path("source"), 0, false).is_err(),
            "{name}"
        );
    }
    assert!(!site.path("new").exists());
}

#[test]
fn damaged_patches_are_refused() {
    assert!(matches!(
        patched(LETTERS, "<html>Not found</html>\n"),
        Err(PatchError::NoDiff)
    ));
    assert!(matches!(
        patched(LETTERS, &unified().replace("-d", "d")),
        Err(PatchError::Malformed(7))
    ));
    assert!(matches!(
        patched(LETTERS, "diff --git a/f b/f\nGIT binary patch\n"),
        Err(PatchError::Binary(2))
    ));
}

#[test]
fn two_hunks_with_one_context_do_not_land_in_one_place() {
    let hunk = |at, new| format!("@@ -{at},6 +{at},7 @@\n a\n b\n c\n+{new}\n d\n e\n f\n");
    let patch = format!("--- a/f\n+++ b/f\n{}{}", hunk(1, 1), hunk(8, 2));
    assert_eq!(
        patched("a\nb\nc\nd\ne\nf\n-\nX\nb\nc\nd\ne\nf\n", &patch).unwrap(),
        "a\nb\nc\n1\nd\ne\nf\n-\nX\nb\nc\n2\nd\ne\nf\n"
    );
}
