import { type DynamicModule, Module, type NestModule, type Provider } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { ActivityStore } from '../admin/activity.store.js';
import { ADMIN_PROVIDERS } from '../admin/admin.providers.js';
import { Admin } from '../admin/api/admin.service.js';
import { SchedulerAdmin } from '../admin/api/scheduler-admin.service.js';
import { DASHBOARD_OPTIONS } from '../admin/auth/access.options.js';
import { APP_GUARDS, Authenticator } from '../admin/auth/authenticator.service.js';
import { SecretStore } from '../admin/auth/secret.store.js';
import { Sessions } from '../admin/auth/sessions.service.js';
import { Metrics } from '../admin/metrics/metrics.service.js';
import { RunMetrics } from '../admin/metrics/run-metrics.service.js';
import { Timeline } from '../admin/timeline.service.js';
import { type AsyncOptions, optionsProvider } from '../common/async-options.js';
import { withDecorators } from '../http/controllers.js';
import { ApiController } from './api.controller.js';
import { checkDashboardOptions, type DashboardExtras, type DashboardOptions, type Guard } from './dashboard.options.js';
import { PagesController } from './pages.controller.js';
import { PublicController } from './public.controller.js';
import { Renderer } from './renderer.service.js';
import { acceptUploads } from './uploads.js';

const SERVICES = [
  ActivityStore,
  Timeline,
  SchedulerAdmin,
  Admin,
  RunMetrics,
  Metrics,
  SecretStore,
  Sessions,
  Authenticator,
  Renderer,
];
const CONTROLLERS = [PublicController, PagesController, ApiController];

/** The pages, the JSON API and the metrics, at `/lazy-cron`. Import it once, beside `LazyCronModule`. */
@Module({})
export class LazyCronDashboardModule implements NestModule {
  constructor(private readonly host: HttpAdapterHost) {}

  static forRoot({
    guard,
    imports,
    controllerDecorators,
    ...options
  }: DashboardOptions & DashboardExtras = {}): DynamicModule {
    return LazyCronDashboardModule.forRootAsync({ guard, imports, controllerDecorators, useFactory: () => options });
  }

  static forRootAsync(options: AsyncOptions<DashboardOptions> & DashboardExtras): DynamicModule {
    const { imports, guard = [], controllerDecorators = [] } = options;
    const guards = [guard].flat();
    return {
      module: LazyCronDashboardModule,
      imports,
      controllers: CONTROLLERS.map((controller) => withDecorators(controller, controllerDecorators)),
      providers: [
        optionsProvider(DASHBOARD_OPTIONS, options, (given) => checkDashboardOptions(given, guards.length > 0)),
        ...guardProviders(guards, controllerDecorators.length > 0),
        ...ADMIN_PROVIDERS,
        ...SERVICES,
      ],
    };
  }

  /** The one hook that Nest calls after the adapter is known and before the routes are added. */
  configure(): void {
    acceptUploads(this.host.httpAdapter);
  }
}

function guardProviders(guards: Guard[], decorated: boolean): Provider[] {
  const each = guards.map((guard) => ({
    provide: Symbol('guard'),
    ...(typeof guard === 'function' ? { useClass: guard } : { useValue: guard }),
  }));
  const inject = each.map(({ provide }) => provide);
  return [...each, { provide: APP_GUARDS, inject, useFactory: (...made: unknown[]) => ({ guards: made, decorated }) }];
}
