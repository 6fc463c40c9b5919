import { Get, HttpStatus, Res } from '@nestjs/common';
import { WireController } from '../http/controllers.js';
import type { AnyResponse } from '../http/exchange.js';
import { Responder } from '../http/responder.service.js';
import { Health, isDown } from './health.service.js';

@WireController('lazy-cron/health')
export class HealthController {
  constructor(
    private readonly health: Health,
    private readonly responder: Responder,
  ) {}

  @Get()
  async read(@Res() response: AnyResponse): Promise<void> {
    const report = await this.health.report();
    const { status, reason } = report;
    this.responder.json(response, isDown(report) ? HttpStatus.SERVICE_UNAVAILABLE : HttpStatus.OK, { status, reason });
  }
}
