<?php
// A fleet member in PHP. Run it from cron:
//
//   * * * * * cd /srv/site && . ./fleet.env && php member.php
//
// Served at the install's nudgeUrl, it also takes nudges, which make the next run check in.
// It needs HEAD_URL, FLEET_KEY and SITE_URL in its environment, and three files in the current folder: `VERSION`, and
// the programs `backup` and `update <version> <url> <sha256>`, which exit 0 when they have succeeded.

declare(strict_types=1);

function setting(string $name): string
{
    return getenv($name) ?: throw new RuntimeException("$name is not set.");
}

function post(string $route, array $body): array
{
    $context = stream_context_create(['http' => [
        'method' => 'POST',
        'header' => ['Content-Type: application/json', 'Authorization: Bearer ' . setting('FLEET_KEY')],
        'content' => json_encode($body, JSON_THROW_ON_ERROR),
        'timeout' => 10,
        'follow_location' => 0,
        'ignore_errors' => true,
    ]]);
    $stream = fopen(rtrim(setting('HEAD_URL'), '/') . "/fleet/v1/$route", 'r', false, $context)
        ?: throw new RuntimeException("$route: the head did not answer.");
    $status = (int) explode(' ', stream_get_meta_data($stream)['wrapper_data'][0])[1];
    $answer = json_decode(stream_get_contents($stream), true);
    if ($status === 200 && is_array($answer)) return $answer;
    throw new RuntimeException("$route: " . ($answer['detail'] ?? "status $status"), $status);
}

/** A replayed nudge can cause no more than one check-in a minute, so its age is not judged. */
function isSignedNudge(): bool
{
    $signed = ($_SERVER['HTTP_WEBHOOK_ID'] ?? '') . '.' . ($_SERVER['HTTP_WEBHOOK_TIMESTAMP'] ?? '') . '.{}';
    $expected = 'v1,' . base64_encode(hash_hmac('sha256', $signed, hash('sha256', setting('FLEET_KEY'), true), true));
    $given = explode(' ', $_SERVER['HTTP_WEBHOOK_SIGNATURE'] ?? '');
    return (bool) array_filter($given, fn ($signature) => hash_equals($expected, $signature));
}

/** Reports `running`, and returns the time until which the order is ours. */
function renew(array $report): int
{
    $sentAt = time();
    $answer = post('health-report', $report + ['status' => 'running']);
    return $answer['open'] ? $sentAt + (int) $answer['expiresInSeconds'] : 0;
}

/** Runs a program, repeats the running report meanwhile, and ends the program if the order is lost. */
function work(array $command, array $report, int &$endsAt): bool
{
    $job = proc_open($command, [1 => ['file', 'fleet.log', 'a'], 2 => ['redirect', 1]], $pipes);
    for ($renewedAt = time(); ($state = proc_get_status($job))['running']; usleep(100_000)) {
        if (time() - $renewedAt >= 60) {
            $renewedAt = time();
            try {
                $endsAt = renew($report);
            } catch (RuntimeException $error) {
                error_log($error->getMessage());
            }
        }
        if (time() >= $endsAt) proc_terminate($job);
    }
    return $state['exitcode'] === 0;
}

function sendOutcome(): void
{
    if (!is_file('fleet.outcome')) return;
    try {
        post('health-report', json_decode(file_get_contents('fleet.outcome'), true));
    } catch (RuntimeException $error) {
        if ($error->getCode() !== 404) throw $error;
    }
    unlink('fleet.outcome');
}

if (PHP_SAPI !== 'cli') {
    http_response_code(isSignedNudge() && touch('fleet.nudged') ? 202 : 401);
    exit;
}

$lock = fopen('fleet.lock', 'ce');
if (!flock($lock, LOCK_EX | LOCK_NB)) exit;
sendOutcome();
if (!@unlink('fleet.nudged') && time() < (int) @file_get_contents('fleet.next')) exit;

// If the check-in fails, the next one is at a random time, so that installs do not all come back together.
file_put_contents('fleet.next', time() + random_int(60, 300));
$reply = post('membership/check', [
    'version' => file_get_contents('VERSION'),
    'url' => setting('SITE_URL'),
    'facts' => ['php' => PHP_VERSION],
]);
file_put_contents('fleet.next', time() + (int) $reply['checkInAfterSeconds']);

$order = $reply['order'];
if ($order === null) exit;
$report = ['orderId' => $order['id'], 'runner' => bin2hex(random_bytes(16))];
$endsAt = renew($report);
if ($endsAt === 0) exit;

file_put_contents('fleet.log', '');
$succeeded = true;
if ($order['kind'] === 'backup' || ($order['backupFirst'] ?? false)) {
    $succeeded = work(['./backup'], $report, $endsAt);
}
if ($order['kind'] === 'update' && $succeeded) {
    $succeeded = work(['./update', $order['version'], $order['url'] ?? '', $order['sha256'] ?? ''], $report, $endsAt);
}
file_put_contents('fleet.outcome', json_encode($report + [
    'status' => $succeeded ? 'succeeded' : 'failed',
    'version' => file_get_contents('VERSION'),
    'log' => substr(file_get_contents('fleet.log'), -8000),
], JSON_INVALID_UTF8_SUBSTITUTE));
unlink('fleet.next');
sendOutcome();
