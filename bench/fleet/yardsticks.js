// What the head is measured against, since it has no peer: the usual way to write it, and the least that could work.
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Body, Controller, Headers, HttpCode, Post, UnauthorizedException, ValidationPipe } from '@nestjs/common';
import { APP_PIPE } from '@nestjs/core';
import { IsObject, IsOptional, IsSemVer, IsUrl } from 'class-validator';
import pg from 'pg';
import { DataSource, EntitySchema } from 'typeorm';
import { request } from 'undici';
import { CHECK_IN, listen, messagesTo } from './head.js';

const keyHash = (key) => hash('sha256', key);

async function storeInstalls(query, installs) {
  for (const install of installs) install.key = randomBytes(32).toString('base64url');
  await query(`
    CREATE TABLE install (
      id serial PRIMARY KEY, "keyHash" text UNIQUE, url text, version text DEFAULT '1.0.0', facts jsonb,
      "seenAt" timestamptz, state text DEFAULT 'waiting'
    )`);
  await query('INSERT INTO install ("keyHash", url) SELECT * FROM unnest($1::text[], $2::text[])', [
    installs.map(({ key }) => keyHash(key)),
    installs.map(({ url }) => url),
  ]);
  await query('VACUUM ANALYZE');
}

/** A controller with a validated DTO, which finds the install through TypeORM and saves it. */
export async function startConventionalHead({ databaseUrl }, { installs }, { adapter }) {
  const text = { type: 'text' };
  const entity = new EntitySchema({
    name: 'install',
    columns: {
      id: { type: 'int', primary: true, generated: true },
      keyHash: text,
      url: text,
      version: text,
      facts: { type: 'jsonb', nullable: true },
      seenAt: { type: 'timestamptz', nullable: true },
    },
  });
  const source = await new DataSource({ type: 'postgres', url: databaseUrl, entities: [entity] }).initialize();
  await storeInstalls((...query) => source.query(...query), installs);
  const repository = source.getRepository(entity);

  class CheckIn {}
  IsSemVer()(CheckIn.prototype, 'version');
  IsUrl({ require_tld: false })(CheckIn.prototype, 'url');
  for (const decorate of [IsOptional(), IsObject()]) decorate(CheckIn.prototype, 'facts');

  class Checks {
    async check(body, authorization) {
      const install = await repository.findOne({ where: { keyHash: keyHash(authorization.slice(7)) } });
      if (!install) throw new UnauthorizedException();
      await repository.save(Object.assign(install, body, { seenAt: new Date() }));
      return { status: 'active', order: null };
    }
  }
  const { prototype } = Checks;
  Reflect.defineMetadata('design:paramtypes', [CheckIn, String], prototype, 'check');
  Body()(prototype, 'check', 0);
  Headers('authorization')(prototype, 'check', 1);
  Reflect.decorate(
    [Post(CHECK_IN), HttpCode(200)],
    prototype,
    'check',
    Object.getOwnPropertyDescriptor(prototype, 'check'),
  );
  Controller()(Checks);

  // Nest would look for these two beside itself, and they are installed here.
  const pipe = new ValidationPipe({
    whitelist: true,
    validatorPackage: await import('class-validator'),
    transformerPackage: await import('class-transformer'),
  });
  const app = await listen({ controllers: [Checks], providers: [{ provide: APP_PIPE, useValue: pipe }] }, adapter);
  return { origin: await app.getUrl() };
}

/** No framework, no checks: a report is one transaction, which ends an update and picks the next, and then one POST. */
export async function startBareHead({ databaseUrl }, { installs }) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  await storeInstalls((...query) => client.query(...query), installs);
  await client.query(`CREATE INDEX ON install (id) WHERE state = 'waiting'`);

  async function advance(key) {
    await client.query('BEGIN');
    await client.query(`UPDATE install SET state = 'done', version = '1.1.0' WHERE "keyHash" = $1`, [keyHash(key)]);
    const { rows } = await client.query(`
      UPDATE install SET state = 'updating'
      WHERE id = (SELECT min(id) FROM install WHERE state = 'waiting') RETURNING url`);
    await client.query('COMMIT');
    await (await request(rows[0].url, { method: 'POST', body: '{}' })).body.dump();
  }

  async function answer(incoming, response) {
    await json(incoming);
    if (incoming.url !== CHECK_IN) await advance(incoming.headers.authorization.slice(7));
    response.end('{"order":{"id":1}}');
  }
  const server = createServer((incoming, response) => void answer(incoming, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { ...messagesTo(`http://127.0.0.1:${server.address().port}`), publish: () => advance('') };
}
