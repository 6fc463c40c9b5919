import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import type { Observable } from 'rxjs';
import { type AnyResponse, rawResponse } from '../http/exchange.js';
import { Gate } from './gate.service.js';

/** The gate as an interceptor: with `gate: false`, put it on the controllers whose traffic should tick. */
@Injectable()
export class LazyCronInterceptor implements NestInterceptor {
  constructor(private readonly gate: Gate) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    if (context.getType() === 'http') this.gate.watch(rawResponse(context.switchToHttp().getResponse<AnyResponse>()));
    return next.handle();
  }
}
