import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { DataSource, EntitySchema } from 'typeorm';
import { Database } from './database.js';
import { Lookups } from './lookups.js';

class Key {
  id: string;
  state: string;
}
const columns = { id: { type: 'text', primary: true }, state: { type: 'text' } } as const;

let source, lookups, database;
const stateOf = async (id) => (await lookups.one(Key, { id }))?.state;

beforeEach(async () => {
  const entities = [new EntitySchema({ name: 'Key', target: Key, columns })];
  source = await new DataSource({ type: 'sqlite', database: ':memory:', entities, synchronize: true }).initialize();
  lookups = new Lookups(source);
  database = new Database(source, lookups);
  await database.write((manager) => manager.insert(Key, { id: 'a', state: 'active' }));
});
afterEach(() => source.destroy());

test.each([
  ['an insert', (manager) => manager.insert(Key, { id: 'b', state: 'new' }), ['active', 'new']],
  ['an update', (manager) => manager.update(Key, { id: 'a' }, { state: 'revoked' }), ['revoked', undefined]],
  ['an upsert', (manager) => manager.upsert(Key, { id: 'a', state: 'revoked' }, ['id']), ['revoked', undefined]],
  ['a delete', (manager) => manager.delete(Key, { id: 'a' }), [undefined, undefined]],
  ['a delete of all', (manager) => manager.deleteAll(Key), [undefined, undefined]],
])('%s is seen as soon as it has been made', async (_, change, states) => {
  expect([await stateOf('a'), await stateOf('b')]).toEqual(['active', undefined]);
  await database.write(change);
  expect([await stateOf('a'), await stateOf('b')]).toEqual(states);
});

test('what was read during a transaction that failed is forgotten', async () => {
  const failing = database.transaction([], async (manager) => {
    await manager.update(Key, { id: 'a' }, { state: 'never' });
    expect(await stateOf('a')).toBe('never');
    throw new Error('Taken back');
  });
  await expect(failing).rejects.toThrow('Taken back');
  expect(await stateOf('a')).toBe('active');
});

test("one caller's changes to a row do not reach the next", async () => {
  Object.assign(await lookups.one(Key, { id: 'a' }), { state: 'mine' });
  expect(await stateOf('a')).toBe('active');
});

test('lookups that come together each get their own rows, and a NUL matches nothing', async () => {
  await database.write((manager) => manager.insert(Key, { id: 'b', state: '["a \\"list\\""]' }));
  const found = await Promise.all(
    [{ id: 'b' }, { id: 'a\0' }, { id: ['a', 'b'] }, { id: [] }, { id: 'a', state: 'other' }].map((where) =>
      lookups.all(Key, where),
    ),
  );
  expect(found.map((rows) => rows.map(({ state }) => state))).toEqual([
    ['["a \\"list\\""]'],
    [],
    ['active', '["a \\"list\\""]'],
    [],
    [],
  ]);
});

test('lookups that differ in one value share a subquery, and none gets the rows of another', async () => {
  const rows = [
    { id: 'b', state: 'active' },
    { id: 'c', state: 'revoked' },
  ];
  await database.write((manager) => manager.insert(Key, rows));
  const asked = [
    { state: 'active' },
    { state: 'revoked' },
    { state: 'none' },
    { id: 'a', state: 'revoked' },
    { id: 'c', state: 'revoked' },
    { id: 'c', state: 'active' },
  ];
  const query = jest.spyOn(source, 'query');
  const found = await Promise.all(asked.map((where) => lookups.all(Key, where)));
  expect(found.map((rows) => rows.map(({ id }) => id).join(''))).toEqual(['ab', 'c', '', '', 'c', '']);
  expect(query.mock.calls.map(([sql]) => sql.match(/FROM/g).length)).toEqual([3]);
});
