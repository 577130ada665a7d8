#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = spectrans::ReadOptions {
        properties: vec![spectrans::Request::File("a.props".into())],
        ..Default::default()
    };
    let designs: [(&str, &[u8]); 3] = [
        ("a.scxml", include_bytes!("../../examples/database.scxml")),
        ("a.obgg", include_bytes!("../../examples/ordering.obgg")),
        ("a.csv", include_bytes!("../../examples/wiper-faulty.csv")),
    ];
    spectrans_fuzz::read(&[designs[bytes.len() % designs.len()], ("a.props", bytes)], &options);
});
