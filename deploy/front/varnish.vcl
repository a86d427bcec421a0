# Varnish in front of agentedge. The built-in VCL runs after this, and honours Vary and private.
# In agentedge's settings: trusted_proxies = ["127.0.0.1"]
vcl 4.1;

backend agentedge {
    .host = "127.0.0.1";
    .port = "8080";
}

sub vcl_recv {
    # agentedge believes a trusted proxy, so drop what a visitor could have made up.
    unset req.http.Forwarded;
    unset req.http.X-Forwarded-Host;
    unset req.http.X-Forwarded-Proto;
    unset req.http.X-Real-IP;

    if (req.http.Upgrade ~ "(?i)websocket") {
        return (pipe);
    }

    # With no preference stated, the User-Agent decides between HTML and Markdown, and Vary does not say so.
    # An agent would get the HTML that was cached for curl. Pages have no extension, or that of a page.
    if ((!req.http.Accept || req.http.Accept ~ "^\s*\*/\*[^,]*$")
        && req.url ~ "(?i)^[^?]*(/[^/.?]*|\.(html?|php|aspx?|jsp))(\?|$)") {
        return (pass);
    }
}

sub vcl_pipe {
    set bereq.http.Upgrade = req.http.Upgrade;
    set bereq.http.Connection = req.http.Connection;
}

sub vcl_backend_response {
    # Varnish would keep an answer that states no lifetime for two minutes, even one given for an API key.
    if (!bereq.uncacheable && beresp.http.Cache-Control !~ "(?i)max-?age" && !beresp.http.Expires) {
        set beresp.ttl = 120s;
        set beresp.uncacheable = true;
        return (deliver);
    }
}
