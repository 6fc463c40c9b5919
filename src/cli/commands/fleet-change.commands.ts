import { readFile } from 'node:fs/promises';
import { InvalidInputError } from '../../common/errors.js';
import { errorMessage } from '../../common/text.js';
import { releaseName } from '../../fleet/releases/release.js';
import { type Command, EXIT } from '../command.js';
import { table } from '../format.js';
import { fleetCommand, PRODUCT_FLAG, textFlag } from './fleet-command.js';

const enroll = fleetCommand(
  {
    name: 'enroll',
    args: '<name> <url>',
    flags: {
      ...PRODUCT_FLAG,
      ring: { type: 'string', value: 'name', help: 'Default: the last ring' },
      server: { type: 'string', value: 'name', help: 'The machine that it shares with other installs' },
      'time-zone': { type: 'string', value: 'zone', help: 'The zone of its maintenance window' },
      window: { type: 'string', value: 'hours', help: 'When updates may start, such as "sat,sun 01:00-05:00"' },
      'license-expires': { type: 'string', value: 'day', help: 'Such as 2027-12-31' },
      tags: { type: 'string', value: 'a,b', help: 'Labels to find it by' },
      'nudge-url': { type: 'string', value: 'url', help: '"none" if the head cannot reach it' },
      'no-backups': { type: 'boolean', help: 'Give it no backup orders' },
      'no-auto-update': { type: 'boolean', help: 'Give it no update orders' },
    },
    summary: 'Enrol an install, and print its key.',
  },
  async (fleet, { args: [name, url], flags }) => {
    const data = await fleet.enroll({
      name: name!,
      url: url!,
      product: textFlag(flags.product),
      ring: textFlag(flags.ring),
      server: textFlag(flags.server),
      timeZone: textFlag(flags['time-zone']),
      maintenanceWindow: textFlag(flags.window),
      licenseExpiresAt: textFlag(flags['license-expires']),
      tags: textFlag(flags.tags)?.split(','),
      nudgeUrl: flags['nudge-url'] === 'none' ? null : textFlag(flags['nudge-url']),
      backups: !flags['no-backups'],
      autoUpdate: !flags['no-auto-update'],
    });
    return { data, text: `Id:  ${data.id}\nKey: ${data.key}\nThe key is not stored, and cannot be shown again.` };
  },
);

const importCsv = fleetCommand(
  {
    name: 'import',
    args: '<file>',
    flags: { preview: { type: 'boolean', help: 'Show what would be enrolled, and change nothing' } },
    summary: 'Enrol every row of a CSV file, or none, and print the keys as CSV.',
  },
  async (fleet, { args: [path], flags }) => {
    const file = await readFile(path!).catch((error: unknown) => {
      throw new InvalidInputError(`The file cannot be read: ${errorMessage(error)}`);
    });
    const data = await (flags.preview ? fleet.previewCsv(file) : fleet.importCsv(file));
    for (const column of data.ignoredColumns) console.error(`Ignored the column ${column}`);
    if (!('problems' in data)) {
      const { writeCsv } = await import('../../fleet/members/csv.js');
      const rows = data.installs.map(({ name, url, id, key }) => [name, url, id, key]);
      return {
        data,
        text: writeCsv([['name', 'url', 'id', 'key'], ...rows])
          .replaceAll('\r\n', '\n')
          .trimEnd(),
      };
    }
    const { installs, problems } = data;
    const lines = [
      table(
        ['row', 'name', 'url'],
        installs.map(({ row, name, url }) => [row, name, url]),
      ),
      ...problems.map(({ message }) => message),
      `${installs.length} good row(s), ${problems.length} bad. Nothing was changed.`,
    ];
    return { data, text: lines.join('\n'), exitCode: problems.length > 0 ? EXIT.failed : EXIT.ok };
  },
);

const exportCsv = fleetCommand(
  { name: 'export', summary: 'Print every install as CSV, without keys.' },
  async (fleet) => {
    const csv = await fleet.exportCsv();
    return { data: { csv }, text: csv.replace(/\n$/, '') };
  },
);

const publish = fleetCommand(
  {
    name: 'publish',
    args: '<version>',
    flags: {
      ...PRODUCT_FLAG,
      critical: { type: 'boolean', help: 'Go first, and skip bake times and maintenance windows' },
      required: { type: 'boolean', help: 'Older installs must pass through this version' },
      url: { type: 'string', value: 'url', help: 'Where members download it' },
      sha256: { type: 'string', value: 'hex', help: "The download's SHA-256" },
      notes: { type: 'string', value: 'text', help: 'What has changed' },
    },
    summary: 'Publish a release, and nudge the first installs.',
  },
  async (fleet, { args: [version], flags }) => {
    const data = await fleet.publishRelease({
      version: version!,
      product: textFlag(flags.product),
      critical: Boolean(flags.critical),
      required: Boolean(flags.required),
      url: textFlag(flags.url),
      sha256: textFlag(flags.sha256),
      notes: textFlag(flags.notes),
    });
    return { data, text: `Release ${releaseName(data)} is ${data.state}, in ring "${data.ring}".` };
  },
);

const STATE_CHANGES = {
  pause: 'Stop giving out a release. Updates that are running finish.',
  resume: 'Carry on with a release that is paused or halted.',
  recall: 'Withdraw a release for good.',
};

const stateChanges = (Object.keys(STATE_CHANGES) as (keyof typeof STATE_CHANGES)[]).map((name) =>
  fleetCommand(
    { name, args: '<version>', flags: PRODUCT_FLAG, summary: STATE_CHANGES[name] },
    async (fleet, { args, flags }) => {
      const release = { version: args[0]!, product: textFlag(flags.product) };
      await fleet[name](release);
      const data = await fleet.rollout(release);
      return { data, text: `Release ${releaseName(data)} is ${data.state}.` };
    },
  ),
);

export const FLEET_CHANGE_COMMANDS: Command[] = [enroll, importCsv, exportCsv, publish, ...stateChanges];
