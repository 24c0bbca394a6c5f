// Joins the compiled command and the libraries that it starts with into a few files. Node takes longer to find and
// open some 3,000 modules than to run them. `node dist/apps/cli/src/main.js` is the same program, unbundled.
import { build } from 'esbuild';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeLicences } from '../../scripts/write-licences.mjs';

const dist = join(import.meta.dirname, '../../dist');
const outdir = join(dist, 'bundle');

/** These are also loaded by name at run time and must exist only once, or are needed only by some servers. */
const UNBUNDLED = ['reflect-metadata', 'typeorm', '@nats-io/transport-node', 'oidc-provider'];
/** Nest mentions these, and loads them only for features that Farhand does not use. */
const ABSENT = [
  '@fastify/multipart',
  '@fastify/static',
  '@fastify/view',
  '@nestjs/microservices',
  '@nestjs/platform-express',
  '@nestjs/platform-socket.io',
];

/** They cost the start nothing, and a bundled `import()` of CommonJS would lose its named exports. */
const lazyPackagesStayOut = {
  name: 'lazy-packages-stay-out',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[^.]/ }, ({ kind, importer }) =>
      kind === 'dynamic-import' && importer.startsWith(dist) ? { external: true } : undefined,
    ),
};

const { outputFiles, metafile } = await build({
  write: false,
  metafile: true,
  absWorkingDir: dist,
  // The second lets a module that is loaded first, as in the tests, reach the invoker that the command will use.
  entryPoints: { farhand: 'apps/cli/src/main.js', tooling: 'libs/tooling/src/index.js' },
  outdir,
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  external: [...UNBUNDLED, ...ABSENT],
  plugins: [lazyPackagesStayOut],
  // Migrations are recorded under the names of their classes.
  keepNames: true,
  // Chunks may run in any order, so each brings what decorators and CommonJS libraries expect to find.
  banner: {
    js: `import 'reflect-metadata'; import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);`,
  },
});

// keepNames also names each closure every time that one is made, which adds 6% to a call. Only classes need it.
const NAMING = 'var __name = (target, value) => ';
await rm(outdir, { recursive: true, force: true });
await mkdir(outdir);
for (const { path, text } of outputFiles)
  await writeFile(path, text.replace(NAMING, `${NAMING}!target.prototype ? target : `), { mode: 0o755 });

// Every check starts the driver, and would spend longer opening its modules than Node takes to start.
await build({
  absWorkingDir: dist,
  entryPoints: ['apps/runner/src/validation/driver/main.js'],
  outdir: join(outdir, 'driver'),
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  packages: 'external',
});
await writeLicences({ absWorkingDir: dist, outdir }, [metafile]);
