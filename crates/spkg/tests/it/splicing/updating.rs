//! `spkg update --splice`.

use spkg_test::assert_has;

use crate::harness::TestContext;

const LIBRARY: &str = "int release(void) { return RELEASE; }\n\
                       #ifndef LEAN\nint extra(void) { return 0; }\n#endif\n\
                       #ifndef SIZE\n#define SIZE 4\n#endif\nint table[SIZE] = {1};\n";

/// Writes the recipe of `base`. `flags` are for the releases after the first, and the last counts.
fn release(context: &TestContext, versions: &[&str], flags: &str) {
    let versions = versions.iter().map(|it| format!("version('{it}')\n"));
    let script = format!(
        "S=libbase.so.1; F=-Wl,--version-script=one.map; [ $V = 1 ] || {{ {flags}\n}}\n\
         shared $S -DRELEASE=${{V%%.*}} $F base.c\n\
         cc -c -fPIC -DRELEASE=${{V%%.*}} base.c -o $P/base.o; ar rc $P/lib/libbase.a $P/base.o; rm $P/base.o"
    );
    context.c_package("base", &versions.collect::<String>(), &script);
}

/// An installed environment. `app` reaches `base` only through `mid`. `other` prints `expression`,
/// and `linking` says how it is linked to `base`.
fn installed(expression: &str, linking: &str) -> TestContext {
    let context = TestContext::new();
    let main = |expression: &str| {
        format!(
            "#include <stdio.h>\nint release(void), extra(void), mid(void); extern int table[];\n\
             int main(void) {{ printf(\"%d\", {expression}); }}"
        )
    };
    context
        .write("src/base.c", LIBRARY)
        .write("src/one.map", "ONE { global: *; };")
        .write("src/two.map", "TWO { global: *; };")
        .write(
            "src/mid.c",
            "int release(void); int mid(void) { return release(); }",
        )
        .write("src/app.c", &main("mid()"))
        .write("src/other.c", &main(expression));
    release(&context, &["1"], ":");
    let on = |name: &str| format!("version('1')\ndepends_on('{name}')");
    context
        .c_package("mid", &on("base"), "shared libmid.so.1 mid.c -lbase")
        .c_package("app", &on("mid"), "link app.c -lmid -o $P/bin/app")
        .c_package(
            "other",
            &on("base"),
            &format!("link other.c -o $P/bin/other {linking}"),
        );
    context.write("e/spack.yaml", "spack: {specs: [app, other]}\n");
    context.ok("-e e install");
    context.take_builds();
    context
}

/// Updates `base` to release 2, and gives the plan. Both programs must then use that release.
fn update(context: &TestContext, flags: &str) -> String {
    release(context, &["2", "1"], flags);
    let plan = context.ok("-e e update --splice base");
    assert_eq!(from_view(context), "22", "{plan}");
    plan
}

fn from_view(context: &TestContext) -> String {
    context.shell("cd e/.spack-env/view/bin; ./app; ./other")
}

#[test]
fn dependents_are_rewired_and_the_old_prefixes_stay_as_they_were() {
    let context = installed("release()", "-lbase");
    context.shell("find store/*/*-1-* -type f | xargs sha256sum > sums");
    release(&context, &["2", "1"], "F=\"$F -DLEAN -DSIZE=8\"");
    let before = context.read("e/spack.lock");
    assert_has(
        &context.ok("-e e update --splice -n base"),
        &["check    app@1"],
    );
    assert_eq!(context.read("e/spack.lock"), before);
    assert_eq!(context.take_builds(), "");

    let plan = update(&context, "F=\"$F -DLEAN -DSIZE=8\"");
    let lines = "rewire   app@1\nupdate   base@1 -> base@2\nrewire   mid@1\nrewire   other@1\n";
    assert_has(&plan, &[lines]);
    assert_eq!(context.take_builds(), "base");
    context.shell("sha256sum --check --quiet sums");
    context.ok("-e e concretize --check");
    assert_eq!(context.ok("-e e update --splice base"), "");

    context.ok("-e e env rollback");
    assert_eq!(from_view(&context), "11");
}

#[test]
fn a_copy_is_rewired_again_after_its_original_is_gone() {
    let context = installed("release()", "-lbase");
    update(&context, ":");
    context.ok("uninstall -y --dependents base@1");
    release(&context, &["3", "2", "1"], ":");
    context.ok("-e e update --splice base");
    assert_eq!(context.take_builds(), "base base");
    assert_eq!(from_view(&context), "33");
}

#[test]
fn a_plain_update_keeps_a_splice_until_something_below_it_changes() {
    let context = installed("release()", "-lbase");
    update(&context, ":");
    context.take_builds();
    let plan = context.ok("-e e update other");
    assert!(!plan.contains("base@") && !plan.contains("mid@"), "{plan}");
    context.ok("-e e install");
    assert_eq!(context.take_builds(), "other");
    assert_eq!(from_view(&context), "22");
}

#[test]
fn only_the_user_of_a_dropped_symbol_is_rebuilt() {
    let expression = "release()\n#ifndef LEAN\n+ extra()\n#endif\n";
    let context = installed(expression, "-lbase $(cat flags 2>/dev/null)");
    context.write("src/flags", "-DLEAN");
    let plan = update(&context, "F=\"$F -DLEAN\"");
    let reason = "rebuild  other@1 (bin/other uses `extra@ONE`, which the new base lacks)";
    assert_has(&plan, &[reason, "rewire   mid@1"]);
    assert_eq!(context.take_builds(), "base other");
}

#[test]
fn the_user_of_a_datum_whose_size_changed_is_rebuilt() {
    for linking in ["-lbase", "-lbase -fno-PIC -no-pie"] {
        let context = installed("release() * table[0]", linking);
        let plan = update(&context, "F=\"$F -DSIZE=8\"");
        assert_has(&plan, &["`table@ONE`, which had 16 bytes and now has 32"]);
        assert_eq!(context.take_builds(), "base other");
    }
}

#[test]
fn a_new_soname_or_symbol_version_rebuilds_the_direct_users_and_rewires_those_above() {
    for (flags, reason) in [
        ("S=libbase.so.2", "lib/libmid.so.1 needs libbase.so.1"),
        ("F=-Wl,--version-script=two.map", "uses `release@ONE`"),
    ] {
        let context = installed("release()", "-lbase");
        assert_has(&update(&context, flags), &[reason, "rewire   app@1"]);
        assert_eq!(context.take_builds(), "base mid other");
    }
}

#[test]
fn a_dependent_with_a_static_copy_is_rebuilt_even_if_it_is_stripped() {
    for (linking, reason) in [
        ("-l:libbase.a", "holds its own copy of base's"),
        ("-l:libbase.a -s", "is stripped, so it may hold a copy"),
    ] {
        let context = installed("release()", linking);
        assert_has(&update(&context, ":"), &[reason]);
        assert_eq!(context.take_builds(), "base other");
    }
}

#[test]
fn a_dependent_that_names_a_file_which_is_gone_is_rebuilt() {
    let context = installed("release()", "-lbase");
    context.shell(
        "for p in store/*/base-1-*; do touch $p/lib/old; echo $PWD/$p/lib/old; done > named",
    );
    context.shell("cp named store/*/other-1-*/");
    assert_has(
        &update(&context, ":"),
        &["named names lib/old, which is gone"],
    );
}
