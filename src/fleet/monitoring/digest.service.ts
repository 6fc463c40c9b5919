import { Injectable } from '@nestjs/common';
import { DAY } from '../../common/duration.js';
import { Outbox } from '../../notify/outbox.service.js';
import { releaseName } from '../releases/release.js';
import { LadderStore } from '../views/ladder.store.js';
import { Overviews } from '../views/overviews.service.js';

const VERSIONS_LISTED = 10;

/** The week in one message. */
@Injectable()
export class Digest {
  constructor(
    private readonly overviews: Overviews,
    private readonly ladder: LadderStore,
    private readonly outbox: Outbox,
  ) {}

  async send(): Promise<void> {
    const { installs, versions, backups, alerts } = await this.overviews.overview();
    if (installs.total === 0) return;
    const orders = await this.ladder.tally(7 * DAY);
    const list = (parts: string[]) => parts.join(', ') || 'none';
    const outcomes = (kind: string) =>
      list(
        orders
          .filter((each) => each.kind === kind)
          .map(({ outcome, count }) => `${count} ${outcome.replaceAll('_', ' ')}`),
      );
    const commonest = versions.toSorted((a, b) => b.installs - a.installs).slice(0, VERSIONS_LISTED);
    const detail = [
      `Installs: ${installs.active} active, ${installs.suspended} suspended, ${installs.revoked} revoked, ${installs.unlicensed} unlicensed.`,
      `Versions: ${list(commonest.map((each) => `${each.installs} on ${releaseName({ ...each, version: each.version ?? 'unknown' })}`))}.`,
      `Updates this week: ${outcomes('update')}.`,
      `Backups this week: ${outcomes('backup')}. ${backups.overdue} of ${backups.planned} are overdue.`,
      `Open alerts: ${list(Object.entries(alerts.byKind).map(([kind, count]) => `${count} ${kind}`))}.`,
    ].join('\n');
    const title = `The fleet's week: ${installs.total} install(s), ${alerts.open} open alert(s)`;
    await this.outbox.send({ kind: 'fleet.digest', level: 'info', title, detail }, { source: 'fleet' });
  }
}
