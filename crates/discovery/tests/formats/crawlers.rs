use agentedge_discovery::crawlers::{self, Class, identify};

#[test]
fn every_listed_crawler_is_found_in_any_case() {
    assert!(crawlers::all().len() > 20);
    for crawler in crawlers::all() {
        let user_agent = format!("Mozilla/5.0 (compatible; {}/1.0)", crawler.token.to_uppercase());
        assert_eq!(identify(&user_agent), Some(crawler));
    }
}

#[test]
fn only_ai_agents_read_markdown() {
    for token in ["GPTBot", "ClaudeBot", "OAI-SearchBot", "PerplexityBot", "Claude-User"] {
        assert!(identify(token).unwrap().reads_markdown(), "{token}");
    }
    for token in ["Googlebot", "Googlebot-Image/1.0", "GoogleOther", "bingbot", "Applebot", "OAI-AdsBot"] {
        assert!(!identify(token).unwrap().reads_markdown(), "{token}");
    }
}

#[test]
fn only_chatgpt_needs_plain_text() {
    let needing: Vec<_> = crawlers::all().iter().filter(|crawler| crawler.needs_plain_text()).collect();
    assert_eq!(needing.len(), 1);
    assert_eq!((needing[0].token.as_str(), needing[0].class), ("ChatGPT-User", Class::AiUser));
}

#[test]
fn browsers_and_longer_words_are_nobody() {
    for user_agent in
        ["", "Mozilla/5.0 (X11; Linux x86_64) Firefox/140.0", "NotGPTBot/1", "CCBottle", "Google-Extended"]
    {
        assert_eq!(identify(user_agent), None, "{user_agent}");
    }
}

#[test]
fn the_vendors_proofs_are_read_over_https() {
    for crawler in crawlers::all() {
        let mut urls = crawler.addresses.iter().chain(&crawler.signature_agent);
        assert!(urls.all(|url| url.scheme() == "https"), "{}", crawler.token);
    }
}

#[test]
fn bytes_that_are_not_text_hide_no_token() {
    let list = crawlers::List::built_in();
    assert_eq!(list.all()[list.position(b"\xff GPTBot/1.2").unwrap()].token, "GPTBot");
}
