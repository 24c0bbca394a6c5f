import { expect, it } from '@jest/globals';
import { DomainError } from '@farhand/protocol';
import { Mutex } from 'async-mutex';
import fc from 'fast-check';
import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Project } from '../../../apps/runner/src/projects/project.js';
import { SecretsPolicy } from '../../../apps/runner/src/projects/secrets-policy.js';
import { folder, writeFiles } from '../../support/folders.js';
import { empty } from './workbench.js';

const base = folder();
const root = join(base, 'root');
const secrets = new SecretsPolicy(root, { hide: [], allow: [] }, []);
const project = new Project({ id: 'p', path: root, allow_patch: true }, root, folder(), secrets, () => new Mutex());

const LINKS = ['l', 'm', 'é', 'd/l', 'd/m', '../root-twin/l'];
const pathOf = (...parts: string[]) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 4 }).map((chosen) => chosen.join('/'));
const target = fc
  .tuple(
    fc.constantFrom('', '', '../', `${base}/`, `${root}/`),
    pathOf('..', '.', 'd', 'f', 'l', 'm', 'new', 'root', 'root-twin', '.env', '.git'),
  )
  .map((parts) => parts.join(''));
const asked = pathOf('l', 'l', 'm', 'm', 'd', 'd', 'f', 'new', 'e\u0301', '.', '..', '');

/** The part of a path that exists must lie in the root with no link in it, or a write there could go anywhere. */
function expectConfined(path: string) {
  let existing = path;
  while (!existsSync(existing)) {
    if (existsSync(dirname(existing)) && lstatSync(dirname(existing)).isDirectory()) {
      expect(lstatSync(existing, { throwIfNoEntry: false })).toBeUndefined();
    }
    existing = dirname(existing);
  }
  expect(realpathSync(existing)).toBe(existing);
  expect(`${existing}/`.startsWith(`${root}/`)).toBe(true);
}

function refusal(error: unknown) {
  if (!(error instanceof DomainError)) throw error;
  return undefined;
}

it('lets no path reach outside the root or a secret, whatever links there are', async () => {
  const outcomes = { throughLinks: 0, refused: 0 };
  const targets = fc.array(target, { minLength: LINKS.length, maxLength: LINKS.length });
  const property = fc.asyncProperty(
    targets,
    fc.array(asked, { minLength: 20, maxLength: 20 }),
    async (links, paths) => {
      empty(base);
      writeFiles(base, { f: 'hidden', 'root-twin/f': 'hidden', 'root/.env': 'hidden', 'root/.git/f': 'hidden' });
      writeFiles(root, { f: 'open', 'd/f': 'open' });
      mkdirSync(join(base, 'd'));
      for (const [at, name] of LINKS.entries()) symlinkSync(links[at], join(root, name));

      for (const path of paths) {
        const resolved = await project.resolve(path).catch(refusal);
        if (!resolved) outcomes.refused++;
        else {
          if (resolved.realPath !== resolved.path) outcomes.throughLinks++;
          expectConfined(resolved.real);
          if (resolved.exists && lstatSync(resolved.real).isFile())
            expect(readFileSync(resolved.real, 'utf8')).toBe('open');
        }
        const entry = await project.resolveEntry(path).catch(refusal);
        if (entry) expectConfined(dirname(entry));
      }
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 200 });
  expect(Math.min(outcomes.throughLinks, outcomes.refused)).toBeGreaterThan(200);
});
