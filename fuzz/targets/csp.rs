#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    spectrans_fuzz::read(&[("a.cspz", bytes)], &Default::default());
});
