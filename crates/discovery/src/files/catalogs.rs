//! The JSON catalogs: Agent Skills, the AI catalog and RFC 9727's API catalog.

use std::collections::HashMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::identity::Identity;
use super::kind::{Kind, SKILL_PATH};
use super::site::{Page, SiteInfo};
use super::{guide, media};
use crate::doors::{self, Door, DoorKind};
use crate::subpage::Subpage;
use crate::twin;

/// The overview links the rest.
const MAX_API_PAGES: usize = 1000;

pub(super) fn skills_index(site: &SiteInfo, identity: &Identity) -> String {
    let digest = hex::encode(Sha256::digest(guide::skill(site, identity)));
    pretty(&json!({
        "$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json",
        "skills": [{
            "name": guide::SKILL_NAME,
            "type": "skill-md",
            "description": guide::skill_description(site, identity),
            "url": site.own_url(SKILL_PATH),
            "digest": format!("sha256:{digest}"),
        }],
    }))
}

/// One body that is both an AI Catalog and an Agentic Resource Discovery manifest.
pub(super) fn ai_catalog(site: &SiteInfo, identity: &Identity) -> String {
    let name = &identity.name;
    let host = site.base.host_str().unwrap_or_default();
    let publisher = host.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    let skill = site.skill_url().map(|url| {
        json!({
            "identifier": format!("urn:air:{publisher}:skill:{}", guide::SKILL_NAME),
            "displayName": format!("Reading {name}"),
            "description": guide::skill_description(site, identity),
            "type": "application/agent-skills+md",
            "url": url,
            "representativeQueries": [format!("read a page of {name} as Markdown"), format!("look something up on {host}")],
        })
    });
    let index = site.url_of(Kind::LlmsTxt).map(|url| {
        json!({
            "identifier": format!("urn:air:{publisher}:content:llms-txt"),
            "displayName": format!("{name}: index of the pages"),
            "description": identity.summary,
            "type": media::JSON,
            "data": { "kind": Kind::LlmsTxt.name(), "url": url },
            "representativeQueries": [format!("what is {name}"), format!("which pages does {host} have")],
        })
    });
    let doors = std::iter::zip(site.doors, door_ids(site)).map(|(door, id)| {
        let mut entry = door_entry(door, name);
        entry["identifier"] = format!("urn:air:{publisher}:{}:{id}", door.kind.name()).into();
        entry
    });
    pretty(&json!({
        "specVersion": site.ai_catalog_version,
        "host": { "displayName": name },
        "entries": doors.chain(skill).chain(index).collect::<Vec<_>>(),
    }))
}

fn door_entry(door: &Door, site_name: &str) -> Value {
    let label = door.label();
    // Validators warn of an entry whose type is not an application's.
    let mut entry = match description_of(door)
        .filter(|(_, media_type)| media_type.starts_with("application/"))
    {
        Some((url, media_type)) => json!({ "type": media_type, "url": url }),
        // An entry points to a document or holds one. A card of our making would invent its details.
        None => json!({ "type": media::JSON, "data": { "kind": door.kind.name(), "url": door.address() } }),
    };
    entry["displayName"] = door.short_name().unwrap_or_else(|| format!("{site_name}: {label}")).into();
    entry["representativeQueries"] =
        json!([format!("{site_name} {label}"), format!("{} {site_name}", purpose(door.kind))]);
    if let Some(description) = door.short_description() {
        entry["description"] = description.into();
    }
    entry
}

fn purpose(kind: DoorKind) -> &'static str {
    match kind {
        DoorKind::Mcp => "use the tools of",
        DoorKind::A2a => "ask the agent of",
        DoorKind::OpenApi | DoorKind::Api => "call the API of",
        DoorKind::Search => "search",
        DoorKind::Feed => "what is new at",
        DoorKind::OrderLookup => "look up an order at",
        DoorKind::Basket => "fill a basket at",
        DoorKind::Ucp | DoorKind::Acp => "buy from",
        DoorKind::Inbox => "send a request to",
    }
}

/// The URL and media type of the machine-readable document that describes a door.
fn description_of(door: &Door) -> Option<(String, &'static str)> {
    let (url, media_type) = match door.kind {
        DoorKind::Mcp => (door.card.as_ref()?, media::MCP_CARD),
        DoorKind::A2a => (door.agent_card()?, media::A2A_CARD),
        DoorKind::OpenApi => {
            let document = door.card.as_ref().unwrap_or(&door.url);
            (document, media::of_openapi(document.path()))
        }
        DoorKind::Ucp | DoorKind::Acp | DoorKind::Inbox => {
            (door.card.as_ref().unwrap_or(&door.url), media::JSON)
        }
        DoorKind::Feed => (&door.url, media::essence(media::of_path(door.url.path())?)),
        DoorKind::Search | DoorKind::OrderLookup | DoorKind::Basket | DoorKind::Api => {
            let card = door.card.as_ref()?;
            (card, media::essence(media::of_path(card.path())?))
        }
    };
    Some((doors::public_url(url), media_type))
}

/// A distinct name for each door: `mcp`, `mcp-2`, `order-lookup`.
pub(super) fn door_ids(site: &SiteInfo) -> Vec<String> {
    let mut seen: HashMap<DoorKind, usize> = HashMap::new();
    let id = |door: &Door| {
        let name = door.kind.name().replace('_', "-");
        match seen.entry(door.kind).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name}-{count}"),
        }
    };
    site.doors.iter().map(id).collect()
}

/// Lists each API as an `item`, then says where each is described. The site's Markdown is one of them.
pub(super) fn api_catalog(site: &SiteInfo) -> String {
    let home = site.own_url("/");
    let mut items = vec![json!({ "href": home, "title": "The site's pages as Markdown" })];
    let mut descriptions = Vec::new();

    let documentation: Vec<Value> = [(Kind::AgentsMd, media::MARKDOWN), (Kind::LlmsTxt, media::TEXT)]
        .into_iter()
        .filter_map(|(kind, media_type)| {
            Some(json!({ "href": site.url_of(kind)?, "type": media::essence(media_type) }))
        })
        .collect();
    if !documentation.is_empty() {
        descriptions.push(json!({ "anchor": home, "service-doc": documentation }));
    }
    // A search has no URL that answers without words, and the guide describes it.
    for door in site.doors.iter().filter(|door| door.kind != DoorKind::Search) {
        let url = doors::public_url(&door.url);
        items.push(
            json!({ "href": url, "title": door.short_name().unwrap_or_else(|| door.label().to_owned()) }),
        );
        if let Some((href, media_type)) = description_of(door).filter(|_| door.kind != DoorKind::Feed) {
            let relation = if media_type.starts_with("text/") { "service-doc" } else { "service-desc" };
            let mut description = json!({ "anchor": url, relation: [{ "href": href, "type": media_type }] });
            if let Some(pages) = api_links(site, door) {
                description["service-doc"] = pages;
            }
            descriptions.push(description);
        }
    }
    descriptions.insert(0, json!({ "anchor": site.own_url(Kind::ApiCatalog.main_path()), "item": items }));
    pretty(&json!({ "linkset": descriptions }))
}

/// An API's overview and operations, if those are among the pages.
pub(super) fn api_pages<'a>(site: &SiteInfo<'a>, door: &Door) -> Vec<&'a Page> {
    if door.kind != DoorKind::OpenApi || door.url.origin() != site.base.origin() {
        return Vec::new();
    }
    let document = &door.url[url::Position::BeforePath..];
    let is_part =
        |page: &&Page| Subpage::Operation.split(&page.target).map_or(&*page.target, |(it, _)| it) == document;
    site.pages.iter().filter(is_part).take(MAX_API_PAGES).collect()
}

fn api_links(site: &SiteInfo, door: &Door) -> Option<Value> {
    let link = |page: &Page| {
        let href = site.url(&twin::advertised(&page.target));
        json!({ "href": href, "type": media::essence(media::MARKDOWN), "title": page.title.as_deref().unwrap_or_default() })
    };
    let links: Vec<Value> = api_pages(site, door).into_iter().map(link).collect();
    (!links.is_empty()).then(|| links.into())
}

fn pretty(json: &Value) -> String {
    format!("{json:#}\n")
}
