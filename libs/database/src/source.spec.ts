import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { EntitySchema } from 'typeorm';
import { connect } from './migrate.js';

const Account = new EntitySchema({
  name: 'Account',
  columns: { key: { type: 'text', primary: true }, owner: { type: 'text' }, uses: { type: 'integer', default: 0 } },
});
const outOfOrder = () => ['c', 'a', 'b'].map((key, uses) => ({ key, owner: `owner of ${key}`, uses }));

let source;

beforeEach(async () => {
  source = await connect({ type: 'sqlite', database: ':memory:', entities: [Account], synchronize: true });
});
afterEach(() => source.destroy());

test.each([
  ['an insert', (rows) => source.manager.insert(Account, rows)],
  ['an upsert', (rows) => source.manager.upsert(Account, rows, ['key'])],
  ['a transaction', (rows) => source.transaction((manager) => manager.upsert(Account, rows, ['key']))],
])('after %s of several rows, each object still has its own key', async (_, write) => {
  const rows = outOfOrder();
  await write(rows);
  expect(rows).toEqual(outOfOrder());
  expect(await source.manager.find(Account, { order: { uses: 'ASC' } })).toEqual(outOfOrder());
});
