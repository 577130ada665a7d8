//! Pictures, and the report's page.

mod browser;
mod geometry;
mod layout;
mod page;
mod views;

/// A chart whose names would be markup in SVG, HTML or DOT if they were not escaped.
const MARKUP: &str = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" name="&lt;/title>&lt;b>">
  <state id="&lt;/script>&lt;img/src=x>">
    <transition event="go&lt;i>" cond="1 &lt; 2 &amp;&amp; '&lt;!--' != '&quot;'" target="a&quot;];x\N&amp;lt;"/>
  </state>
  <state id="a&quot;];x\N&amp;lt;"/>
</scxml>"#;

fn chart(body: &str) -> String {
    format!("<scxml xmlns=\"http://www.w3.org/2005/07/scxml\" version=\"1.0\" name=\"M\">\n{body}\n</scxml>")
}
