import { expect, test } from '@jest/globals';
import { Sweep } from './sweep.js';

test.each([
  ['expire', ['expire', 'afterExpiry']],
  ['beforeExpiry', []],
])("a domain's fault in %s is reported, and the others do %j", async (stage, expected) => {
  const done = [];
  const faulty = { [stage]: () => Promise.reject(new Error('Stuck')) };
  const sound = { expire: async () => done.push('expire'), afterExpiry: async () => done.push('afterExpiry') };
  await expect(new Sweep({}, [faulty, sound], undefined, undefined, { hasBegun: false }).run()).rejects.toThrow(
    'Stuck',
  );
  expect(done).toEqual(expected);
});
