import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { firstRun, hasOneRecurrence, recurrenceShape } from '../../calendar/schedule.js';
import { Zone } from '../../calendar/zone.js';
import { check } from '../../common/check.js';
import { Clock } from '../../common/clock.js';
import { InvalidInputError } from '../../common/errors.js';
import { Settings } from '../../settings/settings.service.js';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import { Declarations } from '../declared/declarations.service.js';
import { KnownTasks } from '../declared/known-tasks.service.js';
import { type Recurring, RecurringStore } from '../declared/recurring.store.js';
import { withSchedule } from '../declared/revision.policy.js';
import { Runner } from '../runner.service.js';
import { jittered } from '../runs/sequel.policy.js';
import { orNull } from '../work.js';
import { payloadTexts } from './payload.js';
import { itemsField, keyField } from './stored.fields.js';

const itemSchema = z
  .strictObject({ key: keyField, ...recurrenceShape, payload: z.unknown().optional() })
  .check(hasOneRecurrence);

export type ScheduleItem = z.input<typeof itemSchema>;
export type ScheduleOptions = Omit<ScheduleItem, 'key'>;

/** Stores recurring schedules, such as one for each tenant. */
@Injectable()
export class Schedules {
  constructor(
    private readonly store: RecurringStore,
    private readonly known: KnownTasks,
    private readonly registry: LazyCronRegistry,
    private readonly declarations: Declarations,
    private readonly settings: Settings,
    private readonly runner: Runner,
    private readonly clock: Clock,
  ) {}

  /** Adds or replaces them all, or none. One whose timing is unchanged keeps its next run. */
  async save(name: string, items: ScheduleItem[], subjectOf: (index?: number) => string): Promise<void> {
    await this.known.require(name);
    await this.declarations.loadSettings();
    const task = this.registry.find(name);
    const siteZone = this.settings.timeZone;
    const now = this.clock.now();
    const rows = new Map<string, Recurring>();
    const payloadText = payloadTexts();
    let earliest = Infinity;

    for (const [index, input] of check(`${subjectOf()}: the list`, itemsField, items).entries()) {
      const subject = subjectOf(index);
      const { key, every, cron, timeZone = task?.timeZone, payload } = check(subject, itemSchema, input);
      if (rows.has(key)) throw new InvalidInputError(`${subject}: key "${key}" is in the list twice.`);
      const schedule = { every, cron, timeZone, minHour: task?.minHour };
      const zone = Zone.of(timeZone ?? siteZone);
      const first = jittered(task ?? {}, firstRun(schedule, now, zone), zone);
      earliest = Math.min(earliest, first);
      rows.set(key, {
        name,
        kind: 'schedule',
        key,
        schedule: JSON.stringify(schedule),
        payload: payloadText(subject, payload),
        definition: null,
        nextRunAt: orNull(first),
      });
    }
    if (rows.size === 0) return;

    await this.store.save([...rows.values()], (stored) => {
      const { schedule, payload } = rows.get(stored.key)!;
      if (schedule === stored.schedule && payload === stored.payload) return undefined;
      return { ...withSchedule(stored, schedule, siteZone), payload };
    });
    this.runner.announce({ name, kind: 'schedule' }, earliest);
  }

  remove(name: string, key: string): Promise<boolean> {
    return this.store.unschedule(
      check('unschedule(): the name', keyField, name),
      check('unschedule(): the key', keyField, key),
    );
  }
}
