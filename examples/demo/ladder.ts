import { styleText } from 'node:util';
import type { Fleet, Rung } from 'nestjs-lazy-cron/fleet';

/** Prints each step of each order once, by the head's own record of when it happened. */
export class LadderPrinter {
  private printed = new Set<string>();

  constructor(private readonly fleet: Fleet) {}

  async printNew(): Promise<void> {
    const rungs = (await this.fleet.ladder({ limit: 200 })).items.toReversed();
    // An order's end comes before the nudge that it made room for, which has the same time.
    const steps = rungs.flatMap(stepsOf).toSorted((a, b) => a.at.getTime() - b.at.getTime());
    for (const { key, at, line } of steps) {
      if (!this.printed.has(key)) console.log(`${styleText('dim', at.toTimeString().slice(0, 8))}  ${line}`);
    }
    this.printed = new Set(steps.map(({ key }) => key));
  }
}

function stepsOf({ id, name, kind, fromVersion, version, backupFirst, status, log, ...times }: Rung) {
  const what = kind === 'backup' ? 'back up' : `${backupFirst ? 'back up, then ' : ''}${fromVersion} → ${version}`;
  const took = `${((Number(times.closedAt) - Number(times.createdAt)) / 1000).toFixed(1)} s`;
  const ended =
    status === 'succeeded' ? styleText('green', `succeeded  in ${took}`) : styleText('red', `${status}  ${log ?? ''}`);
  const steps: [Date | null, string][] = [
    [times.createdAt, `${styleText('yellow', 'nudged')}     ${what}`],
    [times.pickedUpAt, 'running'],
    [times.closedAt, ended],
  ];
  return steps.flatMap(([at, text], step) =>
    at ? { key: `${id} ${step}`, at, line: `${name.padEnd(10)} ${text}` } : [],
  );
}
