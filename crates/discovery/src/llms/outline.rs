//! Sorts the pages into sections, by the operator's word and then by the site's own folders.

use std::collections::{HashMap, HashSet};

use super::entries::{self, Entry};
use super::{Identity, group_by, identity, languages, most_common, paths, tally};
use crate::files::Site;
use crate::{text, twin};

const MAX_HEADING_CHARS: usize = 80;
/// A table of contents with more sections than this is no longer read.
const MAX_SECTIONS: usize = 80;
/// A list of pages in one folder is divided by file name when it is longer than this.
const LONG_LIST: usize = 100;
const MIN_FAMILY: usize = 4;
/// Folders of pages that only list other pages. They come last.
const ARCHIVES: [(&str, &str); 9] = [
    ("category", "Categories"),
    ("categories", "Categories"),
    ("tag", "Tags"),
    ("tags", "Tags"),
    ("author", "Authors"),
    ("authors", "Authors"),
    ("page", "Older pages"),
    ("archive", "Archive"),
    ("archives", "Archive"),
];

pub(crate) struct Outline<'a> {
    pub(super) entries: Vec<Entry<'a>>,
    /// The main language's sections.
    pub(super) sections: Vec<Group>,
    /// One group for each other language.
    pub(super) translations: Vec<Group>,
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
    /// How many steps of their paths the members share.
    pub depth: usize,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Pinned,
    Named,
    /// The pages that are in no folder of their own.
    Loose,
    Folder,
    Archive,
    /// The smallest folders of a site that has too many.
    Remainder,
    Translation,
}

impl Group {
    fn new(name: &str, members: Vec<usize>, role: Role) -> Self {
        Self { name: name.to_owned(), slug: text::slug(name, 40), members, depth: 0, role }
    }
}

impl<'a> Outline<'a> {
    pub fn of(site: &Site<'a>, identity: &Identity) -> Self {
        let mut outline = Self { entries: Vec::new(), sections: Vec::new(), translations: Vec::new() };
        for (position, language) in
            languages::split(site.pages, identity::home(site.pages).is_some()).iter().enumerate()
        {
            let first = outline.entries.len();
            outline.entries.extend(entries::of_language(site, identity, language));
            let members = (first..outline.entries.len()).collect();
            let group = Group::new(&languages::name(&language.tag), members, Role::Translation);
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

    fn sections_of(&mut self, site: &Site, mut main: Vec<usize>) -> Vec<Group> {
        let mut sections = vec![Group::new("Start here", self.pinned(site), Role::Pinned)];
        sections.extend(self.named(site, &sections[0].members));
        let placed: HashSet<usize> = sections.iter().flat_map(|section| &section.members).copied().collect();
        main.retain(|entry| !placed.contains(entry));
        for translation in &mut self.translations {
            translation.members.retain(|entry| !placed.contains(entry));
        }
        self.translations.retain(|translation| !translation.members.is_empty());
        sections.retain(|section| !section.members.is_empty());

        let mut found = self.divide(&main, 0);
        if let Some(loose) = found.iter().position(|group| group.role == Role::Loose) {
            let is_alone = found.len() == 1 && sections.is_empty();
            let name = if is_alone {
                "Pages"
            } else if sections.is_empty() {
                "Main pages"
            } else {
                "Other pages"
            };
            found[loose] = Group { slug: "pages".to_owned(), name: name.to_owned(), ..found[loose].clone() };
        }
        sections.extend(with_remainder(found));
        sections
    }

    fn pinned(&self, site: &Site) -> Vec<usize> {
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

    fn named(&self, site: &Site, pinned: &[usize]) -> Vec<Group> {
        let name = |name: &str| text::line(name, MAX_HEADING_CHARS).unwrap_or_else(|| "Pages".to_owned());
        let mut groups: Vec<Group> = site
            .sections
            .iter()
            .map(|section| Group::new(&name(&section.name), Vec::new(), Role::Named))
            .collect();
        let pinned: HashSet<&usize> = pinned.iter().collect();
        for (at, entry) in self.entries.iter().enumerate().filter(|(at, _)| !pinned.contains(at)) {
            let covering = site.sections.iter().enumerate().filter_map(|(position, section)| {
                let length = section
                    .paths
                    .iter()
                    .filter_map(|prefix| paths::covered_by(entry.target, prefix))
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
        let step = |entry: &usize| self.entries[*entry].steps.get(depth).copied();
        let sizes = tally(members.iter().filter_map(step));
        let (mut loose, filed): (Vec<usize>, Vec<usize>) = members.iter().partition(|entry| {
            step(entry).is_none_or(|step| {
                sizes[step] == 1 && !(self.entries[**entry].steps.len() > depth + 1 && is_archive(step))
            })
        });
        let mut groups: Vec<Group> = group_by(filed, step)
            .into_iter()
            .map(|(step, members)| self.folder(step.unwrap_or_default(), members, depth + 1))
            .collect();

        // A folder that holds nearly everything, such as `/docs/`, says nothing: its own folders are the sections.
        if let [only] = &groups[..]
            && only.members.len() >= members.len() * 4 / 5
            && only.depth > depth
            && !only.name.starts_with(|c: char| c.is_ascii_digit())
        {
            let mut inner = self.divide(&only.members, only.depth);
            if inner.len() > 1 || inner.iter().any(|group| group.role != Role::Loose) {
                for group in inner.iter_mut().filter(|group| group.role == Role::Loose) {
                    *group = Group { members: std::mem::take(&mut group.members), ..only.clone() };
                    group.depth = usize::MAX;
                }
                groups = inner;
            }
        }
        groups.extend(self.families(&mut loose, depth));
        groups.sort_by_key(|group| (group.role, group.members.iter().min().copied()));
        if !loose.is_empty() {
            groups.insert(0, Group { depth: usize::MAX, ..Group::new("", loose, Role::Loose) });
        }
        groups
    }

    fn folder(&self, step: &str, mut members: Vec<usize>, depth: usize) -> Group {
        members.sort_by_key(|entry| self.entries[*entry].steps.len() != depth);
        let introduction =
            members.first().map(|entry| &self.entries[*entry]).filter(|entry| entry.steps.len() == depth);
        let collection =
            most_common(members.iter().filter_map(|entry| self.entries[*entry].collection.as_deref()))
                .filter(|_| depth == 1)
                .map(|(name, _)| name);
        let is_fit = |name: &&str| name.chars().count() <= MAX_HEADING_CHARS && !is_generic(name);
        let archive = ARCHIVES.iter().find(|(folder, _)| *folder == step).map(|(_, name)| *name);
        let name = collection
            .filter(is_fit)
            .or(introduction.map(|entry| entry.title.as_str()).filter(is_fit))
            .or(archive);
        let name = name.map_or_else(|| paths::words(step), str::to_owned);
        let role = if archive.is_some() { Role::Archive } else { Role::Folder };
        Group { name, slug: text::slug(step, 40), members, depth, role }
    }

    /// Takes from a long list the pages that are named after another, as `functions-json` is after `functions`.
    fn families(&self, loose: &mut Vec<usize>, depth: usize) -> Vec<Group> {
        if loose.len() <= LONG_LIST {
            return Vec::new();
        }
        let name = |entry: &usize| self.entries[*entry].steps.get(depth).copied().unwrap_or_default();
        let by_name: HashMap<&str, usize> = loose.iter().map(|entry| (name(entry), *entry)).collect();
        let head = |entry: &usize| {
            let (stem, _) = name(entry).split_once(['-', '_']).filter(|(stem, _)| !stem.is_empty())?;
            by_name.get(stem).or_else(|| by_name.get(format!("{stem}s").as_str())).copied()
        };
        let mut families = Vec::new();
        for (head, mut members) in group_by(loose.iter().copied(), head) {
            if let Some(head) = head.filter(|_| members.len() + 1 >= MIN_FAMILY) {
                members.insert(0, head);
                families.push(Group { depth: usize::MAX, ..self.folder(name(&head), members, depth + 1) });
            }
        }
        let taken: HashSet<usize> = families.iter().flat_map(|family| &family.members).copied().collect();
        // A few chance matches among a blog's posts are no structure.
        if taken.len() * 3 < loose.len() {
            return Vec::new();
        }
        loose.retain(|entry| !taken.contains(entry));
        families
    }
}

fn is_archive(step: &str) -> bool {
    ARCHIVES.iter().any(|(folder, _)| *folder == step)
}

/// Titles that make sense only under their folder's name.
fn is_generic(title: &str) -> bool {
    ["home", "index", "overview", "introduction", "welcome", "contents", "table of contents"]
        .contains(&&*title.to_lowercase())
}

/// Keeps the largest folders, in their order, and joins the rest.
fn with_remainder(mut groups: Vec<Group>) -> Vec<Group> {
    if groups.len() <= MAX_SECTIONS {
        return groups;
    }
    let mut by_size: Vec<usize> = (0..groups.len()).collect();
    by_size.sort_by_key(|at| (groups[*at].role != Role::Loose, std::cmp::Reverse(groups[*at].members.len())));
    let mut rest: Vec<usize> =
        by_size[MAX_SECTIONS - 1..].iter().flat_map(|at| std::mem::take(&mut groups[*at].members)).collect();
    rest.sort_unstable();
    groups.retain(|group| !group.members.is_empty());
    groups.push(Group::new("More pages", rest, Role::Remainder));
    groups
}
