import { MetadataScanner } from '@nestjs/core';
import { InvalidInputError } from '../common/errors.js';
import { adoptedCron, adoptedZone } from './adopted-cron.js';
import type { NamedTaskOptions } from './registry.service.js';
import type { TaskHost } from './task-host.js';
import type { TaskTarget, TaskTraits } from './task.js';
import type { TasksOptions } from './task.options.js';

/** `ScheduleModule.forRoot()`'s options, which it provides under this token. */
export const SCHEDULE_MODULE_OPTIONS = 'SCHEDULE_MODULE_OPTIONS';
export type ScheduleModuleOptions = Partial<Record<(typeof KINDS)[number]['option'], boolean>>;

const KINDS = [
  { kind: 'cron', decorator: '@Cron', metadata: 'SCHEDULE_CRON_OPTIONS', option: 'cronJobs' },
  { kind: 'interval', decorator: '@Interval', metadata: 'SCHEDULE_INTERVAL_OPTIONS', option: 'intervals' },
  { kind: 'timeout', decorator: '@Timeout', metadata: 'SCHEDULE_TIMEOUT_OPTIONS', option: 'timeouts' },
] as const;

interface ScheduleMetadata {
  cronTime?: string | Date | { toMillis(): number };
  timeout?: number;
  name?: string;
  timeZone?: string;
  utcOffset?: number;
  disabled?: boolean;
  initialDelay?: number;
}

export interface Adopted {
  options: NamedTaskOptions;
  target: TaskTarget & TaskTraits;
}

/**
 * The app's `@nestjs/schedule` methods as tasks, read from their metadata with no import of that package.
 * Throws if any such method would be fired by both schedulers, or by neither.
 */
export function adoptScheduled(
  hosts: TaskHost[],
  adopt: TasksOptions['adopt'],
  scheduleModules: ScheduleModuleOptions[],
): Adopted[] {
  const scanner = new MetadataScanner();
  const isAdopted = (kind: string) => (adopt as string[]).includes(kind);
  const switchedOff = KINDS.filter(({ kind }) => isAdopted(kind)).map(({ option }) => `${option}: false`);
  const fix = `ScheduleModule.forRoot({ ${switchedOff.join(', ')} })`;
  const adopted: Adopted[] = [];

  for (const host of hosts) {
    if (typeof host.methods === 'function') continue;
    for (const method of scanner.getAllMethodNames(host.methods)) {
      const handler = Reflect.get(host.methods, method) as object;
      for (const { kind, decorator, metadata, option } of KINDS) {
        const found = Reflect.getMetadata(metadata, handler) as ScheduleMetadata | undefined;
        if (!found) continue;
        const firedThere = scheduleModules.some((options) => options[option]);
        if (firedThere === isAdopted(kind)) {
          const fault = firedThere ? 'would be fired by ScheduleModule too' : 'has nothing to drive it';
          throw new InvalidInputError(`LazyCronModule: ${decorator} ${host.nameOf(method)} ${fault}. Import ${fix}.`);
        }
        if (firedThere) continue;
        const name = found.name ?? (Reflect.getMetadata('SCHEDULER_NAME', handler) as string | undefined);
        adopted.push(asTask(name ?? host.nameOf(method), found, host, method));
      }
    }
  }
  return adopted;
}

function asTask(name: string, found: ScheduleMetadata, host: TaskHost, method: string): Adopted {
  const { cronTime, timeout, timeZone, utcOffset, disabled, initialDelay } = found;
  const options: NamedTaskOptions = { name, source: host.moduleName, retry: false, enabled: !disabled };
  const target: Adopted['target'] = host.target(method, false);
  if (initialDelay) target.notBefore = Date.now() + initialDelay;

  if (!('cronTime' in found)) {
    options.every = `${timeout}ms`;
    target.waitsFirst = true;
  } else if (typeof cronTime === 'object') {
    target.at = 'toMillis' in cronTime ? cronTime.toMillis() : cronTime.getTime();
  } else {
    options.cron = cronTime && adoptedCron(cronTime);
    options.timeZone = adoptedZone(timeZone, utcOffset);
  }
  return { options, target };
}
