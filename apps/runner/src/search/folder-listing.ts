import { type FolderEntry, type InputOf, type OutputOf, listFolder } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { posix } from 'node:path';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { fileError } from '../files/file-errors.js';
import { comparePaths } from './path-order.js';

@Injectable()
export class FolderListing {
  @Handles(listFolder)
  async list(
    { path: given, offset, limit }: InputOf<typeof listFolder>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof listFolder>> {
    const { path, real, realPath } = await project.resolve(given);
    const children = await readdir(real, { withFileTypes: true }).catch((error: unknown) => {
      throw fileError(error, path);
    });
    const isHidden = (name: string): boolean =>
      name.toLowerCase() === '.git' ||
      [path, realPath].some((folder) => project.secrets.hides(posix.join(folder, name)));

    const visible: Dirent[] = [];
    for (const child of children.sort((a, b) => comparePaths(a.name, b.name))) {
      if (!isHidden(child.name) && visible.push(child) > offset + limit) break;
    }
    return {
      entries: visible
        .slice(offset, offset + limit)
        .map((child) => ({ path: posix.join(path, child.name), kind: kindOf(child) })),
      more: visible.length > offset + limit,
    };
  }
}

function kindOf(entry: Dirent): FolderEntry['kind'] {
  if (entry.isFile()) return 'file';
  if (entry.isDirectory()) return 'dir';
  return entry.isSymbolicLink() ? 'symlink' : 'other';
}
