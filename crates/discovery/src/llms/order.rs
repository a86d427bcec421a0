//! Puts numbered chapters in order. A crawl meets chapter 6 first whenever another page happens to cite it.

use super::entries::Entry;

/// Sorts by the numbers that titles or file names start with, if most have one. The rest follow, in their order.
pub(super) fn by_numbering(members: &mut [usize], entries: &[Entry]) {
    let folder = |member: &usize| entries[*member].steps.split_last().map(|(_, folder)| folder);
    // The numbers of different folders have nothing to do with each other.
    let Some(last) = members.last().map(folder) else { return };
    for read in [in_title, in_file_name] {
        let number = |member: &usize| read(&entries[*member]).filter(|_| folder(member) == last);
        if members.iter().filter_map(number).count() * 3 >= members.len() * 2 {
            members.sort_by_cached_key(|member| {
                let is_introduction = folder(member).map(<[_]>::len) < last.map(<[_]>::len);
                let number = number(member);
                (!is_introduction, number.is_none(), number)
            });
            return;
        }
    }
}

/// `5.3. Constraints`. The final dot tells it from `10 tips` and from a version.
fn in_title(entry: &Entry) -> Option<Vec<u8>> {
    entry.title.split_once(". ")?.0.split('.').map(|part| part.parse().ok()).collect()
}

/// `ch03-02-types` or `01-intro`. Two digits each, which dates and post numbers do not start with.
fn in_file_name(entry: &Entry) -> Option<Vec<u8>> {
    let name = entry.steps.last()?;
    let parts = name.strip_prefix("ch").unwrap_or(name).split(['-', '_']);
    let number: Vec<u8> = parts.map_while(|part| part.parse().ok().filter(|_| part.len() == 2)).collect();
    (!number.is_empty()).then_some(number)
}
