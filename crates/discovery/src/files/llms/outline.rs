//! Sorts the pages into sections, by the operator's word and then by the site's own folders.

use std::cell::RefCell;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::entries::{self, Entry};
use super::{languages, order};
use crate::files::identity::{self, Identity};
use crate::files::site::SiteInfo;
use crate::grouping::{count_each, group_by, most_common};
use crate::{segments, text, titles, twin};

const MAX_HEADING_CHARS: usize = 80;
/// A table of contents with more sections than this is no longer read.
const MAX_SECTIONS: usize = 80;
/// A list of pages in one folder is divided by file name when it is longer than this.
const LONG_LIST: usize = 100;
const MIN_GROUP_PAGES: usize = 4;

pub(crate) struct Outline<'a> {
    pub(super) entries: Vec<Entry<'a>>,
    /// The main language's sections.
    pub(super) sections: Vec<Group>,
    /// One group for each other language.
    pub(super) translations: Vec<Group>,
    /// The titles that have been used outside their own lines, by their pages' targets.
    pub quoted: RefCell<HashMap<String, String>>,
}

/// Pages under one heading.
#[derive(Clone)]
pub(super) struct Group {
    /// One line of plain text.
    pub name: String,
    /// For the name of its file.
    pub slug: String,
    /// Positions in [`Outline::entries`]. The page that introduces the group comes first.
    pub members: Vec<usize>,
    /// The segment of their paths by which the members can be divided further, if they can.
    pub depth: Option<usize>,
    pub kind: GroupKind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum GroupKind {
    Pinned,
    Named,
    /// The pages that are in no folder of their own.
    Unfiled,
    Folder,
    Archive,
    /// The smallest folders of a site that has too many.
    Remainder,
    Translation,
}

impl Group {
    fn new(name: &str, members: Vec<usize>, kind: GroupKind) -> Self {
        Self { name: name.to_owned(), slug: text::slug(name, 40), members, depth: Some(0), kind }
    }
}

impl<'a> Outline<'a> {
    pub fn of(site: &SiteInfo<'a>, identity: &Identity) -> Self {
        let mut outline = Self {
            entries: Vec::new(),
            sections: Vec::new(),
            translations: Vec::new(),
            quoted: RefCell::default(),
        };
        for (position, language) in
            languages::split(site.pages, identity::home(site.pages).is_some()).iter().enumerate()
        {
            let first = outline.entries.len();
            outline.entries.extend(entries::of_language(site, identity, language));
            let members = (first..outline.entries.len()).collect();
            let group = Group::new(&languages::name(&language.tag), members, GroupKind::Translation);
            if position == 0 {
                outline.sections.push(group);
            } else if !group.members.is_empty() {
                outline.translations.push(Group { slug: text::slug(&language.tag, 40), ..group });
            }
        }
        let main = outline.sections.pop().map(|group| group.members).unwrap_or_default();
        outline.sections = outline.sections_of(site, main);
        outline
    }

    /// A page's title, for use outside its own line.
    pub(super) fn quote<'e>(&self, entry: &'e Entry<'a>) -> &'e str {
        self.quoted.borrow_mut().insert(entry.target.to_owned(), entry.title.clone());
        &entry.title
    }

    fn sections_of(&mut self, site: &SiteInfo, mut main: Vec<usize>) -> Vec<Group> {
        let mut sections = vec![Group::new("Start here", self.pinned(site), GroupKind::Pinned)];
        sections.extend(self.named(site, &sections[0].members));
        let placed: HashSet<usize> = sections.iter().flat_map(|section| &section.members).copied().collect();
        main.retain(|entry| !placed.contains(entry));
        for translation in &mut self.translations {
            translation.members.retain(|entry| !placed.contains(entry));
        }
        self.translations.retain(|translation| !translation.members.is_empty());
        sections.retain(|section| !section.members.is_empty());

        let mut found = self.divide(&main, 0);
        let is_alone = found.len() == 1;
        if let Some(unfiled) = found.iter_mut().find(|group| group.kind == GroupKind::Unfiled) {
            let name = match sections.iter().any(|section| section.kind == GroupKind::Named) {
                true => "Other pages",
                false if is_alone || unfiled.members.len() > LONG_LIST => "Pages",
                false => "Main pages",
            };
            (unfiled.name, unfiled.slug) = (name.to_owned(), "pages".to_owned());
        }
        sections.extend(with_remainder(found));
        sections
    }

    fn pinned(&self, site: &SiteInfo) -> Vec<usize> {
        let find = |wanted: &String| {
            let exact = self.entries.iter().position(|entry| entry.target == wanted);
            // `/pricing` is meant for `/pricing/` or `/pricing.html` too.
            exact.or_else(|| {
                let mut spellings = twin::candidates(&twin::advertised(wanted)).into_iter();
                spellings.find_map(|target| self.entries.iter().position(|entry| entry.target == target))
            })
        };
        let mut seen = HashSet::new();
        site.pinned.iter().filter_map(find).filter(|entry| seen.insert(*entry)).collect()
    }

    fn named(&self, site: &SiteInfo, pinned: &[usize]) -> Vec<Group> {
        let name = |name: &str| text::line(name, MAX_HEADING_CHARS).unwrap_or_else(|| "Pages".to_owned());
        let mut groups: Vec<Group> = site
            .sections
            .iter()
            .map(|section| Group::new(&name(&section.name), Vec::new(), GroupKind::Named))
            .collect();
        let pinned: HashSet<&usize> = pinned.iter().collect();
        for (at, entry) in self.entries.iter().enumerate().filter(|(at, _)| !pinned.contains(at)) {
            let covering = site.sections.iter().enumerate().filter_map(|(position, section)| {
                let length = section
                    .paths
                    .iter()
                    .filter_map(|prefix| segments::covered_by(entry.target, prefix))
                    .max()?;
                Some((length, std::cmp::Reverse(position)))
            });
            if let Some((_, position)) = covering.max() {
                groups[position.0].members.push(at);
            }
        }
        groups
    }

    /// Divides pages by their folders at `depth`. Those in none come first, in a group without a name.
    pub(super) fn divide(&self, members: &[usize], depth: usize) -> Vec<Group> {
        let segment = |entry: &usize| self.entries[*entry].segments.get(depth).copied();
        let sizes = count_each(members.iter().filter_map(segment));
        let inside = members.iter().filter(|entry| self.entries[**entry].segments.len() > depth + 1);
        let folders: HashSet<&str> = inside.filter_map(segment).collect();
        // A product beside its own review form is still one item of a list.
        let mut titles = HashMap::new();
        let varied: HashSet<&str> = members
            .iter()
            .filter_map(|entry| Some((segment(entry)?, &self.entries[*entry].title)))
            .filter(|(segment, title)| *titles.entry(*segment).or_insert(*title) != *title)
            .map(|(segment, _)| segment)
            .collect();
        // Many pages at one path differ by their query, and make a section too.
        let is_section = |segment: &str| match folders.contains(segment) {
            true if varied.contains(segment) || segments::archive(segment).is_some() => true,
            _ => sizes[segment] >= MIN_GROUP_PAGES,
        };
        let is_filed = |entry: &usize| segment(entry).is_some_and(is_section);
        let (filed, mut unfiled): (Vec<usize>, Vec<usize>) = members.iter().copied().partition(is_filed);
        let mut groups: Vec<Group> = group_by(filed, segment)
            .into_iter()
            .map(|(segment, members)| self.folder(segment.unwrap_or_default(), members, depth + 1))
            .collect();
        if let [only] = &groups[..]
            && only.members.len() * 5 >= members.len() * 4
            && let Some(inner) = self.flatten(only)
        {
            groups = inner;
        }
        groups.extend(self.groups_by_prefix(&mut unfiled, depth));
        groups.sort_by_key(|group| (group.kind, group.members.iter().min().copied()));
        if !unfiled.is_empty() {
            order::by_numbering(&mut unfiled, &self.entries, depth + 1);
            groups.insert(0, Group { depth: None, ..Group::new("", unfiled, GroupKind::Unfiled) });
        }
        groups
    }

    /// A folder that holds nearly everything, such as `/docs/`, says nothing: its own folders are the sections.
    fn flatten(&self, folder: &Group) -> Option<Vec<Group>> {
        let is_dated = |group: &Group| group.name.starts_with(|c: char| c.is_ascii_digit());
        if is_dated(folder) || folder.kind == GroupKind::Archive {
            return None;
        }
        let mut inner = self.divide(&folder.members, folder.depth?);
        for group in &mut inner {
            if group.kind == GroupKind::Unfiled {
                (group.name, group.slug, group.kind) =
                    (folder.name.clone(), folder.slug.clone(), folder.kind);
            } else if is_dated(group) && group.slug.bytes().all(|byte| byte.is_ascii_digit()) {
                let name = format!("{} {}", folder.name, group.name);
                if name.chars().count() <= MAX_HEADING_CHARS {
                    group.name = name;
                }
            }
        }
        Some(inner)
    }

    fn folder(&self, segment: &str, mut members: Vec<usize>, depth: usize) -> Group {
        members.sort_by_key(|entry| self.entries[*entry].segments.len() != depth);
        let introduction =
            members.first().map(|entry| &self.entries[*entry]).filter(|entry| entry.segments.len() == depth);
        order::by_numbering(&mut members, &self.entries, depth + 1);

        let collections = members.iter().filter_map(|entry| self.entries[*entry].collection.as_deref());
        let collection = most_common(collections).filter(|_| depth == 1).map(|(name, _)| name);
        let archive = segments::archive(segment);
        let name = [collection, introduction.map(|entry| self.quote(entry)), archive]
            .into_iter()
            .flatten()
            .find(|name| name.chars().count() <= MAX_HEADING_CHARS && !titles::is_generic(name))
            .map_or_else(|| segments::to_title(segment), str::to_owned);
        let kind = if archive.is_some() { GroupKind::Archive } else { GroupKind::Folder };
        Group { name, slug: text::slug(segment, 40), members, depth: Some(depth), kind }
    }

    /// Takes from a long list the pages that are named after another, as `functions-json` is after `functions`.
    fn groups_by_prefix(&self, unfiled: &mut Vec<usize>, depth: usize) -> Vec<Group> {
        if unfiled.len() <= LONG_LIST {
            return Vec::new();
        }
        let name = |entry: &usize| self.entries[*entry].segments.get(depth).copied().unwrap_or_default();
        let by_name: HashMap<&str, usize> = unfiled.iter().map(|entry| (name(entry), *entry)).collect();
        let head = |entry: &usize| {
            let (stem, _) = name(entry).split_once(['-', '_']).filter(|(stem, _)| !stem.is_empty())?;
            by_name.get(stem).or_else(|| by_name.get(format!("{stem}s").as_str())).copied()
        };
        let mut groups = Vec::new();
        for (head, mut members) in group_by(unfiled.iter().copied(), head) {
            if let Some(head) = head.filter(|_| members.len() + 1 >= MIN_GROUP_PAGES) {
                order::by_numbering(&mut members, &self.entries, depth + 1);
                members.insert(0, head);
                groups.push(Group { depth: None, ..self.folder(name(&head), members, depth + 1) });
            }
        }
        let taken: HashSet<usize> = groups.iter().flat_map(|group| &group.members).copied().collect();
        // A few chance matches among a blog's posts are no structure.
        if taken.len() * 3 < unfiled.len() {
            return Vec::new();
        }
        unfiled.retain(|entry| !taken.contains(entry));
        groups
    }
}

/// Keeps the largest folders, in their order, and joins the rest.
fn with_remainder(mut groups: Vec<Group>) -> Vec<Group> {
    if groups.len() <= MAX_SECTIONS {
        return groups;
    }
    let mut by_size: Vec<usize> = (0..groups.len()).collect();
    by_size.sort_by_key(|at| {
        (groups[*at].kind != GroupKind::Unfiled, std::cmp::Reverse(groups[*at].members.len()))
    });
    let mut rest: Vec<usize> =
        by_size[MAX_SECTIONS - 1..].iter().flat_map(|at| std::mem::take(&mut groups[*at].members)).collect();
    rest.sort_unstable();
    groups.retain(|group| !group.members.is_empty());
    groups.push(Group::new("More pages", rest, GroupKind::Remainder));
    groups
}
