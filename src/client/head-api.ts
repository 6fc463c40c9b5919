import type { z } from 'zod';
import { SECOND } from '../common/duration.js';
import { oneLine, storableText } from '../common/text.js';
import { type Reply, request } from '../outbound/request.js';
import { checkInReplySchema, enrollReplySchema, problemSchema, reportReplySchema } from '../protocol/messages.js';
import type { CheckIn, Enrollment, Report } from '../protocol/messages.js';
import { CHECK_IN_PATH, ENROLL_PATH, REPORT_PATH, urlBelow } from '../protocol/routes.js';

/** The head's address answered, but not with what was asked for. */
export class HeadError extends Error {
  override readonly name = 'HeadError';

  constructor(
    message: string,
    /** The status, if the head itself refused, as opposed to a proxy or another app at its address. */
    readonly refusal: number | undefined,
    /** Milliseconds that it asked to be left alone for. */
    readonly retryAfter: number,
  ) {
    super(message);
  }
}

/** The three calls of the protocol. */
export class HeadApi {
  constructor(
    private readonly headUrl: string,
    public key: string | undefined,
  ) {}

  checkIn(body: CheckIn, signal: AbortSignal) {
    return this.post(CHECK_IN_PATH, body, checkInReplySchema, signal);
  }

  report(body: Report, signal?: AbortSignal) {
    return this.post(REPORT_PATH, body, reportReplySchema, signal);
  }

  enroll(body: Enrollment, signal: AbortSignal) {
    return this.post(ENROLL_PATH, body, enrollReplySchema, signal);
  }

  private async post<Answer>(path: string, body: object, schema: z.ZodType<Answer>, signal?: AbortSignal) {
    const reply = await request(urlBelow(this.headUrl, path), {
      headers: { 'content-type': 'application/json', ...(this.key && { authorization: `Bearer ${this.key}` }) },
      body: JSON.stringify(body),
      signal,
    });
    const answer = reply.ok ? parse(schema, reply) : undefined;
    if (answer) return answer;
    const problem = parse(problemSchema, reply);
    const why = problem
      ? `: ${storableText(oneLine(problem.detail), 500)}`
      : ", which is no answer of a fleet head. If this lasts, check headUrl's scheme, host and global prefix.";
    const retryAfter = Number(reply.headers['retry-after']) * SECOND || 0;
    throw new HeadError(`${new URL(this.headUrl).host} answered ${reply.status}${why}`, problem?.status, retryAfter);
  }
}

function parse<Answer>(schema: z.ZodType<Answer>, { text }: Reply): Answer | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
