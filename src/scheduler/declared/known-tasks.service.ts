import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import { taskNameField } from '../../tasks/task.options.js';
import { TaskStore } from './task.store.js';

/** Refuses work for a task that no process has declared, since a misspelt name would otherwise wait for ever. */
@Injectable()
export class KnownTasks implements OnModuleInit {
  private discovered = false;
  private readonly declaredElsewhere = new Set<string>();

  constructor(
    private readonly registry: LazyCronRegistry,
    private readonly store: TaskStore,
  ) {}

  onModuleInit(): void {
    this.discovered = true;
  }

  has(name: string): boolean {
    return this.registry.find(name) !== undefined || this.declaredElsewhere.has(name);
  }

  async require(name: string): Promise<void> {
    // In a unit test that only compiles its module, no decorated task is known.
    if (this.has(name) || (!this.discovered && process.env.NODE_ENV === 'test')) return;
    if (!taskNameField.safeParse(name).success || !(await this.store.exists(name))) this.registry.refuseUnknown(name);
    this.declaredElsewhere.add(name);
  }
}
