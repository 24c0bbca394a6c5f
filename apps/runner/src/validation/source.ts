import { DomainError } from '@farhand/protocol';
import { Semaphore } from 'async-mutex';
import { readFile, readdir, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { parse } from 'smol-toml';
import type { Project } from '../projects/project.js';
import type { SnapshotStore } from '../snapshots/snapshot-store.js';
import { manifestText } from './driver/plan.js';
import { tomlFault, yamlFault } from '../syntax/data.js';
import type { Fault } from '../syntax/fault.js';
import { isJson, jsonFault } from '../syntax/json.js';

const MAX_MANIFEST_BYTES = 2 * 1024 * 1024;
const MAX_WALKED_FILES = 200_000;
const NOT_WALKED = /^(\..*|node_modules|target|venv|__pycache__|site-packages)$/;

/** A project's files as they are on disk or in a snapshot. Adapters read either in the same way. */
export abstract class Source {
  private readonly answers = new Map<string, Promise<unknown>>();

  protected abstract bytes(path: string): Promise<Uint8Array | undefined>;
  protected abstract list(): Promise<string[]>;

  /** Works something out once. The same questions come up for every changed file. */
  once<Answer>(question: string, work: () => Promise<Answer>): Promise<Answer> {
    const answer = (this.answers.get(question) as Promise<Answer> | undefined) ?? work();
    this.answers.set(question, answer);
    return answer;
  }

  /** Without its BOM, and with `\n` for line endings. */
  text(...segments: string[]): Promise<string | undefined> {
    const path = posix.join(...segments);
    return this.once(`text ${path}`, async () => {
      const bytes = await this.bytes(path);
      return bytes && manifestText(bytes);
    });
  }

  /** A manifest that is absent or malformed reads as empty. `fault` tells the two apart. */
  manifest<Shape extends object>(dir: string, name: string): Promise<Partial<Shape>> {
    return this.once(`manifest ${dir}/${name}`, async () => {
      const text = (await this.text(dir, name)) ?? '';
      try {
        return {
          ...((name.endsWith('.toml') ? parse(text, { integersAsBigInt: 'asNeeded' }) : JSON.parse(text)) as Shape),
        };
      } catch {
        return {};
      }
    });
  }

  /** Why a JSON, TOML or YAML manifest cannot be read, as "path, line N: cause.". Nothing if it is absent. */
  fault(dir: string, name: string): Promise<string | undefined> {
    return this.once(`fault ${dir}/${name}`, async () => {
      const text = await this.text(dir, name);
      const fault = text === undefined ? undefined : await manifestFault(name, text);
      return fault && `${posix.join(dir, name)}, line ${fault.line}: ${fault.cause}.`;
    });
  }

  async hasAny(dir: string, names: readonly string[]): Promise<boolean> {
    const texts = await Promise.all(names.map((name) => this.text(dir, name)));
    return texts.some((text) => text !== undefined);
  }

  /** The text of each of these files that exists, by its path from the root. */
  async contents(dir: string, names: readonly string[]): Promise<Record<string, string>> {
    const files = await Promise.all(names.map(async (name) => [posix.join(dir, name), await this.text(dir, name)]));
    return Object.fromEntries(files.filter(([, text]) => text !== undefined)) as Record<string, string>;
  }

  /** The text of the files of these names in a folder and all below it, by their paths from the root. */
  async contentsUnder(dir: string, names: readonly string[]): Promise<Record<string, string>> {
    const paths = (await this.pathsUnder(dir)).filter((path) => names.includes(posix.basename(path)));
    return this.contents('.', paths);
  }

  pathsUnder(dir: string): Promise<string[]> {
    return this.once(`paths ${dir}`, async () =>
      dir === '.' ? this.list() : (await this.pathsUnder('.')).filter((path) => path.startsWith(`${dir}/`)),
    );
  }
}

async function manifestFault(name: string, text: string): Promise<Fault | undefined> {
  if (name.endsWith('.toml')) return tomlFault(text);
  if (/\.ya?ml$/.test(name)) return yamlFault(text);
  if (!name.endsWith('.json')) return undefined;
  // One that is too large to read also comes as no text.
  if (text === '') return { line: 1, cause: `The file is empty, or over ${MAX_MANIFEST_BYTES / 1024 / 1024} MiB` };
  if (!isJson(text)) return jsonFault(text, { lenient: false });
  return text.trimStart().startsWith('{') ? undefined : { line: 1, cause: 'Expected an object' };
}

export class SnapshotSource extends Source {
  private readonly reads = new Semaphore(4);

  constructor(
    private readonly store: SnapshotStore,
    private readonly project: Project,
    private readonly tree: string,
  ) {
    super();
  }

  protected async bytes(path: string): Promise<Uint8Array | undefined> {
    // Adapters ask for many files that are not there, and each read costs a Git process.
    const present = await this.once('present', async () => new Set(await this.pathsUnder('.')));
    return present.has(path)
      ? this.reads.runExclusive(() => this.store.read(this.project, this.tree, path))
      : undefined;
  }

  protected list(): Promise<string[]> {
    return this.store.paths(this.project, this.tree);
  }
}

export class WorkingSource extends Source {
  constructor(private readonly project: Project) {
    super();
  }

  protected async bytes(path: string): Promise<Uint8Array | undefined> {
    const file = await this.project.resolve(path).catch((error: unknown) => {
      if (error instanceof DomainError) return undefined;
      throw error;
    });
    const stats = file?.exists ? await stat(file.real) : undefined;
    if (!file || !stats?.isFile()) return undefined;
    return stats.size > MAX_MANIFEST_BYTES ? new Uint8Array() : readFile(file.real);
  }

  protected async list(): Promise<string[]> {
    const paths: string[] = [];
    const folders = ['.'];
    for (const folder of folders) {
      if (paths.length > MAX_WALKED_FILES) break;
      for (const entry of await readdir(join(this.project.root, folder), { withFileTypes: true }).catch(() => [])) {
        const path = posix.join(folder, entry.name);
        if (!entry.isDirectory()) paths.push(path);
        else if (!NOT_WALKED.test(entry.name) && !this.project.secrets.hides(path)) folders.push(path);
      }
    }
    return paths;
  }
}

/** A folder and those above it, up to the project's root. */
export function upwards(dir: string): string[] {
  return dir === '.' ? ['.'] : [dir, ...upwards(posix.dirname(dir))];
}
