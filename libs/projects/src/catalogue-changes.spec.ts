import { expect, test } from '@jest/globals';
import { changesTo } from './catalogue-changes.js';

const runner = { key: 'runner', ownerId: 'owner', clientId: 'box' };
const served = (id, source?) => ({ id, name: id, root: `/${id}`, allowPatch: true, worktree: source && { source } });
const row = (key, more = {}) => ({ key, localId: 'shop', root: '/shop', sourceKey: null, status: 'disabled', ...more });

test.each([
  ['comes back with it', [row('other', { root: '/other' }), row('shop', { retired: true })], [served('shop')]],
  ['is no longer served', [row('shop', { retired: true })], []],
])('a worktree is governed by a source that %s', (_, known, more) => {
  expect(changesTo(known, [served('tree', 'shop'), ...more], runner).added).toMatchObject([
    { localId: 'tree', sourceKey: 'shop', status: 'disabled' },
  ]);
});

test('worktrees are governed by a source that is new too, in whatever order they are listed', () => {
  const { added } = changesTo([], [served('twig', 'tree'), served('tree', 'shop'), served('shop')], runner);
  expect(added.map(({ localId, sourceKey }) => [localId, sourceKey])).toEqual([
    ['shop', null],
    ['tree', added[0].key],
    ['twig', added[0].key],
  ]);
});
