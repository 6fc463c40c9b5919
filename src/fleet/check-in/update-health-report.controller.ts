import { HttpStatus, Post, Req, Res } from '@nestjs/common';
import { check } from '../../common/check.js';
import { readJson } from '../../http/body.js';
import { WireController } from '../../http/controllers.js';
import { type AnyRequest, type AnyResponse, bearerToken } from '../../http/exchange.js';
import { Responder } from '../../http/responder.service.js';
import { LIMITS, reportSchema } from '../../protocol/messages.js';
import { REPORT_PATH } from '../../protocol/routes.js';
import { LazyCron } from '../../scheduler/lazy-cron.service.js';
import { CheckIns } from './check-ins.service.js';
import { wrongKey } from './refusals.js';

@WireController(REPORT_PATH)
export class UpdateHealthReportController {
  constructor(
    private readonly checkIns: CheckIns,
    private readonly cron: LazyCron,
    private readonly responder: Responder,
  ) {}

  @Post()
  async report(@Req() request: AnyRequest, @Res() response: AnyResponse): Promise<void> {
    const key = bearerToken(request);
    if (!key) throw wrongKey();
    const report = check('The report', reportSchema, await readJson(request, LIMITS.body));
    this.cron.deferRunIfDue(response);
    this.responder.json(response, HttpStatus.OK, await this.checkIns.report(key, report));
  }
}
