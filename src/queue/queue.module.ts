import { type DynamicModule, Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { type AsyncOptions, optionsProvider } from '../common/async-options.js';
import { check } from '../common/check.js';
import { Broker } from './broker.service.js';
import { QueueWorker } from './queue-worker.service.js';
import { QueueExecutor } from './queue.executor.js';
import { type LazyCronQueueOptions, QUEUE_OPTIONS, queueOptionsSchema } from './queue.options.js';
import { QueueStore } from './queue.store.js';

/** Spreads tasks over BullMQ workers, once offload is switched on. Import it beside `LazyCronModule.forRoot()`. */
@Module({})
export class LazyCronQueueModule {
  static forRoot(options: LazyCronQueueOptions = {}): DynamicModule {
    return LazyCronQueueModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync(options: AsyncOptions<LazyCronQueueOptions>): DynamicModule {
    const parse = (given: LazyCronQueueOptions) => check('LazyCronQueueModule', queueOptionsSchema, given);
    return {
      module: LazyCronQueueModule,
      imports: [DiscoveryModule, ...(options.imports ?? [])],
      providers: [optionsProvider(QUEUE_OPTIONS, options, parse), QueueStore, Broker, QueueExecutor, QueueWorker],
    };
  }
}
