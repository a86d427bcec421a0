//! Malformed HTML reads as it does in a browser.

use std::cell::RefCell;

use lol_html::html_content::TextType;
use lol_html::{RewriteStrSettings, doc_text, rewrite_str};

use crate::{check, full};

#[test]
fn end_tags_may_be_missing_or_stray() {
    check(&[
        ("<p>a<p>b<div>c</div>d</p>e</br>f", "a\n\nb\n\nc\n\nd\n\ne  \nf"),
        ("<html><head><title>T</title><p>a</span></div></body></html> b", "a b"),
        ("<b>a<p>b</b> c</p>", "**a**\n\n**b** c"),
        ("<a href=/a>a <a href=/b>b</a> c", "[a](https://example.com/a) [b](https://example.com/b) c"),
        ("<h2>a</h3>b", "## a\n\nb"),
        ("<svg><defs><path><p>a", "a"),
        ("<select><style>x</style><option>a</select>", "a"),
        ("<div><table><tr><td>a</div><td>b</table>", "| | |\n| --- | --- |\n| a | b |"),
        ("<script src=a.js /><P CLASS=x>a < b <3", "a < b \\<3"),
        ("a<p title='never closed", "a"),
    ]);
}

#[test]
fn tokens_may_straddle_any_boundary() {
    let tail = "a&eacute;&#x41;<!-- x --><script><!--<script></script>--></script><a href='/x'>窯</a><textarea>&lt;b</textarea>";
    for padding in 16_384 - tail.len() - 8..16_384 {
        let html = " ".repeat(padding) + tail;
        assert_eq!(full(&html), "aéA[窯](https://example.com/x)\n\n\\<b", "after {padding} bytes");
    }
}

/// The letters that another implementation of the standard's tokenizer finds in text.
fn letters_by_lol_html(html: &str) -> String {
    let found = RefCell::new(String::new());
    let on_text = doc_text!(|text| {
        if matches!(text.text_type(), TextType::Data | TextType::RCData) {
            found.borrow_mut().push_str(text.as_str());
        }
        Ok(())
    });
    rewrite_str(html, RewriteStrSettings::new().append_document_content_handler(on_text)).unwrap();
    letters(&found.borrow())
}

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphabetic).collect()
}

#[test]
fn the_tokenizer_agrees_with_lol_html() {
    let pieces: Vec<&str> =
        "<|</|>|/|=|'|\"| |\n|-|--|!|?|<!--|-->|--!>|<!|<!DOCTYPE|<![CDATA[|]]>|<span|</span|<div |x|y| z=|\
        <script>|</script>|</script |</scriptx|<SCRIPT >|<style>|</style>|<textarea>|</textarea>"
            .split('|')
            .collect();
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let html: String =
            (0..rng.usize(..30)).map(|_| pieces[rng.usize(..pieces.len())]).chain(["\n>'>\">end"]).collect();
        assert_eq!(letters(&full(&html)), letters_by_lol_html(&html), "seed {seed}: {html:?}");
    }
}
