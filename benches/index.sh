#!/usr/bin/env bash
# Indexes a site on loopback as fast as it answers, and reports the pace and the peak memory. Linux only.
#   [MAX_PAGES=100000] benches/index.sh BINARY ORIGIN_URL [START_PATH...]
# Use a release binary: nearly all of the time goes to converting. Progress goes to standard error.
set -euo pipefail
binary=$1 origin=$2
shift 2
starts=$(printf '"%s", ' "${@:-/}")
folder=$(mktemp -d)
cat >"$folder/settings.toml" <<TOML
listen = "127.0.0.1:0"
admin_listen = "127.0.0.1:0"
state_dir = "state"
[[site]]
origin = "$origin"
[site.crawl]
start = [$starts]
requests_per_second = 100000
max_pages = ${MAX_PAGES:-100000}
TOML

"$binary" serve --config "$folder/settings.toml" 2>"$folder/log" &
pid=$!
trap 'kill "$pid"; wait "$pid"; rm -rf "$folder"' EXIT
began=$(date +%s%N)
for _ in $(seq 300); do
  grep -qs admin_listen= "$folder/log" && break
  sleep 0.1
done
grep -q admin_listen= "$folder/log" || { cat "$folder/log" >&2; exit 1; }
listen=$(grep -o ' listen=[^ ]*' "$folder/log" | cut -d= -f2)
admin=$(grep -o 'admin_listen=[^ ]*' "$folder/log" | cut -d= -f2)

metric() { awk -v name="^agentedge_$1" '$0 ~ name { sum += $2 } END { print sum + 0 }' <<<"$metrics"; }
report() {
  local millis=$((($(date +%s%N) - began) / 1000000))
  echo "$1: $fetched fetched in $((millis / 1000)).$((millis % 1000 / 100)) s, $((fetched * 1000 / millis)) a second"
}

marks=(5000 10000 20000 30000 48000)
for turn in $(seq 7200); do
  metrics=$(curl -sS "http://$admin/metrics")
  fetched=$(metric 'crawl_requests_total.*"ok"')
  if ((${#marks[@]} && fetched >= marks[0])); then
    report "at ${marks[0]}"
    marks=("${marks[@]:1}")
  fi
  (($(metric index_ready))) && break
  ((turn % 40)) || report "so far, with $(metric index_queued_pages) queued" >&2
  sleep 0.25
done
(($(metric index_ready))) || { echo "the index was not ready after 30 minutes" >&2; exit 1; }
report ready
echo "public pages: $(metric index_pages)"
curl -sS "http://$admin/status" | tr -d ' \n' | grep -o '"withheld":{[^}]*}'

files=(/llms.txt)
mapfile -t -O 1 files < <(curl -sS "http://$listen/llms.txt" | grep -o '/llms[/_-][^)]*\.txt)' | tr -d ')')
largest=$(for file in "${files[@]}"; do curl -sSf "http://$listen$file" | wc -c; done | sort -n | tail -n 1)
echo "llms.txt files: ${#files[@]}, the largest of $largest bytes"
echo "llms-full.txt: $(curl -sSf "http://$listen/llms-full.txt" | wc -c) bytes"
echo "store: $(du -sm "$folder/state" | cut -f1) MiB"
echo "peak memory: $(awk '/VmHWM/ { print int($2 / 1024) }' "/proc/$pid/status") MiB"
