#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let code = String::from_utf8_lossy(bytes).replace("&", "&amp;").replace("<", "&lt;");
    let chart = format!(
        "<scxml xmlns=\"http://www.w3.org/2005/07/scxml\" version=\"1.0\" datamodel=\"ecmascript\">\
<datamodel><data id=\"n\" expr=\"0\"/><data id=\"a\" expr=\"[1, 2]\"/><data id=\"o\" expr=\"({{k: true}})\"/></datamodel>\
<state id=\"s\"><transition event=\"e\"><script>{code}</script></transition></state></scxml>"
    );
    spectrans_fuzz::read(&[("a.scxml", chart.as_bytes())], &Default::default());
});
