import { glob, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { LazyTask, type TaskRun } from 'nestjs-lazy-cron';
import { Fleet } from 'nestjs-lazy-cron/fleet';
import { DATA_FOLDER } from './settings.js';

const INVENTORIES = join(DATA_FOLDER, 'inventories');
const INVENTORIES_KEPT = 30;

/** The agency's own scheduled work, beside the fleet's. */
@Injectable()
export class ChoresService {
  constructor(private readonly fleet: Fleet) {}

  @LazyTask({
    name: 'inventory:export',
    every: '5m',
    retry: true,
    description: "Keeps today's list of installs as CSV.",
  })
  async exportInventory(run: TaskRun): Promise<void> {
    const file = join(INVENTORIES, `${Temporal.Now.plainDateISO().toString()}.csv`);
    await mkdir(INVENTORIES, { recursive: true });
    await writeFile(file, await this.fleet.exportCsv());
    run.log(`Wrote ${file}`);
  }

  @LazyTask({ name: 'inventory:prune', cron: '30 3 * * *', description: 'Deletes all but the last 30 lists.' })
  async pruneInventories(run: TaskRun): Promise<void> {
    const files = await Array.fromAsync(glob('*.csv', { cwd: INVENTORIES }));
    const old = files.toSorted().slice(0, -INVENTORIES_KEPT);
    for (const file of old) await rm(join(INVENTORIES, file));
    run.log(`Deleted ${old.length} of ${files.length}`);
  }

  @LazyTask({ name: 'versions:summary', every: '24h', minHour: 8, description: 'Counts the installs at each version.' })
  async summarize(run: TaskRun): Promise<void> {
    const { items } = await this.fleet.installs({ limit: 1000 });
    for (const [version, installs] of Map.groupBy(items, (install) => install.version ?? 'unknown')) {
      run.log(`${version}: ${installs.length}`);
    }
  }
}
