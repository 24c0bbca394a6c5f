import { MASK } from '../../masking/sighting.js';
import type { Project } from '../../projects/project.js';
import { searchRegex } from '../../search/pattern.js';
import { ripgrep } from '../../search/ripgrep.js';
import { searchScope } from '../../search/search-scope.js';
import { besideMasks } from './written-back.js';

const MAX_LINES = 100;
const MAX_LINE_LENGTH = 500;
const MAX_FILES = 200;
const PATIENCE_MS = 5000;

/** The files with a line that differs from one of these only where it has a mask. */
export async function filesWithLinesLike(project: Project, lines: string[]): Promise<string[]> {
  const patterns = lines
    .filter((line) => besideMasks(line) !== '' && line.length <= MAX_LINE_LENGTH && !/[\0\r]/.test(line))
    .slice(0, MAX_LINES)
    .map((line) => line.split(MASK).map((part) => part && searchRegex(part, true)))
    .map((parts) => `--regexp=^\\s*${parts.join('.+')}\\s*$`);
  if (patterns.length === 0) return [];
  const chunks: Buffer[] = [];
  const reader = { satisfied: false, write: (chunk: Buffer) => void chunks.push(chunk) };
  const scope = await searchScope(project, '.', false);
  await ripgrep(scope, ['--files-with-matches', ...patterns], reader, AbortSignal.timeout(PATIENCE_MS));
  const printed = Buffer.concat(chunks).toString().split('\0').slice(0, -1);
  return printed.slice(0, MAX_FILES).map((path) => path.slice('./'.length));
}
