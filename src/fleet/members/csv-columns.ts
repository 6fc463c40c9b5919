import type { InstallInfo, PlanInfo } from '../views/install.view.js';

interface Column {
  /** Other headings that people give it, in lower case and without punctuation. */
  aliases?: string[];
  write(install: InstallInfo): string | null | undefined;
  /** Turns a cell that is not empty into what `enroll()` takes. Without it, the column is only exported. */
  read?(cell: string): unknown;
}

const asText = (cell: string) => cell;
const yesNo = (value: boolean) => (value ? 'yes' : 'no');
const plan = ({ backups }: InstallInfo): PlanInfo => (typeof backups === 'object' ? backups : {});

/** Anything else is left as it is, to be refused with its value shown. */
function asBoolean(cell: string): boolean | string {
  if (/^(y|yes|true|on|1|x)$/i.test(cell)) return true;
  return /^(n|no|false|off|0)$/i.test(cell) ? false : cell;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

/** Year first, or with the month's name. In any other form, day and month cannot be told apart. */
const DAY_FORMS = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?:[ T]00:00(?::00)?)?$/,
  /^(?<day>\d\d?)[- ](?<month>[a-z]{3,})\.?,?[- ](?<year>\d{4})$/i,
  /^(?<month>[a-z]{3,})\.? (?<day>\d\d?),? (?<year>\d{4})$/i,
];

function asDay(cell: string): string {
  const { year, month, day } = DAY_FORMS.map((form) => form.exec(cell)?.groups).find(Boolean) ?? {};
  const number = month && (Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1);
  return number ? `${year}-${String(number).padStart(2, '0')}-${day!.padStart(2, '0')}` : cell;
}

export const COLUMNS: Record<string, Column> = {
  id: { write: ({ id }) => id },
  name: { aliases: ['site', 'sitename', 'install', 'installname'], write: ({ name }) => name, read: asText },
  url: { aliases: ['siteurl', 'website', 'address'], write: ({ url }) => url, read: asText },
  nudgeUrl: {
    write: ({ nudgeUrl }) => nudgeUrl ?? 'none',
    read: (cell) => (/^(none|no|null)$/i.test(cell) ? null : cell),
  },
  product: { write: ({ product }) => product, read: asText },
  // With its v, since a spreadsheet would take 1.10 for the number 1.1.
  version: { write: ({ version }) => version?.replace(/^\d+\.\d+$/, 'v$&'), read: asText },
  pinnedVersion: {
    aliases: ['pin'],
    write: ({ pinnedVersion }) => pinnedVersion?.replace(/^\d+\.\d+$/, 'v$&'),
    read: asText,
  },
  ring: { write: ({ ring }) => ring, read: asText },
  server: { write: ({ server }) => server, read: asText },
  timeZone: { aliases: ['zone', 'tz'], write: ({ timeZone }) => timeZone, read: asText },
  maintenanceWindow: { aliases: ['window'], write: ({ maintenanceWindow }) => maintenanceWindow, read: asText },
  autoUpdate: { aliases: ['autoupdates'], write: ({ autoUpdate }) => yesNo(autoUpdate), read: asBoolean },
  probe: { write: ({ probe }) => yesNo(probe), read: asBoolean },
  backups: { aliases: ['backup'], write: ({ backups }) => yesNo(backups !== false), read: asBoolean },
  backupEvery: { write: (install) => plan(install).every, read: asText },
  backupWindow: { write: (install) => plan(install).window, read: asText },
  backupTimeZone: { write: (install) => plan(install).timeZone, read: asText },
  licenseExpiresAt: {
    aliases: ['licenceexpiresat', 'licenseexpires', 'licenceexpires', 'licenseexpiry', 'licenceexpiry'],
    write: ({ licenseExpiresAt }) => licenseExpiresAt?.toISOString(),
    read: asDay,
  },
  tags: {
    aliases: ['tag'],
    write: ({ tags }) => tags.join(', '),
    read: (cell) =>
      cell
        .split(/[,;|]/)
        .map((tag) => tag.trim())
        .filter(Boolean),
  },
  status: { write: ({ status }) => status, read: (cell) => cell.toLowerCase() },
  lastSeenAt: { write: ({ lastSeenAt }) => lastSeenAt?.toISOString() },
  lastBackupAt: { write: ({ lastBackupAt }) => lastBackupAt?.toISOString() },
};

const BY_HEADING = new Map(
  Object.entries(COLUMNS).flatMap(([field, { aliases = [] }]) =>
    [field.toLowerCase(), ...aliases].map((heading) => [heading, field]),
  ),
);

/** `Nudge URL`, `nudge_url` and `nudgeUrl` are one column. */
export function fieldOfHeading(heading: string): string | undefined {
  return BY_HEADING.get(heading.toLowerCase().replaceAll(/[^\p{L}\p{N}]/gu, ''));
}
