import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { check } from '../common/check.js';
import { InvalidInputError } from '../common/errors.js';
import { errorMessage, oneLine } from '../common/text.js';
import { licenseSchema, orderSchema, reportSchema } from '../protocol/messages.js';
import type { ClientLogger } from './client.options.js';

const workSchema = z.object({
  order: orderSchema,
  runner: z.string(),
  previousVersion: z.string(),
  log: z.string(),
  rollingBack: z.boolean().optional(),
  /** The process that is working on it, and the time on this machine by which that will have written again. */
  owner: z.object({ host: z.string(), pid: z.int().min(1), until: z.number() }),
});

const stateSchema = z.object({
  /** From enrolling with a token. */
  key: z.string().optional(),
  /** The key that it is enrolling with, until the head has answered. */
  proposedKey: z.string().optional(),
  /** Only a copy of the last answer, so a fault in it must not cost the rest. */
  license: licenseSchema.optional().catch(undefined),
  /** An order that has begun and not ended. */
  work: workSchema.optional(),
  /** An outcome that the head has not acknowledged. */
  report: reportSchema.optional(),
});

export type Work = z.output<typeof workSchema>;
export type State = z.output<typeof stateSchema>;

/** What a member must remember over a restart. Replicas may share the file, so each change starts from what it holds. */
export class StateFile {
  /** Changes that could not be written. This process goes on by them. */
  private unsaved: State = {};

  constructor(
    readonly path: string,
    private readonly logger: ClientLogger,
  ) {}

  read(): State {
    return { ...this.load(), ...this.unsaved };
  }

  /** Synchronous, because the next thing that a handler does may be to end the process. */
  write(changes: State): void {
    Object.assign(this.unsaved, changes);
    const temporary = `${this.path}.${process.pid}.tmp`;
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      writeFileSync(temporary, `${JSON.stringify(this.read(), undefined, 2)}\n`, { mode: 0o600, flush: true });
      renameSync(temporary, this.path);
    } catch (error) {
      throw new Error(`stateFile cannot be written: ${errorMessage(error)}`, { cause: error });
    }
    this.unsaved = {};
  }

  /** For what is worth doing even if it cannot be remembered. */
  tryWrite(changes: State): void {
    try {
      this.write(changes);
    } catch (error) {
      this.logger.warn(errorMessage(error));
    }
  }

  private load(): State {
    let text: string;
    try {
      text = new TextDecoder().decode(readFileSync(this.path));
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code!)) return {};
      throw new InvalidInputError(`stateFile ${this.path} cannot be read: ${errorMessage(error)}`);
    }
    try {
      return text.trim() ? check('its content is wrong', stateSchema, JSON.parse(text)) : {};
    } catch (error) {
      // A syntax error quotes the text, which may hold the key.
      const why = error instanceof SyntaxError ? 'it is not JSON in UTF-8' : oneLine(errorMessage(error));
      const aside = `${this.path}.damaged-${Date.now()}`;
      renameSync(this.path, aside);
      this.logger.warn(`stateFile cannot be used, because ${why}. It was moved to ${aside}.`);
      return {};
    }
  }
}
