//! Reads `class` and `id` values for the conventions of site generators and for the scorer's cues.

use bitflags::bitflags;

use crate::html::key;

/// A word of a class, an id or a role, or an element's name, as a number.
pub type Cue = u32;

const MAX_CUES: usize = 10;
const CACHE_SLOTS: usize = 512;

bitflags! {
    /// What an element's classes say that it is.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Hints: u32 {
        const GUTTER = 1;
        const CODE_LINE = 1 << 1;
        /// Holds lines of code without a `<pre>`.
        const CODE_LINES = 1 << 2;
        const LANGUAGE = 1 << 3;
        const COPY = 1 << 4;
        const PERMALINK = 1 << 5;
        const SIGNATURE = 1 << 6;
        const TAB_LABELS = 1 << 7;
        const TAB_LABEL = 1 << 8;
        const TAB_PANEL = 1 << 9;
        const ADMONITION = 1 << 10;
        const TITLE = 1 << 11;
        const MATH = 1 << 12;
        /// A drawing of a formula whose source is also in the page.
        const MATH_COPY = 1 << 13;
        const NOTE_REFERENCE = 1 << 14;
        const NOTE_BACKLINK = 1 << 15;
        const STRUCK = 1 << 16;
        const APART = 1 << 17;
        /// Lays out its children side by side.
        const FLEX = 1 << 18;
        const HIDDEN = 1 << 19;
        const SCREEN_READER = 1 << 20;
        const ICON_FONT = 1 << 21;
        const EMOJI = 1 << 22;
        const CHECK = 1 << 23;
        const CROSS = 1 << 24;
        const FAQ = 1 << 25;
        const CHROME = 1 << 26;
        const DOCS = 1 << 27;
        const OVERLAY = 1 << 28;
        const LABEL = 1 << 29;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Classes {
    pub hints: Hints,
    count: u8,
    cues: [Cue; MAX_CUES],
}

/// Pages repeat the same class attributes over and over.
pub struct ClassCache {
    slots: Vec<(u64, Classes)>,
}

impl Default for ClassCache {
    fn default() -> Self {
        Self { slots: vec![(0, Classes::default()); CACHE_SLOTS] }
    }
}

impl ClassCache {
    pub fn read(&mut self, value: &str) -> &Classes {
        let hash = xxhash_rust::xxh3::xxh3_64(value.as_bytes());
        let slot = &mut self.slots[hash as usize % CACHE_SLOTS];
        if slot.0 != hash {
            *slot = (hash, Classes::read(value));
        }
        &slot.1
    }
}

pub fn cue(word: &str) -> Cue {
    cue_of_key(key(word))
}

pub fn cue_of_key(key: u64) -> Cue {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as Cue
}

/// Calls `each` with the words of a name such as `post-body`, `postBody` or `post_body_3`.
#[inline]
pub fn for_each_word<'a>(name: &'a str, mut each: impl FnMut(&'a str)) {
    let bytes = name.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        at += bytes[at..].iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        at += bytes[at..].iter().take_while(|byte| byte.is_ascii_lowercase()).count();
        if at - start >= 2 {
            each(&name[start..at]);
        }
        at += usize::from(at == start);
    }
}

impl Classes {
    pub fn read(value: &str) -> Self {
        let mut classes = Self::default();
        // Utility classes with a variant or an arbitrary value, such as `md:hidden`, apply only at times.
        for name in value
            .split_ascii_whitespace()
            .filter(|name| !name.bytes().any(|byte| matches!(byte, b':' | b'[')))
        {
            let (mut first, mut previous, mut hints) = (0, 0, Hints::empty());
            for_each_word(name, |word| {
                let word = key(word);
                first = if first == 0 { word } else { first };
                hints |= hints_of_words(previous, word);
                previous = word;
                classes.add(cue_of_key(word));
            });
            if !is_any(first, &const { keys(["has", "no", "not", "with", "without"]) }) {
                classes.hints |= hints | hints_of_name(name) | hints_of_last_word(previous);
            }
        }
        if value.contains("brush:") {
            classes.hints |= Hints::LANGUAGE;
        }
        classes
    }

    fn add(&mut self, cue: Cue) {
        if usize::from(self.count) < MAX_CUES && !self.cues().contains(&cue) {
            self.cues[usize::from(self.count)] = cue;
            self.count += 1;
        }
    }

    pub fn cues(&self) -> &[Cue] {
        &self.cues[..usize::from(self.count)]
    }
}

const fn keys<const N: usize>(words: [&str; N]) -> [u64; N] {
    let mut keys = [0; N];
    let mut index = 0;
    while index < N {
        keys[index] = key(words[index]);
        index += 1;
    }
    keys
}

#[inline(always)]
fn is_any(word: u64, keys: &[u64]) -> bool {
    keys.contains(&word)
}

/// Tests a word's key against literal words.
macro_rules! is {
    ($word:expr, $($literal:literal)|+) => { $($word == const { key($literal) })||+ };
}

/// What a word means wherever it stands in a class name, given the word before it.
fn hints_of_words(previous: u64, word: u64) -> Hints {
    match word {
        _ if is!(word, "lineno" | "linenos" | "linenodiv" | "linenumber" | "gutter") => Hints::GUTTER,
        _ if is!(word, "number" | "numbers" | "num") && is!(previous, "line" | "ln" | "blob") => {
            Hints::GUTTER
        }
        _ if is!(word, "language" | "lang" | "highlight" | "hljs") => Hints::LANGUAGE,
        _ if is!(word, "clipboard" | "copybtn" | "copybutton") => Hints::COPY,
        _ if is!(word, "button" | "btn" | "code") && is!(previous, "copy") => Hints::COPY,
        _ if is!(word, "headerlink" | "permalink" | "anchor" | "anchorjs") => Hints::PERMALINK,
        _ if is!(word, "link") && is!(previous, "hash") => Hints::PERMALINK,
        _ if is!(word, "backref" | "backrefs" | "backlink") => Hints::NOTE_BACKLINK,
        _ if is!(word, "back") && is!(previous, "footnote") => Hints::NOTE_BACKLINK,
        _ if is!(word, "footnote" | "noteref") => Hints::NOTE_REFERENCE,
        _ if is!(word, "strikethrough" | "strikeout") => Hints::STRUCK,
        _ if is!(word, "through") && is!(previous, "line" | "strike") => Hints::STRUCK,
        _ if is!(word, "price") && is!(previous, "old" | "was") => Hints::STRUCK,
        _ if is!(word, "old" | "was") && is!(previous, "price") => Hints::STRUCK,
        _ if is!(word, "badge" | "chip" | "pill" | "btn" | "button") => Hints::APART,
        _ if is!(word, "check" | "checkmark" | "tick") => Hints::CHECK,
        _ if is!(word, "times" | "xmark" | "cross") => Hints::CROSS,
        _ if is!(word, "faq" | "faqs" | "accordion") => Hints::FAQ,
        _ if is!(word, "cookie" | "cookies" | "consent" | "gdpr" | "modal" | "popup") => Hints::OVERLAY,
        _ => Hints::empty(),
    }
}

/// What a class name means that ends in this word, as `site-footer` does.
fn hints_of_last_word(word: u64) -> Hints {
    match word {
        _ if is!(word, "sidebar" | "footer" | "nav" | "navbar" | "navigation" | "menu" | "masthead") => {
            Hints::CHROME
        }
        _ if is!(word, "breadcrumb" | "breadcrumbs" | "navheader" | "navfooter" | "sphinxsidebar") => {
            Hints::CHROME
        }
        _ if is!(word, "line") => Hints::CODE_LINE,
        _ if is!(word, "copy") => Hints::COPY,
        _ => Hints::empty(),
    }
}

/// What a whole class name means.
fn hints_of_name(name: &str) -> Hints {
    match name {
        "ln" | "lnt" | "lnlinks" | "gl" | "rouge-gutter" | "crayon-nums" => Hints::GUTTER,
        "cm-content" | "CodeMirror-code" | "js-file-line-container" | "syntaxhighlighter" | "view-lines" => {
            Hints::CODE_LINES
        }
        "sourceCode" | "rust" => Hints::LANGUAGE,
        "sig" => Hints::SIGNATURE,
        "tabbed-labels" => Hints::TAB_LABELS,
        "tabs__item" => Hints::TAB_LABEL,
        "tab-pane" | "tabbed-block" | "tab-panel" | "tabs-panel" => Hints::TAB_PANEL,
        "admonition" | "admonitionblock" | "theme-admonition" | "markdown-alert" | "callout"
        | "custom-block" | "starlight-aside" | "notecard" => Hints::ADMONITION,
        "admonition-title"
        | "markdown-alert-title"
        | "callout-title"
        | "custom-block-title"
        | "rubric"
        | "starlight-aside__title"
        | "sd-tab-label" => Hints::TITLE,
        _ if name.starts_with("admonitionHeading") => Hints::TITLE,
        "math" | "arithmatex" | "latex" => Hints::MATH,
        "katex-html"
        | "MathJax_Preview"
        | "mwe-math-fallback-image-inline"
        | "mwe-math-fallback-image-display" => Hints::MATH_COPY,
        "fn" => Hints::NOTE_REFERENCE,
        "reversefootnote" => Hints::NOTE_BACKLINK,
        "strike" | "struck" => Hints::STRUCK,
        "block" | "d-block" | "tag" => Hints::APART,
        "label" => Hints::APART | Hints::LABEL,
        "flex" | "inline-flex" | "d-flex" | "d-inline-flex" | "grid" => Hints::FLEX,
        "hidden" | "hide" | "d-none" | "is-hidden" | "invisible" => Hints::HIDDEN,
        "sr-only" | "visually-hidden" | "visuallyhidden" | "screen-reader-text" => Hints::SCREEN_READER,
        _ if name.starts_with("material-icons") || name.starts_with("material-symbols") => Hints::ICON_FONT,
        "emoji" | "twemoji" | "wp-smiley" => Hints::EMOJI,
        "bi-x" | "bi-x-lg" | "lucide-x" | "icon-x" | "fa-close" | "icon-close" => Hints::CROSS,
        "header" | "site-header" | "widget" | "widget-area" => Hints::CHROME,
        "documentwrapper"
        | "rst-content"
        | "md-content"
        | "theme-doc-markdown"
        | "vp-doc"
        | "sl-markdown-content"
        | "markdown-section"
        | "td-content"
        | "bd-article"
        | "rustdoc"
        | "devsite-article-body"
        | "doc-content"
        | "docs-content"
        | "main-page-content"
        | "nextra-content" => Hints::DOCS,
        _ => Hints::empty(),
    }
}
