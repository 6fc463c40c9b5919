// Boots with the feature that its argument names, each of which needs an optional peer.
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { LazyCronModule } from 'nestjs-lazy-cron';
import { LazyCronQueueModule } from 'nestjs-lazy-cron/queue';

const feature = process.argv[2];
const server = `127.0.0.1:${process.env.UNUSED_PORT}`;
const smtp = { url: `smtp://${server}`, from: 'app@example.com', to: 'ops@example.com' };

@Module({
  imports: [
    LazyCronModule.forRoot(feature === 'mail' ? { alerts: { smtp } } : {}),
    ...(feature === 'queue' ? [LazyCronQueueModule.forRoot({ connection: `redis://${server}` })] : []),
  ],
})
class PeersModule {}

NestFactory.createApplicationContext(PeersModule, { logger: false, abortOnError: false }).then(
  (app) => app.close().then(() => console.log('booted')),
  (error: Error) => console.log(error.message),
);
