//! Seeded random files of both word sizes and byte orders, sound and damaged.

use std::os::unix::ffi::OsStrExt;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use spkg_elf::{Edit, Elf, Image, Role};

const LOAD_ADDRESS: usize = 0x10000;

/// What a made-up file says.
struct Sample {
    word: usize,
    is_little_endian: bool,
    has_sections: bool,
    interpreter: Vec<u8>,
    search_path: Vec<u8>,
    /// How many entries ask for the one library.
    needed: usize,
    library: Vec<u8>,
}

fn path(random: &mut StdRng, marker: &str) -> Vec<u8> {
    let names = (0..random.gen_range(0..12)).map(|_| ["/a", "/lib", ":/b"][random.gen_range(0..3)]);
    format!("/{marker}/x{}", names.collect::<String>()).into_bytes()
}

impl Sample {
    fn random(random: &mut StdRng) -> Self {
        Self {
            word: [4, 8][random.gen_range(0..2)],
            is_little_endian: random.r#gen(),
            has_sections: random.gen_bool(0.8),
            interpreter: path(random, "built"),
            search_path: path(random, "built"),
            needed: random.gen_range(0..4),
            library: b"libm.so".to_vec(),
        }
    }

    /// Each field is a value and its size.
    fn encode(&self, fields: &[(usize, usize)]) -> Vec<u8> {
        let field = |&(value, size): &(usize, usize)| match self.is_little_endian {
            true => (value as u64).to_le_bytes()[..size].to_vec(),
            false => (value as u64).to_be_bytes()[8 - size..].to_vec(),
        };
        fields.iter().flat_map(field).collect()
    }

    /// The header and three program headers, then the interpreter, the strings, the dynamic
    /// entries, and the section headers.
    fn file(&self) -> Vec<u8> {
        let word = self.word;
        let (header_size, segment_size, section_size) =
            (40 + 3 * word, 8 + 6 * word, 16 + 6 * word);
        let interpreter = [&self.interpreter[..], &[0]].concat();
        let strings = [&[0][..], &self.library, &[0], &self.search_path, &[0]].concat();
        let interpreter_at = header_size + 3 * segment_size;
        let strings_at = interpreter_at + interpreter.len();
        // The gap keeps the dynamic section, which cannot move, out of the program headers' way.
        let dynamic_at = (strings_at + strings.len() + 64).next_multiple_of(8);
        let mut entries = vec![(1, 1); self.needed];
        entries.extend([(29, self.library.len() + 2), (5, LOAD_ADDRESS + strings_at)]);
        entries.extend([(10, strings.len()), (0, 0)]);
        let end = dynamic_at + entries.len() * 2 * word;

        let class = [word as u8 / 4, 2 - u8::from(self.is_little_endian), 1];
        let mut file = [spkg_elf::MAGIC, &class, &[0; 9]].concat();
        let sections_at = if self.has_sections { end } else { 0 };
        file.extend(self.encode(&[(3, 2), (62, 2), (1, 4), (0, word), (header_size, word)]));
        file.extend(self.encode(&[(sections_at, word), (0, 4), (header_size, 2)]));
        file.extend(self.encode(&[(segment_size, 2), (3, 2), (section_size, 2), (4, 2), (0, 2)]));
        let segments = [
            (3, interpreter_at, interpreter.len()),
            (1, 0, end),
            (2, dynamic_at, end - dynamic_at),
        ];
        for (kind, at, size) in segments {
            let extent = [at, LOAD_ADDRESS + at, LOAD_ADDRESS + at, size, size];
            let mut fields = vec![(kind, 4)];
            fields.extend(extent.map(|value| (value, word)));
            fields.insert(if word == 8 { 1 } else { 6 }, (4, 4));
            fields.push((1, word));
            file.extend(self.encode(&fields));
        }
        file.extend(interpreter.iter().chain(&strings));
        file.resize(dynamic_at, 0);
        for (tag, value) in entries {
            file.extend(self.encode(&[(tag, word), (value, word)]));
        }
        let sections = [
            (0, 0, 0),
            (1, interpreter_at, interpreter.len()),
            (3, strings_at, strings.len()),
            (6, dynamic_at, end - dynamic_at),
        ];
        for (kind, at, size) in sections {
            file.extend(self.encode(&[(0, 4), (kind, 4), (2, word), (LOAD_ADDRESS + at, word)]));
            file.extend(self.encode(&[(at, word), (size, word), (0, 8), (1, word), (0, word)]));
        }
        file
    }
}

fn apply(file: &mut Vec<u8>, edits: Vec<Edit>) {
    for Edit { offset, bytes } in edits {
        let range = offset as usize..offset as usize + bytes.len();
        file.resize(file.len().max(range.end), 0);
        file[range].copy_from_slice(&bytes);
    }
}

fn read(file: &[u8]) -> Elf {
    Elf::of(&Image::parse(file).unwrap())
}

#[test]
fn paths_that_are_set_are_read_back_and_the_old_ones_are_gone() {
    for seed in 0..1000 {
        let mut random = StdRng::seed_from_u64(seed);
        let sample = Sample::random(&mut random);
        let mut file = sample.file();
        let before = read(&file);
        assert_eq!(before.search_path().unwrap().as_bytes(), sample.search_path);
        assert_eq!(before.needed, vec!["libm.so"; sample.needed], "seed {seed}");

        let markers = ["built", "first", "second", "third"];
        for (old, new) in markers.iter().zip(&markers[1..]) {
            let [search_path, interpreter] = [(); 2].map(|()| path(&mut random, new));
            let edits = Image::parse(&file)
                .unwrap()
                .set_paths(|role, _| match role {
                    Role::SearchPath => search_path.clone(),
                    Role::Interpreter => interpreter.clone(),
                });
            apply(&mut file, edits.unwrap());
            let expected = Elf {
                runpath: Some(std::ffi::OsStr::from_bytes(&search_path).into()),
                interpreter: Some(std::ffi::OsStr::from_bytes(&interpreter).into()),
                ..before.clone()
            };
            assert_eq!(read(&file), expected, "seed {seed}");
            assert!(!String::from_utf8_lossy(&file).contains(old), "seed {seed}");
        }
    }
}

#[test]
fn removing_entries_leaves_the_others() {
    for seed in 0..200 {
        let mut file = Sample::random(&mut StdRng::seed_from_u64(seed)).file();
        let mut expected = read(&file);
        let edits = Image::parse(&file).unwrap().remove_search_paths();
        apply(&mut file, edits);
        expected.runpath = None;
        assert_eq!(read(&file), expected, "seed {seed}");
        let edits = Image::parse(&file).unwrap().remove_needed(b"libm.so");
        apply(&mut file, edits);
        expected.needed.clear();
        assert_eq!(read(&file), expected, "seed {seed}");
    }
}

#[test]
fn damaged_files_cause_no_panic_and_no_large_result() {
    let mut readable = 0;
    for seed in 0..20_000 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut file = Sample::random(&mut random).file();
        for _ in 0..random.gen_range(1..6) {
            let start = random.gen_range(0..file.len());
            let end = file
                .len()
                .min(start + [1, 1, 2, 4, 8][random.gen_range(0..5)]);
            file[start..end].fill([0, 0xff, 0x7f, random.r#gen()][random.gen_range(0..4)]);
        }
        if random.gen_bool(0.1) {
            file.truncate(random.gen_range(0..file.len()));
        }
        let Some(image) = Image::parse(&file) else {
            continue;
        };
        readable += 1;
        let names: usize = Elf::of(&image).needed.iter().map(|name| name.len()).sum();
        let results = [
            image.set_paths(|_, old| [old, b"/longer"].concat()),
            image.set_paths(|_, old| old[..old.len() / 2].to_vec()),
            Some(image.remove_search_paths()),
            Some(image.remove_needed(b"libm.so")),
        ];
        for edits in results.into_iter().flatten() {
            let written: usize = edits.iter().map(|edit| edit.bytes.len()).sum();
            assert!(names + written < 8 * file.len(), "seed {seed}");
        }
    }
    assert!(readable > 5000, "most of the damage is found too early");
}

#[test]
fn many_entries_for_one_long_string_are_refused() {
    let sample = Sample {
        needed: 10_000,
        library: vec![b'x'; 100_000],
        ..Sample::random(&mut StdRng::seed_from_u64(0))
    };
    assert!(Image::parse(&sample.file()).is_none());
}
