import { DomainError } from '@farhand/protocol';
import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, readdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileError, ifMissing } from '../../files/file-errors.js';
import { withFile } from '../../files/open-file.js';
import { SecretsPolicy } from '../../projects/secrets-policy.js';
import { type Definition, definitionFileIn, readDefinition, sameName } from './definition.js';
import { filesOf } from './skill-files.js';

const MAX_FILES = 512;
const MAX_BYTES = 32 * 1024 * 1024;

export const PACKAGE_REVISION = /^[0-9a-f]{64}$/;

interface PackedFile {
  path: string;
  bytes: Buffer;
  isProgram: boolean;
}

interface InstalledSkill extends Definition {
  packageRevision: string;
}

/** The skills that `farhand skill add` installed: each a read-only copy, in a folder named by its digest. */
export class SkillStore {
  constructor(readonly dir: string) {}

  /** A package that is damaged is listed under its folder's name, by which it can be removed. */
  async list(): Promise<InstalledSkill[]> {
    const names = ((await readdir(this.dir).catch(ifMissing)) ?? []).filter((name) => PACKAGE_REVISION.test(name));
    const skills = names.map(async (packageRevision) => ({
      packageRevision,
      ...(await definitionIn(join(this.dir, packageRevision)).catch(() => ({
        name: packageRevision,
        description: 'Damaged.',
        revision: '',
      }))),
    }));
    return (await Promise.all(skills)).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** Takes the place of an installed skill of the same name. Files that hold credentials are left out. */
  async add(source: string): Promise<InstalledSkill & { leftOut: string[] }> {
    try {
      const root = await realpath(source);
      const secrets = new SecretsPolicy(root, { hide: [], allow: [] }, []);
      await definitionIn(root);
      const all = await pack(root);
      const installed = await this.install(all.filter(({ path }) => !secrets.hides(path)));
      return { ...installed, leftOut: all.map(({ path }) => path).filter((path) => secrets.hides(path)) };
    } catch (error) {
      const refusal = fileError(error, source);
      throw refusal.kind === 'not_found' ? new DomainError('not_found', refusal.message, 'Check the path.') : refusal;
    }
  }

  /** Whether there was one. */
  async remove(name: string, except?: string): Promise<boolean> {
    const named = (await this.list()).filter((skill) => sameName(skill.name, name));
    for (const { packageRevision } of named)
      if (packageRevision !== except) await rm(join(this.dir, packageRevision), { recursive: true });
    return named.length > 0;
  }

  private async install(files: PackedFile[]): Promise<InstalledSkill> {
    await mkdir(this.dir, { recursive: true });
    const staged = await mkdtemp(join(this.dir, '.adding-'));
    try {
      for (const { path, bytes, isProgram } of files) {
        await mkdir(dirname(join(staged, path)), { recursive: true });
        await writeFile(join(staged, path), bytes, { mode: isProgram ? 0o555 : 0o444 });
      }
      const [definition, packageRevision] = [await definitionIn(staged), await packageRevisionOf(staged)];
      const place = join(this.dir, packageRevision);
      if ((await packageRevisionOf(place).catch(() => undefined)) !== packageRevision) {
        await rm(place, { recursive: true, force: true });
        await rename(staged, place);
      }
      await this.remove(definition.name, packageRevision);
      return { ...definition, packageRevision };
    } finally {
      await rm(staged, { recursive: true, force: true });
    }
  }
}

/** Of the files as they are now. */
export async function packageRevisionOf(root: string): Promise<string> {
  const hash = createHash('sha256');
  for (const { path, bytes, isProgram } of await pack(root))
    hash.update(JSON.stringify([path, isProgram, bytes.length])).update(bytes);
  return hash.digest('hex');
}

async function definitionIn(root: string): Promise<Definition> {
  const file = await definitionFileIn(root);
  if (!file) throw new DomainError('invalid_skill', `${root} holds no SKILL.md.`, "Name one skill's folder.");
  return readDefinition(await realpath(join(root, file)));
}

async function pack(root: string): Promise<PackedFile[]> {
  const tooLarge = (limit: string): DomainError =>
    new DomainError('too_large', `The skill has over ${limit}.`, 'Name its parent in [skills] roots instead.');
  const entries = await filesOf(root, MAX_FILES + 1);
  if (entries.length > MAX_FILES) throw tooLarge(`${MAX_FILES} files`);
  let room = MAX_BYTES;
  const files: PackedFile[] = [];
  for (const { path, isRegular } of entries) {
    if (!isRegular)
      throw new DomainError('invalid_skill', `${path} is a link or a special file.`, 'Put a copy in its place.');
    await withFile(join(root, path), path, async (file) => {
      if ((room -= Number(file.stats.size)) < 0) throw tooLarge(`${MAX_BYTES / 1024 / 1024} MiB`);
      files.push({ path, bytes: await file.readAll(), isProgram: (file.stats.mode & 0o100n) !== 0n });
    });
  }
  return files;
}
