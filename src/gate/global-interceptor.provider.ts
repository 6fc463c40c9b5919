import type { FactoryProvider } from '@nestjs/common';
import { ApplicationConfig } from '@nestjs/core';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import type { GateOptions } from './gate.options.js';
import { LazyCronInterceptor } from './lazy-cron.interceptor.js';

/** Not `APP_INTERCEPTOR`, which would be there whatever the options say: even an idle one slows every route. */
export const GLOBAL_INTERCEPTOR: FactoryProvider = {
  provide: Symbol('GLOBAL_INTERCEPTOR'),
  inject: [LAZY_CRON_OPTIONS, ApplicationConfig, LazyCronInterceptor],
  useFactory: ({ gate }: GateOptions, config: ApplicationConfig, interceptor: LazyCronInterceptor) => {
    if (gate && gate.via === 'interceptor') config.addGlobalInterceptor(interceptor);
  },
};
