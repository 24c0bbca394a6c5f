import { expect } from '@jest/globals';
import { eventually } from './eventually.js';
import type { Visitor } from './visitor.js';

/** What a person does on a session's review page. Each act is on the latest revision. */
export function reviewing(person: Visitor, sessionId: string) {
  const base = `console/sessions/${sessionId}`;
  const review = () => person.api.ok(`GET ${base}/review`);
  const latest = async () => `${base}/revisions/${(await review()).revisions[0].number}`;
  const get = async (part = '') => person.api.ok(`GET ${await latest()}${part}`);
  const send = async (verb: string, body = {}, method = 'POST') =>
    person.api.send(`${method} ${await latest()}/${verb}`, body);
  const done = async (...request: Parameters<typeof send>) => expect((await send(...request)).text).toBe('');

  /** Includes every file but these. */
  const accept = async (...leftOut: string[]) => {
    const { files } = await get('/files');
    await done('accept', { left_out: leftOut.map((name) => files.findIndex(({ path }) => path === name)) });
  };
  const delivered = () =>
    eventually(async () => {
      const { delivery } = await get();
      expect(delivery.state).toMatch(/done|stopped/);
      return delivery;
    });
  return {
    ...{ base, review, get, send, done, accept, delivered },
    live: () => person.api.ok(`GET ${base}/live`),
    revise: () => person.api.ok(`POST ${base}/revisions`),
    deliver: (order = {}) => done('delivery', { branch: 'accepted', message: 'Do it', ...order }).then(delivered),
    goOn: (how: object) => done('delivery', how, 'PATCH').then(delivered),
    patch: async () => (await person.api.send(`GET ${await latest()}/patch`)).text,
  };
}
