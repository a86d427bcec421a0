//! Any request header counts as a credential, unless it is known to be harmless.

use http::{HeaderMap, HeaderName};

const HARMLESS_PREFIXES: &[&str] =
    &["sec-ch-", "sec-fetch-", "cloudfront-viewer-", "cloudfront-is-", "cf-ip", "x-b3-", "x-datadog-"];

fn is_harmless(name: &str) -> bool {
    let from_clients = matches!(
        name,
        "accept"
            | "accept-charset"
            | "accept-encoding"
            | "accept-language"
            | "cache-control"
            | "connection"
            | "content-length"
            | "content-type"
            | "dnt"
            | "from"
            | "host"
            | "http2-settings"
            | "if-match"
            | "if-modified-since"
            | "if-none-match"
            | "if-range"
            | "if-unmodified-since"
            | "keep-alive"
            | "origin"
            | "pragma"
            | "priority"
            | "proxy-connection"
            | "purpose"
            | "range"
            | "referer"
            | "save-data"
            | "sec-gpc"
            | "sec-purpose"
            | "te"
            | "upgrade"
            | "upgrade-insecure-requests"
            | "user-agent"
            | "x-requested-with"
    );
    let from_proxies = matches!(
        name,
        "akamai-origin-hop"
            | "baggage"
            | "cdn-loop"
            | "cf-ray"
            | "cf-visitor"
            | "cloudfront-forwarded-proto"
            | "fastly-ff"
            | "fastly-ssl"
            | "sentry-trace"
            | "traceparent"
            | "tracestate"
            | "via"
            | "x-amz-cf-id"
            | "x-amzn-trace-id"
            | "x-azure-ref"
            | "x-cloud-trace-context"
            | "x-correlation-id"
            | "x-envoy-expected-rq-timeout-ms"
            | "x-envoy-external-address"
            | "x-request-id"
            | "x-request-start"
            | "x-timer"
            | "x-varnish"
    );
    from_clients
        || from_proxies
        || crate::forwarding::describes_connection(name)
        || HARMLESS_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// `also_harmless` is the operator's addition to the list.
pub fn has_credentials(request: &HeaderMap, also_harmless: &[HeaderName]) -> bool {
    request.keys().any(|name| !is_harmless(name.as_str()) && !also_harmless.contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_headers;

    #[test]
    fn unknown_headers_are_credentials_until_the_operator_says_otherwise() {
        let usual =
            [("accept", "*/*"), ("sec-fetch-mode", "cors"), ("x-forwarded-for", "::1"), ("cf-ray", "1")];
        assert!(!has_credentials(&test_headers(&usual), &[]));
        for name in [
            "cookie",
            "authorization",
            "x-api-key",
            "cf-access-jwt-assertion",
            "x-forwarded-user",
            "signature",
        ] {
            assert!(has_credentials(&test_headers(&[(name, "1")]), &[]), "{name}");
        }
        assert!(!has_credentials(&test_headers(&[("x-region", "eu")]), &["x-region".parse().unwrap()]));
    }
}
