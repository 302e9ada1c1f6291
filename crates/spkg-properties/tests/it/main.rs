//! Each parser's properties, on seeded mutations of its samples.
//!
//! `SPKG_TEST_SEED` and `SPKG_TEST_ROUNDS` choose other inputs, and more of them.

#![allow(clippy::panic)]

mod memory;

use spkg_properties::Subject;

/// An input may take this much memory, and [`MEMORY_PER_BYTE`] for each of its bytes.
const MEMORY: usize = 4 << 20;
const MEMORY_PER_BYTE: usize = 1000;

/// Text that parsers tend to get wrong.
const AWKWARD: [&str; 14] = [
    "0",
    "4294967296",
    "18446744073709551615",
    "99999999999999999999",
    "-1",
    "\0",
    "\t",
    "\r",
    "é",
    "\u{85}",
    "\u{a0}",
    "\u{feff}",
    "../",
    "null",
];

/// A linear congruential generator with Knuth's constants.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn piece<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let rest = &bytes[self.below(bytes.len())..];
        &rest[..rest.len().min(1 + self.below(8))]
    }

    /// A sample in which a few short stretches have been replaced.
    fn mutation(&mut self, samples: &[&[u8]]) -> Vec<u8> {
        let mut input = samples[self.below(samples.len())].to_vec();
        for _ in 0..=self.below(3) {
            let other = samples[self.below(samples.len())];
            let new = match self.below(40) {
                0 => self.piece(other).repeat(2000),
                1..8 => Vec::new(),
                8..14 => AWKWARD[self.below(AWKWARD.len())].into(),
                14..24 => vec![b' ' + self.below(95) as u8],
                _ => self.piece(other).to_vec(),
            };
            let start = self.below(input.len() + 1);
            input.splice(start..input.len().min(start + self.below(3)), new);
        }
        input
    }
}

fn holds_for_mutations(subject: &Subject) {
    let setting = |name, default| {
        std::env::var(name)
            .ok()
            .and_then(|it| it.parse().ok())
            .unwrap_or(default)
    };
    let (seed, rounds) = (
        setting("SPKG_TEST_SEED", 1),
        setting("SPKG_TEST_ROUNDS", 1500),
    );
    let mut random = Random(seed);
    let mut accepted = 0;
    for _ in 0..rounds {
        let input = random.mutation(subject.samples);
        let shown = input.escape_ascii();
        let (outcome, peak) =
            memory::peak_of(|| std::panic::catch_unwind(|| (subject.check)(&input)));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("the input was b\"{shown}\"")));
        assert!(
            peak < MEMORY + MEMORY_PER_BYTE * input.len(),
            "{peak} bytes for b\"{shown}\""
        );
    }
    // Inputs that are all refused would test next to nothing.
    assert!(accepted >= rounds / 20, "only {accepted} inputs were valid");
}

macro_rules! tests {
    ($($test:ident: $subject:ident,)*) => {$(
        #[test]
        fn $test() {
            holds_for_mutations(&spkg_properties::$subject);
        }
    )*};
}

tests! {
    conditions: CONDITION,
    compressed_files: LZW,
    patches: PATCH,
    redaction: REDACTION,
    shell_words: SHELL_QUOTE,
    specs: SPEC,
    versions: VERSION,
    yaml_edits: YAML_EDIT,
    yaml_files: YAML,
}
