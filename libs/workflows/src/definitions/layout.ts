import { posix } from 'node:path';
import type { Files } from './model.js';

const OWN_FOLDERS = new Set(['activities', 'techniques', 'resources', 'routines']);
const WORKFLOW_FILE = /^(.+)\/workflow\.ya?ml$|^([^/]+)\.ya?ml$/;
/** workflow-server's own repository keeps its definitions here, beside folders that hold none. */
const CORPUS = 'corpus/';

/**
 * Workflows, and libraries that have no workflow file, may lie in folders of any depth. Here each gets a name, and its
 * files are listed as if it lay directly under the root. So nothing else needs to know how they were grouped.
 */
export class Layout {
  readonly files = new Map<string, string>();
  /** Where each really is, by its name. */
  private readonly folders = new Map<string, string>();
  /** Their names, by each end of their paths that has two parts or more. */
  private readonly paths = new Map<string, string[]>();

  /** A later layer replaces a workflow whole. */
  constructor(...layers: Files[]) {
    for (const layer of layers) {
      const placed = placeFiles(layer);
      const replaced = new Set(placed.map(({ name }) => name));
      for (const file of this.files.keys()) if (replaced.has(workflowIdOf(file))) this.files.delete(file);
      for (const { name, folder, file } of placed) {
        this.folders.set(name, folder);
        this.files.set(name + file.slice(folder.length), layer.get(file) ?? '');
      }
    }
    for (const [name, folder] of this.folders) {
      const parts = folder.split('/');
      for (const end of parts.slice(1).map((_, at) => parts.slice(at).join('/')))
        this.paths.set(end, [...(this.paths.get(end) ?? []), name]);
    }
  }

  has(name: string): boolean {
    return this.folders.has(name);
  }

  /** A reference may begin with the path to a folder. This puts the folder's name in its place. */
  shorten(parts: string[]): string[] {
    for (let length = parts.length - 1; length > 1; length--) {
      const [name, rival] = this.paths.get(parts.slice(0, length).join('/')) ?? [];
      if (name !== undefined && rival === undefined) return [name, ...parts.slice(length)];
    }
    return parts;
  }

  /** Where one of `files` lies under the root. */
  realPath(file: string): string {
    const name = workflowIdOf(file);
    return (this.folders.get(name) ?? name) + file.slice(name.length);
  }
}

/** The workflow to which one of a layout's files belongs. */
export function workflowIdOf(file: string): string {
  return file.includes('/') ? file.slice(0, file.indexOf('/')) : file.replace(/\.ya?ml$/, '');
}

/** A linked path, without the folders that only group. */
export function ungrouped(path: string): string {
  const parts = path.split('/');
  return parts.slice(Math.max(0, parts.findIndex((part) => OWN_FOLDERS.has(part)) - 1)).join('/');
}

/** A folder goes by its own name. Where two have the same, each goes by its path, joined by `--`. */
function placeFiles(layer: Files): { name: string; folder: string; file: string }[] {
  const all = [...layer.keys()];
  const workflows = new Set(all.flatMap((file) => WORKFLOW_FILE.exec(file)?.slice(1).find(Boolean) ?? []));
  const isCorpus =
    [...workflows].some((folder) => folder.startsWith(CORPUS)) &&
    !all.some((file) => /^[^/]+\/workflow\.ya?ml$/.test(file));
  const placed = all
    .filter((file) => !isCorpus || file.startsWith(CORPUS))
    .map((file) => ({ file, folder: folderOf(file, workflows) }));
  const claims = new Map<string, number>();
  for (const folder of new Set(placed.flatMap((place) => place.folder ?? [])))
    claims.set(posix.basename(folder), (claims.get(posix.basename(folder)) ?? 0) + 1);
  return placed.flatMap(({ file, folder }) => {
    // Any other file stays where it is, unless that would put it in a workflow.
    const top = workflowIdOf(file);
    if (folder === undefined) return claims.has(top) ? [] : { file, folder: top, name: top };
    const name = posix.basename(folder);
    return { file, folder, name: claims.get(name) === 1 ? name : folder.replaceAll('/', '--') };
  });
}

/** A workflow owns all that is below it. A file that is in no workflow or library has no folder. */
function folderOf(file: string, workflows: Set<string>): string | undefined {
  const parts = file.split('/');
  for (let length = 1; length < parts.length; length++) {
    const folder = parts.slice(0, length).join('/');
    if (workflows.has(folder) || OWN_FOLDERS.has(parts[length] ?? '')) return folder;
  }
  return parts.length === 1 ? workflowIdOf(file) : undefined;
}
