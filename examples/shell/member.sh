#!/bin/sh
# A fleet member in shell, with curl and jq. Enrol the install with `nudgeUrl: null`, and run this from cron:
#
#   * * * * * cd /srv/site && . ./fleet.env && flock -n fleet.lock sh member.sh
#
# It needs HEAD_URL, FLEET_KEY and SITE_URL in its environment, and three files in the current folder: `VERSION`, and
# the programs `backup` and `update <version> <url> <sha256>`, which exit 0 when they have succeeded.
set -eu
: "${HEAD_URL:?}" "${FLEET_KEY:?}" "${SITE_URL:?}"

# Sends standard input to a route. The key goes in on a descriptor, because `ps` shows arguments.
post() {
  url=${HEAD_URL%/}/fleet/v1/$1
  shift
  curl --silent --show-error --fail --max-time 10 --json @- --header @/dev/fd/3 "$@" "$url" 3<<EOF
Authorization: Bearer $FLEET_KEY
EOF
}

report() {
  tail -c 8000 fleet.log | jq --raw-input --slurp --arg orderId "$order" --arg status "$1" --arg runner "$runner" \
    --rawfile version VERSION '{$orderId, $status, $runner, $version, log: .}'
}

# Prints the seconds for which the order is ours: 0 if it is not.
renew() {
  answer=$(report running | post health-report) || return
  printf %s "$answer" | jq 'if .open then .expiresInSeconds | floor else 0 end'
}

send_outcome() {
  if [ -f fleet.outcome ]; then
    # An order that the head no longer knows must not block check-ins for good.
    code=$(post health-report --output /dev/null --write-out '%{http_code}' <fleet.outcome) || [ "$code" = 404 ]
    rm fleet.outcome
  fi
}

# Runs a program, repeats the running report meanwhile, and ends the program if the order is lost.
work() {
  "$@" >>fleet.log 2>&1 &
  job=$! renewed=$(date +%s)
  while kill -0 "$job" 2>/dev/null; do
    sleep 0.2
    now=$(date +%s)
    if [ $((now - renewed)) -ge 60 ]; then
      renewed=$now
      if left=$(renew); then ends=$((now + left)); fi
    fi
    [ "$now" -lt "$ends" ] || kill "$job"
  done
  wait "$job"
}

field() { printf %s "$reply" | jq --raw-output "$1 // empty"; }

send_outcome
[ "$(date +%s)" -ge "$(cat fleet.next 2>/dev/null || echo 0)" ] || exit 0

# If the check-in fails, the next one is at a random time, so that installs do not all come back together.
echo $(($(date +%s) + 60 + $(od -An -N1 -tu1 /dev/urandom))) >fleet.next
reply=$(jq --null-input --rawfile version VERSION --arg url "$SITE_URL" '{$version, $url}' | post membership/check)
echo $(($(date +%s) + $(field '.checkInAfterSeconds | floor'))) >fleet.next

order=$(field .order.id)
[ -n "$order" ] || exit 0
runner=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
: >fleet.log
started=$(date +%s)
left=$(renew)
[ "$left" -gt 0 ] || exit 0
ends=$((started + left))

status=succeeded
if [ "$(field .order.kind)" = backup ] || [ -n "$(field .order.backupFirst)" ]; then
  work ./backup || status=failed
fi
if [ "$(field .order.kind)" = update ] && [ $status = succeeded ]; then
  work ./update "$(field .order.version)" "$(field .order.url)" "$(field .order.sha256)" || status=failed
fi
report $status >fleet.outcome
rm fleet.next
send_outcome
