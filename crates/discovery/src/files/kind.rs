//! The discovery files, and where they are served.

use crate::well_known;

pub(super) const SKILL_PATH: &str = "/.well-known/agent-skills/read-site/SKILL.md";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    LlmsTxt,
    LlmsFull,
    Robots,
    Sitemap,
    SitemapMd,
    AgentsTxt,
    AgentsMd,
    Skills,
    AiCatalog,
    ApiCatalog,
    SecurityTxt,
}

impl Kind {
    pub const ALL: [Kind; 11] = [
        Self::LlmsTxt,
        Self::LlmsFull,
        Self::Robots,
        Self::Sitemap,
        Self::SitemapMd,
        Self::AgentsTxt,
        Self::AgentsMd,
        Self::Skills,
        Self::AiCatalog,
        Self::ApiCatalog,
        Self::SecurityTxt,
    ];

    /// The key that turns it on or off in the settings.
    pub fn name(self) -> &'static str {
        match self {
            Self::LlmsTxt => "llms_txt",
            Self::LlmsFull => "llms_full",
            Self::Robots => "robots",
            Self::Sitemap => "sitemap",
            Self::SitemapMd => "sitemap_md",
            Self::AgentsTxt => "agents_txt",
            Self::AgentsMd => "agents_md",
            Self::Skills => "skills",
            Self::AiCatalog => "ai_catalog",
            Self::ApiCatalog => "api_catalog",
            Self::SecurityTxt => "security_txt",
        }
    }

    /// Its fixed paths, the main one first.
    pub fn paths(self) -> &'static [&'static str] {
        match self {
            Self::LlmsTxt => &["/llms.txt"],
            Self::LlmsFull => &["/llms-full.txt"],
            Self::Robots => &["/robots.txt"],
            Self::Sitemap => &["/sitemap.xml"],
            Self::SitemapMd => &["/sitemap.md"],
            Self::AgentsTxt => &["/agents.txt", "/.well-known/agents.txt"],
            Self::AgentsMd => &["/AGENTS.md", "/agents.md"],
            Self::Skills => &[well_known::SKILLS_INDEX, SKILL_PATH],
            Self::AiCatalog => &[well_known::AI_CATALOG, well_known::ARD],
            Self::ApiCatalog => &[well_known::API_CATALOG],
            Self::SecurityTxt => &["/.well-known/security.txt", "/security.txt"],
        }
    }

    /// The kind that has `path` among its fixed paths.
    pub fn at(path: &str) -> Option<Kind> {
        Self::ALL.into_iter().find(|kind| kind.paths().contains(&path))
    }

    /// Whether it has a line for each of its pages.
    pub fn lists_pages(self) -> bool {
        matches!(self, Self::LlmsTxt | Self::Sitemap | Self::SitemapMd)
    }

    pub fn main_path(self) -> &'static str {
        self.paths()[0]
    }
}
