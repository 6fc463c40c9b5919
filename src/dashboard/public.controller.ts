import { Get, HttpStatus, Post, Req, Res } from '@nestjs/common';
import { z } from 'zod';
import { refuseCrossSite } from '../admin/auth/cross-site.js';
import { Sessions, SIGNED_OUT } from '../admin/auth/sessions.service.js';
import { check } from '../common/check.js';
import { readJson } from '../http/body.js';
import { WireController } from '../http/controllers.js';
import type { AnyRequest, AnyResponse } from '../http/exchange.js';
import { Responder } from '../http/responder.service.js';
import { ASSETS } from './assets/assets.js';
import { Renderer } from './renderer.service.js';
import { addRoute, urlOf } from './routes.js';

const signInSchema = z.object({ fields: z.object({ password: z.string() }) });

/** All that a stranger can reach. */
@WireController('lazy-cron')
export class PublicController {
  constructor(
    private readonly sessions: Sessions,
    private readonly renderer: Renderer,
    readonly responder: Responder,
  ) {}

  /** Every link is relative to the folder, so that no prefix or proxy has to be known. */
  @Get()
  home(@Req() request: AnyRequest, @Res() response: AnyResponse): void {
    this.renderer.redirect(response, urlOf(request).pathname.endsWith('/') ? 'tasks' : 'lazy-cron/tasks');
  }

  @Post('sign-in')
  async signIn(@Req() request: AnyRequest, @Res() response: AnyResponse): Promise<void> {
    refuseCrossSite(request);
    const { fields } = check('The sign-in', signInSchema, await readJson(request, 4096));
    const cookie = await this.sessions.signIn(request, fields.password);
    this.responder.json(response, HttpStatus.OK, { reload: true }, { 'Set-Cookie': cookie });
  }

  @Post('sign-out')
  signOut(@Req() request: AnyRequest, @Res() response: AnyResponse): void {
    refuseCrossSite(request);
    this.responder.json(response, HttpStatus.OK, { reload: true }, { 'Set-Cookie': SIGNED_OUT });
  }
}

for (const { file, type, text } of Object.values(ASSETS)) {
  const headers = { 'Content-Type': type, 'Cache-Control': 'max-age=86400', 'X-Content-Type-Options': 'nosniff' };
  addRoute(PublicController, file, Get(file), async (self, _request, response) =>
    self.responder.send(response, HttpStatus.OK, text, headers),
  );
}
