import { Module } from '@nestjs/common';
import { LazyCronModule } from 'nestjs-lazy-cron';
import { FleetModule } from 'nestjs-lazy-cron/fleet';
import { LazyCronQueueModule } from 'nestjs-lazy-cron/queue';
import { ChoresService } from './chores.service.js';
import { ReleasesController } from './releases.controller.js';
import { ALLOW_ADDRESSES, DATA_FOLDER } from './settings.js';

const { DATABASE_URL, QUEUE_URL } = process.env;

@Module({
  imports: [
    LazyCronModule.forRoot({
      database: DATABASE_URL ? { url: DATABASE_URL } : { embedded: `${DATA_FOLDER}/database` },
      // Its own schema, so that the example never touches an app that shares the database.
      schema: process.env.DATABASE_SCHEMA ?? 'lazy_cron_example',
    }),
    FleetModule.forRoot({ runCap: 2, allowAddresses: ALLOW_ADDRESSES }),
    ...(QUEUE_URL ? [LazyCronQueueModule.forRoot({ connection: QUEUE_URL })] : []),
  ],
  controllers: [ReleasesController],
  providers: [ChoresService],
})
export class AppModule {}
