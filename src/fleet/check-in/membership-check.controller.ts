import { HttpStatus, Post, Req, Res } from '@nestjs/common';
import { check } from '../../common/check.js';
import { readJson } from '../../http/body.js';
import { WireController } from '../../http/controllers.js';
import { type AnyRequest, type AnyResponse, bearerToken } from '../../http/exchange.js';
import { Responder } from '../../http/responder.service.js';
import { checkInSchema, LIMITS } from '../../protocol/messages.js';
import { CHECK_IN_PATH } from '../../protocol/routes.js';
import { LazyCron } from '../../scheduler/lazy-cron.service.js';
import { Watchdog } from '../monitoring/watchdog.service.js';
import { CheckIns } from './check-ins.service.js';
import { wrongKey } from './refusals.js';

@WireController(CHECK_IN_PATH)
export class MembershipCheckController {
  constructor(
    private readonly checkIns: CheckIns,
    private readonly watchdog: Watchdog,
    private readonly cron: LazyCron,
    private readonly responder: Responder,
  ) {}

  @Post()
  async check(@Req() request: AnyRequest, @Res() response: AnyResponse): Promise<void> {
    const checkIn = check('The check-in', checkInSchema, await readJson(request, LIMITS.body));
    const key = bearerToken(request);
    // A key sent the wrong way is a mistake to point out, not an install without a licence.
    if (!key && !/^\s*(bearer)?\s*$/i.test(request.headers.authorization ?? '')) throw wrongKey();
    // First, since the tick that this request causes would hide how long there had been none.
    await this.watchdog.glance();
    this.cron.deferRunIfDue(response);
    const reply = await (key ? this.checkIns.checkIn(key, checkIn) : this.checkIns.checkInWithoutKey(checkIn));
    this.responder.json(response, HttpStatus.OK, reply);
  }
}
