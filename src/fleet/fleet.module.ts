import { type DynamicModule, Module } from '@nestjs/common';
import { z } from 'zod';
import { type AsyncOptions, optionsProvider } from '../common/async-options.js';
import { check } from '../common/check.js';
import { type RouteOptions, withDecorators } from '../http/controllers.js';
import { EnrollController } from './check-in/enroll.controller.js';
import { MembershipCheckController } from './check-in/membership-check.controller.js';
import { UpdateHealthReportController } from './check-in/update-health-report.controller.js';
import { checkFleetOptions, FLEET_OPTIONS, type FleetOptions } from './fleet.options.js';
import { FLEET_PROVIDERS } from './fleet.providers.js';
import { Fleet } from './fleet.service.js';

export interface HeadOptions extends RouteOptions {
  /** With `false` nothing is registered or served, so that one codebase can ship to both sides. Default `true`. */
  head?: boolean;
}

const CONTROLLERS = [MembershipCheckController, UpdateHealthReportController, EnrollController];

/** The fleet head. Import it once, beside `LazyCronModule`; `Fleet` can then be injected anywhere. */
@Module({})
export class FleetModule {
  static forRoot({ head, controllerDecorators, ...options }: FleetOptions & HeadOptions = {}): DynamicModule {
    return FleetModule.forRootAsync({ head, controllerDecorators, useFactory: () => options });
  }

  static forRootAsync(options: AsyncOptions<FleetOptions> & HeadOptions): DynamicModule {
    if (!check('FleetModule: head', z.boolean().default(true), options.head)) return { module: FleetModule };
    return {
      module: FleetModule,
      global: true,
      imports: options.imports,
      controllers: CONTROLLERS.map((controller) => withDecorators(controller, options.controllerDecorators)),
      providers: [optionsProvider(FLEET_OPTIONS, options, checkFleetOptions), ...FLEET_PROVIDERS],
      exports: [Fleet],
    };
  }
}
