//! Patches and `.Z` files.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read};

use spkg_fetch::apply_patch;
use spkg_fetch::unpack::decompress;

use crate::Subject;

const ORIGINAL: &str = "one\ntwo\nthree\nfour\nfive\n";

/// A patch writes nothing outside its folder, and nothing at all if it does not fit.
pub const PATCH: Subject = Subject {
    name: "patch",
    samples: &[
        b"--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n@@ -5 +5 @@\n-five\n+5\n\\ No newline at end of file\n",
        b"*** a/f\n--- b/f\n***************\n*** 1,3 ****\n  one\n! two\n  three\n--- 1,3 ----\n  one\n! 2\n  three\n",
        b"diff --git a/f b/g\nold mode 100644\nnew mode 100755\nrename from f\nrename to g\n",
        b"diff --git a/d/n b/d/n\nnew file mode 120000\n--- /dev/null\n+++ \"b/d/n\"\t2020-01-01\n@@ -0,0 +1 @@\n+../../x\n",
    ],
    check: |input| {
        let outer = tempfile::tempdir().unwrap();
        let folder = outer.path().join("source");
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("f"), ORIGINAL).unwrap();
        let outcome = apply_patch(input, &folder, 1, input.len() % 8 == 0);
        assert_eq!(fs::read_dir(outer.path()).unwrap().count(), 1);
        if !matches!(outcome, Ok(()) | Err(spkg_fetch::PatchError::Io(_))) {
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
            assert_eq!(fs::read_to_string(folder.join("f")).unwrap(), ORIGINAL);
        }
        outcome.is_ok()
    },
};

/// Any bytes can be read as codes, and come back whole once they have been compressed.
pub const LZW: Subject = Subject {
    name: "lzw",
    samples: &[
        b"\x90a\xc4\x04\x1c\x28\x06",
        b"\x89abababababababab",
        &[0x10; 600],
    ],
    check: |input| {
        let mut restored = Vec::new();
        let compressed = compress(input);
        decompress(&compressed[..])
            .unwrap()
            .read_to_end(&mut restored)
            .unwrap();
        assert_eq!(restored, input);
        let stream = [b"\x1f\x9d", input].concat();
        decompress(&stream[..])
            .and_then(|mut content| io::copy(&mut content, &mut io::sink()))
            .is_ok()
    },
};

/// The format of `compress -b 10`, without ever clearing the table.
fn compress(input: &[u8]) -> Vec<u8> {
    const FIRST_FREE: usize = 257;
    let (mut table, mut codes, mut prefix) = (HashMap::new(), Vec::new(), None);
    for &byte in input {
        let Some(known) = prefix.replace(usize::from(byte)) else {
            continue;
        };
        if let Some(&longer) = table.get(&(known, byte)) {
            prefix = Some(longer);
            continue;
        }
        codes.push(known);
        if FIRST_FREE + table.len() < 1 << 10 {
            table.insert((known, byte), FIRST_FREE + table.len());
        }
    }
    // The first 256 codes have nine bits, and fill whole groups of eight.
    let bits = codes
        .into_iter()
        .chain(prefix)
        .enumerate()
        .flat_map(|(index, code)| {
            (0..if index < 256 { 9 } else { 10 }).map(move |bit| (code >> bit & 1) as u8)
        });
    let bits: Vec<u8> = bits.collect();
    let bytes = bits
        .chunks(8)
        .map(|bits| bits.iter().rfold(0, |byte, bit| byte << 1 | bit));
    [0x1f, 0x9d, 0x8a].into_iter().chain(bytes).collect()
}
