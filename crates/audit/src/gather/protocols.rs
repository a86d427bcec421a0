//! The agent protocols and doors. One counts as found only when it parses as what it claims to be.

use agentedge_discovery::doors::{self, DoorKind};
use agentedge_discovery::{own_files, sitemap};
use futures_util::future::join_all;
use http::StatusCode;
use serde_json::Value;
use url::Url;

use super::mcp;
use crate::evidence::{PageEvidence, SiteEvidence};
use crate::report::Protocol;
use crate::text;
use crate::web::{ANY, Fetched, Web, is_on_site};

const MAX_DOCUMENT_BYTES: usize = 8 << 20;
const MAX_DECLARED: usize = 16;
const MCP_CARD: &str = "/.well-known/mcp/server-card.json";
const A2A_CARD: &str = "/.well-known/agent-card.json";
const AI_CATALOG: &str = "/.well-known/ai-catalog.json";
const OAUTH_SERVER: &str = "/.well-known/oauth-authorization-server";

/// The name of each protocol, and where it is looked for.
const PROTOCOLS: [(&str, &str); 16] = [
    ("MCP server card", MCP_CARD),
    ("A2A agent card", A2A_CARD),
    ("Agent Skills index", "/.well-known/agent-skills/index.json"),
    ("API catalog", "/.well-known/api-catalog"),
    ("OpenAPI description", "/openapi.json"),
    ("AI catalog", AI_CATALOG),
    ("AGENTS.md", "/AGENTS.md"),
    ("OAuth or OpenID Connect server", OAUTH_SERVER),
    ("OAuth protected resource", "/.well-known/oauth-protected-resource"),
    ("auth.md", "/auth.md"),
    ("Web Bot Auth keys", "/.well-known/http-message-signatures-directory"),
    ("UCP profile", "/.well-known/ucp"),
    ("ACP profile", "/.well-known/acp.json"),
    ("MCP server list", "/.well-known/mcp.json"),
    ("OpenAPI description", "/.well-known/openapi.json"),
    ("Agent inbox", "/.well-known/agent-inbox.json"),
];

/// A door that the site names, with where it does so.
struct Declared {
    kind: DoorKind,
    url: Url,
    source: &'static str,
}

pub async fn gather(web: &Web, site: &SiteEvidence, pages: &[PageEvidence]) -> Vec<Protocol> {
    let probes = join_all(PROTOCOLS.iter().map(|(name, path)| probe(web, name, path))).await;
    let mut declared = site.llms_text().map(|text| in_llms_txt(&text)).unwrap_or_default();
    for page in pages.iter().filter(|page| page.url().path() == "/").chain(pages.first()) {
        for (relation, kind) in [("mcp", DoorKind::Mcp), ("service-desc", DoorKind::OpenApi)] {
            let urls = page.related(relation).into_iter().filter_map(|(href, _)| page.resolve(&href));
            declared.extend(urls.map(|url| Declared { kind, url, source: "a link on the page" }));
        }
    }
    let mut protocols = Vec::new();
    for (protocol, catalog) in probes {
        declared.extend(catalog.iter().flat_map(|catalog| in_catalog(web, catalog)));
        protocols.push(protocol);
    }

    let mut seen: std::collections::HashSet<Url> = PROTOCOLS.iter().map(|(_, path)| web.at(path)).collect();
    declared.retain(|door| seen.insert(door.url.clone()));
    protocols.extend(join_all(declared.iter().take(MAX_DECLARED).map(|door| verify(web, door))).await);
    protocols
}

fn entry(name: &str, path: &str, declared: bool, verdict: Result<String, String>) -> Protocol {
    let (Ok(note) | Err(note)) = &verdict;
    Protocol {
        name: name.to_owned(),
        path: text::line(path, 300),
        found: verdict.is_ok(),
        declared,
        note: text::line(note, 300),
    }
}

/// Gives the AI catalog too, since it lists further doors.
async fn probe(web: &Web, name: &str, path: &str) -> (Protocol, Option<Fetched>) {
    let mut document = read(web, &web.at(path)).await;
    if path == OAUTH_SERVER && document.is_err() {
        document = read(web, &web.at("/.well-known/openid-configuration")).await.or(document);
    }
    let verdict = match &document {
        Ok(document) => judge(web, path, document).await,
        Err(reason) => Err(reason.clone()),
    };
    let is_declared = verdict.as_ref().is_err_and(|note| note.contains("not followed"));
    let catalog = document.ok().filter(|_| path == AI_CATALOG && verdict.is_ok());
    (entry(name, path, is_declared, verdict), catalog)
}

async fn read(web: &Web, url: &Url) -> Result<Fetched, String> {
    match web.get(url, ANY, MAX_DOCUMENT_BYTES).await? {
        document if document.status == StatusCode::OK && !document.is_html() => Ok(document),
        document if document.status == StatusCode::OK => Err("it answers with an HTML page".to_owned()),
        document => Err(format!("it answers {}", document.status)),
    }
}

/// Judges a document as the one that belongs at `path`.
async fn judge(web: &Web, path: &str, document: &Fetched) -> Result<String, String> {
    if path.ends_with(".md") {
        // A page's twin, or text that any path gets, is not this document.
        let is_twin = document.links("canonical").any(|(href, _)| !href.to_lowercase().ends_with(".md"));
        let made_up = read(web, &web.at("/agentedge-probe-nonesuch.md")).await;
        if document.text_fault().is_some()
            || is_twin
            || made_up.is_ok_and(|other| other.body == document.body)
        {
            return Err("the answer is not a document of its own".to_owned());
        }
    }
    let base = document.url.join("/").unwrap_or_else(|_| web.base.clone());
    own_files::check(path, &document.body, &base).map_err(|cause| cause.to_string())?;
    if !path.contains("mcp") {
        return Ok(String::new());
    }
    let mut verdict = Err("it names no server that can be reached from outside".to_owned());
    for door in doors::recognise(path, &document.body, &base).iter().take(3) {
        verdict = verdict.or(list_tools(web, &door.url).await);
        if verdict.is_ok() {
            break;
        }
    }
    verdict
}

fn not_followed(web: &Web, url: &Url) -> Option<String> {
    let place =
        if is_on_site(&web.base, url) { "outside what this audit fetches" } else { "on another site" };
    (!web.may_fetch(url)).then(|| format!("{url} is {place}, so it is declared and not followed"))
}

async fn list_tools(web: &Web, url: &Url) -> Result<String, String> {
    if let Some(note) = not_followed(web, url) {
        return Err(note);
    }
    let tools = mcp::count_tools(web, url)
        .await
        .map_err(|reason| format!("the tools at {url} cannot be listed: {reason}"))?;
    Ok(format!("{url} lists {}", text::count(tools, "tool")))
}

async fn verify(web: &Web, Declared { kind, url, source }: &Declared) -> Protocol {
    let as_document = async |path| judge(web, path, &read(web, url).await?).await;
    let verdict = match (not_followed(web, url), kind) {
        (Some(note), _) => Err(note),
        (_, DoorKind::Mcp) if url.path().ends_with("server-card") || url.path().ends_with(".json") => {
            as_document(MCP_CARD).await
        }
        (_, DoorKind::Mcp) => list_tools(web, url).await,
        (_, DoorKind::A2a) => as_document(A2A_CARD).await,
        (_, DoorKind::OpenApi) => match read(web, url).await {
            Ok(yaml) if yaml.text().lines().take(20).any(|line| line.starts_with("openapi:")) => {
                Ok(String::new())
            }
            Ok(document) => judge(web, "/openapi.json", &document).await,
            Err(reason) => Err(reason),
        },
        (_, DoorKind::Ucp) => as_document("/.well-known/ucp").await,
        (_, DoorKind::Acp) => as_document("/.well-known/acp.json").await,
        (_, DoorKind::Inbox) => as_document("/.well-known/agent-inbox.json").await,
        (_, DoorKind::Feed) => read(web, url).await.and_then(|feed| {
            let is_json_feed =
                serde_json::from_slice::<Value>(&feed.body).is_ok_and(|json| json["items"].is_array());
            let is_feed = is_json_feed
                || (feed.text().trim_start().starts_with('<') && sitemap::read(&feed.body).is_ok());
            is_feed.then(String::new).ok_or_else(|| "it is not RSS, Atom or JSON Feed".to_owned())
        }),
        (_, DoorKind::OrderLookup | DoorKind::Basket | DoorKind::Api) => {
            Err("only calling it could show that it works, and the audit never does".to_owned())
        }
    };
    let path = if url.origin() == web.base.origin() { agentedge_config::target(url) } else { url.as_str() };
    entry(&format!("{}, in {source}", label(*kind)), path, true, verdict)
}

fn label(kind: DoorKind) -> &'static str {
    match kind {
        DoorKind::Mcp => "MCP server",
        DoorKind::A2a => "A2A agent",
        DoorKind::OpenApi => "OpenAPI description",
        DoorKind::Feed => "Feed",
        DoorKind::OrderLookup => "Order look-up",
        DoorKind::Basket => "Basket hand-off",
        DoorKind::Ucp => "UCP profile",
        DoorKind::Acp => "ACP profile",
        DoorKind::Inbox => "Agent inbox",
        DoorKind::Api => "API",
    }
}

fn in_catalog(web: &Web, catalog: &Fetched) -> Vec<Declared> {
    let json: Value = serde_json::from_slice(&catalog.body).unwrap_or_default();
    let door = |entry: &Value| {
        let kinds = [("mcp", DoorKind::Mcp), ("a2a", DoorKind::A2a), ("openapi", DoorKind::OpenApi)];
        let (_, kind) = kinds
            .into_iter()
            .find(|(word, _)| entry["type"].as_str().is_some_and(|name| name.contains(word)))?;
        Some(Declared { kind, url: web.base.join(entry["url"].as_str()?).ok()?, source: "the AI catalog" })
    };
    json["entries"].as_array().into_iter().flatten().filter_map(door).take(MAX_DECLARED).collect()
}

/// A line is a door when its words or its address say so, and it does not lead to documentation.
fn in_llms_txt(text: &str) -> Vec<Declared> {
    let door = |line: &str| {
        let (before, rest) = line.split_at(line.find("https://").or(line.find("http://"))?);
        let url = Url::parse(rest.split([' ', ')', '"']).next()?.trim_end_matches(['.', ',', '>'])).ok()?;
        let path = url.path().to_lowercase();
        if path.contains("/docs/") || [".md", ".txt", ".html"].iter().any(|ending| path.ends_with(ending)) {
            return None;
        }
        let said = format!("{} {path}", before.to_lowercase());
        let has = |word: &str| said.split(|c: char| !c.is_alphanumeric()).any(|other| other == word);
        let kind = match () {
            () if has("mcp") => DoorKind::Mcp,
            () if has("a2a") || (has("agent") && has("card")) => DoorKind::A2a,
            () if has("ucp") => DoorKind::Ucp,
            () if has("acp") => DoorKind::Acp,
            () if has("openapi") || has("swagger") => DoorKind::OpenApi,
            () if has("inbox") => DoorKind::Inbox,
            () if has("feed") || has("rss") || has("atom") => DoorKind::Feed,
            // A Markdown link with these everyday words is a page.
            () if before.ends_with("](") => return None,
            () if has("order") || has("orders") => DoorKind::OrderLookup,
            () if has("basket") || has("cart") => DoorKind::Basket,
            () if has("api") => DoorKind::Api,
            () => return None,
        };
        Some(Declared { kind, url, source: "llms.txt" })
    };
    text.lines().filter(|line| !line.starts_with('>')).filter_map(door).take(MAX_DECLARED).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn door_lines_are_told_from_links_to_pages() {
        let text = "- Tools (MCP): https://agent.a.example/rpc\n- Find an order: POST https://a.example/find\n\
                    - [Our MCP guide](https://a.example/docs/mcp)\n- [MCP](https://a.example/mcp.md)\n\
                    - [How to order](https://a.example/how)\n- News: https://a.example/feed.";
        let found: Vec<_> =
            in_llms_txt(text).into_iter().map(|door| (door.kind, door.url.path().to_owned())).collect();
        assert_eq!(
            found,
            [
                (DoorKind::Mcp, "/rpc".into()),
                (DoorKind::OrderLookup, "/find".into()),
                (DoorKind::Feed, "/feed".into())
            ]
        );
    }
}
