//! The distributions that an image can be built on.

/// How a distribution installs its own packages.
pub(super) struct Manager {
    pub(super) update: &'static str,
    pub(super) install: &'static str,
    pub(super) clean: &'static str,
    /// What builds need, beside [`TOOLS`].
    pub(super) tools: &'static str,
}

/// What builds need that has the same name everywhere.
pub(super) const TOOLS: &str =
    "bash binutils ca-certificates file findutils gcc git make patch tar";

const APT: Manager = Manager {
    update: "apt-get update",
    install: "DEBIAN_FRONTEND=noninteractive apt-get install --yes",
    clean: "rm -rf /var/lib/apt/lists/*",
    tools: "g++ gfortran libc6-dev python3",
};
const DNF: Manager = Manager {
    update: "dnf makecache",
    install: "dnf install -y",
    clean: "dnf clean all",
    tools: "gcc-c++ gcc-gfortran python3",
};
/// Release 9 of Red Hat's Linux and its rebuilds. Packages of their users often come from EPEL.
const DNF_9: Manager = Manager {
    update: "dnf install -y epel-release && dnf makecache",
    ..DNF
};
/// In release 8, `python3` is too old to run recipes.
const DNF_8: Manager = Manager {
    tools: "gcc-c++ gcc-gfortran python3.11",
    ..DNF_9
};
const YUM: Manager = Manager {
    update: "yum makecache",
    install: "yum install -y",
    clean: "yum clean all",
    ..DNF
};
const ZYPPER: Manager = Manager {
    update: "zypper --non-interactive refresh",
    install: "zypper --non-interactive install",
    clean: "zypper clean --all",
    tools: "gcc-c++ gcc-fortran python311",
};
const APK: Manager = Manager {
    update: "apk update",
    install: "apk add",
    clean: "rm -rf /var/cache/apk/*",
    tools: "",
};

/// Each value of `images:os`, with the registry that has its image unless Docker's does.
/// All have the glibc and the Python that spkg needs.
const SYSTEMS: [(&str, &str, &Manager); 14] = [
    ("almalinux:8", "", &DNF_8),
    ("almalinux:9", "", &DNF_9),
    ("amazonlinux:2023", "", &DNF),
    ("centos:stream9", "quay.io/centos/", &DNF_9),
    ("debian:12", "", &APT),
    ("debian:13", "", &APT),
    ("fedora:39", "", &DNF),
    ("fedora:40", "", &DNF),
    ("opensuse/leap:15", "", &ZYPPER),
    ("rockylinux:8", "", &DNF_8),
    ("rockylinux:9", "", &DNF_9),
    (
        "ubuntu:20.04",
        "",
        &Manager {
            tools: "g++ gfortran libc6-dev python3.9",
            ..APT
        },
    ),
    ("ubuntu:22.04", "", &APT),
    ("ubuntu:24.04", "", &APT),
];

/// The values that `container:images:os` can have.
pub fn systems() -> impl Iterator<Item = &'static str> {
    SYSTEMS.iter().map(|(name, ..)| *name)
}

/// The image and the package manager of a system.
pub(super) fn named(name: &str) -> Option<(String, &'static Manager)> {
    let (_, registry, manager) = SYSTEMS.iter().find(|it| it.0 == name)?;
    Some((format!("{registry}{name}"), *manager))
}

/// The package manager for a value of `os_packages:command`.
pub(super) fn manager(command: &str) -> &'static Manager {
    match command {
        "apt" => &APT,
        "apk" => &APK,
        "dnf" => &DNF,
        "zypper" => &ZYPPER,
        _ => &YUM,
    }
}
