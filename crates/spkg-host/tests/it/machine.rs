use spkg_host::{detect_host, os_name};
use spkg_spec::Hinted;

#[test]
fn systems_have_spacks_names() {
    for (release, name) in [
        ("ID=debian\nVERSION_ID=\"12\"", "debian12"),
        (
            "ID_LIKE=debian\nVERSION_ID=\"22.04\"\nID=ubuntu",
            "ubuntu22.04",
        ),
        ("ID=\"rocky\"\nVERSION_ID=\"9.4\"", "rocky9"),
        ("ID=\"opensuse-leap\"\nVERSION_ID=\"15.6\"", "opensuse15"),
        ("ID=\"sle_hpc\"\nVERSION_ID=\"15.5\"", "sle_hpc15"),
        ("ID='ol'\r\nVERSION_ID='8.9'\r\n", "oracle8"),
        ("", "unknown"),
    ] {
        assert_eq!(os_name(release), name);
    }
}

#[test]
fn the_detected_target_is_known() {
    assert!(detect_host(None).unwrap().target.is_known());
}

#[test]
fn a_replacement_is_checked() {
    let other = "linux-rhel9-neoverse_v2";
    assert_eq!(detect_host(Some(other)).unwrap().to_string(), other);
    let error = |text| detect_host(Some(text)).unwrap_err();
    assert!(
        error("linux-zen4")
            .to_string()
            .contains("platform-os-target")
    );
    assert_eq!(
        error("linux-rhel9-skylake_avx521").hints(),
        ["did you mean `skylake_avx512`?"]
    );
}
