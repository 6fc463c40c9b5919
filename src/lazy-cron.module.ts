import { type DynamicModule, Module, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { DiscoveryModule, ModulesContainer } from '@nestjs/core';
import { type AsyncOptions, optionsProvider } from './common/async-options.js';
import { Clock } from './common/clock.js';
import { InvalidInputError } from './common/errors.js';
import { LAZY_CRON_OPTIONS } from './common/options.token.js';
import { Broadcast } from './database/broadcast.service.js';
import { Database } from './database/database.service.js';
import { ParentServices } from './executors/pool/parent-services.service.js';
import { PoolExecutor } from './executors/pool/pool.executor.js';
import { forThisProcess } from './executors/pool/remote-services.js';
import { ProgramExecutor } from './executors/program/program.executor.js';
import { Gate } from './gate/gate.service.js';
import { GLOBAL_INTERCEPTOR } from './gate/global-interceptor.provider.js';
import { LazyCronInterceptor } from './gate/lazy-cron.interceptor.js';
import { PathRules } from './gate/path-rules.service.js';
import { TickController } from './gate/tick.controller.js';
import { HealthController } from './health/health.controller.js';
import { LazyCronHealthIndicator } from './health/health.indicator.js';
import { Health } from './health/health.service.js';
import { TaskHealth } from './health/task-health.service.js';
import { TaskStateStore } from './health/task-state.store.js';
import { type RouteOptions, withDecorators } from './http/controllers.js';
import { Responder } from './http/responder.service.js';
import { checkOptions, GIVEN_OPTIONS, type LazyCronOptions } from './lazy-cron.options.js';
import { Courier } from './notify/courier.service.js';
import { Outbox } from './notify/outbox.service.js';
import { OutboxStore } from './notify/outbox.store.js';
import { Lifecycle } from './scheduler/lifecycle.service.js';
import { OutboxLink } from './scheduler/outbox-link.service.js';
import { SCHEDULER_PROVIDERS } from './scheduler/scheduler.providers.js';
import { Settings } from './settings/settings.service.js';
import { LazyCronRegistry } from './tasks/registry.service.js';
import { TaskExecutors } from './tasks/task-executor.js';
import { TaskExplorer } from './tasks/task.explorer.js';

const CHECKED_OPTIONS = { provide: LAZY_CRON_OPTIONS, inject: [GIVEN_OPTIONS], useFactory: checkOptions };

const SERVICES = [
  Clock,
  Database,
  Broadcast,
  Responder,
  Settings,
  OutboxStore,
  Courier,
  Outbox,
  OutboxLink,
  LazyCronRegistry,
  TaskExplorer,
  TaskExecutors,
  ...SCHEDULER_PROVIDERS,
  PoolExecutor,
  ParentServices,
  ProgramExecutor,
  PathRules,
  Gate,
  LazyCronInterceptor,
  TaskStateStore,
  TaskHealth,
  Health,
  LazyCronHealthIndicator,
];

/** Global, so Nest sets it up before the app's features and takes it down after them. */
@Module({})
class LazyCronCoreModule {}

/** The scheduler. Import it once, in the root module; `LazyCron` can then be injected anywhere. */
@Module({})
export class LazyCronModule implements OnApplicationBootstrap, OnModuleDestroy {
  constructor(
    private readonly lifecycle: Lifecycle,
    modules: ModulesContainer,
  ) {
    const [own, second] = modules.values().filter(({ metatype }) => metatype === LazyCronModule);
    if (second) {
      throw new InvalidInputError(
        'LazyCronModule.forRoot() is imported twice, which would make two schedulers. It is global: keep the one in ' +
          'the root module.',
      );
    }
    // Nest orders hooks by distance from the root. Nearer than the root, tasks start last and stop first.
    own!.distance = -1;
  }

  static forRoot({ controllerDecorators, ...options }: LazyCronOptions & RouteOptions = {}): DynamicModule {
    return LazyCronModule.forRootAsync({ controllerDecorators, useFactory: () => options });
  }

  static forRootAsync(options: AsyncOptions<LazyCronOptions> & RouteOptions): DynamicModule {
    const core: DynamicModule = {
      module: LazyCronCoreModule,
      global: true,
      imports: [DiscoveryModule, ...(options.imports ?? [])],
      providers: [
        optionsProvider(GIVEN_OPTIONS, options, (given) => given),
        CHECKED_OPTIONS,
        GLOBAL_INTERCEPTOR,
        ...SERVICES.map(forThisProcess),
      ],
      exports: [LAZY_CRON_OPTIONS, ...SERVICES],
    };
    const controllers = [HealthController, TickController];
    return {
      module: LazyCronModule,
      imports: [core],
      controllers: controllers.map((controller) => withDecorators(controller, options.controllerDecorators)),
    };
  }

  onApplicationBootstrap(): Promise<void> {
    return this.lifecycle.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.lifecycle.stop();
  }
}
