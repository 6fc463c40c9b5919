import { z } from 'zod';
import { label } from '../../common/fields.js';
import { querySchema as auditQuery } from '../../fleet/audit.store.js';
import { runCapField } from '../../fleet/fleet.options.js';
import { querySchema as alertsQuery } from '../../fleet/monitoring/alert.store.js';
import { productField, refSchema, releaseSchema } from '../../fleet/releases/releases.service.js';
import { querySchema as ladderQuery } from '../../fleet/views/ladder.store.js';
import { change, nothing, read } from './operation.js';

const release = z.strictObject(refSchema.shape);

export const FLEET_OPERATIONS = {
  getOverview: read('fleet/overview', 'Versions, slots, backups and alerts across the fleet', nothing, (_, { fleet }) =>
    fleet.overview(),
  ),
  listReleases: read('fleet/releases', 'Releases, the last published first', nothing, (_, { fleet }) =>
    fleet.releases(),
  ),
  getRollout: read('fleet/rollout', "A release's progress by ring", release, (ref, { fleet }) => fleet.rollout(ref)),
  listRings: read(
    'fleet/rings',
    "A product's rings, in order",
    z.strictObject({ product: productField.optional() }),
    ({ product }, { fleet }) => Promise.resolve(fleet.rings(product)),
  ),
  listOrders: read('fleet/orders', 'Nudges and their outcomes, newest first', ladderQuery, (query, { fleet }) =>
    fleet.ladder(query),
  ),
  getBackupSlots: read('fleet/backup-slots', "How the next day's backups are spread", nothing, (_, { fleet }) =>
    fleet.backupSlots(),
  ),
  listAlerts: read('fleet/alerts', 'Alerts, newest first', alertsQuery, (query, { fleet }) => fleet.alerts(query)),
  listAudit: read('fleet/audit', 'What operators and the head did, newest first', auditQuery, (query, { fleet }) =>
    fleet.audit(query),
  ),

  publishRelease: change(
    'fleet/releases/publish',
    'Start a rollout; publishing the same release again changes nothing',
    releaseSchema,
    (input, { fleet }) => fleet.publishRelease(input),
  ),
  pauseRelease: change('fleet/releases/pause', 'Pause a rollout', release, (ref, { fleet }) => fleet.pause(ref)),
  resumeRelease: change('fleet/releases/resume', 'Resume a paused or halted rollout', release, (ref, { fleet }) =>
    fleet.resume(ref),
  ),
  recallRelease: change('fleet/releases/recall', 'Never offer a release again', release, (ref, { fleet }) =>
    fleet.recall(ref),
  ),
  promoteRelease: change(
    'fleet/releases/promote',
    'Open a release to a ring now',
    release.extend({ ring: label(100) }),
    ({ ring, ...ref }, { fleet }) => fleet.promote(ref, ring),
  ),
  setRunCap: change(
    'fleet/run-cap',
    'Set the number of slots; null returns to the option',
    z.strictObject({ runCap: runCapField.nullable() }),
    ({ runCap }, { fleet }) => fleet.setRunCap(runCap),
  ),
};
