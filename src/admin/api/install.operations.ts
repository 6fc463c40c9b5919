import { z } from 'zod';
import { limitField } from '../../common/page.js';
import type { Fleet } from '../../fleet/fleet.service.js';
import { editSchema, enrollmentSchema, MOST_AT_ONCE } from '../../fleet/members/install.fields.js';
import { rotationSchema } from '../../fleet/members/members.service.js';
import { tokenSchema } from '../../fleet/members/tokens.service.js';
import { comparableVersionField } from '../../fleet/releases/releases.service.js';
import { filterSchema, installsQuerySchema } from '../../fleet/views/directory.store.js';
import type { InstallInfo } from '../../fleet/views/install.view.js';
import type { Caller } from '../auth/caller.js';
import { change, nothing, read } from './operation.js';

const one = z.strictObject({ id: z.guid() });
const latest = one.extend({ limit: limitField });
const upload = z.strictObject({ file: z.instanceof(Uint8Array) });

const selectionShape = {
  ids: z.array(z.guid()).min(1).max(MOST_AT_ONCE).optional(),
  filter: filterSchema
    // A script whose variable is unset must not select the whole fleet.
    .refine(({ search }) => search !== '', { error: 'search must not be empty' })
    .optional()
    .describe('In place of `ids`: every install that matches. `{}` is the whole fleet.'),
};
type Selection = z.input<z.ZodObject<typeof selectionShape>>;

function namesOneWay(given: object): boolean {
  const { ids, filter } = given as Selection;
  return (ids === undefined) !== (filter === undefined);
}

/** A change to the installs that are named, or that match a filter. It answers with their number. */
function bulk<Shape extends z.ZodRawShape>(
  path: string,
  summary: string,
  shape: Shape,
  act: (fleet: Fleet, ids: string[], input: z.input<z.ZodObject<Shape>>) => Promise<void>,
) {
  const input = z.strictObject({ ...selectionShape, ...shape }).refine(namesOneWay, {
    error: 'needs either ids or filter, and not both',
  });
  return change(`fleet/installs/${path}`, summary, input, async (given, { fleet }) => {
    const selection = given as Selection;
    const ids = selection.ids ?? (await fleet.installIds(selection.filter));
    if (ids.length > 0) await act(fleet, ids, given as z.input<z.ZodObject<Shape>>);
    return { installs: new Set(ids).size };
  });
}

/** The path of a nudge URL may hold a secret. */
function seenBy({ role }: Caller, install: InstallInfo): InstallInfo {
  return role === 'admin' || !install.nudgeUrl ? install : { ...install, nudgeUrl: new URL(install.nudgeUrl).origin };
}

export const INSTALL_OPERATIONS = {
  listInstalls: read(
    'fleet/installs',
    'Search, filter and sort installs',
    installsQuerySchema,
    async (query, { fleet, caller }) => {
      const page = await fleet.installs(query);
      return { ...page, items: page.items.map((install) => seenBy(caller, install)) };
    },
  ),
  getInstall: read('fleet/install', 'One install', one, async ({ id }, { fleet, caller }) =>
    seenBy(caller, await fleet.install(id)),
  ),
  explainInstall: read(
    'fleet/install/explanation',
    'Why an install is not updating or backing up',
    one,
    ({ id }, { fleet }) => fleet.explain(id),
  ),
  getInstallTimeline: read(
    'fleet/install/timeline',
    "An install's orders, alerts and audit entries",
    latest,
    ({ id, limit }, { fleet }) => fleet.timeline(id, { limit }),
  ),
  listProbes: read('fleet/install/probes', "An install's probes, newest first", latest, ({ id, limit }, { fleet }) =>
    fleet.probes(id, { limit }),
  ),
  listUnlicensed: read('fleet/unlicensed', 'Installs that have checked in with no key', nothing, (_, { fleet }) =>
    fleet.unlicensed(),
  ),
  listTokens: read('fleet/tokens', 'The enrolment tokens that can still be used', nothing, (_, { fleet }) =>
    fleet.tokens(),
  ),
  exportCsv: read(
    'fleet/installs/export',
    'Installs as CSV, without keys',
    filterSchema,
    (filter, { fleet }) => fleet.exportCsv(filter),
    {
      csv: 'response',
      role: 'admin',
    },
  ),

  enrollInstall: change(
    'fleet/installs/enroll',
    'Enrol an install; the answer has the only copy of its key',
    enrollmentSchema,
    (install, { fleet }) => fleet.enroll(install),
  ),
  previewCsv: change(
    'fleet/installs/preview',
    'Check a CSV file, and change nothing',
    upload,
    ({ file }, { fleet }) => fleet.previewCsv(file),
    { csv: 'request' },
  ),
  importCsv: change(
    'fleet/installs/import',
    'Enrol every row of a CSV file, or none; the answer has the only copy of each key',
    upload,
    ({ file }, { fleet }) => fleet.importCsv(file),
    { csv: 'request' },
  ),
  createToken: change(
    'fleet/tokens/create',
    'Make an enrolment token; the answer has its only copy',
    tokenSchema,
    (options, { fleet }) => fleet.createToken(options),
  ),
  revokeToken: change('fleet/tokens/revoke', 'Revoke an enrolment token', one, ({ id }, { fleet }) =>
    fleet.revokeToken(id),
  ),
  rotateKey: change(
    'fleet/install/rotate-key',
    'Give an install a new key; the answer has its only copy',
    one.extend(rotationSchema.shape),
    ({ id, overlap }, { fleet }) => fleet.rotateKey(id, { overlap }),
  ),
  acceptMove: change(
    'fleet/install/accept-move',
    'Accept the URL from which a flagged install last checked in',
    one,
    ({ id }, { fleet }) => fleet.acceptMove(id),
  ),
  freeSlot: change('fleet/install/free-slot', "Cancel an install's open order", one, ({ id }, { fleet }) =>
    fleet.freeSlot(id),
  ),

  editInstalls: bulk(
    'edit',
    'Change the settings that are given; null removes one',
    { changes: editSchema },
    (fleet, ids, { changes }) => fleet.edit(ids, changes),
  ),
  backUpInstalls: bulk('back-up', 'Put installs in line for a backup', {}, (fleet, ids) => fleet.backUpNow(ids)),
  retryInstalls: bulk('retry', 'Forget backoffs, skips and rollbacks', {}, (fleet, ids) => fleet.retry(ids)),
  skipVersion: bulk(
    'skip',
    'Never offer installs a version',
    { version: comparableVersionField },
    (fleet, ids, { version }) => fleet.skip(ids, version),
  ),
  suspendInstalls: bulk('suspend', 'Give installs no more orders', {}, (fleet, ids) => fleet.suspend(ids)),
  unsuspendInstalls: bulk('unsuspend', 'End a suspension', {}, (fleet, ids) => fleet.unsuspend(ids)),
  revokeInstalls: bulk('revoke', 'End the keys of installs at once', {}, (fleet, ids) => fleet.revoke(ids)),
  removeInstalls: bulk('remove', 'Delete installs, with their keys and orders', {}, (fleet, ids) => fleet.remove(ids)),
};
