import { HttpStatus, Post, Req, Res, UnauthorizedException } from '@nestjs/common';
import { WireController } from '../http/controllers.js';
import type { AnyRequest, AnyResponse } from '../http/exchange.js';
import { Responder } from '../http/responder.service.js';
import { NUDGE_PATH } from '../protocol/routes.js';
import { FleetMember } from './fleet-member.service.js';

@WireController(NUDGE_PATH)
export class NudgeController {
  constructor(
    private readonly member: FleetMember,
    private readonly responder: Responder,
  ) {}

  @Post()
  nudge(@Req() request: AnyRequest, @Res() response: AnyResponse): void {
    if (!this.member.handleNudge(request.headers)) {
      throw new UnauthorizedException("The nudge is too old, or is not signed with this install's key.");
    }
    this.responder.json(response, HttpStatus.ACCEPTED, {});
  }
}
