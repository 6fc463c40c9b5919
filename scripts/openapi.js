// Writes docs/openapi.json from the schemas that the head and the member use. Run it with `npm run openapi`.
import { writeFileSync } from 'node:fs';
import { z } from 'zod';
import * as messages from '../dist/src/protocol/messages.js';
import { CHECK_IN_PATH, ENROLL_PATH, NUDGE_PATH, REPORT_PATH } from '../dist/src/protocol/routes.js';

const SCHEMAS = {
  CheckIn: messages.checkInSchema,
  CheckInReply: messages.checkInReplySchema,
  Report: messages.reportSchema,
  ReportReply: messages.reportReplySchema,
  Enrollment: messages.enrollSchema,
  EnrollReply: messages.enrollReplySchema,
  Problem: messages.problemSchema,
};

const PROBLEMS = {
  400: 'The body is wrong. `detail` names the field.',
  401: 'The key or token is wrong, expired or revoked.',
  404: 'This install has no such order.',
  409: 'An install with this URL is enrolled already.',
  413: `The body is over ${messages.LIMITS.body} bytes.`,
  415: 'The body is not sent as application/json.',
  429: 'Too many requests. Wait for `Retry-After`.',
  503: 'The head cannot serve the request now. Try again later.',
};

function jsonSchema(schema) {
  const override = ({ jsonSchema }) => void (jsonSchema.format && delete jsonSchema.pattern);
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input', override });
  return rest;
}

const content = (name, type = 'application/json') => ({ [type]: { schema: { $ref: `#/components/schemas/${name}` } } });

function operation({ request, reply, status = 200, problems, ...rest }) {
  const refusals = [400, 401, 413, 415, 503, ...problems].map((code) => [
    code,
    { description: PROBLEMS[code], content: content('Problem', 'application/problem+json') },
  ]);
  return {
    post: {
      ...rest,
      requestBody: { required: true, content: content(request) },
      responses: { [status]: { description: 'Accepted.', content: content(reply) }, ...Object.fromEntries(refusals) },
    },
  };
}

const header = (name, description) => ({ name, in: 'header', required: true, description, schema: { type: 'string' } });

export const openApi = {
  openapi: '3.1.0',
  info: {
    title: 'The fleet protocol of nestjs-lazy-cron',
    version: '1',
    description: "Paths follow the head's global prefix. Unknown fields are ignored on both sides.",
  },
  paths: {
    [CHECK_IN_PATH]: operation({
      operationId: 'checkIn',
      summary: 'Tell the head what runs here, and get the licence and the open order.',
      security: [{ key: [] }, {}],
      request: 'CheckIn',
      reply: 'CheckInReply',
      problems: [429],
    }),
    [REPORT_PATH]: operation({
      operationId: 'report',
      summary: 'Pick an order up, keep it open, or give its outcome.',
      security: [{ key: [] }],
      request: 'Report',
      reply: 'ReportReply',
      problems: [404, 429],
    }),
    [ENROLL_PATH]: operation({
      operationId: 'enroll',
      summary: 'Trade an enrolment token for a key.',
      security: [],
      request: 'Enrollment',
      reply: 'EnrollReply',
      status: 201,
      problems: [409],
    }),
  },
  webhooks: {
    nudge: {
      post: {
        operationId: 'nudge',
        summary: `"Check in now", sent to the install's nudgeUrl (by default its url + ${NUDGE_PATH}).`,
        parameters: [
          header('webhook-id', 'Unique for each nudge.'),
          header('webhook-timestamp', "Unix seconds, by the head's clock."),
          header('webhook-signature', 'Standard Webhooks signatures, one for each live key, separated by spaces.'),
        ],
        requestBody: { required: true, content: { 'application/json': { schema: { const: {} } } } },
        responses: { '2XX': { description: 'The install will check in.' } },
      },
    },
  },
  components: {
    securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
    schemas: Object.fromEntries(Object.entries(SCHEMAS).map(([name, schema]) => [name, jsonSchema(schema)])),
  },
};

if (import.meta.main) writeFileSync('docs/openapi.json', JSON.stringify(openApi, undefined, 2));
