import addFormats from 'ajv-formats';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { startBusyHead } from '../dashboard/scene.js';
import { apiAt } from '../dashboard/support.js';

test('every read of a busy head answers as the document says; if not, `npm run openapi` renews it', async () => {
  const { url, members } = await startBusyHead();
  const api = apiAt(url);
  // The document leaves room for later fields. Here, one that it does not list is a fault.
  const { paths, components } = JSON.parse((await api('api/openapi.json')).text, (_, value) =>
    value?.type === 'object' && value.properties ? { additionalProperties: false, ...value } : value,
  );
  const ajv = addFormats(new Ajv2020({ strict: false }));
  const given = { name: 'tenant:sync', id: members[0].id, version: '1.5.0' };
  const faultsOf = (schema, value) => (ajv.validate({ ...schema, components }, value) ? [] : ajv.errors);

  for (const [path, { get }] of Object.entries<any>(paths)) {
    const schema = get?.responses[200].content['application/json']?.schema;
    if (!schema) continue;
    const query = get.parameters.filter(({ required }) => required).map(({ name }) => `${name}=${given[name]}`);
    const { status, json } = await api(`api${path}?${query.join('&')}`);
    expect({ path, status, faults: faultsOf(schema, json) }).toEqual({ path, status: 200, faults: [] });
    expect(faultsOf(schema, 'something else')).not.toEqual([]);
  }
  const { schema } = paths['/fleet/releases/publish'].post.responses[200].content['application/json'];
  expect(faultsOf(schema, (await api('api/fleet/releases/publish', { version: '1.6.0' })).json)).toEqual([]);
});
