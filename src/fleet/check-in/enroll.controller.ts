import { HttpStatus, Post, Req, Res } from '@nestjs/common';
import { check } from '../../common/check.js';
import { readJson } from '../../http/body.js';
import { WireController } from '../../http/controllers.js';
import type { AnyRequest, AnyResponse } from '../../http/exchange.js';
import { Responder } from '../../http/responder.service.js';
import { enrollSchema, LIMITS } from '../../protocol/messages.js';
import { ENROLL_PATH } from '../../protocol/routes.js';
import { Tokens } from '../members/tokens.service.js';
import { unauthorized } from './refusals.js';

@WireController(ENROLL_PATH)
export class EnrollController {
  constructor(
    private readonly tokens: Tokens,
    private readonly responder: Responder,
  ) {}

  @Post()
  async enroll(@Req() request: AnyRequest, @Res() response: AnyResponse): Promise<void> {
    const enrolled = await this.tokens.redeem(
      check('The enrolment', enrollSchema, await readJson(request, LIMITS.body)),
    );
    if (!enrolled) throw unauthorized('The token is wrong, expired, revoked or used up.');
    this.responder.json(response, HttpStatus.CREATED, enrolled);
  }
}
