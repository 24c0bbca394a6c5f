import { escapeRegex } from '@farhand/protocol';
import { posix } from 'node:path';
import { upwards } from '../source.js';
import { type Adapter, type Place, unsupported } from './adapter.js';

const WHOLE_MODULE = './...';
const MAX_FILES_SEARCHED = 300;
const ENV = { GOTOOLCHAIN: 'local', GOPROXY: 'off', GONOPROXY: 'none' };

// gofmt has no way to leave out the folders that the go command ignores.
const GOFMT =
  'find . ( -name vendor -o -name testdata -o -name node_modules ) -prune -o -name *.go -exec gofmt -l {} +'.split(' ');

export const go: Adapter = {
  name: 'go',
  manifests: ['go.mod', 'go.work'],
  sources: /\.go$/,
  stopsAtNested: true,
  shared: ['go.work', 'go.work.sum'],

  packageName: moduleName,

  async memberGlobs({ source, dir }) {
    const work = (await source.text(dir, 'go.work')) ?? '';
    return Array.from(
      work.matchAll(/^[ \t]*(?:use[ \t]+)?"?(\.[^\s"]{0,1000})"?[ \t]*(?:\/\/.*)?$/gm),
      ([, path = '']) => path,
    );
  },

  async has({ source, dir }, action) {
    if (!(await source.hasAny(dir, ['go.mod']))) return false;
    return action !== 'test' || (await source.pathsUnder(dir)).some((path) => path.endsWith('_test.go'));
  },

  // Every module can be vetted, whether or not its authors ever do.
  isChosen: (_, action) => Promise.resolve(action === 'test'),

  async dependencies(place) {
    const text = (await place.source.text(place.dir, 'go.mod')) ?? '';
    const required = text.matchAll(/^[ \t]*(?:require[ \t]+)?"?([^\s"(]{1,1000})"?[ \t]+v\d\S*[ \t]*(?:\/\/.*)?$/gm);
    const names = Array.from(required, ([, name = '']) => name);
    const unrequired = (await fellowModules(place)).filter((name) => !names.includes(name));
    return [...names, ...(await imported(place, unrequired))];
  },

  // No file in a module configures what `go test` or `go vet` runs.
  definition: () => Promise.resolve({}),

  async invocation({ source, dir, request: { action, filter, files }, targets }) {
    if (files) throw unsupported('Go cannot select tests by file.', 'Use scope.packages, such as ["./internal/..."].');
    if (!(await source.hasAny(dir, ['go.mod'])))
      throw unsupported(`${dir} has no go.mod.`, "Set cwd to a module's folder.");
    if (action === 'format_check') return { format: 'gofmt', command: 'gofmt -l .', argv: GOFMT };

    const odd = targets.find((pattern) => !/^(\.|\w)[^\s@]*$/.test(pattern) || pattern.split('/').includes('..'));
    if (odd)
      throw unsupported(`${JSON.stringify(odd)} is no package of this module.`, 'Give one such as ./internal/...');
    const packages = targets.length > 0 ? targets : [WHOLE_MODULE];
    const selection = { filter, targets: packages.includes(WHOLE_MODULE) ? [] : packages };
    const subcommand = action === 'test' ? 'test' : 'vet';
    const named = filter ? [`-run=${escapeRegex(filter)}`] : [];
    const argv = ['go', subcommand, ...(action === 'test' ? ['-json', ...named] : []), ...packages];
    return { format: 'go', command: `go ${subcommand} ${packages.join(' ')}`, argv, env: ENV, selection };
  },
};

async function moduleName({ source, dir }: Place): Promise<string | undefined> {
  return /^module\s+"?([^\s"]+)/m.exec((await source.text(dir, 'go.mod')) ?? '')?.[1];
}

/** The modules of one `go.work` can import each other without requiring it. */
async function fellowModules({ source, dir }: Place): Promise<string[]> {
  for (const folder of upwards(dir)) {
    const members = (await go.memberGlobs({ source, dir: folder })).map((path) => posix.join(folder, path));
    if (members.length === 0) continue;
    const others = members.map((path) => path.replace(/\/$/, '')).filter((path) => path !== dir);
    const names = await Promise.all(others.map((path) => moduleName({ source, dir: path })));
    return names.filter((name) => name !== undefined);
  }
  return [];
}

/** A module that is too large to search is taken to import them all. */
async function imported({ source, dir }: Place, modules: string[]): Promise<string[]> {
  if (modules.length === 0) return [];
  const files = (await source.pathsUnder(dir)).filter((path) => path.endsWith('.go'));
  if (files.length > MAX_FILES_SEARCHED) return modules;
  const texts = Object.values(await source.contents('.', files));
  return modules.filter((name) => texts.some((text) => text.includes(`"${name}"`) || text.includes(`"${name}/`)));
}
