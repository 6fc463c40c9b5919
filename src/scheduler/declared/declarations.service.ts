import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { firstRun } from '../../calendar/schedule.js';
import { Zone } from '../../calendar/zone.js';
import { Clock } from '../../common/clock.js';
import { processRole } from '../../common/process-role.js';
import { Settings } from '../../settings/settings.service.js';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import type { Task } from '../../tasks/task.js';
import { jittered } from '../runs/sequel.policy.js';
import { type Kind, type Line, lineKey, orNull } from '../work.js';
import { declaredSchedule, type Definition, definitionOf } from './definition.js';
import { type Recurring, RecurringStore } from './recurring.store.js';
import { withSchedule } from './revision.policy.js';

/** Keeps a row in the database for each task in the registry. */
@Injectable()
export class Declarations {
  /** The kind of this process's own rows for `everyProcess` tasks. */
  readonly ownKind: Kind = `process:${randomUUID()}`;
  /** Whether this process is one of those in which `everyProcess` tasks run. A one-shot command is not. */
  isReplica = processRole() === 'app';
  /** The definition last written for each task, as JSON. */
  private readonly written = new Map<string, string>();
  private readonly pending = new Set<string>();
  private settingsLoaded = false;
  private flushing?: Promise<void>;

  constructor(
    private readonly registry: LazyCronRegistry,
    private readonly store: RecurringStore,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {
    for (const { name } of registry.all()) this.pending.add(name);
    registry.onAdded((task) => {
      if (this.written.get(task.name) !== this.definitionText(task)) this.pending.add(task.name);
    });
  }

  get isCurrent(): boolean {
    return this.pending.size === 0 && !this.flushing;
  }

  /** The line that runs a task's own schedule in this process. */
  ownLine({ name, everyProcess }: Task): Line {
    return { name, kind: everyProcess && this.isReplica ? this.ownKind : 'declared' };
  }

  linesOf(task: Task): Line[] {
    const { name } = task;
    return [this.ownLine(task), { name, kind: 'schedule' }, { name, kind: 'once' }];
  }

  /** Reads the settings and the database's time, unless what was read last still holds. */
  async loadSettings(): Promise<void> {
    if (this.settingsLoaded && !this.clock.hasJumped) return;
    await this.settings.load();
    const { timeZone, stored } = this.settings;
    if (processRole() === 'app' && stored.timeZone !== timeZone) await this.settings.set('timeZone', timeZone);
    this.settingsLoaded = true;
  }

  /** Writes the tasks that are new or changed. */
  async flush(): Promise<void> {
    while (!this.isCurrent) await (this.flushing ??= this.write().finally(() => (this.flushing = undefined)));
  }

  /**
   * Makes sure that a task has a row. A command that only looks or edits may come from another build than the running
   * app's, so it adds what is missing and rewrites nothing.
   */
  async ensure(name: string): Promise<void> {
    if (processRole() === 'app') return this.flush();
    const task = this.registry.find(name);
    if (!task) return;
    await this.loadSettings();
    await this.store.save(this.rowsFor(task), () => undefined);
  }

  /** A task's row can be pruned while its only process is frozen or idle; that process then writes it again. */
  restoreMissing(present: Line[]): void {
    const keys = new Set(present.map(({ name, kind }) => lineKey(name, kind)));
    for (const task of this.registry.all()) {
      if (!keys.has(lineKey(task.name, this.ownLine(task).kind))) this.pending.add(task.name);
    }
  }

  async removeOwnRows(): Promise<void> {
    const hasOwnRows = this.registry.all().some((task) => task.everyProcess && this.written.has(task.name));
    if (hasOwnRows) await this.store.remove({ kind: this.ownKind });
  }

  private async write(): Promise<void> {
    await this.loadSettings();
    const tasks = [...this.pending].map((name) => this.registry.get(name));
    this.pending.clear();
    const definitions = new Map(tasks.map((task) => [task.name, this.definitionText(task)]));
    try {
      await this.store.save(
        tasks.flatMap((task) => this.rowsFor(task)),
        (row) => {
          const text = definitions.get(row.name)!;
          const definition = JSON.parse(text) as Definition;
          if (isDeepStrictEqual(definition, JSON.parse(row.definition ?? 'null'))) return undefined;
          const schedule = scheduleText(definition, row.kind, row.everyOverride);
          return { ...withSchedule(row, schedule, definition.timeZone), definition: text };
        },
      );
    } catch (error) {
      for (const { name } of tasks) this.pending.add(name);
      throw error;
    }
    for (const [name, text] of definitions) this.written.set(name, text);
  }

  private rowsFor(task: Task): Recurring[] {
    const definition = definitionOf(task, this.settings.timeZone);
    const zone = Zone.of(definition.timeZone);
    const now = this.clock.now() + (task.waitsFirst ? (task.every ?? 0) : 0);
    return [...new Set<Kind>(['declared', this.ownLine(task).kind])].map((kind) => {
      const schedule = scheduleText(definition, kind, null);
      const first = schedule ? firstRun(definition.schedule!, now, zone) : Infinity;
      const nextRunAt = orNull(jittered(task, first, zone));
      return {
        name: task.name,
        kind,
        key: '',
        schedule,
        payload: null,
        definition: JSON.stringify(definition),
        nextRunAt,
      };
    });
  }

  private definitionText(task: Task): string {
    return JSON.stringify(definitionOf(task, this.settings.timeZone));
  }
}

function scheduleText(definition: Definition, kind: Kind, everyOverride: number | null): string | null {
  return declaredSchedule(kind === 'declared' ? definition : { ...definition, everyProcess: false }, everyOverride);
}
