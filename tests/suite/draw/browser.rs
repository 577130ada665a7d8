//! Runs a script in a local page in headless Chromium.

use crate::support::Sandbox;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1400,900",
    "--dump-dom",
];

/// `script` is the body of a function, which runs after the page's own scripts. Gives what it returns.
pub fn evaluate(page: &str, script: &str) -> serde_json::Value {
    let probe = format!(
        "<script>let answer; try {{ answer = (() => {{ {script} }})(); }} catch (error) {{ answer = String(error); }}\n\
         document.documentElement.textContent = 'ANSWER ' + encodeURIComponent(JSON.stringify(answer)) + ' ';</script>"
    );
    let sandbox = Sandbox::with("page.html", format!("{page}{probe}"));
    let mut command = sandbox.command(&std::env::var("CHROMIUM").unwrap_or("chromium".into()));
    command.args(FLAGS).arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    // Chromium's own sandbox does not start for root.
    if rustix::process::geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    let output = command.arg(sandbox.path("page.html")).output().expect("chromium should be on PATH");
    let dom = String::from_utf8(output.stdout).unwrap();
    let answer = dom
        .split_once("ANSWER ")
        .unwrap_or_else(|| panic!("{dom}{}", String::from_utf8_lossy(&output.stderr)))
        .1;
    let uri: lsp_types::Uri = answer.split(' ').next().unwrap().parse().unwrap();
    serde_json::from_str(&uri.path().as_estr().decode().into_string_lossy()).unwrap()
}

/// With the fonts' real measures: each text is inside its own box, and clear of other texts and of other arrows.
const UNTIDY_TEXTS: &str = "
    const faults = [];
    let count = 0;
    for (const svg of document.querySelectorAll('svg')) {
        const texts = [...svg.querySelectorAll('text')].map((text) => [text, text.getBBox()]);
        const lines = [...svg.querySelectorAll('.line')].map((line) => [line, line.getBBox()]);
        const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
        count += texts.length;
        texts.forEach(([text, box], index) => {
            const frame = text.parentNode.querySelector('rect').getBBox();
            if (box.x < frame.x || box.x + box.width > frame.x + frame.width) faults.push('too wide: ' + text.textContent);
            if (texts.slice(index + 1).some(([, other]) => meet(box, other))) faults.push('overlaps: ' + text.textContent);
            for (const [line] of lines.filter(([line, span]) => line.parentNode != text.parentNode && meet(box, span))) {
                for (let x = box.x; x < box.x + box.width; x += 1) {
                    if (line.isPointInStroke(new DOMPoint(x, box.y + box.height / 2))) faults.push('crossed: ' + text.textContent);
                }
            }
        });
    }
    return { count, faults };";

#[test]
#[ignore = "needs Chromium"]
fn browser_finds_no_text_that_overlaps() {
    let mut page = String::from("<!DOCTYPE html><meta charset=\"utf-8\">");
    for name in ["database.scxml", "pdc.bhm", "ordering.obgg", "wiper-fixed.log", "queue.cspz"] {
        page += &Sandbox::examples(&[name]).run(&["draw", name]).exits(0).stdout;
    }
    for seed in 0..12 {
        page += &Sandbox::with("m.scxml", super::layout::RandomChart::new(seed).text)
            .run(&["draw", "m.scxml"])
            .exits(0)
            .stdout;
    }
    let found = evaluate(&page, UNTIDY_TEXTS);
    assert_eq!(found["faults"], serde_json::json!([]), "{found}");
    assert!(found["count"].as_u64().unwrap() > 300);
}
