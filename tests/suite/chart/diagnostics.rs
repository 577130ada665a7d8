//! What a user is told about a faulty chart.

use super::{chart, run};
use crate::support::Sandbox;

#[track_caller]
fn rejects(sandbox: &Sandbox, name: &str) {
    run(sandbox, "scxml", &[]).exits(2).snapshot("chart", name);
}

#[test]
fn malformed_xml() {
    rejects(&chart(r#"<state id="a"><transition cond="n < 3"/></state>"#), "malformed_xml");
}

#[test]
fn misspelt_and_misplaced_names() {
    let body = r#"<state id="a" colour="red">
  <onenter/>
  <transition event="go" taget="a"/>
  <raise event="go"/>
</state>"#;
    rejects(&chart(body), "names");
}

#[test]
fn bad_states_and_targets() {
    let body = r#"<state id="idle" initial="busy">
  <state id="inner"/>
  <transition event="go" target="bsuy"/>
  <transition event="go" target="idle busy" type="local"/>
</state>
<state id="busy"><onentry><raise/></onentry></state>
<state id="inner"/>"#;
    rejects(&chart(body), "targets");
}

#[test]
fn includes_that_cannot_be_followed() {
    let include = |href: &str| {
        format!(
            r#"<state id="a"><xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{href}"/></state>"#
        )
    };
    rejects(&chart(&include("https://example.org/part.xml")), "include_url");
    rejects(&chart(&include("part.xml")).file("part.xml", include("chart.scxml")), "include_cycle");
}

#[test]
fn an_incomplete_record() {
    let sandbox = Sandbox::with("m.bhm", "Src State: A - Inp Ev Trans: go - Dest State: B\n");
    sandbox.run(&["scxml", "m.bhm"]).exits(2).snapshot("chart", "record");
}

#[test]
fn code_that_always_fails_or_is_unknown() {
    let body = r#"<datamodel><data id="count" expr="0"/></datamodel>
<state id="a">
  <transition event="go" cond="count &lt; 3 &amp;&amp; ready(count) &amp;&amp; !In('b')">
    <assign location="cuont" expr="1"/>
  </transition>
  <transition event="stop"><send event="go" delay="soon"/></transition>
</state>"#;
    let sandbox = chart(body).file("host.props", "host \"raedy\" := any bool\n");
    run(&sandbox, "scxml", &["--props", "host.props", "--inputs", "go,stop,og", "-o", "out.smv"])
        .exits(0)
        .snapshot("chart", "warnings");
}

#[test]
fn a_host_line_that_cannot_be_read() {
    let sandbox = chart(r#"<state id="a"/>"#).file("host.props", "host \"f()\" := any colour\n");
    run(&sandbox, "scxml", &["--props", "host.props"]).exits(2).snapshot("chart", "host");
}

#[test]
fn two_charts() {
    chart(r#"<state id="a"/>"#)
        .run(&["check", "chart.scxml", "chart.scxml"])
        .exits(2)
        .snapshot("chart", "two_charts");
}
