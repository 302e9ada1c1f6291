#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    (spkg_properties::PATCH.check)(input);
});
