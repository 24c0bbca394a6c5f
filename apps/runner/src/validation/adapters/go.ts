import { escapeRegex } from '@farhand/protocol';
import { type Adapter, unsupported } from './adapter.js';

const WHOLE_MODULE = './...';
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

  packageName: async ({ source, dir }) => /^module\s+"?([^\s"]+)/m.exec((await source.text(dir, 'go.mod')) ?? '')?.[1],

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
