import type { Action } from '@farhand/protocol';
import { posix } from 'node:path';
import { upwards } from '../source.js';
import { type Adapter, type Place, unsupported } from './adapter.js';
import { ADDITIVE, makeDefinition } from './make-definition.js';
import { MAKEFILES, Makefile } from './makefile.js';

/** For each action, the targets that stand for it, best first. */
const TARGETS: Record<Action, string[]> = {
  test: ['test', 'check', 'tests'],
  check: ['typecheck', 'type-check'],
  lint: ['lint'],
  format_check: ['format-check', 'check-format', 'fmt-check', 'check-fmt'],
};
const GENERATED = /generated (by automake|from Makefile\.in)|CMAKE generated file/i;
/** These could tell make to ignore errors, or only to print. */
const ENV = { MAKEFLAGS: '', GNUMAKEFLAGS: '', MAKEFILES: '' };

export const make: Adapter = {
  name: 'make',
  manifests: MAKEFILES,
  // No language is Make's own.
  sources: /(?!)/,
  shared: [],
  additive: ADDITIVE,

  async isPackage(place) {
    const { source, dir } = place;
    const makefile = await Makefile.of(place);
    if (!makefile || /(^|\/)(docs?|documentation)(\/|$)/.test(dir)) return false;
    if (GENERATED.test(makefile.texts.get(makefile.path) ?? '') || !(await targetFor(place, 'test'))) return false;
    // A Makefile that one above it runs may need that one's variables.
    for (const folder of upwards(dir).slice(1)) {
      if (!(await targetFor({ source, dir: folder }, 'test'))) continue;
      const text = [...((await Makefile.of({ source, dir: folder }))?.texts.values() ?? [])].join('\n');
      const named = text.split(/[\s/=]+/).includes(posix.basename(dir)) || text.includes('wildcard */');
      if (named && /\$[({]MAKE[)}]|\bmake\b|^include /m.test(text)) return false;
    }
    return true;
  },

  packageName: () => Promise.resolve(undefined),
  memberGlobs: () => Promise.resolve([]),
  has: async (place, action) => (await targetFor(place, action)) !== undefined,

  async definition(place, action) {
    const target = await targetFor(place, action);
    return target ? makeDefinition(place, target, action === 'test') : {};
  },

  async invocation(step) {
    const { action, filter } = step.request;
    if (filter !== undefined || step.targets.length > 0)
      throw unsupported('Make cannot select tests.', 'Leave out the filter and the files.');
    const target = await targetFor(step, action);
    if (!target) {
      throw unsupported(
        `${posix.join(step.dir, 'Makefile')} has no "${TARGETS[action][0] ?? ''}" target.`,
        'Add that target, or declare the check in .farhand/checks.toml.',
      );
    }
    const argv = ['make', '--always-make', '--keep-going', target];
    return { format: 'make', command: `make ${target}`, argv, env: ENV, merged: true };
  },
};

async function targetFor(place: Place, action: Action): Promise<string | undefined> {
  const makefile = await Makefile.of(place);
  return TARGETS[action].find((target) => makefile?.rulesFor(target).length);
}
