import { Get, UseGuards } from '@nestjs/common';
import { WireController } from '../http/controllers.js';
import { DashboardGuard, findCaller } from './dashboard.guard.js';
import { PAGES } from './pages/pages.js';
import { Renderer } from './renderer.service.js';
import { addRoute, urlOf } from './routes.js';

@WireController('lazy-cron')
@UseGuards(DashboardGuard)
export class PagesController {
  constructor(readonly renderer: Renderer) {}
}

for (const page of PAGES) {
  addRoute(PagesController, page.path, Get(page.path), async ({ renderer }, request, response) => {
    const { pathname, search, searchParams } = urlOf(request);
    if (pathname.endsWith('/')) return renderer.redirect(response, `../${page.path}${search}`);
    const caller = findCaller(request);
    return caller ? renderer.page(response, page, caller, searchParams) : renderer.stranger(response);
  });
}
