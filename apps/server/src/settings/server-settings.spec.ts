import { expect, test } from '@jest/globals';
import { homedir } from 'node:os';
import { readSettings } from './server-settings.js';

const REPLICA = {
  DATABASE_URL: 'postgres://farhand@db/farhand',
  PUBLIC_URL: 'https://farhand.example.com',
  TOKEN: 'a-token-that-is-long-enough-to-be-one',
};
const read = (settings) => readSettings((name) => ({ ...REPLICA, ...settings })[name]);

test.each([
  ['NATS_URL', 'nats://user:hunter2,x@bus:4222', 'percent-encoded'],
  ['NATS_URL', 'nats://user:hunter2%zz@bus:4222', 'percent-encoded'],
  ['DATABASE_URL', 'postgres://user:hunter2%zz@db/farhand', 'percent-encoded'],
  ['DATABASE_URL', 'postgres://user:123#hunter2@db/farhand', 'percent-encoded'],
  ['DATABASE_URL', 'mysql://user:hunter2@host/db', 'an address such as postgres://'],
  ['SESSION_RETENTION_DAYS', 'a week', 'an integer'],
  ['METRICS_TOKEN', REPLICA.TOKEN, 'differ from FARHAND_TOKEN'],
  ['TOKEN', 'hunter2 and enough other words for a token', 'ASCII, with no space'],
  ['METRICS_TOKEN', 'hunter2-é-and-enough-other-words-for-one', 'ASCII, with no space'],
  ['ALLOWED_HOSTS', 'https://farhand.example.com', 'names such as'],
])('%s=%s, which could never work, is refused by name and not repeated', (name, value, remedy) => {
  expect(() => read({ [name]: value })).toThrow(new RegExp(`^(?!.*hunter2)FARHAND_${name} must .*${remedy}`));
});

test('a replica is told each setting that it lacks', () => {
  expect(() => readSettings((name) => ({ NATS_URL: 'nats://bus:4222' })[name])).toThrow(
    'FARHAND_DATABASE_URL must be set with FARHAND_NATS_URL; FARHAND_PUBLIC_URL must be set with FARHAND_NATS_URL; FARHAND_TOKEN must',
  );
});

test('what does work is taken', () => {
  const urls = { DATABASE_URL: 'postgres://user:a,b%25@db/farhand', NATS_URL: 'nats://user:a%2Cb@one, nats://two' };
  expect(read({ ...urls, ALLOWED_HOSTS: 'Box.lan:8080, [::1]', WORKFLOWS_DIR: '~/flows' })).toMatchObject({
    ...urls,
    ALLOWED_HOSTS: ['box.lan:8080', '[::1]'],
    WORKFLOWS_DIR: `${homedir()}/flows`,
  });
});
