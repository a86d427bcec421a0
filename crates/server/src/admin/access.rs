//! Who may use the console: the holder of the token, or without one, whoever is on this machine. No I/O.

use std::net::IpAddr;

use agentedge_config::{Config, Token, is_loopback_host, split_port};
use agentedge_fetch::headers;
use agentedge_proxy::token;
use http::{HeaderMap, header};

const COOKIE: &str = "agentedge_console";
const SESSION_SECONDS: i64 = 12 * 3600;

pub enum Refusal {
    SignIn,
    Forbidden(&'static str),
}

/// Another name could be a stranger's, made to lead to this machine so that their page can read ours.
pub fn names_this_machine(request: &HeaderMap) -> bool {
    let host = split_port(headers::text(request, header::HOST).unwrap_or("localhost")).0;
    is_loopback_host(host) || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}

/// A cookie's `SameSite` does not tell ports apart, and the proxied site may be on this host.
pub fn is_from_own_page(request: &HeaderMap) -> bool {
    match (headers::text(request, "sec-fetch-site"), headers::text(request, header::ORIGIN)) {
        (Some(relation), _) => relation == "same-origin",
        (None, Some(origin)) => {
            origin.split_once("://").map(|(_, host)| host) == headers::text(request, header::HOST)
        }
        (None, None) => !request.contains_key(header::COOKIE),
    }
}

/// Without a token, only a listener on loopback may purge or show the console.
pub fn lacks_needed_token(config: &Config) -> bool {
    config.admin_token.is_none() && !config.admin_listen.ip().is_loopback()
}

pub fn admit(config: &Config, request: &HeaderMap, now: i64) -> Result<(), Refusal> {
    match &config.admin_token {
        Some(token) if token::is_bearer_of(request, token) || has_session(request, token, now) => Ok(()),
        Some(_) => Err(Refusal::SignIn),
        None if lacks_needed_token(config) => Err(Refusal::Forbidden(
            "This listener is not on loopback, so the console needs a token. Set admin_token.",
        )),
        None if !names_this_machine(request) => Err(Refusal::Forbidden(FOREIGN_NAME)),
        None => Ok(()),
    }
}

pub const FOREIGN_NAME: &str =
    "Without a token, this listener answers a browser only as localhost or by its address. Set admin_token.";

/// It says when it ends, and is signed with the token, so it works on every replica and after a restart.
fn session(token: &Token, ends_at: i64) -> String {
    format!("{ends_at}.{}", token::signature(token, &format!("console {ends_at}")))
}

fn has_session(request: &HeaderMap, token: &Token, now: i64) -> bool {
    headers::cookies(request).filter(|(name, _)| *name == COOKIE).any(|(_, value)| {
        let ends_at = value.split('.').next().and_then(|it| it.parse().ok()).filter(|ends_at| now < *ends_at);
        ends_at.is_some_and(|ends_at| token::same(value, &session(token, ends_at)))
    })
}

/// The `Set-Cookie` lines that open the console and the report, or with no token, close them.
pub fn cookies(token: Option<&Token>, request: &HeaderMap, now: i64) -> [String; 2] {
    let secure = if headers::text(request, header::ORIGIN).is_some_and(|it| it.starts_with("https:")) {
        "; Secure"
    } else {
        ""
    };
    let age = if token.is_some() { SESSION_SECONDS } else { 0 };
    let line = |name: &str, path: &str, value: Option<String>| {
        format!(
            "{name}={}; Path={path}; Max-Age={age}; HttpOnly; SameSite=Strict{secure}",
            value.unwrap_or_default()
        )
    };
    [
        line(COOKIE, "/", token.map(|token| session(token, now + SESSION_SECONDS))),
        line(
            agentedge_proxy::agentcheck::COOKIE,
            agentedge_proxy::agentcheck::PATH,
            token.map(token::cookie_value),
        ),
    ]
}
