import { Get, HttpStatus, Post, Req, Res, UseGuards } from '@nestjs/common';
import { prometheusContentType } from '@prometheus-io/client';
import { z } from 'zod';
import { Admin, OPERATION_NAMES, type OperationName, OPERATIONS } from '../admin/api/admin.service.js';
import { fromText } from '../admin/api/input-schema.js';
import { openApiDocument } from '../admin/api/openapi.js';
import { Metrics } from '../admin/metrics/metrics.service.js';
import { check } from '../common/check.js';
import { readJson } from '../http/body.js';
import { WireController } from '../http/controllers.js';
import type { AnyRequest, AnyResponse } from '../http/exchange.js';
import { Responder } from '../http/responder.service.js';
import { callerOf, DashboardGuard } from './dashboard.guard.js';
import { outcomeOf } from './outcomes.js';
import { addRoute, urlOf } from './routes.js';
import { readUpload } from './uploads.js';

const MOST_JSON_BYTES = 5_000_000;
const NO_SNIFFING = { 'X-Content-Type-Options': 'nosniff' };

/** `values` are what the page fixed, and `fields` what was typed. */
const formSchema = z.strictObject({
  values: z.record(z.string(), z.unknown()),
  fields: z.record(z.string(), z.string()),
});

@WireController('lazy-cron')
@UseGuards(DashboardGuard)
export class ApiController {
  constructor(
    private readonly admin: Admin,
    private readonly metrics: Metrics,
    private readonly responder: Responder,
  ) {}

  @Get('metrics')
  async scrape(@Req() request: AnyRequest, @Res() response: AnyResponse): Promise<void> {
    callerOf(request);
    const headers = { ...NO_SNIFFING, 'Content-Type': prometheusContentType };
    this.responder.send(response, HttpStatus.OK, await this.metrics.text(), headers);
  }

  @Get('api/openapi.json')
  describe(@Req() request: AnyRequest, @Res() response: AnyResponse): void {
    callerOf(request);
    this.responder.json(response, HttpStatus.OK, openApiDocument(this.admin.hasFleet), NO_SNIFFING);
  }

  /** An operation as the pages send it, answered with what to tell the operator. */
  @Post('form')
  async submit(@Req() request: AnyRequest, @Res() response: AnyResponse): Promise<void> {
    const caller = callerOf(request);
    const name = check('The operation', z.enum(OPERATION_NAMES), urlOf(request).searchParams.get('operation'));
    this.admin.authorise(caller, name);
    let input: unknown = await this.inputOf(name, request);
    if (!OPERATIONS[name].csv) {
      const { values, fields } = check('The form', formSchema, input);
      input = fromText(OPERATIONS[name], Object.entries(fields), values);
    }
    const result = await this.admin.perform(caller, name, input);
    this.responder.json(response, HttpStatus.OK, outcomeOf(name, result), NO_SNIFFING);
  }

  async serve(name: OperationName, request: AnyRequest, response: AnyResponse): Promise<void> {
    const caller = callerOf(request);
    // Before the body is read.
    this.admin.authorise(caller, name);
    const result: unknown = await this.admin.perform(caller, name, await this.inputOf(name, request));
    if (OPERATIONS[name].csv !== 'response')
      return this.responder.json(response, HttpStatus.OK, result ?? {}, NO_SNIFFING);
    this.responder.send(response, HttpStatus.OK, result as string, {
      ...NO_SNIFFING,
      'Content-Type': 'text/csv; charset=utf-8',
      'Content-Disposition': 'attachment; filename="installs.csv"',
    });
  }

  private async inputOf(name: OperationName, request: AnyRequest): Promise<unknown> {
    const operation = OPERATIONS[name];
    if (operation.method === 'GET') return fromText(operation, urlOf(request).searchParams);
    return operation.csv ? readUpload(request) : readJson(request, MOST_JSON_BYTES);
  }
}

for (const name of OPERATION_NAMES) {
  const { method, path } = OPERATIONS[name];
  addRoute(ApiController, name, (method === 'GET' ? Get : Post)(`api/${path}`), (self, request, response) =>
    self.serve(name, request, response),
  );
}
