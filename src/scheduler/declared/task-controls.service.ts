import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import { Clock } from '../../common/clock.js';
import { type Duration, SECOND } from '../../common/duration.js';
import { ConflictError } from '../../common/errors.js';
import { duration } from '../../common/fields.js';
import { Broadcast } from '../../database/broadcast.service.js';
import { Runner } from '../runner.service.js';
import { Declarations } from './declarations.service.js';
import { declaredSchedule, type Definition } from './definition.js';
import { KnownTasks } from './known-tasks.service.js';
import { RecurringStore } from './recurring.store.js';
import { withSchedule } from './revision.policy.js';
import { TaskStore } from './task.store.js';

const enabledField = z.boolean().nullable();
const intervalField = duration({ min: SECOND }).nullable();

/** Changes to a declared task from outside its code. An operator's edits survive deploys until they are reset. */
@Injectable()
export class TaskControls {
  constructor(
    private readonly known: KnownTasks,
    private readonly declarations: Declarations,
    private readonly tasks: TaskStore,
    private readonly recurring: RecurringStore,
    private readonly runner: Runner,
    private readonly broadcast: Broadcast,
    private readonly clock: Clock,
  ) {}

  async makeDue(name: string): Promise<void> {
    await this.requireRow(name);
    for (const line of await this.tasks.makeDue(name)) this.runner.announce(line, this.clock.now());
  }

  async setEnabled(name: string, enabled: boolean | null): Promise<void> {
    const checked = check(`Task "${name}": enabled`, enabledField, enabled);
    await this.requireRow(name);
    await this.tasks.setEnabled(name, checked);
    this.changed();
  }

  async setInterval(name: string, every: Duration | null): Promise<void> {
    const everyOverride = check(`Task "${name}": every`, intervalField, every);
    await this.requireRow(name);
    await this.recurring.revise(name, (row) => {
      const definition = JSON.parse(row.definition!) as Definition;
      if (everyOverride !== null && (definition.everyProcess || !definition.schedule)) {
        const why = definition.everyProcess ? 'runs in every process' : 'runs only on demand';
        throw new ConflictError(`Task "${name}" ${why}, so its interval cannot be edited.`);
      }
      return { ...withSchedule(row, declaredSchedule(definition, everyOverride), definition.timeZone), everyOverride };
    });
    this.changed();
  }

  private async requireRow(name: string): Promise<void> {
    await this.known.require(name);
    await this.declarations.ensure(name);
  }

  private changed(): void {
    this.runner.reread();
    this.broadcast.announceChange();
  }
}
