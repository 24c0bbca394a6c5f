// Bundles the console, and each MCP App as one page, since a host loads nothing else for it.
import { build } from 'esbuild';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeLicences } from '../../scripts/write-licences.mjs';

const outdir = join(import.meta.dirname, '../../dist/web');
const common = {
  absWorkingDir: import.meta.dirname,
  outdir,
  bundle: true,
  metafile: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
};

await mkdir(outdir, { recursive: true });
const consoleBuild = await build({
  ...common,
  entryPoints: [
    { in: 'src/console/main.tsx', out: 'console' },
    { in: 'src/console/console.css', out: 'console' },
    { in: 'src/console/icon.svg', out: 'icon' },
  ],
  loader: { '.svg': 'copy' },
});

const metafiles = [consoleBuild.metafile];
for (const name of ['work-result', 'workbench']) {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: [`src/${name}/main.tsx`, 'src/host/app.css'],
    write: false,
  });
  const [script, style] = ['.js', '.css'].map((type) => outputFiles.find(({ path }) => path.endsWith(type)).text);
  // Inside a script, "<!--" changes how HTML finds its end. esbuild escapes only "</script".
  const page = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>Farhand</title><style>${style}</style><body><script type="module">${script.replaceAll('<!--', '<\\x21--')}</script></body></html>`;
  await writeFile(join(outdir, `${name}.html`), page);
  metafiles.push(metafile);
}
await writeLicences(common, metafiles);
