import { beforeAll, expect, test } from '@jest/globals';
import { Caller } from '../../support/caller.js';
import { greetTogether } from '../../support/fake-runners.js';
import { startServer } from '../../support/product.js';

let server;

beforeAll(async () => {
  server = await startServer();
});

// The order in which SQLite returns a batch of rows depends on how many there are.
test.each([3, 5, 12])('%d runners that greet at the same moment each serve their own owner', async (size) => {
  const names = Array.from({ length: size }, (_, at) => `crowd-${size}-${at}`);
  const callers = names.map((name) => new Caller(server.url, `the-key-of-the-owner-of-${name}`));
  for (let connection = 1; connection <= 2; connection++) {
    const hangUp = await greetTogether(callers, names);
    const listed = await Promise.all(callers.map((owner) => owner.ok('list_projects')));
    expect(listed.map(({ projects }) => projects.map(({ id }) => id))).toEqual(
      names.map((name) => [`agent:${name}:${name}`]),
    );
    hangUp();
  }
});
