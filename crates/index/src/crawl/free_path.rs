//! Whether the origin leaves a path to us.

use agentedge_discovery::doors::Service;
use agentedge_discovery::robots::Robots;
use agentedge_discovery::twin;
use http::StatusCode;

use super::chore::{SAMPLE_BYTES, Sample};
use super::visitor::{ANY, HTML, Trouble, Visitor};
use crate::store::Finding;
use crate::{made_up_sibling, publicity};

const MAX_START_PAGES_ASKED: usize = 3;

pub struct Judge<'a> {
    pub visitor: &'a Visitor,
    pub rules: &'a [Robots],
}

impl Judge<'_> {
    /// Decides whether `path` is free, from the answer at `reached`, where its redirects ended.
    pub async fn path(&self, path: &str, reached: &str, answer: &Sample) -> Result<Finding, Trouble> {
        let finding = if answer.redirect.is_some() {
            self.led_away(path, answer).await?
        } else if is_respelling(path, reached) {
            self.answered(path, answer).await?
        } else {
            self.led_elsewhere(path, reached, answer).await?
        };
        if finding == Finding::Free && self.is_for_a_door(path) && self.takes_posts(path, reached).await? {
            return Ok(Finding::Taken);
        }
        Ok(if finding == Finding::Free && self.is_a_twin(path).await? { Finding::Guarded } else { finding })
    }

    fn is_for_a_door(&self, path: &str) -> bool {
        Service::ALL.into_iter().any(|service| self.visitor.scope.site.service_path(service) == Some(path))
    }

    /// Express and others answer 404 to a GET for a route that takes only POST.
    async fn takes_posts(&self, path: &str, reached: &str) -> Result<bool, Trouble> {
        let path = if is_respelling(path, reached) { reached } else { path };
        let response = self.visitor.ping(path).await?;
        if response.is_missing() {
            // An MCP server answers an unknown method or session with a 404, in JSON-RPC.
            let body = agentedge_fetch::Decoded::new(response, SAMPLE_BYTES as u64)
                .read_to_end()
                .await
                .unwrap_or_default();
            let json = serde_json::from_slice::<serde_json::Value>(&body);
            return Ok(json.is_ok_and(|json| json.get("jsonrpc").is_some()));
        }
        let answer = Sample::of(response, SAMPLE_BYTES).await?;
        let sibling =
            made_up_sibling(path.trim_end_matches('/')) + if path.ends_with('/') { "/" } else { "" };
        let made_up = Sample::of(self.visitor.ping(&sibling).await?, SAMPLE_BYTES).await?;
        Ok(made_up.status != answer.status || !answer.likeness(path).matches(&made_up.likeness(&sibling)))
    }

    async fn sample(&self, target: &str, accept: &'static str) -> Result<(Sample, String), Trouble> {
        let (response, reached) = self.visitor.follow(target, accept).await?;
        Ok((Sample::of(response, SAMPLE_BYTES).await?, reached))
    }

    async fn answered(&self, path: &str, answer: &Sample) -> Result<Finding, Trouble> {
        let own_file = self.visitor.scope.site.own_file(path);
        let html_belongs = path == crate::REPORT_PATH
            || self.is_for_a_door(path)
            || own_file.is_some_and(|file| file.media_type.contains("html"));
        Ok(match answer.status {
            StatusCode::NOT_FOUND | StatusCode::GONE => Finding::Free,
            StatusCode::OK if answer.is_shell && !html_belongs => Finding::Free,
            StatusCode::OK if self.any_path_gets(path, answer, ANY).await? => Finding::Free,
            StatusCode::OK => Finding::Taken,
            // A firewall that turns us away gives every path a 403, whatever stands behind it.
            StatusCode::FORBIDDEN
                if self.any_path_gets(path, answer, ANY).await? && self.is_let_in(None).await? =>
            {
                Finding::Free
            }
            _ => Finding::Guarded,
        })
    }

    /// After redirects within the site. Some origins send every unknown path to the home page.
    async fn led_elsewhere(&self, path: &str, reached: &str, answer: &Sample) -> Result<Finding, Trouble> {
        if answer.is_file() {
            return Ok(Finding::Taken);
        }
        let is_free = matches!(answer.status, StatusCode::OK | StatusCode::NOT_FOUND | StatusCode::GONE)
            && self.sample(&made_up_sibling(path), ANY).await?.1 == reached
            && self.is_let_in(Some(reached)).await?;
        Ok(if is_free { Finding::Free } else { Finding::Guarded })
    }

    /// After a redirect that cannot be followed. The file is on another host, unless every path leads there.
    async fn led_away(&self, path: &str, answer: &Sample) -> Result<Finding, Trouble> {
        let (made_up, _) = self.sample(&made_up_sibling(path), ANY).await?;
        Ok(if made_up.redirect == answer.redirect { Finding::Guarded } else { Finding::Taken })
    }

    async fn any_path_gets(
        &self,
        path: &str,
        answer: &Sample,
        accept: &'static str,
    ) -> Result<bool, Trouble> {
        let sibling = made_up_sibling(path);
        let (made_up, _) = self.sample(&sibling, accept).await?;
        Ok(made_up.status == answer.status && answer.likeness(path).matches(&made_up.likeness(&sibling)))
    }

    fn may_fetch(&self, target: &str) -> bool {
        publicity::may_fetch(&self.visitor.scope, self.rules, target)
    }

    /// Whether a start page answers with a 200, other than by sending us to `wall` as well.
    async fn is_let_in(&self, wall: Option<&str>) -> Result<bool, Trouble> {
        let named = &self.visitor.scope.site.crawl.start;
        let starts = named.iter().map(String::as_str).chain(named.is_empty().then_some("/"));
        let starts: Vec<&str> =
            starts.filter(|start| self.may_fetch(start)).take(MAX_START_PAGES_ASKED).collect();
        for start in starts {
            let (response, reached) = self.visitor.follow(start, HTML).await?;
            let status = response.status;
            response.discard().await;
            if status == StatusCode::OK && (wall != Some(&reached) || is_respelling(start, &reached)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a page, linked or not, advertises `path` as its twin, as `/agents` does `/agents.md`.
    async fn is_a_twin(&self, path: &str) -> Result<bool, Trouble> {
        // An origin that ignores case would answer `/AGENTS` with a page that advertises another twin.
        let is_open = path == path.to_lowercase() && self.visitor.scope.site.own_file(path).is_none();
        let Some(page) =
            twin::candidates(path).into_iter().next().filter(|page| is_open && self.may_fetch(page))
        else {
            return Ok(false);
        };
        let response = self.visitor.get(&page, HTML, &Default::default()).await?;
        let is_page = response.status == StatusCode::OK && response.is_html();
        let answer = Sample::of(response, SAMPLE_BYTES).await?;
        Ok(is_page && !self.any_path_gets(&page, &answer, HTML).await?)
    }
}

/// Whether a redirect only added a final slash or a language, as some origins do to every path.
pub fn is_respelling(path: &str, reached: &str) -> bool {
    let is_language = |prefix: &str| {
        let mut parts = prefix.strip_prefix('/').unwrap_or_default().splitn(2, ['-', '_']);
        parts.all(|part| part.len() == 2 && part.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    let prefix = reached.trim_end_matches('/').strip_suffix(path.trim_end_matches('/'));
    prefix.is_some_and(|prefix| prefix.is_empty() || is_language(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_slash_or_a_language_is_a_respelling() {
        for reached in ["/llms.txt", "/llms.txt/", "/en/llms.txt", "/pt-BR/llms.txt/"] {
            assert!(is_respelling("/llms.txt", reached), "{reached}");
        }
        for reached in ["/", "/docs/llms.txt", "/v2/llms.txt", "/login?next=/llms.txt"] {
            assert!(!is_respelling("/llms.txt", reached), "{reached}");
        }
        assert!(is_respelling("/", "/en") && !is_respelling("/", "/login/"));
    }
}
