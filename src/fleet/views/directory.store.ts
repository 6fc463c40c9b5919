import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { label } from '../../common/fields.js';
import { limitField } from '../../common/page.js';
import { Database } from '../../database/database.service.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { Conditions, cursorField } from '../listing.js';
import { INSTALL } from '../members/install.js';
import { ALERT_KINDS } from '../monitoring/alert.js';
import { DEFAULT_PRODUCT } from '../releases/release.js';
import { comparableVersionField } from '../releases/releases.service.js';
import { ringsOf } from '../releases/rings.policy.js';
import { versionKey } from '../releases/version.js';
import { scan } from '../scan.js';
import type { InstallRow } from './install.view.js';

const SORTS = {
  name: 'lower(name) COLLATE "C"',
  url: 'url_key',
  version: 'version_key',
  enrolledAt: 'seq',
  lastSeenAt: 'seen_at',
  lastBackupAt: 'last_backup_at',
  licenseExpiresAt: 'license_expires_at',
};

const word = label(200).trim().optional();

export const filterSchema = z.strictObject({
  /** Part of its name or URL, in any letter case, or its whole id. */
  search: z
    .string()
    .trim()
    .pipe(z.union([z.literal(''), label(200)]))
    .optional(),
  product: word,
  version: word,
  /** Only installs on a lower version than this. */
  below: comparableVersionField.optional(),
  ring: word,
  server: word,
  tag: word,
  status: z.enum(['active', 'suspended', 'revoked']).optional(),
  /** Only installs with an open alert: of this kind, or with `true` of any. */
  alert: z.union([z.literal(true), z.enum(ALERT_KINDS)]).optional(),
});

export const installsQuerySchema = filterSchema.extend({
  sort: z.enum(Object.keys(SORTS) as (keyof typeof SORTS)[]).default('name'),
  descending: z.boolean().default(false),
  /** The number of installs to skip, as the last page's `next` has it. */
  after: cursorField.default('0'),
  limit: limitField,
});

export type InstallFilter = z.input<typeof filterSchema>;
export type InstallsQuery = z.input<typeof installsQuerySchema>;

const ROWS = `
  SELECT ${INSTALL.select('i')}, seen_at AS "seenAt", facts, probed_at AS "probedAt", down_since AS "downSince", error,
    cert_expires_at AS "certificateExpiresAt",
    ARRAY(SELECT kind FROM $schema.fleet_alerts WHERE subject = i.id::text AND cleared_at IS NULL ORDER BY id) AS alerts
  FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (id, n)
  JOIN $schema.member_installs i USING (id)
  JOIN $schema.member_contacts contact ON contact.install_id = i.id
  LEFT JOIN $schema.member_health health ON health.install_id = i.id
  ORDER BY n`;

const OPEN_ALERTS = `SELECT subject::uuid FROM $schema.fleet_alerts WHERE cleared_at IS NULL AND length(subject) = 36`;

/** Finds installs. */
@Injectable()
export class DirectoryStore {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly database: Database,
  ) {}

  /** In the order of `ids`. */
  rows(ids: string[]): Promise<InstallRow[]> {
    return this.database.query(ROWS, [ids]);
  }

  async page(query: z.output<typeof installsQuerySchema>): Promise<{ ids: string[]; total: number }> {
    const { sort, descending, after, limit } = query;
    const where = this.conditions(query);
    const join = sort === 'lastSeenAt' ? 'JOIN $schema.member_contacts ON install_id = id' : '';
    const direction = descending ? 'DESC NULLS LAST' : 'ASC NULLS FIRST';
    const statement = `
      WITH found AS MATERIALIZED (SELECT id, seq, ${SORTS[sort]} AS rank FROM $schema.member_installs ${join} WHERE ${where.text})
      SELECT (SELECT count(*) FROM found) AS total,
        ARRAY(SELECT id::text FROM (SELECT id FROM found ORDER BY rank ${direction}, seq LIMIT ${limit} OFFSET ${Number(after)}) page) AS ids`;
    return (await scan<{ ids: string[]; total: number }>(this.database, statement, where.values))[0]!;
  }

  async ids(filter: z.output<typeof filterSchema>): Promise<string[]> {
    const where = this.conditions(filter);
    const statement = `SELECT coalesce(json_agg(id ORDER BY seq), '[]') AS ids FROM $schema.member_installs WHERE ${where.text}`;
    return (await scan<{ ids: string[] }>(this.database, statement, where.values))[0]!.ids;
  }

  private conditions({
    search,
    product,
    version,
    below,
    ring,
    server,
    tag,
    status,
    alert,
  }: z.output<typeof filterSchema>) {
    const where = new Conditions()
      .add('product = ?', product)
      .add('version = ?', version)
      .add('version_key < ?', below && versionKey(below))
      .add('server = ?', server?.toLowerCase())
      .add('? = ANY (tags)', tag)
      .add('status = ?', status)
      .when(alert === true, `id IN (${OPEN_ALERTS})`)
      .add(`id IN (${OPEN_ALERTS} AND kind = ?)`, alert === true ? undefined : alert);
    if (search && z.guid().safeParse(search).success) where.add('id = ?', search);
    else if (search)
      where.add('strpos(lower(name), lower(?)) > 0 OR strpos(url, lower(?)) > 0 OR strpos(url, ?) > 0', search);
    // The last ring also has the installs that name none.
    const names = ringsOf(this.options, product ?? DEFAULT_PRODUCT).map(({ name }) => name);
    if (ring === names.at(-1)) where.add('ring IS NULL OR ring <> ALL (?)', names.slice(0, -1));
    else where.add('ring = ?', ring);
    return where;
  }
}
