#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut options = spectrans::ReadOptions::default();
    options.traces.derive = vec![String::from_utf8_lossy(bytes).into_owned()];
    spectrans_fuzz::read(&[("a.csv", b"run,temp,n,mode,ok\n1,80.5,3,on,true\n1,,-2,off,false\n")], &options);
});
