import { hash, randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { type CanActivate, Controller, type DynamicModule, Get, Module, Query, Redirect, Res } from '@nestjs/common';
import { LazyCronDashboardModule } from 'nestjs-lazy-cron/dashboard';
import { AppModule } from '../head/app.module.js';

/** New at each start. Whoever can publish a release can run code in the sites, so even loopback is not left open. */
export const PASSWORD = randomBytes(12).toString('hex');

const isPassword = (given: unknown) => hash('sha256', String(given)) === hash('sha256', PASSWORD);

/** Stands in for an app's own sign-in: it admits the browser that has followed the printed link. */
const followedTheLink: CanActivate = {
  canActivate(context) {
    const { cookie = '' } = context.switchToHttp().getRequest<IncomingMessage>().headers;
    return isPassword(/\bdemo_key=(\w+)/.exec(cookie)?.[1]);
  },
};

@Controller()
class EntranceController {
  @Get()
  @Redirect('/lazy-cron/rollout')
  enter(@Query('key') key: unknown, @Res({ passthrough: true }) response: ServerResponse): void {
    if (isPassword(key))
      response.setHeader('Set-Cookie', `demo_key=${PASSWORD}; Path=/lazy-cron; HttpOnly; SameSite=Lax`);
  }
}

/** The example head, with a dashboard that the printed link, password or token opens. */
@Module({ controllers: [EntranceController] })
export class DemoModule {
  static linkedTo(surgeUrl: string): DynamicModule {
    const links = [{ label: 'Traffic surge', href: surgeUrl }];
    const dashboard = LazyCronDashboardModule.forRoot({
      password: PASSWORD,
      token: PASSWORD,
      guard: followedTheLink,
      links,
    });
    return { module: DemoModule, imports: [AppModule, dashboard] };
  }
}
