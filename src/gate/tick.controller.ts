import { Get, HttpStatus, Inject, Post, Req, Res } from '@nestjs/common';
import { z } from 'zod';
import { formatDuration } from '../common/duration.js';
import { NotFoundError } from '../common/errors.js';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { WireController } from '../http/controllers.js';
import { type AnyRequest, type AnyResponse, bearerToken } from '../http/exchange.js';
import { HttpProblem } from '../http/problem.filter.js';
import { Responder } from '../http/responder.service.js';
import { matchesSecret } from '../http/secret.js';
import { LazyCron, runOptionsSchema } from '../scheduler/lazy-cron.service.js';

export const tickShape = {
  /** Turns on `/lazy-cron/tick`, which runs one pass for a caller that sends `Authorization: Bearer <secret>`. */
  tick: runOptionsSchema.extend({ secret: z.string().trim().min(16) }).optional(),
};

export type TickOptions = z.output<z.ZodObject<typeof tickShape>>;

/** For hosted crons. It answers when its pass has ended, so a host that freezes after the response loses nothing. */
@WireController('lazy-cron/tick')
export class TickController {
  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: TickOptions,
    private readonly cron: LazyCron,
    private readonly responder: Responder,
  ) {}

  @Get()
  get(@Req() request: AnyRequest, @Res() response: AnyResponse): Promise<void> {
    return this.post(request, response);
  }

  @Post()
  async post(@Req() request: AnyRequest, @Res() response: AnyResponse): Promise<void> {
    const { tick } = this.options;
    if (!tick) throw new NotFoundError('The tick endpoint is off. Set the option tick: { secret } to turn it on.');
    if (!matchesSecret(bearerToken(request), tick.secret)) {
      const detail = 'Send the tick secret as "Authorization: Bearer <secret>".';
      throw new HttpProblem(HttpStatus.UNAUTHORIZED, detail, { 'WWW-Authenticate': 'Bearer' });
    }
    const { ran, failed, remaining } = await this.cron.run({ budget: formatDuration(tick.budget) });
    this.responder.json(response, HttpStatus.OK, { ran, failed, remaining });
  }
}
