//! The converters under comparison, each from a page's HTML to its Markdown.

use std::hint::black_box;

use agentedge_markdown::{Content, Converter, Options};
use lol_html::{HtmlRewriter, OutputSink, Settings, doc_text, element, end_tag};
use mdream::{HtmlToMarkdownOptions, PluginConfig};
use url::Url;

/// The options that the proxy uses for a UTF-8 page.
pub fn options(url: Option<&Url>, content: Content) -> Options {
    let mut options = Options::default();
    options.url = url.cloned();
    options.charset = Some("utf-8".into());
    options.content = content;
    options
}

/// A page that cannot be converted scores as empty.
pub fn run(mut converter: Converter, html: &str) -> String {
    let mut markdown = String::new();
    let page = converter.push(html.as_bytes(), &mut markdown).and_then(|()| converter.finish(&mut markdown));
    page.map(|_| markdown).unwrap_or_default()
}

pub fn agentedge(html: &str, url: Option<&Url>) -> String {
    run(Converter::new(options(url, Content::Main)), html)
}

pub fn agentedge_full(html: &str, url: Option<&Url>) -> String {
    run(Converter::new(options(url, Content::Full)), html)
}

pub fn htmd(html: &str, _: Option<&Url>) -> String {
    let converter = htmd::HtmlToMarkdown::builder().skip_tags(vec!["script", "style"]).build();
    converter.convert(html).unwrap_or_default()
}

pub fn mdream(html: &str, _: Option<&Url>) -> String {
    mdream::html_to_markdown(html, HtmlToMarkdownOptions::default())
}

pub fn mdream_main(html: &str, _: Option<&Url>) -> String {
    mdream::html_to_markdown(
        html,
        HtmlToMarkdownOptions::default().with_plugins(PluginConfig::isolate_main()),
    )
}

/// Converts nothing. It only receives the events that a converter built on lol_html would need.
pub fn lol_html_rewriter() -> HtmlRewriter<'static, impl OutputSink> {
    let on_element = element!("*", |element| {
        black_box((element.tag_name(), element.get_attribute("class")));
        if element.can_have_content() {
            element.on_end_tag(end_tag!(|_| Ok(())))?;
        }
        Ok(())
    });
    let on_text = doc_text!(|text| {
        black_box(text.as_str());
        Ok(())
    });
    let settings = Settings::new()
        .append_element_content_handler(on_element)
        .append_document_content_handler(on_text)
        .with_strict(false);
    HtmlRewriter::new(settings, |_: &[u8]| {})
}

pub fn lol_html_events(html: &str, _: Option<&Url>) -> String {
    let mut rewriter = lol_html_rewriter();
    let _ = rewriter.write(html.as_bytes()).and_then(|()| rewriter.end());
    String::new()
}
