#!/usr/bin/env bash
# Measures the proxy beside nginx and a minimal Pingora proxy, one thread each. Needs Linux, wrk, nginx and curl.
#
#   cargo build --profile dist --bin agentedge --example minimal-pingora
#   benches/proxy.sh target/dist PAGE.html [SECONDS [ROUNDS]]
set -euo pipefail

build=$(realpath "${1:?the folder with agentedge and examples/minimal-pingora}")
page=$(realpath "${2:?an HTML page}")
seconds=${3:-5}
rounds=${4:-5}
base=${PORT:-18700}
origin=$base nginx=$((base + 1)) pingora=$((base + 2)) cached=$((base + 3)) uncached=$((base + 4))
markdown='Accept: text/markdown'
browser='Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8'

work=$(mktemp -d)
declare -A pid
trap 'kill -9 "${pid[@]}" 2>/dev/null; wait 2>/dev/null; rm -rf "$work"' EXIT
cd "$work"
chmod 755 .
mkdir site
cp "$page" site/page.html
echo '<title>Home</title><a href="/page.html">The page</a>' >site/index.html
page_bytes=$(stat -c %s site/page.html)
repeat_page() { for ((copy = 0; copy * page_bytes < $1; copy++)); do cat site/page.html; done; }
repeat_page 8000000 >site/large.html
repeat_page 40000000 >site/huge.html

start_nginx() { # name, what goes in its http block
  cat >"$1.conf" <<END
daemon off; master_process off; pid $work/$1.pid; events {}
http {
  access_log off; keepalive_requests 100000000; types { text/html html; }
  client_body_temp_path $work; proxy_temp_path $work; fastcgi_temp_path $work; uwsgi_temp_path $work; scgi_temp_path $work;
  $2
}
END
  nginx -e stderr -c "$work/$1.conf" &
  pid[$1]=$!
}

start_agentedge() { # name, port, cache size
  cat >"$1.toml" <<END
listen = "127.0.0.1:$2"
admin_listen = "127.0.0.1:0"
state_dir = "$1"
threads = 1
cache.size = "$3"
[[site]]
origin = "http://127.0.0.1:$origin"
crawl.requests_per_second = 1000
END
  AGENTEDGE_LOG=warn "$build/agentedge" serve --config "$1.toml" &
  pid[$1]=$!
}

start_nginx origin "sendfile on; server { listen 127.0.0.1:$origin; root $work/site; log_not_found off; }"
start_nginx nginx "upstream site { server 127.0.0.1:$origin; keepalive 64; keepalive_requests 100000000; }
  server { listen 127.0.0.1:$nginx; location / { proxy_pass http://site; proxy_http_version 1.1; proxy_set_header Connection ''; } }"
"$build/examples/minimal-pingora" "127.0.0.1:$pingora" "127.0.0.1:$origin" &
pid[pingora]=$!
sleep 0.5
start_agentedge cached $cached 64MiB
start_agentedge uncached $uncached 0
sleep 3
for port in $cached $uncached; do
  curl -fsI -H "$markdown" "http://127.0.0.1:$port/page.html" | grep -qi '^content-type: text/markdown'
done

memory() { awk -v field="$2:" '$1 == field { printf "%.1f", $2 / 1024 }' "/proc/${pid[$1]}/status"; }
idle=$(memory uncached VmRSS)
echo 5 >"/proc/${pid[uncached]}/clear_refs"
curl -fs -o huge.md -H "$markdown" "http://127.0.0.1:$uncached/huge.html"
peak=$(memory uncached VmHWM)

load() { # port, path, header, connections, seconds
  wrk -t1 -c"$4" -d"$5s" --timeout 60s --latency -H "$3" "http://127.0.0.1:$1$2" |
    awk '/Non-2xx|Socket errors/ { print "failed requests: " $0 >"/dev/stderr"; exit 1 } { print }'
}
ticks() { awk '{ print $14 + $15 }' "/proc/${pid[$1]}/stat"; }
tick_microseconds=$((1000000 / $(getconf CLK_TCK)))

cpu_per_request() { # process, port, header; prints microseconds
  local before requests
  before=$(ticks "$1")
  requests=$(load "$2" /page.html "$3" 16 "$seconds" | awk '/requests in/ { print $1 }')
  awk "BEGIN { print ($(ticks "$1") - $before) * $tick_microseconds / $requests }"
}

bare_converter() { # prints microseconds per page
  local TIMEFORMAT='%3U %3S' copies
  mapfile -t copies < <(yes site/page.html | head -1000)
  { time "$build/agentedge" convert --url "http://127.0.0.1:$uncached/page.html" "${copies[@]}" >/dev/null; } 2>&1 |
    awk '{ print ($1 + $2) * 1000 }'
}

p99() { # prints milliseconds
  load $uncached /page.html "$browser" 1 "$seconds" |
    awk '$1 == "99%" { print $2 * ($2 ~ /us$/ ? 0.001 : $2 ~ /ms$/ ? 1 : 1000) }'
}

for ((round = 0; round < rounds; round++)); do
  cpu_per_request nginx $nginx "$browser" >>nginx.all
  cpu_per_request pingora $pingora "$browser" >>pingora.all
  cpu_per_request cached $cached "$browser" >>relay.all
  cpu_per_request cached $cached "$markdown" >>cached.all
  cpu_per_request uncached $uncached "$markdown" >>uncached.all
  bare_converter >>bare.all
  p99 >>quiet.all
  load $uncached /large.html "$markdown" 4 $((seconds + 2)) >/dev/null &
  sleep 1
  p99 >>busy.all
  wait $!
  sleep 1
done

for name in nginx pingora relay cached uncached bare quiet busy; do
  sort -g "$name.all" | awk -v name="$name" '{ value[NR] = $1 } END { print name, value[int((NR + 1) / 2)] }'
done | awk -v bytes="$page_bytes" -v idle="$idle" -v peak="$peak" -v rounds="$rounds" '{ m[$1] = $2 } END {
  printf "Medians of %d rounds, on a page of %d bytes\n", rounds, bytes
  printf "nginx relay            %6.1f us of CPU\n", m["nginx"]
  printf "minimal Pingora relay  %6.1f us of CPU\n", m["pingora"]
  printf "agentedge relay        %6.1f us of CPU, %.2f of nginx, %.2f of Pingora\n", m["relay"], m["relay"] / m["nginx"], m["relay"] / m["pingora"]
  printf "Markdown after a 304   %6.1f us of CPU, %.2f of nginx\n", m["cached"], m["cached"] / m["nginx"]
  printf "uncached Markdown      %6.1f MB/s, %.0f%% of the bare converter at %.1f\n", bytes / m["uncached"], 100 * m["bare"] / m["uncached"], bytes / m["bare"]
  printf "relay p99              %6.2f ms alone, %.2f ms while four 8 MB pages convert\n", m["quiet"], m["busy"]
  printf "memory                 %6.1f MiB idle, %.1f MiB more for a 40 MB page\n", idle, peak - idle
}'
