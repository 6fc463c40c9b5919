import { Inject, Injectable } from '@nestjs/common';
import { check } from '../common/check.js';
import { InvalidInputError, NotFoundError } from '../common/errors.js';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { suggestion } from '../common/text.js';
import type { TaskRun } from './task-run.js';
import { defineTask, type Task, type TaskTarget, type TaskTraits } from './task.js';
import { type LazyTaskOptions, taskNameField, type TasksOptions } from './task.options.js';

const REGISTERED = 'register()';

export type NamedTaskOptions = LazyTaskOptions<never> & { name: string };

/** The tasks that this process has a handler for. */
@Injectable()
export class LazyCronRegistry {
  private readonly tasks = new Map<string, Task>();
  private readonly listeners: ((task: Task) => void)[] = [];

  constructor(@Inject(LAZY_CRON_OPTIONS) private readonly options: TasksOptions) {}

  /** Declares a task. Registering its name again replaces it. */
  register<Payload>(options: NamedTaskOptions, handler?: (run: TaskRun<Payload>) => unknown): void {
    if (options.exec ? handler !== undefined : typeof handler !== 'function') {
      throw new InvalidInputError('register() needs either a handler function or the exec option, and not both.');
    }
    this.add(options, { origin: REGISTERED, call: (run) => handler?.(run as TaskRun<Payload>) });
  }

  /** Declares one of the package's own tasks, which wait for no other and so must have a timeout. */
  registerSystem(
    options: NamedTaskOptions & { timeout: string },
    handler: (run: TaskRun) => unknown,
    traits?: TaskTraits,
  ): void {
    this.add(options, { origin: 'nestjs-lazy-cron', system: true, ...traits, call: (run) => handler(run) });
  }

  add(options: NamedTaskOptions, target: TaskTarget & TaskTraits): void {
    const name = check(`The name of the task at ${target.origin}`, taskNameField, options.name);
    const earlier = this.tasks.get(name)?.origin;
    if (earlier && !(earlier === REGISTERED && target.origin === REGISTERED)) {
      throw new InvalidInputError(
        `Two tasks are named "${name}": ${earlier} and ${target.origin}. Give one of them another name.`,
      );
    }
    const overrides = this.options.tasks;
    const task = defineTask(options, Object.hasOwn(overrides, name) ? overrides[name] : undefined, target);
    this.tasks.set(name, task);
    for (const listener of this.listeners) listener(task);
  }

  find(name: string): Task | undefined {
    return this.tasks.get(name);
  }

  get(name: string): Task {
    return this.find(name) ?? this.refuseUnknown(name);
  }

  all(): Task[] {
    return [...this.tasks.values()];
  }

  onAdded(listener: (task: Task) => void): void {
    this.listeners.push(listener);
  }

  refuseUnknown(name: unknown): never {
    throw new NotFoundError(`There is no task "${String(name)}".${suggestion(String(name), this.tasks.keys())}`);
  }

  /** Called once the app has declared all that it declares at boot. */
  checkOverrides(): void {
    const unknown = Object.keys(this.options.tasks).find((name) => !this.tasks.has(name));
    if (unknown === undefined) return;
    throw new InvalidInputError(
      `LazyCronModule: the tasks option names "${unknown}", but there is no such task.` +
        suggestion(unknown, this.tasks.keys()),
    );
  }
}
