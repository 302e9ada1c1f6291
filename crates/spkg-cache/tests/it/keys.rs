use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use spkg_cache::{Key, KeyError};

use crate::support::{Site, shell, spec};

#[test]
fn secret_keys_are_private_and_chosen_by_name() {
    let site = Site::new();
    let other = Key::generate("Other <other@example.invalid>", None).unwrap();
    site.keyring.add(&other).unwrap();
    let file = site.path(format!("keys/signing/{}.asc", other.fingerprint()));
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o077, 0);
    assert!(matches!(
        site.keyring.signer(None),
        Err(KeyError::SeveralSigningKeys)
    ));
    assert!(matches!(
        site.keyring.signer(Some("example")),
        Err(KeyError::Ambiguous(_))
    ));
    for pattern in ["other@", &other.fingerprint()[24..].to_lowercase()] {
        assert_eq!(
            site.keyring
                .signer(Some(pattern))
                .unwrap()
                .key()
                .fingerprint(),
            other.fingerprint()
        );
    }
}

#[test]
fn key_files_are_read_as_people_save_them() {
    let armor =
        ["One", "Two"].map(|user| Key::generate(user, None).unwrap().public_armor().unwrap());
    let text = format!("\u{feff}Our keys:\n\n{}\n{}", armor[0], armor[1]).replace('\n', "\r\n");
    let users: Vec<_> = Key::parse_all(text.as_bytes())
        .unwrap()
        .iter()
        .map(Key::user)
        .collect();
    assert_eq!(users, ["One", "Two"]);
    for junk in ["", "<html>", &armor[0][..200]] {
        assert!(Key::parse_all(junk.as_bytes()).is_err());
    }
}

#[test]
fn a_key_expires() {
    assert_eq!(
        Key::generate("Long", Some(Duration::from_hours(24)))
            .unwrap()
            .defect(),
        None
    );
    let brief = Key::generate("Brief", Some(Duration::from_secs(1))).unwrap();
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(brief.defect(), Some("it has expired"));
}

#[test]
#[ignore = "needs gnupg"]
fn signatures_pass_to_and_from_gnupg() {
    let (site, tool) = (Site::new(), spec("tool", &[]));
    site.build(&tool, &site.store("old"), |_| ());
    let gpg = |script: &str| {
        let setup =
            "mkdir -p -m 700 gnupg; export GNUPGHOME=$PWD/gnupg; trap 'gpgconf --kill all' EXIT";
        let script = script
            .replace("gpg ", "gpg -q --batch --yes --passphrase '' ")
            .replace("MANIFEST", site.manifest(&tool).to_str().unwrap());
        shell(&site.path(""), &format!("{setup}; {script}"))
    };
    let trust = |file| {
        site.keyring
            .add(&Key::parse_all(&fs::read(site.path(file)).unwrap()).unwrap()[0])
            .unwrap()
    };
    gpg("gpg --import keys/trusted/*.asc; gpg --output plain --decrypt MANIFEST");

    // An RSA key that signs with a subkey, as sites with an offline primary key have.
    gpg("gpg --quick-gen-key Site rsa2048 cert never
         gpg --quick-add-key $(basename gnupg/openpgp-revocs.d/*.rev .rev) rsa2048 sign never
         gpg --output site.key --export Site; gpg -u Site --output MANIFEST --clearsign plain");
    trust("site.key");
    site.install(&tool, &site.store("new")).unwrap();

    gpg("gpg -u Site --digest-algo SHA1 --output MANIFEST --clearsign plain");
    assert!(
        site.install(&tool, &site.store("weak"))
            .unwrap_err()
            .contains("broken")
    );

    gpg("gpg -u Site --output MANIFEST --clearsign plain
         sed 's/^:-----/-----/' gnupg/openpgp-revocs.d/*.rev | gpg --import; gpg --output revoked.key --export Site");
    trust("revoked.key");
    trust("site.key");
    assert!(
        site.install(&tool, &site.store("revoked"))
            .unwrap_err()
            .contains("revoked")
    );
}
