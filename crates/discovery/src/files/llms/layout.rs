//! Fits the outline into llms.txt and, when it is too large, into nested files.
//!
//! Only link lines stand under a second-level heading, and no heading is deeper: the reference parser
//! fails on anything else.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::outline::{Group, GroupKind, Outline};
use crate::files::file::File;
use crate::files::guide;
use crate::files::identity::Identity;
use crate::files::kind::Kind;
use crate::files::site::SiteInfo;
use crate::text;

/// Every file is shorter than this. Counting bytes keeps it under 50,000 characters however they are counted.
pub(super) const MAX_FILE_BYTES: usize = 50_000;
/// Where a nested file goes, in order of preference. They are equally long, so the choice changes no size.
const PREFIXES: [&str; 3] = ["/llms/", "/llms-", "/llms_"];
/// What a nested file's lists may take. The rest is for its title and summary.
const MAX_PART_BYTES: usize = 46_000;
/// A group longer than this is shown with its own folders as headings.
const LONG_GROUP: usize = 40;
/// A list this short is not cut in two.
const SHORT_LIST_BYTES: usize = 6_000;
/// A heading is never cut, so that a withdrawn page's title can be found in it.
const MAX_HEADING_CHARS: usize = 120;
/// How many headings the link to a nested file mentions, and how much of each.
const MAX_MENTIONS: usize = 4;
const MAX_MENTION_CHARS: usize = 40;

/// How generous a layout is.
#[derive(Clone, Copy)]
struct Plan {
    /// A section with at most this many pages stays in llms.txt.
    inline: usize,
    /// How many pages of a longer section llms.txt shows above the links to its files.
    preview: usize,
    /// Whether pages have notes.
    notes: bool,
    /// Whether the links to nested files say what is in them.
    contents: bool,
}

/// From the best to the most compact. Notes go before a second level comes, which few readers follow.
const PLANS: [Plan; 8] = [
    Plan { inline: usize::MAX, preview: 0, notes: true, contents: true },
    Plan { inline: 30, preview: 10, notes: true, contents: true },
    Plan { inline: 12, preview: 4, notes: true, contents: true },
    Plan { inline: 7, preview: 2, notes: true, contents: true },
    Plan { inline: 3, preview: 1, notes: true, contents: true },
    Plan { inline: 0, preview: 0, notes: true, contents: false },
    Plan { inline: 3, preview: 1, notes: false, contents: true },
    Plan { inline: 0, preview: 0, notes: false, contents: false },
];

/// Lines under a heading.
#[derive(Clone)]
struct List {
    heading: String,
    lines: Vec<Line>,
}

#[derive(Clone, Copy)]
enum Line {
    Page(usize),
    /// A link to the nested file at this position.
    File(usize),
}

struct Nested {
    title: String,
    /// The text of the link to it.
    label: String,
    slug: String,
    /// What the file holds, for its own summary and the link to it.
    contents: String,
    pages: usize,
    lists: Vec<List>,
}

/// The lists of each group that has been laid out, by the group's address and whether it stands in llms.txt.
type Divided = HashMap<(*const Group, bool), Vec<List>>;

struct Layout<'a, 'p> {
    site: &'a SiteInfo<'a>,
    outline: &'a Outline<'p>,
    /// The plans share it, since dividing a large group is slow.
    divided: &'a RefCell<Divided>,
    plan: Plan,
    nested: Vec<Nested>,
    slugs: HashSet<String>,
    /// The path of each nested file, or `None` if no name was free.
    paths: Vec<Option<String>>,
}

/// llms.txt, then its nested files.
pub(crate) fn index_files(site: &SiteInfo, identity: &Identity, outline: &Outline) -> Vec<File> {
    let head = head(site, identity);
    let room = MAX_FILE_BYTES.saturating_sub(head.len() + 1);
    let divided = &RefCell::default();
    let attempt = |plan| {
        let mut layout = Layout {
            site,
            outline,
            divided,
            plan,
            nested: Vec::new(),
            slugs: HashSet::new(),
            paths: Vec::new(),
        };
        let lists = layout.main_lists();
        (layout, lists)
    };
    let may_fit = |plan: &Plan| {
        plan.inline < usize::MAX || outline.sections.iter().map(|it| it.members.len()).sum::<usize>() < room
    };
    let fitting =
        PLANS.into_iter().filter(may_fit).map(attempt).find(|(layout, lists)| layout.size(lists) <= room);
    let (mut layout, mut lists) = fitting.unwrap_or_else(|| attempt(PLANS[PLANS.len() - 1]));
    while layout.size(&lists) > room && lists.iter().map(|list| list.lines.len()).sum::<usize>() > 1 {
        lists =
            vec![List { heading: "Contents".to_owned(), lines: layout.nest("Contents", "contents", lists) }];
    }
    layout.claim_paths();

    let mut files = vec![File::new(Kind::LlmsTxt, Kind::LlmsTxt.main_path(), head + &layout.write(&lists))];
    for (nested, path) in layout.nested.iter().zip(&layout.paths) {
        if let Some(path) = path {
            files.push(File::new(
                Kind::LlmsTxt,
                path,
                nested_head(site, identity, nested) + &layout.write(&nested.lists),
            ));
        }
    }
    files
}

fn head(site: &SiteInfo, identity: &Identity) -> String {
    let mut head = format!(
        "# {}\n\n> {}\n\nThe links below lead to Markdown. {}\n",
        text::block(&identity.name),
        text::block(&identity.summary),
        guide::how_to_get_markdown(site),
    );
    let pointers = guide::door_list(site.doors) + &guide::file_list(site, &[Kind::LlmsFull]);
    if !pointers.is_empty() {
        head.extend(["\n", &pointers]);
    }
    head
}

fn nested_head(site: &SiteInfo, identity: &Identity, nested: &Nested) -> String {
    format!(
        "# {}: {}\n\n> {}\n\nThe links below lead to Markdown. This file is part of the index at {}\n",
        text::block(&identity.name),
        text::inline(&nested.title),
        nested.contents,
        site.own_url(Kind::LlmsTxt.main_path()),
    )
}

impl Layout<'_, '_> {
    fn main_lists(&mut self) -> Vec<List> {
        let outline = self.outline;
        let mut lists: Vec<List> =
            outline.sections.iter().flat_map(|section| self.section_lists(section)).collect();
        let translations: Vec<Line> =
            outline.translations.iter().flat_map(|language| self.nest_group(language)).collect();
        if !translations.is_empty() {
            lists.push(List { heading: "Other languages".to_owned(), lines: translations });
        }
        lists
    }

    fn section_lists(&mut self, section: &Group) -> Vec<List> {
        let Plan { inline, preview, .. } = self.plan;
        let (inline, preview) = match section.kind {
            GroupKind::Pinned => (inline.max(50), preview.max(20)),
            // The pages nearest to the home page are the ones that most readers want.
            GroupKind::Unfiled => (inline.saturating_mul(2), preview * 3),
            GroupKind::Archive | GroupKind::Remainder => (inline, 0),
            _ => (inline, preview),
        };
        if section.members.len() <= inline.max(preview) {
            return self.lists_of_group(section, true);
        }
        let mut lines: Vec<Line> = section.members.iter().take(preview).copied().map(Line::Page).collect();
        lines.extend(self.nest_group(section));
        vec![List { heading: section.name.clone(), lines }]
    }

    fn nest_group(&mut self, group: &Group) -> Vec<Line> {
        let lists = self.lists_of_group(group, false);
        let links = self.nest(&group.name, &group.slug, lists);
        // The section's first page, listed just above, often has the section's name too.
        if let [Line::File(only)] = links[..]
            && group.kind != GroupKind::Translation
        {
            self.nested[only].label += ": full list";
        }
        links
    }

    fn lists_of_group(&self, group: &Group, is_inline: bool) -> Vec<List> {
        let divide = || self.lists_of(group, &group.name, is_inline.then_some(&group.name));
        self.divided.borrow_mut().entry((group, is_inline)).or_insert_with(divide).clone()
    }

    /// A group under `heading` or, if it is long, under a heading for each of its folders, which
    /// starts with `context`.
    fn lists_of(&self, group: &Group, heading: &str, context: Option<&str>) -> Vec<List> {
        let is_long = group.members.len() > LONG_GROUP && group.kind != GroupKind::Pinned;
        let depth = group.depth.filter(|_| is_long);
        let parts = depth.map(|depth| self.outline.divide(&group.members, depth)).unwrap_or_default();
        // Headings over two or three pages each would be more clutter than help.
        if parts.len() < 2 || parts.len() * 4 > group.members.len() {
            let lines = group.members.iter().copied().map(Line::Page).collect();
            return vec![List { heading: heading.to_owned(), lines }];
        }
        let lists_of_part = |part: &Group| {
            let in_context =
                context.filter(|it| !part.name.contains(it)).map(|it| format!("{it} / {}", part.name));
            let heading = match in_context {
                _ if part.kind == GroupKind::Unfiled => heading.to_owned(),
                Some(heading) if heading.chars().count() <= MAX_HEADING_CHARS => heading,
                _ => part.name.clone(),
            };
            self.lists_of(part, &heading, Some(&part.name))
        };
        parts.iter().flat_map(lists_of_part).collect()
    }

    /// Moves lists into as few files as hold them, and gives the links to those files.
    fn nest(&mut self, name: &str, slug: &str, lists: Vec<List>) -> Vec<Line> {
        let parts = self.pack(lists);
        let count = parts.len();
        let slug = if slug.is_empty() { "section" } else { slug };
        let mut links = Vec::new();
        for (number, lists) in (1..).zip(parts) {
            let (title, slug) = match count {
                1 => (name.to_owned(), slug.to_owned()),
                _ => (format!("{name}, part {number} of {count}"), format!("{slug}-{number}")),
            };
            let slug = distinct(&mut self.slugs, &slug, |slug, copy| format!("{slug}_{copy}"));
            let pages = lists.iter().flat_map(|list| &list.lines).map(|line| self.pages_behind(line)).sum();
            let contents = format!("{}{}", text::pages(pages), self.describe(name, &lists, count > 1));
            links.push(Line::File(self.nested.len()));
            self.paths.push(Some(format!("{}{slug}.txt", PREFIXES[0])));
            self.nested.push(Nested { label: title.clone(), title, slug, contents, pages, lists });
        }
        links
    }

    /// Cuts lists into files of about the same size, so that the last is no scrap.
    fn pack(&self, lists: Vec<List>) -> Vec<Vec<List>> {
        let total = self.size(&lists);
        let capacity = MAX_PART_BYTES.min(total / total.div_ceil(MAX_PART_BYTES).max(1) + SHORT_LIST_BYTES);
        let mut parts = Vec::new();
        let mut part: Vec<List> = Vec::new();
        let mut used = 0;
        for list in lists {
            let size = self.size(std::slice::from_ref(&list));
            let heading = heading_size(&list.heading);
            for (position, line) in list.lines.into_iter().enumerate() {
                let length = self.line_size(&line);
                let needed = match position {
                    0 if size <= SHORT_LIST_BYTES => size,
                    0 => heading + length,
                    _ => length,
                };
                if used + needed > capacity && !part.is_empty() {
                    parts.push(std::mem::take(&mut part));
                    used = 0;
                }
                match part.last_mut() {
                    Some(open) if position > 0 => open.lines.push(line),
                    _ => {
                        part.push(List { heading: list.heading.clone(), lines: vec![line] });
                        used += heading;
                    }
                }
                used += length;
            }
        }
        parts.push(part);
        parts
    }

    /// What helps a reader to choose a file: its headings, or where its one list starts and ends.
    fn describe(&self, name: &str, lists: &[List], is_one_of_several: bool) -> String {
        let short = |text: &str| text::inline(&text::line(text, MAX_MENTION_CHARS).unwrap_or_default());
        let title = |line: &Line| match *line {
            Line::Page(entry) => short(self.outline.quote(&self.outline.entries[entry])),
            Line::File(nested) => short(&self.nested[nested].title),
        };
        if let [only] = lists {
            return match &only.lines[..] {
                [first, .., last] if is_one_of_several => {
                    format!(", from \"{}\" to \"{}\"", title(first), title(last))
                }
                _ => String::new(),
            };
        }
        let headings = lists.iter().filter(|list| list.heading != name).take(MAX_MENTIONS);
        let mentions: Vec<String> = headings.map(|list| short(&list.heading)).collect();
        if mentions.is_empty() { String::new() } else { format!(", including {}", mentions.join("; ")) }
    }

    fn pages_behind(&self, line: &Line) -> usize {
        match line {
            Line::Page(_) => 1,
            Line::File(nested) => self.nested[*nested].pages,
        }
    }

    fn claim_paths(&mut self) {
        let free = |nested: &Nested| {
            let names = PREFIXES.iter().map(|prefix| format!("{prefix}{}.txt", nested.slug));
            names.filter(|path| Kind::at(path).is_none()).find(|path| self.site.is_ours(Kind::LlmsTxt, path))
        };
        self.paths = self.nested.iter().map(free).collect();
    }

    fn line(&self, line: &Line) -> String {
        match *line {
            Line::Page(entry) => self.outline.entries[entry].line(self.plan.notes).concat(),
            Line::File(at) => {
                let Some(path) = &self.paths[at] else { return String::new() };
                let nested = &self.nested[at];
                let link = text::link(&nested.label, &self.site.own_url(path));
                if self.plan.contents {
                    format!("- {link}: {}\n", nested.contents)
                } else {
                    format!("- {link}\n")
                }
            }
        }
    }

    fn line_size(&self, line: &Line) -> usize {
        match *line {
            Line::Page(entry) => self.outline.entries[entry].line(self.plan.notes).map(str::len).iter().sum(),
            Line::File(_) => self.line(line).len(),
        }
    }

    /// An upper bound on the length of what [`Self::write`] gives.
    fn size(&self, lists: &[List]) -> usize {
        let lines = lists.iter().flat_map(|list| &list.lines).map(|line| self.line_size(line));
        lines.chain(lists.iter().map(|list| heading_size(&list.heading))).sum()
    }

    fn write(&self, lists: &[List]) -> String {
        let mut body = String::new();
        let mut headings = HashSet::new();
        for list in lists {
            let lines: String = list.lines.iter().map(|line| self.line(line)).collect();
            if !lines.is_empty() {
                // Parsers keep sections in a map, where a second one of the same name replaces the first.
                let heading =
                    distinct(&mut headings, &list.heading, |heading, copy| format!("{heading} ({copy})"));
                body.extend(["\n## ", &text::block(&heading), "\n\n", &lines]);
            }
        }
        body
    }
}

fn heading_size(heading: &str) -> usize {
    text::block(heading).len() + "\n##  (9999)\n\n".len()
}

/// What [`Layout::nest`] says of a nested file's contents, cut to its count of pages. `None` for other text.
pub(crate) fn count_in(contents: &str) -> Option<&str> {
    let count = contents.split_once(", ").map_or(contents, |(count, _)| count);
    let number = count.strip_suffix(" pages").or_else(|| count.strip_suffix(" page"))?;
    number.bytes().all(|byte| byte.is_ascii_digit() || byte == b',').then_some(count)
}

/// `wanted`, or its first numbered copy that is not yet taken.
fn distinct(taken: &mut HashSet<String>, wanted: &str, numbered: fn(&str, usize) -> String) -> String {
    let mut name = wanted.to_owned();
    let mut copy = 1;
    while !taken.insert(name.clone()) {
        copy += 1;
        name = numbered(wanted, copy);
    }
    name
}
