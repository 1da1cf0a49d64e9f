#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    sf_fuzz::auth_url(input);
});
