//! A site in memory, so that tests run the real gathering with no socket.

use std::collections::HashMap;
use std::sync::Arc;

use agentedge_fetch::{Error, Fetch, Request, Response};
use async_trait::async_trait;
use bytes::Bytes;
use http::HeaderMap;
use url::Url;

use crate::browser::Rendering;
pub use crate::browser::Screen;
use crate::checks::{Check, Subject};
use crate::evidence::Evidence;
use crate::gather::{Depth, gather};
use crate::{Options, Report, Route, Status, Transport};

/// An answer, or with status 0, a connection that is cut.
#[derive(Clone)]
pub struct Answer(u16, HeaderMap, String);

impl Answer {
    pub fn status(self, status: u16) -> Self {
        Self(status, self.1, self.2)
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.1.insert(name, value.parse().unwrap());
        self
    }
}

pub fn typed(media_type: &str, body: &str) -> Answer {
    Answer(200, HeaderMap::new(), body.to_owned()).header("content-type", media_type)
}

pub fn html(body: &str) -> Answer {
    typed("text/html", body)
}

pub fn text(body: &str) -> Answer {
    typed("text/plain", body)
}

pub fn markdown(body: &str) -> Answer {
    typed("text/markdown", body)
}

pub fn broken() -> Answer {
    text("").status(0)
}

type Handler = Arc<dyn Fn(&Request, &str) -> Answer + Send + Sync>;

/// The site at `https://a.example`, with its subdomains.
#[derive(Clone)]
pub struct Site {
    handlers: HashMap<String, Handler>,
    screen: Option<Screen>,
}

impl Site {
    pub fn new() -> Self {
        Self::with_html("<p>Hello")
    }

    pub fn with_html(body: &str) -> Self {
        Self { handlers: HashMap::new(), screen: None }.file("/", html(body))
    }

    /// `handler` gets the request and its body.
    pub fn on(
        mut self,
        path: &str,
        handler: impl Fn(&Request, &str) -> Answer + Send + Sync + 'static,
    ) -> Self {
        self.handlers.insert(path.to_owned(), Arc::new(handler));
        self
    }

    pub fn file(self, path: &str, answer: Answer) -> Self {
        self.on(path, move |_, _| answer.clone())
    }

    /// Gives a page another answer for `Accept: text/markdown`.
    pub fn negotiating(self, path: &str, answer: Answer) -> Self {
        let page = self.handlers[path].clone();
        self.on(path, move |request, body| {
            if request.headers["accept"] == "text/markdown" { answer.clone() } else { page(request, body) }
        })
    }

    pub fn showing(self, screen: Screen) -> Self {
        Self { screen: Some(screen), ..self }
    }

    pub fn evidence(self) -> Evidence {
        let (screen, options) = (self.screen.clone(), Options::new("https://a.example/".parse().unwrap()));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let mut evidence = runtime.block_on(gather(Arc::new(self), &options, Depth::Full)).unwrap();
        if let Some(screen) = screen {
            evidence.pages[0].rendering = Arc::new(Rendering::Seen(screen));
        }
        evidence
    }

    pub fn report(self) -> Report {
        Report::of(&self.evidence())
    }

    /// Also makes sure that the check documents the status that it gave.
    pub fn grade(self, check: &Check) -> Status {
        let evidence = self.evidence();
        let status = (check.run)(&Subject { site: &evidence.site, page: &evidence.pages[0] }).status;
        assert!(status == Status::Error || check.grades.iter().any(|(documented, _)| *documented == status));
        status
    }
}

impl Transport for Site {
    fn route(&self, _: &Url) -> Option<Route> {
        Some(Route { client: Arc::new(self.clone()), headers: HeaderMap::new() })
    }
}

#[async_trait]
impl Fetch for Site {
    async fn send(&self, request: &Request, body: Option<Bytes>) -> Result<Response, Error> {
        let handler = [&request.target, request.target.split('?').next().unwrap(), "*"]
            .into_iter()
            .find_map(|key| self.handlers.get(key));
        let body = String::from_utf8(body.unwrap_or_default().into()).unwrap();
        let Answer(status, headers, body) =
            handler.map_or_else(|| html("<p>No").status(404), |handler| handler(request, &body));
        Ok(Response {
            status: status.try_into().map_err(|_| Error::Cut)?,
            headers,
            body: Box::new(Bytes::from(body)),
        })
    }
}
