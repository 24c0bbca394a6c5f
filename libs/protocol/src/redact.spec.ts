import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { damaged, seeded, withoutHanging } from '../../../test/support/fuzz.js';
import { redact } from './redact.js';

const value = 'x'.repeat(24);

test.each([
  [`curl -H "Authorization: Bearer ${value}" host`, 'curl -H "Authorization: Bearer [redacted]" host'],
  ['DB_PASSWORD=abc npm start', 'DB_PASSWORD=[redacted] npm start'],
  ['{"api_key": "a b"}', '{"api_key": [redacted]}'],
  ['git clone https://user:abc@example.com/x', 'git clone https://user:[redacted]@example.com/x'],
  ['deploy --token abc --fast', 'deploy --token [redacted] --fast'],
  [`use wc_pat_${value} or ghp_${value}`, 'use [redacted] or [redacted]'],
  ['-----BEGIN RSA PRIVATE KEY-----\nabc', '[redacted]'],
])('masks %j', (text, masked) => {
  expect(redact(text)).toBe(masked);
});

test.each([
  'fix the token parser in src/tokens/lexer.ts',
  `wc_sess_${value}`,
  `wc_agent_task_${value}`,
  'https://example.com:8080/a@b',
])('leaves %j', (text) => {
  expect(redact(text)).toBe(text);
});

const OPENINGS = ['token="', "secret: '", '--key ', 'Bearer ', '://a:', 'sk-', '-----BEGIN PRIVATE KEY-----'];

test('no text around a token keeps it from being masked', () => {
  const around = damaged(OPENINGS, ...OPENINGS, '@');
  const property = fc.property(around, around, (before, after) => {
    expect(redact(`${before} ghp_${value} ${after}`)).not.toContain(value);
  });
  fc.assert(property, seeded(300));
});

test.each(OPENINGS)('a megabyte of %j does not hold it', (opening) => {
  expect(withoutHanging(() => redact(`${opening.repeat(2 ** 20 / opening.length)} ghp_${value}`))).not.toContain(value);
});
