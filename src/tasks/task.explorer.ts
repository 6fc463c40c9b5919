import { Inject, Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { processRole } from '../common/process-role.js';
import { adoptScheduled, SCHEDULE_MODULE_OPTIONS, type ScheduleModuleOptions } from './adoption.js';
import { declarationsOf } from './lazy-task.decorator.js';
import { LazyCronRegistry } from './registry.service.js';
import { TaskHost } from './task-host.js';
import type { TasksOptions } from './task.options.js';

/** Finds the app's decorated methods, and registers them. */
@Injectable()
export class TaskExplorer implements OnModuleInit {
  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: TasksOptions,
    private readonly discovery: DiscoveryService,
    private readonly registry: LazyCronRegistry,
  ) {}

  onModuleInit(): void {
    const hosts = TaskHost.discover(this.discovery);
    for (const host of hosts) {
      for (const { method, options } of declarationsOf(host.methods)) {
        const name = options.name ?? host.nameOf(method);
        this.registry.add({ source: host.moduleName, ...options, name }, host.target(method));
      }
    }
    if (this.options.adopt.length > 0) this.adopt(hosts);
  }

  private adopt(hosts: TaskHost[]): void {
    const scheduleModules = this.discovery
      .getProviders()
      .filter(({ token }) => token === SCHEDULE_MODULE_OPTIONS)
      .map(({ instance }) => instance as ScheduleModuleOptions);
    const adopted = adoptScheduled(hosts, this.options.adopt, scheduleModules);
    for (const { options, target } of adopted) this.registry.add(options, target);
    if (processRole() !== 'app') return;
    const names = adopted.map(({ options }) => options.name).join(', ');
    new Logger('LazyCron').log(`Adopted from @nestjs/schedule: ${names || 'nothing'}`);
  }
}
