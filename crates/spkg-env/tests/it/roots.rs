//! From `specs` to roots.

use spkg_config::Unify;
use spkg_spec::{Hinted, Spec};

use crate::folder::Folder;

#[track_caller]
fn assert_roots(body: &str, expected: &str) {
    let folder = Folder::new(body);
    let environment = folder.open();
    let roots = environment
        .groups()
        .unwrap()
        .iter()
        .flat_map(|group| &group.roots);
    let expected = expected
        .split(',')
        .map(|text| text.parse::<Spec>().unwrap().to_string());
    assert_eq!(
        roots.map(|root| root.to_string()).collect::<Vec<_>>(),
        expected.collect::<Vec<_>>()
    );
}

#[test]
fn a_matrix_is_every_combination_that_is_not_excluded() {
    assert_roots(
        "definitions:\n- apps: [a, b+x]\n- mpis: [mpich@4, openmpi%gcc]\n- compilers: [clang@15]\n\
         specs:\n- matrix:\n  - [$apps]\n  - [$^mpis]\n  - [$%compilers]\n  exclude: [b ^openmpi]",
        "a %llvm@15 ^mpich@4, a %llvm@15 ^openmpi%gcc, b+x %llvm@15 ^mpich@4",
    );
}

#[test]
fn definitions_add_up_nest_and_obey_conditions() {
    assert_roots(
        "definitions:\n- all: [$some, c]\n- some: [a]\n- {some: [no], when: \"'X' in env\"}\n\
         - some:\n  - matrix: [[b], [+x, ~x]]\n- none: [no]\n  when: False\n\
         specs: [$all, a, $none, null, {matrix: [[d], [$none]]}]",
        "a, b+x, b~x, c",
    );
}

#[test]
fn groups_come_after_what_they_need_with_their_own_configuration() {
    let body = "toolchains: {t: '%gcc'}\nspecs:\n- {group: apps, needs: [base], specs: [a %t]}\n- z\n\
        - group: base\n  explicit: false\n  matrix: [[b], ['%t']]\n  override:\n    concretizer: {unify: false}\n    toolchains: {t: '%llvm'}";
    assert_roots(body, "z, b %llvm, a %gcc");
    let folder = Folder::new(body);
    let environment = folder.open();
    let [_, base, apps] = environment.groups().unwrap() else {
        panic!("three groups")
    };
    let unify = |group| {
        environment
            .config_for(group)
            .unwrap()
            .concretizer()
            .unwrap()
            .unify
    };
    assert_eq!(
        [unify(base), unify(apps)],
        [Unify::Separately, Unify::Together]
    );
    assert!(apps.explicit && !base.explicit);
}

#[test]
fn a_list_that_makes_no_sense_is_refused_with_its_line() {
    let row = format!(
        "  - [{}]\n",
        (0..50)
            .map(|n| format!("+v{n}"))
            .collect::<Vec<_>>()
            .join(", ")
    );
    let doubling: String = (1..40)
        .map(|n| format!("- d{n}: [$d{0}, $d{0}]\n", n - 1))
        .collect();
    let cases = [
        (
            "definitions:\n- apps: [a]\nspecs: [$aps]",
            ":4: there is no definition `aps`\nhint: did you mean `apps`?",
        ),
        (
            "definitions:\n- a: [$b]\n- b: [$a]\nspecs: [$a]",
            ":4: definitions form a cycle: a -> b -> a",
        ),
        (
            "specs:\n- matrix:\n  - [a@1]\n  - ['@2']",
            ":5: the matrix cannot combine `a@1` with `@2`",
        ),
        ("specs:\n- +x", ":3: the root `+x` does not name a package"),
        (
            "specs:\n- {group: a, needs: [b]}\n- {group: b, needs: [a]}",
            ":3: the needs of these groups form a cycle: a, b",
        ),
        (
            "specs:\n- {group: a}\n- {group: a}",
            ":4: the group `a` is defined twice",
        ),
        (
            "specs:\n- {specs: [a], override: {}}",
            ":3: `override` applies only to a named `group`",
        ),
        (
            &format!("specs:\n- matrix:\n{}", row.repeat(30)),
            ":3: the matrix expands to more than 100000",
        ),
        (
            &format!("definitions:\n- d0: [a]\n{doubling}specs: [$d39]"),
            "the list expands to more than 100000",
        ),
    ];
    for (body, expected) in cases {
        let error = Folder::new(body).open().groups().unwrap_err();
        let error = format!("{error}\nhint: {}", error.hints().concat());
        assert!(error.contains(expected), "{error}");
    }
}
