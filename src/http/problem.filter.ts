import { STATUS_CODES } from 'node:http';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException, HttpStatus, Logger } from '@nestjs/common';
import { ConflictError, InvalidInputError, NotFoundError } from '../common/errors.js';
import { errorMessage, oneLine } from '../common/text.js';
import { Responder } from './responder.service.js';

/** A refusal that needs headers, such as `Retry-After`. */
export class HttpProblem extends HttpException {
  constructor(
    status: number,
    detail: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(detail, status);
  }
}

/** The status for an error whose message is meant for the caller. */
export function statusOf(error: unknown): number | undefined {
  if (error instanceof HttpException) return error.getStatus();
  if (error instanceof InvalidInputError) return HttpStatus.BAD_REQUEST;
  if (error instanceof NotFoundError) return HttpStatus.NOT_FOUND;
  if (error instanceof ConflictError) return HttpStatus.CONFLICT;
  return undefined;
}

/** An outage fails every request alike, so each kind of failure is logged at most once in this many milliseconds. */
const LOG_PAUSE = 10_000;

/** Answers errors as RFC 9457 problem details. Scoped to our controllers, it comes before the app's own filters. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  private readonly logger = new Logger('LazyCron');
  private logged = { message: '', at: 0 };

  constructor(private readonly responder: Responder) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const known = statusOf(error);
    if (!known) this.log(oneLine(errorMessage(error)));
    const status = known ?? HttpStatus.SERVICE_UNAVAILABLE;
    const detail = known
      ? errorMessage(error)
      : "The request could not be served. Try again; the server's log has the cause.";
    this.responder.json(
      host.switchToHttp().getResponse(),
      status,
      { type: 'about:blank', title: STATUS_CODES[status], status, detail },
      { 'Content-Type': 'application/problem+json', ...(error instanceof HttpProblem && error.headers) },
    );
  }

  private log(message: string): void {
    if (message === this.logged.message && Date.now() - this.logged.at < LOG_PAUSE) return;
    this.logged = { message, at: Date.now() };
    this.logger.error(`A request failed: ${message}`);
  }
}
