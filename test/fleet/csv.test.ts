import { expect, test } from 'vitest';
import { readCsv } from '../../src/fleet/members/csv.js';
import { startHead } from './support.js';

const CLEAN =
  'name,url,autoUpdate,tags,licenseExpiresAt\nCafé,https://cafe.example,no,"eu, gold",2028-01-02\nshop,https://shop.example,yes,,\n';

test.each([
  ['a byte order mark and CR LF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  [
    'semicolons, a title, blank rows and other spellings',
    'Our sites, 2027;;;;\n;;;;\n NAME ;Url;Auto update;Tags;Licence expires\n\nCafé;https://cafe.example;FALSE;eu, gold;2028/1/2\n;;;;\nshop; https://shop.example ;TRUE;;\n',
  ],
  ['the day before the name of the month', CLEAN.replace('2028-01-02', '2-Jan-2028')],
  ['the day after it', CLEAN.replace('2028-01-02', '"January 2, 2028"')],
  ['UTF-16 with tabs', Buffer.from(`\uFEFF${CLEAN.replaceAll(/,(?! )/g, '\t')}`, 'utf16le')],
])('a file with %s reads as the clean one does', (_, file) => {
  expect(readCsv(file).rows.map(({ values }) => values)).toEqual([
    {
      name: 'Café',
      url: 'https://cafe.example',
      autoUpdate: false,
      tags: ['eu', 'gold'],
      licenseExpiresAt: '2028-01-02',
    },
    { name: 'shop', url: 'https://shop.example', autoUpdate: true },
  ]);
});

test('a preview names each bad row, and an import with one enrols nothing', async () => {
  const head = await startHead();
  await head.fleet.enroll({ name: 'old', url: 'https://old.example', nudgeUrl: null });
  const rows = [
    'Sites',
    'name,url,licenseExpiresAt,rign',
    'good,https://a.example',
    'twin,https://WWW.a.example/',
    'taken,https://old.example',
    ',https://b.example',
    'vague,https://c.example,01/02/2028',
    'Café,https://d.example',
    'Smith, Jones,https://e.example,,x',
  ];
  const file = Buffer.from(rows.join('\n'), 'latin1');

  const { installs, problems, ignoredColumns } = await head.fleet.previewCsv(file);

  expect([installs, ignoredColumns]).toEqual([
    [{ row: 3, name: 'good', url: 'https://a.example' }],
    ['"rign". Did you mean "ring"?'],
  ]);
  expect(problems.map(({ message }) => message)).toEqual([
    'Row 4: https://www.a.example is already the URL of "good"',
    'Row 5: https://old.example is already the URL of "old"',
    'Row 6: name is required',
    expect.stringMatching(/^Row 7: licenseExpiresAt must be .*'2027-12-31'.*got '01\/02\/2028'/),
    expect.stringMatching(/^Row 8: .*save the file as "CSV UTF-8"/),
    expect.stringMatching(/^Row 9: it has more cells than the header/),
  ]);
  await expect(head.fleet.importCsv(file)).rejects.toThrow('Nothing was imported, because of 6 wrong rows.\nRow 4:');
  await expect(head.fleet.importCsv('site;link\na;b')).rejects.toThrow(
    'no header row with the columns "name" and "url"',
  );
  expect((await head.fleet.installs()).total).toBe(1);
});

test('F19: an export keeps formulas as text, and imports again with every setting', async () => {
  const head = await startHead({ fleet: { rings: [{ name: 'canary' }, { name: 'rest' }] } });
  const [, plain] = await head.fleet.enrollMany([
    {
      name: '=cmd("x"), <script>',
      url: `${head.site.url}/a`,
      nudgeUrl: null,
      version: '1.10.0',
      ring: 'canary',
      server: 'web1',
      timeZone: 'Asia/Tokyo',
      maintenanceWindow: 'sat,sun 22:00-06:00',
      backups: { every: '7d', window: '01:00-02:00', timeZone: '+05:30' },
      autoUpdate: false,
      pinnedVersion: '2.0.0',
      licenseExpiresAt: '2028-01-02',
      tags: ['@eu', 'gold'],
    },
    { name: 'plain', url: `${head.site.url}/b`, backups: false },
  ]);
  await head.fleet.suspend(plain.id);
  const settings = async () =>
    (await head.fleet.installs()).items.map((install) => ({ ...install, id: 0, nextBackupAt: 0 }));
  const [before, csv] = [await settings(), await head.fleet.exportCsv()];
  expect(csv).toContain(`,"'=cmd(""x""), <script>",`);

  await head.fleet.remove(await head.fleet.installIds());
  const { installs, ignoredColumns } = await head.fleet.importCsv(csv);

  expect([await settings(), ignoredColumns]).toEqual([before, []]);
  expect(
    (await head.send('membership/check', installs[0].key, { version: '1.10.0', url: installs[0].url })).status,
  ).toBe(200);
});
