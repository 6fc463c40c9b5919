import { z } from 'zod';
import type { Fleet } from '../../fleet/fleet.service.js';
import type { Caller, Role } from '../auth/caller.js';
import type { SchedulerAdmin } from './scheduler-admin.service.js';

/** What an operation works with. */
export interface Services {
  scheduler: SchedulerAdmin;
  /** Acts in the caller's name. */
  fleet: Fleet;
  caller: Caller;
}

/** One thing that an operator can do. The JSON API, its OpenAPI document and the pages are all made from these. */
export interface Operation<Input = never, Result = unknown> {
  /** A `GET` takes its input from the query, and a `POST` from a JSON body. */
  method: 'GET' | 'POST';
  /** Under `/lazy-cron/api/`. Names and ids are never part of it, so any name is safe through any router. */
  path: string;
  summary: string;
  role: Role;
  input: z.ZodType;
  /** The request's body is a CSV file, which the handler gets as `file`; or the result is one. */
  csv?: 'request' | 'response';
  /** It gets the input as it was sent, once that has passed `input`. */
  run(input: Input, services: Services): Promise<Result>;
}

const define =
  (method: Operation['method'], role: Role) =>
  <Schema extends z.ZodType, Result>(
    path: string,
    summary: string,
    input: Schema,
    run: (input: z.input<Schema>, services: Services) => Promise<Result>,
    traits?: Partial<Pick<Operation, 'csv' | 'role'>>,
  ): Operation<z.input<Schema>, Result> => ({ method, path, summary, role, input, run, ...traits });

/** The input of an operation that takes none. */
export const nothing = z.strictObject({});

export const read = define('GET', 'viewer');
export const change = define('POST', 'admin');

export function needsFleet({ path }: Operation): boolean {
  return path.startsWith('fleet/');
}
