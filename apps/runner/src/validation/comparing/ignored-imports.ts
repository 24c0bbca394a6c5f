import { statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { upwards } from '../source.js';
import type { ChangedText } from './roles.js';

const QUOTED = /["'`]([\w@.][\w@./+-]{1,200})["'`]/g;
const MODULE = /^\s*(?:from \.*([\w.]*) import \(?\s*(\w*)|import ([\w.]+)|(?:pub )?mod (\w+);)/gm;
const ENDINGS = ['', '.js', '.ts', '.json', '.mjs', '.cjs', '.py', '.rs', '/index.js', '/__init__.py'];
const MAX_NAMES = 2000;

/** The files and installed packages that changed code has begun to name, and that are on disk but not in the source. */
export function findIgnoredImports(
  root: string,
  changes: ChangedText[],
  isSource: (path: string) => boolean,
): string[] {
  const isOnDisk = (path: string): boolean => {
    try {
      return !path.startsWith('../') && statSync(join(root, path)).isFile();
    } catch {
      return false;
    }
  };
  const named = changes.flatMap(({ path, before = '', after = '' }) => {
    const known = new Set(namesIn(before));
    return [...new Set(namesIn(after))]
      .filter((name) => !known.has(name))
      .map((name) => ({ name, dir: posix.dirname(path) }));
  });
  const found = named.slice(0, MAX_NAMES).flatMap(({ name, dir }) => {
    const files = [dir, '.', 'src'].flatMap((from) => ENDINGS.map((ending) => posix.join(from, name + ending)));
    if (files.some(isSource)) return [];
    const [installed] = /^(@[^/]+\/)?\w[^/]*/.exec(name) ?? [];
    const packages = installed ? upwards(dir).map((folder) => posix.join(folder, 'node_modules', installed)) : [];
    return (
      files.find(isOnDisk) ??
      packages.find((folder) => ['package.json', 'index.js'].some((file) => isOnDisk(`${folder}/${file}`))) ??
      []
    );
  });
  return [...new Set(found)];
}

function namesIn(text: string): string[] {
  const modules = [...text.matchAll(MODULE)].flatMap(([, from, member, plain, rust]) =>
    from === undefined ? (plain ?? rust ?? []) : [from, `${from}.${member ?? ''}`.replace(/^\./, '')],
  );
  return [
    ...Array.from(text.matchAll(QUOTED), ([, name = '']) => name),
    ...modules.filter(Boolean).map((name) => name.replaceAll('.', '/')),
  ];
}
