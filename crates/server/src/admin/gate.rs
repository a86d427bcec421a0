//! A request for the console, up to its page: signing in, admission, and the choice of the site.

use std::collections::HashMap;
use std::sync::Arc;

use agentedge_fetch::headers;
use agentedge_insight::console::{self, Frame, Tab};
use agentedge_proxy::site::{self, Site};
use agentedge_proxy::{Generation, ProxyState, form, token};
use http::{HeaderValue, Method, StatusCode, header};
use pingora::http::RequestHeader;
use pingora::protocols::http::ServerSession;
use url::form_urlencoded;

use super::access::{self, Refusal};
use super::answer::{Answer, html, see_other, text, with, wrong_method};
use super::console::View;
use crate::history::History;

pub const PATHS: [&str; 6] = ["/", "/traffic", "/pages", "/search", "/sign-in", "/sign-out"];

type Fields = HashMap<String, String>;

pub fn token_needed() -> Answer {
    with(
        text(StatusCode::UNAUTHORIZED, "Send admin_token as Authorization: Bearer."),
        header::WWW_AUTHENTICATE,
        "Bearer",
    )
}

/// The site with this host or URL, or the first if none is named.
pub fn named_site<'a>(generation: &'a Generation, named: Option<&str>) -> Option<&'a Arc<Site>> {
    let Some(named) = named else { return generation.sites.first() };
    let host = named.split_once("://").map_or(named, |(_, rest)| rest).split('/').next();
    site::choose(&generation.sites, host)
}

pub fn unknown_site() -> Answer {
    text(StatusCode::NOT_FOUND, "site must be the host of a public_url.")
}

fn sign_in_form(next: &str, was_wrong: bool) -> Answer {
    with(
        html(StatusCode::UNAUTHORIZED, console::sign_in(next, was_wrong)),
        header::WWW_AUTHENTICATE,
        "Bearer",
    )
}

pub async fn answer(
    session: &mut ServerSession,
    state: &ProxyState,
    generation: &Generation,
    history: &History,
) -> Answer {
    let Some(form) = form::read(session).await else {
        return text(StatusCode::BAD_REQUEST, "Send a form of at most 8 KiB, at once.");
    };
    let (request, now) = (session.req_header(), jiff::Timestamp::now().as_second());
    let (path, is_post) = (request.uri.path(), request.method == Method::POST);
    let query = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
    let fields: Fields =
        query.chain(form_urlencoded::parse(&form)).map(|(name, value)| (name.into(), value.into())).collect();
    let wants_html =
        headers::members(&request.headers, header::ACCEPT).any(|it| headers::essence(it) == "text/html");
    let forbid = |words: &str| {
        if wants_html {
            html(StatusCode::FORBIDDEN, console::without_site(words))
        } else {
            text(StatusCode::FORBIDDEN, words)
        }
    };
    let tab = match path {
        _ if is_post && !access::is_from_own_page(&request.headers) => {
            return forbid("Only the console's own pages may send this form.");
        }
        "/sign-in" | "/sign-out" if is_post => return sign(generation, request, &fields, now),
        "/sign-in" | "/sign-out" => return see_other("/"),
        "/pages" if is_post => Tab::Pages,
        _ if !matches!(request.method, Method::GET | Method::HEAD) => return wrong_method("GET, HEAD"),
        "/traffic" => Tab::Traffic,
        "/pages" => Tab::Pages,
        "/search" => Tab::Search,
        _ => Tab::Overview,
    };
    match access::admit(&generation.config, &request.headers, now) {
        Ok(()) => {}
        Err(Refusal::SignIn) if wants_html => return sign_in_form(&request.uri.to_string(), false),
        Err(Refusal::SignIn) => return token_needed(),
        Err(Refusal::Forbidden(words)) => return forbid(words),
    }

    let given = |name: &str| fields.get(name).map(|value| value.trim()).filter(|value| !value.is_empty());
    let named = given("site").or(given("url").filter(|url| url.contains("://")));
    let Some(site) = named_site(generation, named) else { return unknown_site() };
    let frame = Frame {
        sites: generation.sites.iter().map(|site| &*site.metrics.site).collect(),
        site: &site.metrics.site,
        since: given("since").unwrap_or("24h"),
        is_signed_in: generation.config.admin_token.is_some(),
    };
    let view = View { state, generation, history, site, fields: &fields, frame, wants_html };
    let answer = if is_post { view.purge().await } else { view.answer(tab).await };
    let answer = answer.unwrap_or_else(|(status, words)| {
        if wants_html { html(status, view.frame.failure(tab, &words)) } else { text(status, &words) }
    });
    with(answer, header::VARY, "Accept")
}

fn sign(generation: &Generation, request: &RequestHeader, fields: &Fields, now: i64) -> Answer {
    // Only to a page of ours, so that no link can use the form to send its reader elsewhere.
    let next = fields
        .get("next")
        .filter(|next| PATHS.contains(&agentedge_config::loggable(next)))
        .map_or("/", String::as_str);
    let typed = fields.get("token").map_or("", |typed| typed.trim());
    let token = generation.config.admin_token.as_ref().filter(|_| request.uri.path() == "/sign-in");
    if token.is_some_and(|token| !token::same(typed, token.expose())) {
        return sign_in_form(next, true);
    }
    let mut answer = see_other(next);
    for line in access::cookies(token, &request.headers, now)
        .into_iter()
        .filter_map(|it| HeaderValue::try_from(it).ok())
    {
        answer.headers_mut().append(header::SET_COOKIE, line);
    }
    answer
}
