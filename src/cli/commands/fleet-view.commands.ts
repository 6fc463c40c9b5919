import { formatDuration } from '../../common/duration.js';
import { oneLine } from '../../common/text.js';
import type { GateInfo, Rollout, Rung } from '../../fleet/index.js';
import { releaseName } from '../../fleet/releases/release.js';
import { type Command, EXIT } from '../command.js';
import { firstLine, relativeTime, table } from '../format.js';
import { findInstall, fleetCommand } from './fleet-command.js';

const ALERTS_SHOWN = 20;

function rungTable(rungs: Rung[]): string {
  const rows = rungs.map((rung) => [
    relativeTime(rung.createdAt),
    rung.name,
    rung.version ? `update to ${rung.version}` : rung.kind,
    rung.nudge ?? 'none needed',
    rung.status + (rung.inferred && rung.status === 'succeeded' ? ' (inferred)' : ''),
    rung.closedAt && formatDuration(rung.closedAt.getTime() - rung.createdAt.getTime(), 2),
    rung.status === 'succeeded' ? '' : firstLine(rung.log?.trimEnd().split('\n').at(-1)),
  ]);
  return table(['when', 'install', 'order', 'nudge', 'status', 'took', 'log'], rows);
}

function rolloutText(rollout: Rollout): string {
  const { state, finished, critical, estimatedFinishAt, rings } = rollout;
  const estimate = estimatedFinishAt ? `, should finish ${relativeTime(estimatedFinishAt)}` : '';
  const counts = ['updated', 'updating', 'waiting', 'failed', 'unreachable', 'excluded'] as const;
  const rows = rings.map((ring) => [ring.name, ring.open ? 'yes' : 'no', ...counts.map((count) => ring[count])]);
  const heading = `Release ${releaseName(rollout)}${critical ? ' (critical)' : ''}: ${finished && state === 'active' ? 'finished' : state}`;
  return `${heading}${estimate}\n${table(['ring', 'open', ...counts], rows)}`;
}

const status = fleetCommand(
  {
    name: 'status',
    summary: 'Show versions, slots, the latest rollout, backups and alerts. Exits 1 if the head is stale.',
  },
  async (fleet) => {
    const overview = await fleet.overview();
    const { heartbeat, installs, versions, slots, backups } = overview;
    const latest = [...Map.groupBy(await fleet.releases(), ({ product }) => product).values()];
    const rollouts = await Promise.all(latest.map(([release]) => fleet.rollout(release)));
    const { items: alerts } = await fleet.alerts({ open: true, limit: ALERTS_SHOWN });
    const versionRows = versions.map((each) => [
      releaseName({ ...each, version: each.version ?? 'unknown' }),
      each.installs,
    ]);
    const alertRows = alerts.map(({ openedAt, message }) => [relativeTime(openedAt), firstLine(message)]);
    const sections = [
      heartbeat.reason,
      `${installs.total} install(s): ${installs.active} active, ${installs.suspended} suspended, ${installs.revoked} revoked. ${installs.unlicensed} unlicensed.`,
      versions.length > 0 && table(['version', 'installs'], versionRows),
      `${slots.holders.length} of ${slots.runCap} slot(s) in use, ${slots.waiting} waiting.`,
      slots.holders.length > 0 && rungTable(slots.holders),
      ...rollouts.map(rolloutText),
      `Backups: ${backups.doneInLastDay} of ${backups.planned} in the last day, ${backups.failing} failing, ${backups.overdue} overdue.`,
      `${overview.alerts.open} open alert(s).`,
      alerts.length > 0 && table(['since', 'alert'], alertRows),
    ];
    const text = sections.filter(Boolean).join('\n\n');
    return { data: { ...overview, rollouts }, text, exitCode: heartbeat.stale ? EXIT.failed : EXIT.ok };
  },
);

const ladder = fleetCommand(
  {
    name: 'ladder',
    args: '[install]',
    flags: { limit: { type: 'string', value: 'count', help: 'How many orders to show (default 30)' } },
    summary: 'Show the latest nudges and their outcomes, oldest first.',
  },
  async (fleet, { args: [install], flags }) => {
    const installId = install === undefined ? undefined : await findInstall(fleet, install);
    const { items } = await fleet.ladder({ installId, limit: Number(flags.limit ?? 30) });
    items.reverse();
    return { data: items, text: items.length > 0 ? rungTable(items) : 'No order has been given.' };
  },
);

function gateTable(gates: GateInfo[]): string {
  const rows = gates.map(({ name, passes, text, clearsAt }) => [
    name,
    passes ? 'open' : 'CLOSED',
    relativeTime(clearsAt),
    text,
  ]);
  return table(['gate', 'state', 'clears', 'why'], rows);
}

const explain = fleetCommand(
  {
    name: 'explain',
    args: '<install>',
    summary: 'Say why an install, by id, name or URL, is not updating or backing up.',
  },
  async (fleet, { args: [install] }) => {
    const data = await fleet.explain(await findInstall(fleet, install!));
    const { name, update, backup } = data;
    const text = [
      name,
      `Update${update.version ? ` to ${update.version}` : ''}: ${oneLine(update.summary)}\n${gateTable(update.gates)}`,
      `Backup: ${oneLine(backup.summary)}\n${gateTable(backup.gates)}`,
    ];
    return { data, text: text.join('\n\n') };
  },
);

export const FLEET_VIEW_COMMANDS: Command[] = [status, ladder, explain];
