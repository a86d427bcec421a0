//! Purge: drops cached Markdown, and hides pages until the crawler has fetched them again.

use agentedge_discovery::twin;
use agentedge_proxy::Generation;
use agentedge_proxy::cache::Key;
use agentedge_proxy::site::Site;
use serde_json::{Value, json};
use url::Url;

const FULL_NOTE: &str = "max_pages is reached, so a new page is not added; raise it in [site.crawl]";

#[derive(Debug, thiserror::Error)]
pub enum PurgeError {
    #[error("url must be a path that starts with a slash, or a URL under a site's public_url.")]
    NotOurs,
    #[error("The purge holds in this process, but a restart would forget it until it is stored: {0}.")]
    NotStored(agentedge_index::Error),
    #[error("Only this replica was purged, since Redis does not answer. The others will be once it does.")]
    CutOff,
}

/// What the purge of one URL reached.
#[derive(Default)]
struct Reached {
    cached: usize,
    /// The pages and files that the index knew.
    indexed: Vec<String>,
    lacks_room: bool,
}

/// Purges one URL, path or twin, or with `None` everything. Gives the report for the operator.
pub async fn purge(generation: &Generation, wanted: Option<&str>) -> Result<Value, PurgeError> {
    let report = purge_sites(generation, wanted).await?;
    let is_cut_off = generation
        .sites
        .iter()
        .any(|site| site.fleet_status().is_some_and(|fleet| fleet.connected == Some(false)));
    if is_cut_off { Err(PurgeError::CutOff) } else { Ok(report) }
}

async fn purge_sites(generation: &Generation, wanted: Option<&str>) -> Result<Value, PurgeError> {
    let sites = &generation.sites;
    generation.twins.clear();
    let Some(wanted) = wanted else {
        generation.cache.clear();
        return store(sites.iter().map(|site| (&**site, vec![None])).collect())
            .await
            .map(|()| json!({"purged": "all"}));
    };

    let url = Url::parse(wanted).ok();
    let target_on = |site: &Site| match &url {
        Some(url) => site.scope.urls.target_of(url).map(str::to_owned),
        None => {
            wanted.starts_with('/').then(|| agentedge_config::target(&site.scope.urls.url(wanted)).to_owned())
        }
    };
    let (mut urls, mut purges, mut reached) = (Vec::new(), Vec::new(), Reached::default());
    for (site, target) in sites.iter().filter_map(|site| Some((site, target_on(site)?))) {
        purges.push((&**site, purge_target(generation, site, &target, &mut reached)));
        urls.push(String::from(site.scope.urls.url(&target)));
    }
    if urls.is_empty() {
        return Err(PurgeError::NotOurs);
    }
    store(purges).await?;
    let Reached { cached, indexed, lacks_room } = reached;
    Ok(json!({
        "purged": urls,
        "matched": cached > 0 || !indexed.is_empty(),
        "cached": cached,
        "indexed": indexed,
        "note": lacks_room.then_some(FULL_NOTE),
    }))
}

/// One site's failure keeps no other from being purged.
async fn store(purges: Vec<(&Site, Vec<Option<String>>)>) -> Result<(), PurgeError> {
    let all = purges.into_iter().map(|(site, targets)| site.index.purge(targets));
    futures_util::future::join_all(all)
        .await
        .into_iter()
        .collect::<Result<_, _>>()
        .map_err(PurgeError::NotStored)
}

/// `target` is a page, a twin or a file. Gives what the index must fetch again.
fn purge_target(
    generation: &Generation,
    site: &Site,
    target: &str,
    reached: &mut Reached,
) -> Vec<Option<String>> {
    let (index, behind) = (site.index.snapshot(), twin::candidates(target));
    let meanings = || behind.iter().map(String::as_str).chain([target]);
    reached.cached +=
        meanings().map(|page| generation.cache.purge(&Key::new(site.number, page))).sum::<usize>();

    site.index.evict_elsewhere(target);

    let is_file =
        index.file(target).is_some() || index.sources.contains_key(target) || index.is_origin_sitemap(target);
    let (mut known, mut is_new) = (Vec::from_iter(is_file.then_some(target)), !is_file);
    for page in meanings() {
        let (concerned, may_be_new) = index.concerned_by_purge(page);
        known.extend(concerned);
        is_new &= may_be_new;
    }
    known.sort_unstable();
    known.dedup();
    reached.indexed.extend(known.iter().map(|page| String::from(site.scope.urls.url(page))));
    reached.lacks_room |= is_new && index.is_full;

    let new = meanings().take(behind.len().max(1)).filter(|page| is_new && !known.contains(page));
    known.iter().copied().chain(new).map(|page| Some(page.to_owned())).collect()
}

/// The `url` parameter. A URL that was pasted in unencoded keeps its own query.
pub fn named_url(query: &str) -> Option<String> {
    let value = query.strip_prefix("url=").filter(|value| !value.is_empty())?;
    if (value.starts_with('/') || value.contains("://"))
        && !value.contains("%3F")
        && !value.contains("%3f")
        && !value.contains("%25")
    {
        return Some(value.to_owned());
    }
    url::form_urlencoded::parse(query.as_bytes()).next().map(|(_, value)| value.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_url_may_be_encoded_or_pasted() {
        for query in ["url=%2Fa%3Fb%3D1%26c%3D2", "url=/a%3Fb%3D1%26c%3D2", "url=/a?b=1&c=2"] {
            assert_eq!(named_url(query).as_deref(), Some("/a?b=1&c=2"), "{query}");
        }
        assert_eq!(named_url("url=https%3A//a.example/b").as_deref(), Some("https://a.example/b"));
        assert_eq!(named_url("ulr=/a"), None);
        assert_eq!(named_url("url="), None);
    }
}
