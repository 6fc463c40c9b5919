import type { INestApplicationContext } from '@nestjs/common';
import { ConflictError, NotFoundError } from '../../common/errors.js';
import type { Fleet } from '../../fleet/fleet.service.js';
import type { Command, Invocation, Report } from '../command.js';

export const PRODUCT_FLAG = {
  product: { type: 'string', value: 'name', help: 'For a head with several products' },
} as const;

/** A command of the `fleet` group. */
export function fleetCommand(
  command: Omit<Command, 'run'>,
  run: (fleet: Fleet, invocation: Invocation) => Promise<Report>,
): Command {
  return {
    ...command,
    name: `fleet ${command.name}`,
    run: async (invocation) => run(await fleetOf(invocation.app), invocation),
  };
}

/** Loaded only here, so that the command which cron runs every minute does not pay for it. */
async function fleetOf(app: INestApplicationContext): Promise<Fleet> {
  const { Fleet } = await import('../../fleet/fleet.service.js');
  try {
    return app.get(Fleet);
  } catch {
    throw new ConflictError(
      'This app is not a fleet head: it does not import FleetModule.forRoot(), or has head: false.',
    );
  }
}

/** The id of the install that has this id, name or URL. */
export async function findInstall(fleet: Fleet, given: string): Promise<string> {
  const search = given.trim().replace(/\/$/, '');
  const { items } = await fleet.installs({ search, limit: 1000 });
  const exact = items.filter(({ id, name, url }) =>
    [id, name, url].some((text) => text.toLowerCase() === search.toLowerCase()),
  );
  if (exact.length === 1) return exact[0]!.id;
  const near = (exact.length > 0 ? exact : items).slice(0, 5).map(({ id, name }) => `\n  ${id}  ${name}`);
  const problem = exact.length > 0 ? `${exact.length} installs are called` : 'No install has the id, name or URL';
  throw new NotFoundError(`${problem} "${given}".${near.length > 0 ? ` Use one of these ids:${near.join('')}` : ''}`);
}

export const textFlag = (value: Invocation['flags'][string]) => (value === undefined ? undefined : String(value));
