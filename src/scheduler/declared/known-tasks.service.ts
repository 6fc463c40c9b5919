import { Injectable } from '@nestjs/common';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import { taskNameField } from '../../tasks/task.options.js';
import { TaskStore } from './task.store.js';

/** Refuses work for a task that no process has declared, since a misspelt name would otherwise wait for ever. */
@Injectable()
export class KnownTasks {
  private readonly declaredElsewhere = new Set<string>();

  constructor(
    private readonly registry: LazyCronRegistry,
    private readonly store: TaskStore,
  ) {}

  has(name: string): boolean {
    return this.registry.find(name) !== undefined || this.declaredElsewhere.has(name);
  }

  async require(name: string): Promise<void> {
    if (this.has(name)) return;
    if (!taskNameField.safeParse(name).success || !(await this.store.exists(name))) this.registry.refuseUnknown(name);
    this.declaredElsewhere.add(name);
  }
}
