import { DomainError, caseless, clip, describeIssues, oneLine, sha256Hex } from '@farhand/protocol';
import { readdir } from 'node:fs/promises';
import { z } from 'zod';
import { encodingOf } from '../../files/encoding.js';
import { ifMissing } from '../../files/file-errors.js';
import { withFile } from '../../files/open-file.js';
import type { Masks } from '../../masking/masks.js';
import { openingOf, parseSkillText } from './front-matter.js';

const MAX_BYTES = 64 * 1024;
const MAX_DESCRIPTION = 512;

const Line = z
  .string()
  .transform((text) => oneLine(text.normalize()))
  .pipe(z.string().min(1, 'is empty'));
const FrontMatter = z.object({ name: Line.pipe(z.string().max(96)), description: Line });

export interface Definition {
  name: string;
  description: string;
  revision: string;
}

interface Surroundings {
  /** A skill that gives no name takes this. An installed one cannot, since its folder is named by its digest. */
  folderName?: string;
  masks?: Masks;
}

/** SKILL.md as the folder spells it. Without one, the folder is not a skill. */
export async function definitionFileIn(folder: string): Promise<string | undefined> {
  const names = (await readdir(folder).catch(ifMissing)) ?? [];
  return names.sort().find((name) => name.toLowerCase() === 'skill.md');
}

export async function readDefinition(real: string, { folderName, masks }: Surroundings = {}): Promise<Definition> {
  const bytes = await withFile(real, 'SKILL.md', (file) => {
    if (file.stats.size > MAX_BYTES)
      throw invalidSkill(`is over ${MAX_BYTES / 1024} KiB`, 'Move detail to other files.');
    return file.readAll();
  });
  const encoding = encodingOf(bytes);
  if (!encoding) throw invalidSkill('holds NUL bytes', 'Save it as UTF-8.');
  const text = encoding.decode(encoding.unitsOf(bytes.subarray(encoding.bom.length)));
  const written = await parseSkillText(masks?.apply(text) ?? text);
  if (!written) throw invalidSkill('has front matter that never ends', 'Close it with a line of "---".');
  const parsed = FrontMatter.safeParse({
    name: written.name ?? folderName,
    description: written.description ?? openingOf(written.body),
  });
  if (!parsed.success)
    throw invalidSkill(
      `has faulty front matter (${describeIssues(parsed.error)})`,
      'Give name and description between two lines of "---".',
    );
  const { name, description } = parsed.data;
  if (`${name}${description}`.includes('\ufffd')) throw invalidSkill('is not UTF-8', 'Save it as UTF-8.');
  const revision = sha256Hex(bytes);
  return { name, description: clip(description, MAX_DESCRIPTION), revision };
}

export function sameName(one: string, other: string): boolean {
  return caseless(one) === caseless(other);
}

function invalidSkill(problem: string, next: string): DomainError {
  return new DomainError('invalid_skill', `SKILL.md ${problem}.`, next);
}
