import { readFile, readdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)(?!.*\.[cm]?js$)/i;

/** A bundle is a copy of the packages in it, and their licences ask that each copy carry their notices. */
export async function writeLicences({ absWorkingDir, outdir }, metafiles) {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((path) => PACKAGE_FOLDER.exec(path) ?? []));
  const notices = await Promise.all([...folders].map((folder) => noticeOf(resolve(absWorkingDir, folder))));
  await writeFile(join(outdir, 'LICENCES.txt'), [...new Set(notices)].sort().join(`\n\n${'='.repeat(80)}\n\n`));
}

async function noticeOf(folder) {
  const read = async (name) => (await readFile(join(folder, name), 'utf8')).trim();
  const { name, version, license = 'no licence named' } = JSON.parse(await read('package.json'));
  const files = (await readdir(folder, { withFileTypes: true })).filter(
    (entry) => entry.isFile() && LICENCE_FILE.test(entry.name),
  );
  const texts = await Promise.all(files.map((file) => read(file.name)));
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}
