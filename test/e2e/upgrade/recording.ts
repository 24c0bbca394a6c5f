// A recording is what one release left on disk, as text that Git keeps whole:
//
//   database.sql   a dump of the server's database
//   backup.jsonl   what `farhand backup` wrote, unzipped
//   files.yaml     the home folder: projects, runner.toml, and the data folders of the runner and the server
//   kept.json      what its users kept, such as tokens and ids, and where and when it was made
//
// A copy differs from it only in where it is: the home folder's path, the folders named after a path, and ports.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { parse } from 'yaml';
import { databaseOf } from '../../support/database.js';
import { queryPostgres } from '../../support/servers.mjs';

export const RECORDINGS = fileURLToPath(new URL('../../fixtures/upgrade', import.meta.url));

export interface Entry {
  /** In octal. A link has none. */
  mode?: string;
  modified: string;
  /** A folder has none of these three. */
  text?: string;
  base64?: string;
  link?: string;
}

interface Place {
  home: string;
  servicesUrl: string;
}

/** A log's offsets count its bytes, and it only tells what a command once printed. */
const JOB_LOG = /\/jobs\/runs\/[^/]+\/logs\//;

/** The runner keeps a project's snapshots and undo logs in a folder that is named after the project's root. */
const stateFolderOf = (root: string) => `projects/${createHash('sha256').update(root).digest('hex').slice(0, 16)}`;

/** The recording of a format on the kind of database that the tests are running on. */
export function recordingOf(format: string) {
  const dir = join(RECORDINGS, format, process.env.TEST_POSTGRES ? 'postgres' : 'sqlite');
  const read = (name: string) => fs.readFileSync(join(dir, name), 'utf8');
  const { place, endedAt, ...kept } = JSON.parse(read('kept.json'));
  const entries: Record<string, Entry> = parse(read('files.yaml'));

  const movedTo = (target: Place) => {
    const moves = new Map(Object.keys(place).map((name) => [place[name], target[name]]));
    for (const name in entries)
      moves.set(stateFolderOf(join(place.home, name)), stateFolderOf(join(target.home, name)));
    const places = new RegExp(`${place.home}|${place.servicesUrl}|projects/[\\da-f]{16}`, 'g');
    return (text: string) => text.replace(places, (found) => moves.get(found) ?? found);
  };

  return {
    kept,
    endedAt: Date.parse(endedAt),

    copyFilesTo: (target: Place) => writeEntries(target.home, entries, movedTo(target)),
    loadDatabase: (target: Place, data: string) => loadDump(data, movedTo(target)(read('database.sql'))),
    backupFor: (target: Place) => gzipSync(movedTo(target)(read('backup.jsonl'))),
  };
}

function writeEntries(home: string, entries: Record<string, Entry>, move: (text: string) => string) {
  const placed = Object.entries(entries).map(([name, entry]) => ({ ...entry, name, path: join(home, move(name)) }));
  for (const { name, path, text, base64, link } of placed) {
    if (link !== undefined) fs.symlinkSync(move(link), path);
    else if (text !== undefined) fs.writeFileSync(path, JOB_LOG.test(name) ? text : move(text));
    else if (base64 !== undefined) fs.writeFileSync(path, base64, 'base64');
    else fs.mkdirSync(path);
  }
  for (const { path, mode, modified } of placed) {
    if (mode) fs.chmodSync(path, mode);
    fs.lutimesSync(path, new Date(modified), new Date(modified));
  }
}

async function loadDump(data: string, sql: string) {
  const url = await databaseOf(data);
  if (url) return queryPostgres(url, sql);
  const { default: sqlite3 } = await import('sqlite3');
  const database = new sqlite3.Database(join(data, 'farhand.sqlite'));
  await promisify(database.exec).call(database, sql);
  await promisify(database.close).call(database);
}
