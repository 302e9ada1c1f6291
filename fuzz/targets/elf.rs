//! Any file can be read, and the edits that remove something stay inside it.

#![no_main]

use spkg_elf::{Elf, Image};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(image) = Image::parse(input) else {
        return;
    };
    Elf::of(&image);
    image.set_paths(|_, path| path[..path.len() / 2].to_vec());
    let edits = [
        image.remove_search_paths(),
        image.remove_needed(b"libc.so.6"),
    ];
    for edit in edits.iter().flatten() {
        assert!(edit.offset as usize + edit.bytes.len() <= input.len());
    }
});
