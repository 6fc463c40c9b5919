import { Module } from '@nestjs/common';
import { LazyCronModule } from 'nestjs-lazy-cron';
import { ShopController } from './shop.controller.js';

/** An app with no timer, as on a host that freezes it between requests. Only its visitors run its task. */
@Module({
  imports: [
    LazyCronModule.forRoot({ database: { embedded: ':memory:' }, resident: false, gate: { exclude: ['/status'] } }),
  ],
  controllers: [ShopController],
})
export class SurgeModule {}
