import type { Project } from '../projects/project.js';
import { ripgrep } from '../search/ripgrep.js';
import { searchScope } from '../search/search-scope.js';
import type { Language } from './languages/language.js';

/** The language's files, ignored and secret ones aside, that hold a name: as a word, or anywhere in any letter case. */
export async function filesMentioning(
  project: Project,
  { languageIds }: Language,
  names: string[],
  match: 'word' | 'part',
  signal: AbortSignal,
): Promise<string[]> {
  const flags = [
    '--files-with-matches',
    '--fixed-strings',
    match === 'word' ? '--word-regexp' : '--ignore-case',
    ...Object.keys(languageIds).map((extension) => `--type-add=source:*${extension}`),
    '--type=source',
    ...names.map((name) => `--regexp=${name}`),
  ];
  const chunks: Buffer[] = [];
  const reader = { satisfied: false, write: (chunk: Buffer): void => void chunks.push(chunk) };
  await ripgrep(await searchScope(project, '.', false), flags, reader, signal);
  signal.throwIfAborted();
  const printed = Buffer.concat(chunks).toString().split('\0').slice(0, -1);
  return printed
    .map((path) => path.slice('./'.length))
    .filter((path) => !project.secrets.hides(path))
    .sort();
}
